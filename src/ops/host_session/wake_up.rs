//! What an agent is given when it starts, or has lost its context.

use crate::error::Result;
use crate::hosts::Host;
use crate::hosts::common::event::Worker;
use crate::hosts::common::prompt::OUR_OPENING;
use crate::job::{self, Job, JobSummary, RECENT_JOB_AGE};
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::text::{self, safe};
use crate::wake::Wake;

/// Looking further would cost every session's start more.
const MAX_COMPARED_JOBS: usize = 60;
/// A larger number would tell the agent nothing.
const MAX_COUNTED_JOBS: usize = 20;
const MAX_QUOTED_BYTES: usize = 100;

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

/// At most one line for a session whose `job` is new. Of other jobs it has only the latest's title.
pub fn greeting(store: &Store, job: &Job<'_>, host: &Host, now: Timestamp) -> Result<String> {
    let mut sentences = Vec::new();
    if !host.names_session {
        sentences.push(how_to_name(job));
    }
    sentences.extend(other_jobs(store, job, now)?);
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

/// How many recent jobs other sessions have left, and the latest of them, unless there are none.
fn other_jobs(store: &Store, own: &Job<'_>, now: Timestamp) -> Result<Option<String>> {
    let mut jobs = store.recent_jobs(now.minus(RECENT_JOB_AGE), MAX_COMPARED_JOBS)?;
    jobs.retain(|job| job.name() != own.name());
    let count = match jobs.len() {
        0 => return Ok(None),
        count @ 1..=MAX_COUNTED_JOBS => text::count(count as u64, "recent job"),
        _ => format!("over {MAX_COUNTED_JOBS} recent jobs"),
    };
    let list = store.command("jobs");
    let Some(latest) = job::latest_to_resume(jobs) else {
        return Ok(Some(format!(
            "Other sessions left {count}; only if the user asks to continue one, `{list}` lists \
             them and `{}` loads it.",
            store.command("jobs resume JOB")
        )));
    };
    let name = safe::shell_word(latest.name().as_str());
    Ok(Some(format!(
        "Other sessions left {count}, which `{list}` lists. The latest is {}; only if the user \
         asks to continue it, `{}` loads it.",
        describe(&latest.summary()?, now),
        store.command(&format!("jobs resume {name}"))
    )))
}

fn describe(job: &JobSummary, now: Timestamp) -> String {
    let mut details = Vec::new();
    if let Some(host) = &job.host {
        details.push(format!("in {}", safe::one_line(host)));
    }
    if let Some(branch) = &job.branch {
        details.push(format!(
            "on branch {}",
            safe::code(branch, MAX_QUOTED_BYTES)
        ));
    }
    details.push(job.last.ago(now));
    let title = job.title.as_deref().unwrap_or(job.job.as_str());
    format!(
        "{} ({})",
        safe::quoted(title, MAX_QUOTED_BYTES),
        details.join(", ")
    )
}
