//! A commit as Logbook's event, with our verdicts.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::history::detect::message;
use crate::history::facts::{Asserts, Change, SightingKind, Weakening};
use crate::history::index::Pos;
use crate::history::{History, Role, Status};
use crate::paths::file_kind::FileKind;

/// The version of Logbook's extractor whose fields these are.
const XV: u8 = 9;
const SUBJECT_CHARS: usize = 110;
const MAX_SUPPRESSIONS: usize = 6;
pub const SHORT_ID: usize = 12;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitRow<'a> {
    pub sha: &'a str,
    pub full_sha: &'a str,
    pub date: &'a str,
    pub author: &'a str,
    pub subject: &'a str,
    shape: BTreeMap<FileKind, u32>,
    pub files: Vec<String>,
    adds: u64,
    dels: u64,
    pub revert: bool,
    pub fix: bool,
    pub suppressions: Vec<String>,
    #[serde(flatten)]
    asserts: Asserts,
    xv: u8,
    reverts: Vec<&'a str>,
    relands: Vec<&'a str>,
    pub weakened: Vec<Weakening>,
    /// How the chain that it is in stands at HEAD.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
}

pub fn stored_subject(subject: &str) -> &str {
    subject
        .char_indices()
        .nth(SUBJECT_CHARS)
        .map_or(subject, |(at, _)| &subject[..at])
}

/// A rename as `git log --numstat` shows it: `src/{old => new}/a.rs`.
fn shown_path(change: &Change<'_>) -> String {
    let (Some(old), new) = (change.renamed_from, change.path) else {
        return change.path.to_owned();
    };
    let alike = old
        .bytes()
        .zip(new.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let start = old.as_bytes()[..alike]
        .iter()
        .rposition(|&byte| byte == b'/')
        .map_or(0, |at| at + 1);
    // The slash that ends the common start may also begin the common end.
    let [old_rest, new_rest] = [old, new].map(|path| &path.as_bytes()[start.saturating_sub(1)..]);
    let alike = old_rest
        .iter()
        .rev()
        .zip(new_rest.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let end = old_rest
        .iter()
        .rev()
        .take(alike)
        .collect::<Vec<_>>()
        .iter()
        .rposition(|&&byte| byte == b'/')
        .map_or(0, |at| at + 1);
    let [from, to] = [old, new].map(|path| &path[start..(path.len() - end).max(start)]);
    if start + end == 0 {
        format!("{old} => {new}")
    } else {
        format!(
            "{}{{{from} => {to}}}{}",
            &old[..start],
            &old[old.len() - end..]
        )
    }
}

impl History {
    /// Whether it undid something, and says so if that was a revert.
    pub fn is_revert(&self, pos: Pos) -> bool {
        self.chains_of(pos)
            .flat_map(|chain| &chain.steps)
            .any(|step| step.pos == pos && (step.role == Role::Reverted || !step.undoes.is_empty()))
    }

    pub fn event(&self, pos: Pos) -> CommitRow<'_> {
        let (records, (summary, details)) = (self.records(), self.records().get(pos));
        let mut shape = BTreeMap::new();
        details
            .changes
            .iter()
            .for_each(|change| *shape.entry(change.class).or_default() += 1);
        let sightings = details.changes.iter().flat_map(|change| &change.directives);
        let suppressions: BTreeSet<&String> = sightings
            .filter(|sighting| sighting.kind == SightingKind::New)
            .map(|sighting| &sighting.idiom)
            .collect();
        let (mut reverts, mut relands) = (BTreeSet::new(), BTreeSet::new());
        for chain in self.chains_of(pos) {
            for step in chain.steps.iter().filter(|step| step.pos == pos) {
                reverts.extend(&step.undoes);
                // Where what was tried is unknown, its revert stands for it.
                let undone = chain
                    .last(Role::Tried)
                    .map_or(Role::Reverted, |_| Role::Tried);
                relands.extend(
                    chain
                        .with_role(undone)
                        .filter(|_| step.role == Role::Relanded),
                );
            }
        }
        let ids = |commits: BTreeSet<Pos>| {
            commits
                .into_iter()
                .map(|pos| records.summary(pos).oid)
                .collect()
        };
        CommitRow {
            sha: &summary.oid[..SHORT_ID],
            full_sha: summary.oid,
            date: summary.day,
            author: details.author,
            subject: stored_subject(summary.subject),
            shape,
            files: details.changes.iter().map(shown_path).collect(),
            adds: details
                .changes
                .iter()
                .map(|change| u64::from(change.adds))
                .sum(),
            dels: details
                .changes
                .iter()
                .map(|change| u64::from(change.dels))
                .sum(),
            revert: self.is_revert(pos),
            fix: message::is_fix(summary.subject),
            suppressions: suppressions
                .into_iter()
                .take(MAX_SUPPRESSIONS)
                .cloned()
                .collect(),
            asserts: summary.asserts,
            xv: XV,
            reverts: ids(reverts),
            relands: ids(relands),
            status: self.chains_of(pos).last().map(|chain| chain.status),
            weakened: details.weakened,
        }
    }

    /// The newest first.
    pub fn events(&self) -> impl Iterator<Item = CommitRow<'_>> {
        self.events.iter().map(|&pos| self.event(pos))
    }
}
