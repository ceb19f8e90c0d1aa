//! Where a repository keeps its parts, read from `.git` as gitrepository-layout(5) describes it.
//!
//! Every command needs this, and starting `git` would cost more than a whole append.

use std::fs;
use std::path::{Path, PathBuf};

use super::config_file::{core_setting, is_bare};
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

    /// Finds the repository around `dir`, an absolute path without symbolic links.
    pub fn discover(dir: &Path) -> Option<Self> {
        // Bare repositories are rare, so they are looked for only when there is no worktree.
        dir.ancestors()
            .find_map(Self::worktree_at)
            .or_else(|| dir.ancestors().find_map(Self::bare_at))
    }

    fn worktree_at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let git_dir = if fs::metadata(&dot_git).ok()?.is_dir() {
            dot_git
        } else {
            read_pointer(&dot_git, "gitdir:")?
        };
        // Git passes over a folder that has no HEAD, such as an empty `.git`.
        fs::symlink_metadata(git_dir.join("HEAD")).ok()?;

        if let Some(common_dir) = read_pointer(&git_dir.join("commondir"), "") {
            return Some(Self {
                top: top.to_owned(),
                main_top: main_worktree(&common_dir),
                git_dir,
                common_dir,
            });
        }
        // A bare repository may be called `.git`, with its worktrees beside it. Only one that has
        // linked worktrees is worth reading the config of.
        let main_top = if git_dir.join("worktrees").exists() && is_bare(&git_dir) {
            None
        } else {
            Some(top.to_owned())
        };
        Some(Self {
            top: top.to_owned(),
            common_dir: git_dir.clone(),
            git_dir,
            main_top,
        })
    }

    fn bare_at(dir: &Path) -> Option<Self> {
        let is_git_dir = dir.join("HEAD").is_file() && dir.join("objects").is_dir();
        if !is_git_dir || !is_bare(dir) {
            return None;
        }
        Some(Self {
            top: dir.to_owned(),
            git_dir: dir.to_owned(),
            common_dir: dir.to_owned(),
            main_top: None,
        })
    }

    /// The main worktree and the linked ones.
    pub fn worktrees(&self) -> Vec<Self> {
        let linked = self.linked_worktrees();
        let tops = self.main_top.iter().chain(&linked);
        tops.filter_map(|top| Self::worktree_at(top)).collect()
    }

    /// The tops of all linked worktrees.
    pub fn linked_worktrees(&self) -> Vec<PathBuf> {
        let Ok(folders) = fs::read_dir(self.common_dir.join("worktrees")) else {
            return Vec::new();
        };
        let mut tops = Vec::new();
        for folder in folders.flatten() {
            if let Some(dot_git) = read_pointer(&folder.path().join("gitdir"), "")
                && let Some(top) = dot_git.parent()
            {
                tops.push(top.to_owned());
            }
        }
        tops.sort();
        tops
    }

    /// Whether a linked worktree of that name is still registered.
    pub fn has_linked_worktree(&self, name: &str) -> bool {
        self.common_dir.join("worktrees").join(name).exists()
    }

    /// The commits at which a shallow clone is cut off, one to a line. A whole clone has none.
    pub fn shallow_boundary(&self) -> String {
        fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default()
    }

    /// Whether some objects were left on the remote, which git marks with a `.promisor` file.
    pub fn is_partial_clone(&self) -> bool {
        let Ok(packs) = fs::read_dir(self.common_dir.join("objects/pack")) else {
            return false;
        };
        packs
            .flatten()
            .any(|file| file.path().extension() == Some("promisor".as_ref()))
    }
}

/// Reads a file that holds one path, which may be relative to the file's folder.
fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    let target = text.strip_prefix(prefix)?.trim();
    platform::canonical(file.parent()?.join(target)).ok()
}

fn main_worktree(common_dir: &Path) -> Option<PathBuf> {
    if is_bare(common_dir) {
        return None;
    }
    // A submodule's git folder lies inside its parent's, and names its worktree.
    if let Some(worktree) = core_setting(common_dir, "worktree") {
        return platform::canonical(common_dir.join(worktree)).ok();
    }
    // A git folder made with `--separate-git-dir` does not record where its worktree is.
    if !common_dir.ends_with(".git") {
        return None;
    }
    common_dir.parent().map(Path::to_owned)
}
