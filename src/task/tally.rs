//! How many tasks have each status, and the line that says so.

use std::fmt;

use serde::Serialize;

use super::record::Record;
use super::{Board, Moment, Status, Task};
use crate::error::Result;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    pub done: u64,
    pub failed: u64,
    pub claimed: u64,
    pub open: u64,
    pub blocked: u64,
    /// The claimed task whose lease ends first, which is the likeliest to have a dead worker.
    #[serde(skip)]
    first_to_lapse: Option<Task>,
    /// When that is.
    #[serde(skip)]
    pub next_lapse: Option<Moment>,
}

impl Tally {
    pub fn of(&self, status: Status) -> u64 {
        match status {
            Status::Done => self.done,
            Status::Failed => self.failed,
            Status::Claimed => self.claimed,
            Status::Open => self.open,
            Status::Blocked => self.blocked,
        }
    }

    pub fn total(&self) -> u64 {
        self.done + self.failed + self.claimed + self.open + self.blocked
    }
}

impl Board<'_> {
    pub fn tally(&self) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut first_to_lapse: Option<Record> = None;
        for record in self.records() {
            match self.status(&record)? {
                Status::Done => tally.done += 1,
                Status::Failed => tally.failed += 1,
                Status::Open => tally.open += 1,
                Status::Blocked => tally.blocked += 1,
                Status::Claimed => {
                    tally.claimed += 1;
                    if first_to_lapse.is_none_or(|first| record.until < first.until) {
                        first_to_lapse = Some(record);
                    }
                }
            }
        }
        if let Some(record) = first_to_lapse {
            tally.first_to_lapse = Some(self.task(&record)?);
            tally.next_lapse = Some(record.until);
        }
        Ok(tally)
    }
}

/// Such as `37 done, 1 failed, 2 claimed (item08 by w3, 4m left)`.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let statuses = [
            Status::Done,
            Status::Failed,
            Status::Claimed,
            Status::Open,
            Status::Blocked,
        ];
        let mut parts = Vec::new();
        for status in statuses {
            let count = self.of(status);
            if status == Status::Claimed
                && let Some(task) = &self.first_to_lapse
            {
                parts.push(format!(
                    "{count} {status} ({} {})",
                    task.label(),
                    task.holder()
                ));
            } else if count > 0 {
                parts.push(format!("{count} {status}"));
            }
        }
        if parts.is_empty() {
            return f.write_str("no tasks");
        }
        f.write_str(&parts.join(", "))
    }
}
