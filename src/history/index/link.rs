//! Working out what follows from all the records of an index together.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::{Repository, TreeFile};
use crate::history::detect::reverts::{self, Chain, CommitGraph};
use crate::history::detect::standing::{self, Case};
use crate::history::facts::records::{Pos, Records};
use crate::history::facts::tracked_files::TrackedFiles;

/// Checking more changed files than these one by one costs as much as linking afresh.
const MAX_NEW_CHANGES: usize = 200;

#[derive(Serialize, Deserialize)]
pub struct Links {
    pub files: TrackedFiles,
    pub chains: Vec<Chain>,
    /// What the chains were judged by. Only the next build needs that, so it stays encoded.
    #[serde(with = "serde_bytes")]
    cases: Vec<u8>,
}

pub struct LinkSources<'a> {
    pub repository: &'a Repository,
    pub records: Records<'a>,
    pub head_files: &'a [TreeFile],
}

impl Links {
    /// `first_new` is given if the records before it are the very ones that `earlier` is about.
    pub fn new(
        sources: &LinkSources<'_>,
        earlier: Option<Self>,
        first_new: Option<Pos>,
    ) -> Result<Self> {
        let LinkSources {
            repository,
            records,
            head_files,
        } = *sources;
        let mut cases: Vec<Case> = Vec::new();
        if let Some(earlier) = earlier
            && let Ok(decoded) = postcard::from_bytes(&earlier.cases)
        {
            cases = decoded;
            // Most commits change no chain, and then the links need only be added to.
            if let Some(first_new) = first_new
                && let Some(files) = with_new_commits(earlier.files, records, first_new)
            {
                let graph = CommitGraph::new(records, &files);
                if leave_chains(&graph, &cases, first_new) {
                    standing::update_cases(repository, &graph, &mut cases, head_files, first_new)?;
                    let chains = verdicts(&graph, &cases);
                    return Ok(Self::from_parts(files, chains, &cases));
                }
            }
        }

        let files = TrackedFiles::trace(repository, records, head_files)?;
        let graph = CommitGraph::new(records, &files);
        let linked = reverts::link(&graph);
        let cases = standing::open_cases(repository, &graph, linked, head_files, &cases)?;
        let chains = verdicts(&graph, &cases);
        Ok(Self::from_parts(files, chains, &cases))
    }

    fn from_parts(files: TrackedFiles, chains: Vec<Chain>, cases: &[Case]) -> Self {
        Self {
            files,
            chains,
            cases: postcard::to_allocvec(cases).expect("cases serialize"),
        }
    }
}

fn with_new_commits(
    mut files: TrackedFiles,
    records: Records<'_>,
    first_new: Pos,
) -> Option<TrackedFiles> {
    let mut count = 0;
    for pos in first_new..records.positions().end {
        count += records.changes(pos).len();
        if count > MAX_NEW_CHANGES {
            return None;
        }
        files = files.with_commit(records, pos)?;
    }
    Some(files)
}

fn leave_chains(graph: &CommitGraph<'_>, cases: &[Case], first_new: Pos) -> bool {
    let mut new_commits = first_new..graph.records.positions().end;
    new_commits.all(|pos| reverts::leaves_chains(graph, pos, cases.iter().map(|case| &case.linked)))
}

fn verdicts(graph: &CommitGraph<'_>, cases: &[Case]) -> Vec<Chain> {
    cases.iter().map(|case| case.verdict(graph)).collect()
}
