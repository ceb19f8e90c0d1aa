//! The agent hosts that ctxlog knows. Each is one folder, and one row of the table.
//!
//! All that is particular to a host is reached through its [`Host`], so no other code names one.
//! docs/hosts.md says which facts were seen in the real programs.

mod claude;
mod codex;
pub mod common;
mod copilot;
mod cursor;
mod gemini;
mod hermes;
mod openclaw;
mod opencode;
mod pi;
pub mod sources;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};

pub use self::common::host::{Host, SKILL_FILE};
use self::common::reader::SourceSpec;
use crate::env::Env;

/// What ctxlog can do with one host.
struct HostRow {
    /// How to install into it and read its hooks, if that can be done.
    spec: Option<&'static Host>,
    transcripts: Option<&'static SourceSpec>,
}

/// The order is alphabetical, and is that of help texts, of `install -type=all` and of `doctor`.
#[rustfmt::skip]
static TABLE: &[HostRow] = &[
    HostRow { spec: Some(&claude::HOST), transcripts: Some(&claude::SOURCE) },
    HostRow { spec: Some(&codex::HOST), transcripts: Some(&codex::SOURCE) },
    HostRow { spec: Some(&copilot::HOST), transcripts: Some(&copilot::SOURCE) },
    HostRow { spec: Some(&cursor::HOST), transcripts: Some(&cursor::SOURCE) },
    HostRow { spec: Some(&gemini::HOST), transcripts: Some(&gemini::SOURCE) },
    HostRow { spec: None, transcripts: Some(&hermes::SOURCE) },
    HostRow { spec: None, transcripts: Some(&openclaw::SOURCE) },
    HostRow { spec: Some(&opencode::HOST), transcripts: Some(&opencode::SOURCE) },
    HostRow { spec: Some(&pi::HOST), transcripts: Some(&pi::SOURCE) },
];

/// The hosts that ctxlog can be installed in.
pub fn all() -> impl Iterator<Item = &'static Host> {
    TABLE.iter().filter_map(|row| row.spec)
}

pub fn names() -> Vec<&'static str> {
    all().map(|host| host.name).collect()
}

pub fn named(name: &str) -> Option<&'static Host> {
    all().find(|host| host.name == name)
}

/// The session ids that hosts have put in the environment, unless the session is known for sure.
pub fn session_ids(env: &Env) -> impl Iterator<Item = &str> {
    let ids = match &env.session {
        Some(id) => vec![id.as_str()],
        None => all()
            .filter_map(|host| env.var(host.session_var?))
            .collect(),
    };
    ids.into_iter()
}

/// The ids in the environment that tell a session's subagents apart, in hosts that give any.
pub fn subagent_ids(env: &Env) -> impl Iterator<Item = &str> {
    all().filter_map(|host| env.var(host.subagent_var?))
}

/// The session that a host has named in the `_meta` of an MCP call.
pub fn mcp_session(meta: &Map<String, Value>) -> Option<&str> {
    all().find_map(|host| meta.get(host.mcp.session_key?)?.as_str())
}

/// The id that a host has given to an MCP call in its `_meta`. Its hooks get the same id.
pub fn mcp_call_id(meta: &Map<String, Value>) -> Option<&str> {
    all().find_map(|host| meta.get(host.mcp.call_key?)?.as_str())
}

/// Whether a host adds an argument of this name to every MCP tool, for its own use.
pub fn adds_mcp_argument(name: &str) -> bool {
    all().any(|host| host.mcp.own_argument == Some(name))
}

/// A host as a state file refers to it, which is by its name.
#[derive(Clone, Copy)]
pub struct HostId(&'static Host);

impl HostId {
    pub fn of(host: &'static Host) -> Self {
        Self(host)
    }

    pub fn host(self) -> &'static Host {
        self.0
    }
}

impl Serialize for HostId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.name)
    }
}

impl<'de> Deserialize<'de> for HostId {
    /// A name that a later version wrote is refused, and readers of state skip the line it is on.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        match named(&name) {
            Some(host) => Ok(Self(host)),
            None => Err(de::Error::custom(format_args!("unknown host {name:?}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_host_is_stored_by_a_name_of_its_own() {
        for host in all() {
            let stored = serde_json::to_string(&HostId::of(host)).unwrap();
            assert_eq!(stored, format!("\"{}\"", host.name.to_lowercase()));
            let loaded: HostId = serde_json::from_str(&stored).unwrap();
            assert!(std::ptr::eq(loaded.host(), host));
        }
        assert!(serde_json::from_str::<HostId>("\"vim\"").is_err());
    }
}
