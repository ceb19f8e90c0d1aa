//! Suppressions: the lines with which code silences a checker or skips a test.
//!
//! A diff shows too little to tell whether a line lies inside a long string. So what looks new in
//! a diff is recorded first, and then confirmed against the whole file.

pub mod directives;
mod in_diff;
mod rule;
mod rules;

use std::collections::HashSet;

pub use self::in_diff::changes;
use crate::error::Result;
use crate::git::{Object, Oid, Patch, Repository};
use crate::history::facts::SuppressionChange;
use crate::history::facts::hashes::line_hash;
use crate::history::facts::records::{self, Record};
use crate::text::decode;

/// A file that seems to gain a suppression.
pub struct UnconfirmedFile {
    record_index: usize,
    change_index: usize,
    blob: Oid,
}

/// The files of a commit that [`confirm`] has to read, given its [`changes`].
pub fn unconfirmed_files(
    patch: &Patch,
    changes: &[Vec<SuppressionChange>],
    record_index: usize,
) -> Vec<UnconfirmedFile> {
    let mut unconfirmed = Vec::new();
    for (change_index, (file, suppressions)) in patch.files.iter().zip(changes).enumerate() {
        if let Some(blob) = &file.new_blob
            && suppressions.iter().any(SuppressionChange::is_new)
        {
            unconfirmed.push(UnconfirmedFile {
                record_index,
                change_index,
                blob: blob.clone(),
            });
        }
    }
    unconfirmed
}

/// Takes the new suppressions that are not working directives out of their records.
pub fn confirm(
    repository: &Repository,
    files: &[UnconfirmedFile],
    records: &mut [Vec<u8>],
) -> Result<()> {
    let blobs: Vec<String> = files.iter().map(|file| file.blob.to_string()).collect();
    repository.objects(&blobs, directives::MAX_FILE_BYTES, &mut |index, object| {
        let Object::Found(contents) = object else {
            return;
        };
        let file = &files[index];
        let record = &mut records[file.record_index];
        if let Some(corrected) = corrected(Record(record), file.change_index, contents) {
            *record = corrected;
        }
    })
}

/// The record without the suppressions that `contents` disproves, or `None` if there are none.
fn corrected(record: Record<'_>, change_index: usize, contents: &[u8]) -> Option<Vec<u8>> {
    let mut details = record.details()?;
    let path = details.paths.unpack()?.swap_remove(change_index).path;
    let change = &mut details.changes[change_index];
    let working: HashSet<(u64, &str)> = directives::in_file(&path, &decode::text(contents))
        .iter()
        .map(|directive| (line_hash(directive.line), directive.rule.name))
        .collect();
    let count_before = change.suppressions.len();
    change.suppressions.retain(|suppression| {
        !suppression.is_new() || working.contains(&(suppression.line_hash, &suppression.rule))
    });
    if change.suppressions.len() == count_before {
        return None;
    }
    let mut summary = record.summary()?;
    summary.adds_suppression = details
        .changes
        .iter()
        .flat_map(|change| &change.suppressions)
        .any(SuppressionChange::is_new);
    Some(records::encode(&summary, &details))
}
