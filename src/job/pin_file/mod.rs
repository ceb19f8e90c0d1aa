//! Finding the pins in PINNED.md, whether we wrote it, agentjournal did, or a person.
//!
//! Invariant: no text in the file is dropped, except its title. Inside a fence nothing is a
//! heading, so a pin cannot forge another.

use std::mem;
use std::ops::Range;

use super::action::NumberedLine;
use super::pin::{CarriageReturns, HeadingLine, Pin, PinHeading};
use crate::error::Result;
use crate::store::lines::{Line, Lines};
use crate::store::snapshot::Snapshot;
use crate::text::decode;
use crate::text::time::Timestamp;

/// Follows the fence with which a later writer closed a pin that a kill left open.
pub const CUT_OFF: &str = "<!-- cut off while it was being written -->";

/// A first heading with one of these words names the file.
const TITLE_WORDS: [&str; 4] = ["pins", "pinned", "instructions", "rules"];

/// Markdown takes no fewer backticks for a fence.
const MIN_FENCE_LENGTH: usize = 3;

#[derive(Default)]
pub struct PinFile {
    pub pins: Vec<Pin>,
    /// The length of the fence that is still open at the end.
    open_fence_length: Option<usize>,
}

impl PinFile {
    pub fn scan(snapshot: &Snapshot) -> Result<Self> {
        let mut file = Self::default();
        let mut block = Block::default();
        let mut lines = Lines::new(snapshot);
        while let Some((_, line)) = lines.next()? {
            let text = decode::lossy(line.text().unwrap_or(b"(long)"));
            let span = LineSpan::of(&line);
            if let Some(fence) = block.open_fence() {
                fence.add_line(&text, &span);
            } else if let Some(next) = block.next_heading(&text) {
                let finished = mem::replace(&mut block, Block::under(&next, &text, span));
                file.add_pins_of(finished, Some(next.heading.number));
            } else {
                block.add_line(&text, &span);
            }
        }
        file.open_fence_length = block.open_fence().map(|fence| fence.length);
        file.add_pins_of(block, None);
        Ok(file)
    }

    pub fn next_number(&self) -> u64 {
        self.pins.iter().map(|pin| pin.number).max().unwrap_or(0) + 1
    }

    /// What to append for a new pin. A torn pin is closed first, or it would swallow the new one.
    pub fn addition(&self, heading: &PinHeading, text: &str, time: Timestamp) -> String {
        let block = heading.block(text, time);
        match self.open_fence_length {
            Some(length) => format!("{}\n{CUT_OFF}\n\n{block}", "`".repeat(length)),
            None => block,
        }
    }

    /// `next_number` is that of the heading which ended the block.
    fn add_pins_of(&mut self, block: Block, next_number: Option<u64>) {
        // Text above the first heading is a pin too. It must not take the number of the one below.
        let spare_number = if next_number == Some(1) { 0 } else { 1 };
        let heading = block.heading.unwrap_or(PinHeading::bare(spare_number));

        let Some(fence) = block.fence else {
            if let Some(loose) = block.loose_text {
                self.add_loose_pin(heading, loose);
            }
            return;
        };
        // Text written by hand may begin with a code block and go on.
        if heading.origin.is_none()
            && let Some(loose) = block.loose_text
        {
            self.add_loose_pin(heading, fence.start..loose.end);
            return;
        }

        if !fence.text.is_empty() {
            let mut pin = Pin::in_file(heading, fence.text, fence.carriage_returns);
            pin.is_cut_off = block.is_marked_cut_off || !fence.is_closed;
            self.pins.push(pin);
        }
        // Someone has added to the file below a pin of ours. That was not seen typed, so it gets
        // none of the heading's authority.
        if let Some(loose) = block.loose_text {
            let by_hand = PinHeading {
                origin: None,
                replaces: None,
                ..heading
            };
            self.add_loose_pin(by_hand, loose);
        }
    }

    fn add_loose_pin(&mut self, heading: PinHeading, span: Range<u64>) {
        let pin = Pin::in_file(heading, span, CarriageReturns::OfFile);
        self.pins.push(pin);
    }
}

/// Where a line lies in the file.
struct LineSpan {
    /// Without its ending or a byte order mark.
    text: Range<u64>,
    ending: &'static [u8],
}

impl LineSpan {
    fn of(line: &Line<'_>) -> Self {
        let ending = line.ending();
        let end = line.span.end - ending.len() as u64;
        let start = match line.text() {
            Some(text) => end - text.len() as u64,
            None => line.span.start,
        };
        Self {
            text: start..end,
            ending,
        }
    }

    /// Leaves out the first `bytes`. They were counted after decoding, which can lengthen a line.
    fn skipping(mut self, bytes: usize) -> Self {
        self.text.start = self.text.end.min(self.text.start + bytes as u64);
        self
    }

    fn ends_in_crlf(&self) -> bool {
        self.ending == b"\r\n"
    }
}

/// A heading and what follows it, or the start of the file.
#[derive(Default)]
struct Block {
    heading: Option<PinHeading>,
    /// Whether the heading was an item of a numbered list.
    is_list_item: bool,
    fence: Option<Fence>,
    /// The text outside the fence, from its first line that is not blank to its last.
    loose_text: Option<Range<u64>>,
    is_marked_cut_off: bool,
}

impl Block {
    /// The block that begins with `line`, which was read as `parsed`.
    fn under(parsed: &HeadingLine<'_>, line: &str, span: LineSpan) -> Self {
        let mut block = Self {
            heading: Some(parsed.heading),
            is_list_item: !line.starts_with('#'),
            ..Self::default()
        };
        if !parsed.text.is_empty() {
            let heading_bytes = line.len() - parsed.text.len();
            block.add_line(parsed.text, &span.skipping(heading_bytes));
        }
        block
    }

    fn open_fence(&mut self) -> Option<&mut Fence> {
        self.fence.as_mut().filter(|fence| !fence.is_closed)
    }

    /// The heading that `line` is, if it ends this block.
    fn next_heading<'a>(&self, line: &'a str) -> Option<HeadingLine<'a>> {
        let Some(next) = HeadingLine::parse(line) else {
            return self.next_list_item(line);
        };
        if next.heading.after.is_some() || self.may_end_at_bare_heading(next.heading.number) {
            Some(next)
        } else {
            None
        }
    }

    /// Prompts hold Markdown too, so a heading without `after action` needs the next number.
    fn may_end_at_bare_heading(&self, number: u64) -> bool {
        let Some(current) = self.heading else {
            return true;
        };
        // agentjournal fences nothing but writes full headings, so a bare one is part of a prompt.
        let is_unfenced_prompt = current.after.is_some() && self.fence.is_none();
        number == current.number + 1 && !is_unfenced_prompt
    }

    /// A file may be a numbered list of rules, if the list starts at its top.
    fn next_list_item<'a>(&self, line: &'a str) -> Option<HeadingLine<'a>> {
        let expected_number = match self.heading {
            Some(current) if self.is_list_item => current.number + 1,
            None if self.loose_text.is_none() => 1,
            _ => return None,
        };
        let item = NumberedLine::parse(line)?;
        if item.number != expected_number {
            return None;
        }
        Some(HeadingLine {
            heading: PinHeading::bare(item.number),
            text: item.text,
        })
    }

    fn add_line(&mut self, line: &str, span: &LineSpan) {
        let is_empty = self.fence.is_none() && self.loose_text.is_none();
        if is_empty
            && self.heading.is_some()
            && let Some(length) = fence_length(line)
        {
            self.fence = Some(Fence::open(length, span));
        } else if line == CUT_OFF {
            self.is_marked_cut_off = true;
        } else if let Some(loose) = &mut self.loose_text {
            if !line.trim().is_empty() {
                loose.end = span.text.end;
            }
        } else {
            let is_file_title = self.heading.is_none() && is_title(line);
            if !is_file_title && !is_blank_or_torn(line) {
                self.loose_text = Some(span.text.clone());
            }
        }
    }
}

struct Fence {
    length: usize,
    /// Where the opening backticks are.
    start: u64,
    text: Range<u64>,
    carriage_returns: CarriageReturns,
    is_closed: bool,
}

impl Fence {
    fn open(length: usize, span: &LineSpan) -> Self {
        let inside = span.text.end + span.ending.len() as u64;
        // We write LF, so a CR after the opening fence means that an editor has converted the file.
        let carriage_returns = if span.ends_in_crlf() {
            CarriageReturns::OfFile
        } else {
            CarriageReturns::OfText
        };
        Self {
            length,
            start: span.text.start,
            text: inside..inside,
            carriage_returns,
            is_closed: false,
        }
    }

    fn add_line(&mut self, line: &str, span: &LineSpan) {
        if fence_length(line).is_some_and(|length| length >= self.length) {
            self.is_closed = true;
            return;
        }
        self.text.end = span.text.end;
        // A text that ends in a CR of its own makes a CRLF with the line feed that we add.
        if self.carriage_returns == CarriageReturns::OfText && span.ends_in_crlf() {
            self.text.end += 1;
        }
    }
}

/// `# Pins` or `# Pinned instructions` names the file. `# Never push` is a rule.
fn is_title(line: &str) -> bool {
    // A file whose lines end in bare CRs is a single line here, with all its rules in it.
    if !line.starts_with('#') || line.contains('\r') {
        return false;
    }
    let mut words = line.split(|character: char| !character.is_alphabetic());
    words.any(is_title_word)
}

fn is_title_word(word: &str) -> bool {
    TITLE_WORDS
        .iter()
        .any(|title_word| word.eq_ignore_ascii_case(title_word))
}

/// A line of `#` or backticks alone is what a kill left of a heading or a fence.
fn is_blank_or_torn(line: &str) -> bool {
    line.trim_matches(['#', '`', ' ', '\t']).is_empty()
}

fn fence_length(line: &str) -> Option<usize> {
    let fence = line.trim_end();
    let is_fence = fence.len() >= MIN_FENCE_LENGTH && fence.bytes().all(|byte| byte == b'`');
    is_fence.then_some(fence.len())
}

#[cfg(test)]
mod tests;
