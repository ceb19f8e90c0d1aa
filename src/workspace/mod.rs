//! The files, folders and globs that entries name, and how a typed path becomes one.

pub mod glob;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::glob::Glob;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::paths;
use crate::platform;
use crate::store::Store;

pub const MAX_PATH_BYTES: usize = 4096;

/// Relative to the top of a worktree, which is `.` itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PathPattern {
    /// A file or a folder. It keeps a final slash that was typed.
    Path(String),
    Glob {
        glob: String,
    },
}

impl PathPattern {
    pub fn text(&self) -> &str {
        let (Self::Path(text) | Self::Glob { glob: text }) = self;
        text
    }

    /// The same for two spellings of one folder.
    pub fn name(&self) -> &str {
        self.text().trim_end_matches('/')
    }
}

/// Where a command or a hook stands.
#[derive(Clone)]
pub struct Workspace {
    pub repository: Option<Repository>,
    /// What paths are relative to: the worktree's top, or without git, the folder that has the store.
    pub top: PathBuf,
    cwd: PathBuf,
}

impl Workspace {
    /// `cwd` is absolute, and has no symbolic links.
    pub fn new(store: &Store, cwd: &Path) -> Self {
        let repository = store
            .repository()
            .cloned()
            .or_else(|| Repository::discover(cwd));
        let around = store
            .root()
            .parent()
            .filter(|parent| cwd.starts_with(parent) && store.is_found());
        let top = repository
            .as_ref()
            .map(|repository| repository.top.as_path())
            .or(around)
            .unwrap_or(cwd);
        Self {
            top: top.to_owned(),
            repository,
            cwd: cwd.to_owned(),
        }
    }

    /// The worktree of this repository that an absolute path lies in, and the path within it.
    pub fn locate(&self, path: &Path) -> Option<(Option<Repository>, String)> {
        let within = |path: &Path| {
            let own = self.repository.as_ref();
            let sibling = own.and_then(|own| {
                Repository::discover(path).filter(|found| found.common_dir == own.common_dir)
            });
            let top = sibling.as_ref().map_or(&self.top, |sibling| &sibling.top);
            let relative = platform::slashed(path.strip_prefix(top).ok()?);
            Some((sibling.or_else(|| own.cloned()), relative))
        };
        let path = paths::clean(path);
        // A link that leads out of the repository is itself a file in it.
        paths::resolve(&path)
            .ok()
            .and_then(|real| within(&real))
            .or_else(|| within(&path))
    }

    /// Reads a path as a user types it: relative to the current folder or absolute, and maybe a glob.
    pub fn target(&self, typed: &str) -> Result<PathPattern> {
        if typed.trim().is_empty() || typed.len() > MAX_PATH_BYTES {
            return Err(
                Error::new(format!("a path must have 1 to {MAX_PATH_BYTES} bytes"))
                    .with_hint("`.` is the current folder"),
            );
        }
        // The part that exists is no pattern, whatever characters it has.
        let whole = paths::clean(&self.cwd.join(typed));
        let has_syntax = |path: &Path| glob::has_syntax(&platform::slashed(path));
        let plain = whole
            .ancestors()
            .find(|part| !has_syntax(part) || part.symlink_metadata().is_ok())
            .unwrap_or(&whole);
        let (_, start) = self.locate(plain).ok_or_else(|| {
            Error::new(format!("{typed:?} lies outside {}", self.top.display()))
                .with_hint("name a path inside it")
        })?;
        let slash = if typed.ends_with('/') { "/" } else { "" };
        let pattern = platform::slashed(whole.strip_prefix(plain).unwrap_or(&whole));
        match (start.as_str(), &*pattern) {
            ("", "") => Ok(PathPattern::Path(".".to_owned())),
            (_, "") => Ok(PathPattern::Path(start + slash)),
            _ => {
                let start = if start.contains(['*', '?', '{', '}', '\\']) {
                    glob::escape(&start)
                } else {
                    start
                };
                let glob = format!("{start}/{pattern}{slash}")
                    .trim_start_matches('/')
                    .to_owned();
                Glob::parse(&glob).map_err(|why| {
                    Error::new(format!("invalid glob {typed:?}: {why}")).with_hint(glob::SYNTAX)
                })?;
                Ok(PathPattern::Glob { glob })
            }
        }
    }

    pub fn targets(&self, typed: &[String]) -> Result<Vec<PathPattern>> {
        typed.iter().map(|path| self.target(path)).collect()
    }

    pub(super) fn is_folder(&self, path: &str) -> bool {
        path.ends_with('/') || self.top.join(path).is_dir()
    }
}
