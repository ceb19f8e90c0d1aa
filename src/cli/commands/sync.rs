//! `sync`.

use std::io::{self, IsTerminal};

use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::cli::ui::Ui;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::git::Prompts;
use crate::ops::Reporter;
use crate::ops::sync::{self, SyncRequest, SyncReviewer};
use crate::shard::ShardName;
use crate::sync::{Choices, Consent, Report, Share, Tally};
use crate::text;

/// Exchange shards, announced work and caveats with other clones, through the git remote
#[derive(Args)]
#[command(after_help = "\
This sends and receives shards (the journals that agents share), activities (see
`ctxlog activity`) and notables (see `ctxlog notable`).

Examples:
  ctxlog sync --dry-run
  ctxlog sync
  ctxlog sync --auto on
  ctxlog sync --remote upstream --ref refs/heads/ctxlog

Pins, job journals and transcripts are never sent. Git's history keeps whatever was once sent.")]
pub struct Sync {
    /// The git remote to sync through; later syncs remember it [default: origin]
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// The ref that holds the data on the remote; later syncs remember it [default: refs/ctxlog/v1]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// What else to send; later syncs remember it [default: none]
    #[arg(
        long,
        value_name = "WHAT,..",
        value_delimiter = ',',
        ignore_case = true
    )]
    share: Vec<Share>,
    /// Set whether hooks sync when a session starts and ends, and do not sync now [default: off]
    #[arg(
        long,
        value_name = "on|off",
        hide_possible_values = true,
        ignore_case = true,
        conflicts_with_all = ["dry_run", "restore", "allow"]
    )]
    auto: Option<Switch>,
    /// Sync as a hook does: with no terminal, and within a deadline
    #[arg(long, hide = true, exclusive = true)]
    unattended: bool,
    /// List what would be sent, without using the network or changing anything
    #[arg(long)]
    dry_run: bool,
    /// Ask no questions. If you have run `clear` on a shard, remove its entries from every clone
    /// too
    #[arg(long)]
    yes: bool,
    /// Undo each `clear` that has not yet been sent to the other clones
    #[arg(long, conflicts_with = "yes")]
    restore: bool,
    /// Send the item with this id, which was held back because it seems to contain a secret; may be
    /// repeated
    #[arg(long, value_name = "ID")]
    allow: Vec<String>,
    /// Print {remote, ref, sent, received, unsent, going, held, clears, warnings}
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Switch {
    On,
    Off,
}

/// What `--auto` prints with `--json`.
#[derive(Serialize)]
struct AutoRow {
    auto: bool,
}

impl Run for Sync {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        if self.unattended {
            return sync::sync_unattended(&context);
        }
        match self.auto {
            Some(switch) => self.switch_auto(switch, &context, ui),
            None => self.sync(&context, ui),
        }
    }
}

impl Sync {
    fn request(&self) -> SyncRequest {
        let prompts = if io::stdin().is_terminal() && io::stderr().is_terminal() {
            Prompts::Allowed
        } else {
            Prompts::NotOnTerminal
        };
        SyncRequest {
            choices: Choices {
                remote: self.remote.clone(),
                reference: self.reference.clone(),
                share: self.share.clone(),
            },
            consent: Consent {
                prompts,
                all: self.yes,
                clears: Vec::new(),
                restores: self.restore,
                allowed: self.allow.clone(),
            },
            dry_run: self.dry_run,
        }
    }

    fn switch_auto(&self, switch: Switch, context: &Context<'_>, ui: &mut Ui) -> Result<()> {
        let auto = switch == Switch::On;
        if auto {
            if let Some(notice) = sync::switch_auto_on(context, self.request(), ui)? {
                ui.status(notice);
            }
            ui.status(
                "ok: hooks now sync this clone when a session starts and ends; \
                 `ctxlog sync` does it at once",
            );
        } else {
            sync::switch_auto_off(context)?;
            ui.status("ok: hooks do not sync this clone");
        }
        if self.json {
            ui.json(&AutoRow { auto })?;
        }
        Ok(())
    }

    fn sync(&self, context: &Context<'_>, ui: &mut Ui) -> Result<()> {
        let report = sync::sync(context, self.request(), ui)?;
        if self.json {
            ui.json(&report)?;
        } else if self.dry_run {
            print_what_would_go(&report, ui)?;
        }
        for notice in &report.notices {
            ui.status(notice);
        }
        print_problems(&report, ui);
        if self.dry_run {
            ui.status(format_args!(
                "would send {} to {} on {}",
                report.unsent, report.reference, report.remote
            ));
        } else {
            print_totals(&report, ui);
        }
        Ok(())
    }
}

impl SyncReviewer for Ui {
    fn review(&mut self, preview: Report) -> Result<Vec<ShardName>> {
        // What is once pushed cannot be taken back, so the first time needs a yes.
        if preview.is_first && preview.unsent != Tally::default() {
            describe_first_sync(&preview, self);
            if !confirm("Send it?", self) {
                return Err(Error::new("nothing was sent"));
            }
        }
        let mut agreed = Vec::new();
        for clear in preview.clears {
            let question = format!(
                "Shard {} was cleared here. Remove its {} from every clone?",
                clear.shard,
                text::count(clear.entries as u64, "entry")
            );
            if confirm(&question, self) {
                agreed.push(clear.shard);
            }
        }
        Ok(agreed)
    }
}

fn describe_first_sync(preview: &Report, ui: &mut Ui) {
    ui.status(format_args!(
        "This first sync sends {} to {} on {}:",
        preview.unsent, preview.reference, preview.remote
    ));
    for (name, tally) in &preview.by_shard {
        ui.status(format_args!("  shard {name}: {tally}"));
    }
    // A shard's entries may be thousands, so those were only counted.
    for item in &preview.going {
        if item.shard.is_empty() {
            ui.status(format_args!("  {item}"));
        }
    }
    ui.status(
        "Whoever can read the repository can read what is sent, and git's history keeps it. \
         --dry-run lists each entry.",
    );
}

fn confirm(question: &str, ui: &mut Ui) -> bool {
    ui.status(format_args!("{question} [y/N]"));
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer).is_err() {
        return false;
    }
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

fn print_what_would_go(report: &Report, ui: &mut Ui) -> Result<()> {
    for item in &report.going {
        ui.line(item)?;
    }
    for (name, tally) in &report.by_shard {
        if tally.removals > 0 {
            let removals = text::count(tally.removals as u64, "removal");
            ui.line(format_args!("{removals} from shard {name}"))?;
        }
    }
    Ok(())
}

fn print_problems(report: &Report, ui: &mut Ui) {
    for warning in &report.warnings {
        ui.warn(warning.clone());
    }
    for item in &report.held {
        ui.warn(format!(
            "held back {item}, which looks like it holds a secret; \
             `ctxlog sync --allow {}` sends it",
            item.id
        ));
    }
    for clear in &report.clears {
        ui.warn(format!(
            "shard {} was cleared here ({}), but not in the other clones; \
             `ctxlog sync --yes` clears it there too, and --restore brings the entries back",
            clear.shard,
            text::count(clear.entries as u64, "entry")
        ));
    }
    for error in &report.failures {
        ui.error(error);
    }
}

fn print_totals(report: &Report, ui: &mut Ui) {
    let totals = format!("sent {}; received {}", report.sent, report.received);
    if report.failures.is_empty() {
        ui.status(format_args!(
            "ok: {totals} ({} on {})",
            report.reference, report.remote
        ));
    } else {
        ui.status(format_args!(
            "{totals}; unsent: {}. Nothing is lost, and the next sync goes on from here.",
            report.unsent
        ));
    }
}
