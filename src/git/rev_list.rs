//! Listing commits, as the lines of `git rev-list --parents`: an id, then those of its parents.

use super::{Oid, Repository};
use crate::error::Result;
use crate::text::time::Day;

/// Which of a commit's ancestors to list. Git judges the days by the committer's time.
pub struct ListLimits {
    pub since: Option<Day>,
    pub before: Option<Day>,
    /// Merges are listed, but not counted.
    pub max_commits: usize,
}

impl Repository {
    /// `head` and its ancestors, the newest first. Git is stopped once there are enough.
    pub fn list_commits(&self, head: &Oid, limits: &ListLimits) -> Result<String> {
        let git = self
            .git("rev-list --date-order --parents")
            .args(limits.since.map(|day| format!("--since={day} 00:00")))
            .args(limits.before.map(|day| format!("--until={day} 00:00")));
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

    /// Up to `max` of the commits that `head` has and `old` lacks, the newest first.
    pub fn list_commits_since(&self, head: &Oid, old: &Oid, max: usize) -> Result<String> {
        self.git("rev-list --parents")
            .arg(format!("--max-count={max}"))
            .arg(head)
            .arg(old.excluded())
            .arg("--")
            .text()
    }
}
