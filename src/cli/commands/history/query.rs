//! `history query`.

use std::num::NonZeroUsize;

use clap::Args;

use super::args::{FilterArgs, ScopeArgs};
use crate::cli::command::Invocation;
use crate::error::Result;
use crate::ops::history;

#[derive(Args)]
pub struct QueryArgs {
    #[command(flatten)]
    filters: FilterArgs,
    /// The most commits to print
    #[arg(long, default_value = "200")]
    limit: NonZeroUsize,
    /// Has no effect, because the output is always JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub scope: ScopeArgs,
}

pub fn run(args: QueryArgs, invocation: &mut Invocation<'_>) -> Result<()> {
    let history = args.scope.open(invocation)?;
    let result = history::query(&history, args.filters.into(), invocation.env.cwd()?)?;
    let shown = result.total.min(args.limit.get());
    for row in result.rows.take(shown) {
        invocation.ui.json(&row)?;
    }

    let mut status = vec![history::query_summary(result.total, shown, "raise --limit")];
    status.extend(result.notices);
    args.scope.print_status(&status, &mut invocation.ui);
    Ok(())
}
