//! A shard's file while sync updates it, with the tombstones that its edits have left.
//!
//! Invariant: the file is locked before the tombstones are read, and stays so until it has been
//! written. Edits record their tombstones under the same lock, so the two always belong together.
//! A dry run takes only a reader's brief shared lock to open the file, and its writes do nothing.

use std::collections::HashSet;
use std::hash::Hasher;
use std::ops::Range;

use twox_hash::XxHash3_64;

use super::outgoing::{Outgoing, ShardUpdate};
use crate::error::Result;
use crate::shard::{Shard, ShardName, Tombstone};
use crate::store::Store;
use crate::store::lock::{Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::sync::context::Mode;
use crate::sync::report::Tally;
use crate::sync::state::{FileStamp, SyncedPrefix};

/// A kill can cut a longer write in two, so the file is replaced instead.
pub const MAX_APPEND_BYTES: usize = 64 << 10;
/// A file is hashed in pieces, so that an append to a large shard takes little memory.
const HASH_BUFFER_BYTES: u64 = 128 << 10;

pub struct ShardFile {
    name: ShardName,
    /// `None` in a dry run, and once the file has been replaced.
    lock: Option<WriteLock>,
    /// What a dry run reads, if the file exists.
    snapshot: Option<Snapshot>,
    /// The oldest first.
    pub tombstones: Vec<Tombstone>,
    /// The size of their queue.
    tombstone_bytes: u64,
}

impl ShardFile {
    /// The file need not exist.
    pub fn open(store: &Store, shard: &Shard<'_>, mode: Mode) -> Result<Self> {
        let mut lock = None;
        let mut snapshot = None;
        match mode {
            Mode::Real => lock = Some(shard.lock_or_create()?),
            Mode::DryRun => snapshot = shard.snapshot()?,
        }
        let mut queue = store.queue(&shard.name().tombstone_queue())?;
        extend_clears_to_old_versions(&mut queue.records);
        Ok(Self {
            name: shard.name().clone(),
            lock,
            snapshot,
            tombstones: queue.records,
            tombstone_bytes: queue.bytes,
        })
    }

    pub fn was_edited(&self) -> bool {
        self.tombstone_bytes > 0
    }

    /// Makes the cleared entries look lost, so that a merge restores them.
    pub fn forget_clears(&mut self) {
        self.tombstones.retain(|tombstone| !tombstone.is_clear());
    }

    fn contents(&self) -> Option<&Snapshot> {
        match &self.lock {
            Some(lock) => Some(lock.contents()),
            None => self.snapshot.as_ref(),
        }
    }

    /// As much of `range` as the file has.
    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        match self.contents() {
            Some(contents) => contents.bytes(range),
            None => Ok(Vec::new()),
        }
    }

    pub fn read_from(&self, offset: u64) -> Result<Vec<u8>> {
        self.read(offset..u64::MAX)
    }

    pub fn stamp(&self) -> Option<FileStamp> {
        FileStamp::of(self.contents()?)
    }

    /// If the file still begins with `prefix`, a hasher that has been fed those bytes.
    pub fn verify_prefix(&self, prefix: &SyncedPrefix) -> Result<Option<XxHash3_64>> {
        let hasher = match self.contents() {
            Some(contents) => hash_start(contents, prefix.len)?,
            None => XxHash3_64::new(),
        };
        Ok((hasher.finish() == prefix.hash).then_some(hasher))
    }

    /// Appends whole lines, after a line break if the file's last line lacks one.
    pub fn append(&mut self, lines: &[u8]) -> Result<()> {
        match &mut self.lock {
            Some(lock) => lock.append_copies(lines, Durability::Cached),
            None => Ok(()),
        }
    }

    /// A shard with nothing left in it has no file.
    pub fn replace(&mut self, bytes: &[u8]) -> Result<()> {
        match self.lock.take() {
            Some(lock) if bytes.is_empty() => lock.remove_file(),
            Some(lock) => lock.replace(bytes, Durability::Synced),
            None => Ok(()),
        }
    }

    /// Unlocks the file, which `prefix` now describes.
    pub fn finish(
        self,
        mut prefix: SyncedPrefix,
        received: Tally,
        outgoing: Outgoing,
    ) -> ShardUpdate {
        // These count as unsent until a push has been accepted.
        prefix.set_unsent(outgoing.unsent.iter().map(|unsent| unsent.span.clone()));
        ShardUpdate {
            name: self.name,
            prefix,
            received,
            doubles: 0,
            outgoing,
            tombstone_bytes: self.tombstone_bytes,
        }
    }
}

/// Whether a file still begins as the last sync left it.
pub fn begins_with(contents: &Snapshot, prefix: &SyncedPrefix) -> Result<bool> {
    Ok(hash_start(contents, prefix.len)?.finish() == prefix.hash)
}

/// A hasher that has been fed the first `len` bytes of a file.
fn hash_start(contents: &Snapshot, len: u64) -> Result<XxHash3_64> {
    let mut hasher = XxHash3_64::new();
    let mut buffer = vec![0; len.min(HASH_BUFFER_BYTES) as usize];
    for offset in (0..len).step_by(HASH_BUFFER_BYTES as usize) {
        let wanted = (len - offset).min(HASH_BUFFER_BYTES) as usize;
        let length = contents.read_at(&mut buffer[..wanted], offset)?;
        hasher.write(&buffer[..length]);
    }
    Ok(hasher)
}

/// If an update was cleared before it went, then it is the clear that takes the old version from
/// other clones, and that needs consent. So such an update's tombstone becomes that of a clear.
fn extend_clears_to_old_versions(tombstones: &mut [Tombstone]) {
    let mut cleared = HashSet::new();
    for tombstone in tombstones.iter_mut().rev() {
        let new_version = tombstone.replacement();
        if tombstone.is_clear() || new_version.is_some_and(|line| cleared.contains(&line)) {
            cleared.insert(tombstone.line());
            *tombstone = Tombstone::Clear(tombstone.line());
        }
    }
}
