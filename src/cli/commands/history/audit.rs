//! `history audit`.

use clap::Args;

use super::args::ScopeArgs;
use crate::cli::command::Invocation;
use crate::error::Result;
use crate::history::query::audit;
use crate::ops::history;

/// How many suppressions a person gets. `--json` prints all.
const SCREENFUL: usize = 30;

#[derive(Args)]
pub struct AuditArgs {
    /// Look only in the files that match this git pathspec; may be repeated
    #[arg(long = "file", value_name = "PATHSPEC")]
    files: Vec<String>,
    /// Look at the files as of this commit instead of HEAD
    #[arg(long = "ref", value_name = "REF")]
    commit: Option<String>,
    /// Print every line that was found, as one JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub scope: ScopeArgs,
}

pub fn run(args: AuditArgs, invocation: &mut Invocation<'_>) -> Result<()> {
    let commit = args.commit.as_deref();
    let history = args.scope.open_at(commit, invocation)?;
    let suppressions = history::audit_files(&history, &args.files, invocation.env.cwd()?, commit)?;

    let ui = &mut invocation.ui;
    args.scope.print_status(&history.notices(), ui);
    if args.json {
        ui.json(&suppressions)
    } else {
        ui.write(audit::page(&suppressions, SCREENFUL, invocation.now))
    }
}
