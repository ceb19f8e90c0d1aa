//! What a commit does to its tests, and to the program that they test.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::lines::code;
use super::parts::{Part, Role};
use super::statements::{Statement, Statements};
use crate::git::FileDiff;
use crate::history::facts::hashes::line_hash;
use crate::paths::file_name;
use crate::paths::language::Language;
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
/// Changing more test lines than this is a rewrite, in which old and new checks cannot be paired.
const MAX_COMPARED_LINES: usize = 600;

/// A check that is weaker than it was, or gone.
#[derive(Clone, Copy)]
pub struct LostCheck<'a> {
    pub file: &'a FileDiff,
    pub line: &'a str,
}

pub struct TestHunk<'a> {
    pub part: Part<'a>,
    pub language: Language,
    pub old: Statements<'a>,
    pub new: Statements<'a>,
}

impl<'a> TestHunk<'a> {
    pub fn loses(&self, line: &'a str) -> LostCheck<'a> {
        LostCheck {
            file: self.part.file,
            line,
        }
    }
}

/// A commit that may take checks out of tests.
pub struct TestCommit<'a> {
    pub hunks: Vec<TestHunk<'a>>,
    pub test_data: Vec<Part<'a>>,
    pub removed_test_lines: usize,
    pub added_test_lines: usize,
    pub removed_program_lines: usize,
    pub added_program_lines: usize,
    program: Vec<Part<'a>>,
    /// The names that left the program, in lower case. Few commits need them.
    removed_names: OnceCell<HashSet<String>>,
    changed_words: OnceCell<HashSet<String>>,
    /// The hashes of all added checks and lines of code, in tests or not.
    added: OnceCell<HashSet<u64>>,
}

impl<'a> TestCommit<'a> {
    pub fn new(parts: &[Part<'a>]) -> Self {
        let mut hunks = Vec::new();
        let mut test_data = Vec::new();
        let mut program = Vec::new();
        for &part in parts {
            match part.role {
                Role::Test(language) => hunks.push(TestHunk {
                    part,
                    language,
                    old: Statements::read(part.removed, language),
                    new: Statements::read(part.added, language),
                }),
                Role::TestData => test_data.push(part),
                Role::Program => program.push(part),
            }
        }
        Self {
            removed_test_lines: count_code(hunks.iter().map(|hunk| hunk.part.removed)),
            added_test_lines: count_code(hunks.iter().map(|hunk| hunk.part.added)),
            removed_program_lines: count_code(program.iter().map(|part| part.removed)),
            added_program_lines: count_code(program.iter().map(|part| part.added)),
            removed_names: OnceCell::new(),
            changed_words: OnceCell::new(),
            added: OnceCell::new(),
            hunks,
            test_data,
            program,
        }
    }

    pub fn is_rewrite(&self) -> bool {
        self.removed_test_lines + self.added_test_lines > MAX_COMPARED_LINES
    }

    pub fn changes_program(&self) -> bool {
        self.removed_program_lines + self.added_program_lines > 0
    }

    /// The checks that a hunk removes, and that the commit does not add anywhere else.
    pub fn lost_checks<'h>(&self, hunk: &'h TestHunk<'a>) -> Vec<&'h Statement<'a>> {
        let old_checks = hunk.old.checks.iter();
        old_checks.filter(|old| !self.adds(&old.text)).collect()
    }

    pub fn adds(&self, text: &str) -> bool {
        let added = self.added.get_or_init(|| self.added_hashes());
        added.contains(&line_hash(text))
    }

    fn added_hashes(&self) -> HashSet<u64> {
        let mut hashes = HashSet::new();
        for part in self.program.iter().chain(&self.test_data) {
            hashes.extend(code(part.added).map(line_hash));
        }
        for hunk in &self.hunks {
            hashes.extend(code(hunk.part.added).map(line_hash));
            hashes.extend(hunk.new.checks.iter().map(Statement::hash));
        }
        hashes
    }

    /// Whether a test speaks of the code, the definitions or the files that the commit changes.
    pub fn tests_changed_code(&self, hunk: &TestHunk<'_>) -> bool {
        let changed = self
            .changed_words
            .get_or_init(|| changed_words(&self.program));
        let texts = [hunk.part.context, hunk.part.removed];
        let mut words = texts.into_iter().flat_map(terms::words_in);
        words.any(|word| changed.contains(&word))
    }

    /// Leaves out the checks of the files whose tests went together with their feature.
    pub fn of_remaining_features(&self, lost: &[LostCheck<'a>]) -> Vec<LostCheck<'a>> {
        lost.chunk_by(|a, b| a.file.path == b.file.path)
            .filter(|of_one_file| !self.tested_removed_code(of_one_file[0].file))
            .flatten()
            .copied()
            .collect()
    }

    /// Whether the tests that `file` loses speak of something that left the program.
    fn tested_removed_code(&self, file: &FileDiff) -> bool {
        let names = self
            .removed_names
            .get_or_init(|| removed_names(&self.program));
        if names.is_empty() {
            return false;
        }
        let mut texts = vec![file.path.as_str()];
        for hunk in &self.hunks {
            if hunk.part.file.path == file.path {
                texts.push(hunk.part.context);
                texts.push(hunk.part.removed);
            }
        }
        texts
            .into_iter()
            .flat_map(terms::words_in)
            .any(|word| names.contains(&word))
    }
}

fn count_code<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.flat_map(code).count()
}

fn changed_words(program: &[Part<'_>]) -> HashSet<String> {
    let mut words = HashSet::new();
    for part in program {
        words.extend(terms::words_in(file_stem(part.file)));
        words.extend(terms::words_in(part.context));
        words.extend(
            code(part.removed)
                .chain(code(part.added))
                .flat_map(terms::words_in),
        );
    }
    words.retain(|word| is_telling(word));
    words
}

fn file_stem(file: &FileDiff) -> &str {
    file_name(&file.path).split('.').next().unwrap_or_default()
}

fn is_telling(name: &str) -> bool {
    name.len() >= MIN_NAME_BYTES && !COMMON_NAMES.contains(&name)
}

/// The identifiers that the program loses, and the names of its deleted files.
fn removed_names(program: &[Part<'_>]) -> HashSet<String> {
    let still_used: HashSet<&str> = program
        .iter()
        .flat_map(|part| code(part.added))
        .flat_map(identifiers)
        .collect();
    let mut names = HashSet::new();
    for part in program {
        let removed = code(part.removed).flat_map(identifiers);
        names.extend(removed.filter(|name| !still_used.contains(name)));
        if part.file.new_blob.is_none() {
            names.insert(file_stem(part.file));
        }
    }
    // The last of an identifier's words is the whole of it, which is the most specific.
    names
        .into_iter()
        .filter_map(|name| terms::words(name).pop())
        .filter(|name| is_telling(name))
        .collect()
}
