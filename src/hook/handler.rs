//! Acting on an event: pinning, journaling, and waking whoever has lost their context.
//!
//! A session's hooks take turns under the lock of its state, so two deliveries of one event cannot both be
//! recorded. If that lock is stuck, the event is recorded all the same.

use super::leads::{self, LeadFinder, UnaskedLead};
use super::location::HookLocation;
use super::reply;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hook_state::{Owed, Rest, Session, terminal};
use crate::hosts::common::call::Call;
use crate::hosts::common::event::{Event, Fact, Start, Worker};
use crate::hosts::common::prompt;
use crate::job::{Action, Job, JobName, SessionId};
use crate::store::state::{RecentKeys, StateFile};
use crate::text;
use crate::text::time::Timestamp;

struct Handler<'a> {
    event: &'a Event,
    place: &'a HookLocation,
    env: &'a Env,
    now: Timestamp,
    id: SessionId,
    worker: Option<Worker>,
    session: Session,
    seen: Option<RecentKeys>,
    leads: Vec<UnaskedLead>,
}

/// Returns the reply. A step that fails is added to `failures`, and the others still run.
pub fn handle(
    event: &Event,
    place: &HookLocation,
    env: &Env,
    now: Timestamp,
    failures: &mut Vec<Error>,
) -> Result<Vec<u8>> {
    let (id, worker) = (event.session.clone(), event.worker.clone());
    failures.extend(
        place
            .former_store(&id)
            .and_then(|former| place.store.take_over(&id, &former, now).err()),
    );
    let (session, leads) = (Session::default(), Vec::new());
    let mut handler = Handler {
        event,
        place,
        env,
        now,
        id,
        worker,
        session,
        seen: None,
        leads,
    };
    let file = handler
        .lock_session()
        .map_err(|error| failures.push(error))
        .ok();
    failures.extend(
        event
            .facts
            .iter()
            .filter_map(|fact| handler.act_on(fact).err()),
    );
    let reply = handler.reply(failures);

    let Handler {
        mut session,
        seen,
        id,
        ..
    } = handler;
    failures.extend(seen.and_then(|seen| seen.save().err()));
    (session.host, session.last) = (Some(event.host.id), now);
    if let Some(mut file) = file {
        file.value = session;
        failures.extend(file.save().err());
    } else {
        let _ = place.store.force_state(&id.state_file(), &session);
    }
    reply
}

impl<'a> Handler<'a> {
    /// Loads the session's state, or that of its parent if it is a subagent's own session.
    fn lock_session(&mut self) -> Result<StateFile<Session>> {
        let store = &self.place.store;
        loop {
            let mut file = store.state::<Session>(&self.id.state_file());
            self.session = match &mut file {
                Ok(file) => std::mem::take(&mut file.value),
                Err(_) => store.read_state(&self.id.state_file()).unwrap_or_default(),
            };
            let is_own = self.id == self.event.session;
            let Some((parent, worker)) = self.session.parent.take().filter(|_| is_own) else {
                return file;
            };
            self.id = SessionId::new(&parent);
            self.worker.get_or_insert(worker);
            if self.id == self.event.session {
                return file;
            }
        }
    }

    fn job_name(&self) -> Result<JobName> {
        match self.env.job().and_then(std::ffi::OsStr::to_str) {
            Some(name) => name.parse(),
            None => Ok(self.place.store.session_job_name(&self.id)),
        }
    }

    fn job(&self) -> Result<Job<'a>> {
        Ok(self.place.store.job(self.job_name()?))
    }

    fn act_on(&mut self, fact: &Fact) -> Result<()> {
        match fact {
            Fact::Started(start) => return self.start(*start),
            Fact::Ended { by_clear: true } => return self.enter_window().map(drop),
            Fact::Ended { by_clear: false } => return self.job()?.stop_workers_of(&self.id),
            Fact::Prompt(text) => return self.prompt(text),
            Fact::Told(text) => return self.pin(text),
            Fact::AboutToCall(call) if call.is_to_our_server() => {
                return terminal::announce_call(&self.place.store, call, &self.id);
            }
            Fact::AboutToCall(call) => return self.look_at_files(call, false),
            Fact::Called(call) => {
                return self
                    .journal(call)
                    .and(self.look_at_files(call, call.has_edited()));
            }
            Fact::WorkerStarted => return self.start_worker(),
            Fact::WorkerEnded => return self.end_worker(),
            Fact::MayHaveCompacted(transcript) if !self.session.finds_compaction(transcript) => {}
            Fact::Compacted | Fact::MayHaveCompacted(_) => {
                self.session.compacted(self.worker.as_ref())
            }
            Fact::Scheduled(prompt) => self.session.schedule(prompt),
            Fact::StillScheduled(prompts) => self.session.keep_scheduled(prompts),
        }
        Ok(())
    }

    fn start(&mut self, start: Start) -> Result<()> {
        let entered = self
            .enter_window()
            .and_then(|before| match (start, before) {
                (Start::Clear, Some(before)) => self.follow(&before),
                _ => Ok(()),
            });
        let job = self.job()?;
        self.session.owe(
            self.worker.as_ref(),
            if job.exists() {
                Owed::WakeUp
            } else {
                Owed::Greeting
            },
        );
        entered.and(job.stop_workers_of(&self.id))
    }

    fn enter_window(&mut self) -> Result<Option<SessionId>> {
        self.session.window = terminal::name(self.event.host, self.env);
        self.session.window.as_ref().map_or(Ok(None), |name| {
            terminal::enter(&self.place.store, name, &self.id)
        })
    }

    /// Takes over from the session that this window had before the clear.
    fn follow(&mut self, before: &SessionId) -> Result<()> {
        let store = &self.place.store;
        let Session {
            rest, scheduled, ..
        } = store.read_state(&before.state_file())?;
        self.session.scheduled = scheduled;
        if rest == Rest::Awake {
            Ok(())
        } else {
            store.bind(&self.id, &store.session_job_name(before))
        }
    }

    fn prompt(&mut self, text: &str) -> Result<()> {
        let is_the_users = self.worker.is_none() && !self.session.receives_scheduled(text);
        let Some(typed) = prompt::typed(text).filter(|_| is_the_users) else {
            return Ok(());
        };
        if self.session.rest == Rest::Asleep {
            self.session.rest = Rest::Stirred;
        }
        self.pin(typed)?;
        // Hooks for tool calls cannot ask git which branches were merged.
        self.lookout().for_session_start()?;
        // Hooks may have been installed after the session began.
        if self.session.window.is_none() {
            self.enter_window().map(drop)
        } else {
            Ok(())
        }
    }

    /// Only the last pin counts as a repeat: of "tabs", "spaces", "tabs" in one turn, the third must win.
    fn pin(&mut self, text: &str) -> Result<()> {
        let job = self.job()?;
        let moment = match &self.event.id {
            Some(id) => id.clone(),
            None => job.actions()?.to_string(),
        };
        let key = Some(text::short_hash(
            format!("{} {moment} {text}", job.name()).as_bytes(),
        ));
        if self.session.last_pin != key {
            job.pin_typed(text, self.now)?;
            self.session.last_pin = key;
        }
        Ok(())
    }

    /// Whether no earlier delivery has brought this. Where that cannot be known, twice is better than never.
    fn is_new(&mut self, identity: &str) -> bool {
        if self.seen.is_none() {
            self.seen = self.place.store.recent_keys(&self.id.events_file()).ok();
        }
        self.seen
            .as_mut()
            .is_none_or(|seen| seen.insert(text::short_hash(identity.as_bytes())))
    }

    fn journal(&mut self, call: &Call) -> Result<()> {
        let worker = self.worker.as_ref().map(Worker::to_string);
        if call.id.is_some() && !self.is_new(&format!("{} {worker:?}", call.identity())) {
            return Ok(());
        }
        if worker.is_none() && self.session.rest == Rest::Stirred {
            self.session.rest = Rest::Awake;
        }
        // Such a host's shell cannot tell `jobs resume` which session it is in.
        if self.event.host.session_var.is_none()
            && worker.is_none()
            && let Some(job) = call
                .resumed_job()
                .and_then(|name| self.place.store.existing_job(&name).ok())
        {
            self.place.store.resume_in(&self.id, &job, self.now)?;
        }
        self.job()?.add_observed_action(&Action {
            worker: worker.map(Into::into),
            ..call.action(self.place)
        })
    }

    fn start_worker(&mut self) -> Result<()> {
        let Some(worker) = self.worker.clone() else {
            return Ok(());
        };
        self.session.owe(Some(&worker), Owed::WakeUp);
        self.job()?.start_worker(&worker.to_string(), &self.id)?;
        let own_session = SessionId::new(&worker.id);
        if !self.event.host.workers_have_sessions || own_session == self.id {
            return Ok(());
        }
        let mut file = self
            .place
            .store
            .state::<Session>(&own_session.state_file())?;
        file.value.parent = Some((self.id.as_str().to_owned(), worker));
        file.save()
    }

    fn end_worker(&mut self) -> Result<()> {
        let Some(worker) = self.worker.clone() else {
            return Ok(());
        };
        self.session.forget(&worker);
        let job = self.job()?;
        let was_running = job.stop_worker(&worker.to_string());
        if self.is_new(&format!("{worker} ended {:?}", self.event.id))
            || matches!(was_running, Ok(true))
        {
            job.add_observed_action(&Action {
                text: format!("subagent {} finished", worker.to_string().trim_end()).into(),
                ..Action::default()
            })?;
        }
        was_running.map(drop)
    }

    fn lookout(&self) -> LeadFinder<'a> {
        let session = self.place.store.session_job_name(&self.id).to_string();
        LeadFinder::new(
            self.place,
            self.env,
            session,
            self.worker.as_ref(),
            self.now,
        )
    }

    fn look_at_files(&mut self, call: &Call, has_edited: bool) -> Result<()> {
        let files = call.files(self.place);
        if files.is_empty() {
            Ok(())
        } else {
            self.lookout()
                .for_files(&files, has_edited, &mut self.leads)
        }
    }

    /// Drops the leads that this agent has had since it last lost its context.
    fn keep_new_leads(&mut self) -> Result<()> {
        if self.leads.is_empty() {
            return Ok(());
        }
        let mut told = self.place.store.recent_keys(&self.id.told_file())?;
        let context = self.session.context_of(self.worker.as_ref());
        self.leads.retain(|lead| {
            told.insert(text::short_hash(
                format!("{context} {}", lead.key).as_bytes(),
            ))
        });
        told.save()
    }

    fn reply(&mut self, failures: &mut Vec<Error>) -> Result<Vec<u8>> {
        if !self.event.carries_text {
            return Ok(Vec::new());
        }
        let owed = self.session.take_owed(self.worker.as_ref());
        let is_start = owed.is_some() && self.worker.is_none();
        if is_start {
            self.leads.extend(
                self.lookout()
                    .for_session_start()
                    .map_err(|error| failures.push(error))
                    .unwrap_or_default(),
            );
        }
        failures.extend(self.keep_new_leads().err());
        if owed.is_none() && self.leads.is_empty() {
            return Ok(Vec::new());
        }
        let store = self.place.store_for_agent(self.env)?;
        let job = store.job(self.job_name()?);
        let leads = leads::page(
            &self.leads,
            if is_start {
                leads::START_BYTES
            } else {
                leads::FILE_BYTES
            },
            &store,
        );
        match owed {
            Some(Owed::WakeUp) => reply::wake_up(self.event, &job, self.worker.is_some(), &leads),
            Some(Owed::Greeting) => reply::greeting(self.event, &store, &job, self.now, &leads),
            None => Ok(reply::encode(self.event, &[&leads])),
        }
    }
}
