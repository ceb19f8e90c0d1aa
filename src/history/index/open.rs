//! Getting an index: from the cache if it is there, or else by a scan.

use std::time::Duration;

use super::cache::{Cache, CacheFile};
use super::scan::{Progress, ScanSettings};
use super::{Extent, Index, IndexKey, Tables};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::store::Store;

/// How to scan, and where to cache the result.
pub struct ScanOptions<'a> {
    max_batch_commits: usize,
    max_time: Option<Duration>,
    progress: Progress<'a>,
    pub(in crate::history) cache: Option<Cache>,
}

impl<'a> ScanOptions<'a> {
    /// The index is cached in `store`, if there is one.
    pub fn new(
        store: Option<&Store>,
        repository: &Repository,
        env: &Env,
        progress: Progress<'a>,
    ) -> Self {
        // Both variables are Logbook's, and mean what they do there.
        let cache = match store {
            Some(store) if env.var_os("LOGBOOK_NO_CACHE").is_none() => Cache::of(store, repository),
            _ => None,
        };
        let batch_commits = env
            .var("LOGBOOK_WINDOW")
            .and_then(|text| text.trim().parse().ok())
            .filter(|commits| *commits > 0);
        Self {
            max_batch_commits: batch_commits.unwrap_or(usize::MAX),
            max_time: None,
            progress,
            cache,
        }
    }

    /// Stops a scan after about this time, with the newest commits done. The next one goes on from
    /// there, so without a cache there is no limit.
    pub fn with_max_time(mut self, max_time: Duration) -> Self {
        if self.cache.is_some() {
            self.max_time = Some(max_time);
        }
        self
    }

    fn settings(&self) -> ScanSettings<'_> {
        ScanSettings {
            max_batch_commits: self.max_batch_commits,
            max_time: self.max_time,
            progress: self.progress,
            cache: self.cache.as_ref(),
        }
    }
}

impl Index {
    /// The index for `key`, which is cached as `file`.
    pub fn open(
        repository: &Repository,
        key: IndexKey,
        file: CacheFile,
        options: &ScanOptions<'_>,
    ) -> Result<Self> {
        let Some(cache) = &options.cache else {
            return Self::rebuild(repository, key, file, options);
        };
        let own: Option<Tables> = cache.read(file);
        let earlier = match own {
            Some(tables) if tables.key == key && tables.extent != Extent::Unfinished => {
                match cache.pieces_of(&tables) {
                    Some(pieces) => return Ok(Self::from_parts(pieces, tables)),
                    None => Some(tables),
                }
            }
            Some(outdated) => Some(outdated),
            // Another worktree's index has most of the commits.
            None => cache.read_any(file),
        };
        let index = Self::build(repository, key.clone(), earlier, options.settings())
            .map_err(|error| explain_failure(repository, error))?;
        if index.is_damaged() {
            return Self::rebuild(repository, key, file, options);
        }
        cache.save_index(file, &index);
        Ok(index)
    }

    /// Like [`Self::open`], but throws the cache away first.
    pub fn rebuild(
        repository: &Repository,
        key: IndexKey,
        file: CacheFile,
        options: &ScanOptions<'_>,
    ) -> Result<Self> {
        if let Some(cache) = &options.cache {
            cache.clear();
        }
        let index = Self::build(repository, key, None, options.settings())
            .map_err(|error| explain_failure(repository, error))?;
        if let Some(cache) = &options.cache {
            cache.save_index(file, &index);
        }
        Ok(index)
    }
}

/// In a partial clone git only reports a missing object, which does not say what to do.
fn explain_failure(repository: &Repository, error: Error) -> Error {
    if !repository.is_partial_clone() {
        return error;
    }
    let message = format!(
        "this partial clone lacks files of older commits, and ctxlog never fetches ({error})"
    );
    Error::new(message)
        .with_hint("`git fetch --refetch --no-filter` fetches the missing files")
        .with_source(error)
}
