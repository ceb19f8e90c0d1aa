//! Printing the entries of shards, and warning of the lines that are none.

use std::io::{self, Write};
use std::ops::ControlFlow;

use serde::Serialize;

use super::ui::Ui;
use crate::error::{Error, Result};
use crate::ops::Reporter;
use crate::ops::shard_reader::NewEntryVisitor;
use crate::ops::shards::{self, ShardVisitor};
use crate::shard::{EntryId, EntryRef, Shard, ShardLine, ShardName};
use crate::text;

/// After this many warnings about one shard, the rest are only counted.
const MAX_WARNINGS: u64 = 20;

/// What `--json` prints of an entry that was written.
#[derive(Serialize)]
pub struct WrittenEntry<'a> {
    pub shard: &'a ShardName,
    pub id: EntryId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryStyle {
    Json,
    /// `3: {"ts":…}`
    Numbered,
    /// `auth:3: {"ts":…}`
    Named,
}

impl EntryStyle {
    /// This style, unless `--json` was given.
    pub fn unless_json(self, json: bool) -> Self {
        if json { Self::Json } else { self }
    }

    fn print(self, entry: &EntryRef<'_>, ui: &mut Ui) -> Result<()> {
        if self == Self::Json {
            return ui.json(entry);
        }
        self.write_plain(entry, ui.out()).map_err(Error::output)
    }

    fn write_plain(self, entry: &EntryRef<'_>, out: &mut impl Write) -> io::Result<()> {
        if self == Self::Named {
            write!(out, "{}:", entry.shard)?;
        }
        write!(out, "{}: ", entry.line)?;
        entry.write_entry(out)?;
        out.write_all(b"\n")
    }
}

pub struct EntryPrinter<'a> {
    pub ui: &'a mut Ui,
    style: EntryStyle,
    /// How many of the current shard's lines were damaged.
    damaged: u64,
    pub has_printed: bool,
}

impl<'a> EntryPrinter<'a> {
    pub fn new(ui: &'a mut Ui, style: EntryStyle) -> Self {
        Self {
            ui,
            style,
            damaged: 0,
            has_printed: false,
        }
    }
}

impl NewEntryVisitor for EntryPrinter<'_> {
    /// Each entry is written by itself, so that a failure shows just which ones were printed.
    fn deliver(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<ControlFlow<()>> {
        match line {
            ShardLine::Entry(entry) => self.ui.print_now(|ui| self.style.print(&entry, ui))?,
            damaged => self.visit(shard, damaged)?,
        }
        Ok(ControlFlow::Continue(()))
    }
}

impl ShardVisitor for EntryPrinter<'_> {
    fn visit(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<()> {
        match line {
            ShardLine::Entry(entry) => {
                self.has_printed = true;
                self.style.print(&entry, self.ui)
            }
            ShardLine::Damaged { line, damage } => {
                self.damaged += 1;
                if self.damaged <= MAX_WARNINGS {
                    self.warn(shards::damage_warning(shard, line, &damage));
                }
                Ok(())
            }
        }
    }

    fn end_of_shard(&mut self, shard: &Shard<'_>) {
        let damaged = std::mem::take(&mut self.damaged);
        if damaged > MAX_WARNINGS {
            let more = text::count(damaged - MAX_WARNINGS, "more damaged line");
            self.warn(format!(
                "skipped {more} of {}; `ctxlog doctor` lists them",
                shard.label()
            ));
        }
    }
}

impl Reporter for EntryPrinter<'_> {
    fn warn(&mut self, warning: String) {
        self.ui.warn(warning);
    }

    fn fail(&mut self, error: Error) {
        self.ui.fail(error);
    }
}
