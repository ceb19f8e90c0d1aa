//! Deciding whether a commit is a revert, and of what.

use std::collections::BTreeMap;

use super::Linker;
use super::inverse_diffs::Opposed;
use crate::history::detect::message::{self, Signal};
use crate::history::facts::{Change, Details, Fate, Summary};
use crate::history::index::Pos;
use crate::paths::file_kind::FileKind;

const DAY: i64 = 24 * 3600;
/// With no word of reverting, an inverse that comes later than this is just change.
const MAX_WORDLESS: i64 = 180 * DAY;
/// Files that have had their day are deleted all the time.
const MAX_DELETION: i64 = 14 * DAY;
const MAX_HINTED: i64 = 730 * DAY;
const MAX_CANDIDATES: usize = 24;
const FORMATTING: &[&str] = &[
    "formatting",
    "reformat",
    "prettier",
    "rustfmt",
    "gofmt",
    "lint",
    "whitespace",
];
const RELEASING: &[&str] = &["release", "version", "bump", "snapshot"];

pub fn mass(changes: &[Change<'_>]) -> u32 {
    changes
        .iter()
        .map(|change| change.added.mass() + change.removed.mass())
        .sum()
}

/// `part` as a percentage of `whole`.
pub fn share(part: u32, whole: u32) -> u64 {
    u64::from(part) * 100 / u64::from(whole.max(1))
}

/// How many files make up the substance of a change: those of the program, or else all.
fn substance(changes: &[Change<'_>]) -> u32 {
    let count = |is_counted: fn(FileKind) -> bool| {
        changes
            .iter()
            .filter(|change| change.fingerprint != 0 && is_counted(change.class))
            .count() as u32
    };
    Some(count(FileKind::is_core))
        .filter(|core| *core > 0)
        .unwrap_or_else(|| count(|_| true))
}

impl Linker<'_> {
    /// The commits that `pos` undoes, the oldest first. A formal revert of something unknown undoes none.
    pub fn undone_by(&self, pos: Pos, opposed: &BTreeMap<Pos, Opposed>) -> Option<Vec<Pos>> {
        let (summary, details) = self.records.get(pos);
        let mut candidates: Vec<(Pos, Opposed)> = opposed
            .range(..pos)
            .map(|(other, opposed)| (*other, *opposed))
            .collect();
        candidates.sort_by_key(|(other, opposed)| {
            std::cmp::Reverse((opposed.mass(), opposed.inverse_files, *other))
        });
        candidates.truncate(MAX_CANDIDATES);
        let mut undone = self.named(pos, &summary, &details, opposed, &candidates);
        if undone.is_empty() {
            let (own, mut explained) = (mass(&details.changes), 0);
            for (other, opposed) in candidates {
                let fits = undone.is_empty()
                    || (explained + opposed.mass() <= own
                        && share(opposed.mass(), self.mass(other)) >= 80
                        && share(opposed.mass(), own) >= 10);
                if fits
                    && self.agrees(&summary, &details, other, opposed, !undone.is_empty())
                    && self.graph.is_ancestor(other, pos)
                {
                    undone.push(other);
                    explained += opposed.mass();
                }
            }
        }
        undone.sort_unstable();
        undone.dedup();
        // What a formal revert names may lie outside the window, or have had another id before a rebase.
        (!undone.is_empty()
            || ((summary.signal == Signal::Formal || message::plainly_reverts(summary.subject))
                && !details.changes.is_empty()))
        .then_some(undone)
    }

    pub fn mass(&self, pos: Pos) -> u32 {
        mass(&self.records.changes(pos))
    }

    /// The ancestors that the message names and the diff agrees with.
    fn named(
        &self,
        pos: Pos,
        summary: &Summary<'_>,
        details: &Details<'_>,
        opposed: &BTreeMap<Pos, Opposed>,
        candidates: &[(Pos, Opposed)],
    ) -> Vec<Pos> {
        if summary.signal < Signal::Mention {
            return Vec::new();
        }
        let by_id = |ids: Vec<&str>| {
            ids.into_iter()
                .take(MAX_CANDIDATES)
                .filter_map(|id| self.graph.with_id(id))
                .collect::<Vec<_>>()
        };
        let mut plain = by_id(message::trailer_targets(details.body));
        if let Some(subject) = message::quoted_subject(summary.subject).filter(|_| plain.is_empty())
        {
            let same = self.graph.with_subject(subject);
            let earlier = || {
                same[..same.partition_point(|&other| other < pos)]
                    .iter()
                    .rev()
            };
            plain.extend(
                earlier()
                    .take(MAX_CANDIDATES)
                    .find(|other| opposed.contains_key(other))
                    .or(earlier().next()),
            );
        }
        let texts = [summary.subject, details.body];
        let mut in_prose = by_id(
            texts
                .iter()
                .flat_map(|text| message::hashes(text))
                .collect(),
        );
        in_prose.extend(
            texts
                .iter()
                .flat_map(|text| message::reverted_requests(text))
                .take(MAX_CANDIDATES)
                .filter_map(|number| self.graph.with_request(number)),
        );

        let (own, mut undone) = (mass(&details.changes), Vec::new());
        for &named in plain
            .iter()
            .chain(in_prose.iter().filter(|named| !plain.contains(named)))
            .filter(|&&named| self.graph.is_ancestor(named, pos))
        {
            let is_plain = plain.contains(&named);
            let is_enough = |other: Pos, opposed: &Opposed| {
                is_plain
                    || share(opposed.mass(), own) >= 25
                    || share(opposed.mass(), self.mass(other)) >= 40
            };
            let parts = candidates
                .iter()
                .map(|(other, opposed)| (other, opposed))
                .chain(opposed.get_key_value(&named));
            let parts: Vec<Pos> = parts
                .filter(|(other, opposed)| {
                    is_enough(**other, opposed) && self.graph.is_part_of(**other, named)
                })
                .map(|(other, _)| *other)
                .collect();
            // The lines may have changed since, or be in files that we do not read.
            let shares_file = self
                .lineages
                .of(named)
                .iter()
                .any(|lineage| self.lineages.of(pos).contains(lineage));
            let is_taken_on_trust = shares_file
                && (summary.signal == Signal::Formal && is_plain
                    || (is_plain || summary.signal == Signal::Imperative)
                        && self.shares_words(named, pos));
            if !parts.is_empty() || is_taken_on_trust {
                undone.extend(parts.into_iter().chain([named]));
            }
        }
        undone
    }

    fn shares_words(&self, earlier: Pos, later: Pos) -> bool {
        let (earlier, later) = (self.records.changes(earlier), self.records.changes(later));
        earlier.iter().take(MAX_CANDIDATES).any(|old| {
            later.iter().take(MAX_CANDIDATES).any(|new| {
                old.gained.count_shared(new.lost) + old.lost.count_shared(new.gained) > 0
            })
        })
    }

    /// Whether a diff shows enough of a revert of `other`, given how little or much its message says.
    fn agrees(
        &self,
        summary: &Summary<'_>,
        details: &Details<'_>,
        other: Pos,
        opposed: Opposed,
        is_further: bool,
    ) -> bool {
        let (their_summary, theirs) = self.records.get(other);
        let (of_own, of_theirs) = (
            share(opposed.mass(), mass(&details.changes)),
            share(opposed.mass(), mass(&theirs.changes)),
        );
        let age = summary.time.saturating_sub(their_summary.time);
        // A release's own commit, named only by its number, is nothing that was tried.
        if summary.signal > Signal::None
            && !their_summary
                .subject
                .trim_start_matches('v')
                .contains(char::is_alphabetic)
            && their_summary.subject.contains('.')
        {
            return false;
        }
        let is_formatting = [summary.subject, their_summary.subject]
            .iter()
            .any(|subject| message::has_word(subject, FORMATTING));
        let is_planned = details.deprecates || theirs.deprecates || is_formatting;
        let is_inverse = opposed.inverse_files
            >= substance(&details.changes)
                .max(substance(&theirs.changes))
                .max(1)
            && (opposed.mass() == 0 || of_own.min(of_theirs) >= 20);
        let is_near_inverse = opposed.inverse_files > 0 && of_own >= 80 && of_theirs >= 60;
        let is_releasing = [summary.subject, their_summary.subject]
            .iter()
            .any(|subject| message::has_word(subject, RELEASING))
            && details
                .changes
                .iter()
                .all(|change| change.adds <= 2 && change.fate == Fate::Edited);
        let only_deletes = details
            .changes
            .iter()
            .any(|change| change.fate == Fate::Deleted)
            && opposed.added == 0;
        let is_wordless = (is_inverse || is_near_inverse)
            && age
                <= if only_deletes {
                    MAX_DELETION
                } else {
                    MAX_WORDLESS
                }
            && !is_planned
            && !is_releasing
            && !their_summary.parents.is_empty();
        is_wordless
            || match summary.signal {
                Signal::Formal => is_further || is_inverse || of_own >= 30,
                Signal::Imperative => {
                    is_further
                        || is_inverse
                        || (of_own >= 30 && (of_theirs >= 10 || opposed.added > 0))
                }
                Signal::Mention => {
                    !is_planned
                        && (is_further
                            || is_inverse
                            || (of_own >= 50 && (of_theirs >= 40 || opposed.added > 0)))
                }
                Signal::Hint => {
                    !is_planned
                        && age <= MAX_HINTED
                        && (is_inverse
                            || (of_own >= 60
                                && opposed.added > 0
                                && (opposed.added >= 8 || of_theirs >= 50)))
                }
                Signal::None => false,
            }
    }
}
