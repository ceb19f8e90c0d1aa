//! Changing tasks. Each change reads the board and appends under one lock, so however many workers
//! race, a task has one holder.

mod add;
mod claim;
mod finish;

use std::time::Duration;

pub use add::NewTasks;
pub use claim::Claim;
pub use finish::Change;

use super::event::{self, Event, TASK};
use super::record::Record;
use super::{Board, Moment, TaskId, table};
use crate::error::{Error, Result};
use crate::shard::{Entry, Shard};
use crate::store::lock::{Durability, WriteLock};
use crate::text::safe;

/// How much of an unknown id an error repeats.
const MAX_QUOTED_ID_BYTES: usize = 60;

/// The tasks of one shard.
pub struct Tasks<'a> {
    shard: &'a Shard<'a>,
    clock: &'a dyn Fn() -> Moment,
}

/// The lines that a change adds to the shard.
struct NewLines {
    bytes: Vec<u8>,
    now: Moment,
}

impl NewLines {
    fn add_plain(&mut self, agent: &str, message: String) -> Result<()> {
        self.add(Entry {
            agent: agent.into(),
            msg: message.into(),
            ..Entry::default()
        })
    }

    fn add_event(
        &mut self,
        agent: &str,
        event: &Event,
        label: Option<&str>,
        words: &str,
    ) -> Result<()> {
        let field = serde_json::value::to_raw_value(event).expect("an event serializes");
        self.add(Entry {
            agent: agent.into(),
            msg: event::message(event.op.verb(), event.id, label, words).into(),
            other: vec![(TASK.to_owned(), field)],
            ..Entry::default()
        })
    }

    fn add(&mut self, mut entry: Entry<'_>) -> Result<()> {
        entry.ts = self.now.timestamp();
        self.bytes.extend(entry.encode()?);
        self.bytes.push(b'\n');
        Ok(())
    }
}

impl<'a> Tasks<'a> {
    pub fn new(shard: &'a Shard<'a>, clock: &'a dyn Fn() -> Moment) -> Self {
        Self { shard, clock }
    }

    /// Lets `decide` look at the locked shard's tasks, and appends the lines that it adds.
    fn change<T>(
        &self,
        mut lock: WriteLock,
        decide: impl FnOnce(&Board<'_>, &mut NewLines) -> Result<T>,
    ) -> Result<T> {
        let saved = self.shard.saved_index(table::INDEX, lock.contents());
        let mut board = Board::new(lock.contents(), saved, Moment::default())?;
        // Building an index anew can take longer than a short lease, so the clock is read after it.
        board.now = (self.clock)();
        let mut lines = NewLines {
            bytes: Vec::new(),
            now: board.now,
        };
        let outcome = decide(&board, &mut lines)?;
        drop(board);
        if !lines.bytes.is_empty() {
            self.shard.keeping_lineage(&mut lock, |lock| {
                lock.append(&lines.bytes, Durability::Cached)
            })?;
        }
        Ok(outcome)
    }

    /// The task that `typed` names. That may also be the whole line that a claim printed.
    fn find(&self, board: &Board<'_>, typed: &str) -> Result<Record> {
        let first_word = typed.split_whitespace().next().unwrap_or_default();
        let id = first_word.parse::<TaskId>().ok();
        id.and_then(|id| board.find(id))
            .ok_or_else(|| self.no_such_task(typed))
    }

    fn no_such_task(&self, typed: &str) -> Error {
        let typed = safe::quoted(typed, MAX_QUOTED_ID_BYTES);
        let list = self.shard.command("task list", "");
        Error::not_found(format!(
            "{} has no task with the id {typed}",
            self.shard.label()
        ))
        .with_flag_hint(format!("`{list}` prints the ids"))
        .with_tool_hint("the action `tasks` gives the ids")
    }
}

/// The next change to a task, which counts rather than all that its writer has seen.
fn next_event(board: &Board<'_>, record: &Record, op: event::Op) -> Event {
    Event {
        step: record.step.saturating_add(1),
        lost: board.lost_leases(record),
        ..Event::new(op, record.id)
    }
}

/// Gives an event a lease that begins now.
fn grant_lease(event: &mut Event, lease: Duration, now: Moment) -> Result<()> {
    event.lease_milliseconds = u64::try_from(lease.as_millis()).unwrap_or(u64::MAX);
    if event.lease_milliseconds == 0 {
        return Err(Error::invalid("a lease must be longer than 0")
            .with_hint("give it more time than the task takes, such as 15m"));
    }
    event.until = now.plus(lease);
    Ok(())
}
