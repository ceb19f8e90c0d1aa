//! The tool `brief`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Call, Tool};
use crate::error::Result;
use crate::leads::BriefRequest;
use crate::ops::brief;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(
    description = "Call before editing: others' work, caveats, reverted approaches and \
                          notes on these files or this task."
)]
pub struct Brief {
    /// Files, folders or globs
    #[serde(default)]
    paths: Vec<String>,
    #[serde(default)]
    task: String,
    /// Use the uncommitted change
    #[serde(default)]
    diff: bool,
    /// Bytes
    budget: Option<NonZeroUsize>,
}

impl Tool for Brief {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let request = BriefRequest {
            paths: self.paths,
            task: self.task,
            diff: self.diff,
            agent: None,
        };
        brief::warn_of_losses(call.context, call);
        let budget = self.budget.map_or(call.budget(), NonZeroUsize::get);
        let page = brief::page(call.context, &request, budget)?;
        Ok(vec![page.text])
    }
}
