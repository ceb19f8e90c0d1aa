//! `brief`.

use clap::Args;

use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::cli::ui;
use crate::error::Result;
use crate::leads::{self, BriefRequest};
use crate::ops::brief;

/// Print what to know before you change some files, the most important first
#[derive(Args)]
#[command(after_help = "\
The page says who else is working on the files, which caveats apply, what was tried there and
reverted, and which past sessions and notes concern them.

Examples:
  ctxlog brief src/auth.rs
  ctxlog brief src/auth --task 'cache the tokens'
  ctxlog brief --diff")]
pub struct Brief {
    /// Files, folders or globs [default: the whole repository]
    paths: Vec<String>,
    /// What you plan to do
    #[arg(long, value_name = "TEXT")]
    task: Option<String>,
    /// Take the paths and the keywords from your uncommitted changes
    #[arg(long)]
    diff: bool,
    /// The most bytes to print
    #[arg(long, value_name = "BYTES", default_value_t = leads::DEFAULT_BUDGET)]
    budget: usize,
    /// Your name, so that you are not warned of your own work [default: CTXLOG_AGENT, else the
    /// host's session, else git's user name]
    #[arg(long)]
    agent: Option<String>,
    /// Print the page as {about, notices, failed, items, leftOut}
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Brief {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let request = BriefRequest {
            paths: self.paths,
            task: self.task.unwrap_or_default(),
            diff: self.diff,
            agent: self.agent,
        };
        let context = invocation
            .context(&self.store)
            .with_indexing_progress(ui::indexing_progress())
            .with_progress(ui::scan_progress());
        brief::warn_of_losses(&context, &mut invocation.ui);
        let page = brief::page(&context, &request, self.budget)?;
        if self.json {
            invocation.ui.json(&page)
        } else {
            invocation.ui.line(page.text.trim_end())
        }
    }
}
