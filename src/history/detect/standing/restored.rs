//! Knowing the lines of a small revert again after they have been edited a little.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::git::FileDiff;
use crate::text::fast_hash;
use crate::text::terms::identifiers;

const MAX_LINES: usize = 4;
/// A line with fewer words than these is found anywhere.
const MIN_WORDS: usize = 3;

/// Words as their hashes.
type Words = BTreeSet<u64>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RestoredLines {
    lines: Vec<Words>,
    /// The words that only the attempt had in their place.
    tried_words: Words,
}

impl RestoredLines {
    pub fn of(files: &[FileDiff]) -> Self {
        let restored = files.iter().flat_map(FileDiff::added).take(MAX_LINES + 1);
        let mut lines: Vec<Words> = restored.map(words_of).collect();
        let tried = files.iter().flat_map(FileDiff::removed).take(MAX_LINES);
        let mut tried_words: Words = tried.flat_map(words_of).collect();
        tried_words.retain(|word| lines.iter().all(|line| !line.contains(word)));
        // If only a number differed, an edited line does not show which way it went.
        if lines.len() > MAX_LINES || tried_words.is_empty() {
            return Self::default();
        }
        lines.retain(|line| line.len() >= MIN_WORDS);
        Self { lines, tried_words }
    }

    /// Whether a text has one of the lines, perhaps with further words, but none of the attempt's.
    pub fn survive_in(&self, text: &str) -> bool {
        if self.lines.is_empty() {
            return false;
        }
        text.lines().map(words_of).any(|words| {
            words.is_disjoint(&self.tried_words)
                && self.lines.iter().any(|line| line.is_subset(&words))
        })
    }
}

fn words_of(line: &str) -> Words {
    let words = identifiers(line).filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
    words.map(fast_hash).collect()
}
