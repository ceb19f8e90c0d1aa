//! Chains: what was tried, which commit undid it, and whether it came back.

mod detect;
mod graph;
mod inverse_diffs;
mod relands;

use std::collections::HashMap;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use self::graph::Graph;
use super::message::Signal;
use crate::error::Result;
use crate::git::{Oid, Repository};
use crate::history::facts::tracked_files::Lineages;
use crate::history::index::{Pos, Records};
use crate::parallel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Tried,
    Reverted,
    Relanded,
    /// It is in no chain.
    Related,
}

/// How a change stands at HEAD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Reverted,
    Relanded,
    /// It was never undone.
    Landed,
}

crate::text::display_by_name!(Role, Status);

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub pos: Pos,
    pub role: Role,
    /// What it is a revert of. A re-land is one only if it says so.
    pub undoes: Vec<Pos>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Chain {
    pub steps: Vec<Step>,
    pub status: Status,
    /// Whether the first revert undid less than half of what was tried.
    pub is_partial: bool,
    /// Whether HEAD has the lines that the last revert took out, and a hash of the objects that showed it.
    is_held: bool,
    probe: u64,
}

impl Chain {
    pub fn with_role(&self, role: Role) -> impl DoubleEndedIterator<Item = Pos> {
        self.steps
            .iter()
            .filter(move |step| step.role == role)
            .map(|step| step.pos)
    }

    pub fn last(&self, role: Role) -> Option<Pos> {
        self.with_role(role).next_back()
    }

    fn push(&mut self, pos: Pos, role: Role, undoes: Vec<Pos>) {
        self.steps.push(Step { pos, role, undoes });
        self.status = if role == Role::Reverted {
            Status::Reverted
        } else {
            Status::Relanded
        };
    }
}

struct Linker<'a> {
    records: Records<'a>,
    lineages: &'a Lineages,
    graph: Graph<'a>,
    /// For each lineage, the commits that change it.
    touching: Vec<Vec<Pos>>,
}

/// The chains in the order of their first reverts. `old` ones spare us reading the same files again.
pub fn chains(
    repository: &Repository,
    records: Records<'_>,
    lineages: &Lineages,
    at_head: &[(String, Oid)],
    old: &[Chain],
) -> Result<Vec<Chain>> {
    let (graph, opposites) = parallel::both(
        || Graph::new(records),
        || inverse_diffs::find(records, lineages),
    );
    let linker = Linker {
        records,
        lineages,
        graph,
        touching: lineages.touching(),
    };
    let mut chains: Vec<Chain> = Vec::new();
    // The chain and role of each commit so far, and for each chain a commit that has its change on a parallel branch.
    let (mut places, mut parallel) = (
        HashMap::<Pos, (usize, Role)>::new(),
        HashMap::<usize, Pos>::new(),
    );
    for (&pos, opposed) in &opposites {
        let Some(undone) = linker.undone_by(pos, opposed) else {
            continue;
        };
        let summary = records.summary(pos);
        let undoes_a = |role| {
            undone
                .iter()
                .rev()
                .find_map(|other| places.get(other).filter(|(_, theirs)| *theirs == role))
                .map(|(at, _)| *at)
        };
        let if_said = if summary.signal >= Signal::Mention {
            undone.clone()
        } else {
            Vec::new()
        };
        if let Some(&(at, _)) = places.get(&pos) {
            chains[at]
                .steps
                .iter_mut()
                .filter(|step| step.pos == pos)
                .for_each(|step| step.undoes.clone_from(&if_said));
            continue;
        }
        if let Some(at) = undoes_a(Role::Reverted) {
            if chains[at].status == Status::Reverted || !if_said.is_empty() {
                chains[at].push(pos, Role::Relanded, if_said);
                places.insert(pos, (at, Role::Relanded));
            }
            continue;
        }
        // One revert may be made on two branches.
        let is_repeat = |&at: &usize| {
            chains[at]
                .last(Role::Reverted)
                .is_some_and(|other| records.summary(other).subject == summary.subject)
        };
        let at = undoes_a(Role::Relanded)
            .or(undoes_a(Role::Tried).filter(is_repeat))
            .unwrap_or_else(|| {
                let steps = undone
                    .iter()
                    .map(|&pos| Step {
                        pos,
                        role: Role::Tried,
                        undoes: Vec::new(),
                    })
                    .collect();
                let (undid, tried) = undone.iter().fold((0, 0), |(undid, tried), other| {
                    (
                        undid + opposed.get(other).map_or(0, |it| it.mass()),
                        tried + linker.mass(*other),
                    )
                });
                let is_partial = 2 * undid < tried && summary.signal != Signal::Formal;
                chains.push(Chain {
                    steps,
                    is_partial,
                    status: Status::Reverted,
                    is_held: false,
                    probe: 0,
                });
                chains.len() - 1
            });
        for &tried in &undone {
            places.entry(tried).or_insert((at, Role::Tried));
        }
        let restorers = linker.restorers(pos, &undone, opposed);
        chains[at].push(pos, Role::Reverted, undone);
        places.insert(pos, (at, Role::Reverted));
        let (after, beside): (Vec<Pos>, Vec<Pos>) = restorers
            .into_iter()
            .partition(|&other| linker.graph.is_ancestor(pos, other));
        parallel.extend(beside.first().map(|&other| (at, other)));
        if let Some(&reland) = after.first() {
            chains[at].push(reland, Role::Relanded, Vec::new());
            places.insert(reland, (at, Role::Relanded));
        }
    }
    linker.settle(&mut chains, &parallel, repository, at_head, old)?;
    Ok(chains)
}
