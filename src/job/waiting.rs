//! Pins and actions that a hook could not wait to write. Each lies in a file of its own until the lock is free.
//!
//! A file is removed after its contents are in place, so a kill can repeat a pin but never lose one.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::journal::End;
use super::pin::{Heading, Pin};
use super::pin_file::PinFile;
use super::{Action, JOURNAL, Job, NewPin, Origin, PINNED};
use crate::error::{ErrorKind, IoContext, Result};
use crate::paths;
use crate::store::lock::{Durability, WriteLock};
use crate::store::{MAX_TEXT_BYTES, replace};
use crate::text::time::Timestamp;
use crate::text::{self, json, safe};

const PIN: &str = ".pin";
const ACTION: &str = ".action";

#[derive(Serialize, Deserialize)]
struct WaitingPin {
    text: String,
    time: Timestamp,
    after: u64,
    past_folds: u64,
}

impl WaitingPin {
    fn heading(&self, n: u64) -> Heading {
        let (after, origin) = (Some(self.after), Some(Origin::User));
        Heading {
            n,
            after,
            origin,
            replaces: None,
            past_folds: self.past_folds,
        }
    }
}

impl Job<'_> {
    /// Pins what a hook saw the user type, however long it is and however busy the lock.
    pub fn pin_typed(&self, text: &str, time: Timestamp) -> Result<()> {
        let pointer = (text.len() > MAX_TEXT_BYTES)
            .then(|| self.keep_beside_pins(text))
            .transpose()?;
        let text = pointer.as_deref().unwrap_or(text);
        match self.pin(&NewPin {
            text,
            origin: Origin::User,
            replaces: None,
            time,
        }) {
            Err(error) if error.kind() == ErrorKind::Busy => {
                let End {
                    actions: after,
                    folds: past_folds,
                } = self.end()?;
                self.leave_waiting(
                    PIN,
                    &WaitingPin {
                        text: text.to_owned(),
                        time,
                        after,
                        past_folds,
                    },
                )
            }
            other => other.map(drop),
        }
    }

    /// Adds an action that a hook saw, now or when the lock is free.
    pub fn add_observed_action(&self, action: &Action<'_>) -> Result<()> {
        match self.add_action(action, Durability::Cached) {
            Err(error) if error.kind() == ErrorKind::Busy => {
                self.leave_waiting(ACTION, &action.encode())
            }
            other => other.map(drop),
        }
    }

    /// Writes whatever is waiting, as far as the locks allow. What stays is tried again by the next writer.
    pub fn catch_up(&self) {
        if self.waiting_files(PIN).is_ok_and(|files| !files.is_empty()) {
            let _ = self
                .lock_at_once(PINNED)
                .and_then(|mut lock| self.write_waiting_pins(&mut lock));
        }
        if self
            .waiting_files(ACTION)
            .is_ok_and(|files| !files.is_empty())
        {
            let _ = self
                .lock_at_once(JOURNAL)
                .and_then(|mut lock| self.write_waiting_actions(&mut lock));
        }
    }

    /// Returns the pin file as it then is.
    pub(super) fn write_waiting_pins(&self, lock: &mut WriteLock) -> Result<PinFile> {
        for (path, pin) in self.waiting::<WaitingPin>(PIN)? {
            let file = PinFile::scan(lock.contents())?;
            let block =
                file.closing() + &pin.heading(file.next_number()).block(&pin.text, pin.time);
            lock.append(block.as_bytes(), Durability::Synced)?;
            self.done_waiting(&path)?;
        }
        PinFile::scan(lock.contents())
    }

    pub(super) fn write_waiting_actions(&self, lock: &mut WriteLock) -> Result<()> {
        for (path, line) in self.waiting::<String>(ACTION)? {
            self.append_action(lock, &Action::parse(&line), Durability::Cached)?;
            self.done_waiting(&path)?;
        }
        Ok(())
    }

    /// Adds the pins that are still waiting, with the numbers that they will get.
    pub fn with_waiting_pins(&self, mut file: PinFile) -> Result<PinFile> {
        for (_, pin) in self.waiting::<WaitingPin>(PIN)? {
            file.pins
                .push(Pin::unwritten(pin.heading(file.next_number()), pin.text));
        }
        Ok(file)
    }

    pub(super) fn waiting_dir(&self) -> Result<PathBuf> {
        self.store.local().path(format!("waiting/{}", self.name))
    }

    /// Saves a prompt that is too long for a pin, and returns the text that points to it.
    fn keep_beside_pins(&self, prompt: &str) -> Result<String> {
        let path = self.path(&format!(
            "prompt-{:012x}.txt",
            text::short_hash(prompt.as_bytes())
        ))?;
        self.store.local().create()?;
        replace::write(&path, prompt.as_bytes(), Durability::Synced)?;
        let (size, path) = (text::size(prompt.len() as u64), path.to_string_lossy());
        Ok(format!(
            "[ctxlog: this prompt of {size} is kept whole in {} ]",
            safe::one_line(&path)
        ))
    }

    fn leave_waiting(&self, kind: &str, item: &impl Serialize) -> Result<()> {
        // The name only orders the files, and needs a finer clock than the one that is passed in.
        let nanos = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos();
        let path = self
            .waiting_dir()?
            .join(format!("{nanos:020}-{}{kind}", std::process::id()));
        self.store.local().create()?;
        replace::write(
            &path,
            &json::to_vec(item),
            Durability::synced_if(kind == PIN),
        )
    }

    fn done_waiting(&self, path: &std::path::Path) -> Result<()> {
        fs::remove_file(path).context("remove", path)
    }

    fn waiting_files(&self, kind: &str) -> Result<Vec<PathBuf>> {
        let entries = paths::entries(&self.waiting_dir()?)?;
        let of_kind = entries.iter().filter(|entry| {
            entry
                .file_name()
                .as_encoded_bytes()
                .ends_with(kind.as_bytes())
        });
        let mut files: Vec<PathBuf> = of_kind.map(fs::DirEntry::path).collect();
        files.sort();
        Ok(files)
    }

    /// A pin that came with the repository was not typed by the user, so it waits for ever.
    fn waiting<T: DeserializeOwned>(&self, kind: &str) -> Result<Vec<(PathBuf, T)>> {
        let is_ours =
            |path: &PathBuf| !path.is_symlink() && (kind != PIN || !crate::git::is_tracked(path));
        let read = |path: PathBuf| {
            Some((
                path.clone(),
                serde_json::from_slice(&fs::read(path).ok()?).ok()?,
            ))
        };
        Ok(self
            .waiting_files(kind)?
            .into_iter()
            .filter(is_ours)
            .filter_map(read)
            .collect())
    }
}
