//! Which job a command or a host's session works on.
//!
//! A session's job is the one named in `.local/sessions/<id>`, else the one named after the id.

use std::cmp::Reverse;
use std::fs;
use std::path::PathBuf;

use super::pin_file::PinFile;
use super::{Job, JobName, Origin, PINNED};
use crate::env::Env;
use crate::error::{IoContext, Result};
use crate::hosts;
use crate::paths;
use crate::store::lock::Durability;
use crate::store::{Store, replace};
use crate::text;
use crate::text::time::Timestamp;

const SESSIONS_DIR: &str = "sessions";

/// Where hooks keep what they know of each session, the events that they have recorded, and what they have told it.
const STATE_DIR: &str = "hooks/sessions";
const EVENTS_DIR: &str = "hooks/events";
const TOLD_DIR: &str = "hooks/told";

/// A host's id for one conversation, in a form that can name a file and a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionId(JobName);

impl SessionId {
    pub fn new(id: &str) -> Self {
        let hashed = || format!("session-{:012x}", text::short_hash(id.as_bytes())).parse();
        Self(
            id.parse()
                .or_else(|_| hashed())
                .expect("a hash is a valid name"),
        )
    }

    /// The ids that hosts have put in the environment. There are several when one host runs inside another.
    pub fn all_in(env: &Env) -> Vec<Self> {
        hosts::session_ids(env).map(Self::new).collect()
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn state_file(&self) -> String {
        format!("{STATE_DIR}/{}", self.0)
    }

    pub fn told_file(&self) -> String {
        format!("{TOLD_DIR}/{}", self.0)
    }

    pub fn events_file(&self) -> String {
        format!("{EVENTS_DIR}/{}", self.0)
    }
}

impl Store {
    /// The job that is `named`, else `CTXLOG_JOB`, else that of the host's session, else `default`.
    pub fn current_job(&self, named: Option<&str>, env: &Env) -> Result<Job<'_>> {
        if let Some(name) = named
            .map(Into::into)
            .or(env.job().map(|name| name.to_string_lossy()))
        {
            return Ok(self.job(name.parse()?));
        }
        let ids = SessionId::all_in(env);
        let is_hooked = |id: &&SessionId| {
            self.local()
                .path(id.state_file())
                .is_ok_and(|file| file.exists())
        };
        let active = self.active_session(&ids).map(|(_, job)| job);
        Ok(active
            .or_else(|| Some(self.session_job(ids.iter().find(is_hooked)?)))
            .unwrap_or_else(|| self.job(JobName::default())))
    }

    /// The host's session in `env`, if there is one.
    pub fn current_session(&self, env: &Env) -> Option<SessionId> {
        let ids = SessionId::all_in(env);
        self.active_session(&ids)
            .map(|(id, _)| id)
            .or(ids.first())
            .cloned()
    }

    /// Makes `job` the one that the host's session in `env` works on. Returns whether there is a session.
    pub fn resume(&self, job: &Job<'_>, env: &Env, now: Timestamp) -> Result<bool> {
        let ids = SessionId::all_in(env);
        match self.active_session(&ids) {
            Some((id, _)) => self.resume_in(id, job, now)?,
            None => ids.iter().try_for_each(|id| self.resume_in(id, job, now))?,
        }
        Ok(!ids.is_empty())
    }

    /// What the user has typed in the session so far goes with it.
    pub fn resume_in(&self, id: &SessionId, job: &Job<'_>, now: Timestamp) -> Result<()> {
        if self.binding(id).is_none() && id.0 != *job.name() {
            job.copy_typed_pins(&self.session_job(id), now)?;
        }
        self.bind(id, job.name())
    }

    /// Moves a session here from the store that served its folder before a `git init`.
    pub fn take_over(&self, id: &SessionId, from: &Store, now: Timestamp) -> Result<()> {
        let old = from.session_job(id);
        self.local().create()?;
        let rename = |relative: &str| {
            let (from, to) = (from.local().path(relative)?, self.local().path(relative)?);
            paths::create_parent(&to)?;
            fs::rename(&from, &to).context("move", &from)
        };
        old.catch_up();
        if rename(&format!("jobs/{}", old.name)).is_err() {
            self.job(old.name.clone()).copy_typed_pins(&old, now)?;
        }
        self.bind(id, &old.name)?;
        rename(&id.state_file())
    }

    /// The job that a session was bound to, if it was.
    pub fn binding(&self, id: &SessionId) -> Option<JobName> {
        fs::read_to_string(self.binding_path(id).ok()?)
            .ok()?
            .trim_end_matches(['\r', '\n'])
            .parse()
            .ok()
    }

    /// The job that a session's hooks write to. It need not exist yet.
    pub fn session_job(&self, id: &SessionId) -> Job<'_> {
        self.job(self.session_job_name(id))
    }

    pub fn session_job_name(&self, id: &SessionId) -> JobName {
        self.binding(id).unwrap_or_else(|| id.0.clone())
    }

    pub fn bind(&self, id: &SessionId, job: &JobName) -> Result<()> {
        self.local().create()?;
        replace::write(
            &self.binding_path(id)?,
            format!("{job}\n").as_bytes(),
            Durability::Synced,
        )
    }

    /// The sessions that hooks have seen, the latest first.
    pub fn hooked_sessions(&self) -> Result<Vec<SessionId>> {
        let mut entries = paths::entries(&self.local().path(STATE_DIR)?)?;
        entries.sort_by_cached_key(|entry| {
            Reverse(entry.metadata().and_then(|file| file.modified()).ok())
        });
        Ok(entries
            .iter()
            .filter_map(|entry| Some(SessionId(entry.file_name().to_str()?.parse().ok()?)))
            .collect())
    }

    pub(super) fn forget_sessions_before(&self, cutoff: Timestamp) -> Result<()> {
        for dir in [STATE_DIR, EVENTS_DIR, TOLD_DIR] {
            for entry in paths::entries(&self.local().path(dir)?)? {
                if entry
                    .metadata()
                    .and_then(|file| file.modified())
                    .is_ok_and(|time| Timestamp::from(time) <= cutoff)
                {
                    fs::remove_file(entry.path()).optional("remove", &entry.path())?;
                }
            }
        }
        Ok(())
    }

    /// Forgets the sessions that were bound to jobs which are gone.
    pub(super) fn unbind_all(&self, removed: &[JobName]) -> Result<()> {
        for entry in paths::entries(&self.local().path(SESSIONS_DIR)?)? {
            let id = SessionId::new(&entry.file_name().to_string_lossy());
            if self
                .binding(&id)
                .is_some_and(|job| removed.binary_search(&job).is_ok())
            {
                fs::remove_file(entry.path()).optional("remove", &entry.path())?;
            }
        }
        Ok(())
    }

    /// Of the sessions that have a job, the one whose job was written to last.
    fn active_session<'i>(&self, ids: &'i [SessionId]) -> Option<(&'i SessionId, Job<'_>)> {
        let jobs = ids.iter().map(|id| (id, self.session_job(id)));
        jobs.filter(|(_, job)| job.exists())
            .max_by_key(|(_, job)| job.last_written())
    }

    fn binding_path(&self, id: &SessionId) -> Result<PathBuf> {
        self.local().path(format!("{SESSIONS_DIR}/{}", id.as_str()))
    }
}

impl Job<'_> {
    fn copy_typed_pins(&self, from: &Job<'_>, now: Timestamp) -> Result<()> {
        let typed = |job: &Job<'_>| -> Result<Vec<String>> {
            job.catch_up();
            let Some(file) = job.snapshot(PINNED)?.filter(|_| !job.pins_are_tracked()) else {
                return Ok(Vec::new());
            };
            PinFile::scan(&file)?
                .pins
                .iter()
                .filter(|pin| pin.origin == Origin::User)
                .map(|pin| pin.text_in(&file))
                .collect()
        };
        let (new, known) = (typed(from)?, typed(self)?);
        if known.ends_with(&new) {
            Ok(())
        } else {
            new.iter().try_for_each(|text| self.pin_typed(text, now))
        }
    }
}
