//! Which sessions, and which of the paths that they edited, belong to a repository.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::session::Session;
use crate::git::Repository;
use crate::hosts::sources::Source;
use crate::paths::{self, RepoPath};

/// A repository with all its worktrees, or a folder without git.
pub struct SessionScope {
    repository: Option<Repository>,
    tops: Vec<PathBuf>,
    /// The answers of [`Self::locate_folder`], which asks the file system. Thousands of edits lie
    /// in a few folders.
    located_folders: RefCell<HashMap<PathBuf, Option<RepoPath>>>,
    /// The folder keys of `tops`, by the name of a source. A key may be a costly hash, and is
    /// compared with that of every session and for every edit.
    top_keys: RefCell<HashMap<&'static str, Vec<String>>>,
}

impl SessionScope {
    pub fn around(dir: &Path) -> Self {
        let repository = Repository::discover(dir);
        let mut tops = Vec::new();
        if let Some(repository) = &repository {
            let worktrees = repository.worktrees().into_iter();
            tops.extend(worktrees.map(|worktree| worktree.top));
            tops.push(repository.top.clone());
        } else {
            tops.push(dir.to_owned());
        }
        Self {
            repository,
            tops,
            located_folders: RefCell::default(),
            top_keys: RefCell::default(),
        }
    }

    /// Whether a session ran, committed or edited files here.
    pub fn holds(&self, session: &Session<'_>) -> bool {
        let cwd = session.header.cwd.as_deref();
        cwd.is_some_and(|cwd| self.has_folder(cwd, session))
            || self.has_folder_key_of(session)
            || self.has_commit_of(session)
            || self.has_edit_of(session)
    }

    pub fn has_folder(&self, folder: &str, session: &Session<'_>) -> bool {
        self.folder_path(&session.present_path(folder)).is_some()
    }

    fn has_folder_key_of(&self, session: &Session<'_>) -> bool {
        let Some(key) = &session.header.folder_key else {
            return false;
        };
        let source = &session.source;
        let mut top_keys = self.top_keys.borrow_mut();
        let keys = top_keys.entry(source.name).or_insert_with(|| {
            self.tops
                .iter()
                .filter_map(|top| (source.key_of_path)(&top.to_string_lossy()))
                .collect()
        });
        keys.iter()
            .any(|top_key| (source.is_same_key)(key, top_key))
    }

    fn has_commit_of(&self, session: &Session<'_>) -> bool {
        session
            .commit_commands()
            .filter_map(|command| command.folder.as_deref())
            .any(|folder| self.has_folder(folder, session))
    }

    fn has_edit_of(&self, session: &Session<'_>) -> bool {
        // The spelling is checked first, so that the file system is not asked about the files of
        // every other project on the machine.
        session
            .parts
            .iter()
            .flat_map(|part| &part.outline.edited_files)
            .filter(|file| self.top_above(Path::new(&file.path)).is_some())
            .any(|file| self.repo_path(&file.path, session).is_some())
    }

    /// The files in this scope that a session edited, each once.
    pub fn edited_paths(&self, session: &Session<'_>) -> Vec<String> {
        let edited: BTreeSet<&str> = session.edits().map(|edit| edit.path).collect();
        let paths = edited.into_iter();
        let relative = paths.filter_map(|path| self.repo_path(path, session));
        relative.map(String::from).collect()
    }

    /// A path that `session` edited, relative to its worktree, or `None` if it lies elsewhere.
    pub fn repo_path(&self, path: &str, session: &Session<'_>) -> Option<RepoPath> {
        let path = session.present_path(path);
        let folder = path.parent()?;
        let name = path.file_name()?;
        // A path stays relative if the host keeps only a key of the session's folder.
        if path.is_relative() && self.has_folder_key_of(session) {
            return Some(RepoPath::from_relative(paths::clean(folder).join(name)));
        }
        let folder = self.folder_path(folder)?;
        let relative = Path::new(folder.as_str()).join(name);
        Some(RepoPath::from_relative(relative))
    }

    fn folder_path(&self, folder: &Path) -> Option<RepoPath> {
        let mut located_folders = self.located_folders.borrow_mut();
        let located = located_folders
            .entry(folder.to_owned())
            .or_insert_with(|| self.locate_folder(folder));
        located.clone()
    }

    fn locate_folder(&self, folder: &Path) -> Option<RepoPath> {
        if folder.is_relative() {
            return None;
        }
        let resolved = paths::resolve(&paths::clean(folder)).ok()?;
        let top = self.top_above(&resolved)?;
        if self.is_in_nested_repository(&resolved) {
            return None;
        }
        RepoPath::within(top, &resolved).map(within_host_worktree)
    }

    /// The nearest top that a path is spelled as lying in. One worktree may lie inside another.
    fn top_above(&self, path: &Path) -> Option<&PathBuf> {
        let tops = self.tops.iter().filter(|top| path.starts_with(top));
        tops.max_by_key(|top| top.as_os_str().len())
    }

    fn is_in_nested_repository(&self, folder: &Path) -> bool {
        let Some(own) = &self.repository else {
            return false;
        };
        Repository::discover(folder).is_some_and(|found| found.common_dir != own.common_dir)
    }
}

/// Makes a path relative to the worktree that a host made for it, if it lies in one.
///
/// A host removes such a worktree when its work is done, after which git no longer knows of it.
fn within_host_worktree(path: RepoPath) -> RepoPath {
    for dir in Source::all()
        .iter()
        .filter_map(|source| source.worktrees_dir)
    {
        if let Ok(below) = Path::new(path.as_str()).strip_prefix(dir) {
            // The first part is the worktree's name.
            let inside: PathBuf = below.iter().skip(1).collect();
            return RepoPath::from_relative(inside);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_in_a_host_s_worktree_is_relative_to_that() {
        let mut dirs = Source::all()
            .iter()
            .filter_map(|source| source.worktrees_dir);
        let dir = dirs.next().unwrap();
        let lookalike = format!("{dir}-old/fix/src");
        let cases = [
            (format!("{dir}/fix/src/net"), "src/net"),
            (format!("{dir}/fix"), ""),
            (lookalike.clone(), &lookalike),
            ("src/net".to_owned(), "src/net"),
        ];
        for (path, expected) in cases {
            let inside = within_host_worktree(RepoPath::from_relative(&path));
            assert_eq!(inside.as_str(), expected, "{path}");
        }
    }
}
