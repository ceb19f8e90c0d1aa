//! A commit with the lines that it added and removed.

use super::Oid;

#[derive(Default)]
pub struct Patch {
    pub oid: String,
    /// Their ids, with a space between them.
    pub parents: String,
    /// When it was written, in seconds.
    pub time: i64,
    /// The day on which it was written, in the author's zone.
    pub day: String,
    pub author: String,
    pub message: String,
    pub files: Vec<FileDiff>,
}

#[derive(Default)]
pub struct FileDiff {
    pub path: String,
    pub renamed_from: Option<String>,
    /// `None` if the file is new.
    pub old_blob: Option<Oid>,
    /// `None` if the file was deleted.
    pub new_blob: Option<Oid>,
    pub is_binary: bool,
    pub is_submodule: bool,
    /// How many lines were added, whether `hunks` has kept them or not.
    pub lines_added: u32,
    /// How many lines were removed, whether `hunks` has kept them or not.
    pub lines_removed: u32,
    pub hunks: Vec<Hunk>,
}

/// One run of changed lines. Each line ends in a line break, and one that is too long is empty.
#[derive(Default)]
pub struct Hunk {
    /// The line that git takes for the start of the enclosing definition.
    pub context: String,
    pub removed: String,
    pub added: String,
}

impl FileDiff {
    pub fn added(&self) -> impl Iterator<Item = &str> {
        self.hunks.iter().flat_map(|hunk| hunk.added.lines())
    }

    pub fn removed(&self) -> impl Iterator<Item = &str> {
        self.hunks.iter().flat_map(|hunk| hunk.removed.lines())
    }
}
