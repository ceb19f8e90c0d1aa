//! What a brief is about, and how near a path or a text comes to that.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use aho_corasick::AhoCorasick;

use super::{BriefRequest, Found};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::history::query::active_reverts::FileHistory;
use crate::paths::file_kind::FileKind;
use crate::store::{self, STORE_DIR};
use crate::text::terms;
use crate::worklog::{Level, OverlapQuery};
use crate::workspace::{PathPattern, Workspace};

const MAX_WORDS: usize = 40;
const MAX_DIFF_WORDS: usize = 12;
const DIFF_BYTES: u64 = 256 << 10;
const NEW_FILE_BYTES: u64 = 8 << 10;

pub struct Focus<'a> {
    pub targets: &'a [PathPattern],
    query: OverlapQuery<'a>,
    /// The present name of each file in focus that has had another.
    renamed: HashMap<&'a str, &'a str>,
    /// Each file in focus that is named outright, by the last part of its path.
    by_name: HashMap<&'a str, &'a str>,
    pub words: Vec<String>,
    roots: Vec<String>,
}

fn words_of(text: &str) -> impl Iterator<Item = String> {
    terms::identifiers(text).flat_map(terms::words)
}

/// The stretches of prose that may be paths.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| c.is_whitespace() || "\"'`,;:#()<>!?*|".contains(c));
    parts.map(|part| part.trim_start_matches(['[', '@']).trim_end_matches(']'))
}

/// Our own store is no part of a change.
pub fn uncommitted(repository: &Repository) -> Result<Vec<String>> {
    let mut paths = repository.uncommitted()?;
    paths.retain(|path| !path.split('/').any(|part| part == STORE_DIR));
    Ok(paths)
}

/// The paths and the words that a request is about.
pub fn subjects(
    workspace: &Workspace,
    request: &BriefRequest,
    found: &mut Found,
) -> Result<(Vec<PathPattern>, Vec<String>)> {
    store::check_size("task", request.task.len())?;
    let (mut targets, mut words) = (workspace.targets(&request.paths)?, Vec::<String>::new());
    let files = tokens(&request.task)
        .map(|token| token.trim_end_matches('.'))
        .filter(|token| token.contains(['/', '.']));
    let files = files
        .take(MAX_WORDS)
        .filter_map(|token| workspace.targets(&[token.to_owned()]).ok()?.pop());
    let files: Vec<PathPattern> = files
        .filter(|file| {
            file.name() != "."
                && workspace.top.join(file.name()).exists()
                && !targets.contains(file)
        })
        .collect();
    let task = files.iter().fold(request.task.clone(), |task, file| {
        task.replace(file.name(), " ")
    });
    targets.extend(files);
    let mut from_diff = Vec::new();
    if request.diff {
        let repository = workspace.repository.as_ref().ok_or_else(|| {
            Error::new("there is no git repository here, so there is no diff")
                .with_hint("name the paths")
        })?;
        let paths = uncommitted(repository)?;
        found.notices.extend(
            paths
                .is_empty()
                .then(|| "The working tree has no changes.".to_owned()),
        );
        from_diff = found
            .attempt("diff", |_| changed_words(repository, &paths))
            .unwrap_or_default();
        targets.extend(paths.into_iter().map(PathPattern::Path));
    }
    for word in words_of(&task).chain(from_diff) {
        if words.len() < MAX_WORDS
            && words
                .iter()
                .all(|known| terms::root(known) != terms::root(&word))
        {
            words.push(word);
        }
    }
    Ok((targets, words))
}

/// The words that the change adds or removes most often, and the longest.
fn changed_words(repository: &Repository, paths: &[String]) -> Result<Vec<String>> {
    let head = repository.head_commit()?;
    let mut patch = head
        .map(|head| repository.patch_from(&head, DIFF_BYTES))
        .transpose()?
        .unwrap_or_default();
    for path in paths
        .iter()
        .take(20)
        .filter(|path| FileKind::of(path) == FileKind::Src)
    {
        let (file, mut text) = (repository.top.join(path), String::new());
        if !patch.contains(path.as_str())
            && file.symlink_metadata().is_ok_and(|file| file.is_file())
        {
            let _ = std::fs::File::open(file)
                .and_then(|file| file.take(NEW_FILE_BYTES).read_to_string(&mut text));
            patch.extend(text.lines().map(|line| format!("+{line}\n")));
        }
    }
    let mut counts = HashMap::<String, i64>::new();
    for line in patch
        .lines()
        .filter(|line| !line.starts_with("+++ ") && !line.starts_with("--- "))
    {
        let sign = i64::from(line.starts_with('+')) - i64::from(line.starts_with('-'));
        words_of(line).for_each(|word| *counts.entry(word).or_default() += sign);
    }
    let mut counts: Vec<_> = counts
        .into_iter()
        .filter(|(word, count)| *count != 0 && word.len() > 2)
        .collect();
    counts.sort_by_cached_key(|(word, count)| {
        (
            -count.abs().min(3) * word.len().min(12) as i64,
            word.clone(),
        )
    });
    Ok(counts
        .into_iter()
        .take(MAX_DIFF_WORDS)
        .map(|(word, _)| word)
        .collect())
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<'a> Focus<'a> {
    pub fn new(workspace: &'a Workspace, targets: &'a [PathPattern], words: Vec<String>) -> Self {
        let named = targets
            .iter()
            .filter(|target| matches!(target, PathPattern::Path(_)))
            .map(PathPattern::name);
        let by_name = named
            .map(|path| (last_part(path), path))
            // Makefile is a name, but `test` is a word.
            .filter(|(name, _)| {
                name.len() > 2 && (name.contains('.') || name.contains(char::is_uppercase))
            })
            .collect();
        let roots = words
            .iter()
            .map(|word| terms::root(word).to_owned())
            .collect();
        Self {
            targets,
            query: OverlapQuery::new(workspace, targets),
            renamed: HashMap::new(),
            by_name,
            words,
            roots,
        }
    }

    pub fn follow_renames(&mut self, files: &[(&'a str, FileHistory<'a>)]) {
        for (path, changes) in files
            .iter()
            .filter(|(_, changes)| !changes.former_names.is_empty())
        {
            if self.query.covers(path).is_some() {
                self.renamed.extend(
                    changes
                        .former_names
                        .iter()
                        .map(|name| (name.as_str(), *path)),
                );
            }
        }
    }

    /// Whether it is the repository as a whole.
    pub fn is_everything(&self) -> bool {
        self.targets.is_empty() && self.words.is_empty()
    }

    /// 1 for a file that was named, under any name that it has had, and less for one in a folder or a glob.
    pub fn on_path(&self, path: &str) -> Option<f32> {
        let level = self
            .query
            .covers(path)
            .or_else(|| self.query.covers(self.renamed.get(path)?));
        level
            .map(|level| if level == Level::High { 1.0 } else { 0.9 })
            .or(self.is_everything().then_some(1.0))
    }

    pub fn names(&self, path: &str) -> bool {
        !self.is_everything() && self.on_path(path) == Some(1.0)
    }

    /// Up to 0.9, if the text has a third of the words, or three of them.
    pub fn on_words(&self, text: &str) -> Option<f32> {
        let text = Some(text)
            .filter(|_| !self.roots.is_empty())?
            .to_lowercase();
        let has = |root: &&String| {
            let starts_word =
                |(at, _): (usize, &str)| !text[..at].ends_with(|c: char| c.is_ascii_alphabetic());
            text.match_indices(root.as_str()).any(starts_word)
        };
        let (count, all) = (self.roots.iter().filter(has).count(), self.roots.len());
        (count >= all.div_ceil(3).min(3))
            .then(|| 0.5 + 0.4 * (count as f32 / all.min(6) as f32).min(1.0))
    }

    /// How near something comes that has these files and this text. Both together count more than either.
    pub fn on<'p>(&self, paths: impl IntoIterator<Item = &'p str>, text: &str) -> Option<f32> {
        let by_path = paths
            .into_iter()
            .filter_map(|path| self.on_path(path))
            .reduce(f32::max);
        match (
            by_path.or(self.is_everything().then_some(1.0)),
            self.on_words(text),
        ) {
            (Some(path), words) => Some(path + words.unwrap_or(0.0) / 4.0),
            (None, words) => words,
        }
    }

    /// The paths in focus that a text names, in full or by their last parts.
    pub fn named_in(&self, text: &str, top: &Path) -> Vec<String> {
        let in_full = |token: &str| {
            let token = token.trim_end_matches(['.', '/']);
            let path = Path::new(token)
                .strip_prefix(top)
                .ok()
                .and_then(Path::to_str)
                .unwrap_or(token)
                .trim_start_matches("./");
            let is_its_end = |whole: &&&str| Path::new(whole).ends_with(path);
            match self.by_name.get(last_part(path)).filter(is_its_end) {
                Some(whole) => Some((*whole).to_owned()),
                // A folder that is named in a text covers too much.
                None => (path.contains(['/', '.'])
                    && self.on_path(path).is_some()
                    && self.targets.iter().all(|target| {
                        !target
                            .name()
                            .strip_prefix(path)
                            .is_some_and(|rest| rest.starts_with('/'))
                    }))
                .then(|| path.to_owned()),
            }
        };
        let spaced = self
            .by_name
            .values()
            .filter(|path| path.contains([' ', '(']) && text.contains(**path));
        tokens(text)
            .filter_map(in_full)
            .chain(spaced.map(|path| (*path).to_owned()))
            .collect()
    }

    /// What a line of JSON must have to come near, however it is escaped. `None` if any line may.
    pub fn sieve(&self) -> Option<AhoCorasick> {
        let names = self.targets.iter().map(|target| match target {
            PathPattern::Path(_) => last_part(target.name()),
            PathPattern::Glob { glob } => {
                glob.split(['*', '?', '[', '{']).next().unwrap_or_default()
            }
        });
        let texts = names
            .chain(self.renamed.keys().map(|name| last_part(name)))
            .chain(self.roots.iter().map(String::as_str));
        let plain = |text: &str| {
            let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c));
            runs.max_by_key(|run| run.len())
                .filter(|run| run.len() > 1)
                .map(str::to_owned)
        };
        let runs = texts
            .map(plain)
            .collect::<Option<Vec<_>>>()
            .filter(|runs| !runs.is_empty())?;
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(runs)
            .ok()
    }
}
