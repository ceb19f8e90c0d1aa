//! Entries as other clones get them, and taking in theirs.
//!
//! Only an activity's own clone changes it. Any clone may resolve a notable.

use std::collections::{HashMap, HashSet};

use super::change::{MAX_NAME_BYTES, MAX_TEXT_BYTES};
use super::files::Records;
use super::item::{Archived, Reason, Watch};
use super::{ItemKind, Worklog, WorklogItem};
use crate::error::Result;
use crate::text::time::Timestamp;
use crate::workspace::glob::Glob;
use crate::workspace::{MAX_PATH_BYTES, PathPattern};

/// The queue of entries that ended and left `live.jsonl` since the last sync, which would else take them for lost.
pub const ENDED: &str = "sync/ended";

impl WorklogItem {
    /// As it stands now, without what only this clone has a use for.
    pub fn for_others(&self, now: Timestamp) -> Self {
        let mut entry = Self {
            watch: Watch::default(),
            origin: None,
            ..self.clone()
        };
        entry
            .claims
            .iter_mut()
            .for_each(|claim| claim.session = None);
        entry.age(now);
        entry
    }

    /// All that an agent or a user wrote in it.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [&*self.text, &self.area, &self.branch]
            .into_iter()
            .chain(self.agents())
            .chain(self.paths())
    }

    /// Whether our own commands could have made it.
    pub fn is_well_formed(&self) -> bool {
        let is_target = |target: &PathPattern| match target {
            PathPattern::Glob { glob } => Glob::parse(glob).is_ok(),
            PathPattern::Path(path) => {
                (1..=MAX_PATH_BYTES).contains(&path.len())
                    && !path.starts_with('/')
                    && !path.split('/').any(|part| part == "..")
            }
        };
        self.id.len() == 10
            && self.id.bytes().all(|byte| byte.is_ascii_hexdigit())
            && self.text.len() <= MAX_TEXT_BYTES
            && self.area.len() <= MAX_NAME_BYTES
            && self.branch.len() <= MAX_PATH_BYTES
            && self.claims.iter().all(|claim| {
                claim.agent.len() <= MAX_NAME_BYTES && claim.paths.iter().all(is_target)
            })
    }

    fn has_all_of(&self, other: &Self) -> bool {
        fn claims(entry: &WorklogItem) -> HashSet<(&str, &str, Option<Timestamp>)> {
            let each = entry
                .claims
                .iter()
                .flat_map(|claim| claim.paths.iter().map(move |path| (claim, path)));
            each.map(|(claim, path)| (claim.agent.as_str(), path.name(), claim.edited))
                .collect()
        }
        self.without_claims() == other.without_claims() && claims(self).is_superset(&claims(other))
    }
}

/// What to record when this clone has `ours`, and the remote has `theirs`.
fn record_for(ours: &WorklogItem, theirs: WorklogItem) -> Option<WorklogItem> {
    let has_lapsed = matches!(
        ours.archived,
        Some(Archived {
            reason: Reason::Expired,
            ..
        })
    );
    match theirs.archived {
        Some(_) => ours.is_live().then(|| WorklogItem {
            archived: theirs.archived,
            status: theirs.status,
            ..ours.without_claims()
        }),
        None if ours.origin.is_none() || theirs.origin.is_none() => None,
        None if ours.kind == ItemKind::Notable && !ours.is_live() && !has_lapsed => None,
        None => (!ours.has_all_of(&theirs)).then_some(theirs),
    }
}

impl Worklog<'_> {
    /// The entries of `live.jsonl`, those in [`ENDED`], and how many bytes that has.
    pub fn with_ended(&self) -> Result<(Vec<WorklogItem>, u64)> {
        let entries = self.load()?.entries;
        let (mut ended, bytes) = self.store.queue::<WorklogItem>(ENDED)?;
        let present: HashSet<&str> = entries.iter().map(|entry| entry.id.as_str()).collect();
        ended.retain(|entry| !present.contains(entry.id.as_str()));
        Ok((ended.into_iter().chain(entries).collect(), bytes))
    }

    /// Takes in the remote's entries, and counts those that were news. One with no origin is our own.
    pub fn receive(&self, remote: Vec<WorklogItem>) -> Result<usize> {
        if remote.is_empty() {
            return Ok(0);
        }
        let mut lock = self.lock()?;
        let (ended, live) = (
            self.store.queue::<WorklogItem>(ENDED)?.0,
            Records::of(lock.contents())?.load(self.now).entries,
        );
        let ours: HashMap<&str, &WorklogItem> = ended
            .iter()
            .chain(&live)
            .map(|entry| (entry.id.as_str(), entry))
            .collect();
        let record = |theirs: WorklogItem| match ours.get(theirs.id.as_str()) {
            Some(ours) => record_for(ours, theirs),
            None if !theirs.is_live() => None,
            None if theirs.origin.is_some() || theirs.kind == ItemKind::Notable => Some(theirs),
            None if live
                .iter()
                .any(|entry| entry.is_activity_on(&theirs.branch)) =>
            {
                None
            }
            None => Some(WorklogItem {
                watch: self.new_watch(&theirs.branch),
                ..theirs
            }),
        };
        let records: Vec<WorklogItem> = remote.into_iter().filter_map(record).collect();
        Self::append(&mut lock, &records).map(|()| records.len())
    }
}
