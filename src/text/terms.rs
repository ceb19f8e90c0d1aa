//! Text as the terms of a search: identifiers split, words stemmed.

use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

use super::fast_hash;

/// Sorted. These say nothing about what a change is.
const STOP_WORDS: &[&str] = &[
    "about", "after", "also", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by",
    "can", "commit", "const", "def", "do", "does", "each", "else", "fn", "for", "from", "func",
    "function", "had", "has", "have", "if", "in", "instead", "into", "is", "it", "its", "just",
    "let", "make", "mut", "my", "no", "not", "now", "of", "on", "or", "our", "plan", "pub",
    "rather", "return", "revert", "reverts", "self", "should", "so", "than", "that", "the",
    "their", "them", "then", "there", "these", "they", "this", "to", "us", "use", "var", "want",
    "was", "we", "were", "what", "when", "which", "will", "with", "would", "you",
];

/// Words that programmers use for one another, to widen a query.
const SYNONYMS: &[&str] = &[
    "remove delete drop strip",
    "add introduce support",
    "enable allow permit",
    "disable forbid prevent reject refuse",
    "error exception failure throw raise",
    "cache memoize memoise reuse",
    "speed fast faster performance optimize optimise perf",
    "option flag setting config configuration",
    "argument parameter arg param",
    "directory folder dir",
    "dependency dep package library crate",
    "upgrade bump update",
    "doc documentation docs docstring",
    "validate check verify guard",
    "parallel concurrent thread",
    "test spec",
    "rename name",
    "request req",
    "response res",
    "environment env",
    "authentication auth login",
    "database db",
    "null nil none undefined",
    "regex regexp pattern",
    "character char",
    "encoding charset",
    "message msg",
    "initialize init setup",
    "limit cap maximum max",
    "symlink link",
];

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || *byte >= 0x80;
    // Bytes are enough to find the runs. Only one that is not ASCII has to be decoded.
    let mut runs = std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(is_part)?;
        at = bytes[start..]
            .iter()
            .position(|byte| !is_part(byte))
            .map_or(bytes.len(), |length| start + length);
        Some(&text[start..at])
    });
    let mut pieces = "".split(is_separator);
    std::iter::from_fn(move || {
        loop {
            if let Some(piece) = pieces.find(|piece| !piece.is_empty()) {
                return Some(piece);
            }
            match runs.next()? {
                run if run.is_ascii() => return Some(run),
                run => pieces = run.split(is_separator),
            }
        }
    })
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

/// `parseHTTPHeader_v2` as `parse`, `HTTP`, `Header`, `v2`. Scripts without spaces come as pairs of characters.
fn parts(identifier: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for word in identifier.split('_') {
        let chars: Vec<(usize, char)> = word.char_indices().collect();
        if chars.len() > 2
            && chars
                .iter()
                .any(|(_, c)| ('\u{2e80}'..'\u{a000}').contains(c))
        {
            parts.extend(
                chars
                    .windows(2)
                    .map(|pair| &word[pair[0].0..pair[1].0 + pair[1].1.len_utf8()]),
            );
            continue;
        }
        let mut start = 0;
        for (n, &(at, c)) in chars.iter().enumerate().skip(1) {
            let starts_word = chars
                .get(n + 1)
                .is_some_and(|(_, next)| next.is_lowercase());
            if c.is_uppercase()
                && (chars[n - 1].1.is_lowercase() || (chars[n - 1].1.is_uppercase() && starts_word))
            {
                parts.push(&word[std::mem::replace(&mut start, at)..at]);
            }
        }
        parts.push(&word[start..]);
    }
    parts
}

/// The words of one identifier that are worth searching for, and then all of it, in lower case.
pub fn words(identifier: &str) -> Vec<String> {
    let parts = parts(&identifier[..identifier.floor_char_boundary(80)]);
    let whole = (parts.len() > 1).then(|| parts.concat());
    let is_telling = |word: &String| {
        word.len() > 1 && word.len() < 40 && STOP_WORDS.binary_search(&word.as_str()).is_err()
    };
    parts
        .into_iter()
        .chain(whole.as_deref())
        .map(str::to_lowercase)
        .filter(is_telling)
        .collect()
}

/// The runs of letters and digits in `text`, in lower case, with none left out and none stemmed.
pub fn plain_words(text: &str) -> Vec<String> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    runs.filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// What all forms of a word begin with.
pub fn root(word: &str) -> &str {
    let stem = Stemmer::create(Algorithm::English).stem(word);
    let same = word
        .char_indices()
        .zip(stem.chars())
        .take_while(|((_, a), b)| a == b)
        .last();
    let root = &word[..same.map_or(0, |((at, c), _)| at + c.len_utf8())];
    if root.len() < 3 { word } else { root }
}

pub fn term(word: &str) -> u64 {
    if !word.ends_with(|c: char| c.is_ascii_lowercase()) {
        return fast_hash(word);
    }
    fast_hash(&*Stemmer::create(Algorithm::English).stem(word))
}

/// Splitting and stemming would be half the cost of a scan, and most identifiers come again and again.
pub fn add_terms(text: &str, terms: &mut Vec<u64>) {
    const MAX_KNOWN: usize = 100_000;
    thread_local!(static KNOWN: RefCell<FxHashMap<u64, Box<[u64]>>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        if known.len() > MAX_KNOWN {
            known.clear();
        }
        for identifier in identifiers(text) {
            terms.extend(
                &**known
                    .entry(fast_hash(identifier))
                    .or_insert_with(|| words(identifier).iter().map(|word| term(word)).collect()),
            );
        }
    });
}

pub fn terms(text: &str) -> Vec<u64> {
    let mut terms = Vec::new();
    add_terms(text, &mut terms);
    terms
}

pub fn synonyms(of: u64) -> Vec<u64> {
    let groups = SYNONYMS
        .iter()
        .map(|group| group.split(' ').map(term).collect::<Vec<_>>());
    groups
        .filter(|group| group.contains(&of))
        .flatten()
        .filter(|other| *other != of)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_split_and_words_stemmed() {
        assert!(STOP_WORDS.is_sorted());
        assert_eq!(
            words("parseHTTPHeader_v2"),
            ["parse", "http", "header", "v2", "parsehttpheaderv2"]
        );
        assert_eq!(terms("the Buffering"), terms("buffers"));
        assert_eq!(words("接続プール").len(), 5);
    }
}
