//! What came of the commits that were learnt in the background, for a server to show.
//!
//! Attempts in the server's own repository are kept in its store, because two servers may run
//! there and either may be the one that learns a commit.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::env::Env;
use crate::error::Result;
use crate::git::Oid;
use crate::knowledge::learn::{GIVEN_UP_EARLIER, Outcome};
use crate::knowledge::watch::{self, LearntCommit, WatchFile};
use crate::text;
use crate::text::time::Timestamp;

/// A server may run for weeks, so older attempts are dropped.
const MAX_ATTEMPTS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Learnt,
    Skipped,
    Failed,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Learnt => "learnt",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
        }
    }
}

/// What came of one commit, or of a repository that failed.
#[derive(Clone, Serialize, Deserialize)]
pub struct LearnAttempt {
    pub time: Timestamp,
    /// The watched repository.
    pub top: PathBuf,
    pub commit: Option<Oid>,
    pub verdict: Verdict,
    pub text: String,
}

impl LearnAttempt {
    fn new(top: &Path, learnt: Result<LearntCommit>) -> Self {
        let mut attempt = Self {
            time: Timestamp::now(),
            top: top.to_owned(),
            commit: None,
            verdict: Verdict::Failed,
            text: String::new(),
        };
        match learnt {
            Ok(learnt) => {
                attempt.verdict = verdict_of(&learnt.outcome);
                attempt.text = text_of(learnt.outcome, &learnt.oid);
                attempt.commit = Some(learnt.oid);
            }
            Err(error) => attempt.text = error.in_full("; "),
        }
        attempt
    }
}

fn verdict_of(outcome: &Outcome) -> Verdict {
    match outcome {
        Outcome::Written { .. } => Verdict::Learnt,
        Outcome::Failed(_) | Outcome::GivenUp(_) => Verdict::Failed,
        Outcome::Skipped(_) | Outcome::GivenUpEarlier | Outcome::Preview(_) => Verdict::Skipped,
    }
}

fn text_of(outcome: Outcome, commit: &Oid) -> String {
    match outcome {
        Outcome::Preview(text) => text,
        Outcome::Skipped(why) => why.to_owned(),
        Outcome::GivenUpEarlier => GIVEN_UP_EARLIER.to_owned(),
        Outcome::Failed(error) => error.in_full("; "),
        Outcome::GivenUp(error) => format!(
            "{}; `ctxlog learn --commit {:.12}` or a change of settings tries again",
            error.in_full("; "),
            commit.as_str()
        ),
        Outcome::Written { links, warning, .. } => {
            let mut text = format!("a note from {}", text::count(links.len() as u64, "session"));
            if let Some(warning) = warning {
                text += &format!("; {warning}");
            }
            text
        }
    }
}

/// The latest attempts, which the learner's thread adds to while others read them.
#[derive(Clone)]
pub struct AttemptLog {
    env: Env,
    started: Timestamp,
    /// The server's own repository, as the list of watched ones would name it.
    own_top: Option<PathBuf>,
    /// The attempts in other repositories, and those that could not be stored, the newest first.
    in_memory: Arc<Mutex<Vec<LearnAttempt>>>,
}

impl AttemptLog {
    pub fn new(context: &Context<'_>) -> Self {
        let repository = context.repository().ok();
        Self {
            env: context.env.clone(),
            started: context.now,
            own_top: repository.as_ref().map(watch::top_of),
            in_memory: Arc::default(),
        }
    }

    pub fn is_own(&self, top: &Path) -> bool {
        self.own_top.as_deref() == Some(top)
    }

    /// The attempts since the server started.
    pub fn newest_first(&self) -> Vec<LearnAttempt> {
        let mut attempts = self.lock().clone();
        attempts.extend(self.stored().unwrap_or_default());
        attempts.sort_by_key(|attempt| Reverse(attempt.time));
        attempts
    }

    pub fn record(&self, top: &Path, learnt: Result<LearntCommit>) {
        let attempt = LearnAttempt::new(top, learnt);
        if !self.is_own(top) || self.store(attempt.clone()).is_err() {
            add(&mut self.lock(), attempt);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<LearnAttempt>> {
        self.in_memory
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn stored(&self) -> Result<Vec<LearnAttempt>> {
        let Some(top) = &self.own_top else {
            return Ok(Vec::new());
        };
        let file = WatchFile::locate("attempts", top, &self.env)?;
        let mut attempts: Vec<LearnAttempt> = file.store.read_state(&file.name)?;
        attempts.retain(|attempt| attempt.time >= self.started);
        Ok(attempts)
    }

    fn store(&self, attempt: LearnAttempt) -> Result<()> {
        let file = WatchFile::locate("attempts", &attempt.top, &self.env)?;
        let mut state = file.store.state(&file.name)?;
        add(&mut state.value, attempt);
        state.save()
    }
}

fn add(attempts: &mut Vec<LearnAttempt>, attempt: LearnAttempt) {
    attempts.insert(0, attempt);
    attempts.truncate(MAX_ATTEMPTS);
}
