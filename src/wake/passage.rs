//! Several lines of the agent's words, quoted so that none can pose as a pin or a heading.

use crate::text::pieces::{self, Piece};
use crate::text::safe;

pub struct Passage {
    text: String,
    pieces: Vec<Piece>,
    /// The indexes of the pieces, the most telling first.
    wanted: Vec<usize>,
    /// What to say below it if it is shortened.
    if_shortened: String,
}

impl Passage {
    /// A message says what was done at its start, and what is open at its end.
    pub fn message(text: &str) -> Self {
        let mut passage = Self::of(text);
        let pieces = &passage.pieces;
        passage.wanted.sort_by_key(|&piece| pieces[piece].is_pasted);
        passage
    }

    /// Of several messages, the last matters most.
    pub fn remarks(messages: &[String]) -> Self {
        let mut passage = Self::of(&messages.join("\n"));
        let last = messages.last().map(String::as_str).unwrap_or_default();
        let last_start = passage
            .text
            .len()
            .saturating_sub(without_blank_lines(last).len());
        let pieces = &passage.pieces;
        let first_of_last = pieces.partition_point(|piece| piece.span.start < last_start);
        let of_last = pieces::from_both_ends(pieces.len() - first_of_last).into_iter();
        passage.wanted = of_last.map(|piece| first_of_last + piece).collect();
        passage.wanted.extend((0..first_of_last).rev());
        passage
    }

    /// Of a plan, the headings and the steps matter most.
    pub fn outline(text: &str, if_shortened: String) -> Self {
        /// Its opening says what it is for.
        const OPENING_PIECES: usize = 3;
        let mut passage = Self::of(text);
        let pieces = &passage.pieces;
        passage.wanted.sort_by_key(|&index| {
            let piece = &pieces[index];
            let is_frame = piece.is_outline || index < OPENING_PIECES;
            let follows_heading = index > 0 && pieces[index - 1].is_outline;
            (piece.is_pasted, !is_frame, !follows_heading, index)
        });
        passage.if_shortened = format!("\n{if_shortened}");
        passage
    }

    fn of(text: &str) -> Self {
        let text = without_blank_lines(text);
        let pieces = pieces::of(&text);
        Self {
            wanted: pieces::from_both_ends(pieces.len()),
            pieces,
            text,
            if_shortened: String::new(),
        }
    }

    /// The quoted lines in at most `room` bytes, without a final line ending.
    pub fn within(&self, room: usize) -> String {
        /// Less than this says nothing.
        const MIN_BYTES: usize = 40;

        let whole = quoted(&self.text);
        if whole.len() <= room {
            return whole;
        }
        let mut text_room = room.saturating_sub(self.if_shortened.len());
        while text_room >= MIN_BYTES {
            let text = pieces::abridge(&self.text, &self.pieces, &self.wanted, text_room);
            let shown = quoted(&text) + &self.if_shortened;
            if shown.len() <= room {
                return shown;
            }
            // The marks of quotation take room too.
            text_room = text_room.saturating_sub(shown.len() - room);
        }
        String::new()
    }
}

fn without_blank_lines(text: &str) -> String {
    let text = safe::lines(text);
    let lines = text.lines().map(str::trim_end);
    let kept: Vec<&str> = lines
        .filter(|line| !line.trim_matches(['-', '|', ':', ' ', '─']).is_empty())
        .collect();
    kept.join("\n")
}

fn quoted(text: &str) -> String {
    format!("> {}", text.replace('\n', "\n> "))
}
