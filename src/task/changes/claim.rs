//! Claiming a task.

use std::collections::HashSet;
use std::time::Duration;

use super::{NewLines, Tasks, grant_lease, next_event};
use crate::error::Result;
use crate::task::board::lost_leases_result;
use crate::task::event::Op;
use crate::task::record::{Phase, Record};
use crate::task::table::StoredEvent;
use crate::task::{Board, Moment, Status, Task, Worker};

/// How many of the held tasks are read to learn who holds them. No fan-out has more workers.
const MAX_HOLDERS_READ: usize = 1000;

pub enum Claim {
    /// The task is the caller's now.
    Taken(Task),
    /// There is nothing to take.
    Refused {
        reason: String,
        /// When the first of the others' leases ends. Without any, waiting would be of no use.
        next_lapse: Option<Moment>,
    },
}

impl Tasks<'_> {
    /// Claims the task with that id, or else the oldest open one.
    pub fn claim(&self, id: Option<&str>, worker: &Worker, lease: Duration) -> Result<Claim> {
        let Some(lock) = self.shard.lock_if_there()? else {
            if let Some(typed) = id {
                return Err(self.no_such_task(typed));
            }
            return Ok(Claim::Refused {
                reason: format!("there is no shard {}", self.shard.name()),
                next_lapse: None,
            });
        };
        self.change(lock, |board, lines| {
            let Some(typed) = id else {
                return claim_oldest(board, worker, lease, lines);
            };
            let record = self.find(board, typed)?;
            let task = board.task(&record)?;
            if task.status == Status::Open {
                return take(board, &record, worker, lease, lines);
            }
            let mut next_lapse = None;
            if matches!(task.status, Status::Claimed | Status::Blocked) {
                next_lapse = next_lapse_of_others(board, worker)?;
            }
            let reason = format!("{} is {}", task.id, task.standing());
            Ok(Claim::Refused { reason, next_lapse })
        })
    }
}

fn claim_oldest(
    board: &Board<'_>,
    worker: &Worker,
    lease: Duration,
    lines: &mut NewLines,
) -> Result<Claim> {
    for record in board.records().filter(|record| record.phase != Phase::Done) {
        match board.status(&record)? {
            Status::Open => return take(board, &record, worker, lease, lines),
            // It counts as failed already, and this says so to whoever reads the entries.
            Status::Failed if board.has_lapsed(&record) => {
                let event = next_event(board, &record, Op::Fail);
                let label = board.task(&record)?.label();
                lines.add_event("", &event, Some(&label), &lost_leases_result())?;
            }
            _ => {}
        }
    }
    Ok(Claim::Refused {
        reason: board.tally()?.to_string(),
        next_lapse: next_lapse_of_others(board, worker)?,
    })
}

fn take(
    board: &Board<'_>,
    record: &Record,
    worker: &Worker,
    lease: Duration,
    lines: &mut NewLines,
) -> Result<Claim> {
    let mut event = next_event(board, record, Op::Claim);
    grant_lease(&mut event, lease, board.now)?;
    worker.sign(&mut event);
    let agent = holder_name(board, worker)?;

    let mut task = board.task(record)?;
    lines.add_event(&agent, &event, Some(&task.label()), "")?;
    task.hand_to(agent, event.until, board.now);
    Ok(Claim::Taken(task))
}

/// Workers that give no name and share a process, as threads do, are numbered.
fn holder_name(board: &Board<'_>, worker: &Worker) -> Result<String> {
    let plain_name = worker.name();
    if worker.given_name().is_some() {
        return Ok(plain_name);
    }
    let mut taken = HashSet::new();
    let held = board.records().filter(|task| task.phase == Phase::Claimed);
    for record in held.take(MAX_HOLDERS_READ) {
        if let Some(claim) = StoredEvent::at(board.file, record.changed_at)? {
            taken.insert(claim.entry.agent.into_owned());
        }
    }
    let mut name = plain_name.clone();
    let mut number = 1;
    while taken.contains(&name) {
        number += 1;
        name = format!("{plain_name}-{number}");
    }
    Ok(name)
}

/// A worker that waited for its own tasks would wait for nothing but its lease to end.
fn next_lapse_of_others(board: &Board<'_>, worker: &Worker) -> Result<Option<Moment>> {
    let mut held: Vec<Record> = board
        .records()
        .filter(|record| record.phase == Phase::Claimed && !board.has_lapsed(record))
        .collect();
    held.sort_unstable_by_key(|record| record.until);
    for record in held {
        let claim = StoredEvent::at(board.file, record.changed_at)?;
        if !claim.is_some_and(|claim| worker.has_surely_written(&claim)) {
            return Ok(Some(record.until));
        }
    }
    Ok(None)
}
