//! `history` and its subcommands, which take Logbook's command line.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::cli::{Context, Run, ui};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::history::logbook::annotations::{Annotations, NewAnnotation, Side};
use crate::history::logbook::doctor::{self, Verdict};
use crate::history::logbook::{agents_md, artifacts};
use crate::history::query::audit;
use crate::history::query::filter::CommitFilter;
use crate::history::{self, CommitRange, ScanOptions};
use crate::text;

/// See what this repository has already tried; alone, write LOGBOOK.md and events.jsonl
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  ctxlog history search 'cache the parsed config' --file src/config.rs
  ctxlog history init
  ctxlog history context --file src/config.rs --revert
  ctxlog history annotate 1a2b3c4 'The cache hid edits to the file' --by me"
)]
pub struct History {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print every event, and write nothing
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Subcommand)]
enum Action {
    /// Rank what was tried, undone and re-landed against a plan
    Search {
        /// What you plan to do
        text: String,
        /// Part of a path that the plan is about; may be repeated
        #[arg(long = "file", value_name = "PATH")]
        files: Vec<String>,
        /// How many to print
        #[arg(long, default_value = "8")]
        limit: NonZeroUsize,
        /// Print {status, reason, commits, files} for each
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Write the digest, and tell agents of it in AGENTS.md, CLAUDE.md and .cursorrules
    Init(Scope),
    /// Print the matching events as JSON Lines, the newest first
    Query {
        #[command(flatten)]
        filters: Filters,
        /// How many to print
        #[arg(long, default_value = "200")]
        limit: NonZeroUsize,
        /// It prints JSON either way
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Print one bounded page of the matching events
    Context {
        #[command(flatten)]
        filters: Filters,
        /// The token after NEXT on the page before
        #[arg(long)]
        cursor: Option<String>,
        #[command(flatten)]
        scope: Scope,
    },
    /// List the suppressions that are still there, the oldest first
    Audit {
        /// Only in the files of this git pathspec; may be repeated
        #[arg(long = "file", value_name = "PATHSPEC")]
        files: Vec<String>,
        /// At this commit, not HEAD
        #[arg(long = "ref", value_name = "REF")]
        commit: Option<String>,
        /// Print all of them as one JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Save why a commit was made or undone, in annotations.jsonl
    Annotate {
        /// The commit
        sha: String,
        /// One sentence
        why: String,
        /// Who says so [default: agent]
        #[arg(long)]
        by: Option<String>,
        /// A quote from the commit that bears it out
        #[arg(long)]
        span: Option<String>,
        /// Where the quote is
        #[arg(long)]
        side: Option<Side>,
        /// The changed file that has the quote
        #[arg(long, value_name = "PATH")]
        evidence_file: Option<String>,
        #[command(flatten)]
        scope: Scope,
    },
    /// Check the digest, the events, the notes and the wiring
    Doctor(Place),
}

#[derive(Args)]
struct Place {
    /// A folder of the repository [default: the current one]
    repository: Option<PathBuf>,
    /// Print no status; also -q
    #[arg(long, alias = "q")]
    quiet: bool,
    /// Print the version; also -v
    #[arg(long, alias = "v")]
    version: bool,
}

#[derive(Args)]
struct Scope {
    #[command(flatten)]
    place: Place,
    /// Look at this many of the newest commits; also -n [default: 20000]
    #[arg(long, alias = "n", value_name = "N")]
    max: Option<NonZeroUsize>,
    /// From this day on: 2026-01-31, 30d or "2 years ago"
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Up to and with this day
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
}

#[derive(Args)]
struct Filters {
    /// A path contains this, now or before a rename; may be repeated
    #[arg(long = "file", value_name = "TEXT")]
    files: Vec<String>,
    /// It undid an earlier commit
    #[arg(long)]
    revert: bool,
    /// It added a suppression
    #[arg(long)]
    suppress: bool,
    /// It left behaviour that still exists checked less
    #[arg(long)]
    weakened: bool,
    /// It removed at least N more assertion lines than it added
    #[arg(long, value_name = "N")]
    weaken: Option<i64>,
    /// It replaced at least N strong assertions with weak ones
    #[arg(long, value_name = "N")]
    downgrade: Option<u32>,
    /// Its subject contains this, in any letter case
    #[arg(long, value_name = "TEXT")]
    grep: Option<String>,
}

impl Filters {
    fn filter(self, history: &history::History, context: &Context) -> Result<CommitFilter> {
        let Self {
            files,
            revert,
            suppress,
            weakened,
            weaken,
            downgrade,
            grep,
        } = self;
        Ok(CommitFilter {
            files: history.normalise(&files, context.env.cwd()?)?,
            revert,
            suppress,
            weakened,
            weaken,
            downgrade,
            grep,
        })
    }
}

impl Place {
    fn repository(&self, context: &Context) -> Result<Repository> {
        Repository::open(
            &context
                .env
                .absolute(self.repository.as_deref().unwrap_or(".".as_ref()))?,
        )
    }

    fn say(&self, lines: impl IntoIterator<Item = String>, context: &mut Context) {
        lines
            .into_iter()
            .filter(|_| !self.quiet)
            .for_each(|line| context.ui.status(line));
    }
}

impl Scope {
    fn open(&self, commit: Option<&str>, context: &Context) -> Result<history::History> {
        let repository = self.place.repository(context)?;
        let window = CommitRange::parse(
            self.max.map(usize::from),
            self.since.as_deref(),
            self.until.as_deref(),
            context.now,
        )?;
        let progress = ui::progress("commits scanned", !self.place.quiet);
        let store = crate::store::Store::locate(
            crate::store::StoreLocation::Around(&repository.top),
            &context.env,
        )
        .ok();
        let options = ScanOptions::new(store.as_ref(), &repository, &context.env, &progress);
        match commit {
            Some(name) => {
                history::History::at(repository.commit_named(name)?, repository, window, &options)
            }
            None => history::History::open(repository, window, &options),
        }
    }

    fn refresh(&self, wires: bool, context: &mut Context) -> Result<()> {
        artifacts::check_writable(&self.place.repository(context)?)?;
        let history = self.open(None, context)?;
        let notes = Annotations::load(&history.repository)?;
        history.write_artifacts(&notes)?;
        notes.warning().inspect(|warning| context.ui.warn(warning));
        let wrote = format!(
            "ok: wrote {} and {} from {}",
            artifacts::DIGEST,
            artifacts::EVENTS,
            text::count(history.commit_count() as u64, "commit")
        );
        self.place.say(
            [wrote]
                .into_iter()
                .chain(history.notices())
                .chain(agents_md::wire(&history.repository.top, wires)?),
            context,
        );
        Ok(())
    }
}

fn print(page: &str, context: &mut Context) -> Result<()> {
    context
        .ui
        .out()
        .write_all(page.as_bytes())
        .map_err(Error::output)
}

impl Action {
    fn place(&self) -> &Place {
        match self {
            Self::Doctor(place) => place,
            Self::Init(scope)
            | Self::Search { scope, .. }
            | Self::Query { scope, .. }
            | Self::Context { scope, .. }
            | Self::Audit { scope, .. }
            | Self::Annotate { scope, .. } => &scope.place,
        }
    }
}

impl Run for History {
    const USAGE_ERROR: u8 = 1;

    fn run(self, context: &mut Context) -> Result<()> {
        if self
            .action
            .as_ref()
            .map_or(&self.scope.place, Action::place)
            .version
        {
            return context.ui.line(env!("CARGO_PKG_VERSION"));
        }
        match self.action {
            None if self.json => {
                let history = self.scope.open(None, context)?;
                history
                    .events()
                    .try_for_each(|event| context.ui.json(&event))?;
                self.scope.place.say(history.notices(), context);
                Ok(())
            }
            None => self.scope.refresh(false, context),
            Some(Action::Init(scope)) => scope.refresh(true, context),
            Some(Action::Search {
                text,
                files,
                limit,
                json,
                scope,
            }) => {
                let history = scope.open(None, context)?;
                let files = history.files(&history.normalise(&files, context.env.cwd()?)?);
                let notes = Annotations::load(&history.repository)
                    .inspect_err(|error| context.ui.warn(error))
                    .unwrap_or_default();
                let answer = history.search(&text, &files, limit.get(), &notes)?;
                if !json {
                    return print(&answer.page(), context);
                }
                answer
                    .findings
                    .iter()
                    .try_for_each(|finding| context.ui.json(finding))?;
                scope.place.say(
                    answer.warnings.into_iter().chain(
                        answer
                            .findings
                            .is_empty()
                            .then(|| format!("Nothing found. {}", answer.scope)),
                    ),
                    context,
                );
                Ok(())
            }
            Some(Action::Query {
                filters,
                limit,
                scope,
                ..
            }) => {
                let history = scope.open(None, context)?;
                let matches = history.query(&filters.filter(&history, context)?);
                let (total, shown) = (
                    matches.commits.len(),
                    matches.commits.len().min(limit.get()),
                );
                matches.commits[..shown]
                    .iter()
                    .try_for_each(|&pos| context.ui.json(&history.event(pos)))?;
                let cut = if shown < total {
                    " — TRUNCATED: narrow the filters, or raise --limit"
                } else {
                    ""
                };
                let count = format!(
                    "{}, returned {shown}{cut}",
                    text::count(total as u64, "matching event")
                );
                scope.place.say(
                    [count]
                        .into_iter()
                        .chain(matches.files.warnings)
                        .chain(history.notices()),
                    context,
                );
                Ok(())
            }
            Some(Action::Context {
                filters,
                cursor,
                scope,
            }) => {
                let history = scope.open(None, context)?;
                print(
                    &history.page(&filters.filter(&history, context)?, cursor.as_deref())?,
                    context,
                )
            }
            Some(Action::Audit {
                files,
                commit,
                json,
                scope,
            }) => {
                let history = scope.open(commit.as_deref(), context)?;
                let files = history.normalise(&files, context.env.cwd()?)?;
                let rows = history.audit(&files, commit.is_some_and(|name| name != "HEAD"))?;
                scope.place.say(history.notices(), context);
                if json {
                    context.ui.json(&rows)
                } else {
                    print(&audit::page(&rows, 30, context.now), context)
                }
            }
            Some(Action::Annotate {
                sha,
                why,
                by,
                span,
                side,
                evidence_file,
                scope,
            }) => {
                let history = scope.open(None, context)?;
                let said = history.annotate(
                    NewAnnotation {
                        commit: sha,
                        why,
                        by,
                        span,
                        side,
                        evidence_file,
                    },
                    context.now,
                )?;
                scope.place.say([format!("ok: {said}")], context);
                Ok(())
            }
            Some(Action::Doctor(place)) => {
                doctor::check(&place.repository(context)?, &context.env)?
                    .into_iter()
                    .try_for_each(|check| {
                        let verdict = match check.verdict {
                            Verdict::Pass if place.quiet => return Ok(()),
                            Verdict::Pass => "PASS",
                            Verdict::Warn => "WARN",
                            Verdict::Fail => {
                                context.ui.set_failed();
                                "FAIL"
                            }
                        };
                        context
                            .ui
                            .line(format_args!("{verdict} {}: {}", check.name, check.message))
                    })
            }
        }
    }
}
