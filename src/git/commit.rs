//! One commit: who made it, when, and to which files.

use std::collections::HashMap;

use super::{Oid, Repository};
use crate::error::{Error, Result};
use crate::text::time::Timestamp;

#[derive(Clone)]
pub struct Commit {
    pub oid: Oid,
    pub is_merge: bool,
    pub author: String,
    pub email: String,
    /// This survives an amend and a rebase.
    pub authored: Timestamp,
    pub committed: Timestamp,
    pub subject: String,
    pub message: String,
}

const FORMAT: &str = "--format=%H%n%P%n%an%n%ae%n%at%n%ct%n%s%n%B%x00";

impl Commit {
    fn parse(record: &str) -> Option<Self> {
        let [
            oid,
            parents,
            author,
            email,
            authored,
            committed,
            subject,
            message,
        ] = record.trim_start().splitn(8, '\n').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let [authored, committed] =
            [authored, committed].map(|time| Timestamp(time.parse().unwrap_or(0)));
        let [author, email, subject, message] =
            [author, email, subject, message].map(str::to_owned);
        let (oid, is_merge) = (oid.parse().ok()?, parents.contains(' '));
        Some(Self {
            oid,
            is_merge,
            author,
            email,
            authored,
            committed,
            subject,
            message,
        })
    }

    /// The message without its subject.
    pub fn body(&self) -> &str {
        self.message
            .split_once("\n\n")
            .map_or("", |(_, body)| body.trim())
    }
}

/// What each amended commit was before.
pub struct Amendments(HashMap<String, String>);

impl Amendments {
    /// The forms that a commit has had, the latest first.
    pub fn before(&self, commit: &Oid) -> impl Iterator<Item = &str> {
        std::iter::successors(self.0.get(commit.as_str()), |oid| self.0.get(*oid))
            .take(100)
            .map(String::as_str)
    }
}

impl Repository {
    /// Those of these ids, whole or abbreviated, that name commits.
    pub fn commits_named(&self, ids: &[&str]) -> Result<Vec<Commit>> {
        let found = self
            .git("cat-file --batch-check")
            .input(ids.iter().map(|id| format!("{id}\n")).collect::<String>())
            .text()?;
        let commits: String = found
            .lines()
            .filter_map(|line| line.split_once(" commit "))
            .map(|(oid, _)| format!("{oid}\n"))
            .collect();
        let git = self
            .git("diff-tree --stdin --always --root -s --encoding=UTF-8")
            .arg(FORMAT);
        Ok(git
            .input(commits)
            .text()?
            .split('\0')
            .filter_map(Commit::parse)
            .collect())
    }

    /// Some commits of this clone's branches whose messages have `text` in any letter case, the newest first.
    pub fn log(&self, text: &str, skip: usize, count: usize) -> Result<Vec<Commit>> {
        let git = self
            .git("log --no-merges --no-show-signature --no-notes --encoding=UTF-8 --ignore-missing -i -F");
        let git = git.args([
            FORMAT.to_owned(),
            format!("--skip={skip}"),
            format!("--max-count={count}"),
        ]);
        let git = git
            .args((!text.is_empty()).then(|| format!("--grep={text}")))
            .args(["--branches", "HEAD", "--"]);
        Ok(git.text()?.split('\0').filter_map(Commit::parse).collect())
    }

    pub fn commit(&self, oid: &Oid) -> Result<Commit> {
        self.commits_named(&[oid.as_str()])?
            .pop()
            .ok_or_else(|| Error::new(format!("there is no commit {oid}")))
    }

    /// The files that a commit changes, by their new names.
    pub fn paths_of(&self, commit: &Oid) -> Result<Vec<String>> {
        Ok(self
            .changed_files(None, commit)?
            .into_iter()
            .map(|file| file.path)
            .collect())
    }

    pub fn contains(&self, commit: &Oid, ancestor: &Oid) -> bool {
        self.git("merge-base --is-ancestor")
            .args([ancestor, commit])
            .bytes()
            .is_ok()
    }

    pub fn patch_id(&self, commit: &Oid) -> Result<Option<Oid>> {
        Ok(self
            .patch_ids([commit.to_string()])?
            .pop()
            .map(|(id, _)| id))
    }

    /// When the last commit before `commit` that changed `path` was written. A root commit only brought the file in.
    pub fn previous_change(&self, commit: &Oid, path: &str) -> Result<Option<Timestamp>> {
        let git = self
            .git("rev-list --max-count=1 --min-parents=1 --format=%at")
            .arg(format!("{commit}^@"));
        let output = git
            .arg("--")
            .arg(format!(":(literal){path}"))
            .text()
            .unwrap_or_default();
        Ok(output
            .lines()
            .nth(1)
            .and_then(|time| time.parse().ok())
            .map(Timestamp))
    }

    /// The commits of `A..B`, the oldest first.
    pub fn range(&self, range: &str) -> Result<Vec<Oid>> {
        let listed = self
            .git("rev-list --reverse --topo-order --end-of-options")
            .arg(range)
            .arg("--")
            .oids();
        listed.map_err(|_| {
            let ends = range
                .split("..")
                .map(|end| end.trim_start_matches('.'))
                .filter(|end| !end.is_empty());
            match ends.into_iter().find(|end| self.commit_named(end).is_err()) {
                Some(end) => Error::new(format!(
                    "{range:?} is not a range of commits: there is no commit {end}"
                )),
                None => Error::new(format!("{range:?} is not a range of commits")),
            }
            .with_hint("use A..B, or HEAD for all of this branch")
        })
    }

    pub fn is_on_a_branch(&self, commit: &Oid) -> bool {
        self.git("for-each-ref --count=1 refs/heads --contains")
            .arg(commit)
            .bytes()
            .is_ok_and(|refs| !refs.is_empty())
    }

    /// The commits that `git commit --amend` has turned into others, as far as the reflog knows.
    pub fn amendments(&self) -> Amendments {
        let log = self
            .git("log --walk-reflogs --no-show-signature --max-count=5000 --format=%H:%gs HEAD --")
            .text();
        let log = log.unwrap_or_default();
        let steps: Vec<(&str, &str)> = log
            .lines()
            .filter_map(|line| line.split_once(':'))
            .collect();
        let amends = steps
            .windows(2)
            .filter(|pair| pair[0].1.starts_with("commit (amend)") && pair[0].0 != pair[1].0);
        Amendments(
            amends
                .map(|pair| (pair[0].0.to_owned(), pair[1].0.to_owned()))
                .collect(),
        )
    }

    /// The tips of all branches, and the HEAD of each worktree.
    pub fn tips(&self) -> Result<Vec<Oid>> {
        let mut tips = self
            .git("for-each-ref --format=%(objectname) refs/heads")
            .oids()?;
        tips.extend(
            self.worktrees()
                .iter()
                .filter_map(|worktree| worktree.head_commit().ok()?),
        );
        tips.sort();
        tips.dedup();
        Ok(tips)
    }

    /// What `tips` have and `known` lack, the oldest first.
    pub fn commits_since(&self, tips: &[Oid], known: &[Oid]) -> Result<Vec<Oid>> {
        let lines: String = tips
            .iter()
            .map(Oid::to_string)
            .chain(known.iter().map(Oid::excluded))
            .map(|line| line + "\n")
            .collect();
        if tips.is_empty() {
            Ok(Vec::new())
        } else {
            self.git("rev-list --reverse --topo-order --ignore-missing --stdin")
                .input(lines)
                .oids()
        }
    }
}
