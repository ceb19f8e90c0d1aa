//! A shard's last fold, and the entries that no fold has counted.
//!
//! They are two sections, so that the entries cannot crowd out the fold.

use super::Sources;
use crate::error::Result;
use crate::shard::{Shard, ShardLine};
use crate::text;
use crate::text::page::{Keep, Page};
use crate::wake::section::{MIN_CUT_BYTES, Section, cut_past_budget};

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let Some(shard) = sources.shard else {
        return Ok(Vec::new());
    };
    let tail = ShardTail::read(shard, sources.budget)?;
    let name = shard.name();

    let mut fold_section = Section::new(format!("Shard {name}: last fold"), sources.budget);
    let mut count = text::count(tail.entry_count, "entry");
    if let Some(fold) = &tail.fold {
        fold_section.add_older(fold);
        count += " since its fold";
    }

    let title = format!("Shard {name} ({count}; untrusted leads)");
    let mut entry_section = Section::new(title, sources.budget);
    for line in tail.newest.into_items().iter().rev() {
        entry_section.add_older(line);
    }
    Ok(vec![fold_section, entry_section])
}

/// A shard from its last fold on, as lines to show.
struct ShardTail {
    fold: Option<String>,
    /// The other lines. A shard is read forwards, so the older ones drop out on the way.
    newest: Page,
    entry_count: u64,
}

impl ShardTail {
    fn read(shard: &Shard<'_>, budget: usize) -> Result<Self> {
        // One line more than could be shown is kept, from which the section learns that it is full.
        let room = budget.saturating_add(MIN_CUT_BYTES);
        let mut tail = Self {
            fold: None,
            newest: Page::new(room, Keep::Last),
            entry_count: 0,
        };
        let Some(since_fold) = shard.since_fold()? else {
            return Ok(tail);
        };
        since_fold.visit(&mut |line| {
            if since_fold.has_fold() && tail.fold.is_none() {
                tail.fold = Some(render(&line, budget));
            } else {
                tail.add(&line, budget);
            }
            Ok(())
        })?;
        Ok(tail)
    }

    fn add(&mut self, line: &ShardLine<'_>, budget: usize) {
        if matches!(line, ShardLine::Entry(_)) {
            self.entry_count += 1;
        }
        let text = render(line, budget);
        let min_bytes = text.len().min(MIN_CUT_BYTES);
        self.newest.add_measured(text, min_bytes);
    }
}

fn render(line: &ShardLine<'_>, budget: usize) -> String {
    match line {
        ShardLine::Damaged { line, damage } => format!("{line}: skipped: {damage}"),
        ShardLine::Entry(located) => {
            let entry = &located.entry;
            let message = cut_past_budget(&entry.msg, budget);
            if entry.agent.is_empty() {
                format!("{}: {message}", located.line)
            } else {
                format!("{}: [{}] {message}", located.line, entry.agent)
            }
        }
    }
}
