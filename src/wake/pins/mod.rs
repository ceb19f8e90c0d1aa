//! The pins of a wake-up. A pin is shown whole or not at all, and one that is left out is named.

mod rank;
mod render;

use std::io::Write;

use self::rank::Candidate;
use super::{DEFAULT_BUDGET, Wording};
use crate::error::{Error, Result};
use crate::job::{self, JobView, Pin};
use crate::text::page::{Keep, Page};

/// About how many bytes the numbers of the pins that are left out may take: this many, and in a
/// small wake-up one in [`NUMBERS_SHARE_DIVISOR`] of the pins' room.
const MAX_NUMBERS_BYTES: usize = 300;
const NUMBERS_SHARE_DIVISOR: usize = 8;

/// How many bytes the pins may take.
#[derive(Clone, Copy)]
pub struct PinRoom {
    /// If that lets all the pins in force be shown.
    pub for_all: usize,
    /// If some must be left out anyway.
    pub for_some: usize,
}

/// The pins that were given room.
struct Selection {
    /// In the order of the file.
    shown: Vec<ShownPin>,
    /// The numbers of the others, in ascending order.
    left_out: Vec<u64>,
}

struct ShownPin {
    index: usize,
    text: String,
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

/// Writes every pin, replaced or not.
pub fn write_all(view: &JobView<'_>, out: &mut impl Write) -> Result<()> {
    let introduction = render::introduction(view.pins(), Wording::Full);
    out.write_all(introduction.as_bytes())
        .map_err(Error::output)?;
    for status in view.pins() {
        let text = render::pin(status, &view.pin_text(&status.pin)?);
        out.write_all(text.as_bytes()).map_err(Error::output)?;
    }
    Ok(())
}

/// The pins in force if they all fit, or else those that rank highest and a notice of the others.
pub fn fit(view: &JobView<'_>, room: PinRoom, wording: Wording) -> Result<String> {
    let introduction = render::introduction(view.pins(), wording);
    let ranked = rank_pins_in_force(view)?;
    let room_for_all = room.for_all.saturating_sub(introduction.len());
    let mut selection = select(view, &ranked, room_for_all)?;

    let mut notice = String::new();
    if !selection.left_out.is_empty() {
        let numbers_bytes = MAX_NUMBERS_BYTES.min(room.for_all / NUMBERS_SHARE_DIVISOR);
        // The notice takes room from the pins, and leaving out more of them can lengthen it. So
        // its room starts at next to nothing, and grows until the notice fits.
        let mut notice_room = 1;
        loop {
            let reserved = introduction.len() + notice_room;
            selection = select(view, &ranked, room.for_some.saturating_sub(reserved))?;
            notice = render::left_out_notice(view, &selection.left_out, numbers_bytes);
            if notice.len() <= notice_room {
                break;
            }
            notice_room = notice.len();
        }
    }

    // The smallest budgets have no room to introduce pins that are not there.
    if selection.shown.is_empty() && wording == Wording::Terse {
        return Ok(notice);
    }
    let mut text = introduction + &notice;
    text.extend(selection.shown.into_iter().map(|pin| pin.text));
    Ok(text)
}

/// The indexes of the pins in force, in the order in which they are given room.
fn rank_pins_in_force(view: &JobView<'_>) -> Result<Vec<usize>> {
    let pins = view.pins();
    let mut candidates = Vec::new();
    for (index, status) in pins.iter().enumerate() {
        if status.is_in_force() {
            candidates.push(Candidate {
                index,
                origin: status.pin.origin,
                size: status.pin.size(),
            });
        }
    }
    rank::rank(&candidates, |index| view.pin_text(&pins[index].pin))
}

/// Renders each of the `ranked` pins that fits in what those before it have left of `room`.
fn select(view: &JobView<'_>, ranked: &[usize], room: usize) -> Result<Selection> {
    let mut page = Page::new(room, Keep::AnyThatFit);
    let mut left_out = Vec::new();
    for &index in ranked {
        let status = &view.pins()[index];
        // Dropping CRs can halve a text, so only twice the room rules a pin out unread.
        if status.pin.size() / 2 >= page.free_bytes() as u64 {
            left_out.push(status.pin.number);
            continue;
        }
        let text = render::pin(status, &view.pin_text(&status.pin)?);
        let bytes = text.len();
        if !page.add_measured(ShownPin { index, text }, bytes) {
            left_out.push(status.pin.number);
        }
    }
    let mut shown = page.into_items();
    shown.sort_unstable_by_key(|pin| pin.index);
    left_out.sort_unstable();
    Ok(Selection { shown, left_out })
}
