//! `ctxlog hook HOST`: a host's payload becomes one [`event::Event`], and one handler acts on it.
//!
//! Invariant: nothing here blocks or steers the agent. Whatever goes wrong, even a panic, is recorded for
//! `doctor`, and the exit code is 0. A tool call's hook starts no other program and compiles no pattern.

pub mod failures;
mod handler;
mod leads;
pub mod location;
mod reply;

use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};

pub use crate::hook_state::last_fired;
pub use crate::hook_state::terminal::{after_sleep, caller};

use self::location::HookLocation;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::history::query::active_reverts;
use crate::hosts::Host;
use crate::hosts::common::event;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload as adapter;
use crate::text::time::Timestamp;
use crate::text::{decode, json};

const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

/// What a hook has come to.
#[derive(Default)]
pub struct Outcome {
    /// One JSON object, or nothing.
    pub reply: Vec<u8>,
    pub failures: Vec<Error>,
    /// The store that it worked on, once that is known.
    place: Option<HookLocation>,
}

/// Handles one delivery. `words` follow `hook` on the command line.
pub fn run(words: &[String], input: &mut dyn Read, env: &Env, now: Timestamp) -> Outcome {
    let mut outcome = Outcome::default();
    if env
        .var_os("CTXLOG_DISABLE")
        .is_none_or(|value| value == "0" || value == "false")
    {
        let handled = without_panic(|| handle(words, input, env, now, &mut outcome));
        outcome.failures.extend(handled.err());
        if !outcome.failures.is_empty() {
            let _ = without_panic(|| failures::record(words, &outcome, env, now));
        }
    }
    // A host that is still writing would take a closed pipe for a failure.
    let _ = io::copy(input, &mut io::sink());
    outcome
}

fn handle(
    words: &[String],
    input: &mut dyn Read,
    env: &Env,
    now: Timestamp,
    outcome: &mut Outcome,
) -> Result<()> {
    let (flags, words): (Vec<&str>, Vec<&str>) = words
        .iter()
        .map(String::as_str)
        .partition(|word| word.starts_with('-'));
    outcome.failures.extend(
        flags
            .first()
            .map(|flag| Error::new(format!("ignored the unknown flag {flag}"))),
    );
    let name = words.first().copied().unwrap_or_default();
    let host = Host::named(name).ok_or_else(|| {
        Error::new(format!("unknown host {name:?}"))
            .with_hint("`ctxlog install --hooks` registers the right command")
    })?;

    let mut bytes = Vec::with_capacity(8 << 10);
    let read = input.take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut bytes);
    if read.map_err(|cause| Error::new(format!("cannot read the payload: {cause}")))? as u64
        > MAX_PAYLOAD_BYTES
    {
        return Err(Error::new(
            "skipped a payload longer than the limit of 64 MiB",
        ));
    }
    let text = decode::text(&bytes);
    let mended = json::mend_surrogates(&text);
    let payload = Fields::parse(mended.as_deref().unwrap_or(&text))?;
    let Some(event) = adapter::event(host, words.get(1).copied(), &payload, env)? else {
        return Ok(());
    };
    let place = outcome
        .place
        .insert(HookLocation::of(Some(event.host), &event.cwd, env)?);
    if place.may_write_store() || event.may_start_store() {
        outcome.reply = handler::handle(&event, place, env, now, &mut outcome.failures)?;
        let is_start = event
            .facts
            .iter()
            .any(|fact| matches!(fact, event::Fact::Started(_)));
        place
            .store
            .repository()
            .filter(|_| is_start)
            .inspect(|repository| active_reverts::refresh(&place.store, repository, env));
    }
    Ok(())
}

fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(
            Error::new(format!("panicked: {}", message.unwrap_or_default()))
                .with_hint("this is a bug in ctxlog"),
        )
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_a_failure() {
        let outcome = super::without_panic::<()>(|| panic!("index {} is out of range", 7));
        assert_eq!(
            outcome.unwrap_err().to_string(),
            "panicked: index 7 is out of range"
        );
    }
}
