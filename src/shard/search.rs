//! Finding a term in messages, in any letter case and however the line was escaped.
//!
//! The decoded message decides. In a large shard a pattern over the raw bytes first skips the lines that
//! cannot match, so that pattern must allow every spelling of the term.

use std::cell::OnceCell;
use std::fmt::Write;

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder, bytes};

use crate::error::{Error, Result};

/// Below this size every line is decoded, which costs little and reports every damaged one.
const SKIP_FROM_BYTES: u64 = 2 << 20;

/// A prefix this long rules out enough lines, and keeps the patterns small.
const PATTERN_CHARS: usize = 64;

#[derive(Debug)]
pub enum Term {
    /// Lower-cased text.
    Literal(Box<Finder<'static>>),
    Regex(Regex),
}

impl Term {
    pub fn literal(text: &str) -> Self {
        Self::Literal(Box::new(Finder::new(&fold(text)).into_owned()))
    }

    pub fn regex(pattern: &str) -> Result<Self> {
        RegexBuilder::new(pattern)
            .case_insensitive(true)
            .build()
            .map(Self::Regex)
            .map_err(|cause| {
                Error::new(format!("invalid regular expression: {cause}"))
                    .with_hint("without --regex the term is plain text")
            })
    }

    pub fn is_in(&self, message: &str) -> bool {
        match self {
            Self::Literal(finder) => finder.find(fold(message).as_bytes()).is_some(),
            Self::Regex(regex) => regex.is_match(message),
        }
    }
}

/// Lower-cases one character to one, as Go does. `str::to_lowercase` differs on İ and on a final Σ.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.chars().map(fold_char).collect()
    }
}

fn fold_char(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// The characters that lower-case to `lower`.
fn cases_of(lower: char) -> Vec<char> {
    // These are not the upper case of their own lower case.
    let irregular =
        "\u{130}\u{1c5}\u{1c8}\u{1cb}\u{1f2}\u{3f4}\u{1e9e}\u{2126}\u{212a}\u{212b}".chars();
    let candidates = lower
        .to_uppercase()
        .chain(irregular)
        .chain('\u{1f88}'..='\u{1ffc}');
    let mut cases: Vec<char> = candidates
        .filter(|&c| fold_char(c) == lower)
        .chain([lower])
        .collect();
    cases.sort_unstable();
    cases.dedup();
    cases
}

/// A pattern for `c` as JSON writes it without `\u`, if it can.
fn plain_spelling(c: char) -> Option<String> {
    Some(match c {
        '"' => r#"\\""#.to_owned(),
        '\\' => r"\\\\".to_owned(),
        '/' => r"\\?/".to_owned(),
        '\n' => r"\\n".to_owned(),
        '\r' => r"\\r".to_owned(),
        '\t' => r"\\t".to_owned(),
        '\u{8}' => r"\\b".to_owned(),
        '\u{c}' => r"\\f".to_owned(),
        ..' ' => return None,
        _ => format!(r"\x{{{:x}}}", u32::from(c)),
    })
}

/// A pattern for `c` as `\uXXXX`, or as a pair of those.
fn escaped_spelling(c: char) -> String {
    c.encode_utf16(&mut [0; 2])
        .iter()
        .fold(String::new(), |mut pattern, unit| {
            write!(pattern, r"\\u(?i-u:{unit:04x})").expect("a String takes any write");
            pattern
        })
}

/// Finds the places in a shard's raw bytes where a term may be.
pub struct TermSearch {
    /// For each character of the term, its letter cases.
    cases: Vec<Vec<char>>,
    /// The term with no `\u` in it. This is the pattern that the regex crate can speed up with SIMD.
    plain: bytes::Regex,
    /// Any one of the term's characters as `\u`.
    escape: bytes::Regex,
    /// The term in every spelling, for stretches in which `escape` occurs.
    any: OnceCell<Option<bytes::Regex>>,
    /// Where the last stretch that `escape` was tried on ends, and whether it occurred there.
    stretch: (u64, bool),
}

impl TermSearch {
    /// Returns `None` if every line of a scan over so many bytes has to be decoded.
    pub fn for_scan(term: &Term, bytes: u64) -> Option<Self> {
        let Term::Literal(finder) = term else {
            return None;
        };
        let text = str::from_utf8(finder.needle()).ok()?;
        // Any invalid byte decodes to U+FFFD, so that has no end of spellings.
        if bytes < SKIP_FROM_BYTES || text.contains(char::REPLACEMENT_CHARACTER) {
            return None;
        }
        let cases: Vec<Vec<char>> = text.chars().take(PATTERN_CHARS).map(cases_of).collect();
        let escapes: Vec<String> = cases
            .iter()
            .flatten()
            .map(|&c| escaped_spelling(c))
            .collect();
        Some(Self {
            plain: sequence(&cases, |c| {
                plain_spelling(c).unwrap_or_else(|| escaped_spelling(c))
            })?,
            escape: bytes::Regex::new(&escapes.join("|")).ok()?,
            cases,
            any: OnceCell::new(),
            stretch: (0, false),
        })
    }

    /// An index into the first line of `bytes` that may match. `offset` is where they lie in the file.
    pub fn find(&mut self, bytes: &[u8], offset: u64) -> Option<usize> {
        let end = offset + bytes.len() as u64;
        if end > self.stretch.0 {
            self.stretch = (
                end,
                memchr::memchr(b'\\', bytes).is_some() && self.escape.is_match(bytes),
            );
        }
        if !self.stretch.1 {
            return self
                .plain
                .shortest_match(bytes)
                .map(|end| end.saturating_sub(1));
        }
        let either = |c| {
            [plain_spelling(c), Some(escaped_spelling(c))]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("|")
        };
        match self.any.get_or_init(|| sequence(&self.cases, either)) {
            Some(any) => any.shortest_match(bytes).map(|end| end.saturating_sub(1)),
            None => Some(0),
        }
    }
}

fn sequence(cases: &[Vec<char>], spell: impl Fn(char) -> String) -> Option<bytes::Regex> {
    let group = |cases: &Vec<char>| {
        format!(
            "(?:{})",
            cases
                .iter()
                .map(|&c| spell(c))
                .collect::<Vec<_>>()
                .join("|")
        )
    };
    bytes::Regex::new(&cases.iter().map(group).collect::<String>()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_is_among_the_cases_of_its_lower_case() {
        for c in ('\0'..=char::MAX).filter(|&c| fold_char(c) != c) {
            assert!(
                cases_of(fold_char(c)).contains(&c),
                "U+{:04X}",
                u32::from(c)
            );
        }
    }

    #[test]
    fn letter_case_folds_as_in_go() {
        for (message, term, found) in [
            ("Straße", "STRAẞE", true),
            ("Straße", "STRASSE", false),
            ("İstanbul", "istanbul", true),
            ("ΟΔΟΣ", "οδοσ", true),
            ("ΟΔΟΣ", "οδος", false),
            ("e\u{301}", "é", false),
        ] {
            assert_eq!(
                Term::literal(term).is_in(message),
                found,
                "{term} in {message}"
            );
        }
    }

    #[test]
    fn no_spelling_is_skipped() {
        for (term, raw) in [
            ("a<b", r"A\u003Cb"),
            ("a/\"\\\n", r#"a\/\"\\\n"#),
            ("é😀", r"\u00c9\uD83D\ude00"),
            ("kelvin", "\u{212a}ELV\u{130}N"),
            ("\u{1b}[", r"\u001B["),
        ] {
            let mut search = TermSearch::for_scan(&Term::literal(term), u64::MAX).unwrap();
            assert_eq!(search.find(b"nothing\n", 0), None, "{term}");
            assert!(
                search
                    .find(format!("nothing\n{raw}").as_bytes(), 8)
                    .is_some_and(|at| at >= 8),
                "{term}"
            );
        }
    }
}
