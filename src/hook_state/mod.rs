//! What hooks remember of a session from one event to the next.

pub mod terminal;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::hosts::HostId;
use crate::hosts::common::event::Worker;
use crate::store::Store;
use crate::text;
use crate::text::time::Timestamp;

const MAX_SCHEDULED: usize = 64;
const MAX_OWED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub host: Option<HostId>,
    /// When a hook last fired.
    pub last: Timestamp,
    pub window: Option<String>,
    pub rest: Rest,
    /// Who has lost their context and has not been woken yet: a worker's id, or `None` for the session's agent.
    owed: Vec<(Option<String>, Owed)>,
    /// The key of the last pin, which a second delivery repeats.
    pub last_pin: Option<u64>,
    pub scheduled: Vec<Scheduled>,
    /// How often each worker has lost its context. The session's agent has the empty id.
    compactions: BTreeMap<String, u32>,
    /// How much of the transcript has been searched for compactions.
    searched: u64,
    /// If this is a subagent's own session: the session that started it, and who it is there.
    pub parent: Option<(String, Worker)>,
}

/// Whether a clear would continue the job.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rest {
    #[default]
    Awake,
    Asleep,
    /// The user has spoken since the sleep, but no new work has begun.
    Stirred,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Owed {
    WakeUp,
    /// The one line that a blank session gets.
    Greeting,
}

/// A prompt that the model wrote, which will arrive like one that the user typed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scheduled {
    hash: u64,
    /// Whether it has arrived, or has been missing from the host's list once.
    may_go: bool,
}

fn hash(prompt: &str) -> u64 {
    text::short_hash(prompt.trim().as_bytes())
}

impl Session {
    pub fn owe(&mut self, worker: Option<&Worker>, what: Owed) {
        self.take_owed(worker);
        self.owed
            .drain(..self.owed.len().saturating_sub(MAX_OWED - 1));
        self.owed
            .push((worker.map(|worker| worker.id.clone()), what));
    }

    pub fn compacted(&mut self, worker: Option<&Worker>) {
        self.owe(worker, Owed::WakeUp);
        *self
            .compactions
            .entry(worker.map(|worker| worker.id.clone()).unwrap_or_default())
            .or_default() += 1;
    }

    pub fn forget(&mut self, worker: &Worker) {
        self.take_owed(Some(worker));
        self.compactions
            .retain(|id, _| id.is_empty() || *id != worker.id);
    }

    /// A name for the context that an agent has now. A compaction gives it another.
    pub fn context_of(&self, worker: Option<&Worker>) -> String {
        let id = worker.map_or("", |worker| &worker.id);
        format!("{id} {}", self.compactions.get(id).unwrap_or(&0))
    }

    pub fn take_owed(&mut self, worker: Option<&Worker>) -> Option<Owed> {
        let at = self
            .owed
            .iter()
            .position(|(id, _)| id.as_ref() == worker.map(|worker| &worker.id))?;
        Some(self.owed.remove(at).1)
    }

    pub fn schedule(&mut self, prompt: &str) {
        let hash = hash(prompt);
        self.scheduled.retain(|old| old.hash != hash);
        self.scheduled
            .drain(..self.scheduled.len().saturating_sub(MAX_SCHEDULED - 1));
        self.scheduled.push(Scheduled {
            hash,
            may_go: false,
        });
    }

    /// One that fired during the turn is off the list before it arrives, so it gets one more turn.
    pub fn keep_scheduled(&mut self, prompts: &[String]) {
        self.scheduled
            .retain_mut(|old| !std::mem::replace(&mut old.may_go, true));
        prompts.iter().for_each(|prompt| self.schedule(prompt));
    }

    /// Whether this prompt is one that was scheduled.
    pub fn receives_scheduled(&mut self, prompt: &str) -> bool {
        let hash = hash(prompt);
        self.scheduled
            .iter_mut()
            .find(|old| old.hash == hash)
            .map(|old| old.may_go = true)
            .is_some()
    }

    /// Whether `transcript` has gained a compaction since the last look.
    pub fn finds_compaction(&mut self, transcript: &Path) -> bool {
        crate::hosts::gemini::hook::compacted_since(transcript, &mut self.searched).unwrap_or(false)
    }
}

/// When a hook of each host last fired in this store, for those that have.
pub fn last_fired(store: &Store) -> Result<Vec<(HostId, Timestamp)>> {
    let mut hosts: Vec<(HostId, Timestamp)> = Vec::new();
    for id in store.hooked_sessions()? {
        let session: Session = store.read_state(&id.state_file())?;
        let is_new = |host: &HostId| hosts.iter().all(|(known, _)| known != host);
        hosts.extend(session.host.filter(is_new).map(|host| (host, session.last)));
    }
    Ok(hosts)
}
