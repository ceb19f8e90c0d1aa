//! Codex's transcripts, which it calls rollouts.
//!
//! Codex writes most things twice: as an `event_msg` for its own display, and as a `response_item`
//! that the model saw. Some versions write only one of the two, so both are read and paired up.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::output::{CallOutput, STILL_RUNNING};
use super::{HOST, failure};
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::bookmark::{self, LineParser};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::tool::Arguments;
use crate::hosts::common::{prompt, record_values, records, shell, transcript_files};

pub static SOURCE: SourceSpec = SourceSpec::new("codex", &Codex);

/// A rollout lies in `YEAR/MONTH/DAY`, and one more level is allowed for.
const MAX_DEPTH: usize = 4;
/// A record gives its type within this many bytes of the line's start.
const TYPE_WITHIN_BYTES: usize = 200;

/// The records of these types are large or many, and add nothing to a session.
const UNUSED_TYPES: &[&str] = &[
    r#""type":"reasoning""#,
    r#""type":"token_"#,
    r#""type":"compacted""#,
];

/// Codex sends texts that begin with one of these in the user's name. In other hosts, users might.
const INJECTED_OPENINGS: &[&str] = &["<skill>", "<permissions"];
/// Codex puts a block with one of these on either side of an attached image.
const IMAGE_OPENINGS: &[&str] = &["<image", "</image"];

struct Codex;

impl Reader for Codex {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let Ok(config_dir) = HOST.config_dir(env) else {
            return Vec::new();
        };
        ["sessions", "archived_sessions"]
            .iter()
            .flat_map(|name| transcript_files::find(&config_dir.join(name), MAX_DEPTH, is_rollout))
            .collect()
    }

    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
        let mut parser = Parser::new(request.new_session(transcript_files::stem(path)));
        let bad_records = bookmark::read(path, &mut parser, request.bookmark.as_deref_mut())?;
        request.deliver(parser.session);
        Ok(bad_records)
    }
}

fn is_rollout(name: &str) -> bool {
    name.ends_with(".jsonl") || name.ends_with(".jsonl.zst")
}

/// Which of its two records a message was read from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RecordForm {
    EventMsg,
    ResponseItem,
}

/// The last message of one speaker, for as long as its second record has not come.
#[derive(Default)]
struct Unpaired(Option<Message>);

struct Message {
    text: String,
    form: RecordForm,
}

impl Unpaired {
    /// Takes in a message, and says whether it is new rather than the last one's second record.
    fn accept(&mut self, text: &str, form: RecordForm) -> bool {
        // One of the two records may have more, such as the names of attachments.
        let is_second_record = self.0.as_ref().is_some_and(|last| {
            last.form != form && (last.text.contains(text) || text.contains(&last.text))
        });
        if is_second_record {
            self.0 = None;
            return false;
        }
        let text = text.to_owned();
        self.0 = Some(Message { text, form });
        true
    }
}

#[derive(Serialize, Deserialize)]
struct Parser {
    session: SessionBuilder,
    has_header: bool,
    /// A subagent's rollout begins with a copy of its parent's, which ends before this ordinal.
    first_own_ordinal: u64,
    turn_id: Option<String>,
    #[serde(skip)]
    last_prompt: Unpaired,
    #[serde(skip)]
    last_reply: Unpaired,
    /// The call that started each process that is still running, by the process's number.
    running: FxHashMap<u64, String>,
    /// The call that started a process, by the id of a call that asks for more of its output.
    polls: FxHashMap<String, String>,
}

impl LineParser for Parser {
    fn read_line(&mut self, line: &[u8]) -> bool {
        self.can_pass_over(line) || records::parse(line, |record| self.read_record(record))
    }

    fn may_be_saved(&self) -> bool {
        self.last_prompt.0.is_none()
    }
}

impl Parser {
    fn new(session: SessionBuilder) -> Self {
        Self {
            session,
            has_header: false,
            first_own_ordinal: 0,
            turn_id: None,
            last_prompt: Unpaired::default(),
            last_reply: Unpaired::default(),
            running: FxHashMap::default(),
            polls: FxHashMap::default(),
        }
    }

    fn can_pass_over(&self, line: &[u8]) -> bool {
        let head = records::head(line, TYPE_WITHIN_BYTES);
        let mut unused_types = UNUSED_TYPES.iter();
        let is_unused = unused_types.any(|unused| records::contains(head, unused))
            || (records::contains(head, r#"_call_output""#) && !self.needs_output(line));
        // A further payload is that of a whole record behind one that was torn.
        is_unused
            && !self.session.reads_everything()
            && !records::contains_twice(line, r#""payload":"#)
    }

    /// An edit's output is needed, because only that says whether the patch applied.
    fn needs_output(&self, line: &[u8]) -> bool {
        self.session.keeps_words()
            || self.session.wants_output()
            || self.awaits_edit()
            || !self.polls.is_empty()
            || records::contains(line, STILL_RUNNING)
            || shell::may_report_commits(line)
    }

    fn awaits_edit(&self) -> bool {
        let last_call = self.session.turns.last().and_then(|turn| turn.tools.last());
        last_call.is_some_and(|tool| !tool.edits.is_empty() && tool.awaits_result())
    }

    fn read_record(&mut self, record: &Fields<'_>) {
        // The oldest rollouts have no envelopes: a header with no type, and then bare items.
        let enveloped = record.object(&["payload"]);
        let payload = if record.has(&["payload"]) {
            &enveloped
        } else {
            record
        };
        let record_type = record.text(&["type"]).unwrap_or_default();
        if record_type == "session_meta" || (record_type.is_empty() && record.has(&["id"])) {
            self.read_header(payload);
            return;
        }

        let ordinal: Option<u64> = record.get(&["ordinal"]);
        if ordinal.is_some_and(|ordinal| ordinal < self.first_own_ordinal) {
            return;
        }
        let time = record_values::time(record, &["timestamp"]);
        self.session.set_time(time);
        if let Some(turn_id) = payload.text(&["turn_id"]) {
            self.turn_id = Some(turn_id);
        }
        let earlier_turns = self.session.turns.len();
        match record_type.as_str() {
            "turn_context" => self.session.set_folder(payload.text(&["cwd"])),
            "event_msg" => self.read_event_msg(payload),
            _ => self.read_response_item(payload),
        }
        for new_turn in self.session.turns.iter_mut().skip(earlier_turns) {
            new_turn.ordinal = ordinal.unwrap_or(0);
        }
    }

    fn read_header(&mut self, meta: &Fields<'_>) {
        // A later header is part of the history that was copied from another session.
        if self.has_header {
            return;
        }
        self.has_header = true;
        self.first_own_ordinal = meta.get(&["subagent_history_start_ordinal"]).unwrap_or(0);

        let session = &mut self.session;
        session.set_id(meta.text(&["id"]));
        session.set_time(record_values::time(meta, &["timestamp"]));
        session.set_folder(meta.text(&["cwd"]));
        session.set_branch(meta.object(&["git"]).text(&["branch"]));
        session.header.parent = parent_of(meta);
        let base = meta.object(&["history_base"]);
        if base.is("thread_id", &session.header.id) {
            session.header.replaces_from = base.get(&["end_ordinal_exclusive"]);
        }
    }

    fn add_prompt(&mut self, text: &str, form: RecordForm) {
        let text = prompt::typed(text).unwrap_or_default().trim();
        if text.is_empty() || opens_with_any(text, INJECTED_OPENINGS) {
            return;
        }
        if self.last_prompt.accept(text, form) {
            self.session.add_prompt(text, self.turn_id.as_deref());
        }
    }

    fn add_reply(&mut self, text: &str, form: RecordForm) {
        // A prompt's two records come before any answer to it.
        self.last_prompt = Unpaired::default();
        let text = text.trim();
        if !text.is_empty() && self.last_reply.accept(text, form) {
            self.session.add_reply(|| text.to_owned());
        }
    }

    /// Newer versions nest an item with a type in PascalCase. Older ones have flat fields.
    fn read_event_msg(&mut self, payload: &Fields<'_>) {
        let item = payload.object(&["item"]);
        let form = RecordForm::EventMsg;
        let item_type = item.text(&["type"]).or_else(|| payload.text(&["type"]));
        match item_type.as_deref().unwrap_or_default() {
            "user_message" => self.add_prompt(&record_values::text(payload, "message"), form),
            "agent_message" => self.add_reply(&record_values::text(payload, "message"), form),
            "UserMessage" => self.add_prompt(&record_values::text(&item, "content"), form),
            "AgentMessage" => self.add_reply(&record_values::text(&item, "content"), form),
            "thread_rolled_back" => {
                let undone = payload.get(&["num_turns"]).unwrap_or(0);
                let kept = self.session.turns.len().saturating_sub(undone);
                self.session.take_back_turns_from(kept);
            }
            other => self.read_finished_call(other, payload, &item),
        }
    }

    /// Reads a record that has both a call and its result.
    fn read_finished_call(&mut self, item_type: &str, payload: &Fields<'_>, item: &Fields<'_>) {
        let session = &mut self.session;
        let id = item.text(&["id"]).or_else(|| payload.text(&["call_id"]));
        match item_type {
            "CommandExecution" => {
                session.add_call(id.clone(), Some("shell".to_owned()), payload, &["item"]);
            }
            "FileChange" | "patch_apply_end" => {
                let holder = if item.has(&["changes"]) {
                    item
                } else {
                    payload
                };
                let arguments = Arguments::editing(&changed_paths(holder), Path::new(""));
                session.add_parsed_call(id.clone(), "apply_patch".to_owned(), arguments);
                session.record_lines(id.as_deref().unwrap_or_default(), holder, &["changes"]);
            }
            "McpToolCall" => {
                session.add_call(id.clone(), item.text(&["tool"]), item, &["arguments"]);
            }
            _ => return,
        }
        let has_failed = record_values::is_one_of(item, "status", &["failed", "declined"])
            || record_values::is_false(payload, "success")
            || failure::exit_code_shows_failure(item) == Some(true)
            || failure::exit_code_shows_failure(payload) == Some(true);
        session.add_result(id.as_deref(), has_failed, || {
            let output = item.text(&["aggregated_output", "stdout"]);
            output.unwrap_or_default()
        });
    }

    fn read_response_item(&mut self, item: &Fields<'_>) {
        let form = RecordForm::ResponseItem;
        let id = item.text(&["call_id"]);
        match item.text(&["type"]).as_deref().unwrap_or_default() {
            "message" if item.is("role", "user") => self.add_prompt(&typed_blocks(item), form),
            "message" if item.is("role", "assistant") => {
                self.add_reply(&record_values::text(item, "content"), form);
            }
            // `exec` runs a script, whose own calls each have an `event_msg`.
            "custom_tool_call" if item.is("name", "exec") => {}
            "function_call" | "custom_tool_call" | "local_shell_call" => self.read_call(id, item),
            "function_call_output" | "custom_tool_call_output" => {
                if let Some(id) = id {
                    self.read_output(id, item);
                }
            }
            _ => {}
        }
    }

    fn read_call(&mut self, id: Option<String>, item: &Fields<'_>) {
        // Waiting for a command is a part of that command.
        if item.is("name", "write_stdin")
            && let Some(id) = &id
            && let Some(arguments) = item.text(&["arguments"])
            && let Ok(arguments) = Fields::parse(&arguments)
            && let Some(process) = arguments.get(&["session_id"])
            && let Some(starter) = self.running.get(&process)
        {
            self.polls.insert(id.clone(), starter.clone());
            return;
        }
        let keys = ["arguments", "input", "action"];
        self.session.add_call(id, item.text(&["name"]), item, &keys);
    }

    fn read_output(&mut self, id: String, item: &Fields<'_>) {
        let id = self.polls.remove(&id).unwrap_or(id);
        if !self.session.knows_call(&id) {
            return;
        }
        let output = CallOutput::parse(record_values::text(item, "output"));
        if let Some(process) = output.running {
            self.session.add_partial_output(&id, &output.text);
            self.running.insert(process, id);
        } else {
            self.session
                .add_result(Some(&id), output.has_failed, || output.text);
        }
    }
}

/// For a subagent, the id of the session that started it.
fn parent_of(meta: &Fields<'_>) -> Option<String> {
    let source = meta.object(&["source"]);
    if !source.has(&["subagent"]) {
        return None;
    }
    let spawn = source.object(&["subagent"]).object(&["thread_spawn"]);
    let parent = spawn
        .text(&["parent_thread_id"])
        .or_else(|| meta.text(&["parent_thread_id", "session_id"]));
    Some(parent.unwrap_or_default())
}

/// The paths that a patch changed, with both names of a file that it moved.
fn changed_paths(holder: &Fields<'_>) -> Vec<String> {
    let changes = holder.object(&["changes"]);
    let mut paths = Vec::new();
    for path in changes.names() {
        if let Some(new_path) = changes.object(&[path]).text(&["move_path"]) {
            paths.push(new_path);
        }
        paths.push(path.to_owned());
    }
    paths
}

fn opens_with_any(text: &str, openings: &[&str]) -> bool {
    let text = text.trim_start();
    openings.iter().any(|opening| text.starts_with(opening))
}

/// The blocks of a user's message that the user typed.
fn typed_blocks(message: &Fields<'_>) -> String {
    let blocks = record_values::text_blocks(message, "content");
    let typed: Vec<&str> = blocks
        .iter()
        .filter(|block| !opens_with_any(block, INJECTED_OPENINGS))
        .filter(|block| !opens_with_any(block, IMAGE_OPENINGS))
        .filter_map(|block| prompt::typed(block))
        .collect();
    typed.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_counts_once_for_its_two_records() {
        let mut last = Unpaired::default();
        let steps = [
            ("go", RecordForm::ResponseItem, true),
            ("go [image]", RecordForm::EventMsg, false),
            ("go", RecordForm::EventMsg, true),
            ("go", RecordForm::EventMsg, true),
            ("stop", RecordForm::ResponseItem, true),
        ];
        for (step, (text, form, is_new)) in steps.into_iter().enumerate() {
            assert_eq!(last.accept(text, form), is_new, "step {step}");
        }
    }
}
