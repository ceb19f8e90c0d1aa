//! Weighing what HEAD's files have of an attempt against what they had after its revert.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::contents::{Found, Wanted};
use super::inquiry::Inquiry;
use crate::history::detect::reverts::percent;
use crate::history::facts::hashes::WeightedHash;

/// How much of what a revert removed HEAD must have. A line or two may return by chance.
const BACK_PERCENT: u64 = 80;
const MIN_BACK_WEIGHT: u32 = 8;
/// Less will do if a parallel branch is known to have had the change, and this much raises a doubt.
const PARTLY_BACK_PERCENT: u64 = 50;
/// With less than this left of what a revert put back, that code has been rewritten since.
const MIN_RESTORED_LEFT_PERCENT: u64 = 25;
const MOST_NAMES_PERCENT: u64 = 50;
const SOME_NAMES_PERCENT: u64 = 25;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum HeadFinding {
    /// Nothing of the attempt is there.
    #[default]
    Absent,
    LinesBack,
    /// `file` is the one of the inquiry's that has most of them.
    MostNames {
        file: usize,
    },
    /// Some of its names or lines are there, or names that are close to its own.
    Traces {
        file: Option<usize>,
    },
    /// It had no names of its own, and the code that the revert put back is gone.
    Rewritten,
    Overtaken,
    VersionStands,
    UnknownVersion,
}

/// One file of an inquiry, as the revert left it and as it is at HEAD.
#[derive(Default)]
pub struct Comparison {
    pub then: Found,
    pub now: Found,
}

pub fn judge(inquiry: &Inquiry<'_>, files: &[Comparison]) -> HeadFinding {
    if let Some(finding) = judge_versions(inquiry, files) {
        return finding;
    }
    let back = weigh_removed_lines(inquiry, files);
    if are_back(back, inquiry.has_parallel_reland) {
        return HeadFinding::LinesBack;
    }
    if let Some(finding) = judge_names(inquiry, files) {
        return finding;
    }
    let is_partly_back = back.percent() >= PARTLY_BACK_PERCENT && back.found >= MIN_BACK_WEIGHT;
    // Nobody is to be warned off adding what is there, even if the revert itself left it.
    if is_partly_back || files.iter().any(|file| file.now.has_introduced) {
        return HeadFinding::Traces { file: None };
    }
    let left = weigh_restored_lines(inquiry, files);
    if inquiry.requirements.is_some() {
        // Its version was not found, so it stands only while the revert's lines do.
        if left.total > 0 && left.found == left.total {
            return HeadFinding::VersionStands;
        }
        return HeadFinding::UnknownVersion;
    }
    let is_rewritten = left.total > 0
        && left.percent() < MIN_RESTORED_LEFT_PERCENT
        && !files.iter().any(|file| file.now.has_edited_line);
    if is_rewritten && own_names(inquiry, files).is_empty() {
        return HeadFinding::Rewritten;
    }
    HeadFinding::Absent
}

/// `None` if HEAD has no version of anything that the attempt asked for.
fn judge_versions(inquiry: &Inquiry<'_>, files: &[Comparison]) -> Option<HeadFinding> {
    let mut reached = 0;
    let mut standing = 0;
    for (index, asked) in inquiry.requirements.iter().flatten().enumerate() {
        // Manifests come before lockfiles, which may have a newer version for another package.
        let mut versions = files.iter().filter_map(|file| file.now.versions.get(index));
        let Some(version) = versions.find_map(Option::as_ref) else {
            continue;
        };
        // A downgrade stands rejected while HEAD has what its revert put back. Without a word of
        // reverting, that is merely the next update.
        let is_as_restored = inquiry.is_stated && asked.restored.as_ref() == Some(version);
        if *version < asked.version || is_as_restored {
            standing += 1;
        } else {
            reached += 1;
        }
    }
    if reached > standing {
        return Some(HeadFinding::Overtaken);
    }
    (standing > 0).then_some(HeadFinding::VersionStands)
}

/// The attempt's names, but for those that the revert left somewhere.
fn own_names(inquiry: &Inquiry<'_>, files: &[Comparison]) -> HashSet<u64> {
    let mut names: HashSet<u64> = inquiry.names.iter().map(|name| name.whole).collect();
    names.retain(|name| files.iter().all(|file| !file.then.names.contains(name)));
    names
}

fn judge_names(inquiry: &Inquiry<'_>, files: &[Comparison]) -> Option<HeadFinding> {
    let own = own_names(inquiry, files);
    let mut back: HashSet<u64> = HashSet::new();
    let mut counts = Vec::new();
    for file in files {
        let names = file.now.names.iter().filter(|name| own.contains(name));
        counts.push(names.clone().count());
        back.extend(names);
    }
    let most = counts.iter().copied().max().unwrap_or(0);
    let file = counts.iter().position(|&count| count == most && most > 0);
    let back_percent = percent(back.len() as u32, own.len() as u32);
    let has_central_name = inquiry.names.iter().any(|name| {
        let is_in_subject =
            inquiry.topic.contains(&name.whole) || name.count_parts_in(&inquiry.topic) >= 2;
        is_in_subject && back.contains(&name.whole)
    });
    let has_new_close_name = files.iter().any(|file| {
        let mut close = file.now.close_names.iter();
        close.any(|name| files.iter().all(|it| !it.then.close_names.contains(name)))
    });

    if let Some(file) = file
        && back_percent >= MOST_NAMES_PERCENT
        && (back.len() > 1 || has_central_name)
    {
        return Some(HeadFinding::MostNames { file });
    }
    // One name alone may be a helper's that the attempt merely called.
    let has_some = back_percent >= SOME_NAMES_PERCENT && back.len() > 1;
    let has_traces = has_some || has_central_name || has_new_close_name;
    has_traces.then_some(HeadFinding::Traces { file })
}

/// The weight of some lines, and of those among them that HEAD has.
#[derive(Clone, Copy, Default)]
struct Share {
    found: u32,
    total: u32,
}

impl Share {
    fn add(&mut self, line: WeightedHash, is_found: bool) {
        self.total += line.weight();
        if is_found {
            self.found += line.weight();
        }
    }

    fn percent(self) -> u64 {
        percent(self.found, self.total)
    }
}

fn weigh_removed_lines(inquiry: &Inquiry<'_>, files: &[Comparison]) -> Share {
    let mut is_back: HashMap<WeightedHash, bool> = HashMap::new();
    for (index, file) in files.iter().enumerate() {
        if inquiry.files[index].now.is_empty() {
            continue;
        }
        let Wanted { removed_lines, .. } = inquiry.wanted_in(index);
        for line in removed_lines.iter() {
            // A line that the file still had elsewhere after the revert proves nothing.
            if !file.then.lines.contains(&line.key()) {
                *is_back.entry(line).or_default() |= file.now.lines.contains(&line.key());
            }
        }
    }
    let mut share = Share::default();
    for (line, is_found) in is_back {
        share.add(line, is_found);
    }
    share
}

fn weigh_restored_lines(inquiry: &Inquiry<'_>, files: &[Comparison]) -> Share {
    let mut share = Share::default();
    for (index, file) in files.iter().enumerate() {
        for line in inquiry.wanted_in(index).restored_lines.iter() {
            share.add(line, file.now.lines.contains(&line.key()));
        }
    }
    share
}

fn are_back(back: Share, has_parallel_reland: bool) -> bool {
    if has_parallel_reland {
        back.percent() >= PARTLY_BACK_PERCENT
    } else {
        back.percent() >= BACK_PERCENT && back.found >= MIN_BACK_WEIGHT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn most_lines_must_be_back() {
        // The weights that HEAD has and lacks, and whether a parallel branch had the change.
        let cases = [
            (8, 2, false, true),
            (8, 3, false, false),
            (7, 1, false, false),
            (2, 2, true, true),
            (2, 3, true, false),
        ];
        for (found, gone, has_parallel_reland, expected) in cases {
            let total = found + gone;
            let is_back = are_back(Share { found, total }, has_parallel_reland);
            assert_eq!(is_back, expected, "{found}, {gone}");
        }
    }
}
