//! `hook`. Its definition serves the help: `main` delivers an event without clap.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};

use clap::Args;

use crate::cli::args;
use crate::cli::command::{Invocation, Run};
use crate::error::{Error, Result};
use crate::{hook, hosts};

/// Handle one event that a host sends as JSON on stdin, such as a prompt; always exits 0
#[derive(Args)]
#[command(after_help = "\
A host runs this command by itself, once `setup` or `install --hooks` has registered it.
CTXLOG_DISABLE=1 turns it off.

Example:
  ctxlog hook claude < payload.json")]
pub struct Hook {
    #[arg(help = args::alternatives(&hosts::names()))]
    host: String,
    /// The event's name, if the JSON does not give it
    event: Option<String>,
}

impl Run for Hook {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let mut words = vec![OsString::from(self.host)];
        if let Some(event) = self.event {
            words.push(event.into());
        }
        deliver_hook(&words, invocation);
        Ok(())
    }
}

/// Handles the event on stdin. `words` are the host's name and perhaps the event's.
pub fn deliver_hook(words: &[OsString], invocation: &mut Invocation<'_>) {
    // Someone who tries the command by hand must not be left waiting for input.
    if io::stdin().is_terminal() {
        let error = Error::invalid("expected a host's JSON payload on stdin")
            .with_flag_hint("see `ctxlog hook --help`");
        invocation.ui.error(&error);
        return;
    }
    let words: Vec<String> = words.iter().map(|word| args::text(word)).collect();
    let mut payload = io::stdin().lock();
    let outcome = hook::run(&words, &mut payload, invocation.env, invocation.now);
    if !outcome.reply.is_empty() {
        // A host that has stopped listening is no reason to fail.
        let _ = io::stdout().write_all(&outcome.reply);
    }
    for error in &outcome.failures {
        invocation.ui.error(error);
    }
}
