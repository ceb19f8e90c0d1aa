//! The terms by which a search finds a commit: those of its message, its paths and its code.

use std::cmp::Reverse;

use super::differences::{CodeWords, Counted, net_counts};
use crate::git::FileDiff;
use crate::history::facts::hashes::{PackedHashes, WeightedHash};
use crate::text::terms;

/// What one occurrence counts. The subject says best what a commit is about.
const SUBJECT_WEIGHT: i32 = 5;
const BODY_WEIGHT: i32 = 2;
const CODE_WEIGHT: i32 = 2;
/// Without these limits, a sweeping commit would match every search.
const MAX_PATHS: usize = 12;
const MAX_CODE_WORDS: usize = 60;
/// A longer identifier is more specific, up to this length.
const MAX_SPECIFIC_BYTES: usize = 12;

/// The bytes of a [`PackedHashes`] of the terms.
pub fn pack(subject: &str, body: &str, files: &[FileDiff], code_words: CodeWords<'_>) -> Vec<u8> {
    let mut occurrences = Vec::new();
    for term in terms::terms(subject) {
        occurrences.push(Counted::new(term, SUBJECT_WEIGHT));
    }
    for line in body.lines() {
        // Trailers such as `Signed-off-by:` name people, and say nothing of the change.
        if line.contains("-by: ") {
            continue;
        }
        for term in terms::terms(line) {
            occurrences.push(Counted::new(term, BODY_WEIGHT));
        }
    }
    for term in code_terms(files, code_words) {
        occurrences.push(Counted::new(term, CODE_WEIGHT));
    }
    let weighted = net_counts(occurrences)
        .into_iter()
        .map(|term| WeightedHash::new(term.value, term.count.unsigned_abs()));
    PackedHashes::pack(weighted.collect(), usize::MAX)
}

/// The terms of the first paths and of the identifiers that changed most, each once.
fn code_terms(files: &[FileDiff], code_words: CodeWords<'_>) -> Vec<u64> {
    let mut ranked: Vec<(&str, u32)> = code_words.into_iter().collect();
    ranked.sort_unstable_by_key(|&(word, score)| {
        let importance = score as usize * word.len().min(MAX_SPECIFIC_BYTES);
        (Reverse(importance), word)
    });
    let mut found = Vec::new();
    for file in files.iter().take(MAX_PATHS) {
        terms::add_terms(without_extension(&file.path), &mut found);
    }
    for (word, _) in ranked.into_iter().take(MAX_CODE_WORDS) {
        terms::add_terms(word, &mut found);
    }
    found.sort_unstable();
    found.dedup();
    found
}

fn without_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((stem, _)) => stem,
        None => path,
    }
}
