//! The later commits that describe the same change as an attempt, or that have its names.
//!
//! A word counts by how rare it was before the attempt. No later commit changes that, so a search
//! can go on from where an earlier one stopped.

use std::cmp::Reverse;
use std::collections::HashSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::names::Name;
use super::{Case, subject};
use crate::history::detect::reverts::{CommitGraph, Role, Status};
use crate::history::facts::hashes::WeightedHash;
use crate::history::facts::records::Pos;
use crate::history::facts::{FileChange, RevertSignal, Summary};

/// A name that more commits than this had before is not the attempt's own.
const MAX_EARLIER_USES: u32 = 1;
const MAX_NAMING_COMMITS: usize = 8;
/// The search for an attempt ends at this effort, where a look at a commit's terms counts 1. Words
/// that so many commits have tell nothing, and each attempt would cost as much as all of history.
const MAX_EFFORT: u32 = 2000;
const EFFORT_OF_CLOSER_LOOK: u32 = 10;

// How much of an attempt's subject a later one must have, by the rarity of the words.
const SAME_SHARE: f32 = 0.95;
const SIMILAR_SHARE: f32 = 0.7;
const SIMILAR_SHARE_IN_OTHER_FILES: f32 = 0.9;
const OPTIONAL_SHARE: f32 = 0.5;

/// From the least to the most that a commit says about an attempt.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Likeness {
    Similar,
    /// It offers the same behind an option.
    Optional,
    Same,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sequel {
    pub pos: Pos,
    pub likeness: Likeness,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Word {
    key: u32,
    /// Its part of the subject. All add up to 1.
    share: f32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Sequels {
    words: Vec<Word>,
    /// The names that the attempt introduced.
    pub names: Vec<Name>,
    /// The first of the likest.
    best: Option<Sequel>,
    /// The first commits that have any of the names.
    pub naming: Vec<Pos>,
    /// How much has been spent on commits that had enough of the words.
    effort: u32,
}

impl Sequels {
    pub fn best(&self) -> Option<Sequel> {
        self.best
    }

    /// Whether a subject has any word of the attempt's.
    pub fn share_a_word_with(&self, subject: &str) -> bool {
        let keys = topic_keys(subject);
        self.share(|key| keys.contains(&key)) > 0.0
    }

    fn keys(&self) -> impl Iterator<Item = u32> {
        let names = self.names.iter().map(name_key);
        self.words.iter().map(|word| word.key).chain(names)
    }

    /// The part of the attempt's subject that `has_key` accepts.
    fn share(&self, has_key: impl Fn(u32) -> bool) -> f32 {
        let found = self.words.iter().filter(|word| has_key(word.key));
        found.map(|word| word.share).sum()
    }
}

fn name_key(name: &Name) -> u32 {
    WeightedHash::key_of(name.whole)
}

fn topic_keys(subject: &str) -> Vec<u32> {
    let topic = subject::topic(subject);
    topic.into_iter().map(WeightedHash::key_of).collect()
}

/// Gives each open case the words and names by which it is to be known again.
pub fn choose_clues(graph: &CommitGraph<'_>, cases: &mut [Case]) {
    let mut open: Vec<&mut Case> = cases.iter_mut().filter(|case| case.is_open()).collect();
    let mut uses: FxHashMap<u32, u32> = FxHashMap::default();
    for case in &mut open {
        let keys = topic_keys(case.subject(graph)).into_iter();
        case.sequels.words = keys.map(|key| Word { key, share: 0.0 }).collect();
        if let Some(facts) = case.facts.last() {
            case.sequels.names.clone_from(&facts.names);
        }
        uses.extend(case.sequels.keys().map(|key| (key, 0)));
    }

    open.sort_by_key(|case| case.chain().steps[0].pos);
    let mut next = 0;
    for case in open {
        let start = case.chain().steps[0].pos;
        for pos in next..start {
            for term in graph.records.summary(pos).terms.iter() {
                if let Some(count) = uses.get_mut(&term.key()) {
                    *count += 1;
                }
            }
        }
        next = start;
        let Sequels { words, names, .. } = &mut case.sequels;
        names.retain(|name| uses[&name_key(name)] <= MAX_EARLIER_USES);
        for word in words.iter_mut() {
            word.share = (1.0 + (start + 1) as f32 / (uses[&word.key] + 1) as f32).ln();
        }
        let total: f32 = words.iter().map(|word| word.share).sum();
        for word in words {
            word.share /= total;
        }
    }
}

/// Goes through the commits from `start` on.
pub fn search(graph: &CommitGraph<'_>, cases: &mut [Case], start: Pos) {
    let undone = undone_and_undoing(cases);
    // A case joins the search once its revert is passed. The next to do so is last.
    let mut waiting: Vec<usize> = (0..cases.len()).collect();
    waiting.sort_by_cached_key(|&index| Reverse(cases[index].revert()));
    let mut clues_by_key: FxHashMap<u32, Vec<Clue>> = FxHashMap::default();
    let mut shares = vec![0.0; cases.len()];
    let mut touched = Vec::new();
    for pos in start..graph.records.positions().end {
        while let Some(index) = waiting.pop_if(|index| cases[*index].revert() < pos) {
            add_clues(&cases[index].sequels, index, &mut clues_by_key);
        }
        let summary = graph.records.summary(pos);
        if summary.is_merge() || undone.contains(&pos) {
            continue;
        }
        for term in summary.terms.iter() {
            let Some(clues) = clues_by_key.get_mut(&term.key()) else {
                continue;
            };
            clues.retain(|clue| cases[clue.case_index].sequels.effort < MAX_EFFORT);
            for clue in clues {
                shares[clue.case_index] += clue.share;
                touched.push(clue.case_index);
            }
        }
        for case_index in touched.drain(..) {
            if std::mem::take(&mut shares[case_index]) >= OPTIONAL_SHARE {
                take_in(graph, &mut cases[case_index], pos, &summary);
            }
        }
    }
}

/// What a term of a commit counts for one case.
struct Clue {
    case_index: usize,
    share: f32,
}

fn add_clues(sequels: &Sequels, case_index: usize, by_key: &mut FxHashMap<u32, Vec<Clue>>) {
    // Any one name makes a commit worth a look.
    let names = sequels.names.iter().map(|name| Word {
        key: name_key(name),
        share: 1.0,
    });
    for Word { key, share } in sequels.words.iter().copied().chain(names) {
        by_key
            .entry(key)
            .or_default()
            .push(Clue { case_index, share });
    }
}

/// Reverts, and the attempts that they still undo, bring nothing back.
fn undone_and_undoing(cases: &[Case]) -> HashSet<Pos> {
    let mut commits = HashSet::new();
    for chain in cases.iter().map(Case::chain) {
        if chain.status == Status::Reverted {
            commits.extend(chain.commits());
        } else {
            commits.extend(chain.with_role(Role::Reverted));
        }
    }
    commits
}

fn take_in(graph: &CommitGraph<'_>, case: &mut Case, pos: Pos, summary: &Summary<'_>) {
    case.sequels.effort += 1;
    let terms = summary.terms;
    let Sequels { names, naming, .. } = &mut case.sequels;
    if naming.len() < MAX_NAMING_COMMITS
        && names.iter().any(|name| terms.contains(name_key(name)))
        && adds_to_program(graph, pos)
    {
        naming.push(pos);
    }
    // The terms have the subject's among them, and this spares most commits a closer look.
    let share_anywhere = case.sequels.share(|key| terms.contains(key));
    if !is_in_same_file(graph, case, pos) && share_anywhere < SIMILAR_SHARE_IN_OTHER_FILES {
        return;
    }
    case.sequels.effort += EFFORT_OF_CLOSER_LOOK;
    if let Some(likeness) = likeness(graph, case, pos, summary)
        && case
            .sequels
            .best
            .is_none_or(|best| likeness > best.likeness)
    {
        case.sequels.best = Some(Sequel { pos, likeness });
    }
}

fn adds_to_program(graph: &CommitGraph<'_>, pos: Pos) -> bool {
    graph
        .records
        .changes(pos)
        .iter()
        .any(is_addition_to_program)
}

fn is_addition_to_program(change: &FileChange<'_>) -> bool {
    change.kind.is_core() && change.added_lines.count() > 0
}

pub fn is_in_same_file(graph: &CommitGraph<'_>, case: &Case, pos: Pos) -> bool {
    let mut files = graph.files.changed_by(pos).iter();
    files.any(|file| case.chain().heart.contains(file))
}

fn likeness(
    graph: &CommitGraph<'_>,
    case: &Case,
    pos: Pos,
    summary: &Summary<'_>,
) -> Option<Likeness> {
    let sequels = &case.sequels;
    let tried = case.subject(graph);
    let later = summary.raw_subject;
    let their_keys = topic_keys(later);
    let share = sequels.share(|key| their_keys.contains(&key));
    if share < OPTIONAL_SHARE || summary.signal >= RevertSignal::Imperative {
        return None;
    }
    let is_in_same_file = is_in_same_file(graph, case, pos);
    let is_about_program = adds_to_program(graph, pos);
    let goes_same_way = subject::is_negative(tried) == subject::is_negative(later)
        && subject::is_aside(tried) == subject::is_aside(later);
    if !goes_same_way || (!is_in_same_file && !is_about_program) {
        return None;
    }

    let word_count = sequels.words.len();
    let comparison = Comparison {
        share,
        share_anywhere: sequels.share(|key| summary.terms.contains(key)),
        word_count,
        other_words: their_keys.len().saturating_sub(word_count),
        adds_option: is_about_program && subject::adds_option_to(tried, later),
        is_in_same_file,
    };
    comparison.likeness()
}

/// How a later subject stands to an attempt's.
struct Comparison {
    /// How much of the attempt's subject it has, and how much the whole commit has.
    share: f32,
    share_anywhere: f32,
    /// The words of the attempt's subject, and how many more the later one has.
    word_count: usize,
    other_words: usize,
    adds_option: bool,
    is_in_same_file: bool,
}

impl Comparison {
    fn likeness(&self) -> Option<Likeness> {
        // The fewer words there are, the more else has to agree.
        let min_words = if self.is_in_same_file { 2 } else { 3 };
        let is_specific = self.word_count >= min_words;
        let says_little_else = self.other_words <= self.word_count / 3;
        let says_not_much_else = self.other_words <= self.word_count + 1;
        let min_share = if self.is_in_same_file {
            SIMILAR_SHARE
        } else {
            SIMILAR_SHARE_IN_OTHER_FILES
        };

        let is_recognisable = is_specific || self.word_count + 1 == min_words;

        if self.adds_option && self.share >= OPTIONAL_SHARE && self.share_anywhere >= min_share {
            // Hooks tell this as a fact, so anything less sure is only a doubt.
            if self.share >= min_share && is_recognisable && says_not_much_else {
                return Some(Likeness::Optional);
            }
            return is_specific.then_some(Likeness::Similar);
        }
        if self.share >= SAME_SHARE && is_specific && says_little_else {
            return Some(Likeness::Same);
        }
        let is_similar = is_specific || (is_recognisable && says_little_else);
        (self.share >= min_share && is_similar).then_some(Likeness::Similar)
    }
}
