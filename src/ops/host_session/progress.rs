//! What a session's events say about the state of its work.

use std::path::Path;
use std::time::{Duration, Instant};

use super::HostSession;
use crate::error::Result;
use crate::git::{Head, Repository};
use crate::hosts::common::call::{Call, Outcome};
use crate::hosts::common::shell;
use crate::hosts::common::todo::TodoChange;
use crate::job::{Failure, Job, Place, Plan, TurnState};

/// So many digits tell commits apart even in a large repository.
const SHORT_ID_DIGITS: usize = 9;

/// Hosts give the hook of a session's end little time.
const GIT_TIME_AT_END: Duration = Duration::from_millis(400);
const MAX_LEFT_PATHS: usize = 200;

/// Where an event's agent works.
#[derive(Clone, Copy)]
pub struct AgentFolders<'a> {
    pub current: &'a Path,
    /// The top of its worktree.
    pub top: &'a Path,
}

impl HostSession<'_> {
    /// The session's job, unless the event is a subagent's or the job has nothing in it.
    fn own_job(&self) -> Result<Option<Job<'_>>> {
        let job = self.job()?;
        Ok((self.worker.is_none() && job.exists()).then_some(job))
    }

    /// Records where the session runs, and that its agent is at work or has stopped.
    pub fn record_place(&self, top: &Path, turn: Option<TurnState>) -> Result<()> {
        let Some(job) = self.own_job()? else {
            return Ok(());
        };
        let known = job.progress().place;
        let mut place = Place {
            host: Some(self.host.name.to_owned()),
            folder: Some(top.to_owned()),
            branch: branch_at(top),
            transcript: self.transcript.map(Path::to_owned),
        };
        // Some hosts name the transcript only in some events.
        if place.transcript.is_none() && place.host == known.host {
            place.transcript.clone_from(&known.transcript);
        }
        // The last words of the session that had the job before would otherwise be out of reach.
        if place.transcript != known.transcript {
            job.close_open_turn()?;
        }
        job.update_progress(|progress| {
            progress.place = place;
            progress.left_uncommitted = None;
            progress.turn = turn.unwrap_or(progress.turn);
        })
    }

    pub fn end_turn(&self, message: Option<&str>, top: &Path) -> Result<()> {
        let Some(job) = self.own_job()? else {
            return Ok(());
        };
        let Some(message) = message else {
            return self.record_place(top, Some(TurnState::EndedUnheard));
        };
        self.record_place(top, Some(TurnState::Ended))?;
        job.set_statement(message)
    }

    /// Records which files the session leaves uncommitted. Later ones need no warning of the others.
    pub fn record_end(&self, top: &Path) -> Result<()> {
        let Some(job) = self.own_job()? else {
            return Ok(());
        };
        // The host may remove its transcript before anyone resumes the job.
        if job.progress().turn == TurnState::EndedUnheard {
            job.close_open_turn()?;
        }
        if let Some(repository) = Repository::worktree_at(top)
            && job.actions()? > 0
            && let Ok(changed) = repository.changed_paths(Instant::now() + GIT_TIME_AT_END)
            && changed.len() <= MAX_LEFT_PATHS
        {
            let paths = changed.into_iter().map(|change| change.path).collect();
            job.update_progress(|progress| progress.left_uncommitted = Some(paths))?;
        }
        Ok(())
    }

    pub fn approve_plan(&self, plan: &str) -> Result<()> {
        match self.own_job()? {
            Some(job) => job.set_plan(Plan::new(plan, job.actions()?)),
            None => Ok(()),
        }
    }

    pub fn change_todos(&self, changes: &[TodoChange]) -> Result<()> {
        match self.own_job()? {
            Some(job) => job.change_todos(changes),
            None => Ok(()),
        }
    }

    /// Records what a command that has just been journaled as `shown` has committed, broken or
    /// mended.
    pub fn record_outcome(
        &self,
        call: &Call,
        shown: impl FnOnce() -> String,
        folders: AgentFolders<'_>,
    ) -> Result<()> {
        let Some(outcome) = &call.outcome else {
            return Ok(());
        };
        let job = self.job()?;
        if shell::makes_commits(call.script()) {
            self.record_commits(&job, call, outcome, folders.top)?;
        }
        let is_check = !shell::checks(call.script()).is_empty();
        let cwd = folders
            .current
            .join(call.workdir.as_deref().unwrap_or_default());
        let Some(error) = &outcome.error else {
            // Most commands pass while nothing is failing, and then take no lock.
            if !outcome.has_passed || !job.progress().has_failures() {
                return Ok(());
            }
            let runs = shell::runs(call.script(), &cwd);
            return job.update_progress(|progress| progress.forget_failures_of(&runs));
        };
        // A subagent's own mishaps are its own affair, but a failing test is everyone's.
        if self.worker.is_some() && !is_check {
            return Ok(());
        }
        let failure = Failure {
            command: shown(),
            error: error.clone(),
            action: job.actions()?,
            is_check,
            runs: shell::runs(call.script(), &cwd),
        };
        job.update_progress(|progress| progress.add_failure(failure))
    }

    fn record_commits(
        &self,
        job: &Job<'_>,
        call: &Call,
        outcome: &Outcome,
        top: &Path,
    ) -> Result<()> {
        // A commit that was made quietly, or whose report a pipe has cut off, is in the reflog.
        let mut quiet = Vec::new();
        if outcome.commits.is_empty()
            && let Some(repository) = Repository::worktree_at(top)
        {
            quiet = repository.commits_made_since(self.state.last_fired);
            // Others may have committed meanwhile, so only the last ones with its message count.
            quiet.retain(|commit| shell::may_have_subject(call.script(), &commit.subject));
            quiet.drain(
                ..quiet
                    .len()
                    .saturating_sub(shell::commit_count(call.script())),
            );
        }
        if outcome.commits.is_empty() && quiet.is_empty() {
            return Ok(());
        }
        let action = job.actions()?;
        job.update_progress(|progress| {
            if call.script().contains("--amend") {
                progress.commits.pop();
            }
            for commit in &outcome.commits {
                progress.add_commit(&commit.id, &commit.subject);
            }
            for commit in &quiet {
                progress.add_commit(&commit.id.as_str()[..SHORT_ID_DIGITS], &commit.subject);
            }
            progress.last_commit_action = action;
        })
    }
}

fn branch_at(top: &Path) -> Option<String> {
    match Repository::worktree_at(top)?.head().ok()? {
        Head::Branch(name) => Some(name),
        Head::Detached => None,
    }
}
