//! One store for a repository that was made with `git init --separate-git-dir`.
//!
//! Git does not record where the main worktree of such a repository is, so linked worktrees cannot
//! find its store. The first command in the main worktree therefore settles which store all of them
//! use, and leaves a record in the git folder: the worktree's path, or nothing if linked worktrees
//! have started the only store.

use std::fs;
use std::path::{Path, PathBuf};

use super::durability::Durability;
use super::locate::{STORE_DIR, top_store};
use super::outside;
use crate::error::{Error, Result};
use crate::git::Repository;

const RECORD_FILE: &str = "ctxlog-main-worktree";

enum Record {
    /// The store is where linked worktrees look by themselves.
    LinkedStore,
    MainTop(PathBuf),
    /// The main worktree was here, and is no longer.
    Stale(PathBuf),
}

/// The top of the worktree that has the store. It is `None` if the store is in the git folder.
pub fn store_top(repository: &Repository) -> Result<Option<PathBuf>> {
    let for_linked = repository.main_top_for_linked();
    let is_linked = repository.is_linked_worktree();
    if !is_linked && (for_linked == repository.main_top || repository.is_bare()) {
        return Ok(repository.main_top.clone());
    }
    match read_record(repository) {
        Some(Record::LinkedStore) => Ok(for_linked),
        Some(Record::MainTop(top)) => Ok(Some(top)),
        Some(Record::Stale(top)) if is_linked => Err(main_worktree_is_gone(repository, &top)),
        None if is_linked => Ok(for_linked),
        Some(Record::Stale(_)) | None => Ok(settle(repository, for_linked)),
    }
}

/// Chooses the store from the main worktree. Its own wins if both exist.
fn settle(main: &Repository, for_linked: Option<PathBuf>) -> Option<PathBuf> {
    let has_own_store = main.top.join(STORE_DIR).exists();
    if !has_own_store && top_store(main, for_linked.as_deref()).exists() {
        write_record(main, Path::new(""));
        return for_linked;
    }
    write_record(main, &main.top);
    Some(main.top.clone())
}

fn read_record(repository: &Repository) -> Option<Record> {
    let line = fs::read_to_string(repository.common_dir.join(RECORD_FILE)).ok()?;
    let path = line.trim_end_matches(['\r', '\n']);
    if path.is_empty() {
        return Some(Record::LinkedStore);
    }
    let top = PathBuf::from(path);
    match Repository::worktree_at(&top) {
        Some(main) if main.git_dir == repository.common_dir => Some(Record::MainTop(top)),
        _ => Some(Record::Stale(top)),
    }
}

/// A sandbox may keep us out of the git folder. The next command then tries again.
fn write_record(main: &Repository, top: &Path) {
    let line = format!("{}\n", top.display());
    let file = main.common_dir.join(RECORD_FILE);
    let _ = outside::write(&file, line.as_bytes(), Durability::Synced);
}

fn main_worktree_is_gone(repository: &Repository, top: &Path) -> Error {
    let message = format!(
        "cannot find the store: the main worktree is no longer at {}",
        top.display()
    );
    Error::new(message).with_hint(format!(
        "run `ctxlog shards` once in its new place; if it is gone for good, remove {}",
        repository.common_dir.join(RECORD_FILE).display()
    ))
}
