//! The state of the work in a shard, which costs the same to read however long the shard is.

use serde::Serialize;

use super::highlights::Highlights;
use crate::error::Result;
use crate::shard::{EntryRef, Indexed, Shard, ShardLine};
use crate::store::lines::Position;
use crate::task::{Board, Moment, Status, Tally, Task};

/// The statuses of the tasks that are still to be dealt with, the most pressing first.
const UNFINISHED: [Status; 4] = [
    Status::Failed,
    Status::Claimed,
    Status::Open,
    Status::Blocked,
];

/// How a shard's tasks stand.
#[derive(Default, Serialize)]
pub struct TaskState {
    #[serde(flatten)]
    pub tally: Tally,
    /// The most pressing first.
    pub unfinished: Vec<Task>,
}

impl TaskState {
    /// Reads the tally, and of each status that is not `done` the oldest `limit` tasks.
    pub fn read(shard: &Shard<'_>, limit: impl Fn(Status) -> usize) -> Result<Self> {
        let state = Board::read(shard, Moment::now, |board| {
            let mut state = Self {
                tally: board.tally()?,
                unfinished: Vec::new(),
            };
            for status in UNFINISHED {
                let count = limit(status).min(state.tally.of(status) as usize);
                board.visit(Some(status), count, &mut |task| {
                    state.unfinished.push(task);
                    Ok(())
                })?;
            }
            Ok(state)
        })?;
        Ok(state.unwrap_or_default())
    }
}

/// A shard with its highlights.
pub struct Highlighted<'a> {
    shard: &'a Shard<'a>,
    indexed: Indexed<Highlights>,
}

impl<'a> Highlighted<'a> {
    /// Returns `None` if there is no such shard.
    pub fn read(shard: &'a Shard<'a>) -> Result<Option<Self>> {
        Ok(shard.indexed()?.map(|indexed| Self { shard, indexed }))
    }

    pub fn highlights(&self) -> &Highlights {
        &self.indexed.index
    }

    /// Has `visit` look at the entry that a highlight points to.
    pub fn visit(
        &self,
        position: Position,
        visit: &mut dyn FnMut(EntryRef<'_>) -> Result<()>,
    ) -> Result<()> {
        let file = &self.indexed.file;
        self.shard
            .visit_line(file, position, &mut |line| match line {
                ShardLine::Entry(found) => visit(found),
                ShardLine::Damaged { .. } => Ok(()),
            })
    }
}
