//! Archiving the activities whose branches were merged or deleted.
//!
//! Git is asked only when a tip has moved since its last answer, and never while the lock is held.

use std::cell::LazyCell;
use std::time::Instant;

use super::caller::{DETACHED_PREFIX, MAIN_WORKTREE, branch_of};
use super::item::{ArchiveReason, MergeTracking, Status, WorklogItem, activity_on};
use super::{Worklog, files};
use crate::error::Result;
use crate::git::{DefaultBranch, Oid, Refs, Repository};
use crate::text;

impl Worklog<'_> {
    /// Brings `items` up to date with their branches, and writes back what has changed. Past the
    /// deadline only deletions are looked for, which takes no git.
    pub(super) fn archive_finished_branches(
        &self,
        items: &mut [WorklogItem],
        deadline: Option<Instant>,
    ) {
        let Some(repository) = &self.workspace.repository else {
            return;
        };
        let refs = repository.refs();
        let default_branch = LazyCell::new(|| refs.default_branch().unwrap_or_default());
        let mut changed = Vec::new();
        for item in items {
            // Only an activity's own clone knows what became of its branch.
            if item.branch.is_empty() || !item.is_activity_on(&item.branch) {
                continue;
            }
            let old_branch = item.branch.clone();
            let old_tracking = item.merge_tracking.clone();
            let merge_target = match deadline {
                Some(deadline) if Instant::now() >= deadline => None,
                _ => default_branch.as_ref(),
            };
            // If git cannot say, the activity stays until it expires.
            let _ = self.follow_branch(item, repository, &refs, merge_target);
            if !item.is_live() || item.branch != old_branch || item.merge_tracking != old_tracking {
                changed.push(item.without_paths());
            }
        }
        if !changed.is_empty() {
            self.try_housekeeping(|worklog| worklog.write_back(&changed));
        }
    }

    fn follow_branch(
        &self,
        activity: &mut WorklogItem,
        repository: &Repository,
        refs: &Refs<'_>,
        merge_target: Option<&DefaultBranch>,
    ) -> Result<()> {
        let Some(tip) = refs.branch(&activity.branch)? else {
            self.follow_missing_branch(activity, repository);
            return Ok(());
        };
        activity.merge_tracking.has_seen_branch = true;
        match merge_target {
            Some(target) => self.archive_if_merged(activity, repository, &tip, target),
            None => Ok(()),
        }
    }

    fn follow_missing_branch(&self, activity: &mut WorklogItem, repository: &Repository) {
        // This looks again, since `git gc` may have packed the ref after the others were read.
        if !self.is_branch_deleted(activity) {
            return;
        }
        // A branch has one activity, so one that is renamed onto another's name gives way.
        match repository.renamed_branch(&activity.branch, activity.created.0) {
            Ok(Some(new_name)) if !self.has_activity_on(&new_name) => activity.branch = new_name,
            _ => activity.archive(ArchiveReason::BranchDeleted, self.now),
        }
    }

    fn archive_if_merged(
        &self,
        activity: &mut WorklogItem,
        repository: &Repository,
        tip: &Oid,
        target: &DefaultBranch,
    ) -> Result<()> {
        let tracking = &mut activity.merge_tracking;
        let tips_at_start = &tracking.default_tips_at_start;
        let has_target_moved = target.tips.iter().any(|tip| !tips_at_start.contains(tip));
        // A branch without commits of its own is contained in the target, but was never merged.
        let has_own_commits = !tips_at_start.contains(tip);
        if activity.branch == target.name || !has_target_moved || !has_own_commits {
            return Ok(());
        }

        let tips_hash = text::short_hash(format!("{tip} {:?}", target.tips).as_bytes());
        if tracking.checked_tips == tips_hash {
            return Ok(());
        }
        tracking.checked_tips = tips_hash;
        if repository.is_merged(&activity.branch, tip, &target.tips, tips_at_start)?
            && !self.has_uncommitted_edits(activity, repository)?
        {
            activity.status = Status::Merged;
            activity.archive(ArchiveReason::Merged, self.now);
        }
        Ok(())
    }

    fn has_activity_on(&self, branch: &str) -> bool {
        self.replay_live()
            .is_ok_and(|loaded| activity_on(&loaded.items, branch).is_some())
    }

    /// Whether files that hooks saw edited on the branch have changes that are not committed. If
    /// so, the work goes on although the branch was merged.
    fn has_uncommitted_edits(
        &self,
        activity: &WorklogItem,
        repository: &Repository,
    ) -> Result<bool> {
        let worktree = repository.worktrees().into_iter().find(|worktree| {
            branch_of(Some(worktree)).is_ok_and(|branch| branch == activity.branch)
        });
        let Some(worktree) = worktree else {
            return Ok(false);
        };
        // The activity may come from a partial load, which leaves paths out.
        let items = self.replay_live()?.items;
        let uncommitted = worktree.uncommitted()?;
        let Some(whole) = items.iter().find(|item| item.id == activity.id) else {
            return Ok(false);
        };
        let mut edited = whole
            .agent_paths
            .iter()
            .filter(|group| group.is_from_hook())
            .flat_map(|group| group.patterns());
        Ok(edited.any(|path| uncommitted.iter().any(|file| file == path.name())))
    }

    /// Others may have changed the items meanwhile, so only what was found out is carried over.
    fn write_back(&self, changed: &[WorklogItem]) -> Result<()> {
        let mut lock = self.lock()?;
        let items = self.replay_file(lock.contents())?.items;
        let mut records = Vec::new();
        for found in changed {
            let mut live_items = items.iter().filter(|item| item.is_live());
            let Some(current) = live_items.find(|item| item.id == found.id) else {
                continue;
            };
            let mut record = current.without_paths();
            record.merge_tracking = found.merge_tracking.clone();
            record.branch = found.branch.clone();
            if !found.is_live() {
                record.end_like(found);
            }
            records.push(record);
        }
        files::append(&mut lock, &records)
    }

    pub(super) fn new_merge_tracking(&self, branch: &str) -> MergeTracking {
        let mut tracking = MergeTracking::default();
        if let Some(repository) = &self.workspace.repository {
            let refs = repository.refs();
            if let Ok(Some(default_branch)) = refs.default_branch() {
                tracking.default_tips_at_start = default_branch.tips;
            }
            tracking.has_seen_branch = matches!(refs.branch(branch), Ok(Some(_)));
        }
        tracking
    }

    pub(super) fn has_branch(&self, branch: &str) -> bool {
        let repository = self.workspace.repository.as_ref();
        repository.is_some_and(|repository| matches!(repository.refs().branch(branch), Ok(Some(_))))
    }

    /// Whether an item's branch, or its worktree on a detached HEAD, is gone. This starts no git.
    pub(super) fn is_branch_deleted(&self, item: &WorklogItem) -> bool {
        let Some(repository) = &self.workspace.repository else {
            return false;
        };
        if item.origin.is_some() {
            return false;
        }
        match item.branch.strip_prefix(DETACHED_PREFIX) {
            Some(MAIN_WORKTREE) => false,
            Some(worktree) => !repository.has_linked_worktree(worktree),
            None => {
                item.merge_tracking.has_seen_branch
                    && matches!(repository.refs().branch(&item.branch), Ok(None))
            }
        }
    }
}
