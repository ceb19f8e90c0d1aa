//! Which branches a target has copies of, made by a squash or a rebase.
//!
//! Each step asks one git about all the branches that are still in question. Most drop out at the
//! first, because the target has not touched their files.

use std::collections::HashSet;
use std::io::{self, BufRead};
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::commit_graph::{Ancestry, CommitGraph, Comparison};
use super::{Oid, Repository};
use crate::error::Result;

/// A copy is looked for among this many of the newest commits, since each one costs a diff.
const MAX_COMMITS: usize = 500;

/// Work that may have been copied.
pub(super) struct Original<'a> {
    /// The caller's number for its branch.
    pub branch: usize,
    pub tip: Oid,
    /// Where the targets stood before. What they had then is no news.
    pub old_tips: &'a [Oid],
    /// Whether the branch has since been reset away from `tip`.
    pub was_left: bool,
}

/// An original, set against one target.
struct Candidate<'a> {
    original: &'a Original<'a>,
    /// All that the branch has changed since the two parted.
    whole: Comparison<'a>,
    /// The commits of the branch since then.
    own: Vec<Comparison<'a>>,
    /// The target's commits since then, which no old tip had.
    arrived: Vec<Comparison<'a>>,
    /// The old tips that git still has.
    old_tips: Vec<&'a Oid>,
}

impl<'a> Candidate<'a> {
    /// `None` if the two have no history in common.
    fn new(original: &'a Original<'a>, target: &Ancestry, graph: &'a CommitGraph) -> Option<Self> {
        let branch = graph.ancestry([&original.tip]);
        let fork = graph.fork(&branch, target)?;
        let mut own = graph.changes(&branch, &graph.ancestry([fork]));
        own.truncate(MAX_COMMITS);
        let known = graph.ancestry(original.old_tips.iter().chain([fork]));
        let mut arrived = graph.changes(target, &known);
        arrived.truncate(MAX_COMMITS);
        let old_tips = original.old_tips.iter().filter(|tip| graph.has(tip));
        Some(Self {
            original,
            whole: between(fork, &original.tip),
            own,
            arrived,
            old_tips: old_tips.collect(),
        })
    }

    /// The branch's tip against another commit.
    fn against(&self, other: &'a Oid) -> Comparison<'a> {
        between(other, &self.original.tip)
    }

    /// Every way in which the target has changed lately: by each commit, and through merges.
    fn news(&self, target: &'a Oid) -> Vec<Comparison<'a>> {
        let mut news = self.arrived.clone();
        news.extend(self.old_tips.iter().map(|old_tip| between(old_tip, target)));
        if self.old_tips.is_empty() {
            news.push(Comparison {
                commit: target,
                base: self.whole.base,
            });
        }
        news
    }
}

fn between<'a>(base: &'a Oid, commit: &'a Oid) -> Comparison<'a> {
    Comparison {
        commit,
        base: Some(base),
    }
}

/// The search in one target.
pub(super) struct CopySearch<'a> {
    repository: &'a Repository,
    target: &'a Oid,
    deadline: Instant,
    /// The paths that differ in each comparison that has been made.
    paths: FxHashMap<Comparison<'a>, PathSet>,
}

type PathSet = FxHashSet<Vec<u8>>;

impl<'a> CopySearch<'a> {
    pub fn new(repository: &'a Repository, target: &'a Oid, deadline: Instant) -> Self {
        Self {
            repository,
            target,
            deadline,
            paths: FxHashMap::default(),
        }
    }

    /// Adds the branches whose changes the target has: in the same files, as one new commit, or as
    /// a copy of each commit. What was added before an error holds.
    pub fn run(
        mut self,
        originals: &'a [Original<'a>],
        graph: &'a CommitGraph,
        copied: &mut HashSet<usize>,
    ) -> Result<()> {
        let ancestry = graph.ancestry([self.target]);
        let mut candidates = Vec::new();
        for original in originals {
            let is_open = !copied.contains(&original.branch);
            if is_open
                && !original.old_tips.contains(self.target)
                && let Some(candidate) = Candidate::new(original, &ancestry, graph)
            {
                candidates.push(candidate);
            }
        }
        let touched = self.keep_touched(candidates, copied)?;
        let differing = self.settle_by_files(touched, copied)?;
        // The target may have changed the same files again, which leaves only the patches to go by.
        self.settle_by_patches(&differing, copied)
    }

    /// Returns the candidates of which the target has changed a file.
    fn keep_touched(
        &mut self,
        candidates: Vec<Candidate<'a>>,
        copied: &mut HashSet<usize>,
    ) -> Result<Vec<Candidate<'a>>> {
        let mut comparisons = FxHashSet::default();
        for candidate in &candidates {
            comparisons.insert(candidate.whole);
            comparisons.extend(candidate.news(self.target));
        }
        self.compare(comparisons)?;

        let mut touched = Vec::new();
        for candidate in candidates {
            let news = candidate.news(self.target);
            if self.is_level(&candidate) {
                copied.insert(candidate.original.branch);
            } else if !candidate.arrived.is_empty()
                && news.iter().any(|&change| self.touches(change, &candidate))
            {
                touched.push(candidate);
            }
        }
        Ok(touched)
    }

    /// Whether the branch has all of the target's commits, and the same files. One that has taken
    /// in its own squash is like that, and has only that merge to set it apart.
    fn is_level(&self, candidate: &Candidate<'a>) -> bool {
        !candidate.original.was_left
            && candidate.whole.base == Some(self.target)
            && self.paths[&candidate.whole].is_empty()
    }

    /// Judges the candidates whose changed files are the same in the target, and returns the rest.
    fn settle_by_files(
        &mut self,
        candidates: Vec<Candidate<'a>>,
        copied: &mut HashSet<usize>,
    ) -> Result<Vec<Candidate<'a>>> {
        let target = self.target;
        self.compare(candidates.iter().map(|one| one.against(target)).collect())?;
        let (differing, same): (Vec<_>, Vec<_>) = candidates
            .into_iter()
            .partition(|candidate| self.touches(candidate.against(target), candidate));

        let mut comparisons = FxHashSet::default();
        for candidate in &same {
            comparisons.extend(candidate.old_tips.iter().map(|tip| candidate.against(tip)));
        }
        self.compare(comparisons)?;
        for candidate in &same {
            // If the files were the same at an old tip already, this merge is not news.
            let mut old_tips = candidate.old_tips.iter();
            if old_tips.all(|tip| self.touches(candidate.against(tip), candidate)) {
                copied.insert(candidate.original.branch);
            }
        }
        Ok(differing)
    }

    fn settle_by_patches(
        &self,
        candidates: &[Candidate<'a>],
        copied: &mut HashSet<usize>,
    ) -> Result<()> {
        let mut commits = FxHashSet::default();
        for candidate in candidates {
            let changes = candidate.arrived.iter().chain(&candidate.own);
            commits.extend(changes.map(|change| change.commit));
        }
        let single_ids = self.patch_ids(commits.into_iter().map(Oid::to_string).collect())?;
        // Git labels a patch with its commit alone, so these need a run of their own.
        let wholes = candidates.iter().map(|one| input_line(one.whole));
        let whole_ids = self.patch_ids(wholes.collect())?;

        for candidate in candidates {
            let arrived = ids_of(&candidate.arrived, &single_ids);
            let squashed = ids_of(&[candidate.whole], &whole_ids);
            let own = ids_of(&candidate.own, &single_ids);
            if are_all_among(&squashed, &arrived) || are_all_among(&own, &arrived) {
                copied.insert(candidate.original.branch);
            }
        }
        Ok(())
    }

    /// Whether a comparison that has been made differs in a file that the branch has changed.
    fn touches(&self, comparison: Comparison<'a>, candidate: &Candidate<'a>) -> bool {
        !self.paths[&comparison].is_disjoint(&self.paths[&candidate.whole])
    }

    fn compare(&mut self, wanted: FxHashSet<Comparison<'a>>) -> Result<()> {
        let mut missing = Vec::from_iter(wanted);
        missing.retain(|comparison| !self.paths.contains_key(comparison));
        if missing.is_empty() {
            return Ok(());
        }
        let path_sets = self
            .repository
            .git("diff-tree --stdin -r -z --raw --always --root --no-renames")
            .input_lines(missing.iter().copied().map(input_line))
            .until(self.deadline)
            .stream(|output| read_path_sets(output, missing.len()))?;
        self.paths.extend(missing.into_iter().zip(path_sets));
        Ok(())
    }

    /// The patch ids of `diffs`, by their commits.
    fn patch_ids(&self, diffs: Vec<String>) -> Result<FxHashMap<Oid, Oid>> {
        if diffs.is_empty() {
            return Ok(FxHashMap::default());
        }
        let deadline = Some(self.deadline);
        let patches = self.repository.patch_ids_until(diffs, deadline)?;
        Ok(patches
            .into_iter()
            .map(|patch| (patch.commit, patch.id))
            .collect())
    }
}

/// As `git diff-tree --stdin` takes it.
fn input_line(comparison: Comparison<'_>) -> String {
    match comparison.base {
        Some(base) => format!("{} {base}", comparison.commit),
        None => comparison.commit.to_string(),
    }
}

/// Reads `count` answers. Each is a commit's id, and for each file a record that begins with a
/// colon and then its path.
fn read_path_sets(output: &mut dyn BufRead, count: usize) -> io::Result<Vec<PathSet>> {
    let mut sets: Vec<PathSet> = Vec::new();
    let mut records = output.split(0);
    while let Some(record) = records.next() {
        if !record?.starts_with(b":") {
            sets.push(PathSet::default());
        } else if let Some(set) = sets.last_mut()
            && let Some(path) = records.next()
        {
            set.insert(path?);
        }
    }
    if sets.len() != count {
        return Err(io::ErrorKind::InvalidData.into());
    }
    Ok(sets)
}

fn ids_of<'a>(changes: &[Comparison<'_>], ids: &'a FxHashMap<Oid, Oid>) -> FxHashSet<&'a Oid> {
    let found = changes.iter().filter_map(|change| ids.get(change.commit));
    found.collect()
}

fn are_all_among(ids: &FxHashSet<&Oid>, others: &FxHashSet<&Oid>) -> bool {
    !ids.is_empty() && ids.is_subset(others)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_pass_for_a_commit_or_a_record() {
        let output = b"one\0:fields\0two\0:fields\0:colon\0empty\0";
        let sets = read_path_sets(&mut &output[..], 2).unwrap();
        let expected = PathSet::from_iter([b"two".to_vec(), b":colon".to_vec()]);
        assert_eq!(sets, [expected, PathSet::default()]);
        assert!(read_path_sets(&mut &output[..], 3).is_err());
    }
}
