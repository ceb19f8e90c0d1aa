//! The program about itself: its overall help, `completions`, `man` and `version`.

use std::io::Write;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::cli::{COMMANDS, Context, Row, Run};
use crate::error::{Error, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const EXAMPLES: &str = "Examples:
  ctxlog brief src/auth
  ctxlog append -shard=auth -agent=w1 -msg='tokens now expire'
  ctxlog read -shard=auth -lines=20
  ctxlog pin 'Never edit files under vendor/'
  ctxlog sleep 'login works' --next 'add the logout route'
  ctxlog wake
  ctxlog install -type=claude --hooks
  ctxlog view

Flags follow the command; -name=v, -name v, --name=v and --name v are the same.
`ctxlog COMMAND --help` has more examples.";

/// Every command's definition, for help and completions.
pub fn whole_command() -> Command {
    Command::new("ctxlog")
        .about("A memory of a repository for coding agents")
        .version(VERSION)
        .after_help(EXAMPLES)
        .disable_help_subcommand(true)
        .subcommands(COMMANDS.iter().map(Row::command))
}

/// Print a completion script for a shell
#[derive(Args)]
#[command(
    after_help = "Example:\n  ctxlog completions bash > ~/.local/share/bash-completion/completions/ctxlog"
)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Run for Completions {
    fn run(self, context: &mut Context) -> Result<()> {
        // The generator panics when a write fails, so it does not get the pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut whole_command(), "ctxlog", &mut script);
        context.ui.out().write_all(&script).map_err(Error::output)
    }
}

/// Print the manual page, which has every command
#[derive(Args)]
#[command(
    after_help = "Examples:\n  ctxlog man | man -l -\n  mkdir -p ~/.local/share/man/man1 && ctxlog man > ~/.local/share/man/man1/ctxlog.1"
)]
pub struct Man {}

impl Run for Man {
    fn run(self, context: &mut Context) -> Result<()> {
        context
            .ui
            .out()
            .write_all(crate::cli::manual::page(whole_command()).as_bytes())
            .map_err(Error::output)
    }
}

/// Print the version
#[derive(Args)]
#[command(after_help = "Example:\n  ctxlog version")]
pub struct Version {}

impl Run for Version {
    fn run(self, context: &mut Context) -> Result<()> {
        context.ui.line(format_args!("ctxlog {VERSION}"))
    }
}
