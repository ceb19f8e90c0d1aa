//! pi, whose events OpenClaw writes too.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::error::Result;
use crate::hosts::HostId;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{Reader, Request, is_jsonl};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files;

pub struct Pi;

impl Reader for Pi {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let folders = HostId::Pi
            .host()
            .config_dir(env)
            .into_iter()
            .map(|dir| dir.join("sessions"));
        folders
            .chain(env.var_os("PI_CODING_AGENT_SESSION_DIR").map(PathBuf::from))
            .flat_map(|dir| transcript_files::find(&dir, 1, is_jsonl))
            .collect()
    }

    fn read(&self, path: &Path, request: &mut Request<'_>) -> Result<u32> {
        let mut tree = Tree::new(
            SessionBuilder::new(transcript_files::stem(path), request.detail),
            str::to_owned,
        );
        let bad = transcript_files::records(path, |event| tree.take(event))?;
        (request.take)(tree.finish());
        Ok(bad)
    }
}

/// Entries name their parents, and the user can go back and branch off.
pub struct Tree {
    pub session: SessionBuilder,
    /// Takes the host's own additions out of a prompt.
    clean: fn(&str) -> String,
    parents: HashMap<String, Option<String>>,
    leaf: Option<String>,
    /// The entry that began each turn.
    beginnings: Vec<Option<String>>,
}

impl Tree {
    pub fn new(session: SessionBuilder, clean: fn(&str) -> String) -> Self {
        Self {
            session,
            clean,
            parents: HashMap::new(),
            leaf: None,
            beginnings: Vec::new(),
        }
    }

    pub fn take(&mut self, event: &Fields<'_>) {
        let (session, id, message) = (
            &mut self.session,
            event.text(&["id"]),
            event.object(&["message"]),
        );
        session.at(transcript_files::time(event, &["timestamp"]));
        if event.is("type", "session") {
            session.header.id = id.unwrap_or(session.header.id.clone());
            return session.in_folder(event.text(&["cwd"]));
        }
        if let Some(id) = id
            .clone()
            .filter(|_| event.names().any(|name| name == "parentId"))
        {
            // A parent that is missing, as after a torn line, must not cut off all that came before.
            let parent = event
                .text(&["parentId"])
                .filter(|parent| self.parents.contains_key(parent))
                .or(self.leaf.clone());
            if self.parents.contains_key(&id) {
                return;
            }
            self.parents.insert(id.clone(), parent);
            self.leaf = Some(id);
        }
        if event.is("type", "session_info") {
            session.header.title = event.text(&["name"]);
        }
        let provenance = message.object(&["provenance"]);
        match message
            .text(&["role"])
            .filter(|_| event.is("type", "message"))
            .unwrap_or_default()
            .as_str()
        {
            "user"
                if !provenance.is("kind", "inter_session")
                    && !provenance.is("kind", "internal_system") =>
            {
                let identity = id
                    .as_ref()
                    .zip(event.text(&["timestamp"]))
                    .map(|(id, time)| format!("{id} {time}"));
                session.prompt(
                    &(self.clean)(&transcript_files::text(&message, "content")),
                    identity.as_deref(),
                );
            }
            "assistant"
                if !message.is("model", "delivery-mirror")
                    && !message.is("model", "gateway-injected") =>
            {
                session.reply(|| transcript_files::text(&message, "content"));
                for block in message
                    .objects("content")
                    .iter()
                    .filter(|block| block.is("type", "toolCall"))
                {
                    session.call(
                        block.text(&["id"]),
                        block.text(&["name"]),
                        block,
                        &["arguments"],
                    );
                }
            }
            "toolResult" => {
                let has_failed = message.get(&["isError"]).unwrap_or(false)
                    || message
                        .object(&["details"])
                        .get::<i64>(&["exitCode"])
                        .is_some_and(|code| code != 0);
                if let Some((id, cwd)) = message
                    .text(&["toolCallId"])
                    .zip(message.object(&["details"]).text(&["cwd"]))
                {
                    session.ran_in(&id, &cwd);
                }
                session.result(message.text(&["toolCallId"]).as_deref(), has_failed, || {
                    transcript_files::text(&message, "content")
                });
            }
            _ => {}
        }
        self.beginnings.resize(session.turns.len(), id);
    }

    /// The session without the turns on branches that were left.
    pub fn finish(mut self) -> SessionBuilder {
        let live: HashSet<&String> =
            std::iter::successors(self.leaf.as_ref(), |id| self.parents.get(*id)?.as_ref())
                .collect();
        let mut is_live = self.beginnings.iter().map(|id| {
            id.as_ref()
                .is_none_or(|id| live.contains(id) || !self.parents.contains_key(id))
        });
        self.session
            .turns
            .retain(|_| is_live.next().unwrap_or(true));
        self.session
    }
}
