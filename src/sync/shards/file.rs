//! Bringing one shard's file up to date with the log, under its lock and with no network.
//!
//! Usually both sides have only appended, and a hash of the file's start proves that. Anything else takes a `merge`.

use std::collections::HashSet;
use std::hash::Hasher;

use twox_hash::XxHash3_64;

use super::merge::{self, News, Unsent};
use super::pairing::Past;
use crate::error::Result;
use crate::shard::{LineHash, Shard, Tombstone, trimmed_line};
use crate::store::Store;
use crate::store::lock::{Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::sync::changeset::{Parcel, Step};
use crate::sync::report::Tally;
use crate::sync::state::{Mark, Stamp, Start, State};
use crate::sync::{ending_of, lines, replay};
use crate::text::decode;

/// A kill can cut a longer write in two, so the file is replaced instead.
const MAX_APPENDED: usize = 64 << 10;

pub struct Updated {
    pub mark: Mark,
    pub news: News,
    /// How many bytes of the shard's queue of erasures this takes account of.
    pub erasure_bytes: u64,
    pub received: Tally,
}

/// A shard's file, which need not exist. It is locked unless this is a dry run.
pub struct Open {
    lock: Option<WriteLock>,
    unlocked: Option<Snapshot>,
    erasures: Vec<Tombstone>,
    erasure_bytes: u64,
}

impl Open {
    pub fn new(store: &Store, shard: &Shard<'_>, is_dry: bool) -> Result<Self> {
        let (lock, unlocked) = if is_dry {
            (None, shard.snapshot()?)
        } else {
            (Some(shard.lock_or_create()?), None)
        };
        let (mut erasures, erasure_bytes) = store.queue::<Tombstone>(&shard.name().tombstones())?;
        // If an update was cleared before it went, it is the clear that takes the old version, and that needs consent.
        let mut cleared = HashSet::new();
        for erasure in erasures.iter_mut().rev() {
            if erasure.is_clear() || erasure.made().is_some_and(|made| cleared.contains(&made)) {
                cleared.insert(erasure.line());
                *erasure = Tombstone::Clear(erasure.line());
            }
        }
        Ok(Self {
            lock,
            unlocked,
            erasures,
            erasure_bytes,
        })
    }

    pub fn forget_clears(&mut self) {
        self.erasures.retain(|erasure| !erasure.is_clear());
    }

    fn file(&self) -> Option<&Snapshot> {
        self.lock
            .as_ref()
            .map(WriteLock::contents)
            .or(self.unlocked.as_ref())
    }

    fn bytes(&self, range: std::ops::Range<u64>) -> Result<Vec<u8>> {
        self.file().map_or(Ok(Vec::new()), |file| file.bytes(range))
    }

    fn stamp(&self) -> Option<Stamp> {
        Stamp::of(self.file()?)
    }

    /// The state of hashing, if the file still begins as it did.
    fn hash_start(&self, start: &Start) -> Result<Option<XxHash3_64>> {
        let (mut hasher, mut buffer) = (
            XxHash3_64::new(),
            vec![0; start.len.min(128 << 10) as usize],
        );
        for offset in (0..start.len).step_by(buffer.len().max(1)) {
            let wanted = (start.len - offset).min(buffer.len() as u64) as usize;
            let read = self
                .file()
                .map_or(Ok(0), |file| file.read_at(&mut buffer[..wanted], offset))?;
            hasher.write(&buffer[..read]);
        }
        Ok((hasher.finish() == start.hash).then_some(hasher))
    }

    /// Appends what has arrived, if that is all there is to do. `is_committed` says whether git tracks the file.
    pub fn extend(
        mut self,
        mark: &Mark,
        arrived: &[&Parcel],
        state: &State,
        is_committed: impl Fn() -> bool,
    ) -> Result<Option<Updated>> {
        let Some(start) = mark.start.as_ref().filter(|_| self.erasure_bytes == 0) else {
            return Ok(None);
        };
        let mut incoming = Vec::new();
        for (parcel, step) in arrived
            .iter()
            .flat_map(|parcel| parcel.steps().flatten().map(move |step| (parcel, step)))
        {
            match step {
                Step::Add(key, None, line)
                    if parcel.number > state.written && !state.runs.contains(&key.0) =>
                {
                    incoming.push(line)
                }
                _ => return Ok(None),
            }
        }
        let is_untouched =
            incoming.is_empty() && start.stamp.is_some() && start.stamp == self.stamp();
        let hasher = if is_untouched {
            None
        } else {
            self.hash_start(start)?
        };
        let (tail, last) = (
            self.bytes(start.len..u64::MAX)?,
            self.bytes(start.len.saturating_sub(2)..start.len)?,
        );
        let has_grown_a_line = !last.is_empty()
            && !last.ends_with(b"\n")
            && lines(&tail)
                .next()
                .is_some_and(|rest| !trimmed_line(rest).is_empty());
        if (hasher.is_none() && !is_untouched) || has_grown_a_line {
            return Ok(None);
        }

        let mut unsent = Vec::new();
        let mut collect = |mut offset: u64, bytes: &[u8]| {
            for line in lines(bytes) {
                let span = offset..offset + line.len() as u64;
                offset = span.end;
                unsent.extend((!trimmed_line(line).is_empty()).then(|| Unsent {
                    span,
                    line: line.to_vec(),
                    anchor: None,
                }));
            }
        };
        start.unsent.iter().try_for_each(|span| {
            self.bytes(span.clone())
                .map(|bytes| collect(span.start, &bytes))
        })?;
        collect(start.len, &tail);
        // Whether two identical lines are one entry takes the ledger to say.
        let ours: HashSet<&[u8]> = unsent
            .iter()
            .filter(|_| !incoming.is_empty())
            .map(|unsent| trimmed_line(&unsent.line))
            .collect();
        if incoming.iter().any(|line| ours.contains(line)) || (!unsent.is_empty() && is_committed())
        {
            return Ok(None);
        }

        let end = [&last[..], &tail].concat();
        let (ending, is_closed) = (
            ending_of(&end),
            decode::strip_bom(&end).is_empty() || end.ends_with(b"\n"),
        );
        let mut added = if is_closed || incoming.is_empty() {
            Vec::new()
        } else {
            b"\n".to_vec()
        };
        let closing = added.len();
        incoming.iter().for_each(|line| {
            [line, ending]
                .into_iter()
                .for_each(|part| added.extend(part))
        });
        let hash = hasher.map_or(start.hash, |mut hasher| {
            hasher.write(&tail);
            hasher.write(&added);
            hasher.finish()
        });
        let (len, stamp) = (
            start.len + (tail.len() + added.len()) as u64,
            self.stamp().filter(|_| added.is_empty()),
        );
        match added.len() {
            0 => {}
            1..=MAX_APPENDED => self.lock.as_mut().map_or(Ok(()), |lock| {
                lock.append(&added[closing..], Durability::Cached)
            })?,
            _ => self.replace(&[self.bytes(0..u64::MAX)?, added].concat())?,
        }
        let (news, received) = (
            News {
                unsent,
                ..News::default()
            },
            Tally {
                entries: incoming.len(),
                ..Tally::default()
            },
        );
        Ok(Some(self.updated(
            mark,
            Start {
                len,
                hash,
                stamp,
                unsent: Vec::new(),
            },
            news,
            received,
        )))
    }

    /// `parcels` are all that the shard has.
    pub fn merge(
        mut self,
        mark: &Mark,
        parcels: &[&Parcel],
        state: &State,
        committed: Vec<LineHash>,
    ) -> Result<Updated> {
        let has_other_start = mark
            .start
            .as_ref()
            .map(|start| self.hash_start(start))
            .transpose()?
            .is_some_and(|hasher| hasher.is_none());
        let past = Past {
            clone: state.clone,
            seen: mark.seen,
            is_copy: mark.is_copy,
            written: state.written,
            runs: &state.runs,
            was_rewritten: has_other_start,
            was_all_sent: mark
                .start
                .as_ref()
                .is_some_and(|start| start.unsent.is_empty()),
            committed,
            erasures: &self.erasures,
        };
        let old = self.bytes(0..u64::MAX)?;
        let merged = merge::merge(&old, &replay::replay(parcels), &past);
        let (bytes, is_same) = (&merged.bytes, merged.bytes == old);
        let stamp = self.stamp().filter(|_| is_same);
        match bytes
            .strip_prefix(&old[..])
            .filter(|added| added.len() <= MAX_APPENDED && old.ends_with(b"\n"))
        {
            _ if is_same => {}
            Some(added) => self
                .lock
                .as_mut()
                .map_or(Ok(()), |lock| lock.append(added, Durability::Cached))?,
            None => self.replace(bytes)?,
        }
        let start = Start {
            len: bytes.len() as u64,
            hash: XxHash3_64::oneshot(bytes),
            stamp,
            unsent: Vec::new(),
        };
        let received = Tally {
            entries: merged.added,
            removals: merged.removed,
            ..Tally::default()
        };
        Ok(self.updated(mark, start, merged.news, received))
    }

    fn replace(&mut self, bytes: &[u8]) -> Result<()> {
        match self.lock.take() {
            Some(lock) if bytes.is_empty() => lock.remove_file(),
            Some(lock) => lock.replace(bytes, Durability::Synced),
            None => Ok(()),
        }
    }

    fn updated(self, old: &Mark, mut start: Start, news: News, received: Tally) -> Updated {
        start.set_unsent(news.unsent.iter().map(|unsent| unsent.span.clone()));
        Updated {
            mark: Mark {
                start: Some(start),
                ..old.clone()
            },
            news,
            erasure_bytes: self.erasure_bytes,
            received,
        }
    }
}

impl Start {
    /// That of a shard which neither side has had before.
    pub fn empty() -> Self {
        Self {
            len: 0,
            hash: XxHash3_64::oneshot(b""),
            unsent: Vec::new(),
            stamp: None,
        }
    }

    pub fn set_unsent(&mut self, spans: impl IntoIterator<Item = std::ops::Range<u64>>) {
        self.unsent.clear();
        for span in spans {
            match self.unsent.last_mut().filter(|last| last.end == span.start) {
                Some(last) => last.end = span.end,
                None => self.unsent.push(span),
            }
        }
    }
}
