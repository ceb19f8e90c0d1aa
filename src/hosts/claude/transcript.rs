//! Claude Code's transcripts: a file of JSON Lines for each session, and one for each subagent.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::HOST;
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::record_values::{self, is_true};
use crate::hosts::common::records;
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, is_jsonl};

pub static SOURCE: SourceSpec = SourceSpec {
    aliases: &["claude"],
    worktrees_dir: Some(".claude/worktrees"),
    ..SourceSpec::new("claude-code", &Claude)
};

/// A subagent's file lies in `PROJECT/SESSION/subagents`, or in folders below that.
const MAX_DEPTH: usize = 6;
/// A tool's result gives its type within this many bytes of the line's start.
const TYPE_WITHIN_BYTES: usize = 1000;

/// A message that begins with one of these is handled by the host, and asks nothing of the model.
const LOCAL_OPENINGS: &[&str] = &[
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<command-name>",
    "<goal>",
];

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
        let mut input = records::open(path)?;
        let bad_records = records::read_lines(&mut input, |line| parser.read_line(line));
        request.deliver(parser.finish(path));
        Ok(bad_records)
    }
}

struct Parser {
    session: SessionBuilder,
    /// The host may write a record a second time, under the same uuid.
    seen_uuids: HashSet<String>,
    /// Whether the user has chosen the title, which a generated one must then not replace.
    has_custom_title: bool,
    /// Whether any message is the main agent's, rather than a subagent's.
    has_main_message: bool,
    /// The session that the last message names. A subagent's messages name its parent.
    named_session: Option<String>,
}

impl Parser {
    fn new(session: SessionBuilder) -> Self {
        Self {
            session,
            seen_uuids: HashSet::new(),
            has_custom_title: false,
            has_main_message: false,
            named_session: None,
        }
    }

    /// Says whether the line was a record.
    fn read_line(&mut self, line: &[u8]) -> bool {
        if !self.session.wants_output() && is_plain_tool_result(line) {
            return true;
        }
        records::parse(line, |record| self.read_record(record))
    }

    fn read_record(&mut self, record: &Fields<'_>) {
        let uuid = record.text(&["uuid"]);
        if let Some(uuid) = &uuid {
            let is_new = self.seen_uuids.insert(uuid.clone());
            if !is_new {
                return;
            }
        }
        self.read_title(record);
        let session = &mut self.session;
        session.set_time(record_values::time(record, &["timestamp"]));
        session.set_folder(record.text(&["cwd", "relocatedCwd"]));
        session.set_branch(record.text(&["gitBranch"]));

        match record.text(&["type"]).as_deref() {
            Some("user") => {
                self.read_owner(record);
                self.read_user_message(record, uuid);
            }
            Some("assistant") => {
                self.read_owner(record);
                self.read_assistant_message(record);
            }
            Some("attachment") => self.read_attachment(record, uuid),
            _ => {}
        }
    }

    fn read_title(&mut self, record: &Fields<'_>) {
        let mut title = record.text(&["customTitle"]);
        if title.is_none() && !self.has_custom_title {
            title = record.text(&["aiTitle"]);
        }
        if title.is_some() {
            self.session.header.title = title;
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

    /// Reads a message in the user's name, which is a prompt or the results of tool calls.
    fn read_user_message(&mut self, record: &Fields<'_>, uuid: Option<String>) {
        let message = record.object(&["message"]);
        let blocks = message.objects("content");
        if blocks.iter().any(|block| block.is("type", "tool_result")) {
            for block in &blocks {
                self.read_tool_result(record, block);
            }
        } else if is_typed(record) {
            self.add_prompt(&record_values::typed_text(&message, "content"), uuid);
        }
    }

    fn read_tool_result(&mut self, record: &Fields<'_>, block: &Fields<'_>) {
        let Some(id) = block.text(&["tool_use_id"]) else {
            return;
        };
        let has_failed = is_true(block, "is_error");
        self.session.add_result(Some(&id), has_failed, || {
            record_values::text(block, "content")
        });
        let git_operation = record.object(&["toolUseResult"]).object(&["gitOperation"]);
        if let Some(commit) = git_operation.object(&["commit"]).text(&["sha"]) {
            self.session.record_commit(&id, commit);
        }
    }

    fn read_assistant_message(&mut self, record: &Fields<'_>) {
        let session = &mut self.session;
        let message = record.object(&["message"]);
        if !is_from_subagent(record) {
            session.add_reply(|| record_values::text(&message, "content"));
        }
        for block in message.objects("content") {
            if block.is("type", "tool_use") {
                let id = block.text(&["id"]);
                session.add_call(id, block.text(&["name"]), &block, &["input"]);
            }
        }
    }

    /// A prompt that is typed while the agent works is recorded as an attachment.
    fn read_attachment(&mut self, record: &Fields<'_>, uuid: Option<String>) {
        if !is_typed(record) {
            return;
        }
        let attachment = record.object(&["attachment"]);
        if attachment.is("type", "queued_command") && attachment.is("commandMode", "prompt") {
            self.add_prompt(&record_values::typed_text(&attachment, "prompt"), uuid);
        }
    }

    fn add_prompt(&mut self, text: &str, uuid: Option<String>) {
        // Made-up ids such as `u1` may recur in unrelated sessions, but not at the same time.
        let identity = uuid.map(|uuid| format!("{uuid} {:?}", self.session.header.ended));
        if let Some(command) = slash_command(text) {
            self.session.add_prompt(&command, identity.as_deref());
        } else if !is_local(text) {
            self.session.add_prompt(text, identity.as_deref());
        }
    }

    /// Decides whose session this is. A subagent's keeps its file's name as its id.
    fn finish(mut self, path: &Path) -> SessionBuilder {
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

/// Whether a line is the result of a call that neither failed nor made a commit.
fn is_plain_tool_result(line: &[u8]) -> bool {
    let head = records::head(line, TYPE_WITHIN_BYTES);
    records::contains(head, r#""type":"tool_result""#)
        && !records::contains(line, r#""is_error":true"#)
        && !records::contains(line, r#""gitOperation""#)
}

fn is_from_subagent(record: &Fields<'_>) -> bool {
    is_true(record, "isSidechain")
}

fn is_typed(record: &Fields<'_>) -> bool {
    !is_from_subagent(record)
        && !is_true(record, "isMeta")
        && !is_true(record, "isCompactSummary")
        && !record.is("promptSource", "system")
}

fn is_local(text: &str) -> bool {
    let text = text.trim_start();
    LOCAL_OPENINGS
        .iter()
        .any(|opening| text.starts_with(opening))
}

/// A slash command that goes to the model, as the user typed it.
fn slash_command(text: &str) -> Option<String> {
    if !text.trim_start().starts_with("<command-message>") {
        return None;
    }
    let name = inside_tag(text, "command-name").unwrap_or_default();
    let arguments = inside_tag(text, "command-args").unwrap_or_default();
    Some(format!("{name} {arguments}"))
}

fn inside_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let (inside, _) = rest.split_once(&format!("</{tag}>"))?;
    Some(inside)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slash_command_is_read_as_it_was_typed() {
        let opening = "<command-message>fix</command-message><command-name>/fix</command-name>";
        let with_arguments = format!("{opening}\n<command-args>the parser</command-args>");
        let cases = [
            (with_arguments.as_str(), Some("/fix the parser")),
            (opening, Some("/fix ")),
            ("<command-name>/clear</command-name>", None),
            ("what is <command-message>?", None),
        ];
        for (text, expected) in cases {
            assert_eq!(slash_command(text).as_deref(), expected, "{text}");
        }
    }
}
