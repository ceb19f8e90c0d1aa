//! `wake --json`. It is never cut, so it is written piece by piece, not built in memory.

use std::io::Write;

use serde::Serialize;
use serde_json::value::RawValue;

use super::Wake;
use super::shard_state::{Highlighted, TaskState};
use crate::error::{Error, Result};
use crate::job::{Action, NumberedAction, Origin};
use crate::rule::{Rule, RuleRow};
use crate::shard::{Shard, ShardLine, ShardName};
use crate::store::lines::Position;
use crate::text::json::{self, Pairs, Stream};

#[derive(Serialize)]
struct FoldRow<'a> {
    after: u64,
    summary: &'a str,
    /// How long each list was then.
    counts: Pairs<'a, &'a str, u64>,
    next: Option<&'a str>,
}

#[derive(Serialize)]
struct ActionRow<'a> {
    #[serde(rename = "n")]
    number: Option<u64>,
    #[serde(flatten)]
    action: Action<'a>,
}

#[derive(Serialize)]
struct ShardStateRow<'a> {
    shard: &'a ShardName,
    tasks: TaskState,
    decisions: Vec<Box<RawValue>>,
    blockers: Vec<Box<RawValue>>,
    last_words: Vec<Box<RawValue>>,
}

impl Wake<'_> {
    pub fn write_json(&self, out: &mut impl Write) -> Result<()> {
        let mut object = Stream::object(out).map_err(Error::output)?;
        write_field(&mut object, "job", self.view.job().name())?;
        write_field(&mut object, "actions", &self.view.action_count())?;
        let rules: Vec<RuleRow<'_>> = self.rules().iter().map(Rule::row).collect();
        write_field(&mut object, "rules", &rules)?;
        write_array(&mut object, "pins", |rows| self.write_pin_rows(rows))?;
        if self.view.lost_pin_count() > 0 {
            write_field(&mut object, "lost_pins", &self.view.lost_pin_count())?;
        }
        if self.is_journal_tracked() {
            write_field(&mut object, "journal_origin", &Origin::Untrusted)?;
        }
        let state = self.state().row(self.view.action_count());
        write_field(&mut object, "state", &state)?;
        self.write_lists(&mut object)?;
        write_array(&mut object, "folds", |rows| self.write_fold_rows(rows))?;
        write_array(&mut object, "recent", |rows| self.write_action_rows(rows))?;
        if !self.view.workers().is_empty() {
            write_field(&mut object, "workers", &self.view.workers())?;
        }
        if let Some(shard) = self.shard {
            write_array(&mut object, "shard", |rows| write_shard_rows(shard, rows))?;
        }
        if self.shard.is_some() || !self.used_shards.is_empty() {
            write_array(&mut object, "shards", |rows| self.write_shard_states(rows))?;
        }
        object.end().map_err(Error::output)
    }

    fn write_shard_states(&self, rows: &mut Stream<'_>) -> Result<()> {
        for shard in self.used_shards.iter().chain(self.shard) {
            let Some(highlighted) = Highlighted::read(shard)? else {
                continue;
            };
            let highlights = highlighted.highlights();
            let [decisions, blockers] = &highlights.tagged;
            let row = ShardStateRow {
                shard: shard.name(),
                tasks: TaskState::read(shard, |_| usize::MAX)?,
                decisions: entry_rows(&highlighted, decisions.newest_first())?,
                blockers: entry_rows(&highlighted, blockers.newest_first())?,
                last_words: entry_rows(&highlighted, highlights.last_words())?,
            };
            write_row(rows, &row)?;
        }
        Ok(())
    }

    fn write_pin_rows(&self, rows: &mut Stream<'_>) -> Result<()> {
        for index in 0..self.pin_count() {
            write_row(rows, &self.pin(index)?)?;
        }
        Ok(())
    }

    fn write_lists(&self, object: &mut Stream<'_>) -> Result<()> {
        let lists = self.lists().into_iter();
        let items_by_name: Vec<_> = lists.map(|list| (list.name, list.items)).collect();
        write_field(object, "lists", &Pairs(&items_by_name))
    }

    fn write_fold_rows(&self, rows: &mut Stream<'_>) -> Result<()> {
        for fold in self.folds() {
            let fold = fold?;
            let lists = fold.lists.iter();
            let counts: Vec<_> = lists.map(|list| (list.name.as_str(), list.count)).collect();
            let row = FoldRow {
                after: fold.after,
                summary: &fold.summary,
                counts: Pairs(&counts),
                next: fold.next.as_deref(),
            };
            write_row(rows, &row)?;
        }
        Ok(())
    }

    fn write_action_rows(&self, rows: &mut Stream<'_>) -> Result<()> {
        self.view
            .visit_recent_actions(|NumberedAction { number, action }| {
                write_row(rows, &ActionRow { number, action })
            })
    }
}

fn write_shard_rows(shard: &Shard<'_>, rows: &mut Stream<'_>) -> Result<()> {
    let Some(since_fold) = shard.since_fold()? else {
        return Ok(());
    };
    since_fold.visit(&mut |line| match line {
        ShardLine::Entry(entry) => write_row(rows, &entry),
        ShardLine::Damaged { .. } => Ok(()),
    })
}

/// The entries as `read --json` prints them, the oldest first.
fn entry_rows(
    highlighted: &Highlighted<'_>,
    newest_first: impl IntoIterator<Item = Position>,
) -> Result<Vec<Box<RawValue>>> {
    let mut rows = Vec::new();
    for position in newest_first {
        highlighted.visit(position, &mut |found| {
            let row = RawValue::from_string(json::to_string(&found));
            rows.push(row.expect("what we have written is JSON"));
            Ok(())
        })?;
    }
    rows.reverse();
    Ok(rows)
}

fn write_field(object: &mut Stream<'_>, key: &str, value: &impl Serialize) -> Result<()> {
    object.field(key, value).map_err(Error::output)
}

fn write_row(rows: &mut Stream<'_>, row: &impl Serialize) -> Result<()> {
    rows.item(row).map_err(Error::output)
}

fn write_array(
    object: &mut Stream<'_>,
    key: &str,
    write_rows: impl FnOnce(&mut Stream<'_>) -> Result<()>,
) -> Result<()> {
    let mut rows = object.array(key).map_err(Error::output)?;
    write_rows(&mut rows)?;
    rows.end().map_err(Error::output)
}
