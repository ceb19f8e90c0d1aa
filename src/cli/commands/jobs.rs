//! `jobs` and its subcommands.

use std::io::Write;
use std::time::Duration;

use clap::{Args, Subcommand};

use crate::cli::args::StoreArgs;
use crate::cli::{Context, Run};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::text::time::parse_duration;
use crate::text::{self, safe};
use crate::wake::{DEFAULT_BUDGET, UNCUT};

/// List, resume and remove jobs
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog jobs
  ctxlog jobs resume fix-login
  ctxlog jobs prune --older-than 30d")]
pub struct Jobs {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print {job, pins, actions, last} for each job that is listed; with resume, what `wake --json` prints
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Continue a job in this session, and print its wake-up
    Resume {
        /// The job's name
        job: String,
    },
    /// Delete a job's pins and journal
    Remove {
        /// The job's name
        job: String,
    },
    /// Delete the jobs that have not been written to for a while
    Prune {
        /// For how long, such as 30d
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        older_than: Duration,
    },
}

impl Run for Jobs {
    fn run(self, context: &mut Context) -> Result<()> {
        let store = self.store.open(context)?;
        match self.action {
            None => list(&store, self.json, context)?,
            Some(Action::Resume { job }) => resume(&store, &job, self.json, context)?,
            Some(Action::Remove { job }) => {
                store.existing_job(&job)?.remove()?;
                context.ui.status(format_args!("ok: removed job {job}"));
            }
            Some(Action::Prune { older_than }) => {
                let mut count = 0;
                store.prune_jobs(context.now.minus(older_than), |job| {
                    count += 1;
                    context.ui.status(format_args!("removed job {job}"));
                })?;
                context
                    .ui
                    .status(format_args!("ok: pruned {}", text::count(count, "job")));
            }
        }
        Ok(())
    }
}

fn list(store: &Store, json: bool, context: &mut Context) -> Result<()> {
    let mut rows = Vec::new();
    for job in store.jobs()? {
        match context.ui.carry_on("jobs", job.summary())? {
            Some(summary) if json => context.ui.json(&summary)?,
            Some(summary) => rows.push(vec![
                summary.job.to_string(),
                text::count(summary.pins, "pin"),
                text::count(summary.actions, "action"),
                summary.last.ago(context.now),
            ]),
            None => {}
        }
    }
    context.ui.table(&rows)
}

fn resume(store: &Store, name: &str, json: bool, context: &mut Context) -> Result<()> {
    let job = store.existing_job(name)?;
    let has_session = store.resume(&job, &context.env, context.now)?;
    let (wake, ui) = (
        job.wake(None, if json { UNCUT } else { DEFAULT_BUDGET })?,
        &mut context.ui,
    );
    if has_session {
        ui.status(format_args!("ok: this session now continues job {name}"));
    } else {
        let word = safe::shell_word(name);
        ui.status(format_args!(
            "ok: resuming job {name}; this shell has no session id, so pass --job {word} from here on"
        ));
    }
    if json {
        return wake.write_json(ui.out()).and_then(|()| ui.line(""));
    }
    ui.out()
        .write_all(wake.text(DEFAULT_BUDGET)?.as_bytes())
        .map_err(Error::output)
}
