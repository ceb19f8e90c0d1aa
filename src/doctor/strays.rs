//! Shards and jobs that were written beside the store, while a worktree could not find it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::finding::{Finding, Report};
use super::jobs;
use super::store::SHARDS_PART;
use crate::error::Result;
use crate::paths::RepoPath;
use crate::shard;
use crate::store::{STORE_DIR, Store};
use crate::text::{self, safe};

pub fn check(store: &Store, report: Report<'_>) -> Result<()> {
    let mut shards = BTreeSet::from_iter(store.stray_shards());
    shards.extend(changed_shards_in_linked_worktrees(store));
    for stray in shards {
        let message = format!("{} is not in the store", stray.display());
        let hint = format!("move its lines into {}", store.root().display());
        let finding = Finding::info(SHARDS_PART, message).with_path(stray);
        report(finding.with_hint(hint))?;
    }
    for copy in store.worktree_copies() {
        let count = Store::at(copy.clone())?.jobs()?.len() as u64;
        if count == 0 {
            continue;
        }
        let dir = copy.to_string_lossy();
        let message = format!(
            "{dir} has {}, but is not the store that ctxlog uses here",
            text::count(count, "job")
        );
        let hint = format!("`ctxlog jobs --dir {}` lists them", safe::shell_word(&dir));
        let finding = Finding::info(jobs::PART, message).with_path(&copy);
        report(finding.with_hint(hint))?;
    }
    Ok(())
}

/// Only git can tell that a committed shard was written to, or find one in a subfolder.
fn changed_shards_in_linked_worktrees(store: &Store) -> Vec<PathBuf> {
    let Some(own) = store.repository() else {
        return Vec::new();
    };
    let mut shards = Vec::new();
    for worktree in own.worktrees() {
        // Asking git takes a while, and there may be hundreds of worktrees.
        let is_suspect = worktree.top == own.top || worktree.top.join(STORE_DIR).is_dir();
        if !worktree.is_linked_worktree() || !is_suspect {
            continue;
        }
        for changed in worktree.uncommitted(None).unwrap_or_default() {
            let file = worktree.top.join(&changed);
            let is_in_a_store =
                RepoPath::within(&worktree.top, &file).is_some_and(|path| path.has_part(STORE_DIR));
            if is_in_a_store && changed.ends_with(shard::EXTENSION) && file.is_file() {
                shards.push(file);
            }
        }
    }
    shards
}
