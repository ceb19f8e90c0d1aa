//! Reading entries: filters, the last N, and scans.

use std::io::{self, Write};

use aho_corasick::AhoCorasick;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::search::{Term, TermSearch};
use super::{Damage, Entry, EntryId, Shard, ShardName};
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
    fn accepts(&self, entry: &Entry<'_>) -> bool {
        self.agent
            .as_ref()
            .is_none_or(|agent| *agent == entry.agent)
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

/// An entry and its place. It serializes as a row of `read --json`.
pub struct EntryRef<'a> {
    pub shard: &'a ShardName,
    pub line: u64,
    pub entry: Entry<'a>,
    text: &'a [u8],
    /// Whether `text` is exactly how we would encode the entry.
    plain: bool,
}

impl EntryRef<'_> {
    pub fn id(&self) -> EntryId {
        EntryId::of(self.text)
    }

    /// Writes the entry in our own spelling, whoever wrote its line.
    pub fn write_entry(&self, out: &mut impl Write) -> io::Result<()> {
        if self.plain {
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
        self.entry
            .serialize_fields(&mut map, &["shard", "line", "id"])?;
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
    /// Visits the entries in `window` that pass `filter`, and the damaged lines among them.
    pub fn read(&self, window: LineRange, filter: &EntryFilter, visit: Visitor<'_>) -> Result<()> {
        let Some(snapshot) = self.snapshot()? else {
            return Ok(());
        };
        self.scan(
            &snapshot,
            start_of(&snapshot, window, filter)?,
            filter,
            visit,
        )
        .map(drop)
    }

    /// Visits the entries whose lines have any of `words` as they are written. The others are never decoded.
    pub fn scan_matching(
        &self,
        words: &AhoCorasick,
        visit: &mut dyn FnMut(EntryRef<'_>),
    ) -> Result<()> {
        let Some(snapshot) = self.snapshot()? else {
            return Ok(());
        };
        let mut lines = Lines::new(&snapshot);
        loop {
            lines.skip_until(|bytes, _| words.find(bytes).map(|found| found.start()))?;
            let Some((number, line)) = lines.next()? else {
                return Ok(());
            };
            if let Some(ShardLine::Entry(found)) = self.item(number, &line, &EntryFilter::default())
            {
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
        let bytes = snapshot.len().saturating_sub(start.offset);
        let mut search = filter
            .term
            .as_ref()
            .and_then(|term| TermSearch::for_scan(term, bytes));
        let mut lines = Lines::starting_at(snapshot, start);
        loop {
            if let Some(search) = &mut search {
                lines.skip_until(|bytes, at| search.find(bytes, at.offset))?;
            }
            let Some((number, line)) = lines.next()? else {
                return Ok(lines.position());
            };
            self.item(number, &line, filter)
                .map_or(Ok(()), &mut *visit)?;
        }
    }

    /// What a line means to a reader: nothing, if it is blank or filtered out.
    pub(super) fn item<'a>(
        &'a self,
        number: u64,
        line: &Line<'a>,
        filter: &EntryFilter,
    ) -> Option<ShardLine<'a>> {
        let text = line.text();
        let (entry, plain) = match text.and_then(Entry::parse_plain) {
            Some(entry) => (entry, true),
            None if line.is_blank() => return None,
            None => match Entry::parse(text) {
                Ok(entry) => (entry, false),
                Err(damage) => {
                    return Some(ShardLine::Damaged {
                        line: number,
                        damage,
                    });
                }
            },
        };
        let text = text.filter(|_| filter.accepts(&entry))?;
        Some(ShardLine::Entry(EntryRef {
            shard: &self.name,
            line: number,
            entry,
            text,
            plain,
        }))
    }
}

/// Where `window` begins. Lines before it are counted, never decoded.
pub(super) fn start_of(
    snapshot: &Snapshot,
    window: LineRange,
    filter: &EntryFilter,
) -> Result<Position> {
    let mut lines = Lines::new(snapshot);
    lines.skip_lines(window.after)?;
    let floor = lines.position();
    let Some(mut wanted) = window.last else {
        return Ok(floor);
    };
    let mut back = LinesBack::new(snapshot, floor.offset);
    let mut offset = snapshot.len();
    while wanted > 0 {
        let Some(line) = back.next()? else {
            return Ok(floor);
        };
        if Entry::parse(line.text()).is_ok_and(|entry| filter.accepts(&entry)) {
            wanted -= 1;
            offset = line.span.start;
        }
    }
    lines::position_at(snapshot, offset)
}
