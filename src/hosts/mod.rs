//! The agent hosts that ctxlog knows. Each is one folder, and one row of the table.
//!
//! All that is particular to a host is reached through its [`Host`], so no other code names one.
//! docs/hosts.md says which facts were seen in the real programs.

pub mod claude;
pub mod codex;
pub mod common;
pub mod copilot;
pub mod cursor;
pub mod gemini;
pub mod hermes;
pub mod openclaw;
pub mod pi;
pub mod sources;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};

pub use self::common::host::{Host, SKILL_FILE};
use crate::env::Env;

/// The order is that of help texts, of `install -type=all` and of `doctor`.
pub static HOSTS: &[&Host] = &[
    &claude::HOST,
    &codex::HOST,
    &copilot::HOST,
    &cursor::HOST,
    &gemini::HOST,
    &pi::HOST,
];

/// The hosts that ctxlog can be installed in.
pub fn all() -> impl Iterator<Item = &'static Host> {
    HOSTS.iter().copied()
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

#[expect(
    non_upper_case_globals,
    reason = "the readers of transcripts spell them so"
)]
impl HostId {
    pub const Claude: Self = Self(&claude::HOST);
    pub const Codex: Self = Self(&codex::HOST);
    pub const Copilot: Self = Self(&copilot::HOST);
    pub const Gemini: Self = Self(&gemini::HOST);
    pub const Pi: Self = Self(&pi::HOST);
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
