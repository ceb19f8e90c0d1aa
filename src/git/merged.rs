//! Whether a branch's own commits have reached a *target*, such as the main branch.
//!
//! They may arrive as they are, by a merge or a fast-forward, or as copies, by a squash or a
//! rebase. Only what has happened since the targets stood at their *old tips* counts, so that a
//! branch which goes on after a merge is not taken for merged again.

use std::collections::HashSet;
use std::time::Instant;

use super::commit_graph::CommitGraph;
use super::copies::{CopySearch, Original};
use super::reflog::RefMove;
use super::{Oid, Repository};
use crate::error::Result;

/// How the reflog's reasons begin when a branch was moved to commits that were made elsewhere.
const CATCH_UP_REASONS: &[&str] = &["branch:", "Branch:", "reset:", "rebase", "pull", "fetch"];

pub struct WatchedBranch<'a> {
    pub name: &'a str,
    pub tip: &'a Oid,
    /// Where the targets stood when the watch began.
    pub old_tips: &'a [Oid],
}

/// What has been found out about a list of branches. The numbers are indexes into that list.
pub struct Merges {
    pub merged: HashSet<usize>,
    /// If not, time ran out, and any of the others may be merged too.
    pub is_complete: bool,
}

/// What a reflog says of a branch whose commits are all in the targets.
#[derive(Default)]
struct OwnWork {
    /// Whether one of the commits that are new to the targets began on the branch.
    is_certain: bool,
    /// Commits that were made on it and then rebased, which gave them new ids.
    rebased: Vec<Oid>,
    /// Where it stood before it was reset, as people do after a squash.
    before_reset: Option<Oid>,
}

impl Repository {
    /// Which of `branches` have come into one of `targets` since those stood at their old tips.
    /// This takes a few gits, however many branches there are.
    pub fn merges(
        &self,
        branches: &[WatchedBranch<'_>],
        targets: &[Oid],
        deadline: Instant,
    ) -> Merges {
        let mut search = MergeSearch {
            repository: self,
            branches,
            targets,
            deadline,
            merged: HashSet::new(),
            originals: Vec::new(),
        };
        // If git fails in good time, it would fail again, so that counts as its answer.
        let is_complete = branches.is_empty() || search.run().is_ok() || Instant::now() < deadline;
        Merges {
            merged: search.merged,
            is_complete,
        }
    }
}

struct MergeSearch<'a> {
    repository: &'a Repository,
    branches: &'a [WatchedBranch<'a>],
    targets: &'a [Oid],
    deadline: Instant,
    merged: HashSet<usize>,
    /// The work that can have reached the targets only as copies.
    originals: Vec<Original<'a>>,
}

impl MergeSearch<'_> {
    fn run(&mut self) -> Result<()> {
        let mut graph = self.graph_with(Vec::new())?;
        let contained = self.sort_branches(&graph);
        let own_work = self.own_work_of(&contained, &graph)?;

        let mut former_tips = Vec::new();
        for work in &own_work {
            former_tips.extend(work.rebased.iter().chain(&work.before_reset));
        }
        if !former_tips.is_empty() {
            graph = self.graph_with(former_tips)?;
        }
        for (branch, work) in contained.into_iter().zip(own_work) {
            self.judge_contained(branch, work, &graph);
        }

        // A partial clone may lack the files of one target, and have those of the next.
        let mut outcome = Ok(());
        for target in self.targets {
            let search = CopySearch::new(self.repository, target, self.deadline);
            outcome = outcome.and(search.run(&self.originals, &graph, &mut self.merged));
        }
        outcome
    }

    /// The graph of the targets, the branches and some `more` commits.
    fn graph_with(&self, more: Vec<&Oid>) -> Result<CommitGraph> {
        let mut starts = Vec::from_iter(self.targets);
        starts.extend(more);
        for branch in self.branches {
            starts.push(branch.tip);
            starts.extend(branch.old_tips);
        }
        self.repository.commit_graph(starts, self.deadline)
    }

    /// Returns the branches with new commits that the targets all have. Those with commits that
    /// the targets lack become originals.
    fn sort_branches(&mut self, graph: &CommitGraph) -> Vec<usize> {
        let in_targets = graph.ancestry(self.targets);
        let mut contained = Vec::new();
        for (index, branch) in self.branches.iter().enumerate() {
            if graph.is_in(branch.tip, &graph.ancestry(branch.old_tips)) {
                continue;
            }
            if graph.is_in(branch.tip, &in_targets) {
                contained.push(index);
            } else {
                self.originals.push(Original {
                    branch: index,
                    tip: branch.tip.clone(),
                    old_tips: branch.old_tips,
                    was_left: false,
                });
            }
        }
        contained
    }

    /// Only its reflog tells a branch that was fast-forwarded into the target from one that caught
    /// up with the target.
    fn own_work_of(&self, contained: &[usize], graph: &CommitGraph) -> Result<Vec<OwnWork>> {
        let branches = contained.iter().map(|&index| &self.branches[index]);
        let names: Vec<&str> = branches.clone().map(|branch| branch.name).collect();
        let moves = self.repository.branch_moves(&names, self.deadline)?;
        let own_work = branches.map(|branch| {
            let its_moves = moves.get(branch.name).map_or(&[][..], Vec::as_slice);
            OwnWork::of(branch, its_moves, graph)
        });
        Ok(own_work.collect())
    }

    fn judge_contained(&mut self, branch: usize, work: OwnWork, graph: &CommitGraph) {
        let old_tips = self.branches[branch].old_tips;
        let old = graph.ancestry(old_tips);
        let mut rebased = work.rebased.iter();
        if work.is_certain || rebased.any(|commit| graph.has(commit) && !graph.is_in(commit, &old))
        {
            self.merged.insert(branch);
        } else if let Some(tip) = work.before_reset {
            self.originals.push(Original {
                branch,
                tip,
                old_tips,
                was_left: true,
            });
        }
    }
}

impl OwnWork {
    fn of(branch: &WatchedBranch<'_>, moves: &[RefMove], graph: &CommitGraph) -> Self {
        let certain = Self {
            is_certain: true,
            ..Self::default()
        };
        // With no reflog there is nothing to say that the commits were someone else's.
        if moves.is_empty() {
            return certain;
        }
        let present = graph.ancestry([branch.tip]);
        let old = graph.ancestry(branch.old_tips);
        let mut work = Self::default();
        // The moves come latest first, so these say what happened after the move in hand.
        let mut was_rebased = false;
        let mut was_reset = false;
        for step in moves {
            if is_catching_up(&step.reason, branch.name) {
                if step.reason.starts_with("reset:") || step.reason.starts_with("branch: Reset") {
                    was_reset = true;
                } else if !was_reset && step.reason.contains("(finish)") {
                    was_rebased = true;
                }
                continue;
            }
            if graph.is_in(&step.commit, &present) && !graph.is_in(&step.commit, &old) {
                return certain;
            }
            if was_reset {
                work.before_reset = Some(step.commit.clone());
                break;
            }
            if was_rebased {
                work.rebased.push(step.commit.clone());
            }
        }
        work
    }
}

/// Whether a move with this reason brought other branches' commits to `branch`.
fn is_catching_up(reason: &str, branch: &str) -> bool {
    // What comes from the branch's own remote is its own work, done in another clone.
    let is_from_own_remote =
        reason.ends_with(&format!("/{branch}")) || reason.contains(&format!("/{branch}:"));
    if is_from_own_remote {
        return false;
    }
    CATCH_UP_REASONS
        .iter()
        .any(|start| reason.starts_with(start))
        || reason.ends_with(": Fast-forward")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commits_from_other_branches_are_catching_up() {
        let cases = [
            ("branch: Created from main", true),
            ("reset: moving to origin/main", true),
            ("merge main: Fast-forward", true),
            ("pull: Fast-forward", true),
            ("rebase (finish): refs/heads/topic onto 1234", true),
            ("branch: Created from refs/remotes/origin/topic", false),
            ("merge origin/topic: Fast-forward", false),
            ("merge main: Merge made by the 'ort' strategy.", false),
            ("commit: reset the cache", false),
        ];
        for (reason, expected) in cases {
            assert_eq!(is_catching_up(reason, "topic"), expected, "{reason}");
        }
    }
}
