//! `history doctor`: whether the files at the repository's top are whole and current. It writes nothing.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::agents_md::{self, AGENTS, CLAUDE};
use super::annotations::{self, Annotations};
use super::artifacts::{self, DIGEST, EVENTS, HEAD_STAMP, NOTES_STAMP, RECORD_STAMP};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::history::index::commit_range::Listed;
use crate::history::{CommitRange, head_of};
use crate::hosts::{HOSTS, SKILL_FILE};
use crate::text::{self, decode};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
}

use Verdict::{Fail, Pass, Warn};

pub struct Check {
    pub verdict: Verdict,
    pub name: &'static str,
    pub message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    full_sha: String,
    files: Vec<String>,
}

/// A checkout may have changed its line endings.
fn read(path: &Path) -> Option<String> {
    Some(decode::lossy(decode::strip_bom(&fs::read(path).ok()?)).replace("\r\n", "\n"))
}

fn stamp<'a>(digest: &'a str, start: &str) -> Option<&'a str> {
    digest
        .lines()
        .find_map(|line| line.strip_prefix(start)?.strip_suffix(" -->"))
}

pub fn check(repository: &Repository, env: &Env) -> Result<Vec<Check>> {
    head_of(repository)?;
    let (top, mut checks) = (&repository.top, Vec::new());
    let mut add = |name, (verdict, message): (Verdict, &str)| {
        checks.push(Check {
            verdict,
            name,
            message: message.to_owned(),
        })
    };
    let digest = read(&top.join(DIGEST));
    let ledger = verify(repository, digest.as_deref());
    match &ledger {
        Ok((rows, true)) => add(
            "artifacts",
            (
                Pass,
                &format!("{} through HEAD", text::count(rows.len() as u64, "event")),
            ),
        ),
        Ok(_) => add(
            "artifacts",
            (Warn, "current, but capped or limited to some dates"),
        ),
        Err(error) => add(
            "artifacts",
            (Fail, &format!("{error}; run `ctxlog history`")),
        ),
    }
    let lacks = "lacks the Repo memory workflow; remove any other section of that name, and run `ctxlog history init`";
    for name in [AGENTS, CLAUDE].into_iter().chain(agents_md::OPTIONAL) {
        match read(&top.join(name)) {
            Some(text)
                if agents_md::has_workflow(&text)
                    || (name == CLAUDE && agents_md::imports_agents(&text)) =>
            {
                add(name, (Pass, "wired"))
            }
            _ if name == CLAUDE => add(name, (Warn, lacks)),
            None if name != AGENTS => {}
            _ => add(name, (Fail, lacks)),
        }
    }
    let folders = HOSTS.iter().flat_map(|host| {
        host.config_dir(env)
            .into_iter()
            .chain([top.join(host.project_dir)])
    });
    let has_skill = folders
        .chain(
            env.home()
                .into_iter()
                .chain([top.as_path()])
                .map(|dir| dir.join(".agents")),
        )
        .any(|dir| dir.join(SKILL_FILE).is_file());
    add(
        "skill",
        if has_skill {
            (Pass, "installed")
        } else {
            (Warn, "not installed; run `ctxlog install -type=HOST`")
        },
    );
    add(
        "query",
        match &ledger {
            Ok((rows, _)) if rows.iter().any(|row| !row.files.is_empty()) => {
                (Pass, "the events have paths to query")
            }
            Ok(_) => (Warn, "no event has a path"),
            Err(_) => (Fail, "there is no verified ledger"),
        },
    );
    match Annotations::load(repository) {
        Err(error) => add("notes", (Fail, &error.to_string())),
        Ok(notes)
            if digest
                .as_deref()
                .and_then(|digest| stamp(digest, NOTES_STAMP))
                .unwrap_or("0000000000000000")
                != format!("{:016x}", notes.hash) =>
        {
            add(
                "notes",
                (
                    Fail,
                    "the digest is out of step with the notes; run `ctxlog history`",
                ),
            );
        }
        Ok(notes) if notes.malformed > 0 => add(
            "notes",
            (
                Warn,
                &format!(
                    "{} has {}",
                    annotations::FILE,
                    text::count(notes.malformed as u64, "malformed row")
                ),
            ),
        ),
        Ok(notes) => add(
            "notes",
            (
                Pass,
                &text::count(notes.newest_first().len() as u64, "note"),
            ),
        ),
    }
    Ok(checks)
}

/// The ledger's rows, and whether they are the whole history.
fn verify(repository: &Repository, digest: Option<&str>) -> Result<(Vec<Row>, bool)> {
    let flaw = |what: &str| Error::new(what);
    let (digest, ledger) = digest
        .zip(read(&repository.top.join(EVENTS)))
        .ok_or_else(|| flaw("LOGBOOK.md or events.jsonl is missing"))?;
    let record = stamp(digest, RECORD_STAMP).ok_or_else(|| flaw("LOGBOOK.md has no stamps"))?;
    let field = |name: &str| {
        record
            .split(';')
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
            .unwrap_or_default()
    };
    let rows: Vec<Row> = ledger
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()
        .map_err(|_| flaw("events.jsonl has an invalid row"))?;
    let head = head_of(repository)?;
    let problems = [
        (
            rows.iter()
                .map(|row| &row.full_sha)
                .collect::<HashSet<_>>()
                .len()
                < rows.len(),
            "events.jsonl has a duplicate row",
        ),
        (
            field("events") != rows.len().to_string()
                || field("sha256") != artifacts::ledger_hash(ledger.as_bytes()),
            "events.jsonl does not have the count and hash that LOGBOOK.md states",
        ),
        (
            stamp(digest, HEAD_STAMP) != Some(head.as_str()),
            "they are stale: HEAD has moved",
        ),
    ];
    problems
        .into_iter()
        .try_for_each(|(applies, what)| if applies { Err(flaw(what)) } else { Ok(()) })?;
    if field("scope") == "default" {
        let window = CommitRange {
            max: field("max").parse().unwrap_or(0),
            ..CommitRange::default()
        };
        let lines = window.list(repository, &head)?;
        let commits = lines
            .lines()
            .map(Listed::parse)
            .filter(|listed| !listed.parents.contains(' '))
            .map(|listed| listed.oid);
        if !commits
            .take(window.max)
            .eq(rows.iter().map(|row| row.full_sha.as_str()))
        {
            return Err(flaw(
                "events.jsonl does not have git's commits in git's order",
            ));
        }
    }
    Ok((rows, field("scope") == "default" && field("capped") == "0"))
}
