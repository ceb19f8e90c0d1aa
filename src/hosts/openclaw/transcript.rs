//! OpenClaw's transcripts: pi's records, in files or in a database for each agent.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use super::cold_archive::ColdArchive;
use super::prompt;
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::database::{Database, DatabaseRow};
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::{records, transcript_files};
use crate::hosts::pi::transcript::RecordTree;

pub static SOURCE: SourceSpec = SourceSpec::new("openclaw", &OpenClaw);

const DATABASE: &str = "openclaw-agent.sqlite";
/// Each row of these has a whole transcript.
const ARCHIVE_TABLES: &[&str] = &[
    "session_transcript_archives",
    "session_transcript_cold_archives",
];
/// A file whose name has one of these lies beside a transcript, and is not one itself.
const SIDE_FILE_MARKS: &[&str] = &[".trajectory.", ".checkpoint.", ".lock", ".bak"];

/// A larger record counts as bad, since a small compressed one could fill the memory.
const MAX_RECORD_BYTES: u64 = 4 << 20;
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

/// A subagent names the key of the conversation that started it. Sessions take turns to hold a
/// key, so its parent is the last one that began before it did.
const SELECT_PARENT: &str = "
    SELECT (
        SELECT p.session_id FROM session_windows p
        WHERE w.spawned_by IN (p.session_key, p.session_id) AND p.created_at <= w.created_at
        ORDER BY p.created_at DESC
    ) AS parent
    FROM session_windows w WHERE w.session_id = ? AND w.spawned_by != ''";

struct OpenClaw;

impl Reader for OpenClaw {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for state_dir in state_dirs(env) {
            for agent in transcript_files::children(&state_dir.join("agents")) {
                let sessions = agent.join("sessions");
                files.extend(transcript_files::find(&sessions, 1, is_transcript));
                let data = agent.join("agent");
                files.extend(transcript_files::find(&data, 0, |name| name == DATABASE));
            }
        }
        files
    }

    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
        if transcript_files::name(path) == DATABASE {
            return read_database(&Database::open(path)?, request);
        }
        let session = request.new_session(transcript_files::stem(path));
        let transcript = read_transcript(session, &mut records::open(path)?);
        request.deliver(transcript.session);
        Ok(transcript.bad_records)
    }
}

fn state_dirs(env: &Env) -> Vec<PathBuf> {
    if let Some(dir) = env.var_os("OPENCLAW_STATE_DIR") {
        return vec![PathBuf::from(dir)];
    }
    let moved_home = env.var_os("OPENCLAW_HOME").map(Path::new);
    let Some(home) = moved_home.or_else(|| env.home().ok()) else {
        return Vec::new();
    };
    let mut dirs = transcript_files::children(home);
    dirs.retain(|dir| is_state_dir(transcript_files::name(dir)));
    dirs
}

/// Each profile has a `.openclaw-NAME`, and Clawdbot is OpenClaw's former name.
fn is_state_dir(name: &str) -> bool {
    name == ".openclaw" || name.starts_with(".openclaw-") || name == ".clawdbot"
}

/// A transcript that was reset or deleted is kept, with more endings after `.jsonl`.
fn is_transcript(name: &str) -> bool {
    name.contains(".jsonl") && !SIDE_FILE_MARKS.iter().any(|mark| name.contains(mark))
}

struct Transcript {
    session: SessionBuilder,
    bad_records: u32,
}

/// Reads lines that are either a session's records or a cold archive of them.
fn read_transcript(session: SessionBuilder, input: &mut dyn BufRead) -> Transcript {
    let mut tree = RecordTree::new(session, prompt::typed);
    let mut archive = ColdArchive::default();
    let mut bad_records = records::read_lines(input, |line| {
        records::parse(line, |record| {
            if ColdArchive::owns(record) {
                archive.add(record);
            } else {
                tree.read_record(record);
            }
        })
    });
    bad_records += archive.replay(&mut tree);
    let mut session = tree.finish();
    session.set_id(archive.session_id);
    Transcript {
        session,
        bad_records,
    }
}

fn read_database(database: &Database, request: &mut ReadRequest<'_>) -> Result<u32> {
    let mut bad_records = 0;
    let sql = "SELECT DISTINCT session_id FROM transcript_events";
    database.query(sql, &[], |row| {
        if let Some(id) = row.text("session_id")
            && request.wants(&id)
        {
            bad_records += read_live_session(database, &id, request)?;
        }
        Ok(())
    })?;
    for table in ARCHIVE_TABLES {
        database.query(&format!("SELECT * FROM {table}"), &[], |row| {
            if let Some(id) = row.text("session_id")
                && request.wants(&id)
                && let Some(blob) = row.bytes("archive_blob")
            {
                let transcript = read_transcript(request.new_session(&id), &mut open_blob(blob));
                bad_records += transcript.bad_records;
                deliver_with_parent(database, transcript.session, request)?;
            }
            Ok(())
        })?;
    }
    Ok(bad_records)
}

/// Reads a session that has a row for each record.
fn read_live_session(database: &Database, id: &str, request: &mut ReadRequest<'_>) -> Result<u32> {
    let active = active_sequence_numbers(database, id)?;
    let mut tree = RecordTree::new(request.new_session(id), prompt::typed);
    let mut bad_records = 0;
    let sql = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq";
    database.query(sql, &[id], |row| {
        if !read_record_row(&mut tree, row, &active) {
            bad_records += 1;
        }
        Ok(())
    })?;

    let mut session = tree.finish();
    session.header.id = id.to_owned();
    deliver_with_parent(database, session, request)?;
    Ok(bad_records)
}

fn deliver_with_parent(
    database: &Database,
    mut session: SessionBuilder,
    request: &mut ReadRequest<'_>,
) -> Result<()> {
    let id = session.header.id.clone();
    database.query(SELECT_PARENT, &[&id], |row| {
        session.header.parent = Some(row.text("parent").unwrap_or_default());
        Ok(())
    })?;
    request.deliver(session);
    Ok(())
}

/// The numbers of the records on the current branch, in order. Some versions keep no such list.
fn active_sequence_numbers(database: &Database, id: &str) -> Result<Vec<i64>> {
    let mut numbers = Vec::new();
    let sql =
        "SELECT event_seq FROM session_transcript_active_events WHERE session_id = ? ORDER BY 1";
    database.query(sql, &[id], |row| {
        if let Some(number) = row.number("event_seq") {
            numbers.push(number);
        }
        Ok(())
    })?;
    Ok(numbers)
}

/// Says whether the row held a record.
fn read_record_row(tree: &mut RecordTree, row: &DatabaseRow<'_>, active: &[i64]) -> bool {
    let blob = row.bytes("event_json").or_else(|| row.bytes("event_zstd"));
    let mut input = open_blob(blob.unwrap_or_default()).take(MAX_RECORD_BYTES);
    let mut json = Vec::new();
    if input.read_to_end(&mut json).is_err() {
        return false;
    }
    let number = row.number("seq");
    let is_active =
        active.is_empty() || number.is_some_and(|number| active.binary_search(&number).is_ok());
    records::parse(&json, |record| {
        // The header is on no branch, and is needed for the session's folder.
        if is_active || record.is("type", "session") {
            tree.read_record(record);
        }
    })
}

/// A blob's text, whether or not it is compressed.
fn open_blob(blob: &[u8]) -> Box<dyn BufRead + '_> {
    if blob.starts_with(ZSTD_MAGIC)
        && let Ok(decompressed) = records::decompress(blob)
    {
        return decompressed;
    }
    Box::new(blob)
}
