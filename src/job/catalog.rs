//! Listing, removing and pruning jobs.

use std::collections::BTreeSet;
use std::fs;
use std::time::SystemTime;

use serde::Serialize;

use super::pin_file::PinFile;
use super::{AGENTJOURNAL_DIR, JOURNAL, Job, JobName, PINNED};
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
        let mut names = BTreeSet::from([JobName::default()]);
        for dir in self
            .nearest_folders(AGENTJOURNAL_DIR)
            .into_iter()
            .chain([self.local().path("jobs")?])
        {
            names.extend(
                paths::entries(&dir)?
                    .iter()
                    .filter_map(|entry| entry.file_name().to_str()?.parse().ok()),
            );
        }
        let mut jobs: Vec<_> = names
            .into_iter()
            .map(|name| self.job(name))
            .filter(Job::exists)
            .collect();
        jobs.sort_by_cached_key(|job| std::cmp::Reverse(job.last_written()));
        Ok(jobs)
    }

    /// The job of that name, which must exist.
    pub fn existing_job(&self, name: &str) -> Result<Job<'_>> {
        Some(self.job(name.parse()?))
            .filter(Job::exists)
            .ok_or_else(|| {
                Error::new(format!("there is no job {name}"))
                    .with_hint(format!("`{}` lists them", self.command("jobs")))
            })
    }

    /// Removes the jobs in `.local/` that were last written before `cutoff`, and tells `removed` of each.
    ///
    /// Those in `.agentjournal/` are another tool's, so they go only when named.
    pub fn prune_jobs(&self, cutoff: Timestamp, mut removed: impl FnMut(&JobName)) -> Result<()> {
        let is_old = |job: &Job<'_>| {
            job.last_written()
                .is_some_and(|time| Timestamp::from(time) <= cutoff)
        };
        let mut names = Vec::new();
        for job in self
            .jobs()?
            .into_iter()
            .filter(|job| job.legacy_root.is_none() && is_old(job))
        {
            if job.remove_if(is_old)? {
                removed(&job.name);
                names.push(job.name);
            }
        }
        names.sort();
        self.forget_sessions_before(cutoff)?;
        self.unbind_all(&names)
    }
}

impl Job<'_> {
    pub fn last_written(&self) -> Option<SystemTime> {
        [JOURNAL, PINNED]
            .iter()
            .filter_map(|file| fs::metadata(self.dir().join(file)).ok()?.modified().ok())
            .max()
    }

    pub fn summary(&self) -> Result<JobSummary> {
        self.catch_up();
        let pins = self
            .snapshot(PINNED)?
            .map(|file| PinFile::scan(&file))
            .transpose()?;
        Ok(JobSummary {
            job: self.name.clone(),
            pins: pins.map_or(0, |file| file.pins.len() as u64),
            actions: self.end()?.actions,
            last: self.last_written().map(Timestamp::from).unwrap_or_default(),
        })
    }

    pub fn remove(&self) -> Result<()> {
        self.remove_if(|_| true)?;
        self.store.unbind_all(std::slice::from_ref(&self.name))
    }

    /// `condition` is asked while both files are locked, so a job that has just woken up is not pruned.
    fn remove_if(&self, condition: impl Fn(&Self) -> bool) -> Result<bool> {
        let lock = |file| WriteLock::existing(&self.path(file)?, self.store.lock_timeout());
        let locks = [lock(PINNED)?, lock(JOURNAL)?];
        if !condition(self) {
            return Ok(false);
        }
        for file in [
            self.checkpoint_path()?,
            self.store.local().path(self.workers_file())?,
        ] {
            fs::remove_file(&file).optional("remove", &file)?;
        }
        let (dir, waiting) = (self.dir(), self.waiting_dir()?);
        fs::remove_dir_all(&waiting).optional("remove", &waiting)?;
        if self.legacy_root.is_none() {
            fs::remove_dir_all(&dir).optional("remove", &dir)?;
        } else {
            // agentjournal keeps other files there, and the top-level pair has other jobs beside it.
            locks
                .into_iter()
                .flatten()
                .try_for_each(WriteLock::remove_file)?;
            let _ = fs::remove_dir(&dir);
        }
        Ok(true)
    }
}
