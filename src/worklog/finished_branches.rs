//! Archiving the activities whose branches were merged or deleted.
//!
//! Git is asked only when a tip has moved since its last answer, about all branches at once, and
//! never while the lock is held.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::time::Instant;

use super::caller::{DETACHED_PREFIX, MAIN_WORKTREE, worktrees_by_branch};
use super::item::{ArchiveReason, MergeTracking, Status, WorklogItem};
use super::{Worklog, files};
use crate::error::Result;
use crate::git::{DefaultBranch, Oid, Refs, Renames, Repository, WatchedBranch};
use crate::text;

/// One look at the branches of some activities.
struct Sweep<'a> {
    worklog: &'a Worklog<'a>,
    repository: &'a Repository,
    deadline: Instant,
    /// The activities that it has changed, without their paths. A later copy has all the changes.
    changed: Vec<WorklogItem>,
}

/// An activity whose branch exists.
struct OnBranch<'a> {
    activity: &'a mut WorklogItem,
    tip: Oid,
}

impl OnBranch<'_> {
    fn may_be_merged_into(&self, target: &DefaultBranch) -> bool {
        let tracking = &self.activity.merge_tracking;
        let tips_at_start = &tracking.default_tips_at_start;
        let has_target_moved = target.tips.iter().any(|tip| !tips_at_start.contains(tip));
        // A branch without commits of its own is contained in the target, but was never merged.
        let has_own_commits = !tips_at_start.contains(&self.tip);
        self.activity.branch != target.name
            && has_target_moved
            && has_own_commits
            && tracking.checked_tips != self.tips_hash(target)
    }

    fn tips_hash(&self, target: &DefaultBranch) -> u64 {
        text::short_hash(format!("{} {:?}", self.tip, target.tips).as_bytes())
    }

    fn watched(&self) -> WatchedBranch<'_> {
        WatchedBranch {
            name: &self.activity.branch,
            tip: &self.tip,
            old_tips: &self.activity.merge_tracking.default_tips_at_start,
        }
    }
}

impl Sweep<'_> {
    fn run(&mut self, items: &mut [WorklogItem], refs: &Refs<'_>) {
        let mut present = Vec::new();
        let mut missing = Vec::new();
        for activity in items {
            // Only an activity's own clone knows what became of its branch.
            if activity.branch.is_empty() || !activity.is_activity_on(&activity.branch) {
                continue;
            }
            match refs.branch(&activity.branch) {
                Ok(Some(tip)) => {
                    self.mark_as_seen(activity);
                    present.push(OnBranch { activity, tip });
                }
                Ok(None) => missing.push(activity),
                // If git cannot say, the activity stays until it expires.
                Err(_) => {}
            }
        }
        self.follow_missing(missing);
        if !present.is_empty()
            && let Ok(Some(target)) = refs.default_branch()
        {
            present.retain(|branch| branch.may_be_merged_into(&target));
            self.archive_merged(present, &target);
        }
    }

    fn mark_as_seen(&mut self, activity: &mut WorklogItem) {
        if !activity.merge_tracking.has_seen_branch {
            activity.merge_tracking.has_seen_branch = true;
            self.changed.push(activity.without_paths());
        }
    }

    fn follow_missing(&mut self, mut missing: Vec<&mut WorklogItem>) {
        let worklog = self.worklog;
        // This looks again, since `git gc` may have packed a ref after the others were read.
        let refs = worklog.refs();
        missing.retain(|activity| worklog.is_branch_deleted(activity, refs.as_ref()));
        let Some(since) = missing.iter().map(|activity| activity.created).min() else {
            return;
        };
        let renames = match self.repository.renames(since, self.deadline) {
            Ok(renames) => renames,
            Err(_) if Instant::now() >= self.deadline => return,
            Err(_) => Renames::default(),
        };
        let taken = LazyCell::new(|| worklog.branches_with_activities());
        for activity in missing {
            // A branch has one activity, so one that is renamed onto another's name gives way.
            match renames.new_name(&activity.branch, activity.created) {
                Some(name) if !taken.contains(name) => activity.branch = name.to_owned(),
                _ => activity.archive(ArchiveReason::BranchDeleted, worklog.now),
            }
            self.changed.push(activity.without_paths());
        }
    }

    fn archive_merged(&mut self, branches: Vec<OnBranch<'_>>, target: &DefaultBranch) {
        let worklog = self.worklog;
        let repository = self.repository;
        let watched: Vec<_> = branches.iter().map(OnBranch::watched).collect();
        let merges = repository.merges(&watched, &target.tips, self.deadline);
        let edited = LazyCell::new(|| worklog.edited_in_worktrees(repository));
        for (index, branch) in branches.into_iter().enumerate() {
            if merges.merged.contains(&index) {
                match edited.get(&branch.activity.id) {
                    // There is no time to ask, so the question stays open.
                    Some(_) if Instant::now() >= self.deadline => continue,
                    Some(files) if files.may_be_uncommitted() => {}
                    _ => {
                        branch.activity.status = Status::Merged;
                        branch.activity.archive(ArchiveReason::Merged, worklog.now);
                    }
                }
            } else if !merges.is_complete {
                continue;
            }
            branch.activity.merge_tracking.checked_tips = branch.tips_hash(target);
            self.changed.push(branch.activity.without_paths());
        }
    }
}

/// The files that hooks saw edited on a branch, and the worktree that has it checked out.
struct EditedFiles {
    worktree: Repository,
    files: HashSet<String>,
}

impl EditedFiles {
    /// If they are, the work goes on although the branch was merged.
    fn may_be_uncommitted(&self) -> bool {
        match self.worktree.uncommitted(None) {
            Ok(uncommitted) => uncommitted.iter().any(|file| self.files.contains(file)),
            Err(_) => true,
        }
    }
}

impl Worklog<'_> {
    /// Brings `items` up to date with their branches, and writes back what has changed. What git
    /// has not answered by the deadline is left for the next time.
    pub(super) fn archive_finished_branches(&self, items: &mut [WorklogItem], deadline: Instant) {
        let Some(repository) = &self.workspace.repository else {
            return;
        };
        let mut sweep = Sweep {
            worklog: self,
            repository,
            deadline,
            changed: Vec::new(),
        };
        sweep.run(items, &repository.refs().with_cache(self));
        if !sweep.changed.is_empty() {
            self.try_housekeeping(|worklog| worklog.write_back(&sweep.changed));
        }
    }

    /// This reads the whole file, since a partial load leaves activities and paths out.
    pub(super) fn own_activities(&self) -> Vec<WorklogItem> {
        let mut items = self.replay_live().unwrap_or_default().items;
        items.retain(|item| item.is_activity_on(&item.branch));
        items
    }

    fn branches_with_activities(&self) -> HashSet<String> {
        let activities = self.own_activities().into_iter();
        activities.map(|activity| activity.branch).collect()
    }

    /// By the activity's id, for those that have such files and are checked out.
    fn edited_in_worktrees(&self, repository: &Repository) -> HashMap<String, EditedFiles> {
        let worktrees = worktrees_by_branch(repository);
        let mut edited = HashMap::new();
        for activity in self.own_activities() {
            let Some(worktree) = worktrees.get(&activity.branch).cloned() else {
                continue;
            };
            let groups = activity.agent_paths.iter();
            let from_hooks = groups.filter(|group| group.is_from_hook());
            let names = from_hooks.flat_map(|group| group.names());
            let files: HashSet<String> = names.map(str::to_owned).collect();
            if !files.is_empty() {
                edited.insert(activity.id, EditedFiles { worktree, files });
            }
        }
        edited
    }

    /// Others may have changed the items meanwhile, so only what was found out is carried over.
    fn write_back(&self, changed: &[WorklogItem]) -> Result<()> {
        let mut lock = self.lock()?;
        let items = self.replay_file(lock.contents())?.items;
        let found_by_id: HashMap<&str, &WorklogItem> =
            changed.iter().map(|item| (&*item.id, item)).collect();
        let mut records = Vec::new();
        for current in items.iter().filter(|item| item.is_live()) {
            let Some(found) = found_by_id.get(&*current.id) else {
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
        if let Some(refs) = self.refs() {
            tracking.default_tips_at_start = refs.default_tips();
            tracking.has_seen_branch = matches!(refs.branch(branch), Ok(Some(_)));
        }
        tracking
    }

    pub(super) fn has_branch(&self, branch: &str) -> bool {
        self.refs()
            .is_some_and(|refs| matches!(refs.branch(branch), Ok(Some(_))))
    }

    /// Whether an item's branch, or its worktree on a detached HEAD, is gone. This starts no git.
    pub(super) fn is_branch_deleted(&self, item: &WorklogItem, refs: Option<&Refs<'_>>) -> bool {
        let Some((repository, refs)) = self.workspace.repository.as_ref().zip(refs) else {
            return false;
        };
        if item.origin.is_some() {
            return false;
        }
        match item.branch.strip_prefix(DETACHED_PREFIX) {
            Some(MAIN_WORKTREE) => false,
            Some(worktree) => !repository.has_linked_worktree(worktree),
            None => {
                item.merge_tracking.has_seen_branch && matches!(refs.branch(&item.branch), Ok(None))
            }
        }
    }
}
