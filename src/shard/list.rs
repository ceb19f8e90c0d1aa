//! Which shards a store has.

use std::path::PathBuf;

use serde::Serialize;

use super::{EntryFilter, Shard, ShardLine, ShardName, Visitor, name};
use crate::error::Result;
use crate::paths;
use crate::store::Store;
use crate::store::lines::Position;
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
        // A store named with --dir may be a folder that holds other things.
        paths::files_below(self.root(), |folder| {
            !name::is_private(folder) && !folder.ends_with(".git")
        })
    }

    pub fn shard_names(&self) -> Result<Vec<ShardName>> {
        let mut names: Vec<_> = self
            .shared_files()?
            .iter()
            .filter_map(|file| ShardName::of_file(file))
            .collect();
        names.sort();
        Ok(names)
    }

    /// Shards that lie in linked worktrees' own `.ctxlog/` and are missing from the store.
    pub fn stray_shards(&self) -> Vec<PathBuf> {
        let mut strays = Vec::new();
        for copy in self.worktree_copies() {
            let files =
                paths::files_below(&copy, |folder| !name::is_private(folder)).unwrap_or_default();
            let missing = files.iter().filter(|file| {
                ShardName::of_file(file).is_some() && !self.root().join(file).exists()
            });
            strays.extend(missing.map(|file| copy.join(file)));
        }
        strays
    }
}

impl Shard<'_> {
    /// Counts the entries and passes the damaged lines on. Returns `None` if the shard is gone.
    pub fn summary(&self, visit_damaged: Visitor<'_>) -> Result<Option<ShardSummary>> {
        let Some(snapshot) = self.snapshot()? else {
            return Ok(None);
        };
        let mut summary = ShardSummary {
            shard: self.name.clone(),
            entries: 0,
            bytes: snapshot.len(),
            last: None,
        };
        self.scan(
            &snapshot,
            Position::default(),
            &EntryFilter::default(),
            &mut |item| {
                let ShardLine::Entry(found) = item else {
                    return visit_damaged(item);
                };
                summary.entries += 1;
                summary.last = Some(found.entry.ts);
                Ok(())
            },
        )?;
        Ok(Some(summary))
    }
}
