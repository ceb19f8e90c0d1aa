//! Finding reverts and re-lands, and joining them into chains.
//!
//! 1. `inverse_diffs` picks the suspects, and measures what other commits invert of each.
//! 2. `detect` decides what a suspect undoes, by the rules in `evidence`.
//! 3. `relands` looks for the commits that bring it back.
//! 4. `linker` puts these into chains.

mod chain;
mod detect;
mod evidence;
mod graph;
mod inverse_diffs;
mod linker;
mod relands;
mod unchanged;
mod weights;

pub use self::chain::{Chain, LinkedChain, Role, Standing, Status};
pub use self::graph::CommitGraph;
pub use self::unchanged::leaves_chains;
pub use self::weights::percent;
use crate::parallel;

/// The chains in the order of their first reverts.
pub fn link(graph: &CommitGraph<'_>) -> Vec<LinkedChain> {
    let CommitGraph { records, files, .. } = *graph;
    let (_, suspects) = parallel::both(
        || graph.prepare_look_ups(),
        || inverse_diffs::find(records, files),
    );
    linker::link(graph, &suspects)
}
