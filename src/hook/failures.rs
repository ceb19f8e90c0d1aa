//! The last failures of hooks. Hosts show none, because hooks exit 0, so `doctor` does.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Outcome;
use super::location::HookLocation;
use crate::env::Env;
use crate::error::{ErrorKind, Result};
use crate::hosts::Host;
use crate::store::Store;
use crate::text::budget;
use crate::text::redact::redact;
use crate::text::time::Timestamp;

const FILE: &str = "hooks/failures";
const KEPT: usize = 10;
const TEXT_BYTES: usize = 400;

#[derive(Default, Serialize, Deserialize)]
pub struct Failures {
    /// How many there have been, kept or not.
    pub count: u64,
    pub last: Vec<Failure>,
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub time: Timestamp,
    /// What followed `ctxlog hook`.
    pub hook: String,
    pub message: String,
    pub hint: Option<String>,
}

/// Failures go to the store. Where that is the trouble, or there is none, they go to the user's state folder.
pub(super) fn record(words: &[String], outcome: &Outcome, env: &Env, now: Timestamp) -> Result<()> {
    let short = |text: &str| budget::cut(&redact(text), TEXT_BYTES).into_owned();
    let add_to = |store: &Store| {
        let mut file = store.state::<Failures>(FILE)?;
        let Failures { count, last } = &mut file.value;
        *count += 1;
        last.drain(..last.len().saturating_sub(KEPT - 1));
        last.extend(outcome.failures.last().map(|error| {
            Failure {
                time: now,
                hook: short(&words.join(" ")),
                message: short(&error.to_string()),
                // That hint names a flag, and hooks take none.
                hint: error
                    .hint()
                    .filter(|_| error.kind() != ErrorKind::Busy)
                    .map(short),
            }
        }));
        file.save()
    };
    let host = words.first().and_then(|name| Host::named(name));
    let guessed = outcome
        .place
        .is_none()
        .then(|| HookLocation::of(host, Path::new(""), env).ok())
        .flatten();
    match outcome
        .place
        .as_ref()
        .or(guessed.as_ref())
        .filter(|place| place.may_write_store())
    {
        Some(place) if add_to(&place.store).is_ok() => Ok(()),
        _ => add_to(
            &Store::at(env.state_dir()?)?.with_lock_timeout(std::time::Duration::from_millis(50)),
        ),
    }
}

/// The failures in the store and in the user's state folder, each with its file.
pub fn read(store: &Store, env: &Env) -> Result<Vec<(PathBuf, Failures)>> {
    let of_user = env.state_dir().and_then(Store::at).ok();
    let read = |store: &Store| Ok((store.local().path(FILE)?, store.read_state(FILE)?));
    [store].into_iter().chain(&of_user).map(read).collect()
}
