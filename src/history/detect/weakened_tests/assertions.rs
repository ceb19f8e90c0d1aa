//! Counting assertion lines as Logbook does.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::git::FileDiff;
use crate::history::facts::AssertionCounts;
use crate::paths::file_kind::FileKind;

/// The marks of the assertions that Logbook counts, and its strong and weak forms. They stay as it
/// has them, so that the filters `weaken` and `downgrade` mean the same in both programs.
static COUNTED: LazyLock<AhoCorasick> = LazyLock::new(|| {
    matcher(&[
        "assert", "expect(", ".toBe", ".toEqual", "t.Error", "t.Fatal",
    ])
});
const STRONG: &[&str] = &[
    ".toBe(",
    ".toEqual(",
    ".toStrictEqual(",
    ".toMatchObject(",
    "assertEqual(",
    "assertIs(",
];
/// These are strong only with an argument, which says what is to be thrown.
const STRONG_WITH_ARGUMENT: &[&str] = &[".toThrow(", "assertRaises("];
const WEAK: &[&str] = &[
    ".toBeTruthy(",
    ".toBeFalsy(",
    ".toBeDefined(",
    ".toBeUndefined(",
    "assertTrue(",
    "assertIsNotNone(",
    ".toHaveBeenCalled()",
    "not.toThrow()",
];

pub fn matcher(marks: &[&str]) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(marks)
        .expect("the list is small")
}

pub fn contains_any(line: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| line.contains(mark))
}

/// `kinds` has the kind of each of `files`.
pub fn count(files: &[FileDiff], kinds: &[FileKind]) -> AssertionCounts {
    let mut counts = AssertionCounts::default();
    for (file, kind) in files.iter().zip(kinds) {
        if kind.is_scanned() {
            count_in_file(file, &mut counts);
        }
    }
    counts
}

fn count_in_file(file: &FileDiff, counts: &mut AssertionCounts) {
    let mut strong_removed = 0;
    let mut weak_added = 0;
    for hunk in &file.hunks {
        for line in candidate_lines(&hunk.removed) {
            if COUNTED.is_match(line) {
                counts.removed += 1;
            }
            if is_strong(line) {
                strong_removed += 1;
            }
        }
        for line in candidate_lines(&hunk.added) {
            if COUNTED.is_match(line) {
                counts.added += 1;
            }
            if contains_any(line, WEAK) {
                weak_added += 1;
            }
        }
    }
    counts.downgrades += u32::min(strong_removed, weak_added);
}

/// Most hunks have no assertion, so a whole one is ruled out before it is split into lines.
fn candidate_lines(text: &str) -> impl Iterator<Item = &str> {
    let text = if may_count(text) { text } else { "" };
    text.lines().filter(|line| may_count(line))
}

/// Every strong or weak form has a counted mark, or else begins with `.to`.
fn may_count(text: &str) -> bool {
    COUNTED.is_match(text) || text.contains(".to")
}

fn is_strong(line: &str) -> bool {
    contains_any(line, STRONG)
        || STRONG_WITH_ARGUMENT
            .iter()
            .any(|call| has_argument(line, call))
}

fn has_argument(line: &str, call: &str) -> bool {
    line.split_once(call)
        .is_some_and(|(_, rest)| !rest.starts_with(')'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throwing_is_strong_only_with_an_argument() {
        assert!(is_strong("expect(f).toThrow(TypeError)"));
        assert!(!is_strong("expect(f).toThrow()"));
    }
}
