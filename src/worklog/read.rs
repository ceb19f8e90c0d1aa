//! Reading the worklog. No process looks after it, so readers do the housekeeping as they go.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::Worklog;
use super::asked_paths;
use super::caller::{Caller, branch_of};
use super::item::WorklogItem;
use super::overlap::{Overlap, OverlapQuery};
use super::partial_load::load_near_paths;
use super::replay::Loaded;
use crate::error::Result;
use crate::workspace::PathPattern;

/// A partial load compares every stored path with each target, so with more it saves nothing.
const MAX_TARGETS_FOR_PARTIAL_LOAD: usize = 8;

/// How long a command waits for git to say which branches were merged. It needs a fraction of this
/// unless the disk is cold or the patches are huge, and then a stale warning is better than a wait.
const GIT_TIME: Duration = Duration::from_secs(2);

/// What a check of some paths has found.
pub struct Checked {
    pub overlaps: Vec<Overlap>,
    /// The numbers of the worklog's damaged lines.
    pub damaged: Vec<usize>,
}

impl Worklog<'_> {
    /// The items of `live.jsonl` as they stand. What has changed is written back, where the store
    /// allows that.
    pub fn load(&self) -> Result<Loaded> {
        self.load_until(Instant::now() + GIT_TIME)
    }

    /// Past the deadline, git is asked no more, and the rest is left for the next time.
    pub fn load_until(&self, deadline: Instant) -> Result<Loaded> {
        let branch = branch_of(self.workspace.repository.as_ref()).unwrap_or_default();
        self.load_as(&branch, deadline)
    }

    /// Like [`Self::load`], for a caller who may have named another branch than the current one.
    pub(super) fn load_for(&self, caller: &Caller) -> Result<Loaded> {
        self.load_as(&caller.branch, Instant::now() + GIT_TIME)
    }

    fn load_as(&self, branch: &str, deadline: Instant) -> Result<Loaded> {
        let mut loaded = self.replay_live()?;
        self.catch_up_with_git(&mut loaded.items, branch, deadline);
        if loaded.needs_tidying(self.now) {
            self.try_housekeeping(|worklog| worklog.tidy());
        }
        // Days that cannot be deleted do no harm, since their items are left out by their age.
        let _ = self.purge();
        Ok(loaded)
    }

    fn catch_up_with_git(&self, items: &mut [WorklogItem], branch: &str, deadline: Instant) {
        self.archive_finished_branches(items, deadline);
        self.find_inherited_edits(items, branch, deadline);
    }

    /// The archived items that are still kept, the oldest first. `loaded` are those of
    /// `live.jsonl`, where an item stays for a while after it has ended.
    pub fn archived(&self, loaded: Vec<WorklogItem>) -> Result<Vec<WorklogItem>> {
        let mut seen = HashSet::new();
        let mut archived = Vec::new();
        for item in loaded.into_iter().chain(self.replay_archive()?) {
            // A kill while tidying can leave an item in both files. The live file's copy counts.
            let is_first_copy = seen.insert(item.id.clone());
            if is_first_copy && !item.is_live() && !item.is_purged(self.now) {
                archived.push(item);
            }
        }
        archived.sort_by_key(|item| item.archived.map(|archived| archived.at));
        Ok(archived)
    }

    /// Others' live work on `targets`, and the notables that apply.
    pub fn check(&self, targets: &[PathPattern], caller: &Caller) -> Result<Checked> {
        if let Some(items) = self.load_near(targets, caller)? {
            return Ok(Checked {
                overlaps: self.overlaps(&items, targets, caller),
                damaged: Vec::new(),
            });
        }
        let loaded = self.load_for(caller)?;
        let overlaps = self.overlaps(&loaded.items, targets, caller);
        Ok(Checked {
            overlaps,
            damaged: loaded.damaged,
        })
    }

    /// Those of `items` that touch `targets`, the closest first. The caller's own work does not,
    /// and nor do the edits that its branch has inherited.
    pub fn overlaps(
        &self,
        items: &[WorklogItem],
        targets: &[PathPattern],
        caller: &Caller,
    ) -> Vec<Overlap> {
        let query = OverlapQuery::new(&self.workspace, targets);
        query.overlaps(items, caller, &self.inherited_edits())
    }

    /// The items that may touch `targets`, unless the whole file has to be loaded after all.
    fn load_near(
        &self,
        targets: &[PathPattern],
        caller: &Caller,
    ) -> Result<Option<Vec<WorklogItem>>> {
        if targets.len() > MAX_TARGETS_FOR_PARTIAL_LOAD {
            return Ok(None);
        }
        let Some(file) = self.live_snapshot()? else {
            return Ok(None);
        };
        let starts: Vec<&str> = targets.iter().map(asked_paths::neighbourhood).collect();
        match load_near_paths(&file, &starts, None, self.now)? {
            Some(mut partial) if !partial.needs_tidying && !partial.has_damage => {
                let deadline = Instant::now() + GIT_TIME;
                self.catch_up_with_git(&mut partial.items, &caller.branch, deadline);
                Ok(Some(partial.items))
            }
            _ => Ok(None),
        }
    }
}
