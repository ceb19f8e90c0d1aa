//! A file, a folder or a glob, as the worklog and `brief` name them.

use serde::{Deserialize, Serialize};

use super::glob::Glob;
use crate::paths;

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

    /// Whether it is, holds or matches a file, which is relative to the top.
    pub fn matches(&self, file: &str) -> bool {
        let name = self.name();
        if !self.is_glob() {
            let rest = file.strip_prefix(name);
            return name == TOP
                || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        }
        let Ok(glob) = Glob::parse(name) else {
            return false;
        };
        // As in `.gitignore`, `*.sql` means such a file in any folder.
        let is_named = !name.contains('/') && glob.meets(&Glob::literal(paths::file_name(file)));
        let file = Glob::literal(file);
        is_named || glob.meets(&file) || glob.and_below().meets(&file)
    }

    pub fn is_glob(&self) -> bool {
        matches!(self, Self::Glob { .. })
    }
}
