//! Taking out of the safety copy what was removed through ctxlog.
//!
//! Some agents' sandboxes let a command write the store but not the git folder. Such a command
//! leaves its removal in a queue, and the next one that can write the copy finishes it. Until then
//! the copy is not compared with the store, so a deleted line never passes for a lost one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Store;
use super::durability::Durability;
use super::lines::Lines;
use super::lock::WriteLock;
use super::losses::line_hash;
use super::safety_copy::{FormerVersion, KeptFile};
use crate::error::Result;
use crate::paths;

const QUEUE: &str = "removals";

#[derive(Serialize, Deserialize)]
struct Removal {
    /// The file, relative to the top of the worktree.
    path: PathBuf,
    /// The hashes of the lines that went, or `None` if the whole file did.
    lines: Option<HashSet<u64>>,
}

impl Store {
    /// Like [`Self::remove_path`], for something below `.local/`.
    pub fn remove_local(&self, relative: impl AsRef<Path>) -> Result<()> {
        self.remove_path(&self.local.path(relative)?)
    }

    /// Removes a file or a whole folder, if it is there, and its versions in the copy.
    pub fn remove_path(&self, path: &Path) -> Result<()> {
        // The copy goes first, or a kill in between would make the files look lost.
        let is_out_of_copy = self
            .safety_copy()
            .is_none_or(|copy| copy.remove(path).is_ok());
        paths::remove_all(path)?;
        if !is_out_of_copy {
            self.forget_files(path)?;
        }
        Ok(())
    }

    /// Takes the file or the folder at `path`, which has just been removed, out of the copy.
    pub fn forget_files(&self, path: &Path) -> Result<()> {
        let Some(copy) = self.safety_copy() else {
            return Ok(());
        };
        // A copy that we may not read is another user's, and we could not change it either.
        for kept in copy.files_below(path).unwrap_or_default() {
            self.forget(&kept, None)?;
        }
        Ok(())
    }

    /// Takes lines that have just been removed from the file at `path` out of the copy.
    ///
    /// `hashes` gives their [`line_hash`]es. It is called only if the copy may still have any.
    pub fn forget_lines(&self, path: &Path, hashes: impl FnOnce() -> HashSet<u64>) -> Result<()> {
        match self.kept_file(path) {
            Some(kept) if kept.may_have_lost() => self.forget(&kept, Some(hashes())),
            _ => Ok(()),
        }
    }

    fn forget(&self, kept: &KeptFile, lines: Option<HashSet<u64>>) -> Result<()> {
        if self.remove_from_copy(kept, lines.as_ref()).is_ok() {
            return Ok(());
        }
        let removal = Removal {
            path: kept.relative_path().to_owned(),
            lines,
        };
        self.enqueue(QUEUE, [removal])
    }

    /// Does the removals that are waiting. It fails if the copy still cannot be written.
    pub(super) fn finish_removals(&self) -> Result<()> {
        let Some(copy) = self.safety_copy() else {
            return Ok(());
        };
        let queued = self.queue::<Removal>(QUEUE)?;
        for removal in &queued.records {
            // The queue may have come with the repository, so its paths must not lead elsewhere.
            let path = paths::clean(&copy.top().join(&removal.path));
            if let Some(kept) = copy.file(&path) {
                self.remove_from_copy(&kept, removal.lines.as_ref())?;
            }
        }
        self.dequeue(QUEUE, queued.bytes)
    }

    /// Whether a removal from this file is waiting, and cannot be done now.
    pub(super) fn has_unfinished_removal(&self, kept: &KeptFile) -> Result<bool> {
        if self.finish_removals().is_ok() {
            return Ok(false);
        }
        let waiting = self.queue::<Removal>(QUEUE)?.records;
        let path = kept.relative_path();
        Ok(waiting.iter().any(|removal| removal.path == path))
    }

    fn remove_from_copy(&self, kept: &KeptFile, lines: Option<&HashSet<u64>>) -> Result<()> {
        if kept.was_replaced() {
            kept.retire_link()?;
        }
        for version in kept.former().list()? {
            match lines {
                Some(lines) => self.remove_lines(&version, lines)?,
                None => version.remove()?,
            }
        }
        kept.former().remove_if_unused()
    }

    fn remove_lines(&self, version: &FormerVersion, hashes: &HashSet<u64>) -> Result<()> {
        let Some(lock) = WriteLock::existing(&version.path, self.lock_timeout())? else {
            return Ok(());
        };
        let contents = lock.contents();
        let mut unwanted = Vec::new();
        let mut lines = Lines::new(contents);
        while let Some((_, line)) = lines.next()? {
            if line
                .text()
                .is_some_and(|text| hashes.contains(&line_hash(text)))
            {
                unwanted.push(line.span);
            }
        }
        if unwanted.is_empty() {
            return Ok(());
        }
        let mut replacement = lock.start_replacement()?;
        replacement.write_with(|file| {
            let mut copied_to = 0;
            for span in unwanted {
                contents.copy_to(copied_to..span.start, file)?;
                copied_to = span.end;
            }
            contents.copy_to(copied_to..contents.len(), file)
        })?;
        version.forget_start()?;
        lock.commit(replacement, Durability::Synced)
    }
}
