//! Following files through renames. A tracked file is one file under all the names it has had.

use std::iter;

use serde::{Deserialize, Serialize};

use super::lineage::Tracer;
use super::records::{Pos, Records};
use super::{FileChange, FileStatus, packed_files};
use crate::error::Result;
use crate::git::{Oid, Repository, TreeFile};

/// An index into [`TrackedFiles::all`].
pub type FileId = u32;

pub struct TrackedFile {
    /// Its path at HEAD, or its last one.
    pub path: String,
    pub former_names: Vec<String>,
    pub exists: bool,
    pub split_into: Option<Split>,
}

/// A new file took over the old name of a renamed one, so the earlier history belongs to both.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Split {
    pub file: FileId,
    /// The commit from which on they are two files.
    pub since: Pos,
}

impl TrackedFile {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names = iter::once(&self.path).chain(&self.former_names);
        names.map(String::as_str)
    }
}

#[derive(Serialize, Deserialize)]
pub struct TrackedFiles {
    #[serde(with = "packed_files")]
    pub all: Vec<TrackedFile>,
    /// The file of each change of each commit, end to end.
    changed: Vec<FileId>,
    /// Where each commit's files end in `changed`.
    ends: Vec<u32>,
}

impl TrackedFiles {
    pub fn trace(
        repository: &Repository,
        records: Records<'_>,
        at_head: &[TreeFile],
    ) -> Result<Self> {
        let mut tracer = Tracer::new(repository, records);
        let mut changed = Vec::new();
        let mut ends = Vec::new();
        for pos in records.positions() {
            tracer.add(pos, &mut changed)?;
            ends.push(changed.len() as u32);
        }
        Ok(Self {
            all: tracer.finish(at_head),
            changed,
            ends,
        })
    }

    /// Takes in one more commit, if it only edits files that exist and adds some under names that
    /// were never used. Otherwise this returns `None`, and all files have to be traced again.
    pub fn with_commit(mut self, records: Records<'_>, pos: Pos) -> Option<Self> {
        for (changed, change) in records.paths(pos).into_iter().zip(records.changes(pos)) {
            let path = changed.path;
            let id = match change.status {
                FileStatus::Edited if !change.is_renamed => {
                    let mut files = self.all.iter();
                    files.position(|file| file.exists && file.path == path)?
                }
                FileStatus::Created if !self.has_had(&path) => {
                    self.all.push(TrackedFile {
                        path,
                        former_names: Vec::new(),
                        exists: true,
                        split_into: None,
                    });
                    self.all.len() - 1
                }
                _ => return None,
            };
            self.changed.push(id as FileId);
        }
        self.ends.push(self.changed.len() as u32);
        Some(self)
    }

    fn has_had(&self, path: &str) -> bool {
        let mut names = self.all.iter().flat_map(TrackedFile::names);
        names.any(|name| name == path)
    }

    pub fn get(&self, id: FileId) -> &TrackedFile {
        &self.all[id as usize]
    }

    /// The files of a commit, in the order of its changes.
    pub fn changed_by(&self, pos: Pos) -> &[FileId] {
        let index = pos as usize;
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        &self.changed[start as usize..self.ends[index] as usize]
    }

    /// Each of a commit's changes, with the file that it belongs to.
    pub fn changes<'a>(&self, records: Records<'a>, pos: Pos) -> Vec<TrackedChange<'a>> {
        let files = self.changed_by(pos).iter();
        files
            .zip(records.changes(pos))
            .map(|(&file, change)| TrackedChange { file, change })
            .collect()
    }

    /// For each file, the commits that change it, the oldest first.
    pub fn commits_by_file(&self) -> Vec<Vec<Pos>> {
        let mut commits = vec![Vec::new(); self.all.len()];
        for pos in 0..self.ends.len() as Pos {
            for &id in self.changed_by(pos) {
                commits[id as usize].push(pos);
            }
        }
        commits
    }

    /// The files that a change at `pos` lives on in: any that was split off later, then its own.
    pub fn with_later_split(&self, id: FileId, pos: Pos) -> impl Iterator<Item = FileId> {
        let later_split = self.get(id).split_into.filter(|split| pos < split.since);
        later_split.map(|split| split.file).into_iter().chain([id])
    }
}

pub struct TrackedChange<'a> {
    pub file: FileId,
    pub change: FileChange<'a>,
}

/// The blob of `path` in a listing that is sorted by path.
pub fn blob_of<'a>(files: &'a [TreeFile], path: &str) -> Option<&'a Oid> {
    let index = files
        .binary_search_by(|file| file.path.as_str().cmp(path))
        .ok()?;
    Some(&files[index].blob)
}
