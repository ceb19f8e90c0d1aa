//! What a fold entry says of the entries that it counted.
//!
//! Invariant: a fold entry stays small, however many entries it counts.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::shard::{Entry, LineHash};
use crate::text::time::Timestamp;
use crate::text::{self, budget};

/// The tag of a fold entry, and the name of the field with its [`FoldCounts`].
pub const FOLD: &str = "fold";
/// The name of the field with its [`Coverage`].
pub const COVERS: &str = "covers";

/// Agents past this many are counted in the total only.
const MAX_AGENTS: usize = 500;
/// A longer name is cut.
const MAX_AGENT_BYTES: usize = 200;
/// How many lines a fold names one by one. Each takes 11 bytes, and agents read fold entries.
const MAX_MARKS: usize = 50;

/// A short hash of some bytes of a shard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mark(pub u32);

impl Mark {
    pub fn of(bytes: &[u8]) -> Self {
        Self(LineHash::of(bytes).0 as u32)
    }
}

/// A fold entry, as it is read back.
pub struct FoldRecord {
    pub time: Timestamp,
    pub counts: FoldCounts,
    /// Release 0.1.0 wrote none.
    pub coverage: Option<Coverage>,
}

impl FoldRecord {
    /// A fold is known by its field, which only `sleep` writes. Anyone may use the tag.
    pub fn of(entry: &Entry<'_>) -> Option<Self> {
        let counts = serde_json::from_str(entry.other_field(FOLD)?.get()).ok()?;
        let covers = entry.other_field(COVERS);
        Some(Self {
            time: entry.time(),
            counts,
            coverage: covers.and_then(|field| serde_json::from_str(field.get()).ok()),
        })
    }
}

/// How many entries a fold counted.
#[derive(Default, Serialize, Deserialize)]
pub struct FoldCounts {
    pub job: String,
    pub entries: u64,
    pub agents: BTreeMap<String, u64>,
}

impl FoldCounts {
    pub fn add(&mut self, agent: &str) {
        self.entries += 1;
        if let Some(count) = self.agents.get_mut(agent) {
            *count += 1;
        } else if self.agents.len() < MAX_AGENTS {
            self.agents.insert(agent.to_owned(), 1);
        }
    }

    /// How many entries are by agents that are not named.
    pub fn others(&self) -> u64 {
        let mut others = self.entries;
        for &count in self.agents.values() {
            others = others.saturating_sub(count);
        }
        others
    }

    /// The counts in words, such as `8 entries (w1: 3, w2: 5)`.
    pub fn describe(&self) -> String {
        let mut parts = Vec::new();
        for (agent, count) in &self.agents {
            let name = if agent.is_empty() { "no agent" } else { agent };
            parts.push(format!("{name}: {count}"));
        }
        let others = self.others();
        if others > 0 {
            parts.push(format!("others: {others}"));
        }
        let total = text::count(self.entries, "entry");
        if parts.is_empty() {
            total
        } else {
            format!("{total} ({})", parts.join(", "))
        }
    }
}

/// The name under which an entry's agent is counted.
pub fn counted_name<'a>(entry: &'a Entry<'_>) -> Cow<'a, str> {
    budget::cut(&entry.agent, MAX_AGENT_BYTES)
}

/// Where a fold stands in its file.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub offset: u64,
    /// The mark of the bytes just above it.
    pub above: Mark,
}

/// Which lines a fold counted.
#[derive(Default, Serialize, Deserialize)]
pub struct Coverage {
    /// Where it was written.
    pub place: Place,
    /// How many lines stood above it then, which spares a reader counting them.
    pub lines: u64,
    /// The earlier folds that it takes the place of.
    pub folds: VecDeque<Mark>,
    /// The last entries.
    pub newest: VecDeque<Mark>,
    /// The entries before those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub older: Option<OlderEntries>,
    /// The times of `newest`, while the fold is being made.
    #[serde(skip)]
    newest_times: VecDeque<Timestamp>,
}

/// Many entries, in a form that does not depend on their order, since that differs between clones.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct OlderEntries {
    pub entries: usize,
    /// The sum of their marks, which wraps around.
    pub sum: u32,
    /// The time of the latest.
    pub until: Timestamp,
}

impl Coverage {
    pub fn add_fold(&mut self, mark: Mark) {
        self.folds.push_back(mark);
        if self.folds.len() > MAX_MARKS {
            self.folds.pop_front();
        }
    }

    pub fn add_entry(&mut self, mark: Mark, time: Timestamp) {
        self.newest.push_back(mark);
        self.newest_times.push_back(time);
        if self.newest.len() > MAX_MARKS
            && let Some(oldest_mark) = self.newest.pop_front()
            && let Some(oldest_time) = self.newest_times.pop_front()
        {
            let older = self.older.get_or_insert_default();
            older.entries += 1;
            older.sum = older.sum.wrapping_add(oldest_mark.0);
            older.until = older.until.max(oldest_time);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_described_by_agent() {
        let cases: [(&[&str], &str); 3] = [
            (&[], "0 entries"),
            (&[""], "1 entry (no agent: 1)"),
            (&["w2", "w1", "w2"], "3 entries (w1: 1, w2: 2)"),
        ];
        for (agents, expected) in cases {
            let mut counts = FoldCounts::default();
            for agent in agents {
                counts.add(agent);
            }
            assert_eq!(counts.describe(), expected);
        }
    }

    #[test]
    fn agents_past_the_limit_are_counted_together() {
        let mut counts = FoldCounts::default();
        for number in 0..MAX_AGENTS + 2 {
            counts.add(&format!("w{number}"));
        }
        assert!(counts.describe().ends_with(", others: 2)"));
    }
}
