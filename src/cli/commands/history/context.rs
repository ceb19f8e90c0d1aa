//! `history context`.

use clap::Args;

use super::args::{FilterArgs, ScopeArgs};
use crate::cli::command::Invocation;
use crate::error::Result;
use crate::ops::history;

#[derive(Args)]
pub struct ContextArgs {
    #[command(flatten)]
    filters: FilterArgs,
    /// Print the next page; give the token that follows NEXT at the end of the previous page
    #[arg(long)]
    cursor: Option<String>,
    #[command(flatten)]
    pub scope: ScopeArgs,
}

pub fn run(args: ContextArgs, invocation: &mut Invocation<'_>) -> Result<()> {
    let history = args.scope.open(invocation)?;
    let cwd = invocation.env.cwd()?;
    let page = history::page(&history, args.filters.into(), cwd, args.cursor.as_deref())?;
    invocation.ui.write(page)
}
