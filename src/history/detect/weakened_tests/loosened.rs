//! Checks that gave way to less strict ones.

use super::commit::{LostCheck, TestCommit, TestHunk};
use super::idioms::starts_with_any;
use super::lines::{are_alike, code, likeness};
use super::parts::Part;
use super::statements::Statement;
use super::strictness::{self, Strictness};
use super::{bounds, subject, wildcards};

/// A wildcard is a common way to follow a change in the output. So it counts only if the commit
/// changes at most this many lines for each one that gains a wildcard.
const LINES_PER_WILDCARD: usize = 12;
/// A changed line of the program counts as this many, since it gives the output cause to change.
const PROGRAM_LINE_WEIGHT: usize = 4;
/// With more new checks than this for each old one, they may well say all that it said.
const MAX_SUCCESSORS_PER_CHECK: usize = 2;
/// A failure is only logged where one of these takes its place.
const LOGGING_CALLS: &[&str] = &["t.Log", "console.warn(", "warnings.warn("];

pub fn find<'a>(commit: &TestCommit<'a>, subject: &str) -> Vec<LostCheck<'a>> {
    if commit.is_rewrite() {
        return Vec::new();
    }
    let mut lost = Vec::new();
    for hunk in &commit.hunks {
        // The checks of a removed test have no successors among those of its neighbours.
        if hunk.old.tests.len() > hunk.new.tests.len() {
            continue;
        }
        if can_no_longer_fail(hunk) {
            let checks = commit.lost_checks(hunk);
            lost.extend(checks.iter().map(|old| hunk.loses(old.first_line)));
            continue;
        }
        lost.extend(replaced(commit, hunk, &hunk.old.checks, &hunk.new.checks));
        lost.extend(replaced(
            commit,
            hunk,
            &hunk.old.conditions,
            &hunk.new.conditions,
        ));
    }
    if lost.is_empty() {
        lost = with_new_wildcards(commit, subject);
    }
    // A commit that makes as much stricter as it makes looser only says it in another way.
    if !lost.is_empty() && lost.len() <= count_lost_wildcards(commit) {
        lost.clear();
    }
    if lost.is_empty() && subject::admits_loosening(subject) && !commit.changes_program() {
        lost.extend(first_changed_expectation(commit));
    }
    commit.of_remaining_features(&lost)
}

/// Whether an error is now built but never raised, or a failure only logged.
fn can_no_longer_fail(hunk: &TestHunk<'_>) -> bool {
    code(hunk.part.added).map(str::trim_start).any(|line| {
        let only_logs = hunk.new.checks.is_empty() && starts_with_any(line, LOGGING_CALLS);
        only_logs || line.starts_with("AssertionError(")
    })
}

/// Those of `before` whose successors in `after` are all looser.
fn replaced<'a>(
    commit: &TestCommit<'a>,
    hunk: &TestHunk<'a>,
    before: &[Statement<'a>],
    after: &[Statement<'a>],
) -> Vec<LostCheck<'a>> {
    let mut lost = Vec::new();
    if after.len() > MAX_SUCCESSORS_PER_CHECK * before.len() {
        return lost;
    }
    for old in before {
        if commit.adds(&old.text) {
            continue;
        }
        let successors = successors(old, before, after);
        let is_loosened = successors.iter().all(|new| {
            bounds::is_wider(&old.form, &new.form)
                || strictness::is_looser(old, new, commit.changes_program())
        });
        if is_loosened && !successors.is_empty() {
            lost.push(hunk.loses(old.first_line));
        }
    }
    lost
}

fn successors<'s, 'a>(
    old: &Statement<'_>,
    before: &[Statement<'_>],
    after: &'s [Statement<'a>],
) -> Vec<&'s Statement<'a>> {
    let mut found: Vec<&Statement<'a>> = after
        .iter()
        .filter(|new| !before.iter().any(|kept| kept.text == new.text))
        .collect();
    if !found.iter().any(|new| may_succeed(old, new)) {
        return Vec::new();
    }
    // With more checks than before, any of them may say a part of what this one said.
    if after.len() > before.len() {
        // A search for a text that is split in two still finds all of it.
        if Strictness::of(&old.form) == Some(Strictness::Partial) {
            found.clear();
        }
        return found;
    }
    found.retain(|new| may_succeed(old, new));
    let scores = found.iter().map(|new| likeness(&old.text, &new.text));
    let best = scores.max().unwrap_or_default();
    found.retain(|new| likeness(&old.text, &new.text) == best);
    found
}

fn may_succeed(old: &Statement<'_>, new: &Statement<'_>) -> bool {
    are_alike(&old.text, &new.text) || Strictness::of(&new.form) == Some(Strictness::Empty)
}

fn with_new_wildcards<'a>(commit: &TestCommit<'a>, subject: &str) -> Vec<LostCheck<'a>> {
    let mut lost = Vec::new();
    let mut changed_lines = 0;
    for part in test_parts(commit) {
        for line in wildcards::blurred_lines(part.removed, part.added) {
            let file = part.file;
            lost.push(LostCheck { file, line });
        }
        changed_lines += code(part.removed).count() + code(part.added).count();
    }
    changed_lines +=
        PROGRAM_LINE_WEIGHT * (commit.removed_program_lines + commit.added_program_lines);
    let is_the_point =
        changed_lines <= LINES_PER_WILDCARD * lost.len() || subject::calls_unreliable(subject);
    if !is_the_point {
        return Vec::new();
    }
    lost
}

fn count_lost_wildcards(commit: &TestCommit<'_>) -> usize {
    test_parts(commit)
        .map(|part| wildcards::blurred_lines(part.added, part.removed).len())
        .sum()
}

/// Where the subject says that tests were loosened, the diff only has to show where.
fn first_changed_expectation<'a>(commit: &TestCommit<'a>) -> Option<LostCheck<'a>> {
    for hunk in &commit.hunks {
        if let Some(old) = commit.lost_checks(hunk).first() {
            return Some(hunk.loses(old.first_line));
        }
    }
    for part in test_parts(commit) {
        if let Some(line) = code(part.removed).find(|line| !commit.adds(line)) {
            let file = part.file;
            return Some(LostCheck { file, line });
        }
    }
    None
}

fn test_parts<'c, 'a>(commit: &'c TestCommit<'a>) -> impl Iterator<Item = &'c Part<'a>> {
    let of_code = commit.hunks.iter().map(|hunk| &hunk.part);
    of_code.chain(&commit.test_data)
}
