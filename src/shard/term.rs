//! The term of a search, which is looked for in decoded messages in any letter case.

use std::borrow::Cow;
use std::cmp::Reverse;

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};

use crate::error::{Error, ErrorKind, Result};
use crate::text::normal;

#[derive(Debug)]
pub enum Term {
    /// A finder for the case-folded text.
    Literal(Box<Finder<'static>>),
    /// Case-folded texts that must all be there, in any order. The longest comes first.
    AllOf(Vec<String>),
    Regex(Regex),
}

impl Term {
    pub fn literal(text: &str) -> Self {
        let finder = Finder::new(&case_fold(text)).into_owned();
        Self::Literal(Box::new(finder))
    }

    /// Returns `None` if there are no texts.
    pub fn all_of(texts: &[&str]) -> Option<Self> {
        if texts.len() < 2 {
            return texts.first().map(|only| Self::literal(only));
        }
        let mut folded: Vec<String> = texts.iter().map(|text| case_fold(text)).collect();
        folded.sort_by_key(|text| Reverse(text.len()));
        Some(Self::AllOf(folded))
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
            Self::AllOf(texts) => {
                let message = case_fold(message);
                texts.iter().all(|text| has_word(&message, text))
            }
            Self::Regex(regex) => regex.is_match(message) || is_in_composed(regex, message),
        }
    }

    /// What it looks for, in a form that differs between any two terms.
    pub(super) fn spelling(&self) -> String {
        match self {
            Self::Literal(_) => format!("text {}", self.literal_text().unwrap_or_default()),
            Self::AllOf(texts) => format!("all of {texts:?}"),
            Self::Regex(regex) => format!("regex {regex}"),
        }
    }

    /// A case-folded text that every match has.
    pub(super) fn literal_text(&self) -> Option<&str> {
        match self {
            Self::Literal(finder) => str::from_utf8(finder.needle()).ok(),
            Self::AllOf(texts) => texts.first().map(String::as_str),
            Self::Regex(_) => None,
        }
    }
}

/// A number is not found at the end of a longer one, so that "step 25" does not find "step 125".
fn has_word(message: &str, word: &str) -> bool {
    let is_number = word.starts_with(char::is_numeric);
    let mut starts = message.match_indices(word).map(|(start, _)| start);
    starts.any(|start| !is_number || !message[..start].ends_with(char::is_numeric))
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
    fn several_texts_match_in_any_order() {
        let term = Term::all_of(&["25", "STEP"]).unwrap();
        let cases = [
            ("step 25", true),
            ("250 steps", true),
            ("step 125", false),
            ("25", false),
        ];
        for (message, expected) in cases {
            assert_eq!(term.is_in(message), expected, "{message}");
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
