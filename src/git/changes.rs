//! Which commits have changed some files.

use std::collections::HashMap;
use std::time::Instant;

use super::{Oid, Repository};
use crate::error::Result;
use crate::text::time::Timestamp;

/// A commit, with those of its files that were asked about.
pub struct FileChanges {
    pub time: Timestamp,
    pub files: Vec<String>,
}

const LOG: &str = "log --no-show-signature --no-notes --no-renames --no-relative --name-only -z \
                   --format=%x01%H:%ct";

impl Repository {
    /// The files of each of these commits, by its id.
    pub fn files_of_commits(
        &self,
        ids: &[&str],
        deadline: Instant,
    ) -> Result<HashMap<String, FileChanges>> {
        let output = self
            .git(LOG)
            .args(["--no-walk", "--ignore-missing"])
            .args(ids)
            .arg("--");
        Ok(parse(&output.until(deadline).text()?))
    }

    /// The commits up to HEAD that have changed any of `files` since `time`, by their ids.
    pub fn changes_since(
        &self,
        time: Timestamp,
        files: &[&str],
        deadline: Instant,
    ) -> Result<HashMap<String, FileChanges>> {
        let pathspecs = files.iter().map(|file| format!(":(top,literal){file}"));
        let output = self
            .git(LOG)
            .arg(format!("--max-age={}", time.0))
            .args(["HEAD", "--"])
            .args(pathspecs);
        Ok(parse(&output.until(deadline).text()?))
    }

    /// The commits up to HEAD that have changed what any of these pathspecs match.
    pub fn commits_touching(&self, pathspecs: &[String]) -> Result<Vec<Oid>> {
        self.git("rev-list HEAD --").args(pathspecs).oids()
    }
}

/// The commits of a log, by what its format has in front of the time.
pub(super) fn parse(output: &str) -> HashMap<String, FileChanges> {
    let mut commits = HashMap::new();
    for record in output.split('\u{1}') {
        let mut fields = record
            .split('\0')
            .map(|field| field.trim_start_matches('\n'));
        if let Some((id, seconds)) = fields.next().and_then(|header| header.split_once(':'))
            && let Ok(seconds) = seconds.trim().parse()
        {
            let files = fields
                .filter(|file| !file.is_empty())
                .map(str::to_owned)
                .collect();
            let time = Timestamp(seconds);
            commits.insert(id.to_owned(), FileChanges { time, files });
        }
    }
    commits
}
