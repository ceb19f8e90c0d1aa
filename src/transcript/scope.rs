//! Which sessions and which edited paths belong to a repository.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::Session;
use crate::git::{Oid, Repository};
use crate::paths;
use crate::platform;

/// A repository with all its worktrees, or a folder without git.
pub struct SessionScope {
    repository: Option<Repository>,
    tops: Vec<PathBuf>,
    /// The tops as Cursor and Gemini CLI spell them.
    keys: Vec<String>,
    /// Each folder that was asked about, relative to its worktree.
    folders: RefCell<HashMap<PathBuf, Option<PathBuf>>>,
}

fn slug(text: &str) -> String {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

impl SessionScope {
    pub fn around(dir: &Path) -> Self {
        let repository = Repository::discover(dir);
        let tops: Vec<PathBuf> = repository.as_ref().map_or_else(
            || vec![dir.to_owned()],
            |own| {
                own.worktrees()
                    .into_iter()
                    .chain([own.clone()])
                    .map(|worktree| worktree.top)
                    .collect()
            },
        );
        let keys = tops
            .iter()
            .map(|top| top.to_string_lossy())
            .flat_map(|top| {
                [
                    slug(&top),
                    Oid::from_raw(&Sha256::digest(top.as_bytes())).to_string(),
                ]
            })
            .collect();
        Self {
            repository,
            tops,
            keys,
            folders: RefCell::default(),
        }
    }

    fn relative_folder(&self, folder: &Path) -> Option<PathBuf> {
        let within = || {
            let real = paths::resolve(&paths::clean(folder))
                .ok()
                .filter(|_| folder.is_absolute())?;
            let top = self
                .tops
                .iter()
                .filter(|top| real.starts_with(top))
                .max_by_key(|top| top.as_os_str().len())?;
            // Another repository may lie inside this one.
            let is_foreign = self
                .repository
                .as_ref()
                .zip(Repository::discover(&real))
                .is_some_and(|(own, found)| found.common_dir != own.common_dir);
            let relative = real.strip_prefix(top).ok().filter(|_| !is_foreign)?;
            // Claude Code keeps its worktrees there, and removes them when their work is done.
            Some(
                relative
                    .strip_prefix(".claude/worktrees")
                    .map_or(relative.to_owned(), |inside| {
                        inside.iter().skip(1).collect()
                    }),
            )
        };
        self.folders
            .borrow_mut()
            .entry(folder.to_owned())
            .or_insert_with(within)
            .clone()
    }

    /// A path that `session` edited, relative to its worktree.
    pub fn relative(&self, path: &str, session: &Session<'_>) -> Option<String> {
        let path = Path::new(path);
        let folder = if path.is_relative() && self.has_key_of(session) {
            paths::clean(path.parent()?)
        } else {
            self.relative_folder(path.parent()?)?
        };
        Some(platform::slashed(&folder.join(path.file_name()?)))
    }

    fn has_key_of(&self, session: &Session<'_>) -> bool {
        session
            .header
            .folder_key
            .as_ref()
            .is_some_and(|key| self.keys.contains(&slug(key)))
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        self.relative_folder(folder.as_ref()).is_some()
    }

    /// Whether it ran, committed or edited files here.
    pub fn holds(&self, session: &Session<'_>) -> bool {
        session
            .header
            .cwd
            .as_ref()
            .is_some_and(|cwd| self.relative_folder(cwd.as_ref()).is_some())
            || self.has_key_of(session)
            || session
                .commits()
                .filter_map(|run| run.folder.as_ref())
                .any(|folder| self.has_folder(folder))
            || session
                .parts
                .iter()
                .flat_map(|part| &part.outline.edits)
                .any(|(path, _)| {
                    self.tops.iter().any(|top| Path::new(path).starts_with(top))
                        && self.relative(path, session).is_some()
                })
    }
}
