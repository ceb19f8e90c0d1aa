//! `history` and its subcommands, which take Logbook's command line.

mod annotate;
mod args;
mod audit;
mod context;
mod doctor;
mod init;
mod query;
mod search;

use std::time::Duration;

use clap::{Args, Subcommand};

use self::args::{RepositoryArgs, ScopeArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::ops::history::{self, AgentFiles};

/// Find out from git what this repository has already tried and undone
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
With no subcommand, this writes two files. LOGBOOK.md is a short digest of the history.
events.jsonl has one event a line: a commit, with what ctxlog found in it.

Examples:
  ctxlog history search 'cache the parsed config' --file src/config.rs
  ctxlog history init
  ctxlog history context --file src/config.rs --revert
  ctxlog history annotate 1a2b3c4 'The cache hid edits to the file' --by me"
)]
pub struct History {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print every event as JSON, and write no file
    #[arg(long)]
    json: bool,
    /// Only bring the index up to date, for at most about this long. Hooks run this.
    #[arg(long, hide = true, value_name = "SECONDS")]
    catch_up: Option<u32>,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Find the past changes most like your plan, and say if each was undone or brought back
    Search(search::SearchArgs),
    /// Write LOGBOOK.md, and point agents to it in AGENTS.md, CLAUDE.md and .cursorrules
    Init(ScopeArgs),
    /// Print the commits that pass the filters as JSON Lines, the newest first
    Query(query::QueryArgs),
    /// Print the commits that pass the filters as text, one short page at a time
    Context(context::ContextArgs),
    /// List the lines that still silence a checker or skip a test, the oldest first
    Audit(audit::AuditArgs),
    /// Save why a commit was made or undone, in annotations.jsonl
    Annotate(annotate::AnnotateArgs),
    /// Check LOGBOOK.md, events.jsonl and annotations.jsonl, and that agents are pointed to them
    Doctor(RepositoryArgs),
}

impl Run for History {
    // Logbook exits 1 for a bad flag, and scripts that were written for it may rely on that.
    const USAGE_ERROR: u8 = 1;

    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        if self.repository_args().version {
            return invocation.ui.line(env!("CARGO_PKG_VERSION"));
        }
        if let Some(seconds) = self.catch_up {
            let context = self.scope.repository.context(invocation);
            let repository = self.scope.repository.open(&context)?;
            return history::catch_up(&context, &repository, Duration::from_secs(seconds.into()));
        }
        match self.action {
            None if self.json => print_every_commit(&self.scope, invocation),
            None => init::run(&self.scope, AgentFiles::Refresh, invocation),
            Some(Action::Init(scope)) => init::run(&scope, AgentFiles::AddSection, invocation),
            Some(Action::Search(args)) => search::run(args, invocation),
            Some(Action::Query(args)) => query::run(args, invocation),
            Some(Action::Context(args)) => context::run(args, invocation),
            Some(Action::Audit(args)) => audit::run(args, invocation),
            Some(Action::Annotate(args)) => annotate::run(args, invocation),
            Some(Action::Doctor(args)) => doctor::run(&args, invocation),
        }
    }
}

impl History {
    /// The flags that every subcommand has, from the one that was chosen.
    fn repository_args(&self) -> &RepositoryArgs {
        let scope = match &self.action {
            None => &self.scope,
            Some(Action::Init(scope)) => scope,
            Some(Action::Search(args)) => &args.scope,
            Some(Action::Query(args)) => &args.scope,
            Some(Action::Context(args)) => &args.scope,
            Some(Action::Audit(args)) => &args.scope,
            Some(Action::Annotate(args)) => &args.scope,
            Some(Action::Doctor(args)) => return args,
        };
        &scope.repository
    }
}

fn print_every_commit(scope: &ScopeArgs, invocation: &mut Invocation<'_>) -> Result<()> {
    let history = scope.open(invocation)?;
    for row in history.events() {
        invocation.ui.json(&row)?;
    }
    scope.print_status(&history.notices(), &mut invocation.ui);
    Ok(())
}
