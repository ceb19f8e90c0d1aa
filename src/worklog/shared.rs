//! Items as other clones get them, and taking in theirs.
//!
//! Only an activity's own clone changes it. Any clone may resolve a notable.

use std::collections::{HashMap, HashSet};

use super::agent_paths::{AgentPaths, NamedPath};
use super::files::ENDED;
use super::item::{ArchiveReason, ID_LENGTH, ItemKind, MergeTracking, WorklogItem, activity_on};
use super::limits::{MAX_NAME_BYTES, MAX_TEXT_BYTES};
use super::record::{self, Unreadable};
use super::unknown_fields::UnknownFields;
use super::{Worklog, files};
use crate::error::Result;
use crate::store::{Queued, Store};
use crate::text::time::Timestamp;
use crate::workspace::glob::Glob;
use crate::workspace::{MAX_PATH_BYTES, PathPattern};

impl WorklogItem {
    /// As it stands now, without what only this clone has a use for or is unsafe to send unseen.
    pub fn for_others(&self, now: Timestamp) -> Self {
        let mut item = self.clone();
        item.merge_tracking = MergeTracking::default();
        item.origin = None;
        item.unknown.retain_shareable();
        item.unknown_in_archived.retain_shareable();
        for group in &mut item.agent_paths {
            group.job = None;
            group.unknown.retain_shareable();
            for path in &mut group.paths {
                path.unknown.retain_shareable();
            }
        }
        item.age(now);
        item
    }

    /// All that an agent or a user wrote in it.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let own = [self.text.as_str(), &self.area, &self.branch];
        let groups = self.agent_paths.iter();
        let titles = groups.filter_map(|group| group.title.as_deref());
        own.into_iter()
            .chain(self.agents())
            .chain(self.paths())
            .chain(titles)
    }

    /// Whether ctxlog's commands could have made it. Anyone who can push can post anything.
    pub fn is_well_formed(&self) -> bool {
        self.id.len() == ID_LENGTH
            && self.id.bytes().all(|byte| byte.is_ascii_hexdigit())
            && self.text.len() <= MAX_TEXT_BYTES
            && self.area.len() <= MAX_NAME_BYTES
            && self.branch.len() <= MAX_PATH_BYTES
            && self.agent_paths.iter().all(is_well_formed_group)
    }

    /// Whether recording `other` would add nothing to this copy.
    fn has_all_of(&self, other: &Self) -> bool {
        self.without_paths() == other.without_paths()
            && self.path_facts().is_superset(&other.path_facts())
    }

    fn path_facts(&self) -> HashSet<PathFact<'_>> {
        let mut facts = HashSet::new();
        for group in &self.agent_paths {
            facts.extend(group.paths.iter().map(|path| PathFact {
                agent: &group.agent,
                name: path.pattern.name(),
                edited: group.edited,
                title: group.title.as_deref(),
                unknown_in_group: &group.unknown,
                unknown_in_path: &path.unknown,
            }));
        }
        facts
    }

    fn has_expired(&self) -> bool {
        self.archived
            .is_some_and(|archived| archived.reason == ArchiveReason::Expired)
    }
}

/// What an item says of one agent's path. Two clones may group the same paths differently.
#[derive(PartialEq, Eq, Hash)]
struct PathFact<'a> {
    agent: &'a str,
    name: &'a str,
    edited: Option<Timestamp>,
    title: Option<&'a str>,
    unknown_in_group: &'a UnknownFields,
    unknown_in_path: &'a UnknownFields,
}

fn is_well_formed_group(group: &AgentPaths) -> bool {
    let title_bytes = group.title.as_ref().map_or(0, String::len);
    group.agent.len() <= MAX_NAME_BYTES
        && title_bytes <= MAX_TEXT_BYTES
        && group.paths.iter().all(is_well_formed_path)
}

fn is_well_formed_path(path: &NamedPath) -> bool {
    match &path.pattern {
        PathPattern::Glob { glob } => Glob::parse(glob).is_ok(),
        PathPattern::Path(path) => {
            (1..=MAX_PATH_BYTES).contains(&path.len())
                && !path.starts_with('/')
                && !path.split('/').any(|part| part == "..")
        }
    }
}

impl Worklog<'_> {
    /// The items in [`ENDED`] and those of `live.jsonl`, and how many bytes of that queue they
    /// account for.
    pub fn with_ended(&self) -> Result<Queued<WorklogItem>> {
        let loaded = self.load()?;
        let mut queued = self.store.queue::<WorklogItem>(ENDED)?;
        // An item that has come back to `live.jsonl` is newer there.
        let present: HashSet<&str> = loaded.items.iter().map(|item| &*item.id).collect();
        queued
            .records
            .retain(|item| !present.contains(&*item.id) && !loaded.is_hidden(&item.id));
        queued.records.extend(loaded.items);
        Ok(queued)
    }

    /// Takes in the remote's items, and counts those that were news. One with no origin is our own.
    pub fn receive(&self, remote: Vec<WorklogItem>) -> Result<usize> {
        if remote.is_empty() {
            return Ok(0);
        }
        let mut lock = self.lock()?;
        let ended = self.store.queue::<WorklogItem>(ENDED)?.records;
        let loaded = self.replay_file(lock.contents())?;
        let ours_by_id: HashMap<&str, &WorklogItem> = ended
            .iter()
            .chain(&loaded.items)
            .map(|item| (item.id.as_str(), item))
            .collect();

        let mut records = Vec::new();
        for theirs in remote {
            // Recording the remote's copy would undo what a newer version has done with the item.
            if loaded.is_hidden(&theirs.id) {
                continue;
            }
            let record = match ours_by_id.get(theirs.id.as_str()) {
                Some(ours) if came_with_copy(ours, &theirs) => {
                    if let Some(own) = self.own_version(ours, &theirs) {
                        records.push(own);
                    }
                    Some(theirs)
                }
                Some(ours) => record_for_known(ours, theirs),
                None => self.record_for_new(theirs, &loaded.items),
            };
            if let Some(record) = record {
                records.push(record);
            }
        }
        files::append(&mut lock, &records)?;
        Ok(records.len())
    }

    /// For an activity that came with a copy, and now goes back to its own clone: a new activity
    /// that carries it on here, unless nothing has been done with it here.
    fn own_version(&self, ours: &WorklogItem, theirs: &WorklogItem) -> Option<WorklogItem> {
        let may_have_changed_here = if theirs.is_live() {
            let shared = theirs.for_others(self.now);
            !shared.has_all_of(&ours.for_others(self.now))
        } else {
            ours.updated > theirs.updated
        };
        if !ours.is_live() || !may_have_changed_here {
            return None;
        }
        let mut own = ours.clone();
        own.id = WorklogItem::new(ours.kind, String::new(), self.now).id;
        Some(own)
    }

    /// What to record for an item of the remote's that is not among our `items`.
    fn record_for_new(
        &self,
        mut theirs: WorklogItem,
        items: &[WorklogItem],
    ) -> Option<WorklogItem> {
        if !theirs.is_live() {
            return None;
        }
        if theirs.origin.is_some() || theirs.kind == ItemKind::Notable {
            return Some(theirs);
        }
        // This is an activity of our own that the store has lost. It comes back, unless its branch
        // has another by now.
        if activity_on(items, &theirs.branch).is_some() {
            return None;
        }
        theirs.merge_tracking = self.new_merge_tracking(&theirs.branch);
        Some(theirs)
    }
}

/// Removes the `bytes` that [`Worklog::with_ended`] accounted for. A newer version's records were
/// not sent, so they stay for that version's next sync.
pub fn dequeue_ended(store: &Store, bytes: u64, now: Timestamp) -> Result<()> {
    store.dequeue_except(ENDED, bytes, |line| match record::parse(line) {
        Ok(_) | Err(Unreadable::Damaged) => false,
        Err(_) => !record::is_purged(line, now),
    })
}

/// Whether an activity is another clone's, and passes for ours because this is a copy of that one.
fn came_with_copy(ours: &WorklogItem, theirs: &WorklogItem) -> bool {
    let is_live_anywhere = ours.is_live() || theirs.is_live();
    ours.kind == ItemKind::Activity
        && ours.origin.is_none()
        && theirs.origin.is_some()
        && is_live_anywhere
}

/// What to record when this clone has `ours`, and the remote has `theirs`.
fn record_for_known(ours: &WorklogItem, theirs: WorklogItem) -> Option<WorklogItem> {
    if !theirs.is_live() {
        if !ours.is_live() {
            return None;
        }
        let mut record = ours.without_paths();
        record.end_like(&theirs);
        return Some(record);
    }
    // The remote can only be behind on an item that was made here.
    let is_our_own = ours.origin.is_none() || theirs.origin.is_none();
    // A notable that was resolved here stays so. One that expired may have been renewed.
    let is_resolved_here = ours.kind == ItemKind::Notable && !ours.is_live() && !ours.has_expired();
    if is_our_own || is_resolved_here || ours.has_all_of(&theirs) {
        return None;
    }
    Some(theirs)
}
