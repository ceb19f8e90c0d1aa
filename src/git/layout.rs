//! Where a repository keeps its parts, read from `.git` as gitrepository-layout(5) describes it.
//!
//! Every command needs this, and starting `git` would cost more than a whole append.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result};
use crate::platform;

#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of the worktree that we stand in.
    pub top: PathBuf,
    /// This worktree's own git folder, with its HEAD and index.
    pub git_dir: PathBuf,
    /// The git folder that all worktrees share.
    pub common_dir: PathBuf,
    /// The top of the main worktree. A bare repository has none.
    pub main_top: Option<PathBuf>,
}

impl Repository {
    /// The repository around a folder. It is an error if there is none.
    pub fn open(dir: &Path) -> Result<Self> {
        let real = platform::canonical(dir).context("open", dir)?;
        Self::discover(&real).ok_or_else(|| {
            Error::not_found(format!("{} is not a git repository", real.display()))
                .with_hint("run this inside one, or give its path")
        })
    }

    /// Whether a linked worktree of that name is still registered.
    pub fn has_linked_worktree(&self, name: &str) -> bool {
        self.common_dir.join("worktrees").join(name).exists()
    }

    /// Finds the repository around `dir`, an absolute path without symbolic links.
    pub fn discover(dir: &Path) -> Option<Self> {
        dir.ancestors()
            .find_map(Self::at)
            .or_else(|| dir.ancestors().find_map(Self::bare_at))
    }

    fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let is_dir = fs::metadata(&dot_git).ok()?.is_dir();
        let git_dir = if is_dir {
            dot_git
        } else {
            read_pointer(&dot_git, "gitdir:")?
        };
        fs::symlink_metadata(git_dir.join("HEAD")).ok()?;
        let (common_dir, main_top) = match read_pointer(&git_dir.join("commondir"), "") {
            Some(common_dir) => (common_dir.clone(), main_worktree(&common_dir)),
            // Only a repository that has linked worktrees is worth reading the config of.
            None if git_dir.join("worktrees").exists() && is_bare(&git_dir) => {
                (git_dir.clone(), None)
            }
            None => (git_dir.clone(), Some(top.to_owned())),
        };
        Some(Self {
            top: top.to_owned(),
            git_dir,
            common_dir,
            main_top,
        })
    }

    fn bare_at(dir: &Path) -> Option<Self> {
        (dir.join("HEAD").is_file() && dir.join("objects").is_dir() && is_bare(dir)).then(|| Self {
            top: dir.to_owned(),
            git_dir: dir.to_owned(),
            common_dir: dir.to_owned(),
            main_top: None,
        })
    }

    /// The remotes that the repository's own config file names, `origin` first.
    pub(super) fn remotes(&self) -> Vec<String> {
        let config = fs::read_to_string(self.common_dir.join("config")).unwrap_or_default();
        let named = config
            .lines()
            .filter_map(|line| line.trim().strip_prefix("[remote \"")?.strip_suffix("\"]"));
        ["origin"]
            .into_iter()
            .chain(named.filter(|name| *name != "origin"))
            .map(str::to_owned)
            .collect()
    }

    /// The main worktree and the linked ones.
    pub fn worktrees(&self) -> Vec<Self> {
        self.main_top
            .iter()
            .chain(&self.linked_worktrees())
            .filter_map(|top| Self::at(top))
            .collect()
    }

    /// The tops of all linked worktrees.
    pub fn linked_worktrees(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.common_dir.join("worktrees"))
            .into_iter()
            .flatten()
            .flatten();
        let mut tops: Vec<PathBuf> = entries
            .filter_map(|entry| {
                Some(
                    read_pointer(&entry.path().join("gitdir"), "")?
                        .parent()?
                        .to_owned(),
                )
            })
            .collect();
        tops.sort();
        tops
    }
}

/// Reads a file that holds one path, which may be relative to the file's folder.
fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    platform::canonical(file.parent()?.join(text.strip_prefix(prefix)?.trim())).ok()
}

fn main_worktree(common_dir: &Path) -> Option<PathBuf> {
    if is_bare(common_dir) {
        return None;
    }
    // A submodule's git folder lies inside its parent's, and names its worktree.
    if let Some(worktree) = core_setting(common_dir, "worktree") {
        return platform::canonical(common_dir.join(worktree)).ok();
    }
    common_dir
        .ends_with(".git")
        .then(|| common_dir.parent().map(Path::to_owned))
        .flatten()
}

fn is_bare(git_dir: &Path) -> bool {
    core_setting(git_dir, "bare").is_some_and(|value| {
        ["true", "yes", "on", "1"]
            .iter()
            .any(|yes| value.eq_ignore_ascii_case(yes))
    })
}

/// A key of `[core]` in the repository's own config files, in the plain form in which git writes it.
fn core_setting(git_dir: &Path, key: &str) -> Option<String> {
    let mut found = None;
    for file in ["config", "config.worktree"] {
        let bytes = fs::read(git_dir.join(file)).unwrap_or_default();
        let mut in_core = false;
        for line in String::from_utf8_lossy(&bytes).lines().map(str::trim) {
            if line.starts_with('[') {
                in_core = line.eq_ignore_ascii_case("[core]");
            } else if let Some((name, value)) = line.split_once('=')
                && in_core
                && name.trim().eq_ignore_ascii_case(key)
            {
                found = Some(value.trim().trim_matches('"').to_owned());
            }
        }
    }
    found
}
