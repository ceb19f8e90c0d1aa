//! A cache of the journal's state as of its last fold, so that waking reads only what came after.
//!
//! It may be deleted at any time. `sleep` never reads it, so a stale one cannot get into a fold.
//! It is a line of JSON, and then the hashes that stand for the older items of long lists.

use std::fs;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Job;
use super::journal::State;
use crate::error::Result;
use crate::platform::FileId;
use crate::store::lock::Durability;
use crate::store::replace;
use crate::store::snapshot::Snapshot;
use crate::text::{self, json};

/// How much of each list's text is kept. A wake-up that could show more does without the cache.
const LIST_BYTES: usize = 12 << 10;

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    file: FileId,
    /// A hash of the bytes just before the state's offset.
    tail: u64,
    modified: Option<SystemTime>,
    /// The length of what follows the line.
    abridged: usize,
    state: State,
}

fn tail_hash(journal: &Snapshot, offset: u64) -> Result<u64> {
    Ok(text::short_hash(
        &journal.bytes(offset.saturating_sub(256)..offset)?,
    ))
}

impl Job<'_> {
    pub(super) fn checkpoint_path(&self) -> Result<std::path::PathBuf> {
        self.store
            .local()
            .path(format!("cache/jobs/{}", self.name.as_str()))
    }

    pub(super) fn save_checkpoint(&self, journal: &Snapshot, mut state: State) -> Result<()> {
        let modified = journal.reopened()?.metadata().modified().ok();
        let (tail, older) = (
            tail_hash(journal, state.offset)?,
            state.lists.abridge(LIST_BYTES),
        );
        let checkpoint = Checkpoint {
            file: journal.id(),
            tail,
            modified,
            abridged: older.len(),
            state,
        };
        self.store.local().create()?;
        let bytes = [json::to_vec(&checkpoint), b"\n".to_vec(), older].concat();
        replace::write(&self.checkpoint_path()?, &bytes, Durability::Cached)
    }

    /// The saved state, unless the journal has changed other than by growing, or `budget` could show more of a list.
    pub fn load_checkpoint(&self, journal: &Snapshot, budget: usize) -> Option<State> {
        let bytes = fs::read(self.checkpoint_path().ok()?).ok()?;
        let (line, older) = bytes.split_at(memchr::memchr(b'\n', &bytes)? + 1);
        let Checkpoint {
            file,
            tail,
            modified,
            abridged,
            mut state,
        } = serde_json::from_slice(line).ok()?;
        if abridged != older.len() || (abridged > 0 && budget > LIST_BYTES) {
            return None;
        }
        state.lists.restore(older)?;
        let untouched =
            journal.len() == state.offset && journal.metadata().modified().ok() == modified;
        let same_start = file == journal.id() && tail_hash(journal, state.offset).ok()? == tail;
        (same_start && (untouched || journal.len() > state.offset)).then_some(state)
    }
}
