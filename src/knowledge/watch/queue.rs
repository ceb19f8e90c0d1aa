//! The new commits of a watched repository that are not done with yet.
//!
//! A commit stays in the queue while it fails, while its agent is still at work, and for a while
//! after its note was written, in case a closing reply comes late.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::{Oid, Repository};
use crate::knowledge::learn::{Learner, Mode, Outcome};
use crate::knowledge::session_progress::SessionProgress;
use crate::text::time::Timestamp;

/// For this long after a commit is first seen, its session is waited for and looked at again.
const FOLLOW_SECONDS: i64 = 10 * 60;
/// A host records a `git commit` when its whole command has ended, which may be this much later.
const RECORDING_SECONDS: i64 = 2 * 60;

#[derive(Serialize, Deserialize)]
pub struct QueuedCommit {
    pub oid: Oid,
    seen: Timestamp,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Stage {
    Due,
    /// It has failed, for a reason that may pass.
    Failed,
    /// Its agent is still at work.
    Waiting,
    /// No session is linked to it yet.
    Unlinked,
    /// Its note was written when its sessions' replies had this hash.
    Written {
        replies: u64,
    },
    /// The model fails on it under the settings that have this hash.
    GivenUp {
        settings: u64,
    },
    Done,
}

#[derive(Clone, Copy)]
pub struct Attempt {
    /// Either [`Mode::Resume`] or [`Mode::Retry`].
    pub mode: Mode,
    /// Whether the commits that have failed are tried again this time.
    pub takes_failed: bool,
    pub now: Timestamp,
}

/// What is the same for all commits in one pass over the queue.
pub struct Pass<'a> {
    pub repository: &'a Repository,
    pub attempt: Attempt,
    pub settings_hash: u64,
}

impl QueuedCommit {
    pub fn new(oid: Oid, now: Timestamp) -> Self {
        Self {
            oid,
            seen: now,
            stage: Stage::Due,
        }
    }

    pub fn is_done(&self) -> bool {
        self.stage == Stage::Done
    }

    pub fn has_failed(&self) -> bool {
        self.stage == Stage::Failed
    }

    pub fn needs_look(&self, pass: &Pass<'_>) -> bool {
        match self.stage {
            Stage::GivenUp { settings } => {
                settings != pass.settings_hash || pass.attempt.mode == Mode::Retry
            }
            Stage::Failed => pass.attempt.takes_failed,
            Stage::Done => false,
            _ => true,
        }
    }

    /// Takes the commit a step further. It returns what came of that, unless there is no news.
    pub fn advance(
        &mut self,
        learner: &mut Learner<'_>,
        pass: &Pass<'_>,
    ) -> Result<Option<Outcome>> {
        let progress = match learner.progress(&self.oid, pass.attempt.now) {
            Ok(progress) => progress,
            Err(error) => {
                self.stage = Stage::Failed;
                return Ok(Some(Outcome::Failed(error)));
            }
        };
        let is_followed = pass.attempt.now.seconds_since(self.seen) < FOLLOW_SECONDS;
        let Some(progress) = progress else {
            return self.advance_without_session(learner, pass);
        };
        if let Stage::Written { replies } = self.stage {
            if progress.is_working && is_followed {
                return Ok(None);
            }
            return Ok(self.follow_up(replies, &progress, learner, pass));
        }
        // Without a model a note costs nothing, so it is written at once and again later.
        if progress.is_working && is_followed && learner.has_model() {
            let is_news = self.stage != Stage::Waiting;
            self.stage = Stage::Waiting;
            let why = "its agent is still at work, so its note is written later";
            return Ok(is_news.then_some(Outcome::Skipped(why)));
        }
        let outcome = learner.learn(&self.oid, pass.attempt.mode, pass.attempt.now)?;
        self.stage = stage_after(&outcome, &progress, pass);
        Ok(Some(outcome))
    }

    /// Writes the note again if a reply has come since. That is done once at most.
    fn follow_up(
        &mut self,
        replies: u64,
        progress: &SessionProgress,
        learner: &mut Learner<'_>,
        pass: &Pass<'_>,
    ) -> Option<Outcome> {
        if progress.replies != replies {
            self.stage = Stage::Done;
            let outcome = learner.learn(&self.oid, Mode::Rewrite, pass.attempt.now);
            return Some(outcome.unwrap_or_else(Outcome::Failed));
        }
        if !progress.may_grow || pass.attempt.now.seconds_since(self.seen) >= FOLLOW_SECONDS {
            self.stage = Stage::Done;
        }
        None
    }

    fn advance_without_session(
        &mut self,
        learner: &mut Learner<'_>,
        pass: &Pass<'_>,
    ) -> Result<Option<Outcome>> {
        let mut outcome = None;
        if !matches!(self.stage, Stage::Unlinked | Stage::Written { .. }) {
            // It may still get the note of a commit that it was rebased from.
            outcome = Some(learner.learn(&self.oid, pass.attempt.mode, pass.attempt.now)?);
        }
        let committed = pass.repository.commit(&self.oid)?.committed;
        let is_fresh = pass.attempt.now.seconds_since(committed).abs() < RECORDING_SECONDS;
        self.stage = match outcome {
            None | Some(Outcome::Skipped(_)) if is_fresh => Stage::Unlinked,
            _ => Stage::Done,
        };
        Ok(outcome)
    }

    /// Drops a commit that an amend, a rebase or a reset has taken from every branch.
    pub fn drop_if_gone(&mut self, repository: &Repository, tips: &[Oid]) -> Result<()> {
        let beyond_tips = repository.commits_since(std::slice::from_ref(&self.oid), tips)?;
        if !beyond_tips.is_empty() || repository.commit(&self.oid).is_err() {
            self.stage = Stage::Done;
        }
        Ok(())
    }
}

fn stage_after(outcome: &Outcome, progress: &SessionProgress, pass: &Pass<'_>) -> Stage {
    match outcome {
        Outcome::Written { .. } if progress.may_grow => Stage::Written {
            replies: progress.replies,
        },
        Outcome::Failed(_) => Stage::Failed,
        Outcome::GivenUp(_) | Outcome::GivenUpEarlier => Stage::GivenUp {
            settings: pass.settings_hash,
        },
        Outcome::Written { .. } | Outcome::Skipped(_) | Outcome::Preview(_) => Stage::Done,
    }
}
