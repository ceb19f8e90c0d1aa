//! What a typed text asks for. Only quotation marks mean anything; all other signs are text.

use super::vocabulary;
use super::words::{self, Term};
use crate::error::{Error, Result};
use crate::hosts::common::error_line;
use crate::paths;
use crate::store;
use crate::text::terms;

/// A set of a query's words is the bits of a `u64`. A pasted error says enough within that many.
pub const MAX_WORDS: usize = 64;
const MAX_KEYWORDS: usize = 6;
const MAX_UNSPACED_KEYWORD_CHARS: usize = 9;
const SYNONYM_WEIGHT: f32 = 0.55;

const EVERYDAY_WEIGHT: f32 = 0.25;

/// A question with one of each asks for a command.
const HOW_WORDS: &str = "how command";
const DOING_WORDS: &str = "run running start build test tests launch deploy install release publish \
                           execute generate regenerate lint migrate invoke command";

const MERE_DOING_WORDS: &str = "run command execute invoke use";

pub struct QueryWord {
    pub weight: f32,
    /// Its own term, and those of its synonyms.
    pub spellings: Vec<Spelling>,
    /// Whether it is a pair of characters without spaces, which may well straddle two words.
    pub is_guess: bool,
}

pub struct Spelling {
    pub term: Term,
    pub weight: f32,
}

pub struct Query {
    pub words: Vec<QueryWord>,
    /// Each in the form that [`as_phrase`] gives.
    phrases: Vec<String>,
    /// The bits of the words that are in a phrase, for each phrase.
    pub phrase_words: Vec<u64>,
    /// All of it as a phrase.
    pub whole: String,
    pub asks_how: bool,
    /// Whether it is more than keywords. Many of a sentence's words are beside its point.
    pub is_sentence: bool,
    /// Whether it is an error's text. Only that error answers it, not one with some of its words.
    pub is_error: bool,
}

impl Query {
    pub fn parse(text: &str) -> Result<Self> {
        store::check_size("query", text.len())?;
        if text.trim().is_empty() {
            return Err(
                Error::invalid("the text to recall is empty").with_hint("give a few keywords")
            );
        }
        let mut text = words::folded(text).replace(['“', '”', '「', '」'], "\"");
        let error = error_in(&text);
        let is_error = error.is_some();
        if let Some(error) = error {
            text = error;
        }
        let unspaced_count = text.chars().filter(|one| words::is_unspaced(*one)).count();
        let plain = terms::plain_words(&text);
        let mut query = Self {
            words: Vec::new(),
            phrases: Vec::new(),
            phrase_words: Vec::new(),
            is_error,
            is_sentence: plain.len() > MAX_KEYWORDS
                || unspaced_count > MAX_UNSPACED_KEYWORD_CHARS
                || plain.iter().any(|word| words::is_stop_word(word)),
            whole: as_phrase(&text),
            asks_how: !is_error && has_any(&plain, HOW_WORDS) && has_any(&plain, DOING_WORDS),
        };
        let parts: Vec<&str> = text.split('"').collect();
        for (index, part) in parts.iter().enumerate() {
            let bits = query.add_words(part);
            // A mark that is never closed is text.
            let is_quoted = index % 2 == 1 && index + 1 < parts.len();
            if is_quoted && part.contains(char::is_alphanumeric) {
                query.phrases.push(as_phrase(part));
                query.phrase_words.push(bits);
            }
        }
        // Single letters and the commonest words are not indexed, but a phrase finds them.
        if query.words.is_empty() && !query.has_phrases() && query.whole != " " {
            query.phrases.push(query.whole.clone());
            query.phrase_words.push(0);
        }
        Ok(query)
    }

    /// Whether a text has one of the words, other than those that any question of how has.
    pub fn has_subject_in(&self, text: &str) -> bool {
        self.words_in(text) & !self.words_in(MERE_DOING_WORDS) != 0
    }

    /// Returns the bits of the words.
    fn add_words(&mut self, text: &str) -> u64 {
        let mut bits = 0;
        for word in terms::identifiers(text).flat_map(words::words_of) {
            let term = words::term(&word.text);
            if let Some(known) = self
                .words
                .iter()
                .position(|known| known.spellings[0].term == term)
            {
                bits |= 1 << known;
            } else if self.words.len() < MAX_WORDS {
                bits |= 1 << self.words.len();
                self.words.push(QueryWord::of(&word));
            }
        }
        bits
    }

    pub fn has_phrases(&self) -> bool {
        !self.phrases.is_empty()
    }

    /// For each phrase, whether a text has it.
    pub fn phrases_in(&self, text: &str) -> Vec<bool> {
        let text = as_phrase(text);
        self.phrases
            .iter()
            .map(|phrase| text.contains(phrase))
            .collect()
    }

    /// The bits of the words that a text has, in any spelling.
    pub fn words_in(&self, text: &str) -> u64 {
        let terms = words::terms_in(text);
        let mut bits = 0;
        for (index, word) in self.words.iter().enumerate() {
            if word
                .spellings
                .iter()
                .any(|spelling| terms.contains(&spelling.term))
            {
                bits |= 1 << index;
            }
        }
        bits
    }
}

impl QueryWord {
    fn of(word: &words::Word) -> Self {
        let mut weight = word.share;
        if vocabulary::is_everyday(&word.text) {
            weight *= EVERYDAY_WEIGHT;
        }
        let mut spellings = vec![Spelling {
            term: words::term(&word.text),
            weight: 1.0,
        }];
        for term in vocabulary::synonyms(&word.text) {
            let weight = SYNONYM_WEIGHT;
            spellings.push(Spelling { term, weight });
        }
        Self {
            weight,
            spellings,
            is_guess: word.text.chars().skip(1).any(words::is_unspaced),
        }
    }
}

/// The line of a pasted output that states its error, if the text is such a paste.
///
/// Its quotation marks are the error's own, and its folders are those of one checkout.
fn error_in(text: &str) -> Option<String> {
    let text = text.trim();
    let is_phrase = text.starts_with('"') && text.ends_with('"');
    if is_phrase || !text.lines().any(error_line::states_error) {
        return None;
    }
    let line = error_line::of(text).replace('"', "'");
    let mut kept = Vec::new();
    for word in line.split_whitespace() {
        let is_absolute = word.trim_start_matches(['\'', '(']).starts_with('/');
        kept.push(if is_absolute {
            paths::file_name(word)
        } else {
            word
        });
    }
    (!kept.is_empty()).then(|| kept.join(" "))
}

/// The sum of the weights of the words that have these bits.
pub fn weight_of(words: u64, word_weights: &[f32]) -> f32 {
    let had = word_weights
        .iter()
        .enumerate()
        .filter(|(word, _)| words & 1 << word != 0);
    had.map(|(_, weight)| weight).sum()
}

fn has_any(words: &[String], wanted: &str) -> bool {
    wanted
        .split(' ')
        .any(|one| words.iter().any(|word| word == one))
}

/// A text's words in lower case, with a space around each. A character of a script without spaces
/// counts as a word.
pub fn as_phrase(text: &str) -> String {
    let mut phrase = String::from(" ");
    for letter in words::folded(text).chars() {
        let is_alone = words::is_unspaced(letter);
        if (is_alone || !letter.is_alphanumeric()) && !phrase.ends_with(' ') {
            phrase.push(' ');
        }
        if letter.is_alphanumeric() {
            phrase.extend(letter.to_lowercase());
            if is_alone {
                phrase.push(' ');
            }
        }
    }
    if !phrase.ends_with(' ') {
        phrase.push(' ');
    }
    phrase
}
