//! The index that turns an offset into a line number, and back.

use memchr::memchr_iter;
use serde::{Deserialize, Serialize};

use super::{Index, Indexed};
use crate::error::Result;
use crate::store::lines::{Lines, Position};
use crate::store::snapshot::Snapshot;

/// The shard is cut into blocks of this size, and a question reads at most one of them.
const BLOCK_BYTES: u64 = 64 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct LineNumbers {
    /// For each whole block, how many lines have ended by its end.
    lines_by_end: Vec<u64>,
}

impl LineNumbers {
    /// Where a block starts, which is usually in the middle of a line.
    fn start_of(&self, block: usize) -> Position {
        Position {
            offset: block as u64 * BLOCK_BYTES,
            lines_before: self.lines_by_end[..block].last().copied().unwrap_or(0),
        }
    }

    fn position_at(&self, file: &Snapshot, offset: u64) -> Result<Position> {
        let block = self.lines_by_end.len().min((offset / BLOCK_BYTES) as usize);
        let start = self.start_of(block);
        let newlines = count_newlines(&file.bytes(start.offset..offset)?);
        Ok(Position {
            offset,
            lines_before: start.lines_before + newlines,
        })
    }
}

fn count_newlines(bytes: &[u8]) -> u64 {
    memchr_iter(b'\n', bytes).count() as u64
}

impl Index for LineNumbers {
    const NAME: &'static str = "lines";

    fn catch_up(&mut self, file: &Snapshot, saved_end: Position) -> Result<Position> {
        let whole_blocks = (file.len() / BLOCK_BYTES) as usize;
        // Only a whole block changes the index, so it is not worth saving without a new one.
        if self.lines_by_end.len() >= whole_blocks {
            return Ok(saved_end);
        }
        let mut buffer = vec![0; BLOCK_BYTES as usize];
        for block in self.lines_by_end.len()..whole_blocks {
            let start = self.start_of(block);
            let read = file.read_at(&mut buffer, start.offset)?;
            let newlines = count_newlines(&buffer[..read]);
            self.lines_by_end.push(start.lines_before + newlines);
        }
        self.position_at(file, file.len())
    }
}

impl Indexed<LineNumbers> {
    /// The position of the line that starts at `offset`.
    pub fn position_at(&self, offset: u64) -> Result<Position> {
        self.index.position_at(&self.file, offset)
    }

    /// The position that has `count` lines before it, or the end if there are fewer.
    pub fn position_after(&self, count: u64) -> Result<Position> {
        // The block starts before the end of that line, so the skip ends at the start of one.
        let lines_by_end = &self.index.lines_by_end;
        let block = lines_by_end.partition_point(|&lines| lines < count);
        let mut lines = Lines::starting_at(&self.file, self.index.start_of(block));
        lines.skip_lines(count)?;
        Ok(lines.position())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    #[test]
    fn offsets_and_numbers_agree_with_counting_every_line() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned()).unwrap();
        let shard = store.shard("s").unwrap();
        // Lines end just before, at and after the end of a block, and one spans several.
        let block = BLOCK_BYTES as usize;
        let lengths = [block - 1, 1, 1, block - 2, 1, 3 * block, 7, block - 7, 5];
        let text: String = lengths.map(|length| "x".repeat(length - 1) + "\n").concat();
        std::fs::write(shard.path(), text).unwrap();

        // The second round reads the index that the first one saved.
        for _ in 0..2 {
            let numbered = shard.indexed::<LineNumbers>().unwrap().unwrap();
            let mut offset = 0;
            for (lines_before, length) in (0..).zip(lengths) {
                assert_eq!(
                    numbered.position_at(offset).unwrap().lines_before,
                    lines_before
                );
                assert_eq!(
                    numbered.position_after(lines_before).unwrap().offset,
                    offset
                );
                offset += length as u64;
            }
            assert_eq!(numbered.position_after(99).unwrap().offset, offset);
        }
    }
}
