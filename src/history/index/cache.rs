//! Where a worktree's history is cached. Failing to write there is never an error.
//!
//! Each worktree has a folder. Those of one repository lie side by side, and stand in for each
//! other. A named store may serve several repositories, whose folders are kept apart.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Index;
use crate::git::Repository;
use crate::history::facts::CACHE_VERSION;
use crate::paths;
use crate::store::{Local, Store, cache, replace};
use crate::text::fast_hash;
use crate::text::time::days;

/// A folder that has not been written for this long belongs to a worktree that is gone.
const MAX_UNUSED_AGE: Duration = days(30);
/// A temporary file of this age belongs to a writer that was killed.
const MAX_LEFTOVER_AGE: Duration = Duration::from_hours(1);
/// The length of the name of a worktree's folder.
const FOLDER_DIGITS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CacheFile {
    /// The index of HEAD with the default range.
    MainIndex,
    /// The index of the last other commit or range that was asked for.
    OtherIndex,
    ActiveReverts,
    Audit,
}

impl CacheFile {
    fn name(self) -> &'static str {
        match self {
            Self::MainIndex => "index",
            Self::OtherIndex => "other-window",
            Self::ActiveReverts => "standing",
            Self::Audit => "audit",
        }
    }
}

#[derive(Clone)]
pub struct Cache {
    local: Local,
    dir: PathBuf,
}

impl Cache {
    pub fn of(store: &Store, repository: &Repository) -> Option<Self> {
        let worktree = fast_hash(repository.git_dir.as_os_str().as_encoded_bytes());
        let folder = store
            .repo_subdir("cache/history", Some(repository))
            .join(format!("{worktree:0FOLDER_DIGITS$x}"));
        Some(Self {
            dir: store.local().path(folder).ok()?,
            local: store.local().clone(),
        })
    }

    fn path(&self, file: CacheFile) -> PathBuf {
        self.dir.join(file.name())
    }

    pub fn has(&self, file: CacheFile) -> bool {
        self.path(file).exists()
    }

    pub fn read<T: DeserializeOwned>(&self, file: CacheFile) -> Option<T> {
        cache::read(&self.path(file), CACHE_VERSION)
    }

    /// The file as any worktree of this repository wrote it last.
    pub fn read_any<T: DeserializeOwned>(&self, file: CacheFile) -> Option<T> {
        cache::read(&self.newest(file)?, CACHE_VERSION)
    }

    pub fn write(&self, file: CacheFile, value: &impl Serialize) {
        cache::write(&self.local, &self.path(file), CACHE_VERSION, value);
    }

    pub fn index(&self, file: CacheFile) -> Option<Index> {
        Index::load(&self.path(file))
    }

    /// The index that any worktree of this repository wrote last. It has most of the commits.
    pub fn any_index(&self) -> Option<Index> {
        Index::load(&self.newest(CacheFile::MainIndex)?)
    }

    pub fn save_index(&self, file: CacheFile, index: &Index) {
        if self.local.create().is_ok() {
            let _ = index.save(&self.path(file));
        }
        self.tidy();
    }

    /// Throws away all that this worktree has cached.
    pub fn clear(&self) {
        let _ = fs::remove_dir_all(&self.dir);
    }

    fn newest(&self, file: CacheFile) -> Option<PathBuf> {
        let paths = self
            .worktree_dirs()
            .into_iter()
            .map(|dir| dir.join(file.name()));
        let (_, path) = paths.filter_map(|path| Some((age(&path)?, path))).min()?;
        Some(path)
    }

    fn tidy(&self) {
        for dir in self.worktree_dirs() {
            if is_older_than(&dir, MAX_UNUSED_AGE) {
                let _ = fs::remove_dir_all(dir);
            }
        }
        for entry in paths::entries(&self.dir).unwrap_or_default() {
            let path = entry.path();
            if replace::leftover_target(&path, "").is_some()
                && is_older_than(&path, MAX_LEFTOVER_AGE)
            {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// If this repository's own store serves others too, their folders lie among these. Those have
    /// shorter names.
    fn worktree_dirs(&self) -> Vec<PathBuf> {
        let Some(parent) = self.dir.parent() else {
            return Vec::new();
        };
        paths::entries(parent)
            .unwrap_or_default()
            .iter()
            .filter(|entry| entry.file_name().len() == FOLDER_DIGITS)
            .map(fs::DirEntry::path)
            .collect()
    }
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn is_older_than(path: &Path, limit: Duration) -> bool {
    age(path).is_some_and(|age| age > limit)
}
