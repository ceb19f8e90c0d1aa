//! pi's transcripts, whose format OpenClaw uses too.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::HOST;
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::record_values::{self, is_one_of};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, is_jsonl};
use crate::hosts::common::{exit_line, records};

pub static SOURCE: SourceSpec = SourceSpec::new("pi", &Pi);

/// A user's message with one of these as its provenance was not typed.
const MACHINE_PROVENANCES: &[&str] = &["inter_session", "internal_system"];
/// An assistant's message with one of these as its model is a gateway's, and no reply.
const GATEWAY_MODELS: &[&str] = &["delivery-mirror", "gateway-injected"];

struct Pi;

impl Reader for Pi {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        if let Ok(config_dir) = HOST.config_dir(env) {
            folders.push(config_dir.join("sessions"));
        }
        if let Some(folder) = env.var_os("PI_CODING_AGENT_SESSION_DIR") {
            folders.push(PathBuf::from(folder));
        }
        // Each project has a folder of its own, one level down.
        folders
            .iter()
            .flat_map(|folder| transcript_files::find(folder, 1, is_jsonl))
            .collect()
    }

    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
        let session = request.new_session(transcript_files::stem(path));
        let mut tree = RecordTree::new(session, |prompt| prompt);
        let bad_records = records::read_jsonl(path, |record| tree.read_record(record))?;
        request.deliver(tree.finish());
        Ok(bad_records)
    }
}

/// A session whose records name their parents, since the user can go back and branch off.
///
/// Only the branch that leads to the last record counts, and that is known only at the end.
pub struct RecordTree {
    session: SessionBuilder,
    /// Takes the host's own additions out of a prompt.
    typed: fn(&str) -> &str,
    parent_by_id: HashMap<String, Option<String>>,
    last_id: Option<String>,
    /// For each of the session's turns, the id of the record that began it.
    turn_starts: Vec<Option<String>>,
}

impl RecordTree {
    pub fn new(session: SessionBuilder, typed: fn(&str) -> &str) -> Self {
        Self {
            session,
            typed,
            parent_by_id: HashMap::new(),
            last_id: None,
            turn_starts: Vec::new(),
        }
    }

    pub fn read_record(&mut self, record: &Fields<'_>) {
        let time = record_values::time(record, &["timestamp"]);
        self.session.set_time(time);
        let id = record.text(&["id"]);
        let record_type = record.text(&["type"]).unwrap_or_default();
        if record_type == "session" {
            self.session.set_id(id);
            self.session.set_folder(record.text(&["cwd"]));
            return;
        }
        // The root has a null parent. A record without the field is not part of the tree.
        if let Some(id) = &id
            && record.names().any(|name| name == "parentId")
        {
            if self.parent_by_id.contains_key(id) {
                return;
            }
            self.attach(id, record.text(&["parentId"]));
        }
        match record_type.as_str() {
            "session_info" => self.session.header.title = record.text(&["name"]),
            "message" => self.read_message(record, id.as_deref()),
            _ => {}
        }
        self.turn_starts.resize(self.session.turns.len(), id);
    }

    fn attach(&mut self, id: &str, named_parent: Option<String>) {
        // A parent that is missing, as after a torn line, must not cut off all that came before.
        let previous = self.last_id.replace(id.to_owned());
        let parent = named_parent
            .filter(|parent| self.parent_by_id.contains_key(parent))
            .or(previous);
        self.parent_by_id.insert(id.to_owned(), parent);
    }

    fn read_message(&mut self, record: &Fields<'_>, id: Option<&str>) {
        let message = record.object(&["message"]);
        match message.text(&["role"]).as_deref() {
            Some("user") => self.read_prompt(&message, identity(record, id)),
            Some("assistant") => self.read_reply(&message),
            Some("toolResult") => self.read_result(&message),
            _ => {}
        }
    }

    fn read_prompt(&mut self, message: &Fields<'_>, identity: Option<String>) {
        let provenance = message.object(&["provenance"]);
        if is_one_of(&provenance, "kind", MACHINE_PROVENANCES) {
            return;
        }
        let text = record_values::text(message, "content");
        let typed = (self.typed)(&text);
        self.session.add_prompt(typed, identity.as_deref());
    }

    fn read_reply(&mut self, message: &Fields<'_>) {
        if is_one_of(message, "model", GATEWAY_MODELS) {
            return;
        }
        let session = &mut self.session;
        session.add_reply(|| message.text(&["content"]).unwrap_or_default());
        for block in message.objects("content") {
            if block.is("type", "toolCall") {
                let id = block.text(&["id"]);
                session.add_call(id, block.text(&["name"]), &block, &["arguments"]);
            } else if !block.is("type", "thinking") {
                session.add_reply(|| record_values::text(&block, "text"));
            }
        }
    }

    fn read_result(&mut self, message: &Fields<'_>) {
        let id = message.text(&["toolCallId"]);
        let details = message.object(&["details"]);
        if let Some(id) = &id
            && let Some(folder) = details.text(&["cwd"])
        {
            self.session.record_call_folder(id, &folder);
        }
        let has_failed = has_failed(message, &details);
        self.session.add_result(id.as_deref(), has_failed, || {
            record_values::text(message, "content")
        });
    }

    /// Returns the session without the turns on branches that the user has left.
    pub fn finish(self) -> SessionBuilder {
        let mut live_ids = HashSet::new();
        let mut next = self.last_id.as_ref();
        while let Some(id) = next {
            live_ids.insert(id);
            next = self.parent_by_id.get(id).and_then(Option::as_ref);
        }

        let mut session = self.session;
        let turns = std::mem::take(&mut session.turns);
        for (turn, start) in turns.into_iter().zip(&self.turn_starts) {
            let was_left = start
                .as_ref()
                .is_some_and(|id| self.parent_by_id.contains_key(id) && !live_ids.contains(id));
            if !was_left {
                session.turns.push(turn);
            }
        }
        session
    }
}

fn has_failed(result: &Fields<'_>, details: &Fields<'_>) -> bool {
    if record_values::is_true(result, "isError")
        || record_values::is_failure_code(details, "exitCode")
        || is_one_of(details, "status", &["failed", "error"])
    {
        return true;
    }
    // To OpenClaw, a command that ran is no error. Without details, only its output has the code.
    result.is("toolName", "exec")
        && !details.has(&["exitCode"])
        && exit_line::states_failure(&record_values::text(result, "content"))
}

/// A fork copies records as they are. Their ids are short, so the time is needed as well.
fn identity(record: &Fields<'_>, id: Option<&str>) -> Option<String> {
    let time = record.text(&["timestamp"])?;
    Some(format!("{} {time}", id?))
}
