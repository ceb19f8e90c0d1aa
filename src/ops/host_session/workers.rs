//! A session's subagents: their starts and ends, and the sessions of their own that some have.

use super::HostSession;
use crate::error::Result;
use crate::hook_state::{HookState, ParentSession, PendingReply, open_workers};
use crate::hosts::common::event::Event;
use crate::hosts::common::host::WorkerSessions;
use crate::job::{Action, Report, SessionId};
use crate::store::state::StateFile;

impl HostSession<'_> {
    pub fn start_worker(&mut self) -> Result<()> {
        let Some(worker) = self.worker.clone() else {
            return Ok(());
        };
        self.state.queue_reply(Some(&worker), PendingReply::WakeUp);
        self.job()?.start_worker(&worker.to_string(), &self.id)?;
        let workers_session = SessionId::new(&worker.id);
        let parent = ParentSession {
            id: self.id.as_str().to_owned(),
            worker,
        };
        match self.host.hooks.worker_sessions {
            // The worker's later events may not name its parent, so the link is left in their way.
            WorkerSessions::Announced if workers_session != self.id => {
                link(self.store.state(&workers_session.state_file())?, parent)
            }
            WorkerSessions::Unannounced => open_workers::open(self.store, parent, self.context.now),
            WorkerSessions::Announced | WorkerSessions::Shared => Ok(()),
        }
    }

    /// The event names the worker that has started, but its task will name none.
    pub fn await_worker_task(&mut self) {
        if let Some(worker) = &self.worker {
            self.state.await_task(worker);
        }
    }

    pub fn end_worker(&mut self, last_message: Option<&str>) -> Result<()> {
        let Some(worker) = self.worker.clone() else {
            return Ok(());
        };
        self.state.forget_worker(&worker);
        let name = worker.to_string();
        let job = self.job()?;
        let was_running = job.stop_worker(&name);
        let is_new = self.record_once(&format!("{name} ended {:?}", self.event_id));
        // Two workers without ids end in events that look alike, but each was running.
        if is_new || matches!(was_running, Ok(true)) {
            job.add_observed_action(&Action {
                text: format!("subagent {} finished", name.trim_end()).into(),
                ..Action::default()
            })?;
            if let Some(report) =
                Report::new(&name, last_message.unwrap_or_default(), job.actions()?)
            {
                job.add_reports([report])?;
            }
        }
        if self.adopts_workers() {
            open_workers::close(self.store, &self.id, &worker)?;
        }
        was_running?;
        Ok(())
    }

    pub(super) fn stop_all_workers(&self) -> Result<()> {
        self.job()?.stop_workers_of(&self.id)?;
        if self.adopts_workers() {
            open_workers::close_all(self.store, &self.id)?;
        }
        Ok(())
    }

    /// Where the host leaves it to us, decides from an event whether the session is a subagent's.
    pub(super) fn revise_parent(&mut self, event: &Event) -> Result<()> {
        if !self.adopts_workers() {
            return Ok(());
        }
        // Only a user's own session starts or gets prompts.
        if event.starts_session() || event.has_prompt() {
            return self.undo_adoption();
        }
        let is_known = self.state.host.is_some() || self.state.parent.is_some();
        if is_known {
            return Ok(());
        }
        self.state.parent = open_workers::adopt(self.store, &self.id, self.context.now)?;
        let Some(parent) = &self.state.parent else {
            return Ok(());
        };
        // Commands in the subagent's shell know only its own id.
        let job_name = self.store.session_job_name(&SessionId::new(&parent.id));
        self.store.bind(&self.id, &job_name)
    }

    /// A chat that was under way when hooks were installed may have been taken for a subagent.
    fn undo_adoption(&mut self) -> Result<()> {
        let Some(parent) = &self.state.parent else {
            return Ok(());
        };
        let was_named_by_host = SessionId::new(&parent.worker.id) == self.id;
        if was_named_by_host {
            return Ok(());
        }
        self.state.parent = None;
        self.store.unbind(&self.id)
    }

    fn adopts_workers(&self) -> bool {
        self.host.hooks.worker_sessions == WorkerSessions::Unannounced
    }
}

/// Saves the state of a subagent's own session, which holds nothing but the way to its parent.
pub(super) fn link(mut file: StateFile<HookState>, parent: ParentSession) -> Result<()> {
    file.value.parent = Some(parent);
    file.save()
}
