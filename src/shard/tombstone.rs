//! What `delete`, `update` and `clear` took out on purpose, by which sync tells that from a loss.
//!
//! A tombstone is recorded before the change, under the shard's lock. It counts only if its line is
//! then really missing, so one whose command was killed does nothing.

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::{Shard, ShardName};
use crate::error::Result;
use crate::git;
use crate::store::Store;
use crate::store::lines::Lines;
use crate::store::losses::line_hash;
use crate::store::snapshot::Snapshot;
use crate::text::decode;

/// A line without what editors and line endings add around it.
pub fn trimmed_line(line: &[u8]) -> &[u8] {
    decode::strip_bom(line).trim_ascii()
}

/// The hash of a [`trimmed_line`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LineHash(pub u64);

impl LineHash {
    pub fn of(line: &[u8]) -> Self {
        Self(line_hash(line))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tombstone {
    /// The line was deleted or updated.
    Edit {
        line: LineHash,
        /// How many identical lines stood before it, which says which of them was meant.
        #[serde(rename = "twins")]
        earlier_duplicates: usize,
        /// The line that an update put in its place.
        into: Option<LineHash>,
    },
    /// The line went when the whole shard was cleared.
    Clear(LineHash),
    /// The line was removed on a ref that has since been deleted or rewritten.
    Earlier(LineHash),
}

impl Tombstone {
    /// The line that was taken out.
    pub fn line(self) -> LineHash {
        match self {
            Self::Edit { line, .. } | Self::Clear(line) | Self::Earlier(line) => line,
        }
    }

    /// The line that an update made.
    pub fn replacement(self) -> Option<LineHash> {
        match self {
            Self::Edit { into, .. } => into,
            Self::Clear(_) | Self::Earlier(_) => None,
        }
    }

    pub fn is_clear(self) -> bool {
        matches!(self, Self::Clear(_))
    }
}

impl Store {
    /// Whether `sync` has run with this store.
    pub fn has_sync_state(&self) -> bool {
        let dir = self.local().dir().join("sync");
        // After a `git clean -x` only the safety copy has the state, until a sync puts it back.
        let kept = self.kept_file(&dir.join("state.json"));
        dir.is_dir() || kept.is_some_and(|state| state.is_only_in_copy())
    }
}

impl Shard<'_> {
    /// Records that the line `old` at `offset` is about to be deleted, or to become `new`.
    pub(super) fn record_edit(
        &self,
        contents: &Snapshot,
        offset: u64,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
    ) -> Result<()> {
        let Some(queue) = self.tombstone_queue() else {
            return Ok(());
        };
        // A blank line says nothing, and one that is too long to hold has no hash.
        let old = trimmed_line(old.unwrap_or_default());
        if old.is_empty() {
            return Ok(());
        }
        let tombstone = Tombstone::Edit {
            line: LineHash::of(old),
            earlier_duplicates: count_earlier_duplicates(contents, old, offset)?,
            into: new.map(LineHash::of),
        };
        self.store.enqueue(&queue, [tombstone])
    }

    /// Records that all lines are about to go.
    pub(super) fn record_clear(&self, contents: &Snapshot) -> Result<()> {
        let Some(queue) = self.tombstone_queue() else {
            return Ok(());
        };
        let mut lines = Lines::new(contents);
        let mut tombstones = Vec::new();
        while let Some((_, line)) = lines.next()? {
            if let Some(text) = line.text() {
                tombstones.push(Tombstone::Clear(LineHash::of(text)));
            }
        }
        self.store.enqueue(&queue, tombstones)
    }

    /// Where to record tombstones, or `None` if nobody would ever read them.
    fn tombstone_queue(&self) -> Option<String> {
        if !self.may_be_in_other_clones() {
            return None;
        }
        // The name comes from the resolved path, as a link to a shard must use that shard's queue.
        let store_dir = self.store.local().store_dir();
        let file = self.path.strip_prefix(store_dir).ok()?;
        Some(ShardName::of_file(file)?.tombstone_queue())
    }

    /// Other clones get a shard's entries by sync, or because its file is committed.
    fn may_be_in_other_clones(&self) -> bool {
        if self.store.has_sync_state() {
            return true;
        }
        let Some(repository) = self.store.repository() else {
            return false;
        };
        repository.has_synced() || git::index_may_name(repository, &self.path)
    }
}

/// How many of the lines that start before `offset` read `trimmed`.
fn count_earlier_duplicates(contents: &Snapshot, trimmed: &[u8], offset: u64) -> Result<usize> {
    let finder = memmem::Finder::new(trimmed);
    let mut lines = Lines::new(contents);
    let mut duplicates = 0;
    loop {
        lines.skip_until(|bytes, _| finder.find(bytes))?;
        match lines.next()? {
            Some((_, line)) if line.span.start < offset => {
                if line.text().map(trimmed_line) == Some(trimmed) {
                    duplicates += 1;
                }
            }
            _ => return Ok(duplicates),
        }
    }
}
