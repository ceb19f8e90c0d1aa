//! `sleep`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, JobArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::ops::jobs::{self, SleepRequest};

/// Close a topic, by adding a summary (a fold) to the current job's journal
#[derive(Args)]
#[command(after_help = "\
ctxlog computes the fold's counts and lists from the journal. Nothing is removed, but
`ctxlog wake` then shows the fold in place of the lines that it sums up.

Examples:
  ctxlog sleep 'login works' --next 'add the logout route'
  ctxlog sleep 'first batch checked' -shard=tasks/123")]
pub struct Sleep {
    /// The outcome of the topic [default: the number of journal lines that it took]
    summary: Option<OsString>,
    /// The next step, which `wake` will show
    #[arg(long, value_name = "TEXT")]
    next: Option<OsString>,
    /// Also append the summary to this shard (a journal that agents share), with a count of each
    /// agent's new entries
    #[arg(long)]
    shard: Option<OsString>,
    #[command(flatten)]
    job: JobArgs,
}

impl Run for Sleep {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let summary = args::non_blank(self.summary.as_deref());
        let next = args::non_blank(self.next.as_deref());
        let shard = args::optional_shard_name(self.shard.as_deref())?;
        let request = SleepRequest {
            job: self.job.name(),
            summary: summary.as_deref(),
            next: next.as_deref(),
            shard: shard.as_deref(),
        };
        let context = invocation.context(&self.job.store);
        let ui = &mut invocation.ui;
        let outcome = jobs::sleep(&context, &request, ui)?;

        ui.status(outcome.status);
        if let Some(advice) = outcome.advice {
            ui.status(advice);
        }
        Ok(())
    }
}
