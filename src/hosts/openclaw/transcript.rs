//! OpenClaw: pi's events, in files or in SQLite.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::reader::{Reader, Request};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, Database};
use crate::hosts::pi::transcript::Tree;

const DATABASE: &str = "openclaw-agent.sqlite";
const MAX_EVENT: u64 = 4 << 20;
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

pub struct Openclaw;

impl Reader for Openclaw {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let home = env
            .var_os("OPENCLAW_HOME")
            .map(Path::new)
            .or(env.home().ok());
        let is_root = |dir: &PathBuf| {
            [".openclaw", ".clawdbot"].contains(&transcript_files::name(dir))
                || transcript_files::name(dir).starts_with(".openclaw-")
        };
        let roots = env.var_os("OPENCLAW_STATE_DIR").map_or_else(
            || {
                home.into_iter()
                    .flat_map(transcript_files::children)
                    .filter(is_root)
                    .collect()
            },
            |dir| vec![PathBuf::from(dir)],
        );
        let is_transcript = |name: &str| {
            name.contains(".jsonl")
                && ![".trajectory.", ".checkpoint.", ".lock", ".bak"]
                    .iter()
                    .any(|part| name.contains(part))
        };
        let agents = roots
            .iter()
            .flat_map(|root| transcript_files::children(&root.join("agents")));
        agents
            .flat_map(|agent| {
                [
                    transcript_files::find(&agent.join("sessions"), 1, is_transcript),
                    transcript_files::find(&agent.join("agent"), 0, |name| name == DATABASE),
                ]
                .concat()
            })
            .collect()
    }

    fn read(&self, path: &Path, request: &mut Request<'_>) -> Result<u32> {
        if transcript_files::name(path) != DATABASE {
            return Ok(stream(
                transcript_files::stem(path),
                &mut transcript_files::open(path)?,
                request,
            ));
        }
        let (database, mut bad) = (Database::open(path)?, 0);
        database.each(
            "SELECT DISTINCT session_id FROM transcript_events",
            &[],
            |row| {
                if let Some(id) = row.text("session_id").filter(|id| request.wants(id)) {
                    bad += live(&database, &id, request)?;
                }
                Ok(())
            },
        )?;
        for table in [
            "session_transcript_archives",
            "session_transcript_cold_archives",
        ] {
            database.each(&format!("SELECT * FROM {table}"), &[], |row| {
                if let Some((id, blob)) = row
                    .text("session_id")
                    .filter(|id| request.wants(id))
                    .zip(row.bytes("archive_blob"))
                {
                    bad += stream(&id, &mut decoded(blob), request);
                }
                Ok(())
            })?;
        }
        Ok(bad)
    }
}

fn decoded(blob: &[u8]) -> Box<dyn BufRead + '_> {
    match blob
        .starts_with(ZSTD_MAGIC)
        .then(|| zstd::Decoder::with_buffer(blob))
    {
        Some(Ok(decoder)) => Box::new(BufReader::new(decoder)),
        _ => Box::new(blob),
    }
}

fn stream(id: &str, input: &mut dyn BufRead, request: &mut Request<'_>) -> u32 {
    let mut tree = Tree::new(SessionBuilder::new(id, request.detail), clean);
    let bad = transcript_files::lines(input, |line| {
        transcript_files::parse(line, |event| tree.take(event))
    });
    (request.take)(tree.finish());
    bad
}

fn live(database: &Database, id: &str, request: &mut Request<'_>) -> Result<u32> {
    let (mut tree, mut bad, mut active) = (
        Tree::new(SessionBuilder::new(id, request.detail), clean),
        0,
        Vec::new(),
    );
    database.each(
        "SELECT event_seq FROM session_transcript_active_events WHERE session_id = ? ORDER BY 1",
        &[id],
        |row| {
            active.extend(row.number("event_seq"));
            Ok(())
        },
    )?;
    database.each(
        "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq",
        &[id],
        |row| {
            let mut json = Vec::new();
            let is_read = decoded(
                row.bytes("event_json")
                    .or(row.bytes("event_zstd"))
                    .unwrap_or_default(),
            )
            .take(MAX_EVENT)
            .read_to_end(&mut json)
            .is_ok();
            let is_active = active.is_empty()
                || row
                    .number("seq")
                    .is_some_and(|seq| active.binary_search(&seq).is_ok());
            bad += u32::from(
                !is_read
                    || !transcript_files::parse(&json, |event| {
                        if is_active || event.is("type", "session") {
                            tree.take(event)
                        }
                    }),
            );
            Ok(())
        },
    )?;
    // A subagent names the key of the conversation that started it.
    let spawner = "SELECT (SELECT p.session_id FROM session_windows p WHERE w.spawned_by IN (p.session_key, p.session_id)
        AND p.created_at <= w.created_at ORDER BY p.created_at DESC) AS parent FROM session_windows w WHERE w.session_id = ? AND w.spawned_by != ''";
    database.each(spawner, &[id], |row| {
        tree.session.header.parent = Some(row.text("parent").unwrap_or_default());
        Ok(())
    })?;
    tree.session.header.id = id.to_owned();
    (request.take)(tree.finish());
    Ok(bad)
}

/// A prompt without the context, metadata and time that the gateway puts before it.
fn clean(mut text: &str) -> String {
    loop {
        text = text.trim_start();
        let first_line = text.lines().next().unwrap_or_default();
        let rest = if text.starts_with("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>") {
            Some(
                text.split_once("<<<END_OPENCLAW_INTERNAL_CONTEXT>>>")
                    .map_or("", |(_, rest)| rest),
            )
        } else if first_line.ends_with("(untrusted metadata):")
            || first_line.contains("⟦openclaw:ctx⟧")
        {
            let body = text[first_line.len()..].trim_start();
            Some(
                body.strip_prefix("```")
                    .map_or_else(
                        || body.split_once("\n\n"),
                        |fenced| fenced.split_once("\n```"),
                    )
                    .map_or("", |(_, rest)| rest),
            )
        } else {
            let is_stamp = |stamp: &&str| {
                stamp
                    .get(4..)
                    .is_some_and(|date| date.starts_with("20") && date.get(4..5) == Some("-"))
            };
            text.strip_prefix('[')
                .filter(is_stamp)
                .and_then(|stamped| Some(stamped.split_once(']')?.1))
        };
        match rest {
            Some(rest) => text = rest,
            None if text.starts_with("[OpenClaw ")
                || text.starts_with("[Inter-session message]") =>
            {
                return String::new();
            }
            None => return text.to_owned(),
        }
    }
}
