//! The commands that an agent may run without the user being asked, if a host has rules for that.
//!
//! They are those that the skill, wake-ups and leads ask for. None deletes anything, uses the
//! network, runs a program of the caller's choice, adds a rule or changes settings.

/// What follows `ctxlog`. Any arguments may come after each.
pub const COMMANDS: &[&str] = &[
    "wake",
    "pin",
    "note",
    "sleep",
    "jobs resume",
    "rule list",
    "brief",
    "recall",
    "append",
    "read",
    "search",
    "shards",
    "task add",
    "task claim",
    "task done",
    "task fail",
    "task renew",
    "task release",
    "task list",
    "task wait",
    "activity start",
    "activity list",
    "notable add",
    "notable list",
    "history search",
    "history context",
    "history audit",
    "sessions show",
    "knowledge",
];

/// These only list things as they stand, and have subcommands that are not allowed.
pub const EXACT_COMMANDS: &[&str] = &["jobs", "sessions"];

/// The MCP tools that do no more than those commands. `shard` is not one, since it can delete.
pub const TOOLS: &[&str] = &["brief", "recall", "job", "worklog"];
