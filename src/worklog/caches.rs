//! The worklog's caches, and reading refs with the one that remembers what an unsorted
//! `packed-refs` has answered.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Worklog;
use crate::git::{RefAnswers, RefCache, Refs};
use crate::store::cache;

const REFS_FILE: &str = "refs";
const REFS_VERSION: &str = "1";

impl Worklog<'_> {
    /// There are none without git.
    pub(super) fn refs(&self) -> Option<Refs<'_>> {
        let repository = self.workspace.repository.as_ref()?;
        Some(repository.refs().with_cache(self))
    }

    /// Where one of the worklog's caches lies below `.local/`.
    pub(super) fn cache_file(&self, name: &str) -> PathBuf {
        Path::new("cache").join(&self.dir).join(name)
    }

    pub(super) fn read_cache<T: DeserializeOwned>(&self, name: &str, version: &str) -> Option<T> {
        let path = self.store.local().path(self.cache_file(name)).ok()?;
        cache::read(&path, version)
    }

    pub(super) fn write_cache(&self, name: &str, version: &str, value: &impl Serialize) {
        if let Ok(path) = self.store.local().path(self.cache_file(name)) {
            cache::write(self.store.local(), &path, version, value);
        }
    }
}

impl RefCache for Worklog<'_> {
    fn read(&self) -> Option<RefAnswers> {
        self.read_cache(REFS_FILE, REFS_VERSION)
    }

    fn write(&self, answers: &RefAnswers) {
        self.write_cache(REFS_FILE, REFS_VERSION, answers);
    }
}
