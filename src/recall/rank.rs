//! Scoring passages by BM25, and documents by their best passages. All the numbers are here.

use std::collections::HashMap;

use super::Request;
use super::chunk::{self, PassageFacts, Terms};
use super::document::{Kind, Role};
use super::index::{ChunkId, Index};
use super::query::{self, Query};
use super::sources::{Origin, Searched};
use crate::error::Result;

/// BM25's numbers: how soon a word's repeats stop counting, and how much a passage's length does.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.6;
/// What a document's best three passages count for. Summing them all would favour long sessions.
const PASSAGE_WEIGHTS: [f32; 3] = [1.0, 0.3, 0.15];
/// In a store with fewer passages, a word that most of them have may still say much.
const MIN_PASSAGE_COUNT: f32 = 50.0;

/// The share of a query's weight that one passage must have, and the share that is always enough.
const MIN_SENTENCE_FIT: f32 = 0.15;
const MIN_KEYWORD_FIT: f32 = 0.33;
const SURE_FIT: f32 = 0.45;
const MIN_ERROR_FIT: f32 = 0.6;
/// A guess at a word that is nowhere was probably no word, and keeps only this much of its weight.
const WRONG_GUESS_SHARE: f32 = 0.1;
/// This much of the weight of the words that are nowhere is needed besides.
const UNKNOWN_WORD_COST: f32 = 0.55;
/// How far a synonym shows that a passage is about a word.
const SYNONYM_FIT: f32 = 0.7;

/// How many of a document's passages are remembered for showing.
const KEPT_PASSAGES: usize = 30;

pub struct Ranked {
    /// The documents that fit, the best first.
    pub documents: Vec<RankedDocument>,
    /// How much each of the query's words says.
    pub word_weights: Vec<f32>,
}

pub struct RankedDocument {
    pub origin: Origin,
    pub kind: Kind,
    pub score: f32,
    /// The best first.
    pub passages: Vec<RankedPassage>,
    is_about_files: bool,
}

impl RankedDocument {
    /// Whether one of its passages has every word of the query.
    pub fn has_whole(&self, query: &Query) -> bool {
        let mut passages = self.passages.iter();
        passages.any(|passage| passage.words.count_ones() as usize == query.words.len())
    }
}

#[derive(Clone, Copy)]
pub struct RankedPassage {
    pub chunk: ChunkId,
    /// Its index among all the passages of the chunk.
    pub index: usize,
    pub facts: PassageFacts,
    pub score: f32,
    /// The bits of the query's words that it has, and of those for which it has a synonym.
    words: u64,
    synonyms: u64,
}

/// What a chunk has of the query.
struct ChunkMatches {
    id: ChunkId,
    origin: Origin,
    kind: Kind,
    passages: Vec<PassageFacts>,
    /// For each document, whether it concerns one of the files that were asked about.
    is_about_files: Vec<bool>,
    /// In the order of the passages, and then of the words.
    occurrences: Vec<Occurrence>,
}

#[derive(Clone, Copy)]
struct Occurrence {
    passage: u16,
    word: u8,
    /// A synonym counts for less than one.
    count: f32,
    is_synonym: bool,
}

/// What is known of all the passages that are searched.
#[derive(Default)]
struct Statistics {
    passage_count: f32,
    length: f32,
    /// How many have each of the query's words.
    passage_counts: Vec<f32>,
    /// The bits of the words that any has, itself or as a synonym.
    known_words: u64,
}

pub fn rank(
    index: &Index,
    searched: &Searched,
    query: &Query,
    request: &Request<'_>,
) -> Result<Ranked> {
    let mut statistics = Statistics {
        passage_counts: vec![0.0; query.words.len()],
        ..Statistics::default()
    };
    let chunks = matching_chunks(index, searched, query, request, &mut statistics)?;

    let scorer = Scorer::new(query, &statistics);
    let mut documents = Documents::default();
    for chunk in &chunks {
        let mut passages = scorer.score_passages(chunk);
        passages.retain(|passage| is_wanted(passage, &chunk.origin, searched, request));
        documents.add(chunk, passages);
    }
    let mut documents = documents.all;
    documents.retain(|document| document.is_about_files || document.kind == Kind::Commit);
    for document in &mut documents {
        document
            .passages
            .sort_by(|a, b| b.score.total_cmp(&a.score));
        let best = document.passages.iter().zip(PASSAGE_WEIGHTS);
        document.score = best.map(|(passage, weight)| passage.score * weight).sum();
        // Only its text shows which of the passages has a phrase.
        if !query.has_phrases() {
            document.passages.truncate(KEPT_PASSAGES);
        }
    }
    documents.retain(|document| query.has_phrases() || scorer.fits(document));
    documents.sort_by(|a, b| {
        b.score
            .total_cmp(&a.score)
            .then(b.passages[0].facts.time.cmp(&a.passages[0].facts.time))
    });
    Ok(Ranked {
        documents,
        word_weights: scorer.word_weights,
    })
}

/// The chunks that may match. Every chunk counts towards `statistics`, whether it does or not.
fn matching_chunks(
    index: &Index,
    searched: &Searched,
    query: &Query,
    request: &Request<'_>,
    statistics: &mut Statistics,
) -> Result<Vec<ChunkMatches>> {
    let mut chunks = Vec::new();
    index.scan(&searched.origins, |id, origin, sealed| {
        let terms = chunk::unseal_terms(sealed)?;
        let occurrences = statistics.add(&terms, query);
        // A phrase of common words alone has no terms, so any passage may have it.
        if !occurrences.is_empty() || query.phrase_words.contains(&0) {
            let facts = terms.facts()?;
            let is_about_files = facts
                .files
                .iter()
                .map(|files| request.is_about(files))
                .collect();
            chunks.push(ChunkMatches {
                id,
                origin: origin.clone(),
                kind: terms.kind,
                passages: facts.passages,
                is_about_files,
                occurrences,
            });
        }
        Ok(())
    })?;
    Ok(chunks)
}

fn is_wanted(
    passage: &RankedPassage,
    origin: &Origin,
    searched: &Searched,
    request: &Request<'_>,
) -> bool {
    let own = searched.own_session.as_ref();
    let is_the_question =
        own.is_some_and(|own| own.origin == *origin && passage.facts.turn >= own.turn);
    !is_the_question
        && request
            .since
            .is_none_or(|since| passage.facts.time >= Some(since))
}

impl Statistics {
    /// Returns where the chunk has the query's words.
    fn add(&mut self, terms: &Terms<'_>, query: &Query) -> Vec<Occurrence> {
        self.passage_count += terms.passage_count as f32;
        self.length += terms.length as f32;
        let mut occurrences = Vec::new();
        for (word, wanted) in query.words.iter().enumerate() {
            for spelling in &wanted.spellings {
                for posting in terms.postings_of(spelling.term) {
                    self.passage_counts[word] += spelling.weight;
                    self.known_words |= 1 << word;
                    occurrences.push(Occurrence {
                        passage: posting.passage,
                        word: word as u8,
                        count: f32::from(posting.count) * spelling.weight,
                        is_synonym: spelling.weight < 1.0,
                    });
                }
            }
        }
        occurrences.sort_unstable_by_key(|one| (one.passage, one.word));
        occurrences
    }
}

#[derive(Default)]
struct Documents {
    all: Vec<RankedDocument>,
    /// A long session lies in several chunks.
    by_session: HashMap<Origin, usize>,
}

impl Documents {
    fn add(&mut self, chunk: &ChunkMatches, passages: Vec<RankedPassage>) {
        for same in passages.chunk_by(|one, next| one.facts.document == next.facts.document) {
            let mut position = self.all.len();
            if chunk.kind == Kind::Session {
                position = *self
                    .by_session
                    .entry(chunk.origin.clone())
                    .or_insert(position);
            }
            if position == self.all.len() {
                self.all.push(RankedDocument {
                    origin: chunk.origin.clone(),
                    kind: chunk.kind,
                    score: 0.0,
                    passages: Vec::new(),
                    is_about_files: false,
                });
            }
            let document = &mut self.all[position];
            document.is_about_files |= chunk.is_about_files[usize::from(same[0].facts.document)];
            document.passages.extend(same);
        }
    }
}

struct Scorer<'a> {
    query: &'a Query,
    word_weights: Vec<f32>,
    mean_length: f32,
    min_fit: f32,
}

impl<'a> Scorer<'a> {
    fn new(query: &'a Query, statistics: &Statistics) -> Self {
        let total = statistics.passage_count.max(MIN_PASSAGE_COUNT);
        let mut word_weights = Vec::new();
        for (word, &count) in query.words.iter().zip(&statistics.passage_counts) {
            let odds = (total - count + 0.5).max(0.5) / (count.max(1.0) + 0.5);
            let is_wrong_guess = word.is_guess && count == 0.0;
            let share = if is_wrong_guess {
                WRONG_GUESS_SHARE
            } else {
                1.0
            };
            word_weights.push(share * word.weight * odds.ln_1p());
        }
        Self {
            query,
            min_fit: min_fit(query, &word_weights, statistics),
            word_weights,
            mean_length: (statistics.length / statistics.passage_count.max(1.0)).max(1.0),
        }
    }

    /// The passages that may match, in their order in the chunk.
    fn score_passages(&self, chunk: &ChunkMatches) -> Vec<RankedPassage> {
        let mut passages = Vec::new();
        let mut found = chunk
            .occurrences
            .chunk_by(|one, next| one.passage == next.passage)
            .peekable();
        for (index, &facts) in chunk.passages.iter().enumerate() {
            let occurrences = found.next_if(|same| usize::from(same[0].passage) == index);
            let mut passage = RankedPassage {
                chunk: chunk.id,
                index,
                facts,
                score: 0.0,
                words: 0,
                synonyms: 0,
            };
            self.score(&mut passage, occurrences.unwrap_or_default());
            let mut phrases = self.query.phrase_words.iter();
            let may_have_phrase = phrases.any(|words| passage.words & words == *words);
            if may_have_phrase || (occurrences.is_some() && !self.query.has_phrases()) {
                passages.push(passage);
            }
        }
        passages
    }

    fn score(&self, passage: &mut RankedPassage, occurrences: &[Occurrence]) {
        let relative_length = f32::from(passage.facts.length) / self.mean_length;
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative_length);
        for of_word in occurrences.chunk_by(|one, next| one.word == next.word) {
            let count: f32 = of_word.iter().map(|one| one.count).sum();
            let word = usize::from(of_word[0].word);
            passage.score +=
                self.word_weights[word] * count * (SATURATION + 1.0) / (count + damping);
            if of_word.iter().all(|one| one.is_synonym) {
                passage.synonyms |= 1 << word;
            } else {
                passage.words |= 1 << word;
            }
        }
        passage.score *= self.role_weight(passage.facts.role);
    }

    fn role_weight(&self, role: Role) -> f32 {
        match role {
            Role::Command if self.query.asks_how => 1.2,
            Role::Text | Role::Title | Role::Prompt | Role::Reply => 1.0,
            // These are short, which BM25 rewards more than they deserve.
            Role::Command | Role::Error => 0.9,
            Role::Files => 0.7,
        }
    }

    /// Whether a document is about what was asked, and does not merely share a word with it.
    fn fits(&self, document: &RankedDocument) -> bool {
        // A session may have each of the keywords in another passage.
        let words = document
            .passages
            .iter()
            .fold(0, |all, passage| all | passage.words);
        if words.count_ones() as usize == self.word_weights.len() && !self.query.is_error {
            return true;
        }
        document.passages.iter().any(|passage| {
            let had = query::weight_of(passage.words, &self.word_weights);
            let nearly_had = query::weight_of(passage.synonyms, &self.word_weights);
            passage.words != 0 && had + nearly_had * SYNONYM_FIT >= self.min_fit
        })
    }
}

/// How much of the query's weight one passage must have.
///
/// A question in other words than the answer's shares little with it. But if its rarest words are
/// nowhere at all, it is about something else, and its common words must not bring up results.
fn min_fit(query: &Query, word_weights: &[f32], statistics: &Statistics) -> f32 {
    let all: f32 = word_weights.iter().sum();
    if query.is_error {
        return MIN_ERROR_FIT * all;
    }
    let unknown = query::weight_of(!statistics.known_words, word_weights);
    let least = if query.is_sentence {
        MIN_SENTENCE_FIT
    } else {
        MIN_KEYWORD_FIT
    };
    f32::min(least * all + UNKNOWN_WORD_COST * unknown, SURE_FIT * all)
}
