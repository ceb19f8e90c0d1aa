//! Finding out which of a result's files have been changed by later commits.

use std::path::Path;
use std::time::{Duration, Instant};

use super::document::Kind;
use super::hit::Hit;
use crate::git::Repository;
use crate::text::time::Timestamp;

/// The results are worth more than this remark on them.
const GIT_TIME: Duration = Duration::from_millis(500);
/// The paths go on git's command line, which has a limit.
const MAX_HITS: usize = 20;
const MAX_FILES_PER_HIT: usize = 20;
/// A commit that is made this soon after a session's end holds that session's own work.
const OWN_COMMIT_TIME: Duration = Duration::from_secs(600);

pub fn mark(hits: &mut [Hit], repository: &Repository) {
    let deadline = Instant::now() + GIT_TIME;
    let count = hits.len().min(MAX_HITS);
    let hits = &mut hits[..count];
    add_files_of_commits(hits, repository, deadline);
    for hit in hits.iter_mut() {
        hit.files.retain(|file| {
            Path::new(file).is_relative() && !file.contains("..") && !file.is_empty()
        });
        hit.files.truncate(MAX_FILES_PER_HIT);
    }
    let concerned = hits.iter().filter(|hit| !hit.files.is_empty());
    let Some(earliest) = concerned.clone().filter_map(settled_at).min() else {
        return;
    };
    let files: Vec<&str> = concerned
        .flat_map(|hit| &hit.files)
        .map(String::as_str)
        .collect();
    let Ok(commits) = repository.changes_since(earliest, &files, deadline) else {
        return;
    };
    for hit in hits {
        let Some(settled) = settled_at(hit) else {
            continue;
        };
        let later = commits
            .iter()
            .filter(|(id, commit)| commit.time > settled && **id != hit.id);
        let changed: Vec<&String> = later.flat_map(|(_, commit)| &commit.files).collect();
        for file in &hit.files {
            if changed.iter().any(|path| Path::new(path).starts_with(file)) {
                hit.changed_since.push(file.clone());
            }
        }
    }
}

/// The time after which a change is not the result's own.
fn settled_at(hit: &Hit) -> Option<Timestamp> {
    match hit.session_end {
        Some(end) => Some(end.plus(OWN_COMMIT_TIME)),
        None => hit.time,
    }
}

/// The index does not have them, since reading every commit's files would take far longer.
fn add_files_of_commits(hits: &mut [Hit], repository: &Repository, deadline: Instant) {
    let commits = hits.iter().filter(|hit| hit.kind == Kind::Commit);
    let ids: Vec<&str> = commits.map(|hit| hit.id.as_str()).collect();
    if ids.is_empty() {
        return;
    }
    let mut by_id = repository
        .files_of_commits(&ids, deadline)
        .unwrap_or_default();
    for hit in hits {
        if hit.kind == Kind::Commit
            && let Some(commit) = by_id.remove(&hit.id)
        {
            hit.files = commit.files;
        }
    }
}
