//! What a tool is, and what it is given when it is called.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::lines::Lines;
use crate::config::{self, Config};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ops::Reporter;
use crate::text::page::{Keep, Page};
use crate::text::{self, budget, safe};

/// Warnings get at most this part of a result, so that they cannot crowd out the answer.
const WARNINGS_SHARE_DIVISOR: usize = 4;

/// Room for the line that counts the warnings which did not fit.
const WARNINGS_FOOTER_BYTES: usize = 60;

/// A tool's arguments. The doc comments of the type and its fields are what the model reads.
pub trait Tool: DeserializeOwned + JsonSchema {
    /// Returns the blocks of text.
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>>;
}

/// One call of a tool. It gathers the operations' warnings, which follow the answer as a block.
pub struct Call<'a> {
    pub context: &'a Context<'a>,
    pub settings: Config,
    /// Whether the answer has pins. They go word for word, with any hidden characters.
    pub shows_pins: bool,
    warnings: Page,
    /// The longest warning that `warnings` can hold.
    max_warning_bytes: usize,
    /// What the block of warnings takes away from the answer.
    warning_bytes: usize,
}

impl<'a> Call<'a> {
    pub fn new(context: &'a Context<'a>, mut settings: Config) -> Self {
        settings.mcp.max_bytes = settings.mcp.max_bytes.max(config::Mcp::MIN_BYTES);
        let room = settings.mcp.max_bytes / WARNINGS_SHARE_DIVISOR - WARNINGS_FOOTER_BYTES;
        Self {
            context,
            settings,
            shows_pins: false,
            warnings: Page::new(room, Keep::First),
            max_warning_bytes: room - "\n".len(),
            warning_bytes: 0,
        }
    }

    /// How many bytes the answer may take, beside the warnings that have been given so far.
    pub fn budget(&self) -> usize {
        let mut budget = self.settings.mcp.max_bytes - self.warning_bytes;
        if self.warnings.left_out() > 0 {
            budget -= WARNINGS_FOOTER_BYTES;
        }
        budget
    }

    /// As many of a page's lines as the budget has room for. `more` says how to get the rest.
    pub fn fit(&self, page: String, more: &str) -> String {
        if page.len() <= self.budget() {
            return page;
        }
        let mut lines = Lines::new(self.budget(), Keep::First);
        lines.add_all(page.lines());
        lines.into_text("", more)
    }

    /// The block of warnings, if there were any.
    pub fn into_warnings(self) -> Option<String> {
        let left_out = self.warnings.left_out();
        let mut lines = self.warnings.into_items();
        if left_out > 0 {
            let more = text::count(left_out as u64, "more warning");
            lines.push(format!("{more} left out; see `ctxlog doctor`"));
        }
        if lines.is_empty() {
            return None;
        }
        Some(lines.join("\n"))
    }
}

impl Reporter for Call<'_> {
    fn warn(&mut self, warning: String) {
        let line = format!("warning: {}", safe::one_line(&warning));
        let line = budget::cut(&line, self.max_warning_bytes).into_owned();
        let bytes = line.len() + "\n".len();
        if self.warnings.add_measured(line, bytes) {
            self.warning_bytes += bytes;
        }
    }

    fn fail(&mut self, error: Error) {
        self.warn(error.in_full_for_tool("; "));
    }
}

/// Stands in a list for a part that failed, such as one shard of many.
pub fn failure_line(error: &Error) -> String {
    format!("warning: {}", error.in_full_for_tool("; "))
}

/// One schema serves all of a tool's actions, so it cannot say which arguments each needs.
pub fn missing_argument(name: &str) -> Error {
    Error::invalid(format!("this action needs the argument {name}"))
}

/// Models often send an empty string for an argument that they mean to leave out.
pub fn non_blank(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|text| !text.trim().is_empty())
}

pub fn required_text<'a>(name: &str, value: &'a Option<String>) -> Result<&'a str> {
    non_blank(value).ok_or_else(|| missing_argument(name))
}
