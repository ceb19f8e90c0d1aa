//! What only the reflog remembers: amended commits, renamed branches, and how a branch has moved.

use std::collections::HashMap;
use std::iter;

use super::{Oid, Repository};
use crate::error::Result;

/// A commit can be amended back into an earlier form, so the chain of its forms may be a circle.
const MAX_AMENDMENTS: usize = 100;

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

    /// How a branch has moved, the latest move first.
    pub(super) fn branch_moves(&self, branch: &str) -> Result<Vec<RefMove>> {
        let log = self
            .git("log --walk-reflogs --no-show-signature --format=%H:%gs")
            .arg(format!("refs/heads/{branch}"))
            .arg("--")
            .text()?;
        Ok(parse_moves(&log))
    }

    /// The name that the branch `old` has been given since `time`, if a reflog says so.
    pub fn renamed_branch(&self, old: &str, time: i64) -> Result<Option<String>> {
        let reason = format!("renamed refs/heads/{old} to refs/heads/");
        let renames = self
            .git(
                "log --walk-reflogs --branches --no-show-signature --fixed-strings --date=unix \
                 --format=%gD",
            )
            .arg(format!("--grep-reflog={reason}"))
            .text()?;
        let new_name = renames.lines().find_map(|line| branch_if_since(line, time));
        Ok(new_name.map(str::to_owned))
    }
}

/// The branch of a selector such as `refs/heads/topic@{1700000000}`, unless it is before `time`.
fn branch_if_since(selector: &str, time: i64) -> Option<&str> {
    let (name, seconds) = selector.strip_suffix('}')?.rsplit_once("@{")?;
    if seconds.parse::<i64>().ok()? < time {
        return None;
    }
    Some(name.strip_prefix("refs/heads/").unwrap_or(name))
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
        let cases = [
            ("refs/heads/a/b@{100}", Some("a/b")),
            ("topic@{101}", Some("topic")),
            ("refs/heads/topic@{99}", None),
            ("refs/heads/topic", None),
        ];
        for (selector, expected) in cases {
            assert_eq!(branch_if_since(selector, 100), expected, "{selector}");
        }
    }
}
