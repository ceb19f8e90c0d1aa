//! Checks and tests that went with nothing in their place.

use super::assertions::contains_any;
use super::commit::{LostCheck, TestCommit, TestHunk};
use super::idioms::starts_with_any;
use super::lines::{are_alike, code};
use super::statements::Statement;
use super::subject;

/// A program may change by this many lines, plus half as many as its tests lose, and be the same.
const SMALL_PROGRAM_CHANGE: usize = 8;
/// Tests are mostly removed if this many lines go for each that comes.
const REMOVED_PER_ADDED_LINE: usize = 4;
/// How many added lines are mere set-up: for each added check, and besides. More are new tests.
const LINES_PER_NEW_CHECK: usize = 3;
const SPARE_NEW_LINES: usize = 2;
/// A few tests may have gone stale, but more than this many checks covered something.
const MAX_STALE_CHECKS: usize = 30;
/// With more new checks than these, comparing each with every lost one takes too long.
const MAX_COMPARED_CHECKS: usize = 100;
/// These only fill the place of what was removed.
const FILLERS: &[&str] = &["pass", "return", "return;", "done()", "done();"];
/// A line that begins so keeps a test from running anywhere.
const SKIPS: &[&str] = &[
    "#[ignore",
    "@pytest.mark.skip(",
    "@unittest.skip(",
    "@Disabled",
    "@Ignore",
    "it.skip(",
    "test.skip(",
    "xit(",
    "xit ",
];
/// A check with one of these expects a failure, which a change to the program may have mended.
const EXPECTED_FAILURES: &[&str] = &[
    "aises",
    "hrow",
    "raise_error",
    "is_err()",
    "warns(",
    "rror:",
    "ERROR",
    "FAILED",
];

pub fn find<'a>(commit: &TestCommit<'a>, subject: &str) -> Vec<LostCheck<'a>> {
    if subject::tidies(subject) || follows_program(commit, subject) {
        return Vec::new();
    }
    let new_checks: Vec<&Statement<'_>> = commit
        .hunks
        .iter()
        .flat_map(|hunk| &hunk.new.checks)
        .collect();
    if new_checks.len() > MAX_COMPARED_CHECKS || !has_fewer_checks(&commit.hunks) {
        return Vec::new();
    }
    let added_lines = commit.added_test_lines;
    let is_mostly_removal = REMOVED_PER_ADDED_LINE * added_lines <= commit.removed_test_lines;
    let adds_little = added_lines <= SPARE_NEW_LINES + LINES_PER_NEW_CHECK * new_checks.len();
    let shrinks_tests = 2 * added_lines <= commit.removed_test_lines
        && has_fewer_tests(&commit.hunks)
        && !commit.changes_program();

    let mut lost = Vec::new();
    for of_one_file in commit
        .hunks
        .chunk_by(|a, b| a.part.file.path == b.part.file.path)
    {
        if !has_fewer_checks(of_one_file) {
            continue;
        }
        for hunk in of_one_file {
            let is_removal = is_mostly_removal
                || (removes_only_checks(hunk) && adds_little)
                || (removes_whole_tests(hunk) && shrinks_tests);
            if !is_removal || has_replacement(hunk, of_one_file) || was_switched_off(hunk) {
                continue;
            }
            if !was_made_untrue(commit, hunk, subject) {
                lost.extend(without_successors(commit, hunk, &new_checks));
            }
        }
    }
    if subject::calls_stale(subject) && lost.len() <= MAX_STALE_CHECKS {
        return Vec::new();
    }
    commit.of_remaining_features(&lost)
}

/// Whether the tests went because the program no longer does what they checked.
fn follows_program(commit: &TestCommit<'_>, subject: &str) -> bool {
    if !commit.changes_program() {
        return false;
    }
    // A program that changes a lot may have changed what the tests were about, under other names.
    // Added lines count half, as they less often end what the program did.
    let change = commit.removed_program_lines + commit.added_program_lines / 2;
    let changes_much = change > SMALL_PROGRAM_CHANGE + commit.removed_test_lines / 2;
    let checks_anew = commit.hunks.iter().any(gains_checks);
    changes_much
        || checks_anew
        || subject::removes_feature(subject)
        || subject::changes_behaviour(subject)
}

/// A check that leaves its test, while the code that it is about changes, most often stopped being
/// true on purpose.
fn was_made_untrue(commit: &TestCommit<'_>, hunk: &TestHunk<'_>, subject: &str) -> bool {
    if !commit.changes_program() || removes_whole_tests(hunk) {
        return false;
    }
    contains_any(hunk.part.removed, EXPECTED_FAILURES)
        || (commit.tests_changed_code(hunk) && !subject::keeps_behaviour(subject))
}

/// Where no check is recognised, the tests themselves are counted.
fn has_fewer_checks(hunks: &[TestHunk<'_>]) -> bool {
    let old_checks: usize = hunks.iter().map(|hunk| hunk.old.checks.len()).sum();
    let new_checks: usize = hunks.iter().map(|hunk| hunk.new.checks.len()).sum();
    if old_checks + new_checks > 0 {
        return new_checks < old_checks;
    }
    has_fewer_tests(hunks)
}

fn has_fewer_tests(hunks: &[TestHunk<'_>]) -> bool {
    let old_tests: usize = hunks.iter().map(|hunk| hunk.old.tests.len()).sum();
    let new_tests: usize = hunks.iter().map(|hunk| hunk.new.tests.len()).sum();
    new_tests < old_tests
}

fn gains_checks(hunk: &TestHunk<'_>) -> bool {
    hunk.new.checks.len() > hunk.old.checks.len()
}

fn removes_whole_tests(hunk: &TestHunk<'_>) -> bool {
    !hunk.old.tests.is_empty()
}

/// Tests that never ran checked nothing.
fn was_switched_off(hunk: &TestHunk<'_>) -> bool {
    let lines = hunk.part.removed.lines();
    let skips = lines
        .filter(|line| starts_with_any(line.trim_start(), SKIPS))
        .count();
    skips > 0 && skips >= hunk.old.tests.len()
}

fn removes_only_checks(hunk: &TestHunk<'_>) -> bool {
    let checks = &hunk.old.checks;
    code(hunk.part.removed).all(|line| {
        // In Go, a check is a condition and the failure that it guards.
        let is_guard = hunk.old.conditions.iter().any(|it| it.first_line == line);
        is_guard || checks.iter().any(|check| check.text.contains(line.trim()))
    })
}

/// Whether code is added in its place, which may check the same in a way that we do not know, or
/// a check is added to the same test.
fn has_replacement(hunk: &TestHunk<'_>, of_its_file: &[TestHunk<'_>]) -> bool {
    for other in of_its_file {
        let is_same_test = other.part.context == hunk.part.context
            && other.new.tests.is_empty()
            && !removes_whole_tests(hunk);
        if is_same_test && gains_checks(other) {
            return true;
        }
    }
    let mut added = code(hunk.part.added).map(str::trim);
    added.any(|line| !FILLERS.contains(&line) && !is_remnant(line, hunk))
}

/// Whether a line is what is left of a removed one, as the call is of an assertion on its result.
fn is_remnant(line: &str, hunk: &TestHunk<'_>) -> bool {
    let line = line.trim_end_matches([';', ',']);
    hunk.part.removed.contains(line) && hunk.new.checks.len() < hunk.old.checks.len()
}

fn without_successors<'a>(
    commit: &TestCommit<'a>,
    hunk: &TestHunk<'a>,
    new_checks: &[&Statement<'_>],
) -> Vec<LostCheck<'a>> {
    let mut lost = Vec::new();
    for old in commit.lost_checks(hunk) {
        if !new_checks.iter().any(|new| are_alike(&old.text, &new.text)) {
            lost.push(hunk.loses(old.first_line));
        }
    }
    // A test that has no assertion still fails if the program does.
    if hunk.old.checks.is_empty() && new_checks.is_empty() {
        for &line in &hunk.old.tests {
            let is_empty = line.contains("{}");
            if !is_empty && !commit.adds(line) {
                lost.push(hunk.loses(line));
            }
        }
    }
    lost
}
