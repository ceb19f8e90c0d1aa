//! Where a job is worked on, which commits it has made, and which of its commands still fail.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{JOBS_DIR, Job};
use crate::error::Result;
use crate::hosts::common::shell::Run;
use crate::text::quote;

/// The files beside the pins and the journal that say where the work stands.
pub(super) const STATE_FILES: [&str; 6] = [
    "progress",
    "statement",
    "plan",
    "todos",
    "reports",
    "questions",
];

const MAX_COMMITS: usize = 20;
const MAX_SUBJECT_BYTES: usize = 160;
const MAX_RULE_PINS: usize = 200;
const MAX_FAILURES: usize = 8;

/// A failed command that checks nothing has been worked around after this many further actions.
const MAX_COMMAND_FAILURE_AGE: u64 = 12;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub place: Place,
    pub turn: TurnState,
    /// Whether the user has spoken since the agent's stored statement.
    pub is_answered: bool,
    /// The latest of the job's commits, the oldest first.
    pub commits: Vec<JobCommit>,
    /// The number of the action that made the last commit.
    pub last_commit_action: u64,
    failures: Vec<Failure>,
    /// How many of its typed pins a fork has from its parent.
    pub inherited_pins: usize,
    /// If the job was made from a transcript, how many prompts that had when it was last read.
    pub imported_prompts: Option<usize>,
    /// The latest pins that became rules. Those stand for them, and can be removed.
    pub rule_pins: Vec<u64>,
    /// The paths that were uncommitted when its session ended. It is `None` while one runs.
    pub left_uncommitted: Option<Vec<String>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnState {
    /// The stored statement is the last that the agent said.
    #[default]
    Ended,
    /// It has ended, but its last message is in the transcript alone, if it has been written yet.
    EndedUnheard,
    Running,
}

/// Where the job's last session ran.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// The host's name. It may be one that has transcripts and no hooks.
    pub host: Option<String>,
    /// The top of the worktree.
    pub folder: Option<PathBuf>,
    pub branch: Option<String>,
    pub transcript: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct JobCommit {
    /// It may be shortened.
    pub id: String,
    pub subject: String,
}

/// A command that failed, and has not passed since.
#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    /// The command as the journal has it.
    pub command: String,
    /// The line that says why. It is empty if the command printed nothing.
    pub error: String,
    /// Its number in the journal.
    pub action: u64,
    /// Whether it runs tests, a build or a linter.
    pub is_check: bool,
    /// Those of its steps that no later command has run again.
    pub runs: Vec<Run>,
}

impl Progress {
    pub fn add_commit(&mut self, id: &str, subject: &str) {
        let mut known = self.commits.iter();
        if known.any(|commit| commit.id.starts_with(id) || id.starts_with(&commit.id)) {
            return;
        }
        let subject = quote::excerpt(subject, MAX_SUBJECT_BYTES);
        // A commit that is made again, as by an amend, has taken the place of its earlier form.
        if self
            .commits
            .last()
            .is_some_and(|last| last.subject == subject)
        {
            self.commits.pop();
        }
        let id = id.to_owned();
        self.commits.push(JobCommit { id, subject });
        let excess = self.commits.len().saturating_sub(MAX_COMMITS);
        self.commits.drain(..excess);
    }

    pub fn add_rule_pin(&mut self, pin: u64) {
        self.rule_pins.push(pin);
        let excess = self.rule_pins.len().saturating_sub(MAX_RULE_PINS);
        self.rule_pins.drain(..excess);
    }

    /// A failure takes the place of the earlier ones that it has run again.
    pub fn add_failure(&mut self, failure: Failure) {
        self.forget_failures_of(&failure.runs);
        self.failures.retain(|old| old.is_recent(failure.action));
        self.failures.push(failure);
        let excess = self.failures.len().saturating_sub(MAX_FAILURES);
        self.failures.drain(..excess);
    }

    pub fn forget_failures_of(&mut self, later_runs: &[Run]) {
        for failure in &mut self.failures {
            for later in later_runs {
                failure.forget_what_is_settled_by(later);
            }
        }
        self.failures.retain(|failure| !failure.runs.is_empty());
    }

    pub fn has_failures(&self) -> bool {
        !self.failures.is_empty()
    }

    /// What still fails when the journal has reached `last_action`, the oldest first.
    pub fn failures(&self, last_action: u64) -> impl DoubleEndedIterator<Item = &Failure> {
        let failures = self.failures.iter();
        failures.filter(move |failure| failure.is_recent(last_action))
    }
}

impl Failure {
    fn is_recent(&self, last_action: u64) -> bool {
        self.is_check || last_action.saturating_sub(self.action) <= MAX_COMMAND_FAILURE_AGE
    }

    fn forget_what_is_settled_by(&mut self, later: &Run) {
        if !self.is_check {
            // Such a command is mended by changing it, so it never comes again word for word.
            if self.runs.iter().any(|run| later.is_like(run)) {
                self.runs.clear();
            }
            return;
        }
        // Of a large run, the part that failed may be all that is run again.
        let is_part = self.runs.iter().any(|run| run.covers(later));
        if is_part && later.picks_something_in(&self.error) {
            self.runs.clear();
        }
        self.runs.retain(|run| !later.covers(run));
    }
}

impl Job<'_> {
    /// The path of one of the job's state files, below `.local/`.
    pub(super) fn state_file(&self, name: &str) -> String {
        format!("{JOBS_DIR}/{}/{name}", self.name)
    }

    /// The pins and the journal matter more than this, so what cannot be read counts as empty.
    pub fn progress(&self) -> Progress {
        let progress = self.store.read_state(&self.state_file("progress"));
        progress.unwrap_or_default()
    }

    pub fn update_progress(&self, change: impl FnOnce(&mut Progress)) -> Result<()> {
        let mut file = self.store.state(&self.state_file("progress"))?;
        change(&mut file.value);
        file.save()
    }
}
