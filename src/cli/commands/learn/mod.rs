//! `learn` and its subcommands.

mod commits;
mod setup;
mod status;
mod test;
mod watch;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use self::commits::OutcomePrinter;
use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::knowledge::prompt;
use crate::ops::learn::{self, Commits, LearnRequest};

/// Write a note on why a commit was made, from the sessions that made it
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  ctxlog learn
  ctxlog learn --range HEAD~20..HEAD
  ctxlog learn setup --provider command --command 'claude -p'
  ctxlog learn --dry-run"
)]
pub struct Learn {
    #[command(subcommand)]
    action: Option<Action>,
    /// The commit to write a note on [default: HEAD]
    #[arg(long, value_name = "REF", group = "which")]
    commit: Option<String>,
    /// Write a note on every commit of A..B that has none yet
    #[arg(long, value_name = "A..B", group = "which")]
    range: Option<String>,
    /// Write notes on the new commits of every repository that was added with `learn watch`
    #[arg(long, group = "which", conflicts_with = "dry_run")]
    watched: bool,
    /// With --range or --watched, also retry the commits that the model failed on before
    #[arg(long, requires = "which")]
    retry: bool,
    /// Print what would be sent to the model, without sending it or writing a note
    #[arg(long)]
    dry_run: bool,
    /// Say which sessions were linked to the commit, and why; also -v
    #[arg(long, alias = "v")]
    verbose: bool,
    /// A folder of the repository [default: the current one]
    #[arg(long, global = true, value_name = "PATH")]
    repo: Option<PathBuf>,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Choose the model that writes the notes, if any; without flags, this asks you questions
    Setup(Box<setup::SetupArgs>),
    /// Show the settings and the watched repositories
    Status(status::StatusArgs),
    /// Send the model a trial prompt
    Test,
    /// Print the system prompt that the model is given
    ShowPrompt,
    /// Watch this repository, so that `learn --watched` and `view` write notes on its new commits
    Watch,
    /// Stop watching this repository
    Unwatch,
}

impl Run for Learn {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        let settings = context.settings()?.knowledge;
        let folder = self.repo.as_deref().unwrap_or(Path::new("."));
        let folder = context.env.absolute(folder)?;

        let Some(action) = self.action else {
            let mut printer = OutcomePrinter {
                ui,
                is_verbose: self.verbose,
            };
            if self.watched {
                learn::learn_watched(&context, &settings, self.retry, &mut printer);
                return Ok(());
            }
            return learn::learn(&context, &settings, &self.request(&folder), &mut printer);
        };
        match action {
            Action::Setup(args) => setup::run(*args, &context, &settings, &folder, ui),
            Action::Status(args) => status::run(&args, &context, &settings, ui),
            Action::Test => test::run(&context, &settings, ui),
            Action::ShowPrompt => ui.line(prompt::system_prompt(&settings)),
            Action::Watch => watch::watch(&context, &folder, ui),
            Action::Unwatch => watch::unwatch(&context, &folder, ui),
        }
    }
}

impl Learn {
    fn request<'a>(&'a self, folder: &'a Path) -> LearnRequest<'a> {
        let commits = match &self.range {
            Some(range) => Commits::Range(range),
            None => Commits::One(self.commit.as_deref().unwrap_or("HEAD")),
        };
        LearnRequest {
            folder,
            commits,
            dry_run: self.dry_run,
            retry: self.retry,
        }
    }
}
