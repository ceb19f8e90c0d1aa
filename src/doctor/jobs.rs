//! Checks of the jobs: that the latest can be read, and how long old ones are kept.

use super::checkup::Checkup;
use super::finding::{Finding, Report};
use crate::config::{Config, KeptFor, Retention};
use crate::error::Result;
use crate::hook_state::tidy;
use crate::text::{self, time};

pub const PART: &str = "jobs";

/// Older jobs are hardly ever woken, and there may be tens of thousands.
const MAX_READ_JOBS: usize = 200;

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    // Another check reports settings that do not load. Until they do, nothing expires.
    if let Ok(settings) = Config::load(checkup.env) {
        report(describe_retention(checkup, &settings.retention))?;
        if checkup.repairs {
            tidy_up(checkup, &settings.retention, report)?;
        }
    }
    let jobs = checkup.store.jobs()?;
    for job in jobs.iter().take(MAX_READ_JOBS) {
        // Making the summary reads the job's files, which is all the check that they need.
        if let Err(error) = job.summary() {
            report(Finding::from_error(PART, &error))?;
        }
    }
    let mut message = text::count(jobs.len() as u64, "job");
    if jobs.len() > MAX_READ_JOBS {
        let command = checkup.store.command("jobs --all");
        message += &format!("; the latest {MAX_READ_JOBS} were read, and `{command}` reads all");
    }
    report(Finding::ok(PART, message))
}

fn describe_retention(checkup: &Checkup<'_>, retention: &Retention) -> Finding {
    let message = format!(
        "retention: jobs and their pins are kept {}, and hooks' bookkeeping {}; \
         [retention] in the settings changes that",
        describe(retention.jobs),
        describe(retention.bookkeeping)
    );
    match Config::path(checkup.env) {
        Ok(path) => Finding::ok(PART, message).with_path(path),
        Err(_) => Finding::ok(PART, message),
    }
}

fn describe(kept_for: KeptFor) -> String {
    match kept_for {
        KeptFor::Ever => "forever".to_owned(),
        KeptFor::Unused(duration) => {
            let days = text::count(duration.as_secs() / time::DAY.cast_unsigned(), "day");
            format!("for {days} after the last use")
        }
    }
}

fn tidy_up(checkup: &Checkup<'_>, retention: &Retention, report: Report<'_>) -> Result<()> {
    let tidied = tidy::tidy_all(checkup.store, retention, checkup.now)?;
    if tidied.sessions > 0 {
        let sessions = text::count(tidied.sessions, "old session");
        let message = format!("removed hooks' bookkeeping for {sessions}");
        report(Finding::repaired(PART, message))?;
    }
    if tidied.jobs > 0 {
        let jobs = text::count(tidied.jobs, "expired job");
        report(Finding::repaired(PART, format!("removed {jobs}")))?;
    }
    Ok(())
}
