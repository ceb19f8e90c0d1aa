//! What a hook does with the files of a tool call: it looks them up, and records those that were
//! edited. This runs on every call, so it starts no git and parses as little as it can.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use super::agent_paths::AgentPaths;
use super::caller::Caller;
use super::item::{Level, WorklogItem, activity_on};
use super::overlap::{Overlap, OverlapQuery};
use super::partial_load::load_near_paths;
use super::{Worklog, files};
use crate::error::Result;
use crate::store::lock::WriteLock;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::workspace::PathPattern;

/// One patch can touch hundreds of files, and a reply has room for the overlaps of only a few.
const MAX_LOOKED_UP: usize = 20;

/// Edits of one file that follow each other more closely than this are recorded once.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(60);

/// Whenever hooks have appended this much, one of them sees whether the file needs tidying.
const TIDYING_STEP_BYTES: u64 = 64 << 10;

impl Worklog<'_> {
    /// Like [`Self::look_up`], for files that the caller has edited. They join its branch's
    /// activity.
    pub fn look_up_and_record(&self, files: &[String], caller: &Caller) -> Result<Vec<Overlap>> {
        let lock = self.lock()?;
        let items = self.items_near(lock.contents(), files, Some(&caller.branch))?;
        let overlaps = self.covering(&items, files, caller);
        self.record_edits(lock, &items, files, caller)?;
        Ok(overlaps)
    }

    /// The work and the notables that cover each of `files`.
    pub fn look_up(&self, files: &[String], caller: &Caller) -> Result<Vec<Overlap>> {
        let Some(live) = self.live_snapshot()? else {
            return Ok(Vec::new());
        };
        let files = &files[..files.len().min(MAX_LOOKED_UP)];
        let items = self.items_near(&live, files, None)?;
        Ok(self.covering(&items, files, caller))
    }

    /// At least the items that may cover `files`, and the activity of `branch`.
    fn items_near(
        &self,
        live: &Snapshot,
        files: &[String],
        branch: Option<&str>,
    ) -> Result<Vec<WorklogItem>> {
        // A partial load compares every stored path with each file, so for many it costs more.
        if files.len() > MAX_LOOKED_UP {
            return Ok(self.replay_file(live)?.items);
        }
        let starts: Vec<&str> = files.iter().map(String::as_str).collect();
        match load_near_paths(live, &starts, branch, self.now)? {
            Some(partial) => Ok(partial.items),
            None => Ok(self.replay_file(live)?.items),
        }
    }

    /// Mere neighbours are left out, since they are not worth interrupting an agent for.
    fn covering(&self, items: &[WorklogItem], files: &[String], caller: &Caller) -> Vec<Overlap> {
        let refs = self.refs();
        let inherited = self.inherited_edits();
        let mut covering = Vec::new();
        for file in files.iter().take(MAX_LOOKED_UP) {
            let target = [PathPattern::Path(file.clone())];
            let query = OverlapQuery::new(&self.workspace, &target).without_neighbours();
            for overlap in query.overlaps(items, caller, &inherited) {
                if overlap.severity > Level::Low
                    && !self.is_branch_deleted(&overlap.item, refs.as_ref())
                {
                    covering.push(overlap);
                }
            }
        }
        covering
    }

    /// Adds `files` to the activity of the caller's branch, which is among `items` if it has one.
    fn record_edits(
        &self,
        lock: WriteLock,
        items: &[WorklogItem],
        files: &[String],
        caller: &Caller,
    ) -> Result<()> {
        let activity = match activity_on(items, &caller.branch) {
            Some(activity) => activity,
            None => &self.new_activity(caller),
        };
        let mut record = self.renewal(activity, None);
        // A branch that was only planned when the activity began may exist by now.
        if !record.merge_tracking.has_seen_branch {
            record.merge_tracking.has_seen_branch = self.has_branch(&caller.branch);
        }
        record.agent_paths = self.groups_for_edits(activity, files, caller);
        let is_fresh = activity.updated > self.now.minus(RENEWAL_INTERVAL);
        if record.agent_paths.is_empty() && is_fresh {
            return Ok(());
        }
        self.append_and_tidy_if_due(lock, record)
    }

    /// The groups that record the edits of `files`, but for those of which the activity says enough
    /// already. Files share a group if the caller has been on them for equally long.
    fn groups_for_edits(
        &self,
        activity: &WorklogItem,
        files: &[String],
        caller: &Caller,
    ) -> Vec<AgentPaths> {
        let earlier_groups = groups_by_path(activity, &caller.agent);
        let mut paths_by_since: BTreeMap<Timestamp, Vec<PathPattern>> = BTreeMap::new();
        for file in files {
            let since = match earlier_groups.get(file.as_str()) {
                None => self.now,
                Some(earlier) if self.needs_renewal(earlier) => earlier.since,
                Some(_) => continue,
            };
            let path = PathPattern::Path(file.clone());
            paths_by_since.entry(since).or_default().push(path);
        }
        let mut groups = Vec::new();
        for (since, paths) in paths_by_since {
            let mut group = caller.new_group(&paths, since);
            group.edited = Some(self.now);
            group.inherit_unknown_fields(&activity.agent_paths);
            groups.push(group);
        }
        groups
    }

    /// A path that the agent announced never lapses, so it needs none.
    fn needs_renewal(&self, group: &AgentPaths) -> bool {
        group
            .edited
            .is_some_and(|last_edit| last_edit <= self.now.minus(RENEWAL_INTERVAL))
    }

    fn append_and_tidy_if_due(&self, mut lock: WriteLock, record: WorklogItem) -> Result<()> {
        let steps_before = lock.contents().len() / TIDYING_STEP_BYTES;
        files::append(&mut lock, &[record])?;
        let steps_after = lock.contents().len() / TIDYING_STEP_BYTES;
        if steps_after > steps_before && self.replay_file(lock.contents())?.needs_tidying(self.now)
        {
            // Tidying takes the lock for itself.
            drop(lock);
            self.tidy()?;
        }
        Ok(())
    }
}

/// The group that holds each path of one agent's.
fn groups_by_path<'a>(activity: &'a WorklogItem, agent: &str) -> HashMap<&'a str, &'a AgentPaths> {
    let mut groups = HashMap::new();
    for group in &activity.agent_paths {
        if group.agent == agent {
            groups.extend(group.patterns().map(|path| (path.name(), group)));
        }
    }
    groups
}
