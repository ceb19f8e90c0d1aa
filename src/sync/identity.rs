//! Which clone this is. That is kept in git's folder, where `git clean` leaves it, and a copy of the folder gets its own.

use std::fs;

use serde::{Deserialize, Serialize};

use super::state::Tag;
use crate::error::{IoContext, Result};
use crate::git::Repository;
use crate::platform::FileId;
use crate::store::lock::Durability;
use crate::store::replace;
use crate::text::json;

const FILE: &str = "ctxlog-clone";

/// A move changes only the path, and a new mount only the id. A copy changes both.
#[derive(PartialEq, Serialize, Deserialize)]
struct Record {
    clone: Tag,
    path: String,
    id: FileId,
}

pub fn of(repository: &Repository, is_dry: bool) -> Result<Tag> {
    let (folder, file) = (&repository.common_dir, repository.common_dir.join(FILE));
    let (path, id) = (
        folder.to_string_lossy().into_owned(),
        FileId::at(folder).context("open", folder)?,
    );
    let old = fs::read(&file)
        .optional("read", &file)?
        .and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
    let own = old.as_ref().filter(|old| old.path == path || old.id == id);
    let record = Record {
        clone: own.map_or_else(Tag::new, |own| own.clone),
        path,
        id,
    };
    if !is_dry && own != Some(&record) {
        replace::write(&file, &json::lines([&record]), Durability::Synced)?;
    }
    Ok(record.clone)
}
