//! Claude Code's transcripts: a file of JSON Lines for each session, and one for each subagent.

mod queue;

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::queue::Queue;
use super::HOST;
use super::messages::{self, is_from_subagent, is_marked_as_machines};
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::bookmark::{self, LineParser};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::record_values::{self, is_true};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, is_jsonl};
use crate::hosts::common::{records, shell};
use crate::text::{self, quote};

pub static SOURCE: SourceSpec = SourceSpec {
    aliases: &["claude"],
    worktrees_dir: Some(".claude/worktrees"),
    ..SourceSpec::new("claude-code", &Claude)
};

/// A subagent's file lies in `PROJECT/SESSION/subagents`, or in folders below that.
const MAX_DEPTH: usize = 6;
/// A tool's result gives its type within this many bytes of the line's start.
const TYPE_WITHIN_BYTES: usize = 1000;
const MAX_TITLE_BYTES: usize = 1000;

/// The host puts this text beside the result of a search for tools.
const TOOL_LOADED: &str = "Tool loaded.";

struct Claude;

impl Reader for Claude {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let Ok(config_dir) = HOST.config_dir(env) else {
            return Vec::new();
        };
        transcript_files::find(&config_dir.join("projects"), MAX_DEPTH, is_jsonl)
    }

    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
        let mut parser = Parser::new(request.new_session(transcript_files::stem(path)));
        let bad_records = bookmark::read(path, &mut parser, request.bookmark.as_deref_mut())?;
        request.deliver(parser.finish(path));
        Ok(bad_records)
    }
}

#[derive(Serialize, Deserialize)]
struct Parser {
    session: SessionBuilder,
    /// The hashes of the uuids and calls so far. The host may write either a second time.
    seen: FxHashSet<u64>,
    /// The index of the turn that follows each record, by the hash of that record's uuid.
    turns_by_parent: FxHashMap<u64, usize>,
    #[serde(skip)]
    queue: Queue,
    /// Whether the user has chosen the title, which a generated one must then not replace.
    has_custom_title: bool,
    /// Whether any message is the main agent's, rather than a subagent's.
    has_main_message: bool,
    /// The session that the last message names. A subagent's messages name its parent.
    named_session: Option<String>,
}

impl LineParser for Parser {
    fn read_line(&mut self, line: &[u8]) -> bool {
        if !self.session.wants_output() && self.is_plain_tool_result(line) {
            return true;
        }
        records::parse(line, |record| self.read_record(record))
    }

    fn may_be_saved(&self) -> bool {
        self.queue.is_empty()
    }
}

impl Parser {
    fn new(session: SessionBuilder) -> Self {
        Self {
            session,
            seen: FxHashSet::default(),
            turns_by_parent: FxHashMap::default(),
            queue: Queue::default(),
            has_custom_title: false,
            has_main_message: false,
            named_session: None,
        }
    }

    /// Whether a line is only the result of a call that neither failed nor made a commit.
    fn is_plain_tool_result(&self, line: &[u8]) -> bool {
        let head = records::head(line, TYPE_WITHIN_BYTES);
        let Some(offset) = records::find(head, r#""type":"tool_result""#) else {
            return false;
        };
        let has_answers = self.session.keeps_words() && records::contains(line, r#""answers":"#);
        // A further role is that of a whole record behind one that was torn.
        !has_answers
            && !records::contains(&line[offset..], r#""role":"#)
            && !records::contains(line, r#""type":"text""#)
            && !records::contains(line, r#""is_error":true"#)
            && !records::contains(line, r#""gitOperation""#)
            && !shell::may_report_commits(line)
    }

    fn is_new(&mut self, identity: &str) -> bool {
        self.seen.insert(text::fast_hash(identity))
    }

    fn read_record(&mut self, record: &Fields<'_>) {
        if let Some(uuid) = record.text(&["uuid"])
            && !self.is_new(&uuid)
        {
            return;
        }
        self.read_title(record);
        let record_type = record.text(&["type"]).unwrap_or_default();
        if record_type == "assistant" && !is_from_subagent(record) {
            self.add_handed_over_prompts();
        }
        let session = &mut self.session;
        session.set_time(record_values::time(record, &["timestamp"]));
        session.set_folder(record.text(&["cwd", "relocatedCwd"]));
        session.set_branch(record.text(&["gitBranch"]));

        match record_type.as_str() {
            "user" => {
                self.read_owner(record);
                self.read_user_message(record);
            }
            "assistant" => {
                self.read_owner(record);
                self.read_assistant_message(record, is_from_subagent(record));
            }
            "attachment" => self.read_attachment(record),
            "queue-operation" => self.queue.read_operation(record),
            "progress" => self.read_progress(record),
            _ => {}
        }
    }

    fn read_title(&mut self, record: &Fields<'_>) {
        let mut title = record.text(&["customTitle"]);
        if title.is_none() && !self.has_custom_title {
            title = record.text(&["aiTitle"]);
        }
        // Every session that begins from a plan has the same first words, which are the host's.
        if title.is_none() && self.session.turns.is_empty() && self.session.header.title.is_none() {
            title = record.text(&["planContent"]).and_then(first_heading);
        }
        if let Some(title) = title {
            self.session.header.title = Some(quote::excerpt(&title, MAX_TITLE_BYTES));
            self.has_custom_title = record.has(&["customTitle"]);
        }
    }

    fn read_owner(&mut self, record: &Fields<'_>) {
        if !is_from_subagent(record) {
            self.has_main_message = true;
        }
        if let Some(id) = record.text(&["sessionId"]) {
            self.named_session = Some(id);
        }
    }

    /// Reads a message in the user's name, which has a prompt, the results of tool calls, or both.
    fn read_user_message(&mut self, record: &Fields<'_>) {
        let message = record.object(&["message"]);
        let mut typed = self.read_results(record);
        let has_results = message.objects("content").iter().any(is_result);
        if is_from_subagent(record) {
            return;
        }
        if !has_results {
            self.queue
                .drop_recorded(&record_values::text(&message, "content"));
        }
        if is_marked_as_machines(record) {
            return;
        }
        let text = messages::typed_text(&message, "content");
        let is_hosts_notice = has_results && text == TOOL_LOADED;
        if !text.is_empty() && !is_hosts_notice {
            typed.push(text);
        }
        if typed.is_empty() {
            return;
        }
        self.add_handed_over_prompts();
        if !has_results {
            self.take_back_rewound_turns(record);
        }
        self.add_prompt(&typed.join("\n"), record.text(&["uuid"]));
    }

    /// A prompt that follows the same record as an earlier one has taken that one's place.
    fn take_back_rewound_turns(&mut self, record: &Fields<'_>) {
        let Some(parent) = record.text(&["parentUuid"]) else {
            return;
        };
        let parent = text::fast_hash(parent);
        if let Some(&first_rewound) = self.turns_by_parent.get(&parent) {
            self.session.take_back_turns_from(first_rewound);
            self.turns_by_parent.retain(|_, turn| *turn < first_rewound);
        }
        self.turns_by_parent
            .insert(parent, self.session.turns.len());
    }

    /// Reads the results in a record, and returns what the user typed when rejecting their calls.
    fn read_results(&mut self, record: &Fields<'_>) -> Vec<String> {
        let mut feedback = Vec::new();
        for block in record.object(&["message"]).objects("content") {
            let Some(id) = block.text(&["tool_use_id"]) else {
                continue;
            };
            let has_failed = is_true(&block, "is_error");
            self.session.add_result(Some(&id), has_failed, || {
                record_values::text(&block, "content")
            });
            if has_failed {
                let result = record_values::text(&block, "content");
                feedback.extend(messages::feedback_in(&result).map(str::to_owned));
            }
            self.read_result_details(&id, &record.object(&["toolUseResult"]));
        }
        // One rejection of several calls is repeated in the result of each.
        feedback.dedup();
        feedback
    }

    fn read_result_details(&mut self, id: &str, details: &Fields<'_>) {
        let git_operation = details.object(&["gitOperation"]);
        if let Some(commit) = git_operation.object(&["commit"]).text(&["sha"]) {
            self.session.record_commit(id, commit);
        }
        let answers = messages::answers(details).into_iter();
        let texts: Vec<String> = answers.map(|answer| answer.text).collect();
        if !texts.is_empty() {
            self.session.record_answer(id, &texts.join("\n"));
        }
    }

    fn read_assistant_message(&mut self, record: &Fields<'_>, is_subagents: bool) {
        let message = record.object(&["message"]);
        // The host makes up replies of its own, such as the notice of a usage limit.
        let is_reply = !is_subagents && !message.is("model", "<synthetic>");
        if is_reply && let Some(text) = message.text(&["content"]) {
            self.session.add_reply(|| text);
        }
        for block in message.objects("content") {
            if block.is("type", "tool_use") {
                self.read_call(&block, is_subagents);
            } else if is_reply && !block.is("type", "thinking") {
                self.session
                    .add_reply(|| block.text(&["text"]).unwrap_or_default());
            }
        }
    }

    fn read_call(&mut self, block: &Fields<'_>, is_subagents: bool) {
        let id = block.text(&["id"]);
        if let Some(id) = &id {
            let input = block.get::<&RawValue>(&["input"]).map_or("", RawValue::get);
            if !self.is_new(&format!("{id} {}", text::fast_hash(input))) {
                return;
            }
            self.session.forget_call(id);
        }
        self.session
            .add_call(id.clone(), block.text(&["name"]), block, &["input"]);
        if is_subagents && let Some(id) = &id {
            self.session.record_as_subagents(id);
        }
    }

    /// Some versions record a subagent's messages inside its parent's transcript.
    fn read_progress(&mut self, record: &Fields<'_>) {
        let inner = record.object(&["data"]).object(&["message"]);
        match inner.text(&["type"]).as_deref() {
            Some("assistant") => self.read_assistant_message(&inner, true),
            Some("user") => {
                self.read_results(&inner);
            }
            _ => {}
        }
    }

    /// A prompt that is typed while the agent works may be recorded as an attachment.
    fn read_attachment(&mut self, record: &Fields<'_>) {
        let attachment = record.object(&["attachment"]);
        if !attachment.is("type", "queued_command") || is_from_subagent(record) {
            return;
        }
        self.queue
            .drop_recorded(&record_values::text(&attachment, "prompt"));
        if attachment.is("commandMode", "prompt")
            && !is_marked_as_machines(record)
            && !is_marked_as_machines(&attachment)
        {
            let text = messages::typed_text(&attachment, "prompt");
            self.add_prompt(&text, record.text(&["uuid"]));
        }
    }

    fn add_handed_over_prompts(&mut self) {
        for queued in self.queue.take_handed_over() {
            self.session
                .add_prompt(&queued.text, queued.stamp.as_deref());
        }
    }

    fn add_prompt(&mut self, text: &str, uuid: Option<String>) {
        // Made-up ids such as `u1` may recur in unrelated sessions, but not at the same time.
        let identity = uuid.map(|uuid| format!("{uuid} {:?}", self.session.current_time()));
        self.session.add_prompt(text, identity.as_deref());
    }

    /// Decides whose session this is. A subagent's keeps its file's name as its id.
    fn finish(mut self, path: &Path) -> SessionBuilder {
        self.add_handed_over_prompts();
        let header = &mut self.session.header;
        let parent_by_path = transcript_files::name_above(path, "subagents");
        let is_subagent = !self.has_main_message || parent_by_path.is_some();
        match self.named_session {
            Some(parent) if is_subagent => header.parent = Some(parent),
            Some(id) => header.id = id,
            None => header.parent = parent_by_path,
        }
        self.session
    }
}

fn is_result(block: &Fields<'_>) -> bool {
    block.is("type", "tool_result")
}

fn first_heading(markdown: String) -> Option<String> {
    let heading = markdown.lines().find(|line| line.starts_with('#'))?;
    Some(heading.trim_start_matches(['#', ' ']).to_owned())
}
