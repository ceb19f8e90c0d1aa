//! `ctxlog hook HOST`: a host's payload becomes one event, and one handler acts on it.
//!
//! Invariant: nothing here blocks or steers the agent. Whatever goes wrong, even a panic, is
//! recorded for `doctor`, and the exit code is 0.
//!
//! Invariant: a tool call's hook compiles no pattern, and starts no program unless it has to read
//! the job's pins, for which `git ls-files` says whether they came with the repository. It reads
//! them to carry a wake-up, and to copy them to a job that the call has resumed.

mod handler;
mod journal_line;
mod location;
mod reply;

use std::any::Any;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use self::location::HookLocation;
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hook_state::deliveries::{Delivery, PROJECT_FLAG};
use crate::hook_state::failures::{self, Failure};
use crate::hosts;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload;
use crate::job::SessionId;
use crate::ops::host_session::auto_sync;
use crate::ops::host_session::background;
use crate::text::time::Timestamp;
use crate::text::{decode, json};

/// A payload holds a tool's whole output, and is read into memory.
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;
/// Most payloads fit in this, and so take a single read.
const PAYLOAD_BUFFER_BYTES: usize = 8 << 10;

#[derive(Default)]
pub struct Outcome {
    /// One JSON object, or nothing.
    pub reply: Vec<u8>,
    pub failures: Vec<Error>,
    /// Where the hook worked, once that is known. Its failures are recorded there.
    location: Option<HookLocation>,
}

/// Handles one delivery. `arguments` follow `hook` on the command line.
pub fn run(arguments: &[String], input: &mut dyn Read, env: &Env, now: Timestamp) -> Outcome {
    let mut outcome = Outcome::default();
    if !is_disabled(env) {
        if let Err(error) = catch_panic(|| handle(arguments, input, env, now, &mut outcome)) {
            outcome.failures.push(error);
        }
        // There is nowhere left to report a failure to record a failure.
        let _ = catch_panic(|| record_last_failure(arguments, &outcome, env, now));
    }
    // A host that is still writing would take a closed pipe for a failure.
    let _ = io::copy(input, &mut io::sink());
    outcome
}

fn is_disabled(env: &Env) -> bool {
    env.var_os("CTXLOG_DISABLE")
        .is_some_and(|value| value != "0" && value != "false")
}

fn handle(
    arguments: &[String],
    input: &mut dyn Read,
    env: &Env,
    now: Timestamp,
    outcome: &mut Outcome,
) -> Result<()> {
    // A later version may have registered the hook with a flag, and the event still counts.
    let mut flags = arguments.iter().filter(|word| word.starts_with('-'));
    if let Some(flag) = flags.find(|flag| *flag != PROJECT_FLAG) {
        let error = Error::invalid(format!("ignored the unknown flag {flag}"));
        outcome.failures.push(error);
    }
    let mut names = arguments
        .iter()
        .map(String::as_str)
        .filter(|word| !word.starts_with('-'));
    let host_name = names.next().unwrap_or_default();
    let event_name = names.next();
    let Some(named_host) = hosts::named(host_name) else {
        return Err(Error::invalid(format!("unknown host {host_name:?}"))
            .with_hint("`ctxlog install --hooks` registers the right command"));
    };

    let bytes = read_payload(input)?;
    let text = decode::text(&bytes);
    // On Windows, the host and the shell that it pipes through may each add a byte order mark.
    let text = text.trim_start_matches(['\u{feff}', '\r', '\n', ' ', '\t']);
    let mended = json::mend_surrogates(text);
    let payload = Fields::parse(mended.as_deref().unwrap_or(text))?;
    let host = payload::sender(named_host, &payload, env);
    let Some(event) = payload::event(host, event_name, &payload)? else {
        return Ok(());
    };

    let session = SessionId::new(&event.session);
    let location = HookLocation::of(Some(host), &[session], &event.cwd, env)?;
    let location = outcome.location.insert(location);
    if !location.may_write_store() && !event.may_create_store() {
        return Ok(());
    }
    // This comes first, so that a new session hears of what other clones are working on.
    if auto_sync::is_due(&location.store, &event) {
        if let Err(error) = auto_sync::run(&location.store, host, &event, env) {
            outcome.failures.push(error);
        }
        location.restart_lock_wait();
    }
    let context = Context::for_store(env, now, location.store.clone());
    let delivery = Delivery::new(text, arguments, env, now);
    let failures = &mut outcome.failures;
    outcome.reply = handler::handle(&context, location, host, &event, delivery, failures)?;
    // This may take nearly a second, so it comes last, when the session's lock is free again.
    if event.starts_session() {
        background::index_history(&context)?;
    }
    Ok(())
}

fn read_payload(input: &mut dyn Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(PAYLOAD_BUFFER_BYTES);
    input
        .take(MAX_PAYLOAD_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::caused_by("cannot read the payload", cause))?;
    if bytes.len() as u64 > MAX_PAYLOAD_BYTES {
        let message = "skipped a payload longer than the limit of 64 MiB";
        return Err(Error::invalid(message));
    }
    Ok(bytes)
}

fn record_last_failure(
    arguments: &[String],
    outcome: &Outcome,
    env: &Env,
    now: Timestamp,
) -> Result<()> {
    let Some(error) = outcome.failures.last() else {
        return Ok(());
    };
    // If the payload could not be read, the hook's own folder is the best guess at the store.
    let mut guessed = None;
    if outcome.location.is_none() {
        let host = arguments.first().and_then(|name| hosts::named(name));
        guessed = HookLocation::of(host, &[], Path::new(""), env).ok();
    }
    let location = outcome.location.as_ref().or(guessed.as_ref());
    let store = location
        .filter(|location| location.may_write_store())
        .map(|location| &location.store);
    failures::record(Failure::new(arguments, error, now), store, env)
}

fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result,
        Err(panic) => {
            let message = format!("panicked: {}", panic_message(panic.as_ref()));
            Err(Error::new(message).with_hint("this is a bug in ctxlog"))
        }
    }
}

/// A panic carries a `String` if its message was formatted, and a `&str` if it was a literal.
fn panic_message(panic: &(dyn Any + Send)) -> &str {
    match panic.downcast_ref::<String>() {
        Some(message) => message,
        None => panic.downcast_ref::<&str>().copied().unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_failure() {
        let outcome = catch_panic::<()>(|| panic!("index {} is out of range", 7));
        assert_eq!(
            outcome.unwrap_err().to_string(),
            "panicked: index 7 is out of range"
        );
    }
}
