//! Queues below `.local/`: records that wait, one to a line, until a later command handles them.
//!
//! The reader holds no lock while it works. It then removes just the bytes that it read, so what
//! was added meanwhile stays, and a reader that is killed loses nothing.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::durability::Durability;
use crate::error::Result;
use crate::text::json;

/// What a queue held when it was read.
pub struct Queued<T> {
    pub records: Vec<T>,
    /// How much to [`Store::dequeue`] once the records are handled.
    pub bytes: u64,
}

impl Store {
    /// Reads a queue. A line that is not a `T` is skipped.
    pub fn queue<T: DeserializeOwned>(&self, relative: &str) -> Result<Queued<T>> {
        let path = self.state_path(relative)?;
        let Some(file) = self.snapshot(&path)? else {
            return Ok(Queued {
                records: Vec::new(),
                bytes: 0,
            });
        };
        let records = file
            .bytes(0..file.len())?
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect();
        Ok(Queued {
            records,
            bytes: file.len(),
        })
    }

    pub fn enqueue<T: Serialize>(
        &self,
        relative: &str,
        records: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        let lines = json::lines(records);
        if lines.is_empty() {
            return Ok(());
        }
        let mut lock = self.lock_local(relative)?;
        lock.append(&lines, Durability::Synced)
    }

    /// Removes the first `bytes` of a queue, as [`Self::queue`] counted them.
    pub fn dequeue(&self, relative: &str, bytes: u64) -> Result<()> {
        self.dequeue_except(relative, bytes, |_| false)
    }

    /// Like [`Self::dequeue`], but leaves the lines for which `should_stay` holds.
    pub fn dequeue_except(
        &self,
        relative: &str,
        bytes: u64,
        should_stay: impl Fn(&[u8]) -> bool,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let lock = self.lock_local(relative)?;
        let handled = lock.contents().bytes(0..bytes)?;
        let mut kept = Vec::new();
        for line in handled.split_inclusive(|&byte| byte == b'\n') {
            if should_stay(line) {
                kept.extend_from_slice(line);
            }
        }
        kept.extend(lock.contents().bytes(bytes..u64::MAX)?);
        if kept.is_empty() {
            lock.remove_file()
        } else {
            lock.replace(&kept, Durability::Synced)
        }
    }
}
