//! Finding the commits after which behaviour that still exists is checked less.

pub mod assertions;

use std::collections::HashSet;

use self::assertions::{Strictness, is_check, strictness};
use super::message;
use crate::git::{FileDiff, Hunk, Patch};
use crate::history::facts::{Weakening, WeakeningKind, line_hash};
use crate::paths::file_kind::FileKind;
use crate::text::budget;
use crate::text::terms::{self, identifiers};

const MAX_FINDINGS: usize = 10;
/// A commit that changes more test lines than this is a rewrite, in which only commenting out is recognised.
const REWRITE_LINES: u32 = 600;
/// Subjects that give another reason for tests to go.
const TIDYING: &[&str] = &[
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
const REMOVING: &[&str] = &["remov", "drop", "delet", "longer"];
/// Names that any code may have, so their leaving says nothing.
const COMMON: &[&str] = &[
    "assert",
    "data",
    "err",
    "error",
    "false",
    "get",
    "length",
    "name",
    "new",
    "none",
    "null",
    "path",
    "req",
    "res",
    "result",
    "set",
    "string",
    "test",
    "true",
    "type",
    "undefined",
    "url",
    "val",
    "value",
];

fn uncommented(line: &str) -> Option<&str> {
    let line = line.trim_start();
    ["//", "/*", "* "]
        .iter()
        .find_map(|mark| line.strip_prefix(mark))
        .or(line
            .strip_prefix('#')
            .filter(|rest| !rest.starts_with(['[', '!'])))
}

fn code(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| uncommented(line).is_none() && line.contains(char::is_alphanumeric))
}

fn checks(text: &str) -> impl Iterator<Item = &str> {
    code(text).filter(|line| is_check(line))
}

/// Rust keeps tests in the file of the code.
fn is_test(file: &FileDiff, class: FileKind, hunk: &Hunk) -> bool {
    let is_inline = || {
        hunk.context.contains("mod test")
            || hunk.context.contains("fn test")
            || hunk.removed.trim_start().starts_with("#[test]")
    };
    class == FileKind::Test || (class == FileKind::Src && file.path.ends_with(".rs") && is_inline())
}

/// The names in a check that say what it is about.
fn subjects(line: &str) -> HashSet<&str> {
    let is_about_checking = |word: &str| {
        ["assert", "expect", "should", "to", "self", "equal"]
            .iter()
            .any(|start| {
                word.starts_with(start)
                    && (word.len() == start.len()
                        || *start != "to"
                        || word[2..].starts_with(char::is_uppercase))
            })
    };
    identifiers(line)
        .filter(|word| !is_about_checking(word))
        .collect()
}

fn are_alike(a: &str, b: &str) -> bool {
    let (a, b) = (subjects(a), subjects(b));
    let shared = a.intersection(&b).count();
    shared > 0 && 2 * shared >= a.len().min(b.len())
}

struct Commit<'a> {
    tests: Vec<(&'a FileDiff, &'a Hunk)>,
    /// The names that left the program, in lower case, and how many of its lines did.
    gone: HashSet<String>,
    lines_gone: usize,
    /// The hashes of all added code.
    added: HashSet<u64>,
}

pub fn find(patch: &Patch, classes: &[FileKind], subject: &str) -> Vec<Weakening> {
    let hunks = || {
        patch
            .files
            .iter()
            .zip(classes)
            .flat_map(|(file, class)| file.hunks.iter().map(move |hunk| (file, *class, hunk)))
    };
    let tests: Vec<_> = hunks()
        .filter(|(file, class, hunk)| is_test(file, *class, hunk))
        .map(|(file, _, hunk)| (file, hunk))
        .collect();
    if !tests
        .iter()
        .any(|(_, hunk)| checks(&hunk.removed).next().is_some() || hunk.added.trim() == "/*")
    {
        return Vec::new();
    }
    let program: Vec<_> = hunks()
        .filter(|(file, class, hunk)| *class == FileKind::Src && !is_test(file, *class, hunk))
        .collect();
    let kept: HashSet<&str> = program
        .iter()
        .flat_map(|(.., hunk)| code(&hunk.added))
        .flat_map(identifiers)
        .collect();
    let removed = || program.iter().flat_map(|(.., hunk)| code(&hunk.removed));
    let deleted_files = program
        .iter()
        .filter(|(file, ..)| file.new_blob.is_none())
        .filter_map(|(file, ..)| file.path.rsplit('/').next()?.split('.').next());
    let names: HashSet<&str> = removed()
        .flat_map(identifiers)
        .filter(|name| !kept.contains(name))
        .chain(deleted_files)
        .collect();
    let gone = names
        .into_iter()
        .filter_map(|name| terms::words(name).pop())
        .filter(|name| name.len() > 2 && !COMMON.contains(&name.as_str()));
    let added = hunks()
        .flat_map(|(.., hunk)| code(&hunk.added))
        .map(|line| line_hash(line).0)
        .collect();
    let commit = Commit {
        tests,
        gone: gone.collect(),
        lines_gone: removed().count(),
        added,
    };

    let mut found: Vec<Weakening> = Vec::new();
    let is_rewrite = commit
        .tests
        .iter()
        .map(|(_, hunk)| hunk.added.lines().count() + hunk.removed.lines().count())
        .sum::<usize>()
        > REWRITE_LINES as usize;
    let removes_feature = commit.lines_gone > 0
        && message::has_word(subject, REMOVING)
        && !message::has_word(subject, &["test", "assert", "spec"]);
    let later = [
        (
            WeakeningKind::Loosened,
            (!is_rewrite).then(|| commit.loosened()),
        ),
        (
            WeakeningKind::Dropped,
            (!is_rewrite
                && !removes_feature
                && (message::is_fix(subject) || !message::has_word(subject, TIDYING)))
            .then(|| commit.dropped()),
        ),
    ];
    for (kind, lines) in [(WeakeningKind::CommentedOut, Some(commit.commented_out()))]
        .into_iter()
        .chain(later)
    {
        for (file, line) in lines.unwrap_or_default() {
            match found.iter_mut().find(|old| old.file == file.path) {
                Some(old) => old.count += u32::from(old.kind == kind),
                None => found.push(Weakening {
                    file: file.path.clone(),
                    kind,
                    text: budget::cut(line.trim(), 160).into_owned(),
                    count: 1,
                }),
            }
        }
    }
    found.truncate(MAX_FINDINGS);
    found
}

type Lines<'a> = Vec<(&'a FileDiff, &'a str)>;

impl<'a> Commit<'a> {
    /// Whether the tests that `file` loses speak of something that left the program.
    fn follows_program(&self, file: &FileDiff) -> bool {
        let mut names = file
            .removed()
            .chain([file.path.as_str()])
            .chain(file.hunks.iter().map(|hunk| hunk.context.as_str()))
            .flat_map(identifiers);
        !self.gone.is_empty()
            && names.any(|name| {
                terms::words(name)
                    .iter()
                    .any(|word| self.gone.contains(word))
            })
    }

    fn lost(&self, hunk: &'a Hunk) -> impl Iterator<Item = &'a str> {
        checks(&hunk.removed).filter(|line| !self.added.contains(&line_hash(line).0))
    }

    /// Keeps the lines of the files whose tests did not leave with their feature.
    fn of_what_stays(&self, lines: Lines<'a>) -> Lines<'a> {
        let by_file = lines.chunk_by(|a, b| a.0.path == b.0.path);
        by_file
            .filter(|lines| !self.follows_program(lines[0].0))
            .flatten()
            .copied()
            .collect()
    }

    fn commented_out(&self) -> Lines<'a> {
        let added = self.tests.iter().flat_map(|(_, hunk)| hunk.added.lines());
        let comments: HashSet<u64> = added
            .filter_map(uncommented)
            .map(|line| line_hash(line.trim_end_matches("*/")).0)
            .collect();
        let mut lines: Lines<'a> = self
            .tests
            .iter()
            .flat_map(|(file, hunk)| self.lost(hunk).map(|line| (*file, line)))
            .collect();
        lines.retain(|(_, line)| comments.contains(&line_hash(line).0));
        // A block comment around tests shows only as its two ends.
        let is_only =
            |hunk: &Hunk, mark| hunk.removed.trim().is_empty() && hunk.added.trim() == mark;
        let blocks = self.tests.windows(2).filter(|pair| {
            pair[0].0.path == pair[1].0.path && is_only(pair[0].1, "/*") && is_only(pair[1].1, "*/")
        });
        lines.extend(blocks.map(|pair| (pair[0].0, "/* … */")));
        // So many checks cannot all be about a few lines.
        if lines.len() > 5 * self.lines_gone {
            lines
        } else {
            self.of_what_stays(lines)
        }
    }

    fn loosened(&self) -> Lines<'a> {
        let mut lines = Vec::new();
        for &(file, hunk) in &self.tests {
            let (old, new): (Vec<&str>, Vec<&str>) =
                (self.lost(hunk).collect(), checks(&hunk.added).collect());
            let is_looser = |old: &str, new: &str| match (strictness(old), strictness(new)) {
                // Being empty is as exact as having the length 0.
                _ if ["== 0", ", 0)", "[]", "== \"\""]
                    .iter()
                    .any(|nothing| old.contains(nothing)) =>
                {
                    false
                }
                (Some(was), Some(is)) => {
                    is < was
                        && (is == Strictness::Empty
                            || (was == Strictness::Exact && are_alike(old, new)))
                }
                _ => false,
            };
            if new.len() == checks(&hunk.removed).count() {
                let is_loosened = |old: &&str| {
                    let mut alike = new
                        .iter()
                        .filter(|new| {
                            are_alike(old, new) || strictness(new) == Some(Strictness::Empty)
                        })
                        .peekable();
                    alike.peek().is_some() && alike.all(|new| is_looser(old, new))
                };
                lines.extend(
                    old.iter()
                        .copied()
                        .filter(is_loosened)
                        .map(|line| (file, line)),
                );
            }
            // An error that is built but never raised, or only logged.
            if code(&hunk.added).any(|line| {
                line.trim_start().starts_with("AssertionError(")
                    || (new.is_empty() && line.trim_start().starts_with("t.Log"))
            }) {
                return old.iter().map(|line| (file, *line)).collect();
            }
        }
        self.of_what_stays(lines)
    }

    /// Checks that went with nothing in their place.
    fn dropped(&self) -> Lines<'a> {
        let added: Vec<&str> = self
            .tests
            .iter()
            .flat_map(|(_, hunk)| code(&hunk.added))
            .collect();
        let removed = self
            .tests
            .iter()
            .flat_map(|(_, hunk)| code(&hunk.removed))
            .count();
        let added_checks: Vec<&str> = added
            .iter()
            .copied()
            .filter(|line| is_check(line))
            .collect();
        let is_mostly_removal = 4 * added.len() <= removed;
        // A program that changes a lot may have changed what the tests were about, under other names.
        if self.lines_gone > 8 + removed / 2 {
            return Vec::new();
        }
        let mut lines = Vec::new();
        for &(file, hunk) in &self.tests {
            let is_only_checks = code(&hunk.removed).all(is_check);
            let is_unreplaced =
                code(&hunk.added).all(|line| ["pass", "return"].contains(&line.trim()));
            let is_made_up_for = file.added().filter(|line| is_check(line)).count()
                >= file.removed().filter(|line| is_check(line)).count();
            if !is_made_up_for
                && is_unreplaced
                && (is_mostly_removal
                    || (is_only_checks && added.len() <= 2 + 3 * added_checks.len()))
            {
                lines.extend(
                    self.lost(hunk)
                        .filter(|old| !added_checks.iter().any(|new| are_alike(old, new)))
                        .map(|line| (file, line)),
                );
            }
        }
        self.of_what_stays(lines)
    }
}
