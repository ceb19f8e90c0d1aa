//! Entries and shards as the rows that the tool `shard` answers with.

use std::ops::ControlFlow;

use super::lines::Lines;
use super::tool::{Call, failure_line};
use crate::error::{Error, Result};
use crate::ops::Reporter;
use crate::ops::shard_reader::NewEntryVisitor;
use crate::ops::shards::{self, ShardVisitor};
use crate::shard::{EntryRef, Shard, ShardLine};
use crate::text::page::Keep;
use crate::text::{budget, json};

/// Entries as rows of JSON, with each warning where the entry would have been.
pub struct EntryRows(pub Lines);

impl ShardVisitor for EntryRows {
    fn visit(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<()> {
        match line {
            ShardLine::Entry(entry) => {
                let row = entry_row(entry, shard, self.0.max_line_bytes());
                self.0.add(&row);
            }
            ShardLine::Damaged { line, damage } => {
                self.warn(shards::damage_warning(shard, line, &damage));
            }
        }
        Ok(())
    }
}

impl NewEntryVisitor for EntryRows {
    fn deliver(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<ControlFlow<()>> {
        self.visit(shard, line)?;
        // The page keeps its first lines, so once it has left one out, that was this one.
        if self.0.has_left_out() {
            return Ok(ControlFlow::Break(()));
        }
        Ok(ControlFlow::Continue(()))
    }
}

impl Reporter for EntryRows {
    fn warn(&mut self, warning: String) {
        self.0.add(&format!("warning: {warning}"));
    }

    fn fail(&mut self, error: Error) {
        self.0.add(&failure_line(&error));
    }
}

/// An entry that is too long keeps the start of its message, and says how to get the rest.
fn entry_row(mut found: EntryRef<'_>, shard: &Shard<'_>, max_bytes: usize) -> String {
    let mut row = json::to_string(&found);
    if row.len() <= max_bytes {
        return row;
    }
    let message = std::mem::take(&mut found.entry.msg);
    let command = shard.command("read", &format!("--after {}", found.line - 1));
    found.entry.other.clear();
    found.entry.files.clear();
    // JSON's escapes take room too, so the length that fits is found by trying.
    let mut kept_bytes = message.len().min(max_bytes + 1);
    while row.len() > max_bytes && kept_bytes > 0 {
        kept_bytes = kept_bytes * 3 / 4;
        let start = budget::cut(&message, kept_bytes);
        found.entry.msg = format!("{start} [cut; `{command}` prints all]").into();
        row = json::to_string(&found);
    }
    row
}

pub fn list(call: &mut Call<'_>) -> Result<String> {
    let context = call.context;
    let mut list = ShardList {
        call,
        rows: Vec::new(),
    };
    shards::list(context, &mut list, |list, shard| {
        list.rows.push(json::to_string(&shard));
        Ok(())
    })?;
    // The rows are fitted last, when it is known how much room the warnings take.
    let mut lines = Lines::new(list.call.budget(), Keep::First);
    lines.add_all(list.rows);
    Ok(lines.into_text("no shards", "`ctxlog shards` lists all"))
}

/// A row for each shard. Warnings of damage are kept apart, as one shard may have thousands.
struct ShardList<'a, 'c> {
    call: &'a mut Call<'c>,
    rows: Vec<String>,
}

impl ShardVisitor for ShardList<'_, '_> {
    fn visit(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<()> {
        if let ShardLine::Damaged { line, damage } = line {
            self.warn(shards::damage_warning(shard, line, &damage));
        }
        Ok(())
    }
}

impl Reporter for ShardList<'_, '_> {
    fn warn(&mut self, warning: String) {
        self.call.warn(warning);
    }

    fn fail(&mut self, error: Error) {
        self.rows.push(failure_line(&error));
    }
}
