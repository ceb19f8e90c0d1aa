//! Deciding whether a suspect is a revert, and of what: first by its message, then by its diff.

use std::cmp::Reverse;

use super::evidence::{CommitFacts, RevertEvidence};
use super::graph::CommitGraph;
use super::inverse_diffs::{InverseLines, Inverses};
use super::weights::{percent, total_weight};
use crate::history::detect::message;
use crate::history::facts::records::Pos;
use crate::history::facts::{FileChange, RevertSignal};

/// These bound the work for one suspect, whose message may list hundreds of commits.
const MAX_CANDIDATES: usize = 24;
const MAX_COMPARED_FILES: usize = 24;
/// A commit that is merely mentioned needs this much of the suspect, or of itself, to be inverted.
const MENTIONED_OF_SUSPECT_PERCENT: u64 = 25;
const MENTIONED_OF_EARLIER_PERCENT: u64 = 40;
/// Once one undone commit is found, a further one must be nearly all undone, and must be a real
/// part of the suspect. Otherwise each commit that touched one of its lines would count.
const FURTHER_OF_EARLIER_PERCENT: u64 = 80;
const FURTHER_OF_SUSPECT_PERCENT: u64 = 10;

/// The commits that `pos` undoes, the oldest first, or `None` if it is no revert. The list is
/// empty for a revert of something unknown.
pub fn undone_by(graph: &CommitGraph<'_>, pos: Pos, inverses: &Inverses) -> Option<Vec<Pos>> {
    let suspect = Suspect::new(graph, pos, inverses);
    let mut undone = suspect.undone_by_message();
    if undone.is_empty() {
        undone = suspect.undone_by_diff();
    }
    if undone.is_empty() && !suspect.is_declared_revert() {
        return None;
    }
    undone.sort_unstable();
    undone.dedup();
    Some(undone)
}

/// An earlier commit with lines that the suspect inverts.
#[derive(Clone, Copy)]
struct Candidate {
    pos: Pos,
    inverse: InverseLines,
}

/// How a message names a commit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    /// As what it reverts: in a trailer, or by its quoted subject.
    Target,
    /// Somewhere in its prose, by id or by pull request.
    Mention,
}

struct Suspect<'a, 'records> {
    graph: &'a CommitGraph<'records>,
    pos: Pos,
    facts: CommitFacts<'a>,
    weight: u32,
    inverses: &'a Inverses,
    /// The most inverted first.
    candidates: Vec<Candidate>,
}

fn facts_of<'a>(graph: &CommitGraph<'a>, pos: Pos) -> CommitFacts<'a> {
    CommitFacts {
        summary: graph.records.summary(pos),
        details: graph.records.details(pos),
    }
}

impl<'a, 'records> Suspect<'a, 'records> {
    fn new(graph: &'a CommitGraph<'records>, pos: Pos, inverses: &'a Inverses) -> Self {
        let mut candidates: Vec<Candidate> = inverses
            .range(..pos)
            .map(|(&pos, &inverse)| Candidate { pos, inverse })
            .collect();
        candidates.sort_by_key(|it| Reverse((it.inverse.weight(), it.inverse.exact_files, it.pos)));
        candidates.truncate(MAX_CANDIDATES);
        let facts = facts_of(graph, pos);
        Self {
            graph,
            pos,
            weight: total_weight(&facts.details.changes),
            facts,
            inverses,
            candidates,
        }
    }

    /// What such a revert names may be older than the index, or have been rebased.
    fn is_declared_revert(&self) -> bool {
        let summary = &self.facts.summary;
        let says_so =
            summary.signal == RevertSignal::Formal || message::plainly_reverts(summary.raw_subject);
        says_so && !self.facts.details.changes.is_empty()
    }

    fn percent_of_suspect(&self, candidate: Candidate) -> u64 {
        percent(candidate.inverse.weight(), self.weight)
    }

    fn percent_of_earlier(&self, candidate: Candidate) -> u64 {
        let changes = self.graph.records.changes(candidate.pos);
        percent(candidate.inverse.weight(), total_weight(&changes))
    }

    /// The ancestors that the message names and the diff agrees with.
    fn undone_by_message(&self) -> Vec<Pos> {
        if self.facts.summary.signal < RevertSignal::Mention {
            return Vec::new();
        }
        let targets = self.targets();
        let mut undone = Vec::new();
        for &target in &targets {
            undone.extend(self.undone_parts_of(target, Naming::Target));
        }
        for mentioned in self.mentioned_commits() {
            if !targets.contains(&mentioned) {
                undone.extend(self.undone_parts_of(mentioned, Naming::Mention));
            }
        }
        undone
    }

    fn targets(&self) -> Vec<Pos> {
        let ids = message::trailer_targets(self.facts.details.pointers);
        let mut targets = self.commits_with_ids(ids);
        if targets.is_empty()
            && let Some(target) = self.commit_with_quoted_subject()
        {
            targets.push(target);
        }
        targets
    }

    /// Of several commits with that subject, the latest that the diff agrees with, else the latest.
    fn commit_with_quoted_subject(&self) -> Option<Pos> {
        let subject = message::quoted_subject(self.facts.summary.raw_subject)?;
        let all = self.graph.with_subject(subject);
        let earlier = &all[..all.partition_point(|&other| other < self.pos)];
        let mut latest_first = earlier.iter().rev().take(MAX_CANDIDATES);
        let inverted = latest_first.find(|other| self.inverses.contains_key(other));
        inverted.or(earlier.last()).copied()
    }

    fn mentioned_commits(&self) -> Vec<Pos> {
        let texts = [self.facts.summary.raw_subject, self.facts.details.pointers];
        let mut commits = self.commits_with_ids(texts.into_iter().flat_map(message::commit_ids));
        let numbers = texts
            .into_iter()
            .flat_map(message::reverted_pull_requests)
            .take(MAX_CANDIDATES);
        commits.extend(numbers.filter_map(|number| self.graph.with_pull_request(number)));
        commits
    }

    fn commits_with_ids<'id>(&self, ids: impl IntoIterator<Item = &'id str>) -> Vec<Pos> {
        ids.into_iter()
            .take(MAX_CANDIDATES)
            .filter_map(|id| self.graph.with_id(id))
            .collect()
    }

    /// `named` if the diff bears the message out, and for a merge also the commits that it brought.
    fn undone_parts_of(&self, named: Pos, naming: Naming) -> Vec<Pos> {
        if !self.graph.is_ancestor(named, self.pos) {
            return Vec::new();
        }
        // The named commit is considered even if it is too small to be among the candidates.
        let itself = self.inverses.get(&named).map(|&inverse| Candidate {
            pos: named,
            inverse,
        });
        let mut parts = Vec::new();
        for candidate in self.candidates.iter().copied().chain(itself) {
            let is_inverted_enough = naming == Naming::Target
                || self.percent_of_suspect(candidate) >= MENTIONED_OF_SUSPECT_PERCENT
                || self.percent_of_earlier(candidate) >= MENTIONED_OF_EARLIER_PERCENT;
            if is_inverted_enough && self.graph.is_part_of(candidate.pos, named) {
                parts.push(candidate.pos);
            }
        }
        if !parts.is_empty() || self.is_believed_about(named, naming) {
            parts.push(named);
        }
        parts
    }

    /// No line need be inverted: they may have changed since, or be in files that we do not read.
    fn is_believed_about(&self, named: Pos, naming: Naming) -> bool {
        let own_files = self.graph.files.changed_by(self.pos);
        let named_files = self.graph.files.changed_by(named);
        if !named_files.iter().any(|file| own_files.contains(file)) {
            return false;
        }
        match (naming, self.facts.summary.signal) {
            (Naming::Target, RevertSignal::Formal) => true,
            (Naming::Target, _) | (_, RevertSignal::Imperative) => self.inverts_a_word_of(named),
            _ => false,
        }
    }

    fn inverts_a_word_of(&self, earlier: Pos) -> bool {
        let old_changes = self.graph.records.changes(earlier);
        old_changes.iter().take(MAX_COMPARED_FILES).any(|old| {
            let mut new_changes = self.facts.details.changes.iter().take(MAX_COMPARED_FILES);
            new_changes.any(|new| inverts_a_word(old, new))
        })
    }

    /// The ancestors that the diff undoes, though the message names none of them.
    fn undone_by_diff(&self) -> Vec<Pos> {
        let mut undone = Vec::new();
        let mut explained_weight = 0;
        for &candidate in &self.candidates {
            let is_undone = if undone.is_empty() {
                self.evidence_about(candidate).shows_revert()
            } else {
                self.explains_more(candidate, explained_weight)
                    && self.evidence_about(candidate).shows_further_revert()
            };
            if is_undone && self.graph.is_ancestor(candidate.pos, self.pos) {
                undone.push(candidate.pos);
                explained_weight += candidate.inverse.weight();
            }
        }
        undone
    }

    fn explains_more(&self, candidate: Candidate, explained_weight: u32) -> bool {
        // Beyond the suspect's own weight, the same lines would be explained twice.
        explained_weight + candidate.inverse.weight() <= self.weight
            && self.percent_of_earlier(candidate) >= FURTHER_OF_EARLIER_PERCENT
            && self.percent_of_suspect(candidate) >= FURTHER_OF_SUSPECT_PERCENT
    }

    fn evidence_about(&self, candidate: Candidate) -> RevertEvidence {
        let earlier = facts_of(self.graph, candidate.pos);
        RevertEvidence::new(&self.facts, &earlier, candidate.inverse)
    }
}

fn inverts_a_word(old: &FileChange<'_>, new: &FileChange<'_>) -> bool {
    old.added_words.count_shared(new.removed_words) > 0
        || old.removed_words.count_shared(new.added_words) > 0
}
