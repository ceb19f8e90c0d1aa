//! Reading `annotations.jsonl`, in which people and agents say why a commit was made or undone.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git::{Oid, Repository};
use crate::store::snapshot::Snapshot;
use crate::store::{DEFAULT_LOCK_TIMEOUT, lock};
use crate::text::redact::redact;
use crate::text::{self, decode, fast_hash};

pub const FILE: &str = "annotations.jsonl";
/// The file is read whole, by hooks too, so its size is limited.
pub(super) const MAX_FILE_BYTES: u64 = 8 << 20;
pub(super) const SCHEMA: u8 = 1;
pub(super) const TYPE: &str = "machine_note";

// The part of a commit that a quote is from. Doc comments here would show in the help.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Message,
    Diff,
}

/// A line of the file. Logbook skips one whose fields are in another order than this.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StoredAnnotation {
    pub schema: Option<u8>,
    pub r#type: Option<String>,
    pub sha: Oid,
    pub why: String,
    #[serde(default = "default_author")]
    pub by: String,
    #[serde(default)]
    pub date: String,
    pub side: Option<Side>,
    pub evidence_file: Option<String>,
    pub span: Option<String>,
}

pub(super) fn default_author() -> String {
    "agent".to_owned()
}

impl StoredAnnotation {
    /// `None` for a malformed line.
    pub fn parse(line: &str) -> Option<Self> {
        let stored: Self = serde_json::from_str(line).ok()?;
        // A line may have neither a schema nor a type, but not only one of them.
        let is_known_format = matches!(
            (stored.schema, stored.r#type.as_deref()),
            (None, None) | (Some(SCHEMA), Some(TYPE))
        );
        if !is_known_format || stored.why.trim().is_empty() {
            return None;
        }
        Some(stored)
    }
}

/// An annotation as it may be shown: its texts are handed out with their secrets redacted.
pub struct Annotation {
    pub sha: Oid,
    why: RedactedOnUse,
    by: RedactedOnUse,
    date: RedactedOnUse,
    span: Option<RedactedOnUse>,
    line_index: usize,
}

impl Annotation {
    fn new(stored: StoredAnnotation, line_index: usize) -> Self {
        Self {
            sha: stored.sha,
            why: RedactedOnUse::new(stored.why),
            by: RedactedOnUse::new(stored.by),
            date: RedactedOnUse::new(stored.date),
            span: stored.span.map(RedactedOnUse::new),
            line_index,
        }
    }

    pub fn why(&self) -> &str {
        self.why.get()
    }

    pub fn by(&self) -> &str {
        self.by.get()
    }

    pub fn date(&self) -> &str {
        self.date.get()
    }

    pub fn span(&self) -> Option<&str> {
        self.span.as_ref().map(RedactedOnUse::get)
    }
}

/// A text that is redacted when it is first read, since a hook loads every line and shows few.
struct RedactedOnUse {
    raw: String,
    redacted: OnceLock<String>,
}

impl RedactedOnUse {
    fn new(raw: String) -> Self {
        Self {
            raw,
            redacted: OnceLock::new(),
        }
    }

    fn get(&self) -> &str {
        self.redacted.get_or_init(|| redact(&self.raw).into_owned())
    }
}

/// The last annotation on each commit.
#[derive(Default)]
pub struct Annotations {
    by_commit: HashMap<String, Annotation>,
    pub malformed: usize,
    /// A hash of all the lines, which `LOGBOOK.md` states so that a stale one can be known.
    pub hash: u64,
}

impl Annotations {
    pub fn load(repository: &Repository) -> Result<Self> {
        match lock::snapshot(&checked_path(repository)?, DEFAULT_LOCK_TIMEOUT)? {
            Some(file) => Self::read(&file),
            None => Ok(Self::default()),
        }
    }

    /// For a hook, which waits for no lock and reports no failure.
    pub fn peek(repository: &Repository) -> Option<Self> {
        let path = checked_path(repository).ok()?;
        let file = Snapshot::unlocked(&path).ok()??;
        Self::read(&file).ok()
    }

    pub(super) fn read(file: &Snapshot) -> Result<Self> {
        let mut annotations = Self::default();
        for (line_index, line) in read_text(file)?.lines().enumerate() {
            if line.trim().is_empty() {
                continue;
            }
            match StoredAnnotation::parse(line) {
                Some(stored) => {
                    let annotation = Annotation::new(stored, line_index);
                    annotations
                        .by_commit
                        .insert(annotation.sha.to_string(), annotation);
                }
                None => annotations.malformed += 1,
            }
            annotations.hash = fast_hash(format!("{} {}", annotations.hash, line.trim()));
        }
        Ok(annotations)
    }

    pub fn warning(&self) -> Option<String> {
        if self.malformed == 0 {
            return None;
        }
        let rows = text::count(self.malformed as u64, "malformed row");
        Some(format!("Skipped {rows} in {FILE}."))
    }

    pub fn on(&self, commit: &str) -> Option<&Annotation> {
        self.by_commit.get(commit)
    }

    pub fn newest_first(&self) -> Vec<&Annotation> {
        let mut annotations: Vec<&Annotation> = self.by_commit.values().collect();
        annotations.sort_by_key(|annotation| Reverse(annotation.line_index));
        annotations
    }
}

/// The file's path. A link is refused, since one that came with a clone could point anywhere.
pub(super) fn checked_path(repository: &Repository) -> Result<PathBuf> {
    let path = repository.top.join(FILE);
    if path.is_symlink() {
        return Err(is_link(&path));
    }
    Ok(path)
}

pub(super) fn read_text(file: &Snapshot) -> Result<String> {
    file.require_utf8()?;
    if file.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let bytes = file.bytes(0..file.len())?;
    Ok(decode::text(&bytes).into_owned())
}

fn is_link(path: &Path) -> Error {
    Error::new(format!("{} is a symbolic link", path.display()))
        .with_hint("replace it with a plain file")
}

pub(super) fn too_large() -> Error {
    Error::new(format!("{FILE} would pass the limit of 8 MiB"))
        .with_hint("move its old lines to another file")
}
