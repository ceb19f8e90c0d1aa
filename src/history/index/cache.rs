//! Where a worktree's history is cached. Failing to write there is never an error.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Index, VERSION};
use crate::git::Repository;
use crate::paths;
use crate::store::{Local, Store, cache, replace};

/// The index of the default window, and that of the last other one.
pub const MAIN: &str = "index";
pub const OTHER: &str = "other-window";
/// What has not been written for this long belongs to a worktree that is gone, or to a writer that was killed.
const UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);
const ABANDONED: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct Cache {
    local: Local,
    dir: PathBuf,
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

impl Cache {
    pub fn of(store: &Store, repository: &Repository) -> Option<Self> {
        let name = format!(
            "cache/history/{:016x}",
            crate::text::fast_hash(repository.git_dir.as_os_str().as_encoded_bytes())
        );
        Some(Self {
            dir: store.local().path(name).ok()?,
            local: store.local().clone(),
        })
    }

    pub fn index(&self, name: &str) -> Option<Index> {
        Index::load(&self.dir.join(name))
    }

    /// The index that any worktree wrote last. It has most of the commits.
    pub fn any_index(&self) -> Option<Index> {
        Index::load(&self.newest(MAIN)?)
    }

    fn newest(&self, name: &str) -> Option<PathBuf> {
        let files = self.worktrees().into_iter().map(|dir| dir.join(name));
        Some(files.filter_map(|file| Some((age(&file)?, file))).min()?.1)
    }

    pub fn has(&self, name: &str) -> bool {
        self.dir.join(name).exists()
    }

    pub fn read_any<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        cache::read(&self.newest(name)?, VERSION)
    }

    pub fn save_index(&self, name: &str, index: &Index) {
        let _ = self
            .local
            .create()
            .and_then(|()| index.save(&self.dir.join(name)));
        for dir in self
            .worktrees()
            .into_iter()
            .filter(|dir| age(dir) > Some(UNUSED))
        {
            let _ = fs::remove_dir_all(dir);
        }
        let files = paths::entries(&self.dir)
            .unwrap_or_default()
            .into_iter()
            .map(|entry| entry.path());
        for file in files.filter(|file| {
            replace::leftover_target(file, "").is_some() && age(file) > Some(ABANDONED)
        }) {
            let _ = fs::remove_file(file);
        }
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        cache::read(&self.dir.join(name), VERSION)
    }

    pub fn write(&self, name: &str, value: &impl Serialize) {
        cache::write(&self.local, &self.dir.join(name), VERSION, value);
    }

    fn worktrees(&self) -> Vec<PathBuf> {
        self.dir
            .parent()
            .and_then(|all| paths::entries(all).ok())
            .unwrap_or_default()
            .iter()
            .map(fs::DirEntry::path)
            .collect()
    }
}
