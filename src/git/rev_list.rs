//! Walking the graph of commits: which commits lead to which.

use super::{Oid, Repository};
use crate::error::{Error, Result};
use crate::text::time::Day;

/// Which of a commit's ancestors to list. Git judges the days by the committer's time.
pub struct ListLimits {
    pub since: Option<Day>,
    pub before: Option<Day>,
    /// Merges are listed, but not counted.
    pub max_commits: usize,
}

impl Repository {
    /// `head` and its ancestors, the newest first. Each line is an id, then those of its parents.
    pub fn list_commits(&self, head: &Oid, limits: &ListLimits) -> Result<String> {
        let mut git = self.bulk_git(&[], "rev-list --date-order --parents");
        // Given a day alone, git would take the present time of day.
        if let Some(day) = limits.since {
            git = git.arg(format!("--since={day} 00:00"));
        }
        if let Some(day) = limits.before {
            git = git.arg(format!("--until={day} 00:00"));
        }
        // `--max-count` would count merges too, so git is stopped once there are enough.
        git.arg(head).arg("--").stream(|output| {
            let mut lines = String::new();
            let mut count = 0;
            while count < limits.max_commits {
                let start = lines.len();
                if output.read_line(&mut lines)? == 0 {
                    break;
                }
                let parents = lines[start..].matches(' ').count();
                if parents < 2 {
                    count += 1;
                }
            }
            Ok(lines)
        })
    }

    /// Up to `max` of the commits that `head` has and `old` lacks, as [`Self::list_commits`] gives
    /// them.
    pub fn list_commits_since(&self, head: &Oid, old: &Oid, max: usize) -> Result<String> {
        self.git("rev-list --parents")
            .arg(format!("--max-count={max}"))
            .arg(head)
            .arg(old.excluded())
            .arg("--")
            .text()
    }

    /// What `tips` have and `known` lack, the oldest first.
    pub fn commits_since(&self, tips: &[Oid], known: &[Oid]) -> Result<Vec<Oid>> {
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = tips.iter().map(Oid::to_string);
        let unwanted = known.iter().map(Oid::excluded);
        self.git("rev-list --reverse --topo-order --ignore-missing --stdin")
            .input_lines(wanted.chain(unwanted))
            .oids()
    }

    /// The commits of `A..B`, the oldest first.
    pub fn range(&self, range: &str) -> Result<Vec<Oid>> {
        self.git("rev-list --reverse --topo-order --end-of-options")
            .arg(range)
            .arg("--")
            .oids()
            .map_err(|cause| self.range_error(range).with_source(cause))
    }

    fn range_error(&self, range: &str) -> Error {
        // `A...B` leaves a dot before its second end, and either end may be left out.
        let unknown_end = range
            .split("..")
            .map(|end| end.trim_start_matches('.'))
            .find(|end| !end.is_empty() && self.commit_named(end).is_err());
        let message = format!("{range:?} is not a range of commits");
        let error = match unknown_end {
            Some(end) => Error::not_found(format!("{message}: there is no commit {end}")),
            None => Error::invalid(message),
        };
        error.with_hint("use A..B, or HEAD for all of this branch")
    }

    /// Whether `ancestor` is `commit` itself or leads to it.
    pub fn contains(&self, commit: &Oid, ancestor: &Oid) -> bool {
        self.git("merge-base --is-ancestor")
            .args([ancestor, commit])
            .bytes()
            .is_ok()
    }

    pub fn is_on_a_branch(&self, commit: &Oid) -> bool {
        self.git("for-each-ref --count=1 refs/heads --contains")
            .arg(commit)
            .bytes()
            .is_ok_and(|branches| !branches.is_empty())
    }

    /// The tips of all branches, and the HEAD of each worktree, which may be on no branch.
    pub fn tips(&self) -> Result<Vec<Oid>> {
        let mut tips = self
            .git("for-each-ref --format=%(objectname) refs/heads")
            .oids()?;
        for worktree in self.worktrees() {
            if let Ok(Some(head)) = worktree.head_commit() {
                tips.push(head);
            }
        }
        tips.sort();
        tips.dedup();
        Ok(tips)
    }
}
