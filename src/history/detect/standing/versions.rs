//! The versions of dependencies that an attempt asked for, and those that a file has.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::subject::{Words, without_label};
use crate::git::FileDiff;
use crate::paths::file_kind::FileKind;

const MAX_REQUIREMENTS: usize = 20;
const MAX_LINES_OF_FILE: usize = 200;
const UPDATING_WORDS: &[&str] = &[
    "update",
    "updated",
    "upgrade",
    "upgraded",
    "bump",
    "bumped",
    "downgrade",
    "deps",
];
const DEPENDENCY_WORDS: &[&str] = &["deps", "dependency", "dependencies", "packages", "crates"];
const STAGES: &[&str] = &["alpha", "beta", "pre", "rc"];
/// These stand between a dependency's name and its version.
const FILLERS: &[&str] = &["version", "to", "from", "ref", "rev", "tag", "npm", "use"];

/// Words such as `left-pad`, `actions/cache` and `v1.2.0`.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[A-Za-z0-9][A-Za-z0-9_./-]*").expect("the pattern is valid"));

/// Versions compare as their fields do, in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    /// Without zeros at the end.
    numbers: Vec<u64>,
    is_release: bool,
    /// The first letter and the number of a suffix such as `-beta.7`.
    stage: Option<char>,
    stage_number: u64,
}

impl Version {
    fn parse(token: &str) -> Option<Self> {
        let digits = token.strip_prefix('v').unwrap_or(token);
        let (release, suffix) = digits.split_once('-').unwrap_or((digits, ""));
        let parts = release.split('.').map_while(|part| part.parse().ok());
        let mut numbers: Vec<u64> = parts.collect();
        numbers.first()?;
        while numbers.last() == Some(&0) {
            numbers.pop();
        }
        let stage = STAGES.iter().find(|stage| suffix.starts_with(**stage));
        let stage_number = suffix.trim_start_matches(|letter: char| !letter.is_ascii_digit());
        Some(Self {
            numbers,
            is_release: stage.is_none(),
            stage: stage.and_then(|stage| stage.chars().next()),
            stage_number: stage.and(stage_number.parse().ok()).unwrap_or(0),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirement {
    /// In lower case, with `-` for `_`.
    name: String,
    pub version: Version,
    /// What the revert put in its place, if that is known.
    pub restored: Option<Version>,
}

impl Requirement {
    /// Whether a text has its name, or the last part of a name such as `acme/router`.
    fn is_named_in(&self, text: &str) -> bool {
        let last_part = self.name.rsplit('/').next().unwrap_or_default();
        let text = normalised(text);
        let tokens = TOKEN.find_iter(&text);
        let mut words = tokens.map(|token| token.as_str().trim_end_matches('.'));
        words.any(|word| word == self.name || word == last_part)
    }
}

fn normalised(name: &str) -> String {
    name.to_ascii_lowercase().replace('_', "-")
}

/// Each version in a text, with the last name before it.
fn requirements_in(text: &str) -> Vec<Requirement> {
    let mut found = Vec::new();
    let mut name = None;
    for token in TOKEN.find_iter(text).map(|token| token.as_str()) {
        match Version::parse(token) {
            Some(version) => found.extend(name.map(|name| Requirement {
                name: normalised(name),
                version,
                restored: None,
            })),
            None if FILLERS.contains(&token) => {}
            None => name = Some(token),
        }
    }
    found
}

/// What a revert takes back.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct VersionChanges {
    /// The requirements on its removed lines, for which it puts in another version.
    replaced: Vec<Requirement>,
    /// Whether it changes nothing but settings and generated files, and in those only versions.
    is_all: bool,
    changes_program: bool,
}

impl VersionChanges {
    pub fn of(files: &[FileDiff]) -> Self {
        let mut replaced = Vec::new();
        let mut other_lines = 0;
        let mut changes_program = false;
        for file in files {
            let kind = FileKind::of(&file.path);
            if !kind.is_core() {
                continue;
            }
            if kind == FileKind::Src && !file.path.ends_with("setup.py") {
                changes_program = true;
                continue;
            }
            let restored_lines = file.added().take(MAX_LINES_OF_FILE);
            let restored: Vec<Requirement> = restored_lines.flat_map(requirements_in).collect();
            for line in file.removed().take(MAX_LINES_OF_FILE) {
                let mut tried = requirements_in(line).into_iter();
                match tried.find_map(|tried| with_replacement(tried, &restored)) {
                    Some(tried) => replaced.push(tried),
                    None => other_lines += 1,
                }
            }
        }
        replaced.truncate(MAX_REQUIREMENTS);
        // A setting such as `workers = 8` is no version, and a greater number does not overtake it.
        let has_dotted = replaced.iter().any(|tried| tried.version.numbers.len() > 1);
        Self {
            is_all: has_dotted && other_lines == 0 && !changes_program,
            changes_program,
            replaced,
        }
    }

    /// What an attempt with this subject asked for, or `None` if it was not about versions.
    pub fn asked_for(&self, subject: &str, reason: &str) -> Option<Vec<Requirement>> {
        let words = Words::of(subject);
        let updates = words.has_any(UPDATING_WORDS);
        // "#12" is an issue's number.
        let sentence = without_label(subject).split('#').next().unwrap_or_default();
        let named = requirements_in(sentence).pop();

        let mut asked = self.replaced.clone();
        asked.retain(|tried| {
            let version = named.as_ref().map(|named| &named.version);
            let has_its_major =
                version.is_some_and(|it| it.numbers.first() == tried.version.numbers.first());
            let has_its_version = version == Some(&tried.version);
            let is_named = tried.is_named_in(sentence);
            (is_named && (has_its_major || updates)) || (has_its_version && updates)
        });
        if !asked.is_empty() {
            return Some(asked);
        }
        let updates_several = updates && (!self.changes_program || words.has_any(DEPENDENCY_WORDS));
        if self.is_all || (updates_several && !self.replaced.is_empty()) {
            // Of a group, the one that the revert blames is what was rejected.
            let mut blamed = self.replaced.clone();
            blamed.retain(|tried| tried.is_named_in(reason));
            if blamed.is_empty() {
                return Some(self.replaced.clone());
            }
            return Some(blamed);
        }
        // In code, "Bump the timeout to 30" is about no dependency.
        if updates && !self.changes_program {
            return named.map(|named| vec![named]);
        }
        None
    }
}

/// `None` unless the revert puts in another version of the same thing.
fn with_replacement(mut tried: Requirement, restored: &[Requirement]) -> Option<Requirement> {
    if restored.contains(&tried) {
        return None;
    }
    let other = restored.iter().find(|other| other.name == tried.name)?;
    tried.restored = Some(other.version.clone());
    Some(tried)
}

/// The highest version that a manifest or a lockfile has of what `wanted` names.
pub fn highest_in(text: &str, wanted: &Requirement) -> Option<Version> {
    let text = normalised(text);
    let mut highest = None;
    for (start, _) in text.match_indices(&wanted.name) {
        let line_start = text[..start].rfind('\n').map_or(0, |index| index + 1);
        let mut lines = text[line_start..].lines();
        let mut entry = lines
            .next()
            .unwrap_or_default()
            .replace("dependencies.", "");
        // Lockfiles, tables and XML have the version on the next line.
        if let Some(next) = lines.next()
            && let Some(rest) = next
                .trim_start_matches([' ', '\t', '"', '<'])
                .strip_prefix("version")
        {
            entry = entry.split("</").next().unwrap_or_default().to_owned() + rest;
        }
        let mut found = requirements_in(&entry).into_iter();
        let first = found.find(|found| found.name == wanted.name);
        highest = highest.max(first.map(|found| found.version));
    }
    highest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_found_in_each_kind_of_manifest() {
        let wanted = requirements_in("lib_foo 0.8").remove(0);
        for text in [
            "lib-foo = \"1.2\"\nlib-foo-sys = \"9.0\"",
            "lib_foo = { version = \"1.2.0\", features = [\"x11\"] }",
            "[dependencies.lib-foo]\nversion = \"1.2\"",
            "name = \"lib-foo\"\nversion = \"1.1\"\n\nname = \"lib-foo\"\nversion = \"1.2\"",
            "  \"lib-foo\": \"^1.2.0\",\r\n  \"other\": \"3.0\"",
            "Lib_Foo>=1.2,<2",
            "<artifactId>lib-foo</artifactId>\n  <version>1.2</version>",
            "      - uses: lib-foo@v1.2",
        ] {
            assert_eq!(highest_in(text, &wanted), Version::parse("1.2"), "{text}");
        }
        assert_eq!(highest_in("lib-foo = { path = \"a\" }", &wanted), None);
        let ascending = ["5.0-beta.2", "5.0-beta.11", "5.0-rc1", "5.0", "5.1-alpine"];
        assert!(ascending.map(Version::parse).is_sorted_by(|a, b| a < b));
        assert!(Version::parse("0.10") > Version::parse("v0.9.7-beta"));
    }

    #[test]
    fn a_subject_alone_may_ask_for_a_version() {
        let changes = VersionChanges::default();
        let expected = Some(requirements_in("libfoo 0.8"));
        assert_eq!(
            changes.asked_for("Bump libfoo from 0.7 to 0.8 (#3)", ""),
            expected
        );
        assert_eq!(changes.asked_for("Update the index for #12", ""), None);
        assert_eq!(changes.asked_for("Retry 3 times", ""), None);
    }
}
