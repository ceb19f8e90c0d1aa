//! The index behind `shards`: how many entries there are, and where the damaged lines lie.

use serde::{Deserialize, Serialize};

use super::Index;
use crate::error::Result;
use crate::shard::Entry;
use crate::store::lines::{Lines, Position};
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;

/// The places of more damaged lines than this are not kept, so that the index stays small.
const MAX_DAMAGED_LINES: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub struct Counts {
    pub entries: u64,
    /// The time of the last entry.
    pub last: Option<Timestamp>,
    damaged: Vec<Position>,
}

impl Counts {
    /// Where the damaged lines start, or `None` if there are too many to know.
    pub fn damaged_lines(&self) -> Option<&[Position]> {
        (self.damaged.len() <= MAX_DAMAGED_LINES).then_some(&self.damaged)
    }
}

impl Index for Counts {
    const NAME: &'static str = "counts";

    fn catch_up(&mut self, file: &Snapshot, start: Position) -> Result<Position> {
        let mut lines = Lines::starting_at(file, start);
        while let Some((number, line)) = lines.next()? {
            if let Ok(entry) = Entry::parse(line.text()) {
                self.entries += 1;
                self.last = Some(entry.time());
            } else if !line.is_blank() && self.damaged.len() <= MAX_DAMAGED_LINES {
                self.damaged.push(Position::of(number, &line));
            }
        }
        Ok(lines.position())
    }
}
