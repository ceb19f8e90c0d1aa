//! What hooks and `brief` say about a file: its reverts that are not back, and its last change.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::commit_row::SHORT_ID;
use crate::env::Env;
use crate::git::Repository;
use crate::history::annotations::Annotations;
pub use crate::history::index::active_reverts::{ActiveRevert, CachedReverts};
use crate::history::index::cache::CacheFile;
use crate::history::{CommitRange, History, ScanOptions};
use crate::paths::file_kind::{self, FileKind};
use crate::store::Store;
use crate::text::safe;
use crate::text::time::Timestamp;

/// The start of a session scans at most this many commits, and waits this long for them.
const MAX_REFRESH_COMMITS: usize = 300;
const REFRESH_TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_SUBJECT_BYTES: usize = 110;

/// For how many changes of a source file a revert stays worth showing, by how well it is explained.
const ANNOTATED_LIFETIME: f32 = 200.0;
const EXPLAINED_LIFETIME: f32 = 80.0;
const STATED_LIFETIME: f32 = 25.0;
const UNSTATED_LIFETIME: f32 = 6.0;

/// How much of that lifetime it has in other kinds of file.
const CONFIG_FACTOR: f32 = 0.25;
const TEST_FACTOR: f32 = 0.25;
const DOC_FACTOR: f32 = 0.06;
const PARTLY_REVERTED_TEST_FACTOR: f32 = 0.04;
const SAMPLE_FACTOR: f32 = 0.02;
/// A test or a document that was reverted along with source code was not itself the problem.
const COMPANION_FACTOR: f32 = 0.01;

/// A revert of more files than these says little about any one of them.
const MAX_FOCUSED_FILES: usize = 12;
const SWEEPING_FACTOR: f32 = 0.1;
const PARTIAL_FACTOR: f32 = 0.5;

impl ActiveRevert {
    /// What the annotation on the latest of its annotated commits says.
    pub fn note<'a>(&self, annotations: &'a Annotations) -> Option<&'a str> {
        let annotation = self
            .commits
            .iter()
            .rev()
            .find_map(|sha| annotations.on(sha))?;
        Some(&annotation.why)
    }

    /// How much it says about one of its files. From 1 on it is worth showing unasked.
    ///
    /// The more a file has changed since, the less of the code in question is left.
    pub fn weight(&self, file: &(String, u32), is_annotated: bool) -> f32 {
        let (path, later_commits) = file;
        let mut lifetime = self.lifetime(is_annotated) * self.factor_of(path, is_annotated);
        if self.files.len() > MAX_FOCUSED_FILES {
            lifetime *= SWEEPING_FACTOR;
        }
        if self.partly {
            lifetime *= PARTIAL_FACTOR;
        }
        lifetime / (later_commits + 1) as f32
    }

    fn lifetime(&self, is_annotated: bool) -> f32 {
        if is_annotated {
            ANNOTATED_LIFETIME
        } else if !self.is_stated {
            UNSTATED_LIFETIME
        } else if self.reason.is_empty() {
            STATED_LIFETIME
        } else {
            EXPLAINED_LIFETIME
        }
    }

    fn factor_of(&self, path: &str, is_annotated: bool) -> f32 {
        if file_kind::is_changelog(path) {
            return 0.0;
        }
        match FileKind::of(path) {
            FileKind::Gen => 0.0,
            FileKind::Src if file_kind::is_sample(path) && !is_annotated => SAMPLE_FACTOR,
            FileKind::Src => 1.0,
            FileKind::Config => CONFIG_FACTOR,
            FileKind::Test | FileKind::Doc if self.has_source_file() => COMPANION_FACTOR,
            FileKind::Test if self.partly => PARTLY_REVERTED_TEST_FACTOR,
            FileKind::Test => TEST_FACTOR,
            FileKind::Doc => DOC_FACTOR,
        }
    }

    fn has_source_file(&self) -> bool {
        self.files
            .iter()
            .any(|(path, _)| FileKind::of(path) == FileKind::Src)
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
    /// How many commits have changed it.
    pub count: usize,
    pub former_names: &'a [String],
    /// The id, subject and time of the last of them.
    pub sha: &'a str,
    pub subject: &'a str,
    pub time: Timestamp,
}

impl History {
    /// The newest first.
    pub fn active_reverts(&self) -> Vec<ActiveRevert> {
        self.index.active_reverts()
    }

    /// The path and history of each file at HEAD that is wanted.
    pub fn changes(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<(&str, FileHistory<'_>)> {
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
                && is_wanted(&file.path)
                && let Some(&last) = commits_by_file[index].last()
            {
                let summary = self.records().summary(last);
                let history = FileHistory {
                    count: counts[index],
                    former_names: &file.former_names,
                    sha: summary.oid,
                    subject: self.index.subject(last),
                    time: Timestamp(summary.time),
                };
                histories.push((file.path.as_str(), history));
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

/// Brings an existing index up to HEAD, if that takes little.
pub fn refresh(store: &Store, repository: &Repository, env: &Env) {
    let Some(cached) = cached(store, repository, env) else {
        return;
    };
    if repository.head_commit().ok().flatten() == Some(cached.head) {
        return;
    }
    let options = quiet_options(store, repository, env).with_max_commits(MAX_REFRESH_COMMITS);
    let repository = repository.clone();
    let (sender, receiver) = mpsc::channel();
    // If we exit first, git ends at its closed pipe, and the cache is as it was.
    thread::spawn(move || {
        let _ = History::open(repository, CommitRange::default(), &options);
        let _ = sender.send(());
    });
    let _ = receiver.recv_timeout(REFRESH_TIMEOUT);
}
