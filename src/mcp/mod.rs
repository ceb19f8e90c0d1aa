//! `ctxlog mcp`: a table of tools, each of which parses its arguments and calls the library. Only `server` knows rmcp.

mod history;
mod job;
mod schema;
mod server;
mod sessions;
mod shard;
mod worklog;

use std::collections::VecDeque;
use std::num::NonZeroUsize;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use server::serve;

use crate::config;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::leads::{self, BriefRequest};
use crate::store::Store;
use crate::text::budget;
use crate::text::time::Timestamp;

type Object = Map<String, Value>;

/// A smaller setting would leave no room for one entry.
const MIN_BYTES: usize = crate::config::Mcp::MIN_BYTES;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Group {
    /// brief, shard, job and worklog
    Core,
    /// Logbook's five tools
    History,
    /// get_agent_history and get_commit_knowledge
    Sessions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Reads,
    Adds,
    /// It can also change or remove what is stored.
    Edits,
}

/// What one call is given.
struct Call<'a> {
    env: &'a Env,
    store: &'a Store,
    now: Timestamp,
    settings: config::Mcp,
    knowledge: config::Knowledge,
    progress: &'a (dyn Fn(usize, usize) + Sync),
}

/// A tool's arguments. The doc comments of the type and its fields are what the model reads.
trait Tool: DeserializeOwned + JsonSchema {
    /// Returns the blocks of text.
    fn run(self, call: &Call<'_>) -> Result<Vec<String>>;
}

struct Row {
    name: &'static str,
    group: Group,
    effect: Effect,
    schema: fn() -> Object,
    run: fn(Object, &Call<'_>) -> Result<Vec<String>>,
}

const fn row<T: Tool>(name: &'static str, group: Group, effect: Effect) -> Row {
    Row {
        name,
        group,
        effect,
        schema: schema::of::<T>,
        run: |arguments, call| schema::parse::<T>(arguments)?.run(call),
    }
}

static TOOLS: &[Row] = &[
    row::<Brief>("brief", Group::Core, Effect::Reads),
    row::<shard::Shard>("shard", Group::Core, Effect::Edits),
    row::<job::Job>("job", Group::Core, Effect::Adds),
    row::<worklog::Worklog>("worklog", Group::Core, Effect::Adds),
    row::<history::Digest>("logbook_digest", Group::History, Effect::Reads),
    row::<history::Query>("logbook_query", Group::History, Effect::Reads),
    row::<history::Context>("logbook_context", Group::History, Effect::Reads),
    row::<history::Audit>("logbook_audit", Group::History, Effect::Reads),
    row::<history::Annotate>("logbook_annotate", Group::History, Effect::Adds),
    row::<sessions::AgentHistory>("get_agent_history", Group::Sessions, Effect::Reads),
    row::<sessions::CommitKnowledge>("get_commit_knowledge", Group::Sessions, Effect::Reads),
];

/// Call before editing: others' work, caveats, reverted approaches and notes on these files or this task.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Brief {
    /// Files, folders or globs
    #[serde(default)]
    paths: Vec<String>,
    #[serde(default)]
    task: String,
    /// Use the uncommitted change
    #[serde(default)]
    diff: bool,
    /// Bytes
    budget: Option<NonZeroUsize>,
}

impl Tool for Brief {
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let request = BriefRequest {
            paths: self.paths,
            task: self.task,
            diff: self.diff,
            agent: None,
        };
        let budget = self.budget.map_or(call.budget(), usize::from);
        Ok(vec![
            leads::page(
                call.store,
                call.env,
                call.now,
                &request,
                budget,
                call.progress,
            )?
            .text,
        ])
    }
}

impl Call<'_> {
    fn budget(&self) -> usize {
        self.settings.max_bytes.max(MIN_BYTES)
    }

    /// As many of a page's lines as the budget has room for.
    fn fit(&self, page: String, more: &str) -> String {
        if page.len() <= self.budget() {
            return page;
        }
        let mut lines = Lines::within(self.budget());
        lines.extend(page.lines().map(str::to_owned));
        lines.text("", more)
    }
}

fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::new(format!("this action needs the argument {name}")))
}

fn required_text(name: &str, value: Option<String>) -> Result<String> {
    required(name, value.filter(|text| !text.trim().is_empty()))
}

/// Lines within a budget. Those that do not fit are counted.
struct Lines {
    kept: VecDeque<String>,
    bytes: usize,
    room: usize,
    left_out: usize,
}

impl Lines {
    fn within(budget: usize) -> Self {
        Self {
            kept: VecDeque::new(),
            bytes: 0,
            room: budget - MIN_BYTES / 4,
            left_out: 0,
        }
    }

    /// Makes room by dropping the oldest.
    fn keep_last(&mut self, line: &str) {
        let line = budget::cut(line, self.room - 1).into_owned();
        self.bytes += line.len() + 1;
        self.kept.push_back(line);
        while self.bytes > self.room {
            self.bytes -= self.kept.pop_front().map_or(0, |line| line.len() + 1);
            self.left_out += 1;
        }
    }

    fn keep_first(&mut self, line: &str) {
        let fits =
            self.left_out == 0 && (self.kept.is_empty() || self.bytes + line.len() < self.room);
        if fits {
            self.keep_last(line)
        } else {
            self.left_out += 1
        }
    }

    /// `more` says how to get what was left out.
    fn text(self, if_none: &str, more: &str) -> String {
        let foot = (self.left_out > 0)
            .then(|| format!("{} left out; {}", self.left_out, budget::cut(more, 150)));
        let lines: Vec<String> = self.kept.into_iter().chain(foot).collect();
        if lines.is_empty() {
            if_none.to_owned()
        } else {
            lines.join("\n")
        }
    }
}

impl Extend<String> for Lines {
    fn extend<T: IntoIterator<Item = String>>(&mut self, lines: T) {
        lines.into_iter().for_each(|line| self.keep_first(&line));
    }
}
