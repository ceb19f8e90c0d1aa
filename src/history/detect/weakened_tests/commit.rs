//! A commit's hunks, divided into those of tests and those of the program that they test.

use std::collections::HashSet;

use super::lines::{checks, code};
use crate::git::{FileDiff, Hunk};
use crate::history::facts::hashes::line_hash;
use crate::paths::file_kind::FileKind;
use crate::paths::file_name;
use crate::text::terms::{self, identifiers};

/// Any code may have these names, and shorter ones, so their leaving says nothing.
const COMMON_NAMES: &[&str] = &[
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
const MIN_NAME_BYTES: usize = 3;

#[derive(Clone, Copy)]
pub struct FileHunk<'a> {
    pub file: &'a FileDiff,
    pub hunk: &'a Hunk,
}

/// A commit that takes checks out of tests.
pub struct TestCommit<'a> {
    pub test_hunks: Vec<FileHunk<'a>>,
    pub removed_program_lines: usize,
    /// The names that left the program, in lower case.
    removed_names: HashSet<String>,
    /// The hashes of all added lines of code, in any file.
    added_lines: HashSet<u64>,
}

impl<'a> TestCommit<'a> {
    /// `None` for the great majority of commits, which take no check out and need no more work.
    pub fn new(files: &'a [FileDiff], kinds: &[FileKind]) -> Option<Self> {
        let mut test_hunks = Vec::new();
        let mut program_hunks = Vec::new();
        for (file, &kind) in files.iter().zip(kinds) {
            for hunk in &file.hunks {
                if is_test(file, kind, hunk) {
                    test_hunks.push(FileHunk { file, hunk });
                } else if kind == FileKind::Src {
                    program_hunks.push(FileHunk { file, hunk });
                }
            }
        }
        if !test_hunks.iter().any(|test| may_lose_checks(test.hunk)) {
            return None;
        }
        let removed_lines = program_hunks
            .iter()
            .flat_map(|part| code(&part.hunk.removed));
        let all_hunks = files.iter().flat_map(|file| &file.hunks);
        Some(Self {
            test_hunks,
            removed_program_lines: removed_lines.count(),
            removed_names: removed_names(&program_hunks),
            added_lines: all_hunks
                .flat_map(|hunk| code(&hunk.added))
                .map(line_hash)
                .collect(),
        })
    }

    /// The checks that a hunk removes, and that the commit does not add anywhere else.
    pub fn lost_checks(&self, hunk: &'a Hunk) -> impl Iterator<Item = &'a str> {
        checks(&hunk.removed).filter(|line| !self.added_lines.contains(&line_hash(line)))
    }

    /// Whether the tests that `file` loses speak of something that left the program.
    pub fn tested_removed_code(&self, file: &FileDiff) -> bool {
        if self.removed_names.is_empty() {
            return false;
        }
        let enclosing_definitions = file.hunks.iter().map(|hunk| hunk.context.as_str());
        let texts = file
            .removed()
            .chain([file.path.as_str()])
            .chain(enclosing_definitions);
        texts
            .flat_map(identifiers)
            .flat_map(terms::words)
            .any(|word| self.removed_names.contains(&word))
    }
}

fn is_test(file: &FileDiff, kind: FileKind, hunk: &Hunk) -> bool {
    match kind {
        FileKind::Test => true,
        // Rust keeps unit tests in the file of the code.
        FileKind::Src if file.path.ends_with(".rs") => {
            hunk.context.contains("mod test")
                || hunk.context.contains("fn test")
                || hunk.removed.trim_start().starts_with("#[test]")
        }
        _ => false,
    }
}

fn may_lose_checks(hunk: &Hunk) -> bool {
    checks(&hunk.removed).next().is_some() || hunk.added.trim() == "/*"
}

/// The identifiers that the program loses, and the names of its deleted files.
fn removed_names(program_hunks: &[FileHunk<'_>]) -> HashSet<String> {
    let still_used: HashSet<&str> = program_hunks
        .iter()
        .flat_map(|part| code(&part.hunk.added))
        .flat_map(identifiers)
        .collect();
    let mut names = HashSet::new();
    for FileHunk { file, hunk } in program_hunks {
        let removed = code(&hunk.removed).flat_map(identifiers);
        names.extend(removed.filter(|name| !still_used.contains(name)));
        if file.new_blob.is_none() {
            let stem = file_name(&file.path).split('.').next().unwrap_or_default();
            names.insert(stem);
        }
    }
    // The last of an identifier's words is the whole of it, which is the most specific.
    names
        .into_iter()
        .filter_map(|name| terms::words(name).pop())
        .filter(|name| name.len() >= MIN_NAME_BYTES && !COMMON_NAMES.contains(&name.as_str()))
        .collect()
}
