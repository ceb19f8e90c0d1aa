//! `wake`.

use std::ffi::OsString;

use clap::Args;

use crate::cli::args::{self, JobArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::ops::jobs::{self, WakeRequest};
use crate::wake::{DEFAULT_BUDGET, UNCUT};

/// Print what an agent needs to carry on: the rules, the pins and the state of the work
#[derive(Args)]
#[command(after_help = "\
Pins are the user's instructions for this job, word for word, and rules are instructions for
every session. With hooks installed, an agent gets this page automatically after a compaction or
a resume.

Examples:
  ctxlog wake
  ctxlog wake --pins
  ctxlog wake --pin 3 --pin 9
  ctxlog wake -shard=tasks/123 --budget 4000")]
pub struct Wake {
    /// Print every pin, however long, and nothing else
    #[arg(long)]
    pins: bool,
    /// Print the pin with this number in full, and nothing else; may be repeated
    #[arg(long, value_name = "N", conflicts_with = "pins")]
    pin: Vec<u64>,
    /// Print the plan that the user approved in full, and nothing else
    #[arg(long, conflicts_with_all = ["pins", "pin"])]
    plan: bool,
    /// The most bytes to print
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    /// Also show the state of this shard (a journal that agents share): its tasks, decisions and
    /// blockers, its last summary from `sleep`, and the entries since
    #[arg(long)]
    shard: Option<OsString>,
    /// Print {job, actions, rules, pins, state, lists, folds, recent} in full, whatever the budget
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    job: JobArgs,
}

impl Run for Wake {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let shard = args::optional_shard_name(self.shard.as_deref())?;
        let request = WakeRequest {
            job: self.job.name(),
            shard: shard.as_deref(),
        };
        let context = invocation.context(&self.job.store);
        let ui = &mut invocation.ui;
        let source = jobs::wake(&context, &request, ui)?;
        if self.json {
            source.read(UNCUT)?.write_json(ui.out())?;
            return ui.write("\n");
        }

        let wake = source.read(self.budget)?;
        if self.pins || !self.pin.is_empty() {
            wake.write_pins(&self.pin, ui.out())?;
        } else if self.plan {
            ui.write(wake.plan_text()?)?;
        } else {
            ui.write(wake.text(self.budget)?)?;
        }
        // Whoever wakes an empty job beside others has probably lost track of theirs.
        if wake.is_empty() && jobs::are_any(&context)? {
            ui.status(format_args!(
                "job {} is empty; `{}` lists the others",
                source.job.name(),
                context.store()?.command("jobs")
            ));
        }
        Ok(())
    }
}
