//! Which clone this is.
//!
//! Invariant: a clone keeps its id when it is moved or cleaned, and a copy of it gets another. The
//! id is therefore kept in git's folder, where `git clean` leaves it, with enough about that folder
//! to tell a move from a copy.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::context::Mode;
use super::random_id::RandomId;
use crate::error::{IoContext, Result};
use crate::git::Repository;
use crate::platform::FileId;
use crate::store::lock::Durability;
use crate::store::replace;
use crate::text::json;

const FILE: &str = "ctxlog-clone";

#[derive(PartialEq, Serialize, Deserialize)]
struct CloneRecord {
    #[serde(rename = "clone")]
    clone_id: RandomId,
    #[serde(rename = "path")]
    folder_path: String,
    #[serde(rename = "id")]
    folder_id: FileId,
}

/// This clone's id. A new one is made if need be, and saved unless this is a dry run.
pub fn clone_id(repository: &Repository, mode: Mode) -> Result<RandomId> {
    let folder = &repository.common_dir;
    let file = folder.join(FILE);
    let folder_path = folder.to_string_lossy().into_owned();
    let folder_id = FileId::at(folder).context("open", folder)?;

    let saved = read_record(&file)?;
    // A move changes only the folder's path, and a new mount only its id. A copy changes both.
    let clone_id = match &saved {
        Some(saved) if saved.folder_path == folder_path || saved.folder_id == folder_id => {
            saved.clone_id
        }
        _ => RandomId::generate(),
    };
    let record = CloneRecord {
        clone_id,
        folder_path,
        folder_id,
    };
    if mode == Mode::Real && saved.as_ref() != Some(&record) {
        replace::write(&file, &json::lines([&record]), Durability::Synced)?;
    }
    Ok(clone_id)
}

/// `None` if there is none, or if it is damaged.
fn read_record(file: &Path) -> Result<Option<CloneRecord>> {
    let bytes = fs::read(file).optional("read", file)?;
    Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}
