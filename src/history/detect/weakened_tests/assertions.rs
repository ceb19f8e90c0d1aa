//! Recognising assertion lines, and counting them as Logbook does.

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

/// The marks of a check in any test framework that we know.
static CHECKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    matcher(&[
        "assert",
        "Assert.",
        "expect(",
        "expect {",
        ".should",
        "should.",
        "require.",
        "t.Error",
        "t.Fatal",
        "pytest.raises",
        "EXPECT_",
        "ASSERT_",
        "REQUIRE(",
        "CHECK(",
        "raise AssertionError",
        ".must_",
        "eqnice!",
        "t.is(",
        "t.deepEqual(",
        "t.true(",
        "verify(",
        " shouldBe",
        ".Should()",
    ])
});
/// A line that begins so imports, declares or quotes something, whatever marks it has.
const NON_CHECK_STARTS: &[&str] = &[
    "import ",
    "from ",
    "use ",
    "def ",
    "class ",
    "fn ",
    "function ",
    "it(",
    "describe(",
    "test(",
    "'",
    "\"",
];
/// These load a module, or are Rust's `Result::expect`.
const LOOKALIKES: &[&str] = &["require('", "require(\"", ".expect(\"", "require.paths"];
const IMPORTS: &[&str] = &["= require(", "should.js"];

fn matcher(marks: &[&str]) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(marks)
        .expect("the list is small")
}

pub fn contains_any(line: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| line.contains(mark))
}

/// Whether a line of a test checks something.
pub fn is_check(line: &str) -> bool {
    let line = line.trim_start();
    if !CHECKS.is_match(line) {
        return false;
    }
    if NON_CHECK_STARTS.iter().any(|start| line.starts_with(start)) || contains_any(line, IMPORTS) {
        return false;
    }
    // HTTP tests in JavaScript chain checks such as `.expect("Content-Type", ..)`, one to a line.
    let is_chained_check = line.starts_with(".expect(");
    is_chained_check || !contains_any(line, LOOKALIKES)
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
    fn checks_are_told_from_lines_that_look_like_them() {
        let cases = [
            ("    assert total == 3", true),
            ("require.NoError(t, err)", true),
            ("  .expect(\"Content-Type\", /json/)", true),
            ("let file = open(path).expect(\"it exists\");", false),
            ("const assert = require('assert')", false),
            ("from helpers import assert_same", false),
            ("it('should.work', () => {", false),
            ("total = 3", false),
        ];
        for (line, expected) in cases {
            assert_eq!(is_check(line), expected, "{line}");
        }
    }

    #[test]
    fn throwing_is_strong_only_with_an_argument() {
        assert!(is_strong("expect(f).toThrow(TypeError)"));
        assert!(!is_strong("expect(f).toThrow()"));
    }
}
