//! `setup`.

use std::io::{self, IsTerminal};

use clap::Args;

use super::host_changes::{ChangePrinter, Direction, scope_of};
use crate::cli::command::{Invocation, Run};
use crate::cli::ui::{self, Ui};
use crate::error::{Error, Result};
use crate::hosts::common::allowed;
use crate::install::Part;
use crate::ops::Reporter;
use crate::ops::install::InstallVisitor;
use crate::ops::setup::{self, HostPlan, Plan};

const EXCLUSION: &str = "git: ignore the shards that are not tracked, in this clone's info/exclude";

/// Connect ctxlog to every coding agent on this machine, and read this repository's history
#[derive(Args)]
#[command(after_help = "\
A host is a program that runs an agent, such as Claude Code or Codex. Each host that is found
gets a skill that teaches the agent ctxlog's commands, hooks that run ctxlog at each prompt and
tool call, an MCP server and, in Claude Code and Gemini CLI, permission rules.
`ctxlog uninstall all` removes them.

Examples:
  ctxlog setup
  ctxlog setup --project --dry-run
  ctxlog setup --yes")]
pub struct Setup {
    /// Change this project's settings, which teammates get too, instead of your own
    #[arg(long)]
    project: bool,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
    /// Make the changes without asking
    #[arg(long)]
    yes: bool,
}

impl Run for Setup {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation
            .scanning_context()
            .with_indexing_progress(ui::indexing_progress());
        let mut printer = ChangePrinter {
            ui: &mut invocation.ui,
            direction: Direction::Install,
        };
        let plan = setup::plan(&context, scope_of(self.project), &mut printer)?;
        print_plan(&plan, printer.ui)?;
        if self.dry_run {
            for change in plan.hosts.iter().flat_map(|host| &host.changes) {
                printer.planned(change)?;
            }
            return Ok(());
        }
        if !self.yes && !plan.changes_nothing() && !is_agreed(printer.ui)? {
            printer.ui.set_failed();
            return printer.ui.line("Nothing was changed.");
        }
        setup::carry_out(&context, &plan, &mut printer)?;

        // The hosts work without the indexes, so a failure here is only a warning.
        let ui = printer.ui;
        ui.flush()?;
        match setup::index_history(&context) {
            Ok(Some(summary)) => ui.line(format_args!("\n{summary}"))?,
            Ok(None) => {}
            Err(error) => ui.warn(format!("history was not read: {}", error.in_full("; "))),
        }
        ui.flush()?;
        if let Err(error) = setup::index_for_recall(&context, ui) {
            ui.warn(format!("recall has no index yet: {}", error.in_full("; ")));
        }
        print_steps_left(&plan, ui)
    }
}

fn print_plan(plan: &Plan, ui: &mut Ui) -> Result<()> {
    let mut adds_permissions = false;
    for HostPlan { host, changes } in &plan.hosts {
        if changes.is_empty() {
            ui.line(format_args!("{}: is set up already", host.name))?;
        }
        for change in changes {
            let path = change.path.display();
            ui.line(format_args!("{}: {} in {path}", host.name, change.part))?;
            adds_permissions |= change.part == Part::Permissions;
        }
    }
    if plan.excludes_shards {
        ui.line(EXCLUSION)?;
    }
    if adds_permissions {
        ui.line("\nThe permission rules let an agent run these without asking you:")?;
        ui.line(format_args!("  ctxlog {}", allowed::COMMANDS.join(", ")))?;
        let exact = allowed::EXACT_COMMANDS.join(", ");
        ui.line(format_args!("  with no arguments, ctxlog {exact}"))?;
        ui.line(format_args!(
            "  the MCP tools {}\n",
            allowed::TOOLS.join(", ")
        ))?;
    }
    Ok(())
}

fn is_agreed(ui: &mut Ui) -> Result<bool> {
    if !io::stdin().is_terminal() {
        let error = Error::invalid(
            "nothing was changed, because there is no terminal on which to ask for your consent",
        );
        return Err(error.with_hint("`ctxlog setup --yes` makes these changes"));
    }
    ui.write("Make these changes? [y/N] ")?;
    ui.flush()?;
    let mut answer = String::new();
    io::stdin()
        .read_line(&mut answer)
        .map_err(|cause| Error::caused_by("cannot read the answer", cause))?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn print_steps_left(plan: &Plan, ui: &mut Ui) -> Result<()> {
    if ui.has_failed() {
        return ui
            .line("\nLeft to do: fix the problems that are reported above, and run this again.");
    }
    if plan.steps_left.is_empty() {
        return ui.line("\nLeft to do: start a new session of your agent.");
    }
    ui.line("\nLeft to do:")?;
    for step in &plan.steps_left {
        ui.line(format_args!("- {step}"))?;
    }
    Ok(())
}
