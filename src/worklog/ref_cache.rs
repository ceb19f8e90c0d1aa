//! Reading refs for the worklog, which remembers what an unsorted `packed-refs` has answered.

use std::path::{Path, PathBuf};

use super::Worklog;
use crate::git::{RefAnswers, RefCache, Refs};
use crate::store::cache;

const FILE: &str = "refs";
const VERSION: &str = "1";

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
}

impl RefCache for Worklog<'_> {
    fn read(&self) -> Option<RefAnswers> {
        let path = self.store.local().path(self.cache_file(FILE)).ok()?;
        cache::read(&path, VERSION)
    }

    fn write(&self, answers: &RefAnswers) {
        if let Ok(path) = self.store.local().path(self.cache_file(FILE)) {
            cache::write(self.store.local(), &path, VERSION, answers);
        }
    }
}
