//! A job's pins and actions, as the safety copy counts them and brings them back.
//!
//! A job that was written to after its loss began again at number 1. So pins and actions are known
//! by their text, and a merged job is numbered anew.

use std::path::{Path, PathBuf};

use super::action::NumberedLine;
use super::fold::FoldLine;
use super::journal::{Dialect, line_text};
use super::name::JobName;
use super::pin_file::PinFile;
use super::renumbering::{ActionNumbers, write_journal, write_pins};
use super::session_id::SessionId;
use super::{JOBS_DIR, JOURNAL, Job, PINNED, holds_job};
use crate::error::Result;
use crate::store::Store;
use crate::store::lines::Lines;
use crate::store::losses::{self, Piece, Purpose, Restoration, Scope, copy_whole};
use crate::store::safety_copy::KeptFile;
use crate::store::snapshot::Snapshot;
use crate::text;
use crate::text::time::Timestamp;

/// How much of a job is lost, or was brought back. A fold counts as an action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobLoss {
    pub pins: u64,
    pub actions: u64,
}

impl JobLoss {
    /// Such as `2 pins and 1 action`, or `None` if it is nothing.
    pub fn describe(self) -> Option<String> {
        let pins = text::count(self.pins, "pin");
        let actions = text::count(self.actions, "action");
        match (self.pins, self.actions) {
            (0, 0) => None,
            (_, 0) => Some(pins),
            (0, _) => Some(actions),
            _ => Some(format!("{pins} and {actions}")),
        }
    }
}

/// The pins of one version of PINNED.md.
pub fn pin_pieces(file: &Snapshot) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    for pin in PinFile::scan(file)?.pins {
        let identity = format!("{} {}", pin.origin, pin.read_text(Some(file))?);
        pieces.push(Piece {
            hash: text::fast_hash(identity),
            span: pin.span().unwrap_or_default(),
            time: None,
        });
    }
    Ok(pieces)
}

/// The actions and folds of one version of JOURNAL.md.
pub fn action_pieces(file: &Snapshot) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut lines = Lines::new(file);
    while let Some((_, line)) = lines.next()? {
        let text = line_text(&line);
        if Dialect::Ours.parse(&text).is_some() {
            pieces.push(Piece {
                hash: text::fast_hash(without_number(&text)),
                span: line.span,
                time: None,
            });
        }
    }
    Ok(pieces)
}

fn without_number(line: &str) -> &str {
    if let Some(fold) = FoldLine::parse(line) {
        return fold.body;
    }
    match NumberedLine::parse(line) {
        Some(numbered) => numbered.text,
        None => line,
    }
}

/// The two files of a job in the safety copy.
struct KeptJob {
    pins: KeptFile,
    journal: KeptFile,
}

impl Job<'_> {
    /// What a command on the job should warn of.
    pub fn loss_to_tell(&self, purpose: Purpose, now: Timestamp) -> JobLoss {
        let store = self.store;
        let dir = self.dir();
        // The pins go first here too, which is how a merge knows the journal that they belong to.
        JobLoss {
            pins: store.loss_to_tell(&dir.join(PINNED), pin_pieces, purpose, now),
            actions: store.loss_to_tell(&dir.join(JOURNAL), action_pieces, purpose, now),
        }
    }
}

impl Store {
    fn kept_job(&self, dir: &Path) -> Option<KeptJob> {
        Some(KeptJob {
            pins: self.kept_file(&dir.join(PINNED))?,
            journal: self.kept_file(&dir.join(JOURNAL))?,
        })
    }

    /// The names of the jobs that only the safety copy has.
    pub fn lost_jobs(&self) -> Result<Vec<JobName>> {
        let Some(copy) = self.safety_copy() else {
            return Ok(Vec::new());
        };
        // A copy that we may not read is another user's.
        let names = copy.names_only_in_copy(&self.local().path(JOBS_DIR)?);
        let mut lost = Vec::new();
        for name in names.unwrap_or_default() {
            if let Ok(name) = name.parse()
                && self.is_lost_job(&name)
            {
                lost.push(name);
            }
        }
        Ok(lost)
    }

    /// Whether the store has neither file of a job, and the safety copy has one.
    pub fn is_lost_job(&self, name: &JobName) -> bool {
        let dir = self.local_job_dir(name);
        !holds_job(&dir)
            && self
                .kept_job(&dir)
                .is_some_and(|job| job.pins.is_only_in_copy() || job.journal.is_only_in_copy())
    }

    /// Removes the lost jobs that were last written by `cutoff`, as they would have been pruned.
    pub fn prune_lost_jobs(&self, cutoff: Timestamp) -> Result<()> {
        for name in self.lost_jobs()? {
            if let Some(job) = self.kept_job(&self.local_job_dir(&name))
                && job.pins.last_written()?.max(job.journal.last_written()?) <= Some(cutoff)
            {
                self.remove_local(Path::new(JOBS_DIR).join(name.as_str()))?;
            }
        }
        Ok(())
    }

    fn local_job_dir(&self, name: &JobName) -> PathBuf {
        self.local().dir().join(JOBS_DIR).join(name.as_str())
    }

    /// Brings back what says which job a running session works on.
    pub fn restore_session(&self, id: &SessionId) -> Result<()> {
        self.state_path(id.binding_file())?;
        self.state_path(id.state_file())?;
        Ok(())
    }

    /// Brings back the job of a running session, if its files were removed.
    ///
    /// This is done unasked, because the user's instructions still hold in that session.
    pub fn restore_running_job(&self, name: &JobName) -> Result<()> {
        let dir = self.local_job_dir(name);
        let Some(job) = self.kept_job(&dir) else {
            return Ok(());
        };
        if losses::may_have_been_removed(&job.pins)? || losses::may_have_been_removed(&job.journal)?
        {
            self.recover_job(&dir, Scope::RemovedFiles)?;
            self.put_back_state_below(&self.job(name.clone()).waiting_dir()?)?;
        }
        Ok(())
    }

    /// Merges the lost pins and actions back into the job in `dir`.
    pub fn recover_job(&self, dir: &Path, scope: Scope) -> Result<JobLoss> {
        let Some(job) = self.kept_job(dir) else {
            return Ok(JobLoss::default());
        };
        self.put_back_state_below(dir)?;
        let pins_lock = self.lock_for_recovery(&job.pins)?;
        let journal_lock = self.lock_for_recovery(&job.journal)?;
        let pins = self.compare(&job.pins, Some(pins_lock.contents()), pin_pieces, scope)?;
        let journal_file = Some(journal_lock.contents());
        let journal = self.compare(&job.journal, journal_file, action_pieces, scope)?;
        let loss = JobLoss {
            pins: pins.lost_count(),
            actions: journal.lost_count(),
        };

        let numbers = ActionNumbers::of(&journal)?;
        let mut new_pins = None;
        if loss.pins > 0 || (loss.actions > 0 && pins_lock.contents().len() > 0) {
            new_pins = Some(Restoration::prepare(
                &pins_lock,
                &pins,
                |replacement| match pins.only_lost_file() {
                    Some(version) if numbers.are_unchanged() => copy_whole(version, replacement),
                    _ => write_pins(&pins, &numbers, replacement),
                },
            )?);
        } else {
            pins.tidy()?;
        }
        let mut new_journal = None;
        if loss.actions > 0 {
            new_journal = Some(Restoration::prepare(
                &journal_lock,
                &journal,
                |replacement| match journal.only_lost_file() {
                    Some(version) => copy_whole(version, replacement),
                    None => write_journal(&journal, &numbers, replacement),
                },
            )?);
        } else {
            journal.tidy()?;
        }
        drop(pins);
        drop(journal);

        // The pins go first, since their numbers cannot be worked out once the journal is merged.
        if let Some(restoration) = new_pins {
            restoration.commit(pins_lock)?;
        }
        if let Some(restoration) = new_journal {
            restoration.commit(journal_lock)?;
        }
        // A pin that was too long points to a file beside it.
        self.put_back_state_below(dir)?;
        Ok(loss)
    }
}
