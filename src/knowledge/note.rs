//! The note on one commit.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::text::redact::redact;
use crate::text::time::{Timestamp, rfc3339_millis};
use crate::text::{self, safe};
use crate::transcript::link::CommitLink;
use crate::transcript::show::block_quote;

/// It is stored with the fields of agent-history, a tool whose notes we also read.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CommitNote {
    pub sha: String,
    pub subject: String,
    /// The path of the repository's main worktree.
    pub repo: String,
    pub repo_name: String,
    pub branch: Option<String>,
    pub author_name: String,
    pub authored_at: String,
    pub extracted_at: String,
    pub provider: String,
    pub model: String,
    pub body: String,
    pub sessions: Vec<CommitLink>,
    pub files_changed: Vec<String>,
    pub input_chars: u64,
    pub output_chars: u64,
    pub duration_ms: u64,
    /// The commit is recognised by this after an amend or a rebase has changed its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_id: Option<String>,
    /// The clone that the note came from, if that is not this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// `YYYY-MM/DD/SLUG` within its folder, once it has been saved.
    #[serde(skip)]
    pub relative_path: Option<PathBuf>,
}

impl CommitNote {
    /// When its commit was written.
    pub fn time(&self) -> Option<Timestamp> {
        parse_time(&self.authored_at)
    }

    /// When the note itself was written.
    pub(super) fn extraction_time(&self) -> Option<Timestamp> {
        parse_time(&self.extracted_at)
    }

    /// The note without its secrets. One that was written by hand, by another clone or by an
    /// earlier release may have some, so a note goes through this before it is shown.
    pub fn redacted(&self) -> Self {
        Self {
            subject: redact(&self.subject).into_owned(),
            body: redact(&self.body).into_owned(),
            ..self.clone()
        }
    }

    /// The note as Markdown. Its body is quoted, since a model or another user may have written it.
    pub fn text(&self) -> String {
        let mut heading = format!("{:.12} {}", self.sha, self.subject);
        if let Some(origin) = &self.origin {
            heading += &format!(" (from {origin})");
        }
        let branch = self.branch.as_deref().unwrap_or_default();
        let date = format!("{:.10}", self.authored_at);
        let about = format!(
            "{}/{branch}, {date}, {} {}",
            self.repo_name, self.provider, self.model
        );
        format!(
            "## {}\n{}, {}\n{}",
            safe::one_line(&heading),
            safe::one_line(about.trim_end()),
            text::count(self.sessions.len() as u64, "session"),
            block_quote(&self.body, "")
        )
    }
}

/// A note may come from another machine, so its times count only if they have a zone.
fn parse_time(text: &str) -> Option<Timestamp> {
    let millis = rfc3339_millis(text)?;
    Some(Timestamp(millis.div_euclid(1000)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_needs_its_zone() {
        let cases = [
            ("2026-01-01T00:00:00Z", Some(Timestamp(1_767_225_600))),
            (
                "2026-01-01T09:00:00.9+09:00",
                Some(Timestamp(1_767_225_600)),
            ),
            ("2026-01-01T00:00:00", None),
            ("", None),
        ];
        for (text, expected) in cases {
            assert_eq!(parse_time(text), expected, "{text}");
        }
    }
}
