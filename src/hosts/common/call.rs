//! A tool call, and the one line that the journal gets for it.
//!
//! Invariant: only the arguments named here are read, so no file's contents and no tool's output is stored.

use super::fields::Fields;
use super::shell::{self, first_line};
use super::tool::{self, Arguments};
use crate::hook::location::HookLocation;
use crate::job::{Action, ListChange, ListOp};
use crate::text::budget;
use crate::text::redact::redact;

pub const FILES_CHANGED: &str = "files changed";

const SEARCH_KEYS: &[&str] = &["pattern", "query", "url"];
const LABEL_KEYS: &[&str] = &["description", "task_name", "skill", "agent_name"];

const TOOL_BYTES: usize = 80;
const TARGET_BYTES: usize = 200;
/// What is redacted before the cut. A secret that begins in the part that is kept ends within this.
const REDACTED_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed,
}

pub struct Call {
    pub id: Option<String>,
    tool: String,
    /// A shell command.
    command: Option<String>,
    /// What is searched for, or else what the call says it is for.
    words: Option<String>,
    paths: Vec<String>,
    edits: bool,
    pub status: Status,
}

impl Status {
    pub fn failed_if(failed: bool) -> Self {
        if failed {
            Self::Failed
        } else {
            Self::Succeeded
        }
    }
}

impl Call {
    pub fn new(
        id: Option<String>,
        tool: String,
        arguments: Arguments,
        input: &Fields<'_>,
        status: Status,
    ) -> Self {
        let Arguments {
            command,
            paths,
            edits,
            ..
        } = arguments;
        let is_bare = command.is_none() && paths.is_empty();
        let words = input
            .text(SEARCH_KEYS)
            .or_else(|| input.text(LABEL_KEYS).filter(|_| is_bare));
        Self {
            id,
            tool,
            command,
            words,
            paths,
            edits,
            status,
        }
    }

    /// The files that the call reads or edits, as it spells them.
    pub fn files(&self, place: &HookLocation) -> Vec<String> {
        let is_file = |word: &String| place.absolute(word).is_file();
        match &self.command {
            Some(command) => shell::read_files(&budget::cut(command, REDACTED_BYTES))
                .into_iter()
                .filter(is_file)
                .collect(),
            None if self.edits || tool::reads_files(&self.tool) => self.paths.clone(),
            None => Vec::new(),
        }
    }

    pub fn is_to_our_server(&self) -> bool {
        self.tool.starts_with("mcp__") && self.tool.contains("ctxlog")
    }

    pub fn has_edited(&self) -> bool {
        self.edits && self.status == Status::Succeeded
    }

    /// What tells this call from another with the same id. The tool's name does not: a host may have two for it.
    pub fn identity(&self) -> String {
        format!(
            "{:?}",
            (
                &self.id,
                self.command.as_deref().map(first_line),
                &self.words,
                &self.paths
            )
        )
    }

    /// The job that the call resumed with `ctxlog jobs resume JOB`.
    pub fn resumed_job(&self) -> Option<String> {
        shell::resumed_job(
            self.command
                .as_ref()
                .filter(|_| self.status == Status::Succeeded)?,
        )
    }

    pub fn action(&self, place: &HookLocation) -> Action<'static> {
        let paths: Vec<String> = self.paths.iter().map(|path| place.shorten(path)).collect();
        let one_line = |text: &String| {
            let (line, has_more) = first_line(text);
            let line = budget::cut(&line, REDACTED_BYTES);
            place.shorten_within(&shell::without_contents(&line))
                + if has_more { " …" } else { "" }
        };
        let mut parts: Vec<String> = self
            .command
            .iter()
            .chain(&self.words)
            .map(one_line)
            .collect();
        parts.extend((!paths.is_empty()).then(|| paths.join(", ")));
        let target = parts.join(" in ");
        let target = redact(&target[..target.floor_char_boundary(REDACTED_BYTES)]);
        let mut text = format!(
            "{} {}",
            budget::cut(&self.tool, TOOL_BYTES),
            budget::cut(&target, TARGET_BYTES)
        );
        text.truncate(text.trim_end().len());
        if self.status == Status::Failed {
            text += " - FAILED";
        }
        let change = |path: &String| {
            let item = redact(&budget::cut(path, REDACTED_BYTES)).into_owned();
            ListChange {
                op: ListOp::Add,
                list: FILES_CHANGED.into(),
                item: item.into(),
            }
        };
        let changed = paths.iter().filter(|_| self.has_edited());
        Action {
            text: text.into(),
            changes: changed.map(change).collect(),
            worker: None,
        }
    }
}
