//! Which clone this is.
//!
//! Invariant: a clone keeps its id when it is moved or cleaned, and a copy of it gets another. The
//! id is therefore kept in git's folder, where `git clean` leaves it, with enough about that folder
//! to tell a move from a copy. A copy under the same path shows only on the ref; see `copies`.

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

impl CloneRecord {
    /// A record with a new id, for the git folder as it is now.
    fn new(repository: &Repository) -> Result<Self> {
        let folder = &repository.common_dir;
        Ok(Self {
            clone_id: RandomId::generate(),
            folder_path: folder.to_string_lossy().into_owned(),
            folder_id: FileId::at(folder).context("open", folder)?,
        })
    }

    fn save(&self, repository: &Repository) -> Result<()> {
        let file = repository.common_dir.join(FILE);
        replace::write(&file, &json::lines([self]), Durability::Synced)
    }
}

/// This clone's id. A new one is made if need be, and saved unless this is a dry run.
pub fn clone_id(repository: &Repository, mode: Mode) -> Result<RandomId> {
    let mut record = CloneRecord::new(repository)?;
    let saved = read_record(&repository.common_dir.join(FILE))?;
    // A move changes only the folder's path, and a new mount only its id. A copy changes both.
    if let Some(saved) = &saved
        && (saved.folder_path == record.folder_path || saved.folder_id == record.folder_id)
    {
        record.clone_id = saved.clone_id;
    }
    if mode == Mode::Real && saved.as_ref() != Some(&record) {
        record.save(repository)?;
    }
    Ok(record.clone_id)
}

/// Gives this clone another id, and returns it.
pub fn renew(repository: &Repository) -> Result<RandomId> {
    let record = CloneRecord::new(repository)?;
    record.save(repository)?;
    Ok(record.clone_id)
}

/// `None` if there is none, or if it is damaged.
fn read_record(file: &Path) -> Result<Option<CloneRecord>> {
    let bytes = fs::read(file).optional("read", file)?;
    Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}
