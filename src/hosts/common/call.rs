//! A tool call, as a hook hears of it.
//!
//! Invariant: only the arguments named here are read, so no file's contents can reach the journal.
//! Of a command's output, only the line that says why it failed and git's report of a commit are
//! kept.

use super::error_line;
use super::fields::Fields;
use super::shell::{self, FirstLine, ReportedCommit, Resumption};
use super::tool::{self, Arguments};

/// Only this much of a command is examined, so that a huge script costs no more.
const MAX_EXAMINED_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed,
}

impl Status {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed {
            Self::Failed
        } else {
            Self::Succeeded
        }
    }
}

pub struct Call {
    pub id: Option<String>,
    pub tool: String,
    /// A shell command.
    pub command: Option<String>,
    /// What the call searches for, or else what it says that it is for.
    pub subject: Option<String>,
    pub paths: Vec<String>,
    /// Whether the call changes those paths.
    pub edits: bool,
    /// How it ended, by the host's account.
    pub status: Status,
    /// Where the command starts, if the call says.
    pub workdir: Option<String>,
    /// Present for a command that ran to its end and did more than look at something.
    pub outcome: Option<Outcome>,
}

/// What a command's output shows.
pub struct Outcome {
    /// The line that says why it failed, if it did. It may be empty.
    pub error: Option<String>,
    /// It may have neither failed nor passed, for all that can be seen.
    pub has_passed: bool,
    pub commits: Vec<ReportedCommit>,
}

impl Call {
    pub fn new(
        id: Option<String>,
        tool: String,
        arguments: Arguments,
        input: &Fields<'_>,
        status: Status,
    ) -> Self {
        let subject = tool::subject(&arguments, input);
        Self {
            id,
            tool,
            command: arguments.command,
            subject,
            paths: arguments.paths,
            edits: arguments.edits,
            status,
            workdir: arguments.workdir,
            outcome: None,
        }
    }

    /// The command, or as much of a huge one as is worth examining. Other calls have an empty one.
    pub fn script(&self) -> &str {
        let command = self.command.as_deref().unwrap_or_default();
        &command[..command.floor_char_boundary(MAX_EXAMINED_BYTES)]
    }

    /// Judges a command that has ended. An output can be large, so it is asked for only if needed.
    pub fn read_output(&mut self, output: impl FnOnce() -> Option<String>) {
        let script = self.script();
        if shell::gists(script).is_empty() {
            return;
        }
        let is_check = !shell::checks(script).is_empty();
        let makes_commits = shell::makes_commits(script);
        let has_failed = self.status == Status::Failed;
        let mut text = String::new();
        if has_failed || is_check || makes_commits {
            text = output().unwrap_or_default();
        }
        let mut outcome = Outcome {
            error: None,
            has_passed: false,
            commits: Vec::new(),
        };
        // A pipe into `tail` or `grep` hides the exit code of a check.
        if has_failed || (is_check && error_line::reports_failure(&text)) {
            outcome.error = Some(error_line::of(&text));
        } else {
            outcome.has_passed = shell::shows_pass(script, &text);
        }
        if makes_commits {
            outcome.commits = text.lines().filter_map(ReportedCommit::parse).collect();
        }
        self.outcome = Some(outcome);
    }

    /// Whether it failed, by the host's account or by its own output.
    pub fn went_wrong(&self) -> bool {
        let outcome = self.outcome.as_ref();
        self.status == Status::Failed || outcome.is_some_and(|outcome| outcome.error.is_some())
    }

    pub fn is_to_our_server(&self) -> bool {
        let has_prefix = self.tool.starts_with("mcp__") || self.tool.starts_with("ctxlog_");
        has_prefix && self.tool.contains("ctxlog")
    }

    pub fn has_edited(&self) -> bool {
        self.edits && self.status == Status::Succeeded
    }

    /// What tells this call from another with the same id. Its hash is stored.
    ///
    /// The tool's name is no part of it, because a host may have two names for one tool.
    pub fn identity(&self) -> String {
        let first_line = self.command.as_deref().map(FirstLine::of);
        let command = first_line.map(|line| (line.text, line.has_more));
        format!("{:?}", (&self.id, command, &self.subject, &self.paths))
    }

    /// The job that the call resumed with `ctxlog jobs resume JOB`.
    pub fn resumed_job(&self) -> Option<Resumption> {
        if self.status == Status::Failed {
            return None;
        }
        shell::resumed_job(self.command.as_ref()?)
    }
}
