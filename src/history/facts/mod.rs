//! What one commit says about itself. It never changes, so it is worked out once and cached.
//!
//! These types are stored with postcard, which writes fields by their order and not by name.

pub mod hashes;
mod lineage;
mod packed_files;
pub mod packed_paths;
pub mod piece;
pub mod records;
pub mod tracked_files;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::hashes::PackedHashes;
use self::packed_paths::PackedPaths;
use crate::paths::file_kind::FileKind;

/// The version of all that history caches. Raise it whenever a cached type changes, or a detector
/// would judge a commit differently. The store adds the crate's version, so that no release reads
/// another's cache even if this is forgotten.
pub const CACHE_VERSION: &str = "history 5";

/// The part of a record that searches and filters read for every commit, so it is kept small.
#[derive(Default, Serialize, Deserialize)]
pub struct Summary<'a> {
    /// The words to find the commit by, each weighted by where and how often it occurs.
    #[serde(borrow)]
    pub terms: PackedHashes<'a>,
    /// The total weight of `terms`, which a search takes as the length of the text.
    pub length: u32,
    pub oid: &'a str,
    /// The parents' ids, with spaces between them.
    pub parents: &'a str,
    pub time: i64,
    /// `YYYY-MM-DD`, in the author's zone.
    pub day: &'a str,
    /// As its author wrote it, for the detectors. Show `Index::subject`, which is redacted.
    pub raw_subject: &'a str,
    pub signal: RevertSignal,
    pub assertions: AssertionCounts,
    pub adds_suppression: bool,
    pub weakens_tests: bool,
}

impl Summary<'_> {
    pub fn is_merge(&self) -> bool {
        self.parents.len() > self.oid.len()
    }
}

/// The rest of a record. It lacks the body of the message, which would be half of the cache.
#[derive(Default, Serialize, Deserialize)]
pub struct Details<'a> {
    /// These two come first, so that they can be decoded without the rest. Both have an element
    /// for each file.
    #[serde(borrow)]
    pub paths: PackedPaths<'a>,
    pub changes: Vec<FileChange<'a>>,
    pub author: &'a str,
    /// The lines of its body that may point at other commits. They are never shown.
    pub pointers: &'a str,
    /// Whether the message or the changed lines speak of a deprecation.
    pub deprecates: bool,
    /// Whether it is small, and its message or its comments say that it is not meant to last.
    pub is_makeshift: bool,
    pub weakened: Vec<Weakening>,
}

/// How plainly a message says that its commit undoes another, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RevertSignal {
    #[default]
    None,
    /// "Add it back", "restore", "again".
    Hint,
    /// A word such as "revert" occurs somewhere.
    Mention,
    /// The subject begins with such a word.
    Imperative,
    /// `Revert "…"`, as tools write it.
    Formal,
}

/// Logbook's counts of assertion lines, under the names that they have in `events.jsonl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AssertionCounts {
    #[serde(rename = "del_asserts")]
    pub removed: u32,
    #[serde(rename = "add_asserts")]
    pub added: u32,
    /// How many strong assertions gave way to weak ones.
    pub downgrades: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileStatus {
    Created,
    Edited,
    Deleted,
}

/// What a commit did to one file.
#[derive(Serialize, Deserialize)]
pub struct FileChange<'a> {
    pub is_renamed: bool,
    pub status: FileStatus,
    pub kind: FileKind,
    pub added_count: u32,
    pub removed_count: u32,
    /// The sum of the added lines' hashes less that of the removed ones. The inverse change thus
    /// has the negative fingerprint, and a change that only moves lines has 0.
    #[serde(with = "postcard::fixint::le")]
    pub fingerprint: u32,
    /// The lines that came and went, not counting those that only moved.
    #[serde(borrow)]
    pub added_lines: PackedHashes<'a>,
    pub removed_lines: PackedHashes<'a>,
    /// The words that came and went. They are kept only for a small change.
    pub added_words: PackedHashes<'a>,
    pub removed_words: PackedHashes<'a>,
    pub suppressions: Vec<SuppressionChange>,
}

impl FileChange<'_> {
    pub fn changed_count(&self) -> u32 {
        self.added_count + self.removed_count
    }

    /// Whether its lines were compared, and more happened to them than moving or reformatting.
    pub fn has_effect(&self) -> bool {
        self.fingerprint != 0
    }
}

/// A suppression on an added or removed line.
#[derive(Clone, Serialize, Deserialize)]
pub struct SuppressionChange {
    /// The name of the rule that recognised it.
    pub rule: String,
    pub line_hash: u64,
    pub status: SuppressionStatus,
}

impl SuppressionChange {
    pub fn is_new(&self) -> bool {
        self.status == SuppressionStatus::New
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SuppressionStatus {
    New,
    /// It was moved, or its line was edited.
    Kept {
        old_line_hash: u64,
    },
    Removed,
}

/// How a commit weakened the tests of one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weakening {
    pub file: String,
    pub kind: WeakeningKind,
    /// The start of the first assertion concerned, with its secrets redacted.
    pub text: String,
    /// How many assertions are concerned.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WeakeningKind {
    CommentedOut,
    Dropped,
    Loosened,
}

impl fmt::Display for WeakeningKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CommentedOut => "commented out",
            Self::Dropped => "dropped",
            Self::Loosened => "loosened",
        })
    }
}
