//! Gemini CLI. It writes a message again whenever that changes, and may replace or rewind them all.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use crate::env::Env;
use crate::error::Result;
use crate::hosts::HostId;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{Reader, Request, is_jsonl};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files;

pub struct Gemini;

/// The last version of each message, in the order of their first.
#[derive(Default)]
struct Messages {
    all: Vec<String>,
    places: HashMap<String, usize>,
}

impl Messages {
    fn put(&mut self, json: &str, id: Option<String>) {
        let at = id.map_or(self.all.len(), |id| {
            *self.places.entry(id).or_insert(self.all.len())
        });
        self.all.resize(self.all.len().max(at + 1), String::new());
        self.all[at] = json.to_owned();
    }

    /// A compaction leaves messages out of its list, but they were said all the same.
    fn put_all(&mut self, holder: &Fields<'_>) {
        for message in holder
            .get::<Vec<&RawValue>>(&["messages"])
            .unwrap_or_default()
        {
            self.put(
                message.get(),
                Fields::parse(message.get())
                    .ok()
                    .and_then(|message| message.text(&["id"])),
            );
        }
    }

    fn rewind(&mut self, id: &str) {
        if let Some(&at) = self.places.get(id) {
            self.all.truncate(at);
            self.places.retain(|_, place| *place < at);
        }
    }
}

impl Reader for Gemini {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let projects = HostId::Gemini
            .host()
            .config_dir(env)
            .into_iter()
            .flat_map(|dir| transcript_files::children(&dir.join("tmp")));
        projects
            .flat_map(|project| {
                transcript_files::find(&project.join("chats"), 1, |name| {
                    is_jsonl(name) || name.ends_with(".json")
                })
            })
            .collect()
    }

    fn read(&self, path: &Path, request: &mut Request<'_>) -> Result<u32> {
        let (mut session, mut messages) = (
            SessionBuilder::new(transcript_files::stem(path), request.detail),
            Messages::default(),
        );
        session.in_folder(
            path.ancestors()
                .find(|dir| transcript_files::name(dir) == "chats")
                .and_then(Path::parent)
                .and_then(folder),
        );
        let mut take = |record: &Fields<'_>, line: &[u8]| {
            let set = record.object(&["$set"]);
            if let Some(id) = record.text(&["sessionId"]) {
                (session.header.id, session.header.folder_key) =
                    (id, record.text(&["projectHash"]));
                session.header.parent = path
                    .parent()
                    .filter(|_| record.is("kind", "subagent"))
                    .map(|dir| transcript_files::name(dir).to_owned());
                session.at(transcript_files::time(record, &["startTime"]));
            } else if record.has(&["type"]) {
                messages.put(&String::from_utf8_lossy(line), record.text(&["id"]));
            }
            record
                .text(&["$rewindTo"])
                .inspect(|id| messages.rewind(id));
            for holder in [record, &set] {
                messages.put_all(holder);
                session.header.title = holder.text(&["summary"]).or(session.header.title.take());
            }
        };
        let bad = match is_jsonl(transcript_files::name(path)) {
            true => transcript_files::lines(&mut transcript_files::open(path)?, |line| {
                transcript_files::parse(line, |record| take(record, line))
            }),
            false => transcript_files::document(path, |record| take(record, b""))?,
        };
        for json in messages.all {
            transcript_files::parse(json.as_bytes(), |record| message(&mut session, record));
        }
        (request.take)(session);
        Ok(bad)
    }
}

fn folder(project: &Path) -> Option<String> {
    let mut folder = std::fs::read_to_string(project.join(".project_root"))
        .ok()
        .map(|text| text.trim().to_owned());
    let _ = transcript_files::document(
        &project.parent()?.with_file_name("projects.json"),
        |registry| {
            let projects = registry.object(&["projects"]);
            folder = folder.take().or_else(|| {
                projects
                    .names()
                    .find(|path| projects.is(path, transcript_files::name(project)))
                    .map(str::to_owned)
            });
        },
    );
    folder
}

fn message(session: &mut SessionBuilder, record: &Fields<'_>) {
    session.at(transcript_files::time(record, &["timestamp"]));
    if record.is("type", "user") {
        let text = transcript_files::typed_text(
            record,
            if record.has(&["displayContent"]) {
                "displayContent"
            } else {
                "content"
            },
        );
        if !text.contains("<state_snapshot>") {
            session.prompt(&text, None);
        }
    } else if record.is("type", "gemini") {
        session.reply(|| transcript_files::text(record, "content"));
        for call in record.objects("toolCalls") {
            let id = call.text(&["id"]);
            session.call(id.clone(), call.text(&["name"]), &call, &["args"]);
            let response = |result: &Fields<'_>| {
                result
                    .object(&["functionResponse"])
                    .object(&["response"])
                    .text(&["output", "error"])
            };
            let output: String = call.objects("result").iter().filter_map(response).collect();
            let has_failed = ["error", "cancelled"]
                .iter()
                .any(|status| call.is("status", status))
                || crate::hosts::common::shell::states_failure(&output);
            session.at(transcript_files::time(&call, &["timestamp"]));
            session.result(id.as_deref(), has_failed, || output);
        }
    }
}
