//! Whether hooks sync in this clone, and how their last sync went.
//!
//! Invariant: the switch is read from the clone's own config file in the git folder, and no
//! `include` is followed. So no file that comes with a repository can turn it on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::context::Sync;
use super::exclude::exclude_shards;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::store::Store;
use crate::text::quote;
use crate::text::time::Timestamp;

/// How long a hook's sync may take. Hosts give a hook ten seconds, and it has other work too.
pub const DEADLINE: Duration = Duration::from_secs(5);

const SECTION: &str = "ctxlog";
const KEY: &str = "auto";
const FAILURE_FILE: &str = "sync/failure";
const MAX_MESSAGE_BYTES: usize = 400;

/// A hook's sync that failed. Nobody saw its output, so `doctor` shows this.
#[derive(Serialize, Deserialize)]
pub struct AutoFailure {
    pub time: Timestamp,
    pub message: String,
}

/// This starts no program.
pub fn is_on(repository: &Repository) -> bool {
    repository.is_switched_on(SECTION, KEY)
}

pub fn switch_off(repository: &Repository) -> Result<()> {
    repository.set_setting(&format!("{SECTION}.{KEY}"), "false")
}

impl Sync<'_> {
    /// Lets hooks sync with these settings. It returns what to tell the user, because the first
    /// sync may now be one that nobody sees.
    pub fn switch_auto_on(mut self) -> Result<Option<String>> {
        self.settings.save(&self.repository)?;
        let notice = exclude_shards(self.store, &self.repository)?;
        let name = format!("{SECTION}.{KEY}");
        self.repository.set_setting(&name, "true")?;
        Ok(notice)
    }
}

pub fn record_failure(store: &Store, error: &Error, time: Timestamp) -> Result<()> {
    let mut file = store.state::<Option<AutoFailure>>(FAILURE_FILE)?;
    file.value = Some(AutoFailure {
        time,
        message: quote::excerpt(&error.to_string(), MAX_MESSAGE_BYTES),
    });
    file.save()
}

/// The last failure, unless a sync has worked since.
pub fn last_failure(store: &Store) -> Result<Option<AutoFailure>> {
    store.read_state(FAILURE_FILE)
}

pub(super) fn forget_failure(store: &Store) -> Result<()> {
    store.remove_local(FAILURE_FILE)
}
