//! One commit: finding it by name, and who made it, when, and to which files.

use super::{Oid, Repository};
use crate::error::{Error, Result};
use crate::paths::RepoPath;
use crate::text::time::Timestamp;

/// The fields of [`Commit`], one to a line. The message has lines of its own, so it comes last and
/// a NUL ends it.
const FORMAT: &str = "--format=%H%n%P%n%an%n%ae%n%at%n%ct%n%s%n%B%x00";
const FORMAT_FIELDS: usize = 8;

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

impl Commit {
    /// The message without its subject.
    pub fn body(&self) -> &str {
        match self.message.split_once("\n\n") {
            Some((_subject, body)) => body.trim(),
            None => "",
        }
    }
}

fn parse_commits(output: &str) -> Vec<Commit> {
    output.split('\0').filter_map(parse_commit).collect()
}

fn parse_commit(record: &str) -> Option<Commit> {
    let mut fields = record.trim_start().splitn(FORMAT_FIELDS, '\n');
    Some(Commit {
        oid: fields.next()?.parse().ok()?,
        is_merge: fields.next()?.contains(' '),
        author: fields.next()?.to_owned(),
        email: fields.next()?.to_owned(),
        authored: Timestamp(fields.next()?.parse().unwrap_or(0)),
        committed: Timestamp(fields.next()?.parse().unwrap_or(0)),
        subject: fields.next()?.to_owned(),
        message: fields.next()?.to_owned(),
    })
}

impl Repository {
    /// The commit that a user's word names, such as a branch or an abbreviated id.
    pub fn commit_named(&self, name: &str) -> Result<Oid> {
        let found = self
            .git("rev-parse --verify --quiet --end-of-options")
            .arg(format!("{name}^{{commit}}"))
            .oids();
        match found {
            Ok(mut oids) => oids.pop().ok_or_else(|| unknown_name(name)),
            Err(cause) => Err(unknown_name(name).with_source(cause)),
        }
    }

    /// Those of these ids, whole or abbreviated, that name commits.
    pub fn commits_named(&self, ids: &[&str]) -> Result<Vec<Commit>> {
        // `diff-tree` takes only whole ids, so `cat-file` expands them first.
        let objects = self.git("cat-file --batch-check").input_lines(ids).text()?;
        let whole_ids = objects
            .lines()
            .filter_map(|line| line.split_once(" commit "))
            .map(|(oid, _size)| oid);
        let output = self
            .git("diff-tree --stdin --always --root -s --encoding=UTF-8")
            .arg(FORMAT)
            .input_lines(whole_ids)
            .text()?;
        Ok(parse_commits(&output))
    }

    /// For each of these ids, whole or abbreviated, whether it names a commit.
    pub fn are_commits(&self, ids: &[&str]) -> Result<Vec<bool>> {
        let objects = self.git("cat-file --batch-check").input_lines(ids).text()?;
        let verdicts = objects.lines().map(|line| line.contains(" commit "));
        Ok(verdicts.collect())
    }

    pub fn commit(&self, oid: &Oid) -> Result<Commit> {
        self.commits_named(&[oid.as_str()])?
            .pop()
            .ok_or_else(|| Error::not_found(format!("there is no commit {oid}")))
    }

    /// A page of the commits on this clone's branches whose messages have all of `texts` in any
    /// letter case, the newest first. With a path, only those that change it.
    pub fn log(
        &self,
        texts: &[&str],
        path: Option<&RepoPath>,
        skip: usize,
        count: usize,
    ) -> Result<Vec<Commit>> {
        let mut git = self
            .git(
                "log --no-merges --no-show-signature --no-notes --encoding=UTF-8 \
                 --ignore-missing -i -F --all-match",
            )
            .arg(FORMAT)
            .arg(format!("--skip={skip}"))
            .arg(format!("--max-count={count}"));
        for text in texts {
            git = git.arg(format!("--grep={text}"));
        }
        git = git.args(["--branches", "HEAD", "--"]);
        if let Some(path) = path
            && !path.is_top()
        {
            git = git.arg(format!(":(top,literal){path}"));
        }
        Ok(parse_commits(&git.text()?))
    }

    /// Up to `max` of the commits that `tip` has and `below` has not, the newest first.
    pub fn messages(&self, tip: &Oid, below: Option<&Oid>, max: usize) -> Result<Vec<Commit>> {
        let output = self
            .bulk_git(&[], "log --no-show-signature --no-notes --encoding=UTF-8")
            .arg(FORMAT)
            .arg(format!("--max-count={max}"))
            .arg(tip)
            .args(below.map(Oid::excluded))
            .arg("--")
            .text()?;
        let mut commits = parse_commits(&output);
        // Most merges only name a branch.
        commits.retain(|commit| !commit.is_merge || !commit.body().is_empty());
        Ok(commits)
    }

    /// The files that a commit changes, by their new names.
    pub fn paths_of(&self, commit: &Oid) -> Result<Vec<String>> {
        let files = self.changed_files(None, commit)?;
        Ok(files.into_iter().map(|file| file.path).collect())
    }

    /// When the last commit before `commit` that changed `path` was written. A root commit does not
    /// count, because it only brought the file in.
    pub fn previous_change(&self, commit: &Oid, path: &str) -> Result<Option<Timestamp>> {
        // Git fails if `commit` has no parents, and then nothing came before.
        let output = self
            .git("rev-list --max-count=1 --min-parents=1 --format=%at")
            .arg(format!("{commit}^@"))
            .arg("--")
            .arg(format!(":(literal){path}"))
            .text()
            .unwrap_or_default();
        // The first line is the heading `commit ID`.
        let seconds = output.lines().nth(1).and_then(|line| line.parse().ok());
        Ok(seconds.map(Timestamp))
    }
}

fn unknown_name(name: &str) -> Error {
    Error::not_found(format!("{name:?} names no commit, or more than one"))
        .with_hint("`git log --oneline` lists the commits")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_its_own_lines() {
        let oid = "a".repeat(40);
        let output = format!(
            "{oid}\np1 p2\nAda\nada@example.test\n10\n20\nTitle\nTitle\n\nOne\nTwo\n\0\n\
             {oid}\np1\nAda\nada@example.test\n\n20\nBare\nBare\n\0"
        );
        let [merge, bare] = &parse_commits(&output)[..] else {
            panic!("there are two commits");
        };
        assert!(merge.is_merge);
        assert_eq!(merge.authored, Timestamp(10));
        assert_eq!(merge.committed, Timestamp(20));
        assert_eq!(merge.body(), "One\nTwo");
        assert!(!bare.is_merge);
        assert_eq!(bare.authored, Timestamp(0));
        assert_eq!(bare.body(), "");
    }
}
