//! Whether a branch's own commits have reached a *target*, such as the main branch.
//!
//! They may arrive as they are, by a merge or a fast-forward, or as copies, by a squash or a
//! rebase. Only what has happened since the targets stood at their *old tips* counts, so that a
//! branch which goes on after a merge is not taken for merged again.

use std::collections::HashSet;
use std::slice;

use super::{Oid, Repository};
use crate::error::Result;

/// A copy is looked for among this many of the newest commits, since each one costs a diff.
const MAX_COMMITS: usize = 500;

/// How the reflog's reasons begin when a branch was moved to commits that were made elsewhere.
const CATCH_UP_REASONS: &[&str] = &["branch:", "Branch:", "reset:", "rebase", "pull", "fetch"];

impl Repository {
    /// Whether the commits of `branch`, now at `tip`, have come into one of `targets` since those
    /// stood at `old_tips`.
    pub fn is_merged(
        &self,
        branch: &str,
        tip: &Oid,
        targets: &[Oid],
        old_tips: &[Oid],
    ) -> Result<bool> {
        let new_commits = self.commits_not_in(tip, old_tips)?;
        if new_commits.is_empty() {
            return Ok(false);
        }
        if self.commits_not_in(tip, targets)?.is_empty() {
            return self.has_own_work(branch, &new_commits, targets, old_tips);
        }
        for target in targets {
            if old_tips.contains(target) {
                continue;
            }
            if self.is_copied(tip, target, old_tips)? || self.is_level_with(tip, target)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn commits_not_in(&self, tip: &Oid, others: &[Oid]) -> Result<Vec<Oid>> {
        self.git("rev-list --ignore-missing")
            .arg(tip)
            .args(others.iter().map(Oid::excluded))
            .oids()
    }

    /// Whether `tip` has all of `target`'s commits, and the same files. A branch that has taken in
    /// its own squash is like that, and has only that merge to set it apart.
    fn is_level_with(&self, tip: &Oid, target: &Oid) -> Result<bool> {
        let lacking = self.commits_not_in(target, slice::from_ref(tip))?;
        Ok(lacking.is_empty() && self.changed_files(Some(target), tip)?.is_empty())
    }

    /// For a branch whose commits are all in the targets: whether any of them began on it.
    ///
    /// Only its reflog tells a branch that was fast-forwarded into the target from one that caught
    /// up with the target.
    fn has_own_work(
        &self,
        branch: &str,
        new_commits: &[Oid],
        targets: &[Oid],
        old_tips: &[Oid],
    ) -> Result<bool> {
        let moves = self.branch_moves(branch)?;
        // The moves come latest first, so these say what happened after the move in hand.
        let mut was_rebased = false;
        let mut was_reset = false;
        for step in &moves {
            if is_catching_up(&step.reason, branch) {
                if step.reason.starts_with("reset:") || step.reason.starts_with("branch: Reset") {
                    was_reset = true;
                } else if !was_reset && step.reason.contains("(finish)") {
                    was_rebased = true;
                }
                continue;
            }
            if new_commits.contains(&step.commit) {
                return Ok(true);
            }
            if was_reset {
                // This is where the branch stood before it was reset, as people do after a squash.
                return self.is_copied_to_any(&step.commit, targets, old_tips);
            }
            // A rebase gave the branch's commits new ids, so the reflog has only their old ones.
            if was_rebased && !self.commits_not_in(&step.commit, old_tips)?.is_empty() {
                return Ok(true);
            }
        }
        // With no reflog there is nothing to say that the commits were someone else's.
        Ok(moves.is_empty())
    }

    fn is_copied_to_any(&self, tip: &Oid, targets: &[Oid], old_tips: &[Oid]) -> Result<bool> {
        for target in targets {
            if self.is_copied(tip, target, old_tips)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `target` has the branch's changes: in the same files, as one new commit, or as a
    /// copy of each commit.
    fn is_copied(&self, tip: &Oid, target: &Oid, old_tips: &[Oid]) -> Result<bool> {
        let Some(fork) = self.merge_base(tip, target) else {
            return Ok(false);
        };
        let changed_on_branch = self.differing_paths(&fork, tip)?;
        let still_differing = self.differing_paths(target, tip)?;
        let arrived = self.commits_after_fork(target, &fork, old_tips)?;
        if changed_on_branch.is_empty() || arrived.is_empty() {
            return Ok(false);
        }
        if changed_on_branch.is_disjoint(&still_differing) {
            // If the files were the same at an old tip already, this merge is not news.
            let was_merged_before = old_tips.iter().any(|old_tip| {
                self.differing_paths(old_tip, tip)
                    .is_ok_and(|paths| changed_on_branch.is_disjoint(&paths))
            });
            return Ok(!was_merged_before);
        }

        // The target may have changed the same files again, which leaves only the patches to go by.
        let arrived_ids = self.patch_id_set(arrived.iter().map(Oid::to_string))?;
        let squashed_id = self.patch_id_set([format!("{tip} {fork}")])?;
        if are_all_among(&squashed_id, &arrived_ids) {
            return Ok(true);
        }
        let own_commits = self.commits_after_fork(tip, &fork, &[])?;
        let own_ids = self.patch_id_set(own_commits.iter().map(Oid::to_string))?;
        Ok(are_all_among(&own_ids, &arrived_ids))
    }

    /// `None` if the two have no history in common.
    fn merge_base(&self, one: &Oid, other: &Oid) -> Option<Oid> {
        self.git("merge-base").args([one, other]).oids().ok()?.pop()
    }

    fn differing_paths(&self, one: &Oid, other: &Oid) -> Result<HashSet<String>> {
        let paths = self
            .git("diff-tree -r --name-only --no-renames")
            .args([one, other])
            .text()?;
        Ok(paths.lines().map(str::to_owned).collect())
    }

    /// The newest commits of `tip`, other than merges, that neither `fork` nor `others` have.
    fn commits_after_fork(&self, tip: &Oid, fork: &Oid, others: &[Oid]) -> Result<Vec<Oid>> {
        self.git("rev-list --ignore-missing --no-merges")
            .arg(format!("--max-count={MAX_COMMITS}"))
            .arg(tip)
            .arg(fork.excluded())
            .args(others.iter().map(Oid::excluded))
            .oids()
    }

    fn patch_id_set(&self, diffs: impl IntoIterator<Item = String>) -> Result<HashSet<Oid>> {
        let patches = self.patch_ids(diffs)?;
        Ok(patches.into_iter().map(|patch| patch.id).collect())
    }
}

fn are_all_among(ids: &HashSet<Oid>, others: &HashSet<Oid>) -> bool {
    !ids.is_empty() && ids.is_subset(others)
}

/// Whether a move with this reason brought other branches' commits to `branch`.
fn is_catching_up(reason: &str, branch: &str) -> bool {
    // What comes from the branch's own remote is its own work, done in another clone.
    let is_from_own_remote =
        reason.ends_with(&format!("/{branch}")) || reason.contains(&format!("/{branch}:"));
    if is_from_own_remote {
        return false;
    }
    CATCH_UP_REASONS
        .iter()
        .any(|start| reason.starts_with(start))
        || reason.ends_with(": Fast-forward")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commits_from_other_branches_are_catching_up() {
        let cases = [
            ("branch: Created from main", true),
            ("reset: moving to origin/main", true),
            ("merge main: Fast-forward", true),
            ("pull: Fast-forward", true),
            ("rebase (finish): refs/heads/topic onto 1234", true),
            ("branch: Created from refs/remotes/origin/topic", false),
            ("merge origin/topic: Fast-forward", false),
            ("merge main: Merge made by the 'ort' strategy.", false),
            ("commit: reset the cache", false),
        ];
        for (reason, expected) in cases {
            assert_eq!(is_catching_up(reason, "topic"), expected, "{reason}");
        }
    }
}
