//! annotations.jsonl: notes on commits, in Logbook's format.

use std::collections::HashMap;
use std::path::Path;

use chrono::{DateTime, Local};
use serde::{Deserialize, Serialize};

pub use super::evidence::Side;
use super::{artifacts, evidence};
use crate::error::{Error, Result};
use crate::git::{Oid, Repository};
use crate::history::History;
use crate::store::DEFAULT_LOCK_TIMEOUT;
use crate::store::lock::{self, Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{decode, safe};

pub const FILE: &str = "annotations.jsonl";
const MAX_BYTES: u64 = 8 << 20;
const TYPE: &str = "machine_note";

/// Logbook skips a row whose fields are in another order than this.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Annotation {
    schema: Option<u8>,
    r#type: Option<String>,
    pub sha: Oid,
    pub why: String,
    #[serde(default = "default_author")]
    pub by: String,
    #[serde(default)]
    pub date: String,
    side: Option<Side>,
    evidence_file: Option<String>,
    pub span: Option<String>,
}

fn default_author() -> String {
    "agent".to_owned()
}

/// What `annotate` is given.
#[derive(Default)]
pub struct NewAnnotation {
    pub commit: String,
    pub why: String,
    pub by: Option<String>,
    pub span: Option<String>,
    pub side: Option<Side>,
    pub evidence_file: Option<String>,
}

/// The last note on each commit.
#[derive(Default)]
pub struct Annotations {
    /// With its line's number.
    by_commit: HashMap<String, (usize, Annotation)>,
    pub malformed: usize,
    pub hash: u64,
}

fn refuse_link(path: &Path) -> Result<()> {
    if path.is_symlink() {
        Err(Error::new(format!("{} is a symbolic link", path.display()))
            .with_hint("replace it with a plain file"))
    } else {
        Ok(())
    }
}

fn too_large() -> Error {
    Error::new(format!("{FILE} would pass the limit of 8 MiB"))
        .with_hint("move its old lines to another file")
}

impl Annotations {
    pub fn load(repository: &Repository) -> Result<Self> {
        let path = repository.top.join(FILE);
        refuse_link(&path)?;
        lock::snapshot(&path, DEFAULT_LOCK_TIMEOUT)?
            .map_or(Ok(Self::default()), |file| Self::read(&file))
    }

    /// For a hook, which waits for no lock.
    pub fn peek(repository: &Repository) -> Option<Self> {
        let path = Some(repository.top.join(FILE)).filter(|path| !path.is_symlink())?;
        Self::read(&Snapshot::unlocked(&path).ok()??).ok()
    }

    fn read(file: &Snapshot) -> Result<Self> {
        file.require_utf8()?;
        let bytes = if file.len() > MAX_BYTES {
            return Err(too_large());
        } else {
            file.bytes(0..file.len())?
        };
        let mut notes = Self::default();
        for (number, line) in decode::text(&bytes)
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.trim().is_empty())
        {
            let is_known = |note: &Annotation| {
                matches!(
                    (note.schema, note.r#type.as_deref()),
                    (None, None) | (Some(1), Some(TYPE))
                ) && !note.why.trim().is_empty()
            };
            match serde_json::from_str(line).ok().filter(is_known) {
                Some(note) => drop(notes.by_commit.insert(note.sha.to_string(), (number, note))),
                None => notes.malformed += 1,
            }
            notes.hash = crate::text::fast_hash(format!("{} {}", notes.hash, line.trim()));
        }
        Ok(notes)
    }

    pub fn warning(&self) -> Option<String> {
        (self.malformed > 0).then(|| {
            format!(
                "Skipped {} in {FILE}.",
                crate::text::count(self.malformed as u64, "malformed row")
            )
        })
    }

    pub fn on(&self, commit: &str) -> Option<&Annotation> {
        self.by_commit.get(commit).map(|(_, note)| note)
    }

    pub fn newest_first(&self) -> Vec<&Annotation> {
        let mut notes: Vec<_> = self.by_commit.values().collect();
        notes.sort_by_key(|(number, _)| std::cmp::Reverse(*number));
        notes.into_iter().map(|(_, note)| note).collect()
    }
}

/// Logbook counts as JavaScript does.
fn check_text(name: &str, text: &str, most: usize) -> Result<()> {
    let is_hidden = |c: char| (safe::is_unsafe(c) && c != '\t') || safe::is_invisible(c);
    if text.trim().is_empty() || text.encode_utf16().count() > most || text.contains(is_hidden) {
        return Err(Error::new(format!(
            "{name} must be one line of 1 to {most} characters, with no control or invisible ones"
        )));
    }
    Ok(())
}

impl History {
    /// Saves a note and refreshes the digest. Returns what was done.
    pub fn annotate(&self, draft: NewAnnotation, now: Timestamp) -> Result<String> {
        artifacts::check_writable(&self.repository)?;
        let (note, is_new) = add(&self.repository, draft, now)?;
        // Under the lock, no refresh with fewer notes can come after ours.
        let lock = WriteLock::create(&self.repository.top.join(FILE), DEFAULT_LOCK_TIMEOUT)?;
        self.write_artifacts(&Annotations::read(lock.contents())?)?;
        Ok(format!(
            "{} unreviewed note on {:.12}",
            if is_new {
                "saved an"
            } else {
                "already had this"
            },
            note.sha.as_str()
        ))
    }
}

/// Returns the note, and whether it is new. A quote must be found in the commit's own objects.
fn add(
    repository: &Repository,
    draft: NewAnnotation,
    now: Timestamp,
) -> Result<(Annotation, bool)> {
    let NewAnnotation {
        commit,
        why,
        by,
        span,
        side,
        evidence_file,
    } = draft;
    let (sha, by) = (
        repository.commit_named(&commit)?,
        by.unwrap_or_else(default_author),
    );
    check_text("WHY", &why, 400)?;
    check_text("--by", &by, 128)?;
    span.iter()
        .try_for_each(|span| check_text("--span", span, 600))?;
    evidence_file
        .iter()
        .try_for_each(|file| check_text("--evidence-file", file, 400))?;
    evidence::check(
        repository,
        &sha,
        span.as_deref(),
        side,
        evidence_file.as_deref(),
    )?;

    let date = DateTime::from_timestamp(now.0, 0)
        .unwrap_or_default()
        .with_timezone(&Local)
        .format("%Y-%m-%d")
        .to_string();
    let note = Annotation {
        schema: Some(1),
        r#type: Some(TYPE.to_owned()),
        sha,
        why,
        by,
        date,
        side,
        evidence_file,
        span,
    };
    let path = repository.top.join(FILE);
    refuse_link(&path)?;
    let mut lock = WriteLock::create(&path, DEFAULT_LOCK_TIMEOUT)?;
    let is_same = |old: &&Annotation| {
        Annotation {
            schema: old.schema,
            r#type: old.r#type.clone(),
            date: old.date.clone(),
            ..note.clone()
        } == **old
    };
    if let Some(old) = Annotations::read(lock.contents())?
        .on(note.sha.as_str())
        .filter(is_same)
    {
        return Ok((old.clone(), false));
    }
    // Logbook takes no CR after a row.
    let line = serde_json::to_string(&note).expect("a note serializes") + "\n";
    if lock.contents().len() + line.len() as u64 >= MAX_BYTES {
        return Err(too_large());
    }
    lock.append(line.as_bytes(), Durability::Synced)
        .map(|()| (note, true))
}
