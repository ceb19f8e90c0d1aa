//! Tasks: pieces of work in a shard, which workers claim for the length of a lease.
//!
//! A task and each change to it is an ordinary entry with an extra field (`event`). `table` adds
//! those up, `board` says what that means at a given moment, and `changes` appends new ones.
//!
//! Invariant: a task's state depends on which entries the shard has, and not on their order. Clones
//! order their lines differently, and must still agree on who holds what.
//!
//! Leases are judged by the clock at the moment when the shard's lock is held. A time from the
//! start of the command could be as old as its wait for that lock.

mod board;
mod cards;
mod changes;
mod event;
mod id;
#[cfg(test)]
mod model_tests;
mod moment;
mod record;
mod table;
mod tally;
mod worker;

use std::time::Duration;

pub use board::{Board, Status, Task};
pub use cards::{Milestone, Progress, TaskCard};
pub use changes::{Change, Claim, NewTasks, Tasks};
pub use event::{Event, Op};
pub use id::TaskId;
pub use moment::Moment;
pub use tally::Tally;
pub use worker::Worker;

pub const DEFAULT_LEASE: Duration = Duration::from_secs(15 * 60);

/// A task that has outlasted this many leases is failed, since it may be what kills its workers.
const MAX_LOST_LEASES: u8 = 3;

/// The tasks of a list that has one to a line. Blank lines are none.
pub fn one_to_a_line(list: &str) -> Vec<String> {
    let lines = list.split(['\n', '\r']).map(str::trim);
    let texts = lines.filter(|line| !line.is_empty());
    texts.map(str::to_owned).collect()
}
