//! Reducing the forms of a word to one term.

use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

use super::split::{identifiers, words};
use super::vocabulary::synonym_groups;
use crate::text::fast_hash;

/// A shorter root would begin too many other words.
const MIN_ROOT_BYTES: usize = 3;
/// The memory of analysed identifiers starts afresh when it has this many.
const MAX_REMEMBERED: usize = 100_000;

thread_local! {
    /// The terms of each identifier, by its hash. Splitting and stemming would be half the cost of
    /// a scan, and most identifiers come again and again.
    static REMEMBERED: RefCell<FxHashMap<u64, Box<[u64]>>> = RefCell::default();
}

/// What all forms of a word begin with: `cach` for `caching`.
pub fn root(word: &str) -> &str {
    // A stem may end in other letters than its word does, as `copi` does for `copy`.
    let stem = Stemmer::create(Algorithm::English).stem(word);
    let shared = word
        .chars()
        .zip(stem.chars())
        .take_while(|(ours, stems)| ours == stems);
    let length: usize = shared.map(|(c, _)| c.len_utf8()).sum();
    if length < MIN_ROOT_BYTES {
        word
    } else {
        &word[..length]
    }
}

/// The hash of a word's stem, which is the same for all its forms.
pub fn term(word: &str) -> u64 {
    // The stemmer knows only English endings.
    if !word.ends_with(|c: char| c.is_ascii_lowercase()) {
        return fast_hash(word);
    }
    fast_hash(&*Stemmer::create(Algorithm::English).stem(word))
}

/// Adds the terms of all the words in `text`.
pub fn add_terms(text: &str, terms: &mut Vec<u64>) {
    REMEMBERED.with_borrow_mut(|remembered| {
        if remembered.len() > MAX_REMEMBERED {
            remembered.clear();
        }
        for identifier in identifiers(text) {
            let of_identifier = remembered
                .entry(fast_hash(identifier))
                .or_insert_with(|| words(identifier).iter().map(|word| term(word)).collect());
            terms.extend_from_slice(of_identifier);
        }
    });
}

pub fn terms(text: &str) -> Vec<u64> {
    let mut terms = Vec::new();
    add_terms(text, &mut terms);
    terms
}

/// The other words that programmers use for the word that has this term.
pub fn synonym_words(wanted: u64) -> Vec<&'static str> {
    let groups = synonym_groups().filter(|group| group.iter().any(|word| term(word) == wanted));
    groups
        .flatten()
        .filter(|word| term(word) != wanted)
        .collect()
}

/// The terms of those words.
pub fn synonyms(wanted: u64) -> Vec<u64> {
    synonym_words(wanted).into_iter().map(term).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_a_word_are_one_term() {
        assert_eq!(terms("the Buffering"), terms("buffers"));
        assert_ne!(terms("buffer"), terms("buffet"));
    }

    #[test]
    fn a_root_begins_every_form() {
        for (word, expected) in [
            ("caching", "cach"),
            ("copy", "cop"),
            ("dying", "dying"),
            ("v2", "v2"),
        ] {
            assert_eq!(root(word), expected);
        }
    }

    #[test]
    fn any_form_of_a_word_has_its_synonyms() {
        assert_eq!(synonym_words(term("folders")), ["directory", "dir"]);
    }
}
