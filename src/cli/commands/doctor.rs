//! `doctor`.

use clap::Args;

use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::cli::ui::Ui;
use crate::doctor::{CheckRequest, Finding, Level};
use crate::error::Result;
use crate::ops::doctor;
use crate::text::safe;

/// The longest name of a level, so that the messages line up.
const LEVEL_WIDTH: usize = "repaired".len();

/// Check ctxlog's files and your agents' settings; exit 1 if something is wrong
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog doctor
  ctxlog doctor --repair
  ctxlog doctor --recover")]
pub struct Doctor {
    /// Move damaged lines to separate files, delete expired data and the leftovers of interrupted
    /// rewrites, and clear the log of hook failures
    #[arg(long)]
    repair: bool,
    /// Restore the shard entries, pins and journal lines that `git clean` or another program
    /// removed
    #[arg(long)]
    recover: bool,
    /// Print {level, part, message} for each finding
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Doctor {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        let request = CheckRequest {
            repair: self.repair,
            recover: self.recover,
        };
        doctor::check(&context, &request, &mut |finding| {
            if matches!(finding.level, Level::Problem) {
                ui.set_failed();
            }
            if self.json {
                ui.json(&finding)
            } else {
                print_finding(&finding, ui)
            }
        })
    }
}

fn print_finding(finding: &Finding, ui: &mut Ui) -> Result<()> {
    let level = match finding.level {
        Level::Ok => "ok",
        Level::Note => "note",
        Level::Repaired => "repaired",
        Level::Problem => "problem",
    };
    let message = safe::one_line(&finding.message);
    ui.line(format_args!(
        "{level:LEVEL_WIDTH$} {}: {message}",
        finding.part
    ))?;
    if let Some(hint) = &finding.hint {
        let hint = safe::one_line(hint);
        ui.line(format_args!("{:LEVEL_WIDTH$} hint: {hint}", ""))?;
    }
    Ok(())
}
