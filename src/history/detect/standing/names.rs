//! The names that an attempt brought into the code, by which it is known again on other lines.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::git::FileDiff;
use crate::paths::file_kind::FileKind;
use crate::text::terms::{self, identifiers};

const MAX_NAMES: usize = 24;
const MAX_LINES_OF_FILE: usize = 2000;
const COMMENT_STARTS: &[&str] = &["//", "/*", "* ", "# ", "-- ", "<!--", "\"\"\""];

/// An identifier as terms, so that `size_limit`, `sizeLimit` and `SIZE_LIMITS` are one name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name {
    pub whole: u64,
    /// It is empty for a name of one word.
    pub parts: Vec<u64>,
}

impl Name {
    pub fn of(identifier: &str) -> Option<Self> {
        if identifier.starts_with(|first: char| first.is_ascii_digit()) {
            return None;
        }
        let mut parts = terms::terms(identifier);
        let whole = parts.pop()?;
        Some(Self { whole, parts })
    }

    pub fn count_parts_in(&self, terms: &[u64]) -> usize {
        let parts = self.parts.iter();
        parts.filter(|part| terms.contains(part)).count()
    }

    /// `max_body_size` is close to `body_size_limit`: two words are shared, and at most one is not.
    pub fn is_close_to(&self, other: &Self) -> bool {
        let shared = self.count_parts_in(&other.parts);
        shared >= 2 && shared + 1 >= self.parts.len() && shared + 1 >= other.parts.len()
    }
}

/// The identifiers of lines that are no comments.
pub fn identifiers_in_code<'a>(
    lines: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'a str> {
    lines.filter(|line| !is_comment(line)).flat_map(identifiers)
}

pub fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    COMMENT_STARTS.iter().any(|start| line.starts_with(start))
}

/// The names that a revert takes out of source files: the longer ones, and those that `subject`
/// has. The most used come first.
pub fn removed_by(files: &[FileDiff], subject: &str) -> Vec<Name> {
    let mut uses: HashMap<&str, u32> = HashMap::new();
    let mut restored = HashSet::new();
    for file in files {
        if FileKind::of(&file.path) == FileKind::Src {
            for identifier in identifiers_in_code(file.removed().take(MAX_LINES_OF_FILE)) {
                *uses.entry(identifier).or_default() += 1;
            }
            restored.extend(file.added().flat_map(identifiers));
        }
    }
    let mut ranked: Vec<(&str, u32)> = uses.into_iter().collect();
    ranked.sort_by_key(|&(identifier, count)| (Reverse(count), identifier));

    let said = terms::terms(subject);
    let mut names: Vec<Name> = Vec::new();
    for (identifier, _) in ranked {
        if !restored.contains(identifier)
            && let Some(name) = Name::of(identifier)
            && (!name.parts.is_empty() || said.contains(&name.whole))
            && !names.contains(&name)
        {
            names.push(name);
        }
        if names.len() == MAX_NAMES {
            break;
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_the_same_or_close_by_their_words() {
        let limit = Name::of("body_size_limit").unwrap();
        assert_eq!(Name::of("bodySizeLimit"), Some(limit.clone()));
        for (other, expected) in [
            ("MAX_BODY_SIZE", true),
            ("size_limit", true),
            ("body_text", false),
            ("size_of_body_in_last_request", false),
        ] {
            let is_close = limit.is_close_to(&Name::of(other).unwrap());
            assert_eq!(is_close, expected, "{other}");
        }
    }
}
