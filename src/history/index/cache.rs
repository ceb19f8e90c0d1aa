//! Where a worktree's history is cached. Failing to write there is never an error.
//!
//! Each worktree has a folder. Those of one repository lie side by side, stand in for each other,
//! and share one folder of pieces. A named store may serve several repositories, whose folders are
//! kept apart.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Extent, Index, Tables};
use crate::error::Result;
use crate::git::Repository;
use crate::history::facts::CACHE_VERSION;
use crate::history::facts::piece::{Piece, PieceName};
use crate::store::lock::{Durability, WriteLock};
use crate::store::{Local, Store, cache, replace};
use crate::text::fast_hash;
use crate::text::time::days;
use crate::{paths, platform};

/// A folder that has not been written for this long belongs to a worktree that is gone.
const MAX_UNUSED_AGE: Duration = days(30);
/// A temporary file of this age belongs to a writer that was killed.
const MAX_LEFTOVER_AGE: Duration = Duration::from_hours(1);
/// The length of the name of a worktree's folder.
const FOLDER_DIGITS: usize = 16;
const PIECES_FOLDER: &str = "pieces";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CacheFile {
    /// The index of HEAD with the default range.
    MainIndex,
    /// The index of all of HEAD's history, where that is longer than the default range.
    WholeIndex,
    /// The index of the last other commit or range that was asked for.
    OtherIndex,
    ActiveReverts,
    Audit,
    WholeAudit,
}

impl CacheFile {
    fn name(self) -> &'static str {
        match self {
            Self::MainIndex => "index",
            Self::WholeIndex => "whole-index",
            Self::OtherIndex => "other-window",
            Self::ActiveReverts => "standing",
            Self::Audit => "audit",
            Self::WholeAudit => "whole-audit",
        }
    }
}

/// What only one process at a time does in a repository. One that does both takes them in this
/// order.
#[derive(Clone, Copy)]
pub enum Work {
    CatchUp,
    LongScan,
}

#[derive(Clone)]
pub struct Cache {
    local: Local,
    dir: PathBuf,
    pieces_dir: PathBuf,
}

impl Cache {
    pub fn of(store: &Store, repository: &Repository) -> Option<Self> {
        let worktree = fast_hash(repository.git_dir.as_os_str().as_encoded_bytes());
        let folder = store
            .repo_subdir("cache/history", Some(repository))
            .join(format!("{worktree:0FOLDER_DIGITS$x}"));
        let dir = store.local().path(folder).ok()?;
        Some(Self {
            pieces_dir: dir.with_file_name(PIECES_FOLDER),
            dir,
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

    /// `None` if a piece is damaged, or has since been joined with others.
    pub fn pieces_of(&self, tables: &Tables) -> Option<Vec<Piece>> {
        let names = tables.piece_names.iter();
        names.map(|&name| self.piece(name)).collect()
    }

    pub fn save_index(&self, file: CacheFile, index: &Index) {
        self.write(file, &index.tables);
        self.tidy();
        if file != CacheFile::OtherIndex && index.tables.extent == Extent::All {
            self.remove_old_pieces(&index.tables.piece_names);
        }
    }

    fn piece_path(&self, name: PieceName) -> PathBuf {
        self.pieces_dir.join(format!("{:016x}", name.0))
    }

    /// In an order that is the same each time.
    pub fn piece_names(&self) -> Vec<PieceName> {
        let mut names = Vec::new();
        for entry in paths::entries(&self.pieces_dir).unwrap_or_default() {
            if let Ok(hash) = u64::from_str_radix(&entry.file_name().to_string_lossy(), 16) {
                names.push(PieceName(hash));
            }
        }
        names.sort_by_key(|name| name.0);
        names
    }

    /// One that is damaged, or of another version, is of no use to anyone and is removed.
    pub fn piece(&self, name: PieceName) -> Option<Piece> {
        let bytes = platform::map_file(&self.piece_path(name)).ok()?;
        let piece = Piece::from_sealed(name, Box::new(bytes));
        if piece.is_none() {
            self.remove_piece(name);
        }
        piece
    }

    /// Returns whether it was saved.
    pub fn save_piece(&self, piece: &Piece) -> bool {
        let path = self.piece_path(piece.name);
        self.local.create().is_ok()
            && replace::write(&path, piece.sealed(), Durability::Cached).is_ok()
    }

    pub fn remove_piece(&self, name: PieceName) {
        let _ = fs::remove_file(self.piece_path(name));
    }

    /// Rewritten history leaves pieces behind. A recent one may serve another branch.
    fn remove_old_pieces(&self, used: &[PieceName]) {
        for name in self.piece_names() {
            if !used.contains(&name) && is_older_than(&self.piece_path(name), MAX_UNUSED_AGE) {
                self.remove_piece(name);
            }
        }
    }

    pub fn wait_for_turn(&self, work: Work, timeout: Duration) -> Result<WriteLock> {
        let name = match work {
            Work::CatchUp => "catch-up.lock",
            Work::LongScan => "scan.lock",
        };
        self.local.create()?;
        WriteLock::create(&self.pieces_dir.join(name), timeout)
    }

    /// Throws away all that this worktree has cached, and the pieces that it was made from.
    pub fn clear(&self) {
        let _ = fs::remove_dir_all(&self.dir);
        for name in self.piece_names() {
            self.remove_piece(name);
        }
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
        let own_files = paths::entries(&self.dir).unwrap_or_default();
        let pieces = paths::entries(&self.pieces_dir).unwrap_or_default();
        for entry in own_files.iter().chain(&pieces) {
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
