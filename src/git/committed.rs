//! The versions of a file that have been committed, as far as a checkout can have put them here.

use std::collections::{HashMap, HashSet};

use super::{Oid, Repository};
use crate::error::Result;

/// Where a version can be had from, the least lasting first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Only the reflog has it, as after `git reset --hard`.
    Dropped,
    /// A branch, a tag or a worktree's HEAD leads to it.
    InHistory,
    /// It is the version of this worktree's HEAD.
    InHead,
}

pub struct CommittedVersion {
    pub blob: Oid,
    pub reach: Reach,
}

impl Repository {
    /// The versions of the file at `path` in the branches' tips and where HEAD has lately been.
    ///
    /// A file gets into the worktree, and out of it into a commit, only by way of HEAD. So this
    /// finds the versions that matter without walking the history, which can take many seconds.
    pub fn committed_versions(&self, path: &str) -> Result<Vec<CommittedVersion>> {
        let head = self.head_commit()?;
        let tips = self.tips()?;
        let mut commits = tips.clone();
        commits.extend(self.recent_heads());
        commits.sort();
        commits.dedup();

        let blobs = self.blobs_at(&commits, path)?;
        if blobs.is_empty() {
            return Ok(Vec::new());
        }
        let dropped = self.unreachable_commits(blobs.keys(), &tips)?;
        let mut reach_by_blob: HashMap<Oid, Reach> = HashMap::new();
        for (commit, blob) in blobs {
            let reach = if Some(&commit) == head.as_ref() {
                Reach::InHead
            } else if dropped.contains(&commit) {
                Reach::Dropped
            } else {
                Reach::InHistory
            };
            let best = reach_by_blob.entry(blob).or_insert(reach);
            *best = reach.max(*best);
        }
        let versions = reach_by_blob
            .into_iter()
            .map(|(blob, reach)| CommittedVersion { blob, reach });
        Ok(versions.collect())
    }

    fn recent_heads(&self) -> Vec<Oid> {
        // Git fails if there is no commit yet.
        self.git("rev-list --walk-reflogs --max-count=2000 HEAD --")
            .oids()
            .unwrap_or_default()
    }

    /// The file's blob in each of the commits that has it.
    fn blobs_at(&self, commits: &[Oid], path: &str) -> Result<HashMap<Oid, Oid>> {
        // Git takes one name to a line, so it cannot be asked about such a path.
        if commits.is_empty() || path.contains('\n') {
            return Ok(HashMap::new());
        }
        let answers = self
            .git("cat-file --batch-check=%(objectname) --buffer")
            .input_lines(commits.iter().map(|commit| format!("{commit}:{path}")))
            .text()?;
        let mut blobs = HashMap::new();
        for (commit, answer) in commits.iter().zip(answers.lines()) {
            if let Ok(blob) = answer.parse() {
                blobs.insert(commit.clone(), blob);
            }
        }
        Ok(blobs)
    }

    /// Those of `commits`, and of their ancestors, that neither `tips` nor a tag or remote lead to.
    fn unreachable_commits<'a>(
        &self,
        commits: impl Iterator<Item = &'a Oid>,
        tips: &[Oid],
    ) -> Result<HashSet<Oid>> {
        let wanted = commits.map(Oid::to_string);
        let unwanted = tips.iter().map(Oid::excluded);
        let unreachable = self
            .git("rev-list --ignore-missing --stdin --not --tags --remotes")
            .input_lines(wanted.chain(unwanted))
            .oids()?;
        Ok(unreachable.into_iter().collect())
    }
}
