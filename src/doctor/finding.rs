//! What a check has found, and how it is reported.

use std::path::Path;

use serde::Serialize;

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// It is worth knowing, but nothing is wrong.
    Note,
    Repaired,
    Problem,
}

/// A line of `doctor`.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub part: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// Receives each finding as it is made, since a large store takes a while to check.
pub type Report<'a> = &'a mut dyn FnMut(Finding) -> Result<()>;

impl Finding {
    fn new(level: Level, part: &'static str, message: impl Into<String>) -> Self {
        Self {
            level,
            part,
            message: message.into(),
            path: None,
            line: None,
            hint: None,
        }
    }

    pub(super) fn ok(part: &'static str, message: impl Into<String>) -> Self {
        Self::new(Level::Ok, part, message)
    }

    pub(super) fn info(part: &'static str, message: impl Into<String>) -> Self {
        Self::new(Level::Note, part, message)
    }

    pub(super) fn repaired(part: &'static str, message: impl Into<String>) -> Self {
        Self::new(Level::Repaired, part, message)
    }

    pub(super) fn problem(part: &'static str, message: impl Into<String>) -> Self {
        Self::new(Level::Problem, part, message)
    }

    pub(super) fn from_error(part: &'static str, error: &Error) -> Self {
        let mut finding = Self::problem(part, error.to_string());
        finding.hint = error.hint().map(str::to_owned);
        finding
    }

    pub(super) fn with_path(mut self, path: impl AsRef<Path>) -> Self {
        self.path = Some(path.as_ref().to_string_lossy().into_owned());
        self
    }

    pub(super) fn with_line(mut self, line: u64) -> Self {
        self.line = Some(line);
        self
    }

    pub(super) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

/// Reports the failure of a check as a finding, so that the other checks still run.
///
/// A failure to write the output is passed on, since no further finding could be shown.
pub(super) fn report_failure(
    part: &'static str,
    outcome: Result<()>,
    report: Report<'_>,
) -> Result<()> {
    match outcome {
        Err(error) if !error.is_output() => report(Finding::from_error(part, &error)),
        other => other,
    }
}
