//! Telling routine from what was said once.
//!
//! A rule is said once, and routine again and again with other names and numbers. This holds in
//! every language.

use rustc_hash::{FxHashMap, FxHashSet};

use super::reading::Reading;
use crate::text;

pub struct Routine {
    /// How many pins have each pair of words, and each frame.
    pin_counts: FxHashMap<u64, u32>,
}

/// The hashes by which two sentences can be alike.
struct Shape {
    /// Each two words in a row.
    pairs: Vec<u64>,
    /// The number of words with the first two, and with the first and the last.
    frames: [u64; 2],
}

impl Routine {
    pub fn of<'a>(readings: impl Iterator<Item = &'a Reading>) -> Self {
        let mut pin_counts = FxHashMap::default();
        for reading in readings {
            let mut hashes = FxHashSet::default();
            for sentence in reading.sentences() {
                let shape = Shape::of(sentence.text);
                hashes.extend(shape.pairs);
                hashes.extend(shape.frames);
            }
            for hash in hashes {
                *pin_counts.entry(hash).or_default() += 1;
            }
        }
        Self { pin_counts }
    }

    /// About how many pins have a sentence like this one, which is in one of them.
    fn alike_count(&self, sentence: &str) -> u32 {
        let shape = Shape::of(sentence);
        let mut counts: Vec<u32> = shape
            .pairs
            .iter()
            .map(|pair| self.pin_counts[pair])
            .collect();
        counts.sort_unstable();
        // A rule such as "never push to main" shares half of its pairs with everyday requests.
        let by_pairs = counts.get(counts.len() / 3).copied().unwrap_or(1);
        let by_frames = shape.frames.map(|frame| self.pin_counts[&frame]);
        by_pairs.max(by_frames[0]).max(by_frames[1])
    }

    /// How many points a sentence loses for being one of many.
    pub fn penalty(&self, sentence: &str) -> i32 {
        match self.alike_count(sentence) {
            0..4 => 0,
            4..8 => 6,
            8..20 => 14,
            20..40 => 24,
            _ => 32,
        }
    }

    /// Whether it begins as many others do.
    pub fn has_common_opening(&self, sentence: &str) -> bool {
        const MIN_COMMON_COUNT: u32 = 16;
        let opening = Shape::of(sentence).pairs.first().copied();
        opening.is_some_and(|pair| self.pin_counts[&pair] >= MIN_COMMON_COUNT)
    }

    pub fn has(&self, sentence: &str) -> bool {
        const MIN_ROUTINE_COUNT: u32 = 8;
        self.alike_count(sentence) >= MIN_ROUTINE_COUNT
    }
}

impl Shape {
    fn of(sentence: &str) -> Self {
        let mut words = Vec::new();
        for word in sentence.to_lowercase().split_whitespace() {
            // Numbers differ from one piece of routine to the next.
            let letters: String = word
                .chars()
                .filter(|letter| letter.is_alphabetic())
                .collect();
            words.push(text::fast_hash(letters));
        }
        let mut pairs = Vec::new();
        let mut previous = 0_u64;
        for &word in &words {
            pairs.push(previous.rotate_left(1) ^ word);
            previous = word;
        }
        let opening =
            words.first().copied().unwrap_or_default().rotate_left(2) ^ words.len() as u64;
        let second = words.get(1).copied().unwrap_or_default();
        let frames = [
            opening ^ second.rotate_left(3),
            opening ^ previous.rotate_left(4),
        ];
        Self { pairs, frames }
    }
}
