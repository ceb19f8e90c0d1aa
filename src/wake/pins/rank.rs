//! How much each pin is worth to a woken agent, and which later pins may have changed it.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reading::{Reading, Sentence};
use crate::error::Result;
use crate::job::{JobView, Origin, Questions};
use crate::text;
use crate::text::instructions::{Force, subject_terms};

/// Only so many bytes of the latest pins are read, and the first pin.
const MAX_READ_BYTES: u64 = 4 << 20;

/// A pin that is worth this much is taken for an instruction.
pub const INSTRUCTION_POINTS: i32 = 16;
/// One that is worth less is a question, small talk or one of many alike.
pub const REQUEST_POINTS: i32 = 4;

/// What an agent recorded never goes before what the user plainly demanded.
const MAX_RECORDED_POINTS: i32 = 19;

/// A term that more instructions than this have does not show that two are about the same thing.
const MAX_TERM_USES: usize = 12;
const MAX_CHANGERS: usize = 8;

/// A pin in force that no later one repeats.
pub struct Candidate {
    /// Its index among all the job's pins.
    pub index: usize,
    pub reading: Reading,
    pub points: i32,
}

/// A sentence of a candidate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// The candidate's position in [`Ranking::candidates`].
    pub candidate: usize,
    pub piece: usize,
}

pub struct Ranking {
    /// The oldest first.
    pub candidates: Vec<Candidate>,
    /// Whether some pins were too old to be read, so that nothing is known about them.
    pub has_unread: bool,
    /// For each term, the sentences with it that may change an earlier one.
    changers_by_term: FxHashMap<u64, Vec<Place>>,
}

impl Ranking {
    pub fn of(view: &JobView<'_>, questions: &Questions) -> Result<Self> {
        let mut ranking = Self {
            candidates: Vec::new(),
            has_unread: false,
            changers_by_term: FxHashMap::default(),
        };
        ranking.read_candidates(view, questions)?;
        let wording = Wording::of(&ranking.candidates);
        for candidate in &mut ranking.candidates {
            let pin = &view.pins()[candidate.index].pin;
            candidate.points = points_of(&candidate.reading, &wording);
            if questions.has_any_for(pin.number) {
                candidate.points = candidate.points.max(points_for(Force::Statement));
            }
            // Someone took the trouble to write it down, so it is no small talk.
            if pin.origin != Origin::User {
                candidate.points = (9 + candidate.points / 3).min(MAX_RECORDED_POINTS);
            }
        }
        ranking.index_changers(&wording);
        Ok(ranking)
    }

    fn read_candidates(&mut self, view: &JobView<'_>, questions: &Questions) -> Result<()> {
        let pins = view.pins();
        let first = pins.iter().position(|status| status.is_in_force());
        let mut read_bytes = 0;
        let mut later_pins = FxHashSet::default();
        for (index, status) in pins.iter().enumerate().rev() {
            let pin = &status.pin;
            let is_first = Some(index) == first;
            if !status.is_in_force() {
                continue;
            }
            if read_bytes > MAX_READ_BYTES && !is_first {
                self.has_unread = true;
                continue;
            }
            read_bytes += pin.size();
            let text = view.pin_text(pin)?;
            // Each "yes" is another answer, if it has a question.
            let is_repeated = !later_pins.insert((pin.origin as u8, text::fast_hash(&text)))
                && !questions.has_any_for(pin.number);
            if !is_repeated || is_first {
                self.candidates.push(Candidate {
                    index,
                    reading: Reading::of(text),
                    points: 0,
                });
            }
        }
        self.candidates.reverse();
        Ok(())
    }

    fn index_changers(&mut self, wording: &Wording) {
        for (position, candidate) in self.candidates.iter().enumerate() {
            // A plan's many demands take back nothing, unless they say so.
            let min_force = if candidate.reading.is_document() {
                Force::Reversal
            } else {
                Force::Request
            };
            for sentence in candidate.reading.sentences() {
                if sentence.judgement.force < min_force || wording.is_routine(sentence.text) {
                    continue;
                }
                let place = Place {
                    candidate: position,
                    piece: sentence.piece,
                };
                for term in subject_terms(sentence.text) {
                    self.changers_by_term.entry(term).or_default().push(place);
                }
            }
        }
    }

    /// The positions of the candidates, the most valuable first. Of two alike, the later wins.
    pub fn by_worth(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.candidates.len()).collect();
        order.sort_by_key(|&position| Reverse((self.candidates[position].points, position)));
        order
    }

    /// The later sentences that may take back or change what a candidate says.
    pub fn changers_of(&self, position: usize) -> Vec<Place> {
        let mut likelihoods: FxHashMap<Place, usize> = FxHashMap::default();
        for sentence in self.candidates[position].reading.sentences() {
            if sentence.judgement.force < Force::Request {
                continue;
            }
            for (place, shared_terms) in self.later_with_same_terms(position, &sentence) {
                let force = self.force_at(place);
                if shared_terms >= terms_needed(sentence.judgement.force, force) {
                    let likelihood = likelihoods.entry(place).or_default();
                    *likelihood = (shared_terms + force as usize).max(*likelihood);
                }
            }
        }
        let mut places: Vec<Place> = likelihoods.keys().copied().collect();
        places.sort_by_key(|place| Reverse((likelihoods[place], *place)));
        places.truncate(MAX_CHANGERS);
        // "Scratch that" names nothing, and means the pin before it.
        if let Some(next) = self.candidates.get(position + 1)
            && let Some(first) = next.reading.sentences().next()
            && [Force::Reversal, Force::Change].contains(&first.judgement.force)
        {
            places.push(Place {
                candidate: position + 1,
                piece: first.piece,
            });
        }
        places
    }

    /// The sentences of later candidates that share terms with this one, and how many.
    fn later_with_same_terms(
        &self,
        position: usize,
        sentence: &Sentence<'_>,
    ) -> FxHashMap<Place, usize> {
        let mut counts = FxHashMap::default();
        for term in subject_terms(sentence.text) {
            let places = self
                .changers_by_term
                .get(&term)
                .map_or(&[][..], Vec::as_slice);
            if places.len() > MAX_TERM_USES {
                continue;
            }
            for place in places.iter().filter(|place| place.candidate > position) {
                *counts.entry(*place).or_default() += 1;
            }
        }
        counts
    }

    fn force_at(&self, place: Place) -> Force {
        self.candidates[place.candidate]
            .reading
            .force_of(place.piece)
    }
}

/// How many terms a later sentence must share with an earlier one to be taken for a change of it.
fn terms_needed(earlier: Force, later: Force) -> usize {
    let is_rule = earlier >= Force::Firm;
    match later {
        Force::Reversal => 1,
        Force::Change | Force::Firm | Force::Lasting if is_rule => 1,
        Force::Change | Force::Firm | Force::Lasting => 2,
        _ if is_rule => 2,
        _ => usize::MAX,
    }
}

fn points_of(reading: &Reading, wording: &Wording) -> i32 {
    /// Each further cue adds a point, up to this many.
    const MAX_CUE_POINTS: usize = 4;
    /// A document has a strong phrase somewhere by its length alone.
    const DOCUMENT_PENALTY: i32 = 6;

    let mut best = i32::MIN;
    for sentence in reading.sentences() {
        let judgement = sentence.judgement;
        let points = points_for(judgement.force) + judgement.cue_count.min(MAX_CUE_POINTS) as i32;
        if points > best {
            best = best.max(points - wording.penalty(sentence.text));
        }
    }
    match best {
        i32::MIN => 0,
        _ if reading.is_document() => best - DOCUMENT_PENALTY,
        _ => best,
    }
}

fn points_for(force: Force) -> i32 {
    match force {
        Force::SmallTalk => 0,
        Force::Question => 2,
        Force::Request => REQUEST_POINTS,
        Force::Statement => 8,
        Force::Mild => 12,
        Force::Change => INSTRUCTION_POINTS,
        Force::Firm => 20,
        Force::Lasting => 30,
        Force::Reversal => 34,
    }
}

/// How many pins have each pair of words. A rule is said once, and routine again and again with
/// other names and numbers. This holds in every language.
struct Wording {
    pins_by_pair: FxHashMap<u64, u32>,
}

impl Wording {
    fn of(candidates: &[Candidate]) -> Self {
        let mut pins_by_pair = FxHashMap::default();
        for candidate in candidates {
            let sentences = candidate.reading.sentences();
            let pairs: FxHashSet<u64> = sentences.flat_map(|one| word_pairs(one.text)).collect();
            for pair in pairs {
                *pins_by_pair.entry(pair).or_default() += 1;
            }
        }
        Self { pins_by_pair }
    }

    /// About how many pins have a sentence like this one.
    fn alike_count(&self, sentence: &str) -> u32 {
        let pairs = word_pairs(sentence).into_iter();
        let mut counts: Vec<u32> = pairs.map(|pair| self.pins_by_pair[&pair]).collect();
        counts.sort_unstable();
        counts.get(counts.len() / 2).copied().unwrap_or(1)
    }

    /// Each doubling of the sentences that are alike costs four points.
    fn penalty(&self, sentence: &str) -> i32 {
        4 * (self.alike_count(sentence).ilog2() as i32 - 1).max(0)
    }

    fn is_routine(&self, sentence: &str) -> bool {
        const MIN_ROUTINE_COUNT: u32 = 20;
        self.alike_count(sentence) >= MIN_ROUTINE_COUNT
    }
}

/// A hash of each two words in a row, without their digits.
fn word_pairs(sentence: &str) -> Vec<u64> {
    let lowercase = sentence.to_lowercase();
    let mut pairs = Vec::new();
    let mut previous = 0_u64;
    let words = lowercase.split(|letter: char| !letter.is_alphabetic());
    for word in words.filter(|word| !word.is_empty()) {
        let hash = text::fast_hash(word);
        pairs.push(previous.rotate_left(1) ^ hash);
        previous = hash;
    }
    pairs
}
