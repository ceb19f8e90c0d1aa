//! A tool call, as a hook hears of it.
//!
//! Invariant: only the arguments named here are read, so no file's contents and no tool's output
//! can reach the journal.

use super::fields::Fields;
use super::shell::{self, FirstLine};
use super::tool::{self, Arguments};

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
    pub status: Status,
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
        }
    }

    pub fn is_to_our_server(&self) -> bool {
        self.tool.starts_with("mcp__") && self.tool.contains("ctxlog")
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
    pub fn resumed_job(&self) -> Option<String> {
        if self.status == Status::Failed {
            return None;
        }
        shell::resumed_job(self.command.as_ref()?)
    }
}
