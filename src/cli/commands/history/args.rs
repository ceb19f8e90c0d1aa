//! The flags that history's subcommands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use crate::cli::command::Invocation;
use crate::cli::ui::Ui;
use crate::context::Context;
use crate::error::Result;
use crate::git::Repository;
use crate::history::History;
use crate::history::query::filter::CommitFilter;
use crate::ops::history::{self, HistoryRequest};

#[derive(Args)]
pub struct RepositoryArgs {
    /// A folder of the repository [default: the current one]
    repository: Option<PathBuf>,
    /// Print no status messages; also -q
    #[arg(long, alias = "q")]
    pub quiet: bool,
    /// Print the version; also -v
    #[arg(long, alias = "v")]
    pub version: bool,
}

impl RepositoryArgs {
    pub fn context<'a>(&self, invocation: &Invocation<'a>) -> Context<'a> {
        if self.quiet {
            invocation.default_context()
        } else {
            invocation.scanning_context()
        }
    }

    pub fn open(&self, context: &Context<'_>) -> Result<Repository> {
        history::repository_at(context, self.repository.as_deref())
    }
}

#[derive(Args)]
pub struct ScopeArgs {
    #[command(flatten)]
    pub repository: RepositoryArgs,
    /// Look at this many of the newest commits; also -n [default: 20000]
    #[arg(long, alias = "n", value_name = "N")]
    max: Option<NonZeroUsize>,
    /// Only commits from this day on: 2026-01-31, 30d or "2 years ago"
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Only commits up to and including this day
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
}

impl ScopeArgs {
    pub fn request(&self) -> HistoryRequest<'_> {
        HistoryRequest {
            commit: None,
            max_commits: self.max.map(NonZeroUsize::get),
            since: self.since.as_deref(),
            until: self.until.as_deref(),
        }
    }

    pub fn open(&self, invocation: &Invocation<'_>) -> Result<History> {
        self.open_at(None, invocation)
    }

    /// The history of `commit`, or else of HEAD.
    pub fn open_at(&self, commit: Option<&str>, invocation: &Invocation<'_>) -> Result<History> {
        let context = self.repository.context(invocation);
        let repository = self.repository.open(&context)?;
        let request = HistoryRequest {
            commit,
            ..self.request()
        };
        history::open(&context, repository, request)
    }

    /// Prints lines of status, unless the user asked for quiet.
    pub fn print_status(&self, lines: &[String], ui: &mut Ui) {
        if self.repository.quiet {
            return;
        }
        for line in lines {
            ui.status(line);
        }
    }
}

#[derive(Args)]
pub struct FilterArgs {
    /// Only commits that changed a file whose path contains this, now or before a rename; may be
    /// repeated
    #[arg(long = "file", value_name = "TEXT")]
    files: Vec<String>,
    /// Only commits that undid an earlier commit
    #[arg(long)]
    revert: bool,
    /// Only commits that added a line which silences a checker or skips a test
    #[arg(long)]
    suppress: bool,
    /// Only commits that weakened the tests of behaviour that still exists
    #[arg(long)]
    weakened: bool,
    /// Only commits that removed at least N more assertion lines than they added
    #[arg(long, value_name = "N")]
    weaken: Option<i64>,
    /// Only commits that replaced at least N strong assertions with weak ones
    #[arg(long, value_name = "N")]
    downgrade: Option<u32>,
    /// Only commits whose subject contains this, in any letter case
    #[arg(long, value_name = "TEXT")]
    grep: Option<String>,
}

impl From<FilterArgs> for CommitFilter {
    fn from(args: FilterArgs) -> Self {
        Self {
            files: args.files,
            revert: args.revert,
            suppress: args.suppress,
            weakened: args.weakened,
            weaken: args.weaken,
            downgrade: args.downgrade,
            grep: args.grep,
        }
    }
}
