//! Removing what one old session or job has left, when its retention has run out.

use std::collections::BTreeSet;

use super::checkpoint::CHECKPOINTS_DIR;
use super::name::JobName;
use super::session_id::{BINDINGS_DIR, EVENTS_DIR, SHOWN_LEADS_DIR, STATE_DIR, SessionId};
use super::workers::WORKERS_DIR;
use super::{JOBS_DIR, Job};
use crate::config::{KeptFor, Retention};
use crate::error::Result;
use crate::paths;
use crate::store::Store;
use crate::text::time::Timestamp;

const BOOKKEEPING_DIRS: [&str; 5] = [
    STATE_DIR,
    EVENTS_DIR,
    SHOWN_LEADS_DIR,
    WORKERS_DIR,
    CHECKPOINTS_DIR,
];

impl Store {
    /// The names of the sessions and jobs that have something which can expire.
    ///
    /// What is kept for good is not even listed, so that it costs nothing however much there is.
    pub fn names_that_can_expire(&self, retention: &Retention) -> Result<BTreeSet<JobName>> {
        let mut dirs = Vec::new();
        if retention.bookkeeping != KeptFor::Ever {
            dirs.extend(BOOKKEEPING_DIRS);
        }
        if retention.jobs != KeptFor::Ever {
            dirs.extend([JOBS_DIR, BINDINGS_DIR]);
        }
        let mut names = BTreeSet::new();
        for dir in dirs {
            for entry in paths::entries(&self.local().path(dir)?)? {
                if let Ok(name) = entry.file_name().to_string_lossy().parse() {
                    names.insert(name);
                }
            }
        }
        Ok(names)
    }

    /// Forgets which job a session was bound to, if that job is gone.
    pub fn unbind_from_missing_job(&self, id: &SessionId) -> Result<()> {
        match self.binding(id) {
            Some(name) if !self.job(name.clone()).exists() => self.remove_local(id.binding_file()),
            _ => Ok(()),
        }
    }
}

impl Job<'_> {
    /// Removes the job if it was last written by `cutoff`, and says whether it did.
    pub fn expire(&self, cutoff: Timestamp) -> Result<bool> {
        // A pin that is still waiting may be newer than the job's own files.
        self.catch_up();
        // Resuming a job and waking from it write nothing to it, and are a use of it all the same.
        if self.is_written_after(cutoff) || self.store.has_session_since(&self.name, cutoff)? {
            return Ok(false);
        }
        self.remove_if_unused_since(cutoff)
    }

    /// Removes the job's checkpoint and list of workers, unless it was written after `cutoff`.
    pub fn expire_caches(&self, cutoff: Timestamp) -> Result<()> {
        if self.is_written_after(cutoff) {
            return Ok(());
        }
        self.remove_caches()
    }

    pub(super) fn remove_caches(&self) -> Result<()> {
        self.store.remove_local(self.checkpoint_file())?;
        self.store.remove_local(self.workers_file())
    }
}
