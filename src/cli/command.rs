//! What a command is, and what it is given when it runs.

use clap::{ArgMatches, Command};

use super::args::StoreArgs;
use super::ui::{self, Ui};
use crate::context::{Context, StoreOptions};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::text::time::Timestamp;

/// One run of the program.
pub struct Invocation<'a> {
    pub env: &'a Env,
    pub now: Timestamp,
    pub ui: Ui,
}

impl<'a> Invocation<'a> {
    pub fn new(command: &'static str, env: &'a Env) -> Self {
        Self {
            env,
            now: Timestamp::now(),
            ui: Ui::for_command(command),
        }
    }

    /// The context for operations on the store that the flags choose.
    pub fn context(&self, store: &StoreArgs) -> Context<'a> {
        Context::new(self.env, self.now, store.options())
    }

    /// The context for a command that gives one of those flags a meaning of its own.
    pub fn context_with(&self, options: StoreOptions) -> Context<'a> {
        Context::new(self.env, self.now, options)
    }

    /// The context for a command that has no flags for the store.
    pub fn default_context(&self) -> Context<'a> {
        Context::new(self.env, self.now, StoreOptions::default())
    }

    /// The same, for a command that shows how far its scan of history is.
    pub fn scanning_context(&self) -> Context<'a> {
        self.default_context().with_progress(ui::scan_progress())
    }
}

/// A command's arguments. The doc comments of the type and its fields are its help.
pub trait Run: clap::Args {
    /// The exit code for an unknown or malformed flag.
    const USAGE_ERROR: u8 = 2;

    fn run(self, invocation: &mut Invocation<'_>) -> Result<()>;
}

/// A row of the table of commands. It holds functions, so that nothing is built until it is chosen.
pub struct CommandSpec {
    pub name: &'static str,
    pub usage_error: u8,
    add_arguments: fn(Command) -> Command,
    pub run: fn(&mut ArgMatches, &mut Invocation<'_>) -> Result<()>,
}

impl CommandSpec {
    pub const fn of<C: Run>(name: &'static str) -> Self {
        Self {
            name,
            usage_error: C::USAGE_ERROR,
            add_arguments: C::augment_args,
            run: run_with_matches::<C>,
        }
    }

    pub fn definition(&self) -> Command {
        // As with Go's flags, the last of a repeated flag wins.
        (self.add_arguments)(Command::new(self.name))
            .args_override_self(true)
            .disable_help_subcommand(true)
    }
}

fn run_with_matches<C: Run>(
    matches: &mut ArgMatches,
    invocation: &mut Invocation<'_>,
) -> Result<()> {
    let command = C::from_arg_matches_mut(matches)
        .map_err(|cause| Error::invalid(cause.to_string()).with_source(cause))?;
    command.run(invocation)
}
