//! The file of one index: the lineage and the position that it holds for, and then its contents.

use std::ops::Range;
use std::path::PathBuf;

use super::Lineage;
use crate::platform::{self, MappedFile};
use crate::shard::Shard;
use crate::store::lines::Position;
use crate::store::lock::Durability;
use crate::store::snapshot::Snapshot;
use crate::store::{Store, cache, replace};

const VERSION: &str = "shard index 1";

/// The lineage, the offset and the number of lines, of eight bytes each.
const HEADER_BYTES: usize = 24;

/// An index is saved again once it is this far behind. Catching up on less costs under 0.2 ms.
const MAX_BYTES_BEHIND: u64 = 16 << 10;

pub struct SavedIndex<'a> {
    store: &'a Store,
    /// Where the index may be saved. A shard without a lineage has no such place.
    place: Option<IndexPlace>,
    loaded: Option<Loaded>,
}

struct IndexPlace {
    path: PathBuf,
    lineage: Lineage,
}

struct Loaded {
    bytes: MappedFile,
    contents: Range<usize>,
    end: Position,
}

impl<'a> Shard<'a> {
    /// What was saved of the index `name` for `file`. The caller holds either kind of lock.
    pub fn saved_index(&self, name: &str, file: &Snapshot) -> SavedIndex<'a> {
        let mut saved = SavedIndex::none(self.store);
        if let Some(lineage) = self.lineage(file)
            && let Ok(path) = self.index_path(name)
        {
            let place = IndexPlace { path, lineage };
            saved.loaded = place.load(file);
            saved.place = Some(place);
        }
        saved
    }
}

impl IndexPlace {
    fn load(&self, file: &Snapshot) -> Option<Loaded> {
        let bytes = platform::map_file(&self.path).ok()?;
        let unsealed = cache::unseal(&bytes, VERSION)?;
        let (words, _) = unsealed.get(..HEADER_BYTES)?.as_chunks();
        let end = Position {
            offset: u64::from_le_bytes(words[1]),
            lines_before: u64::from_le_bytes(words[2]),
        };
        if u64::from_le_bytes(words[0]) != self.lineage.0 || end.offset > file.len() {
            return None;
        }
        Some(Loaded {
            contents: HEADER_BYTES..unsealed.len(),
            bytes,
            end,
        })
    }
}

impl<'a> SavedIndex<'a> {
    pub(super) fn none(store: &'a Store) -> Self {
        Self {
            store,
            place: None,
            loaded: None,
        }
    }

    pub fn contents(&self) -> Option<&[u8]> {
        let loaded = self.loaded.as_ref()?;
        Some(&loaded.bytes[loaded.contents.clone()])
    }

    /// How far the contents reach. Without any, that is the start of the shard.
    pub fn end(&self) -> Position {
        let loaded = self.loaded.as_ref();
        loaded.map(|loaded| loaded.end).unwrap_or_default()
    }

    /// Saves what `encode` gives as the index up to `end`, if the saved one has fallen behind.
    ///
    /// Failing is no error, since the next reader catches up by itself.
    pub fn update(&self, file: &Snapshot, end: Position, encode: impl FnOnce() -> Vec<u8>) {
        let Some(place) = &self.place else {
            return;
        };
        if end.offset.saturating_sub(self.end().offset) < MAX_BYTES_BEHIND {
            return;
        }
        // A last line with no ending may still grow, so no index can end in it.
        let last_byte = file.bytes(end.offset - 1..end.offset);
        if !last_byte.is_ok_and(|byte| byte == b"\n") || self.store.local().create().is_err() {
            return;
        }
        let header = [place.lineage.0, end.offset, end.lines_before];
        let mut bytes = header.map(u64::to_le_bytes).concat();
        bytes.extend(encode());
        let _ = replace::write(
            &place.path,
            &cache::seal(bytes, VERSION),
            Durability::Cached,
        );
    }
}
