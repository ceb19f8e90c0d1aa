//! `install`.

use clap::Args;

use super::host_changes::{ChangePrinter, Direction, HostArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::install::{Extras, Tools};
use crate::ops::install;

const INDEXED: &str =
    "Indexed this repository's history, so hooks can warn of reverted approaches.";

/// Connect ctxlog to one host, such as Claude Code, with only the parts that you choose
#[derive(Args)]
#[command(after_help = "\
This always installs the skill, which teaches the agent ctxlog's commands. `ctxlog setup`
installs every part for every host.

Examples:
  ctxlog install claude --hooks
  ctxlog install codex --hooks --mcp --project
  ctxlog install all --hooks --dry-run")]
pub struct Install {
    /// Also register hooks, which record your prompts and the tool calls, and give both back to the
    /// agent after a compaction
    #[arg(long)]
    hooks: bool,
    /// Also register `ctxlog mcp` as an MCP server
    #[arg(long)]
    mcp: bool,
    #[command(flatten)]
    host: HostArgs,
}

impl Run for Install {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.scanning_context();
        let ui = &mut invocation.ui;
        let request = self.host.request();
        let extras = Extras {
            hooks: self.hooks,
            server: self.mcp.then_some(Tools::All),
            permissions: false,
            only_as_needed: false,
        };
        let mut printer = ChangePrinter {
            ui,
            direction: Direction::Install,
        };
        for advice in install::install(&context, &request, extras, &mut printer)? {
            ui.status(advice);
        }

        // Hooks would build the index by themselves, but then the first session may lack leads.
        if self.hooks && !ui.has_failed() && !request.dry_run && install::index_history(&context) {
            ui.status(INDEXED);
        }
        Ok(())
    }
}
