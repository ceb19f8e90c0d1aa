//! Telling that new commits leave every chain as it is, which saves linking all of history again.
//!
//! Invariant: this may say no where the chains would stay, but never yes where they would change.

use super::chain::{LinkedChain, Role};
use super::graph::CommitGraph;
use super::{inverse_diffs, relands};
use crate::history::facts::records::Pos;

/// Whether the commit at `pos` undoes nothing, and brings back nothing that `chains` undid.
pub fn leaves_chains<'a>(
    graph: &CommitGraph<'_>,
    pos: Pos,
    chains: impl Iterator<Item = &'a LinkedChain>,
) -> bool {
    if inverse_diffs::may_be_suspect(graph, pos) {
        return false;
    }
    let files = graph.files.changed_by(pos);
    for step in chains.flat_map(|linked| &linked.chain.steps) {
        let mut its_files = graph.files.changed_by(step.pos).iter();
        if step.role == Role::Reverted
            && its_files.any(|file| files.contains(file))
            && relands::may_be(graph, step.pos, &step.undoes, pos)
        {
            return false;
        }
    }
    true
}
