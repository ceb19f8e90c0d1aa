//! The store's ways to write a file, each of which keeps it in the safety copy too.
//!
//! The copy is a safeguard, so a write never fails because of it. `doctor` says if it cannot work.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::durability::Durability;
use super::lock::WriteLock;
use super::safety_copy::{Adoption, KeptFile, Role, SafetyCopy};
use super::{Store, replace};
use crate::error::Result;
use crate::git::Repository;

impl Store {
    /// The safety copy, or `None` if the store lies in no worktree.
    pub fn safety_copy(&self) -> Option<&SafetyCopy> {
        let copy = self.safety_copy.get_or_init(|| self.find_safety_copy());
        copy.as_ref()
    }

    fn find_safety_copy(&self) -> Option<SafetyCopy> {
        let local_dir = self.local.dir();
        if !self.is_found() {
            let around = Repository::discover(&self.root)?;
            return SafetyCopy::new(&around.top, &around.git_dir, &self.root, local_dir);
        }
        // A store that was found lies in the main worktree, whichever one we stand in.
        let repository = self.repository.as_ref()?;
        let top = repository.main_top.as_ref()?;
        SafetyCopy::new(top, &repository.common_dir, &self.root, local_dir)
    }

    /// The copy's part for the file at `path`, if such a file is kept.
    pub fn kept_file(&self, path: &Path) -> Option<KeptFile> {
        self.safety_copy()?.file(path)
    }

    /// The folders between the one that we stand in and the one whose store was found.
    pub fn folders_passed_over(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        if let Some(copy) = self.safety_copy()
            && let Some(repository) = &self.repository
            && let Some(start) = &self.search_start
            && let Ok(below_top) = start.strip_prefix(&repository.top)
        {
            for dir in below_top.ancestors() {
                let dir = copy.top().join(dir);
                if self.root.starts_with(&dir) {
                    break;
                }
                folders.push(dir);
            }
        }
        folders
    }

    /// Locks a file of the store, creating it if need be.
    pub fn lock_file(&self, path: &Path, timeout: Duration) -> Result<WriteLock> {
        loop {
            let mut lock = WriteLock::create(path, timeout)?;
            if self.keep(&mut lock) {
                return Ok(lock);
            }
        }
    }

    /// Locks a file of the store, or returns `None` if there is none.
    pub fn lock_existing_file(&self, path: &Path, timeout: Duration) -> Result<Option<WriteLock>> {
        while let Some(mut lock) = WriteLock::existing(path, timeout)? {
            if self.keep(&mut lock) {
                return Ok(Some(lock));
            }
        }
        Ok(None)
    }

    /// Links the locked file into the copy. Returns false if git has replaced it meanwhile.
    fn keep(&self, lock: &mut WriteLock) -> bool {
        let Some(copy) = self.safety_copy() else {
            return true;
        };
        let Some(kept) = copy.file(lock.contents().path()) else {
            return true;
        };
        match lock.keep_in(&kept) {
            Ok(Adoption::FileReplaced) => false,
            Ok(Adoption::NewlyLinked) => {
                let _ = self.finish_removals();
                let _ = copy.sweep_if_due();
                if kept.may_be_renamed() {
                    let _ = copy.follow_renames();
                }
                true
            }
            Ok(Adoption::AlreadyLinked) | Err(_) => true,
        }
    }

    /// Brings the copy up to date with commands that could not write it, as in an agent's sandbox.
    pub fn catch_up_safety_copy(&self) {
        let Some(copy) = self.safety_copy() else {
            return;
        };
        let _ = self.finish_removals();
        copy.walk_shards(&|shard| {
            if shard.was_replaced() || !shard.link().exists() {
                // Taking the lock makes the link. If it is busy, the next call tries again.
                self.lock_existing_file(shard.path(), Duration::ZERO)?;
            }
            Ok(())
        });
    }

    /// Locks a file below `.local/`, creating it if need be.
    pub fn lock_local(&self, relative: impl AsRef<Path>) -> Result<WriteLock> {
        let path = self.state_path(relative)?;
        self.local.create()?;
        self.lock_file(&path, self.lock_timeout())
    }

    /// Creates or replaces a whole state file, without locking it.
    pub fn write_file(&self, path: &Path, bytes: &[u8], durability: Durability) -> Result<()> {
        self.local.create()?;
        replace::write(path, bytes, durability)?;
        if let Some(kept) = self.kept_file(path) {
            let _ = kept.link_anew();
        }
        Ok(())
    }

    /// The path of a file below `.local/`. A state file that only the copy has is first put back.
    pub fn state_path(&self, relative: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.local.path(relative)?;
        if let Some(kept) = self.kept_file(&path) {
            // Without its state a command starts afresh, as it does where there is no copy.
            let _ = self.put_back_state(&kept);
        }
        Ok(path)
    }

    /// Puts back the state files in a folder that only the copy has.
    pub fn put_back_state_below(&self, dir: &Path) -> Result<()> {
        if let Some(copy) = self.safety_copy() {
            for kept in copy.files_below(dir)? {
                self.put_back_state(&kept)?;
            }
        }
        Ok(())
    }

    /// Puts a state file back, if only the copy has it.
    pub fn put_back_state(&self, kept: &KeptFile) -> Result<()> {
        if kept.role() != Role::State || !kept.is_only_in_copy() {
            return Ok(());
        }
        // The file may have been removed on purpose, by a command that could not write the copy.
        self.finish_removals()?;
        if !kept.is_only_in_copy() {
            return Ok(());
        }
        self.local.create()?;
        kept.put_back()
    }
}
