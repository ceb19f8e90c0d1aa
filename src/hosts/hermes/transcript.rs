//! Hermes's transcripts: its database, and the snapshots that older versions wrote.

use std::path::{Path, PathBuf};

use super::database;
use super::message::{Conversation, Message};
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::{record_values, records, transcript_files};

pub static SOURCE: SourceSpec = SourceSpec::new("hermes", &Hermes);

const DATABASE: &str = "state.db";

struct Hermes;

impl Reader for Hermes {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for root in roots(env) {
            // Each profile is laid out like the root, which is the default profile.
            let mut profiles = transcript_files::children(&root.join("profiles"));
            profiles.push(root);
            for profile in profiles {
                files.extend(transcript_files::find(&profile, 0, |name| name == DATABASE));
                let snapshots = profile.join("sessions");
                files.extend(transcript_files::find(&snapshots, 0, is_snapshot));
            }
        }
        files
    }

    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
        if transcript_files::name(path) == DATABASE {
            database::read(path, request)?;
            return Ok(0);
        }
        records::read_document(path, |snapshot| {
            let mut session = request.new_session(transcript_files::stem(path));
            read_snapshot(&mut session, snapshot);
            request.deliver(session);
        })
    }
}

fn roots(env: &Env) -> Vec<PathBuf> {
    if let Some(root) = env.var_os("HERMES_HOME") {
        return vec![PathBuf::from(root)];
    }
    let mut roots = Vec::new();
    if let Ok(home) = env.home() {
        roots.push(home.join(".hermes"));
    }
    if let Some(app_data) = env.var_os("LOCALAPPDATA") {
        roots.push(Path::new(app_data).join("hermes"));
    }
    roots
}

fn is_snapshot(name: &str) -> bool {
    name.starts_with("session_") && name.ends_with(".json")
}

fn read_snapshot(session: &mut SessionBuilder, snapshot: &Fields<'_>) {
    session.set_id(snapshot.text(&["session_id"]));
    session.set_folder(snapshot.object(&["model_config"]).text(&["cwd"]));
    // The messages have no times, so all of them get the second of these.
    session.set_time(record_values::time(snapshot, &["session_start"]));
    session.set_time(record_values::time(snapshot, &["last_updated"]));
    let mut conversation = Conversation::default();
    for record in snapshot.objects("messages") {
        let message = Message {
            role: &record.text(&["role"]).unwrap_or_default(),
            content: &record_values::text(&record, "content"),
            calls: record.objects("tool_calls"),
            answered_call: record.text(&["tool_call_id"]),
        };
        conversation.add(&message, session);
    }
    conversation.flush(session);
}
