//! `history annotate`.

use clap::Args;

use super::args::ScopeArgs;
use crate::cli::command::Invocation;
use crate::error::Result;
use crate::history::annotations::Side;
use crate::history::logbook::annotate::NewAnnotation;
use crate::ops::history;

#[derive(Args)]
pub struct AnnotateArgs {
    /// The commit
    sha: String,
    /// The reason, in one sentence
    why: String,
    /// Who gives this reason [default: agent]
    #[arg(long)]
    by: Option<String>,
    /// An exact quote from the commit that supports the reason
    #[arg(long)]
    span: Option<String>,
    /// The part of the commit that the quote comes from
    #[arg(long)]
    side: Option<Side>,
    /// The changed file that has the quote, if the quote comes from the diff
    #[arg(long, value_name = "PATH")]
    evidence_file: Option<String>,
    #[command(flatten)]
    pub scope: ScopeArgs,
}

pub fn run(args: AnnotateArgs, invocation: &mut Invocation<'_>) -> Result<()> {
    let history = args.scope.open(invocation)?;
    let annotation = NewAnnotation {
        commit: args.sha,
        why: args.why,
        by: args.by,
        span: args.span,
        side: args.side,
        evidence_file: args.evidence_file,
    };
    let context = invocation.default_context();
    let status = history::annotate(&context, &history, annotation, &mut invocation.ui)?;
    args.scope.print_status(&[status], &mut invocation.ui);
    Ok(())
}
