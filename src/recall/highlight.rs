//! Finding the words of a query in a text, so that a page can mark them.

use std::ops::Range;

use super::query::Query;
use super::words;

pub struct Highlighter {
    query: Query,
    typed: String,
}

/// A character of a text, and where it lies.
struct Letter {
    value: char,
    span: Range<usize>,
}

#[derive(PartialEq)]
enum Script {
    Spaced,
    Unspaced,
    NoWord,
}

impl Letter {
    fn script(&self) -> Script {
        if self.value.is_alphanumeric() && words::is_unspaced(self.value) {
            Script::Unspaced
        } else if self.value.is_alphanumeric() || words::is_accent(self.value) {
            Script::Spaced
        } else {
            Script::NoWord
        }
    }
}

impl Highlighter {
    /// Returns `None` for a text that `recall` would refuse.
    pub fn new(typed: &str) -> Option<Self> {
        Some(Self {
            query: Query::parse(typed).ok()?,
            typed: typed.to_owned(),
        })
    }

    /// Where a text has a word of the query, in any form that `recall` takes for it. The places are
    /// in order, and may overlap.
    pub fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut letters = Vec::new();
        for (start, value) in text.char_indices() {
            let span = start..start + value.len_utf8();
            letters.push(Letter { value, span });
        }
        let mut places = Vec::new();
        for run in letters.chunk_by(|letter, next| letter.script() == next.script()) {
            match run[0].script() {
                Script::Spaced if self.is_wanted(&text[span_of(run)]) => places.push(span_of(run)),
                Script::Unspaced => self.add_unspaced(text, run, &mut places),
                _ => {}
            }
        }
        places
    }

    /// The commonest words are not among a query's words, but may be all that it has.
    fn is_wanted(&self, word: &str) -> bool {
        if self.query.words.is_empty() {
            let word = super::query::as_phrase(word);
            return self.query.whole.contains(&word);
        }
        self.query.words_in(word) != 0
    }

    /// Without spaces, a pair of characters is the best guess at a word.
    fn add_unspaced(&self, text: &str, run: &[Letter], places: &mut Vec<Range<usize>>) {
        for (index, letter) in run.iter().enumerate() {
            let pair = span_of(&run[index..run.len().min(index + 2)]);
            let mut typed_words = self.typed.split_whitespace();
            if index + 1 < run.len() && self.typed.contains(&text[pair.clone()]) {
                places.push(pair);
            } else if typed_words.any(|word| word == &text[letter.span.clone()]) {
                places.push(letter.span.clone());
            }
        }
    }
}

fn span_of(run: &[Letter]) -> Range<usize> {
    run[0].span.start..run[run.len() - 1].span.end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_in_the_forms_that_recall_matches() {
        let cases = [
            (
                "why retry webhooks",
                "The webhook was retried",
                vec!["webhook", "retried"],
            ),
            (
                "header",
                "parseHeader and parse_header",
                vec!["parseHeader", "header"],
            ),
            (
                "résumé",
                "a RESUME, a re\u{301}sume\u{301}",
                vec!["RESUME", "re\u{301}sume\u{301}"],
            ),
            ("缓存", "我们删除了缓存。", vec!["缓存"]),
            ("to be", "be it so", vec!["be"]),
            ("cache", "nothing here", vec![]),
        ];
        for (typed, text, expected) in cases {
            let places = Highlighter::new(typed).unwrap().places_in(text);
            let found: Vec<&str> = places.into_iter().map(|place| &text[place]).collect();
            assert_eq!(found, expected, "{typed}");
        }
    }
}
