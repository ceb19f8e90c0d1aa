//! How a wake-up's room is divided between the pins, the state of the work and the record of it.

use super::pins::PinRoom;
use super::sections::LoadedSection;
use crate::text::budget;

/// The state keeps this much of the room against the pins.
const STATE_PERCENT: usize = 50;
/// Instructions may push it back to this.
const MIN_STATE_PERCENT: usize = 28;
/// Once pins must be left out anyway, the record gets up to this much.
const RECORD_PERCENT: usize = 25;
/// The record keeps this much of the sections' room against the state.
const MIN_RECORD_PERCENT: usize = 20;

/// How many bytes the sections would take whole.
pub struct Needs {
    of_each: Vec<usize>,
    state: usize,
    record: usize,
}

impl Needs {
    pub fn of(sections: &[LoadedSection]) -> Self {
        let mut needs = Self {
            of_each: Vec::new(),
            state: 0,
            record: 0,
        };
        for loaded in sections {
            let need = loaded.section.whole_size();
            needs.of_each.push(need);
            if loaded.is_state {
                needs.state += need;
            } else {
                needs.record += need;
            }
        }
        needs
    }

    pub fn total(&self) -> usize {
        self.state + self.record
    }

    /// What the pins may take of `room`. There must always be some left for a notice of a cut.
    pub fn room_for_pins(&self, room: usize, notice_bytes: usize) -> PinRoom {
        let notice = self.total().min(notice_bytes);
        let state = self.state.min(percent(room, STATE_PERCENT));
        let min_state = self.state.min(percent(room, MIN_STATE_PERCENT));
        // The more there is to say about the state, the less the record matters.
        let record = self.record.min(percent(room - state, RECORD_PERCENT));
        let min_sections =
            (min_state + record / 3).max(self.total().min(percent(room, RECORD_PERCENT)));
        PinRoom {
            for_all: room.saturating_sub(notice + state),
            for_instructions: room.saturating_sub(notice.max(min_sections)),
            for_others: room.saturating_sub(notice.max(state + record)),
        }
    }

    /// The text of each section, in at most `room` bytes together.
    pub fn sections_within(&self, sections: &[LoadedSection], room: usize) -> Vec<String> {
        let min_record = self.record.min(percent(room, MIN_RECORD_PERCENT));
        let mut texts = vec![String::new(); sections.len()];
        let is_state = true;
        let state_bytes = self.fill(&mut texts, sections, is_state, room - min_record);
        self.fill(&mut texts, sections, !is_state, room - state_bytes);
        texts
    }

    /// Divides `room` among the sections of one kind, and returns how much they took.
    fn fill(
        &self,
        texts: &mut [String],
        sections: &[LoadedSection],
        is_state: bool,
        room: usize,
    ) -> usize {
        let mut needs = self.of_each.clone();
        for (need, loaded) in needs.iter_mut().zip(sections) {
            if loaded.is_state != is_state {
                *need = 0;
            }
        }
        let mut bytes = 0;
        for (index, share) in budget::share(&needs, room).into_iter().enumerate() {
            if share > 0 {
                texts[index] = sections[index].section.within(share);
                bytes += texts[index].len();
            }
        }
        bytes
    }
}

fn percent(bytes: usize, percent: usize) -> usize {
    bytes.saturating_mul(percent) / 100
}
