//! `hook`. It goes around clap, whose usage errors exit 2, which hosts take as an order to block.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};

use clap::Args;

use crate::cli::{Context, Run};
use crate::error::{Error, Result};
use crate::hook;

/// Handle an agent host's event, given as JSON on stdin; always exits 0
#[derive(Args)]
#[command(
    after_help = "`install --hooks` registers this command. CTXLOG_DISABLE=1 turns it off.

Example:
  ctxlog hook claude < payload.json"
)]
pub struct Hook {
    /// claude, codex, copilot, cursor, gemini or pi
    host: String,
    /// The event's name, for payloads that lack it
    event: Option<String>,
}

impl Run for Hook {
    fn run(self, context: &mut Context) -> Result<()> {
        deliver(
            &Vec::from_iter(
                [self.host]
                    .into_iter()
                    .chain(self.event)
                    .map(OsString::from),
            ),
            context,
        );
        Ok(())
    }
}

pub fn deliver(words: &[OsString], context: &mut Context) {
    let words: Vec<String> = words
        .iter()
        .map(|word| crate::cli::args::text(word))
        .collect();
    let (reply, failures) = if io::stdin().is_terminal() {
        (
            Vec::new(),
            vec![
                Error::new("expected a host's JSON payload on stdin")
                    .with_hint("see `ctxlog hook --help`"),
            ],
        )
    } else {
        let outcome = hook::run(&words, &mut io::stdin().lock(), &context.env, context.now);
        (outcome.reply, outcome.failures)
    };
    if !reply.is_empty() {
        let _ = io::stdout().write_all(&reply);
    }
    failures
        .iter()
        .for_each(|error| context.ui.fail("hook", error));
}
