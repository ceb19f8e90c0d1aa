//! What one version of a file has of an attempt: its lines, its names and its versions.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::names::{self, Name};
use super::restored::RestoredLines;
use super::versions::{self, Requirement, Version};
use crate::history::facts::hashes::{PackedHashes, WeightedHash, line_hash};

/// What is looked for in a file.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    /// The lines that the revert took out, and those that it put back.
    pub removed_lines: PackedHashes<'a>,
    pub restored_lines: PackedHashes<'a>,
    pub edited_lines: Option<&'a RestoredLines>,
    pub names: &'a [Name],
    /// The terms of the attempt's subject.
    pub topic: &'a [u64],
    /// What that subject says it brings in.
    pub introduced: &'a [&'a str],
    pub requirements: &'a [Requirement],
}

#[derive(Default)]
pub struct Found {
    /// The keys of the wanted lines, of either kind.
    pub lines: FxHashSet<u32>,
    /// Each name as its whole term.
    pub names: FxHashSet<u64>,
    pub close_names: FxHashSet<u64>,
    pub has_introduced: bool,
    pub has_edited_line: bool,
    /// One for each requirement.
    pub versions: Vec<Option<Version>>,
}

impl Found {
    /// Takes in what another part of the same file has.
    pub fn add(&mut self, other: Self) {
        self.lines.extend(other.lines);
        self.names.extend(other.names);
        self.close_names.extend(other.close_names);
        self.has_introduced |= other.has_introduced;
        self.has_edited_line |= other.has_edited_line;
        self.versions.extend(other.versions);
    }
}

/// A file's text, which is taken apart once however many attempts ask about it.
pub struct Contents<'a> {
    text: &'a str,
    line_keys: OnceCell<FxHashSet<u32>>,
    names: OnceCell<Vec<Name>>,
}

impl<'a> Contents<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            line_keys: OnceCell::new(),
            names: OnceCell::new(),
        }
    }

    pub fn find(&self, wanted: Wanted<'_>) -> Found {
        let mut found = Found::default();
        for line in wanted
            .removed_lines
            .iter()
            .chain(wanted.restored_lines.iter())
        {
            if self.line_keys().contains(&line.key()) {
                found.lines.insert(line.key());
            }
        }
        if !wanted.names.is_empty() {
            self.find_names(wanted, &mut found);
        }
        if let Some(lines) = wanted.edited_lines {
            found.has_edited_line = lines.survive_in(self.text);
        }
        for name in wanted.introduced {
            let mut lines = self.text.lines();
            found.has_introduced |=
                lines.any(|line| line.contains(name) && !names::is_comment(line));
        }
        for requirement in wanted.requirements {
            found
                .versions
                .push(versions::highest_in(self.text, requirement));
        }
        found
    }

    fn find_names(&self, wanted: Wanted<'_>, found: &mut Found) {
        // A helper's name may be close to any other, so only those from the subject have kin.
        let mut central: Vec<&Name> = wanted.names.iter().collect();
        central.retain(|name| name.count_parts_in(wanted.topic) > 0);
        for name in self.names() {
            if wanted.names.iter().any(|own| own.whole == name.whole) {
                found.names.insert(name.whole);
            } else if name.count_parts_in(wanted.topic) > 0
                && central.iter().any(|own| own.is_close_to(name))
            {
                found.close_names.insert(name.whole);
            }
        }
    }

    fn line_keys(&self) -> &FxHashSet<u32> {
        self.line_keys.get_or_init(|| {
            let hashes = self.text.lines().map(line_hash);
            hashes.map(WeightedHash::key_of).collect()
        })
    }

    fn names(&self) -> &[Name] {
        self.names.get_or_init(|| {
            let identifiers: FxHashSet<&str> =
                names::identifiers_in_code(self.text.lines()).collect();
            identifiers.into_iter().filter_map(Name::of).collect()
        })
    }
}
