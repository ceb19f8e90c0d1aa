//! Finding reverts and re-lands, and joining them into chains.
//!
//! 1. `inverse_diffs` picks the suspects, and measures what other commits invert of each.
//! 2. `detect` decides what a suspect undoes, by the rules in `evidence`.
//! 3. `relands` looks for the commits that bring it back.
//! 4. `linker` puts these into chains.
//! 5. `at_head` checks the chains that end in a revert against HEAD's files.

mod at_head;
mod chain;
mod detect;
mod evidence;
mod graph;
mod inverse_diffs;
mod linker;
mod relands;
mod weights;

pub use self::chain::{Chain, Role, Status};
use self::graph::CommitGraph;
use crate::error::Result;
use crate::git::{Repository, TreeFile};
use crate::history::facts::records::Records;
use crate::history::facts::tracked_files::TrackedFiles;
use crate::parallel;

/// The chains in the order of their first reverts. `old_chains` only save reading files again.
pub fn chains(
    repository: &Repository,
    records: Records<'_>,
    files: &TrackedFiles,
    head_files: &[TreeFile],
    old_chains: &[Chain],
) -> Result<Vec<Chain>> {
    let (graph, suspects) = parallel::both(
        || CommitGraph::new(records, files),
        || inverse_diffs::find(records, files),
    );
    let linked = linker::link(&graph, &suspects);
    at_head::verify(repository, &graph, linked, head_files, old_chains)
}
