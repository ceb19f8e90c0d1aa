//! `activity` and its subcommands.

use std::time::Duration;

use clap::{Args, Subcommand};
use serde::Serialize;

use super::worklog_list::ListArgs;
use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::cli::ui::Ui;
use crate::context::Context;
use crate::error::Result;
use crate::ops::worklog::{self, ActivityRequest, Identity};
use crate::text::time::{Timestamp, parse_duration};
use crate::worklog::show::{self, OverlapRow};
use crate::worklog::{ItemKind, Level, Overlap, Status};

/// Announce your work, and see who else is working where
#[derive(Args)]
#[command(after_help = "\
An activity is work that is under way on a branch, with the paths that it touches. Other agents
are warned when they work on the same paths.

Examples:
  ctxlog activity start 'Rework login' --path src/auth --path 'tests/auth_*.rs'
  ctxlog activity check src/auth/token.rs
  ctxlog activity update --status in-review
  ctxlog activity done")]
pub struct Activity {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Announce work on this branch, and print others' work and caveats on the same paths
    Start {
        /// What you are doing
        title: String,
        #[command(flatten)]
        fields: FieldArgs,
    },
    /// Change this branch's activity, and put off its expiry
    Update {
        /// A new title
        title: Option<String>,
        #[command(flatten)]
        fields: FieldArgs,
    },
    /// End this branch's activity
    Done {
        /// How the work ended: merged, done or abandoned
        #[arg(
            long,
            default_value = "done",
            hide_possible_values = true,
            ignore_case = true
        )]
        status: Status,
        #[command(flatten)]
        identity: IdentityArgs,
    },
    /// List the activities that have not ended or expired
    List(ListArgs),
    /// Print others' current work on these paths, and the caveats (notables) that apply
    Check {
        /// Files, folders or globs
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<String>,
        #[command(flatten)]
        identity: IdentityArgs,
    },
}

#[derive(Args)]
struct FieldArgs {
    /// A file, folder or glob that the work touches; may be repeated, and adds to earlier paths
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// How likely the work is to disturb others [default: medium]
    #[arg(long, ignore_case = true)]
    risk: Option<Level>,
    /// The stage that the work has reached [default: active]
    #[arg(long, ignore_case = true)]
    status: Option<Status>,
    /// How long from now until the activity expires [default: 24h]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    ttl: Option<Duration>,
    #[command(flatten)]
    identity: IdentityArgs,
}

impl FieldArgs {
    fn request(&self, title: Option<String>) -> ActivityRequest<'_> {
        ActivityRequest {
            identity: self.identity.identity(),
            title,
            paths: &self.paths,
            risk: self.risk,
            status: self.status,
            ttl: self.ttl,
        }
    }
}

#[derive(Args)]
struct IdentityArgs {
    /// The branch [default: the current one]
    #[arg(long)]
    branch: Option<String>,
    /// Your name [default: CTXLOG_AGENT, else the host's session, else git's user name]
    #[arg(long)]
    agent: Option<String>,
}

impl IdentityArgs {
    fn identity(&self) -> Identity<'_> {
        Identity {
            agent: self.agent.as_deref(),
            branch: self.branch.as_deref(),
        }
    }
}

/// What `--json` prints of an activity that was started, changed or ended.
#[derive(Serialize)]
struct WrittenActivity<'a> {
    id: &'a str,
    overlaps: Vec<OverlapRow<'a>>,
}

impl Run for Activity {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        let updated = match &self.action {
            Action::Start { title, fields } => {
                worklog::start_activity(&context, fields.request(Some(title.clone())), ui)?
            }
            Action::Update { title, fields } => {
                worklog::update_activity(&context, fields.request(title.clone()), ui)?
            }
            Action::Done { status, identity } => {
                worklog::end_activity(&context, identity.identity(), *status, ui)?
            }
            Action::List(list) => return list.run(ItemKind::Activity, self.json, &context, ui),
            Action::Check { paths, identity } => {
                return self.check(&context, identity.identity(), paths, ui);
            }
        };

        ui.status(updated.report());
        if !self.json {
            return print_overlaps(&updated.overlaps, context.now, ui);
        }
        ui.acknowledge(&WrittenActivity {
            id: &updated.activity.id,
            overlaps: updated.overlaps.iter().map(Overlap::row).collect(),
        });
        Ok(())
    }
}

impl Activity {
    fn check(
        &self,
        context: &Context<'_>,
        identity: Identity<'_>,
        paths: &[String],
        ui: &mut Ui,
    ) -> Result<()> {
        let overlaps = worklog::check(context, identity, paths, ui)?;
        if self.json {
            for overlap in &overlaps {
                ui.json(&overlap.row())?;
            }
            return Ok(());
        }
        if overlaps.is_empty() {
            ui.status("no overlap");
        }
        print_overlaps(&overlaps, context.now, ui)
    }
}

fn print_overlaps(overlaps: &[Overlap], now: Timestamp, ui: &mut Ui) -> Result<()> {
    for line in show::overlap_lines(overlaps, now) {
        ui.line(line)?;
    }
    Ok(())
}
