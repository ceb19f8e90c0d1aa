//! Small files that many short processes read and change in turn.
//!
//! Both kinds only append, which is ten times cheaper than replacing a file and as safe against a kill. When
//! one has grown, its holder replaces it with its end.

use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::lines::LinesBack;
use super::lock::{Durability, WriteLock};
use super::snapshot::Snapshot;
use crate::error::{IoContext, Result};
use crate::platform;
use crate::text::json;

const MAX_BYTES: u64 = 32 << 10;

/// A locked value. Its file has a line of JSON for each version, and the last whole one counts.
pub struct StateFile<T> {
    lock: WriteLock,
    loaded: Vec<u8>,
    pub value: T,
}

fn last_version<T: DeserializeOwned + Default>(file: &Snapshot) -> Result<T> {
    let mut back = LinesBack::new(file, 0);
    while let Some(line) = back.next()? {
        if let Ok(value) = serde_json::from_slice(line.text().unwrap_or_default()) {
            return Ok(value);
        }
    }
    Ok(T::default())
}

impl Store {
    /// Locks the value in a file below `.local/`.
    pub fn state<T: Serialize + DeserializeOwned + Default>(
        &self,
        relative: &str,
    ) -> Result<StateFile<T>> {
        let lock = self.lock_local(relative)?;
        let value = last_version(lock.contents())?;
        Ok(StateFile {
            lock,
            loaded: json::to_vec(&value),
            value,
        })
    }

    /// Reads such a value, without waiting and without creating anything.
    pub fn read_state<T: DeserializeOwned + Default>(&self, relative: &str) -> Result<T> {
        Snapshot::unlocked(&self.local.path(relative)?)?
            .map_or(Ok(T::default()), |file| last_version(&file))
    }

    /// Adds a version while the lock is stuck. Its holder may still add a later one.
    pub fn force_state(&self, relative: &str, value: &impl Serialize) -> Result<()> {
        let path = self.local.path(relative)?;
        let mut file = platform::plain_file_options()
            .append(true)
            .open(&path)
            .context("open", &path)?;
        file.write_all(&[b"\n", &json::to_vec(value)[..], b"\n"].concat())
            .context("write", &path)
    }

    /// Locks the set of keys in a file below `.local/`.
    pub fn recent_keys(&self, relative: &str) -> Result<RecentKeys> {
        let lock = self.lock_local(relative)?;
        Ok(RecentKeys {
            lines: lock.contents().bytes(0..2 * MAX_BYTES)?,
            lock,
        })
    }

    /// The records in a file below `.local/`, one to a line, and how many bytes they take.
    pub fn queue<T: DeserializeOwned>(&self, relative: &str) -> Result<(Vec<T>, u64)> {
        let Some(file) = self.snapshot(&self.local.path(relative)?)? else {
            return Ok((Vec::new(), 0));
        };
        let bytes = file.bytes(0..file.len())?;
        let records = bytes
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok());
        Ok((records.collect(), file.len()))
    }

    pub fn enqueue<T: Serialize>(
        &self,
        relative: &str,
        records: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        let lines = json::lines(records);
        if lines.is_empty() {
            Ok(())
        } else {
            self.lock_local(relative)?
                .append(&lines, Durability::Synced)
        }
    }

    /// Removes the first `bytes` of such a file, and leaves what was added since they were read.
    pub fn dequeue(&self, relative: &str, bytes: u64) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let lock = self.lock_local(relative)?;
        match lock.contents().bytes(bytes..u64::MAX)? {
            rest if rest.is_empty() => lock.remove_file(),
            rest => lock.replace(&rest, Durability::Synced),
        }
    }

    pub fn lock_local(&self, relative: impl AsRef<Path>) -> Result<WriteLock> {
        let path = self.local.path(relative)?;
        self.local.create()?;
        WriteLock::create(&path, self.lock_timeout())
    }
}

impl<T: Serialize> StateFile<T> {
    /// Writes the value, if it has changed.
    pub fn save(mut self) -> Result<()> {
        let line = json::to_vec(&self.value);
        match self.lock.contents().len() {
            _ if line == self.loaded => Ok(()),
            ..MAX_BYTES => self.lock.append_line(&line, Durability::Cached),
            _ => self
                .lock
                .replace(&[&line[..], b"\n"].concat(), Durability::Cached),
        }
    }
}

/// A locked set of hashes, one to a line. It remembers at least the last thousand.
pub struct RecentKeys {
    lock: WriteLock,
    lines: Vec<u8>,
}

impl RecentKeys {
    /// Adds a key, and says whether it is new.
    pub fn insert(&mut self, key: u64) -> bool {
        let line = format!("{key:012x}\n");
        let is_new = memchr::memmem::rfind(&self.lines, line.as_bytes()).is_none();
        self.lines.extend(line.bytes().filter(|_| is_new));
        is_new
    }

    pub fn save(mut self) -> Result<()> {
        let old = self.lock.contents().len();
        match self.lines.get(old as usize..) {
            Some([]) => Ok(()),
            Some(new) if old < MAX_BYTES => self.lock.append(new, Durability::Cached),
            _ => self
                .lock
                .replace(&self.lines[self.lines.len() / 2..], Durability::Cached),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_stay_small_and_remember_the_latest() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::at(dir.path().to_owned()).unwrap();
        for n in 1..=6000u64 {
            let mut state = store.state::<[u64; 4]>("state").unwrap();
            assert_eq!(state.value, [n - 1; 4]);
            state.value = [n; 4];
            state.save().unwrap();
            let mut keys = store.recent_keys("keys").unwrap();
            assert!(keys.insert(n) && !keys.insert(n.saturating_sub(1000).max(1)));
            keys.save().unwrap();
        }
        for file in ["state", "keys"] {
            assert!(store.local.path(file).unwrap().metadata().unwrap().len() < MAX_BYTES + 100);
        }
    }
}
