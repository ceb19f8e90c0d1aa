//! The paths of an item, grouped by who named them and when.

use std::collections::HashSet;
use std::ops::Not;

use serde::{Deserialize, Serialize, Serializer};

use super::unknown_fields::UnknownFields;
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
    #[serde(flatten)]
    pub unknown: UnknownFields,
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
        for group in earlier {
            if !group.unknown.is_empty()
                && group.agent == self.agent
                && group.names().is_subset(&self.names())
            {
                self.unknown.copy_from(&group.unknown);
            }
        }
    }
}

/// A path as it is stored: a string, or for a glob an object, which may have further fields.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "StoredPath")]
pub struct NamedPath {
    pub pattern: PathPattern,
    pub unknown: UnknownFields,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredPath {
    Path(String),
    Glob {
        glob: String,
        #[serde(flatten)]
        unknown: UnknownFields,
    },
}

impl From<PathPattern> for NamedPath {
    fn from(pattern: PathPattern) -> Self {
        Self {
            pattern,
            unknown: UnknownFields::default(),
        }
    }
}

impl From<StoredPath> for NamedPath {
    fn from(stored: StoredPath) -> Self {
        match stored {
            StoredPath::Path(path) => PathPattern::Path(path).into(),
            StoredPath::Glob { glob, unknown } => Self {
                pattern: PathPattern::Glob { glob },
                unknown,
            },
        }
    }
}

impl Serialize for NamedPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct StoredGlob<'a> {
            glob: &'a str,
            #[serde(flatten)]
            unknown: &'a UnknownFields,
        }

        let unknown = &self.unknown;
        match &self.pattern {
            PathPattern::Path(path) => path.serialize(serializer),
            PathPattern::Glob { glob } => StoredGlob { glob, unknown }.serialize(serializer),
        }
    }
}
