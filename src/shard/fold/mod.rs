//! Fold entries: what `sleep -shard` appends and `wake -shard` reads from.
//!
//! Invariant: a fold hides only what it counted. Sync, a merge or a recovery can put an entry above
//! a fold that never saw it. So a fold records which entries it counted (`record`), and the others
//! are found (`uncounted`, `backlog`), shown with what followed it, and counted by the next one.

mod backlog;
mod record;
mod uncounted;

use serde::Serialize;
use serde_json::value::RawValue;

use self::record::{COVERS, Coverage, FOLD, FoldCounts, FoldRecord, Mark, counted_name};
use self::uncounted::{LastFold, LineRun};
use super::{Entry, EntryFilter, Shard, ShardLine, Visitor};
use crate::error::Result;
use crate::store::lines::{Lines, Position};
use crate::store::lock::Durability;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;

/// What a job has to say in a fold entry.
pub struct ShardFold<'a> {
    pub job: &'a str,
    pub agent: &'a str,
    pub summary: &'a str,
    pub next: Option<&'a str>,
    pub now: Timestamp,
}

/// A shard's last fold and all that no fold has counted, which is everything if it has none.
pub struct SinceFold<'a> {
    shard: &'a Shard<'a>,
    snapshot: Snapshot,
    last_fold: Option<LastFold>,
}

impl SinceFold<'_> {
    pub fn has_fold(&self) -> bool {
        self.last_fold.is_some()
    }

    /// Visits the fold, if there is one, and then the rest in the file's order.
    pub fn visit(&self, visit: Visitor<'_>) -> Result<()> {
        let last_fold = self.last_fold.as_ref();
        self.shard
            .visit_unfolded(&self.snapshot, last_fold, visit)?;
        Ok(())
    }
}

impl Shard<'_> {
    /// Appends a fold entry, which counts the entries that no fold has counted yet.
    pub fn append_fold(&self, fold: &ShardFold<'_>) -> Result<()> {
        // Counting and appending share one lock, so that each entry is in exactly one fold.
        let mut lock = self.lock_or_create()?;
        let mut counts = FoldCounts {
            job: fold.job.to_owned(),
            ..FoldCounts::default()
        };
        let coverage = self.count_unfolded(lock.contents(), &mut counts)?;

        let mut msg = format!("SLEEP: {}; {}", fold.summary, counts.describe());
        if let Some(next) = fold.next {
            msg += &format!("; next: {next}");
        }
        let entry = Entry {
            ts: fold.now,
            agent: fold.agent.into(),
            msg: msg.into(),
            tags: vec![FOLD.to_owned()],
            files: Vec::new(),
            other: vec![
                (FOLD.to_owned(), field_value(&counts)),
                (COVERS.to_owned(), field_value(&coverage)),
            ],
        };
        let line = entry.encode()?;
        self.keeping_lineage(&mut lock, |lock| {
            lock.append_line(&line, Durability::Synced)
        })
    }

    fn count_unfolded(&self, contents: &Snapshot, counts: &mut FoldCounts) -> Result<Coverage> {
        let mut coverage = Coverage::default();
        coverage.place = uncounted::place_at(contents, contents.len())?;
        let last_fold = self.last_fold(contents)?;
        let end = self.visit_unfolded(contents, last_fold.as_ref(), &mut |line| {
            let ShardLine::Entry(found) = line else {
                return Ok(());
            };
            let mark = Mark::of(found.text());
            if is_fold(&found.entry) {
                coverage.add_fold(mark);
            } else {
                coverage.add_entry(mark, found.entry.time());
                counts.add(&counted_name(&found.entry));
            }
            Ok(())
        })?;
        coverage.lines = end.lines_before;
        Ok(coverage)
    }

    /// Returns `None` if there is no such shard.
    pub fn since_fold(&self) -> Result<Option<SinceFold<'_>>> {
        let Some(numbered) = self.indexed()? else {
            return Ok(None);
        };
        let mut last_fold = self.last_fold(&numbered.file)?;
        if let Some(fold) = &mut last_fold {
            fold.renumber(&numbered)?;
        }
        Ok(Some(SinceFold {
            shard: self,
            last_fold,
            snapshot: numbered.file,
        }))
    }

    /// Visits what [`SinceFold`] stands for, and returns where the snapshot ends.
    fn visit_unfolded(
        &self,
        snapshot: &Snapshot,
        last_fold: Option<&LastFold>,
        visit: Visitor<'_>,
    ) -> Result<Position> {
        let mut rest = Position::default();
        if let Some(fold) = last_fold {
            rest = self.visit_run(snapshot, &fold.line, visit)?;
            for run in &fold.uncounted {
                self.visit_run(snapshot, run, visit)?;
            }
        }
        self.scan(snapshot, rest, &EntryFilter::default(), visit)
    }

    /// Returns where the run ends.
    fn visit_run(
        &self,
        snapshot: &Snapshot,
        run: &LineRun,
        visit: Visitor<'_>,
    ) -> Result<Position> {
        let any_entry = EntryFilter::default();
        let mut lines = Lines::starting_at(snapshot, run.start());
        for _ in 0..run.count {
            if let Some((number, line)) = lines.next()?
                && let Some(decoded) = self.decode_line(number, &line, &any_entry)
            {
                visit(decoded)?;
            }
        }
        Ok(lines.position())
    }
}

pub fn is_fold(entry: &Entry<'_>) -> bool {
    FoldRecord::of(entry).is_some()
}

fn field_value(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("names and numbers serialize")
}
