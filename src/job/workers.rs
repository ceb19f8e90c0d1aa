//! The subagents that are working on a job now.

use serde::{Deserialize, Serialize};

use super::Job;
use super::session_id::SessionId;
use crate::error::Result;

pub(super) const WORKERS_DIR: &str = "hooks/workers";

/// Past this many, the oldest is taken to have died unseen.
const MAX_WORKERS: usize = 200;

#[derive(Serialize, Deserialize)]
struct RunningWorker {
    /// Its kind and its id, with a space between them.
    #[serde(rename = "worker")]
    name: String,
    session: String,
}

impl Job<'_> {
    /// The names of the running workers, the oldest first.
    pub fn running_workers(&self) -> Result<Vec<String>> {
        let workers = self.read_workers()?;
        Ok(workers.into_iter().map(|worker| worker.name).collect())
    }

    pub fn start_worker(&self, name: &str, session: &SessionId) -> Result<()> {
        let mut file = self.store.state(&self.workers_file())?;
        let workers: &mut Vec<RunningWorker> = &mut file.value;
        workers.retain(|worker| worker.name != name);
        workers.push(RunningWorker {
            name: name.to_owned(),
            session: session.as_str().to_owned(),
        });
        let excess = workers.len().saturating_sub(MAX_WORKERS);
        workers.drain(..excess);
        file.save()
    }

    /// Returns whether the worker was running.
    ///
    /// Some hosts give no id when a worker stops. Its name then ends in the space, and stands for
    /// the oldest of its kind.
    pub fn stop_worker(&self, name: &str) -> Result<bool> {
        let lacks_id = name.ends_with(' ');
        let meant = self
            .running_workers()?
            .into_iter()
            .find(|running| running == name || (lacks_id && running.starts_with(name)));
        match meant {
            Some(meant) => self.stop_workers_where(|worker| worker.name == meant),
            None => Ok(false),
        }
    }

    /// A session's workers end with its process.
    pub fn stop_workers_of(&self, session: &SessionId) -> Result<()> {
        self.stop_workers_where(|worker| worker.session == session.as_str())?;
        Ok(())
    }

    /// Returns whether any was stopped.
    fn stop_workers_where(&self, should_stop: impl Fn(&RunningWorker) -> bool) -> Result<bool> {
        // Taking the lock would create the file, although most jobs never have a worker.
        if !self.read_workers()?.iter().any(&should_stop) {
            return Ok(false);
        }
        let mut file = self.store.state(&self.workers_file())?;
        let workers: &mut Vec<RunningWorker> = &mut file.value;
        let count_before = workers.len();
        workers.retain(|worker| !should_stop(worker));
        let has_stopped_any = workers.len() < count_before;
        file.save()?;
        Ok(has_stopped_any)
    }

    fn read_workers(&self) -> Result<Vec<RunningWorker>> {
        self.store.read_state(&self.workers_file())
    }

    pub(super) fn workers_file(&self) -> String {
        format!("{WORKERS_DIR}/{}", self.name)
    }
}
