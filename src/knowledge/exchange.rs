//! The commit notes that `sync` sends to other clones, and those that it receives from them.

use std::collections::HashMap;

use super::note::CommitNote;
use super::note_files::FolderWriter;
use super::{folders, note_files};
use crate::config::Knowledge;
use crate::error::Result;
use crate::git::Repository;
use crate::store::Store;
use crate::store::lock::Durability;

/// The notes that `learn` wrote in this clone.
pub fn own_notes(
    store: &Store,
    repository: &Repository,
    settings: &Knowledge,
) -> Result<Vec<CommitNote>> {
    let folder = folders::output_folder(store, repository, settings)?;
    let mut notes = note_files::read(&folder)?.notes;
    notes.retain(|note| note.origin.is_none());
    Ok(notes)
}

/// Saves notes from other clones, and returns how many of them were new or had changed.
///
/// A note that this clone wrote is never replaced.
pub fn receive(
    store: &Store,
    repository: &Repository,
    settings: &Knowledge,
    received: Vec<CommitNote>,
) -> Result<usize> {
    let folder = folders::private_folder(store, repository)?;
    let mut known = note_files::read(&folder)?.notes;
    // This clone's own notes come last, so that they win in the map.
    known.extend(own_notes(store, repository, settings)?);
    let known_by_sha: HashMap<&str, &CommitNote> =
        known.iter().map(|note| (note.sha.as_str(), note)).collect();

    // A clone may receive thousands at once, too many to wait for the disk after each.
    let mut writer = FolderWriter::open(&folder, Durability::Cached)?;
    let mut saved = 0;
    for mut note in received {
        let old = known_by_sha.get(note.sha.as_str());
        if old.is_some_and(|old| old.origin.is_none() || old.body == note.body) {
            continue;
        }
        note.relative_path = old.and_then(|old| old.relative_path.clone());
        note.repo = folders::main_top(repository).to_string_lossy().into_owned();
        note.repo_name = folders::repository_name(repository);
        writer.write(&mut note)?;
        saved += 1;
    }
    writer.finish()?;
    Ok(saved)
}
