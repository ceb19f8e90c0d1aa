//! Following files through renames. A tracked file is one file under all the names it has had.

use std::collections::HashMap;
use std::iter;

use serde::{Deserialize, Serialize};

use super::records::{Pos, Records};
use super::{FileChange, FileStatus};
use crate::git::{Oid, TreeFile};

/// An index into [`TrackedFiles::all`].
pub type FileId = u32;

/// A name that comes back within this many commits of a rename holds a part of the same file.
const MAX_SPLIT_COMMITS: Pos = 20;

#[derive(Serialize, Deserialize)]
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
    pub all: Vec<TrackedFile>,
    /// The file of each change of each commit, end to end.
    changed: Vec<FileId>,
    /// Where each commit's files end in `changed`.
    ends: Vec<u32>,
}

impl TrackedFiles {
    pub fn trace(records: Records<'_>, at_head: &[TreeFile]) -> Self {
        let mut tracer = Tracer::default();
        let mut changed = Vec::new();
        let mut ends = Vec::new();
        for pos in records.positions() {
            let changes = records.changes(pos);
            // All names are looked up before any is updated, as one commit may swap two files.
            let holders: Vec<Option<FileId>> = changes
                .iter()
                .map(|change| tracer.holder_of_old_name(change))
                .collect();
            for (change, holder) in changes.iter().zip(holders) {
                changed.push(tracer.follow(pos, change, holder));
            }
            ends.push(changed.len() as u32);
        }
        Self {
            all: tracer.finish(at_head),
            changed,
            ends,
        }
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

/// What is known of the files while the commits are gone through, the oldest first.
#[derive(Default)]
struct Tracer<'a> {
    files: Vec<FileTrace<'a>>,
    /// A name stays here after a rename, as a parallel branch may still edit the file under it.
    by_name: HashMap<&'a str, FileId>,
}

struct FileTrace<'a> {
    /// The latest is last. There is always one.
    names: Vec<&'a str>,
    last_rename: Option<Pos>,
    split_into: Option<Split>,
}

fn old_name<'a>(change: &FileChange<'a>) -> &'a str {
    change.renamed_from.unwrap_or(change.path)
}

impl<'a> Tracer<'a> {
    fn holder_of_old_name(&self, change: &FileChange<'_>) -> Option<FileId> {
        self.by_name.get(old_name(change)).copied()
    }

    /// Takes in one change, and returns the file that it belongs to.
    fn follow(&mut self, pos: Pos, change: &FileChange<'a>, holder: Option<FileId>) -> FileId {
        let id = match holder {
            None => self.add_file(change),
            Some(holder) if self.reuses_name_of(holder, change) => {
                let id = self.add_file(change);
                self.record_split(holder, id, pos);
                id
            }
            Some(holder) => holder,
        };
        if change.renamed_from.is_some() {
            let file = &mut self.files[id as usize];
            file.last_rename = Some(pos);
            file.names.retain(|name| *name != change.path);
            file.names.push(change.path);
            self.by_name.insert(change.path, id);
        }
        id
    }

    /// Whether `change` creates another file under a name that `holder` has given up.
    fn reuses_name_of(&self, holder: FileId, change: &FileChange<'_>) -> bool {
        change.status == FileStatus::Created
            && self.files[holder as usize].names.last() != Some(&change.path)
    }

    fn add_file(&mut self, change: &FileChange<'a>) -> FileId {
        let id = self.files.len() as FileId;
        self.files.push(FileTrace {
            names: vec![old_name(change)],
            last_rename: None,
            split_into: None,
        });
        self.by_name.insert(change.path, id);
        id
    }

    fn record_split(&mut self, renamed: FileId, file: FileId, pos: Pos) {
        let renamed = &mut self.files[renamed as usize];
        if renamed
            .last_rename
            .is_some_and(|rename| pos <= rename + MAX_SPLIT_COMMITS)
        {
            renamed.split_into = Some(Split { file, since: pos });
        }
    }

    fn finish(self, at_head: &[TreeFile]) -> Vec<TrackedFile> {
        let mut all = Vec::with_capacity(self.files.len());
        for (id, mut file) in (0..).zip(self.files) {
            // The latest name need not be the one at HEAD, as a merge may have dropped a rename.
            let current = file.names.iter().rposition(|name| {
                self.by_name.get(name) == Some(&id) && blob_of(at_head, name).is_some()
            });
            let latest = file.names.len() - 1;
            let path = file.names.remove(current.unwrap_or(latest));
            all.push(TrackedFile {
                path: path.to_owned(),
                former_names: file.names.into_iter().map(str::to_owned).collect(),
                exists: current.is_some(),
                split_into: file.split_into,
            });
        }
        all
    }
}
