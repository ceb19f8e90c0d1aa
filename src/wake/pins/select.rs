//! Which pins get room, and how much of each, when not all of them fit whole.
//!
//! Invariant: a pin is shown only with the later ones that may have changed it. The task is the
//! one exception, and its changes are the next to get room.

use std::collections::BTreeMap;

use super::PinRoom;
use super::rank::{INSTRUCTION_POINTS, Place, REQUEST_POINTS, Ranking};
use super::render::{self, Asked};
use crate::job::{JobView, Questions};
use crate::text::instructions::Force;

/// The last so many pins are the conversation that is under way.
const RECENT_PINS: usize = 3;
/// Older requests than the last so many are most likely finished.
const MAX_ORDINARY_PINS: usize = 10;
/// After so many pins in a row that do not fit, no further one is tried.
const MAX_MISSES: usize = 30;
/// Changes of changes are followed up to this many pins in all.
const MAX_GROUP: usize = 24;

/// How much of a pin is shown.
#[derive(Clone, Copy)]
enum Extent {
    /// Its instructions, and the gist of its question.
    Core,
    /// Up to this many bytes of it, and its question.
    Within(usize),
}

#[derive(Clone)]
pub struct ShownPin {
    pub rendered: String,
    pub is_abridged: bool,
    extent: Extent,
    /// The pieces that change an earlier pin.
    needed: Vec<usize>,
}

pub struct Selection<'a> {
    view: &'a JobView<'a>,
    ranking: &'a Ranking,
    questions: &'a Questions,
    /// By their positions in the ranking's candidates.
    pub shown: BTreeMap<usize, ShownPin>,
    bytes: usize,
}

impl<'a> Selection<'a> {
    pub fn of(
        view: &'a JobView<'a>,
        ranking: &'a Ranking,
        questions: &'a Questions,
        room: PinRoom,
    ) -> Self {
        let mut selection = Self {
            view,
            ranking,
            questions,
            shown: BTreeMap::new(),
            bytes: 0,
        };
        let essentials = selection.essentials();
        let count = ranking.candidates.len();
        let recent: Vec<usize> = (count.saturating_sub(RECENT_PINS)..count).rev().collect();
        let by_worth = ranking.by_worth();
        let instruction_count = by_worth
            .partition_point(|&position| ranking.candidates[position].points >= INSTRUCTION_POINTS);
        let (instructions, others) = by_worth.split_at(instruction_count);

        selection.add_essentials(&essentials, room.for_instructions);
        selection.add_all(&recent, room.for_instructions / 2);
        selection.add_all(instructions, room.for_instructions);
        selection.add_likely_instructions(others, room);
        for &position in essentials.iter().chain(&recent) {
            selection.grow(position, room.for_others / 2, room.for_others);
        }
        selection.add_ordinary(others, room.for_others);
        for &position in &by_worth {
            selection.grow(position, room.for_others / 8, room.for_others);
        }
        for &position in &essentials {
            selection.grow(position, room.for_others, room.for_others);
        }
        selection
    }

    /// The latest pin, the latest that says what to do, and the task.
    fn essentials(&self) -> Vec<usize> {
        let candidates = &self.ranking.candidates;
        let has_substance = candidates.iter().map(|one| one.reading.has_substance());
        let mut essentials = Vec::from_iter(candidates.len().checked_sub(1));
        essentials.extend(has_substance.clone().rposition(|has| has));
        essentials.extend(has_substance.clone().position(|has| has));
        essentials.dedup();
        essentials
    }

    fn add_essentials(&mut self, essentials: &[usize], limit: usize) {
        for &position in essentials {
            for extent in [Extent::Within(limit / 6), Extent::Core] {
                let pin = self.render(position, extent, Vec::new());
                if self.commit(BTreeMap::from([(position, pin)]), limit) {
                    break;
                }
            }
        }
        for &position in essentials {
            for place in self.ranking.changers_of(position) {
                self.add(place.candidate, vec![place.piece], limit * 3 / 4);
            }
        }
    }

    /// A rule need not have any of the phrases that we know, so what was said only once and is no
    /// request gets room as well.
    fn add_likely_instructions(&mut self, others: &[usize], room: PinRoom) {
        let candidates = &self.ranking.candidates;
        let count =
            others.partition_point(|&position| candidates[position].points > REQUEST_POINTS);
        self.add_all(&others[..count], room.for_others * 4 / 5);
    }

    fn add_ordinary(&mut self, others: &[usize], limit: usize) {
        let mut latest = others.to_vec();
        latest.sort_unstable();
        latest.reverse();
        latest.retain(|&position| {
            self.ranking.candidates[position]
                .reading
                .has_force(Force::Request)
        });
        latest.truncate(MAX_ORDINARY_PINS);
        self.add_all(&latest, limit);
    }

    fn add_all(&mut self, positions: &[usize], limit: usize) {
        let mut misses = 0;
        for &position in positions {
            misses += 1;
            if self.add(position, Vec::new(), limit) {
                misses = 0;
            } else if misses == MAX_MISSES {
                break;
            }
        }
    }

    /// Shows a pin with all that may have changed it, if those fit, and says whether they do.
    fn add(&mut self, position: usize, needed: Vec<usize>, limit: usize) -> bool {
        let mut group = BTreeMap::from([(position, needed)]);
        let mut unfollowed = vec![position];
        while let Some(earlier) = unfollowed.pop() {
            if self.shown.contains_key(&earlier) {
                continue;
            }
            for Place { candidate, piece } in self.ranking.changers_of(earlier) {
                if !group.contains_key(&candidate) && group.len() < MAX_GROUP {
                    unfollowed.push(candidate);
                }
                group.entry(candidate).or_default().push(piece);
            }
        }
        let mut pins = BTreeMap::new();
        for (position, mut needed) in group {
            let mut extent = Extent::Core;
            if let Some(shown) = self.shown.get(&position) {
                needed.extend(&shown.needed);
                extent = shown.extent;
            }
            needed.sort_unstable();
            needed.dedup();
            pins.insert(position, self.render(position, extent, needed));
        }
        self.commit(pins, limit)
    }

    /// Shows up to `max_bytes` of a pin that is shown already, as far as there is room.
    fn grow(&mut self, position: usize, max_bytes: usize, limit: usize) {
        let Some(shown) = self.shown.get(&position) else {
            return;
        };
        let is_whole = !shown.is_abridged && matches!(shown.extent, Extent::Within(_));
        if is_whole || self.bytes >= limit {
            return;
        }
        let old_bytes = shown.rendered.len();
        let needed = shown.needed.clone();
        let mut room = max_bytes.min(old_bytes + limit.saturating_sub(self.bytes));
        let mut pin = self.render(position, Extent::Within(room), needed.clone());
        // The heading and the question take some of the room.
        let excess = (self.bytes + pin.rendered.len()).saturating_sub(old_bytes + limit);
        if excess > 0 {
            room = room.saturating_sub(excess.max(pin.rendered.len().saturating_sub(room)));
            pin = self.render(position, Extent::Within(room), needed);
        }
        if pin.rendered.len() > old_bytes {
            self.commit(BTreeMap::from([(position, pin)]), limit);
        }
    }

    fn commit(&mut self, pins: BTreeMap<usize, ShownPin>, limit: usize) -> bool {
        let mut bytes = self.bytes;
        for (position, pin) in &pins {
            bytes += pin.rendered.len();
            bytes -= self.shown.get(position).map_or(0, |old| old.rendered.len());
        }
        if bytes > limit && bytes > self.bytes {
            return false;
        }
        self.bytes = bytes;
        self.shown.extend(pins);
        true
    }

    fn render(&self, position: usize, extent: Extent, needed: Vec<usize>) -> ShownPin {
        let candidate = &self.ranking.candidates[position];
        let status = &self.view.pins()[candidate.index];
        let reading = &candidate.reading;
        let question = self.questions.answered_by(status.pin.number, &reading.text);
        let mut wanted = needed.clone();
        wanted.extend(candidate.best_piece);
        let text = match extent {
            Extent::Core => reading.core(&wanted),
            Extent::Within(room) => reading.within(room, &wanted),
        };
        let asked = match extent {
            // The user's own words come first, and a long reply says much by itself.
            Extent::Core if text != reading.text => None,
            Extent::Core => question.map(|question| Asked(&question.gist)),
            Extent::Within(_) => question.map(|question| Asked(&question.text)),
        };
        let is_abridged = text != reading.text && text != reading.text.trim();
        ShownPin {
            rendered: render::pin(status, &text, asked, is_abridged),
            is_abridged,
            extent,
            needed,
        }
    }
}
