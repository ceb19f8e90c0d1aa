//! What happened, in terms that no longer depend on the host.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::call::Call;
use crate::hosts::Host;
use crate::job::SessionId;
use crate::text::{budget, safe};

pub struct Event {
    pub host: &'static Host,
    /// The host's name for the event, which some replies repeat.
    pub name: String,
    pub session: SessionId,
    /// The subagent that it happened in.
    pub worker: Option<Worker>,
    /// The agent's folder as the host spells it. Empty if it does not.
    pub cwd: PathBuf,
    /// The same in two deliveries of this event, and different in the next event of its kind.
    pub id: Option<String>,
    pub facts: Vec<Fact>,
    /// Whether the reply to this event reaches the model.
    pub carries_text: bool,
}

pub enum Fact {
    Started(Start),
    /// The session ended, by a clear or with its process.
    Ended {
        by_clear: bool,
    },
    /// A prompt, which the user may have typed.
    Prompt(String),
    /// Words that only the user can have given: an answer, or instructions for a compaction.
    Told(String),
    AboutToCall(Call),
    Called(Call),
    /// The agent has lost its context, or is about to.
    Compacted,
    /// The host announces no compaction, but this transcript shows them.
    MayHaveCompacted(PathBuf),
    WorkerStarted,
    WorkerEnded,
    /// The model has scheduled this prompt.
    Scheduled(String),
    /// A turn has ended, and these prompts are all that are scheduled now.
    StillScheduled(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// A new process, with a new or a resumed session.
    Launch,
    /// A new session in a window that may have had another.
    Clear,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Worker {
    pub id: String,
    pub kind: String,
}

impl fmt::Display for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = format!(
            "{} {}",
            budget::cut(&self.kind, 40),
            budget::cut(&self.id, 80)
        );
        f.write_str(&safe::one_line(label.trim_start()))
    }
}

impl Event {
    /// Whether the event shows where the session started. Later ones may come from anywhere.
    pub fn may_start_store(&self) -> bool {
        self.facts
            .iter()
            .any(|fact| matches!(fact, Fact::Started(_) | Fact::Prompt(_)))
    }
}
