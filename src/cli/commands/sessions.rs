//! `sessions` and `knowledge`.

use clap::{Args, Subcommand};

use crate::cli::args::StoreArgs;
use crate::cli::{Context, Run};
use crate::config::Config;
use crate::error::Result;
use crate::git::Repository;
use crate::knowledge::{self, NoteQuery};
use crate::text::time::When;
use crate::text::{self, budget, safe};
use crate::transcript::link::Linker;
use crate::transcript::{Detail, Session, SessionCatalog, SessionScope, Source};

/// How many rows a person gets unasked.
const SCREENFUL: usize = 30;

/// List, search and show the agent sessions on this machine
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog sessions --since 7d
  ctxlog sessions search 'token expiry' --all
  ctxlog sessions show 3091f290
  ctxlog sessions for HEAD")]
pub struct Sessions {
    #[command(subcommand)]
    action: Option<Action>,
    /// List those of every folder, not only this repository's
    #[arg(long, global = true)]
    all: bool,
    /// List only this tool's
    #[arg(long, global = true, ignore_case = true)]
    source: Option<Source>,
    /// List only those active since then: 7d or 2026-01-31
    #[arg(long, global = true, value_name = "WHEN")]
    since: Option<When>,
    /// How many to list [default: 30, or all with --json]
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
    /// List those with this text in a prompt, reply, command or edited path
    Search {
        /// In any letter case
        text: String,
    },
    /// Print a session's turns
    Show {
        /// Its id, or the start of that
        id: String,
        /// Also print what tools printed
        #[arg(long)]
        outputs: bool,
    },
    /// List those that made a commit, the likeliest first
    For {
        /// Such as HEAD or 1a2b3c4
        commit: String,
    },
}

impl Run for Sessions {
    fn run(self, context: &mut Context) -> Result<()> {
        let library = SessionCatalog::open(&self.store.open(context)?, &context.env);
        library
            .warnings()
            .iter()
            .for_each(|warning| context.ui.warn(warning));
        let limit = self
            .limit
            .unwrap_or(if self.json { usize::MAX } else { SCREENFUL });
        let (mut sessions, since) = (
            library.sessions(),
            self.since.map(|when| when.resolve(context.now)),
        );
        sessions.retain(|session| {
            self.source.is_none_or(|source| session.source == source)
                && session.header.ended >= since
        });
        match &self.action {
            Some(Action::Show { id, outputs }) => {
                let session = library.find(id)?;
                let turns = session.turns(if *outputs {
                    Detail::Full
                } else {
                    Detail::Words
                })?;
                if self.json {
                    context.ui.json(&session.whole(&turns))
                } else {
                    context.ui.line(session.text(&turns).trim_end())
                }
            }
            Some(Action::For { commit }) => self.links(commit, &sessions, limit, context),
            action => {
                let scope = SessionScope::around(context.env.cwd()?);
                sessions.retain(|session| self.all || scope.holds(session));
                if let Some(Action::Search { text }) = action {
                    sessions = Session::search(sessions, text, limit.saturating_add(1))?;
                }
                self.list(&sessions, limit, context)
            }
        }
    }
}

impl Sessions {
    fn list(&self, sessions: &[Session<'_>], limit: usize, context: &mut Context) -> Result<()> {
        let shown = &sessions[..sessions.len().min(limit)];
        if self.json {
            return shown
                .iter()
                .try_for_each(|session| context.ui.json(&session.row()));
        }
        let row = |session: &Session<'_>| {
            let (age, turns) = (
                session.header.started.map(|time| time.ago(context.now)),
                text::count(session.turn_count() as u64, "turn"),
            );
            let cells = [
                session.header.id.clone(),
                session.source.to_string(),
                age.unwrap_or_default(),
                turns,
                budget::cut(session.title(), 80).into_owned(),
            ];
            cells
                .iter()
                .map(|cell| safe::one_line(cell).into_owned())
                .collect()
        };
        let rows: Vec<Vec<String>> = shown.iter().map(row).collect();
        context.ui.table(&rows)?;
        match sessions.len() {
            0 if self.all => context
                .ui
                .status("no sessions found; `ctxlog doctor` lists the sources"),
            0 => context
                .ui
                .status("no sessions found here; --all looks in every folder"),
            count if count > limit => context.ui.status("there are more; --limit N prints them"),
            _ => {}
        }
        Ok(())
    }

    fn links(
        &self,
        name: &str,
        sessions: &[Session<'_>],
        limit: usize,
        context: &mut Context,
    ) -> Result<()> {
        let repository = Repository::open(context.env.cwd()?)?;
        let commit = repository.commit(&repository.commit_named(name)?)?;
        let links = Linker::new(&repository, sessions)
            .links(&commit, &repository.paths_of(&commit.oid)?)?;
        if links.is_empty() {
            let which = if self.source.is_some() || self.since.is_some() {
                "session that passes the filters"
            } else {
                "session"
            };
            context.ui.status(format_args!(
                "no {which} ran its git commit, or edited its files shortly before"
            ));
        }
        links
            .iter()
            .take(limit)
            .try_for_each(|linked| match self.json {
                true => context.ui.json(&linked.link),
                false => context.ui.line(format_args!(
                    "{:.2}  {}  {}  {}",
                    linked.link.score,
                    safe::one_line(&linked.link.id),
                    linked.session.source,
                    linked.link.reason
                )),
            })
    }
}

/// Print the notes on why commits were made, the newest first
#[derive(Args)]
#[command(
    after_help = "Examples:\n  ctxlog knowledge --query retry\n  ctxlog knowledge --repo other-project --since 7d"
)]
pub struct Knowledge {
    /// Only those with this text in the subject or the note
    #[arg(long, value_name = "TEXT")]
    query: Option<String>,
    /// Those of another repository, by its folder's name or its path
    #[arg(long)]
    repo: Option<String>,
    /// Only those written since then: 7d or 2026-01-31
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Only those written up to then
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    /// How many to print [default: 10, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Knowledge {
    fn run(self, context: &mut Context) -> Result<()> {
        let (store, env) = (self.store.open(context)?, &context.env);
        let query = NoteQuery {
            text: self.query,
            repo: self.repo,
            since: self.since.map(|when| when.resolve(context.now)),
            until: self.until.map(|when| when.resolve_end(context.now)),
        };
        let (notes, problems) = knowledge::find(
            &store,
            Repository::discover(env.cwd()?).as_ref(),
            &Config::load(env)?.knowledge,
            &query,
            env,
        )?;
        problems.iter().for_each(|problem| context.ui.warn(problem));
        let limit = self
            .limit
            .unwrap_or(if self.json { usize::MAX } else { 10 });
        notes.iter().take(limit).try_for_each(|note| {
            if self.json {
                context.ui.json(note)
            } else {
                context.ui.line(note.text())
            }
        })?;
        match notes.len() {
            0 => context
                .ui
                .status("no notes found; `ctxlog learn` writes one for HEAD"),
            count if count > limit => context.ui.status(format_args!(
                "{} more; --limit N prints them",
                count - limit
            )),
            _ => {}
        }
        Ok(())
    }
}
