//! The state file of one session.
//!
//! The names and the order of its fields are stored. A small struct is stored as an array, which
//! serde reads by itself but writes only through the implementations here.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize, Serializer};

use super::bounded;
use super::deliveries::Deliveries;
use crate::hosts::HostId;
use crate::hosts::common::event::{CompactionSearch, Worker};
use crate::text;
use crate::text::time::Timestamp;

/// A worker may die unseen and a scheduled prompt may never arrive, so both lists need a limit.
const MAX_PENDING_REPLIES: usize = 64;
const MAX_SCHEDULED_PROMPTS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HookState {
    pub host: Option<HostId>,
    #[serde(rename = "last")]
    pub last_fired: Timestamp,
    /// The terminal that the session runs in, if its host lets us tell.
    #[serde(rename = "window")]
    pub terminal: Option<String>,
    #[serde(rename = "rest")]
    pub sleep: SleepState,
    /// Not every event can reach the model, so a reply waits here for the next one that can.
    #[serde(rename = "owed")]
    pending_replies: Vec<QueuedReply>,
    /// The key of the last pin, which a second delivery of its event repeats.
    pub last_pin: Option<u64>,
    pub scheduled: Vec<ScheduledPrompt>,
    /// How often each worker has lost its context. The session's own agent has the empty id.
    compactions: BTreeMap<String, u32>,
    /// How much of the transcript has been searched for compactions.
    #[serde(rename = "searched")]
    searched_bytes: u64,
    /// Present if this is a subagent's own session.
    pub parent: Option<ParentSession>,
    /// The ids of the workers whose tasks are about to arrive as prompts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    awaited_tasks: Vec<String>,
    /// Whether this is a fork whose transcript has yet to show its parent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_parent: bool,
    #[serde(skip_serializing_if = "Deliveries::is_empty")]
    pub deliveries: Deliveries,
}

/// Whether a clear would continue the job. It does in any state but `Working`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SleepState {
    #[default]
    #[serde(rename = "awake")]
    Working,
    #[serde(rename = "asleep")]
    Slept,
    /// The user has spoken since the sleep, but no new work has begun.
    #[serde(rename = "stirred")]
    PromptedAfterSleep,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PendingReply {
    WakeUp,
    /// The one line that a blank session gets.
    Greeting,
}

#[derive(Deserialize)]
struct QueuedReply {
    /// `None` stands for the session's own agent.
    worker_id: Option<String>,
    reply: PendingReply,
}

impl Serialize for QueuedReply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.worker_id, self.reply).serialize(serializer)
    }
}

/// The session that started a subagent.
#[derive(Clone, Deserialize)]
pub struct ParentSession {
    pub id: String,
    /// Who the subagent is in that session.
    pub worker: Worker,
}

impl Serialize for ParentSession {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.id, &self.worker).serialize(serializer)
    }
}

/// A prompt that the model wrote, which will arrive like one that the user typed.
#[derive(Clone, Serialize, Deserialize)]
pub struct ScheduledPrompt {
    hash: u64,
    /// Whether it has arrived, or has been missing from the host's list once.
    #[serde(rename = "may_go")]
    may_be_forgotten: bool,
}

fn hash_of(prompt: &str) -> u64 {
    text::short_hash(prompt.trim().as_bytes())
}

fn id_of(worker: Option<&Worker>) -> Option<&str> {
    worker.map(|worker| worker.id.as_str())
}

impl HookState {
    /// Queues a reply for a worker or the session's own agent, in place of any earlier one.
    pub fn queue_reply(&mut self, worker: Option<&Worker>, reply: PendingReply) {
        self.take_pending_reply(worker);
        let queued = QueuedReply {
            worker_id: id_of(worker).map(str::to_owned),
            reply,
        };
        bounded::push(&mut self.pending_replies, queued, MAX_PENDING_REPLIES);
    }

    pub fn take_pending_reply(&mut self, worker: Option<&Worker>) -> Option<PendingReply> {
        let index = self
            .pending_replies
            .iter()
            .position(|queued| queued.worker_id.as_deref() == id_of(worker))?;
        Some(self.pending_replies.remove(index).reply)
    }

    pub fn record_compaction(&mut self, worker: Option<&Worker>) {
        self.queue_reply(worker, PendingReply::WakeUp);
        let id = id_of(worker).unwrap_or_default();
        *self.compactions.entry(id.to_owned()).or_default() += 1;
    }

    /// Whether `transcript` has gained a compaction since the last search. One that cannot be
    /// read has not.
    pub fn search_for_compaction(&mut self, transcript: &Path, search: CompactionSearch) -> bool {
        search(transcript, &mut self.searched_bytes).unwrap_or(false)
    }

    /// A name for the context that an agent has now. A compaction gives it another.
    pub fn context_name(&self, worker: Option<&Worker>) -> String {
        let id = id_of(worker).unwrap_or_default();
        let compactions = self.compactions.get(id).unwrap_or(&0);
        format!("{id} {compactions}")
    }

    pub fn forget_worker(&mut self, worker: &Worker) {
        self.take_pending_reply(Some(worker));
        self.awaited_tasks.retain(|id| *id != worker.id);
        // A worker that ends without an id must not take the count of the session's own agent.
        if !worker.id.is_empty() {
            self.compactions.remove(&worker.id);
        }
    }

    pub fn await_task(&mut self, worker: &Worker) {
        if !self.awaited_tasks.contains(&worker.id) {
            let id = worker.id.clone();
            bounded::push(&mut self.awaited_tasks, id, MAX_SCHEDULED_PROMPTS);
        }
    }

    /// A task comes before any call, so one that has not come by then must not cost a real prompt.
    pub fn stop_awaiting_tasks(&mut self) {
        self.awaited_tasks.clear();
    }

    /// Says whether a model wrote this prompt, as a worker's task or for later.
    pub fn receive_from_model(&mut self, prompt: &str) -> bool {
        if self.receive_scheduled(prompt) {
            return true;
        }
        if self.awaited_tasks.pop().is_none() {
            return false;
        }
        // A second configuration may deliver the task again.
        self.schedule(prompt);
        true
    }

    pub fn schedule(&mut self, prompt: &str) {
        let hash = hash_of(prompt);
        self.scheduled.retain(|scheduled| scheduled.hash != hash);
        let scheduled = ScheduledPrompt {
            hash,
            may_be_forgotten: false,
        };
        bounded::push(&mut self.scheduled, scheduled, MAX_SCHEDULED_PROMPTS);
    }

    /// Takes over the host's list of scheduled prompts.
    ///
    /// One that fired during the turn is off that list before it arrives, so it gets one more turn.
    pub fn update_schedule(&mut self, prompts: &[String]) {
        self.scheduled.retain(|old| !old.may_be_forgotten);
        for old in &mut self.scheduled {
            old.may_be_forgotten = true;
        }
        for prompt in prompts {
            self.schedule(prompt);
        }
    }

    /// Marks a scheduled prompt as arrived, and says whether this prompt is one.
    fn receive_scheduled(&mut self, prompt: &str) -> bool {
        let hash = hash_of(prompt);
        let Some(scheduled) = self.scheduled.iter_mut().find(|old| old.hash == hash) else {
            return false;
        };
        scheduled.may_be_forgotten = true;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_is_read_and_written_unchanged() {
        let stored = concat!(
            r#"{"host":"claude","last":7,"window":"claude 1","rest":"stirred","#,
            r#""owed":[[null,"greeting"],["w","wakeup"]],"last_pin":3,"#,
            r#""scheduled":[{"hash":4,"may_go":true}],"compactions":{"":1},"searched":5,"#,
            r#""parent":["s",{"id":"w","kind":"Explore"}]}"#,
        );
        let state: HookState = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&state).unwrap(), stored);
    }

    #[test]
    fn a_scheduled_prompt_outlives_the_hosts_list_by_one_turn() {
        for (turns_unlisted, is_known) in [(0, true), (1, true), (2, false)] {
            let mut state = HookState::default();
            state.schedule("check the build");
            for _ in 0..turns_unlisted {
                state.update_schedule(&[]);
            }
            assert_eq!(state.receive_scheduled(" check the build\n"), is_known);
        }
    }
}
