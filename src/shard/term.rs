//! The term of a search, which is looked for in decoded messages in any letter case.

use std::borrow::Cow;

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};

use crate::error::{Error, ErrorKind, Result};
use crate::text::normal;

#[derive(Debug)]
pub enum Term {
    /// A finder for the case-folded text.
    Literal(Box<Finder<'static>>),
    Regex(Regex),
}

impl Term {
    pub fn literal(text: &str) -> Self {
        let finder = Finder::new(&case_fold(text)).into_owned();
        Self::Literal(Box::new(finder))
    }

    pub fn regex(pattern: &str) -> Result<Self> {
        match RegexBuilder::new(&normal::composed(pattern))
            .case_insensitive(true)
            .build()
        {
            Ok(regex) => Ok(Self::Regex(regex)),
            Err(cause) => Err(Error::caused_by("invalid regular expression", cause)
                .with_kind(ErrorKind::InvalidInput)
                .with_flag_hint("without --regex the term is plain text")),
        }
    }

    pub fn is_in(&self, message: &str) -> bool {
        match self {
            Self::Literal(finder) => finder.find(case_fold(message).as_bytes()).is_some(),
            Self::Regex(regex) => regex.is_match(message) || is_in_composed(regex, message),
        }
    }

    /// What it looks for, in a form that differs between any two terms.
    pub(super) fn spelling(&self) -> String {
        match self {
            Self::Literal(_) => format!("text {}", self.literal_text().unwrap_or_default()),
            Self::Regex(regex) => format!("regex {regex}"),
        }
    }

    /// The case-folded text of a literal term.
    pub(super) fn literal_text(&self) -> Option<&str> {
        match self {
            Self::Literal(finder) => str::from_utf8(finder.needle()).ok(),
            Self::Regex(_) => None,
        }
    }
}

/// A pattern may name a combining mark by its number, so the message is tried as it is too.
fn is_in_composed(regex: &Regex, message: &str) -> bool {
    matches!(normal::composed(message), Cow::Owned(composed) if regex.is_match(&composed))
}

/// Lower-cases one character to one, as Go does. `str::to_lowercase` differs on İ and a final Σ.
fn case_fold(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        normal::composed(text).chars().map(case_fold_char).collect()
    }
}

fn case_fold_char(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// The characters that match `lower` in a literal term, itself among them.
pub(super) fn cases_of(lower: char) -> Vec<char> {
    // These are not the upper case of their own lower case: the Kelvin sign, for one, folds to `k`.
    let irregular = "\u{130}\u{1c5}\u{1c8}\u{1cb}\u{1f2}\u{3f4}\u{1e9e}\u{2126}\u{212a}\u{212b}";
    let greek_title_case = '\u{1f88}'..='\u{1ffc}';
    let mut cases: Vec<char> = lower
        .to_uppercase()
        .chain(irregular.chars())
        .chain(greek_title_case)
        .filter(|&candidate| case_fold_char(candidate) == lower)
        .collect();
    cases.push(lower);
    cases.sort_unstable();
    cases.dedup();
    cases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_is_among_the_cases_of_its_lower_case() {
        for character in '\0'..=char::MAX {
            let lower = case_fold_char(character);
            if lower != character {
                assert!(cases_of(lower).contains(&character), "{character:?}");
            }
        }
    }

    #[test]
    fn letter_case_is_ignored_as_in_go_and_so_is_the_normal_form() {
        let cases = [
            ("Straße", "STRAẞE", true),
            ("Straße", "STRASSE", false),
            ("İstanbul", "istanbul", true),
            ("ΟΔΟΣ", "οδοσ", true),
            ("ΟΔΟΣ", "οδος", false),
            ("e\u{301}", "é", true),
        ];
        for (message, term, expected) in cases {
            let is_found = Term::literal(term).is_in(message);
            assert_eq!(is_found, expected, "{term} in {message}");
        }
    }
}
