//! Where a repository keeps its parts, read from `.git` as gitrepository-layout(5) describes it.
//!
//! Every command needs this, and starting `git` would cost more than a whole append.

use std::fs;
use std::path::{Path, PathBuf};

use super::config_file::{core_setting, is_bare};
use crate::error::{Error, IoContext, Result};
use crate::{env, paths, platform};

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

/// A worktree whose `.git` file leads to no git folder, so that git refuses to work in it.
#[derive(Clone, Debug)]
pub struct BrokenWorktree {
    pub top: PathBuf,
    /// The git folder that the file names.
    pub missing_dir: PathBuf,
}

impl BrokenWorktree {
    /// The git folder that it shared with other worktrees, if it was a linked one.
    pub fn former_common_dir(&self) -> Option<&Path> {
        let parent = self.missing_dir.parent()?;
        if !parent.ends_with("worktrees") {
            return None;
        }
        parent.parent()
    }
}

/// What the search for a repository has met on its way up from a folder.
#[derive(Default)]
pub struct Discovery {
    pub repository: Option<Repository>,
    /// The nearest one that was passed over.
    pub broken: Option<BrokenWorktree>,
}

impl Discovery {
    /// `dir` is an absolute path without symbolic links.
    pub fn around(dir: &Path) -> Self {
        let mut found = Self::default();
        for top in searched_folders(dir) {
            let Some(git_dir) = git_dir_named_at(top) else {
                continue;
            };
            found.repository = Repository::with_git_dir(top, &git_dir);
            if found.repository.is_some() {
                return found;
            }
            if found.broken.is_none() && git_dir != top.join(".git") {
                found.broken = Some(BrokenWorktree {
                    top: top.to_owned(),
                    missing_dir: paths::clean(&git_dir),
                });
            }
        }
        // Bare repositories are rare, so they are looked for only when there is no worktree.
        found.repository = searched_folders(dir).find_map(Repository::bare_at);
        found
    }
}

/// `dir` and the folders above it, up to but without the first that git is told not to enter.
fn searched_folders(dir: &Path) -> impl Iterator<Item = &Path> {
    let ceilings = env::git_ceilings();
    dir.ancestors()
        .take_while(move |folder| *folder == dir || ceilings.iter().all(|it| it != folder))
}

impl Repository {
    /// The repository around a folder. It is an error if there is none.
    pub fn open(dir: &Path) -> Result<Self> {
        let real = platform::canonical(dir).context("open", dir)?;
        Self::discover(&real).ok_or_else(|| {
            Error::not_found(format!("{} is not a git repository", real.display()))
                .with_hint("run this inside a repository, or give a repository's path")
        })
    }

    /// Finds the repository around `dir`, an absolute path without symbolic links.
    pub fn discover(dir: &Path) -> Option<Self> {
        Discovery::around(dir).repository
    }

    /// The worktree whose top is `top` itself.
    pub fn worktree_at(top: &Path) -> Option<Self> {
        Self::with_git_dir(top, &git_dir_named_at(top)?)
    }

    fn with_git_dir(top: &Path, named_dir: &Path) -> Option<Self> {
        let git_dir = if named_dir == top.join(".git") {
            named_dir.to_owned()
        } else {
            platform::canonical(named_dir).ok()?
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

    pub fn is_linked_worktree(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// The main worktree as linked ones take it to be.
    ///
    /// After `git init --separate-git-dir` that is none or a wrong one, since git does not record
    /// it. Otherwise it is [`Self::main_top`].
    pub fn main_top_for_linked(&self) -> Option<PathBuf> {
        if self.is_linked_worktree() || self.git_dir == self.top.join(".git") {
            return self.main_top.clone();
        }
        main_worktree(&self.common_dir)
    }

    /// Whether anything is stashed. A repository with a reftable has no such file, and says no.
    pub fn has_stash(&self) -> bool {
        self.common_dir.join("logs/refs/stash").is_file()
    }

    pub fn is_bare(&self) -> bool {
        is_bare(&self.common_dir)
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

/// The folder `.git` in `top`, or the one that a file of that name points to, which may be gone.
fn git_dir_named_at(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if fs::metadata(&dot_git).ok()?.is_dir() {
        return Some(dot_git);
    }
    path_in(&dot_git, "gitdir:")
}

/// Like [`path_in`], for a path that must exist.
fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    platform::canonical(path_in(file, prefix)?).ok()
}

/// Reads a file that holds one path, which may be relative to the file's folder.
fn path_in(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    let target = text.strip_prefix(prefix)?.trim();
    Some(file.parent()?.join(target))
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
