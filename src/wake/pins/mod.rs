//! The pins of a wake-up. One that is shortened or left out is named, with the way to read it.

mod rank;
mod reading;
mod render;
mod routine;
mod select;

use std::cell::OnceCell;
use std::io::Write;

use self::rank::Ranking;
use self::reading::Reading;
use self::render::{Asked, LeftOut};
use self::select::Selection;
use super::{DEFAULT_BUDGET, Wording};
use crate::error::{Error, Result};
use crate::job::{self, JobView, Pin, PinStatus, Questions};
use crate::text::instructions::Force;

/// About how many bytes the numbers of the pins that are left out may take: this many, and in a
/// small wake-up one in [`NUMBERS_SHARE_DIVISOR`] of the pins' room.
const MAX_NUMBERS_BYTES: usize = 200;
const NUMBERS_SHARE_DIVISOR: usize = 8;

/// How many bytes the pins may take.
#[derive(Clone, Copy)]
pub struct PinRoom {
    /// If that lets all the pins in force be shown whole.
    pub for_all: usize,
    /// If not, for the task, the latest request and what sounds like an instruction.
    pub for_instructions: usize,
    /// The others are added only while all together stay within this.
    pub for_others: usize,
}

impl PinRoom {
    fn less(self, bytes: usize) -> Self {
        Self {
            for_all: self.for_all.saturating_sub(bytes),
            for_instructions: self.for_instructions.saturating_sub(bytes),
            for_others: self.for_others.saturating_sub(bytes),
        }
    }
}

/// What is known about a job's pins beyond their text. It serves wake-ups of any size.
#[derive(Default)]
pub struct Pins {
    questions: Questions,
    /// The pins that became rules, and are shown as those.
    rule_pins: Vec<u64>,
    /// The pins without which the plan would mislead.
    plan_pins: Vec<u64>,
    /// It is made only if not all pins fit.
    ranking: OnceCell<Ranking>,
}

/// Whether the pins in force are more than a wake-up of the default size can show, judged without
/// reading them.
pub fn are_over_budget(pins: &[Pin]) -> bool {
    /// About what the title, the introduction and a notice take.
    const FRAME_BYTES: u64 = 500;
    /// About what a pin's heading and fences take.
    const HEADING_BYTES: u64 = 45;

    let sizes = job::pins_in_force(pins).map(|pin| pin.size() + HEADING_BYTES);
    FRAME_BYTES + sizes.sum::<u64>() > DEFAULT_BUDGET as u64
}

impl Pins {
    pub fn of(view: &JobView<'_>) -> Self {
        let mut pins = Self::default();
        if view.has_tracked_file() || view.pins().is_empty() {
            return pins;
        }
        let job = view.job();
        // A pin without its question is better than none.
        pins.questions = job.questions().unwrap_or_default();
        pins.rule_pins = job.progress().rule_pins;
        if let Some(plan) = job.plan() {
            pins.plan_pins.extend(plan.approving_pin);
            pins.plan_pins.extend(plan.doubting_pin);
        }
        pins
    }

    fn is_wanted(&self, status: &PinStatus) -> bool {
        status.is_in_force() && !self.rule_pins.contains(&status.pin.number)
    }

    /// The agent's words that a pin with this text answers.
    pub fn question(&self, pin: &Pin, text: &str) -> Option<&str> {
        Some(&self.questions.answered_by(pin.number, text)?.text)
    }

    /// Writes the pins with these numbers whole, replaced or not. Without numbers, it writes all.
    pub fn write(&self, view: &JobView<'_>, numbers: &[u64], out: &mut impl Write) -> Result<()> {
        let introduction = render::introduction(view.pins(), Wording::Full);
        out.write_all(introduction.as_bytes())
            .map_err(Error::output)?;
        for status in view.pins() {
            if numbers.is_empty() || numbers.contains(&status.pin.number) {
                let text = self.whole(status, &view.pin_text(&status.pin)?);
                out.write_all(text.as_bytes()).map_err(Error::output)?;
            }
        }
        Ok(())
    }

    fn whole(&self, status: &PinStatus, text: &str) -> String {
        let asked = self.question(&status.pin, text).map(Asked);
        let is_abridged = false;
        render::pin(status, text, asked, is_abridged)
    }

    /// The pins in force if they all fit, or else what matters most and a notice of the rest.
    pub fn fit(&self, view: &JobView<'_>, room: PinRoom, wording: Wording) -> Result<String> {
        let introduction = render::introduction(view.pins(), wording);
        let room = room.less(introduction.len());
        if let Some(all) = self.all_within(view, room.for_all)? {
            return Ok(if all.is_empty() {
                all
            } else {
                introduction + &all
            });
        }
        let ranking = self.ranking(view)?;
        let numbers_bytes = MAX_NUMBERS_BYTES.min(room.for_all / NUMBERS_SHARE_DIVISOR);
        // The notice takes room from the pins, and leaving out more of them can lengthen it. So
        // its room grows until it fits.
        let mut notice_room = 0;
        loop {
            let selection = Selection::of(view, ranking, &self.questions, room.less(notice_room));
            let notice = notice(self, view, ranking, &selection, numbers_bytes);
            if notice.len() > notice_room {
                notice_room = notice.len();
                continue;
            }
            // The smallest budgets have no room to introduce pins that are not there.
            if selection.shown.is_empty() && wording == Wording::Terse {
                return Ok(notice);
            }
            let mut text = introduction + &notice;
            text.extend(selection.shown.into_values().map(|pin| pin.rendered));
            return Ok(text);
        }
    }

    fn all_within(&self, view: &JobView<'_>, room: usize) -> Result<Option<String>> {
        let mut all = String::new();
        for status in view.pins().iter().filter(|status| self.is_wanted(status)) {
            // Dropping CRs can halve a text, so only twice the room rules a pin out unread.
            if status.pin.size() / 2 >= room as u64 {
                return Ok(None);
            }
            let text = view.pin_text(&status.pin)?;
            all += &self.whole(status, &text);
            if all.len() > room || has_long_paste(text) {
                return Ok(None);
            }
        }
        Ok(Some(all))
    }

    fn ranking(&self, view: &JobView<'_>) -> Result<&Ranking> {
        if let Some(ranking) = self.ranking.get() {
            return Ok(ranking);
        }
        let ranking = Ranking::of(view, self)?;
        Ok(self.ranking.get_or_init(|| ranking))
    }
}

/// A long log would take the room of the work's state, even where it fits.
fn has_long_paste(text: String) -> bool {
    text.len() > reading::MAX_PASTED_BYTES && Reading::of(text).has_long_paste()
}

/// Names the pins that are not shown whole.
fn notice(
    pins: &Pins,
    view: &JobView<'_>,
    ranking: &Ranking,
    selection: &Selection<'_>,
    numbers_bytes: usize,
) -> String {
    let mut left_out = LeftOut {
        numbers: Vec::new(),
        may_have_instructions: ranking.has_unread,
    };
    let mut is_shown = vec![false; view.pins().len()];
    let mut abridged = Vec::new();
    for (position, candidate) in ranking.candidates.iter().enumerate() {
        let Some(shown) = selection.shown.get(&position) else {
            left_out.may_have_instructions |= candidate.reading.has_force(Force::Firm);
            continue;
        };
        is_shown[candidate.index] = true;
        if shown.is_abridged {
            abridged.push(view.pins()[candidate.index].pin.number);
        }
    }
    for (status, is_shown) in view.pins().iter().zip(is_shown) {
        if pins.is_wanted(status) && !is_shown {
            left_out.numbers.push(status.pin.number);
        }
    }
    left_out.numbers.sort_unstable();
    left_out.may_have_instructions |= selection.shown.is_empty();
    render::left_out_notice(view, &left_out, numbers_bytes)
        + &render::abridged_notice(view, &abridged)
}
