//! Small files below `.local/` that many short processes read and change in turn.
//!
//! Both kinds are only appended to, which is ten times cheaper than replacing a file and as safe
//! against a kill. When one has grown, its holder replaces it with its end.

use std::io::Write;

use memchr::memmem;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::durability::Durability;
use super::lines::LinesBack;
use super::lock::WriteLock;
use super::snapshot::Snapshot;
use crate::error::{IoContext, Result};
use crate::platform;
use crate::text::json;

/// A file that has reached this size is shortened. Half of it still holds over a thousand keys.
const MAX_BYTES: u64 = 32 << 10;

impl Store {
    /// Locks the value in a state file.
    pub fn state<T: Serialize + DeserializeOwned + Default>(
        &self,
        relative: &str,
    ) -> Result<StateFile<T>> {
        let lock = self.lock_local(relative)?;
        let value = last_version(lock.contents())?;
        Ok(StateFile {
            lock,
            loaded_json: json::to_vec(&value),
            value,
        })
    }

    /// Reads the value in a state file, without waiting and without creating anything.
    pub fn read_state<T: DeserializeOwned + Default>(&self, relative: &str) -> Result<T> {
        let path = self.local.path(relative)?;
        match Snapshot::unlocked(&path)? {
            Some(file) => last_version(&file),
            None => Ok(T::default()),
        }
    }

    /// Adds a version to a state file whose lock is stuck. The holder may still add a later one.
    pub fn force_state(&self, relative: &str, value: &impl Serialize) -> Result<()> {
        let path = self.local.path(relative)?;
        let mut file = platform::plain_file_options()
            .append(true)
            .open(&path)
            .context("open", &path)?;
        // The holder may have stopped in the middle of a line, so ours opens with a newline.
        let line = [b"\n", json::to_vec(value).as_slice(), b"\n"].concat();
        file.write_all(&line).context("write", &path)
    }

    /// Locks a set of keys.
    pub fn recent_keys(&self, relative: &str) -> Result<RecentKeys> {
        let lock = self.lock_local(relative)?;
        // We never let the file grow this far, so the limit only bounds a damaged one.
        let lines = lock.contents().bytes(0..2 * MAX_BYTES)?;
        Ok(RecentKeys { lock, lines })
    }
}

/// A locked value. Its file has a line of JSON for each version, and the last whole one counts.
pub struct StateFile<T> {
    lock: WriteLock,
    /// The value as it was loaded, which shows whether it has changed.
    loaded_json: Vec<u8>,
    pub value: T,
}

impl<T: Serialize> StateFile<T> {
    /// Writes the value, if it has changed.
    pub fn save(mut self) -> Result<()> {
        let mut line = json::to_vec(&self.value);
        if line == self.loaded_json {
            return Ok(());
        }
        if self.lock.contents().len() < MAX_BYTES {
            return self.lock.append_line(&line, Durability::Cached);
        }
        line.push(b'\n');
        self.lock.replace(&line, Durability::Cached)
    }
}

fn last_version<T: DeserializeOwned + Default>(file: &Snapshot) -> Result<T> {
    let mut lines = LinesBack::new(file, 0);
    while let Some(line) = lines.next()? {
        if let Ok(value) = serde_json::from_slice(line.text().unwrap_or_default()) {
            return Ok(value);
        }
    }
    Ok(T::default())
}

/// A locked set of hashes, one to a line. It remembers at least the last thousand.
pub struct RecentKeys {
    lock: WriteLock,
    /// The file's bytes, followed by the keys that were inserted since.
    lines: Vec<u8>,
}

impl RecentKeys {
    /// Adds a key, and says whether it is new.
    pub fn insert(&mut self, key: u64) -> bool {
        let line = format!("{key:012x}\n");
        // A key that comes again is most likely a recent one, so the search starts at the end.
        let is_new = memmem::rfind(&self.lines, line.as_bytes()).is_none();
        if is_new {
            self.lines.extend_from_slice(line.as_bytes());
        }
        is_new
    }

    pub fn save(mut self) -> Result<()> {
        let file_len = self.lock.contents().len();
        match self.lines.get(file_len as usize..) {
            Some([]) => Ok(()),
            Some(inserted) if file_len < MAX_BYTES => {
                self.lock.append(inserted, Durability::Cached)
            }
            // The cut may fall inside a key. What is left of it matches nothing, and does no harm.
            _ => {
                let newer_half = &self.lines[self.lines.len() / 2..];
                self.lock.replace(newer_half, Durability::Cached)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Enough for either kind of file to be shortened more than once.
    const ROUNDS: u64 = 6000;

    fn assert_small(store: &Store, relative: &str) {
        let path = store.local.path(relative).unwrap();
        assert!(path.metadata().unwrap().len() < MAX_BYTES + 100);
    }

    #[test]
    fn a_state_file_keeps_its_latest_value_in_little_room() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned()).unwrap();
        for round in 1..=ROUNDS {
            let mut state = store.state::<[u64; 4]>("state").unwrap();
            assert_eq!(state.value, [round - 1; 4]);
            state.value = [round; 4];
            state.save().unwrap();
        }
        assert_small(&store, "state");
    }

    #[test]
    fn a_set_keeps_its_last_thousand_keys_in_little_room() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned()).unwrap();
        for key in 1..=ROUNDS {
            let mut keys = store.recent_keys("keys").unwrap();
            assert!(keys.insert(key));
            assert!(!keys.insert(key.saturating_sub(1000).max(1)));
            keys.save().unwrap();
        }
        assert_small(&store, "keys");
    }
}
