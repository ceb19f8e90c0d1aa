//! A session's turns, in the same form whichever host recorded them.

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::todo::TodoChange;
use super::written_lines::WrittenLines;
use crate::text::time::Timestamp;

/// The key of the turn that holds what the agent did before any prompt.
pub const UNPROMPTED: u64 = 0;

/// What stands between two of the agent's messages in [`Turn::assistant`].
pub const MESSAGE_BREAK: &str = "\n\n";

/// How much of a transcript a reader keeps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Detail {
    /// What is needed to list sessions and to link them to commits.
    Outline,
    /// An outline, and the lines that each edit wrote. No other level has those.
    Edits,
    /// An outline, with prompts, replies, commands and errors.
    Words,
    /// All that, and what tools printed.
    Full,
}

/// A prompt, and all that the agent did until the next one.
#[derive(Default, Serialize, Deserialize)]
pub struct Turn {
    /// The same in every copy of this turn, such as the one that a fork makes.
    pub key: u64,
    /// The host's own number for the record that began the turn, or else 0.
    pub ordinal: u64,
    pub time: Option<Timestamp>,
    /// The prompt. It is empty for what the agent did before any prompt.
    pub user: String,
    /// All that the agent said. [`Self::steps`] has it in order with the calls.
    pub assistant: String,
    pub tools: Vec<ToolUse>,
}

/// Something that the agent said or did.
pub enum Step<'a> {
    Words(&'a str),
    Call(&'a ToolUse),
}

impl Turn {
    /// What the agent did before any prompt is turn 0, so that turn 1 is always the first prompt.
    pub fn first_number(turns: &[Self]) -> usize {
        let starts_with_prompt = turns.first().is_some_and(|turn| !turn.user.is_empty());
        usize::from(starts_with_prompt)
    }

    /// The texts that a search looks in: all that the user and the agent said, commands and edited
    /// paths.
    pub fn searchable_texts(&self) -> impl Iterator<Item = &str> {
        let of_tools = self
            .tools
            .iter()
            .flat_map(|tool| tool.command.iter().chain(&tool.edits).chain(&tool.answer));
        [&self.user, &self.assistant]
            .into_iter()
            .chain(of_tools)
            .map(String::as_str)
    }

    /// The agent's words and calls, in the order in which they came.
    pub fn steps(&self) -> Vec<Step<'_>> {
        let mut steps = Vec::new();
        let mut start = 0;
        for tool in &self.tools {
            let end = self.words_before(tool).len().max(start);
            add_words(&mut steps, &self.assistant[start..end]);
            steps.push(Step::Call(tool));
            start = end;
        }
        add_words(&mut steps, &self.assistant[start..]);
        steps
    }

    /// Keeps only these calls, and the words that came after the one before and before the next.
    pub fn keep_calls(&mut self, calls: Range<usize>) {
        if let Some(next) = self.tools.get(calls.end) {
            self.assistant.truncate(self.words_before(next).len());
        }
        self.tools.truncate(calls.end);
        let Some(previous) = calls.start.checked_sub(1) else {
            return;
        };
        let dropped_bytes = self.words_before(&self.tools[previous]).len();
        self.assistant.drain(..dropped_bytes);
        self.tools.drain(..calls.start);
        for tool in &mut self.tools {
            tool.words_before = tool.words_before.saturating_sub(dropped_bytes);
        }
    }

    /// All that the agent had said in this turn when it made a call.
    pub fn words_before(&self, tool: &ToolUse) -> &str {
        if tool.words_before == 0 {
            return "";
        }
        // Redacting or cutting the text may have moved the place a little, so it is sought anew.
        let near = self.assistant.floor_char_boundary(tool.words_before);
        match self.assistant[near..].find(MESSAGE_BREAK) {
            Some(distance) => &self.assistant[..near + distance],
            None => &self.assistant,
        }
    }
}

fn add_words<'a>(steps: &mut Vec<Step<'a>>, words: &'a str) {
    let words = words.trim();
    if !words.is_empty() {
        steps.push(Step::Words(words));
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallKind {
    #[default]
    Other,
    /// A shell command.
    Command,
    /// A shell command that runs tests, a build or a linter.
    Check,
}

/// A tool call and its result.
#[derive(Default, Serialize, Deserialize)]
pub struct ToolUse {
    pub name: String,
    /// A hash of the host's id for it, or 0.
    pub key: u64,
    pub time: Option<Timestamp>,
    /// How many bytes of the turn's [`Turn::assistant`] came before it.
    pub words_before: usize,
    pub by_subagent: bool,
    pub kind: CallKind,
    pub command: Option<String>,
    /// What it searched for or was asked to do, if it has no command.
    pub subject: Option<String>,
    /// The paths that it changed. They are absolute if the session's folder is known.
    pub edits: Vec<String>,
    /// The paths that its command seems to change, in the same form.
    pub shell_edits: Vec<String>,
    /// The paths that it only looked at.
    pub reads: Vec<String>,
    #[serde(skip)]
    pub lines: Option<Box<WrittenLines>>,
    /// What it does to the agent's todos. Only [`Detail::Full`] has this.
    #[serde(skip)]
    pub todo_changes: Vec<TodoChange>,
    /// The plan that it proposes.
    #[serde(skip)]
    pub plan: Option<String>,
    pub output: String,
    /// Whether more of its output is to come.
    pub is_output_partial: bool,
    /// Whether the host says that it failed.
    pub failed: bool,
    /// The line that says what went wrong. A check has one too if only its output shows a failure.
    pub error: Option<String>,
    /// A few more lines of its output that state errors, redacted.
    #[serde(skip)]
    pub other_errors: Vec<String>,
    /// What the user answered, if it asked a question.
    pub answer: Option<String>,
    /// For a call that makes commits, the ids that it reported. `None` for any other call.
    pub commits: Option<Vec<String>>,
    /// Whether only its output suggests that it makes commits. It may have printed an old log.
    pub is_commit_doubtful: bool,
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

    /// Whether it is not known to have gone wrong. Below [`Detail::Full`], readers pass over the
    /// result of a call that succeeded, unless it is a check.
    pub fn seems_to_have_worked(&self) -> bool {
        !self.went_wrong() && (self.kind != CallKind::Check || !self.awaits_result())
    }

    /// Whether its edits were made. A command that edits and then tests fails by the test.
    pub fn has_taken_effect(&self) -> bool {
        !self.failed || self.kind == CallKind::Check
    }

    /// Whether it failed, by the host's account or by its own output.
    pub fn went_wrong(&self) -> bool {
        self.failed || self.error.is_some()
    }

    /// Its main argument: the command, or else its subject and its files as seen from `cwd`.
    pub fn target(&self, cwd: Option<&str>) -> String {
        if let Some(command) = &self.command {
            return command.clone();
        }
        let paths = self.edits.iter().chain(&self.reads);
        let shown: Vec<String> = paths.map(|path| seen_from(cwd, path)).collect();
        let files = shown.join(", ");
        match &self.subject {
            Some(subject) if files.is_empty() => subject.clone(),
            Some(subject) => format!("{subject} in {files}"),
            None => files,
        }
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
