//! Reading entries from first to last: filters, the last N, and scans.

use std::io::{self, Write};

use aho_corasick::AhoCorasick;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::prefilter::Prefilter;
use super::{Damage, Entry, EntryId, Shard, ShardName, Term};
use crate::error::Result;
use crate::store::lines::{self, Line, Lines, LinesBack, Position};
use crate::store::snapshot::Snapshot;
use crate::text::json;
use crate::text::time::Timestamp;

/// Which entries are wanted. An entry must pass every test that is given.
#[derive(Debug, Default)]
pub struct EntryFilter {
    pub agent: Option<String>,
    pub tags: Vec<String>,
    pub since: Option<Timestamp>,
    pub term: Option<Term>,
}

impl EntryFilter {
    /// The term is tested last, because it costs the most.
    fn accepts(&self, entry: &Entry<'_>) -> bool {
        let agent = self.agent.as_deref();
        agent.is_none_or(|agent| agent == entry.agent)
            && self.tags.iter().all(|tag| entry.tags.contains(tag))
            && self.since.is_none_or(|since| entry.ts >= since)
            && self.term.as_ref().is_none_or(|term| term.is_in(&entry.msg))
    }
}

/// Which part of a shard to read.
#[derive(Clone, Copy, Debug, Default)]
pub struct LineRange {
    /// Only lines with a higher number than this.
    pub after: u64,
    /// Only this many entries, the last that pass the filter.
    pub last: Option<u64>,
}

impl LineRange {
    /// Where the range begins. Lines before that are counted, never decoded.
    pub(super) fn start_in(self, snapshot: &Snapshot, filter: &EntryFilter) -> Result<Position> {
        let mut skipped = Lines::new(snapshot);
        skipped.skip_lines(self.after)?;
        let floor = skipped.position();
        let Some(mut wanted) = self.last else {
            return Ok(floor);
        };
        let mut from_end = LinesBack::new(snapshot, floor.offset);
        let mut offset = snapshot.len();
        while wanted > 0 {
            let Some(line) = from_end.next()? else {
                return Ok(floor);
            };
            if Entry::parse(line.text()).is_ok_and(|entry| filter.accepts(&entry)) {
                wanted -= 1;
                offset = line.span.start;
            }
        }
        lines::position_at(snapshot, offset)
    }
}

/// An entry and where it stands. It serializes as a row of `read --json`.
pub struct EntryRef<'a> {
    pub shard: &'a ShardName,
    pub line: u64,
    pub entry: Entry<'a>,
    /// The line as it is stored.
    pub(super) text: &'a [u8],
    /// Whether `text` is exactly how we would encode the entry.
    is_plain: bool,
}

impl EntryRef<'_> {
    pub fn id(&self) -> EntryId {
        EntryId::of(self.text)
    }

    /// Writes the entry in our own spelling, whoever wrote its line.
    pub fn write_entry(&self, out: &mut impl Write) -> io::Result<()> {
        if self.is_plain {
            out.write_all(self.text)
        } else {
            json::write(out, &self.entry)
        }
    }
}

impl Serialize for EntryRef<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("shard", self.shard)?;
        map.serialize_entry("line", &self.line)?;
        map.serialize_entry("id", &self.id())?;
        // A stored field of one of these names must not pass for ours.
        let taken = ["shard", "line", "id"];
        self.entry.serialize_fields(&mut map, &taken)?;
        map.end()
    }
}

pub enum ShardLine<'a> {
    Entry(EntryRef<'a>),
    Damaged { line: u64, damage: Damage },
}

/// Receives what a read finds, in file order. No lock is held meanwhile.
pub type Visitor<'v> = &'v mut dyn FnMut(ShardLine<'_>) -> Result<()>;

impl Shard<'_> {
    /// Visits the entries in `range` that pass `filter`, and the damaged lines among them.
    pub fn read(&self, range: LineRange, filter: &EntryFilter, visit: Visitor<'_>) -> Result<()> {
        if let Some(snapshot) = self.snapshot()? {
            let start = range.start_in(&snapshot, filter)?;
            self.scan(&snapshot, start, filter, visit)?;
        }
        Ok(())
    }

    /// Visits the entries whose stored bytes have any of `words`. Most others are never decoded.
    pub fn scan_matching(
        &self,
        words: &AhoCorasick,
        visit: &mut dyn FnMut(EntryRef<'_>),
    ) -> Result<()> {
        let Some(snapshot) = self.snapshot()? else {
            return Ok(());
        };
        let any_entry = EntryFilter::default();
        let mut lines = Lines::new(&snapshot);
        loop {
            lines.skip_until(|bytes, _| words.find(bytes).map(|word| word.start()))?;
            let Some((number, line)) = lines.next()? else {
                return Ok(());
            };
            if let Some(ShardLine::Entry(found)) = self.decode_line(number, &line, &any_entry) {
                visit(found);
            }
        }
    }

    /// Visits everything from `start` on, and returns where the snapshot ends.
    pub(super) fn scan(
        &self,
        snapshot: &Snapshot,
        start: Position,
        filter: &EntryFilter,
        visit: Visitor<'_>,
    ) -> Result<Position> {
        let scanned_bytes = snapshot.len().saturating_sub(start.offset);
        let term = filter.term.as_ref();
        let mut prefilter = term.and_then(|term| Prefilter::for_scan(term, scanned_bytes));
        let mut lines = Lines::starting_at(snapshot, start);
        loop {
            if let Some(prefilter) = &mut prefilter {
                lines.skip_until(|bytes, position| prefilter.find(bytes, position.offset))?;
            }
            let Some((number, line)) = lines.next()? else {
                return Ok(lines.position());
            };
            if let Some(decoded) = self.decode_line(number, &line, filter) {
                visit(decoded)?;
            }
        }
    }

    /// What a line means to a reader: nothing, if it is blank or filtered out.
    pub(super) fn decode_line<'a>(
        &'a self,
        number: u64,
        line: &Line<'a>,
        filter: &EntryFilter,
    ) -> Option<ShardLine<'a>> {
        let text = line.text();
        let plain_entry = text.and_then(Entry::parse_plain);
        let is_plain = plain_entry.is_some();
        let entry = match plain_entry {
            Some(entry) => entry,
            None if line.is_blank() => return None,
            None => match Entry::parse(text) {
                Ok(entry) => entry,
                Err(damage) => {
                    return Some(ShardLine::Damaged {
                        line: number,
                        damage,
                    });
                }
            },
        };
        if !filter.accepts(&entry) {
            return None;
        }
        Some(ShardLine::Entry(EntryRef {
            shard: &self.name,
            line: number,
            entry,
            text: text?,
            is_plain,
        }))
    }
}
