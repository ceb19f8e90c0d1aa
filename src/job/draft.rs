//! Making a job all at once: from a session's transcript, or as a copy of another job.

use std::fs;

use super::action::Action;
use super::journal::Dialect;
use super::pin::{Origin, PinHeading};
use super::pin_file::PinFile;
use super::progress::STATE_FILES;
use super::{JOURNAL, Job, PINNED};
use crate::error::{IoContext, Result};
use crate::store::MAX_TEXT_BYTES;
use crate::store::lock::Durability;
use crate::text::time::Timestamp;

/// The pins and the journal of a job that is yet to be written.
#[derive(Default)]
pub struct Draft {
    pins: String,
    pin_count: u64,
    journal: String,
    action_count: u64,
}

impl Draft {
    /// Returns the pin's number.
    pub fn add_typed_pin(&mut self, job: &Job<'_>, text: &str, time: Timestamp) -> Result<u64> {
        let mut text = text.to_owned();
        if text.len() > MAX_TEXT_BYTES {
            text = job.save_long_prompt(&text)?;
        }
        self.pin_count += 1;
        let heading = PinHeading {
            after: Some(self.action_count),
            origin: Some(Origin::User),
            ..PinHeading::bare(self.pin_count)
        };
        if self.pins.is_empty() {
            self.pins = PinFile::default().addition(&heading, &text, time);
        } else {
            self.pins += &heading.block(&text, time);
        }
        Ok(self.pin_count)
    }

    /// Returns the action's number.
    pub fn add_action(&mut self, action: &Action<'_>) -> u64 {
        self.action_count += 1;
        self.journal += &Dialect::Ours.encode(self.action_count, action);
        self.journal.push('\n');
        self.action_count
    }
}

impl Job<'_> {
    /// Writes a job that does not exist. If another process has just done so, its job stays.
    pub fn create_from(&self, draft: &Draft) -> Result<()> {
        self.create_with(draft.pins.as_bytes(), draft.journal.as_bytes())
    }

    /// Makes a job that does not exist a copy of `parent`. From then on they go their own ways.
    pub fn create_as_fork_of(&self, parent: &Job<'_>) -> Result<()> {
        parent.catch_up();
        // Copying would lend the user's authority to files that anyone may have written.
        if parent.has_tracked_file()? {
            return Ok(());
        }
        self.copy_lost_pin_marks(parent);
        let journal = parent.whole_file(JOURNAL)?;
        self.create_with(&parent.whole_file(PINNED)?, &journal)?;
        for name in STATE_FILES.iter().chain(&["rewound", "shards"]) {
            let source = self.store.local().path(parent.state_file(name))?;
            if let Some(bytes) = fs::read(&source).optional("read", &source)? {
                let target = self.store.local().path(self.state_file(name))?;
                self.store.write_file(&target, &bytes, Durability::Cached)?;
            }
        }
        let inherited_pins = self.typed_pin_texts()?.len();
        self.update_progress(|progress| {
            progress.inherited_pins = inherited_pins;
            progress.imported_prompts = None;
        })
    }

    fn whole_file(&self, file: &str) -> Result<Vec<u8>> {
        match self.snapshot(file)? {
            Some(snapshot) => snapshot.bytes(0..snapshot.len()),
            None => Ok(Vec::new()),
        }
    }

    fn create_with(&self, pins: &[u8], journal: &[u8]) -> Result<()> {
        let mut pin_lock = self.lock(PINNED)?;
        let mut journal_lock = self.lock(JOURNAL)?;
        if pin_lock.contents().len() > 0 || journal_lock.contents().len() > 0 {
            return Ok(());
        }
        pin_lock.append(pins, Durability::Synced)?;
        journal_lock.append(journal, Durability::Cached)
    }
}
