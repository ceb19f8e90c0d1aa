//! Jobs: pinning, noting, sleeping and waking, and the list of jobs.
//!
//! A request's `job` is a name. Without one, the job is that of the shell or the host's session.

use std::cmp::Reverse;
use std::time::Duration;

use super::{Reporter, hand_off, losses, shards};
use crate::context::Context;
use crate::error::{ErrorKind, Result};
use crate::hook_state::terminal;
use crate::job::{
    Action, Job, JobName, JobPreview, JobSummary, ListChange, NewPin, Origin, Pinned, SessionId,
    Sleep, Slept,
};
use crate::parallel;
use crate::shard::Shard;
use crate::store::Store;
use crate::store::lock::Durability;
use crate::store::losses::Purpose;
use crate::text::time::Timestamp;
use crate::text::{self, decode, safe};
use crate::wake::{self, DEFAULT_BUDGET, Wake};

/// How much of a list's name or an item a warning repeats.
const MAX_QUOTED_BYTES: usize = 100;

pub struct PinRequest<'a> {
    pub job: Option<&'a str>,
    pub text: &'a str,
    /// The number of the earlier pin that this one replaces.
    pub replaces: Option<u64>,
}

pub struct NoteRequest<'a> {
    pub job: Option<&'a str>,
    pub text: &'a str,
    pub removals: Vec<ListChange<'a>>,
    pub additions: Vec<ListChange<'a>>,
    pub durability: Durability,
}

pub struct SleepRequest<'a> {
    pub job: Option<&'a str>,
    pub summary: Option<&'a str>,
    /// The step to take on waking.
    pub next: Option<&'a str>,
    /// A shard that gets the fold as an entry too.
    pub shard: Option<&'a str>,
}

pub struct SleepOutcome {
    pub status: String,
    /// What to tell the user about clearing the session, if there is a session.
    pub advice: Option<String>,
}

pub struct WakeRequest<'a> {
    pub job: Option<&'a str>,
    /// A shard whose last fold, and what followed it, is shown too.
    pub shard: Option<&'a str>,
}

/// What a wake-up is read from. A [`Wake`] borrows from this.
pub struct WakeSource<'c> {
    pub job: Job<'c>,
    shard: Option<Shard<'c>>,
}

impl WakeSource<'_> {
    /// Reads as much as a wake-up of `budget` bytes can show.
    pub fn read(&self, budget: usize) -> Result<Wake<'_>> {
        self.job.wake(self.shard.as_ref(), budget)
    }
}

pub struct Resumed<'c> {
    pub source: WakeSource<'c>,
    /// Without a session there is nothing to bind the job to, so the caller must go on naming it.
    pub has_session: bool,
}

/// The store that has the job of that name, or without a name the session's.
fn store<'c>(context: &'c Context<'_>, name: Option<&str>) -> Result<&'c Store> {
    context.job_store(|own| own.outer_store_for_job(name, context.env))
}

/// The job to work on, with a warning if it has lost pins or actions.
fn current<'c>(
    context: &'c Context<'_>,
    name: Option<&str>,
    purpose: Purpose,
    reporter: &mut impl Reporter,
) -> Result<Job<'c>> {
    let store = store(context, name)?;
    // This comes first, because a session whose job is gone would fall back on the default one.
    for id in SessionId::all_in(context.env) {
        // If it cannot be brought back, the warning below says what is missing.
        let _ = store.restore_session(&id);
        let _ = store.restore_running_job(&store.session_job_name(&id));
    }
    let job = store.current_job(name, context.env)?;
    losses::warn_of_job(context, &job, purpose, reporter);
    Ok(job)
}

/// The job of that name, which must exist.
pub fn existing<'c>(context: &'c Context<'_>, name: &str) -> Result<Job<'c>> {
    // A name that no job could have is just as missing as any other.
    let job = store(context, Some(name))?.existing_job(name);
    job.map_err(|error| error.with_kind(ErrorKind::NotFound))
}

pub fn warn_of_losses(context: &Context<'_>, job: &Job<'_>, reporter: &mut impl Reporter) {
    losses::warn_of_job(context, job, Purpose::Read, reporter);
}

/// The id of the session that last worked on a job, if its transcript is still there.
pub fn last_session(job: &Job<'_>) -> Option<String> {
    let transcript = job.progress().place.transcript?;
    if !transcript.exists() {
        return None;
    }
    // Most jobs are named after their one session, and then the others need not be looked through.
    let name = job.name().as_str();
    if transcript.to_string_lossy().contains(name) {
        return Some(name.to_owned());
    }
    let session = job.store().latest_session_on(job.name())?;
    Some(session.as_str().to_owned())
}

fn optional_shard<'c>(
    context: &'c Context<'_>,
    name: Option<&str>,
    reporter: &mut impl Reporter,
) -> Result<Option<Shard<'c>>> {
    match name {
        Some(name) => Ok(Some(shards::open(context, name, Purpose::Read, reporter)?)),
        None => Ok(None),
    }
}

/// The host's session that made a tool call: the one that the host names, or else the one whose
/// hook announced the call.
pub fn calling_session(
    context: &Context<'_>,
    session_id: Option<&str>,
    call_id: Option<&str>,
) -> Result<Option<String>> {
    let store = context.store()?;
    match session_id {
        Some(id) => Ok(Some(id.to_owned())),
        None => Ok(terminal::caller(store, call_id, context.env)),
    }
}

/// Keeps an instruction word for word, and returns the status to show, with any warnings below it.
pub fn pin(
    context: &Context<'_>,
    request: &PinRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<String> {
    let job = current(context, request.job, Purpose::Write, reporter)?;
    let pinned = job.pin(&NewPin {
        text: request.text,
        // Only a hook sees what the user typed, so only a hook's pins count as the user's.
        origin: Origin::Recorded,
        replaces: request.replaces,
        time: context.now,
    })?;
    Ok(pin_status(&pinned, &job))
}

fn pin_status(pinned: &Pinned, job: &Job<'_>) -> String {
    let mut status = format!(
        "ok: pin {} (after action {}) in job {}",
        pinned.n,
        pinned.after,
        job.name()
    );
    if let Some(typed) = pinned.outranked_by {
        status += &format!(
            "\nwarning: the user typed pin {typed}, so it stays in force; wake shows both"
        );
    }
    if wake::are_over_budget(&pinned.all) {
        status += &format!(
            "\nwarning: the pins no longer fit in wake's {DEFAULT_BUDGET} bytes; \
             `{}` prints them all",
            job.command("wake --pins")
        );
    }
    if job.pins_are_tracked() {
        status += "\nwarning: git tracks this job's pin file, so wake shows it as untrusted; \
                   use another --job, or untrack it";
    }
    status
}

/// Adds an action to the journal, and returns the status to show.
pub fn note(
    context: &Context<'_>,
    request: NoteRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<String> {
    let job = current(context, request.job, Purpose::Write, reporter)?;
    for absent in job.absent_items(&request.removals)? {
        // An item that is added again was most likely removed only to make sure.
        let is_added = request
            .additions
            .iter()
            .any(|added| added.list == absent.list && added.item == absent.item);
        if !is_added {
            reporter.warn(format!(
                "the list {} has no item {}, so nothing was removed from it",
                safe::quoted(&absent.list, MAX_QUOTED_BYTES),
                safe::quoted(&absent.item, MAX_QUOTED_BYTES)
            ));
        }
    }
    // Removals come first, so that an item that is named in both stays on its list.
    let mut changes = request.removals;
    changes.extend(request.additions);
    let action = Action {
        text: request.text.into(),
        changes,
        worker: None,
    };
    let number = job.add_action(&action, request.durability)?;
    Ok(format!("ok: action {number} in job {}", job.name()))
}

/// Closes a topic with a fold.
pub fn sleep(
    context: &Context<'_>,
    request: &SleepRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<SleepOutcome> {
    let job = current(context, request.job, Purpose::Read, reporter)?;
    let shard = optional_shard(context, request.shard, reporter)?;
    let agent = context.env.agent().unwrap_or_default();
    let agent = decode::lossy(agent.as_encoded_bytes());
    let slept = job.sleep(&Sleep {
        summary: request.summary,
        next: request.next,
        shard: shard.as_ref(),
        agent: &agent,
        now: context.now,
    })?;
    Ok(SleepOutcome {
        status: sleep_status(&slept, &job, shard.as_ref()),
        advice: terminal::after_sleep(store(context, request.job)?, &job, context.env),
    })
}

fn sleep_status(slept: &Slept, job: &Job<'_>, shard: Option<&Shard<'_>>) -> String {
    let actions = text::count(slept.folded, "action");
    let mut status = format!("ok: folded {actions} in job {}", job.name());
    for list in &slept.lists {
        status += &format!("; {} ({})", safe::one_line(&list.name), list.count);
    }
    if let Some(shard) = shard {
        status += &format!("; appended a fold to {}", shard.label());
    }
    status
}

/// Finds what to wake from.
pub fn wake<'c>(
    context: &'c Context<'_>,
    request: &WakeRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<WakeSource<'c>> {
    let job = current(context, request.job, Purpose::Read, reporter)?;
    let shard = optional_shard(context, request.shard, reporter)?;
    if let Some(dir) = job.shadowed() {
        reporter.warn(format!(
            "{} holds another job with the same name, which is not shown; rename that folder",
            dir.display()
        ));
    }
    Ok(WakeSource { job, shard })
}

/// Makes a job the one that the host's session works on. Without a name, that is the latest other.
pub fn resume<'c>(
    context: &'c Context<'_>,
    name: Option<&str>,
    reporter: &mut impl Reporter,
) -> Result<Resumed<'c>> {
    // The warning comes first, so that it also explains a job that is gone altogether.
    if let Some(Ok(name)) = name.map(str::parse) {
        let job = context.store()?.job(name);
        losses::warn_of_job(context, &job, Purpose::Read, reporter);
    }
    let store = store(context, name)?;
    let job = match name {
        Some(name) => hand_off::named(context, store, name)?,
        None => hand_off::latest(context, store)?,
    };
    // A job that cannot be read must fail the command before the session is bound to it.
    job.summary()?;
    hand_off::catch_up(context, &job)?;
    let has_session = store.resume(&job, context.env, context.now)?;
    Ok(Resumed {
        source: WakeSource { job, shard: None },
        has_session,
    })
}

/// Every job, the one written to last first. None of their files is read yet.
pub fn all<'c>(context: &'c Context<'_>) -> Result<Vec<Job<'c>>> {
    store(context, None)?.jobs()
}

pub fn are_any(context: &Context<'_>) -> Result<bool> {
    store(context, None)?.has_jobs()
}

/// The jobs that were written to after a recent time, the one written to last first.
pub fn written_after<'c>(context: &'c Context<'_>, cutoff: Timestamp) -> Result<Vec<Job<'c>>> {
    let mut jobs = store(context, None)?.recent_jobs(cutoff, usize::MAX)?;
    jobs.sort_by_cached_key(|job| (Reverse(job.last_written()), job.name().clone()));
    Ok(jobs)
}

/// The counts of each of these jobs that can be read.
pub fn summaries(jobs: &[Job<'_>], reporter: &mut impl Reporter) -> Vec<JobSummary> {
    let mut summaries = Vec::new();
    for outcome in parallel::map(jobs, Job::summary) {
        if let Some(summary) = reporter.attempt(outcome) {
            summaries.push(summary);
        }
    }
    summaries
}

/// Like [`all`], for a list that would otherwise lack lost jobs without a word.
pub fn list<'c>(context: &'c Context<'_>, reporter: &mut impl Reporter) -> Result<Vec<Job<'c>>> {
    losses::warn_of_lost_jobs(context, reporter)?;
    all(context)
}

/// The counts, the last pin and the last action of each of these jobs that can be read.
pub fn previews(jobs: &[Job<'_>], reporter: &mut impl Reporter) -> Vec<JobPreview> {
    let mut previews = Vec::new();
    for job in jobs {
        if let Some(preview) = reporter.attempt(job.preview()) {
            previews.push(preview);
        }
    }
    previews
}

pub fn remove(context: &Context<'_>, name: &str) -> Result<()> {
    let store = context.store()?;
    if let Ok(name) = name.parse()
        && store.is_lost_job(&name)
    {
        return store.job(name).remove();
    }
    existing(context, name)?.remove()
}

/// Removes the jobs that have not been written to for a while, and returns how many those were.
///
/// `on_removed` hears of each at once, so that a failure later on does not hide it.
pub fn prune(
    context: &Context<'_>,
    older_than: Duration,
    mut on_removed: impl FnMut(&JobName),
) -> Result<u64> {
    let cutoff = context.now.minus(older_than);
    let mut count = 0;
    context.store()?.prune_lost_jobs(cutoff)?;
    context.store()?.prune_jobs(cutoff, |name| {
        count += 1;
        on_removed(name);
    })?;
    Ok(count)
}
