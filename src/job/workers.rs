//! The subagents that are working on a job now.

use serde::{Deserialize, Serialize};

use super::{Job, SessionId};
use crate::error::Result;

/// Past this many, the oldest is taken to have died unseen.
const MAX_WORKERS: usize = 200;

#[derive(Serialize, Deserialize)]
struct Running {
    worker: String,
    session: String,
}

impl Job<'_> {
    pub fn running_workers(&self) -> Result<Vec<String>> {
        let running: Vec<Running> = self.store.read_state(&self.workers_file())?;
        Ok(running.into_iter().map(|running| running.worker).collect())
    }

    pub fn start_worker(&self, worker: &str, session: &SessionId) -> Result<()> {
        let mut file = self.store.state::<Vec<Running>>(&self.workers_file())?;
        file.value.retain(|running| running.worker != worker);
        file.value
            .drain(..file.value.len().saturating_sub(MAX_WORKERS - 1));
        file.value.push(Running {
            worker: worker.to_owned(),
            session: session.as_str().to_owned(),
        });
        file.save()
    }

    /// Returns whether it was running. A name that ends in a space, as it has no id, stops the oldest of its kind.
    pub fn stop_worker(&self, worker: &str) -> Result<bool> {
        let is_meant =
            |name: &String| name == worker || (worker.ends_with(' ') && name.starts_with(worker));
        let Some(meant) = self.running_workers()?.into_iter().find(is_meant) else {
            return Ok(false);
        };
        self.stop_where(|running| running.worker == meant)
    }

    /// A session's workers end with its process.
    pub fn stop_workers_of(&self, session: &SessionId) -> Result<()> {
        self.stop_where(|running| running.session == session.as_str())
            .map(drop)
    }

    fn stop_where(&self, stops: impl Fn(&Running) -> bool) -> Result<bool> {
        if !self
            .store
            .read_state::<Vec<Running>>(&self.workers_file())?
            .iter()
            .any(&stops)
        {
            return Ok(false);
        }
        let mut file = self.store.state::<Vec<Running>>(&self.workers_file())?;
        let stopped = file.value.extract_if(.., |running| stops(running)).count();
        file.save().map(|()| stopped > 0)
    }

    pub(super) fn workers_file(&self) -> String {
        format!("hooks/workers/{}", self.name)
    }
}
