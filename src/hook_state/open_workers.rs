//! The running subagents of hosts that never say which session is a subagent's.
//!
//! Such a session has no start and no prompt. It just begins to call tools while its parent has a
//! subagent open, and that is how it is recognised.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bounded;
use super::state::ParentSession;
use crate::error::Result;
use crate::hosts::common::event::Worker;
use crate::job::SessionId;
use crate::store::Store;
use crate::text::time::Timestamp;

const FILE: &str = "hooks/subagents";
/// A subagent may die unseen, so the list needs a limit.
const MAX_OPEN_WORKERS: usize = 64;
/// A subagent that has not called a tool by then is taken to have died.
const MAX_WAIT_FOR_FIRST_CALL: Duration = Duration::from_secs(60 * 60);

#[derive(Serialize, Deserialize)]
struct OpenWorker {
    parent: ParentSession,
    started: Timestamp,
    /// The session that was found to be this worker's.
    session: Option<String>,
}

/// Records that a session has started a worker. A second delivery of that changes nothing.
pub fn open(store: &Store, parent: ParentSession, now: Timestamp) -> Result<()> {
    let mut file = store.state::<Vec<OpenWorker>>(FILE)?;
    let mut workers = file.value.iter();
    if workers.any(|open| open.parent.id == parent.id && open.parent.worker == parent.worker) {
        return Ok(());
    }
    let worker = OpenWorker {
        parent,
        started: now,
        session: None,
    };
    bounded::push(&mut file.value, worker, MAX_OPEN_WORKERS);
    file.save()
}

/// Forgets a worker. One without an id stands for the oldest of its kind.
pub fn close(store: &Store, parent: &SessionId, worker: &Worker) -> Result<()> {
    let mut file = store.state::<Vec<OpenWorker>>(FILE)?;
    let index = file.value.iter().position(|open| {
        let known = &open.parent.worker;
        let is_meant = known.id == worker.id || (worker.id.is_empty() && known.kind == worker.kind);
        open.parent.id == parent.as_str() && is_meant
    });
    if let Some(index) = index {
        file.value.remove(index);
    }
    file.save()
}

/// Forgets the workers of a session whose process has ended.
pub fn close_all(store: &Store, parent: &SessionId) -> Result<()> {
    if is_empty(store)? {
        return Ok(());
    }
    let mut file = store.state::<Vec<OpenWorker>>(FILE)?;
    file.value.retain(|open| open.parent.id != parent.as_str());
    file.save()
}

/// Finds the parent of a session that hooks have not seen before, if it can be told.
pub fn adopt(store: &Store, session: &SessionId, now: Timestamp) -> Result<Option<ParentSession>> {
    if is_empty(store)? {
        return Ok(None);
    }
    let mut file = store.state::<Vec<OpenWorker>>(FILE)?;
    let cutoff = now.minus(MAX_WAIT_FOR_FIRST_CALL);
    file.value.retain(|open| open.started > cutoff);
    let mut parent = None;
    if let Some(index) = likeliest(&file.value, session) {
        let worker = &mut file.value[index];
        worker.session = Some(session.as_str().to_owned());
        parent = Some(worker.parent.clone());
    }
    file.save()?;
    Ok(parent)
}

/// Taking the lock would create the file, although most sessions never have a worker.
fn is_empty(store: &Store) -> Result<bool> {
    Ok(store.read_state::<Vec<OpenWorker>>(FILE)?.is_empty())
}

/// The index of the worker that `session` most likely belongs to.
fn likeliest(workers: &[OpenWorker], session: &SessionId) -> Option<usize> {
    let named = workers
        .iter()
        .position(|open| SessionId::new(&open.parent.worker.id) == *session);
    if named.is_some() {
        return named;
    }
    let mut candidates: Vec<usize> = (0..workers.len()).collect();
    // Workers that run side by side may have been mixed up, so all of them can seem to be taken.
    if workers.iter().any(|open| open.session.is_none()) {
        candidates.retain(|&index| workers[index].session.is_none());
    }
    let oldest = *candidates.first()?;
    // A guess between two parents could give the subagent the pins of the wrong user's chat.
    let has_one_parent = candidates
        .iter()
        .all(|&index| workers[index].parent.id == workers[oldest].parent.id);
    has_one_parent.then_some(oldest)
}
