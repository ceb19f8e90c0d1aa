//! Tidying up after old sessions, a few at each new session's start.
//!
//! The names to look at are listed once, and then worked off from the end of a file. So a start
//! costs the same however many there are, and those that have not expired cannot hide the others.

use std::time::Duration;

use super::last_fired::{self, LastFired};
use super::state::HookState;
use crate::config::Retention;
use crate::error::{ErrorKind, Result};
use crate::job::{JobName, SessionId};
use crate::store::Store;
use crate::store::lines::LinesBack;
use crate::store::lock::{Durability, WriteLock};
use crate::text::time::Timestamp;

/// The names that are still to be looked at, one to a line.
const QUEUE_FILE: &str = "hooks/untidied";

/// Each start adds one session, so any more than that catches up. Each takes some fifty system
/// calls, and all together must cost less than the rest of a start.
const NAMES_PER_START: usize = 4;

/// What tidying has removed.
#[derive(Default)]
pub struct Tidied {
    /// How many sessions lost their bookkeeping.
    pub sessions: u64,
    pub jobs: u64,
}

/// One round of tidying. A name may be that of a session, of a job, or as usual of both.
struct Round {
    store: Store,
    bookkeeping_cutoff: Option<Timestamp>,
    job_cutoff: Option<Timestamp>,
    /// What the removed state said of the hosts, which `doctor` goes on showing.
    fired: Vec<LastFired>,
    tidied: Tidied,
}

/// Looks at the next few names. Those `in_use` are spared, as an old session may be resuming.
pub fn tidy_some(
    store: &Store,
    retention: &Retention,
    in_use: &[&str],
    now: Timestamp,
) -> Result<()> {
    let round = Round::new(store, retention, now);
    // If another session is taking its share just now, this one need not wait for its own.
    let Ok(queue) = round.store.lock_local(QUEUE_FILE) else {
        return Ok(());
    };
    let mut names = take_names(queue, store, retention)?;
    names.retain(|name| !in_use.contains(&name.as_str()));
    round.run(names)?;
    Ok(())
}

/// Removes all that has expired.
pub fn tidy_all(store: &Store, retention: &Retention, now: Timestamp) -> Result<Tidied> {
    let names = store.names_that_can_expire(retention)?;
    let tidied = Round::new(store, retention, now).run(names.into_iter().collect())?;
    store.remove_local(QUEUE_FILE)?;
    Ok(tidied)
}

/// Takes names off the queue, which is filled first if it is empty.
fn take_names(mut queue: WriteLock, store: &Store, retention: &Retention) -> Result<Vec<JobName>> {
    if queue.contents().len() == 0 {
        let all = store.names_that_can_expire(retention)?;
        if all.len() <= NAMES_PER_START {
            return Ok(all.into_iter().collect());
        }
        let lines: String = all.iter().map(|name| format!("{name}\n")).collect();
        queue.append(lines.as_bytes(), Durability::Cached)?;
    }
    let mut names = Vec::new();
    let mut remaining_bytes = 0;
    let mut lines = LinesBack::new(queue.contents(), 0);
    for _ in 0..NAMES_PER_START {
        let Some(line) = lines.next()? else {
            break;
        };
        remaining_bytes = line.span.start;
        if let Ok(name) = String::from_utf8_lossy(line.text().unwrap_or_default()).parse() {
            names.push(name);
        }
    }
    queue.roll_back(remaining_bytes);
    Ok(names)
}

impl Round {
    fn new(store: &Store, retention: &Retention, now: Timestamp) -> Self {
        Self {
            // Whatever is locked is in use, so no lock is waited for.
            store: store.clone().with_lock_timeout(Duration::ZERO),
            bookkeeping_cutoff: retention.bookkeeping.cutoff(now),
            job_cutoff: retention.jobs.cutoff(now),
            fired: Vec::new(),
            tidied: Tidied::default(),
        }
    }

    /// A name that fails does not stop the others. The first failure is returned at the end.
    fn run(mut self, names: Vec<JobName>) -> Result<Tidied> {
        let mut outcome = Ok(());
        for name in names {
            match self.tidy(name) {
                Err(error) if error.kind() != ErrorKind::Busy => outcome = outcome.and(Err(error)),
                _ => {}
            }
        }
        // Only a line of `doctor` depends on this.
        let _ = last_fired::remember(&self.store, &self.fired);
        outcome?;
        Ok(self.tidied)
    }

    fn tidy(&mut self, name: JobName) -> Result<()> {
        let id = SessionId::new(name.as_str());
        let last_hooked = self.store.last_hooked(&id).map(Timestamp::from);
        if let Some(cutoff) = self.job_cutoff
            && last_hooked <= Some(cutoff)
        {
            if self.store.job(name.clone()).expire(cutoff)? {
                self.tidied.jobs += 1;
            }
            self.store.unbind_from_missing_job(&id)?;
        }
        if let Some(cutoff) = self.bookkeeping_cutoff
            && last_hooked <= Some(cutoff)
        {
            self.forget_session(&id, cutoff)?;
            self.store.job(name).expire_caches(cutoff)?;
        }
        Ok(())
    }

    fn forget_session(&mut self, id: &SessionId, cutoff: Timestamp) -> Result<()> {
        let state_path = self.store.local().path(id.state_file())?;
        let lock = WriteLock::existing(&state_path, Duration::ZERO)?;
        // The session may have been resumed since we looked.
        if self.store.last_hooked(id).map(Timestamp::from) > Some(cutoff) {
            return Ok(());
        }
        self.store.remove_local(id.events_file())?;
        self.store.remove_local(id.shown_leads_file())?;
        if lock.is_none() {
            return Ok(());
        }
        let state: HookState = self.store.read_state(&id.state_file())?;
        if let Some(fired) = LastFired::of(&state) {
            self.fired.push(fired);
        }
        self.store.remove_local(id.state_file())?;
        self.tidied.sessions += 1;
        Ok(())
    }
}
