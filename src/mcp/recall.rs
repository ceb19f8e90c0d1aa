//! The tool `recall`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Call, Tool, non_blank};
use crate::error::{Error, Result};
use crate::ops::recall::{self, RecallRequest};
use crate::recall::{Kind, page};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(
    description = "Search past sessions, notes and commits: why, how to run, an error met \
                   before. A few keywords work best; quote a phrase."
)]
pub struct Recall {
    #[serde(alias = "query")]
    text: String,
    #[serde(default)]
    kind: Vec<Kind>,
    #[serde(default)]
    file: Vec<String>,
    /// Such as 7d
    since: Option<String>,
    /// All repositories
    #[serde(default)]
    all: bool,
    limit: Option<usize>,
    /// Bytes
    budget: Option<usize>,
}

impl Tool for Recall {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let budget = self.budget.unwrap_or(call.budget());
        page::check_budget(budget)?;
        let since = non_blank(&self.since).map(str::parse).transpose();
        let request = RecallRequest {
            text: &self.text,
            kinds: &self.kind,
            files: &self.file,
            since: since.map_err(|cause| Error::invalid(format!("invalid `since`: {cause}")))?,
            is_everywhere: self.all,
            limit: self.limit,
        };
        let recalled = recall::search(call.context, &request, call)?;
        Ok(vec![recalled.page(call.context, budget)])
    }
}
