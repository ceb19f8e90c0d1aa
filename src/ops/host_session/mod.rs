//! What the events of a host's session do to the store: pinning, journaling, keeping track of
//! workers, binding the session to a job, and waking whoever has lost their context.
//!
//! A session's hooks take turns under the lock of its state, so two deliveries of one event cannot
//! both be recorded. If that lock is stuck, the event is recorded all the same.

pub mod auto_sync;
pub mod background;
mod fork;
mod leads;
mod progress;
mod rules;
mod upkeep;
mod wake_up;
mod workers;

use std::ffi::OsStr;
use std::mem;
use std::path::Path;

pub use self::leads::{LeadFinder, SessionFolders};
pub use self::progress::AgentFolders;
pub use self::wake_up::{WakeUp, greeting};
use super::hand_off;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::hook_state::deliveries::{Deliveries, Delivery};
use crate::hook_state::{HookState, PendingReply, SleepState, terminal};
use crate::hosts::common::call::Call;
use crate::hosts::common::event::{
    CompactionSearch, EndCause, Event, RewoundPrompt, StartCause, Worker,
};
use crate::hosts::common::shell::Resumption;
use crate::hosts::common::{prompt, shell};
use crate::hosts::{Host, HostId};
use crate::job::{Action, Job, JobName, SessionId};
use crate::store::state::{RecentKeys, StateFile};
use crate::store::{STORE_DIR, Store};
use crate::text;

/// A host's session, held for the length of one event. [`Self::close`] saves what it has learnt.
pub struct HostSession<'a> {
    context: &'a Context<'a>,
    store: &'a Store,
    host: &'static Host,
    event_id: Option<&'a str>,
    transcript: Option<&'a Path>,
    forked_from: Option<&'a str>,
    /// For a subagent with a session of its own, this is the parent's id.
    id: SessionId,
    /// The subagent that the event happened in.
    worker: Option<Worker>,
    state: HookState,
    /// It is `None` if the lock is stuck.
    state_file: Option<StateFile<HookState>>,
    /// The events that have been recorded, once they are needed.
    recorded: Option<RecentKeys>,
    notice: String,
}

impl<'a> HostSession<'a> {
    /// Locks the event's session. A stuck lock is added to `failures`, and the work goes on.
    pub fn open(
        context: &'a Context<'a>,
        host: &'static Host,
        event: &'a Event,
        failures: &mut Vec<Error>,
    ) -> Result<Self> {
        let mut session = Self {
            context,
            store: context.store()?,
            host,
            event_id: event.id.as_deref(),
            transcript: event.transcript.as_deref(),
            forked_from: event.forked_from.as_deref(),
            id: SessionId::new(&event.session),
            worker: event.worker.clone(),
            state: HookState::default(),
            state_file: None,
            recorded: None,
            notice: String::new(),
        };
        match session.lock_own_or_parents_state(event, failures) {
            Ok(file) => session.state_file = Some(file),
            Err(error) => failures.push(error),
        }
        if let Err(error) = session.restore_job() {
            failures.push(error);
        }
        Ok(session)
    }

    /// Brings the session's job back, if a `git clean -x` has removed it.
    fn restore_job(&self) -> Result<()> {
        self.store.restore_session(&self.id)?;
        match self.job_name() {
            Ok(name) => self.store.restore_running_job(&name),
            // Each step that needs the job reports a name that no job can have.
            Err(_) => Ok(()),
        }
    }

    /// A subagent may have a session of its own, but what it does belongs to its parent's.
    fn lock_own_or_parents_state(
        &mut self,
        event: &Event,
        failures: &mut Vec<Error>,
    ) -> Result<StateFile<HookState>> {
        let own_file = self.lock_state();
        let had_parent = self.state.parent.is_some();
        if let Err(error) = self.revise_parent(event) {
            failures.push(error);
        }
        let Some(parent) = self.state.parent.take() else {
            return own_file;
        };
        self.worker.get_or_insert(parent.worker.clone());
        let parent_id = SessionId::new(&parent.id);
        if parent_id == self.id {
            return own_file;
        }
        // Only one session's lock is held here, because the parent's hook takes the child's too.
        if had_parent {
            drop(own_file);
        } else if let Err(error) = own_file.and_then(|file| workers::link(file, parent)) {
            failures.push(error);
        }
        self.id = parent_id;
        let parents_file = self.lock_state();
        // Only one link is followed, so no circle of sessions can hold up a hook.
        self.state.parent = None;
        parents_file
    }

    /// Loads the state, even if its lock cannot be had.
    fn lock_state(&mut self) -> Result<StateFile<HookState>> {
        let path = self.id.state_file();
        let mut file = self.store.state::<HookState>(&path);
        self.state = match &mut file {
            Ok(file) => mem::take(&mut file.value),
            Err(_) => self.store.read_state(&path).unwrap_or_default(),
        };
        file
    }

    /// Saves the session's state and unlocks it. What cannot be saved is added to `failures`.
    pub fn close(mut self, failures: &mut Vec<Error>) {
        if let Some(recorded) = self.recorded
            && let Err(error) = recorded.save()
        {
            failures.push(error);
        }
        self.state.host = Some(HostId::of(self.host));
        self.state.last_fired = self.context.now;
        let Some(mut file) = self.state_file else {
            // The failure to lock has been recorded, and a second would add nothing to it.
            let _ = self.store.force_state(&self.id.state_file(), &self.state);
            return;
        };
        file.value = self.state;
        if let Err(error) = file.save() {
            failures.push(error);
        }
    }

    /// Whether the event has come already, as it has if our hooks are registered in two places.
    pub fn has_had(&mut self, event: &Event, delivery: Delivery) -> bool {
        let starts_session = event.starts_session();
        self.state.deliveries.receive(delivery, starts_session)
    }

    pub fn worker(&self) -> Option<&Worker> {
        self.worker.as_ref()
    }

    /// The job that the session is bound to, whatever `CTXLOG_JOB` says.
    pub fn bound_job_name(&self) -> JobName {
        self.store.session_job_name(&self.id)
    }

    /// The job that the session writes to.
    pub fn job_name(&self) -> Result<JobName> {
        match self.context.env.job().and_then(OsStr::to_str) {
            Some(name) => name.parse(),
            None => Ok(self.bound_job_name()),
        }
    }

    fn job(&self) -> Result<Job<'a>> {
        Ok(self.store.job(self.job_name()?))
    }

    pub fn start(&mut self, cause: StartCause) -> Result<()> {
        // The agent gets its reply even if the terminal cannot be recorded, so this error waits.
        let entered = self.start_in_terminal(cause);
        let job = self.job()?;
        let reply = if job.exists() || job.lost_pin_count() > 0 {
            PendingReply::WakeUp
        } else {
            PendingReply::Greeting
        };
        self.state.queue_reply(self.worker.as_ref(), reply);
        // Workers that are still listed died with the session's last process.
        let stopped = self.stop_all_workers();
        let kept_up = self.keep_up_store();
        entered.and(stopped).and(kept_up)
    }

    fn start_in_terminal(&mut self, cause: StartCause) -> Result<()> {
        let previous_id = self.enter_terminal()?;
        if cause == StartCause::Fork {
            return self.start_fork(previous_id.as_ref());
        }
        let Some(previous_id) = previous_id else {
            return Ok(());
        };
        if cause != StartCause::Clear {
            return Ok(());
        }
        let previous: HookState = self.store.read_state(&previous_id.state_file())?;
        // Scheduled prompts outlive a clear. The job does so only after a sleep.
        self.state.scheduled = previous.scheduled;
        if previous.sleep == SleepState::Working {
            return Ok(());
        }
        let job_name = self.store.session_job_name(&previous_id);
        self.store.bind(&self.id, &job_name)
    }

    /// Records the session as the one in its terminal, and returns any other that was there.
    fn enter_terminal(&mut self) -> Result<Option<SessionId>> {
        self.state.terminal = terminal::name(self.host, self.context.env);
        match &self.state.terminal {
            Some(name) => terminal::enter(self.store, name, &self.id),
            None => Ok(None),
        }
    }

    /// Makes up for a missed start, as when hooks were installed after the session began.
    pub fn enter_terminal_if_unknown(&mut self) -> Result<()> {
        if self.state.terminal.is_none() {
            self.enter_terminal()?;
        }
        Ok(())
    }

    pub fn end(&mut self, cause: EndCause) -> Result<()> {
        // The session may be resumed with other hooks than it had. A second end does no harm.
        self.state.deliveries = Deliveries::default();
        match cause {
            EndCause::Exit => self.stop_all_workers(),
            // The start that follows looks in the terminal for the session that came before it.
            EndCause::Clear => {
                self.enter_terminal()?;
                Ok(())
            }
        }
    }

    /// Pins the part of a prompt that the user typed, and says whether it has one.
    pub fn pin_prompt(&mut self, text: &str) -> Result<bool> {
        // A model wrote both a worker's task and a scheduled prompt.
        if self.worker.is_some() || self.state.receive_from_model(text) {
            return Ok(false);
        }
        let Some(typed) = prompt::typed(text) else {
            return Ok(false);
        };
        if self.state.sleep == SleepState::Slept {
            self.state.sleep = SleepState::PromptedAfterSleep;
        }
        let pin = self.pin(typed)?;
        if let Some(number) = pin {
            self.job()?.record_reply(number, typed)?;
        }
        self.add_typed_rule(typed, pin)?;
        Ok(true)
    }

    /// Pins what the user typed when rejecting a call, which may have proposed a plan.
    pub fn pin_feedback(&mut self, feedback: &str, plan: Option<&str>) -> Result<()> {
        if let Some(number) = self.pin(feedback)?
            && let Some(plan) = plan
        {
            self.job()?.record_question(number, feedback, plan)?;
        }
        Ok(())
    }

    /// Pins the user's words, unless this is a second delivery of them, and returns the new number.
    ///
    /// Only the last pin counts as a repeat: of "tabs", "spaces", "tabs" in one turn, the third
    /// must win.
    pub fn pin(&mut self, text: &str) -> Result<Option<u64>> {
        let job = self.job()?;
        // Without an id, the same words count as new once the agent has done something.
        let moment = match self.event_id {
            Some(id) => id.to_owned(),
            // A journal that cannot be read must not cost the pin.
            None => job.actions().unwrap_or_default().to_string(),
        };
        let key = text::short_hash(format!("{} {moment} {text}", job.name()).as_bytes());
        if self.state.last_pin == Some(key) {
            return Ok(None);
        }
        let number = job.pin_typed(text, self.context.now)?;
        self.state.last_pin = Some(key);
        Ok(number)
    }

    pub fn schedule(&mut self, prompt: &str) {
        self.state.schedule(prompt);
    }

    pub fn update_schedule(&mut self, prompts: &[String]) {
        self.state.update_schedule(prompts);
    }

    /// Lets our MCP server know that the call which is about to reach it comes from this session.
    pub fn announce_call(&mut self, call: &Call) -> Result<()> {
        // Without the call's id, the server takes the session that is in its terminal.
        if self.host.mcp.call_key.is_none() {
            self.enter_terminal()?;
        }
        match &call.id {
            Some(call_id) => terminal::announce_call(self.store, call_id, &self.id),
            None => Ok(()),
        }
    }

    /// Takes the pins of the prompts that the user has rewound out of force.
    pub fn withdraw_pins(&self, rewound: &[RewoundPrompt]) -> Result<()> {
        for prompt in rewound {
            self.job()?.withdraw_prompt(&prompt.id, &prompt.text)?;
        }
        Ok(())
    }

    /// Adds a call to the journal as `describe` words it, and says whether it was new rather than a
    /// second delivery.
    pub fn journal_call(
        &mut self,
        call: &Call,
        describe: impl FnOnce() -> Action<'static>,
    ) -> Result<bool> {
        self.state.stop_awaiting_tasks();
        let worker = self.worker.as_ref().map(Worker::to_string);
        if call.id.is_some() && !self.record_once(&format!("{} {worker:?}", call.identity())) {
            return Ok(false);
        }
        if worker.is_none() {
            if self.state.sleep == SleepState::PromptedAfterSleep {
                self.state.sleep = SleepState::Working;
            }
            self.bind_to_resumed_job(call)?;
        }
        let job = self.job()?;
        self.record_named_shards(call, &job);
        job.add_observed_action(&Action {
            worker: worker.map(Into::into),
            ..describe()
        })?;
        Ok(true)
    }

    /// A host that gives its shell no session id leaves `jobs resume` unable to bind the session,
    /// so the hook does that when it sees the command.
    fn bind_to_resumed_job(&self, call: &Call) -> Result<()> {
        if self.host.names_session {
            return Ok(());
        }
        let job = match call.resumed_job() {
            Some(Resumption::Named(name)) => hand_off::job_for_name(self.store, &name),
            Some(Resumption::Latest) => hand_off::latest_job(self.store, &[self.id.own_job()])?,
            None => None,
        };
        match job {
            Some(job) => self.store.resume_in(&self.id, &job, self.context.now),
            None => Ok(()),
        }
    }

    /// A command records by itself that the session has used its shard, but only if it is given the
    /// session's id, which some hosts and sandboxes do not do.
    fn record_named_shards(&self, call: &Call, job: &Job<'_>) {
        for name in shell::named_shards(call.command.as_deref().unwrap_or_default()) {
            // Only a later wake-up would miss this, and the journal's line matters more.
            if let Ok(name) = name.parse() {
                let _ = self.store.add_used_shard(job.name(), &name);
            }
        }
    }

    /// Marks something as recorded, and says whether it is new. Where that cannot be known, twice
    /// is better than never.
    fn record_once(&mut self, identity: &str) -> bool {
        if self.recorded.is_none() {
            self.recorded = self.store.recent_keys(&self.id.events_file()).ok();
        }
        match &mut self.recorded {
            Some(recorded) => recorded.insert(text::short_hash(identity.as_bytes())),
            None => true,
        }
    }

    pub fn record_compaction(&mut self) {
        self.state.record_compaction(self.worker.as_ref());
    }

    pub fn record_any_compaction_in(&mut self, transcript: &Path, search: CompactionSearch) {
        if self.state.search_for_compaction(transcript, search) {
            self.record_compaction();
        }
    }

    pub fn take_pending_reply(&mut self) -> Option<PendingReply> {
        self.state.take_pending_reply(self.worker.as_ref())
    }

    /// Drops the leads that this agent has had since it last lost its context, and marks the rest
    /// as had.
    pub fn keep_new_leads<Lead>(
        &self,
        leads: &mut Vec<Lead>,
        key_of: impl Fn(&Lead) -> &str,
    ) -> Result<()> {
        if leads.is_empty() {
            return Ok(());
        }
        let mut shown = self.store.recent_keys(&self.id.shown_leads_file())?;
        let context_name = self.state.context_name(self.worker.as_ref());
        for lead in mem::take(leads) {
            let key = format!("{context_name} {}", key_of(&lead));
            if shown.insert(text::short_hash(key.as_bytes())) {
                leads.push(lead);
            }
        }
        shown.save()
    }
}

/// Moves a session's job into the store around `start`, if a `git init` has put another store there
/// than the one that served the session so far.
pub fn move_from_former_store(context: &Context<'_>, event: &Event, start: &Path) -> Result<()> {
    let store = context.store()?;
    let id = SessionId::new(&event.session);
    if !store.is_found() || store.is_hooked(&id) {
        return Ok(());
    }
    let above = start.ancestors().map(|dir| dir.join(STORE_DIR));
    for dir in above.chain(store.rival_stores()) {
        if let Ok(former) = Store::at(dir)
            && former.is_hooked(&id)
        {
            return store.take_over(&id, &former, context.now);
        }
    }
    Ok(())
}
