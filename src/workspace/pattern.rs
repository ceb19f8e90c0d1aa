//! A file, a folder or a glob, as the worklog and `brief` name them.

use serde::{Deserialize, Serialize};

/// How the top of a worktree is spelled.
pub const TOP: &str = ".";

/// It is relative to the top of a worktree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PathPattern {
    /// A file or a folder. It keeps a final slash that was typed, since that marks a folder which
    /// does not exist yet.
    Path(String),
    Glob {
        glob: String,
    },
}

impl PathPattern {
    pub fn text(&self) -> &str {
        match self {
            Self::Path(path) => path,
            Self::Glob { glob } => glob,
        }
    }

    /// The text without a final slash, which is the same for both spellings of a folder.
    pub fn name(&self) -> &str {
        self.text().trim_end_matches('/')
    }

    pub fn is_glob(&self) -> bool {
        matches!(self, Self::Glob { .. })
    }
}
