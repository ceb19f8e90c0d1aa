//! Hermes: its database, and the snapshots that older versions wrote.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{Reader, Request};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, Database, Row};
use crate::text;
use crate::text::time::Timestamp;

pub struct Hermes;

impl Reader for Hermes {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let usual = || {
            env.home()
                .into_iter()
                .map(|home| home.join(".hermes"))
                .chain(
                    env.var_os("LOCALAPPDATA")
                        .map(|dir| Path::new(dir).join("hermes")),
                )
                .collect()
        };
        let roots: Vec<PathBuf> = env
            .var_os("HERMES_HOME")
            .map_or_else(usual, |dir| vec![dir.into()]);
        let homes = roots.into_iter().flat_map(|root| {
            transcript_files::children(&root.join("profiles"))
                .into_iter()
                .chain([root])
        });
        let is_snapshot = |name: &str| name.starts_with("session_") && name.ends_with(".json");
        homes
            .flat_map(|home| {
                [
                    transcript_files::find(&home, 0, |name| name == "state.db"),
                    transcript_files::find(&home.join("sessions"), 0, is_snapshot),
                ]
                .concat()
            })
            .collect()
    }

    fn read(&self, path: &Path, request: &mut Request<'_>) -> Result<u32> {
        if transcript_files::name(path) != "state.db" {
            return transcript_files::document(path, |snapshot| {
                (request.take)(of_snapshot(snapshot, path, request.detail))
            });
        }
        let (database, mut chains) = (Database::open(path)?, HashMap::<String, Vec<String>>::new());
        // A session that ended in a compression goes on in its child.
        let (mut roots, mut compressed) = (Vec::new(), HashMap::<String, String>::new());
        let mut branched_from = HashMap::new();
        database.each("SELECT * FROM sessions ORDER BY started_at", &[], |row| {
            let (id, config) = (
                row.text("id").unwrap_or_default(),
                row.text("model_config").unwrap_or_default(),
            );
            let (parent, is_apart) = (
                row.text("parent_session_id"),
                config.contains("_branched_from") || config.contains("_delegate_from"),
            );
            let root = parent
                .as_ref()
                .and_then(|parent| compressed.get(parent))
                .filter(|_| !is_apart)
                .cloned()
                .unwrap_or_else(|| {
                    let mut session = SessionBuilder::new(&id, request.detail);
                    session.at(row.number("started_at").map(Timestamp));
                    session.in_folder(row.text("cwd").or(row.text("git_repo_root")));
                    session.on_branch(row.text("git_branch"));
                    session.header.title = row.text("title");
                    session.header.parent = config
                        .contains("_delegate_from")
                        .then(|| parent.clone().unwrap_or_default());
                    branched_from.extend(
                        parent
                            .clone()
                            .filter(|_| config.contains("_branched_from"))
                            .map(|parent| (id.clone(), parent)),
                    );
                    roots.push(session);
                    id.clone()
                });
            compressed.extend(
                (row.text("end_reason").as_deref() == Some("compression"))
                    .then(|| (id.clone(), root.clone())),
            );
            chains.entry(root).or_default().push(id);
            Ok(())
        })?;
        for mut session in roots {
            let Some(chain) = chains
                .get(&session.header.id)
                .filter(|_| request.wants(&session.header.id))
            else {
                continue;
            };
            let mut replay = Replay::default();
            let mut play = |id: &str, session: &mut SessionBuilder| {
                let played = database.each(
                    "SELECT * FROM messages WHERE session_id = ? ORDER BY id",
                    &[id],
                    |row| {
                        replay.take(session, row);
                        Ok(())
                    },
                );
                replay.is_reinserting = true;
                played
            };
            // A branch begins with a copy of its parent's messages.
            if let Some(parent) = branched_from.get(&session.header.id) {
                play(
                    parent,
                    &mut SessionBuilder::new(
                        parent,
                        crate::hosts::common::session_builder::Detail::Outline,
                    ),
                )?;
            }
            chain.iter().try_for_each(|id| play(id, &mut session))?;
            (request.take)(session);
        }
        Ok(0)
    }
}

/// After a compaction, the messages that were kept are written again.
#[derive(Default)]
struct Replay {
    seen: HashSet<u64>,
    was_compacted: bool,
    is_reinserting: bool,
}

impl Replay {
    fn take(&mut self, session: &mut SessionBuilder, row: &Row<'_>) {
        let is_compacted = row.number("compacted") == Some(1);
        if row.number("active") == Some(0) && !is_compacted {
            return;
        }
        let [role, mut content, calls, answered] =
            ["role", "content", "tool_calls", "tool_call_id"]
                .map(|column| row.text(column).unwrap_or_default());
        if let Some(parts) = content
            .strip_prefix("\0json:")
            .map(|parts| format!("{{\"parts\":{parts}}}"))
        {
            transcript_files::parse(parts.as_bytes(), |wrapped| {
                content = transcript_files::text(wrapped, "parts")
            });
        }
        let is_summary = content.starts_with("[CONTEXT ");
        self.is_reinserting |= (std::mem::replace(&mut self.was_compacted, is_compacted)
            && !is_compacted)
            || is_summary;
        let is_new = self.seen.insert(text::short_hash(
            format!("{role} {} {calls} {answered}", typed(&content)).as_bytes(),
        ));
        if self.is_reinserting && !is_new {
            return;
        }
        self.is_reinserting &= is_summary || role == "system";
        session.at(row.number("timestamp").map(Timestamp));
        let calls = format!(
            "{{\"tool_calls\":{}}}",
            if calls.is_empty() { "[]" } else { &calls }
        );
        let calls = Fields::parse(&calls).unwrap_or_default();
        message(
            session,
            &role,
            content,
            &calls,
            Some(answered).filter(|id| session.knows_call(id)),
        );
    }
}

/// A summary or a note may share a message with what the user typed.
fn typed(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let rest =
            if text.starts_with("[CONTEXT COMPACTION") || text.starts_with("[CONTEXT SUMMARY]") {
                text.split_once("--- END OF CONTEXT SUMMARY")
                    .and_then(|(_, rest)| rest.split_once('\n'))
            } else if text.starts_with("[System note:") || text.starts_with("[IMPORTANT:") {
                text.split_once("]\n")
            } else {
                return text;
            };
        text = rest.map_or("", |(_, rest)| rest);
    }
}

fn message(
    session: &mut SessionBuilder,
    role: &str,
    content: String,
    holder: &Fields<'_>,
    answered: Option<String>,
) {
    match role {
        "user" => session.prompt(typed(&content), None),
        "assistant" => {
            session.reply(|| typed(&content).to_owned());
            for call in holder.objects("tool_calls") {
                let function = call.has(&["function"]).then(|| call.object(&["function"]));
                let function = function.as_ref().unwrap_or(&call);
                session.call(
                    call.text(&["id"]),
                    function.text(&["name"]),
                    function,
                    &["arguments"],
                );
            }
        }
        "tool" => {
            let result = Fields::parse(&content).unwrap_or_default();
            let has_failed = result
                .get::<i64>(&["exit_code"])
                .is_some_and(|code| code != 0)
                || result.text(&["error"]).is_some();
            session.result(answered.as_deref(), has_failed, || {
                result
                    .text(&["output", "error"])
                    .unwrap_or_else(|| content.clone())
            });
        }
        _ => {}
    }
}

fn of_snapshot(
    snapshot: &Fields<'_>,
    path: &Path,
    detail: crate::hosts::common::session_builder::Detail,
) -> SessionBuilder {
    let mut session = SessionBuilder::new(
        snapshot
            .text(&["session_id"])
            .unwrap_or_else(|| transcript_files::stem(path).to_owned()),
        detail,
    );
    session.in_folder(snapshot.object(&["model_config"]).text(&["cwd"]));
    ["session_start", "last_updated"]
        .iter()
        .for_each(|name| session.at(transcript_files::time(snapshot, &[name])));
    for record in snapshot.objects("messages") {
        message(
            &mut session,
            &record.text(&["role"]).unwrap_or_default(),
            transcript_files::text(&record, "content"),
            &record,
            record.text(&["tool_call_id"]),
        );
    }
    session
}
