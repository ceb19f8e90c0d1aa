//! Reading entries from first to last: filters, the last N, and scans.

use std::io::{self, Write};

use aho_corasick::AhoCorasick;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::index::{Indexed, LineNumbers};
use super::prefilter::Prefilter;
use super::{Damage, Entry, EntryId, Shard, ShardName, Term};
use crate::error::Result;
use crate::store::lines::{Line, Lines, LinesBack, Position};
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{self, json};

/// Which entries are wanted. An entry must pass every test that is given.
#[derive(Debug, Default)]
pub struct EntryFilter {
    pub agent: Option<String>,
    pub tags: Vec<String>,
    pub since: Option<Timestamp>,
    pub term: Option<Term>,
}

impl EntryFilter {
    /// Tells it from other filters.
    pub(super) fn hash(&self) -> u64 {
        let term = self.term.as_ref().map(Term::spelling);
        text::fast_hash(json::to_vec(&(&self.agent, &self.tags, self.since, term)))
    }

    /// The term is tested last, because it costs the most.
    fn accepts(&self, entry: &Entry<'_>) -> bool {
        let agent = self.agent.as_deref();
        agent.is_none_or(|agent| agent == entry.agent)
            && self.tags.iter().all(|tag| entry.tags.contains(tag))
            && self.since.is_none_or(|since| entry.time() >= since)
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
    /// Where the range begins. Lines before that are never decoded.
    pub(super) fn start_in(
        self,
        shard: &Indexed<LineNumbers>,
        filter: &EntryFilter,
    ) -> Result<Position> {
        let floor = shard.position_after(self.after)?;
        let Some(mut wanted) = self.last else {
            return Ok(floor);
        };
        let mut from_end = LinesBack::new(&shard.file, floor.offset);
        let mut offset = shard.file.len();
        while wanted > 0 {
            let Some(line) = from_end.next()? else {
                return Ok(floor);
            };
            if Entry::parse(line.text()).is_ok_and(|entry| filter.accepts(&entry)) {
                wanted -= 1;
                offset = line.span.start;
            }
        }
        shard.position_at(offset)
    }

    fn is_whole(self) -> bool {
        self.after == 0 && self.last.is_none()
    }
}

/// An entry and where it stands. It serializes as a row of `read --json`.
pub struct EntryRef<'a> {
    pub shard: &'a ShardName,
    pub line: u64,
    pub entry: Entry<'a>,
    text: &'a [u8],
    /// Whether `text` is exactly how we would encode the entry.
    is_plain: bool,
}

impl EntryRef<'_> {
    /// The line as it is stored, without its ending.
    pub fn text(&self) -> &[u8] {
        self.text
    }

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
        // A search counts the lines as it goes, and has no use for their index.
        if range.is_whole() {
            if let Some(snapshot) = self.snapshot()? {
                self.scan(&snapshot, Position::default(), filter, visit)?;
            }
        } else if let Some(numbered) = self.indexed()? {
            let start = range.start_in(&numbered, filter)?;
            self.scan(&numbered.file, start, filter, visit)?;
        }
        Ok(())
    }

    /// Visits the line at `position`, unless it is blank.
    pub fn visit_line(
        &self,
        file: &Snapshot,
        position: Position,
        visit: Visitor<'_>,
    ) -> Result<()> {
        let mut lines = Lines::starting_at(file, position);
        match lines.next()? {
            Some((number, line)) if !line.is_blank() => visit(self.decode(number, line.text())),
            _ => Ok(()),
        }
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
        match self.decode(number, line.text()) {
            ShardLine::Entry(found) if !filter.accepts(&found.entry) => None,
            ShardLine::Damaged { .. } if line.is_blank() => None,
            decoded => Some(decoded),
        }
    }

    /// The line with that number and text. `None` stands for one that is too long to hold.
    pub fn decode<'a>(&'a self, number: u64, text: Option<&'a [u8]>) -> ShardLine<'a> {
        let plain_entry = text.and_then(Entry::parse_plain);
        let is_plain = plain_entry.is_some();
        match plain_entry.map_or_else(|| Entry::parse(text), Ok) {
            Ok(entry) => ShardLine::Entry(EntryRef {
                shard: &self.name,
                line: number,
                entry,
                text: text.unwrap_or_default(),
                is_plain,
            }),
            Err(damage) => ShardLine::Damaged {
                line: number,
                damage,
            },
        }
    }
}
