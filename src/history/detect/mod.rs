//! Judging commits: which are reverts, add suppressions or weaken tests.
//!
//! Most detectors look at one commit, and [`record`] stores what they find. Reverts take two
//! commits or more, so `reverts` works on the records of all of them, and `standing` then judges
//! each revert by what came after it.

mod differences;
pub mod message;
pub mod reverts;
mod search_terms;
pub mod standing;
pub mod suppressions;
mod weakened_tests;

use std::borrow::Cow;

use self::differences::{CodeWords, Difference, PackedSides};
use self::weakened_tests::assertions;
use super::facts::hashes::PackedHashes;
use super::facts::packed_paths::PackedPaths;
use super::facts::{Details, FileChange, FileStatus, Summary, SuppressionChange, records};
use crate::git::{FileDiff, Patch};
use crate::paths::file_kind::FileKind;
use crate::text::redact::redact;

/// These keep one huge message from bloating the index.
const MAX_SUBJECT_BYTES: usize = 1000;
const MAX_BODY_BYTES: usize = 8 << 10;
/// A sweeping commit is nobody's change in other words, so it does without those of its files.
const MAX_FILES_WITH_WORDS: usize = 20;
/// The first letter is left off, so that one search finds `deprecated` and `@Deprecated`.
const DEPRECATION: &str = "eprecat";

/// The encoded facts of one commit. `suppressions` has a list for each of its files.
pub fn record(patch: &Patch, suppressions: Vec<Vec<SuppressionChange>>) -> Vec<u8> {
    let message = message::split(&patch.message);
    let subject = start_of(&message.subject, MAX_SUBJECT_BYTES);
    let body = start_of(message.body, MAX_BODY_BYTES);
    let kinds: Vec<FileKind> = patch
        .files
        .iter()
        .map(|file| FileKind::of(&file.path))
        .collect();

    let mut code_words = CodeWords::default();
    let mut differences = Vec::with_capacity(patch.files.len());
    for (file, &kind) in patch.files.iter().zip(&kinds) {
        let mut difference = Difference::of(file, kind, &mut code_words);
        if patch.files.len() > MAX_FILES_WITH_WORDS {
            difference.words = PackedSides::default();
        }
        differences.push(difference);
    }
    // A merge is found only as what was reverted, and the title of its pull request does for that.
    let searched_body = if patch.parents.contains(' ') {
        body.lines().next().unwrap_or_default()
    } else {
        body
    };
    let terms = search_terms::pack(subject, searched_body, &patch.files, code_words);
    let weakened = weakened_tests::find(&patch.files, &kinds, subject);

    let stored_subject = stored_start(&message.subject, MAX_SUBJECT_BYTES);
    let summary = Summary {
        terms: PackedHashes(&terms),
        length: PackedHashes(&terms).total_weight(),
        oid: &patch.oid,
        parents: &patch.parents,
        time: patch.time,
        day: &patch.day,
        raw_subject: &stored_subject,
        signal: message::signal(subject, body),
        assertions: assertions::count(&patch.files, &kinds),
        adds_suppression: suppressions.iter().flatten().any(SuppressionChange::is_new),
        weakens_tests: !weakened.is_empty(),
    };
    let paths = PackedPaths::pack(&patch.files);
    let pointers = message::pointers(body, summary.signal);
    let details = Details {
        paths: PackedPaths(&paths),
        changes: file_changes(&patch.files, &kinds, &differences, suppressions),
        author: &patch.author,
        pointers: &pointers,
        deprecates: speaks_of_deprecation(patch),
        is_makeshift: standing::housekeeping::is_makeshift(patch, &kinds),
        weakened,
    };
    records::encode(&summary, &details)
}

fn start_of(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// Messages are redacted when they are shown, but half a secret would no longer be recognised
/// then. So the rare one that has to be cut is redacted first.
fn stored_start(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(start_of(&redact(text), max_bytes).to_owned())
}

fn file_changes<'a>(
    files: &[FileDiff],
    kinds: &[FileKind],
    differences: &'a [Difference],
    suppressions: Vec<Vec<SuppressionChange>>,
) -> Vec<FileChange<'a>> {
    let mut changes = Vec::with_capacity(files.len());
    for (index, suppressions) in suppressions.into_iter().enumerate() {
        let file = &files[index];
        let difference = &differences[index];
        changes.push(FileChange {
            is_renamed: file.renamed_from.is_some(),
            status: file_status(file),
            kind: kinds[index],
            added_count: file.lines_added,
            removed_count: file.lines_removed,
            fingerprint: difference.fingerprint,
            added_lines: PackedHashes(&difference.lines.added),
            removed_lines: PackedHashes(&difference.lines.removed),
            added_words: PackedHashes(&difference.words.added),
            removed_words: PackedHashes(&difference.words.removed),
            suppressions,
        });
    }
    changes
}

fn file_status(file: &FileDiff) -> FileStatus {
    if file.old_blob.is_none() {
        FileStatus::Created
    } else if file.new_blob.is_none() {
        FileStatus::Deleted
    } else {
        FileStatus::Edited
    }
}

fn speaks_of_deprecation(patch: &Patch) -> bool {
    let mut hunks = patch.files.iter().flat_map(|file| &file.hunks);
    patch.message.contains(DEPRECATION)
        || hunks.any(|hunk| hunk.added.contains(DEPRECATION) || hunk.removed.contains(DEPRECATION))
}
