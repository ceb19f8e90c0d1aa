//! What a person who watches a fan-out sees: since when each task has stood as it does, and how
//! the work has gone on.

use std::cmp::Reverse;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::record::Record;
use super::table::StoredEvent;
use super::{Board, Op, Status, Task, TaskId};
use crate::error::Result;
use crate::store::lines::LinesBack;
use crate::text::time::Timestamp;

pub struct TaskCard {
    pub task: Task,
    /// When it was claimed, finished or failed. A renewal does not count as a claim.
    pub since: Option<Timestamp>,
    /// Who held it until the lease ran out, if nothing has happened to it since.
    pub lapsed_holder: Option<String>,
    pub lost_leases: u8,
}

/// How many tasks there were by a certain time.
pub struct Milestone {
    pub time: Timestamp,
    pub count: u64,
}

/// Each list is in the order of time.
pub struct Progress {
    pub added: Vec<Milestone>,
    /// The tasks that are done or have failed.
    pub ended: Vec<Milestone>,
    pub done: Vec<Milestone>,
}

impl Board<'_> {
    /// Up to `count` of the tasks with a status, after the first `skip`. Of those that are done the
    /// latest come first, and of the others the oldest.
    pub fn cards(&self, status: Status, skip: usize, count: usize) -> Result<Vec<TaskCard>> {
        let mut records = Vec::new();
        for record in self.records() {
            if self.status(&record)? == status {
                records.push(record);
            }
        }
        if status == Status::Done {
            records.sort_unstable_by_key(|record| Reverse(record.changed_at));
        }

        let mut cards = Vec::new();
        let mut renewed = Vec::new();
        for record in records.into_iter().skip(skip).take(count) {
            let mut card = TaskCard {
                task: self.task(&record)?,
                since: None,
                lapsed_holder: None,
                lost_leases: self.lost_leases(&record),
            };
            match StoredEvent::at(self.file, record.changed_at)? {
                Some(change) if self.has_lapsed(&record) => {
                    card.since = Some(record.until.timestamp());
                    card.lapsed_holder = Some(change.entry.agent.into_owned());
                }
                Some(change) if change.event.op == Op::Renew => renewed.push(record),
                Some(change) => card.since = Some(change.entry.time()),
                None => {}
            }
            cards.push(card);
        }
        let claim_times = self.claim_times(&renewed)?;
        for card in &mut cards {
            if let Some(&time) = claim_times.get(&card.task.id) {
                card.since = Some(time);
            }
        }
        Ok(cards)
    }

    /// When each of these tasks was last claimed. The index knows only of the last renewal, so the
    /// shard is read backwards as far as the earliest of the claims.
    fn claim_times(&self, records: &[Record]) -> Result<FxHashMap<TaskId, Timestamp>> {
        let mut times = FxHashMap::default();
        let Some(floor) = records.iter().filter_map(|record| record.added_at).min() else {
            return Ok(times);
        };
        let claim = memmem::Finder::new("\"claim\"");
        let mut lines = LinesBack::new(self.file, floor);
        while times.len() < records.len()
            && let Some(line) = lines.next()?
        {
            if let Some(text) = line.text()
                && claim.find(text).is_some()
                && let Some(stored) = StoredEvent::parse(text)
                && stored.event.op == Op::Claim
                && records.iter().any(|record| record.id == stored.event.id)
            {
                times.entry(stored.event.id).or_insert(stored.entry.time());
            }
        }
        Ok(times)
    }

    /// Each list has about `max_milestones` at most, so that only so many entries are read.
    pub fn progress(&self, max_milestones: usize) -> Result<Progress> {
        let mut added = Vec::new();
        let mut ended = Vec::new();
        let mut done = Vec::new();
        for record in self.records() {
            added.push(record.added_at);
            match self.status(&record)? {
                Status::Done => {
                    ended.push(record.changed_at);
                    done.push(record.changed_at);
                }
                Status::Failed => ended.push(record.changed_at),
                _ => {}
            }
        }
        Ok(Progress {
            added: self.milestones(added, max_milestones)?,
            ended: self.milestones(ended, max_milestones)?,
            done: self.milestones(done, max_milestones)?,
        })
    }

    /// Counts the entries at these offsets over time, by reading an even sample of them.
    fn milestones(&self, mut offsets: Vec<Option<u64>>, max: usize) -> Result<Vec<Milestone>> {
        offsets.sort_unstable();
        let step = offsets.len().div_ceil(max);
        let mut counts = Vec::new();
        let mut times = Vec::new();
        for (index, &offset) in offsets.iter().enumerate() {
            let is_sampled = index % step == 0 || index + 1 == offsets.len();
            if is_sampled && let Some(stored) = StoredEvent::at(self.file, offset)? {
                counts.push(index as u64 + 1);
                times.push(stored.entry.time());
            }
        }
        // Entries that came from another clone may lie out of the order of time.
        times.sort_unstable();
        let pairs = times.into_iter().zip(counts);
        Ok(pairs
            .map(|(time, count)| Milestone { time, count })
            .collect())
    }
}
