//! Building a session from a transcript, one record at a time.
//!
//! A reader translates its host's records into calls of the builder. The builder decides what is
//! kept, so that every host's sessions are cut and keyed by the same rules.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::tool::Arguments;
use super::turn::{Detail, ToolUse, Turn, UNPROMPTED};
use super::{prompt, shell, transcript_files};
use crate::text::time::Timestamp;
use crate::text::{self, budget, quote};

/// A prompt or a reply is cut to this size, so that memory does not grow with what was pasted.
const MAX_TEXT_BYTES: usize = 100_000;
/// A command or its output is cut to this size, half from each end.
const MAX_TOOL_TEXT_BYTES: usize = 2000;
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

pub struct SessionBuilder {
    pub header: SessionHeader,
    pub turns: Vec<Turn>,
    detail: Detail,
    /// The time of the record that is being read, or of the last one that had a time.
    current_time: Option<Timestamp>,
    /// The folder that the paths in the current record are relative to.
    current_folder: Option<String>,
    calls_by_id: FxHashMap<String, CallIndex>,
    /// How often each prompt has been typed, by its hash.
    prompt_counts: FxHashMap<u64, u32>,
    /// Whether a command that makes commits has had no result yet.
    awaits_commit: bool,
}

/// Where a call is among the turns.
#[derive(Clone, Copy)]
struct CallIndex {
    turn: usize,
    tool: usize,
}

impl CallIndex {
    /// The call may be gone, if the host has rolled its turn back.
    fn find_in(self, turns: &mut [Turn]) -> Option<&mut ToolUse> {
        turns.get_mut(self.turn)?.tools.get_mut(self.tool)
    }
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
            calls_by_id: FxHashMap::default(),
            prompt_counts: FxHashMap::default(),
            awaits_commit: false,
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
        if self.detail > Detail::Outline {
            return quote::cut(typed, MAX_TEXT_BYTES).into_owned();
        }
        // The first prompt may become the title, which is cached and listed. The others go no
        // further than the outline, so they are spared the cost of redacting.
        let is_first = self.turns.iter().all(|turn| turn.user.is_empty());
        if is_first {
            quote::excerpt(typed, MAX_TITLE_BYTES)
        } else {
            budget::cut(typed, MAX_TITLE_BYTES).into_owned()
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
        if self.detail == Detail::Outline {
            return;
        }
        let text = read_text();
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        let turn = self.current_turn();
        let reply = &mut self.turns[turn].assistant;
        let joined = format!("{reply}\n\n{text}");
        // Of a long reply the end is kept, because it says how things were left.
        *reply = quote::cut_start(joined.trim_start(), MAX_TEXT_BYTES).into_owned();
    }

    /// Adds a call whose arguments are in the first of the fields `keys` that `record` has.
    pub fn add_call(
        &mut self,
        id: Option<String>,
        name: Option<String>,
        record: &Fields<'_>,
        keys: &[&str],
    ) {
        let name = name.unwrap_or_default();
        let arguments = Arguments::in_field(&name, record, keys, |arguments, _| arguments);
        self.add_parsed_call(id, name, arguments);
    }

    /// Adds a call, unless it is known already: several hosts record each call twice.
    pub fn add_parsed_call(&mut self, id: Option<String>, name: String, arguments: Arguments) {
        if id.as_deref().is_some_and(|id| self.knows_call(id)) {
            return;
        }
        let tool = self.tool_use(name, arguments);
        if tool.makes_commits() {
            self.awaits_commit = true;
        }
        let turn = self.current_turn();
        let tools = &mut self.turns[turn].tools;
        if let Some(id) = id {
            let tool = tools.len();
            self.calls_by_id.insert(id, CallIndex { turn, tool });
        }
        tools.push(tool);
    }

    fn tool_use(&self, name: String, arguments: Arguments) -> ToolUse {
        let folder = Path::new(self.current_folder.as_deref().unwrap_or_default());
        let keeps_words = self.detail > Detail::Outline;
        let mut tool = ToolUse {
            name,
            time: self.current_time,
            ..ToolUse::default()
        };
        if arguments.edits {
            let paths = arguments.paths.iter();
            tool.edits = paths
                .map(|path| folder.join(path).to_string_lossy().into_owned())
                .collect();
        } else if keeps_words {
            tool.reads = arguments.paths;
        }
        if let Some(command) = &arguments.command {
            if shell::makes_commits(command) {
                let start = folder.join(arguments.workdir.unwrap_or_default());
                tool.folder = commit_folder(&start, command);
                tool.commits = Some(Vec::new());
            }
            // Even an outline needs a commit's command, to look for the commit's subject in it.
            if keeps_words || tool.makes_commits() {
                tool.command = Some(both_ends(command));
            }
        }
        tool
    }

    pub fn knows_call(&self, id: &str) -> bool {
        self.calls_by_id.contains_key(id)
    }

    /// Whether a tool's output is of any use now.
    ///
    /// Outputs are most of a transcript, so a reader passes over the others without parsing them.
    pub fn wants_output(&self) -> bool {
        self.detail == Detail::Full || self.awaits_commit
    }

    /// Adds the result of the call with this id, or with no id, of the first that has had none.
    ///
    /// `read_output` is called only if the output is kept, or may name commits.
    pub fn add_result(
        &mut self,
        id: Option<&str>,
        has_failed: bool,
        read_output: impl FnOnce() -> String,
    ) {
        let index = match id {
            Some(id) => self.calls_by_id.get(id).copied(),
            None => self.first_call_without_result(),
        };
        let Some(index) = index else {
            return;
        };
        let Some(tool) = index.find_in(&mut self.turns) else {
            return;
        };
        tool.failed = has_failed;
        tool.finished = Some(self.current_time.unwrap_or(ToolUse::UNKNOWN_TIME));

        let keeps_output = self.detail == Detail::Full;
        if !keeps_output && !tool.makes_commits() {
            return;
        }
        let output = read_output();
        if let Some(commits) = &mut tool.commits {
            commits.extend(shell::reported_commits(&output).map(str::to_owned));
        }
        if keeps_output {
            tool.output = both_ends(&output);
        }
        let mut tools = self.turns[index.turn].tools.iter();
        self.awaits_commit = tools.any(|tool| tool.makes_commits() && tool.awaits_result());
    }

    fn first_call_without_result(&self) -> Option<CallIndex> {
        let turn = self.turns.len().checked_sub(1)?;
        let mut tools = self.turns[turn].tools.iter();
        let tool = tools.position(ToolUse::awaits_result)?;
        Some(CallIndex { turn, tool })
    }

    /// Records a commit that, by the host's own account, the call with this id made.
    pub fn record_commit(&mut self, id: &str, commit: String) {
        if let Some(tool) = self.call_mut(id) {
            tool.commits.get_or_insert_default().push(commit);
        }
    }

    /// Records the folder in which, by the host's own account, the call with this id started.
    pub fn record_call_folder(&mut self, id: &str, folder: &str) {
        if let Some(tool) = self.call_mut(id)
            && tool.makes_commits()
        {
            let command = tool.command.as_deref();
            tool.folder = command.and_then(|command| commit_folder(Path::new(folder), command));
        }
    }

    /// Records the paths that, by the host's own account, a call changed. The call is found as in
    /// [`Self::add_result`], which therefore has to come second.
    pub fn record_edited_paths(&mut self, id: Option<&str>, paths: &[String]) {
        let index = match id {
            Some(id) => self.calls_by_id.get(id).copied(),
            None => self.first_call_without_result(),
        };
        let folder = Path::new(self.current_folder.as_deref().unwrap_or_default());
        if !paths.is_empty()
            && let Some(tool) = index.and_then(|index| index.find_in(&mut self.turns))
        {
            tool.edits = Arguments::editing(paths, folder).paths;
        }
    }

    fn call_mut(&mut self, id: &str) -> Option<&mut ToolUse> {
        self.calls_by_id.get(id)?.find_in(&mut self.turns)
    }
}

/// Cuts the middle out of a long text. Its start says what was run, and its end how that went.
fn both_ends(text: &str) -> String {
    quote::cut_middle(text, MAX_TOOL_TEXT_BYTES)
}

/// The absolute folder in which a command that began in `start` commits, if that can be told.
fn commit_folder(start: &Path, command: &str) -> Option<String> {
    let folder = start.join(shell::commit_folder(command)?);
    if folder.is_relative() {
        return None;
    }
    Some(folder.to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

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
