//! The little of a session that listing and linking need.
//!
//! Outlines are cached, so the texts in them are redacted. A change to these types, or to what a
//! reader puts in them, needs a new `CACHE_VERSION` in `catalog`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::hosts::common::prompt::LEARN_OPENING;
use crate::hosts::common::session_builder::{SessionBuilder, SessionHeader};
use crate::hosts::common::turn::ToolUse;
use crate::text::redact::redact;
use crate::text::time::Timestamp;

/// As much of a session as one file has.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    pub header: SessionHeader,
    pub first_prompt: Option<String>,
    pub turns: Vec<TurnId>,
    /// Sorted by path.
    pub edited_files: Vec<EditedFile>,
    pub commit_commands: Vec<CommitCommand>,
}

/// The fields of a `Turn` that tell it from others.
#[derive(Serialize, Deserialize)]
pub struct TurnId {
    pub key: u64,
    pub ordinal: u64,
}

#[derive(Serialize, Deserialize)]
pub struct EditedFile {
    pub path: String,
    /// Its last edit in each turn, and its last before each commit.
    pub edits: Vec<Edit>,
}

#[derive(Serialize, Deserialize)]
pub struct Edit {
    pub turn_key: u64,
    pub time: Option<Timestamp>,
}

/// A shell command that makes commits.
#[derive(Default, Serialize, Deserialize)]
pub struct CommitCommand {
    pub turn_key: u64,
    pub text: String,
    /// The folder in which it committed, if that is known.
    pub folder: Option<String>,
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
    /// The abbreviated commit ids that it printed.
    pub reported_ids: Vec<String>,
    pub failed: bool,
    /// Whether only its output suggests that it made a commit.
    pub is_doubtful: bool,
}

impl Outline {
    /// Returns `None` for a session in which a host wrote a commit note for `learn`. That is our
    /// own doing, and no part of the repository's memory.
    pub fn of(session: SessionBuilder) -> Option<Self> {
        let mut prompts = session.turns.iter().map(|turn| &turn.user);
        let first_prompt = prompts.find(|prompt| !prompt.is_empty()).cloned();
        if let Some(prompt) = &first_prompt
            && prompt.starts_with(LEARN_OPENING)
        {
            return None;
        }

        let mut turns = Vec::with_capacity(session.turns.len());
        let mut changes = RepositoryChanges::default();
        for turn in session.turns {
            turns.push(TurnId {
                key: turn.key,
                ordinal: turn.ordinal,
            });
            for tool in turn.tools {
                changes.add(turn.key, tool);
            }
        }

        let mut header = session.header;
        header.title = header.title.map(|title| redact(&title).into_owned());
        let edited_files = changes.edits_by_path.into_iter();
        Some(Self {
            header,
            first_prompt,
            turns,
            edited_files: edited_files
                .map(|(path, edits)| EditedFile { path, edits })
                .collect(),
            commit_commands: changes.commit_commands,
        })
    }

    pub fn is_subagent(&self) -> bool {
        self.header.parent.is_some()
    }
}

/// Collects the edits and commits of a session's tool calls.
#[derive(Default)]
struct RepositoryChanges {
    edits_by_path: BTreeMap<String, Vec<Edit>>,
    commit_commands: Vec<CommitCommand>,
}

impl RepositoryChanges {
    fn add(&mut self, turn_key: u64, tool: ToolUse) {
        if tool.has_taken_effect() {
            for path in tool.edits.into_iter().chain(tool.shell_edits) {
                let time = tool.time;
                self.add_edit(path, Edit { turn_key, time });
            }
        }
        if let Some(reported_ids) = tool.commits {
            let text = tool.command.unwrap_or_default();
            self.commit_commands.push(CommitCommand {
                turn_key,
                text: redact(&text).into_owned(),
                folder: tool.folder,
                started: tool.time,
                finished: tool.finished,
                reported_ids,
                failed: tool.failed,
                is_doubtful: tool.is_commit_doubtful,
            });
        }
    }

    /// A file's later edit in a turn replaces its earlier one, which keeps the cache small. But if
    /// a commit came between them, both are kept, since each belongs to a different commit.
    fn add_edit(&mut self, path: String, edit: Edit) {
        let last_commit = self.commit_commands.last();
        let edits = self.edits_by_path.entry(path).or_default();
        if let Some(earlier) = edits.last()
            && earlier.turn_key == edit.turn_key
            && last_commit.is_none_or(|commit| commit.started < earlier.time)
        {
            edits.pop();
        }
        edits.push(edit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_edit_in_a_turn_and_before_a_commit_is_kept() {
        let mut changes = RepositoryChanges::default();
        let calls = [
            (1, 10, "edit"),
            (1, 20, "edit"),
            (1, 30, "commit"),
            (1, 40, "edit"),
            (1, 50, "edit"),
            (2, 60, "edit"),
            (2, 70, "failed edit"),
        ];
        for (turn_key, seconds, what) in calls {
            let mut tool = ToolUse {
                time: Some(Timestamp(seconds)),
                failed: what == "failed edit",
                ..ToolUse::default()
            };
            if what == "commit" {
                tool.commits = Some(Vec::new());
            } else {
                tool.edits = vec!["a.rs".to_owned()];
            }
            changes.add(turn_key, tool);
        }
        let edits = changes.edits_by_path["a.rs"].iter();
        let seconds: Vec<i64> = edits.map(|edit| edit.time.unwrap().0).collect();
        assert_eq!(seconds, [20, 50, 60]);
    }
}
