//! The index: the records of a range of commits, and what follows from all of them together.
//!
//! Invariant: an index is the same whether it was built afresh or from an older one, and however
//! its records fell into pieces.

pub mod active_reverts;
mod build;
pub mod cache;
pub mod commit_range;
mod link;
pub mod open;
mod redacted;
mod scan;
mod shelf;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use self::commit_range::CommitRange;
use self::link::Links;
use super::facts::piece::{Piece, PieceName, Place};
use super::facts::records::Records;
use crate::git::Oid;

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

/// How far back an index goes.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    All,
    /// There are older commits than the range takes.
    Capped,
    /// The scan ran out of time, so the index has only the newest commits of the range.
    Unfinished,
}

/// All of an index but its records. It is decoded as a whole when it is loaded.
#[derive(Serialize, Deserialize)]
pub struct Tables {
    pub key: IndexKey,
    pub extent: Extent,
    piece_names: Vec<PieceName>,
    places: Vec<Place>,
    pub links: Links,
}

pub struct Index {
    pieces: Vec<Piece>,
    pub tables: Tables,
    /// Whether it was built just now, and not loaded.
    pub is_new: bool,
    is_damaged: AtomicBool,
    /// For each commit, its subject if that had to be redacted. Most indexes never need the list.
    redacted_subjects: OnceLock<Vec<OnceLock<String>>>,
}

impl Index {
    fn from_parts(pieces: Vec<Piece>, tables: Tables) -> Self {
        Self {
            pieces,
            tables,
            is_new: false,
            is_damaged: AtomicBool::new(false),
            redacted_subjects: OnceLock::new(),
        }
    }

    pub fn key(&self) -> &IndexKey {
        &self.tables.key
    }

    pub fn records(&self) -> Records<'_> {
        Records {
            pieces: &self.pieces,
            places: &self.tables.places,
            is_damaged: &self.is_damaged,
        }
    }

    /// Whether a record that was read so far did not decode.
    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }
}
