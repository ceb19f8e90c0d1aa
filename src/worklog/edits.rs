//! What a hook does with the files of a tool call: it looks them up, and records those that were
//! edited. This runs on every call, so it starts no git and parses as little as it can.

use std::time::Duration;

use super::agent_paths::AgentPaths;
use super::caller::Caller;
use super::item::{Level, WorklogItem, activity_on};
use super::overlap::Overlap;
use super::partial_load::load_near_paths;
use super::{Worklog, files};
use crate::error::Result;
use crate::store::lock::WriteLock;
use crate::store::snapshot::Snapshot;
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
        let starts: Vec<&str> = files.iter().map(String::as_str).collect();
        match load_near_paths(live, &starts, branch, self.now)? {
            Some(partial) => Ok(partial.items),
            None => Ok(self.replay_file(live)?.items),
        }
    }

    /// Mere neighbours are left out, since they are not worth interrupting an agent for.
    fn covering(&self, items: &[WorklogItem], files: &[String], caller: &Caller) -> Vec<Overlap> {
        let mut covering = Vec::new();
        for file in files.iter().take(MAX_LOOKED_UP) {
            let target = PathPattern::Path(file.clone());
            for overlap in self.overlaps(items, &[target], caller) {
                if overlap.severity > Level::Low && !self.is_branch_deleted(&overlap.item) {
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
        for file in files {
            if let Some(group) = self.group_for_edit(activity, file, caller) {
                record.agent_paths.push(group);
            }
        }
        let is_fresh = activity.updated > self.now.minus(RENEWAL_INTERVAL);
        if record.agent_paths.is_empty() && is_fresh {
            return Ok(());
        }
        self.append_and_tidy_if_due(lock, record)
    }

    /// The group that records an edit of `file`, unless the activity says enough of it already.
    fn group_for_edit(
        &self,
        activity: &WorklogItem,
        file: &str,
        caller: &Caller,
    ) -> Option<AgentPaths> {
        let earlier = activity.agent_paths.iter().find(|group| {
            group.agent == caller.agent && group.patterns().any(|path| path.name() == file)
        });
        let mut since = self.now;
        if let Some(earlier) = earlier {
            // A path that the agent announced never lapses, so it needs no renewal.
            let last_edit = earlier.edited?;
            if last_edit > self.now.minus(RENEWAL_INTERVAL) {
                return None;
            }
            since = earlier.since;
        }
        let mut group = caller.new_group(&[PathPattern::Path(file.to_owned())], since);
        group.edited = Some(self.now);
        group.inherit_unknown_fields(&activity.agent_paths);
        Some(group)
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
