//! What hooks and `brief` say about a file: its reverts that are not back, and its last change.

use super::commit_row::SHORT_ID;
use crate::env::Env;
use crate::git::Repository;
use crate::history::annotations::Annotations;
pub use crate::history::index::active_reverts::{ActiveRevert, CachedReverts, RevertedFile};
use crate::history::index::cache::CacheFile;
use crate::history::{History, ScanOptions};
use crate::store::Store;
use crate::text::safe;
use crate::text::time::Timestamp;

const MAX_SUBJECT_BYTES: usize = 110;

impl ActiveRevert {
    /// What the annotation on the latest of its annotated commits says.
    pub fn annotation<'a>(&self, annotations: &'a Annotations) -> Option<&'a str> {
        let annotation = self
            .commits
            .iter()
            .rev()
            .find_map(|sha| annotations.on(sha))?;
        Some(annotation.why())
    }

    /// What was tried and why it was undone. Each quoted text has at most `max_bytes`.
    pub fn sentence(&self, annotation: Option<&str>, max_bytes: usize) -> String {
        let subject = safe::quoted(&self.subject, max_bytes.min(MAX_SUBJECT_BYTES));
        let undone = if self.partly {
            "partly reverted"
        } else {
            "reverted"
        };
        let mut sentence = format!("{subject} was {undone} in {:.SHORT_ID$}", self.sha);
        if !self.reason.is_empty() {
            sentence.push_str(": ");
            sentence.push_str(&safe::quoted(&self.reason, max_bytes));
        }
        if let Some(annotation) = annotation {
            sentence.push_str("; unreviewed note: ");
            sentence.push_str(&safe::quoted(annotation, max_bytes));
        }
        sentence
    }
}

/// What has happened to a file.
pub struct FileHistory<'a> {
    pub path: &'a str,
    /// How many commits have changed it.
    pub count: usize,
    pub former_names: &'a [String],
    /// The id and time of the last of them.
    pub sha: &'a str,
    pub time: Timestamp,
    /// Its subject, which is raw because few are ever shown. Whoever shows one must redact it.
    pub raw_subject: &'a str,
}

impl History {
    /// The newest first.
    pub fn active_reverts(&self) -> Vec<ActiveRevert> {
        self.index.active_reverts()
    }

    /// The history of each file at HEAD.
    pub fn file_histories(&self) -> Vec<FileHistory<'_>> {
        let files = &self.tracked_files().all;
        let commits_by_file = self.tracked_files().commits_by_file();
        let mut counts: Vec<usize> = commits_by_file.iter().map(Vec::len).collect();
        // A file that was split off shares the commits from before the split.
        for (file, commits) in files.iter().zip(&commits_by_file) {
            if let Some(split) = file.split_into {
                counts[split.file as usize] += commits.partition_point(|&pos| pos < split.since);
            }
        }

        let mut histories = Vec::new();
        for (index, file) in files.iter().enumerate() {
            if file.exists
                && let Some(&last) = commits_by_file[index].last()
            {
                let summary = self.records().summary(last);
                histories.push(FileHistory {
                    path: &file.path,
                    count: counts[index],
                    former_names: &file.former_names,
                    sha: summary.oid,
                    time: Timestamp(summary.time),
                    raw_subject: summary.raw_subject,
                });
            }
        }
        histories
    }
}

fn quiet_options(store: &Store, repository: &Repository, env: &Env) -> ScanOptions<'static> {
    ScanOptions::new(Some(store), repository, env, &|_, _| {})
}

/// As of the last update of this worktree's index, or else of any other's of the repository.
pub fn cached(store: &Store, repository: &Repository, env: &Env) -> Option<CachedReverts> {
    let cache = quiet_options(store, repository, env).cache?;
    cache
        .read(CacheFile::ActiveReverts)
        .or_else(|| cache.read_any(CacheFile::ActiveReverts))
}

/// Whether a scan would tell hooks more than the cache does now.
pub fn is_behind(store: &Store, repository: &Repository, env: &Env) -> bool {
    let Ok(Some(head)) = repository.head_commit() else {
        return false;
    };
    if quiet_options(store, repository, env).cache.is_none() {
        return false;
    }
    cached(store, repository, env).is_none_or(|cached| cached.head != head || cached.is_unfinished)
}
