//! What a host's folder provides so that its transcripts can be read.

use std::path::{Path, PathBuf};

use super::bookmark::Bookmark;
use super::session_builder::SessionBuilder;
use super::turn::Detail;
use crate::env::Env;
use crate::error::Result;

/// All that is particular to one source of transcripts.
pub struct SourceSpec {
    /// The name in `--source NAME` and in JSON. Notes on commits store it, so it must not change.
    pub name: &'static str,
    /// Other names that the command line accepts.
    pub aliases: &'static [&'static str],
    pub reader: &'static dyn Reader,
    /// The folder, relative to a repository's top, in which the host makes worktrees of its own.
    pub worktrees_dir: Option<&'static str>,
    /// Makes the folder key that stands for an absolute path, if the host uses such keys.
    pub key_of_path: fn(path: &str) -> Option<String>,
    /// Says whether two folder keys stand for the same folder.
    pub is_same_key: fn(&str, &str) -> bool,
    /// Says whether a session's folder key stands for some folder that has this name.
    pub key_is_for_name: fn(key: &str, name: &str) -> bool,
}

impl SourceSpec {
    /// A source that has no aliases, makes no worktrees and records each session's folder in full.
    pub const fn new(name: &'static str, reader: &'static dyn Reader) -> Self {
        Self {
            name,
            aliases: &[],
            reader,
            worktrees_dir: None,
            key_of_path: |_| None,
            is_same_key: |a, b| a == b,
            key_is_for_name: |_, _| false,
        }
    }
}

pub trait Reader: Sync {
    /// Lists the files that hold sessions. A host that is not installed has none.
    fn discover(&self, env: &Env) -> Vec<PathBuf>;

    /// Delivers each session in a file, and returns how many records were skipped as bad.
    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32>;

    /// Lists the host's files that may hold sessions, but whose layout is unknown.
    fn unreadable(&self, _env: &Env) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// What a reader is asked for, and where its sessions go.
///
/// Sessions are delivered one at a time, so that a database of thousands is never all in memory.
pub struct ReadRequest<'a> {
    pub detail: Detail,
    /// The one session that is needed. A reader may still deliver others.
    pub only_id: Option<&'a str>,
    /// Where the last reading of the file ended. A reader that can go on from there moves it.
    pub bookmark: Option<&'a mut Bookmark>,
    pub receiver: &'a mut dyn FnMut(SessionBuilder),
}

impl ReadRequest<'_> {
    pub fn wants(&self, id: &str) -> bool {
        self.only_id.is_none_or(|only_id| only_id == id)
    }

    /// Starts a session that keeps as much as was asked for.
    pub fn new_session(&self, id: &str) -> SessionBuilder {
        SessionBuilder::new(id, self.detail)
    }

    pub fn deliver(&mut self, session: SessionBuilder) {
        (self.receiver)(session);
    }
}
