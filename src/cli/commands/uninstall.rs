//! `uninstall`.

use clap::Args;

use super::host_changes::{ChangePrinter, Direction, HostArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::ops::install;

/// Remove what setup or install added
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog uninstall claude
  ctxlog uninstall all --project")]
pub struct Uninstall {
    #[command(flatten)]
    host: HostArgs,
}

impl Run for Uninstall {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.default_context();
        let mut printer = ChangePrinter {
            ui: &mut invocation.ui,
            direction: Direction::Uninstall,
        };
        install::uninstall(&context, &self.host.request(), &mut printer)
    }
}
