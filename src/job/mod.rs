//! Jobs: the user's instructions (PINNED.md) and what was done about them (JOURNAL.md).
//!
//! Both files are append-only. Locks are taken in one order: pins, journal, shard.
//!
//! Only this folder knows the files' formats. Others read a job through a [`JobView`].

mod action;
mod browse;
mod catalog;
mod checkpoint;
mod draft;
mod escape;
mod expiry;
mod fold;
mod folded_list;
mod journal;
mod journaling;
mod lists;
mod lost_pins;
mod name;
mod pin;
mod pin_file;
mod pin_status;
mod pinning;
mod progress;
mod questions;
mod recent;
mod recovery;
mod renumbering;
mod rewound;
mod session;
mod session_id;
mod session_store;
mod statement;
#[cfg(test)]
mod strategies;
mod title;
mod todos;
mod tracking;
mod used_shards;
mod view;
mod waiting;
mod workers;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use action::{Action, ListChange, ListOp};
pub use browse::{JobPreview, Step};
pub use catalog::JobSummary;
pub use draft::Draft;
pub use escape::escape_list_item;
pub use fold::Fold;
pub use journal::NumberedAction;
pub use journaling::{Sleep, Slept};
pub use lists::{ListView, bytes_in_list};
pub use name::JobName;
pub use pin::{Origin, Pin};
pub use pin_status::{PinStatus, pins_in_force};
pub use pinning::{NewPin, Pinned};
pub use progress::{Failure, JobCommit, Place, Progress, TurnState};
pub use questions::Questions;
pub use recent::RECENT_JOB_AGE;
pub use recovery::{JobLoss, action_pieces, pin_pieces};
pub use session_id::SessionId;
pub use statement::{Plan, Report};
pub use title::{MAX_PINS_BEFORE_TASK, latest_to_resume};
pub use todos::Todo;
pub use tracking::Exchange;
pub use view::JobView;

use self::journal::{Dialect, Journal, JournalEnd};
use crate::error::Result;
use crate::store::Store;
use crate::store::lock::WriteLock;
use crate::store::snapshot::Snapshot;
use crate::text::safe;
use crate::{git, paths};

/// The list that hooks add edited files to.
pub const FILES_CHANGED: &str = "files changed";

const PINNED: &str = "PINNED.md";
const JOURNAL: &str = "JOURNAL.md";

/// The folder in `.local/` that has a folder for each job.
const JOBS_DIR: &str = "jobs";

/// Where agentjournal, an earlier tool, keeps its jobs. They are continued in place.
const AGENTJOURNAL_DIR: &str = ".agentjournal";

pub struct Job<'a> {
    store: &'a Store,
    name: JobName,
    /// The `.agentjournal` folder, if the job is continued there.
    legacy_root: Option<PathBuf>,
}

impl Store {
    /// The job of that name, which need not exist. One in `.local/` wins over one in
    /// `.agentjournal/`.
    pub fn job(&self, name: JobName) -> Job<'_> {
        let local_job = Job {
            store: self,
            name,
            legacy_root: None,
        };
        if local_job.exists() {
            return local_job;
        }
        self.legacy_job(&local_job.name).unwrap_or(local_job)
    }

    /// The job of that name in the nearest `.agentjournal` folder that has one.
    fn legacy_job(&self, name: &JobName) -> Option<Job<'_>> {
        self.nearest_folders(AGENTJOURNAL_DIR)
            .into_iter()
            .map(|root| Job {
                store: self,
                name: name.clone(),
                legacy_root: Some(root),
            })
            .find(Job::exists)
    }
}

impl Job<'_> {
    pub fn name(&self) -> &JobName {
        &self.name
    }

    pub fn store(&self) -> &Store {
        self.store
    }

    pub fn exists(&self) -> bool {
        holds_job(&self.dir())
    }

    /// The folder of a job in `.agentjournal/` that this one hides.
    pub fn shadowed(&self) -> Option<PathBuf> {
        if self.is_legacy() {
            return None;
        }
        let hidden = self.store.legacy_job(&self.name)?;
        Some(hidden.dir())
    }

    pub fn dir(&self) -> PathBuf {
        match &self.legacy_root {
            Some(root) => root.join(self.relative_dir()),
            None => self.store.local().dir().join(self.relative_dir()),
        }
    }

    /// A command on this job to suggest. It names the job, because some shells have no session id.
    pub fn command(&self, arguments: &str) -> String {
        let name = safe::shell_word(self.name.as_str());
        self.store.command(&format!("{arguments} --job {name}"))
    }

    /// Whether git tracks the pin file, in which case it may have come from anyone.
    pub fn pins_are_tracked(&self) -> bool {
        self.path(PINNED).is_ok_and(|path| git::is_tracked(&path))
    }

    /// The number of the last action.
    pub fn actions(&self) -> Result<u64> {
        Ok(self.journal_end()?.last_action)
    }

    /// Writes the pins and actions that hooks left waiting, as far as the locks are free.
    pub fn catch_up(&self) {
        // Whatever stays waiting is tried again by the next writer, so a failure loses nothing.
        let _ = self.catch_up_on_pins();
        let _ = self.catch_up_on_actions();
    }

    fn is_legacy(&self) -> bool {
        self.legacy_root.is_some()
    }

    /// The job's folder, relative to `.local/` or to `.agentjournal/`.
    fn relative_dir(&self) -> PathBuf {
        let name = self.name.as_str();
        let Some(root) = &self.legacy_root else {
            return Path::new(JOBS_DIR).join(name);
        };
        // A pair of files at the top of `.agentjournal/` serves as the default job.
        if self.name.is_default() && !holds_job(&root.join(name)) {
            return PathBuf::new();
        }
        PathBuf::from(name)
    }

    fn path(&self, file: &str) -> Result<PathBuf> {
        let relative = self.relative_dir().join(file);
        match &self.legacy_root {
            Some(root) => paths::inside(root, &relative),
            None => self.store.local().path(relative),
        }
    }

    fn snapshot(&self, file: &str) -> Result<Option<Snapshot>> {
        self.store.snapshot(&self.path(file)?)
    }

    fn dialect(&self) -> Dialect {
        if self.is_legacy() {
            Dialect::Agentjournal
        } else {
            Dialect::Ours
        }
    }

    fn journal<'s>(&self, snapshot: &'s Snapshot) -> Journal<'s> {
        Journal {
            snapshot,
            dialect: self.dialect(),
        }
    }

    fn journal_end(&self) -> Result<JournalEnd> {
        match self.snapshot(JOURNAL)? {
            Some(snapshot) => self.journal(&snapshot).end(),
            None => Ok(JournalEnd::default()),
        }
    }

    fn lock(&self, file: &str) -> Result<WriteLock> {
        self.lock_within(file, self.store.lock_timeout())
    }

    fn lock_if_free(&self, file: &str) -> Result<WriteLock> {
        self.lock_within(file, Duration::ZERO)
    }

    fn lock_within(&self, file: &str, timeout: Duration) -> Result<WriteLock> {
        let path = self.path(file)?;
        if !self.is_legacy() {
            self.store.local().create()?;
        }
        let lock = self.store.lock_file(&path, timeout)?;
        lock.contents().require_utf8()?;
        self.enter_as_recent(lock.contents());
        Ok(lock)
    }
}

fn holds_job(dir: &Path) -> bool {
    [JOURNAL, PINNED]
        .iter()
        .any(|file| dir.join(file).symlink_metadata().is_ok())
}
