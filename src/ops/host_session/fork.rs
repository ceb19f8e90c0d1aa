//! Giving a forked session a copy of its parent's job.
//!
//! Few events name the parent. Otherwise it is the session that the fork's transcript names or has
//! copied, or else the one that ran in the same terminal.

use std::cmp::Reverse;

use super::HostSession;
use crate::error::Result;
use crate::hook_state::PendingReply;
use crate::hosts::common::fork::Ancestry;
use crate::job::{Job, SessionId};
use crate::text::instructions;

/// Only the transcripts of so many of the latest jobs are compared with the fork's.
const MAX_COMPARED_JOBS: usize = 12;
/// A shorter prompt may well have been typed in two sessions.
const MIN_TELLING_BYTES: usize = 16;

impl<'a> HostSession<'a> {
    /// `previous` is the session that ran in the same terminal.
    pub(super) fn start_fork(&mut self, previous: Option<&SessionId>) -> Result<()> {
        if self.job()?.exists() {
            return Ok(());
        }
        if let Some(id) = self.forked_from {
            return self.inherit(&self.store.session_job(&SessionId::new(id)));
        }
        let ancestry = self.ancestry();
        let mut parent = None;
        if let Some(ancestry) = &ancestry {
            parent = self.parent_job(ancestry)?;
        }
        match parent.or_else(|| previous.map(|id| self.store.session_job(id))) {
            Some(parent) => self.inherit(&parent),
            None => {
                // Claude Code writes a fork's transcript only after its first prompt.
                self.state.awaits_parent = ancestry.is_none();
                Ok(())
            }
        }
    }

    /// Makes up for a start at which the fork's parent could not be known.
    pub fn inherit_if_awaited(&mut self) -> Result<()> {
        if !self.state.awaits_parent || self.worker.is_some() {
            return Ok(());
        }
        let Some(ancestry) = self.ancestry() else {
            return Ok(());
        };
        self.state.awaits_parent = false;
        if let Some(parent) = self.parent_job(&ancestry)? {
            self.inherit(&parent)?;
            self.state.queue_reply(None, PendingReply::WakeUp);
        }
        Ok(())
    }

    fn ancestry(&self) -> Option<Ancestry> {
        Ancestry::read(self.transcript?, self.id.as_str())
    }

    fn inherit(&self, parent: &Job<'_>) -> Result<()> {
        let own = self.job()?;
        if !parent.exists() || parent.name() == own.name() {
            return Ok(());
        }
        if !own.exists() {
            return own.create_as_fork_of(parent);
        }
        // A job only grows, and the parent's pins have to come before the fork's own.
        let copy = self.store.job(format!("{}-fork", own.name()).parse()?);
        copy.create_as_fork_of(parent)?;
        self.store.resume_in(&self.id, &copy, self.context.now)
    }

    fn parent_job(&self, ancestry: &Ancestry) -> Result<Option<Job<'a>>> {
        if let Some(id) = &ancestry.parent {
            return Ok(Some(self.store.session_job(&SessionId::new(id))));
        }
        let own = self.job_name()?;
        let mut jobs = self.store.jobs()?;
        jobs.retain(|job| *job.name() != own);
        jobs.truncate(MAX_COMPARED_JOBS);
        let mut best = None;
        let mut best_likeness = Likeness::default();
        for job in jobs {
            let likeness = Likeness::of(&job, ancestry);
            if likeness.is_any() && likeness > best_likeness {
                best_likeness = likeness;
                best = Some(job);
            }
        }
        Ok(best)
    }
}

/// How much of a fork's transcript a job accounts for. The fields count in this order.
#[derive(Default, PartialEq, PartialOrd)]
struct Likeness {
    records: usize,
    prompts: usize,
    /// A sibling has all that the parent has, and prompts of its own.
    other_prompts: Reverse<usize>,
}

impl Likeness {
    fn of(job: &Job<'_>, ancestry: &Ancestry) -> Self {
        let mut likeness = Self::default();
        if let Some(transcript) = job.progress().place.transcript {
            likeness.records = ancestry.records_shared_with(&transcript);
        }
        for prompt in job.typed_pin_texts().unwrap_or_default() {
            let is_telling = prompt.len() >= MIN_TELLING_BYTES && instructions::names_work(&prompt);
            if is_telling && ancestry.has_prompt(&prompt) {
                likeness.prompts += 1;
            } else if is_telling {
                likeness.other_prompts.0 += 1;
            }
        }
        likeness
    }

    fn is_any(&self) -> bool {
        self.records > 0 || self.prompts > 0
    }
}
