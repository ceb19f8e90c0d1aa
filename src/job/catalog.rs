//! Listing, removing and pruning jobs.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::time::SystemTime;

use serde::Serialize;

use super::name::JobName;
use super::pin_file::PinFile;
use super::{AGENTJOURNAL_DIR, JOBS_DIR, JOURNAL, Job, PINNED};
use crate::error::{Error, IoContext, Result};
use crate::paths;
use crate::store::Store;
use crate::store::lock::WriteLock;
use crate::text::time::Timestamp;

/// A row of `jobs`.
#[derive(Debug, Serialize)]
pub struct JobSummary {
    pub job: JobName,
    pub pins: u64,
    pub actions: u64,
    /// When either file was last written.
    pub last: Timestamp,
}

impl Store {
    /// Every job, the one written to last first.
    pub fn jobs(&self) -> Result<Vec<Job<'_>>> {
        let mut parents = self.nearest_folders(AGENTJOURNAL_DIR);
        parents.push(self.local().path(JOBS_DIR)?);
        // In `.agentjournal/` the default job may have no folder of its own.
        let mut names = BTreeSet::from([JobName::default()]);
        for parent in parents {
            for child in paths::entries(&parent)? {
                if let Some(file_name) = child.file_name().to_str()
                    && let Ok(name) = file_name.parse()
                {
                    names.insert(name);
                }
            }
        }
        let mut jobs: Vec<Job<'_>> = names
            .into_iter()
            .map(|name| self.job(name))
            .filter(Job::exists)
            .collect();
        jobs.sort_by_cached_key(|job| Reverse(job.last_written()));
        Ok(jobs)
    }

    /// The job of that name, which must exist.
    pub fn existing_job(&self, name: &str) -> Result<Job<'_>> {
        let job = self.job(name.parse()?);
        if !job.exists() {
            return Err(Error::not_found(format!("there is no job {name}"))
                .with_hint("`ctxlog jobs` lists them")
                .with_flag_hint(format!("`{}` lists them", self.command("jobs"))));
        }
        Ok(job)
    }

    /// Removes the jobs in `.local/` that were last written by `cutoff`.
    ///
    /// Those in `.agentjournal/` are another tool's, so they go only when they are named.
    pub fn prune_jobs(
        &self,
        cutoff: Timestamp,
        mut on_removed: impl FnMut(&JobName),
    ) -> Result<()> {
        let mut removed = BTreeSet::new();
        for job in self.jobs()? {
            if job.is_legacy() || !job.is_unused_since(cutoff) {
                continue;
            }
            let locks = job.lock_existing_files()?;
            // The job may have been written to while we waited for its locks.
            if job.is_unused_since(cutoff) {
                job.remove_files(locks)?;
                on_removed(&job.name);
                removed.insert(job.name);
            }
        }
        self.forget_sessions_before(cutoff)?;
        self.unbind_sessions_of(&removed)
    }
}

impl Job<'_> {
    pub fn last_written(&self) -> Option<SystemTime> {
        [JOURNAL, PINNED]
            .into_iter()
            .filter_map(|file| self.modified(file))
            .max()
    }

    pub fn summary(&self) -> Result<JobSummary> {
        self.catch_up();
        let pins = match self.snapshot(PINNED)? {
            Some(snapshot) => PinFile::scan(&snapshot)?.pins.len(),
            None => 0,
        };
        Ok(JobSummary {
            job: self.name.clone(),
            pins: pins as u64,
            actions: self.actions()?,
            last: self.last_written().map(Timestamp::from).unwrap_or_default(),
        })
    }

    pub fn remove(&self) -> Result<()> {
        self.remove_files(self.lock_existing_files()?)?;
        let removed = BTreeSet::from([self.name.clone()]);
        self.store.unbind_sessions_of(&removed)
    }

    fn modified(&self, file: &str) -> Option<SystemTime> {
        let metadata = fs::metadata(self.dir().join(file)).ok()?;
        metadata.modified().ok()
    }

    fn is_unused_since(&self, cutoff: Timestamp) -> bool {
        self.last_written()
            .is_some_and(|time| Timestamp::from(time) <= cutoff)
    }

    fn lock_existing_files(&self) -> Result<Vec<WriteLock>> {
        let mut locks = Vec::new();
        for file in [PINNED, JOURNAL] {
            let path = self.path(file)?;
            if let Some(lock) = WriteLock::existing(&path, self.store.lock_timeout())? {
                locks.push(lock);
            }
        }
        Ok(locks)
    }

    fn remove_files(&self, locks: Vec<WriteLock>) -> Result<()> {
        let checkpoint = self.checkpoint_path()?;
        fs::remove_file(&checkpoint).optional("remove", &checkpoint)?;
        self.store.remove_local(self.workers_file())?;
        self.remove_lost_pin_marks()?;
        let waiting = self.waiting_dir()?;
        fs::remove_dir_all(&waiting).optional("remove", &waiting)?;

        let dir = self.dir();
        if self.is_legacy() {
            // agentjournal keeps other files there, and the pair at its top has other jobs beside
            // it. So only our two files go, and the folder if that leaves it empty.
            for lock in locks {
                lock.remove_file()?;
            }
            let _ = fs::remove_dir(&dir);
        } else {
            fs::remove_dir_all(&dir).optional("remove", &dir)?;
        }
        Ok(())
    }
}
