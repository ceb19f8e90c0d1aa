//! The reverts that still stand, by file. They have a small cache of their own, which is all that a hook reads.

use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::commit_row::SHORT_ID;
use crate::env::Env;
use crate::git::{Oid, Repository};
use crate::history::logbook::annotations::Annotations;
use crate::history::{CommitRange, History, Role, ScanOptions, Status};
use crate::paths::file_kind::{self, FileKind};
use crate::store::Store;
use crate::text::redact::redact;
use crate::text::safe;
use crate::text::time::Timestamp;

pub const CACHE: &str = "standing";
/// A session's start scans at most this many commits, and waits this long.
const MAX_SCANNED: usize = 300;
const PATIENCE: Duration = Duration::from_millis(1500);
/// A revert of more files than these says little about any one of them.
const MAX_FILES: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub struct ActiveRevert {
    /// The revert.
    pub sha: String,
    pub time: Timestamp,
    /// What was tried.
    pub subject: String,
    pub reason: String,
    pub partly: bool,
    stated: bool,
    /// All of its chain, as a note may be on any.
    commits: Vec<String>,
    /// Each file by its present name, and how many commits have changed it since.
    pub files: Vec<(String, u32)>,
}

#[derive(Serialize, Deserialize)]
pub struct CachedReverts {
    pub head: Oid,
    pub reverts: Vec<ActiveRevert>,
}

/// What has happened to a file.
pub struct FileHistory<'a> {
    pub count: usize,
    pub former_names: &'a [String],
    /// The last commit.
    pub sha: &'a str,
    pub subject: &'a str,
    pub time: Timestamp,
}

impl ActiveRevert {
    pub fn note<'n>(&self, notes: &'n Annotations) -> Option<&'n str> {
        self.commits
            .iter()
            .rev()
            .find_map(|sha| notes.on(sha))
            .map(|note| note.why.as_str())
    }

    /// How much it says about one of its files. From 1 on it is worth telling unasked.
    ///
    /// The more a file has changed since, the less of the code in question is left. A reason outlasts a bare revert.
    pub fn weight(&self, (path, later): &(String, u32), has_note: bool) -> f32 {
        let lasts = match () {
            () if has_note => 200.0,
            () if !self.reason.is_empty() && self.stated => 80.0,
            () if self.stated => 25.0,
            () => 6.0,
        };
        let has_source = self
            .files
            .iter()
            .any(|(path, _)| FileKind::of(path) == FileKind::Src);
        let share = match FileKind::of(path) {
            _ if file_kind::is_changelog(path) => 0.0,
            FileKind::Gen => 0.0,
            FileKind::Src if file_kind::is_sample(path) && !has_note => 0.02,
            FileKind::Src => 1.0,
            FileKind::Config => 0.25,
            FileKind::Test | FileKind::Doc if has_source => 0.01,
            FileKind::Test if self.partly => 0.04,
            FileKind::Test => 0.25,
            FileKind::Doc => 0.06,
        };
        let spread = if self.files.len() > MAX_FILES {
            0.1
        } else {
            1.0
        };
        lasts * share * spread * if self.partly { 0.5 } else { 1.0 } / (*later + 1) as f32
    }

    /// What was tried and why it was undone, with at most `bytes` of the reason and of the note.
    pub fn sentence(&self, note: Option<&str>, bytes: usize) -> String {
        let undone = if self.partly {
            "partly reverted"
        } else {
            "reverted"
        };
        let subject = safe::quoted(&redact(&self.subject), bytes.min(110));
        let reason = Some(&self.reason).filter(|reason| !reason.is_empty());
        let reason = reason.map(|reason| format!(": {}", safe::quoted(&redact(reason), bytes)));
        let note =
            note.map(|note| format!("; unreviewed note: {}", safe::quoted(&redact(note), bytes)));
        format!(
            "{subject} was {undone} in {:.SHORT_ID$}{}{}",
            self.sha,
            reason.unwrap_or_default(),
            note.unwrap_or_default()
        )
    }
}

impl History {
    /// The newest first.
    pub fn active_reverts(&self) -> Vec<ActiveRevert> {
        let (records, lineages, notes) = (self.records(), self.lineages(), Annotations::default());
        let touching = lineages.touching();
        let chains = self
            .index
            .view
            .chains
            .iter()
            .rev()
            .filter(|chain| chain.status == Status::Reverted);
        let standing = chains.filter_map(|chain| {
            let (revert, finding) = (
                chain.last(Role::Reverted)?,
                self.finding(0, Some(chain), &notes),
            );
            // A commit may do other things besides undoing.
            let was_tried = |id: &&u32| {
                chain
                    .with_role(Role::Tried)
                    .any(|pos| lineages.of(pos).contains(id))
            };
            let knows_tried = lineages.of(revert).iter().any(|id| was_tried(&id));
            let ids = lineages
                .of(revert)
                .iter()
                .filter(|id| !knows_tried || was_tried(id));
            let file = |id: u32| {
                let later = touching[id as usize]
                    .iter()
                    .rev()
                    .take_while(|&&pos| pos > revert)
                    .count();
                (lineages.get(id).path.clone(), later as u32)
            };
            let summary = records.summary(revert);
            Some(ActiveRevert {
                sha: summary.oid.to_owned(),
                time: Timestamp(summary.time),
                subject: finding.subject().to_owned(),
                commits: finding
                    .commits
                    .iter()
                    .map(|member| member.sha.to_owned())
                    .collect(),
                files: ids
                    .take(200)
                    .flat_map(|&id| lineages.with_heir(id, revert))
                    .map(file)
                    .collect(),
                partly: finding.partly,
                stated: finding.stated,
                reason: finding.reason,
            })
        });
        standing.collect()
    }

    /// For each file at HEAD that is `wanted`.
    pub fn changes(&self, wanted: impl Fn(&str) -> bool) -> Vec<(&str, FileHistory<'_>)> {
        let (all, touching) = (&self.lineages().all, self.lineages().touching());
        let mut counts: Vec<usize> = touching.iter().map(Vec::len).collect();
        for (file, commits) in all.iter().zip(&touching) {
            file.heir.inspect(|&(heir, from)| {
                counts[heir as usize] += commits.partition_point(|&pos| pos < from)
            });
        }
        let files = all
            .iter()
            .zip(&touching)
            .zip(counts)
            .filter(|((file, _), _)| file.exists && wanted(&file.path));
        let changes = files.filter_map(|((file, commits), count)| {
            let last = self.records().summary(*commits.last()?);
            let (sha, subject, time) = (last.oid, last.subject, Timestamp(last.time));
            Some((
                file.path.as_str(),
                FileHistory {
                    count,
                    former_names: &file.former,
                    sha,
                    subject,
                    time,
                },
            ))
        });
        changes.collect()
    }
}

/// As of the last time that this worktree's index, or else any other's, was brought up to date.
pub fn cached(store: &Store, repository: &Repository, env: &Env) -> Option<CachedReverts> {
    let cache = ScanOptions::new(Some(store), repository, env, &|_, _| {}).cache?;
    cache.read(CACHE).or_else(|| cache.read_any(CACHE))
}

/// Brings an existing index up to HEAD, if that takes little.
pub fn refresh(store: &Store, repository: &Repository, env: &Env) {
    let head = repository.head_commit().ok().flatten();
    if cached(store, repository, env).is_none_or(|cached| Some(cached.head) == head) {
        return;
    }
    let options = ScanOptions {
        most_scanned: MAX_SCANNED,
        ..ScanOptions::new(Some(store), repository, env, &|_, _| {})
    };
    let (repository, (done, wait)) = (repository.clone(), mpsc::channel());
    // If we exit first, git ends at its closed pipe, and the cache is as it was.
    std::thread::spawn(move || {
        done.send(History::open(repository, CommitRange::default(), &options).is_ok())
    });
    let _ = wait.recv_timeout(PATIENCE);
}
