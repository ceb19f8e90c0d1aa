//! Finding the store. docs/store.md states the rules.

use std::path::{Path, PathBuf};

use super::{DEFAULT_LOCK_TIMEOUT, Local, LockWait, Store};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{self, Repository};
use crate::paths;
use crate::platform;
use crate::text::{self, safe};

pub const STORE_DIR: &str = ".ctxlog";

/// What the user said about the store's place.
#[derive(Clone, Copy, Debug)]
pub enum StoreLocation<'a> {
    Global,
    Dir(&'a Path),
    /// `CTXLOG_DIR` if it is set, else the store around this folder.
    Around(&'a Path),
}

impl Store {
    pub fn locate(choice: StoreLocation<'_>, env: &Env) -> Result<Self> {
        match choice {
            StoreLocation::Global => {
                let store = Self::at(env.home()?.join(STORE_DIR))?;
                Ok(Self {
                    label: format!("~/{STORE_DIR}"),
                    flags: " -global".to_owned(),
                    ..store
                })
            }
            StoreLocation::Dir(dir) => {
                let store = Self::at(env.absolute(dir)?)?;
                let flags = format!(" --dir {}", safe::shell_word(&store.root.to_string_lossy()));
                Ok(Self {
                    label: dir.to_string_lossy().trim_end_matches('/').to_owned(),
                    flags,
                    ..store
                })
            }
            StoreLocation::Around(dir) => match env.var_os("CTXLOG_DIR") {
                Some(named) => Ok(Self {
                    flags: String::new(),
                    ..Self::locate(StoreLocation::Dir(named.as_ref()), env)?
                }),
                None => Self::around(dir, env.home().ok()),
            },
        }
    }

    /// The store in `root` itself.
    pub fn at(root: PathBuf) -> Result<Self> {
        Ok(Self {
            label: root.display().to_string(),
            flags: String::new(),
            local: Local::open(root.clone())?,
            root,
            start: None,
            repository: None,
            home: None,
            program: "ctxlog".to_owned(),
            patience: LockWait::Each(DEFAULT_LOCK_TIMEOUT),
        })
    }

    /// The store that serves `dir`, an absolute path without symbolic links.
    pub fn around(dir: &Path, home: Option<&Path>) -> Result<Self> {
        let repository = Repository::discover(dir);
        let (root, shared) = match &repository {
            None => (
                nearest(STORE_DIR, dir, None, home).unwrap_or_else(|| dir.join(STORE_DIR)),
                None,
            ),
            Some(Repository {
                main_top: None,
                common_dir,
                ..
            }) => (common_dir.join("ctxlog"), None),
            Some(
                repository @ Repository {
                    main_top: Some(main_top),
                    ..
                },
            ) => {
                let shared = main_top.join(STORE_DIR);
                let start = same_place_in(main_top, repository, dir);
                (
                    nearest(STORE_DIR, &start, Some(main_top), home)
                        .unwrap_or_else(|| shared.clone()),
                    Some(shared),
                )
            }
        };
        let distinct = shared.iter().filter(|shared| **shared != root);
        if let Some(link) = distinct
            .chain([&root])
            .find(|dir| git::is_foreign_link(dir))
        {
            return Err(Error::new(format!(
                "{} is a symbolic link that came with the repository, and leads outside it",
                link.display()
            ))
            .with_hint("if you trust it, name the folder with --dir or CTXLOG_DIR"));
        }
        Ok(Self {
            label: if root.ends_with(STORE_DIR) {
                STORE_DIR.to_owned()
            } else {
                root.display().to_string()
            },
            flags: String::new(),
            local: Local::open(shared.unwrap_or_else(|| root.clone()))?,
            root,
            start: Some(dir.to_owned()),
            repository,
            home: home.map(Path::to_owned),
            program: "ctxlog".to_owned(),
            patience: LockWait::Each(DEFAULT_LOCK_TIMEOUT),
        })
    }

    /// Whether it was found around a folder, and not named by the user.
    pub fn is_found(&self) -> bool {
        self.start.is_some()
    }

    /// The folder below `.local/` for something that belongs to one repository. A named store may serve several.
    pub fn repo_subdir(&self, name: &str, repository: Option<&Repository>) -> PathBuf {
        let is_guest = |repository: &&Repository| {
            let own = Self::around(&repository.top, None)
                .and_then(|own| paths::resolve(own.local().store_dir()));
            own.ok() != paths::resolve(self.local().store_dir()).ok()
        };
        match repository.filter(|_| !self.is_found()).filter(is_guest) {
            Some(guest) => Path::new(name).join(format!(
                "{:012x}",
                text::short_hash(guest.common_dir.as_os_str().as_encoded_bytes())
            )),
            None => name.into(),
        }
    }

    /// Finds another tool's folder by the store's rules: in the main worktree, then in this one.
    pub fn nearest_folders(&self, name: &str) -> Vec<PathBuf> {
        let (Some(start), home) = (self.start.as_deref(), self.home.as_deref()) else {
            return Vec::new();
        };
        let Some(repository) = &self.repository else {
            return Vec::from_iter(nearest(name, start, None, home));
        };
        let main_top = repository
            .main_top
            .as_ref()
            .filter(|main_top| **main_top != repository.top);
        let in_main = main_top.and_then(|top| {
            nearest(
                name,
                &same_place_in(top, repository, start),
                Some(top),
                home,
            )
        });
        let folders = in_main
            .into_iter()
            .chain(nearest(name, start, Some(&repository.top), home));
        folders
            .filter(|folder| !git::is_foreign_link(folder))
            .collect()
    }

    /// The `.ctxlog` folders that linked worktrees have in this store's place, which we do not use.
    pub fn worktree_copies(&self) -> Vec<PathBuf> {
        let Some(repository) = &self.repository else {
            return Vec::new();
        };
        let place = repository
            .main_top
            .as_ref()
            .and_then(|top| self.root.strip_prefix(top).ok());
        let place = place.unwrap_or(Path::new(STORE_DIR));
        repository
            .linked_worktrees()
            .iter()
            .map(|top| top.join(place))
            .filter(|copy| copy.is_dir())
            .collect()
    }
}

fn same_place_in(main_top: &Path, repository: &Repository, dir: &Path) -> PathBuf {
    main_top.join(dir.strip_prefix(&repository.top).unwrap_or(Path::new("")))
}

/// The nearest folder called `name` from `start` up to `top`. The one in `home` counts only when we stand there.
fn nearest(name: &str, start: &Path, top: Option<&Path>, home: Option<&Path>) -> Option<PathBuf> {
    let is_home = |dir: &Path| {
        home.is_some_and(|home| platform::canonical(home).is_ok_and(|home| home == dir))
    };
    start
        .ancestors()
        .take_while(|dir| top.is_none_or(|top| dir.starts_with(top)))
        .find(|dir| dir.join(name).is_dir() && (*dir == start || !is_home(dir)))
        .map(|dir| dir.join(name))
}
