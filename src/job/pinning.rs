//! Adding pins: those that an agent records, and those that a hook saw the user type.

use serde::{Deserialize, Serialize};

use super::pin::{Origin, Pin, PinHeading};
use super::pin_file::PinFile;
use super::waiting::WaitingKind;
use super::{Job, PINNED};
use crate::error::{Error, ErrorKind, Result};
use crate::store::lock::{Durability, WriteLock};
use crate::store::{MAX_TEXT_BYTES, check_size};
use crate::text::time::Timestamp;
use crate::text::{self, safe};

pub struct NewPin<'a> {
    pub text: &'a str,
    pub origin: Origin,
    pub replaces: Option<u64>,
    pub time: Timestamp,
}

/// What `pin` did.
pub struct Pinned {
    /// The new pin's number.
    pub n: u64,
    /// The number of the last action before it.
    pub after: u64,
    /// The user's pin that this one claims to replace, and cannot.
    pub outranked_by: Option<u64>,
    /// All the job's pins, with this one last.
    pub all: Vec<Pin>,
}

/// How a typed prompt was kept.
enum Kept {
    Pinned(u64),
    WaitingForLock,
    /// It waits because of this fault of the pin file.
    WaitingAfter(Error),
}

/// A typed pin that is not written yet. It remembers where the journal stood when it was typed.
#[derive(Serialize, Deserialize)]
struct WaitingPin {
    text: String,
    time: Timestamp,
    after: u64,
    past_folds: u64,
}

impl WaitingPin {
    fn heading(&self, number: u64) -> PinHeading {
        PinHeading {
            number,
            after: Some(self.after),
            origin: Some(Origin::User),
            replaces: None,
            past_folds: self.past_folds,
            time: None,
        }
    }
}

impl Job<'_> {
    pub fn pin(&self, pin: &NewPin<'_>) -> Result<Pinned> {
        check_size("pin", pin.text.len())?;
        // Taking the lock creates the job, which a command that fails must not do.
        if let Some(number) = pin.replaces
            && !self.exists()
        {
            return Err(self.no_such_pin(number));
        }
        let mut lock = self.lock(PINNED)?;
        self.write_waiting_pins(&mut lock)?;
        let mut file = PinFile::scan(lock.contents())?;
        let outranked_by = self.outranking_pin(&file, pin)?;

        let end = self.journal_end()?;
        let heading = PinHeading {
            number: file.next_number(),
            after: Some(end.last_action),
            origin: Some(pin.origin),
            replaces: pin.replaces,
            past_folds: end.folds_after,
            time: None,
        };
        let addition = file.addition(&heading, pin.text, pin.time);
        lock.append(addition.as_bytes(), Durability::Synced)?;

        file.pins.push(Pin::in_memory(heading, pin.text.to_owned()));
        Ok(Pinned {
            n: heading.number,
            after: end.last_action,
            outranked_by,
            all: file.pins,
        })
    }

    /// Pins what a hook saw the user type, however long it is and however busy the lock.
    ///
    /// If the pin file cannot be written, the pin waits in a file of its own. If that cannot be
    /// written either, it is marked as lost. Both are errors, so that `doctor` hears of them.
    ///
    /// Returns the pin's number, unless it has to wait for one.
    pub fn pin_typed(&self, text: &str, time: Timestamp) -> Result<Option<u64>> {
        match self.keep_typed(text, time) {
            Ok(kept) => {
                self.unmark_as_lost(text);
                match kept {
                    Kept::Pinned(number) => Ok(Some(number)),
                    Kept::WaitingForLock => Ok(None),
                    Kept::WaitingAfter(error) => Err(error),
                }
            }
            Err(error) => {
                self.mark_as_lost(text);
                Err(error)
            }
        }
    }

    /// Fails only if the prompt is not kept.
    fn keep_typed(&self, prompt: &str, time: Timestamp) -> Result<Kept> {
        let text = if prompt.len() > MAX_TEXT_BYTES {
            self.save_long_prompt(prompt)?
        } else {
            prompt.to_owned()
        };
        let pin = NewPin {
            text: &text,
            origin: Origin::User,
            replaces: None,
            time,
        };
        let error = match self.pin(&pin) {
            Ok(pinned) => return Ok(Kept::Pinned(pinned.n)),
            Err(error) => error,
        };
        let end = self.journal_end().unwrap_or_default();
        let waiting = WaitingPin {
            text,
            time,
            after: end.last_action,
            past_folds: end.folds_after,
        };
        let left_waiting = self.leave_waiting(WaitingKind::Pin, &waiting);
        if error.kind() == ErrorKind::Busy {
            left_waiting?;
            return Ok(Kept::WaitingForLock);
        }
        match left_waiting {
            Ok(()) => Ok(Kept::WaitingAfter(error)),
            Err(_) => Err(error),
        }
    }

    /// Saves a prompt that is too long for a pin, and returns the text that points to it.
    pub(super) fn save_long_prompt(&self, prompt: &str) -> Result<String> {
        let hash = text::short_hash(prompt.as_bytes());
        let path = self.path(&format!("prompt-{hash:012x}.txt"))?;
        self.store
            .write_file(&path, prompt.as_bytes(), Durability::Synced)?;
        Ok(format!(
            "[ctxlog: this prompt of {} is kept whole in {} ]",
            text::size(prompt.len() as u64),
            safe::one_line(&path.to_string_lossy())
        ))
    }

    /// The number of the pin that `new` claims to replace, if that one is more trusted.
    fn outranking_pin(&self, file: &PinFile, new: &NewPin<'_>) -> Result<Option<u64>> {
        let Some(number) = new.replaces else {
            return Ok(None);
        };
        match file.pins.iter().find(|old| old.number == number) {
            Some(old) if old.origin > new.origin => Ok(Some(number)),
            Some(_) => Ok(None),
            None => Err(self.no_such_pin(number)),
        }
    }

    fn no_such_pin(&self, number: u64) -> Error {
        Error::not_found(format!("job {} has no pin {number} to replace", self.name))
            .with_hint(format!("`{}` prints its pins", self.command("wake --pins")))
            .with_tool_hint("the action `pins` prints its pins")
    }

    /// Pins what the user typed in another job, unless this one already ends with the same.
    pub(super) fn copy_typed_pins(&self, from: &Job<'_>, now: Timestamp) -> Result<()> {
        self.copy_lost_pin_marks(from);
        let theirs = from.typed_pin_texts()?;
        let ours = self.typed_pin_texts()?;
        if ours.ends_with(&theirs) {
            return Ok(());
        }
        for text in &theirs {
            self.pin_typed(text, now)?;
        }
        Ok(())
    }

    /// What the user typed, the oldest first. A pin file that git tracks has none of it.
    pub fn typed_pin_texts(&self) -> Result<Vec<String>> {
        self.catch_up();
        let Some(snapshot) = self.snapshot(PINNED)? else {
            return Ok(Vec::new());
        };
        // Copying would lend the user's authority to a file that anyone may have written.
        if self.pins_are_tracked() {
            return Ok(Vec::new());
        }
        let mut pins = PinFile::scan(&snapshot)?.pins;
        self.drop_rewound(&mut pins, Some(&snapshot))?;
        pins.iter()
            .filter(|pin| pin.origin == Origin::User)
            .map(|pin| pin.read_text(Some(&snapshot)))
            .collect()
    }

    pub(super) fn catch_up_on_pins(&self) -> Result<()> {
        if !self.has_waiting(WaitingKind::Pin)? {
            return Ok(());
        }
        let mut lock = self.lock_if_free(PINNED)?;
        self.write_waiting_pins(&mut lock)
    }

    fn write_waiting_pins(&self, lock: &mut WriteLock) -> Result<()> {
        for waiting in self.read_waiting::<WaitingPin>(WaitingKind::Pin)? {
            let pin = &waiting.value;
            let file = PinFile::scan(lock.contents())?;
            let heading = pin.heading(file.next_number());
            let addition = file.addition(&heading, &pin.text, pin.time);
            lock.append(addition.as_bytes(), Durability::Synced)?;
            waiting.remove(self.store)?;
        }
        Ok(())
    }

    /// The file's pins and then those that are still waiting, with the numbers that they will get.
    pub(super) fn with_waiting_pins(&self, mut file: PinFile) -> Result<Vec<Pin>> {
        for waiting in self.read_waiting::<WaitingPin>(WaitingKind::Pin)? {
            let heading = waiting.value.heading(file.next_number());
            file.pins.push(Pin::in_memory(heading, waiting.value.text));
        }
        Ok(file.pins)
    }
}
