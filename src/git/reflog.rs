//! What only the reflog remembers: amended commits, renamed branches, and how a branch has moved.

use std::collections::HashMap;
use std::iter;
use std::time::{Duration, Instant};

use super::refs::BRANCH_PREFIX;
use super::run::Git;
use super::{Oid, Repository};
use crate::error::Result;
use crate::text::time::Timestamp;
use crate::{paths, platform};

/// A commit can be amended back into an earlier form, so the chain of its forms may be a circle.
const MAX_AMENDMENTS: usize = 100;

/// What comes before the old name in the reason for a renaming.
const RENAMED: &str = "renamed refs/heads/";

/// A file's time may come from another machine's clock, or be rounded.
const FILE_TIME_SLACK: Duration = Duration::from_secs(3600);

/// One move of a ref.
pub(super) struct RefMove {
    /// Where the ref stood afterwards.
    pub commit: Oid,
    /// Git's words for it, such as `reset: moving to main`.
    pub reason: String,
}

/// Reads the lines of `--format=%H:%gs`.
fn parse_moves(log: &str) -> Vec<RefMove> {
    log.lines().filter_map(parse_move).collect()
}

fn parse_move(line: &str) -> Option<RefMove> {
    let (commit, reason) = line.split_once(':')?;
    Some(RefMove {
        commit: commit.parse().ok()?,
        reason: reason.to_owned(),
    })
}

/// What each amended commit was before.
pub struct Amendments {
    previous: HashMap<Oid, Oid>,
}

impl Amendments {
    /// `moves` are those of HEAD, the latest first.
    fn from_moves(moves: &[RefMove]) -> Self {
        let mut previous = HashMap::new();
        for (later, earlier) in moves.iter().zip(moves.iter().skip(1)) {
            if later.reason.starts_with("commit (amend)") && later.commit != earlier.commit {
                previous.insert(later.commit.clone(), earlier.commit.clone());
            }
        }
        Self { previous }
    }

    /// The forms that a commit has had, the latest first.
    pub fn before(&self, commit: &Oid) -> impl Iterator<Item = &str> {
        iter::successors(self.previous.get(commit), |oid| self.previous.get(oid))
            .take(MAX_AMENDMENTS)
            .map(Oid::as_str)
    }
}

impl Repository {
    /// The commits that `git commit --amend` has turned into others, as far as the reflog knows.
    pub fn amendments(&self) -> Amendments {
        // Git fails if there is no commit yet.
        let log = self
            .git("log --walk-reflogs --no-show-signature --max-count=5000 --format=%H:%gs HEAD --")
            .text()
            .unwrap_or_default();
        Amendments::from_moves(&parse_moves(&log))
    }

    /// How each of `branches` has moved, the latest move first. One without a reflog is left out.
    pub(super) fn branch_moves(
        &self,
        branches: &[&str],
        deadline: Instant,
    ) -> Result<HashMap<String, Vec<RefMove>>> {
        let mut moves: HashMap<String, Vec<RefMove>> = HashMap::new();
        if branches.is_empty() {
            return Ok(moves);
        }
        let log = self.walk_reflogs(branches).until(deadline).text()?;
        for entry in log.lines().filter_map(parse_entry) {
            moves.entry(entry.branch).or_default().push(entry.step);
        }
        Ok(moves)
    }

    /// At least the renamings of branches since `time`.
    pub fn renames(&self, time: Timestamp, deadline: Instant) -> Result<Renames> {
        let branches = self.branches_logged_since(time, deadline)?;
        if branches.is_empty() {
            return Ok(Renames::default());
        }
        let log = self
            .walk_reflogs(&branches)
            .args(["--fixed-strings", &format!("--grep-reflog={RENAMED}")])
            .until(deadline)
            .text()?;
        Ok(Renames::from_log(&log))
    }

    /// At least the branches whose reflogs have grown since `time`. `git log --branches` would read
    /// the commit of every branch, even of the many that have no reflog.
    fn branches_logged_since(&self, time: Timestamp, deadline: Instant) -> Result<Vec<String>> {
        if self.has_reftables() {
            let names = self.git("reflog list").until(deadline).text()?;
            let branches = names
                .lines()
                .filter_map(|name| name.strip_prefix(BRANCH_PREFIX));
            return Ok(branches.map(str::to_owned).collect());
        }
        let folder = self.common_dir.join("logs").join(BRANCH_PREFIX);
        let earliest = time.minus(FILE_TIME_SLACK);
        let mut branches = Vec::new();
        for log in paths::files_below(&folder, |_| true)? {
            let modified = folder
                .join(&log)
                .metadata()
                .and_then(|file| file.modified());
            if modified.is_ok_and(|modified| Timestamp::from(modified) >= earliest) {
                branches.push(platform::slashed(&log));
            }
        }
        Ok(branches)
    }

    /// Prints the lines that [`parse_entry`] reads, the latest first.
    fn walk_reflogs(&self, branches: &[impl AsRef<str>]) -> Git {
        let names = branches
            .iter()
            .map(|branch| format!("{BRANCH_PREFIX}{}", branch.as_ref()));
        self.git(
            "log --walk-reflogs --no-show-signature --no-decorate --ignore-missing --date=unix \
             --format=%gD:%H:%gs --stdin",
        )
        .input_lines(names)
    }
}

/// A move in a branch's reflog.
struct Entry {
    branch: String,
    time: Timestamp,
    step: RefMove,
}

/// Reads a line such as `refs/heads/topic@{1700000000}:ID:REASON`. No branch has a colon.
fn parse_entry(line: &str) -> Option<Entry> {
    let (selector, step) = line.split_once(':')?;
    let (name, seconds) = selector.strip_suffix('}')?.rsplit_once("@{")?;
    Some(Entry {
        branch: name.strip_prefix(BRANCH_PREFIX).unwrap_or(name).to_owned(),
        time: Timestamp(seconds.parse().ok()?),
        step: parse_move(step)?,
    })
}

/// The latest renaming away from each name. A reflog goes with its branch, so the entry's branch
/// is the present name, however many came between.
#[derive(Default)]
pub struct Renames {
    by_old_name: HashMap<String, Entry>,
}

impl Renames {
    fn from_log(log: &str) -> Self {
        let mut by_old_name = HashMap::new();
        for entry in log.lines().filter_map(parse_entry) {
            if let Some((_, names)) = entry.step.reason.split_once(RENAMED)
                && let Some((old_name, _)) = names.split_once(" to ")
            {
                by_old_name.entry(old_name.to_owned()).or_insert(entry);
            }
        }
        Self { by_old_name }
    }

    /// The name that the branch `old` has been given since `time`.
    pub fn new_name(&self, old: &str, time: Timestamp) -> Option<&str> {
        let entry = self.by_old_name.get(old)?;
        (entry.time >= time).then_some(&entry.branch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amends_form_a_chain_that_a_plain_commit_ends() {
        let [first, second, third, fourth] = ["1", "2", "3", "4"].map(|digit| digit.repeat(40));
        let log = format!(
            "{fourth}:commit (amend): c\n{third}:commit (amend): b\n{second}:commit: a\n\
             {first}:commit (initial): start"
        );
        let amendments = Amendments::from_moves(&parse_moves(&log));
        let latest = fourth.parse().unwrap();
        assert_eq!(Vec::from_iter(amendments.before(&latest)), [third, second]);
    }

    #[test]
    fn only_a_recent_rename_counts() {
        let id = "a".repeat(40);
        let log = format!(
            "refs/heads/a/b@{{101}}:{id}:Branch: renamed refs/heads/x to refs/heads/between\n\
             topic@{{100}}:{id}:Branch: renamed refs/heads/y to refs/heads/topic\n\
             refs/heads/c@{{100}}:{id}:Branch: renamed refs/heads/x to refs/heads/c\n\
             refs/heads/d@{{99}}:{id}:Branch: renamed refs/heads/z to refs/heads/d"
        );
        let renames = Renames::from_log(&log);
        for (old, expected) in [("x", Some("a/b")), ("y", Some("topic")), ("z", None)] {
            assert_eq!(renames.new_name(old, Timestamp(100)), expected, "{old}");
        }
    }
}
