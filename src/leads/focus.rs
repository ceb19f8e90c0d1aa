//! How relevant a path or a text is to what a brief is about.

use std::collections::HashMap;
use std::path::Path;

use aho_corasick::AhoCorasick;

use super::rank;
use crate::history::query::active_reverts::FileHistory;
use crate::paths::{RepoPath, file_name};
use crate::text::terms::WordQuery;
use crate::worklog::{Level, OverlapQuery};
use crate::workspace::{PathPattern, Workspace};

pub struct Focus<'a> {
    pub patterns: &'a [PathPattern],
    pub words: &'a [String],
    top: &'a Path,
    path_query: OverlapQuery<'a>,
    word_query: WordQuery,
    /// The present name of each file in focus, by each name that it has had before.
    present_names: HashMap<&'a str, &'a str>,
    /// Each file that was asked about outright, by the last part of its path.
    by_file_name: HashMap<&'a str, &'a str>,
}

/// The stretches of prose that may be paths.
pub fn path_tokens(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| c.is_whitespace() || "\"'`,;:#()<>!?*|".contains(c));
    parts.map(|part| part.trim_start_matches(['[', '@']).trim_end_matches(']'))
}

/// Whether a file's name cannot be taken for a word: `Makefile` is a name, but `test` is not.
fn is_distinctive(name: &str) -> bool {
    name.len() > 2 && (name.contains('.') || name.contains(char::is_uppercase))
}

impl<'a> Focus<'a> {
    pub fn new(workspace: &'a Workspace, patterns: &'a [PathPattern], words: &'a [String]) -> Self {
        let mut by_file_name = HashMap::new();
        for pattern in patterns {
            let name = file_name(pattern.name());
            if matches!(pattern, PathPattern::Path(_)) && is_distinctive(name) {
                by_file_name.insert(name, pattern.name());
            }
        }
        Self {
            patterns,
            words,
            top: &workspace.top,
            path_query: OverlapQuery::new(workspace, patterns),
            word_query: WordQuery::new(words),
            present_names: HashMap::new(),
            by_file_name,
        }
    }

    /// Takes in the former names of the files in focus.
    pub fn follow_renames(&mut self, files: &[FileHistory<'a>]) {
        for file in files {
            if file.former_names.is_empty() || self.path_query.covers(file.path).is_none() {
                continue;
            }
            for former_name in file.former_names {
                self.present_names.insert(former_name, file.path);
            }
        }
    }

    /// Whether nothing in particular was asked, which means the repository as a whole.
    pub fn is_everything(&self) -> bool {
        self.patterns.is_empty() && self.words.is_empty()
    }

    /// The relevance of a file, under any name that it has had.
    pub fn path_relevance(&self, path: &str) -> Option<f32> {
        if self.is_everything() {
            return Some(rank::NAMED_FILE);
        }
        match self.covering_level(path)? {
            Level::High => Some(rank::NAMED_FILE),
            _ => Some(rank::COVERED_FILE),
        }
    }

    /// Whether a file was asked about by name.
    pub fn names(&self, path: &str) -> bool {
        self.covering_level(path) == Some(Level::High)
    }

    fn covering_level(&self, path: &str) -> Option<Level> {
        self.path_query.covers(path).or_else(|| {
            let present_name = self.present_names.get(path)?;
            self.path_query.covers(present_name)
        })
    }

    pub fn text_relevance(&self, text: &str) -> Option<f32> {
        let total = self.word_query.word_count();
        if total == 0 {
            return None;
        }
        if let Some(relevance) = rank::word_relevance(self.word_query.count_in(text), total) {
            return Some(relevance);
        }
        let is_said_otherwise = self.synonyms_may_decide()
            && self.word_query.count_with_synonyms_in(text)
                >= rank::words_needed_with_synonyms(total);
        is_said_otherwise.then_some(rank::SYNONYMS)
    }

    /// How many of the task's words a text has, in any form or as synonyms.
    pub fn count_words_in(&self, text: &str) -> usize {
        self.word_query.count_with_synonyms_in(text)
    }

    /// Whether a text with too few of the words could have enough with synonyms. For most tasks it
    /// could not, which saves analysing every text.
    fn synonyms_may_decide(&self) -> bool {
        let total = self.word_query.word_count();
        let too_few = rank::words_needed(total).saturating_sub(1);
        too_few + self.word_query.count_that_have_synonyms()
            >= rank::words_needed_with_synonyms(total)
    }

    /// The relevance of something that has these files and this text.
    pub fn relevance(&self, paths: &[impl AsRef<str>], text: &str) -> Option<f32> {
        let by_path = if self.is_everything() {
            Some(rank::NAMED_FILE)
        } else {
            let relevances = paths
                .iter()
                .filter_map(|path| self.path_relevance(path.as_ref()));
            relevances.reduce(f32::max)
        };
        rank::combined_relevance(by_path, self.text_relevance(text))
    }

    /// The paths in focus that a text names, in full or by their last parts.
    pub fn paths_named_in(&self, text: &str) -> Vec<String> {
        if self.patterns.is_empty() {
            return Vec::new();
        }
        let mut paths: Vec<String> = path_tokens(text)
            .filter_map(|token| self.path_named_by(token))
            .collect();
        // A path with a space or a bracket is never one token.
        for path in self.by_file_name.values() {
            if path.contains([' ', '(']) && text.contains(path) {
                paths.push((*path).to_owned());
            }
        }
        paths
    }

    fn path_named_by(&self, token: &str) -> Option<String> {
        let token = token.trim_end_matches(['.', '/']);
        let relative = RepoPath::within(self.top, Path::new(token));
        let path = relative
            .as_deref()
            .unwrap_or(token)
            .trim_start_matches("./");
        if let Some(whole) = self.by_file_name.get(file_name(path))
            && Path::new(whole).ends_with(path)
        {
            return Some((*whole).to_owned());
        }
        let is_in_focus = path.contains(['/', '.']) && self.path_relevance(path).is_some();
        // A text that names a folder above what was asked about is too general to be a lead.
        if is_in_focus && !self.lies_below(path) {
            Some(path.to_owned())
        } else {
            None
        }
    }

    fn lies_below(&self, folder: &str) -> bool {
        let mut rests = self
            .patterns
            .iter()
            .filter_map(|pattern| pattern.name().strip_prefix(folder));
        rests.any(|rest| rest.starts_with('/'))
    }

    /// A quick test that a line of JSON must pass to be relevant, or `None` if any line may be.
    pub fn prefilter(&self) -> Option<AhoCorasick> {
        let mut texts: Vec<&str> = self.patterns.iter().map(fixed_part).collect();
        texts.extend(self.present_names.keys().map(|name| file_name(name)));
        texts.extend(self.word_query.roots());
        if self.synonyms_may_decide() {
            texts.extend(self.word_query.synonym_roots());
        }
        if texts.is_empty() {
            return None;
        }
        let needles: Vec<&str> = texts
            .into_iter()
            .map(unescaped_run)
            .collect::<Option<_>>()?;
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(needles)
            .ok()
    }
}

/// What any mention of a path that fits the pattern has in it.
fn fixed_part(pattern: &PathPattern) -> &str {
    match pattern {
        PathPattern::Path(_) => file_name(pattern.name()),
        PathPattern::Glob { glob } => glob.split(['*', '?', '[', '{']).next().unwrap_or_default(),
    }
}

/// The longest part of `text` that no writer of JSON escapes, if that is more than one character.
fn unescaped_run(text: &str) -> Option<&str> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c));
    runs.max_by_key(|run| run.len()).filter(|run| run.len() > 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    #[test]
    fn a_text_names_a_file_in_full_or_by_its_end() {
        let top = tempfile::tempdir().unwrap();
        let store = Store::at(top.path().join(".ctxlog")).unwrap();
        let workspace = Workspace::new(&store, top.path());
        let patterns = [PathPattern::Path("src/db/pool.rs".to_owned())];
        let focus = Focus::new(&workspace, &patterns, &[]);
        let absolute = format!("in {}/src/db/pool.rs:12", top.path().display());
        let cases = [
            ("see pool.rs.", true),
            ("(./db/pool.rs)", true),
            (&absolute, true),
            ("see other/pool.rs", false),
            ("all of src/db", false),
            ("the pool", false),
        ];
        for (text, is_named) in cases {
            assert_eq!(
                focus.paths_named_in(text) == ["src/db/pool.rs"],
                is_named,
                "{text}"
            );
        }
    }
}
