//! Finding the job that a session takes over from another, in any host.

mod import;

use super::sessions::{self, Folders, SessionFilter, SessionRequest};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::job::{self, Job, JobName, RECENT_JOB_AGE, SessionId};
use crate::store::Store;
use crate::text::instructions;
use crate::text::time::Timestamp;
use crate::transcript::{Session, SessionCatalog};

/// The start of an id is told from a mistyped name only if it has this many characters.
const MIN_ID_CHARS: usize = 6;

/// The job of that name, or that of the session with that id, if it exists.
pub fn job_for_name<'s>(store: &'s Store, name: &str) -> Option<Job<'s>> {
    if let Ok(job) = store.existing_job(name) {
        return Some(job);
    }
    let job = store.session_job(&SessionId::new(name));
    job.exists().then_some(job)
}

/// The latest job with work in it that is none of `own`.
pub fn latest_job<'s>(store: &'s Store, own: &[&JobName]) -> Result<Option<Job<'s>>> {
    let mut jobs = store.jobs()?;
    jobs.retain(|job| !own.contains(&job.name()));
    Ok(job::latest_to_resume(jobs))
}

/// The job that a name stands for. A session that has only a transcript gets one made from that.
pub fn named<'c>(context: &'c Context<'_>, store: &'c Store, name: &str) -> Result<Job<'c>> {
    if let Some(job) = job_for_name(store, name) {
        return Ok(job);
    }
    let catalog = sessions::open_quietly(context)?;
    match sessions::find(&catalog, name) {
        Ok(session) if name.len() >= MIN_ID_CHARS || session.header.id == name => {
            job_of(&session, store, context.now)
        }
        _ => {
            // A name that no job could have is just as missing as any other.
            let missing = store.existing_job(name);
            missing.map_err(|error| error.with_kind(ErrorKind::NotFound))
        }
    }
}

/// The job that a user means who says "continue".
pub fn latest<'c>(context: &'c Context<'_>, store: &'c Store) -> Result<Job<'c>> {
    let own_sessions = SessionId::all_in(context.env);
    let mut own: Vec<&JobName> = own_sessions.iter().map(SessionId::own_job).collect();
    let current = store.current_job(None, context.env)?;
    if own.is_empty() {
        own.push(current.name());
    }
    let mut job = latest_job(store, &own)?;
    let written = job
        .as_ref()
        .and_then(Job::last_written)
        .map(Timestamp::from);
    // Listing transcripts can take seconds, so a recent job is taken without it.
    if written < Some(context.now.minus(RECENT_JOB_AGE)) {
        let catalog = sessions::open_quietly(context)?;
        if let Some(session) = latest_session(context, &catalog, &own_sessions)?
            && (written.is_none() || session.header.ended > written)
        {
            job = Some(job_of(&session, store, context.now)?);
        }
    }
    job.ok_or_else(|| {
        Error::not_found("there is no other job or session to resume here")
            .with_hint("`ctxlog jobs` and `ctxlog sessions` list them")
    })
}

/// A session without hooks may have gone on since a job was made from its transcript.
pub fn catch_up(context: &Context<'_>, job: &Job<'_>) -> Result<()> {
    // Once the session has hooks, they pin its prompts.
    let is_hooked = job.store().is_hooked(&SessionId::new(job.name().as_str()));
    if job.progress().imported_prompts.is_none() || is_hooked {
        return Ok(());
    }
    let catalog = sessions::open_quietly(context)?;
    match sessions::find(&catalog, job.name().as_str()) {
        Ok(session) => import::catch_up(job, &session, context.now),
        // The host has removed the transcript.
        Err(_) => Ok(()),
    }
}

fn latest_session<'a>(
    context: &Context<'_>,
    catalog: &'a SessionCatalog,
    own: &[SessionId],
) -> Result<Option<Session<'a>>> {
    let request = SessionRequest {
        filter: SessionFilter::default(),
        folders: Folders::Around(context.env.cwd()?),
        texts: &[],
        max_matches: usize::MAX,
    };
    let mut found = sessions::select(catalog, &request)?.sessions;
    found.retain(|session| !own.contains(&SessionId::new(&session.header.id)));
    found.retain(|session| session.turn_count() > 1 || instructions::names_work(session.title()));
    // The sessions come newest first, and of equal keys the last wins.
    Ok(found
        .into_iter()
        .rev()
        .max_by_key(|session| session.header.ended))
}

fn job_of<'s>(session: &Session<'_>, store: &'s Store, now: Timestamp) -> Result<Job<'s>> {
    let job = store.session_job(&SessionId::new(&session.header.id));
    if !job.exists() {
        import::make_job(&job, session, now)?;
    }
    Ok(job)
}
