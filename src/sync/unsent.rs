//! Noticing that entries have long been unsent.
//!
//! Invariant: this runs when a session starts, so it starts no program and locks nothing for long.
//! Unless it has something to tell, it reads only a little of what was added since the last sync.

use std::fmt::{self, Display};
use std::time::Duration;

use super::changeset::is_portable;
use super::shards::begins_with;
use super::state::{ShardState, State, SyncedPrefix};
use crate::error::Result;
use crate::shard::{Entry, ShardName};
use crate::store::Store;
use crate::store::lines::{Lines, LinesBack};
use crate::store::snapshot::Snapshot;
use crate::text;
use crate::text::time::{self, Timestamp};

/// Someone who syncs once a day is never reminded.
const OVERDUE_AFTER: Duration = time::days(1);
/// No more of a shard's entries are counted.
const MAX_COUNTED: u64 = 1000;

/// Entries that other clones lack.
#[derive(Default)]
struct Unsent {
    entries: u64,
    /// Whether there may be more than were counted.
    is_cut_short: bool,
    oldest: Option<Timestamp>,
}

/// Unsent entries, of which some have waited long. It displays as a clause that says so.
pub struct Overdue {
    unsent: Unsent,
    age: String,
}

impl Display for Overdue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.unsent.is_cut_short {
            f.write_str("at least ")?;
        }
        let entries = text::count(self.unsent.entries, "entry");
        write!(f, "{entries} unsent, the oldest written {}", self.age)
    }
}

/// `None` if no entry has waited long, or if this clone has never finished a sync.
pub fn overdue(store: &Store, now: Timestamp) -> Result<Option<Overdue>> {
    let Some(state) = State::load(store)? else {
        return Ok(None);
    };
    let Some(last_sync) = state.finished else {
        return Ok(None);
    };
    let search = Search {
        store,
        state: &state,
        last_sync,
        cutoff: now.minus(OVERDUE_AFTER),
    };
    let mut unsent = Unsent::default();
    for name in store.shard_names()? {
        // A shard that cannot be read has a finding of its own in `doctor`.
        if let Ok(in_shard) = search.in_shard(&name) {
            unsent.add_all(&in_shard);
        }
    }
    match unsent.oldest {
        Some(oldest) if oldest < search.cutoff => Ok(Some(Overdue {
            unsent,
            age: oldest.ago(now),
        })),
        _ => Ok(None),
    }
}

struct Search<'a> {
    store: &'a Store,
    state: &'a State,
    last_sync: Timestamp,
    /// An entry from before this time is overdue.
    cutoff: Timestamp,
}

impl Search<'_> {
    fn in_shard(&self, name: &ShardName) -> Result<Unsent> {
        let path = self.store.root().join(name.file());
        if !is_portable(name.as_str()) || path.is_symlink() {
            return Ok(Unsent::default());
        }
        let Some(file) = self.store.snapshot(&path)? else {
            return Ok(Unsent::default());
        };
        let known = self.state.shards.get(name.as_str()).cloned();
        let Some(prefix) = known.unwrap_or_else(ShardState::of_new_shard).prefix else {
            return written_after(&file, self.last_sync);
        };
        if prefix.describes_all_of(&file) && prefix.unsent.is_empty() {
            return Ok(Unsent::default());
        }

        let unsent = beyond_prefix(&file, &prefix)?;
        // Only hashing shows that the offsets still hold, and that is worth it only before telling.
        let may_be_overdue = self.last_sync < self.cutoff
            || unsent.oldest.is_some_and(|oldest| oldest < self.cutoff);
        if may_be_overdue && !begins_with(&file, &prefix)? {
            return written_after(&file, self.last_sync);
        }
        Ok(unsent)
    }
}

/// The entries that the last sync left unsent, and those that were appended since.
fn beyond_prefix(file: &Snapshot, prefix: &SyncedPrefix) -> Result<Unsent> {
    let mut spans = prefix.unsent.clone();
    spans.push(prefix.len..file.len());
    let mut unsent = Unsent::default();
    for span in spans {
        let mut lines = Lines::from_offset(file, span.start);
        while !unsent.is_cut_short
            && lines.position().offset < span.end
            && let Some((_, line)) = lines.next()?
        {
            if let Ok(entry) = Entry::parse(line.text()) {
                unsent.add(entry.ts);
            }
        }
    }
    Ok(unsent)
}

/// For a file that was rewritten: the entries at its end that are later than the last sync.
fn written_after(file: &Snapshot, last_sync: Timestamp) -> Result<Unsent> {
    let mut unsent = Unsent::default();
    let mut from_end = LinesBack::new(file, 0);
    while !unsent.is_cut_short
        && let Some(line) = from_end.next()?
    {
        match Entry::parse(line.text()) {
            Ok(entry) if entry.ts > last_sync => unsent.add(entry.ts),
            Ok(_) => break,
            Err(_) => {}
        }
    }
    Ok(unsent)
}

impl Unsent {
    fn add(&mut self, time: Timestamp) {
        self.entries += 1;
        self.is_cut_short = self.entries >= MAX_COUNTED;
        // An entry that was written by hand may have no time.
        if time != Timestamp::default() {
            self.note_time(time);
        }
    }

    fn add_all(&mut self, other: &Self) {
        self.entries += other.entries;
        self.is_cut_short |= other.is_cut_short;
        if let Some(time) = other.oldest {
            self.note_time(time);
        }
    }

    fn note_time(&mut self, time: Timestamp) {
        if self.oldest.is_none_or(|oldest| time < oldest) {
            self.oldest = Some(time);
        }
    }
}
