//! How well the words of a commit match those of a plan, by BM25.

use crate::history::History;
use crate::history::annotations::Annotations;
use crate::history::facts::hashes::WeightedHash;
use crate::history::facts::records::Pos;
use crate::text::terms;

pub const MAX_PLAN_WORDS: usize = 60;
/// BM25's `k1` and `b`, for weights in which a word of a body counts 2.
const SATURATION: f32 = 2.5;
const LENGTH_INFLUENCE: f32 = 0.4;
/// A very long message is marked down by no more than this factor.
const MAX_LENGTH_FACTOR: f32 = 3.0;
/// What a synonym counts, and what two words of the plan that are written as one do.
const SYNONYM_WEIGHT: f32 = 0.5;
const COMPOUND_WEIGHT: f32 = 0.7;
/// A word of an annotation counts nearly as much as one of a subject.
const ANNOTATION_WEIGHT: u32 = 4;
/// The size of the table that rules out most terms before they are compared with the plan's.
const FILTER_SLOTS: usize = 1 << 12;

/// A term to look for.
struct PlanTerm {
    key: u32,
    weight: f32,
    /// The word of the plan that it stands for.
    word_index: usize,
}

impl PlanTerm {
    fn new(term: u64, weight: f32, word_index: usize) -> Self {
        Self {
            key: WeightedHash::key_of(term),
            weight,
            word_index,
        }
    }
}

fn plan_terms(words: &[String]) -> Vec<PlanTerm> {
    let mut all = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let term = terms::term(word);
        all.push(PlanTerm::new(term, 1.0, index));
        for synonym in terms::synonyms(term) {
            all.push(PlanTerm::new(synonym, SYNONYM_WEIGHT, index));
        }
        if let Some(next) = words.get(index + 1) {
            let compound = terms::term(&format!("{word}{next}"));
            all.push(PlanTerm::new(compound, COMPOUND_WEIGHT, index));
        }
    }
    all
}

pub struct Scorer<'a> {
    history: &'a History,
    annotations: &'a Annotations,
    terms: Vec<PlanTerm>,
    /// The commits that have any of the terms, or an annotation that might.
    pub candidates: Vec<Pos>,
    mean_length: f32,
}

impl<'a> Scorer<'a> {
    /// Goes through every commit once, to learn how rare each of the plan's terms is.
    pub fn new(history: &'a History, words: &[String], annotations: &'a Annotations) -> Self {
        let mut terms = plan_terms(words);
        let mut may_be_wanted = vec![false; FILTER_SLOTS];
        for term in &terms {
            may_be_wanted[term.key as usize % FILTER_SLOTS] = true;
        }

        let mut commit_counts = vec![0u32; terms.len()];
        let mut candidates = Vec::new();
        let mut total_length = 0u64;
        for &pos in &history.commits {
            let summary = history.records().summary(pos);
            let mut is_candidate = annotations.on(summary.oid).is_some();
            for key in summary.terms.iter().map(WeightedHash::key) {
                if !may_be_wanted[key as usize % FILTER_SLOTS] {
                    continue;
                }
                for (term, count) in terms.iter().zip(&mut commit_counts) {
                    if term.key == key {
                        *count += 1;
                        is_candidate = true;
                    }
                }
            }
            if is_candidate {
                candidates.push(pos);
            }
            total_length += u64::from(summary.length);
        }

        let total = history.commits.len() as f32;
        for (term, count) in terms.iter_mut().zip(commit_counts) {
            term.weight *= rarity(count as f32, total);
        }
        let mean_length = total_length as f32 / total.max(1.0);
        Self {
            history,
            annotations,
            terms,
            candidates,
            mean_length,
        }
    }

    /// Several commits are scored as one text. A revert repeats what it undoes, so each word of
    /// the plan counts only once, as in the commit that has it most.
    pub fn score(&self, commits: impl IntoIterator<Item = Pos>) -> f32 {
        let mut best_by_word = [0f32; MAX_PLAN_WORDS];
        for pos in commits {
            let summary = self.history.records().summary(pos);
            let length_factor = 1.0 - LENGTH_INFLUENCE
                + LENGTH_INFLUENCE * summary.length as f32 / self.mean_length.max(1.0);
            let saturation = SATURATION * length_factor.min(MAX_LENGTH_FACTOR);
            let annotation_keys = self.annotation_keys(summary.oid);
            for term in &self.terms {
                let mut frequency = summary.terms.weight_of(term.key);
                if annotation_keys.contains(&term.key) {
                    frequency += ANNOTATION_WEIGHT;
                }
                let frequency = frequency as f32;
                let score = term.weight * frequency / (frequency + saturation);
                let best = &mut best_by_word[term.word_index];
                *best = best.max(score);
            }
        }
        best_by_word.iter().sum()
    }

    fn annotation_keys(&self, commit: &str) -> Vec<u32> {
        let Some(annotation) = self.annotations.on(commit) else {
            return Vec::new();
        };
        terms::terms(annotation.why())
            .into_iter()
            .map(WeightedHash::key_of)
            .collect()
    }
}

/// BM25's inverse document frequency, for a term that `count` of `total` commits have.
fn rarity(count: f32, total: f32) -> f32 {
    (1.0 + (total - count + 0.5) / (count + 0.5)).ln()
}
