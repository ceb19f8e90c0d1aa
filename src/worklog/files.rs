//! The worklog's files: `live.jsonl`, to which every change appends a record, and a file a day of archived entries.
//!
//! Invariant: an entry leaves `live.jsonl` only after it is in the archive, so a kill can repeat one but never lose it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use super::Worklog;
use super::item::{ARCHIVE_LIFE, WorklogItem};
use crate::error::{IoContext, Result};
use crate::paths;
use crate::store::lock::{Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{decode, json};

const LIVE: &str = "live.jsonl";
const DAMAGED: &str = "live.jsonl.damaged";
const ARCHIVE: &str = "archive";

/// Less waste than this is not worth a rewrite.
pub(super) const MIN_WASTE: usize = 16 << 10;

/// The bytes of one file.
#[derive(Default)]
pub(super) struct Records(Vec<u8>);

/// The entries that a file's records add up to, in the order of their creation.
#[derive(Default)]
pub struct Loaded {
    pub entries: Vec<WorklogItem>,
    /// The numbers of the lines that hold no record.
    pub damaged: Vec<usize>,
    /// How many bytes the file has, and about how many of them a rewrite would keep.
    bytes: usize,
    live_bytes: usize,
}

impl Records {
    pub fn of(file: &Snapshot) -> Result<Self> {
        file.bytes(0..file.len()).map(Self)
    }

    fn lines(&self) -> impl Iterator<Item = &[u8]> {
        let (bytes, mut start) = (decode::strip_bom(&self.0), 0);
        memchr::memchr_iter(b'\n', bytes)
            .chain([bytes.len()])
            .map(move |end| &bytes[std::mem::replace(&mut start, end + 1)..end])
    }

    pub fn load(&self, now: Timestamp) -> Loaded {
        fold(self.lines(), now)
    }
}

pub(super) fn fold<'a>(lines: impl Iterator<Item = &'a [u8]>, now: Timestamp) -> Loaded {
    let (mut loaded, mut places, mut sizes) = (Loaded::default(), HashMap::new(), Vec::new());
    for (index, line) in lines
        .enumerate()
        .filter(|(_, line)| !line.trim_ascii().is_empty())
    {
        loaded.bytes += line.len();
        let Ok(record) = serde_json::from_slice::<WorklogItem>(line) else {
            loaded.damaged.push(index + 1);
            continue;
        };
        let at = *places
            .entry(record.id.clone())
            .or_insert(loaded.entries.len());
        if let Some(entry) = loaded.entries.get_mut(at) {
            entry.absorb(record);
            sizes[at] = None;
        } else {
            loaded.entries.push(record);
            sizes.push(Some(line.len()));
        }
    }
    for (entry, size) in loaded.entries.iter_mut().zip(sizes) {
        entry.age(now);
        if entry.is_live() {
            loaded.live_bytes += size.unwrap_or_else(|| json::to_vec(entry).len());
        }
    }
    loaded
}

impl Loaded {
    pub(super) fn needs_tidying(&self, now: Timestamp) -> bool {
        self.bytes.saturating_sub(self.live_bytes) > MIN_WASTE.max(self.live_bytes / 4)
            || self.entries.iter().any(|entry| entry.is_purged(now))
    }
}

/// The name of the archive's file for the day of `time`.
fn day_file(time: Timestamp) -> String {
    format!("{:.10}.jsonl", time.to_string())
}

impl Worklog<'_> {
    pub fn live_path(&self) -> Result<std::path::PathBuf> {
        self.store.local().path(self.dir.join(LIVE))
    }

    pub(super) fn records(&self) -> Result<Records> {
        self.store
            .snapshot(&self.live_path()?)?
            .map_or(Ok(Records::default()), |file| Records::of(&file))
    }

    pub(super) fn lock(&self) -> Result<WriteLock> {
        let lock = self.store.lock_local(self.dir.join(LIVE))?;
        lock.contents().require_utf8().map(|()| lock)
    }

    pub(super) fn append(lock: &mut WriteLock, records: &[WorklogItem]) -> Result<()> {
        let lines = json::lines(records);
        if lines.is_empty() {
            Ok(())
        } else {
            lock.append(&lines, Durability::Cached)
        }
    }

    /// The entries that have left `live.jsonl`.
    pub(super) fn archive(&self) -> Result<Vec<WorklogItem>> {
        let mut days: Vec<_> = paths::entries(&self.store.local().path(self.dir.join(ARCHIVE))?)?
            .iter()
            .map(fs::DirEntry::path)
            .collect();
        days.sort();
        let mut entries = Vec::new();
        for file in days
            .iter()
            .filter_map(|day| self.store.snapshot(day).transpose())
        {
            entries.extend(Records::of(&file?)?.load(self.now).entries);
        }
        Ok(entries)
    }

    /// Rewrites `live.jsonl` with one record for each live entry. Damaged lines go to a side file.
    pub fn tidy(&self) -> Result<()> {
        let lock = self.lock()?;
        let records = Records::of(lock.contents())?;
        let Loaded {
            entries, damaged, ..
        } = records.load(self.now);
        let add_to = |file: &Path, lines: &[u8]| {
            self.store
                .lock_local(self.dir.join(file))?
                .append(lines, Durability::Synced)
        };
        let mut by_day: BTreeMap<String, Vec<&WorklogItem>> = BTreeMap::new();
        for entry in entries.iter().filter(|entry| !entry.is_purged(self.now)) {
            entry
                .archived
                .inspect(|archived| by_day.entry(day_file(archived.at)).or_default().push(entry));
        }
        for (day, entries) in by_day {
            add_to(&Path::new(ARCHIVE).join(day), &json::lines(entries))?;
        }
        if !damaged.is_empty() {
            let lines = records
                .lines()
                .zip(1..)
                .filter(|(_, n)| damaged.binary_search(n).is_ok());
            add_to(
                DAMAGED.as_ref(),
                &lines
                    .flat_map(|(line, _)| [line, b"\n"].concat())
                    .collect::<Vec<u8>>(),
            )?;
        }
        if self.store.has_sync_state() {
            let ended = entries.iter().filter(|entry| !entry.is_live());
            self.store
                .enqueue(super::shared::ENDED, ended.map(WorklogItem::without_claims))?;
        }
        lock.replace(
            &json::lines(entries.iter().filter(|entry| entry.is_live())),
            Durability::Synced,
        )
    }

    /// Deletes the archive's days that are past keeping.
    pub(super) fn purge(&self) -> Result<()> {
        let oldest_kept = day_file(self.now.minus(ARCHIVE_LIFE));
        for day in paths::entries(&self.store.local().path(self.dir.join(ARCHIVE))?)? {
            if day.file_name().to_string_lossy().as_ref() < oldest_kept.as_str() {
                fs::remove_file(day.path()).optional("remove", &day.path())?;
            }
        }
        Ok(())
    }
}
