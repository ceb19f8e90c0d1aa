//! Reading a snapshot line by line, forwards or backwards, in bounded memory.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

use super::snapshot::Snapshot;
use crate::error::Result;
use crate::text::decode;

/// The longest line that is read into memory. A 1 MiB message is at most 6 MiB once escaped.
pub const MAX_LINE_BYTES: usize = 7 << 20;

/// Most reads want only a few lines, so the buffer starts small. It grows to a size that stays in the CPU's cache.
const FIRST_READ: usize = 4 << 10;
const FULL_READ: usize = 128 << 10;

pub struct Line<'a> {
    /// Where the line lies in the file, with its ending.
    pub span: Range<u64>,
    /// The line with its ending, or `None` if it is too long to hold.
    raw: Option<&'a [u8]>,
}

impl<'a> Line<'a> {
    /// The line without its ending or a byte order mark, or `None` if it is longer than [`MAX_LINE_BYTES`].
    pub fn text(&self) -> Option<&'a [u8]> {
        let raw = self.raw?;
        Some(decode::strip_bom(&raw[..raw.len() - self.ending().len()]))
    }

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
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub offset: u64,
    pub lines_before: u64,
}

pub struct Lines<'a> {
    snapshot: &'a Snapshot,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read from the file and not yet handed out.
    unread: Range<usize>,
    position: Position,
    largest_read: usize,
}

impl<'a> Lines<'a> {
    /// For a hook, where touching the pages of a large buffer costs more than the reads that it saves.
    pub fn frugal(snapshot: &'a Snapshot) -> Self {
        Self {
            largest_read: 4 * FIRST_READ,
            ..Self::new(snapshot)
        }
    }

    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self::starting_at(snapshot, Position::default())
    }

    pub fn starting_at(snapshot: &'a Snapshot, position: Position) -> Self {
        Self {
            snapshot,
            buffer: Vec::new(),
            unread: 0..0,
            position,
            largest_read: FULL_READ,
        }
    }

    /// Starts at `offset`, for a caller that has no use for line numbers.
    pub fn from_offset(snapshot: &'a Snapshot, offset: u64) -> Self {
        Self::starting_at(
            snapshot,
            Position {
                offset,
                lines_before: 0,
            },
        )
    }

    pub fn position(&self) -> Position {
        self.position
    }

    /// The next line and its number.
    pub fn next(&mut self) -> Result<Option<(u64, Line<'_>)>> {
        let start = self.position.offset;
        let mut too_long = false;
        let len = loop {
            if let Some(newline) = memchr(b'\n', &self.buffer[self.unread.clone()]) {
                break newline + 1;
            }
            if self.unread.len() > MAX_LINE_BYTES {
                too_long = true;
                self.advance(self.unread.len(), 0);
            }
            if !self.fill()? {
                break self.unread.len();
            }
        };
        if len == 0 && !too_long {
            return Ok(None);
        }
        let raw = self.unread.start..self.unread.start + len;
        self.advance(len, 1);
        let raw = (!too_long && len <= MAX_LINE_BYTES).then(|| &self.buffer[raw]);
        Ok(Some((
            self.position.lines_before,
            Line {
                span: start..self.position.offset,
                raw,
            },
        )))
    }

    /// Skips lines in which `find` finds nothing. It gets many lines at once, and returns an index into them.
    ///
    /// This may stop early, so the next line is only a candidate.
    pub fn skip_until(
        &mut self,
        mut find: impl FnMut(&[u8], Position) -> Option<usize>,
    ) -> Result<()> {
        loop {
            let unread = &self.buffer[self.unread.clone()];
            let found = find(unread, self.position);
            let skipped =
                memrchr(b'\n', &unread[..found.unwrap_or(unread.len())]).map_or(0, |at| at + 1);
            self.advance(skipped, count_newlines(&unread[..skipped]));
            if found.is_some() || self.unread.len() > FULL_READ || !self.fill()? {
                return Ok(());
            }
        }
    }

    /// Moves on until `count` lines lie behind, or to the end.
    pub fn skip_lines(&mut self, count: u64) -> Result<()> {
        while self.position.lines_before < count {
            self.skip_until(|bytes, at| {
                (at.lines_before + count_newlines(bytes) >= count).then_some(0)
            })?;
            // The goal is within a buffer's reach, so counting again for each line would be waste.
            let goal = self.position.offset + self.unread.len().max(1) as u64;
            while self.position.lines_before < count && self.position.offset < goal {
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

    /// Reads more, and says whether there was more.
    fn fill(&mut self) -> Result<bool> {
        let kept = self.unread.len();
        let offset = self.position.offset + kept as u64;
        if offset >= self.snapshot.len() {
            return Ok(false);
        }
        self.buffer.copy_within(self.unread.clone(), 0);
        let size = kept + (self.buffer.len() * 2).clamp(FIRST_READ, self.largest_read);
        if self.buffer.len() < size {
            self.buffer.resize(size, 0);
        }
        let read = self
            .snapshot
            .read_at(&mut self.buffer[kept..size], offset)?;
        self.unread = 0..kept + read;
        Ok(read > 0)
    }
}

fn count_newlines(bytes: &[u8]) -> u64 {
    memchr_iter(b'\n', bytes).count() as u64
}

/// The position of the line that starts at `offset`.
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
    /// The bytes of the file from `window_start` on.
    window: Vec<u8>,
    window_start: u64,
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
            window: Vec::new(),
            window_start: snapshot.len(),
            end: snapshot.len(),
            floor,
        }
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>> {
        if self.end <= self.floor {
            return Ok(None);
        }
        // The line's own newline is its last byte, so the search starts before that.
        let mut searched = self.end - 1;
        let start = loop {
            let before = searched.saturating_sub(self.window_start) as usize;
            if let Some(newline) = memrchr(b'\n', &self.window[..before]) {
                break self.window_start + newline as u64 + 1;
            }
            if self.window_start <= self.floor {
                break self.floor;
            }
            searched = searched.min(self.window_start);
            let size = (self.window.len() * 2).clamp(FIRST_READ, FULL_READ) as u64;
            self.load(self.window_start.saturating_sub(size).max(self.floor)..self.window_start)?;
        };
        let span = start..std::mem::replace(&mut self.end, start);
        if span.end - span.start > MAX_LINE_BYTES as u64 {
            return Ok(Some(Line { span, raw: None }));
        }
        if span.end > self.window_start + self.window.len() as u64 {
            self.load(self.window_start..span.end)?;
        }
        let raw = &self.window
            [(span.start - self.window_start) as usize..(span.end - self.window_start) as usize];
        Ok(Some(Line {
            span,
            raw: Some(raw),
        }))
    }

    fn load(&mut self, range: Range<u64>) -> Result<()> {
        self.window.resize((range.end - range.start) as usize, 0);
        let read = self.snapshot.read_at(&mut self.window, range.start)?;
        // What another program has cut off meanwhile reads as padding.
        self.window[read..].fill(b' ');
        self.window_start = range.start;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Line lengths around every buffer size, and one past the limit.
    fn sample(last_ending: &str) -> (tempfile::NamedTempFile, Vec<Option<usize>>) {
        let mut lengths = vec![
            0,
            1,
            FIRST_READ - 1,
            FIRST_READ,
            0,
            FULL_READ,
            3 * FULL_READ,
            MAX_LINE_BYTES + 5,
        ];
        lengths.extend((0..3000).map(|n| n % 200 + 1));
        let text = lengths
            .iter()
            .map(|&len| "x".repeat(len))
            .collect::<Vec<_>>()
            .join("\n")
            + last_ending;
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        (
            file,
            lengths
                .into_iter()
                .map(|len| (len < MAX_LINE_BYTES).then_some(len))
                .collect(),
        )
    }

    #[test]
    fn both_directions_and_skipping_agree() {
        for last_ending in ["", "\n", "\r\n"] {
            let (file, expected) = sample(last_ending);
            let snapshot = Snapshot::unlocked(file.path()).unwrap().unwrap();
            let (mut forwards, mut backwards) = (Vec::new(), Vec::new());
            let mut lines = Lines::new(&snapshot);
            while let Some((number, line)) = lines.next().unwrap() {
                forwards.push((line.text().map(<[u8]>::len), line.span));
                assert_eq!(number, forwards.len() as u64);
            }
            let mut lines = LinesBack::new(&snapshot, 0);
            while let Some(line) = lines.next().unwrap() {
                backwards.push((line.text().map(<[u8]>::len), line.span));
            }
            backwards.reverse();
            assert_eq!(
                forwards.iter().map(|line| line.0).collect::<Vec<_>>(),
                expected
            );
            assert_eq!(forwards, backwards);
            for count in [0, 1, 5, 7, 8, 9, 2000, 3007] {
                let mut lines = Lines::new(&snapshot);
                lines.skip_lines(count).unwrap();
                let offset = forwards[count as usize].1.start;
                assert_eq!(lines.position().offset, offset);
                assert_eq!(position_at(&snapshot, offset).unwrap().lines_before, count);
            }
            let mut lines = Lines::new(&snapshot);
            lines.skip_lines(u64::MAX).unwrap();
            assert_eq!(lines.position().lines_before, expected.len() as u64);
        }
    }
}
