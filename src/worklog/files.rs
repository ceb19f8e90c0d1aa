//! The worklog's files: `live.jsonl`, to which every change appends a record, and a file a day of
//! archived items.
//!
//! Invariant: an item leaves `live.jsonl` only after it is in the archive, so a kill can repeat one
//! but never lose it.

use std::collections::BTreeMap;
use std::fs::DirEntry;
use std::iter;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Worklog;
use super::item::{ARCHIVE_LIFE, WorklogItem};
use super::replay::{Loaded, push_line, replay};
use crate::error::Result;
use crate::paths;
use crate::store::lock::{Durability, WriteLock};
use crate::store::losses::line_hash;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{decode, json};

const LIVE: &str = "live.jsonl";
const DAMAGED: &str = "live.jsonl.damaged";
const ARCHIVE: &str = "archive";

/// The queue of items that have ended and left `live.jsonl` since the last sync, which would
/// otherwise take them for lost. It lies below `.local/`.
pub const ENDED: &str = "sync/ended";

impl Worklog<'_> {
    pub fn live_path(&self) -> Result<PathBuf> {
        self.store.local().path(self.dir.join(LIVE))
    }

    pub(super) fn live_snapshot(&self) -> Result<Option<Snapshot>> {
        self.store.snapshot(&self.live_path()?)
    }

    pub(super) fn lock(&self) -> Result<WriteLock> {
        let lock = self.store.lock_local(self.dir.join(LIVE))?;
        lock.contents().require_utf8()?;
        Ok(lock)
    }

    /// Does a reader's housekeeping. That must not make the reader wait or fail, so it is left for
    /// the next time if the lock is busy or the store is read-only.
    pub(super) fn try_housekeeping(&self, work: impl FnOnce(&Worklog<'_>) -> Result<()>) {
        let store = self.store.clone().with_lock_timeout(Duration::ZERO);
        let _ = work(&Worklog {
            store: &store,
            ..self.clone()
        });
    }

    /// What `live.jsonl` adds up to, with no look at git and no housekeeping.
    pub(super) fn replay_live(&self) -> Result<Loaded> {
        match self.live_snapshot()? {
            Some(file) => self.replay_file(&file),
            None => Ok(Loaded::default()),
        }
    }

    pub(super) fn replay_file(&self, file: &Snapshot) -> Result<Loaded> {
        let bytes = file.bytes(0..file.len())?;
        Ok(replay(lines(&bytes), self.now))
    }

    /// The items that have left `live.jsonl`, the earliest day first.
    pub(super) fn replay_archive(&self) -> Result<Vec<WorklogItem>> {
        let mut days: Vec<PathBuf> = self.archive_days()?.iter().map(DirEntry::path).collect();
        days.sort();
        let mut items = Vec::new();
        for day in days {
            if let Some(file) = self.store.snapshot(&day)? {
                items.extend(self.replay_file(&file)?.items);
            }
        }
        Ok(items)
    }

    /// Rewrites `live.jsonl` with one record for each live item, and with all that only a newer
    /// version understands. Damaged lines go to a side file.
    pub fn tidy(&self) -> Result<()> {
        let lock = self.lock()?;
        let bytes = lock.contents().bytes(0..lock.contents().len())?;
        let loaded = replay(lines(&bytes), self.now);

        self.archive_ended(&loaded)?;
        self.set_damage_aside(&bytes, &loaded.damaged)?;
        if self.store.has_sync_state() {
            let ended = loaded.items.iter().filter(|item| !item.is_live());
            self.store
                .enqueue(ENDED, ended.map(WorklogItem::without_paths))?;
        }

        let mut kept = Vec::new();
        for item in loaded.items.iter().filter(|item| item.is_live()) {
            kept.extend(loaded.lines_of(item));
        }
        kept.extend(loaded.other_lines());
        lock.replace(&kept, Durability::Synced)?;
        // The old records are now summed up or archived, and must not pass for lost ones.
        self.store.forget_lines(&self.live_path()?, || {
            lines(&bytes).map(line_hash).collect()
        })
    }

    fn archive_ended(&self, loaded: &Loaded) -> Result<()> {
        let mut lines_by_day: BTreeMap<String, Vec<u8>> = BTreeMap::new();
        for item in &loaded.items {
            if let Some(archived) = item.archived
                && !item.is_purged(self.now)
            {
                let day_lines = lines_by_day.entry(day_file(archived.at)).or_default();
                day_lines.extend(loaded.lines_of(item));
            }
        }
        for (day, day_lines) in lines_by_day {
            self.append_to_side_file(&Path::new(ARCHIVE).join(day), &day_lines)?;
        }
        Ok(())
    }

    /// Copies the lines of `bytes` that have these ascending numbers.
    fn set_damage_aside(&self, bytes: &[u8], numbers: &[usize]) -> Result<()> {
        if numbers.is_empty() {
            return Ok(());
        }
        let mut damaged = Vec::new();
        for (line, number) in lines(bytes).zip(1..) {
            if numbers.binary_search(&number).is_ok() {
                push_line(&mut damaged, line);
            }
        }
        self.append_to_side_file(Path::new(DAMAGED), &damaged)
    }

    /// The lines are about to leave `live.jsonl`, so they are synced first.
    fn append_to_side_file(&self, relative: &Path, lines: &[u8]) -> Result<()> {
        let mut lock = self.store.lock_local(self.dir.join(relative))?;
        lock.append(lines, Durability::Synced)
    }

    /// Deletes the archive's days that are past keeping.
    pub(super) fn purge(&self) -> Result<()> {
        let oldest_kept = day_file(self.now.minus(ARCHIVE_LIFE));
        for day in self.archive_days()? {
            if *day.file_name().to_string_lossy() < *oldest_kept {
                let relative = self.dir.join(ARCHIVE).join(day.file_name());
                self.store.remove_local(relative)?;
            }
        }
        Ok(())
    }

    fn archive_days(&self) -> Result<Vec<DirEntry>> {
        paths::entries(&self.store.local().path(self.dir.join(ARCHIVE))?)
    }
}

/// Appends records to `live.jsonl`. They only warn, so they are not worth a sync to disk.
pub fn append(lock: &mut WriteLock, records: &[WorklogItem]) -> Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    lock.append(&json::lines(records), Durability::Cached)
}

/// Like splitting at each line feed, but many times faster on long lines.
pub fn lines(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(decode::strip_bom(file));
    iter::from_fn(move || {
        let bytes = rest?;
        let Some(end) = memchr::memchr(b'\n', bytes) else {
            return rest.take();
        };
        rest = Some(&bytes[end + 1..]);
        Some(&bytes[..end])
    })
}

/// The name of the archive's file for the UTC day of `time`. The names sort as the days do.
fn day_file(time: Timestamp) -> String {
    const DAY_LENGTH: usize = "2026-01-31".len();
    format!("{:.DAY_LENGTH$}.jsonl", time.to_string())
}
