//! Fold entries: what `sleep -shard` appends and `wake -shard` reads from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Entry, EntryFilter, Shard, ShardLine, Visitor};
use crate::error::{Error, Result};
use crate::store::lines::{self, LinesBack, Position};
use crate::store::lock::Durability;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{self, budget};

/// The tag of a fold entry, and the name of its extra field.
const FOLD: &str = "fold";

/// Agents past this many are counted in the total only, so that a fold entry stays small.
const MAX_AGENTS: usize = 500;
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
struct Counts {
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
        self.shard
            .scan(&self.snapshot, start, &EntryFilter::default(), visit)
            .map(drop)
    }
}

impl Shard<'_> {
    /// Appends a fold entry. Counting and appending share one lock, so each entry is in exactly one fold.
    pub fn append_fold(&self, fold: &ShardFold<'_>) -> Result<()> {
        let mut lock = self.lock_or_create()?;
        let mut counts = Counts {
            job: fold.job.to_owned(),
            ..Counts::default()
        };
        let start = Position {
            offset: last_fold(lock.contents())?.unwrap_or(0),
            lines_before: 0,
        };
        self.scan(
            lock.contents(),
            start,
            &EntryFilter::default(),
            &mut |item| {
                if let ShardLine::Entry(found) = item
                    && !is_fold(&found.entry)
                {
                    counts.add(&budget::cut(&found.entry.agent, MAX_AGENT_BYTES));
                }
                Ok(())
            },
        )?;
        let next = fold
            .next
            .map(|next| format!("; next: {next}"))
            .unwrap_or_default();
        let field = serde_json::value::to_raw_value(&counts)
            .map_err(|cause| Error::new(cause.to_string()))?;
        let entry = Entry {
            ts: fold.now,
            agent: fold.agent.into(),
            msg: format!("SLEEP: {}; {}{next}", fold.summary, counts.describe()).into(),
            tags: vec![FOLD.to_owned()],
            files: Vec::new(),
            other: vec![(FOLD.to_owned(), field)],
        };
        lock.append_line(&super::encode(&entry)?, Durability::Synced)
    }

    pub fn since_fold(&self) -> Result<Option<SinceFold<'_>>> {
        let Some(snapshot) = self.snapshot()? else {
            return Ok(None);
        };
        Ok(Some(SinceFold {
            shard: self,
            fold_offset: last_fold(&snapshot)?,
            snapshot,
        }))
    }
}

impl Counts {
    fn add(&mut self, agent: &str) {
        self.entries += 1;
        if let Some(count) = self.agents.get_mut(agent) {
            *count += 1;
        } else if self.agents.len() < MAX_AGENTS {
            self.agents.insert(agent.to_owned(), 1);
        }
    }

    /// `8 entries (w1: 3, w2: 5)`.
    fn describe(&self) -> String {
        let name = |agent: &str| {
            if agent.is_empty() {
                "no agent".to_owned()
            } else {
                agent.to_owned()
            }
        };
        let mut parts: Vec<String> = self
            .agents
            .iter()
            .map(|(agent, count)| format!("{}: {count}", name(agent)))
            .collect();
        let others = self.entries - self.agents.values().sum::<u64>();
        parts.extend((others > 0).then(|| format!("others: {others}")));
        let total = text::count(self.entries, "entry");
        if parts.is_empty() {
            total
        } else {
            format!("{total} ({})", parts.join(", "))
        }
    }
}

/// Anyone may use the tag. Only `sleep` writes the field.
fn is_fold(entry: &Entry<'_>) -> bool {
    entry
        .other_field(FOLD)
        .is_some_and(|field| serde_json::from_str::<Counts>(field.get()).is_ok())
}

fn last_fold(snapshot: &Snapshot) -> Result<Option<u64>> {
    let key = memchr::memmem::Finder::new(r#""fold""#);
    let mut back = LinesBack::new(snapshot, 0);
    while let Some(line) = back.next()? {
        let candidate = line.text().filter(|text| key.find(text).is_some());
        if Entry::parse(candidate).is_ok_and(|entry| is_fold(&entry)) {
            return Ok(Some(line.span.start));
        }
    }
    Ok(None)
}
