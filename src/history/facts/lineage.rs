//! Working out which changes belong to one file, through renames and merged histories.
//!
//! Each unrelated history has its own table of names, as two of them may both have a `src/lib.rs`.
//! Where a merge joins two, their files are found again in the merge's tree by their contents.

use std::collections::HashMap;

use rustc_hash::FxHashMap;

use super::FileStatus;
use super::packed_paths::ChangedPath;
use super::records::{Pos, Records};
use super::tracked_files::{FileId, Split, TrackedFile, blob_of};
use crate::error::Result;
use crate::git::{Oid, Repository, TreeFile};

/// A name that comes back within this many commits of a rename holds a part of the same file.
const MAX_SPLIT_COMMITS: Pos = 20;
/// Joining a history takes three runs of git, so any beyond these share the first one's names.
const MAX_HISTORIES: usize = 32;

/// An index into [`Tracer::histories`].
type HistoryId = usize;

#[derive(Default)]
struct Names {
    /// A name stays here after a rename, as a parallel branch may still edit the file under it.
    files: FxHashMap<String, FileId>,
    joined: Option<Joined>,
}

/// How a history became a part of another.
#[derive(Clone, Copy)]
struct Joined {
    into: HistoryId,
    /// Whether its files kept their names. If not, its own later commits go on with the old ones.
    shares_names: bool,
}

struct FileTrace {
    /// The latest is last. There is always one.
    names: Vec<String>,
    last_rename: Option<Pos>,
    split_into: Option<Split>,
}

impl FileTrace {
    fn rename(&mut self, path: &str) {
        self.names.retain(|name| name != path);
        self.names.push(path.to_owned());
    }
}

/// What is known of the files while the commits are gone through, the oldest first.
pub struct Tracer<'a> {
    repository: &'a Repository,
    records: Records<'a>,
    files: Vec<FileTrace>,
    histories: Vec<Names>,
    /// It leaves out the commits of the first history, so in most repositories it is empty.
    history_of: FxHashMap<&'a str, HistoryId>,
    /// The history of the latest commit.
    current: HistoryId,
}

/// A file of a merge's parent, under its name in the merge.
struct Arrival {
    file: FileId,
    path: String,
    is_moved: bool,
    /// Whether the merge has the very contents that the parent had.
    is_intact: bool,
}

impl<'a> Tracer<'a> {
    pub fn new(repository: &'a Repository, records: Records<'a>) -> Self {
        Self {
            repository,
            records,
            files: Vec::new(),
            histories: vec![Names::default()],
            history_of: FxHashMap::default(),
            current: 0,
        }
    }

    /// Takes in the next commit, and adds the file of each of its changes to `changed`.
    pub fn add(&mut self, pos: Pos, changed: &mut Vec<FileId>) -> Result<()> {
        self.enter_history_of(pos)?;
        let paths = self.records.paths(pos);
        // All names are looked up before any is updated, as one commit may swap two files.
        let names = &self.histories[self.current].files;
        let holders: Vec<Option<FileId>> = paths
            .iter()
            .map(|path| names.get(path.old_name()).copied())
            .collect();
        let changes = self.records.changes(pos);
        for (index, path) in paths.iter().enumerate().take(changes.len()) {
            changed.push(self.follow(pos, path, changes[index].status, holders[index]));
        }
        Ok(())
    }

    fn enter_history_of(&mut self, pos: Pos) -> Result<()> {
        let summary = self.records.summary(pos);
        let mut parents = summary.parents.split_whitespace();
        if let Some(first) = parents.next() {
            self.current = self.names_of(first);
            for other in parents {
                self.join(summary.oid, [first, other])?;
            }
        } else if pos > 0 && self.histories.len() < MAX_HISTORIES {
            self.current = self.histories.len();
            self.histories.push(Names::default());
        } else {
            self.current = self.sharing(0);
        }
        if self.current != 0 {
            self.history_of.insert(summary.oid, self.current);
        }
        Ok(())
    }

    /// The history whose names a commit uses.
    fn names_of(&self, commit: &str) -> HistoryId {
        self.sharing(self.history_of.get(commit).copied().unwrap_or(0))
    }

    fn sharing(&self, mut history: HistoryId) -> HistoryId {
        while let Some(joined) = self.histories[history].joined
            && joined.shares_names
        {
            history = joined.into;
        }
        history
    }

    /// The history that this one is a part of by now.
    fn outermost(&self, mut history: HistoryId) -> HistoryId {
        while let Some(joined) = self.histories[history].joined {
            history = joined.into;
        }
        history
    }

    fn join(&mut self, merge: &str, parents: [&str; 2]) -> Result<()> {
        let mut sides = [self.current, self.names_of(parents[1])];
        if sides[0] == sides[1] {
            return Ok(());
        }
        if self.outermost(sides[0]) == self.outermost(sides[1]) {
            self.current = self.outermost(sides[0]);
            return Ok(());
        }
        let tree = self.tree(merge)?;
        let mut ours = self.arrivals(sides[0], &self.tree(parents[0])?, &tree);
        let mut theirs = self.arrivals(sides[1], &self.tree(parents[1])?, &tree);
        // The history whose files stay where they are is the one that goes on.
        if count_moved(&ours) > count_moved(&theirs) {
            sides.reverse();
            std::mem::swap(&mut ours, &mut theirs);
        }
        let [host, guest] = sides.map(|side| self.outermost(side));
        self.histories[guest].joined = Some(Joined {
            into: host,
            shares_names: count_moved(&theirs) == 0,
        });
        self.current = host;

        // Of two files with one name the last wins: the host's, unless only the other is intact.
        let mut all = theirs;
        all.append(&mut ours);
        all.sort_by_key(|arrival| arrival.is_intact);
        for arrival in all {
            self.files[arrival.file as usize].rename(&arrival.path);
            self.histories[host]
                .files
                .insert(arrival.path, arrival.file);
        }
        Ok(())
    }

    fn tree(&self, commit: &str) -> Result<Vec<TreeFile>> {
        match commit.parse::<Oid>() {
            Ok(commit) => self.repository.tree_files(&commit),
            Err(_) => Ok(Vec::new()),
        }
    }

    fn arrivals(&self, side: HistoryId, parent: &[TreeFile], merge: &[TreeFile]) -> Vec<Arrival> {
        let mut paths_by_blob: HashMap<&Oid, Vec<&str>> = HashMap::new();
        for file in merge {
            if blob_of(parent, &file.path) != Some(&file.blob) {
                paths_by_blob
                    .entry(&file.blob)
                    .or_default()
                    .push(&file.path);
            }
        }
        let mut arrivals = Vec::new();
        for TreeFile { path, blob } in parent {
            let Some(&file) = self.histories[side].files.get(path) else {
                continue;
            };
            let at_same_path = blob_of(merge, path);
            let elsewhere = paths_by_blob.get(blob).map_or(&[][..], Vec::as_slice);
            let mut new_path = None;
            if at_same_path != Some(blob) {
                new_path = elsewhere.iter().find(|other| is_in_folder(other, path));
            }
            if new_path.is_some() || at_same_path.is_some() {
                arrivals.push(Arrival {
                    file,
                    path: new_path.copied().unwrap_or(path).to_owned(),
                    is_moved: new_path.is_some(),
                    is_intact: new_path.is_some() || at_same_path == Some(blob),
                });
            }
        }
        arrivals
    }

    /// Takes in one change, and returns the file that it belongs to.
    fn follow(
        &mut self,
        pos: Pos,
        change: &ChangedPath,
        status: FileStatus,
        holder: Option<FileId>,
    ) -> FileId {
        let id = match holder {
            None => self.add_file(change),
            Some(holder) if status == FileStatus::Created && self.has_left(holder, change) => {
                let id = self.add_file(change);
                self.record_split(holder, id, pos);
                id
            }
            Some(holder) => holder,
        };
        if change.renamed_from.is_some() {
            let file = &mut self.files[id as usize];
            file.last_rename = Some(pos);
            file.rename(&change.path);
            self.give_name(&change.path, id);
        }
        id
    }

    /// Whether `holder` has given up the name that `change` has.
    fn has_left(&self, holder: FileId, change: &ChangedPath) -> bool {
        self.files[holder as usize].names.last() != Some(&change.path)
    }

    fn add_file(&mut self, change: &ChangedPath) -> FileId {
        let id = self.files.len() as FileId;
        self.files.push(FileTrace {
            names: vec![change.old_name().to_owned()],
            last_rename: None,
            split_into: None,
        });
        self.give_name(&change.path, id);
        id
    }

    fn give_name(&mut self, name: &str, file: FileId) {
        let names = &mut self.histories[self.current].files;
        names.insert(name.to_owned(), file);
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

    pub fn finish(self, at_head: &[TreeFile]) -> Vec<TrackedFile> {
        let by_name = &self.histories[self.current].files;
        let mut all = Vec::with_capacity(self.files.len());
        for (id, mut file) in (0..).zip(self.files) {
            // The latest name need not be the one at HEAD, as a merge may have dropped a rename.
            let current = file.names.iter().rposition(|name| {
                by_name.get(name) == Some(&id) && blob_of(at_head, name).is_some()
            });
            let latest = file.names.len() - 1;
            let path = file.names.remove(current.unwrap_or(latest));
            all.push(TrackedFile {
                path,
                former_names: file.names,
                exists: current.is_some(),
                split_into: file.split_into,
            });
        }
        all
    }
}

fn count_moved(arrivals: &[Arrival]) -> usize {
    arrivals.iter().filter(|arrival| arrival.is_moved).count()
}

/// Whether `path` is `name` inside some folder, which is where `git subtree` puts a file.
fn is_in_folder(path: &str, name: &str) -> bool {
    path.strip_suffix(name)
        .is_some_and(|folder| folder.ends_with('/'))
}
