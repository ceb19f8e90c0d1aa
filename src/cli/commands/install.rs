//! `install` and `uninstall`.

use clap::Args;

use crate::cli::{Context, Run, ui};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::history::{CommitRange, History, ScanOptions};
use crate::hosts::Host;
use crate::install::{self, Extras, FileChange, InstallScope, Installation};
use crate::store::{Store, StoreLocation};
use crate::text::safe;

#[derive(Args)]
struct Where {
    /// The host: claude, codex, copilot, cursor, gemini, pi or all
    #[arg(long = "type", value_name = "HOST")]
    host: Option<String>,
    /// Change this project's settings, not the user's
    #[arg(long)]
    project: bool,
    /// Show the change as a diff, and make none
    #[arg(long)]
    dry_run: bool,
}

impl Where {
    fn targets<'e>(&self, env: &'e Env) -> Result<Vec<Installation<'e>>> {
        let scope = if self.project {
            InstallScope::Project
        } else {
            InstallScope::User
        };
        let hosts = install::hosts(self.host.as_deref().filter(|name| !name.is_empty()))?;
        hosts
            .iter()
            .map(|host| Installation::new(host, scope, env))
            .collect()
    }

    /// Makes or shows each change. `words` say what was done, such as `("installed", "to")`.
    fn carry_out(
        &self,
        host: &Host,
        changes: &[FileChange],
        words: (&str, &str),
        ui: &mut crate::cli::Ui,
    ) -> Result<()> {
        changes.iter().try_for_each(|change| match self.dry_run {
            true if change.is_needed() => {
                ui.line(safe::lines(change.diff().replace("\r\n", "\n").trim_end()))
            }
            true => ui.line(format_args!("{} would not change", change.path.display())),
            false => {
                change.apply()?;
                ui.line(format_args!(
                    "{} {} {} {} {}",
                    words.0,
                    host.name,
                    change.part,
                    words.1,
                    change.path.display()
                ))
            }
        })
    }
}

/// Teach an agent host to use ctxlog
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog install -type=claude --hooks
  ctxlog install -type=codex --hooks --mcp --project
  ctxlog install -type=all --hooks --dry-run")]
pub struct Install {
    /// Also register hooks, which pin prompts, journal tool calls and restore both after compaction
    #[arg(long)]
    hooks: bool,
    /// Also register `ctxlog mcp` as an MCP server
    #[arg(long)]
    mcp: bool,
    #[command(flatten)]
    place: Where,
}

impl Run for Install {
    fn run(self, context: &mut Context) -> Result<()> {
        let (mut targets, ui) = (self.place.targets(&context.env)?, &mut context.ui);
        if targets.len() > 1 {
            let missing: Vec<&str> = targets
                .extract_if(.., |target| target.require_host().is_err())
                .map(|it| it.host.name)
                .collect();
            if targets.is_empty() {
                return Err(Error::new("no agent host's settings folder was found")
                    .with_hint("start the host once, or use --project"));
            }
            if !missing.is_empty() {
                ui.status(format_args!(
                    "skipped, as their settings folders do not exist: {}",
                    missing.join(", ")
                ));
            }
        }
        let (mut advice, extras) = (
            Vec::new(),
            Extras {
                hooks: self.hooks,
                server: self.mcp,
            },
        );
        for target in &targets {
            let done = target.install(extras).and_then(|changes| {
                self.place
                    .carry_out(target.host, &changes, ("installed", "to"), ui)
            });
            if ui.carry_on("install", done)?.is_some() {
                let lacks_hooks = !self.hooks && !matches!(target.registered(), Ok(Some(_)));
                advice.extend(
                    target
                        .advice(extras)
                        .into_iter()
                        .chain(lacks_hooks.then(|| WITH_HOOKS.to_owned())),
                );
            }
        }
        advice.sort();
        advice.dedup();
        advice.iter().for_each(|line| ui.status(line));
        if self.hooks && !ui.has_failed() {
            let has_index = !self.place.dry_run && index_history(&context.env).is_some();
            ui.status(if has_index { INDEXED } else { NOT_INDEXED });
        }
        Ok(())
    }
}

/// Only where ctxlog is in use already, as `uninstall` would not take a new store away again.
fn index_history(env: &Env) -> Option<History> {
    let store = Store::locate(StoreLocation::Around(env.cwd().ok()?), env).ok()?;
    let (repository, progress) = (
        store
            .repository()
            .filter(|_| store.local().dir().exists())?,
        ui::progress("commits scanned", true),
    );
    History::open(
        repository.clone(),
        CommitRange::default(),
        &ScanOptions::new(Some(&store), repository, env, &progress),
    )
    .ok()
}

const INDEXED: &str =
    "Indexed this repository's history, so hooks can warn of reverted approaches.";
const NOT_INDEXED: &str = "For hooks to warn of reverted approaches, run `ctxlog brief` once in each repository; it builds the history index.";

const WITH_HOOKS: &str = "With --hooks, prompts are pinned, tool calls journaled, and both restored after compaction, with no help from the model.";

/// Remove what install added
#[derive(Args)]
#[command(
    after_help = "Examples:\n  ctxlog uninstall -type=claude\n  ctxlog uninstall -type=all --project"
)]
pub struct Uninstall {
    #[command(flatten)]
    place: Where,
}

impl Run for Uninstall {
    fn run(self, context: &mut Context) -> Result<()> {
        let ui = &mut context.ui;
        for target in self.place.targets(&context.env)? {
            let done = target.uninstall().and_then(|changes| match changes.as_slice() {
                [] if self.place.project => ui.line(format_args!("nothing of ctxlog is installed for {} in this project", target.host.name)),
                [] => ui.line(format_args!("nothing of ctxlog is installed for {} in your settings; --project looks in this project's", target.host.name)),
                changes => self.place.carry_out(target.host, changes, ("removed", "from"), ui),
            });
            ui.carry_on("uninstall", done)?;
        }
        Ok(())
    }
}
