//! Dividing a commit's hunks into those of tests, of their data, and of the program.

use super::idioms::starts_with_any;
use crate::git::{FileDiff, Hunk};
use crate::paths::file_kind::FileKind;
use crate::paths::folder_names;
use crate::paths::language::Language;

/// What is in these is given to tests, and is not run as one.
const DATA_FOLDERS: &[&str] = &[
    "fixture",
    "fixtures",
    "__fixtures__",
    "testdata",
    "test_data",
    "test-data",
    "snapshots",
    "golden",
    "corpus",
];
/// Languages that the lexer lacks, with one whose comments and strings are much the same.
const SIMILAR_LANGUAGES: &[(Language, &[&str])] = &[
    (Language::Jvm, &["swift", "dart", "zig", "sol"]),
    (
        Language::Python,
        &["ex", "exs", "coffee", "jl", "lua", "nim"],
    ),
];
const RUST_TEST_MODULE: &str = "#[cfg(test)]";
const RUST_TEST: &str = "#[test]";
const RUST_TEST_CONTEXTS: &[&str] = &["mod test", "fn test_", "pub mod test"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Test(Language),
    /// Input or expected output.
    TestData,
    Program,
}

/// A hunk, or as much of it as has one role.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub role: Role,
    pub file: &'a FileDiff,
    pub context: &'a str,
    pub removed: &'a str,
    pub added: &'a str,
}

impl<'a> Part<'a> {
    fn of(file: &'a FileDiff, hunk: &'a Hunk, role: Role) -> Self {
        Self {
            role,
            file,
            context: &hunk.context,
            removed: &hunk.removed,
            added: &hunk.added,
        }
    }
}

/// `kinds` has the kind of each of `files`. Docs and settings are left out.
pub fn divide<'a>(files: &'a [FileDiff], kinds: &[FileKind]) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for (file, &kind) in files.iter().zip(kinds) {
        let role = match kind {
            FileKind::Test => role_among_tests(&file.path),
            FileKind::Src => Role::Program,
            _ => continue,
        };
        for hunk in &file.hunks {
            let whole = Part::of(file, hunk, role);
            if may_hold_unit_tests(file, kind) {
                add_rust_hunk(whole, &mut parts);
            } else {
                parts.push(whole);
            }
        }
    }
    parts
}

/// Whether `is_wanted` holds for any hunk that may be of tests or of their data. This runs on every
/// commit, so it does not divide hunks or look at the lines that the program gains.
pub fn any_of_tests(
    files: &[FileDiff],
    kinds: &[FileKind],
    is_wanted: fn(&Part<'_>) -> bool,
) -> bool {
    for (file, &kind) in files.iter().zip(kinds) {
        let role = if kind == FileKind::Test {
            role_among_tests(&file.path)
        } else if may_hold_unit_tests(file, kind) {
            Role::Test(Language::Rust)
        } else {
            continue;
        };
        for hunk in &file.hunks {
            let is_of_tests = kind == FileKind::Test
                || is_rust_test_context(&hunk.context)
                || end_of_program(&hunk.removed) < hunk.removed.len();
            if is_of_tests && is_wanted(&Part::of(file, hunk, role)) {
                return true;
            }
        }
    }
    false
}

/// Rust keeps unit tests in the file of the code.
fn may_hold_unit_tests(file: &FileDiff, kind: FileKind) -> bool {
    kind == FileKind::Src && file.path.ends_with(".rs")
}

fn is_rust_test_context(context: &str) -> bool {
    starts_with_any(context.trim_start(), RUST_TEST_CONTEXTS)
}

fn role_among_tests(path: &str) -> Role {
    if folder_names(path).any(|folder| DATA_FOLDERS.contains(&folder)) {
        return Role::TestData;
    }
    if let Some(language) = Language::of(path) {
        return Role::Test(language);
    }
    let extension = path.rsplit('.').next().unwrap_or_default();
    for &(language, extensions) in SIMILAR_LANGUAGES {
        if extensions.contains(&extension) {
            return Role::Test(language);
        }
    }
    Role::TestData
}

fn add_rust_hunk<'a>(whole: Part<'a>, parts: &mut Vec<Part<'a>>) {
    let role = Role::Test(Language::Rust);
    if is_rust_test_context(whole.context) {
        parts.push(Part { role, ..whole });
        return;
    }
    let removed_end = end_of_program(whole.removed);
    let added_end = end_of_program(whole.added);
    parts.push(Part {
        removed: &whole.removed[..removed_end],
        added: &whole.added[..added_end],
        ..whole
    });
    if removed_end < whole.removed.len() || added_end < whole.added.len() {
        parts.push(Part {
            role,
            removed: &whole.removed[removed_end..],
            added: &whole.added[added_end..],
            ..whole
        });
    }
}

/// Where the tests begin in some lines of Rust, or else their length.
fn end_of_program(text: &str) -> usize {
    for start in memchr::memchr_iter(b'#', text.as_bytes()) {
        let rest = &text[start..];
        let opens_module = rest
            .strip_prefix(RUST_TEST_MODULE)
            .is_some_and(|after| after.trim_start().starts_with("mod "));
        if !opens_module && !rest.starts_with(RUST_TEST) {
            continue;
        }
        // In a doc example or a string, something comes before it on its line.
        let before = text[..start].trim_end_matches([' ', '\t']);
        if before.is_empty() || before.ends_with('\n') {
            return before.len();
        }
    }
    text.len()
}
