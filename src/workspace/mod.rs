//! The worktree or folder that a command stands in, and how a typed path is placed in it.

pub mod glob;
mod pattern;

use std::path::{Path, PathBuf};

pub use pattern::{PathPattern, TOP};

use self::glob::Glob;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::paths::{self, RepoPath};
use crate::platform;
use crate::store::Store;

/// As long as Linux lets a path be.
pub const MAX_PATH_BYTES: usize = 4096;

/// Where a command or a hook stands.
#[derive(Clone)]
pub struct Workspace {
    pub repository: Option<Repository>,
    /// What paths are relative to: the worktree's top, or without git, the folder that has the
    /// store.
    pub top: PathBuf,
    cwd: PathBuf,
}

/// A path in one of the repository's worktrees.
pub struct WorktreePath {
    /// There is none without git.
    pub worktree: Option<Repository>,
    pub path: RepoPath,
}

impl Workspace {
    /// `cwd` is absolute, and has no symbolic links.
    pub fn new(store: &Store, cwd: &Path) -> Self {
        let repository = store
            .repository()
            .cloned()
            .or_else(|| Repository::discover(cwd));
        let top = match &repository {
            Some(repository) => &repository.top,
            None => top_without_git(store, cwd),
        };
        Self {
            top: top.to_owned(),
            repository,
            cwd: cwd.to_owned(),
        }
    }

    /// The worktree of this repository that an absolute path lies in, and the path within it.
    pub fn worktree_path(&self, path: &Path) -> Option<WorktreePath> {
        let path = paths::clean(path);
        if let Ok(resolved) = paths::resolve(&path)
            && let Some(found) = self.worktree_path_as_spelled(&resolved)
        {
            return Some(found);
        }
        // A link that leads out of the repository is itself a file in it.
        self.worktree_path_as_spelled(&path)
    }

    fn worktree_path_as_spelled(&self, path: &Path) -> Option<WorktreePath> {
        if let Some(own) = &self.repository
            && let Some(worktree) = Repository::discover(path)
            && worktree.common_dir == own.common_dir
        {
            return Some(WorktreePath {
                path: RepoPath::within(&worktree.top, path)?,
                worktree: Some(worktree),
            });
        }
        // A path in a nested repository, such as a submodule, still counts as one of ours.
        Some(WorktreePath {
            path: RepoPath::within(&self.top, path)?,
            worktree: self.repository.clone(),
        })
    }

    /// Reads a path as a user types it: relative to the current folder or absolute, and maybe a
    /// glob.
    pub fn target(&self, typed: &str) -> Result<PathPattern> {
        if typed.trim().is_empty() || typed.len() > MAX_PATH_BYTES {
            let message = format!("a path must have 1 to {MAX_PATH_BYTES} bytes");
            return Err(Error::invalid(message).with_hint("`.` is the current folder"));
        }
        let whole = paths::clean(&self.cwd.join(typed));
        let literal = literal_start(&whole);
        let Some(WorktreePath { path: start, .. }) = self.worktree_path(literal) else {
            let message = format!("{typed:?} lies outside {}", self.top.display());
            return Err(Error::invalid(message).with_hint("name a path inside that folder"));
        };
        let pattern = platform::slashed(whole.strip_prefix(literal).unwrap_or(&whole));
        let slash = if typed.ends_with('/') { "/" } else { "" };

        if pattern.is_empty() && start.is_top() {
            return Ok(PathPattern::Path(TOP.to_owned()));
        }
        if pattern.is_empty() {
            return Ok(PathPattern::Path(format!("{start}{slash}")));
        }
        let glob = glob_below(&start, &format!("{pattern}{slash}"));
        if let Err(reason) = Glob::parse(&glob) {
            let message = format!("invalid glob {typed:?}: {reason}");
            return Err(Error::invalid(message).with_hint(glob::SYNTAX));
        }
        Ok(PathPattern::Glob { glob })
    }

    pub fn targets(&self, typed: &[String]) -> Result<Vec<PathPattern>> {
        typed.iter().map(|path| self.target(path)).collect()
    }

    /// Whether a path is spelled as a folder, or is one now.
    pub fn is_folder(&self, path: &str) -> bool {
        path.ends_with('/') || self.top.join(path).is_dir()
    }
}

/// A store that the user named says nothing about where the project is. One that was found does.
fn top_without_git<'a>(store: &'a Store, cwd: &'a Path) -> &'a Path {
    match store.root().parent() {
        Some(parent) if cwd.starts_with(parent) && store.is_found() => parent,
        _ => cwd,
    }
}

/// The longest start of `path` that is no pattern. What exists is none, whatever characters it has.
fn literal_start(path: &Path) -> &Path {
    for start in path.ancestors() {
        if !glob::has_syntax(&platform::slashed(start)) || start.symlink_metadata().is_ok() {
            return start;
        }
    }
    path
}

/// The glob that matches `pattern` in `folder`.
fn glob_below(folder: &RepoPath, pattern: &str) -> String {
    if folder.is_top() {
        return pattern.to_owned();
    }
    // Brackets alone need no escape, because a class also matches its own spelling.
    if folder.contains(['*', '?', '{', '}', '\\']) {
        format!("{}/{pattern}", glob::escape(folder))
    } else {
        format!("{folder}/{pattern}")
    }
}
