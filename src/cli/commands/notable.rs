//! `notable` and its subcommands.

use std::time::Duration;

use clap::{Args, Subcommand};
use serde::Serialize;

use super::worklog_list::ListArgs;
use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::cli::ui::Ui;
use crate::error::Result;
use crate::ops::worklog::{self, NotableRequest};
use crate::text::time::parse_duration;
use crate::worklog::{ItemKind, Level};

/// Leave a caveat (a notable) that others should know before they start
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog notable add 'The schema is frozen until Friday' --path db/migrations --importance high
  ctxlog notable list
  ctxlog notable resolve 3f9a1c07be")]
pub struct Notable {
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
    /// Add a caveat; it applies to the whole repository unless you give --path or --area
    Add(AddArgs),
    /// Archive a caveat that no longer applies
    Resolve {
        /// The caveat's id, as `notable list` prints it
        id: String,
    },
    /// List the caveats that have not been resolved or expired
    List(ListArgs),
}

#[derive(Args)]
struct AddArgs {
    /// What others should know
    text: String,
    /// A file, folder or glob that the caveat applies to; may be repeated
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// A word such as auth; the caveat applies to the paths that contain this word
    #[arg(long)]
    area: Option<String>,
    /// How much it matters. Hooks show high and critical caveats to agents without being asked
    #[arg(long, default_value = "medium", ignore_case = true)]
    importance: Level,
    /// How long until the caveat expires [default: 7d]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    ttl: Option<Duration>,
    /// Your name [default: CTXLOG_AGENT, else the host's session, else git's user name]
    #[arg(long)]
    agent: Option<String>,
}

impl AddArgs {
    fn request(&self) -> NotableRequest<'_> {
        NotableRequest {
            agent: self.agent.as_deref(),
            text: self.text.clone(),
            paths: &self.paths,
            area: self.area.clone(),
            importance: self.importance,
            ttl: self.ttl,
        }
    }
}

/// What `--json` prints of a notable that was added or resolved.
#[derive(Serialize)]
struct WrittenNotable<'a> {
    id: &'a str,
}

impl Run for Notable {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        match &self.action {
            Action::Add(add) => {
                let notable = worklog::add_notable(&context, add.request(), ui)?;
                self.confirm("added", &notable.id, ui);
            }
            Action::Resolve { id } => {
                worklog::resolve_notable(&context, id, ui)?;
                self.confirm("resolved", id, ui);
            }
            Action::List(list) => list.run(ItemKind::Notable, self.json, &context, ui)?,
        }
        Ok(())
    }
}

impl Notable {
    fn confirm(&self, verb: &str, id: &str, ui: &mut Ui) {
        ui.status(format_args!("ok: {verb} notable {id}"));
        if self.json {
            ui.acknowledge(&WrittenNotable { id });
        }
    }
}
