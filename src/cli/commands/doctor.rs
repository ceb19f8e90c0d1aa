//! `doctor`.

use clap::Args;

use crate::cli::args::StoreArgs;
use crate::cli::{Context, Run};
use crate::doctor::{self, Level};
use crate::error::Result;
use crate::text::safe;

/// Check every part, from the store to the hosts' settings; exit 1 if something is wrong
#[derive(Args)]
#[command(after_help = "Examples:\n  ctxlog doctor\n  ctxlog doctor --repair")]
pub struct Doctor {
    /// Move damaged lines to side files, remove what interrupted rewrites left, and forget hook failures
    #[arg(long)]
    repair: bool,
    /// Print {level, part, message} for each finding
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Doctor {
    fn run(self, context: &mut Context) -> Result<()> {
        let (store, ui) = (self.store.open(context)?, &mut context.ui);
        doctor::check(
            &store,
            &context.env,
            context.now,
            self.repair,
            &mut |finding| {
                let level = match finding.level {
                    Level::Ok => "ok",
                    Level::Note => "note",
                    Level::Repaired => "repaired",
                    Level::Problem => {
                        ui.set_failed();
                        "problem"
                    }
                };
                if self.json {
                    return ui.json(&finding);
                }
                ui.line(format_args!(
                    "{level:8} {}: {}",
                    finding.part,
                    safe::one_line(&finding.message)
                ))?;
                finding.hint.iter().try_for_each(|hint| {
                    ui.line(format_args!("{:8} hint: {}", "", safe::one_line(hint)))
                })
            },
        )
    }
}
