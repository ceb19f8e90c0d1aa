//! `read`, `search`, `wait` and `shards`.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::Write;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use clap::Args;

use crate::cli::args::{self, StoreArgs};
use crate::cli::ui::Ui;
use crate::cli::{Context, Run};
use crate::error::{Error, Result};
use crate::platform;
use crate::shard::{EntryFilter, LineRange, Shard, ShardLine, Term};
use crate::text;
use crate::text::time::{When, parse_duration};

const DEFAULT_LINES: u64 = 10;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// After this many warnings about one shard, the rest are only counted.
const MAX_WARNINGS: u64 = 20;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
struct FilterArgs {
    /// Only entries of this agent
    #[arg(long)]
    agent: Option<OsString>,
    /// Only entries with this tag; if repeated, with all of them
    #[arg(long)]
    tag: Vec<OsString>,
    /// Only entries since a duration ago (90s, 24h, 7d) or an ISO date or time
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
}

impl FilterArgs {
    fn filter(&self, term: Option<Term>, context: &Context) -> EntryFilter {
        EntryFilter {
            agent: args::given(self.agent.as_ref()),
            tags: self
                .tag
                .iter()
                .filter_map(|tag| args::given(Some(tag)))
                .collect(),
            since: self.since.map(|since| since.resolve(context.now)),
            term,
        }
    }
}

#[derive(Args)]
struct TermArgs {
    /// The text to find in messages, in any letter case
    #[arg(long)]
    term: Option<OsString>,
    /// Take the term as a regular expression
    #[arg(long)]
    regex: bool,
}

impl TermArgs {
    fn term(&self) -> Result<Term> {
        let term = args::required("term", self.term.as_ref())?;
        if self.regex {
            Term::regex(&term)
        } else {
            Ok(Term::literal(&term))
        }
    }
}

#[derive(Clone, Copy)]
enum Style {
    Json,
    /// `3: {"ts":…}`
    Numbered,
    /// `auth:3: {"ts":…}`
    Named,
    /// Only the warnings.
    Quiet,
}

impl Style {
    fn of(json: bool, otherwise: Self) -> Self {
        if json { Self::Json } else { otherwise }
    }
}

/// Prints one shard's entries, and warns of its damaged lines.
struct Printer<'a> {
    ui: &'a mut Ui,
    shard: &'a Shard<'a>,
    style: Style,
    damaged: u64,
}

impl<'a> Printer<'a> {
    fn new(ui: &'a mut Ui, shard: &'a Shard<'a>, style: Style) -> Self {
        Self {
            ui,
            shard,
            style,
            damaged: 0,
        }
    }

    fn print(&mut self, item: ShardLine<'_>) -> Result<()> {
        let found = match item {
            ShardLine::Entry(found) => found,
            ShardLine::Damaged { line, damage } => {
                self.damaged += 1;
                if self.damaged <= MAX_WARNINGS {
                    self.ui.warn(format_args!(
                        "skipped line {line} of {}: {damage}",
                        self.shard.label()
                    ));
                }
                return Ok(());
            }
        };
        let prefix = match self.style {
            Style::Json => return self.ui.json(&found),
            Style::Quiet => return Ok(()),
            Style::Numbered => write!(self.ui.out(), "{}: ", found.line),
            Style::Named => write!(self.ui.out(), "{}:{}: ", found.shard, found.line),
        };
        let out = self.ui.out();
        prefix
            .and_then(|()| found.write_entry(out))
            .and_then(|()| out.write_all(b"\n"))
            .map_err(Error::output)
    }

    fn sum_up(&mut self) {
        if let Some(more @ 1..) = std::mem::take(&mut self.damaged).checked_sub(MAX_WARNINGS) {
            let (more, label) = (text::count(more, "more damaged line"), self.shard.label());
            self.ui.warn(format_args!(
                "skipped {more} of {label}; `ctxlog doctor` lists them"
            ));
        }
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        self.sum_up();
    }
}

/// Print the last entries of a shard
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog read -shard=auth -lines=20
  ctxlog read -shard=auth -agent=w1 --since 2h --json
  ctxlog read -shard=auth --after 120 --follow")]
pub struct Read {
    /// The shard
    #[arg(long)]
    shard: Option<OsString>,
    /// How many entries to print [default: 10, or all with --after]
    #[arg(long, value_name = "N")]
    lines: Option<i64>,
    /// Only entries after this line
    #[arg(long, value_name = "LINE")]
    after: Option<u64>,
    /// Go on printing entries as they are added
    #[arg(long)]
    follow: bool,
    /// Print {shard, line, id, ts, agent, msg} for each entry
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Read {
    fn run(self, context: &mut Context) -> Result<()> {
        let name = args::shard_name(self.shard.as_ref())?;
        let last = match self.lines {
            Some(..1) => return Err(Error::new("-lines must be >= 1")),
            Some(lines) => Some(lines.unsigned_abs()),
            None => self.after.is_none().then_some(DEFAULT_LINES),
        };
        let (window, filter) = (
            LineRange {
                after: self.after.unwrap_or(0),
                last,
            },
            self.filters.filter(None, context),
        );
        let store = self.store.open(context)?;
        let shard = args::open_shard(&store, &name, context)?;
        let printer = RefCell::new(Printer::new(
            &mut context.ui,
            &shard,
            Style::of(self.json, Style::Numbered),
        ));
        let mut print = |item: ShardLine<'_>| printer.borrow_mut().print(item);
        if !self.follow {
            return shard.read(window, &filter, &mut print);
        }
        shard.follow(window, &filter, &mut print, &mut || {
            printer.borrow_mut().sum_up();
            printer.borrow_mut().ui.flush()?;
            std::thread::sleep(POLL_INTERVAL);
            Ok(if platform::stdout_is_closed() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        })
    }
}

/// Print the entries whose message holds a term
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog search -shard=auth -term=token
  ctxlog search -term='time(d )?out' --regex --since 7d")]
pub struct Search {
    #[command(flatten)]
    term: TermArgs,
    /// The shard [default: all of them]
    #[arg(long)]
    shard: Option<OsString>,
    /// Print {shard, line, id, ts, agent, msg} for each entry
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Search {
    fn run(self, context: &mut Context) -> Result<()> {
        let name = self
            .shard
            .as_ref()
            .map(|name| args::shard_name(Some(name)))
            .transpose()?;
        let filter = self.filters.filter(Some(self.term.term()?), context);
        let store = self.store.open(context)?;
        let search = |shard: &Shard<'_>, style, ui: &mut Ui| {
            let mut printer = Printer::new(ui, shard, Style::of(self.json, style));
            shard.read(LineRange::default(), &filter, &mut |item| {
                printer.print(item)
            })
        };
        if let Some(name) = name {
            return search(
                &args::open_shard(&store, &name, context)?,
                Style::Numbered,
                &mut context.ui,
            );
        }
        args::warn_of_strays(&store, &store.stray_shards(), context);
        for name in store.shard_names()? {
            let searched = store
                .shard(name.as_str())
                .and_then(|shard| search(&shard, Style::Named, &mut context.ui));
            context.ui.carry_on("search", searched)?;
        }
        Ok(())
    }
}

/// Wait until a shard has entries that hold a term, and print them
#[derive(Args)]
#[command(
    after_help = "Example:\n  ctxlog wait -shard=tasks/123 -term=DONE --count 8 --timeout 10m"
)]
pub struct Wait {
    /// The shard, which need not exist yet
    #[arg(long)]
    shard: Option<OsString>,
    #[command(flatten)]
    term: TermArgs,
    /// How many entries to wait for. Those that are already there count
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: i64,
    /// Give up after this long, and exit 1 [default: never]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Only entries after this line
    #[arg(long, value_name = "LINE")]
    after: Option<u64>,
    /// Print {shard, line, id, ts, agent, msg} for each entry
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Wait {
    fn run(self, context: &mut Context) -> Result<()> {
        let (name, start) = (args::shard_name(self.shard.as_ref())?, Instant::now());
        let filter = self.filters.filter(Some(self.term.term()?), context);
        let count = u64::try_from(self.count).ok().filter(|&count| count > 0);
        let count = count.ok_or_else(|| Error::new("--count must be >= 1"))?;
        let store = self.store.open(context)?;
        let shard = args::open_shard(&store, &name, context)?;
        let timeout = self.timeout.unwrap_or(Duration::MAX);
        let mut printer = Printer::new(
            &mut context.ui,
            &shard,
            Style::of(self.json, Style::Numbered),
        );
        let found = shard.wait(
            count,
            self.after.unwrap_or(0),
            &filter,
            &mut |item| printer.print(item),
            &mut || {
                let left = timeout.saturating_sub(start.elapsed());
                std::thread::sleep(left.min(POLL_INTERVAL));
                Ok(if left.is_zero() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                })
            },
        )?;
        if found < count {
            let (wanted, label) = (text::count(count, "matching entry"), shard.label());
            return Err(Error::new(format!(
                "timed out after {timeout:?} with {found} of {wanted} in {label}"
            )));
        }
        Ok(())
    }
}

/// List the shards
#[derive(Args)]
#[command(after_help = "Example:\n  ctxlog shards --json")]
pub struct Shards {
    /// Print {shard, entries, bytes, last} for each shard
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Shards {
    fn run(self, context: &mut Context) -> Result<()> {
        let store = self.store.open(context)?;
        args::warn_of_strays(&store, &store.stray_shards(), context);
        let mut rows = Vec::new();
        for name in store.shard_names()? {
            let summary = store.shard(name.as_str()).and_then(|shard| {
                let mut printer = Printer::new(&mut context.ui, &shard, Style::Quiet);
                shard.summary(&mut |item| printer.print(item))
            });
            match context.ui.carry_on("shards", summary)?.flatten() {
                Some(summary) if self.json => context.ui.json(&summary)?,
                Some(summary) => rows.push(vec![
                    summary.shard.to_string(),
                    text::count(summary.entries, "entry"),
                    text::size(summary.bytes),
                    summary
                        .last
                        .map(|last| last.ago(context.now))
                        .unwrap_or_default(),
                ]),
                None => {}
            }
        }
        context.ui.table(&rows)
    }
}
