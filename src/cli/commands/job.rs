//! `pin`, `note`, `sleep` and `wake`.

use std::ffi::OsString;
use std::io::Write;

use clap::Args;

use crate::cli::args::{self, StoreArgs};
use crate::cli::{Context, Run};
use crate::error::{Error, Result};
use crate::hook;
use crate::job::{self, Action, Job, ListChange, ListOp, NewPin, Origin};
use crate::store::Store;
use crate::store::lock::Durability;
use crate::wake::DEFAULT_BUDGET;

#[derive(Args)]
struct JobArgs {
    /// The job [default: CTXLOG_JOB, else that of the host's session, else "default"]
    #[arg(long)]
    job: Option<String>,
    #[command(flatten)]
    store: StoreArgs,
}

impl JobArgs {
    fn job<'s>(&self, store: &'s Store, context: &Context) -> Result<Job<'s>> {
        store.current_job(
            self.job.as_deref().filter(|name| !name.is_empty()),
            &context.env,
        )
    }
}

fn not_blank(text: Option<&OsString>) -> Option<String> {
    args::given(text).filter(|text| !text.trim().is_empty())
}

/// Keep an instruction word for word
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog pin 'Never edit files under vendor/'
  ctxlog pin --replaces 1 'Never edit files under vendor/, except vendor/patches/'
  ctxlog pin --stdin < task.md")]
pub struct Pin {
    /// The instruction, up to 1 MiB
    text: Option<OsString>,
    /// Read the instruction from stdin
    #[arg(long)]
    stdin: bool,
    /// The earlier pin that this one replaces
    #[arg(long, value_name = "N")]
    replaces: Option<u64>,
    #[command(flatten)]
    job: JobArgs,
}

impl Run for Pin {
    fn run(self, context: &mut Context) -> Result<()> {
        let bytes = match self.text {
            Some(_) if self.stdin => {
                return Err(Error::new(
                    "give the text as an argument or with --stdin, not both",
                ));
            }
            None if self.stdin => args::read_stdin("pin")?,
            text => text.unwrap_or_default().into_encoded_bytes(),
        };
        let text = String::from_utf8(bytes).map_err(|_| {
            Error::new("the text is not UTF-8, so it cannot be kept word for word")
                .with_hint("convert it with iconv")
        })?;
        if text.trim().is_empty() {
            return Err(Error::new("the text is required")
                .with_hint("run `ctxlog pin 'TEXT'`, or pipe it to --stdin"));
        }
        let store = self.job.store.open(context)?;
        let job = self.job.job(&store, context)?;
        let pinned = job.pin(&NewPin {
            text: &text,
            origin: Origin::Recorded,
            replaces: self.replaces,
            time: context.now,
        })?;
        context.ui.status(pinned.report(&job));
        Ok(())
    }
}

/// Add one numbered line to the job's journal
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog note 'ran the tests - 2 failed'
  ctxlog note 'fixed row 17' --add 'files changed=rows.csv' --remove 'invalid=row 17'")]
pub struct Note {
    /// What was done
    text: Option<OsString>,
    /// Add an item to a named list; may be repeated
    #[arg(long, value_name = "LIST=ITEM", value_parser = |text: &str| ListChange::parse(ListOp::Add, text))]
    add: Vec<ListChange<'static>>,
    /// Remove an item from a list; may be repeated. Removals come before additions
    #[arg(long, value_name = "LIST=ITEM", value_parser = |text: &str| ListChange::parse(ListOp::Remove, text))]
    remove: Vec<ListChange<'static>>,
    /// Make the line survive a power cut too
    #[arg(long)]
    fsync: bool,
    #[command(flatten)]
    job: JobArgs,
}

impl Run for Note {
    fn run(self, context: &mut Context) -> Result<()> {
        let text = not_blank(self.text.as_ref()).ok_or_else(|| {
            Error::new("the text is required").with_hint("run `ctxlog note 'what you did'`")
        })?;
        let store = self.job.store.open(context)?;
        let job = self.job.job(&store, context)?;
        let action = Action {
            text: text.into(),
            changes: [self.remove, self.add].concat(),
            worker: None,
        };
        let number = job.add_action(&action, Durability::synced_if(self.fsync))?;
        context
            .ui
            .status(format_args!("ok: action {number} in job {}", job.name()));
        Ok(())
    }
}

/// Close a topic with a fold, whose counts and lists are computed from the journal
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog sleep 'login works' --next 'add the logout route'
  ctxlog sleep 'first batch checked' -shard=tasks/123")]
pub struct Sleep {
    /// What the topic came to [default: the number of actions]
    summary: Option<OsString>,
    /// The step to take on waking
    #[arg(long, value_name = "TEXT")]
    next: Option<OsString>,
    /// Also append a fold entry to this shard
    #[arg(long)]
    shard: Option<OsString>,
    #[command(flatten)]
    job: JobArgs,
}

impl Run for Sleep {
    fn run(self, context: &mut Context) -> Result<()> {
        let store = self.job.store.open(context)?;
        let job = self.job.job(&store, context)?;
        let shard = args::optional_shard(&store, self.shard.as_ref(), context)?;
        let (summary, next, agent) = (
            not_blank(self.summary.as_ref()),
            not_blank(self.next.as_ref()),
            args::agent(None, context),
        );
        let slept = job.sleep(&job::Sleep {
            summary: summary.as_deref(),
            next: next.as_deref(),
            shard: shard.as_ref().map(|shard| (shard, agent.as_str())),
            now: context.now,
        })?;
        context.ui.status(slept.report(&job, shard.as_ref()));
        if let Some(advice) = hook::after_sleep(&store, &job, &context.env) {
            context.ui.status(advice);
        }
        Ok(())
    }
}

/// Print the pins, folds, lists, recent actions and next step
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog wake
  ctxlog wake --pins
  ctxlog wake -shard=tasks/123 --budget 4000")]
pub struct Wake {
    /// Print every pin, however long, and nothing else
    #[arg(long)]
    pins: bool,
    /// The most bytes to print
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    /// Also show this shard's last fold and what followed
    #[arg(long)]
    shard: Option<OsString>,
    /// Print {job, actions, pins, lists, folds, recent}, never cut
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    job: JobArgs,
}

impl Run for Wake {
    fn run(self, context: &mut Context) -> Result<()> {
        let store = self.job.store.open(context)?;
        let job = self.job.job(&store, context)?;
        let shard = args::optional_shard(&store, self.shard.as_ref(), context)?;
        let budget = if self.json {
            crate::wake::UNCUT
        } else {
            self.budget
        };
        let (wake, ui) = (job.wake(shard.as_ref(), budget)?, &mut context.ui);
        if let Some(dir) = job.shadowed() {
            ui.warn(format_args!(
                "{} has the same job name, and is not shown; rename it",
                dir.display()
            ));
        }
        if self.json {
            return wake.write_json(ui.out()).and_then(|()| ui.line(""));
        }
        if self.pins {
            wake.write_pins(ui.out())?;
        } else {
            ui.out()
                .write_all(wake.text(self.budget)?.as_bytes())
                .map_err(Error::output)?;
        }
        if wake.is_empty() && !store.jobs()?.is_empty() {
            ui.status(format_args!(
                "job {} is empty; `{}` lists the others",
                job.name(),
                store.command("jobs")
            ));
        }
        Ok(())
    }
}
