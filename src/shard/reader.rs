//! Named readers, each of which is given every entry of a shard once.
//!
//! A reader's file has the hash of each entry that it has had, one to a line. That holds through
//! any rewrite, wherever a sync puts new lines. So that a look costs only what is new, each look
//! ends the file with a *cursor*: the place above which nothing is left to give, which holds for as
//! long as the shard keeps its lineage.
//!
//! Invariant: an entry is recorded after it was handed over. A kill may repeat one, and never
//! skips one.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::index::Lineage;
use super::{EntryFilter, Shard, ShardLine};
use crate::error::{Error, Result};
use crate::store::lines::{Lines, LinesBack, Position};
use crate::store::lock::{Durability, WriteLock};
use crate::store::losses::line_hash;
use crate::store::snapshot::Snapshot;
use crate::text::{self, json};

/// Hashes are written once this many bytes of them wait, which bounds what a kill can repeat.
const BATCH_BYTES: usize = 4 << 10;

const HASH_DIGITS: usize = 16;

/// Hands a line over for good, or breaks if it has no room for it. Damaged lines come too.
pub type Deliver<'d> = &'d mut dyn FnMut(ShardLine<'_>) -> Result<ControlFlow<()>>;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cursor {
    lineage: u64,
    /// The hash of the filter. What one filter passes over is still new to another.
    filter: u64,
    #[serde(flatten)]
    position: Position,
}

/// A reader's file, locked so that two processes of one name cannot both be given an entry.
struct ReaderFile {
    lock: WriteLock,
    unwritten: Vec<u8>,
}

impl ReaderFile {
    /// The cursor, if the last look got as far as writing one.
    fn cursor(&self) -> Result<Option<Cursor>> {
        let mut from_end = LinesBack::new(self.lock.contents(), 0);
        let last_line = from_end.next()?.and_then(|line| line.text());
        Ok(last_line.and_then(|text| serde_json::from_slice(text).ok()))
    }

    /// How many entries of each hash the reader has had.
    fn hashes(&self) -> Result<FxHashMap<u64, u32>> {
        let mut counts: FxHashMap<u64, u32> = FxHashMap::default();
        let mut lines = Lines::new(self.lock.contents());
        while let Some((_, line)) = lines.next()? {
            if let Ok(digits) = str::from_utf8(line.text().unwrap_or_default())
                && digits.len() == HASH_DIGITS
                && let Ok(hash) = u64::from_str_radix(digits, 16)
            {
                *counts.entry(hash).or_default() += 1;
            }
        }
        Ok(counts)
    }

    fn add(&mut self, hash: u64) -> Result<()> {
        let line = format!("{hash:0HASH_DIGITS$x}\n");
        self.unwritten.extend_from_slice(line.as_bytes());
        if self.unwritten.len() >= BATCH_BYTES {
            self.write()?;
        }
        Ok(())
    }

    fn write(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            self.lock.append(&self.unwritten, Durability::Cached)?;
            self.unwritten.clear();
        }
        Ok(())
    }
}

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
        let mut reader_file = ReaderFile {
            lock: self
                .store
                .lock_local(format!("{}/{name:012x}", self.readers_dir()))?,
            unwritten: Vec::new(),
        };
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
        {
            start = Some(cursor.position);
        }
        let outcome = self.deliver_from(&file, start, filter, &mut reader_file, deliver);
        if let Ok(progress) = &outcome
            && let Some(Lineage(lineage)) = lineage
            && start.is_none_or(|start| start.offset < progress.position.offset)
            && can_resume(&file, progress, start)?
        {
            let cursor = Cursor {
                lineage,
                filter: filter.hash(),
                position: progress.position,
            };
            reader_file.unwritten.extend(json::lines([cursor]));
        }
        // What was handed over before a failure is recorded all the same.
        reader_file.write()?;
        Ok(outcome?.is_at_end)
    }

    /// Without a `start`, the whole shard is compared with what the reader has had.
    fn deliver_from(
        &self,
        file: &Snapshot,
        start: Option<Position>,
        filter: &EntryFilter,
        reader_file: &mut ReaderFile,
        deliver: Deliver<'_>,
    ) -> Result<Progress> {
        let mut had = FxHashMap::default();
        if start.is_none() {
            had = reader_file.hashes()?;
        }
        let mut lines = Lines::starting_at(file, start.unwrap_or_default());
        while let Some((number, line)) = lines.next()? {
            let hash = line_hash(line.text().unwrap_or_default());
            if let Some(count) = had.get_mut(&hash)
                && *count > 0
            {
                *count -= 1;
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

    /// The folder of the readers' files, below `.local/`.
    pub(super) fn readers_dir(&self) -> String {
        format!("readers/{}", self.local_key())
    }
}

/// Whether everything below the place that a look has reached is new to the reader.
fn can_resume(file: &Snapshot, progress: &Progress, start: Option<Position>) -> Result<bool> {
    // A comparison that stopped early may have entries ahead of it that the reader has had.
    if !progress.is_at_end {
        return Ok(start.is_some());
    }
    // The next append gives a last line its missing ending, which would count as another line.
    Ok(file.bytes(file.len() - 1..file.len())? == b"\n")
}
