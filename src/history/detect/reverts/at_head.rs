//! Asking HEAD whether a reverted change is back.
//!
//! Neither dates nor ancestry show what a merge of parallel branches kept, and a change may return
//! a line at a time. So each chain that ends in a revert is checked against the files themselves.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::chain::{Chain, Role, Status, Step};
use super::graph::CommitGraph;
use super::linker::LinkedChains;
use super::weights::percent;
use crate::error::Result;
use crate::git::{Object, Repository, TreeFile};
use crate::history::facts::hashes::{PackedHashes, WeightedHash, line_hash};
use crate::history::facts::records::Pos;
use crate::history::facts::tracked_files::blob_of;
use crate::text::{decode, fast_hash};

/// Only the files that lost most to a revert are read, and no very large one.
const MAX_FILES: usize = 8;
const MAX_FILE_BYTES: u64 = 2 << 20;
/// How much of what a revert removed HEAD must have. A line or two may return by chance.
const BACK_PERCENT: u64 = 80;
const MIN_BACK_WEIGHT: u32 = 8;
/// Less will do if a parallel branch is known to have had the change.
const BACK_FROM_BRANCH_PERCENT: u64 = 50;

/// One file of a revert, to be read both as the revert left it and as it is at HEAD.
struct FileToCompare<'a> {
    chain_index: usize,
    /// The names of the two objects, in that order.
    objects: [String; 2],
    removed_lines: PackedHashes<'a>,
}

/// For each line that a revert left its files without, whether HEAD has it.
type MissingLines = HashMap<WeightedHash, bool>;

/// The chains, with those marked as re-landed whose lines are back. The verdict of one of
/// `old_chains` is reused if it rests on the same objects.
pub fn verify(
    repository: &Repository,
    graph: &CommitGraph<'_>,
    linked: LinkedChains,
    head_files: &[TreeFile],
    old_chains: &[Chain],
) -> Result<Vec<Chain>> {
    let LinkedChains {
        mut chains,
        parallel_relands,
    } = linked;
    let old_verdicts: HashMap<u64, bool> = old_chains
        .iter()
        .filter(|chain| chain.evidence_hash != 0)
        .map(|chain| (chain.evidence_hash, chain.is_back_at_head))
        .collect();

    let mut to_compare = Vec::new();
    for (index, chain) in chains.iter_mut().enumerate() {
        if chain.status == Status::Reverted
            && let Some(revert) = chain.last(Role::Reverted)
        {
            let files = files_to_compare(graph, revert, index, head_files);
            let objects: Vec<_> = files.iter().map(|file| &file.objects).collect();
            let has_parallel_reland = parallel_relands.contains_key(&index);
            chain.evidence_hash = fast_hash(format!("{objects:?} {has_parallel_reland}"));
            match old_verdicts.get(&chain.evidence_hash) {
                Some(&is_back) => chain.is_back_at_head = is_back,
                None => to_compare.extend(files),
            }
        }
    }
    for (index, lines) in compare(repository, &to_compare)? {
        chains[index].is_back_at_head = are_back(&lines, parallel_relands.get(&index).copied());
    }

    for (index, chain) in chains.iter_mut().enumerate() {
        if chain.is_back_at_head {
            chain.status = Status::Relanded;
            if let Some(&pos) = parallel_relands.get(&index) {
                chain.push(Step {
                    pos,
                    role: Role::Relanded,
                    undoes: Vec::new(),
                });
            }
        }
    }
    Ok(chains)
}

fn files_to_compare<'a>(
    graph: &CommitGraph<'a>,
    revert: Pos,
    chain_index: usize,
    head_files: &[TreeFile],
) -> Vec<FileToCompare<'a>> {
    let mut changes = graph.tracked_changes(revert);
    // Git is given one object's name to a line, so a path with a line break cannot be asked for.
    changes.retain(|it| it.change.removed_lines.count() > 0 && !it.change.path.contains('\n'));
    changes.sort_by_key(|it| {
        Reverse((
            it.change.kind.is_core(),
            it.change.removed_lines.total_weight(),
        ))
    });
    changes.truncate(MAX_FILES);
    // Tests and docs count only if the revert removed nothing else.
    if changes.iter().any(|it| it.change.kind.is_core()) {
        changes.retain(|it| it.change.kind.is_core());
    }

    let revert_id = graph.records.summary(revert).oid;
    let mut files = Vec::new();
    for tracked in changes {
        // A file that was split lives on under two of its names.
        for name in graph.files.get(tracked.file).names() {
            if let Some(blob) = blob_of(head_files, name) {
                files.push(FileToCompare {
                    chain_index,
                    objects: [
                        format!("{revert_id}:{}", tracked.change.path),
                        blob.to_string(),
                    ],
                    removed_lines: tracked.change.removed_lines,
                });
            }
        }
    }
    files
}

/// The missing lines of each chain, by its index. One run of git reads all the files.
fn compare(
    repository: &Repository,
    files: &[FileToCompare<'_>],
) -> Result<BTreeMap<usize, MissingLines>> {
    let names: Vec<String> = files.iter().flat_map(|file| file.objects.clone()).collect();
    let mut present_keys = Vec::with_capacity(names.len());
    repository.objects(&names, MAX_FILE_BYTES, &mut |index, object| {
        // Each file has two objects.
        present_keys.push(keys_in(object, files[index / 2].removed_lines));
    })?;

    let mut by_chain: BTreeMap<usize, MissingLines> = BTreeMap::new();
    let (pairs, _) = present_keys.as_chunks();
    for (file, [after_revert, at_head]) in files.iter().zip(pairs) {
        for line in file.removed_lines.iter() {
            // A line that the file still had elsewhere after the revert proves nothing.
            if !after_revert.contains(&line.key()) {
                let lines = by_chain.entry(file.chain_index).or_default();
                *lines.entry(line).or_default() |= at_head.contains(&line.key());
            }
        }
    }
    Ok(by_chain)
}

/// The keys of those of `wanted` that are lines of the object.
fn keys_in(object: Object<'_>, wanted: PackedHashes<'_>) -> HashSet<u32> {
    let Object::Found(bytes) = object else {
        return HashSet::new();
    };
    decode::lossy(bytes)
        .lines()
        .map(|line| WeightedHash::key_of(line_hash(line)))
        .filter(|&key| wanted.contains(key))
        .collect()
}

fn are_back(lines: &MissingLines, parallel_reland: Option<Pos>) -> bool {
    let mut total_weight = 0;
    let mut back_weight = 0;
    for (line, &is_at_head) in lines {
        total_weight += line.weight();
        if is_at_head {
            back_weight += line.weight();
        }
    }
    let back_percent = percent(back_weight, total_weight);
    match parallel_reland {
        Some(_) => back_percent >= BACK_FROM_BRANCH_PERCENT,
        None => back_percent >= BACK_PERCENT && back_weight >= MIN_BACK_WEIGHT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn most_lines_must_be_back() {
        // The weights that HEAD has and lacks, and a re-land on a parallel branch.
        let cases = [
            (8, 2, None, true),
            (8, 3, None, false),
            (7, 1, None, false),
            (2, 2, Some(0), true),
            (2, 3, Some(0), false),
        ];
        for (back, gone, parallel_reland, expected) in cases {
            let lines = MissingLines::from([
                (WeightedHash::new(1, back), true),
                (WeightedHash::new(2, gone), false),
            ]);
            assert_eq!(
                are_back(&lines, parallel_reland),
                expected,
                "{back}, {gone}"
            );
        }
    }
}
