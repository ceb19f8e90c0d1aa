//! Finding the store. docs/store.md states the rules.

use std::path::{Path, PathBuf};

use super::broken_worktree::{self, Way};
use super::local::Local;
use super::{Store, separate_git_dir};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{self, Discovery, Repository};
use crate::paths;
use crate::platform;
use crate::text;

pub const STORE_DIR: &str = ".ctxlog";

/// What the user said about where the store is.
#[derive(Clone, Copy, Debug)]
pub enum StoreLocation<'a> {
    Global,
    Dir(&'a Path),
    /// `CTXLOG_DIR` if it is set, else the store around this folder.
    Around(&'a Path),
}

impl Store {
    pub fn locate(location: StoreLocation<'_>, env: &Env) -> Result<Self> {
        let mut store = Self::in_location(location, env)?;
        store.user_dir = env.state_dir().ok();
        Ok(store)
    }

    /// The user's state folder, if there is one and the store was located for a user.
    pub fn user_dir(&self) -> Option<&Path> {
        self.user_dir.as_deref()
    }

    fn in_location(location: StoreLocation<'_>, env: &Env) -> Result<Self> {
        match location {
            StoreLocation::Global => {
                let mut store = Self::at(env.home()?.join(STORE_DIR))?;
                store.label = format!("~/{STORE_DIR}");
                store.command_prefix.name_global();
                Ok(store)
            }
            StoreLocation::Dir(dir) => {
                let mut store = Self::named(dir, env)?;
                store.command_prefix.name_dir(&store.root);
                Ok(store)
            }
            StoreLocation::Around(dir) => match env.var_os("CTXLOG_DIR") {
                // A suggested command inherits the variable, so it needs no flag.
                Some(named) => Self::named(Path::new(named), env),
                None => Self::around(dir, env.home().ok()),
            },
        }
    }

    /// The store in a folder that the user typed. Messages spell it as it was typed.
    fn named(dir: &Path, env: &Env) -> Result<Self> {
        let mut store = Self::at(env.absolute(dir)?)?;
        store.label = dir.to_string_lossy().trim_end_matches('/').to_owned();
        Ok(store)
    }

    /// The store that serves `dir`, an absolute path without symbolic links.
    pub fn around(dir: &Path, home: Option<&Path>) -> Result<Self> {
        let Discovery {
            mut repository,
            broken,
        } = Discovery::around(dir);
        let way = broken.map(|broken| broken_worktree::way_to_store(&broken, repository.as_ref()));
        let folders = match way.transpose()? {
            Some(Way::OwnTop(top)) => {
                repository = None;
                StoreFolders::in_worktree(&top, dir, home)
            }
            Some(Way::OuterRepository) | None => {
                StoreFolders::around(dir, repository.as_ref(), home)?
            }
        };
        if folders.local_parent != folders.root {
            refuse_foreign_link(&folders.local_parent)?;
        }
        refuse_foreign_link(&folders.root)?;

        let local = Local::open(folders.local_parent)?;
        let mut store = Self::new(folders.root, local);
        if store.root.ends_with(STORE_DIR) {
            store.label = STORE_DIR.to_owned();
        }
        store.search_start = Some(dir.to_owned());
        store.repository = repository;
        store.home = home.map(Path::to_owned);
        Ok(store)
    }

    /// Whether the store was found around a folder, and not named by the user.
    pub fn is_found(&self) -> bool {
        self.search_start.is_some()
    }

    /// The folder below `.local/` for something that belongs to one repository.
    ///
    /// A named store may serve several repositories, so each one but its own gets a subfolder.
    pub fn repo_subdir(&self, name: &str, repository: Option<&Repository>) -> PathBuf {
        if let Some(repository) = repository
            && !self.is_found()
            && !self.is_own_store_of(repository)
        {
            let hash = text::short_hash(repository.common_dir.as_os_str().as_encoded_bytes());
            return Path::new(name).join(format!("{hash:012x}"));
        }
        PathBuf::from(name)
    }

    /// Whether `repository` would find this store even if it had not been named.
    fn is_own_store_of(&self, repository: &Repository) -> bool {
        let own_dir = Self::around(&repository.top, None)
            .and_then(|own_store| paths::resolve(own_store.local.store_dir()));
        own_dir.ok() == paths::resolve(self.local.store_dir()).ok()
    }

    /// Finds another tool's folder by the store's rules: in the main worktree, then in this one.
    pub fn nearest_folders(&self, name: &str) -> Vec<PathBuf> {
        let Some(start) = self.search_start.as_deref() else {
            return Vec::new();
        };
        let home = self.home.as_deref();
        let Some(repository) = &self.repository else {
            return nearest(name, start, None, home).into_iter().collect();
        };

        let mut folders = Vec::new();
        if let Some(main_top) = &repository.main_top
            && *main_top != repository.top
        {
            let start_in_main = same_folder_in(main_top, repository, start);
            if let Some(folder) = nearest(name, &start_in_main, Some(main_top), home) {
                folders.push(folder);
            }
        }
        if let Some(folder) = nearest(name, start, Some(&repository.top), home) {
            folders.push(folder);
        }
        folders.retain(|folder| !git::is_foreign_link(folder));
        folders
    }

    /// The folders like this store's that the repository has elsewhere, and that we do not use.
    ///
    /// They hold committed shards, or what was written while a worktree could not find the store.
    pub fn worktree_copies(&self) -> Vec<PathBuf> {
        let Some(repository) = &self.repository else {
            return Vec::new();
        };
        let main_top = repository.main_top.as_ref();
        let below_top = main_top
            .and_then(|top| self.root.strip_prefix(top).ok())
            .unwrap_or(Path::new(STORE_DIR));
        let mut copies = self.rival_stores();
        for top in repository.linked_worktrees() {
            copies.push(top.join(below_top));
        }
        // The user may have made one of them a link to the store.
        let real_root = platform::canonical(&self.root).ok();
        copies.retain(|copy| copy.is_dir() && platform::canonical(copy).ok() != real_root);
        copies
    }

    /// Where else the repository's store could lie if its git folder is a separate one. These
    /// folders need not exist.
    pub fn rival_stores(&self) -> Vec<PathBuf> {
        let Some(repository) = &self.repository else {
            return Vec::new();
        };
        let for_linked = repository.main_top_for_linked();
        let mut rivals = vec![
            top_store(repository, repository.main_top.as_deref()),
            top_store(repository, for_linked.as_deref()),
        ];
        rivals.dedup();
        rivals.retain(|rival| rival != self.local.store_dir());
        rivals
    }

    /// The store around this one's worktree, as a submodule's is that of its superproject.
    pub fn outer(&self) -> Option<Self> {
        let top = match &self.repository {
            Some(repository) => &repository.top,
            None if self.is_found() => self.local.store_dir().parent()?,
            None => return None,
        };
        let mut outer = Self::around(top.parent()?, self.home.as_deref()).ok()?;
        if outer.repository.is_none() && !outer.root.exists() {
            return None;
        }
        outer.lock_wait = self.lock_wait;
        outer.user_dir = self.user_dir.clone();
        Some(outer)
    }
}

/// The store at the top of a repository's main worktree. Without one, git's own folder is all that
/// the worktrees share.
pub(super) fn top_store(repository: &Repository, main_top: Option<&Path>) -> PathBuf {
    match main_top {
        Some(top) => top.join(STORE_DIR),
        None => repository.common_dir.join("ctxlog"),
    }
}

/// Where the two parts of a store lie. They differ only if a subfolder has shards of its own.
struct StoreFolders {
    /// The folder of the shards.
    root: PathBuf,
    /// The folder that holds `.local/`, of which a repository has one.
    local_parent: PathBuf,
}

impl StoreFolders {
    fn around(dir: &Path, repository: Option<&Repository>, home: Option<&Path>) -> Result<Self> {
        let Some(repository) = repository else {
            let found = nearest(STORE_DIR, dir, None, home);
            return Ok(Self::together(found.unwrap_or_else(|| dir.join(STORE_DIR))));
        };
        let Some(main_top) = separate_git_dir::store_top(repository)? else {
            return Ok(Self::together(top_store(repository, None)));
        };
        // Every worktree searches in the main one, so that agents in all of them meet.
        let start = same_folder_in(&main_top, repository, dir);
        Ok(Self::in_worktree(&main_top, &start, home))
    }

    fn in_worktree(top: &Path, start: &Path, home: Option<&Path>) -> Self {
        let top_store = top.join(STORE_DIR);
        let found = nearest(STORE_DIR, start, Some(top), home);
        Self {
            root: found.unwrap_or_else(|| top_store.clone()),
            local_parent: top_store,
        }
    }

    fn together(root: PathBuf) -> Self {
        Self {
            local_parent: root.clone(),
            root,
        }
    }
}

/// A cloned repository could otherwise send our writes to any folder on the machine.
fn refuse_foreign_link(dir: &Path) -> Result<()> {
    if !git::is_foreign_link(dir) {
        return Ok(());
    }
    let message = format!(
        "{} is a symbolic link that came with the repository, and leads outside it",
        dir.display()
    );
    Err(Error::new(message)
        .with_hint("if you trust it, name the folder with --dir or CTXLOG_DIR")
        .with_tool_hint("if the user trusts it, they can name the folder with CTXLOG_DIR"))
}

/// The folder of the main worktree that corresponds to `dir` in this one.
fn same_folder_in(main_top: &Path, repository: &Repository, dir: &Path) -> PathBuf {
    let below_top = dir.strip_prefix(&repository.top).unwrap_or(Path::new(""));
    main_top.join(below_top)
}

/// The nearest folder called `name`, from `start` up to `top`.
fn nearest(name: &str, start: &Path, top: Option<&Path>, home: Option<&Path>) -> Option<PathBuf> {
    for dir in start.ancestors() {
        if top.is_some_and(|top| !dir.starts_with(top)) {
            break;
        }
        // The one in the home folder is the global store, which would capture every project below
        // it. So it counts only when we stand right there.
        let candidate = dir.join(name);
        if candidate.is_dir() && (dir == start || !is_home(dir, home)) {
            return Some(candidate);
        }
    }
    None
}

fn is_home(dir: &Path, home: Option<&Path>) -> bool {
    home.is_some_and(|home| platform::canonical(home).is_ok_and(|home| home == dir))
}
