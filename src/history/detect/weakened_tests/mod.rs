//! Finding the commits after which behaviour that still exists is checked less.

pub mod assertions;
mod commit;
mod lines;
mod strictness;

use std::collections::HashSet;

use self::assertions::{contains_any, is_check};
use self::commit::{FileHunk, TestCommit};
use self::lines::{are_alike, checks, code, comment_text};
use self::strictness::Strictness;
use super::message;
use crate::git::{FileDiff, Hunk};
use crate::history::facts::hashes::line_hash;
use crate::history::facts::{Weakening, WeakeningKind};
use crate::paths::file_kind::FileKind;
use crate::text::quote;

const MAX_REPORTED_FILES: usize = 10;
const MAX_TEXT_BYTES: usize = 160;
/// Changing more test lines than this is a rewrite, in which old and new checks cannot be paired.
const MAX_COMPARED_LINES: usize = 600;
/// A removed feature explains the loss of at most this many checks for each of its lines.
const MAX_CHECKS_PER_PROGRAM_LINE: usize = 5;
/// A program may lose this many lines, plus half as many as its tests do, and still be the same.
const SMALL_PROGRAM_LOSS: usize = 8;
/// Tests are mostly removed if this many lines go for each that comes.
const REMOVED_PER_ADDED_LINE: usize = 4;
/// How many added lines are mere set-up: for each added check, and besides. More are new tests.
const LINES_PER_NEW_CHECK: usize = 3;
const SPARE_NEW_LINES: usize = 2;

/// A subject with one of these gives another reason for tests to go.
const TIDYING_STEMS: &[&str] = &[
    "duplicat",
    "dup",
    "redundant",
    "obsolete",
    "outdated",
    "unused",
    "unneeded",
    "unnecessary",
    "old",
    "dead",
    "move",
    "moving",
    "merge",
    "deprecat",
    "consolidat",
    "revert",
];
/// `longer` is that of "no longer".
const REMOVING_STEMS: &[&str] = &["remov", "drop", "delet", "longer"];
const TESTING_STEMS: &[&str] = &["test", "assert", "spec"];
/// Comparisons with nothing. To replace one with `is_empty()` loses no precision.
const EMPTINESS_CHECKS: &[&str] = &["== 0", ", 0)", "[]", "== \"\""];

/// A check that is weaker than it was, or gone.
#[derive(Clone, Copy)]
struct LostCheck<'a> {
    file: &'a FileDiff,
    line: &'a str,
}

/// At most one weakening for each file. `kinds` has the kind of each of `files`.
pub fn find(files: &[FileDiff], kinds: &[FileKind], subject: &str) -> Vec<Weakening> {
    let Some(commit) = TestCommit::new(files, kinds) else {
        return Vec::new();
    };
    // The surest kind comes first, as a file keeps the first kind that is found in it.
    let mut found = Vec::new();
    report(
        &mut found,
        WeakeningKind::CommentedOut,
        commented_out(&commit),
    );
    if !is_rewrite(&commit) {
        report(&mut found, WeakeningKind::Loosened, loosened(&commit));
        if !explains_dropping(subject, &commit) {
            report(&mut found, WeakeningKind::Dropped, dropped(&commit));
        }
    }
    found.truncate(MAX_REPORTED_FILES);
    found
}

fn report(found: &mut Vec<Weakening>, kind: WeakeningKind, lost: Vec<LostCheck<'_>>) {
    for LostCheck { file, line } in lost {
        match found.iter_mut().find(|known| known.file == file.path) {
            Some(known) if known.kind == kind => known.count += 1,
            Some(_) => {}
            None => found.push(Weakening {
                file: file.path.clone(),
                kind,
                text: quote::excerpt(line.trim(), MAX_TEXT_BYTES),
                count: 1,
            }),
        }
    }
}

fn is_rewrite(commit: &TestCommit<'_>) -> bool {
    let changed_lines: usize = commit
        .test_hunks
        .iter()
        .map(|test| test.hunk.added.lines().count() + test.hunk.removed.lines().count())
        .sum();
    changed_lines > MAX_COMPARED_LINES
}

/// Whether the subject gives an innocent reason for checks to go.
fn explains_dropping(subject: &str, commit: &TestCommit<'_>) -> bool {
    let removes_feature = commit.removed_program_lines > 0
        && message::has_stem(subject, REMOVING_STEMS)
        && !message::has_stem(subject, TESTING_STEMS);
    let tidies = message::has_stem(subject, TIDYING_STEMS) && !message::is_fix(subject);
    removes_feature || tidies
}

/// Leaves out the checks of the files whose tests went together with their feature.
fn of_remaining_features<'a>(
    commit: &TestCommit<'a>,
    lost: &[LostCheck<'a>],
) -> Vec<LostCheck<'a>> {
    lost.chunk_by(|a, b| a.file.path == b.file.path)
        .filter(|of_one_file| !commit.tested_removed_code(of_one_file[0].file))
        .flatten()
        .copied()
        .collect()
}

/// Checks that are now in comments.
fn commented_out<'a>(commit: &TestCommit<'a>) -> Vec<LostCheck<'a>> {
    let new_comments: HashSet<u64> = commit
        .test_hunks
        .iter()
        .flat_map(|test| test.hunk.added.lines())
        .filter_map(comment_text)
        .map(|text| line_hash(text.trim_end_matches("*/")))
        .collect();
    let mut lost = Vec::new();
    for &FileHunk { file, hunk } in &commit.test_hunks {
        for line in commit.lost_checks(hunk) {
            if new_comments.contains(&line_hash(line)) {
                lost.push(LostCheck { file, line });
            }
        }
    }
    // A block comment around tests shows in the diff only as its two ends.
    for (start, end) in commit
        .test_hunks
        .iter()
        .zip(commit.test_hunks.iter().skip(1))
    {
        if start.file.path == end.file.path
            && only_adds(start.hunk, "/*")
            && only_adds(end.hunk, "*/")
        {
            lost.push(LostCheck {
                file: start.file,
                line: "/* … */",
            });
        }
    }
    // If far more checks than source lines went, a removed feature does not explain it.
    if lost.len() > MAX_CHECKS_PER_PROGRAM_LINE * commit.removed_program_lines {
        return lost;
    }
    of_remaining_features(commit, &lost)
}

fn only_adds(hunk: &Hunk, text: &str) -> bool {
    hunk.removed.trim().is_empty() && hunk.added.trim() == text
}

/// Checks that gave way to less strict ones.
fn loosened<'a>(commit: &TestCommit<'a>) -> Vec<LostCheck<'a>> {
    let mut lost = Vec::new();
    for &FileHunk { file, hunk } in &commit.test_hunks {
        let new_checks: Vec<&str> = checks(&hunk.added).collect();
        let old_checks = commit
            .lost_checks(hunk)
            .map(|line| LostCheck { file, line });
        if can_no_longer_fail(hunk, &new_checks) {
            return old_checks.collect();
        }
        // With more or fewer checks than before, several may together say what one said.
        if new_checks.len() == checks(&hunk.removed).count() {
            lost.extend(old_checks.filter(|old| has_only_looser_successors(old.line, &new_checks)));
        }
    }
    of_remaining_features(commit, &lost)
}

/// Whether an error is now built but never raised, or a failure only logged.
fn can_no_longer_fail(hunk: &Hunk, new_checks: &[&str]) -> bool {
    code(&hunk.added).map(str::trim_start).any(|line| {
        line.starts_with("AssertionError(") || (new_checks.is_empty() && line.starts_with("t.Log"))
    })
}

fn has_only_looser_successors(old: &str, new_checks: &[&str]) -> bool {
    let mut successors = new_checks
        .iter()
        .filter(|new| are_alike(old, new) || Strictness::of(new) == Some(Strictness::Empty))
        .peekable();
    successors.peek().is_some() && successors.all(|new| is_looser(old, new))
}

fn is_looser(old: &str, new: &str) -> bool {
    if contains_any(old, EMPTINESS_CHECKS) {
        return false;
    }
    let Some((before, after)) = Strictness::of(old).zip(Strictness::of(new)) else {
        return false;
    };
    // The steps between the middle levels are too uncertain to report.
    let is_clear_step =
        after == Strictness::Empty || (before == Strictness::Exact && are_alike(old, new));
    after < before && is_clear_step
}

/// Checks that went with nothing in their place.
fn dropped<'a>(commit: &TestCommit<'a>) -> Vec<LostCheck<'a>> {
    let hunks = &commit.test_hunks;
    let removed_count = hunks
        .iter()
        .flat_map(|test| code(&test.hunk.removed))
        .count();
    // A program that changes a lot may have changed what the tests were about, under other names.
    if commit.removed_program_lines > SMALL_PROGRAM_LOSS + removed_count / 2 {
        return Vec::new();
    }
    let added_count = hunks.iter().flat_map(|test| code(&test.hunk.added)).count();
    let new_checks: Vec<&str> = hunks
        .iter()
        .flat_map(|test| checks(&test.hunk.added))
        .collect();
    let is_mostly_removal = REMOVED_PER_ADDED_LINE * added_count <= removed_count;
    let adds_little = added_count <= SPARE_NEW_LINES + LINES_PER_NEW_CHECK * new_checks.len();

    let mut lost = Vec::new();
    for &FileHunk { file, hunk } in hunks {
        let removes_only_checks = code(&hunk.removed).all(is_check);
        let is_removal = is_mostly_removal || (removes_only_checks && adds_little);
        if !is_removal || adds_real_code(hunk) || !has_fewer_checks(file) {
            continue;
        }
        for line in commit.lost_checks(hunk) {
            if !new_checks.iter().any(|new| are_alike(line, new)) {
                lost.push(LostCheck { file, line });
            }
        }
    }
    of_remaining_features(commit, &lost)
}

/// `pass` and `return` only fill the place of what was removed.
fn adds_real_code(hunk: &Hunk) -> bool {
    code(&hunk.added).any(|line| !matches!(line.trim(), "pass" | "return"))
}

fn has_fewer_checks(file: &FileDiff) -> bool {
    let added = file.added().filter(|line| is_check(line)).count();
    let removed = file.removed().filter(|line| is_check(line)).count();
    added < removed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_step_down_is_looser() {
        let cases = [
            ("assert total == 3", "assert total > 0", true),
            ("assert total > 0", "assert True", true),
            ("assert total > 0", "assert total", false),
            ("assert total == 3", "assert total == 4", false),
            ("assert total == 3", "assert count > 0", false),
            (
                "assert_eq!(names.len(), 0);",
                "assert!(names.is_empty());",
                false,
            ),
        ];
        for (old, new, expected) in cases {
            assert_eq!(is_looser(old, new), expected, "{old}, {new}");
        }
    }
}
