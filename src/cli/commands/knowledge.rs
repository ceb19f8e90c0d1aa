//! `knowledge`.

use clap::Args;

use crate::cli::args::{self, StoreArgs};
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::knowledge::NoteQuery;
use crate::ops::notes::{self, Repositories};
use crate::ops::recall;
use crate::text::time::When;

/// How many notes a person gets unasked. Each takes a paragraph or more.
const SCREENFUL: usize = 10;

/// Print the notes that `learn` wrote on why commits were made, the newest first
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog knowledge --query retry
  ctxlog knowledge --repo other-project --since 7d")]
pub struct Knowledge {
    /// Only notes that have this text, in the note itself or in the commit's subject
    #[arg(long, value_name = "TEXT")]
    query: Option<String>,
    /// Print the notes of another repository; give its folder's name or its path
    #[arg(long)]
    repo: Option<String>,
    /// Only notes written since then: 7d or 2026-01-31
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Only notes written up to then
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    /// The most notes to print [default: 10, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Knowledge {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        let query = NoteQuery {
            text: self.query,
            repo: self.repo,
            since: self.since.map(|when| when.resolve(context.now)),
            until: self.until.map(|when| when.resolve_end(context.now)),
        };
        let settings = context.settings()?.knowledge;
        let notes = notes::find(&context, &settings, Repositories::Current, &query, ui)?;

        let limit = args::list_limit(self.limit, self.json, SCREENFUL);
        for note in notes.iter().take(limit) {
            let note = &note.redacted();
            if self.json {
                ui.json(note)?;
            } else {
                ui.line(note.text())?;
            }
        }
        if notes.is_empty() {
            ui.status("no notes found; `ctxlog learn` writes one for HEAD");
            if let Some(text) = &query.text {
                ui.status(recall::suggestion(&context, text)?);
            }
        } else if notes.len() > limit {
            let left_out = notes.len() - limit;
            ui.status(format_args!(
                "{left_out} more left out; raise --limit to print them"
            ));
        }
        Ok(())
    }
}
