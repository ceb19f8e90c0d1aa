//! Finding the jobs that were written to lately, without looking at all the old ones.
//!
//! A store with many jobs has a log, in which a job is entered at its first write of each day. The
//! log only names candidates, and a job's own files say when it was written. It is believed only
//! if no job has come or gone behind its back, as when an earlier release has made one.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::name::JobName;
use super::{JOBS_DIR, Job};
use crate::error::Result;
use crate::store::Store;
use crate::store::lines::LinesBack;
use crate::store::lock::{Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::text::time::{self, DAY, Timestamp};

/// A job that was last written to longer ago than this is not recent.
pub const RECENT_JOB_AGE: Duration = time::days(3);

/// Each line has a time and a job's name.
const LOG_FILE: &str = "hooks/recent";

/// Looking at this many jobs costs no more than keeping a log.
const MAX_JOBS_WITHOUT_LOG: usize = 32;

/// A log of this size loses its older half, which leaves some thousands of lines.
const MAX_LOG_BYTES: u64 = 512 << 10;

/// These bound the one session's start that finds many jobs and no log.
const MAX_JOBS_LOOKED_AT: usize = 100_000;
const MAX_JOBS_ENTERED: usize = 2000;

impl Store {
    /// Up to `limit` of the jobs that were written to after `cutoff`, in no order.
    ///
    /// The cutoff must lie within [`RECENT_JOB_AGE`].
    pub fn recent_jobs(&self, cutoff: Timestamp, limit: usize) -> Result<Vec<Job<'_>>> {
        if self.has_current_log()
            && let Some(log) = Snapshot::unlocked(&self.local().path(LOG_FILE)?)?
        {
            return self.recent_jobs_in(&log, cutoff, limit);
        }
        let jobs = self.job_names()?.into_iter().map(|name| self.job(name));
        let recent = jobs.filter(|job| job.is_written_after(cutoff));
        Ok(recent.take(limit).collect())
    }

    /// Starts the log or brings it up to date, if there are many jobs.
    pub fn catch_up_on_recent_jobs(&self, now: Timestamp) -> Result<()> {
        if self.has_current_log() || !self.has_many_jobs()? {
            return Ok(());
        }
        // From here on writers enter their own jobs, and other sessions do not repeat the search.
        add_lines(self.lock_local(LOG_FILE)?, "\n")?;

        let cutoff = now.minus(RECENT_JOB_AGE);
        let names = self.job_names()?.into_iter().take(MAX_JOBS_LOOKED_AT);
        let mut jobs = self.newest_first(names.collect());
        jobs.truncate(MAX_JOBS_ENTERED);
        let recent_count = jobs.partition_point(|job| job.is_written_after(cutoff));
        let oldest_first = jobs[..recent_count].iter().rev();
        let lines: String = oldest_first.map(|job| line(now, &job.name)).collect();
        add_lines(self.lock_local(LOG_FILE)?, &lines)
    }

    /// Makes a change to the set of jobs without outdating the log.
    pub(super) fn keeping_log_current(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let was_current = self.has_current_log();
        change()?;
        if was_current {
            self.add_to_log("\n");
        }
        Ok(())
    }

    fn recent_jobs_in(
        &self,
        log: &Snapshot,
        cutoff: Timestamp,
        limit: usize,
    ) -> Result<Vec<Job<'_>>> {
        // A job is entered up to a day before its last write.
        let earliest = cutoff.minus(time::days(1));
        let mut seen = BTreeSet::new();
        let mut jobs = Vec::new();
        let mut lines = LinesBack::new(log, 0);
        while jobs.len() < limit
            && let Some(line) = lines.next()?
        {
            let Some(entry) = line.text().and_then(LogEntry::parse) else {
                continue;
            };
            if entry.time < earliest {
                break;
            }
            if seen.insert(entry.job.clone()) {
                let job = self.job(entry.job);
                if job.is_written_after(cutoff) {
                    jobs.push(job);
                }
            }
        }
        Ok(jobs)
    }

    fn has_current_log(&self) -> bool {
        let local_dir = self.local().dir();
        let Some(logged) = modified(&local_dir.join(LOG_FILE)) else {
            return false;
        };
        // A folder with a time in the future would otherwise outdate the log again and again.
        modified(&local_dir.join(JOBS_DIR))
            .is_none_or(|changed| changed <= logged || changed.elapsed().is_err())
    }

    fn has_many_jobs(&self) -> Result<bool> {
        let folders = fs::read_dir(self.local().path(JOBS_DIR)?);
        Ok(folders.is_ok_and(|mut folders| folders.nth(MAX_JOBS_WITHOUT_LOG).is_some()))
    }

    /// Adds to the log, if there is one. A failure only leaves a job out of a count.
    fn add_to_log(&self, lines: &str) {
        if let Ok(path) = self.local().path(LOG_FILE)
            && let Ok(Some(log)) = WriteLock::existing(&path, self.lock_timeout())
        {
            let _ = add_lines(log, lines);
        }
    }
}

impl Job<'_> {
    /// Enters the job in the log if `file`, which is about to be written, has not been today.
    pub(super) fn enter_as_recent(&self, file: &Snapshot) {
        // The time is compared with those of files, so it is not the one that is passed in.
        let now = Timestamp::from(SystemTime::now());
        let written = file.metadata().modified().map(Timestamp::from);
        let is_entered = file.len() > 0 && written.is_ok_and(|time| time.0 / DAY == now.0 / DAY);
        if !is_entered {
            self.store.add_to_log(&line(now, &self.name));
        }
    }
}

struct LogEntry {
    time: Timestamp,
    job: JobName,
}

impl LogEntry {
    fn parse(line: &[u8]) -> Option<Self> {
        let (seconds, name) = str::from_utf8(line).ok()?.split_once(' ')?;
        Some(Self {
            time: Timestamp(seconds.parse().ok()?),
            job: name.parse().ok()?,
        })
    }
}

fn line(time: Timestamp, job: &JobName) -> String {
    format!("{} {job}\n", time.0)
}

fn add_lines(mut log: WriteLock, lines: &str) -> Result<()> {
    log.append(lines.as_bytes(), Durability::Cached)?;
    let len = log.contents().len();
    if len < MAX_LOG_BYTES {
        return Ok(());
    }
    // The cut may fall inside a line. What is left of it comes first, so it hides no other.
    let newer_half = log.contents().bytes(len / 2..len)?;
    log.replace(&newer_half, Durability::Cached)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
