//! Which commit git last wrote into the main worktree.

use super::run::Git;
use super::{Oid, Repository};
use crate::text::decode;

/// How the reflog begins the steps that only record what the worktree had already.
const PLAIN_COMMITS: [&str; 3] = ["commit:", "commit (initial):", "commit (amend):"];

impl Repository {
    /// The commit at which the last clone, pull, merge, rebase, checkout or the like ended, or
    /// `None` if all commits were made here. Without a reflog, it is taken to be the last commit.
    pub fn last_checked_out(&self) -> Option<Oid> {
        let top = self.main_top.as_ref()?;
        let words = "log --walk-reflogs --no-show-signature --format=%H%x09%gs HEAD --";
        let reflog = Git::offline(top, words).bytes().ok()?;
        if reflog.is_empty() {
            let head = Git::offline(top, "rev-parse --verify HEAD");
            return head.oids().ok()?.pop();
        }
        for line in decode::lossy(&reflog).lines() {
            let (commit, step) = line.split_once('\t')?;
            if !PLAIN_COMMITS.iter().any(|plain| step.starts_with(plain)) {
                return commit.parse().ok();
            }
        }
        None
    }
}
