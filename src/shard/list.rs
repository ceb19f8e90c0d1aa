//! Which shards a store has.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;

use super::index::{Counts, Indexed};
use super::{EntryFilter, Shard, ShardLine, ShardName, Visitor, name};
use crate::error::Result;
use crate::git::{self, Repository};
use crate::paths;
use crate::store::lines::Position;
use crate::store::{STORE_DIR, Store};
use crate::text::time::Timestamp;

/// A row of `shards`.
#[derive(Debug, Serialize)]
pub struct ShardSummary {
    pub shard: ShardName,
    pub entries: u64,
    pub bytes: u64,
    /// The time of the last entry.
    pub last: Option<Timestamp>,
}

impl Store {
    /// Every file outside `.local/`, relative to the store and sorted.
    pub fn shared_files(&self) -> Result<Vec<PathBuf>> {
        // A store that the user named may be a folder that holds other things, even a repository.
        paths::files_below(self.root(), |folder| {
            !name::is_private(folder) && !folder.ends_with(".git")
        })
    }

    /// The shards, sorted by name.
    pub fn shard_names(&self) -> Result<Vec<ShardName>> {
        let mut names: Vec<ShardName> = self
            .shared_files()?
            .iter()
            .filter_map(|file| ShardName::of_file(file))
            .collect();
        // The files are sorted already, but a path sorts by its parts and with its extension.
        names.sort();
        Ok(names)
    }

    /// The shards, the most recently written first.
    pub fn shards_by_change(&self) -> Result<Vec<ShardName>> {
        let mut names = self.shard_names()?;
        names.sort_by_cached_key(|name| Reverse(self.shard_modified(name)));
        Ok(names)
    }

    fn shard_modified(&self, name: &ShardName) -> Option<SystemTime> {
        let metadata = self.root().join(name.file()).metadata().ok()?;
        metadata.modified().ok()
    }

    /// Shards in linked worktrees' own `.ctxlog/`, except git's copies of those in the store.
    pub fn stray_shards(&self) -> Vec<PathBuf> {
        let mut strays = Vec::new();
        for copy in self.worktree_copies() {
            let files = paths::files_below(&copy, |folder| !name::is_private(folder));
            let is_checked_out = is_checked_out(&copy);
            for file in files.unwrap_or_default() {
                let is_copy = is_checked_out && self.root().join(&file).exists();
                if ShardName::of_file(&file).is_some() && !is_copy {
                    strays.push(copy.join(file));
                }
            }
        }
        strays
    }
}

/// Whether git may have put this folder in its worktree, because shards are committed.
fn is_checked_out(copy: &Path) -> bool {
    let worktree = Repository::discover(copy);
    worktree.is_some_and(|worktree| git::index_may_name(&worktree, Path::new(STORE_DIR)))
}

impl Shard<'_> {
    /// Files with this shard's name that were written beside the store, although it has the shard.
    pub fn stranded_namesakes(&self) -> Vec<PathBuf> {
        if !self.path.exists() {
            return Vec::new();
        }
        let mut files = Vec::new();
        for copy in self.store.worktree_copies() {
            let file = copy.join(self.name.file());
            if file.is_file() && !is_checked_out(&copy) {
                files.push(file);
            }
        }
        files
    }

    /// Counts the entries and passes the damaged lines on. Returns `None` if the shard is gone.
    pub fn summary(&self, visit_damaged: Visitor<'_>) -> Result<Option<ShardSummary>> {
        let Some(Indexed { file, index }) = self.indexed::<Counts>()? else {
            return Ok(None);
        };
        let Some(damaged_lines) = index.damaged_lines() else {
            return self.summary_of_every_line(visit_damaged);
        };
        for &position in damaged_lines {
            self.visit_line(&file, position, visit_damaged)?;
        }
        Ok(Some(ShardSummary {
            shard: self.name.clone(),
            entries: index.entries,
            bytes: file.len(),
            last: index.last,
        }))
    }

    /// Like [`Self::summary`], but it trusts no index.
    pub fn summary_of_every_line(
        &self,
        visit_damaged: Visitor<'_>,
    ) -> Result<Option<ShardSummary>> {
        let Some(snapshot) = self.snapshot()? else {
            return Ok(None);
        };
        let mut summary = ShardSummary {
            shard: self.name.clone(),
            entries: 0,
            bytes: snapshot.len(),
            last: None,
        };
        let any_entry = EntryFilter::default();
        self.scan(&snapshot, Position::default(), &any_entry, &mut |line| {
            let ShardLine::Entry(found) = line else {
                return visit_damaged(line);
            };
            summary.entries += 1;
            summary.last = Some(found.entry.time());
            Ok(())
        })?;
        Ok(Some(summary))
    }
}
