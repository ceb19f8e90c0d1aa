//! The safety copy: a second name, below the git folder, for each file that must outlive
//! `git clean`, `git stash` and checkouts.
//!
//! Git never writes into a file that exists. It removes the name, and may give it to a new file. So
//! a hard link keeps all that the old file held, and costs an append only the check that it is
//! there. The copy has two trees, in both of which a file has the path that it has in the worktree:
//!
//! - `current/PATH` is a link to the file as ctxlog last saw it.
//! - `former/PATH/` has the links to files that have since lost that path, oldest first by name.
//!
//! Invariant: a link is removed only when its lines are known to be elsewhere, were removed through
//! ctxlog, or have expired. Otherwise it is renamed. That is why the copy needs no lock of its own.
//!
//! This folder keeps the links. [`super::losses`] works out what is missing.

mod former;
mod kept_file;
mod renames;
mod spare;
mod sweep;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

pub use former::{EXPIRY_DAYS, FormerVersion, Start, VersionKind};
pub use kept_file::{Adoption, KeptFile};

use super::local::LOCAL_DIR;
use crate::error::{IoContext, Result};
use crate::git::Repository;
use crate::paths;

/// The folder of the copy, in the git folder.
const COPY_DIR: &str = "ctxlog-copy";
const CURRENT_DIR: &str = "current";
const FORMER_DIR: &str = "former";

/// What a kept file is, which decides how it is brought back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Shard,
    Pins,
    Journal,
    Worklog,
    /// Bookkeeping, of which only the latest version counts. It is put back without asking.
    State,
}

/// The folders of `.local/` whose files are kept. The others hold caches, or what has a mirror.
const KEPT_LOCAL_DIRS: &[&str] = &[
    "sync",
    "erased",
    "worklog",
    "sessions",
    "waiting",
    "readers",
    "jobs",
    "hooks/sessions",
    "hooks/workers",
];

#[derive(Clone, Debug)]
pub struct SafetyCopy {
    /// The top of the worktree that the store lies in.
    top: PathBuf,
    dir: PathBuf,
    /// The store's folder of shards, and its `.local/`.
    shards_dir: PathBuf,
    local_dir: PathBuf,
}

impl SafetyCopy {
    /// The copy for a store in a worktree, or `None` if git's commands cannot reach the store.
    pub(super) fn new(top: &Path, git_dir: &Path, shards: &Path, local: PathBuf) -> Option<Self> {
        let below_top = shards.strip_prefix(top).ok()?;
        let is_plain = below_top
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        if !is_plain || shards.starts_with(git_dir) {
            return None;
        }
        Some(Self {
            top: top.to_owned(),
            dir: git_dir.join(COPY_DIR),
            shards_dir: shards.to_owned(),
            local_dir: local,
        })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The top of the worktree, which the paths in the copy are relative to.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The repository whose commands the copy guards against.
    pub fn repository(&self) -> Option<Repository> {
        Repository::discover(&self.top)
    }

    /// The copy's part for the file at `path`, or `None` if such a file is not kept.
    pub fn file(&self, path: &Path) -> Option<KeptFile> {
        let role = self.role_of(path)?;
        let relative = path.strip_prefix(&self.top).ok()?;
        Some(KeptFile::new(path, relative, role, &self.dir))
    }

    fn role_of(&self, path: &Path) -> Option<Role> {
        if let Ok(relative) = path.strip_prefix(&self.local_dir) {
            return local_role(relative);
        }
        // This is the private folder of another store in the same worktree.
        let relative = path.strip_prefix(&self.shards_dir).unwrap_or(path);
        let relative = relative.strip_prefix(&self.top).unwrap_or(relative);
        if relative.iter().any(|part| part == LOCAL_DIR) && !path.starts_with(&self.shards_dir) {
            return None;
        }
        if is_json_lines(path) {
            return Some(Role::Shard);
        }
        job_file_role(path)
    }

    /// Every file at or below `path` that the copy has a version of, sorted.
    pub fn files_below(&self, path: &Path) -> Result<Vec<KeptFile>> {
        if self.in_tree(CURRENT_DIR, path).is_file() {
            return Ok(Vec::from_iter(self.file(path)));
        }
        self.files_in(path, |_| true)
    }

    /// Like [`Self::files_below`], but without `.local/`, which may be large.
    pub fn shards(&self) -> Result<Vec<KeptFile>> {
        let mut files = self.files_in(&self.shards_dir, |folder| folder != Path::new(LOCAL_DIR))?;
        files.retain(|file| file.role() == Role::Shard);
        Ok(files)
    }

    /// Every file that the copy has a version of, also those of other stores in the worktree.
    pub fn all_files(&self) -> Result<Vec<KeptFile>> {
        self.files_below(&self.top)
    }

    fn files_in(&self, dir: &Path, should_enter: fn(&Path) -> bool) -> Result<Vec<KeptFile>> {
        let mut relative_paths = paths::files_below(&self.in_tree(CURRENT_DIR, dir), should_enter)?;
        for version in paths::files_below(&self.in_tree(FORMER_DIR, dir), should_enter)? {
            if let Some(folder) = version.parent() {
                relative_paths.push(folder.to_owned());
            }
        }
        relative_paths.sort();
        relative_paths.dedup();
        let mut files = Vec::new();
        for relative in relative_paths {
            // Unlike `join`, this adds no slash for the empty path that stands for `dir` itself.
            let path: PathBuf = dir.iter().chain(&relative).collect();
            if let Some(file) = self.file(&path) {
                files.push(file);
            }
        }
        Ok(files)
    }

    /// The names that the copy has in the folder `dir`, and the store has not.
    pub fn names_only_in_copy(&self, dir: &Path) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for tree in [CURRENT_DIR, FORMER_DIR] {
            for entry in paths::entries(&self.in_tree(tree, dir))? {
                names.insert(entry.file_name().to_string_lossy().into_owned());
            }
        }
        for entry in paths::entries(dir)? {
            names.remove(entry.file_name().to_string_lossy().as_ref());
        }
        Ok(names)
    }

    /// Removes all versions of the file or the folder at `path`.
    pub fn remove(&self, path: &Path) -> Result<()> {
        if !path.starts_with(&self.top) {
            return Ok(());
        }
        paths::remove_all(&self.in_tree(FORMER_DIR, path))?;
        paths::remove_all(&self.in_tree(CURRENT_DIR, path))
    }

    /// Fails if a file in `dir` cannot be linked into the copy, as on another file system.
    pub fn check_links(&self, dir: &Path) -> Result<()> {
        let probe = tempfile::Builder::new()
            .prefix(".link-check")
            .tempfile_in(dir)
            .context("write in", dir)?;
        kept_file::create_copy_dir(&self.dir)?;
        let link = self.dir.join(probe.path().file_name().unwrap_or_default());
        fs::hard_link(probe.path(), &link).context("link files into", &self.dir)?;
        paths::remove_all(&link)
    }

    /// Where `path`, which lies in the worktree, has its place in one of the two trees.
    fn in_tree(&self, tree: &str, path: &Path) -> PathBuf {
        let relative = path.strip_prefix(&self.top).unwrap_or(Path::new(""));
        self.dir.join(tree).join(relative)
    }
}

/// The role of a file whose path is relative to `.local/`.
fn local_role(relative: &Path) -> Option<Role> {
    let dir = KEPT_LOCAL_DIRS
        .iter()
        .find(|dir| relative.starts_with(dir))?;
    // These hold nothing that lasts: a lock, and the new version of a file that is being replaced.
    let name = relative.file_name()?.as_encoded_bytes();
    if relative == Path::new("sync/lock") || name.ends_with(b"~") {
        return None;
    }
    match *dir {
        "worklog" if is_json_lines(relative) => Some(Role::Worklog),
        "worklog" => None,
        "jobs" => job_file_role(relative).or(Some(Role::State)),
        _ => Some(Role::State),
    }
}

fn job_file_role(path: &Path) -> Option<Role> {
    match path.file_name()?.to_str()? {
        "PINNED.md" => Some(Role::Pins),
        "JOURNAL.md" => Some(Role::Journal),
        _ => None,
    }
}

/// A shard may be called `.jsonl`, which `Path` takes to have no extension.
fn is_json_lines(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".jsonl")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copy_for(store: &str) -> Option<SafetyCopy> {
        let store = Path::new(store);
        let top = Path::new("/home/.local/repo");
        SafetyCopy::new(top, &top.join(".git"), store, store.join(LOCAL_DIR))
    }

    #[test]
    fn only_what_cannot_be_made_again_is_kept() {
        let copy = copy_for("/home/.local/repo/.ctxlog").unwrap();
        let cases = [
            (".ctxlog/a/b.jsonl", Some(Role::Shard)),
            (".ctxlog/a/.local/b.jsonl", Some(Role::Shard)),
            ("sub/.ctxlog/b.jsonl", Some(Role::Shard)),
            (".ctxlog/b.jsonl.damaged", None),
            (".ctxlog/.local/jobs/j/PINNED.md", Some(Role::Pins)),
            (".ctxlog/.local/jobs/j/prompt-1.txt", Some(Role::State)),
            (".ctxlog/.local/jobs/j/.PINNED.tmp~", None),
            (".agentjournal/JOURNAL.md", Some(Role::Journal)),
            (".ctxlog/.local/worklog/live.jsonl", Some(Role::Worklog)),
            (".ctxlog/.local/erased/1", Some(Role::State)),
            (".ctxlog/.local/sync/lock", None),
            (".ctxlog/.local/cache/jobs/j", None),
            ("other/.local/worklog/live.jsonl", None),
        ];
        for (path, role) in cases {
            assert_eq!(copy.role_of(&copy.top.join(path)), role, "{path}");
        }
    }

    #[test]
    fn a_store_that_git_cannot_reach_has_no_copy() {
        for store in [
            "/home/.local/repo/.git/ctxlog",
            "/home/.local/repo/../store",
            "/home/store",
        ] {
            assert!(copy_for(store).is_none(), "{store}");
        }
    }
}
