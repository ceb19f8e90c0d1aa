//! Marks for the prompts that could not be pinned, so that no wake-up passes its pins off as all.
//!
//! A mark is a file whose name says everything, because a full disk still takes an empty file in a
//! folder that exists. Where not even that can be made, a reserve file is renamed. Where the store
//! cannot be changed at all, the mark goes to the user's state folder.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use super::Job;
use crate::error::{IoContext, Result};
use crate::store::Store;
use crate::store::lock::Durability;
use crate::{paths, platform, text};

const RESERVE_FILE: &str = "hooks/reserve";

/// A folder that may have marks for one job.
struct MarkFolder {
    dir: PathBuf,
    /// How the names of that job's marks begin. The hash of a prompt follows.
    prefix: String,
}

impl MarkFolder {
    fn new(dir: &Path, job_key: &[u8]) -> Self {
        Self {
            dir: dir.to_owned(),
            prefix: format!("lost-pin-{:012x}-", text::short_hash(job_key)),
        }
    }

    fn path(&self, prompt_key: &str) -> PathBuf {
        self.dir.join(format!("{}{prompt_key}", self.prefix))
    }

    fn prompt_keys(&self) -> Vec<String> {
        let entries = paths::entries(&self.dir).unwrap_or_default();
        entries
            .iter()
            .filter_map(|entry| self.key_of(entry))
            .collect()
    }

    fn key_of(&self, entry: &DirEntry) -> Option<String> {
        let name = entry.file_name();
        Some(name.to_str()?.strip_prefix(&self.prefix)?.to_owned())
    }
}

impl Store {
    /// Sets a file aside that can become a mark when the disk has no room for one more file.
    pub fn keep_reserve_file(&self) -> Result<()> {
        if self.local().path(RESERVE_FILE)?.exists() {
            return Ok(());
        }
        // A file with nothing in it would go away with its lock.
        self.lock_local(RESERVE_FILE)?
            .append(b"\n", Durability::Cached)
    }
}

impl Job<'_> {
    /// How many of the user's prompts could not be pinned, and have not been typed again since.
    pub fn lost_pin_count(&self) -> u64 {
        self.lost_prompt_keys().len() as u64
    }

    pub(super) fn mark_as_lost(&self, prompt: &str) {
        self.add_mark(&prompt_key(prompt));
    }

    /// Takes back the mark for a prompt that has been pinned after all.
    pub(super) fn unmark_as_lost(&self, prompt: &str) {
        let key = prompt_key(prompt);
        for folder in self.mark_folders() {
            // There is hardly ever one, and one that stays only makes a wake-up too careful.
            let _ = paths::remove_all(&folder.path(&key));
        }
    }

    pub(super) fn copy_lost_pin_marks(&self, from: &Job<'_>) {
        for key in from.lost_prompt_keys() {
            self.add_mark(&key);
        }
    }

    pub(super) fn remove_lost_pin_marks(&self) -> Result<()> {
        for folder in self.mark_folders() {
            for key in folder.prompt_keys() {
                paths::remove_all(&folder.path(&key))?;
            }
        }
        Ok(())
    }

    fn lost_prompt_keys(&self) -> Vec<String> {
        let folders = self.mark_folders();
        let mut keys: Vec<String> = folders.iter().flat_map(MarkFolder::prompt_keys).collect();
        keys.sort();
        keys.dedup();
        keys
    }

    /// If no folder takes the mark, the hook's own failure is all that can be recorded.
    fn add_mark(&self, key: &str) {
        // If `.local/` is still missing, this makes it private before it fails for lack of room.
        let _ = self.store.local().create();
        for folder in self.mark_folders() {
            let mark = folder.path(key);
            if create_empty(&mark).is_ok() || self.rename_reserve_file(&mark).is_ok() {
                platform::sync_dir(&folder.dir);
                return;
            }
        }
    }

    fn rename_reserve_file(&self, mark: &Path) -> Result<()> {
        let reserve = self.store.local().path(RESERVE_FILE)?;
        fs::rename(&reserve, mark).context("move", &reserve)
    }

    /// The better one comes first. The job's own folder is none, as a full disk may not let it be
    /// made.
    fn mark_folders(&self) -> Vec<MarkFolder> {
        let local_dir = self.store.local().dir();
        let mut folders = vec![MarkFolder::new(&local_dir, self.name.as_str().as_bytes())];
        if let Some(user_dir) = self.store.user_dir() {
            // That folder serves all stores, so there the job's name is not enough.
            let job_path = local_dir.join(self.name.as_str());
            let job_key = job_path.as_os_str().as_encoded_bytes();
            folders.push(MarkFolder::new(user_dir, job_key));
        }
        folders
    }
}

fn prompt_key(prompt: &str) -> String {
    format!("{:012x}", text::short_hash(prompt.as_bytes()))
}

fn create_empty(path: &Path) -> Result<()> {
    paths::create_parent(path)?;
    let mut options = platform::plain_file_options();
    options.append(true).create(true);
    options.open(path).context("create", path)?;
    Ok(())
}
