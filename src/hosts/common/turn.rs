//! A session's turns, in the same form whichever host recorded them.

use std::path::Path;

use crate::text::time::Timestamp;

/// The key of the turn that holds what the agent did before any prompt.
pub const UNPROMPTED: u64 = 0;

/// How much of a transcript a reader keeps. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// What is needed to list sessions and to link them to commits.
    Outline,
    /// Prompts, replies and commands.
    Words,
    /// What tools printed.
    Full,
}

/// A prompt, and all that the agent did until the next one.
#[derive(Default)]
pub struct Turn {
    /// The same in every copy of this turn, such as the one that a fork makes.
    pub key: u64,
    /// The host's own number for the record that began the turn, or else 0.
    pub ordinal: u64,
    pub time: Option<Timestamp>,
    /// The prompt. It is empty for what the agent did before any prompt.
    pub user: String,
    pub assistant: String,
    pub tools: Vec<ToolUse>,
}

impl Turn {
    /// The texts that a search looks in: the prompt, the reply, commands and edited paths.
    pub fn searchable_texts(&self) -> impl Iterator<Item = &str> {
        let of_tools = self
            .tools
            .iter()
            .flat_map(|tool| tool.command.iter().chain(&tool.edits));
        [&self.user, &self.assistant]
            .into_iter()
            .chain(of_tools)
            .map(String::as_str)
    }
}

/// A tool call and its result.
#[derive(Default)]
pub struct ToolUse {
    pub name: String,
    pub time: Option<Timestamp>,
    pub command: Option<String>,
    /// The paths that it changed. They are absolute if the session's folder is known.
    pub edits: Vec<String>,
    /// The paths that it only looked at.
    pub reads: Vec<String>,
    pub output: String,
    pub failed: bool,
    /// For a call that makes commits, the ids that it reported. `None` for any other call.
    pub commits: Option<Vec<String>>,
    /// The folder in which it makes commits, if that is known.
    pub folder: Option<String>,
    /// When its result came. It is [`Self::UNKNOWN_TIME`] if the transcript has no times.
    pub finished: Option<Timestamp>,
}

impl ToolUse {
    pub const UNKNOWN_TIME: Timestamp = Timestamp(0);

    pub fn makes_commits(&self) -> bool {
        self.commits.is_some()
    }

    pub fn awaits_result(&self) -> bool {
        self.finished.is_none()
    }

    /// Its command, or else its files as seen from the folder `cwd`.
    pub fn target(&self, cwd: Option<&str>) -> String {
        if let Some(command) = &self.command {
            return command.clone();
        }
        let paths = self.edits.iter().chain(&self.reads);
        let shown: Vec<String> = paths.map(|path| seen_from(cwd, path)).collect();
        shown.join(", ")
    }
}

fn seen_from(cwd: Option<&str>, path: &str) -> String {
    if let Some(cwd) = cwd
        && let Ok(relative) = Path::new(path).strip_prefix(cwd)
    {
        return relative.display().to_string();
    }
    path.to_owned()
}
