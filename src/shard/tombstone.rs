//! What `delete`, `update` and `clear` took out on purpose, by which sync tells a deletion from a loss.
//!
//! An erasure is recorded first, under the shard's lock. It counts only if its line is then really missing, so one
//! whose command was killed does nothing.

use memchr::memmem;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::{Shard, ShardName};
use crate::error::Result;
use crate::git;
use crate::store::Store;
use crate::store::lines::Lines;
use crate::store::snapshot::Snapshot;
use crate::text::{self, decode};

/// A line without what editors and line endings add around it.
pub fn trimmed_line(line: &[u8]) -> &[u8] {
    decode::strip_bom(line).trim_ascii()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LineHash(pub u64);

impl LineHash {
    pub fn of(line: &[u8]) -> Self {
        Self(XxHash3_64::oneshot(trimmed_line(line)))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tombstone {
    /// `twins` identical lines stood before it. An update made it the line `into`.
    Edit {
        line: LineHash,
        twins: usize,
        into: Option<LineHash>,
    },
    Clear(LineHash),
    /// It was removed on a ref that has since been deleted or rewritten.
    Earlier(LineHash),
}

impl Tombstone {
    pub fn line(self) -> LineHash {
        let (Self::Edit { line, .. } | Self::Clear(line) | Self::Earlier(line)) = self;
        line
    }

    /// The line that an update made.
    pub fn made(self) -> Option<LineHash> {
        if let Self::Edit { into, .. } = self {
            into
        } else {
            None
        }
    }

    pub fn is_clear(self) -> bool {
        matches!(self, Self::Clear(_))
    }
}

impl ShardName {
    /// A short name that any file system and any git tree can hold.
    pub fn tag(&self) -> String {
        format!("{:012x}", text::short_hash(self.as_str().as_bytes()))
    }

    /// The queue of its erasures, below `.local/`.
    pub fn tombstones(&self) -> String {
        format!("erased/{}", self.tag())
    }
}

impl Store {
    pub fn has_sync_state(&self) -> bool {
        self.local().dir().join("sync").is_dir()
    }
}

impl Shard<'_> {
    /// Where to record erasures, if other clones may have this shard's entries: by sync, or because it is committed.
    fn queue(&self) -> Option<String> {
        let is_shared = self.store.has_sync_state()
            || self
                .store
                .repository()
                .is_some_and(|own| own.has_synced() || git::index_may_name(own, &self.path));
        let file = self
            .path
            .strip_prefix(self.store.local().store_dir())
            .ok()
            .filter(|_| is_shared)?;
        Some(ShardName::of_file(file)?.tombstones())
    }

    pub(super) fn record_edit(
        &self,
        contents: &Snapshot,
        offset: u64,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
    ) -> Result<()> {
        let Some((queue, old)) = self
            .queue()
            .zip(old.map(trimmed_line).filter(|old| !old.is_empty()))
        else {
            return Ok(());
        };
        let (mut lines, finder, mut twins) = (Lines::new(contents), memmem::Finder::new(old), 0);
        loop {
            lines.skip_until(|bytes, _| finder.find(bytes))?;
            let Some((_, line)) = lines.next()?.filter(|(_, line)| line.span.start < offset) else {
                break;
            };
            twins += usize::from(line.text().map(trimmed_line) == Some(old));
        }
        self.store.enqueue(
            &queue,
            [Tombstone::Edit {
                line: LineHash::of(old),
                twins,
                into: new.map(LineHash::of),
            }],
        )
    }

    pub(super) fn record_clear(&self, contents: &Snapshot) -> Result<()> {
        let Some(queue) = self.queue() else {
            return Ok(());
        };
        let (mut lines, mut erasures) = (Lines::new(contents), Vec::new());
        while let Some((_, line)) = lines.next()? {
            erasures.extend(line.text().map(|text| Tombstone::Clear(LineHash::of(text))));
        }
        self.store.enqueue(&queue, erasures)
    }
}
