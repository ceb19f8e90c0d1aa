//! A shard's tasks, for a person who watches the work.

use std::ops::Range;

use super::{Reporter, shard_pages};
use crate::context::Context;
use crate::error::Result;
use crate::task::{Board, Moment, Progress, Status, Tally, TaskCard};

/// A plot of more steps than these looks no different.
const MAX_MILESTONES: usize = 80;

/// The statuses, with what needs a person first.
pub const BY_URGENCY: [Status; 5] = [
    Status::Failed,
    Status::Claimed,
    Status::Open,
    Status::Blocked,
    Status::Done,
];

pub struct TaskBoard {
    pub tally: Tally,
    /// One for each status that some task has, the most urgent first.
    pub columns: Vec<Column>,
    pub progress: Progress,
}

pub struct Column {
    pub status: Status,
    pub cards: Vec<TaskCard>,
}

#[derive(Default)]
pub struct ListedTasks {
    pub tally: Tally,
    pub cards: Vec<TaskCard>,
}

/// The board, with up to `limit` tasks of each status. A shard without tasks has none.
pub fn board(
    context: &Context<'_>,
    name: &str,
    limit: impl Fn(Status) -> usize,
) -> Result<Option<TaskBoard>> {
    let shard = context.store()?.shard(name)?;
    let board = Board::read(&shard, Moment::now, |board| {
        let tally = board.tally()?;
        if tally.total() == 0 {
            return Ok(None);
        }
        let mut columns = Vec::new();
        for status in BY_URGENCY {
            if tally.of(status) > 0 {
                let cards = board.cards(status, 0, limit(status))?;
                columns.push(Column { status, cards });
            }
        }
        Ok(Some(TaskBoard {
            tally,
            columns,
            progress: board.progress(MAX_MILESTONES)?,
        }))
    })?;
    Ok(board.flatten())
}

/// Some of the tasks that have one status. The shard must exist.
pub fn list(
    context: &Context<'_>,
    name: &str,
    status: Status,
    wanted: Range<usize>,
    reporter: &mut impl Reporter,
) -> Result<ListedTasks> {
    let shard = shard_pages::existing(context, name, reporter)?;
    let listed = Board::read(&shard, Moment::now, |board| {
        Ok(ListedTasks {
            tally: board.tally()?,
            cards: board.cards(status, wanted.start, wanted.len())?,
        })
    })?;
    Ok(listed.unwrap_or_default())
}
