//! Keeping shards out of `git add -A` in a clone that syncs.
//!
//! Sync gives every clone the same files. If one clone commits such a file, git refuses to pull it
//! into the others, where it would overwrite an untracked one.

use std::fs;
use std::path::PathBuf;

use crate::error::Result;
use crate::git::Repository;
use crate::platform;
use crate::shard::EXTENSION;
use crate::store::lock::{Durability, WriteLock};
use crate::store::{STORE_DIR, Store};
use crate::text::decode;

/// The lines are added only while this one is missing, so the user can take the pattern out.
const HEADING: &str = "# ctxlog sync shares the shards. To commit them, delete only the next line.";

/// Whether [`exclude_shards`] would do anything, in a repository that does not commit its shards.
pub fn is_worth_offering(store: &Store, repository: &Repository) -> bool {
    let present = fs::read(exclude_file(repository)).unwrap_or_default();
    store.root().ends_with(STORE_DIR)
        && !decode::lossy(&present).contains(HEADING)
        && repository.committed_below(STORE_DIR).is_empty()
}

/// Some users link this file to one that several repositories share.
fn exclude_file(repository: &Repository) -> PathBuf {
    let spelled = repository.common_dir.join("info/exclude");
    platform::canonical(&spelled).unwrap_or(spelled)
}

/// Adds the shards to git's `info/exclude`, which all worktrees share. If that is news, it returns
/// what to tell the user.
pub fn exclude_shards(store: &Store, repository: &Repository) -> Result<Option<String>> {
    let is_in_worktree = store.root().ends_with(STORE_DIR);
    if !is_in_worktree {
        return Ok(None);
    }
    let file = exclude_file(repository);
    let mut lock = WriteLock::create(&file, store.lock_timeout())?;
    let present = lock.contents().bytes(0..u64::MAX)?;
    if decode::lossy(&present).contains(HEADING) {
        return Ok(None);
    }

    // The pattern names files. If their folder were ignored, `git add` would refuse tracked ones.
    let lines = format!("{HEADING}\n/{STORE_DIR}/**/*{EXTENSION}\n");
    lock.append(lines.as_bytes(), Durability::Cached)?;
    let shown = file.strip_prefix(&repository.top).unwrap_or(&file);
    Ok(Some(format!(
        "git now ignores untracked shards in this clone ({}), because a committed copy would stop \
         a teammate's `git pull`; tracked ones can be committed as before",
        shown.display()
    )))
}
