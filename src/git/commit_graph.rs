//! The part of history in which some commits differ, held in memory. One git then answers what
//! would take several for each branch.

use std::io::{self, BufRead};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::{Oid, Repository};
use crate::error::Result;

/// Git lists commits by date, so those with equal or wrong dates come in any order. Reading at
/// least this many beyond the starts leaves such disorder behind.
const MIN_EXTRA_COMMITS: usize = 300;

/// The commits that it was started from, and their ancestors down to those that all of them share.
#[derive(Default)]
pub(super) struct CommitGraph {
    nodes: Vec<Node>,
    index_by_id: FxHashMap<Oid, usize>,
    /// The nodes whose parents are known, the newest first. The others are its lower edge.
    listed: Vec<usize>,
}

struct Node {
    id: Oid,
    parents: Vec<usize>,
    /// Its place in `listed`.
    place: Option<usize>,
}

/// Some commits of a graph with all their ancestors. It has a flag for each node.
pub(super) struct Ancestry(Vec<bool>);

/// Two commits to compare. Without a base, all the files of `commit` are new.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Comparison<'a> {
    pub commit: &'a Oid,
    pub base: Option<&'a Oid>,
}

impl Repository {
    /// A start that git does not have is left out of the graph.
    pub(super) fn commit_graph(
        &self,
        mut starts: Vec<&Oid>,
        deadline: Instant,
    ) -> Result<CommitGraph> {
        starts.sort();
        starts.dedup();
        self.git("rev-list --parents --ignore-missing --stdin")
            .input_lines(starts.iter().map(|start| start.as_str()))
            .until(deadline)
            .stream(|output| CommitGraph::read(output, &starts))
    }
}

impl CommitGraph {
    /// Reads lines of an id and those of its parents, but no more of them than it takes.
    fn read(output: &mut dyn BufRead, starts: &[&Oid]) -> io::Result<Self> {
        let mut graph = Self::default();
        let mut next_look = starts.len() + MIN_EXTRA_COMMITS;
        for line in output.lines() {
            graph.add_line(&line?);
            if graph.listed.len() >= next_look {
                if graph.is_edge_shared_by(starts) {
                    break;
                }
                next_look *= 2;
            }
        }
        Ok(graph)
    }

    pub fn add_line(&mut self, line: &str) {
        let mut indexes = Vec::new();
        for id in line.split(' ').filter_map(|word| word.parse().ok()) {
            indexes.push(self.add_node(id));
        }
        if let Some((&commit, parents)) = indexes.split_first() {
            self.nodes[commit].parents = parents.to_vec();
            self.nodes[commit].place = Some(self.listed.len());
            self.listed.push(commit);
        }
    }

    fn add_node(&mut self, id: Oid) -> usize {
        if let Some(&index) = self.index_by_id.get(&id) {
            return index;
        }
        let index = self.nodes.len();
        self.index_by_id.insert(id.clone(), index);
        self.nodes.push(Node {
            id,
            parents: Vec::new(),
            place: None,
        });
        index
    }

    /// Whether all that is still unread lies in the history of every start, and so sets none apart.
    fn is_edge_shared_by(&self, starts: &[&Oid]) -> bool {
        let edge: Vec<usize> = (0..self.nodes.len())
            .filter(|&index| self.nodes[index].place.is_none())
            .collect();
        starts.iter().all(|&start| {
            let ancestry = self.ancestry([start]);
            self.has(start) && edge.iter().all(|&index| ancestry.0[index])
        })
    }

    pub fn has(&self, commit: &Oid) -> bool {
        self.index_by_id.contains_key(commit)
    }

    pub fn ancestry<'a>(&self, commits: impl IntoIterator<Item = &'a Oid>) -> Ancestry {
        let mut is_reached = vec![false; self.nodes.len()];
        let mut waiting: Vec<usize> = commits
            .into_iter()
            .filter_map(|commit| self.index_by_id.get(commit).copied())
            .collect();
        while let Some(index) = waiting.pop() {
            if !is_reached[index] {
                is_reached[index] = true;
                waiting.extend_from_slice(&self.nodes[index].parents);
            }
        }
        Ancestry(is_reached)
    }

    pub fn is_in(&self, commit: &Oid, ancestry: &Ancestry) -> bool {
        let index = self.index_by_id.get(commit);
        index.is_some_and(|&index| ancestry.0[index])
    }

    /// The newest shared commit that no other shared one descends from, as `git merge-base` has it.
    pub fn fork(&self, one: &Ancestry, other: &Ancestry) -> Option<&Oid> {
        let shared: Vec<usize> = (0..self.nodes.len())
            .filter(|&index| one.0[index] && other.0[index])
            .collect();
        let mut has_shared_child = vec![false; self.nodes.len()];
        for &index in &shared {
            for &parent in &self.nodes[index].parents {
                has_shared_child[parent] = true;
            }
        }
        let newest = shared
            .into_iter()
            .filter(|&index| !has_shared_child[index])
            .min_by_key(|&index| self.nodes[index].place.unwrap_or(usize::MAX))?;
        Some(&self.nodes[newest].id)
    }

    /// The commits of `wanted` that `unwanted` lacks, the newest first and each against its parent.
    /// Merges are left out.
    pub fn changes(&self, wanted: &Ancestry, unwanted: &Ancestry) -> Vec<Comparison<'_>> {
        let mut changes = Vec::new();
        for &index in &self.listed {
            let node = &self.nodes[index];
            if wanted.0[index] && !unwanted.0[index] && node.parents.len() <= 1 {
                changes.push(Comparison {
                    commit: &node.id,
                    base: node.parents.first().map(|&parent| &self.nodes[parent].id),
                });
            }
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn oid(number: usize) -> Oid {
        format!("{number:040x}").parse().unwrap()
    }

    /// Each row is a commit and its parents.
    fn graph(rows: &[Vec<usize>], starts: &[usize]) -> CommitGraph {
        let mut text = String::new();
        for row in rows {
            let ids: Vec<String> = row.iter().map(|&number| oid(number).to_string()).collect();
            text += &format!("{}\n", ids.join(" "));
        }
        let starts: Vec<Oid> = starts.iter().copied().map(oid).collect();
        CommitGraph::read(&mut text.as_bytes(), &Vec::from_iter(&starts)).unwrap()
    }

    fn fork(graph: &CommitGraph, one: usize, other: usize) -> Option<Oid> {
        let one = graph.ancestry([&oid(one)]);
        let other = graph.ancestry([&oid(other)]);
        graph.fork(&one, &other).cloned()
    }

    #[test]
    fn reading_goes_down_to_the_oldest_fork_and_not_to_the_root() {
        let mut rows = vec![vec![9001, 4990], vec![9002, 4000]];
        rows.extend((1..=5000).rev().map(|number| vec![number, number - 1]));
        let graph = graph(&rows, &[5000, 9001, 9002]);
        assert_eq!(fork(&graph, 5000, 9001), Some(oid(4990)));
        assert_eq!(fork(&graph, 5000, 9002), Some(oid(4000)));
        assert!(!graph.has(&oid(2000)));
    }

    #[test]
    fn the_fork_is_the_latest_whatever_the_dates_say() {
        let rows = [vec![1], vec![4, 3, 2], vec![5, 2], vec![3, 1], vec![2, 1]];
        let graph = graph(&rows, &[1, 4, 5, 6]);
        assert_eq!(fork(&graph, 4, 5), Some(oid(2)));
        assert_eq!(fork(&graph, 4, 6), None);
        let changes = graph.changes(&graph.ancestry([&oid(4)]), &graph.ancestry([&oid(5)]));
        assert_eq!(changes.len(), 1);
        assert_eq!(changes[0].commit, &oid(3));
    }
}
