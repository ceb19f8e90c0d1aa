//! Adding a session's tool calls and their results.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::SessionBuilder;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::tool::{self, Arguments};
use crate::hosts::common::turn::{CallKind, Detail, ToolUse, Turn};
use crate::hosts::common::written_lines::WrittenLines;
use crate::hosts::common::{error_line, shell, todo};
use crate::text::redact::redact;
use crate::text::{self, quote};

/// A command or its output is cut to this size, half from each end.
const MAX_TOOL_TEXT_BYTES: usize = 2000;
const MAX_SUBJECT_BYTES: usize = 300;

/// Where a call is among the turns.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct CallIndex {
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
    /// Adds a call whose arguments are in the first of the fields `keys` that `record` has.
    pub fn add_call(
        &mut self,
        id: Option<String>,
        name: Option<String>,
        record: &Fields<'_>,
        keys: &[&str],
    ) {
        if id.as_deref().is_some_and(|id| self.knows_call(id)) {
            return;
        }
        let name = name.unwrap_or_default();
        let mut subject = None;
        let mut todo_changes = Vec::new();
        let mut plan = None;
        let arguments = Arguments::in_field(&name, record, keys, |arguments, input| {
            if self.keeps_words() {
                subject = tool::main_argument(&arguments, input);
            }
            if self.detail == Detail::Full {
                todo_changes = todo::changes(&name, input, &Fields::default());
            }
            if self.keeps_words() && name == "ExitPlanMode" {
                plan = input.text(&["plan"]);
            }
            arguments
        });
        let mut tool = self.tool_use(name, arguments);
        tool.todo_changes = todo_changes;
        tool.plan = plan;
        tool.subject = subject.map(|text| quote::cut(&text, MAX_SUBJECT_BYTES).into_owned());
        let writes = !tool.edits.is_empty() || !tool.shell_edits.is_empty();
        if self.detail == Detail::Edits && writes {
            tool.lines = Some(Box::new(WrittenLines::in_field(record, keys)));
        }
        self.push_call(id, tool);
    }

    /// Adds a call, unless it is known already: several hosts record each call twice.
    pub fn add_parsed_call(&mut self, id: Option<String>, name: String, arguments: Arguments) {
        if !id.as_deref().is_some_and(|id| self.knows_call(id)) {
            let tool = self.tool_use(name, arguments);
            self.push_call(id, tool);
        }
    }

    fn push_call(&mut self, id: Option<String>, mut tool: ToolUse) {
        if needs_output(&tool, self.detail) {
            self.awaited_outputs += 1;
        }
        let turn_index = self.current_turn();
        let turn = &mut self.turns[turn_index];
        tool.words_before = turn.assistant.len();
        if let Some(id) = id {
            tool.key = key_of(&id);
            let index = CallIndex {
                turn: turn_index,
                tool: turn.tools.len(),
            };
            self.calls_by_key.insert(tool.key, index);
        }
        turn.tools.push(tool);
    }

    fn tool_use(&self, name: String, arguments: Arguments) -> ToolUse {
        let folder = Path::new(self.current_folder.as_deref().unwrap_or_default());
        let mut tool = ToolUse {
            name,
            time: self.current_time,
            ..ToolUse::default()
        };
        if arguments.edits {
            let paths = arguments.paths.iter();
            tool.edits = paths.map(|path| joined(folder, path)).collect();
        } else if self.keeps_words() {
            tool.reads = arguments.paths;
        }
        if let Some(command) = &arguments.command {
            let start = folder.join(arguments.workdir.unwrap_or_default());
            self.read_command(&mut tool, command, &start);
        }
        tool
    }

    fn read_command(&self, tool: &mut ToolUse, command: &str, start: &Path) {
        let written = shell::written_files(command);
        tool.shell_edits = written.iter().map(|path| joined(start, path)).collect();
        // An outline has to know a check only to tell why a command that also edits has failed.
        let may_matter = self.keeps_words() || !written.is_empty();
        tool.kind = CallKind::Command;
        if may_matter && !shell::checks(command).is_empty() {
            tool.kind = CallKind::Check;
        }
        if shell::makes_commits(command) {
            tool.folder = commit_folder(start, command);
            tool.commits = Some(Vec::new());
        }
        if self.keeps_words() {
            tool.command = Some(both_ends(command));
        } else if tool.makes_commits() {
            // An outline needs it to look for the commit's subject, and is cached.
            tool.command = Some(redact(&both_ends(command)).into_owned());
        }
    }

    pub fn knows_call(&self, id: &str) -> bool {
        self.calls_by_key.contains_key(&key_of(id))
    }

    /// Lets an id stand for a new call. Tools that share transcripts may redact all ids alike.
    pub fn forget_call(&mut self, id: &str) {
        self.calls_by_key.remove(&key_of(id));
    }

    /// Whether the output of a call that has not failed is of use now, unless it names a commit.
    ///
    /// Outputs are most of a transcript, so a reader passes over the others without parsing them.
    pub fn wants_output(&self) -> bool {
        self.detail == Detail::Full || self.awaited_outputs > 0
    }

    /// Adds the result of the call with this id, or with no id, of the first that has had none.
    ///
    /// `read_output` is called only if the output is of use.
    pub fn add_result(
        &mut self,
        id: Option<&str>,
        has_failed: bool,
        read_output: impl FnOnce() -> String,
    ) {
        let index = self.index_of(id);
        let Some(tool) = index.and_then(|index| index.find_in(&mut self.turns)) else {
            return;
        };
        if tool.awaits_result() && needs_output(tool, self.detail) {
            self.awaited_outputs = self.awaited_outputs.saturating_sub(1);
        }
        tool.failed = has_failed;
        tool.finished = Some(self.current_time.unwrap_or(ToolUse::UNKNOWN_TIME));
        let explains_failure = has_failed && self.detail >= Detail::Words;
        if self.detail == Detail::Full || explains_failure || tool.kind != CallKind::Other {
            take_in_output(tool, &read_output(), self.detail);
        }
    }

    /// Adds what a command has printed so far. Its result is still to come.
    pub fn add_partial_output(&mut self, id: &str, output: &str) {
        let detail = self.detail;
        if let Some(tool) = self.call_mut(id) {
            take_in_output(tool, output, detail);
        }
    }

    /// Records the paths that, by the host's own account, a call changed. The call is found as in
    /// [`Self::add_result`], which therefore has to come second.
    pub fn record_edited_paths(&mut self, id: Option<&str>, paths: &[String]) {
        let index = self.index_of(id);
        let folder = Path::new(self.current_folder.as_deref().unwrap_or_default());
        if !paths.is_empty()
            && let Some(tool) = index.and_then(|index| index.find_in(&mut self.turns))
        {
            tool.edits = Arguments::editing(paths, folder).paths;
        }
    }

    /// The call with this id, or with no id, the turn's first that has had no result.
    fn index_of(&self, id: Option<&str>) -> Option<CallIndex> {
        if let Some(id) = id {
            return self.calls_by_key.get(&key_of(id)).copied();
        }
        let turn = self.turns.len().checked_sub(1)?;
        let mut tools = self.turns[turn].tools.iter();
        let tool = tools.position(ToolUse::awaits_result)?;
        Some(CallIndex { turn, tool })
    }

    /// Records a commit that, by the host's own account, the call with this id made.
    pub fn record_commit(&mut self, id: &str, commit: String) {
        if let Some(tool) = self.call_mut(id) {
            tool.commits.get_or_insert_default().push(commit);
            tool.is_commit_doubtful = false;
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

    /// Records the lines that an edit wrote, for a host that has them apart from its arguments.
    pub fn record_lines(&mut self, id: &str, record: &Fields<'_>, keys: &[&str]) {
        if self.detail == Detail::Edits
            && let Some(tool) = self.call_mut(id)
            && tool.lines.is_none()
        {
            tool.lines = Some(Box::new(WrittenLines::in_field(record, keys)));
        }
    }

    /// Records what the user answered to the question that this call asked.
    pub fn record_answer(&mut self, id: &str, answer: &str) {
        if self.keeps_words()
            && let Some(tool) = self.call_mut(id)
        {
            tool.answer = Some(both_ends(answer));
        }
    }

    /// Records that a subagent made the call with this id.
    pub fn record_as_subagents(&mut self, id: &str) {
        if let Some(tool) = self.call_mut(id) {
            tool.by_subagent = true;
        }
    }

    fn call_mut(&mut self, id: &str) -> Option<&mut ToolUse> {
        let index = self.calls_by_key.get(&key_of(id))?;
        index.find_in(&mut self.turns)
    }
}

fn key_of(id: &str) -> u64 {
    text::fast_hash(id)
}

fn needs_output(tool: &ToolUse, detail: Detail) -> bool {
    let is_check = tool.kind == CallKind::Check && detail >= Detail::Words;
    is_check || (tool.makes_commits() && !tool.is_commit_doubtful)
}

fn take_in_output(tool: &mut ToolUse, output: &str, detail: Detail) {
    if tool.kind != CallKind::Other {
        for id in shell::reported_commits(output) {
            // A script or an alias may commit without its command showing it.
            if !tool.makes_commits() {
                tool.is_commit_doubtful = true;
            }
            tool.commits.get_or_insert_default().push(id.to_owned());
        }
    }
    if detail < Detail::Words {
        return;
    }
    if tool.failed || (tool.kind == CallKind::Check && error_line::reports_failure(output)) {
        let line = error_line::of(output);
        if !line.is_empty() && tool.error.is_none() {
            tool.other_errors = error_line::others(output, &line);
            tool.error = Some(line);
        }
    }
    // Some hosts record an output twice, and others in pieces.
    if detail == Detail::Full && !output.is_empty() {
        let output = &error_line::without_colours(output);
        let is_continued = tool.is_output_partial && !tool.output.is_empty();
        tool.output = if is_continued {
            both_ends(&format!("{}\n{output}", tool.output))
        } else {
            both_ends(output)
        };
    }
    tool.is_output_partial = tool.awaits_result();
}

fn joined(folder: &Path, path: impl AsRef<Path>) -> String {
    folder.join(path).to_string_lossy().into_owned()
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
