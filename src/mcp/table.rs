//! The tools that the server offers.

use clap::ValueEnum;

use super::schema::{self, JsonObject};
use super::tool::{Call, Tool};
use super::{brief, history, job, recall, sessions, shard, worklog};
use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Group {
    /// brief, recall, shard, job and worklog
    Core,
    /// the five logbook_* tools, which query git's history
    History,
    /// get_agent_history and get_commit_knowledge
    Sessions,
}

/// What a tool may do, from which a host decides whether to ask its user first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    Adds,
    /// It can also change or remove what is stored.
    Edits,
}

pub struct ToolSpec {
    pub name: &'static str,
    pub group: Group,
    pub effect: Effect,
    pub schema: fn() -> JsonObject,
    pub run: fn(JsonObject, &mut Call<'_>) -> Result<Vec<String>>,
}

pub static TOOLS: &[ToolSpec] = &[
    tool::<brief::Brief>("brief", Group::Core, Effect::Reads),
    tool::<recall::Recall>("recall", Group::Core, Effect::Reads),
    tool::<shard::ShardTool>("shard", Group::Core, Effect::Edits),
    tool::<job::JobTool>("job", Group::Core, Effect::Adds),
    tool::<worklog::WorklogTool>("worklog", Group::Core, Effect::Adds),
    tool::<history::Digest>("logbook_digest", Group::History, Effect::Reads),
    tool::<history::Query>("logbook_query", Group::History, Effect::Reads),
    tool::<history::ContextPage>("logbook_context", Group::History, Effect::Reads),
    tool::<history::Audit>("logbook_audit", Group::History, Effect::Reads),
    tool::<history::Annotate>("logbook_annotate", Group::History, Effect::Adds),
    tool::<sessions::AgentHistory>("get_agent_history", Group::Sessions, Effect::Reads),
    tool::<sessions::CommitKnowledge>("get_commit_knowledge", Group::Sessions, Effect::Reads),
];

const fn tool<T: Tool>(name: &'static str, group: Group, effect: Effect) -> ToolSpec {
    ToolSpec {
        name,
        group,
        effect,
        schema: schema::of::<T>,
        run: parse_and_run::<T>,
    }
}

fn parse_and_run<T: Tool>(arguments: JsonObject, call: &mut Call<'_>) -> Result<Vec<String>> {
    schema::parse::<T>(arguments)?.run(call)
}
