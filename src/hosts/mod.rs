//! The agent hosts that ctxlog knows, one row each, and the text that they write.

pub mod claude;
pub mod codex;
pub mod common;
pub mod copilot;
pub mod cursor;
pub mod gemini;
pub mod hermes;
pub mod openclaw;
pub mod pi;
mod table;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use table::{BEFORE_TOOL, HOSTS};

use crate::env::Env;
use crate::error::Result;

/// Where the skill lies in any host's settings folder.
pub const SKILL_FILE: &str = "skills/ctxlog/SKILL.md";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HostId {
    Claude,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    Pi,
}

pub struct Host {
    pub id: HostId,
    /// As in `install -type=NAME`.
    pub name: &'static str,
    /// The user's settings folder, relative to the home folder.
    config_dir: &'static str,
    config_var: ConfigVar,
    /// A project's settings folder.
    pub project_dir: &'static str,
    /// Where hooks are registered, relative to either settings folder.
    pub hooks_file: &'static str,
    pub hooks: Hooks,
    /// Where MCP servers are registered: relative to the user's settings folder, and to a project's top.
    mcp_files: [&'static str; 2],
    /// The key of an MCP call's `_meta` under which the host names its session.
    mcp_session_key: Option<&'static str>,
    /// The key under which it names the call, by the id that its hooks get too.
    mcp_call_key: Option<&'static str>,
    /// An argument that the host adds to every MCP tool for its own use.
    mcp_own_argument: Option<&'static str>,
    pub reply: Reply,
    /// The variable in which the host's shell tool finds the session's id.
    pub session_var: Option<&'static str>,
    /// The variable in which a hook finds the folder where the session started.
    pub project_var: Option<&'static str>,
    pub window: Window,
    /// Whether a subagent's events come under a session id of its own.
    pub workers_have_sessions: bool,
    /// What the user types to start afresh.
    pub clear_command: &'static str,
}

/// The variable that moves the user's settings folder.
enum ConfigVar {
    None,
    /// It names the folder itself.
    Dir(&'static str),
    /// It stands in for the home folder.
    Home(&'static str),
}

/// How hooks are registered.
#[derive(Clone, Copy)]
pub enum Hooks {
    /// `hooks.EVENT[] = {matcher, hooks: [{type, command, timeout}]}`, with the timeout in the host's unit.
    Grouped {
        events: &'static [HookEvent],
        timeout: u32,
    },
    /// `{version: 1, hooks: {EVENT: [{type, command, timeout}]}}`. The command names the event.
    Flat { events: &'static [HookEvent] },
    /// A script that calls the binary.
    Extension,
}

pub struct HookEvent {
    pub name: &'static str,
    pub matcher: Option<&'static str>,
}

/// The shape of the output that reaches the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    /// `{hookSpecificOutput: {hookEventName, additionalContext}}`.
    Nested,
    /// The same, but the host turns `<` and `>` into HTML entities.
    NestedEscaped,
    /// `{additionalContext}`.
    Flat,
    /// `{additional_context}`.
    Snake,
}

/// How a hook tells which of the host's windows it serves. A clear changes the session's id, but not this.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Window {
    Unknown,
    /// The host names its process in this variable, and says when a session begins with a clear.
    Var(&'static str),
    /// The host names its process in this variable, and reports a clear like any other start.
    ProcessVar(&'static str),
    /// The host's process starts the hook.
    Parent,
}

impl HostId {
    pub fn host(self) -> &'static Host {
        HOSTS
            .iter()
            .find(|host| host.id == self)
            .expect("every id has a row")
    }
}

impl Host {
    pub fn named(name: &str) -> Option<&'static Self> {
        HOSTS.iter().find(|host| host.name == name)
    }

    /// The user's file of MCP servers, or that of the project at `top`.
    pub fn mcp_file(&self, top: Option<&Path>, env: &Env) -> Result<PathBuf> {
        let [user, project] = self.mcp_files;
        match (top, &self.config_var) {
            (Some(top), _) => Ok(top.join(project)),
            (None, ConfigVar::Dir(moved))
                if self.id == HostId::Claude && env.var_os(moved).is_none() =>
            {
                Ok(env.home()?.join(user))
            }
            _ => Ok(self.config_dir(env)?.join(user)),
        }
    }

    pub fn config_dir(&self, env: &Env) -> Result<PathBuf> {
        let named = |name| env.var_os(name).map(|dir| env.absolute(dir.as_ref()));
        let moved = match self.config_var {
            ConfigVar::None => None,
            ConfigVar::Dir(name) => named(name),
            ConfigVar::Home(name) => named(name).map(|home| Ok(home?.join(self.config_dir))),
        };
        moved.unwrap_or_else(|| Ok(env.home()?.join(self.config_dir)))
    }
}

/// The session ids that hosts have put in the environment.
pub fn session_ids(env: &Env) -> impl Iterator<Item = &str> {
    let in_variables = HOSTS.iter().filter_map(|host| env.var(host.session_var?));
    env.session
        .as_deref()
        .into_iter()
        .chain(in_variables.filter(|_| env.session.is_none()))
}

/// The hosts' names, in the order of the table.
pub fn names() -> Vec<&'static str> {
    HOSTS.iter().map(|host| host.name).collect()
}

/// The session that a host has named in the `_meta` of an MCP call.
pub fn mcp_session(meta: &Map<String, Value>) -> Option<&str> {
    HOSTS
        .iter()
        .find_map(|host| meta.get(host.mcp_session_key?)?.as_str())
}

/// The id that a host has given to an MCP call in its `_meta`. Its hooks get the same id.
pub fn mcp_call_id(meta: &Map<String, Value>) -> Option<&str> {
    HOSTS
        .iter()
        .find_map(|host| meta.get(host.mcp_call_key?)?.as_str())
}

/// Whether a host adds an argument of this name to every MCP tool, for its own use.
pub fn adds_mcp_argument(name: &str) -> bool {
    HOSTS.iter().any(|host| host.mcp_own_argument == Some(name))
}
