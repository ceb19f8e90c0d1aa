//! Named readers, each of which is given every entry of a shard once.
//!
//! A reader's file has the hash of each entry that it has had, one to a line. That holds through
//! any rewrite, wherever a sync puts new lines. So that a look costs only what is new, each look
//! ends the file with a *cursor*: the place above which nothing is left to give, which holds for as
//! long as the shard keeps its lineage.
//!
//! Invariant: an entry is recorded after it was handed over. A kill may repeat one, and never
//! skips one.

mod record;

use std::ops::ControlFlow;

use self::record::{Cursor, Had, ReaderFile, hash_line};
use super::index::Lineage;
use super::{EntryFilter, Shard, ShardLine};
use crate::error::{Error, Result};
use crate::store::lines::{Lines, Position};
use crate::store::lock::Durability;
use crate::store::losses::line_hash;
use crate::store::snapshot::Snapshot;
use crate::text;

/// Hands a line over for good, or breaks if it has no room for it. Damaged lines come too.
pub type Deliver<'d> = &'d mut dyn FnMut(ShardLine<'_>) -> Result<ControlFlow<()>>;

/// How far a look has got.
struct Progress {
    /// The first line that was not handed over.
    position: Position,
    is_at_end: bool,
}

impl Shard<'_> {
    /// Hands over the entries that pass `filter` and that `reader` has not had, the oldest first.
    ///
    /// Returns whether that was all of them.
    pub fn read_new(
        &self,
        reader: &str,
        filter: &EntryFilter,
        deliver: Deliver<'_>,
    ) -> Result<bool> {
        if reader.trim().is_empty() {
            return Err(Error::invalid("the reader's name is empty")
                .with_hint("give each reader a name of its own, such as lead or w1"));
        }
        // Locking the reader's file creates the store, which reading no shard must not do.
        if !self.path.exists() {
            return Ok(true);
        }
        let name = text::short_hash(reader.as_bytes());
        let lock = self
            .store
            .lock_local(format!("{}/{name:012x}", self.readers_dir()))?;
        let mut reader_file = ReaderFile::new(lock);
        // A removal is listed before it is made, so in this order none is taken in too early.
        let removals = self
            .store
            .snapshot(&self.store.local().path(self.removals_file())?)?;
        let removal_bytes = removals.as_ref().map_or(0, Snapshot::len);
        let mut lineage = None;
        let file = self.store.snapshot_inspecting(&self.path, &mut |file| {
            lineage = self.lineage(file);
        })?;
        let Some(file) = file else {
            return Ok(true);
        };

        let mut start = None;
        if let Some(cursor) = reader_file.cursor()?
            && Some(Lineage(cursor.lineage)) == lineage
            && cursor.filter == filter.hash()
            && cursor.removals == removal_bytes
        {
            start = Some(cursor.position);
        }
        // Without a cursor, the whole shard is compared with what the reader has had.
        let mut had = Had::default();
        if start.is_none() {
            had = reader_file.had(removals.as_ref())?;
        }
        let lines = Lines::starting_at(&file, start.unwrap_or_default());
        let outcome = self.deliver_from(lines, &mut had, filter, &mut reader_file, deliver);
        if let Ok(progress) = &outcome
            && let Some(Lineage(lineage)) = lineage
            && start.is_none_or(|start| start.offset < progress.position.offset)
            && can_resume(&file, progress, &had)?
        {
            reader_file.add_cursor(Cursor {
                lineage,
                filter: filter.hash(),
                removals: removal_bytes,
                position: progress.position,
            });
        }
        // What was handed over before a failure is recorded all the same.
        reader_file.write()?;
        Ok(outcome?.is_at_end)
    }

    fn deliver_from(
        &self,
        mut lines: Lines<'_>,
        had: &mut Had,
        filter: &EntryFilter,
        reader_file: &mut ReaderFile,
        deliver: Deliver<'_>,
    ) -> Result<Progress> {
        while let Some((number, line)) = lines.next()? {
            let hash = line_hash(line.text().unwrap_or_default());
            if had.take(hash) {
                continue;
            }
            let Some(decoded) = self.decode_line(number, &line, filter) else {
                continue;
            };
            // A damaged line is recorded too, so that it is warned of once.
            if deliver(decoded)?.is_break() {
                return Ok(Progress {
                    position: Position::of(number, &line),
                    is_at_end: false,
                });
            }
            reader_file.add(hash)?;
        }
        Ok(Progress {
            position: lines.position(),
            is_at_end: true,
        })
    }

    /// Tells the readers that a line is being removed. The same bytes may be written again within
    /// the second, and are then another entry.
    pub(super) fn list_removal(&self, line: &[u8]) -> Result<()> {
        if !self.store.local().path(self.readers_dir())?.exists() {
            return Ok(());
        }
        let mut removals = self.store.lock_local(self.removals_file())?;
        removals.append(&hash_line(line_hash(line)), Durability::Cached)
    }

    fn removals_file(&self) -> String {
        format!("{}/removed", self.readers_dir())
    }

    /// The folder of the readers' files, below `.local/`.
    pub(super) fn readers_dir(&self) -> String {
        format!("readers/{}", self.local_key())
    }
}

/// Whether everything below the place that a look has reached is new to the reader.
fn can_resume(file: &Snapshot, progress: &Progress, had: &Had) -> Result<bool> {
    // A comparison that stopped early may have entries ahead of it that the reader has had.
    if !progress.is_at_end {
        return Ok(had.is_empty());
    }
    // The next append gives a last line its missing ending, which would count as another line.
    Ok(file.bytes(file.len() - 1..file.len())? == b"\n")
}
