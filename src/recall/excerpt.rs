//! The part of a passage that shows why it matched.

use super::query::{Query, weight_of};
use crate::text::{budget, pieces, sentences};

/// The stretch of about `room` bytes in which most of the query meets, on one line.
///
/// It goes on past the matching sentence, since a reason often follows what it is the reason for.
pub fn of(text: &str, query: &Query, word_weights: &[f32], room: usize) -> String {
    let mut parts: Vec<String> = Vec::new();
    for piece in pieces::of(text) {
        let part = sentences::without_marks(text[piece.span].trim_start_matches(['#', ' ']));
        if part.contains(char::is_alphanumeric) && !part.starts_with("```") && !part.contains("───")
        {
            parts.push(part.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
    let words: Vec<u64> = parts.iter().map(|part| query.words_in(part)).collect();
    let mut best_start = 0;
    let mut best_worth = 0.0;
    for start in 0..parts.len() {
        let end = window_end(&parts, start, room);
        let in_window = words[start..end].iter().fold(0, |all, some| all | some);
        let mut worth =
            weight_of(in_window, word_weights) + weight_of(words[start], word_weights) / 4.0;
        if query.has_phrases()
            && query
                .phrases_in(&parts[start..end].join(" "))
                .contains(&true)
        {
            worth = 2.0 * worth + 100.0;
        }
        if worth > best_worth {
            best_start = start;
            best_worth = worth;
        }
    }
    // What is left of the room goes to the words that lead up to the match.
    let mut start = best_start;
    while start > 0 && window_end(&parts, start - 1, room) == parts.len() {
        start -= 1;
    }
    let opening = if start > 0 { "… " } else { "" };
    let rest = format!("{opening}{}", parts[start..].join(" "));
    budget::cut(&rest, room).into_owned()
}

/// Where the parts from `start` on stop fitting in `room`. The first always counts.
fn window_end(parts: &[String], start: usize, room: usize) -> usize {
    let mut bytes = 0;
    for (index, part) in parts.iter().enumerate().skip(start) {
        bytes += part.len() + " ".len();
        if bytes + "… ".len() > room {
            return index.max(start + 1);
        }
    }
    parts.len()
}
