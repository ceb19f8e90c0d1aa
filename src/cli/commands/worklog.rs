//! `activity` and `notable`.

use std::time::Duration;

use clap::{Args, Subcommand};
use serde::Serialize;

use crate::cli::args::StoreArgs;
use crate::cli::{Context, Run};
use crate::error::Result;
use crate::text::time::parse_duration;
use crate::worklog::show::{self, LEADS, OverlapRow};
use crate::worklog::{
    ActivityUpdate, Caller, ItemKind, Level, NewNotable, Overlap, Status, UpdatedActivity, Worklog,
};

/// Announce your work, and see who else is working where
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog activity start 'Rework login' --path src/auth --path 'tests/auth_*.rs'
  ctxlog activity check src/auth/token.rs
  ctxlog activity update --status in-review
  ctxlog activity done")]
pub struct Activity {
    #[command(subcommand)]
    action: ActivityAction,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum ActivityAction {
    /// Announce work on this branch, and print what it overlaps
    Start {
        /// What you are doing
        title: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change this branch's activity, and renew it
    Update {
        /// A new title
        title: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// End this branch's activity
    Done {
        /// merged, done or abandoned
        #[arg(
            long,
            default_value = "done",
            hide_possible_values = true,
            ignore_case = true
        )]
        status: Status,
        #[command(flatten)]
        identity: Identity,
    },
    /// List the live activities
    List(Listing),
    /// Print others' live work on these paths, and the notables that apply
    Check {
        /// Files, folders or globs
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<String>,
        #[command(flatten)]
        identity: Identity,
    },
}

#[derive(Args)]
struct Fields {
    /// A file, folder or glob to add; may be repeated
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// How likely it is to disturb others [default: medium]
    #[arg(long, ignore_case = true)]
    risk: Option<Level>,
    /// How far it is [default: active]
    #[arg(long, ignore_case = true)]
    status: Option<Status>,
    /// How long it lives from now [default: 24h]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    ttl: Option<Duration>,
    #[command(flatten)]
    identity: Identity,
}

#[derive(Args)]
struct Identity {
    /// The branch [default: the current one]
    #[arg(long)]
    branch: Option<String>,
    /// Who you are [default: CTXLOG_AGENT, the host's session, or git's user name]
    #[arg(long)]
    agent: Option<String>,
}

#[derive(Args)]
struct Listing {
    /// List those archived in the last 7 days instead
    #[arg(long)]
    archived: bool,
}

#[derive(Serialize)]
struct Done<'a> {
    id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    overlaps: Option<Vec<OverlapRow<'a>>>,
}

impl Identity {
    fn caller(&self, worklog: &Worklog<'_>, context: &Context) -> Result<Caller> {
        worklog.caller(self.agent.as_deref(), self.branch.as_deref(), &context.env)
    }
}

impl Fields {
    fn announcement(&self, title: Option<String>, worklog: &Worklog<'_>) -> Result<ActivityUpdate> {
        let paths = worklog.workspace.targets(&self.paths)?;
        Ok(ActivityUpdate {
            title,
            paths,
            risk: self.risk,
            status: self.status,
            ttl: self.ttl,
        })
    }
}

impl Run for Activity {
    fn run(self, context: &mut Context) -> Result<()> {
        let store = self.store.open(context)?;
        let worklog = Worklog::open(&store, context.env.cwd()?, context.now);
        let announced = match self.action {
            ActivityAction::Start { title, fields } => worklog.start(
                &fields.identity.caller(&worklog, context)?,
                fields.announcement(Some(title), &worklog)?,
            )?,
            ActivityAction::Update { title, fields } => worklog.update(
                &fields.identity.caller(&worklog, context)?,
                fields.announcement(title, &worklog)?,
            )?,
            ActivityAction::Done { status, identity } => {
                worklog.end(&identity.caller(&worklog, context)?, status)?
            }
            ActivityAction::List(listing) => {
                return listing.print(ItemKind::Activity, &worklog, self.json, context);
            }
            ActivityAction::Check { paths, identity } => {
                let (targets, who) = (
                    worklog.workspace.targets(&paths)?,
                    identity.caller(&worklog, context)?,
                );
                let (overlaps, damaged) = worklog.check(&targets, &who)?;
                warn_of_damage(&worklog, &damaged, context)?;
                if self.json {
                    return overlaps
                        .iter()
                        .try_for_each(|overlap| context.ui.json(&overlap.row()));
                }
                if overlaps.is_empty() {
                    context.ui.status("no overlap");
                }
                return print_overlaps(&overlaps, context);
            }
        };
        context.ui.status(announced.report());
        let UpdatedActivity {
            activity, overlaps, ..
        } = announced;
        if !self.json {
            return print_overlaps(&overlaps, context);
        }
        context.ui.acknowledge(&Done {
            id: &activity.id,
            overlaps: Some(overlaps.iter().map(Overlap::row).collect()),
        });
        Ok(())
    }
}

fn warn_of_damage(worklog: &Worklog<'_>, lines: &[usize], context: &mut Context) -> Result<()> {
    for line in lines.iter().take(5) {
        context.ui.warn(format_args!(
            "{}: line {line} is damaged, and was skipped",
            worklog.live_path()?.display()
        ));
    }
    Ok(())
}

fn print_overlaps(overlaps: &[Overlap], context: &mut Context) -> Result<()> {
    show::overlap_lines(overlaps, context.now).try_for_each(|line| context.ui.line(line))
}

impl Listing {
    fn print(
        &self,
        kind: ItemKind,
        worklog: &Worklog<'_>,
        json: bool,
        context: &mut Context,
    ) -> Result<()> {
        let loaded = worklog.load()?;
        warn_of_damage(worklog, &loaded.damaged, context)?;
        let mut entries = if self.archived {
            worklog.archived(loaded.entries)?
        } else {
            loaded.entries
        };
        entries.retain(|entry| entry.kind == kind && entry.is_live() != self.archived);
        if json {
            return entries
                .iter()
                .try_for_each(|entry| context.ui.json(&entry.row()));
        }
        if entries.is_empty() {
            let plural = if kind == ItemKind::Activity {
                "activities"
            } else {
                "notables"
            };
            context.ui.status(format_args!(
                "no {} {plural}",
                if self.archived { "archived" } else { "live" }
            ));
            return Ok(());
        }
        context.ui.line(LEADS)?;
        entries
            .iter()
            .try_for_each(|entry| context.ui.line(entry.line(context.now, usize::MAX)))
    }
}

/// Leave a caveat that others should know before they start
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog notable add 'The schema is frozen until Friday' --path db/migrations --importance high
  ctxlog notable list
  ctxlog notable resolve 3f9a1c07be")]
pub struct Notable {
    #[command(subcommand)]
    action: NotableAction,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum NotableAction {
    /// Add a caveat, for the whole repository unless it has paths or an area
    Add {
        /// What to know
        text: String,
        /// A file, folder or glob that it concerns; may be repeated
        #[arg(long = "path", value_name = "PATH")]
        paths: Vec<String>,
        /// A word such as auth; it concerns the paths that have this word
        #[arg(long)]
        area: Option<String>,
        /// Hooks show high and critical ones unasked
        #[arg(long, default_value = "medium", ignore_case = true)]
        importance: Level,
        /// How long it lives [default: 7d]
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        ttl: Option<Duration>,
        /// Who you are [default: CTXLOG_AGENT, the host's session, or git's user name]
        #[arg(long)]
        agent: Option<String>,
    },
    /// Archive a notable that no longer holds
    Resolve {
        /// Its id
        id: String,
    },
    /// List the live notables
    List(Listing),
}

impl Run for Notable {
    fn run(self, context: &mut Context) -> Result<()> {
        let store = self.store.open(context)?;
        let worklog = Worklog::open(&store, context.env.cwd()?, context.now);
        let (verb, id) = match self.action {
            NotableAction::Add {
                text,
                paths,
                area,
                importance,
                ttl,
                agent,
            } => {
                let (paths, area) = (worklog.workspace.targets(&paths)?, area.unwrap_or_default());
                let who = worklog.caller(agent.as_deref(), None, &context.env)?;
                (
                    "added",
                    worklog
                        .add_notable(
                            &who,
                            NewNotable {
                                text,
                                paths,
                                area,
                                importance,
                                ttl,
                            },
                        )?
                        .id,
                )
            }
            NotableAction::Resolve { id } => ("resolved", worklog.resolve(&id).map(|()| id)?),
            NotableAction::List(listing) => {
                return listing.print(ItemKind::Notable, &worklog, self.json, context);
            }
        };
        context.ui.status(format_args!("ok: {verb} notable {id}"));
        if self.json {
            context.ui.acknowledge(&Done {
                id: &id,
                overlaps: None,
            });
        }
        Ok(())
    }
}
