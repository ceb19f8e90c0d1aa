//! Reading a snapshot line by line, forwards or backwards, in bounded memory.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};
use serde::{Deserialize, Serialize};

use super::snapshot::Snapshot;
use crate::error::Result;
use crate::text::decode;

/// The longest line that is read into memory. A 1 MiB message is at most 6 MiB once escaped.
pub const MAX_LINE_BYTES: usize = 7 << 20;

/// Most reads want only a few lines, so the buffer starts at this size.
const FIRST_READ: usize = 4 << 10;
/// The buffer grows to this size, which still stays in the CPU's cache.
const FULL_READ: usize = 128 << 10;
/// In a hook, touching the pages of a larger buffer costs more than the reads that it saves.
const FRUGAL_READ: usize = 16 << 10;

pub struct Line<'a> {
    /// Where the line lies in the file, with its ending.
    pub span: Range<u64>,
    /// The line with its ending, or `None` if it is too long to hold.
    raw: Option<&'a [u8]>,
}

impl<'a> Line<'a> {
    /// The line without its ending or a byte order mark, or `None` past [`MAX_LINE_BYTES`].
    pub fn text(&self) -> Option<&'a [u8]> {
        let raw = self.raw?;
        let text_len = raw.len() - self.ending().len();
        Some(decode::strip_bom(&raw[..text_len]))
    }

    /// How the line ends. One that is too long to hold is taken to end in a line feed.
    pub fn ending(&self) -> &'static [u8] {
        match self.raw {
            Some([.., b'\r', b'\n']) => b"\r\n",
            Some([.., b'\n']) | None => b"\n",
            Some([.., b'\r']) => b"\r",
            Some(_) => b"",
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text()
            .is_some_and(|text| text.trim_ascii_start().is_empty())
    }
}

/// The start of a line.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub offset: u64,
    pub lines_before: u64,
}

impl Position {
    /// Where the line with that number starts.
    pub fn of(number: u64, line: &Line<'_>) -> Self {
        Self {
            offset: line.span.start,
            lines_before: number - 1,
        }
    }

    /// The line at `offset`, for a caller that counts lines from there or not at all.
    pub fn uncounted(offset: u64) -> Self {
        Self {
            offset,
            lines_before: 0,
        }
    }
}

/// Lines from the first to the last. It is no `Iterator`, because a line borrows the buffer.
pub struct Lines<'a> {
    snapshot: &'a Snapshot,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read from the file and not yet handed out.
    unread: Range<usize>,
    /// Where `unread` begins in the file.
    position: Position,
    max_read: usize,
}

impl<'a> Lines<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self::starting_at(snapshot, Position::default())
    }

    /// Keeps the buffer small, as suits a hook.
    pub fn frugal(snapshot: &'a Snapshot) -> Self {
        Self {
            max_read: FRUGAL_READ,
            ..Self::new(snapshot)
        }
    }

    /// Starts at `offset`, for a caller that has no use for line numbers.
    pub fn from_offset(snapshot: &'a Snapshot, offset: u64) -> Self {
        Self::starting_at(snapshot, Position::uncounted(offset))
    }

    pub fn starting_at(snapshot: &'a Snapshot, position: Position) -> Self {
        Self {
            snapshot,
            buffer: Vec::new(),
            unread: 0..0,
            position,
            max_read: FULL_READ,
        }
    }

    /// The start of the next line.
    pub fn position(&self) -> Position {
        self.position
    }

    /// The next line's number, counted from 1, and the line.
    pub fn next(&mut self) -> Result<Option<(u64, Line<'_>)>> {
        let start = self.position.offset;
        let mut is_too_long = false;
        let len = loop {
            if let Some(newline) = memchr(b'\n', &self.buffer[self.unread.clone()]) {
                break newline + 1;
            }
            if self.unread.len() > MAX_LINE_BYTES {
                // Only the line's end is wanted now, so what we have of it is let go.
                is_too_long = true;
                self.advance(self.unread.len(), 0);
            }
            if !self.fill()? {
                break self.unread.len();
            }
        };
        if len == 0 && !is_too_long {
            return Ok(None);
        }
        let in_buffer = self.unread.start..self.unread.start + len;
        self.advance(len, 1);
        let raw = if is_too_long || len > MAX_LINE_BYTES {
            None
        } else {
            Some(&self.buffer[in_buffer])
        };
        let span = start..self.position.offset;
        Ok(Some((self.position.lines_before, Line { span, raw })))
    }

    /// Skips the lines in which `find` finds nothing.
    ///
    /// `find` gets many lines at once with their position, and returns an index into them. The skip
    /// may stop early, so the next line is only a candidate.
    pub fn skip_until(
        &mut self,
        mut find: impl FnMut(&[u8], Position) -> Option<usize>,
    ) -> Result<()> {
        loop {
            let unread = &self.buffer[self.unread.clone()];
            let found = find(unread, self.position);
            // Only whole lines are skipped, since a match may lie across the end of the buffer.
            let before_match = &unread[..found.unwrap_or(unread.len())];
            let skipped = memrchr(b'\n', before_match).map_or(0, |newline| newline + 1);
            self.advance(skipped, count_newlines(&unread[..skipped]));

            // A long line is left to `next`, which keeps the buffer from growing without bound.
            let is_in_long_line = self.unread.len() > FULL_READ;
            if found.is_some() || is_in_long_line || !self.fill()? {
                return Ok(());
            }
        }
    }

    /// Moves on until `count` lines lie behind, or to the end.
    pub fn skip_lines(&mut self, count: u64) -> Result<()> {
        while self.position.lines_before < count {
            self.skip_until(|bytes, position| {
                let holds_goal = position.lines_before + count_newlines(bytes) >= count;
                holds_goal.then_some(0)
            })?;
            // The goal is within this buffer, so counting it again for each line would be waste.
            let buffer_end = self.position.offset + self.unread.len().max(1) as u64;
            while self.position.lines_before < count && self.position.offset < buffer_end {
                if self.next()?.is_none() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn advance(&mut self, bytes: usize, lines: u64) {
        self.unread.start += bytes;
        self.position.offset += bytes as u64;
        self.position.lines_before += lines;
    }

    /// Moves the unread bytes to the front and reads more after them. Says whether there was more.
    fn fill(&mut self) -> Result<bool> {
        let kept = self.unread.len();
        let offset = self.position.offset + kept as u64;
        if offset >= self.snapshot.len() {
            return Ok(false);
        }
        self.buffer.copy_within(self.unread.clone(), 0);
        let wanted = (self.buffer.len() * 2).clamp(FIRST_READ, self.max_read);
        if self.buffer.len() < kept + wanted {
            self.buffer.resize(kept + wanted, 0);
        }
        let room = &mut self.buffer[kept..kept + wanted];
        let read = self.snapshot.read_at(room, offset)?;
        self.unread = 0..kept + read;
        Ok(read > 0)
    }
}

fn count_newlines(bytes: &[u8]) -> u64 {
    memchr_iter(b'\n', bytes).count() as u64
}

/// The position of the line that starts at `offset`. This reads all that lies before it.
pub fn position_at(snapshot: &Snapshot, offset: u64) -> Result<Position> {
    let mut buffer = vec![0; offset.min(FULL_READ as u64) as usize];
    let mut lines_before = 0;
    for start in (0..offset).step_by(FULL_READ) {
        let wanted = (offset - start).min(FULL_READ as u64) as usize;
        let read = snapshot.read_at(&mut buffer[..wanted], start)?;
        lines_before += count_newlines(&buffer[..read]);
    }
    Ok(Position {
        offset,
        lines_before,
    })
}

/// Lines from the last to the first.
pub struct LinesBack<'a> {
    snapshot: &'a Snapshot,
    /// The bytes of the file from `buffer_start` on.
    buffer: Vec<u8>,
    buffer_start: u64,
    /// Where the next line to be handed out ends.
    end: u64,
    /// Lines that start before this offset are not read.
    floor: u64,
}

impl<'a> LinesBack<'a> {
    /// Goes back as far as `floor`, which is the start of a line.
    pub fn new(snapshot: &'a Snapshot, floor: u64) -> Self {
        Self {
            snapshot,
            buffer: Vec::new(),
            buffer_start: snapshot.len(),
            end: snapshot.len(),
            floor,
        }
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>> {
        if self.end <= self.floor {
            return Ok(None);
        }
        let span = self.find_line_start()?..self.end;
        self.end = span.start;
        if span.end - span.start > MAX_LINE_BYTES as u64 {
            return Ok(Some(Line { span, raw: None }));
        }
        // If the search for the start had to read further back, the end has left the buffer.
        if span.end > self.buffer_start + self.buffer.len() as u64 {
            self.load(self.buffer_start..span.end)?;
        }
        let start = (span.start - self.buffer_start) as usize;
        let end = (span.end - self.buffer_start) as usize;
        let raw = Some(&self.buffer[start..end]);
        Ok(Some(Line { span, raw }))
    }

    /// Reads back until the buffer holds the start of the line that ends at `self.end`.
    fn find_line_start(&mut self) -> Result<u64> {
        // The line's own newline is its last byte, so the search starts before that.
        let mut search_end = self.end - 1;
        loop {
            let unsearched = search_end.saturating_sub(self.buffer_start) as usize;
            if let Some(newline) = memrchr(b'\n', &self.buffer[..unsearched]) {
                return Ok(self.buffer_start + newline as u64 + 1);
            }
            if self.buffer_start <= self.floor {
                return Ok(self.floor);
            }
            search_end = search_end.min(self.buffer_start);
            let wanted = (self.buffer.len() * 2).clamp(FIRST_READ, FULL_READ) as u64;
            let read_start = self.buffer_start.saturating_sub(wanted).max(self.floor);
            self.load(read_start..self.buffer_start)?;
        }
    }

    fn load(&mut self, range: Range<u64>) -> Result<()> {
        self.buffer.resize((range.end - range.start) as usize, 0);
        let read = self.snapshot.read_at(&mut self.buffer, range.start)?;
        // What another program has cut off meanwhile reads as padding.
        self.buffer[read..].fill(b' ');
        self.buffer_start = range.start;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tempfile::NamedTempFile;

    use super::*;

    const LAST_ENDINGS: [&str; 3] = ["", "\n", "\r\n"];

    /// A file whose lines have lengths around every buffer size, and one past the limit.
    struct Sample {
        snapshot: Snapshot,
        lines: Vec<LineShape>,
        _file: NamedTempFile,
    }

    #[derive(Debug, PartialEq)]
    struct LineShape {
        span: Range<u64>,
        text_len: Option<usize>,
    }

    impl LineShape {
        fn of(line: Line<'_>) -> Self {
            Self {
                text_len: line.text().map(<[u8]>::len),
                span: line.span,
            }
        }
    }

    fn sample(last_ending: &str) -> Sample {
        let mut lengths = vec![0, 1, FIRST_READ - 1, FIRST_READ, 0];
        lengths.extend([FULL_READ, 3 * FULL_READ, MAX_LINE_BYTES + 5]);
        lengths.extend((0..3000).map(|index| index % 200 + 1));

        let mut text = String::new();
        let mut lines = Vec::new();
        for (index, &len) in lengths.iter().enumerate() {
            let start = text.len() as u64;
            let is_last = index + 1 == lengths.len();
            text += &"x".repeat(len);
            text += if is_last { last_ending } else { "\n" };
            lines.push(LineShape {
                span: start..text.len() as u64,
                text_len: (len < MAX_LINE_BYTES).then_some(len),
            });
        }
        let file = NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        Sample {
            snapshot: Snapshot::unlocked(file.path()).unwrap().unwrap(),
            lines,
            _file: file,
        }
    }

    #[test]
    fn reading_forwards_finds_every_line() {
        for sample in LAST_ENDINGS.map(sample) {
            let mut lines = Lines::new(&sample.snapshot);
            let mut found = Vec::new();
            while let Some((number, line)) = lines.next().unwrap() {
                found.push(LineShape::of(line));
                assert_eq!(number, found.len() as u64);
            }
            assert_eq!(found, sample.lines);
        }
    }

    #[test]
    fn reading_backwards_finds_every_line() {
        for sample in LAST_ENDINGS.map(sample) {
            let mut lines = LinesBack::new(&sample.snapshot, 0);
            let mut found = Vec::new();
            while let Some(line) = lines.next().unwrap() {
                found.push(LineShape::of(line));
            }
            found.reverse();
            assert_eq!(found, sample.lines);
        }
    }

    #[test]
    fn skipping_lands_on_the_start_of_a_line() {
        for sample in LAST_ENDINGS.map(sample) {
            for count in [0, 1, 5, 7, 8, 9, 2000, 3007] {
                let mut lines = Lines::new(&sample.snapshot);
                lines.skip_lines(count).unwrap();
                let offset = sample.lines[count as usize].span.start;
                assert_eq!(lines.position().offset, offset);
                let position = position_at(&sample.snapshot, offset).unwrap();
                assert_eq!(position.lines_before, count);
            }
            let mut lines = Lines::new(&sample.snapshot);
            lines.skip_lines(u64::MAX).unwrap();
            assert_eq!(lines.position().lines_before, sample.lines.len() as u64);
        }
    }
}
