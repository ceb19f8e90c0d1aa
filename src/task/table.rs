//! Adding up a shard's entries to a record for each task, in the order of the shard.
//!
//! The table is a saved index, which is read in place, and the few records that have changed since.
//! The index holds the records, and then their numbers in the order of their ids.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::TaskId;
use super::event::{Event, Op, TASK};
use super::record::{Needs, Phase, RECORD_BYTES, Record};
use crate::error::Result;
use crate::shard::{Entry, LineHash, SavedIndex};
use crate::store::lines::Lines;
use crate::store::snapshot::Snapshot;

/// The name of the index.
pub const INDEX: &str = "tasks";

const NUMBER_BYTES: usize = 4;

pub struct Table<'a> {
    saved: SavedIndex<'a>,
    saved_count: usize,
    /// The saved records that have changed, by their numbers.
    changed: BTreeMap<usize, Record>,
    /// The records that follow the saved ones.
    added: Vec<Record>,
    added_numbers: FxHashMap<TaskId, usize>,
}

/// A task's entry, read back from the shard.
pub struct StoredEvent {
    pub entry: Entry<'static>,
    pub event: Event,
    hash: LineHash,
}

impl StoredEvent {
    /// Returns `None` if the line is no task's, as after an edit that was made while we read.
    pub fn at(file: &Snapshot, offset: Option<u64>) -> Result<Option<Self>> {
        let Some(offset) = offset else {
            return Ok(None);
        };
        let mut lines = Lines::from_offset(file, offset);
        Ok(lines
            .next()?
            .and_then(|(_, line)| Self::parse(line.text()?)))
    }

    pub fn parse(line: &[u8]) -> Option<Self> {
        let entry = Entry::parse(Some(line)).ok()?.into_owned();
        Some(Self {
            event: Event::of(&entry)?,
            entry,
            hash: LineHash::of(line),
        })
    }

    /// Decides between changes that were made at once in two clones. The earlier one counts.
    fn precedence(&self) -> impl Ord + use<> {
        (Reverse(self.entry.ts), self.hash)
    }
}

impl<'a> Table<'a> {
    /// Catches the saved index up with `file`, and saves it again if it had fallen behind.
    pub fn load(file: &Snapshot, saved: SavedIndex<'a>) -> Result<Self> {
        let saved_bytes = saved.contents().map_or(0, <[u8]>::len);
        let mut lines = Lines::starting_at(file, saved.end());
        let mut table = Self {
            saved,
            saved_count: saved_bytes / (RECORD_BYTES + NUMBER_BYTES),
            changed: BTreeMap::new(),
            added: Vec::new(),
            added_numbers: FxHashMap::default(),
        };
        let field_name = format!("\"{TASK}\"");
        let finder = memmem::Finder::new(&field_name);
        loop {
            lines.skip_until(|bytes, _| finder.find(bytes))?;
            let Some((_, line)) = lines.next()? else {
                break;
            };
            if let Some(stored) = line.text().and_then(StoredEvent::parse) {
                table.apply(file, &stored, line.span.start)?;
            }
        }
        table
            .saved
            .update(file, lines.position(), || table.encode());
        Ok(table)
    }

    /// Every record, also those whose task was never added.
    pub fn records(&self) -> impl Iterator<Item = Record> {
        let mut changed = self.changed.iter().peekable();
        let saved = self.saved_records().iter().enumerate();
        let current = saved.map(move |(number, bytes)| {
            match changed.next_if(|(changed_number, _)| **changed_number == number) {
                Some((_, record)) => *record,
                None => Record::decode(bytes),
            }
        });
        current.chain(self.added.iter().copied())
    }

    pub fn find(&self, id: TaskId) -> Option<Record> {
        self.number_of(id).map(|number| self.record(number))
    }

    fn saved_records(&self) -> &[[u8; RECORD_BYTES]] {
        let bytes = self.saved.contents().unwrap_or_default();
        bytes[..self.saved_count * RECORD_BYTES].as_chunks().0
    }

    fn saved_numbers(&self) -> &[[u8; NUMBER_BYTES]] {
        let bytes = self.saved.contents().unwrap_or_default();
        bytes[self.saved_count * RECORD_BYTES..].as_chunks().0
    }

    fn number_of(&self, id: TaskId) -> Option<usize> {
        if let Some(&number) = self.added_numbers.get(&id) {
            return Some(number);
        }
        let records = self.saved_records();
        let numbers = self.saved_numbers();
        let found = numbers.binary_search_by_key(&id, |bytes| {
            Record::decode(&records[decode_number(*bytes)]).id
        });
        Some(decode_number(numbers[found.ok()?]))
    }

    fn record(&self, number: usize) -> Record {
        if number >= self.saved_count {
            return self.added[number - self.saved_count];
        }
        match self.changed.get(&number) {
            Some(record) => *record,
            None => Record::decode(&self.saved_records()[number]),
        }
    }

    fn apply(&mut self, file: &Snapshot, stored: &StoredEvent, offset: u64) -> Result<()> {
        let id = stored.event.id;
        let number = match self.number_of(id) {
            Some(number) => number,
            None => {
                let number = self.saved_count + self.added.len();
                self.added.push(Record::new(id));
                self.added_numbers.insert(id, number);
                number
            }
        };
        let mut record = self.record(number);
        if stored.event.op == Op::Add {
            if replaces_addition(stored, &record, file)? {
                apply_addition(&mut record, &stored.event, offset);
            }
        } else if outranks(stored, &record, file)? {
            apply_change(&mut record, &stored.event, offset);
        }
        if number >= self.saved_count {
            self.added[number - self.saved_count] = record;
        } else {
            self.changed.insert(number, record);
        }
        Ok(())
    }

    fn encode(&self) -> Vec<u8> {
        let count = self.saved_count + self.added.len();
        let mut bytes = Vec::with_capacity(count * (RECORD_BYTES + NUMBER_BYTES));
        for record in self.records() {
            record.encode(&mut bytes);
        }
        // While workers only claim and finish, the order of the ids stays as it was saved.
        if self.added.is_empty() {
            bytes.extend_from_slice(self.saved_numbers().as_flattened());
            return bytes;
        }
        let mut numbered: Vec<(TaskId, u32)> =
            self.records().map(|task| task.id).zip(0..).collect();
        numbered.sort_unstable();
        for (_, number) in numbered {
            bytes.extend_from_slice(&number.to_le_bytes());
        }
        bytes
    }
}

fn decode_number(bytes: [u8; NUMBER_BYTES]) -> usize {
    u32::from_le_bytes(bytes) as usize
}

/// Two clones may each have updated the line that added a task. The later update counts.
fn replaces_addition(stored: &StoredEvent, record: &Record, file: &Snapshot) -> Result<bool> {
    let current = StoredEvent::at(file, record.added_at)?;
    Ok(current.is_none_or(|current| stored.precedence() < current.precedence()))
}

fn apply_addition(record: &mut Record, event: &Event, offset: u64) {
    record.added_at = Some(offset);
    record.needs = match event.needs[..] {
        [] => Needs::None,
        [only] => Needs::One(only),
        [first, ..] => Needs::Several { first },
    };
}

/// Whether a change counts rather than the one that `record` has. Work that is done stays done.
fn outranks(stored: &StoredEvent, record: &Record, file: &Snapshot) -> Result<bool> {
    let rank = (stored.event.op == Op::Done, stored.event.step);
    let current_rank = (record.phase == Phase::Done, record.step);
    if rank != current_rank {
        return Ok(rank > current_rank);
    }
    let current = StoredEvent::at(file, record.changed_at)?;
    Ok(current.is_none_or(|current| stored.precedence() > current.precedence()))
}

fn apply_change(record: &mut Record, event: &Event, offset: u64) {
    record.changed_at = Some(offset);
    record.step = event.step;
    record.until = event.until;
    record.lost = event.lost;
    record.phase = match event.op {
        Op::Add | Op::Release => Phase::Unclaimed,
        Op::Claim | Op::Renew => Phase::Claimed,
        Op::Done => Phase::Done,
        Op::Fail => Phase::Failed,
    };
}
