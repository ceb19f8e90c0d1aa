//! Building a session from a transcript, one record at a time.
//!
//! A reader translates its host's records into calls of the builder. The builder decides what is
//! kept, so that every host's sessions are cut and keyed by the same rules.

mod calls;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::calls::CallIndex;
use super::turn::{Detail, MESSAGE_BREAK, ToolUse, Turn, UNPROMPTED};
use super::{prompt, transcript_files};
use crate::text::time::Timestamp;
use crate::text::{self, quote};

/// A prompt or a reply is cut to this size, so that memory does not grow with what was pasted.
const MAX_TEXT_BYTES: usize = 100_000;
/// A title takes one line of a listing.
const MAX_TITLE_BYTES: usize = 100;

/// What is known of a session as a whole.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SessionHeader {
    pub id: String,
    /// The folder in which it started.
    pub cwd: Option<String>,
    /// The last branch that it was on.
    pub branch: Option<String>,
    pub title: Option<String>,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    /// For a subagent, the session that started it. It is empty if the host does not say which.
    pub parent: Option<String>,
    /// What stands for the folder, where the host keeps only a slug or a hash of it.
    pub folder_key: Option<String>,
    /// This file takes the place of the session's earlier files from this ordinal on.
    pub replaces_from: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct SessionBuilder {
    pub header: SessionHeader,
    pub turns: Vec<Turn>,
    detail: Detail,
    /// The time of the record that is being read, or of the last one that had a time.
    current_time: Option<Timestamp>,
    /// The folder that the paths in the current record are relative to.
    current_folder: Option<String>,
    calls_by_key: FxHashMap<u64, CallIndex>,
    /// How often each prompt has been typed, by its hash.
    prompt_counts: FxHashMap<u64, u32>,
    /// How many calls whose output is needed have had no result yet.
    awaited_outputs: u32,
}

impl SessionBuilder {
    pub fn new(id: &str, detail: Detail) -> Self {
        Self {
            header: SessionHeader {
                id: id.to_owned(),
                ..SessionHeader::default()
            },
            turns: Vec::new(),
            detail,
            current_time: None,
            current_folder: None,
            calls_by_key: FxHashMap::default(),
            prompt_counts: FxHashMap::default(),
            awaited_outputs: 0,
        }
    }

    /// Replaces the id that the session was started with. Like each setter, it ignores `None`.
    pub fn set_id(&mut self, id: Option<String>) {
        if let Some(id) = id {
            self.header.id = id;
        }
    }

    /// Sets the time of what is added next, and widens the session's span to include it.
    pub fn set_time(&mut self, time: Option<Timestamp>) {
        let Some(time) = time else {
            return;
        };
        self.current_time = Some(time);
        if self.header.started.is_none_or(|started| time < started) {
            self.header.started = Some(time);
        }
        self.header.ended = self.header.ended.max(Some(time));
    }

    pub fn current_time(&self) -> Option<Timestamp> {
        self.current_time
    }

    /// Whether prompts, replies and commands are kept.
    pub fn keeps_words(&self) -> bool {
        self.detail >= Detail::Words
    }

    /// Whether every record has to be parsed, so that `doctor` hears of each that is bad.
    pub fn reads_everything(&self) -> bool {
        self.detail == Detail::Full
    }

    /// Sets the folder of what is added next, from a path or a `file://` URI.
    pub fn set_folder(&mut self, folder: Option<String>) {
        let Some(folder) = folder else {
            return;
        };
        let path = transcript_files::path_of_uri(&folder);
        if self.header.cwd.is_none() {
            self.header.cwd = Some(path.clone());
        }
        self.current_folder = Some(path);
    }

    pub fn set_branch(&mut self, branch: Option<String>) {
        if branch.is_some() {
            self.header.branch = branch;
        }
    }

    /// Begins a turn if the user typed any of `text`.
    ///
    /// `identity` is what this record has in common with its copies in other sessions.
    pub fn add_prompt(&mut self, text: &str, identity: Option<&str>) {
        let Some(typed) = prompt::typed(text) else {
            return;
        };
        let typed = typed.trim();
        let turn = Turn {
            key: self.turn_key(typed, identity),
            time: self.current_time,
            user: self.prompt_to_keep(typed),
            ..Turn::default()
        };
        self.turns.push(turn);
    }

    fn turn_key(&mut self, typed: &str, identity: Option<&str>) -> u64 {
        let hash = text::short_hash(typed.as_bytes());
        let key = if let Some(identity) = identity {
            format!("{identity} {hash}")
        } else {
            // The count keeps a prompt that is typed twice, such as "go on", as two turns.
            let count = self.prompt_counts.entry(hash).or_default();
            *count += 1;
            format!("{} {hash} {count}", self.header.id)
        };
        text::short_hash(key.as_bytes())
    }

    fn prompt_to_keep(&self, typed: &str) -> String {
        if self.keeps_words() {
            return quote::cut(typed, MAX_TEXT_BYTES).into_owned();
        }
        // The first prompt may become the title, which is cached and listed. Of the others an
        // outline needs only to know that they are there.
        let is_first = self.turns.iter().all(|turn| turn.user.is_empty());
        if is_first {
            quote::excerpt(typed, MAX_TITLE_BYTES)
        } else {
            "…".to_owned()
        }
    }

    /// The index of the last turn. One is begun if the agent acts before any prompt.
    fn current_turn(&mut self) -> usize {
        if self.turns.is_empty() {
            self.turns.push(Turn {
                key: UNPROMPTED,
                time: self.current_time,
                ..Turn::default()
            });
        }
        self.turns.len() - 1
    }

    /// Adds to the agent's reply. `read_text` is called only if replies are kept.
    pub fn add_reply(&mut self, read_text: impl FnOnce() -> String) {
        if !self.keeps_words() {
            return;
        }
        let text = read_text();
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        let index = self.current_turn();
        let turn = &mut self.turns[index];
        if !turn.assistant.is_empty() {
            turn.assistant += MESSAGE_BREAK;
        }
        turn.assistant += text;
        // Of a long reply the end is kept, because it says how things were left.
        if turn.assistant.len() > MAX_TEXT_BYTES {
            let end = quote::cut_start(&turn.assistant, MAX_TEXT_BYTES).into_owned();
            let dropped_bytes = turn.assistant.len().saturating_sub(end.len());
            for tool in &mut turn.tools {
                tool.words_before = tool.words_before.saturating_sub(dropped_bytes);
            }
            turn.assistant = end;
        }
    }

    /// Drops the turns that the user has rewound. Their commits are still in git, and so are kept.
    pub fn take_back_turns_from(&mut self, first: usize) {
        let rewound = self.turns.split_off(first.min(self.turns.len()));
        let calls = rewound.into_iter().flat_map(|turn| turn.tools);
        for mut call in calls.filter(ToolUse::makes_commits) {
            let index = self.current_turn();
            let turn = &mut self.turns[index];
            call.words_before = turn.assistant.len();
            turn.tools.push(call);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::common::tool::Arguments;

    fn run(session: &mut SessionBuilder, id: &str, command: &str) {
        let arguments = Arguments {
            command: Some(command.to_owned()),
            ..Arguments::default()
        };
        session.add_parsed_call(Some(id.to_owned()), "shell".to_owned(), arguments);
    }

    fn keys(session_id: &str, identity: Option<&str>) -> Vec<u64> {
        let mut session = SessionBuilder::new(session_id, Detail::Outline);
        session.add_prompt("go on", identity);
        session.add_prompt("go on", None);
        session.turns.iter().map(|turn| turn.key).collect()
    }

    #[test]
    fn only_copies_of_one_record_share_a_key() {
        assert_eq!(keys("a", Some("u1"))[0], keys("b", Some("u1"))[0]);
        assert_eq!(keys("a", None), keys("a", None));
        assert_ne!(keys("a", None)[0], keys("b", None)[0]);
        assert_ne!(keys("a", None)[0], keys("a", None)[1]);
    }

    #[test]
    fn an_outline_wants_output_only_while_a_commit_runs() {
        let mut session = SessionBuilder::new("a", Detail::Outline);
        run(&mut session, "list", "ls");
        assert!(!session.wants_output());

        run(&mut session, "commit", "git commit -m Fix");
        assert!(session.wants_output());

        session.add_result(Some("commit"), false, || "[main 1a2b3c4] Fix".to_owned());
        assert!(!session.wants_output());
        let tools = &session.turns[0].tools;
        assert_eq!(tools[0].command, None);
        assert_eq!(tools[1].commits, Some(vec!["1a2b3c4".to_owned()]));
    }
}
