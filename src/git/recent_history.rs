//! The latest commits of several branches, with their files, from one run of git.

use std::collections::HashMap;
use std::time::Instant;

use super::commit_graph::{Ancestry, CommitGraph};
use super::{Oid, Repository, changes};
use crate::error::Result;
use crate::text::time::Timestamp;

/// With `-c`, a merge has the files that differ from all its parents, as resolved conflicts do.
const LOG: &str = "log --no-show-signature --no-notes --no-renames --no-relative --name-only -z \
                   --root -c --format=%x01%H%x20%P:%ct --ignore-missing --stdin";

#[derive(Default)]
pub struct RecentHistory {
    graph: CommitGraph,
    commits_by_file: HashMap<String, Vec<DatedCommit>>,
}

pub struct DatedCommit {
    id: Oid,
    pub time: Timestamp,
}

/// The part of a [`RecentHistory`] that one tip leads to.
pub struct TipHistory<'a> {
    graph: &'a CommitGraph,
    ancestry: Ancestry,
}

impl Repository {
    /// The commits up to any of `tips` that were made at `since` or later.
    pub fn recent_history<'a>(
        &self,
        tips: impl IntoIterator<Item = &'a Oid>,
        since: Timestamp,
        deadline: Instant,
    ) -> Result<RecentHistory> {
        let output = self
            .git(LOG)
            .arg(format!("--max-age={}", since.0))
            .input_lines(tips.into_iter().map(Oid::as_str))
            .until(deadline)
            .text()?;
        let mut history = RecentHistory::default();
        for (id_and_parents, changed) in changes::parse(&output) {
            history.graph.add_line(&id_and_parents);
            let first_word = id_and_parents.split(' ').next().unwrap_or_default();
            let Ok(id) = first_word.parse::<Oid>() else {
                continue;
            };
            for file in changed.files {
                let commits = history.commits_by_file.entry(file).or_default();
                commits.push(DatedCommit {
                    id: id.clone(),
                    time: changed.time,
                });
            }
        }
        Ok(history)
    }
}

impl RecentHistory {
    pub fn commits_changing(&self, file: &str) -> &[DatedCommit] {
        self.commits_by_file.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn up_to(&self, tip: &Oid) -> TipHistory<'_> {
        TipHistory {
            graph: &self.graph,
            ancestry: self.graph.ancestry([tip]),
        }
    }
}

impl TipHistory<'_> {
    pub fn has(&self, commit: &DatedCommit) -> bool {
        self.graph.is_in(&commit.id, &self.ancestry)
    }
}
