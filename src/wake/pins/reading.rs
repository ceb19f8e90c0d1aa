//! One pin, read for what matters in it: its typed words, and the instructions among them.

use std::cmp::Reverse;

use crate::hosts::common::payload::{ANSWER_LABEL, QUESTION_LABEL};
use crate::text::instructions::{self, Force, Judgement};
use crate::text::pieces::{self, Piece};

/// A pin this short is shown whole or not at all.
const MAX_UNDIVIDED_BYTES: usize = 240;
/// The instructions of one pin get this much before any other pin has had room.
const MAX_CORE_BYTES: usize = 1200;
/// A pin with more typed words than this is a document, such as a plan. Its many demands are
/// about its own subject, and get less room.
const MIN_DOCUMENT_BYTES: usize = 3000;
const MAX_DOCUMENT_CORE_BYTES: usize = 450;

/// More pasted text than this is left out even where it would fit.
pub const MAX_PASTED_BYTES: usize = 2000;

pub struct Reading {
    pub text: String,
    pieces: Vec<Piece>,
    /// One for each piece.
    judgements: Vec<Judgement>,
}

/// A typed sentence of a pin.
pub struct Sentence<'a> {
    /// Its index among the pin's pieces.
    pub piece: usize,
    pub text: &'a str,
    pub judgement: Judgement,
}

impl Reading {
    pub fn of(text: String) -> Self {
        let mut pieces = pieces::of(&text);
        if text.starts_with(QUESTION_LABEL) {
            pieces = answers_in(&text);
        }
        let is_undivided = text.len() <= MAX_UNDIVIDED_BYTES;
        let mut judgements = Vec::new();
        for piece in &mut pieces {
            // A short pin has no room for a log, though its paths and names may look like one.
            piece.is_pasted &= !is_undivided;
            let mut judgement = Judgement::default();
            if !piece.is_pasted {
                judgement = judge(&text[piece.span.clone()]);
            }
            judgements.push(judgement);
        }
        Self {
            text,
            pieces,
            judgements,
        }
    }

    pub fn sentences(&self) -> impl Iterator<Item = Sentence<'_>> {
        let typed = (0..self.pieces.len()).filter(|&piece| !self.pieces[piece].is_pasted);
        typed.map(|piece| Sentence {
            piece,
            text: &self.text[self.pieces[piece].span.clone()],
            judgement: self.judgements[piece],
        })
    }

    pub fn force_of(&self, piece: usize) -> Force {
        self.judgements[piece].force
    }

    /// Whether it says what the work is, unlike "continue".
    pub fn has_substance(&self) -> bool {
        instructions::names_work(&self.text)
    }

    /// Whether any sentence has at least this force.
    pub fn has_force(&self, force: Force) -> bool {
        self.judgements.iter().any(|one| one.force >= force)
    }

    pub fn has_long_paste(&self) -> bool {
        let pasted = self.pieces.iter().filter(|piece| piece.is_pasted);
        let pasted_bytes: usize = pasted.map(|piece| piece.span.len()).sum();
        // Without typed words to show in its place, what looks pasted is the message.
        pasted_bytes > MAX_PASTED_BYTES && self.sentences().next().is_some()
    }

    pub fn is_document(&self) -> bool {
        let typed_bytes: usize = self.sentences().map(|sentence| sentence.text.len()).sum();
        typed_bytes >= MIN_DOCUMENT_BYTES
    }

    /// The least that is worth showing: its instructions, and the pieces that are `needed`.
    pub fn core(&self, needed: &[usize]) -> String {
        if self.text.len() <= MAX_UNDIVIDED_BYTES {
            return self.text.clone();
        }
        let mut wanted = needed.to_vec();
        wanted.extend(self.instructions(Force::Change));
        if wanted
            .iter()
            .all(|&piece| self.force_of(piece) < Force::Change)
        {
            let needed_bytes: usize = needed.iter().map(|&piece| self.room_for(piece)).sum();
            return self.within(needed_bytes + MAX_UNDIVIDED_BYTES / 2, needed);
        }
        let mut room = MAX_CORE_BYTES;
        if self.is_document() {
            room = MAX_DOCUMENT_CORE_BYTES;
        }
        for &piece in needed {
            room += self.room_for(piece);
        }
        // A rule such as "never do that" leans on the sentence before it.
        let leaning = wanted.iter().filter(|&&piece| self.leans_back(piece));
        let antecedents: Vec<usize> = leaning.map(|piece| piece - 1).collect();
        wanted.extend(antecedents);
        pieces::abridge(&self.text, &self.pieces, &wanted, room)
    }

    fn room_for(&self, piece: usize) -> usize {
        self.pieces[piece].span.len() + 2 * pieces::MAX_MARK_BYTES
    }

    fn leans_back(&self, piece: usize) -> bool {
        let text = self.text[self.pieces[piece].span.clone()].to_lowercase();
        let mut words = text.split(|letter: char| !letter.is_alphabetic());
        piece > 0 && words.any(|word| ["it", "that", "them", "those", "there"].contains(&word))
    }

    /// The pin if it fits in `room`, or else its typed words as far as they do.
    pub fn within(&self, room: usize, needed: &[usize]) -> String {
        if self.text.len() <= room.max(MAX_UNDIVIDED_BYTES) && !self.has_long_paste() {
            return self.text.clone();
        }
        let typed: Vec<usize> = self.sentences().map(|sentence| sentence.piece).collect();
        let mut wanted = needed.to_vec();
        wanted.extend(typed.first());
        wanted.extend(typed.last());
        wanted.extend(self.instructions(Force::Lasting));
        if !self.is_document() {
            wanted.extend(self.instructions(Force::Mild));
        }
        // A document's opening says what it is for.
        wanted.extend(typed.iter().take(4));
        wanted.extend(typed.iter().filter(|&&piece| self.pieces[piece].is_outline));
        wanted.extend(self.instructions(Force::Firm));
        let from_ends = pieces::from_both_ends(typed.len());
        wanted.extend(from_ends.into_iter().map(|index| typed[index]));
        wanted.extend(self.telling_pasted_pieces());
        if typed.is_empty() {
            wanted.extend(pieces::from_both_ends(self.pieces.len()));
        }
        pieces::abridge(&self.text, &self.pieces, &wanted, room)
    }

    /// The pieces that have at least this force, the strongest first.
    fn instructions(&self, min_force: Force) -> Vec<usize> {
        let all = 0..self.pieces.len();
        let mut strong: Vec<usize> = all
            .filter(|&piece| self.judgements[piece].force >= min_force)
            .collect();
        strong.sort_by_key(|&piece| Reverse(self.judgements[piece].force));
        strong
    }

    /// The first pasted line and the first that names an error, which say what was pasted.
    fn telling_pasted_pieces(&self) -> Vec<usize> {
        let mut first = None;
        for (index, piece) in self.pieces.iter().enumerate() {
            let text = &self.text[piece.span.clone()];
            if !piece.is_pasted || text.starts_with("```") {
                continue;
            }
            let first = *first.get_or_insert(index);
            if ["error", "Error", "ERROR", "FAIL"]
                .iter()
                .any(|word| text.contains(word))
            {
                return vec![index, first];
            }
        }
        Vec::from_iter(first)
    }
}

/// An answer must never be shown without its question's label, nor the question as the user's.
fn answers_in(text: &str) -> Vec<Piece> {
    let separator = format!("\n\n{QUESTION_LABEL}");
    let mut ends: Vec<usize> = text.match_indices(&separator).map(|(end, _)| end).collect();
    ends.push(text.len());
    let mut start = 0;
    let mut answers = Vec::new();
    for end in ends {
        answers.push(Piece {
            span: start..end,
            is_pasted: false,
            is_outline: false,
        });
        start = end + "\n\n".len();
    }
    answers
}

fn judge(piece: &str) -> Judgement {
    if piece.starts_with(QUESTION_LABEL)
        && let Some((_, answer)) = piece.split_once(ANSWER_LABEL)
    {
        // Whatever its words, it is a decision.
        let mut judgement = instructions::judge(answer);
        judgement.force = judgement.force.max(Force::Mild);
        return judgement;
    }
    instructions::judge(piece)
}
