//! Indexes: caches that spare a command reading all of a large shard.
//!
//! An index holds what the shard's lines add up to as far as some position, and is caught up from
//! there. That is right only if nothing above has changed, which is what a [`Lineage`] vouches for.
//! A small shard has neither, and is simply read.

mod counts;
mod line_numbers;
mod lineage;
mod saved;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use counts::Counts;
pub use line_numbers::LineNumbers;
pub use lineage::Lineage;
pub use saved::SavedIndex;

use super::Shard;
use crate::error::Result;
use crate::store::lines::Position;
use crate::store::snapshot::Snapshot;

/// What a shard's lines add up to, in some respect.
pub trait Index: Default + Serialize + DeserializeOwned {
    /// The extension of its file.
    const NAME: &'static str;

    /// Takes in the lines from `start` on, and returns where they end.
    fn catch_up(&mut self, file: &Snapshot, start: Position) -> Result<Position>;
}

/// A shard's file, and an index that is up to date with it.
pub struct Indexed<T> {
    pub file: Snapshot,
    pub index: T,
}

/// A shard's file, and what was saved of an index of it.
pub struct WithSavedIndex<'a> {
    pub file: Snapshot,
    pub saved: SavedIndex<'a>,
}

impl<'a> Shard<'a> {
    /// Opens the shard with one of its indexes. Returns `None` if there is no such shard.
    pub fn indexed<T: Index>(&self) -> Result<Option<Indexed<T>>> {
        let Some(WithSavedIndex { file, saved }) = self.with_saved_index(T::NAME)? else {
            return Ok(None);
        };
        let mut index = T::default();
        let mut start = Position::default();
        if let Some(bytes) = saved.contents()
            && let Ok(loaded) = postcard::from_bytes(bytes)
        {
            index = loaded;
            start = saved.end();
        }
        let end = index.catch_up(&file, start)?;
        saved.update(&file, end, || {
            postcard::to_allocvec(&index).expect("an index serializes")
        });
        Ok(Some(Indexed { file, index }))
    }

    /// Opens the shard for reading, with the saved index of that name.
    pub fn with_saved_index(&self, name: &str) -> Result<Option<WithSavedIndex<'a>>> {
        // Both are looked at under the lock, since an append would otherwise come in between.
        let mut saved = SavedIndex::none(self.store);
        let file = self.store.snapshot_inspecting(&self.path, &mut |file| {
            saved = self.saved_index(name, file);
        })?;
        Ok(file.map(|file| WithSavedIndex { file, saved }))
    }
}
