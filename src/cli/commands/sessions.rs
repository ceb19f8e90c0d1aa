//! `sessions` and its subcommands.

use clap::{Args, Subcommand};

use crate::cli::args::{self, StoreArgs};
use crate::cli::command::{Invocation, Run};
use crate::cli::ui::Ui;
use crate::context::Context;
use crate::error::Result;
use crate::ops::recall;
use crate::ops::sessions::{self, Folders, SessionFilter, SessionRequest};
use crate::text::time::{Timestamp, When};
use crate::text::{self, budget, safe};
use crate::transcript::{Detail, Session, SessionCatalog, Source, Turn};

/// How many rows a person gets unasked.
const SCREENFUL: usize = 30;

/// A longer title would wrap, and break up the table.
const TITLE_BYTES: usize = 80;

/// List, search and show the conversations with agents on this machine
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog sessions --since 7d
  ctxlog sessions search 'token expiry' --all
  ctxlog sessions show 3091f290
  ctxlog sessions for HEAD")]
pub struct Sessions {
    #[command(subcommand)]
    action: Option<Action>,
    /// List the sessions of every folder, not only this repository's
    #[arg(long, global = true)]
    all: bool,
    /// List only the sessions of this agent program
    #[arg(long, global = true, ignore_case = true)]
    source: Option<Source>,
    /// List only the sessions that were active since then: 7d or 2026-01-31
    #[arg(long, global = true, value_name = "WHEN")]
    since: Option<When>,
    /// The most sessions to list [default: 30, or all with --json]
    #[arg(long, global = true, value_name = "N")]
    limit: Option<usize>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(Subcommand)]
enum Action {
    /// List the sessions that have a text in a prompt, reply, command or edited path
    Search {
        /// The text to find, in any letter case
        text: String,
    },
    /// Print a session, turn by turn
    Show {
        /// The session's id, or its first characters
        id: String,
        /// Also print what tools printed
        #[arg(long)]
        outputs: bool,
        /// Print only the turn with this number
        #[arg(long, value_name = "N")]
        turn: Option<usize>,
    },
    /// List the sessions that may have made a commit, the likeliest first
    For {
        /// The commit, such as HEAD or 1a2b3c4
        commit: String,
    },
}

impl Run for Sessions {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        let context = invocation.context(&self.store);
        let ui = &mut invocation.ui;
        let catalog = sessions::open(&context, ui)?;
        match &self.action {
            None => self.list(&context, &catalog, None, ui),
            Some(Action::Search { text }) => self.list(&context, &catalog, Some(text), ui),
            Some(Action::Show { id, outputs, turn }) => {
                let detail = if *outputs {
                    Detail::Full
                } else {
                    Detail::Words
                };
                self.show(&sessions::find(&catalog, id)?, detail, *turn, ui)
            }
            Some(Action::For { commit }) => self.list_authors(&context, &catalog, commit, ui),
        }
    }
}

impl Sessions {
    fn limit(&self) -> usize {
        args::list_limit(self.limit, self.json, SCREENFUL)
    }

    fn filter(&self, now: Timestamp) -> SessionFilter {
        SessionFilter {
            source: self.source,
            since: self.since.map(|when| when.resolve(now)),
            until: None,
        }
    }

    fn list(
        &self,
        context: &Context<'_>,
        catalog: &SessionCatalog,
        text: Option<&str>,
        ui: &mut Ui,
    ) -> Result<()> {
        let folders = if self.all {
            Folders::All
        } else {
            Folders::Around(context.env.cwd()?)
        };
        let request = SessionRequest {
            filter: self.filter(context.now),
            folders,
            texts: text.as_slice(),
            max_matches: self.limit(),
        };
        let selection = sessions::select(catalog, &request)?;
        let shown = selection.sessions.iter().take(self.limit());
        if self.json {
            for session in shown {
                ui.json(&session.row())?;
            }
            return Ok(());
        }

        let rows: Vec<_> = shown
            .map(|session| table_row(session, context.now))
            .collect();
        ui.table(&rows)?;
        if selection.has_uncounted || selection.sessions.len() > rows.len() {
            ui.status("there are more sessions; raise --limit to list them");
        } else if rows.is_empty() && self.all {
            ui.status(
                "no sessions found; `ctxlog doctor` lists the hosts whose sessions ctxlog reads",
            );
        } else if rows.is_empty() {
            ui.status("no sessions found here; --all looks in every folder");
        }
        if let Some(text) = text
            && selection.sessions.is_empty()
            && !selection.has_uncounted
        {
            ui.status(recall::suggestion(context, text)?);
        }
        Ok(())
    }

    fn show(
        &self,
        session: &Session<'_>,
        detail: Detail,
        turn: Option<usize>,
        ui: &mut Ui,
    ) -> Result<()> {
        let mut turns = session.turns(detail)?;
        let mut first_number = Turn::first_number(&turns);
        if let Some(number) = turn {
            turns = vec![sessions::take_turn(turns, number)?];
            first_number = number;
        }
        if self.json {
            ui.json(&session.whole(&turns))
        } else {
            ui.line(session.text_from(&turns, first_number).trim_end())
        }
    }

    fn list_authors(
        &self,
        context: &Context<'_>,
        catalog: &SessionCatalog,
        commit: &str,
        ui: &mut Ui,
    ) -> Result<()> {
        let authors = sessions::authors_of(context, catalog, self.filter(context.now), commit)?;
        if authors.is_empty() {
            let subject = if self.source.is_some() || self.since.is_some() {
                "session that passes the filters"
            } else {
                "session"
            };
            ui.status(format_args!(
                "no {subject} ran its git commit, or edited its files shortly before"
            ));
        }
        for author in authors.iter().take(self.limit()) {
            if self.json {
                ui.json(&author.link)?;
            } else {
                ui.line(format_args!(
                    "{:.2}  {}  {}  {}",
                    author.link.score,
                    safe::one_line(&author.link.id),
                    author.source,
                    author.link.reason
                ))?;
            }
        }
        Ok(())
    }
}

fn table_row(session: &Session<'_>, now: Timestamp) -> Vec<String> {
    let age = session.header.started.map(|time| time.ago(now));
    let title = budget::cut(session.title(), TITLE_BYTES);
    vec![
        safe::one_line(&session.header.id).into_owned(),
        session.source.to_string(),
        age.unwrap_or_default(),
        text::count(session.turn_count() as u64, "turn"),
        safe::one_line(&title).into_owned(),
    ]
}
