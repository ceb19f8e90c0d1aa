//! Telling a new suppression from one that a commit only moved or edited.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::directives::{self, Directive};
use super::rule::{SourceFile, SuppressionRule};
use super::rules;
use crate::git::{Hunk, Patch};
use crate::history::facts::hashes::line_hash;
use crate::history::facts::{SuppressionChange, SuppressionStatus};
use crate::paths::file_kind::FileKind;
use crate::paths::language::{Language, Lexer};
use crate::text::terms::identifiers;

/// A diff seldom shows a script's `#!` line, so the commonest languages of scripts are tried.
const SCRIPT_LANGUAGES: [Language; 3] = [Language::Python, Language::Shell, Language::Js];
/// An added directive is compared with at most this many removed ones, to bound a huge commit.
const MAX_COMPARED: usize = 200;
/// How many of their names two lines must share to be one line, edited. The further apart they
/// are, the more it takes.
const SAME_HUNK_PERCENT: usize = 33;
const SAME_FILE_PERCENT: usize = 60;
const OTHER_FILE_PERCENT: usize = 80;
/// Among the candidates, the same rule counts most, then the same hunk, then the shared names.
const SAME_RULE_BONUS: usize = 200;
const SAME_HUNK_BONUS: usize = 100;

struct DirectiveInDiff {
    file_index: usize,
    hunk_index: usize,
    rule: &'static SuppressionRule,
    line_hash: u64,
    /// The names in the code that it is on.
    names: HashSet<String>,
}

impl DirectiveInDiff {
    fn to_change(&self, status: SuppressionStatus) -> SuppressionChange {
        SuppressionChange {
            rule: self.rule.name.to_owned(),
            line_hash: self.line_hash,
            status,
        }
    }
}

/// For each file of a commit, the suppressions that it adds, keeps in another form, or removes.
pub fn changes(patch: &Patch) -> Vec<Vec<SuppressionChange>> {
    let added = directives_on_side(patch, |hunk| &hunk.added);
    let removed = directives_on_side(patch, |hunk| &hunk.removed);
    let mut pairing = Pairing::of_equal_lines(&added, &removed);
    pairing.add_edited_lines(&added, &removed);

    let mut files = vec![Vec::new(); patch.files.len()];
    for (new, predecessor) in added.iter().zip(pairing.predecessors) {
        let status = match predecessor {
            Some(index) => SuppressionStatus::Kept {
                old_line_hash: removed[index].line_hash,
            },
            None => SuppressionStatus::New,
        };
        files[new.file_index].push(new.to_change(status));
    }
    for index in pairing.unpaired {
        let old = &removed[index];
        files[old.file_index].push(old.to_change(SuppressionStatus::Removed));
    }
    files
}

fn directives_on_side(patch: &Patch, side: fn(&Hunk) -> &str) -> Vec<DirectiveInDiff> {
    let mut found = Vec::new();
    for (file_index, diff) in patch.files.iter().enumerate() {
        for file in ways_to_read(&diff.path) {
            for (hunk_index, hunk) in diff.hunks.iter().enumerate() {
                for directive in directives_in_hunk(side(hunk), file) {
                    found.push(DirectiveInDiff {
                        file_index,
                        hunk_index,
                        rule: directive.rule,
                        line_hash: line_hash(directive.line),
                        names: names_on_line(&directive, file.language),
                    });
                }
            }
        }
    }
    found
}

/// The file in each language that it may be in.
fn ways_to_read(path: &str) -> Vec<SourceFile> {
    let languages = match Language::of(path) {
        Some(language) => &[language][..],
        None if directives::may_be_script(path) => &SCRIPT_LANGUAGES,
        None => return Vec::new(),
    };
    let kind = FileKind::of(path);
    if !kind.is_scanned() {
        return Vec::new();
    }
    let is_test = kind == FileKind::Test;
    languages
        .iter()
        .map(|&language| SourceFile { language, is_test })
        .collect()
}

fn directives_in_hunk(text: &str, file: SourceFile) -> Vec<Directive<'_>> {
    let rule_set = rules::for_language(file.language);
    if !rule_set.may_match(text) {
        return Vec::new();
    }
    // A hunk may begin inside a string, so each line is read by itself.
    text.lines()
        .filter(|line| rule_set.may_match(line))
        .flat_map(|line| directives::in_text(line, file))
        .collect()
}

fn names_on_line(directive: &Directive<'_>, language: Language) -> HashSet<String> {
    // All skipped tests of JavaScript have the same code, and differ only in their titles.
    if language == Language::Js
        && directive.rule.skips_tests()
        && let Some(title) = directive.line.split(['"', '\'', '`']).nth(1)
    {
        return identifiers(title).map(str::to_owned).collect();
    }
    let code = Lexer::new(language).line(directive.line).code;
    identifiers(&code).map(str::to_owned).collect()
}

/// Which added directives continue which removed ones. All numbers are indexes of removed ones.
struct Pairing {
    /// One for each added directive.
    predecessors: Vec<Option<usize>>,
    /// In ascending order, and so in the order of the files.
    unpaired: Vec<usize>,
}

impl Pairing {
    fn of_equal_lines(added: &[DirectiveInDiff], removed: &[DirectiveInDiff]) -> Self {
        // Each list is in reverse, so that `pop` gives the first of several equal lines.
        let mut by_line: HashMap<(u64, &str), Vec<usize>> = HashMap::new();
        for (index, old) in removed.iter().enumerate().rev() {
            by_line
                .entry((old.line_hash, old.rule.name))
                .or_default()
                .push(index);
        }
        let mut predecessors = Vec::with_capacity(added.len());
        for new in added {
            let equal_lines = by_line.get_mut(&(new.line_hash, new.rule.name));
            predecessors.push(equal_lines.and_then(Vec::pop));
        }
        let mut unpaired: Vec<usize> = by_line.into_values().flatten().collect();
        unpaired.sort_unstable();
        Self {
            predecessors,
            unpaired,
        }
    }

    fn add_edited_lines(&mut self, added: &[DirectiveInDiff], removed: &[DirectiveInDiff]) {
        for (new, predecessor) in added.iter().zip(&mut self.predecessors) {
            if predecessor.is_none()
                && let Some(slot) = most_alike(new, &self.unpaired, removed)
            {
                *predecessor = Some(self.unpaired.remove(slot));
            }
        }
    }
}

/// Where in `unpaired` the best match for `new` is. Of equally good ones, the first wins.
fn most_alike(
    new: &DirectiveInDiff,
    unpaired: &[usize],
    removed: &[DirectiveInDiff],
) -> Option<usize> {
    let own_file = unpaired.partition_point(|&index| removed[index].file_index < new.file_index);
    let first = own_file.saturating_sub(MAX_COMPARED / 2);
    let nearby = unpaired.iter().enumerate().skip(first).take(MAX_COMPARED);
    let (_, Reverse(slot)) = nearby
        .filter_map(|(slot, &index)| Some((likeness(&removed[index], new)?, Reverse(slot))))
        .max()?;
    Some(slot)
}

/// A score of how surely `new` is `old` again, if it may be.
fn likeness(old: &DirectiveInDiff, new: &DirectiveInDiff) -> Option<usize> {
    let is_same_file = old.file_index == new.file_index;
    let is_same_hunk = is_same_file && old.hunk_index == new.hunk_index;
    let is_same_rule = old.rule.name == new.rule.name;
    // Another checker's spelling in the same spot is still the old suppression.
    let is_respelled = is_same_hunk && old.rule.skips_tests() == new.rule.skips_tests();
    if !is_same_rule && !is_respelled {
        return None;
    }

    let needed_percent = if is_same_hunk {
        SAME_HUNK_PERCENT
    } else if is_same_file {
        SAME_FILE_PERCENT
    } else {
        OTHER_FILE_PERCENT
    };
    let shared = old.names.intersection(&new.names).count();
    let mut score = match old.names.len().min(new.names.len()) {
        // A directive on a line of its own has no names, and is known only by its spot.
        0 if is_same_hunk => needed_percent,
        0 => return None,
        fewer => 100 * shared / fewer,
    };
    if score < needed_percent {
        return None;
    }
    if is_same_hunk {
        score += SAME_HUNK_BONUS;
    }
    if is_same_rule {
        score += SAME_RULE_BONUS;
    }
    Some(score)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::FileDiff;

    #[test]
    fn an_edited_line_keeps_its_suppression() {
        let old = "load(path, mode)  # noqa";
        let kept = SuppressionStatus::Kept {
            old_line_hash: line_hash(old),
        };
        let cases: &[(&str, &[SuppressionStatus])] = &[
            ("    load(path, mode)  # noqa", &[kept]),
            ("load(path, flags)  # noqa: E501", &[kept]),
            ("load(path, mode)  # type: ignore", &[kept]),
            (
                "save(text)  # noqa",
                &[SuppressionStatus::New, SuppressionStatus::Removed],
            ),
            ("load(path, mode)", &[SuppressionStatus::Removed]),
        ];
        for &(new, expected) in cases {
            let hunk = Hunk {
                removed: old.to_owned(),
                added: new.to_owned(),
                ..Hunk::default()
            };
            let file = FileDiff {
                path: "a.py".to_owned(),
                hunks: vec![hunk],
                ..FileDiff::default()
            };
            let patch = Patch {
                files: vec![file],
                ..Patch::default()
            };
            let statuses: Vec<_> = changes(&patch)[0]
                .iter()
                .map(|change| change.status)
                .collect();
            assert_eq!(statuses, expected, "{new}");
        }
    }
}
