//! `jobs` and its subcommands.

use std::time::Duration;

use clap::{Args, Subcommand};

use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::cli::ui::Ui;
use crate::context::Context;
use crate::error::Result;
use crate::ops::jobs;
use crate::text::time::parse_duration;
use crate::text::{self, safe};
use crate::wake::{DEFAULT_BUDGET, UNCUT};

/// A year of sessions leaves thousands of jobs, and nobody reads a table of those.
const DEFAULT_ROWS: usize = 100;

/// List and remove jobs, or resume one that another session began
#[derive(Args)]
#[command(after_help = "\
A job is the memory of one piece of work: the user's instructions (pins) and a journal of what
was done. With hooks installed, each agent session has a job of its own.

Examples:
  ctxlog jobs
  ctxlog jobs resume
  ctxlog jobs resume fix-login
  ctxlog jobs prune --older-than 30d")]
pub struct Jobs {
    #[command(subcommand)]
    action: Option<Action>,
    /// List every job; without this or --json, only the latest 100 are listed
    #[arg(long)]
    all: bool,
    /// List only the latest N jobs
    #[arg(long, value_name = "N", conflicts_with = "all")]
    limit: Option<usize>,
    /// Print {job, pins, actions, last, title, host, branch} for each job that is listed; with
    /// resume, what `wake --json` prints
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Continue a job in this session, and print its instructions and state as `wake` does
    Resume {
        /// The job's name, or a session's id as `sessions` prints it [default: the latest job of
        /// another session]
        job: Option<String>,
    },
    /// Delete a job, with its pins and its journal
    Remove {
        /// The job's name
        job: String,
    },
    /// Delete the jobs that have not been written to for a while
    Prune {
        /// How long a job must have gone without a write, such as 30d
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        older_than: Duration,
    },
}

impl Run for Jobs {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        match &self.action {
            None => self.list(&context, ui),
            Some(Action::Resume { job }) => self.resume(&context, job.as_deref(), ui),
            Some(Action::Remove { job }) => remove(&context, job, ui),
            Some(Action::Prune { older_than }) => prune(&context, *older_than, ui),
        }
    }
}

impl Jobs {
    fn list(&self, context: &Context<'_>, ui: &mut Ui) -> Result<()> {
        let mut jobs = jobs::list(context, ui)?;
        let left_out = jobs.len().saturating_sub(self.max_rows());
        jobs.truncate(self.max_rows());
        let mut rows = Vec::new();
        for summary in jobs::summaries(&jobs, ui) {
            if self.json {
                ui.json(&summary)?;
            } else {
                rows.push(vec![
                    summary.job.to_string(),
                    text::count(summary.pins, "pin"),
                    text::count(summary.actions, "action"),
                    summary.last.ago(context.now),
                    cell(summary.host),
                    cell(summary.branch),
                    cell(summary.title),
                ]);
            }
        }
        ui.table(&rows)?;
        if left_out > 0 {
            let older = text::count(left_out as u64, "older job");
            let command = context.store()?.command("jobs --all");
            ui.status(format_args!(
                "{older} left out; `{command}` lists every job"
            ));
        }
        Ok(())
    }

    /// A script that reads the JSON expects every job, unless it says otherwise.
    fn max_rows(&self) -> usize {
        match self.limit {
            Some(limit) => limit,
            None if self.all || self.json => usize::MAX,
            None => DEFAULT_ROWS,
        }
    }

    fn resume(&self, context: &Context<'_>, name: Option<&str>, ui: &mut Ui) -> Result<()> {
        let resumed = jobs::resume(context, name, ui)?;
        let name = resumed.source.job.name().as_str();
        let budget = if self.json { UNCUT } else { DEFAULT_BUDGET };
        let wake = resumed.source.read(budget)?;
        if resumed.has_session {
            ui.status(format_args!("ok: this session now continues job {name}"));
        } else {
            ui.status(format_args!(
                "ok: resuming job {name}; this shell has no session id, \
                 so pass --job {} from here on",
                safe::shell_word(name)
            ));
        }
        if self.json {
            wake.write_json(ui.out())?;
            ui.write("\n")
        } else {
            ui.write(wake.text(budget)?)
        }
    }
}

fn cell(text: Option<String>) -> String {
    safe::one_line(&text.unwrap_or_default()).into_owned()
}

fn remove(context: &Context<'_>, name: &str, ui: &mut Ui) -> Result<()> {
    jobs::remove(context, name)?;
    ui.status(format_args!("ok: removed job {name}"));
    Ok(())
}

fn prune(context: &Context<'_>, older_than: Duration, ui: &mut Ui) -> Result<()> {
    let count = jobs::prune(context, older_than, |name| {
        ui.status(format_args!("removed job {name}"));
    })?;
    ui.status(format_args!("ok: pruned {}", text::count(count, "job")));
    Ok(())
}
