//! `history search`.

use std::num::NonZeroUsize;

use clap::Args;

use super::args::ScopeArgs;
use crate::cli::command::Invocation;
use crate::error::Result;
use crate::ops::history::{self, SearchRequest};

#[derive(Args)]
pub struct SearchArgs {
    /// What you plan to do
    text: String,
    /// Part of a path that the plan is about; may be repeated
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,
    /// The most results to print
    #[arg(long, default_value = "8")]
    limit: NonZeroUsize,
    /// Print {status, reason, commits, files} for each result
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub scope: ScopeArgs,
}

pub fn run(args: SearchArgs, invocation: &mut Invocation<'_>) -> Result<()> {
    let history = args.scope.open(invocation)?;
    let request = SearchRequest {
        plan: &args.text,
        files: &args.files,
        base: invocation.env.cwd()?,
        limit: args.limit.get(),
    };
    let ui = &mut invocation.ui;
    let answer = history::search(&history, &request, ui)?;
    if !args.json {
        return ui.write(answer.page());
    }

    for finding in &answer.findings {
        ui.json(finding)?;
    }
    // The page has these in its text, but among rows of JSON they have no place.
    let mut status = answer.warnings;
    if answer.findings.is_empty() {
        status.push(format!("Nothing found. {}", answer.scope));
    }
    args.scope.print_status(&status, ui);
    Ok(())
}
