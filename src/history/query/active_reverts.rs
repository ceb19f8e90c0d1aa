//! What hooks and `brief` say about a file: its reverts that are not back, and its last change.

use std::time::Duration;

use super::commit_row::SHORT_ID;
use crate::env::Env;
use crate::error::Result;
use crate::git::Repository;
use crate::history::annotations::Annotations;
use crate::history::detect::standing::{introduces, is_refactoring, is_telling};
use crate::history::index::active_reverts::LaterCommit;
pub use crate::history::index::active_reverts::{ActiveRevert, CachedReverts, RevertedFile};
use crate::history::index::cache::{CacheFile, Work};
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
        let subject = quoted_subject(&self.subject, max_bytes);
        let undone = if self.partly {
            "partly reverted"
        } else {
            "reverted"
        };
        let mut sentence = format!("{subject} was {undone} in {:.SHORT_ID$}", self.sha);
        if let Some(own_subject) = &self.own_subject {
            sentence += &format!(" ({})", quoted_subject(own_subject, max_bytes));
        }
        // This comes before the reason, so that it is there even if the line is cut.
        sentence += &self.sequel(max_bytes);
        if !self.reason.is_empty() {
            let has_sequel = self.is_doubtful || self.later.is_some();
            sentence.push_str(if has_sequel {
                "; the revert said: "
            } else {
                ": "
            });
            sentence.push_str(&safe::quoted(&self.reason, max_bytes));
        }
        if let Some(annotation) = annotation {
            sentence.push_str("; unreviewed note: ");
            sentence.push_str(&safe::quoted(annotation, max_bytes));
        }
        sentence
    }

    fn sequel(&self, max_bytes: usize) -> String {
        let Some(LaterCommit { sha, subject }) = &self.later else {
            let doubt = ", but may be back in other code";
            return if self.is_doubtful { doubt } else { "" }.to_owned();
        };
        let subject = quoted_subject(subject, max_bytes);
        if self.is_doubtful {
            format!(", but may be back since {sha:.SHORT_ID$} ({subject})")
        } else {
            format!(", and came back as an option in {sha:.SHORT_ID$} ({subject})")
        }
    }

    /// Whether it is sure and says enough to be told to an agent that did not ask.
    pub fn is_fit_for_hooks(&self, annotation: Option<&str>) -> bool {
        let is_explained = !self.reason.is_empty() || annotation.is_some();
        // Of a change that mostly stayed, the subject does not say what was undone.
        let says_what = if self.partly {
            self.own_subject.is_some()
        } else {
            is_telling(&self.subject)
        };
        // Reworking a little of what was added or moved is ordinary, and the rest is still there.
        let is_structure = is_refactoring(&self.subject) || introduces(&self.subject);
        let is_rearranging =
            self.partly && is_structure && self.own_subject.is_some() && annotation.is_none();
        !self.is_doubtful && !is_rearranging && (is_explained || says_what)
    }
}

/// The newest of `reverts` that has a reason, or else the newest of all. It has a file.
pub fn best_example(reverts: &[ActiveRevert]) -> Option<&ActiveRevert> {
    let with_files = reverts.iter().filter(|revert| !revert.files.is_empty());
    with_files.min_by_key(|revert| revert.reason.is_empty())
}

fn quoted_subject(subject: &str, max_bytes: usize) -> String {
    safe::quoted(subject, max_bytes.min(MAX_SUBJECT_BYTES))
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

/// Reads the commits that the cache lacks, the newest first, for about `max_time`.
pub fn catch_up(
    repository: &Repository,
    options: ScanOptions<'_>,
    max_time: Duration,
) -> Result<()> {
    /// Many sessions may start at once, and one process does the work for all.
    const MAX_WAIT_FOR_TURN: Duration = Duration::from_secs(1);
    /// A short first round gives hooks the recent reverts while the older ones are read.
    const FIRST_ROUND: Duration = Duration::from_millis(400);

    let Some(cache) = &options.cache else {
        return Ok(());
    };
    let _turn = cache.wait_for_turn(Work::CatchUp, MAX_WAIT_FOR_TURN)?;
    let options = options.with_max_time(FIRST_ROUND.min(max_time));
    let is_unfinished = History::whole(repository.clone(), &options)?.is_unfinished();
    if is_unfinished && max_time > FIRST_ROUND {
        let options = options.with_max_time(max_time - FIRST_ROUND);
        History::whole(repository.clone(), &options)?;
    }
    Ok(())
}
