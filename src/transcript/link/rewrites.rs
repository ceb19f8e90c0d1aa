//! The commits that were amended, rebased or squashed into a commit.
//!
//! A session reports the id that a commit had when it was made. By the time anyone asks, the
//! commit often has another.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::error::Result;
use crate::git::{Amendments, BinaryFiles, Commit, Oid, Repository};
use crate::text::time::DAY;

/// A commit that is older than this is not taken to have been squashed into a later one.
const MAX_SQUASHED_AGE_SECONDS: i64 = 14 * DAY;
/// Each candidate for a squash costs a diff, so only so many of the newest are compared.
const MAX_SQUASH_CANDIDATES: usize = 100;

/// How an earlier commit became a later one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rewrite {
    /// It was rebased or reworded, and makes the same changes.
    SamePatch,
    Amended,
    Squashed,
}

pub struct EarlierForm<'a> {
    pub commit: &'a Commit,
    pub rewrite: Rewrite,
}

/// Those of the `reported` commits that became `commit`.
pub fn earlier_forms<'a>(
    repository: &Repository,
    amendments: &Amendments,
    commit: &Commit,
    reported: &'a [Commit],
) -> Result<Vec<EarlierForm<'a>>> {
    let others: Vec<&Commit> = reported
        .iter()
        .filter(|old| old.oid != commit.oid)
        .collect();
    let same_patch = with_same_patch(repository, commit, &others)?;

    let mut forms = Vec::new();
    let mut squash_candidates = Vec::new();
    for old in others {
        let rewrite = if same_patch.contains(&old.oid) {
            Rewrite::SamePatch
        } else if was_amended_into(old, commit, amendments) {
            Rewrite::Amended
        } else {
            if is_shortly_before(old, commit) {
                squash_candidates.push(old);
            }
            continue;
        };
        forms.push(EarlierForm {
            commit: old,
            rewrite,
        });
    }
    for old in squashed_into(repository, commit, squash_candidates)? {
        forms.push(EarlierForm {
            commit: old,
            rewrite: Rewrite::Squashed,
        });
    }
    Ok(forms)
}

/// The ids of the commits that have the same patch id as `commit`.
fn with_same_patch(
    repository: &Repository,
    commit: &Commit,
    others: &[&Commit],
) -> Result<Vec<Oid>> {
    // A patch id costs a diff. A rewrite keeps the author's time or the subject, if not both.
    let mut compared: Vec<String> = others
        .iter()
        .filter(|old| old.authored == commit.authored || old.subject == commit.subject)
        .map(|old| old.oid.to_string())
        .collect();
    if compared.is_empty() {
        return Ok(Vec::new());
    }
    compared.push(commit.oid.to_string());

    let patch_ids = repository.patch_ids(compared)?;
    let Some(own) = patch_ids.iter().find(|patch| patch.commit == commit.oid) else {
        return Ok(Vec::new());
    };
    let same_patch = patch_ids
        .iter()
        .filter(|patch| patch.id == own.id)
        .map(|patch| patch.commit.clone());
    Ok(same_patch.collect())
}

fn was_amended_into(old: &Commit, commit: &Commit, amendments: &Amendments) -> bool {
    // The reflog knows only of this clone's amends, and forgets them in time.
    let looks_amended = old.authored == commit.authored && old.subject == commit.subject;
    let mut in_reflog = amendments.before(&commit.oid);
    looks_amended || in_reflog.any(|oid| oid == old.oid.as_str())
}

fn is_shortly_before(old: &Commit, commit: &Commit) -> bool {
    let earliest = commit.authored.0 - MAX_SQUASHED_AGE_SECONDS;
    (earliest..=commit.committed.0).contains(&old.committed.0)
}

/// The candidates that are not in the commit's history, and whose work is in the commit.
fn squashed_into<'a>(
    repository: &Repository,
    commit: &Commit,
    mut candidates: Vec<&'a Commit>,
) -> Result<Vec<&'a Commit>> {
    let tips: Vec<Oid> = candidates.iter().map(|old| old.oid.clone()).collect();
    let outside_history = repository.commits_since(&tips, std::slice::from_ref(&commit.oid))?;
    candidates.retain(|old| outside_history.contains(&old.oid));
    candidates.sort_by_key(|old| Reverse(old.committed));
    candidates.truncate(MAX_SQUASH_CANDIDATES);
    if candidates.is_empty() {
        return Ok(candidates);
    }

    let files = repository.changed_files(None, &commit.oid)?;
    let final_blobs: HashMap<_, _> = files
        .iter()
        .filter_map(|file| Some((&file.path, file.new_blob.as_ref()?)))
        .collect();
    let ids: Vec<&str> = candidates.iter().map(|old| old.oid.as_str()).collect();
    let mut squashed_ids = Vec::new();
    // No file's text is asked for, since the ids of blobs tell whether two files are the same.
    repository.patches(&ids, BinaryFiles::WithoutLines, |_| false, &mut |patch| {
        let unchanged_since = patch.files.iter().filter(|file| {
            let final_blob = final_blobs.get(&file.path).copied();
            final_blob.is_some() && final_blob == file.new_blob.as_ref()
        });
        if is_enough_for_squash(unchanged_since.count(), patch.files.len()) {
            squashed_ids.push(patch.oid);
        }
    })?;
    candidates.retain(|old| squashed_ids.iter().any(|id| id == old.oid.as_str()));
    Ok(candidates)
}

/// Later commits in a squash change some of an earlier one's files again, so half is enough.
fn is_enough_for_squash(unchanged_files: usize, all_files: usize) -> bool {
    unchanged_files > 0 && 2 * unchanged_files >= all_files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_squash_keeps_at_least_half_of_a_commit_s_files() {
        let cases = [(0, 0, false), (0, 1, false), (1, 2, true), (1, 3, false)];
        for (unchanged, all, expected) in cases {
            let is_enough = is_enough_for_squash(unchanged, all);
            assert_eq!(is_enough, expected, "{unchanged} of {all}");
        }
    }
}
