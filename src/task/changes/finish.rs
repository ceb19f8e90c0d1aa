//! What a worker does with a task that it has: finishing it, giving it up, or keeping it longer.
//!
//! Only a live claim of another stands in the way. So a worker whose lease has run out may still
//! finish, as long as nobody has taken the task over.

use std::time::Duration;

use memchr::memmem;

use super::{NewLines, Tasks, grant_lease, next_event};
use crate::error::{Error, Result};
use crate::store::check_size;
use crate::store::lines::Lines;
use crate::task::event::{self, Op};
use crate::task::record::{Phase, Record};
use crate::task::table::StoredEvent;
use crate::task::{Board, DEFAULT_LEASE, Status, Task, Worker};
use crate::text::safe;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Done,
    Fail,
    Release,
    /// Without a length, the new lease is as long as the last one.
    Renew(Option<Duration>),
}

impl Change {
    fn op(self) -> Op {
        match self {
            Self::Done => Op::Done,
            Self::Fail => Op::Fail,
            Self::Release => Op::Release,
            Self::Renew(_) => Op::Renew,
        }
    }
}

pub struct Changed {
    /// The task as it was before.
    pub task: Task,
    /// Whether it was so already, and nothing had to change.
    pub is_repeat: bool,
    pub op: Op,
}

/// One change, and all that decides whether it may be made.
struct Attempt<'a> {
    board: &'a Board<'a>,
    record: Record,
    task: Task,
    /// The change that counts so far.
    latest: Option<StoredEvent>,
    change: Change,
    worker: &'a Worker,
    words: &'a str,
}

enum Ruling {
    Allowed,
    /// The worker has made this change before, with these words.
    Repeat(String),
    Refused,
}

impl Tasks<'_> {
    /// Makes a change to the task with that id. `words` are its result or its reason, if any.
    pub fn apply(&self, id: &str, change: Change, worker: &Worker, words: &str) -> Result<Changed> {
        check_size("result", words.len())?;
        let Some(lock) = self.shard.lock_if_there()? else {
            return Err(self.no_such_task(id));
        };
        // A refusal is passed on inside, because the late result that goes with it must be written.
        self.change(lock, |board, lines| {
            let record = self.find(board, id)?;
            let attempt = Attempt {
                board,
                task: board.task(&record)?,
                latest: StoredEvent::at(board.file, record.changed_at)?,
                record,
                change,
                worker,
                words,
            };
            attempt.make(lines)
        })?
    }
}

impl Attempt<'_> {
    fn make(self, lines: &mut NewLines) -> Result<Result<Changed>> {
        let ruling = self.rule()?;
        match &ruling {
            Ruling::Allowed => self.add_event(lines)?,
            Ruling::Repeat(earlier_words) if earlier_words == self.words => {}
            Ruling::Repeat(_) => self.keep_words("another result for", lines)?,
            Ruling::Refused => {
                self.keep_words("late result for", lines)?;
                return Ok(Err(self.refusal()));
            }
        }
        Ok(Ok(Changed {
            task: self.task,
            is_repeat: matches!(ruling, Ruling::Repeat(_)),
            op: self.change.op(),
        }))
    }

    fn rule(&self) -> Result<Ruling> {
        let is_own = self.own_latest().is_some();
        let is_marked_failed = self.record.phase == Phase::Failed;
        let earlier_words = self.task.result.clone().unwrap_or_default();
        Ok(match (self.change, self.task.status) {
            (Change::Done, Status::Done) => match self.own_result()? {
                Some(words) => Ruling::Repeat(words),
                None => Ruling::Refused,
            },
            (_, Status::Done) => Ruling::Refused,
            (_, Status::Claimed) if !is_own => Ruling::Refused,
            (Change::Renew(_), _) if !is_own || self.record.phase != Phase::Claimed => {
                Ruling::Refused
            }
            (Change::Fail, _) if is_marked_failed => Ruling::Repeat(earlier_words),
            (Change::Release, _) if self.record.phase == Phase::Unclaimed => {
                Ruling::Repeat(self.words.to_owned())
            }
            _ => Ruling::Allowed,
        })
    }

    fn own_latest(&self) -> Option<&StoredEvent> {
        let latest = self.latest.as_ref()?;
        self.worker.may_have_written(latest).then_some(latest)
    }

    /// What this worker said when it finished the task, if it did.
    fn own_result(&self) -> Result<Option<String>> {
        if self.own_latest().is_some() {
            return Ok(Some(self.task.result.clone().unwrap_or_default()));
        }
        // Another clone may have done the task too, and its entry may be the one that counts.
        let id = self.record.id.to_string();
        let finder = memmem::Finder::new(&id);
        let mut lines = Lines::new(self.board.file);
        loop {
            lines.skip_until(|bytes, _| finder.find(bytes))?;
            let Some((_, line)) = lines.next()? else {
                return Ok(None);
            };
            if let Some(stored) = line.text().and_then(StoredEvent::parse)
                && stored.event.id == self.record.id
                && stored.event.op == Op::Done
                && self.worker.may_have_written(&stored)
            {
                return Ok(Some(stored.event.words(&stored.entry.msg).to_owned()));
            }
        }
    }

    fn add_event(&self, lines: &mut NewLines) -> Result<()> {
        let mut event = next_event(self.board, &self.record, self.change.op());
        self.worker.sign(&mut event);
        let mut agent = self.worker.name();
        let mut last_lease = DEFAULT_LEASE;
        if let Some(claim) = self.own_latest()
            && self.record.phase == Phase::Claimed
        {
            // The holder is alive after all, so its lease does not count as lost.
            event.lost = self.record.lost;
            agent = claim.entry.agent.to_string();
            last_lease = Duration::from_millis(claim.event.lease_milliseconds);
            // A renewal may come from a helper of the holder's, which must not pass for it later.
            if claim.event.unnamed {
                event.unnamed = true;
                event.process.clone_from(&claim.event.process);
                event.session.clone_from(&claim.event.session);
            }
        }
        match self.change {
            Change::Renew(lease) => {
                grant_lease(&mut event, lease.unwrap_or(last_lease), self.board.now)?;
            }
            // Whoever reopens a failed task means to give it all its leases again.
            Change::Release if self.task.status == Status::Failed => event.lost = 0,
            _ => {}
        }
        lines.add_event(&agent, &event, Some(&self.task.label()), self.words)
    }

    fn has_result(&self) -> bool {
        matches!(self.change, Change::Done | Change::Fail) && !self.words.is_empty()
    }

    /// Keeps a result that changes nothing as a plain entry, since work went into it.
    fn keep_words(&self, verb: &str, lines: &mut NewLines) -> Result<()> {
        if !self.has_result() {
            return Ok(());
        }
        let label = self.task.label();
        let message = event::message(verb, self.task.id, Some(&label), self.words);
        lines.add_plain(&self.worker.name(), message)
    }

    fn refusal(&self) -> Error {
        let task = &self.task;
        let mut message = format!("task {} ({}) is {}", task.id, task.label(), task.standing());
        if self.has_result() {
            message += "; your result was kept as a plain entry";
        }
        let error = Error::new(message);
        match (task.status, &task.agent) {
            (Status::Claimed, Some(holder)) => {
                let holder = safe::one_line(holder);
                let advice = "it is not yours, or your lease ran out; claim another task";
                let flag = format!("-agent={}", safe::shell_word(&holder));
                error
                    .with_flag_hint(format!("{advice}, or pass {flag} to act for its holder"))
                    .with_tool_hint(format!("{advice}, or give its holder as agent"))
            }
            (Status::Done, _) => error.with_hint("go on with another task"),
            _ => error.with_hint("only its holder can renew it; claim it first"),
        }
    }
}
