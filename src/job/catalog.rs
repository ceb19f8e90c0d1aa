//! Listing, removing and pruning jobs.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::{self, DirEntry};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;

use super::name::JobName;
use super::pin_file::PinFile;
use super::{AGENTJOURNAL_DIR, JOBS_DIR, JOURNAL, Job, PINNED, title};
use crate::error::{Error, IoContext, Result};
use crate::store::Store;
use crate::store::lock::WriteLock;
use crate::text::time::Timestamp;
use crate::{parallel, paths};

/// Fewer jobs than this do not repay a thread.
const JOBS_PER_BATCH: usize = 256;

/// A row of `jobs`.
#[derive(Debug, Serialize)]
pub struct JobSummary {
    pub job: JobName,
    pub pins: u64,
    pub actions: u64,
    /// When either file was last written.
    pub last: Timestamp,
    /// The start of its first request.
    pub title: Option<String>,
    /// The host and the branch of its last session, if hooks saw that.
    pub host: Option<String>,
    pub branch: Option<String>,
}

struct DatedJob<'a> {
    job: Job<'a>,
    last_written: Option<SystemTime>,
}

impl Store {
    /// Every job, the one written to last first. None of their files is opened.
    pub fn jobs(&self) -> Result<Vec<Job<'_>>> {
        Ok(self.newest_first(self.job_names()?.into_iter().collect()))
    }

    /// Whether there is any job, which is known without listing them all.
    pub fn has_jobs(&self) -> Result<bool> {
        for parent in self.job_parents()? {
            let children = fs::read_dir(&parent).optional("list", &parent)?;
            let mut names = children.into_iter().flatten().flatten().filter_map(name_of);
            if names.any(|name| self.job(name).exists()) {
                return Ok(true);
            }
        }
        Ok(self.job(JobName::default()).exists())
    }

    /// The names that may be those of jobs.
    pub(super) fn job_names(&self) -> Result<BTreeSet<JobName>> {
        // In `.agentjournal/` the default job may have no folder of its own.
        let mut names = BTreeSet::from([JobName::default()]);
        for parent in self.job_parents()? {
            names.extend(paths::entries(&parent)?.into_iter().filter_map(name_of));
        }
        Ok(names)
    }

    /// The jobs with these names that exist, the one written to last first.
    pub(super) fn newest_first(&self, names: Vec<JobName>) -> Vec<Job<'_>> {
        let batches = parallel::map(names.chunks(JOBS_PER_BATCH), |names| {
            let dated = names.iter().filter_map(|name| self.dated_job(name));
            dated.collect::<Vec<_>>()
        });
        let mut dated: Vec<DatedJob<'_>> = batches.into_iter().flatten().collect();
        dated.sort_by_key(|dated| Reverse(dated.last_written));
        dated.into_iter().map(|dated| dated.job).collect()
    }

    fn dated_job(&self, name: &JobName) -> Option<DatedJob<'_>> {
        let mut job = Job {
            store: self,
            name: name.clone(),
            legacy_root: None,
        };
        // A file in `.local/` that has a time shows that the job exists there, as most do.
        let mut last_written = job.last_written();
        if last_written.is_none() {
            job = self.job(job.name);
            if !job.exists() {
                return None;
            }
            last_written = job.last_written();
        }
        Some(DatedJob { job, last_written })
    }

    fn job_parents(&self) -> Result<Vec<PathBuf>> {
        let mut parents = self.nearest_folders(AGENTJOURNAL_DIR);
        parents.push(self.local().path(JOBS_DIR)?);
        Ok(parents)
    }

    /// The job of that name, which must exist.
    pub fn existing_job(&self, name: &str) -> Result<Job<'_>> {
        let job = self.job(name.parse()?);
        if !job.exists() {
            return Err(Error::not_found(format!("there is no job {name}"))
                .with_hint("`ctxlog jobs` lists the jobs")
                .with_flag_hint(format!("`{}` lists the jobs", self.command("jobs"))));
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
            if job.remove_if_unused_since(cutoff)? {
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
        let mut pins = Vec::new();
        let mut title = None;
        if let Some(snapshot) = self.snapshot(PINNED)? {
            pins = PinFile::scan(&snapshot)?.pins;
            title = title::of(&pins, &snapshot)?;
        }
        let place = self.progress().place;
        Ok(JobSummary {
            job: self.name.clone(),
            title,
            host: place.host,
            branch: place.branch,
            pins: pins.len() as u64,
            actions: self.actions()?,
            last: self.last_written().map(Timestamp::from).unwrap_or_default(),
        })
    }

    pub(super) fn is_written_after(&self, cutoff: Timestamp) -> bool {
        self.last_written().map(Timestamp::from) > Some(cutoff)
    }

    /// Returns whether the job was removed. One in `.agentjournal/` never is.
    pub(super) fn remove_if_unused_since(&self, cutoff: Timestamp) -> Result<bool> {
        if self.is_legacy() || !self.is_unused_since(cutoff) {
            return Ok(false);
        }
        let locks = self.lock_existing_files()?;
        // The job may have been written to while we waited for its locks.
        if !self.is_unused_since(cutoff) {
            return Ok(false);
        }
        self.store
            .keeping_log_current(|| self.remove_files(locks))?;
        Ok(true)
    }

    pub fn remove(&self) -> Result<()> {
        let locks = self.lock_existing_files()?;
        self.store
            .keeping_log_current(|| self.remove_files(locks))?;
        // The job is gone, and a binding that stays only gives its name to that session's next job.
        let removed = BTreeSet::from([self.name.clone()]);
        let _ = self.store.unbind_sessions_of(&removed);
        Ok(())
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
        self.remove_caches()?;
        self.remove_lost_pin_marks()?;
        self.store.remove_local(format!("waiting/{}", self.name))?;

        let dir = self.dir();
        if self.is_legacy() {
            // agentjournal keeps other files there, and the pair at its top has other jobs beside
            // it. So only our two files go, and the folder if that leaves it empty.
            for lock in locks {
                let path = lock.contents().path().to_owned();
                lock.remove_file()?;
                self.store.forget_files(&path)?;
            }
            let _ = fs::remove_dir(&dir);
        }
        // A job in `.agentjournal/` has its state files here too.
        self.store.remove_local(format!("{JOBS_DIR}/{}", self.name))
    }
}

fn name_of(folder: DirEntry) -> Option<JobName> {
    folder.file_name().to_str()?.parse().ok()
}
