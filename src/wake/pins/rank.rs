//! How much each pin is worth to a woken agent, and which later pins may have changed it.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Pins;
use super::reading::{Reading, Sentence};
use super::routine::Routine;
use crate::error::Result;
use crate::job::{JobView, Origin};
use crate::text;
use crate::text::instructions::{Force, forbids, subject_terms};

/// Only so many bytes of the latest pins are read, and the first pin.
const MAX_READ_BYTES: u64 = 4 << 20;

/// A pin that is worth this much is taken for an instruction.
pub const INSTRUCTION_POINTS: i32 = 16;
/// One that is worth less is a question, small talk or one of many alike.
pub const REQUEST_POINTS: i32 = 4;

/// What an agent recorded never goes before what the user plainly demanded.
const MAX_RECORDED_POINTS: i32 = 19;
const MIN_RECORDED_POINTS: i32 = 6;
/// Many rules may have one shape, and still go before any request.
const MIN_LASTING_POINTS: i32 = 7;

/// A term that more instructions than this have does not show that two are about the same thing.
const MAX_TERM_USES: usize = 12;
/// One that no more than this have counts double.
const MAX_RARE_TERM_USES: usize = 3;
const MAX_CHANGERS: usize = 8;

/// A pin in force that no later one repeats.
pub struct Candidate {
    /// Its index among all the job's pins.
    pub index: usize,
    pub reading: Reading,
    pub points: i32,
    /// The piece that has earned those.
    pub best_piece: Option<usize>,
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
    /// For each term, the sentences with it that may change an earlier one, the strongest first.
    changers_by_term: FxHashMap<u64, Vec<Place>>,
}

impl Ranking {
    pub fn of(view: &JobView<'_>, known: &Pins) -> Result<Self> {
        let mut ranking = Self {
            candidates: Vec::new(),
            has_unread: false,
            changers_by_term: FxHashMap::default(),
        };
        ranking.read_candidates(view, known)?;
        let routine = Routine::of(ranking.candidates.iter().map(|one| &one.reading));
        for candidate in &mut ranking.candidates {
            let pin = &view.pins()[candidate.index].pin;
            candidate.score(&routine);
            if known.questions.has_any_for(pin.number) {
                candidate.points = candidate.points.max(points_for(Force::Statement));
            }
            if known.plan_pins.contains(&pin.number) {
                candidate.points = i32::MAX;
            }
            // Someone took the trouble to write it down, so it is no small talk.
            if pin.origin != Origin::User {
                candidate.points =
                    (candidate.points - 1).clamp(MIN_RECORDED_POINTS, MAX_RECORDED_POINTS);
            }
        }
        ranking.index_changers(&routine);
        Ok(ranking)
    }

    fn read_candidates(&mut self, view: &JobView<'_>, known: &Pins) -> Result<()> {
        let pins = view.pins();
        let first = pins.iter().position(|status| known.is_wanted(status));
        let mut read_bytes = 0;
        let mut later_pins = FxHashSet::default();
        for (index, status) in pins.iter().enumerate().rev() {
            let pin = &status.pin;
            let is_first = Some(index) == first;
            if !known.is_wanted(status) {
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
                && !known.questions.has_any_for(pin.number);
            if !is_repeated || is_first {
                self.candidates.push(Candidate {
                    index,
                    reading: Reading::of(text),
                    points: 0,
                    best_piece: None,
                });
            }
        }
        self.candidates.reverse();
        Ok(())
    }

    fn index_changers(&mut self, routine: &Routine) {
        for (position, candidate) in self.candidates.iter().enumerate() {
            // A plan's many demands take back nothing, unless they say so.
            let min_force = if candidate.reading.is_document() {
                Force::Reversal
            } else {
                Force::Request
            };
            for sentence in candidate.reading.sentences() {
                if sentence.judgement.force < min_force || routine.has(sentence.text) {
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
        let candidates = &self.candidates;
        for places in self.changers_by_term.values_mut() {
            places.sort_by_key(|place| {
                Reverse(candidates[place.candidate].reading.force_of(place.piece))
            });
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
            // A word that every request has may still be rare among changes of mind.
            for place in places
                .iter()
                .filter(|place| place.candidate > position)
                .take(MAX_TERM_USES)
            {
                let force = self.force_at(*place);
                let uses = places.partition_point(|other| self.force_at(*other) >= force);
                if uses <= MAX_RARE_TERM_USES && force >= Force::Statement {
                    *counts.entry(*place).or_default() += 2;
                } else if uses <= MAX_TERM_USES {
                    *counts.entry(*place).or_default() += 1;
                }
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
        Force::Change | Force::Firm | Force::Lasting if earlier >= Force::Statement => 2,
        Force::Change | Force::Firm | Force::Lasting => 3,
        _ if is_rule => 2,
        _ => usize::MAX,
    }
}

impl Candidate {
    /// A pin is worth as much as its best sentence.
    fn score(&mut self, routine: &Routine) {
        /// Each further cue adds a point, up to this many.
        const MAX_CUE_POINTS: usize = 4;
        /// A document has a strong phrase somewhere by its length alone.
        const DOCUMENT_PENALTY: i32 = 6;
        /// From a user who begins many requests with "use", that word says little.
        const COMMON_OPENING_PENALTY: i32 = 10;

        for sentence in self.reading.sentences() {
            let judgement = sentence.judgement;
            let cue_points = judgement.cue_count.min(MAX_CUE_POINTS) as i32;
            let mut points =
                points_for(judgement.force) + cue_points - routine.penalty(sentence.text);
            if judgement.force == Force::Firm
                && judgement.cue_count == 1
                && !forbids(sentence.text)
                && routine.has_common_opening(sentence.text)
            {
                points -= COMMON_OPENING_PENALTY;
            }
            if judgement.force >= Force::Lasting {
                points = points.max(MIN_LASTING_POINTS);
            }
            if self.best_piece.is_none() || points > self.points {
                self.points = points;
                self.best_piece = Some(sentence.piece);
            }
        }
        if self.reading.is_document() {
            self.points -= DOCUMENT_PENALTY;
        }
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
