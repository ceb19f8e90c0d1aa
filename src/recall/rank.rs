//! Scoring passages by BM25, and documents by their best passages. All the numbers are here.

use std::collections::HashMap;

use super::Request;
use super::chunk::{self, PassageFacts, Terms};
use super::document::{Kind, Role};
use super::index::{ChunkId, Index};
use super::query::Query;
use super::sources::{Origin, Searched};
use crate::error::Result;

pub fn knob(name: &str, default: f32) -> f32 {
    std::env::var(name)
        .ok()
        .and_then(|value| value.parse().ok())
        .unwrap_or(default)
}

/// How many of a document's passages are remembered for showing.
const KEPT_PASSAGES: usize = 8;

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
    /// The bits of the query's words that it has.
    words: u64,
    /// How often it has each word.
    counts: Vec<f32>,
    length: f32,
    is_about_files: bool,
}

#[derive(Clone, Copy)]
pub struct RankedPassage {
    pub chunk: ChunkId,
    /// Its index among all the passages of the chunk.
    pub index: usize,
    pub facts: PassageFacts,
    pub score: f32,
    pub words: u64,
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
}

/// What is known of all the passages that are searched.
#[derive(Default)]
struct Statistics {
    passage_count: f32,
    length: f32,
    /// How many have each of the query's words.
    passage_counts: Vec<f32>,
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
    let mut chunks = Vec::new();
    index.scan(&searched.origins, |id, origin, sealed| {
        let terms: Terms<'_> = chunk::unseal(sealed)?;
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

    let scorer = Scorer::new(query, &statistics);
    let mut documents = Documents::default();
    for chunk in &chunks {
        let mut passages = scorer.score_passages(chunk);
        passages.retain(|passage| is_wanted(passage, &chunk.origin, searched, request));
        documents.add(chunk, passages, query.words.len());
    }
    let mut documents = documents.all;
    documents.retain(|document| document.is_about_files || document.kind == Kind::Commit);
    scorer.score_documents(&mut documents);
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
                    occurrences.push(Occurrence {
                        passage: posting.passage,
                        word: word as u8,
                        count: f32::from(posting.count) * spelling.weight,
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
    fn add(&mut self, chunk: &ChunkMatches, passages: Vec<RankedPassage>, word_count: usize) {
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
                    words: 0,
                    counts: vec![0.0; word_count],
                    length: 0.0,
                    is_about_files: false,
                });
            }
            let document = &mut self.all[position];
            document.is_about_files |= chunk.is_about_files[usize::from(same[0].facts.document)];
            if chunk.kind == Kind::Session {
                document.length += chunk.passages.len() as f32;
            }
            for passage in same {
                document.words |= passage.words;
                for word in 0..word_count {
                    if passage.words & 1 << word != 0 {
                        document.counts[word] += 1.0;
                    }
                }
            }
            document.passages.extend(same);
            document
                .passages
                .sort_by(|a, b| b.score.total_cmp(&a.score));
            if word_count > 0 && !KEEP_ALL {
                document.passages.truncate(KEPT_PASSAGES.max(64));
            }
        }
    }
}
const KEEP_ALL: bool = false;

struct Scorer<'a> {
    query: &'a Query,
    word_weights: Vec<f32>,
    mean_length: f32,
    k1: f32,
    b: f32,
    coord: f32,
    roles: [f32; 6],
}

impl<'a> Scorer<'a> {
    fn new(query: &'a Query, statistics: &Statistics) -> Self {
        let mut word_weights = Vec::new();
        for (word, &count) in query.words.iter().zip(&statistics.passage_counts) {
            let total = statistics.passage_count.max(50.0);
            let rarity = (1.0 + (total - count + 0.5).max(0.5) / (count.max(1.0) + 0.5)).ln();
            word_weights.push(word.weight * rarity);
        }
        Self {
            query,
            word_weights,
            mean_length: (statistics.length / statistics.passage_count.max(1.0)).max(1.0),
            k1: knob("K1", 1.2),
            b: knob("B", 0.75),
            coord: knob("COORD", 0.0),
            roles: [
                knob("TITLE", 1.0),
                knob("PROMPT", 1.0),
                knob("COMMAND", 0.8),
                knob("ERROR", 0.9),
                knob("FILES", 0.7),
                knob("TEXT", 1.0),
            ],
        }
    }

    fn score_passages(&self, chunk: &ChunkMatches) -> Vec<RankedPassage> {
        let mut passages = Vec::new();
        for of_passage in chunk
            .occurrences
            .chunk_by(|one, next| one.passage == next.passage)
        {
            let index = usize::from(of_passage[0].passage);
            let facts = chunk.passages[index];
            let norm =
                self.k1 * (1.0 - self.b + self.b * f32::from(facts.length) / self.mean_length);
            let mut score = 0.0;
            let mut words = 0;
            for of_word in of_passage.chunk_by(|one, next| one.word == next.word) {
                let count: f32 = of_word.iter().map(|one| one.count).sum();
                let word = usize::from(of_word[0].word);
                score += self.word_weights[word] * count * (self.k1 + 1.0) / (count + norm);
                words |= 1 << word;
            }
            score *= self.role_weight(facts.role) * self.share_of(words).powf(self.coord);
            passages.push(RankedPassage {
                chunk: chunk.id,
                index,
                facts,
                score,
                words,
            });
        }
        passages
    }

    fn role_weight(&self, role: Role) -> f32 {
        match role {
            Role::Title => self.roles[0],
            Role::Prompt => self.roles[1],
            Role::Command if self.query.asks_how => 1.2,
            Role::Command => self.roles[2],
            Role::Error => self.roles[3],
            Role::Files => self.roles[4],
            Role::Text => self.roles[5],
            Role::Reply => 1.0,
        }
    }

    /// How much of what the query says these words say, from 0 to 1.
    fn share_of(&self, words: u64) -> f32 {
        let mut had = 0.0;
        let mut all = 0.0;
        for (word, weight) in self.word_weights.iter().enumerate() {
            all += weight;
            if words & 1 << word != 0 {
                had += weight;
            }
        }
        had / f32::max(all, f32::MIN_POSITIVE)
    }

    fn score_documents(&self, documents: &mut [RankedDocument]) {
        let (s2, s3, whole, wb, cov) = (
            knob("S2", 0.3),
            knob("S3", 0.15),
            knob("WHOLE", 0.0),
            knob("WB", 0.75),
            knob("COV", 0.0),
        );
        let sessions: Vec<&RankedDocument> = documents
            .iter()
            .filter(|d| d.kind == Kind::Session)
            .collect();
        let mean = sessions.iter().map(|d| d.length).sum::<f32>() / sessions.len().max(1) as f32;
        let n = sessions.len() as f32;
        let idf: Vec<f32> = (0..self.word_weights.len())
            .map(|w| {
                let c = sessions.iter().filter(|d| d.counts[w] > 0.0).count() as f32;
                self.query.words[w].weight * (1.0 + (n - c + 0.5) / (c + 0.5)).ln()
            })
            .collect();
        let use_idf = knob("SIDF", 0.0) > 0.0;
        for document in documents {
            let best = document.passages.iter().zip([1.0, s2, s3]);
            document.score = best.map(|(passage, weight)| passage.score * weight).sum();
            let norm = if document.kind == Kind::Session {
                1.2 * (1.0 - wb + wb * document.length / mean)
            } else {
                1.2
            };
            for (w, count) in document.counts.iter().enumerate() {
                document.score += whole
                    * if use_idf {
                        idf[w]
                    } else {
                        self.word_weights[w]
                    }
                    * count
                    * 2.2
                    / (count + norm);
            }
            document.score *= self.share_of(document.words).powf(cov);
        }
    }

    fn fits(&self, document: &RankedDocument) -> bool {
        let best = document
            .passages
            .iter()
            .map(|p| self.share_of(p.words))
            .fold(0.0, f32::max);
        best >= knob("FITP", 0.0) && self.share_of(document.words) >= knob("FITD", 0.0)
    }
}
