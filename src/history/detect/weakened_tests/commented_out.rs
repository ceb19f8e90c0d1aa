//! Checks and tests that are now in comments.

use std::collections::HashSet;

use super::commit::{LostCheck, TestCommit, TestHunk};
use super::lines::{are_alike, comment_text};
use super::parts::Part;
use super::statements::Statement;
use super::strictness::Strictness;
use super::subject;
use crate::history::facts::hashes::line_hash;
use crate::paths::file_kind::FileKind;
use crate::paths::language::Language;

/// A removed feature explains the loss of at most this many checks for each of its lines.
const MAX_CHECKS_PER_PROGRAM_LINE: usize = 5;
const MIN_CHECKS_IN_REWRITE: usize = 3;
/// A block comment around tests shows in the diff only as its two ends. This stands for the rest.
const UNSEEN_BLOCK: &str = "/* … */";

pub fn find<'a>(commit: &TestCommit<'a>, subject: &str) -> Vec<LostCheck<'a>> {
    let new_comments: HashSet<u64> = commit
        .hunks
        .iter()
        .flat_map(|hunk| hunk.part.added.lines())
        .filter_map(comment_text)
        .map(|text| line_hash(text.trim_end_matches("*/")))
        .collect();
    let mut lost = Vec::new();
    for hunk in &commit.hunks {
        if !hunk
            .part
            .added
            .lines()
            .any(|line| comment_text(line).is_some())
        {
            continue;
        }
        for line in lost_lines(commit, hunk) {
            if new_comments.contains(&line_hash(line)) {
                lost.push(hunk.loses(line));
            }
        }
    }
    if !subject::is_about_docs(subject) {
        for (start, end) in commit.hunks.iter().zip(commit.hunks.iter().skip(1)) {
            if enclose_tests(start, end) {
                lost.push(start.loses(UNSEEN_BLOCK));
            }
        }
    }
    // In a rewrite, a stray comment is a note of how things were done.
    if commit.is_rewrite() && lost.len() < MIN_CHECKS_IN_REWRITE {
        return Vec::new();
    }
    // If far more checks than source lines went, a removed feature does not explain it.
    if lost.len() > MAX_CHECKS_PER_PROGRAM_LINE * commit.removed_program_lines {
        return lost;
    }
    commit.of_remaining_features(&lost)
}

/// The first lines of the checks that a hunk loses, or else of its tests.
fn lost_lines<'a>(commit: &TestCommit<'a>, hunk: &TestHunk<'a>) -> Vec<&'a str> {
    if hunk.old.checks.is_empty() && hunk.new.tests.is_empty() {
        return hunk.old.tests.clone();
    }
    let mut checks = commit.lost_checks(hunk);
    // The old form of a check may be kept as a comment beside the new one.
    if hunk.new.checks.len() >= hunk.old.checks.len() {
        checks.retain(|old| !hunk.new.checks.iter().any(|new| is_new_form(old, new)));
    }
    checks.iter().map(|check| check.first_line).collect()
}

fn is_new_form(old: &Statement<'_>, new: &Statement<'_>) -> bool {
    are_alike(&old.text, &new.text) && Strictness::of(&new.form) >= Strictness::of(&old.form)
}

pub fn opens_block(part: &Part<'_>) -> bool {
    only_adds(part, "/*")
}

fn enclose_tests(start: &TestHunk<'_>, end: &TestHunk<'_>) -> bool {
    let has_block_comments = !matches!(
        start.language,
        Language::Python | Language::Ruby | Language::Shell
    );
    // In a source file, only a test module is surely code. `fn test_` may be in a doc example.
    let is_in_code = FileKind::of(&end.part.file.path) == FileKind::Test
        || end.part.context.contains("mod test");
    has_block_comments
        && is_in_code
        && start.part.file.path == end.part.file.path
        && opens_block(&start.part)
        && only_adds(&end.part, "*/")
        && is_definition(end.part.context)
}

/// Above the first definition of a file, a block holds a licence, imports or an example.
fn is_definition(context: &str) -> bool {
    let context = context.trim();
    let is_import = context.starts_with("use ") || context.starts_with("import ");
    let opens_body = context.contains('{') || context.contains("class ");
    opens_body && !is_import
}

fn only_adds(part: &Part<'_>, text: &str) -> bool {
    part.added.trim() == text && part.removed.trim().is_empty()
}
