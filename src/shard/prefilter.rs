//! Skipping the lines of a large shard that cannot hold a term, without decoding them.
//!
//! The decoded message decides whether an entry matches. The patterns here run over raw bytes, so
//! they must allow every spelling of the term: each letter case, and each JSON escape of it.

use std::cell::OnceCell;

use memchr::memchr;
use regex::bytes::Regex;

use super::term::{Term, cases_of};
use crate::text::normal;

/// Below this size every line is decoded, which costs little and reports every damaged one.
const MIN_SCAN_BYTES: u64 = 2 << 20;

/// A prefix of the term this long rules out enough lines, and keeps the patterns small.
const MAX_PATTERN_CHARS: usize = 64;

/// Finds where in a shard's raw bytes a term may be.
pub struct Prefilter {
    /// For each character of the term, its letter cases.
    cases: Vec<Vec<char>>,
    /// The term with no needless `\u` in it. The regex crate can speed this one up with SIMD.
    plain_term: Regex,
    /// Any one of the term's characters as `\u`.
    any_escape: Regex,
    /// The term in every spelling. It is slow, and so is kept for bytes that have such an escape.
    any_spelling: OnceCell<Option<Regex>>,
    /// The file offset up to which `any_escape` has been tried.
    checked_end: u64,
    /// Whether `any_escape` matched the last time that it was tried.
    has_escape: bool,
}

impl Prefilter {
    /// Returns `None` if every line of a scan over so many bytes has to be decoded.
    pub fn for_scan(term: &Term, scanned_bytes: u64) -> Option<Self> {
        // The other characters have a second spelling, as a letter and its marks.
        let text = normal::longest_stable_part(term.literal_text()?);
        // Any invalid byte decodes to U+FFFD, so that has no end of spellings.
        if scanned_bytes < MIN_SCAN_BYTES
            || text.is_empty()
            || text.contains(char::REPLACEMENT_CHARACTER)
        {
            return None;
        }
        let cases: Vec<Vec<char>> = text.chars().take(MAX_PATTERN_CHARS).map(cases_of).collect();
        let escapes: Vec<String> = cases.concat().into_iter().map(escaped_spelling).collect();
        Some(Self {
            plain_term: term_pattern(&cases, shortest_spelling)?,
            any_escape: Regex::new(&escapes.join("|")).ok()?,
            any_spelling: OnceCell::new(),
            cases,
            checked_end: 0,
            has_escape: false,
        })
    }

    /// An index into the first line of `bytes` that may match. They lie at `offset` in the file.
    pub fn find(&mut self, bytes: &[u8], offset: u64) -> Option<usize> {
        // After each match the rest of the same buffer comes again, and is not checked twice.
        let end = offset + bytes.len() as u64;
        if end > self.checked_end {
            self.checked_end = end;
            self.has_escape = memchr(b'\\', bytes).is_some() && self.any_escape.is_match(bytes);
        }
        if !self.has_escape {
            return last_byte_of_match(&self.plain_term, bytes);
        }
        let any_spelling = self
            .any_spelling
            .get_or_init(|| term_pattern(&self.cases, either_spelling));
        match any_spelling {
            Some(pattern) => last_byte_of_match(pattern, bytes),
            // Without a pattern, no line can be ruled out.
            None => Some(0),
        }
    }
}

/// Any byte of a match names its line, and a match's end is quicker to find than its start.
fn last_byte_of_match(pattern: &Regex, bytes: &[u8]) -> Option<usize> {
    let end = pattern.shortest_match(bytes)?;
    Some(end.saturating_sub(1))
}

/// A pattern for the term's characters in order, each in any of its cases as `spell` writes them.
fn term_pattern(cases: &[Vec<char>], spell: fn(char) -> String) -> Option<Regex> {
    let mut pattern = String::new();
    for alternatives in cases {
        let spellings: Vec<String> = alternatives.iter().copied().map(spell).collect();
        pattern += &format!("(?:{})", spellings.join("|"));
    }
    Regex::new(&pattern).ok()
}

fn shortest_spelling(character: char) -> String {
    plain_spelling(character).unwrap_or_else(|| escaped_spelling(character))
}

fn either_spelling(character: char) -> String {
    let escaped = escaped_spelling(character);
    match plain_spelling(character) {
        Some(plain) => format!("{plain}|{escaped}"),
        None => escaped,
    }
}

/// A pattern for a character as JSON writes it without `\u`, if it can.
fn plain_spelling(character: char) -> Option<String> {
    let pattern = match character {
        '"' => r#"\\""#,
        '\\' => r"\\\\",
        '/' => r"\\?/",
        '\n' => r"\\n",
        '\r' => r"\\r",
        '\t' => r"\\t",
        '\u{8}' => r"\\b",
        '\u{c}' => r"\\f",
        ..' ' => return None,
        _ => return Some(format!(r"\x{{{:x}}}", u32::from(character))),
    };
    Some(pattern.to_owned())
}

/// A pattern for a character as `\uXXXX`, or as a pair of those. Hex digits may be in either case.
fn escaped_spelling(character: char) -> String {
    character
        .encode_utf16(&mut [0; 2])
        .iter()
        .map(|unit| format!(r"\\u(?i-u:{unit:04x})"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_is_skipped() {
        let cases = [
            ("a<b", r"A\u003Cb"),
            ("a/\"\\\n", r#"a\/\"\\\n"#),
            ("é😀", r"\u00c9\uD83D\ude00"),
            ("kelvin", "\u{212a}ELV\u{130}N"),
            ("\u{1b}[", r"\u001B["),
        ];
        let other_line = "nothing\n";
        for (term, stored) in cases {
            let mut prefilter = Prefilter::for_scan(&Term::literal(term), u64::MAX).unwrap();
            assert_eq!(prefilter.find(other_line.as_bytes(), 0), None, "{term}");

            let lines = format!("{other_line}{stored}");
            let found = prefilter.find(lines.as_bytes(), other_line.len() as u64);
            assert!(found >= Some(other_line.len()), "{term}");
        }
    }
}
