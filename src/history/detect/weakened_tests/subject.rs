//! What a commit's subject says about the checks that it takes away.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::assertions::{contains_any, matcher};
use crate::history::detect::message::{has_stem, is_fix};

/// The same is checked elsewhere, or the tests were never meant to stay.
const TIDYING_STEMS: &[&str] = &[
    "duplicat",
    "dup",
    "dedup",
    "redundant",
    "move",
    "moving",
    "migrat",
    "merge",
    "combin",
    "consolidat",
    "generali",
    "parametri",
    "parameteri",
    "rework",
    "rewrit",
    "revert",
];
/// The tests had stopped checking anything that matters.
const STALE_STEMS: &[&str] = &[
    "obsolete",
    "outdated",
    "unused",
    "unneeded",
    "unnecessary",
    "useless",
    "old",
    "dead",
    "stabili",
    "deprecat",
];
/// `longer` is that of "no longer".
const REMOVING_STEMS: &[&str] = &["remov", "drop", "delet", "longer", "deprecat", "disallow"];
const REFACTORING_STEMS: &[&str] = &["refactor", "simplif", "cleanup", "optimi"];
const TESTING_STEMS: &[&str] = &["test", "assert", "spec"];
const DOCUMENTING_STEMS: &[&str] = &["doc", "example", "licen", "header"];
/// Without their first letters, so that they match at the start of a subject too.
const LOOSENING_PHRASES: &[&str] = &[
    "elax",
    "oosen",
    "eaken",
    "enient",
    "olerant",
    "olerate",
    "ess strict",
    "ess brittle",
    "ess specific",
    "ess precise",
];
const UNRELIABLE_STEMS: &[&str] = &["flak", "spurious", "intermittent"];

static LOOSENING: LazyLock<AhoCorasick> = LazyLock::new(|| matcher(LOOSENING_PHRASES));

pub fn tidies(subject: &str) -> bool {
    has_stem(subject, TIDYING_STEMS) && !is_fix(subject)
}

pub fn calls_stale(subject: &str) -> bool {
    has_stem(subject, STALE_STEMS) && !is_fix(subject)
}

pub fn removes_feature(subject: &str) -> bool {
    has_stem(subject, REMOVING_STEMS) && !is_about_tests(subject)
}

/// Whether it announces that the program is meant to behave otherwise.
pub fn changes_behaviour(subject: &str) -> bool {
    subject.starts_with("feat") || contains_any(subject, &["!:", "BREAKING"])
}

/// Whether it says that the program is meant to behave as before.
pub fn keeps_behaviour(subject: &str) -> bool {
    has_stem(subject, REFACTORING_STEMS) || is_about_tests(subject)
}

pub fn is_about_tests(subject: &str) -> bool {
    has_stem(subject, TESTING_STEMS)
}

pub fn is_about_docs(subject: &str) -> bool {
    has_stem(subject, DOCUMENTING_STEMS) && !is_about_tests(subject)
}

/// This is asked of most commits to tests, so it does not split the subject into words.
pub fn admits_loosening(subject: &str) -> bool {
    LOOSENING.is_match(subject) && !tidies(subject)
}

pub fn calls_unreliable(subject: &str) -> bool {
    has_stem(subject, UNRELIABLE_STEMS)
}
