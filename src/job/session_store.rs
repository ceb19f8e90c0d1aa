//! Which store has a session's job, when its agent stands in a submodule or a nested repository.
//!
//! Hooks write to the store in which the session began. A command that used the nearest store
//! would put its pins where no wake-up looks.

use super::name::JobName;
use super::session_id::SessionId;
use crate::env::Env;
use crate::store::Store;

impl Store {
    /// The store further out whose hooks serve the session in `env`, unless this one's do.
    ///
    /// Some hosts give their shells no session id, and then the job that is `named` stands for the
    /// session that works on it.
    pub fn outer_store_for_job(&self, named: Option<&str>, env: &Env) -> Option<Store> {
        let name = named.or_else(|| env.job()?.to_str());
        let job_name: Option<JobName> = name.and_then(|name| name.parse().ok());
        // Searching a store's sessions takes a while, and is of no use if none lies further out.
        if let Some(name) = &job_name
            && self.outer().is_some()
        {
            if let Some(outer) = self.outer_store_where(|store| store.has_session_on(name)) {
                return Some(outer);
            }
            if self.job(name.clone()).exists() {
                return None;
            }
        }
        self.outer_store_of(&SessionId::all_in(env))
    }

    /// The store further out whose hooks have seen one of these sessions, unless this one's have.
    pub fn outer_store_of(&self, ids: &[SessionId]) -> Option<Store> {
        if ids.is_empty() {
            return None;
        }
        self.outer_store_where(|store| ids.iter().any(|id| store.is_hooked(id)))
    }

    fn has_session_on(&self, job: &JobName) -> bool {
        if self.is_hooked(&SessionId::new(job.as_str())) {
            return true;
        }
        self.job(job.clone()).exists() && self.latest_session_on(job).is_some()
    }

    fn outer_store_where(&self, is_wanted: impl Fn(&Store) -> bool) -> Option<Store> {
        if is_wanted(self) {
            return None;
        }
        let mut outer = self.outer()?;
        while !is_wanted(&outer) {
            outer = outer.outer()?;
        }
        Some(outer)
    }
}
