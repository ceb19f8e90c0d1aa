//! Gemini CLI's transcripts.
//!
//! It writes a message again whenever that changes, and may rewind to an earlier one. So the
//! messages are collected first, and only their final versions are read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::{HOST, failure};
use crate::env::Env;
use crate::error::Result;
use crate::git::Oid;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, is_json_or_jsonl, is_jsonl};
use crate::hosts::common::{record_values, records};
use crate::text;

pub static SOURCE: SourceSpec = SourceSpec {
    key_of_path: |path| Some(hash_of_path(path)),
    ..SourceSpec::new("gemini", &Gemini)
};

const CHATS_DIR: &str = "chats";
/// How the messages begin that the host sends to a model that is stuck.
const NUDGES: &[&str] = &[
    "System: Please continue.",
    "System: Potential loop detected",
];

/// Gemini CLI knows a project by the SHA-256 of its path, in hexadecimal as git writes an id.
fn hash_of_path(path: &str) -> String {
    Oid::from_raw(&Sha256::digest(path.as_bytes())).to_string()
}

struct Gemini;

impl Reader for Gemini {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let Ok(config_dir) = HOST.config_dir(env) else {
            return Vec::new();
        };
        let mut files = Vec::new();
        for project in transcript_files::children(&config_dir.join("tmp")) {
            // A subagent's file is one level down, in a folder that is named for its parent.
            let chats = project.join(CHATS_DIR);
            files.extend(transcript_files::find(&chats, 1, is_json_or_jsonl));
        }
        files
    }

    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
        let mut parser = Parser {
            path,
            session: request.new_session(transcript_files::stem(path)),
            messages: Messages::default(),
        };
        let project = transcript_files::folder_above(path, CHATS_DIR);
        parser.session.set_folder(project.and_then(project_root));

        let bad_records = if is_jsonl(transcript_files::name(path)) {
            let mut input = records::open(path)?;
            records::read_lines(&mut input, |line| parser.read_line(line))
        } else {
            // Older versions wrote one object, with the header and all the messages.
            records::read_document(path, |document| parser.read_metadata(document))?
        };
        request.deliver(parser.finish());
        Ok(bad_records)
    }
}

/// The folder that `tmp/PROJECT` is for, from a file in it or else from the list of projects.
fn project_root(project: &Path) -> Option<String> {
    if let Ok(Some(root)) = text::file::read(&project.join(".project_root")) {
        return Some(root.trim().to_owned());
    }
    let name = transcript_files::name(project);
    let registry_file = project.parent()?.with_file_name("projects.json");
    let mut root = None;
    records::read_document(&registry_file, |registry| {
        let projects = registry.object(&["projects"]);
        let path = projects.names().find(|path| projects.is(path, name));
        root = path.map(str::to_owned);
    })
    .ok()?;
    root
}

/// The last version of each message, in the order in which they first appeared.
#[derive(Default)]
struct Messages {
    jsons: Vec<String>,
    index_by_id: HashMap<String, usize>,
}

impl Messages {
    fn put(&mut self, id: Option<String>, json: String) {
        if let Some(id) = id {
            if let Some(&index) = self.index_by_id.get(&id) {
                self.jsons[index] = json;
                return;
            }
            self.index_by_id.insert(id, self.jsons.len());
        }
        self.jsons.push(json);
    }

    /// Drops the message with this id, and all that came after it.
    fn rewind_to(&mut self, id: &str) {
        if let Some(&first_dropped) = self.index_by_id.get(id) {
            self.jsons.truncate(first_dropped);
            self.index_by_id.retain(|_, index| *index < first_dropped);
        }
    }
}

struct Parser<'a> {
    path: &'a Path,
    session: SessionBuilder,
    messages: Messages,
}

impl Parser<'_> {
    /// Says whether the line was a record.
    fn read_line(&mut self, line: &[u8]) -> bool {
        records::parse(line, |record| {
            let is_message = record.text(&["sessionId"]).is_none() && record.has(&["type"]);
            if is_message {
                let json = String::from_utf8_lossy(line).into_owned();
                self.messages.put(record.text(&["id"]), json);
            }
            self.read_metadata(record);
        })
    }

    /// Reads what a record says of the session as a whole.
    fn read_metadata(&mut self, record: &Fields<'_>) {
        if let Some(id) = record.text(&["sessionId"]) {
            self.read_header(id, record);
        }
        if let Some(id) = record.text(&["$rewindTo"]) {
            self.messages.rewind_to(&id);
        }
        self.read_state(record);
        self.read_state(&record.object(&["$set"]));
    }

    fn read_header(&mut self, id: String, record: &Fields<'_>) {
        let header = &mut self.session.header;
        header.id = id;
        header.folder_key = record.text(&["projectHash"]);
        header.parent = if record.is("kind", "subagent") {
            let folder = self.path.parent();
            folder.map(|folder| transcript_files::name(folder).to_owned())
        } else {
            None
        };
        let started = record_values::time(record, &["startTime"]);
        self.session.set_time(started);
    }

    fn read_state(&mut self, state: &Fields<'_>) {
        // A compaction leaves messages out of this list. They happened all the same, so the list
        // adds to the known messages and does not replace them.
        let messages: Vec<&RawValue> = state.get(&["messages"]).unwrap_or_default();
        for message in messages {
            let fields = Fields::parse(message.get()).unwrap_or_default();
            let json = message.get().to_owned();
            self.messages.put(fields.text(&["id"]), json);
        }
        if let Some(summary) = state.text(&["summary"]) {
            self.session.header.title = Some(summary);
        }
    }

    fn finish(self) -> SessionBuilder {
        let mut session = self.session;
        for json in self.messages.jsons {
            records::parse(json.as_bytes(), |message| {
                read_message(&mut session, message);
            });
        }
        session
    }
}

fn read_message(session: &mut SessionBuilder, message: &Fields<'_>) {
    session.set_time(record_values::time(message, &["timestamp"]));
    if message.is("type", "user") {
        // `content` has what the model was sent, in which mentioned files have been expanded.
        let field = if message.has(&["displayContent"]) {
            "displayContent"
        } else {
            "content"
        };
        let text = record_values::typed_text(message, field);
        if !is_from_host(&text) {
            session.add_prompt(&text, None);
        }
    } else if message.is("type", "gemini") {
        session.add_reply(|| record_values::text(message, "content"));
        for call in message.objects("toolCalls") {
            read_call(session, &call);
        }
    }
}

/// Whether a message in the user's name is the summary of a compaction, or a nudge.
fn is_from_host(text: &str) -> bool {
    let is_summary = text.contains("<state_snapshot>") && text.contains("</state_snapshot>");
    is_summary || NUDGES.iter().any(|nudge| text.starts_with(nudge))
}

fn read_call(session: &mut SessionBuilder, call: &Fields<'_>) {
    let id = call.text(&["id"]);
    session.add_call(id.clone(), call.text(&["name"]), call, &["args"]);

    let output: String = call
        .objects("result")
        .iter()
        .filter_map(output_of)
        .collect();
    // A shell command that fails still has the status `success`, and says so only in its output.
    let has_failed = record_values::is_one_of(call, "status", &["error", "cancelled"])
        || failure::states_failure(&output);
    session.set_time(record_values::time(call, &["timestamp"]));
    session.add_result(id.as_deref(), has_failed, || output);
}

fn output_of(result: &Fields<'_>) -> Option<String> {
    let response = result.object(&["functionResponse"]).object(&["response"]);
    response.text(&["output", "error"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_s_key_is_the_hash_of_its_path() {
        let hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(hash_of_path("abc"), hash);
        assert_ne!(hash_of_path("abc/"), hash);
    }

    #[test]
    fn a_message_keeps_its_position_until_it_is_rewound() {
        let mut messages = Messages::default();
        for (id, json) in [("a", "a1"), ("b", "b1"), ("c", "c1"), ("a", "a2")] {
            messages.put(Some(id.to_owned()), json.to_owned());
        }
        messages.rewind_to("b");
        messages.put(Some("c".to_owned()), "c2".to_owned());
        assert_eq!(messages.jsons, ["a2", "c2"]);
    }
}
