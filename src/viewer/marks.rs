//! Which words of a page are marked, because they were searched for.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use crate::recall::Highlighter;

pub enum Marks {
    None,
    /// The parts of a literal search, in any letter case.
    Literal(Regex),
    /// The words of a ranked search, in any of their forms.
    Ranked(Box<Highlighter>),
}

impl Marks {
    pub fn literal(parts: &[&str]) -> Self {
        if parts.is_empty() {
            return Self::None;
        }
        let escaped: Vec<String> = parts.iter().map(|part| regex::escape(part)).collect();
        let pattern = RegexBuilder::new(&escaped.join("|"))
            .case_insensitive(true)
            .build();
        // A text that is too long for a pattern is still searched for, and only not marked.
        pattern.map_or(Self::None, Self::Literal)
    }

    pub fn ranked(typed: &str) -> Self {
        match Highlighter::new(typed) {
            Some(highlighter) => Self::Ranked(Box::new(highlighter)),
            None => Self::None,
        }
    }

    /// The places are in order, and none touches another.
    pub fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let found = match self {
            Self::None => Vec::new(),
            Self::Literal(pattern) => pattern.find_iter(text).map(|word| word.range()).collect(),
            Self::Ranked(highlighter) => highlighter.places_in(text),
        };
        let mut places: Vec<Range<usize>> = Vec::new();
        for place in found {
            match places.last_mut() {
                Some(last) if place.start <= last.end => last.end = last.end.max(place.end),
                _ => places.push(place),
            }
        }
        places
    }
}
