//! What an agent is given when it starts, or has lost its context.

use crate::error::Result;
use crate::hosts::Host;
use crate::hosts::common::event::Worker;
use crate::hosts::common::prompt::OUR_OPENING;
use crate::job::{Job, RECENT_JOB_AGE};
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::text::{self, safe};
use crate::wake::Wake;

/// Counting further would cost every session's start more, and tell its agent nothing.
const MAX_COUNTED_JOBS: usize = 20;

/// A job, read once so that its wake-up can be made in several sizes.
pub struct WakeUp<'a> {
    wake: Wake<'a>,
    job: &'a Job<'a>,
    host: &'a Host,
    is_for_worker: bool,
}

impl<'a> WakeUp<'a> {
    /// Returns `None` if the job has nothing in it.
    ///
    /// This starts git, to learn whether the pins and the journal came with the repository.
    pub fn read(
        job: &'a Job<'a>,
        host: &'a Host,
        worker: Option<&Worker>,
        max_budget: usize,
    ) -> Result<Option<Self>> {
        let wake = job.wake(None, max_budget)?;
        if wake.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            wake,
            job,
            host,
            is_for_worker: worker.is_some(),
        }))
    }

    /// The wake-up in `budget` bytes, and after those what the agent must know about its host.
    pub fn text(&self, budget: usize) -> Result<String> {
        let mut text = if self.is_for_worker {
            self.wake.text_for_worker(budget)?
        } else {
            self.wake.text(budget)?
        };
        if self.host.hooks.escapes_angle_brackets && text.contains(['<', '>']) {
            text += &format!(
                "\nThis host shows angle brackets as &lt; and &gt;. `{}` prints the pins as \
                 typed.\n",
                self.job.command("wake --pins")
            );
        }
        if !self.host.names_session && !text.is_empty() {
            text += &format!("\n{}\n", how_to_name(self.job));
        }
        Ok(text)
    }
}

/// At most one line for a session whose `job` is new, with nothing from inside any other job.
pub fn greeting(store: &Store, job: &Job<'_>, host: &Host, now: Timestamp) -> Result<String> {
    let mut sentences = Vec::new();
    if !host.names_session {
        sentences.push(how_to_name(job));
    }
    if let Some(recent_jobs) = count_other_recent_jobs(store, job, now)? {
        sentences.push(format!(
            "Other sessions left {recent_jobs}; only if the user asks to continue one, `{}` lists \
             them and `{}` loads it.",
            store.command("jobs"),
            store.command("jobs resume JOB")
        ));
    }
    if sentences.is_empty() {
        return Ok(String::new());
    }
    let sentences = sentences.join(" ");
    Ok(format!("{OUR_OPENING}{} is new. {sentences}", job.name()))
}

/// For a host whose shell may have no session id, by which commands would find the job.
fn how_to_name(job: &Job<'_>) -> String {
    let name = safe::shell_word(job.name().as_str());
    format!("Pass `--job {name}` to ctxlog's pin, note, sleep and wake.")
}

/// The count in words, unless there are none.
fn count_other_recent_jobs(store: &Store, own: &Job<'_>, now: Timestamp) -> Result<Option<String>> {
    // One more shows that there are more, and another may be our own.
    let mut jobs = store.recent_jobs(now.minus(RECENT_JOB_AGE), MAX_COUNTED_JOBS + 2)?;
    jobs.retain(|job| job.name() != own.name());
    Ok(match jobs.len() {
        0 => None,
        count @ 1..=MAX_COUNTED_JOBS => Some(text::count(count as u64, "recent job")),
        _ => Some(format!("over {MAX_COUNTED_JOBS} recent jobs")),
    })
}
