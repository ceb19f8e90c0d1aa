//! The order in which an event is acted on: each of its actions, then the reply.

use std::path::{Path, PathBuf};

use super::location::HookLocation;
use super::{journal_line, reply};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::hook_state::PendingReply;
use crate::hook_state::deliveries::Delivery;
use crate::hosts::Host;
use crate::hosts::common::call::Call;
use crate::hosts::common::event::{Event, HookAction};
use crate::hosts::common::prompt::OUR_OPENING;
use crate::hosts::common::{shell, tool};
use crate::job::TurnState;
use crate::leads::unasked::{self, UnaskedLead};
use crate::ops::host_session::{self, AgentFolders, HostSession, LeadFinder, WakeUp, auto_sync};
use crate::rule::Rule;
use crate::text::budget;
use crate::wake;

/// Only this much of a command is searched for files, so a huge script costs no more.
const MAX_SEARCHED_COMMAND_BYTES: usize = 4096;

/// A patch may touch thousands of files. Rules are looked up for only so many.
const MAX_TOUCHED_FILES: usize = 200;
/// The room for rules that are told by themselves, and for those that follow a wake-up.
const RULES_BYTES: usize = 7000;
const RULES_AFTER_WAKE_UP_BYTES: usize = 1500;

struct Handler<'a> {
    context: &'a Context<'a>,
    location: &'a HookLocation,
    host: &'static Host,
    event: &'a Event,
    session: HostSession<'a>,
    /// The leads that the event's actions have brought up so far.
    leads: Vec<UnaskedLead>,
    /// The files that its calls have read or changed.
    touched: Vec<PathBuf>,
}

/// Returns the reply. A step that fails is added to `failures`, and the others still run.
pub fn handle(
    context: &Context<'_>,
    location: &HookLocation,
    host: &'static Host,
    event: &Event,
    delivery: Delivery,
    failures: &mut Vec<Error>,
) -> Result<Vec<u8>> {
    if let Err(error) = host_session::move_from_former_store(context, event, &location.start) {
        failures.push(error);
    }
    let mut handler = Handler {
        context,
        location,
        host,
        event,
        session: HostSession::open(context, host, event, failures)?,
        leads: Vec::new(),
        touched: Vec::new(),
    };
    if handler.session.has_had(event, delivery) {
        handler.session.close(failures);
        return Ok(Vec::new());
    }
    if let Err(error) = handler.session.inherit_if_awaited() {
        failures.push(error);
    }
    for action in &event.actions {
        if let Err(error) = handler.act_on(action) {
            failures.push(error);
        }
    }
    // The session is saved even if no reply can be made.
    let reply = handler.reply(failures);
    handler.session.close(failures);
    reply
}

impl<'a> Handler<'a> {
    fn act_on(&mut self, action: &HookAction) -> Result<()> {
        match action {
            HookAction::SessionStarted { cause } => {
                self.session.start(*cause)?;
                self.session.record_place(self.location.top(), None)?;
            }
            HookAction::SessionEnded { cause } => {
                self.session.end(*cause)?;
                self.session.record_end(self.location.top())?;
            }
            HookAction::Prompt { text } => self.on_prompt(text)?,
            HookAction::UserInput { text } => {
                self.session.pin(text)?;
            }
            HookAction::AboutToCall { call } => self.before_call(call)?,
            HookAction::Called { call } => self.after_call(call)?,
            HookAction::Refused {
                call,
                feedback,
                plan,
            } => self.on_refusal(call, feedback.as_deref(), plan.as_deref())?,
            HookAction::MayHaveRewound {
                transcript,
                max_bytes,
                search,
            } => {
                // A transcript that cannot be read shows no rewind, and is no fault of ours.
                let rewound = search(transcript, *max_bytes).unwrap_or_default();
                self.session.withdraw_pins(&rewound)?;
            }
            HookAction::Compacted => {
                self.session.record_compaction();
                self.session.record_place(self.location.top(), None)?;
            }
            HookAction::MayHaveCompacted { transcript, search } => {
                self.session.record_any_compaction_in(transcript, *search);
            }
            HookAction::WorkerStarted => self.session.start_worker()?,
            HookAction::WorkerTaskFollows => self.session.await_worker_task(),
            HookAction::WorkerEnded { last_message } => {
                self.session.end_worker(last_message.as_deref())?;
            }
            HookAction::TurnEnded { message } => {
                self.session
                    .end_turn(message.as_deref(), self.location.top())?;
                // Fixes are read from transcripts, so without one there is nothing to index.
                let has_file = self.event.transcript.as_deref().is_some_and(Path::exists);
                if has_file || self.event.is_in_database {
                    host_session::background::index_fixes(self.context, &self.location.start)?;
                }
            }
            HookAction::TodosChanged { changes } => self.session.change_todos(changes)?,
            HookAction::PlanApproved { plan } => self.session.approve_plan(plan)?,
            HookAction::PromptScheduled { prompt } => self.session.schedule(prompt),
            HookAction::ScheduleListed { prompts } => self.session.update_schedule(prompts),
        }
        Ok(())
    }

    fn on_prompt(&mut self, text: &str) -> Result<()> {
        let is_from_user = self.session.pin_prompt(text)?;
        self.session
            .record_place(self.location.top(), Some(TurnState::Running))?;
        if !is_from_user {
            return Ok(());
        }
        // The leads are not wanted here, but finding them brings the worklog up to date. A tool
        // call's hook cannot do that, because it takes asking git which branches were merged.
        self.lead_finder()?.for_session_start()?;
        self.session.enter_terminal_if_unknown()
    }

    fn before_call(&mut self, call: &Call) -> Result<()> {
        if call.is_to_our_server() {
            return self.session.announce_call(call);
        }
        let has_edited = false;
        self.find_leads_on_files(call, has_edited)
    }

    fn after_call(&mut self, call: &Call) -> Result<()> {
        let journaled = self.journal_call(call);
        // The agent's shell may run in a sandbox that kept the command from the git folder.
        if call
            .command
            .as_ref()
            .is_some_and(|text| text.contains("ctxlog"))
        {
            self.context.store()?.catch_up_safety_copy();
        }
        // Others must hear of an edit even if the journal could not be written.
        let found_leads = self.find_leads_on_files(call, call.has_edited());
        journaled.and(found_leads)
    }

    fn journal_call(&mut self, call: &Call) -> Result<()> {
        let location = self.location;
        let is_new = self
            .session
            .journal_call(call, || journal_line::action(call, location))?;
        if !is_new {
            return Ok(());
        }
        let folders = AgentFolders {
            current: location.folders().current,
            top: location.top(),
        };
        if let Some(error) = call
            .outcome
            .as_ref()
            .and_then(|outcome| outcome.error.as_deref())
        {
            self.leads.extend(unasked::for_error(
                self.context,
                error,
                &self.event.session,
            )?);
        }
        self.session
            .record_outcome(call, || journal_line::command(call, location), folders)
    }

    fn on_refusal(
        &mut self,
        call: &Call,
        feedback: Option<&str>,
        plan: Option<&str>,
    ) -> Result<()> {
        let is_new = self
            .session
            .journal_call(call, || journal_line::action(call, self.location))?;
        // A call that was journaled before has run, and only printed what looks like a rejection.
        if is_new && let Some(feedback) = feedback {
            self.session.pin_feedback(feedback, plan)?;
        }
        let has_edited = false;
        self.find_leads_on_files(call, has_edited)
    }

    fn find_leads_on_files(&mut self, call: &Call, has_edited: bool) -> Result<()> {
        let files = files_of(call, self.location);
        self.touched
            .extend(files.iter().take(MAX_TOUCHED_FILES).cloned());
        // A glob names no one file, but still lies in a folder that a rule may be about.
        for glob in shell::read_files(call.script())
            .iter()
            .filter(|word| word.contains('*'))
        {
            self.touched.push(self.location.absolute(glob));
        }
        for written in shell::written_files(call.script())
            .iter()
            .take(MAX_TOUCHED_FILES)
        {
            self.touched
                .push(self.location.absolute(&written.to_string_lossy()));
        }
        if files.is_empty() {
            return Ok(());
        }
        self.lead_finder()?
            .for_files(&files, has_edited, &mut self.leads)
    }

    fn lead_finder(&self) -> Result<LeadFinder<'a>> {
        let job = self.session.bound_job_name();
        LeadFinder::new(
            self.context,
            self.location.folders(),
            &job,
            self.session.worker(),
        )
    }

    fn reply(&mut self, failures: &mut Vec<Error>) -> Result<Vec<u8>> {
        if !self.event.reply_reaches_model {
            return Ok(Vec::new());
        }
        let pending = self.session.take_pending_reply();
        let mut lead_bytes = unasked::FILE_BYTES;
        // The session's own agent starts afresh, so it gets what any new session should know.
        if pending.is_some() && self.session.worker().is_none() {
            lead_bytes = unasked::START_BYTES;
            match self.lead_finder()?.for_session_start() {
                Ok(leads) => self.leads.extend(leads),
                Err(error) => failures.push(error),
            }
        }
        if let Err(error) = self
            .session
            .keep_new_leads(&mut self.leads, |lead| &lead.key)
        {
            failures.push(error);
        }
        let mut rules = Vec::new();
        if pending.is_some() || self.event.has_prompt() || !self.touched.is_empty() {
            match self
                .session
                .take_untold_rules(|| self.touched_in_worktree())
            {
                Ok(untold) => rules = untold,
                Err(error) => failures.push(error),
            }
        }
        if pending.is_none()
            && self.leads.is_empty()
            && rules.is_empty()
            && self.session.notice().is_empty()
        {
            return Ok(Vec::new());
        }
        self.encode_reply(pending, &rules, lead_bytes)
    }

    fn touched_in_worktree(&self) -> Vec<String> {
        let paths = self.touched.iter();
        paths
            .filter_map(|path| self.location.in_worktree(path))
            .collect()
    }

    fn encode_reply(
        &self,
        pending: Option<PendingReply>,
        rules: &[Rule],
        lead_bytes: usize,
    ) -> Result<Vec<u8>> {
        let store = self.location.store_for_agent(self.context.env)?;
        let job = store.job(self.session.job_name()?);
        let mut reply = reply::Reply {
            host: self.host,
            event_name: &self.event.name,
            leads: unasked::page(&self.leads, lead_bytes, &store),
        };
        if self.event.starts_session()
            && let Some(reminder) = auto_sync::reminder(&store, self.context.now)
        {
            reply.leads.insert_str(0, &reminder);
        }
        let mut rules: Vec<&Rule> = rules.iter().collect();
        if pending == Some(PendingReply::WakeUp)
            && let Some(wake_up) =
                WakeUp::read(&job, self.host, self.session.worker(), reply::MAX_BYTES)?
        {
            // The wake-up has the others.
            rules.retain(|rule| !rule.paths.is_empty());
            let after = wake::rules::text(&rules, RULES_AFTER_WAKE_UP_BYTES, &store);
            return reply.with_fitted(reply::MAX_BYTES, |room| Ok(wake_up.text(room)? + &after));
        }
        let mut opening = String::new();
        if pending == Some(PendingReply::Greeting) {
            opening = host_session::greeting(&store, &job, self.host, self.context.now)?;
        }
        let notice = self.session.notice();
        if opening.is_empty() && (!rules.is_empty() || !notice.is_empty()) {
            opening = format!("{OUR_OPENING}{}", job.name());
        }
        reply.with_fitted(RULES_BYTES, |room| {
            Ok(opening.clone() + notice + &wake::rules::text(&rules, room, &store))
        })
    }
}

/// The absolute paths of the files that a call reads or edits.
fn files_of(call: &Call, location: &HookLocation) -> Vec<PathBuf> {
    if let Some(command) = &call.command {
        let words = shell::read_files(&budget::cut(command, MAX_SEARCHED_COMMAND_BYTES));
        let paths = words.iter().map(|word| location.absolute(word));
        return paths.filter(|path| path.is_file()).collect();
    }
    // The path of any other tool, such as a search, is not what the agent works on.
    if call.edits || tool::reads_files(&call.tool) {
        return call
            .paths
            .iter()
            .map(|path| location.absolute(path))
            .collect();
    }
    Vec::new()
}
