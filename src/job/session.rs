//! Which job a command or a host's session works on.
//!
//! A session's job is the one named in `.local/sessions/<id>`, else the one named after the id.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry};
use std::path::Path;
use std::time::SystemTime;

use super::name::JobName;
use super::session_id::{BINDINGS_DIR, EVENTS_DIR, SHOWN_LEADS_DIR, STATE_DIR, SessionId};
use super::{JOBS_DIR, Job};
use crate::env::Env;
use crate::error::{IoContext, Result};
use crate::store::Store;
use crate::store::lock::Durability;
use crate::text::time::Timestamp;
use crate::{hosts, paths};

impl SessionId {
    /// The ids that hosts have put in the environment. There are several when one host runs inside
    /// another.
    pub fn all_in(env: &Env) -> Vec<Self> {
        hosts::session_ids(env).map(Self::new).collect()
    }
}

/// A session whose job exists.
struct ActiveSession<'a> {
    id: SessionId,
    job: Job<'a>,
}

impl Store {
    /// The job that is `named`, else `CTXLOG_JOB`, else that of the host's session, else `default`.
    pub fn current_job(&self, named: Option<&str>, env: &Env) -> Result<Job<'_>> {
        if let Some(name) = named {
            return Ok(self.job(name.parse()?));
        }
        if let Some(name) = env.job() {
            return Ok(self.job(name.to_string_lossy().parse()?));
        }
        let ids = SessionId::all_in(env);
        if let Some(active) = self.active_session(&ids) {
            return Ok(active.job);
        }
        // Without hooks, a job for each session would be one that no later session wakes from.
        // A full disk may have left the mark of a lost pin as the only trace of hooks.
        let hooked = ids
            .iter()
            .find(|id| self.is_hooked(id) || self.session_job(id).lost_pin_count() > 0);
        match hooked {
            Some(id) => Ok(self.session_job(id)),
            None => Ok(self.job(JobName::default())),
        }
    }

    /// The host's session in `env`, if there is one.
    pub fn current_session(&self, env: &Env) -> Option<SessionId> {
        let ids = SessionId::all_in(env);
        match self.active_session(&ids) {
            Some(active) => Some(active.id),
            None => ids.into_iter().next(),
        }
    }

    /// Makes `job` the one that the host's session in `env` works on. Returns whether there is a
    /// session.
    pub fn resume(&self, job: &Job<'_>, env: &Env, now: Timestamp) -> Result<bool> {
        let ids = SessionId::all_in(env);
        if let Some(active) = self.active_session(&ids) {
            self.resume_in(&active.id, job, now)?;
            return Ok(true);
        }
        // Nothing shows which of the sessions is ours, so all of them are bound.
        for id in &ids {
            self.resume_in(id, job, now)?;
        }
        Ok(!ids.is_empty())
    }

    /// Binds a session to `job`. What the user has typed in the session so far goes with it.
    pub fn resume_in(&self, id: &SessionId, job: &Job<'_>, now: Timestamp) -> Result<()> {
        // The pins of a job that the session was bound to belong to that job, and stay there.
        if self.binding(id).is_none() && id.own_job() != job.name() {
            job.copy_typed_pins(&self.session_job(id), now)?;
        }
        self.bind(id, job.name())
    }

    /// Moves a session here from the store that served its folder before a `git init`.
    pub fn take_over(&self, id: &SessionId, from: &Store, now: Timestamp) -> Result<()> {
        let old_job = from.session_job(id);
        self.local().create()?;
        old_job.catch_up();
        let job_dir = format!("{JOBS_DIR}/{}", old_job.name);
        // If the folder cannot be moved, as when this store has the job too, the pins still count.
        if self.move_local_path(from, &job_dir).is_err() {
            let new_job = self.job(old_job.name.clone());
            new_job.copy_typed_pins(&old_job, now)?;
        }
        self.bind(id, &old_job.name)?;
        self.move_local_path(from, &id.state_file())
    }

    /// Moves a file or a folder from another store's `.local/` to this one's.
    fn move_local_path(&self, from: &Store, relative: &str) -> Result<()> {
        let source = from.local().path(relative)?;
        let target = self.local().path(relative)?;
        paths::create_parent(&target)?;
        fs::rename(&source, &target).context("move", &source)?;
        from.forget_files(&source)
    }

    /// The job that a session was bound to, if it was.
    pub fn binding(&self, id: &SessionId) -> Option<JobName> {
        let path = self.local().path(id.binding_file()).ok()?;
        let line = fs::read_to_string(path).ok()?;
        line.trim_end_matches(['\r', '\n']).parse().ok()
    }

    /// The job that a session's hooks write to. It need not exist yet.
    pub fn session_job(&self, id: &SessionId) -> Job<'_> {
        self.job(self.session_job_name(id))
    }

    pub fn session_job_name(&self, id: &SessionId) -> JobName {
        self.binding(id).unwrap_or_else(|| id.own_job().clone())
    }

    pub fn bind(&self, id: &SessionId, job: &JobName) -> Result<()> {
        let path = self.local().path(id.binding_file())?;
        self.write_file(&path, format!("{job}\n").as_bytes(), Durability::Synced)
    }

    /// Lets a session write to its own job again.
    pub fn unbind(&self, id: &SessionId) -> Result<()> {
        self.remove_local(id.binding_file())
    }

    /// The sessions that hooks have seen, in no order.
    pub fn hooked_sessions(&self) -> Result<Vec<SessionId>> {
        let files = self.local_files(STATE_DIR)?;
        let ids = files
            .iter()
            .filter_map(|file| SessionId::from_file_name(file.file_name().to_str()?));
        Ok(ids.collect())
    }

    /// Of the sessions that work on a job, the one whose hook fired last.
    pub fn latest_session_on(&self, job: &JobName) -> Option<SessionId> {
        let mut ids = vec![SessionId::new(job.as_str())];
        for file in self.local_files(BINDINGS_DIR).unwrap_or_default() {
            ids.push(SessionId::new(&file.file_name().to_string_lossy()));
        }
        ids.retain(|id| self.session_job_name(id) == *job && self.is_hooked(id));
        ids.into_iter().max_by_key(|id| self.last_hooked(id))
    }

    /// Whether a session was bound to the job after `cutoff`, or is bound to it and has run since.
    pub(super) fn has_session_since(&self, job: &JobName, cutoff: Timestamp) -> Result<bool> {
        for file in self.local_files(BINDINGS_DIR)? {
            let id = SessionId::new(&file.file_name().to_string_lossy());
            let last_used = modified(&file).max(self.last_hooked(&id));
            if last_used.map(Timestamp::from) > Some(cutoff) && self.session_job_name(&id) == *job {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// When a hook of the session last saved its state.
    pub fn last_hooked(&self, id: &SessionId) -> Option<SystemTime> {
        let state_file = self.local().path(id.state_file()).ok()?;
        state_file.metadata().ok()?.modified().ok()
    }

    /// Removes the hooks' files that were last written by `cutoff`.
    pub(super) fn forget_sessions_before(&self, cutoff: Timestamp) -> Result<()> {
        for dir in [STATE_DIR, EVENTS_DIR, SHOWN_LEADS_DIR] {
            for file in self.local_files(dir)? {
                if modified(&file).is_some_and(|time| Timestamp::from(time) <= cutoff) {
                    self.remove_local(Path::new(dir).join(file.file_name()))?;
                }
            }
        }
        Ok(())
    }

    /// Forgets that sessions were bound to these jobs, which are gone.
    pub(super) fn unbind_sessions_of(&self, jobs: &BTreeSet<JobName>) -> Result<()> {
        for file in self.local_files(BINDINGS_DIR)? {
            let id = SessionId::new(&file.file_name().to_string_lossy());
            if self.binding(&id).is_some_and(|job| jobs.contains(&job)) {
                self.remove_local(id.binding_file())?;
            }
        }
        Ok(())
    }

    /// Of the sessions that have a job, the one whose job was written to last.
    fn active_session(&self, ids: &[SessionId]) -> Option<ActiveSession<'_>> {
        let sessions = ids.iter().map(|id| ActiveSession {
            id: id.clone(),
            job: self.session_job(id),
        });
        sessions
            .filter(|session| session.job.exists())
            .max_by_key(|session| session.job.last_written())
    }

    /// Whether hooks have seen the session in this store.
    pub fn is_hooked(&self, id: &SessionId) -> bool {
        let state_file = self.state_path(id.state_file());
        state_file.is_ok_and(|file| file.exists())
    }

    fn local_files(&self, dir: &str) -> Result<Vec<DirEntry>> {
        paths::entries(&self.local().path(dir)?)
    }
}

fn modified(file: &DirEntry) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}
