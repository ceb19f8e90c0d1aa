//! What every operation is given: the environment, the time, the store and a way to show progress.
//!
//! A front end makes one context for each command, tool call, page or hook event. A server makes
//! a new one for each request, because the store may come into being while it runs.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::config::Config;
use crate::env::Env;
use crate::error::Result;
use crate::git::Repository;
use crate::store::{DEFAULT_LOCK_TIMEOUT, Store, StoreLocation};
use crate::text::time::Timestamp;

/// Is told how many of how many steps of a long scan are done.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// What the user said about the store. By default it is the one around the current folder.
#[derive(Clone, Default)]
pub struct StoreOptions {
    pub global: bool,
    pub dir: Option<PathBuf>,
    pub lock_timeout: Option<Duration>,
}

impl StoreOptions {
    pub fn lock_timeout(&self) -> Duration {
        self.lock_timeout.unwrap_or(DEFAULT_LOCK_TIMEOUT)
    }

    /// The store that the user named, or else the one around `folder` or the current folder.
    fn locate(&self, folder: Option<&Path>, env: &Env) -> Result<Store> {
        let location = if self.global {
            StoreLocation::Global
        } else if let Some(dir) = &self.dir {
            StoreLocation::Dir(dir)
        } else if let Some(folder) = folder {
            StoreLocation::Around(folder)
        } else {
            StoreLocation::Around(env.cwd()?)
        };
        let store = Store::locate(location, env)?;
        Ok(store.with_lock_timeout(self.lock_timeout()))
    }
}

pub struct Context<'a> {
    pub env: &'a Env,
    pub now: Timestamp,
    /// For the scan of commits.
    pub progress: Progress<'a>,
    /// For the indexing of sessions.
    pub indexing_progress: Progress<'a>,
    options: StoreOptions,
    /// Found on first use, because some operations work even where no store can be opened.
    store: OnceLock<Store>,
    /// Another store than `store`, if the session's job lies there.
    job_store: OnceLock<Option<Store>>,
}

impl<'a> Context<'a> {
    pub fn new(env: &'a Env, now: Timestamp, options: StoreOptions) -> Self {
        Self {
            env,
            now,
            progress: &|_, _| {},
            indexing_progress: &|_, _| {},
            options,
            store: OnceLock::new(),
            job_store: OnceLock::new(),
        }
    }

    /// A context for a store that the caller has found by rules of its own, as a hook does.
    pub fn for_store(env: &'a Env, now: Timestamp, store: Store) -> Self {
        Self {
            store: OnceLock::from(store),
            ..Self::new(env, now, StoreOptions::default())
        }
    }

    pub fn with_progress(self, progress: Progress<'a>) -> Self {
        Self { progress, ..self }
    }

    pub fn with_indexing_progress(self, indexing_progress: Progress<'a>) -> Self {
        Self {
            indexing_progress,
            ..self
        }
    }

    pub fn store(&self) -> Result<&Store> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let store = self.options.locate(None, self.env)?;
        Ok(self.store.get_or_init(|| store))
    }

    /// The store for jobs: the one that `find_other` finds from ours at the first call, else ours.
    pub fn job_store(&self, find_other: impl FnOnce(&Store) -> Option<Store>) -> Result<&Store> {
        let own = self.store()?;
        let other = self.job_store.get_or_init(|| find_other(own));
        Ok(other.as_ref().unwrap_or(own))
    }

    /// The store that serves a repository, which need not be the one that we stand in.
    pub fn store_for(&self, repository: &Repository) -> Result<Store> {
        self.options.locate(Some(&repository.top), self.env)
    }

    /// The repository around the current folder. It is an error if there is none.
    pub fn repository(&self) -> Result<Repository> {
        Repository::open(self.env.cwd()?)
    }

    pub fn settings(&self) -> Result<Config> {
        Config::load(self.env)
    }
}
