//! The state of the work in shards: their tasks, what was decided, and each agent's last word. The
//! shard that was asked for also shows the entries that no fold has counted.
//!
//! Each is a section of its own, so that none can crowd out the others.

use super::Sources;
use super::shard_tail::{ShardTail, render_entry};
use crate::error::Result;
use crate::shard::Shard;
use crate::store::lines::Position;
use crate::task::{Status, Task};
use crate::text::{self, quote};
use crate::wake::highlights::LASTING_TAGS;
use crate::wake::section::Section;
use crate::wake::shard_state::{Highlighted, TaskState};

/// One failed task is named for each so many bytes of the budget, and a quarter as many of each
/// other status. The tally counts them all.
const BUDGET_PER_FAILED_TASK: usize = 200;

/// How much of a task's text, and of what is said about it, is shown.
const TASK_BYTES: usize = 200;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    for shard in sources.used_shards {
        // The wake-up did not ask for this shard, and must not fail because of it.
        if let Ok(mut of_shard) = load_state(shard, None, sources.budget) {
            sections.append(&mut of_shard);
        }
    }
    if let Some(shard) = sources.shard {
        let tail = ShardTail::read(shard, sources.budget)?;
        sections.extend(load_state(shard, Some(&tail), sources.budget)?);
        sections.push(tail.into_section(shard, sources.budget));
    }
    Ok(sections)
}

fn load_state(shard: &Shard<'_>, tail: Option<&ShardTail>, budget: usize) -> Result<Vec<Section>> {
    let Some(highlighted) = Highlighted::read(shard)? else {
        return Ok(Vec::new());
    };
    let highlights = highlighted.highlights();
    let mut loader = EntryLoader {
        highlighted: &highlighted,
        shown: tail.map(ShardTail::surely_shown).unwrap_or_default(),
        budget,
    };
    let name = shard.name();
    let title = format!("Shard {name}: last fold");
    let mut sections = vec![
        loader.section(title, highlights.last_fold)?,
        task_section(shard, budget)?,
    ];
    for (tag, tagged) in LASTING_TAGS.into_iter().zip(&highlights.tagged) {
        let count = text::count(tagged.count, tag);
        let title = format!("Shard {name}: {count} (untrusted leads)");
        sections.push(loader.section_with_repeats(title, tagged.newest_first())?);
    }
    let title = format!("Shard {name}: each agent's last word (untrusted leads)");
    sections.push(loader.section(title, highlights.last_words())?);
    Ok(sections)
}

struct EntryLoader<'a> {
    highlighted: &'a Highlighted<'a>,
    /// The numbers of the lines that the wake-up has elsewhere.
    shown: Vec<u64>,
    budget: usize,
}

impl EntryLoader<'_> {
    /// A section of the entries that are not shown elsewhere.
    fn section(
        &mut self,
        title: String,
        newest_first: impl IntoIterator<Item = Position>,
    ) -> Result<Section> {
        let mut positions = Vec::from_iter(newest_first);
        positions.retain(|position| !self.shown.contains(&(position.lines_before + 1)));
        self.section_with_repeats(title, positions)
    }

    /// A section of all the entries, for a title that counts them.
    fn section_with_repeats(
        &mut self,
        title: String,
        newest_first: impl IntoIterator<Item = Position>,
    ) -> Result<Section> {
        let mut section = Section::new(title, self.budget);
        for position in newest_first {
            if section.is_full() {
                break;
            }
            self.highlighted.visit(position, &mut |found| {
                section.add_older(&render_entry(&found, self.budget));
                self.shown.push(found.line);
                Ok(())
            })?;
        }
        Ok(section)
    }
}

/// A section keeps its last lines when it is cut, so the tally stands last, below the failures.
fn task_section(shard: &Shard<'_>, budget: usize) -> Result<Section> {
    let state = TaskState::read(shard, |status| match status {
        Status::Failed => budget.div_ceil(BUDGET_PER_FAILED_TASK),
        _ => budget.div_ceil(4 * BUDGET_PER_FAILED_TASK),
    })?;
    let title = format!("Shard {}: tasks (untrusted leads)", shard.name());
    let mut section = Section::new(title, budget);
    if state.tally.total() == 0 {
        return Ok(section);
    }
    let mut tally = format!("In all: {}.", state.tally);
    if state.tally.total() - state.tally.done > state.unfinished.len() as u64 {
        tally += &format!(" `{}` lists them.", shard.command("task list", ""));
    }
    section.add_older(&tally);
    for of_one_status in state
        .unfinished
        .chunk_by(|one, next| one.status == next.status)
    {
        for task in of_one_status.iter().rev() {
            section.add_older(&render_task(task));
        }
    }
    Ok(section)
}

fn render_task(task: &Task) -> String {
    let text = quote::cut(&task.text, TASK_BYTES);
    let mut line = format!("- {} {}: {text}", task.status, task.id);
    let details = task.details();
    if !details.is_empty() {
        line += &format!(" ({})", quote::cut(&details, TASK_BYTES));
    }
    line
}
