//! The index of what a wake-up shows of a shard however long ago it was written: decisions and
//! blockers, and each agent's last word.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::shard::{Entry, Index, is_fold};
use crate::store::lines::{Lines, Position};
use crate::store::snapshot::Snapshot;
use crate::task::{Event, Op};
use crate::text;

/// An entry with one of these tags outlasts a fold.
pub const LASTING_TAGS: [&str; 2] = ["decision", "blocker"];

/// How many of each kind are kept. No wake-up has room for more.
const MAX_KEPT: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Highlights {
    /// For each of [`LASTING_TAGS`], so that many of one cannot crowd out the other.
    pub tagged: [Tagged; 2],
    /// By the hash of the agent's name.
    last_words: FxHashMap<u64, Position>,
    pub last_fold: Option<Position>,
}

/// The latest entries that have one tag.
#[derive(Default, Serialize, Deserialize)]
pub struct Tagged {
    positions: Vec<Position>,
    /// How many there are in all.
    pub count: u64,
}

impl Tagged {
    pub fn newest_first(&self) -> impl Iterator<Item = Position> {
        self.positions.iter().rev().take(MAX_KEPT).copied()
    }

    fn add(&mut self, position: Position) {
        self.count += 1;
        self.positions.push(position);
        // Many go at once, so that dropping the old ones costs little for each.
        if self.positions.len() == 2 * MAX_KEPT {
            self.positions.drain(..MAX_KEPT);
        }
    }
}

impl Highlights {
    /// The last entry of each of the agents that wrote last, the newest first.
    pub fn last_words(&self) -> Vec<Position> {
        let mut positions: Vec<Position> = self.last_words.values().copied().collect();
        positions.sort_unstable_by_key(|position| position.offset);
        positions.reverse();
        positions.truncate(MAX_KEPT);
        positions
    }

    fn add(&mut self, entry: &Entry<'_>, position: Position) {
        if is_fold(entry) {
            self.last_fold = Some(position);
            return;
        }
        if let Some(kind) = lasting_tag(entry) {
            self.tagged[kind].add(position);
        }
        if entry.agent.is_empty() || is_task_bookkeeping(entry) {
            return;
        }
        let agent = text::fast_hash(entry.agent.as_bytes());
        self.last_words.insert(agent, position);
        if self.last_words.len() == 2 * MAX_KEPT
            && let Some(oldest_kept) = self.last_words().last()
        {
            self.last_words
                .retain(|_, other| other.offset >= oldest_kept.offset);
        }
    }
}

/// Which of [`LASTING_TAGS`] an entry has. One with both counts as a blocker.
pub fn lasting_tag(entry: &Entry<'_>) -> Option<usize> {
    LASTING_TAGS.iter().rposition(|wanted| {
        entry
            .tags
            .iter()
            .any(|tag| tag.eq_ignore_ascii_case(wanted))
    })
}

/// Whether an entry only adds a task or holds one, which the list of tasks says better.
pub fn is_task_bookkeeping(entry: &Entry<'_>) -> bool {
    Event::of(entry).is_some_and(|event| matches!(event.op, Op::Add | Op::Claim | Op::Renew))
}

impl Index for Highlights {
    const NAME: &'static str = "highlights";

    fn catch_up(&mut self, file: &Snapshot, start: Position) -> Result<Position> {
        let mut lines = Lines::starting_at(file, start);
        while let Some((number, line)) = lines.next()? {
            if let Ok(entry) = Entry::parse(line.text()) {
                self.add(&entry, Position::of(number, &line));
            }
        }
        Ok(lines.position())
    }
}
