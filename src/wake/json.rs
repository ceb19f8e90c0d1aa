//! `wake --json`. It is never cut, so it is written piece by piece, not built in memory.

use std::io::Write;

use serde::Serialize;

use super::Wake;
use crate::error::{Error, Result};
use crate::job::Action;
use crate::job::journal::Record;
use crate::shard::{Shard, ShardLine};
use crate::store::lines::Lines;
use crate::text::json::{self, Stream};

#[derive(Serialize)]
struct FoldRow<'a> {
    after: u64,
    summary: &'a str,
    /// How long each list was then.
    counts: json::Pairs<'a, &'a str, u64>,
    next: Option<&'a str>,
}

#[derive(Serialize)]
struct ActionRow<'a> {
    n: Option<u64>,
    #[serde(flatten)]
    action: Action<'a>,
}

impl Wake<'_> {
    pub fn write_json(&self, out: &mut impl Write) -> Result<()> {
        let mut object = Stream::object(out).map_err(Error::output)?;
        object
            .field("job", &self.job.name())
            .map_err(Error::output)?;
        object
            .field("actions", &self.actions)
            .map_err(Error::output)?;
        array(&mut object, "pins", |rows| self.write_pin_rows(rows))?;
        let lists: Vec<_> = self
            .lists()
            .into_iter()
            .map(|list| (list.name, list.items))
            .collect();
        object
            .field("lists", &json::Pairs(&lists))
            .map_err(Error::output)?;
        array(&mut object, "folds", |rows| self.write_fold_rows(rows))?;
        array(&mut object, "recent", |rows| self.write_action_rows(rows))?;
        if !self.workers.is_empty() {
            object
                .field("workers", &self.workers)
                .map_err(Error::output)?;
        }
        if let Some(shard) = self.shard {
            array(&mut object, "shard", |rows| write_shard_rows(shard, rows))?;
        }
        object.end().map_err(Error::output)
    }

    fn write_pin_rows(&self, rows: &mut Stream<'_>) -> Result<()> {
        (0..self.pin_count()).try_for_each(|at| rows.item(&self.pin(at)?).map_err(Error::output))
    }

    fn write_fold_rows(&self, rows: &mut Stream<'_>) -> Result<()> {
        self.folds().try_for_each(|fold| {
            let fold = fold?;
            let counts: Vec<_> = fold
                .lists
                .iter()
                .map(|list| (list.name.as_str(), list.count))
                .collect();
            let counts = json::Pairs(&counts);
            let row = FoldRow {
                after: fold.after,
                summary: &fold.summary,
                counts,
                next: fold.next.as_deref(),
            };
            rows.item(&row).map_err(Error::output)
        })
    }

    fn write_action_rows(&self, rows: &mut Stream<'_>) -> Result<()> {
        let Some(journal) = self.journal() else {
            return Ok(());
        };
        let mut lines = Lines::from_offset(journal.snapshot, self.recent_start());
        while let Some((_, line)) = lines.next()? {
            let written = journal.with_record(&line, |record| match record {
                Record::Action(n, action) => rows.item(&ActionRow { n, action }),
                Record::Fold(_) => Ok(()),
            });
            written.transpose().map_err(Error::output)?;
        }
        Ok(())
    }
}

fn write_shard_rows(shard: &Shard<'_>, rows: &mut Stream<'_>) -> Result<()> {
    let Some(since) = shard.since_fold()? else {
        return Ok(());
    };
    since.visit(&mut |item| match item {
        ShardLine::Entry(found) => rows.item(&found).map_err(Error::output),
        ShardLine::Damaged { .. } => Ok(()),
    })
}

fn array(
    object: &mut Stream<'_>,
    key: &str,
    fill: impl FnOnce(&mut Stream<'_>) -> Result<()>,
) -> Result<()> {
    let mut rows = object.array(key).map_err(Error::output)?;
    fill(&mut rows)?;
    rows.end().map_err(Error::output)
}
