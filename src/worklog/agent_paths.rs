//! The paths of an item, grouped by who named them and when.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::fmt;
use std::ops::Not;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::unknown_fields::{UnknownFields, WithUnknown};
use crate::text::quote;
use crate::text::time::Timestamp;
use crate::workspace::PathPattern;

/// The paths that one agent named at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentPaths {
    pub agent: String,
    /// The job of the agent's session, where the agent has another name.
    #[serde(rename = "session", default, skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    pub since: Timestamp,
    /// When a hook last saw these files edited. They lapse a day later, or a busy branch would
    /// collect them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edited: Option<Timestamp>,
    /// Whether a subagent of the session made the edits.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub by_worker: bool,
    pub paths: Vec<NamedPath>,
    /// What the agent called its work, as a [`short_title`]. The agents of a branch share one
    /// activity, whose own title is the latest of theirs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// `record` fills these in when it reads.
    #[serde(flatten, skip_deserializing)]
    pub unknown: UnknownFields,
}

/// A title as groups store it. Each of an agent's groups repeats it, so it has to be small.
pub fn short_title(title: &str) -> String {
    const MAX_BYTES: usize = 300;
    quote::cut(title, MAX_BYTES).into_owned()
}

impl AgentPaths {
    pub fn patterns(&self) -> impl Iterator<Item = &PathPattern> {
        self.paths.iter().map(|path| &path.pattern)
    }

    pub fn names(&self) -> HashSet<&str> {
        self.patterns().map(PathPattern::name).collect()
    }

    /// Whether a hook saw these files edited. If not, the agent announced them.
    pub fn is_from_hook(&self) -> bool {
        self.edited.is_some()
    }

    /// Takes over the unknown fields of those `earlier` groups that this one will replace.
    pub fn inherit_unknown_fields(&mut self, earlier: &[Self]) {
        let names = LazyCell::new(|| self.names());
        let mut inherited = UnknownFields::default();
        for group in earlier {
            if !group.unknown.is_empty()
                && group.agent == self.agent
                && group.patterns().all(|path| names.contains(path.name()))
            {
                inherited.copy_from(&group.unknown);
            }
        }
        drop(names);
        self.unknown.copy_from(&inherited);
    }
}

/// A path as it is stored: a string, or for a glob an object, which may have further fields.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedPath {
    pub pattern: PathPattern,
    pub unknown: UnknownFields,
}

#[derive(Serialize, Deserialize)]
struct StoredGlob {
    glob: String,
}

impl From<PathPattern> for NamedPath {
    fn from(pattern: PathPattern) -> Self {
        Self {
            pattern,
            unknown: UnknownFields::default(),
        }
    }
}

impl Serialize for NamedPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.pattern {
            PathPattern::Path(path) => path.serialize(serializer),
            PathPattern::Glob { glob } => {
                let stored = WithUnknown {
                    known: StoredGlob { glob: glob.clone() },
                    unknown: self.unknown.clone(),
                };
                stored.serialize(serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for NamedPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NamedPathVisitor)
    }
}

struct NamedPathVisitor;

impl<'de> Visitor<'de> for NamedPathVisitor {
    type Value = NamedPath;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a path or a glob")
    }

    fn visit_str<E: de::Error>(self, path: &str) -> Result<NamedPath, E> {
        Ok(PathPattern::Path(path.to_owned()).into())
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<NamedPath, A::Error> {
        let stored = WithUnknown::deserialize(MapAccessDeserializer::new(object))?;
        let StoredGlob { glob } = stored.known;
        Ok(NamedPath {
            pattern: PathPattern::Glob { glob },
            unknown: stored.unknown,
        })
    }
}
