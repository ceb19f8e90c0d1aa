//! The index: the records of a range of commits, and what follows from all of them together.
//!
//! Invariant: an index is the same whether it was built afresh or from an older one. Only records
//! are reused, and the rest is worked out again.
//!
//! Its bytes are the records, then the [`Tables`], then where those begin, then the store's seal.

pub mod active_reverts;
mod build;
pub mod cache;
pub mod commit_range;
pub mod open;
mod redacted;
mod scan;

use std::ops::Deref;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use self::commit_range::CommitRange;
use super::detect::reverts::Chain;
use super::facts::CACHE_VERSION;
use super::facts::records::Records;
use super::facts::tracked_files::TrackedFiles;
use crate::error::Result;
use crate::git::Oid;
use crate::platform;
use crate::store::cache::{seal, unseal};
use crate::store::lock::Durability;
use crate::store::replace;

/// What an index is of. Cursors hash it as JSON, so its keys have to stay as they are.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexKey {
    pub head: Oid,
    #[serde(rename = "window")]
    pub range: CommitRange,
    /// A hash of the commits at which a shallow clone ends, or 0 for a full clone.
    #[serde(rename = "shallow")]
    pub shallow_hash: u64,
}

/// The part of an index that is decoded as a whole when it is loaded.
#[derive(Serialize, Deserialize)]
pub struct Tables {
    pub key: IndexKey,
    /// Whether there are older commits than the range takes.
    pub is_capped: bool,
    record_ends: Vec<u64>,
    pub files: TrackedFiles,
    pub chains: Vec<Chain>,
}

/// A mapped file or a vector.
type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync>;

pub struct Index {
    bytes: Bytes,
    pub tables: Tables,
    /// Whether it was built just now, and not loaded.
    pub is_new: bool,
    is_damaged: AtomicBool,
    /// For each commit, its subject if that had to be redacted. Most indexes never need the list.
    redacted_subjects: OnceLock<Vec<OnceLock<String>>>,
}

impl Index {
    fn from_parts(mut records: Vec<u8>, tables: Tables, is_damaged: AtomicBool) -> Self {
        let tables_start = records.len() as u64;
        records = postcard::to_extend(&tables, records).expect("the tables serialize");
        records.extend(tables_start.to_le_bytes());
        Self {
            bytes: Box::new(seal(records, CACHE_VERSION)),
            tables,
            is_new: true,
            is_damaged,
            redacted_subjects: OnceLock::new(),
        }
    }

    /// `None` for a file that is missing, is of another version or fails its checksum.
    fn load(path: &Path) -> Option<Self> {
        let bytes = platform::map_file(path).ok()?;
        let (body, tables_start) = unseal(&bytes, CACHE_VERSION)?.split_last_chunk()?;
        let encoded_tables = body.get(u64::from_le_bytes(*tables_start) as usize..)?;
        let tables = postcard::from_bytes(encoded_tables).ok()?;
        Some(Self {
            bytes: Box::new(bytes),
            tables,
            is_new: false,
            is_damaged: AtomicBool::new(false),
            redacted_subjects: OnceLock::new(),
        })
    }

    fn save(&self, path: &Path) -> Result<()> {
        replace::write(path, &self.bytes, Durability::Cached)
    }

    pub fn key(&self) -> &IndexKey {
        &self.tables.key
    }

    pub fn records(&self) -> Records<'_> {
        Records {
            bytes: &self.bytes,
            ends: &self.tables.record_ends,
            is_damaged: &self.is_damaged,
        }
    }

    /// Whether a record that was read so far did not decode.
    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }
}
