//! A commit as a line of Logbook's `events.jsonl`, with our verdicts added.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::history::detect::message;
use crate::history::facts::packed_paths::ChangedPath;
use crate::history::facts::records::Pos;
use crate::history::facts::{AssertionCounts, FileChange, Weakening};
use crate::history::{History, Role, Status};
use crate::paths::file_kind::FileKind;

/// How many digits of a commit's id are shown.
pub const SHORT_ID: usize = 12;
/// The version of Logbook's extractor whose fields these are, and its limits.
const EXTRACTOR_VERSION: u8 = 9;
const MAX_SUBJECT_CHARS: usize = 110;
const MAX_SUPPRESSIONS: usize = 6;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitRow<'a> {
    pub sha: &'a str,
    pub full_sha: &'a str,
    pub date: &'a str,
    pub author: &'a str,
    pub subject: &'a str,
    #[serde(rename = "shape")]
    files_by_kind: BTreeMap<FileKind, u32>,
    pub files: Vec<String>,
    #[serde(rename = "adds")]
    added_lines: u64,
    #[serde(rename = "dels")]
    removed_lines: u64,
    pub revert: bool,
    pub fix: bool,
    /// The names of the rules of the suppressions that it adds.
    pub suppressions: Vec<String>,
    #[serde(flatten)]
    assertions: AssertionCounts,
    #[serde(rename = "xv")]
    extractor_version: u8,
    /// The ids of the commits that it undoes, and of those that it brings back.
    reverts: Vec<&'a str>,
    relands: Vec<&'a str>,
    pub weakened: Vec<Weakening>,
    /// How the chain that it is in stands at HEAD.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
}

impl History {
    /// The rows of all commits, the newest first.
    pub fn events(&self) -> impl Iterator<Item = CommitRow<'_>> {
        self.commits.iter().map(|&pos| self.event(pos))
    }

    pub fn event(&self, pos: Pos) -> CommitRow<'_> {
        let summary = self.records().summary(pos);
        let details = self.records().details(pos);
        let changes = &details.changes;
        CommitRow {
            sha: summary.oid.get(..SHORT_ID).unwrap_or_default(),
            full_sha: summary.oid,
            date: summary.day,
            author: details.author,
            subject: logbook_subject(self.index.subject(pos)),
            files_by_kind: count_by_kind(changes),
            files: self
                .records()
                .paths(pos)
                .into_iter()
                .map(numstat_path)
                .collect(),
            added_lines: changes
                .iter()
                .map(|change| u64::from(change.added_count))
                .sum(),
            removed_lines: changes
                .iter()
                .map(|change| u64::from(change.removed_count))
                .sum(),
            revert: self.is_revert(pos),
            fix: message::is_fix(summary.raw_subject),
            suppressions: new_suppressions(changes),
            assertions: summary.assertions,
            extractor_version: EXTRACTOR_VERSION,
            reverts: self.ids(self.undone_by(pos)),
            relands: self.ids(self.relanded_by(pos)),
            weakened: details.weakened,
            status: self.chains_of(pos).last().map(|chain| chain.status),
        }
    }

    /// Whether it undid a change, or undid a revert and says so.
    pub(super) fn is_revert(&self, pos: Pos) -> bool {
        self.chains_of(pos)
            .flat_map(|chain| &chain.steps)
            .any(|step| step.pos == pos && (step.role == Role::Reverted || !step.undoes.is_empty()))
    }

    fn undone_by(&self, pos: Pos) -> BTreeSet<Pos> {
        self.chains_of(pos)
            .flat_map(|chain| &chain.steps)
            .filter(|step| step.pos == pos)
            .flat_map(|step| step.undoes.iter().copied())
            .collect()
    }

    fn relanded_by(&self, pos: Pos) -> BTreeSet<Pos> {
        let mut relanded = BTreeSet::new();
        for chain in self.chains_of(pos) {
            if chain.with_role(Role::Relanded).any(|reland| reland == pos) {
                // Where what was tried is unknown, its revert stands for it.
                let knows_tried = chain.last(Role::Tried).is_some();
                let role = if knows_tried {
                    Role::Tried
                } else {
                    Role::Reverted
                };
                relanded.extend(chain.with_role(role));
            }
        }
        relanded
    }

    fn ids(&self, commits: BTreeSet<Pos>) -> Vec<&str> {
        commits
            .into_iter()
            .map(|pos| self.records().summary(pos).oid)
            .collect()
    }
}

/// As much of a subject as Logbook keeps, and so as much as its filter looks at.
pub(super) fn logbook_subject(subject: &str) -> &str {
    match subject.char_indices().nth(MAX_SUBJECT_CHARS) {
        Some((end, _)) => &subject[..end],
        None => subject,
    }
}

fn count_by_kind(changes: &[FileChange<'_>]) -> BTreeMap<FileKind, u32> {
    let mut counts = BTreeMap::new();
    for change in changes {
        *counts.entry(change.kind).or_default() += 1;
    }
    counts
}

fn new_suppressions(changes: &[FileChange<'_>]) -> Vec<String> {
    let rules: BTreeSet<&String> = changes
        .iter()
        .flat_map(|change| &change.suppressions)
        .filter(|suppression| suppression.is_new())
        .map(|suppression| &suppression.rule)
        .collect();
    rules.into_iter().take(MAX_SUPPRESSIONS).cloned().collect()
}

fn numstat_path(change: ChangedPath) -> String {
    match &change.renamed_from {
        Some(old) => numstat_rename(old, &change.path),
        None => change.path,
    }
}

/// A rename as `git log --numstat` shows it: `src/{old => new}/a.rs`.
fn numstat_rename(old: &str, new: &str) -> String {
    let prefix_bytes = shared_up_to_slash(old.bytes(), new.bytes());
    // The slash that ends the shared start may also begin the shared end.
    let rest_start = prefix_bytes.saturating_sub(1);
    let suffix_bytes = shared_up_to_slash(
        old[rest_start..].bytes().rev(),
        new[rest_start..].bytes().rev(),
    );
    if prefix_bytes + suffix_bytes == 0 {
        return format!("{old} => {new}");
    }
    let prefix = &old[..prefix_bytes];
    let suffix = &old[old.len() - suffix_bytes..];
    let old_middle = old
        .get(prefix_bytes..old.len() - suffix_bytes)
        .unwrap_or_default();
    let new_middle = new
        .get(prefix_bytes..new.len() - suffix_bytes)
        .unwrap_or_default();
    format!("{prefix}{{{old_middle} => {new_middle}}}{suffix}")
}

/// How many bytes two paths begin with alike, up to and with the last slash among them.
fn shared_up_to_slash(first: impl Iterator<Item = u8>, second: impl Iterator<Item = u8>) -> usize {
    let mut length = 0;
    for (index, (a, b)) in first.zip(second).enumerate() {
        if a != b {
            break;
        }
        if a == b'/' {
            length = index + 1;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_are_shown_as_git_shows_them() {
        let cases = [
            ("a.rs", "b.rs", "a.rs => b.rs"),
            ("src/é.rs", "src/è.rs", "src/{é.rs => è.rs}"),
            ("src/old/a.rs", "src/new/a.rs", "src/{old => new}/a.rs"),
            ("src/a.rs", "src/new/a.rs", "src/{ => new}/a.rs"),
            ("old/a.rs", "new/a.rs", "{old => new}/a.rs"),
        ];
        for (old, new, expected) in cases {
            assert_eq!(numstat_rename(old, new), expected);
        }
    }
}
