//! The last failures of hooks. Hosts show none, because hooks exit 0, so `doctor` does.
//!
//! Failures go to the store. Where that is the trouble, or there is none, they go to the user's
//! state folder.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bounded;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::store::Store;
use crate::text::quote;
use crate::text::time::Timestamp;

const FILE: &str = "hooks/failures";
/// A broken hook fails on every event, so only the last few failures are kept, and those cut short.
const MAX_FAILURES: usize = 10;
const MAX_TEXT_BYTES: usize = 400;
/// A hook that turns to the user's state folder may have used up its time on a stuck lock already.
const USER_LOCK_TIMEOUT: Duration = Duration::from_millis(50);

#[derive(Default, Serialize, Deserialize)]
pub struct Failures {
    /// How many there have been, kept or not.
    pub count: u64,
    #[serde(rename = "last")]
    pub latest: Vec<Failure>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    pub time: Timestamp,
    /// What followed `ctxlog hook`.
    #[serde(rename = "hook")]
    pub arguments: String,
    pub message: String,
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(arguments: &[String], error: &Error, time: Timestamp) -> Self {
        Self {
            time,
            arguments: quote::excerpt(&arguments.join(" "), MAX_TEXT_BYTES),
            message: quote::excerpt(&error.to_string(), MAX_TEXT_BYTES),
            // A hook takes no flags, so a hint that names one would be of no use.
            hint: error
                .plain_hint()
                .map(|hint| quote::excerpt(hint, MAX_TEXT_BYTES)),
        }
    }
}

pub struct FailureLog {
    pub file: PathBuf,
    pub failures: Failures,
}

pub fn record(failure: Failure, store: Option<&Store>, env: &Env) -> Result<()> {
    if let Some(store) = store
        && add(failure.clone(), store).is_ok()
    {
        return Ok(());
    }
    let user_store = user_store(env)?.with_lock_timeout(USER_LOCK_TIMEOUT);
    add(failure, &user_store)
}

fn add(failure: Failure, store: &Store) -> Result<()> {
    let mut file = store.state::<Failures>(FILE)?;
    file.value.count += 1;
    bounded::push(&mut file.value.latest, failure, MAX_FAILURES);
    file.save()
}

/// The log of the store, and that of the user if there is a state folder.
pub fn read(store: &Store, env: &Env) -> Result<Vec<FailureLog>> {
    let mut logs = vec![read_log(store)?];
    if let Ok(user_store) = user_store(env) {
        logs.push(read_log(&user_store)?);
    }
    Ok(logs)
}

fn read_log(store: &Store) -> Result<FailureLog> {
    Ok(FailureLog {
        file: store.local().path(FILE)?,
        failures: store.read_state(FILE)?,
    })
}

fn user_store(env: &Env) -> Result<Store> {
    Store::at(env.state_dir()?)
}
