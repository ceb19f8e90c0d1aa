//! Fold entries: what `sleep -shard` appends and `wake -shard` reads from.

use std::collections::BTreeMap;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::{Entry, EntryFilter, Shard, ShardLine, Visitor};
use crate::error::Result;
use crate::store::lines::{self, LinesBack, Position};
use crate::store::lock::Durability;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{self, budget};

/// The tag of a fold entry, and the name of its extra field.
const FOLD: &str = "fold";

/// Agents past this many are counted in the total only, so that a fold entry stays small.
const MAX_AGENTS: usize = 500;
/// A longer name is cut, for the same reason.
const MAX_AGENT_BYTES: usize = 200;

/// What a job has to say in a fold entry.
pub struct ShardFold<'a> {
    pub job: &'a str,
    pub agent: &'a str,
    pub summary: &'a str,
    pub next: Option<&'a str>,
    pub now: Timestamp,
}

/// The `fold` field: the entries since the previous fold.
#[derive(Default, Serialize, Deserialize)]
struct FoldCounts {
    job: String,
    entries: u64,
    agents: BTreeMap<String, u64>,
}

/// A shard from its last fold on, or all of it if it has none.
pub struct SinceFold<'a> {
    shard: &'a Shard<'a>,
    snapshot: Snapshot,
    fold_offset: Option<u64>,
}

impl SinceFold<'_> {
    pub fn has_fold(&self) -> bool {
        self.fold_offset.is_some()
    }

    /// Visits the fold, if there is one, and then what followed.
    pub fn visit(&self, visit: Visitor<'_>) -> Result<()> {
        let start = lines::position_at(&self.snapshot, self.fold_offset.unwrap_or(0))?;
        let any_entry = EntryFilter::default();
        self.shard.scan(&self.snapshot, start, &any_entry, visit)?;
        Ok(())
    }
}

impl Shard<'_> {
    /// Appends a fold entry, which counts the entries since the previous one.
    pub fn append_fold(&self, fold: &ShardFold<'_>) -> Result<()> {
        // Counting and appending share one lock, so that each entry is in exactly one fold.
        let mut lock = self.lock_or_create()?;
        let counts = self.count_since_fold(lock.contents(), fold.job)?;

        let mut msg = format!("SLEEP: {}; {}", fold.summary, counts.describe());
        if let Some(next) = fold.next {
            msg += &format!("; next: {next}");
        }
        let field = serde_json::value::to_raw_value(&counts).expect("names and counts serialize");
        let entry = Entry {
            ts: fold.now,
            agent: fold.agent.into(),
            msg: msg.into(),
            tags: vec![FOLD.to_owned()],
            files: Vec::new(),
            other: vec![(FOLD.to_owned(), field)],
        };
        lock.append_line(&entry.encode()?, Durability::Synced)
    }

    fn count_since_fold(&self, contents: &Snapshot, job: &str) -> Result<FoldCounts> {
        let mut counts = FoldCounts {
            job: job.to_owned(),
            ..FoldCounts::default()
        };
        let start = Position::uncounted(last_fold_offset(contents)?.unwrap_or(0));
        self.scan(contents, start, &EntryFilter::default(), &mut |line| {
            if let ShardLine::Entry(found) = line
                && !is_fold(&found.entry)
            {
                counts.add(&budget::cut(&found.entry.agent, MAX_AGENT_BYTES));
            }
            Ok(())
        })?;
        Ok(counts)
    }

    /// Returns `None` if there is no such shard.
    pub fn since_fold(&self) -> Result<Option<SinceFold<'_>>> {
        let Some(snapshot) = self.snapshot()? else {
            return Ok(None);
        };
        Ok(Some(SinceFold {
            shard: self,
            fold_offset: last_fold_offset(&snapshot)?,
            snapshot,
        }))
    }
}

impl FoldCounts {
    fn add(&mut self, agent: &str) {
        self.entries += 1;
        if let Some(count) = self.agents.get_mut(agent) {
            *count += 1;
        } else if self.agents.len() < MAX_AGENTS {
            self.agents.insert(agent.to_owned(), 1);
        }
    }

    /// The counts in words, such as `8 entries (w1: 3, w2: 5)`.
    fn describe(&self) -> String {
        let mut parts = Vec::new();
        for (agent, count) in &self.agents {
            let name = if agent.is_empty() { "no agent" } else { agent };
            parts.push(format!("{name}: {count}"));
        }
        let others = self.entries - self.agents.values().sum::<u64>();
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

/// A fold is known by its field, which only `sleep` writes. Anyone may use the tag.
fn is_fold(entry: &Entry<'_>) -> bool {
    entry
        .other_field(FOLD)
        .is_some_and(|field| serde_json::from_str::<FoldCounts>(field.get()).is_ok())
}

fn last_fold_offset(snapshot: &Snapshot) -> Result<Option<u64>> {
    // Few lines have the field's name in them, and only those are decoded.
    let field_name = memmem::Finder::new(r#""fold""#);
    let mut from_end = LinesBack::new(snapshot, 0);
    while let Some(line) = from_end.next()? {
        if let Some(text) = line.text()
            && field_name.find(text).is_some()
            && Entry::parse(Some(text)).is_ok_and(|entry| is_fold(&entry))
        {
            return Ok(Some(line.span.start));
        }
    }
    Ok(None)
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
