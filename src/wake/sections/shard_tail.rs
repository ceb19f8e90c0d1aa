//! The entries of a shard that no fold has counted.

use crate::error::Result;
use crate::shard::{EntryRef, Shard, ShardLine};
use crate::text;
use crate::text::page::{Keep, Page};
use crate::wake::highlights::is_task_bookkeeping;
use crate::wake::section::{MIN_CUT_BYTES, Section, cut_past_budget};

/// Lines that take no more than one in this many bytes of a wake-up are hardly ever cut from it.
const SURE_SHARE_DIVISOR: usize = 8;

struct TailLine {
    number: u64,
    text: String,
}

pub struct ShardTail {
    has_fold: bool,
    /// The oldest first.
    newest: Vec<TailLine>,
    entry_count: u64,
    budget: usize,
}

impl ShardTail {
    pub fn read(shard: &Shard<'_>, budget: usize) -> Result<Self> {
        let mut tail = Self {
            has_fold: false,
            newest: Vec::new(),
            entry_count: 0,
            budget,
        };
        let Some(since_fold) = shard.since_fold()? else {
            return Ok(tail);
        };
        // A shard is read forwards, so the older lines drop out on the way. One more than could be
        // shown is kept, from which the section learns that it is full.
        let mut page = Page::new(budget.saturating_add(MIN_CUT_BYTES), Keep::Last);
        since_fold.visit(&mut |line| {
            if since_fold.has_fold() && !tail.has_fold {
                tail.has_fold = true;
            } else if let Some(line) = tail.count_and_render(&line) {
                let min_bytes = line.text.len().min(MIN_CUT_BYTES);
                page.add_measured(line, min_bytes);
            }
            Ok(())
        })?;
        tail.newest = page.into_items();
        Ok(tail)
    }

    fn count_and_render(&mut self, line: &ShardLine<'_>) -> Option<TailLine> {
        match line {
            ShardLine::Damaged { line, damage } => Some(TailLine {
                number: *line,
                text: format!("{line}: skipped: {damage}"),
            }),
            ShardLine::Entry(found) => {
                self.entry_count += 1;
                if is_task_bookkeeping(&found.entry) {
                    return None;
                }
                Some(TailLine {
                    number: found.line,
                    text: render_entry(found, self.budget),
                })
            }
        }
    }

    /// The numbers of the newest lines, which other sections need not repeat.
    pub fn surely_shown(&self) -> Vec<u64> {
        let mut page = Page::new(self.budget / SURE_SHARE_DIVISOR, Keep::First);
        for line in self.newest.iter().rev() {
            if !page.add_measured(line.number, line.text.len()) {
                break;
            }
        }
        page.into_items()
    }

    pub fn into_section(self, shard: &Shard<'_>, budget: usize) -> Section {
        let mut count = text::count(self.entry_count, "entry");
        if self.has_fold {
            count += " since its fold";
        }
        let title = format!("Shard {} ({count}; untrusted leads)", shard.name());
        let mut section = Section::new(title, budget);
        for line in self.newest.iter().rev() {
            section.add_older(&line.text);
        }
        section
    }
}

pub fn render_entry(found: &EntryRef<'_>, budget: usize) -> String {
    let entry = &found.entry;
    let message = cut_past_budget(&entry.msg, budget);
    if entry.agent.is_empty() {
        format!("{}: {message}", found.line)
    } else {
        format!("{}: [{}] {message}", found.line, entry.agent)
    }
}
