//! A job as it was at one moment: its pins, folds, lists and recent actions.
//!
//! Both files only grow, so a view takes a shared lock just to learn each one's length, and then
//! holds it open unlocked. Texts are read when they are asked for, which keeps the cost of a view
//! apart from the size of the job.

use std::ops::ControlFlow;

use super::fold::Fold;
use super::journal::{self, Journal, JournalRecord, JournalState, NumberedAction};
use super::lists::ListView;
use super::pin::{Origin, Pin};
use super::pin_file::PinFile;
use super::pin_status::PinStatus;
use super::progress::STATE_FILES;
use super::{JOURNAL, Job, PINNED};
use crate::error::{Error, Result};
use crate::git;
use crate::store::lines::{Lines, LinesBack};
use crate::store::snapshot::Snapshot;

pub struct JobView<'a> {
    job: &'a Job<'a>,
    pin_file: Option<Snapshot>,
    pins: Vec<PinStatus>,
    lost_pin_count: u64,
    journal_file: Option<Snapshot>,
    is_journal_tracked: bool,
    has_tracked_file: bool,
    state: JournalState,
    last_action: u64,
    workers: Vec<String>,
}

impl Job<'_> {
    /// Reads the job, with the text of at least `list_bytes` of each list's newest items.
    pub fn view(&self, list_bytes: usize) -> Result<JobView<'_>> {
        self.catch_up();
        let pin_file = self.snapshot(PINNED)?;
        let journal_file = self.snapshot(JOURNAL)?;

        let mut state = JournalState::default();
        let mut last_action = 0;
        if let Some(snapshot) = &journal_file {
            let journal = self.journal(snapshot);
            let checkpoint = self.load_checkpoint(snapshot, list_bytes);
            state = journal.replay(checkpoint.unwrap_or_default())?;
            last_action = journal.end()?.last_action;
        }
        let mut pins = self.read_pins(pin_file.as_ref())?;
        // Asking may start git, so a job with nothing in it does not ask.
        let is_any_tracked =
            (!pins.is_empty() || journal_file.is_some()) && self.has_tracked_file()?;
        if is_any_tracked && self.pins_are_tracked() {
            for pin in &mut pins {
                pin.origin = Origin::Untrusted;
            }
        }
        Ok(JobView {
            job: self,
            pin_file,
            pins: PinStatus::of_all(pins, &state.folds),
            lost_pin_count: self.lost_pin_count(),
            journal_file,
            is_journal_tracked: is_any_tracked && git::is_tracked(&self.path(JOURNAL)?),
            has_tracked_file: is_any_tracked,
            state,
            last_action,
            workers: self.running_workers()?,
        })
    }

    fn read_pins(&self, pin_file: Option<&Snapshot>) -> Result<Vec<Pin>> {
        let scanned = match pin_file {
            Some(snapshot) => PinFile::scan(snapshot)?,
            None => PinFile::default(),
        };
        let mut pins = self.with_waiting_pins(scanned)?;
        self.drop_rewound(&mut pins, pin_file)?;
        Ok(pins)
    }

    /// Whether git tracks any of the job's files. It hardly ever does, so one git answers for all.
    pub(super) fn has_tracked_file(&self) -> Result<bool> {
        let mut files = vec![self.path(PINNED)?, self.path(JOURNAL)?];
        for name in STATE_FILES {
            let file = self.store.local().path(self.state_file(name))?;
            if file.exists() {
                files.push(file);
            }
        }
        Ok(git::is_any_tracked(&files))
    }
}

impl<'a> JobView<'a> {
    pub fn job(&self) -> &'a Job<'a> {
        self.job
    }

    /// Whether nothing has been pinned or journaled.
    pub fn is_empty(&self) -> bool {
        let journal_bytes = self.journal_file.as_ref().map_or(0, Snapshot::len);
        self.pins.is_empty() && self.lost_pin_count == 0 && journal_bytes == 0
    }

    /// Every pin, replaced or not, the oldest first.
    pub fn pins(&self) -> &[PinStatus] {
        &self.pins
    }

    /// The pin with this number, which must exist.
    pub fn pin_numbered(&self, number: u64) -> Result<&Pin> {
        let mut pins = self.pins.iter().map(|status| &status.pin);
        pins.find(|pin| pin.number == number).ok_or_else(|| {
            let command = self.job.command("wake --pins");
            Error::not_found(format!("job {} has no pin {number}", self.job.name()))
                .with_flag_hint(format!("`{command}` prints its pins"))
        })
    }

    /// How many prompts could not be pinned.
    pub fn lost_pin_count(&self) -> u64 {
        self.lost_pin_count
    }

    /// The text of one of [`Self::pins`].
    pub fn pin_text(&self, pin: &Pin) -> Result<String> {
        pin.read_text(self.pin_file.as_ref())
    }

    /// Whether git tracks the journal, in which case it may have come from anyone.
    pub fn is_journal_tracked(&self) -> bool {
        self.is_journal_tracked
    }

    /// Whether any of the job's files may have come from anyone. Its state is then not shown.
    pub fn has_tracked_file(&self) -> bool {
        self.has_tracked_file
    }

    pub fn fold_count(&self) -> usize {
        self.state.folds.len()
    }

    /// Reads a fold. The oldest is at 0.
    pub fn fold(&self, index: usize) -> Result<Fold> {
        let span = self.state.folds[index];
        let journal = self.journal().expect("a job with a fold has a journal");
        journal.read_fold(span)
    }

    /// Every list, the oldest first.
    pub fn lists(&self) -> Vec<ListView<'_>> {
        self.state.lists.all()
    }

    /// The subagents that are running, the oldest first.
    pub fn workers(&self) -> &[String] {
        &self.workers
    }

    pub fn action_count(&self) -> u64 {
        self.last_action
    }

    /// How many actions came after the last fold.
    pub fn recent_action_count(&self) -> u64 {
        self.state.actions_since_fold(self.last_action)
    }

    /// Gives `visit` each action after the last fold, the oldest first.
    pub fn visit_recent_actions(
        &self,
        mut visit: impl FnMut(NumberedAction<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some(journal) = self.journal() else {
            return Ok(());
        };
        let mut lines = Lines::from_offset(journal.snapshot, self.recent_start());
        while let Some((_, line)) = lines.next()? {
            let text = journal::line_text(&line);
            if let Some(JournalRecord::Action(action)) = journal.dialect.parse(&text) {
                visit(action)?;
            }
        }
        Ok(())
    }

    /// Gives `visit` the actions after the last fold, the newest first, until it has had enough.
    pub fn visit_recent_actions_backwards(
        &self,
        mut visit: impl FnMut(NumberedAction<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        let Some(journal) = self.journal() else {
            return Ok(());
        };
        let mut lines = LinesBack::new(journal.snapshot, self.recent_start());
        while let Some(line) = lines.next()? {
            let text = journal::line_text(&line);
            if let Some(JournalRecord::Action(action)) = journal.dialect.parse(&text)
                && visit(action).is_break()
            {
                break;
            }
        }
        Ok(())
    }

    fn journal(&self) -> Option<Journal<'_>> {
        let snapshot = self.journal_file.as_ref()?;
        Some(self.job.journal(snapshot))
    }

    /// The offset at which the actions after the last fold begin.
    fn recent_start(&self) -> u64 {
        self.state.folds.last().map_or(0, |fold| fold.end)
    }
}
