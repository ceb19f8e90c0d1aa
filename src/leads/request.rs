//! Turning what a brief is asked into the paths and the words that it is about.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::focus::path_tokens;
use super::lead::Gathered;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::paths::RepoPath;
use crate::paths::file_kind::FileKind;
use crate::store::{self, STORE_DIR};
use crate::text::terms;
use crate::workspace::{PathPattern, Workspace};

const MAX_WORDS: usize = 40;
const MAX_DIFF_WORDS: usize = 12;
/// The start of a change is enough to tell what it is about.
const MAX_DIFF_BYTES: u64 = 256 << 10;
const MAX_NEW_FILES: usize = 20;
const MAX_NEW_FILE_BYTES: u64 = 8 << 10;

#[derive(Default)]
pub struct BriefRequest {
    /// As typed: files, folders or globs.
    pub paths: Vec<String>,
    pub task: String,
    /// Whether to add the paths and the words of the working tree's change.
    pub diff: bool,
    pub agent: Option<String>,
}

/// What a request is about.
pub struct Topic {
    pub patterns: Vec<PathPattern>,
    /// In lower case, with no two forms of one word.
    pub words: Vec<String>,
}

impl Topic {
    pub fn of(
        request: &BriefRequest,
        workspace: &Workspace,
        gathered: &mut Gathered,
    ) -> Result<Self> {
        store::check_size("task", request.task.len())?;
        let mut topic = Self {
            patterns: workspace.targets(&request.paths)?,
            words: Vec::new(),
        };

        // A file that the task names counts as a path, and its name no longer as words.
        let mut task = request.task.clone();
        let mut files = files_named_in(&request.task, workspace);
        files.retain(|file| !topic.patterns.contains(file));
        for file in files {
            task = task.replace(file.name(), " ");
            topic.patterns.push(file);
        }
        topic.add_words(terms::words_in(&task));

        if request.diff {
            topic.add_uncommitted_change(workspace, gathered)?;
        }
        Ok(topic)
    }

    fn add_words(&mut self, words: impl IntoIterator<Item = String>) {
        for word in words {
            if self.words.len() == MAX_WORDS {
                return;
            }
            let root = terms::root(&word);
            if self.words.iter().all(|known| terms::root(known) != root) {
                self.words.push(word);
            }
        }
    }

    fn add_uncommitted_change(
        &mut self,
        workspace: &Workspace,
        gathered: &mut Gathered,
    ) -> Result<()> {
        let Some(repository) = &workspace.repository else {
            return Err(
                Error::invalid("there is no git repository here, so there is no diff")
                    .with_hint("name the paths"),
            );
        };
        let paths = uncommitted_paths(repository)?;
        if paths.is_empty() {
            gathered
                .notices
                .push("The working tree has no changes.".to_owned());
        }
        if let Some(patch) = gathered.carry_on("diff", uncommitted_patch(repository, &paths)) {
            self.add_words(telling_words(&patch));
        }
        for path in paths {
            self.patterns.push(PathPattern::Path(path.into()));
        }
        Ok(())
    }
}

/// The existing files and folders that a task spells out.
fn files_named_in(task: &str, workspace: &Workspace) -> Vec<PathPattern> {
    let tokens = path_tokens(task).map(|token| token.trim_end_matches('.'));
    let mut files = Vec::new();
    for token in tokens
        .filter(|token| token.contains(['/', '.']))
        .take(MAX_WORDS)
    {
        if let Ok(file) = workspace.target(token)
            && file.name() != "."
            && workspace.top.join(file.name()).exists()
        {
            files.push(file);
        }
    }
    files
}

/// The files that differ from HEAD. Our own store is no part of a change.
pub fn uncommitted_paths(repository: &Repository) -> Result<Vec<RepoPath>> {
    let paths = repository
        .uncommitted(None)?
        .into_iter()
        .map(RepoPath::from_relative);
    Ok(paths.filter(|path| !path.has_part(STORE_DIR)).collect())
}

/// The diff from HEAD, with the start of each new source file, which git's diff lacks.
fn uncommitted_patch(repository: &Repository, paths: &[RepoPath]) -> Result<String> {
    let mut patch = match repository.head_commit()? {
        Some(head) => repository.patch_from(&head, MAX_DIFF_BYTES)?,
        None => String::new(),
    };
    for path in paths.iter().take(MAX_NEW_FILES) {
        if FileKind::of(path) != FileKind::Src || patch.contains(path.as_str()) {
            continue;
        }
        let start = start_of_file(&repository.top.join(path.as_str())).unwrap_or_default();
        for line in start.lines() {
            patch += &format!("+{line}\n");
        }
    }
    Ok(patch)
}

/// Only an ordinary file is read: a link may lead anywhere, and a pipe would block.
fn start_of_file(path: &Path) -> Option<String> {
    if !path.symlink_metadata().ok()?.is_file() {
        return None;
    }
    let mut text = String::new();
    let file = File::open(path).ok()?;
    file.take(MAX_NEW_FILE_BYTES)
        .read_to_string(&mut text)
        .ok()?;
    Some(text)
}

/// The words that a patch adds or removes most often, and the longest.
fn telling_words(patch: &str) -> Vec<String> {
    const MIN_WORD_BYTES: usize = 3;

    // A word that is on both sides of an edited line cancels out.
    let mut net_counts = HashMap::<String, i64>::new();
    for line in patch.lines() {
        let sign = match line.as_bytes() {
            _ if line.starts_with("+++ ") || line.starts_with("--- ") => continue,
            [b'+', ..] => 1,
            [b'-', ..] => -1,
            _ => continue,
        };
        for word in terms::words_in(line) {
            *net_counts.entry(word).or_default() += sign;
        }
    }
    net_counts.retain(|word, count| *count != 0 && word.len() >= MIN_WORD_BYTES);

    let mut words: Vec<String> = net_counts.keys().cloned().collect();
    words.sort_by_cached_key(|word| (Reverse(word_weight(word, net_counts[word])), word.clone()));
    words.truncate(MAX_DIFF_WORDS);
    words
}

/// Both factors are capped, so that neither one common word nor one long name decides alone.
fn word_weight(word: &str, net_count: i64) -> u64 {
    const MAX_COUNT: u64 = 3;
    const MAX_LENGTH: u64 = 12;

    net_count.unsigned_abs().min(MAX_COUNT) * (word.len() as u64).min(MAX_LENGTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_is_about_the_words_that_it_changes() {
        let patch =
            "--- a/pool.py\n+++ b/pool.py\n context\n-size = old\n+size = timeout\n+retry(retry)\n";
        assert_eq!(telling_words(patch), ["retry", "timeout", "old"]);
    }
}
