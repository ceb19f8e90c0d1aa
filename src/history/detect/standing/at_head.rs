//! Asking HEAD whether a reverted change is back.
//!
//! Neither dates nor ancestry show what a merge of parallel branches kept, and a change may return
//! a line at a time. So each chain that ends in a revert is checked against the files themselves,
//! both as the revert left them and as they are now.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::Case;
use super::contents::Contents;
use super::head_finding::{Comparison, HeadFinding, judge};
use super::inquiry::{self, Inquiry};
use crate::error::Result;
use crate::git::{Object, Repository, TreeFile};
use crate::history::detect::reverts::{CommitGraph, Status};
use crate::history::facts::records::Pos;
use crate::parallel;
use crate::text::decode;

const MAX_FILE_BYTES: u64 = 2 << 20;
/// Fewer objects than these are not worth another run of git.
const MIN_BATCH_OBJECTS: usize = 50;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct AtHead {
    pub finding: HeadFinding,
    /// A hash of all that the finding rests on, or 0 if nothing was read.
    evidence_hash: u64,
}

/// Who wants to know about an object.
struct Reader {
    inquiry: usize,
    file: usize,
    is_at_head: bool,
}

/// Gives each case its finding. One of those `known` is reused if it rests on the same evidence.
pub fn examine(
    repository: &Repository,
    graph: &CommitGraph<'_>,
    cases: &mut [Case],
    head_files: &[TreeFile],
    known: Vec<AtHead>,
) -> Result<()> {
    let known: HashMap<u64, AtHead> = known.into_iter().map(|it| (it.evidence_hash, it)).collect();
    let mut results = vec![AtHead::default(); cases.len()];
    let mut inquiries = Vec::new();
    let mut case_indexes = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        if case.chain().status != Status::Reverted {
            continue;
        }
        let inquiry = Inquiry::new(graph, case, head_files);
        results[index].evidence_hash = inquiry.hash();
        if let Some(&earlier) = known.get(&results[index].evidence_hash) {
            results[index] = earlier;
        } else {
            inquiries.push(inquiry);
            case_indexes.push(index);
        }
    }
    for (number, files) in compare(repository, &inquiries)?.iter().enumerate() {
        results[case_indexes[number]].finding = judge(&inquiries[number], files);
    }
    for (case, result) in cases.iter_mut().zip(results) {
        case.at_head = result;
    }
    Ok(())
}

/// The first later commit that has a case's names, and changes the file where HEAD has them.
pub fn commit_with_names(graph: &CommitGraph<'_>, case: &Case) -> Option<Pos> {
    let (HeadFinding::MostNames { file } | HeadFinding::Traces { file: Some(file) }) =
        case.at_head.finding
    else {
        return None;
    };
    let file = *inquiry::files_of(graph, case).get(file)?;
    let mut commits = case.sequels.naming.iter().copied();
    commits.find(|&pos| graph.files.changed_by(pos).contains(&file))
}

/// The files of each inquiry. An object that several want is read once.
fn compare(repository: &Repository, inquiries: &[Inquiry<'_>]) -> Result<Vec<Vec<Comparison>>> {
    let mut readers: BTreeMap<&String, Vec<Reader>> = BTreeMap::new();
    let mut comparisons = Vec::new();
    for (inquiry_index, inquiry) in inquiries.iter().enumerate() {
        let mut files = Vec::new();
        for (file_index, file) in inquiry.files.iter().enumerate() {
            files.push(Comparison::default());
            for (objects, is_at_head) in [(&file.then, false), (&file.now, true)] {
                for object in objects {
                    readers.entry(object).or_default().push(Reader {
                        inquiry: inquiry_index,
                        file: file_index,
                        is_at_head,
                    });
                }
            }
        }
        comparisons.push(files);
    }

    let names: Vec<String> = readers.keys().map(|&name| name.clone()).collect();
    let batch_size = parallel::share_of(names.len(), MIN_BATCH_OBJECTS);
    let batches: Vec<Result<_>> = parallel::map(names.chunks(batch_size), |names| {
        let mut all_found = Vec::new();
        repository.objects(names, MAX_FILE_BYTES, &mut |index, object| {
            let Object::Found(bytes) = object else {
                return;
            };
            let text = decode::lossy(bytes);
            let contents = Contents::new(&text);
            for reader in &readers[&names[index]] {
                let wanted = inquiries[reader.inquiry].wanted_in(reader.file);
                all_found.push((reader, contents.find(wanted)));
            }
        })?;
        Ok(all_found)
    });
    for batch in batches {
        for (reader, found) in batch? {
            let file = &mut comparisons[reader.inquiry][reader.file];
            let side = if reader.is_at_head {
                &mut file.now
            } else {
                &mut file.then
            };
            side.add(found);
        }
    }
    Ok(comparisons)
}
