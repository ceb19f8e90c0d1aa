//! `history doctor`: whether the files at the repository's top are whole and current.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::agents_md::{self, AGENTS, CLAUDE};
use super::artifacts::{
    self, ANNOTATIONS_STAMP, DIGEST, EVENTS, HEAD_STAMP, RECORD_STAMP, STAMP_END,
};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{Oid, Repository};
use crate::history::annotations::{self, Annotations};
use crate::history::index::commit_range::ListedCommit;
use crate::history::{CommitRange, head_of};
use crate::hosts::{self, SKILL_FILE};
use crate::text::{self, decode};

/// The folder, at home or at a repository's top, in which several hosts look for skills.
const SHARED_SKILLS_DIR: &str = ".agents";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
}

pub struct Check {
    pub verdict: Verdict,
    pub name: &'static str,
    pub message: String,
}

impl Check {
    fn new(name: &'static str, verdict: Verdict, message: impl Into<String>) -> Self {
        Self {
            verdict,
            name,
            message: message.into(),
        }
    }
}

/// What is checked of a line of `events.jsonl`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredCommit {
    full_sha: String,
    files: Vec<String>,
}

/// The lines of an `events.jsonl` that agrees with the digest and with git.
struct VerifiedEvents {
    commits: Vec<StoredCommit>,
    is_whole_history: bool,
}

/// Runs every check. It writes nothing.
pub fn check(repository: &Repository, env: &Env) -> Result<Vec<Check>> {
    let head = head_of(repository)?;
    let digest = read(&repository.top.join(DIGEST));
    let events = verify_events(repository, &head, digest.as_deref());

    let mut checks = vec![check_artifacts(&events)];
    for name in agents_md::FILES {
        if let Some(check) = check_wiring(&repository.top, name) {
            checks.push(check);
        }
    }
    checks.push(check_skill(&repository.top, env));
    checks.push(check_paths(&events));
    checks.push(check_annotations(repository, digest.as_deref()));
    Ok(checks)
}

/// A file that cannot be read counts as missing. A checkout may have changed its line endings.
fn read(path: &Path) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    Some(decode::text(&bytes).replace("\r\n", "\n"))
}

fn stamp<'a>(digest: &'a str, start: &str) -> Option<&'a str> {
    digest
        .lines()
        .find_map(|line| line.strip_prefix(start)?.strip_suffix(STAMP_END))
}

/// A value of the record stamp, which reads `events=3;max=20000;…`. It is empty if it is missing.
fn field<'a>(record: &'a str, name: &str) -> &'a str {
    record
        .split(';')
        .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
        .unwrap_or_default()
}

fn check_artifacts(events: &Result<VerifiedEvents>) -> Check {
    let name = "artifacts";
    match events {
        Ok(events) if events.is_whole_history => {
            let count = text::count(events.commits.len() as u64, "event");
            Check::new(name, Verdict::Pass, format!("{count} through HEAD"))
        }
        Ok(_) => Check::new(
            name,
            Verdict::Warn,
            "current, but capped or limited to some dates",
        ),
        Err(error) => Check::new(
            name,
            Verdict::Fail,
            format!("{error}; run `ctxlog history`"),
        ),
    }
}

/// `None` for an optional file that does not exist.
fn check_wiring(top: &Path, name: &'static str) -> Option<Check> {
    let verdict = match read(&top.join(name)) {
        Some(text) if agents_md::is_wired(name, &text) => {
            return Some(Check::new(name, Verdict::Pass, "wired"));
        }
        // Only one host reads this file.
        _ if name == CLAUDE => Verdict::Warn,
        None if name != AGENTS => return None,
        _ => Verdict::Fail,
    };
    let message = "lacks the Repo memory workflow; remove any other section of that name, \
                   and run `ctxlog history init`";
    Some(Check::new(name, verdict, message))
}

fn check_skill(top: &Path, env: &Env) -> Check {
    let mut dirs = vec![top.join(SHARED_SKILLS_DIR)];
    if let Ok(home) = env.home() {
        dirs.push(home.join(SHARED_SKILLS_DIR));
    }
    for host in hosts::all() {
        dirs.push(top.join(host.project_dir));
        if let Ok(dir) = host.config_dir(env) {
            dirs.push(dir);
        }
    }
    if dirs.iter().any(|dir| dir.join(SKILL_FILE).is_file()) {
        Check::new("skill", Verdict::Pass, "installed")
    } else {
        Check::new(
            "skill",
            Verdict::Warn,
            "not installed; run `ctxlog install -type=HOST`",
        )
    }
}

fn check_paths(events: &Result<VerifiedEvents>) -> Check {
    let name = "query";
    let Ok(events) = events else {
        return Check::new(name, Verdict::Fail, "there is no verified ledger");
    };
    if events.commits.iter().any(|commit| !commit.files.is_empty()) {
        Check::new(name, Verdict::Pass, "the events have paths to query")
    } else {
        Check::new(name, Verdict::Warn, "no event has a path")
    }
}

fn check_annotations(repository: &Repository, digest: Option<&str>) -> Check {
    let name = "notes";
    let annotations = match Annotations::load(repository) {
        Ok(annotations) => annotations,
        Err(error) => return Check::new(name, Verdict::Fail, error.to_string()),
    };
    let is_in_step = match digest.and_then(|digest| stamp(digest, ANNOTATIONS_STAMP)) {
        Some(stated_hash) => stated_hash == format!("{:016x}", annotations.hash),
        // A digest that Logbook wrote has no such stamp, and will do while there are none.
        None => annotations.hash == 0,
    };
    if !is_in_step {
        let message = "the digest is out of step with the notes; run `ctxlog history`";
        return Check::new(name, Verdict::Fail, message);
    }
    if annotations.malformed > 0 {
        let rows = text::count(annotations.malformed as u64, "malformed row");
        return Check::new(
            name,
            Verdict::Warn,
            format!("{} has {rows}", annotations::FILE),
        );
    }
    let count = annotations.newest_first().len();
    Check::new(name, Verdict::Pass, text::count(count as u64, "note"))
}

fn verify_events(
    repository: &Repository,
    head: &Oid,
    digest: Option<&str>,
) -> Result<VerifiedEvents> {
    let Some((digest, events)) = digest.zip(read(&repository.top.join(EVENTS))) else {
        return Err(Error::new("LOGBOOK.md or events.jsonl is missing"));
    };
    let Some(record) = stamp(digest, RECORD_STAMP) else {
        return Err(Error::new("LOGBOOK.md has no stamps"));
    };
    let commits = parse_events(&events)?;
    if field(record, "events") != commits.len().to_string()
        || field(record, "sha256") != artifacts::events_hash(events.as_bytes())
    {
        return Err(Error::new(
            "events.jsonl does not have the count and hash that LOGBOOK.md states",
        ));
    }
    if stamp(digest, HEAD_STAMP) != Some(head.as_str()) {
        return Err(Error::new("they are stale: HEAD has moved"));
    }
    // The stamp does not record the dates of a range, so one with dates cannot be listed again.
    let has_no_dates = field(record, "scope") == "default";
    if has_no_dates {
        let range = CommitRange::newest(field(record, "max").parse().unwrap_or(0));
        verify_order(&range.list(repository, head)?, range.max, &commits)?;
    }
    Ok(VerifiedEvents {
        commits,
        is_whole_history: has_no_dates && field(record, "capped") == "0",
    })
}

fn parse_events(events: &str) -> Result<Vec<StoredCommit>> {
    let commits: Vec<StoredCommit> = events
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()
        .map_err(|cause| Error::new("events.jsonl has an invalid row").with_source(cause))?;
    let ids: HashSet<&String> = commits.iter().map(|commit| &commit.full_sha).collect();
    if ids.len() < commits.len() {
        return Err(Error::new("events.jsonl has a duplicate row"));
    }
    Ok(commits)
}

fn verify_order(listing: &str, max: usize, stored: &[StoredCommit]) -> Result<()> {
    let expected_ids = listing
        .lines()
        .map(ListedCommit::parse)
        .filter(|commit| !commit.is_merge())
        .map(|commit| commit.oid)
        .take(max);
    if expected_ids.eq(stored.iter().map(|commit| commit.full_sha.as_str())) {
        return Ok(());
    }
    Err(Error::new(
        "events.jsonl does not have git's commits in git's order",
    ))
}
