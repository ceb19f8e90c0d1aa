//! Pins and actions that a hook could not wait to write, and pins that their file did not take.
//! Each lies in a file of its own until it can be written.
//!
//! A file is removed after its contents are in place, so a kill can repeat a pin but never lose
//! one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process;
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Job;
use crate::error::Result;
use crate::store::Store;
use crate::store::lock::Durability;
use crate::text::json;
use crate::{git, paths};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitingKind {
    Pin,
    Action,
}

impl WaitingKind {
    fn suffix(self) -> &'static str {
        match self {
            Self::Pin => ".pin",
            Self::Action => ".action",
        }
    }

    /// Each is as durable while it waits as it will be in its own file.
    fn durability(self) -> Durability {
        match self {
            Self::Pin => Durability::Synced,
            Self::Action => Durability::Cached,
        }
    }
}

/// A pin or an action, and the file that it waits in.
pub struct Waiting<T> {
    pub value: T,
    path: PathBuf,
}

impl<T> Waiting<T> {
    /// Ends the wait. Call this only once the value is written.
    pub fn remove(self, store: &Store) -> Result<()> {
        store.remove_path(&self.path)
    }
}

impl Job<'_> {
    pub(super) fn waiting_dir(&self) -> Result<PathBuf> {
        self.store.local().path(format!("waiting/{}", self.name))
    }

    pub(super) fn leave_waiting(&self, kind: WaitingKind, value: &impl Serialize) -> Result<()> {
        // The name only orders the files, and needs a finer clock than the one that is passed in.
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let nanoseconds = since_epoch.as_nanos();
        let name = format!("{nanoseconds:020}-{}{}", process::id(), kind.suffix());
        let path = self.waiting_dir()?.join(name);
        self.store
            .write_file(&path, &json::to_vec(value), kind.durability())
    }

    pub(super) fn has_waiting(&self, kind: WaitingKind) -> Result<bool> {
        Ok(!self.waiting_files(kind)?.is_empty())
    }

    /// What is waiting, the oldest first. A file that cannot be read is passed over.
    pub(super) fn read_waiting<T: DeserializeOwned>(
        &self,
        kind: WaitingKind,
    ) -> Result<Vec<Waiting<T>>> {
        let mut waiting = Vec::new();
        for path in self.waiting_files(kind)? {
            if is_from_a_hook(&path, kind)
                && let Ok(bytes) = fs::read(&path)
                && let Ok(value) = serde_json::from_slice(&bytes)
            {
                waiting.push(Waiting { value, path });
            }
        }
        Ok(waiting)
    }

    fn waiting_files(&self, kind: WaitingKind) -> Result<Vec<PathBuf>> {
        let suffix = kind.suffix().as_bytes();
        let mut files = Vec::new();
        for file in paths::entries(&self.waiting_dir()?)? {
            if file.file_name().as_encoded_bytes().ends_with(suffix) {
                files.push(file.path());
            }
        }
        files.sort();
        Ok(files)
    }
}

/// A waiting pin counts as typed by the user. One that git tracks came with the repository, so it
/// is ignored. Hooks make no links either.
fn is_from_a_hook(path: &Path, kind: WaitingKind) -> bool {
    if path.is_symlink() {
        return false;
    }
    kind != WaitingKind::Pin || !git::is_tracked(path)
}
