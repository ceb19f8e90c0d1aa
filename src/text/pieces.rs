//! A message divided into sentences and lines, of which some may be shown without the others.

use std::collections::HashMap;
use std::ops::Range;

use super::{quote, sentences};

/// A longer sentence is divided at spaces, so that a log without line breaks has pieces too.
const MAX_PIECE_BYTES: usize = 400;
/// Of a longer text only this much is divided at each end. Its middle is taken to be pasted.
const EXAMINED_BYTES: usize = 48 << 10;

/// So many lines that begin alike are a program's output.
const MIN_ALIKE_LINES: usize = 6;
/// So many plain words at the edge of pasted text were typed.
const MIN_TYPED_WORDS: usize = 4;

/// Fewer words between two pasted lines are taken to be pasted too.
const MIN_SENTENCE_WORDS: usize = 3;

const PASTED_OPENINGS: &[&str] = &[
    "at ",
    "file \"",
    "traceback",
    "error:",
    "error[",
    "warning:",
    "note:",
    "help:",
    "npm ",
    "debug ",
    "info ",
    "warn ",
    "error ",
    "$ ",
    "@@",
    "+++",
    "diff ",
    "caused by",
    "e  ",
    "fail ",
    "failed ",
    "pass ",
];

/// A shorter gap is marked without its size.
const MIN_SIZED_GAP_BYTES: usize = 500;
const MARK: &str = "[…]";
/// The most that one mark takes.
pub const MAX_MARK_BYTES: usize = 28;

#[derive(Clone, Debug)]
pub struct Piece {
    pub span: Range<usize>,
    /// Whether it looks like code or a program's output, and not like words that someone typed.
    pub is_pasted: bool,
    /// Whether it begins a heading or a numbered step.
    pub is_outline: bool,
}

/// The pieces of `text` in order. Only white space lies between them.
pub fn of(text: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    if text.len() <= 2 * EXAMINED_BYTES {
        add_pieces(text, 0..text.len(), &mut pieces);
    } else {
        let middle_start = text.floor_char_boundary(EXAMINED_BYTES);
        let middle_end = text.floor_char_boundary(text.len() - EXAMINED_BYTES);
        add_pieces(text, 0..middle_start, &mut pieces);
        pieces.push(Piece::plain(middle_start..middle_end, true));
        add_pieces(text, middle_end..text.len(), &mut pieces);
    }
    for index in 1..pieces.len().saturating_sub(1) {
        // A log has the odd plain word too.
        let is_scrap = text[pieces[index].span.clone()].split(' ').count() < MIN_SENTENCE_WORDS;
        if is_scrap
            && pieces[index - 1].is_pasted
            && pieces[index + 1].is_pasted
            && !pieces[index].is_outline
        {
            pieces[index].is_pasted = true;
        }
    }
    split_typed_edges(text, &mut pieces);
    pieces
}

impl Piece {
    fn plain(span: Range<usize>, is_pasted: bool) -> Self {
        Self {
            span,
            is_pasted,
            is_outline: false,
        }
    }
}

fn add_pieces(text: &str, part: Range<usize>, pieces: &mut Vec<Piece>) {
    let mut line_counts: HashMap<String, usize> = HashMap::new();
    for line in text[part.clone()].lines() {
        *line_counts.entry(opening_of(line)).or_default() += 1;
    }
    let mut is_in_code = false;
    let mut start = part.start;
    for line in text[part].split_inclusive('\n') {
        let trimmed = line.trim();
        let is_fence = trimmed.starts_with("```");
        is_in_code ^= is_fence && trimmed.matches("```").count() == 1;
        let is_repeated = line_counts.get(&opening_of(line)) >= Some(&MIN_ALIKE_LINES);
        let is_item = sentences::without_bullet(trimmed).len() < trimmed.len();
        let is_block =
            is_in_code || is_fence || (is_repeated && !is_item && is_like_a_log(trimmed));
        let mut is_outline = trimmed.starts_with('#')
            || (is_item && line.starts_with(|first: char| first.is_ascii_digit()));
        let is_output =
            !is_item && !is_outline && line.len() < MAX_PIECE_BYTES && looks_pasted(line);
        for span in spans_in(line, is_block || is_output) {
            let is_long = line.len() >= MAX_PIECE_BYTES;
            pieces.push(Piece {
                is_pasted: is_block || is_output || (is_long && looks_pasted(&line[span.clone()])),
                is_outline: is_outline && !is_block,
                span: start + span.start..start + span.end,
            });
            is_outline = false;
        }
        start += line.len();
    }
}

/// How a line begins, without its digits, which differ from one line of a log to the next.
fn opening_of(line: &str) -> String {
    let letters = line
        .trim()
        .chars()
        .filter(|letter| !letter.is_ascii_digit());
    letters.take(16).collect()
}

/// Typed lines may begin alike too, but they are headings or plain words.
fn is_like_a_log(line: &str) -> bool {
    !line.starts_with("##") && !line.split_whitespace().all(is_plain_word)
}

fn spans_in(line: &str, is_pasted: bool) -> Vec<Range<usize>> {
    let mut parts = vec![line.trim()];
    if !is_pasted && !line.starts_with('#') {
        // The number of a step is no sentence of its own.
        let content = sentences::without_bullet(line.trim());
        parts = sentences::in_line(content);
        parts.retain(|part| part.contains(char::is_alphabetic));
    }
    let mut spans = Vec::new();
    let mut start = line.len() - line.trim_start().len();
    for (index, part) in parts.iter().enumerate() {
        let is_last = index + 1 == parts.len();
        let found = line[start..].find(part).unwrap_or(0);
        let end = if is_last {
            line.trim_end().len()
        } else {
            start + found + part.len()
        };
        while start < end {
            let piece_end = start + first_piece_length(&line[start..end]);
            spans.push(start..piece_end);
            start = line.len() - line[piece_end..].trim_start().len();
        }
    }
    if parts.is_empty() && start < line.len() {
        spans.push(start..line.trim_end().len());
    }
    spans
}

fn first_piece_length(sentence: &str) -> usize {
    if sentence.len() <= MAX_PIECE_BYTES {
        return sentence.len();
    }
    // Three quarters leave a rest that is long enough to be understood.
    let limit = sentence.floor_char_boundary(MAX_PIECE_BYTES * 3 / 4);
    let start = &sentence[..limit];
    let after_clause = start.rfind(", ").map(|comma| comma + 1);
    let boundary = after_clause
        .filter(|&end| end > limit / 2)
        .or(start.rfind(' '));
    boundary.filter(|&end| end > 0).unwrap_or(limit)
}

fn looks_pasted(line: &str) -> bool {
    let trimmed = line.trim();
    let opening = trimmed[..trimmed.floor_char_boundary(12)].to_lowercase();
    let mut words = 0;
    let mut plain_words = 0;
    // What stands between backticks is quoted on purpose, in a typed sentence.
    for word in trimmed
        .split('`')
        .step_by(2)
        .flat_map(str::split_whitespace)
    {
        words += 1;
        plain_words += usize::from(is_plain_word(word));
    }
    let is_mostly_plain = plain_words * 10 >= words * 8;
    let has_opening = PASTED_OPENINGS
        .iter()
        .any(|known| opening.starts_with(known));
    let is_shouted_level = trimmed.starts_with(|first: char| first.is_ascii_uppercase())
        && !trimmed[1..].starts_with(char::is_lowercase);
    let starts_oddly =
        trimmed.starts_with(|first: char| "[{}<|│+".contains(first) || first.is_ascii_digit());
    let first_word = trimmed.split(' ').next().unwrap_or_default();
    let is_tagged = first_word.starts_with('[') && first_word.trim_end_matches(':').ends_with(']');
    is_tagged
        || (has_opening && (!is_mostly_plain || is_shouted_level || opening.contains(':')))
        || ((starts_oddly || line.starts_with("  ") || line.starts_with('\t')) && !is_mostly_plain)
        || trimmed.ends_with(['{', '}'])
        || trimmed.ends_with(");")
        || plain_words * 2 < words
}

fn is_plain_word(word: &str) -> bool {
    let bare = word.trim_matches(|letter| ",.;:!?()\"*-".contains(letter));
    let is_unspaced = bare
        .chars()
        .any(|letter| letter >= '\u{2e80}' && letter.is_alphabetic());
    is_unspaced
        || bare
            .chars()
            .all(|letter| letter.is_alphabetic() || "'’-".contains(letter))
}

/// Users type on, before and after what they paste, without beginning a new line.
fn split_typed_edges(text: &str, pieces: &mut Vec<Piece>) {
    if let Some(last) = pieces.last_mut()
        && last.is_pasted
        && let Some(length) = typed_length(text[last.span.clone()].split(' ').rev())
    {
        let end = last.span.end;
        if length >= last.span.len() {
            last.is_pasted = false;
        } else {
            last.span.end -= length + " ".len();
            pieces.push(Piece::plain(end - length..end, false));
        }
    }
    if let Some(first) = pieces.first_mut()
        && first.is_pasted
        && let Some(length) = typed_length(text[first.span.clone()].split(' '))
        && length < first.span.len()
    {
        let start = first.span.start;
        first.span.start += length + " ".len();
        pieces.insert(0, Piece::plain(start..start + length, false));
    }
}

/// How many bytes the plain words at the start of `words` take, if there are enough of them.
fn typed_length<'a>(words: impl Iterator<Item = &'a str>) -> Option<usize> {
    let plain: Vec<&str> = words.take_while(|word| is_plain_word(word)).collect();
    (plain.len() >= MIN_TYPED_WORDS).then(|| plain.join(" ").len())
}

/// The text in at most `room` bytes, with marks in place of what is left out.
///
/// `wanted` has the indexes of the pieces that may be shown, the most wanted first.
pub fn abridge(text: &str, pieces: &[Piece], wanted: &[usize], room: usize) -> String {
    let mut is_kept = vec![false; pieces.len()];
    let mut bytes = MAX_MARK_BYTES;
    for &index in wanted {
        let cost = cost_of(index, pieces, &is_kept);
        if !is_kept[index] && bytes + cost <= room {
            is_kept[index] = true;
            bytes += cost;
        }
    }
    if !is_kept.contains(&true) {
        return quote::cut(text, room).into_owned();
    }

    let mut shown = String::new();
    let mut end = 0;
    for (index, piece) in pieces.iter().enumerate() {
        if !is_kept[index] {
            continue;
        }
        shown += &gap(&text[end..piece.span.start]);
        shown += &text[piece.span.clone()];
        end = piece.span.end;
    }
    shown += &gap(&text[end..]);
    shown.trim().to_owned()
}

/// The most bytes that keeping one more piece adds.
fn cost_of(index: usize, pieces: &[Piece], is_kept: &[bool]) -> usize {
    let piece = &pieces[index];
    let previous = index.checked_sub(1);
    let start = previous.map_or(0, |previous| pieces[previous].span.end);
    let end = pieces
        .get(index + 1)
        .map_or(piece.span.end, |next| next.span.start);
    let follows_kept = previous.is_none_or(|previous| is_kept[previous]);
    let precedes_kept = is_kept.get(index + 1).is_none_or(|&is_kept| is_kept);
    let mut cost = piece.span.len();
    if follows_kept {
        cost += piece.span.start - start;
    }
    if precedes_kept {
        cost += end - piece.span.end;
    }
    // In the middle of a gap, it makes two of one.
    if !follows_kept && !precedes_kept {
        cost += MAX_MARK_BYTES;
    }
    cost
}

/// What stands for the text between two pieces that are shown.
fn gap(between: &str) -> String {
    if between.trim().is_empty() {
        return between.to_owned();
    }
    let separator = if between.contains('\n') { "\n" } else { " " };
    if between.len() < MIN_SIZED_GAP_BYTES {
        return format!(" {MARK}{separator}");
    }
    let size = super::size(between.len() as u64);
    format!("{separator}[… {size} left out]{separator}")
}

/// The indexes below `count` from both ends inwards, with two from the start for one from the end.
pub fn from_both_ends(count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_key(|&index| index.min(2 * (count - 1 - index)));
    order
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn typed(text: &str) -> Vec<&str> {
        let typed = of(text).into_iter().filter(|piece| !piece.is_pasted);
        typed.map(|piece| &text[piece.span]).collect()
    }

    #[test]
    fn typed_words_are_told_from_a_log_on_any_line() {
        let log: String = (0..40)
            .map(|n| format!("2026-01-01 10:00:{n} worker must retry job_{n}\n"))
            .collect();
        let text = format!("It broke. See:\n{log}and never push without asking");
        assert_eq!(
            typed(&text),
            ["It broke.", "See:", "and never push without asking"]
        );

        let inline = "look at this crash TypeError@x.js:1 a=1 b=2\n  at f (a.js:1:2)\n  \
                      at g (b.js:3:4) [x] {y} z=1 and never push without asking";
        assert_eq!(typed(inline).last(), Some(&"and never push without asking"));
    }

    #[test]
    fn a_list_of_rules_is_typed() {
        let text = "Rules:\n- use `pnpm`\n- no any. Really.\n1. Edit src/a.rs first";
        let expected = [
            "Rules:",
            "- use `pnpm`",
            "- no any.",
            "Really.",
            "1. Edit src/a.rs first",
        ];
        assert_eq!(typed(text), expected);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn pieces_hold_all_the_words_and_an_abridgement_fits(
            text in "([a-cé語.,`{1 ]{0,500}[\n\r ]{1,3}){0,8}",
            room in 0..900_usize,
        ) {
            let pieces = of(&text);
            let all: String = pieces.iter().map(|piece| &text[piece.span.clone()]).collect();
            let words = text.split_whitespace().collect::<String>();
            prop_assert_eq!(all.split_whitespace().collect::<String>(), words);
            let mut wanted = from_both_ends(pieces.len());
            wanted.reverse();
            prop_assert!(abridge(&text, &pieces, &wanted, room).len() <= room.max("…".len()));
        }
    }
}
