//! Whether a branch's own commits have reached another branch.

use std::collections::HashSet;

use super::{Oid, Repository};
use crate::error::Result;

/// A squashed commit is looked for among this many of the newest.
const MAX_COMMITS: &str = "--max-count=500";

fn any<'a>(
    targets: impl IntoIterator<Item = &'a Oid>,
    holds: impl Fn(&'a Oid) -> Result<bool>,
) -> Result<bool> {
    targets
        .into_iter()
        .try_fold(false, |found, target| Ok(found || holds(target)?))
}

impl Repository {
    /// Whether the commits of `branch`, now at `tip`, have come into one of `targets` since those stood at `before`.
    pub fn is_merged(
        &self,
        branch: &str,
        tip: &Oid,
        targets: &[Oid],
        before: &[Oid],
    ) -> Result<bool> {
        let new_on_branch = self.commits(tip, before)?;
        if new_on_branch.is_empty() {
            return Ok(false);
        }
        let unmerged = self.commits(tip, targets)?;
        if unmerged.is_empty() {
            return self.made_any(branch, &new_on_branch, targets, before);
        }
        // A branch that has taken in its own squash has only that merge to set it apart.
        let is_level = |target| {
            Ok(self.commits(target, std::slice::from_ref(tip))?.is_empty()
                && self.changed_files(Some(target), tip)?.is_empty())
        };
        any(
            targets.iter().filter(|target| !before.contains(target)),
            |target| Ok(self.is_copied(tip, target, before)? || is_level(target)?),
        )
    }

    /// The name that a branch has been given since `time`, if its reflog says so.
    pub fn renamed_branch(&self, old: &str, time: i64) -> Result<Option<String>> {
        let words = format!("renamed refs/heads/{old} to refs/heads/");
        let log = self.git(
            "log --walk-reflogs --branches --no-show-signature --fixed-strings --date=unix --format=%gD",
        );
        let entries = log.arg(format!("--grep-reflog={words}")).text()?;
        let recent = entries
            .lines()
            .filter_map(|entry| entry.strip_suffix('}')?.rsplit_once("@{"))
            .find(|(_, at)| at.parse().is_ok_and(|at: i64| at >= time));
        Ok(recent.map(|(name, _)| name.strip_prefix("refs/heads/").unwrap_or(name).to_owned()))
    }

    /// The patch id of each diff that `git diff-tree --stdin` makes of `lines`, with the commit that it is for.
    ///
    /// Context is left out, so the id survives a rebase over changes to the neighbouring lines.
    pub fn patch_ids(&self, lines: impl IntoIterator<Item = String>) -> Result<Vec<(Oid, Oid)>> {
        let lines: String = lines.into_iter().map(|line| line + "\n").collect();
        let diffs = self
            .git("diff-tree --stdin -r -p -U0 --root --full-index --no-renames")
            .input(lines)
            .bytes()?;
        let ids = self.git("patch-id --stable").input(diffs).text()?;
        let pair = |line: &str| {
            let (id, commit) = line.split_once(' ')?;
            Some((id.parse().ok()?, commit.parse().ok()?))
        };
        Ok(ids.lines().filter_map(pair).collect())
    }

    fn commits(&self, tip: &Oid, without: &[Oid]) -> Result<Vec<Oid>> {
        self.git("rev-list --ignore-missing")
            .arg(tip)
            .args(without.iter().map(Oid::excluded))
            .oids()
    }

    /// Only its reflog tells a branch that was fast-forwarded into the target from one that caught up with it.
    fn made_any(
        &self,
        branch: &str,
        commits: &[Oid],
        targets: &[Oid],
        before: &[Oid],
    ) -> Result<bool> {
        let log = self.git("log --walk-reflogs --no-show-signature --format=%H:%gs");
        let log = log.arg(format!("refs/heads/{branch}")).arg("--").text()?;
        let (mut was_rebased, mut was_reset) = (false, false);
        for (commit, what) in log.lines().filter_map(|line| line.split_once(':')) {
            let Ok(commit) = commit.parse::<Oid>() else {
                continue;
            };
            let is_from_its_remote =
                what.ends_with(&format!("/{branch}")) || what.contains(&format!("/{branch}:"));
            let is_catching_up = ["branch:", "Branch:", "reset:", "rebase", "pull", "fetch"]
                .iter()
                .any(|start| what.starts_with(start))
                || what.ends_with(": Fast-forward");
            if is_catching_up && !is_from_its_remote {
                was_reset |= what.starts_with("reset:") || what.starts_with("branch: Reset");
                was_rebased |= !was_reset && what.contains("(finish)");
            } else if commits.contains(&commit)
                || (was_rebased && !was_reset && !self.commits(&commit, before)?.is_empty())
            {
                return Ok(true);
            } else if was_reset {
                // This is where the branch stood before it was reset, as people do after a squash.
                return any(targets, |target| self.is_copied(&commit, target, before));
            }
        }
        Ok(log.is_empty())
    }

    /// Whether `target` has the branch's changes as one new commit, as a copy of each, or in the same files.
    fn is_copied(&self, tip: &Oid, target: &Oid, before: &[Oid]) -> Result<bool> {
        let Some(fork) = self
            .git("merge-base")
            .args([tip, target])
            .oids()
            .unwrap_or_default()
            .pop()
        else {
            return Ok(false);
        };
        let files = |other: &Oid| -> Result<HashSet<String>> {
            let names = self
                .git("diff-tree -r --name-only --no-renames")
                .args([other, tip])
                .text()?;
            Ok(names.lines().map(str::to_owned).collect())
        };
        let list = |from: &Oid, without: &[Oid]| {
            let git = self
                .git("rev-list --ignore-missing --no-merges")
                .arg(MAX_COMMITS)
                .arg(from);
            git.arg(fork.excluded())
                .args(without.iter().map(Oid::excluded))
                .oids()
        };
        let (changed, differing, arrived) = (files(&fork)?, files(target)?, list(target, before)?);
        if changed.is_empty() || arrived.is_empty() {
            return Ok(false);
        }
        // The files were the same already if this merge came before.
        if changed.is_disjoint(&differing) {
            return Ok(before
                .iter()
                .all(|old| files(old).map_or(true, |then| !changed.is_disjoint(&then))));
        }
        let ids = |lines: Vec<String>| -> Result<HashSet<Oid>> {
            Ok(self
                .patch_ids(lines)?
                .into_iter()
                .map(|(id, _)| id)
                .collect())
        };
        let of_each = |commits: Vec<Oid>| ids(commits.iter().map(Oid::to_string).collect());
        let there = of_each(arrived)?;
        let are_there = |ours: HashSet<Oid>| !ours.is_empty() && ours.is_subset(&there);
        Ok(are_there(ids(vec![format!("{tip} {fork}")])?) || are_there(of_each(list(tip, &[])?)?))
    }
}
