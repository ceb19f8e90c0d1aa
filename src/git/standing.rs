//! Where a worktree stands: its last commits, what is unpushed, and what is uncommitted.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::time::Instant;

use super::{Oid, Repository, config_file};
use crate::error::Result;
use crate::text::decode;
use crate::text::time::Timestamp;

/// No more commits than this are listed or counted.
pub const MAX_LISTED_COMMITS: usize = 200;

/// The moves of HEAD that one command makes lie within this much of the reflog's end.
const REFLOG_TAIL_BYTES: u64 = 8 << 10;
const COMMITTING_MOVES: &[&str] = &["commit", "cherry-pick", "revert"];

pub struct TitledCommit {
    pub id: Oid,
    pub subject: String,
}

/// A path that differs from HEAD.
pub struct ChangedPath {
    /// The two letters of `git status --short`.
    pub status: String,
    pub path: String,
    /// The path that it had before it was moved.
    pub from: Option<String>,
}

impl Repository {
    /// The paths that differ from HEAD. A folder in which nothing is tracked counts as one.
    pub fn changed_paths(&self, deadline: Instant) -> Result<Vec<ChangedPath>> {
        let output = self
            .git("status --porcelain -z --renames --untracked-files=normal --ignore-submodules=dirty")
            .until(deadline)
            .text()?;
        let mut paths = Vec::new();
        let mut records = output.split('\0');
        while let Some(record) = records.next()
            && let Some((status, path)) = record.split_at_checked(2)
        {
            let mut from = None;
            if status.contains(['R', 'C']) {
                from = records.next().map(str::to_owned);
            }
            paths.push(ChangedPath {
                status: status.to_owned(),
                path: path.get(1..).unwrap_or_default().to_owned(),
                from,
            });
        }
        Ok(paths)
    }

    /// The last commits up to `head`, the newest first.
    pub fn last_commits(&self, head: &Oid, deadline: Instant) -> Result<Vec<TitledCommit>> {
        let log = self
            .git("rev-list --format=%H:%s")
            .arg(format!("--max-count={MAX_LISTED_COMMITS}"))
            .args([head.as_str(), "--"])
            .until(deadline)
            .text()?;
        Ok(log.lines().filter_map(parse_titled).collect())
    }

    pub fn has_remote(&self) -> bool {
        config_file::has_remote(&self.common_dir)
    }

    /// The command that has stopped half way, as at a conflict, and waits to be continued.
    pub fn unfinished_command(&self) -> Option<&'static str> {
        let marks = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisect"),
        ];
        let (_, command) = marks
            .iter()
            .find(|(file, _)| self.git_dir.join(file).exists())?;
        Some(command)
    }

    /// The last commits up to `head` that no remote's branch had when it was last fetched.
    pub fn unpushed_commits(&self, head: &Oid, deadline: Instant) -> Result<Vec<Oid>> {
        self.git("rev-list")
            .arg(format!("--max-count={MAX_LISTED_COMMITS}"))
            .args([head.as_str(), "--not", "--remotes", "--"])
            .until(deadline)
            .oids()
    }

    /// The commits that were made in this worktree from `time` on, the oldest first.
    ///
    /// This starts no program, so it finds none where the reflog is off or in a reftable.
    pub fn commits_made_since(&self, time: Timestamp) -> Vec<TitledCommit> {
        let tail = self.reflog_tail().unwrap_or_default();
        let tail = decode::lossy(&tail);
        let lines = tail.lines();
        lines.filter_map(|line| made_since(line, time)).collect()
    }

    fn reflog_tail(&self) -> std::io::Result<Vec<u8>> {
        let mut file = File::open(self.git_dir.join("logs/HEAD"))?;
        let start = file.metadata()?.len().saturating_sub(REFLOG_TAIL_BYTES);
        file.seek(SeekFrom::Start(start))?;
        let mut tail = Vec::new();
        file.take(REFLOG_TAIL_BYTES).read_to_end(&mut tail)?;
        Ok(tail)
    }
}

fn parse_titled(line: &str) -> Option<TitledCommit> {
    let (id, subject) = line.split_once(':')?;
    Some(TitledCommit {
        id: id.parse().ok()?,
        subject: subject.to_owned(),
    })
}

/// Reads a line such as `OLD NEW NAME <MAIL> 1700000000 +0100<tab>commit: SUBJECT`.
fn made_since(line: &str, time: Timestamp) -> Option<TitledCommit> {
    let (header, reason) = line.split_once('\t')?;
    let (kind, subject) = reason.split_once(": ")?;
    let seconds = header.rsplit(' ').nth(1)?.parse().ok()?;
    let is_commit = COMMITTING_MOVES.iter().any(|verb| kind.starts_with(verb));
    if !is_commit || Timestamp(seconds) < time {
        return None;
    }
    Some(TitledCommit {
        id: header.split(' ').nth(1)?.parse().ok()?,
        subject: subject.to_owned(),
    })
}
