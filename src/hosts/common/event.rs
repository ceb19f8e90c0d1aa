//! One delivery of a hook, in terms that no longer depend on the host.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::call::Call;
use super::todo::TodoChange;
use crate::error::Result;
use crate::text::{budget, safe};

/// The event before a tool call. All hosts that have it spell it so, but for the letter case.
pub const BEFORE_TOOL: &str = "PreToolUse";

/// A worker's name ends each of its journal lines, so its parts are kept short.
const MAX_WORKER_KIND_BYTES: usize = 40;
const MAX_WORKER_ID_BYTES: usize = 80;

pub struct Event {
    /// The host's name for the event, which some replies repeat.
    pub name: String,
    /// The session's id, as the host spells it.
    pub session: String,
    /// The subagent that the event happened in.
    pub worker: Option<Worker>,
    /// The agent's folder, as the host spells it. It is empty if the host names none.
    pub cwd: PathBuf,
    /// The file in which the host records the session, if it names one.
    pub transcript: Option<PathBuf>,
    /// Whether the host records the session in a database instead.
    pub is_in_database: bool,
    /// The session of which this one is a fork, if the event names it.
    pub forked_from: Option<String>,
    /// A value that is the same in two deliveries of this event, and different in the next event
    /// of its kind.
    pub id: Option<String>,
    /// What happened, in the order in which it is acted on.
    pub actions: Vec<HookAction>,
    /// Whether the reply to this event reaches the model.
    pub reply_reaches_model: bool,
}

pub enum HookAction {
    SessionStarted {
        cause: StartCause,
    },
    SessionEnded {
        cause: EndCause,
    },
    /// A prompt arrived, which the user may or may not have typed.
    Prompt {
        text: String,
    },
    /// Words that only the user can have given: an answer, or instructions for a compaction.
    UserInput {
        text: String,
    },
    AboutToCall {
        call: Call,
    },
    Called {
        call: Call,
    },
    /// A call seems not to have run. If so, `feedback` is what the user typed when rejecting it.
    Refused {
        call: Call,
        feedback: Option<String>,
        /// The plan that the call proposed, if it did.
        plan: Option<String>,
    },
    /// The host announces no rewind, but `search` finds them in the transcript's last `max_bytes`.
    MayHaveRewound {
        transcript: PathBuf,
        max_bytes: u64,
        search: RewindSearch,
    },
    /// The agent has lost its context, or is about to.
    Compacted,
    /// The host announces no compaction, but `search` finds them in the transcript.
    MayHaveCompacted {
        transcript: PathBuf,
        search: CompactionSearch,
    },
    WorkerStarted,
    /// The task of the worker that has just started will arrive like a prompt that the user typed.
    WorkerTaskFollows,
    WorkerEnded {
        last_message: Option<String>,
    },
    /// The agent has finished its turn. Without a `message`, its last one is in the transcript.
    TurnEnded {
        message: Option<String>,
    },
    TodosChanged {
        changes: Vec<TodoChange>,
    },
    PlanApproved {
        plan: String,
    },
    /// The model has scheduled a prompt, which will arrive like one that the user typed.
    PromptScheduled {
        prompt: String,
    },
    /// A turn has ended, and the host has listed every prompt that is still scheduled.
    ScheduleListed {
        prompts: Vec<String>,
    },
}

/// Says whether a transcript has a compaction past its first `searched_bytes`, and advances those.
pub type CompactionSearch = fn(transcript: &Path, searched_bytes: &mut u64) -> Result<bool>;

pub type RewindSearch = fn(transcript: &Path, max_bytes: u64) -> Result<Vec<RewoundPrompt>>;

/// A prompt that the user has taken back, by rewinding the conversation to before it.
pub struct RewoundPrompt {
    pub id: String,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartCause {
    /// A new process, with a new or a resumed session.
    Launch,
    /// A new session, in a terminal that may have had another.
    Clear,
    /// A new session that begins with a copy of another's conversation.
    Fork,
}

#[derive(Clone, Copy)]
pub enum EndCause {
    /// The session ended with its process.
    Exit,
    /// Another session will follow in the same terminal.
    Clear,
}

/// A subagent.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Worker {
    pub id: String,
    pub kind: String,
}

impl fmt::Display for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = budget::cut(&self.kind, MAX_WORKER_KIND_BYTES);
        let id = budget::cut(&self.id, MAX_WORKER_ID_BYTES);
        // Without an id the name ends in a space, by which a job knows to match the kind alone.
        let name = format!("{kind} {id}");
        f.write_str(&safe::one_line(name.trim_start()))
    }
}

impl Event {
    pub fn add(&mut self, action: HookAction) {
        self.actions.push(action);
    }

    pub fn add_start(&mut self, cause: StartCause) {
        self.add(HookAction::SessionStarted { cause });
    }

    pub fn add_end(&mut self, cause: EndCause) {
        self.add(HookAction::SessionEnded { cause });
    }

    pub fn add_call(&mut self, call: Call) {
        self.add(HookAction::Called { call });
    }

    pub fn add_turn_end(&mut self, message: Option<String>) {
        self.add(HookAction::TurnEnded { message });
    }

    pub fn add_worker_end(&mut self, last_message: Option<String>) {
        self.add(HookAction::WorkerEnded { last_message });
    }

    pub fn starts_session(&self) -> bool {
        self.actions
            .iter()
            .any(|action| matches!(action, HookAction::SessionStarted { .. }))
    }

    /// Whether the event shows where the session started. Later ones may come from any folder.
    pub fn may_create_store(&self) -> bool {
        self.has_prompt() || self.starts_session()
    }

    pub fn has_prompt(&self) -> bool {
        self.actions
            .iter()
            .any(|action| matches!(action, HookAction::Prompt { .. }))
    }
}
