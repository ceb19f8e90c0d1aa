//! A cache of the journal's state as of its last fold, so that waking reads only what came after.
//!
//! It may be deleted at any time. `sleep` never reads it, so a stale one cannot get into a fold.
//! It is a line of JSON, and then the hashes that stand for the older items of long lists.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Job;
use super::journal::JournalState;
use crate::error::Result;
use crate::platform::FileId;
use crate::store::lock::Durability;
use crate::store::snapshot::Snapshot;
use crate::store::{cache, replace};
use crate::text::{self, json};

pub(super) const CHECKPOINTS_DIR: &str = "cache/jobs";

const VERSION: &str = "job checkpoint 1";

/// How much of each list's text is kept. A reader that could show more does without the cache.
const KEPT_LIST_BYTES: usize = 12 << 10;

/// How much of the journal is compared. An edit further up that changes its length shifts these
/// bytes too.
const TAIL_BYTES: u64 = 256;

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    file: FileId,
    /// A hash of the bytes just before the state's offset.
    tail_hash: u64,
    modified: Option<SystemTime>,
    state: JournalState,
}

impl Checkpoint {
    /// Whether the journal has at most grown since this was saved.
    fn still_describes(&self, journal: &Snapshot) -> bool {
        let offset = self.state.offset;
        let has_grown = journal.len() > offset;
        // A file of the same length with a later time was edited in place.
        let is_untouched =
            journal.len() == offset && journal.metadata().modified().ok() == self.modified;
        self.file == journal.id()
            && (has_grown || is_untouched)
            && tail_hash(journal, offset).is_ok_and(|hash| hash == self.tail_hash)
    }
}

fn tail_hash(journal: &Snapshot, offset: u64) -> Result<u64> {
    let tail = journal.bytes(offset.saturating_sub(TAIL_BYTES)..offset)?;
    Ok(text::short_hash(&tail))
}

impl Job<'_> {
    pub(super) fn checkpoint_file(&self) -> String {
        format!("{CHECKPOINTS_DIR}/{}", self.name)
    }

    fn checkpoint_path(&self) -> Result<PathBuf> {
        self.store.local().path(self.checkpoint_file())
    }

    /// Brings `state` up to the journal's end, and saves it.
    pub(super) fn save_checkpoint(&self, journal: &Snapshot, state: JournalState) -> Result<()> {
        let mut state = self.journal(journal).replay(state)?;
        // The snapshot's own metadata is from before the fold was appended.
        let modified = journal.reopened()?.metadata().modified().ok();
        let abridged = state.lists.abridge(KEPT_LIST_BYTES);
        let checkpoint = Checkpoint {
            file: journal.id(),
            tail_hash: tail_hash(journal, state.offset)?,
            modified,
            state,
        };

        let mut bytes = json::to_vec(&checkpoint);
        bytes.push(b'\n');
        bytes.extend(abridged);
        let sealed = cache::seal(bytes, VERSION);
        self.store.local().create()?;
        replace::write(&self.checkpoint_path()?, &sealed, Durability::Cached)
    }

    /// The saved state, if it still holds and has `list_bytes` of each list's newest items.
    pub(super) fn load_checkpoint(
        &self,
        journal: &Snapshot,
        list_bytes: usize,
    ) -> Option<JournalState> {
        let sealed = fs::read(self.checkpoint_path().ok()?).ok()?;
        let bytes = cache::unseal(&sealed, VERSION)?;
        let (line, abridged) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
        if !abridged.is_empty() && list_bytes > KEPT_LIST_BYTES {
            return None;
        }
        let checkpoint: Checkpoint = serde_json::from_slice(line).ok()?;
        if !checkpoint.still_describes(journal) {
            return None;
        }
        let mut state = checkpoint.state;
        state.lists = state.lists.restore(abridged)?;
        Some(state)
    }
}
