//! Joining reverts and re-lands into chains, from the oldest suspect to the newest.

use std::collections::{BTreeMap, HashMap};

use super::chain::{Chain, LinkedChain, Role, Status, Step};
use super::graph::CommitGraph;
use super::inverse_diffs::Inverses;
use super::weights::total_weight;
use super::{detect, relands};
use crate::history::facts::RevertSignal;
use crate::history::facts::records::Pos;

/// The chains in the order of their first reverts.
pub fn link(graph: &CommitGraph<'_>, suspects: &BTreeMap<Pos, Inverses>) -> Vec<LinkedChain> {
    let mut linker = Linker {
        graph,
        chains: Vec::new(),
        parallel_relands: HashMap::new(),
        memberships: HashMap::new(),
    };
    for (&pos, inverses) in suspects {
        if let Some(undone) = detect::undone_by(graph, pos, inverses) {
            linker.add(pos, undone, inverses);
        }
    }
    let mut linked = Vec::new();
    for (index, chain) in linker.chains.into_iter().enumerate() {
        let parallel_reland = linker.parallel_relands.get(&index).copied();
        linked.push(LinkedChain {
            chain,
            parallel_reland,
        });
    }
    linked
}

struct Linker<'a, 'records> {
    graph: &'a CommitGraph<'records>,
    chains: Vec<Chain>,
    parallel_relands: HashMap<usize, Pos>,
    memberships: HashMap<Pos, Membership>,
}

/// Where a commit stands in the chains so far.
#[derive(Clone, Copy)]
struct Membership {
    chain_index: usize,
    role: Role,
}

impl Linker<'_, '_> {
    /// Takes in a commit that undoes `undone`.
    fn add(&mut self, pos: Pos, undone: Vec<Pos>, inverses: &Inverses) {
        let is_stated = self.graph.records.summary(pos).signal >= RevertSignal::Mention;
        let stated_undone = if is_stated {
            undone.clone()
        } else {
            Vec::new()
        };

        // An earlier revert has already found this commit to be its re-land.
        if let Some(membership) = self.memberships.get(&pos) {
            for step in &mut self.chains[membership.chain_index].steps {
                if step.pos == pos {
                    step.undoes.clone_from(&stated_undone);
                }
            }
            return;
        }
        // To undo a revert is to re-land. A change that is back already takes a message for that.
        if let Some(index) = self.chain_with(&undone, Role::Reverted) {
            if self.chains[index].status == Status::Reverted || !stated_undone.is_empty() {
                self.add_step(index, pos, Role::Relanded, stated_undone);
            }
            return;
        }
        self.add_revert(pos, undone, inverses);
    }

    fn add_revert(&mut self, pos: Pos, undone: Vec<Pos>, inverses: &Inverses) {
        let chain_index = match self.chain_continued_by(pos, &undone) {
            Some(index) => index,
            None => {
                let main = most_undone(&undone, inverses).unwrap_or(pos);
                let is_partial = self.is_partial(pos, &undone, inverses);
                self.chains.push(Chain::new(&undone, main, is_partial));
                self.chains.len() - 1
            }
        };
        for &tried in &undone {
            self.memberships.entry(tried).or_insert(Membership {
                chain_index,
                role: Role::Tried,
            });
        }
        let (descendants, on_other_branches): (Vec<Pos>, Vec<Pos>) =
            relands::find(self.graph, pos, &undone, inverses)
                .into_iter()
                .partition(|&reland| self.graph.is_ancestor(pos, reland));

        self.add_step(chain_index, pos, Role::Reverted, undone);
        if let Some(&reland) = descendants.first() {
            self.add_step(chain_index, reland, Role::Relanded, Vec::new());
        }
        if let Some(&reland) = on_other_branches.first() {
            self.parallel_relands.insert(chain_index, reland);
        }
    }

    fn add_step(&mut self, chain_index: usize, pos: Pos, role: Role, undoes: Vec<Pos>) {
        self.chains[chain_index].push(Step { pos, role, undoes });
        self.memberships
            .insert(pos, Membership { chain_index, role });
    }

    /// The chain of the newest of `commits` that has `role`.
    fn chain_with(&self, commits: &[Pos], role: Role) -> Option<usize> {
        let mut memberships = commits
            .iter()
            .rev()
            .filter_map(|pos| self.memberships.get(pos));
        let membership = memberships.find(|membership| membership.role == role)?;
        Some(membership.chain_index)
    }

    /// A revert goes on with a chain if it undoes its re-land, or repeats its revert on a branch.
    fn chain_continued_by(&self, revert: Pos, undone: &[Pos]) -> Option<usize> {
        if let Some(index) = self.chain_with(undone, Role::Relanded) {
            return Some(index);
        }
        let index = self.chain_with(undone, Role::Tried)?;
        let earlier_revert = self.chains[index].last(Role::Reverted)?;
        let is_repeat = self.graph.subject(earlier_revert) == self.graph.subject(revert);
        is_repeat.then_some(index)
    }

    /// A tool's revert is always whole, however much the lines have changed since.
    fn is_partial(&self, revert: Pos, undone: &[Pos], inverses: &Inverses) -> bool {
        let records = self.graph.records;
        let mut undone_weight = 0;
        let mut tried_weight = 0;
        for tried in undone {
            undone_weight += inverses.get(tried).map_or(0, |inverse| inverse.weight());
            tried_weight += total_weight(&records.changes(*tried));
        }
        2 * undone_weight < tried_weight && records.summary(revert).signal != RevertSignal::Formal
    }
}

/// A change to the program comes before the tests that prepared it. Of equal ones, the first wins.
fn most_undone(undone: &[Pos], inverses: &Inverses) -> Option<Pos> {
    undone.iter().rev().copied().max_by_key(|pos| {
        let inverse = inverses.get(pos).copied().unwrap_or_default();
        (inverse.core.total(), inverse.weight())
    })
}
