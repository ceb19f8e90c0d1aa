//! A shard's tasks as they stand at one moment.

use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

use super::record::{Needs, Phase, Record};
use super::table::{self, StoredEvent, Table};
use super::{MAX_LOST_LEASES, Moment, TaskId, event};
use crate::error::Result;
use crate::shard::{SavedIndex, Shard, WithSavedIndex};
use crate::store::snapshot::Snapshot;
use crate::text::time::{Timestamp, rough};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Open,
    Blocked,
    Claimed,
    Done,
    Failed,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Open => "open",
            Self::Blocked => "blocked",
            Self::Claimed => "claimed",
            Self::Done => "done",
            Self::Failed => "failed",
        })
    }
}

/// A row of `task list`.
#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub id: TaskId,
    pub text: String,
    pub status: Status,
    /// Who holds it, or has finished it.
    pub agent: Option<String>,
    pub result: Option<String>,
    /// The second in which the lease of a claimed task ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<TaskId>,
    /// How long the lease still runs.
    #[serde(skip)]
    seconds_left: i64,
}

impl Task {
    /// The start of its text, which stands for it in messages.
    pub fn label(&self) -> String {
        event::label(&self.text)
    }

    /// Such as `by w3, 4m left`, for a claimed task.
    pub fn holder(&self) -> String {
        let agent = event::label(self.agent.as_deref().unwrap_or_default());
        format!("by {agent}, {} left", rough(self.seconds_left))
    }

    /// Such as `claimed by w3, 4m left` or `done by w1`, for a message about it.
    pub fn standing(&self) -> String {
        match (self.status, &self.agent) {
            (Status::Claimed, _) => format!("claimed {}", self.holder()),
            (Status::Blocked, _) => format!("blocked, as it {}", self.details()),
            (status, Some(agent)) => format!("{status} by {}", event::label(agent)),
            (status, None) => status.to_string(),
        }
    }

    pub(super) fn hand_to(&mut self, agent: String, until: Moment, now: Moment) {
        self.status = Status::Claimed;
        self.agent = Some(agent);
        self.expires = Some(until.timestamp());
        self.seconds_left = until.seconds_after(now);
    }

    /// All that there is to say beside its id, text and status. It is empty for an open task.
    pub fn details(&self) -> String {
        if self.status == Status::Claimed {
            return self.holder();
        }
        if self.status == Status::Blocked {
            let ids: Vec<String> = self.needs.iter().map(TaskId::to_string).collect();
            return format!("needs {}", ids.join(", "));
        }
        match (&self.agent, &self.result) {
            (Some(agent), Some(result)) => format!("by {agent}: {result}"),
            (Some(agent), None) => format!("by {agent}"),
            (None, result) => result.clone().unwrap_or_default(),
        }
    }
}

pub struct Board<'a> {
    pub(super) file: &'a Snapshot,
    pub(super) table: Table<'a>,
    pub(super) now: Moment,
}

impl<'a> Board<'a> {
    /// Has `look` look at the tasks of a shard. Returns `None` if there is no such shard.
    ///
    /// The clock is read after the shard, since a claim may be made while we wait for the lock.
    pub fn read<T>(
        shard: &Shard<'_>,
        clock: impl FnOnce() -> Moment,
        look: impl FnOnce(&Board<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(WithSavedIndex { file, saved }) = shard.with_saved_index(table::INDEX)? else {
            return Ok(None);
        };
        Ok(Some(look(&Board::new(&file, saved, clock())?)?))
    }

    pub(super) fn new(file: &'a Snapshot, saved: SavedIndex<'a>, now: Moment) -> Result<Self> {
        Ok(Self {
            file,
            table: Table::load(file, saved)?,
            now,
        })
    }

    /// The tasks, the oldest first. One whose first entry was deleted is gone, changes and all.
    pub(super) fn records(&self) -> impl Iterator<Item = Record> {
        let records = self.table.records();
        records.filter(|record| record.added_at.is_some())
    }

    pub(super) fn find(&self, id: TaskId) -> Option<Record> {
        let record = self.table.find(id)?;
        record.added_at.is_some().then_some(record)
    }

    /// Visits up to `limit` tasks, the oldest first. With a status, only those that have it.
    pub fn visit(
        &self,
        wanted: Option<Status>,
        limit: usize,
        visit: &mut dyn FnMut(Task) -> Result<()>,
    ) -> Result<()> {
        let mut visited = 0;
        for record in self.records() {
            if visited == limit {
                break;
            }
            let status = self.status(&record)?;
            if wanted.is_none_or(|wanted| wanted == status) {
                visit(self.task(&record)?)?;
                visited += 1;
            }
        }
        Ok(())
    }

    /// Whether the task's last lease has run out, and nothing has happened to it since.
    pub(super) fn has_lapsed(&self, record: &Record) -> bool {
        record.phase == Phase::Claimed && record.until <= self.now
    }

    /// How many of the task's leases have run out, with the present one.
    pub(super) fn lost_leases(&self, record: &Record) -> u8 {
        if self.has_lapsed(record) {
            record.lost.saturating_add(1)
        } else {
            record.lost
        }
    }

    pub(super) fn status(&self, record: &Record) -> Result<Status> {
        Ok(match record.phase {
            Phase::Done => Status::Done,
            Phase::Failed => Status::Failed,
            Phase::Claimed if !self.has_lapsed(record) => Status::Claimed,
            Phase::Claimed if self.lost_leases(record) >= MAX_LOST_LEASES => Status::Failed,
            _ if self.are_needs_done(record)? => Status::Open,
            _ => Status::Blocked,
        })
    }

    fn are_needs_done(&self, record: &Record) -> Result<bool> {
        Ok(match record.needs {
            Needs::None => true,
            Needs::One(only) => self.is_out_of_the_way(only),
            Needs::Several { first } if !self.is_out_of_the_way(first) => false,
            Needs::Several { .. } => {
                let added = StoredEvent::at(self.file, record.added_at)?;
                let needs = added.map(|added| added.event.needs).unwrap_or_default();
                needs.into_iter().all(|need| self.is_out_of_the_way(need))
            }
        })
    }

    /// A task that was deleted can never be done, and must not block the others for good.
    fn is_out_of_the_way(&self, need: TaskId) -> bool {
        let record = self.find(need);
        record.is_none_or(|record| record.phase == Phase::Done)
    }

    pub(super) fn task(&self, record: &Record) -> Result<Task> {
        let mut task = Task {
            id: record.id,
            text: String::new(),
            status: self.status(record)?,
            agent: None,
            result: None,
            expires: None,
            needs: Vec::new(),
            seconds_left: record.until.seconds_after(self.now),
        };
        if let Some(added) = StoredEvent::at(self.file, record.added_at)? {
            task.text = added.event.words(&added.entry.msg).to_owned();
            task.needs = added.event.needs;
        }
        if !matches!(task.status, Status::Open | Status::Blocked)
            && let Some(change) = StoredEvent::at(self.file, record.changed_at)?
        {
            self.add_change(&mut task, record, &change);
        }
        Ok(task)
    }

    fn add_change(&self, task: &mut Task, record: &Record, change: &StoredEvent) {
        if !change.entry.agent.is_empty() {
            task.agent = Some(change.entry.agent.to_string());
        }
        let words = change.event.words(&change.entry.msg);
        if task.status == Status::Claimed {
            task.expires = Some(record.until.timestamp());
        } else if self.has_lapsed(record) {
            task.result = Some(lost_leases_result());
        } else if !words.is_empty() {
            task.result = Some(words.to_owned());
        }
    }
}

/// Why a task failed that nobody gave up on.
pub(super) fn lost_leases_result() -> String {
    format!("{MAX_LOST_LEASES} leases ran out, so it may be what ends its workers")
}
