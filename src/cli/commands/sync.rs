//! `sync`.

use std::io::{self, IsTerminal};

use clap::Args;

use crate::cli::args::StoreArgs;
use crate::cli::{Context, Run};
use crate::error::{Error, Result};
use crate::sync::{self, Choices, Consent, Report, Share, Tally};
use crate::text;

/// Exchange shards, activities and notables with other clones, through the git remote
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog sync --dry-run
  ctxlog sync
  ctxlog sync --remote upstream --ref refs/heads/ctxlog

Pins, job journals and transcripts never go. Git's history keeps whatever was once sent.")]
pub struct Sync {
    /// The remote; it is remembered [default: origin]
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// The ref on the remote; it is remembered [default: refs/ctxlog/v1]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// What else to send; it is remembered [default: none]
    #[arg(
        long,
        value_name = "WHAT,..",
        value_delimiter = ',',
        ignore_case = true
    )]
    share: Vec<Share>,
    /// List what would go, without using the network or changing anything
    #[arg(long)]
    dry_run: bool,
    /// Ask nothing, and let clears spread
    #[arg(long)]
    yes: bool,
    /// Take back the clears that have not spread
    #[arg(long, conflicts_with = "yes")]
    restore: bool,
    /// Send this although it looks like it holds a secret; may be repeated
    #[arg(long, value_name = "ID")]
    allow: Vec<String>,
    /// Print {remote, ref, sent, received, unsent, going, held, clears, warnings}
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

fn confirm(question: &str, context: &mut Context) -> bool {
    context.ui.status(format_args!("{question} [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok()
        && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

/// Shows what a first sync would send, and the clears that wait. Returns those that may spread.
fn ask(preview: Report, context: &mut Context) -> Result<Vec<crate::shard::ShardName>> {
    if preview.is_first && preview.unsent != Tally::default() {
        let Report {
            remote,
            reference,
            unsent,
            ..
        } = &preview;
        context.ui.status(format_args!(
            "This first sync sends {unsent} to {reference} on {remote}:"
        ));
        let shards = preview
            .by_shard
            .iter()
            .map(|(name, tally)| format!("  shard {name}: {tally}"));
        let others = preview
            .going
            .iter()
            .filter(|item| item.shard.is_empty())
            .map(|item| format!("  {item}"));
        shards
            .chain(others)
            .for_each(|line| context.ui.status(line));
        context.ui.status("Whoever can read the repository can read that, and git's history keeps it. --dry-run lists each entry.");
        if !confirm("Send it?", context) {
            return Err(Error::new("nothing was sent"));
        }
    }
    let agreed = preview.clears.into_iter().filter(|clear| {
        let entries = text::count(clear.entries as u64, "entry");
        confirm(
            &format!(
                "Shard {} was cleared here. Remove its {entries} from every clone?",
                clear.shard
            ),
            context,
        )
    });
    Ok(agreed.map(|clear| clear.shard).collect())
}

impl Run for Sync {
    fn run(self, context: &mut Context) -> Result<()> {
        let (chosen, env) = (self.store.open(context)?, context.env.clone());
        let (store, repository) = sync::store_for(&chosen, &env)?;
        if !chosen.root().ends_with(store.root()) && chosen.is_found() {
            context.ui.warn(format_args!(
                "only {} is synced, and not {}",
                store.root().display(),
                chosen.root().display()
            ));
        }
        let store = store.with_lock_timeout(self.store.lock_timeout());
        let choices = Choices {
            remote: self.remote,
            reference: self.reference,
            share: self.share,
        };
        let mut sync = sync::Sync::new(&store, repository, &env, context.now, choices)?;
        let may_prompt = io::stdin().is_terminal() && io::stderr().is_terminal();
        sync.consent = Consent {
            may_prompt,
            all: self.yes,
            clears: Vec::new(),
            restores: self.restore,
            allowed: self.allow,
        };
        if may_prompt && !self.yes && !self.dry_run {
            sync.consent.clears = ask(sync.preview()?, context)?;
        }
        let report = if self.dry_run {
            sync.preview()?
        } else {
            sync.run()?
        };
        if self.json {
            context.ui.json(&report)?;
        } else if self.dry_run {
            report
                .going
                .iter()
                .try_for_each(|item| context.ui.line(item))?;
            for (name, tally) in report
                .by_shard
                .iter()
                .filter(|(_, tally)| tally.removals > 0)
            {
                context.ui.line(format_args!(
                    "{} from shard {name}",
                    text::count(tally.removals as u64, "removal")
                ))?;
            }
        }
        summarise(&report, self.dry_run, context);
        Ok(())
    }
}

fn summarise(report: &Report, is_dry: bool, context: &mut Context) {
    let (
        Report {
            remote,
            reference,
            sent,
            received,
            unsent,
            ..
        },
        ui,
    ) = (report, &mut context.ui);
    report.warnings.iter().for_each(|warning| ui.warn(warning));
    for item in &report.held {
        ui.warn(format_args!(
            "held back {item}, which looks like it holds a secret; `ctxlog sync --allow {}` sends it",
            item.id
        ));
    }
    for clear in &report.clears {
        ui.warn(format_args!(
            "the clear of shard {} ({}) has not spread; `ctxlog sync --yes` spreads it, and --restore takes it back",
            clear.shard,
            text::count(clear.entries as u64, "entry")
        ));
    }
    report
        .failures
        .iter()
        .for_each(|error| ui.fail("sync", error));
    ui.status(match report.failures.is_empty() {
        _ if is_dry => format!("would send {unsent} to {reference} on {remote}"),
        true => format!("ok: sent {sent}; received {received} ({reference} on {remote})"),
        false => format!("sent {sent}; received {received}; unsent: {unsent}. Nothing is lost, and the next sync goes on from here."),
    });
}
