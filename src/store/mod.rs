//! The store: plain files, and the rules that keep them whole under races, kills and full disks.
//!
//! The files are listed here from the bottom up:
//!
//! - `snapshot` is an open file with a length that is safe to read, and `lines` reads one.
//! - `replace` swaps a whole file. `lock` takes locks, and appends under one.
//! - `local` is the store's private folder, and `cache` the disposable files in it.
//! - `safety_copy` has links to the files, where git's commands do not reach them.
//! - [`Store`] ties these to one folder. `locate` finds that folder, and `state` and `queue` keep
//!   small records in it. `keeping` joins its writes to the safety copy, and `losses` compares the
//!   two.

mod broken_worktree;
pub mod cache;
mod command_prefix;
mod durability;
mod keeping;
mod limits;
pub mod lines;
mod local;
mod locate;
pub mod lock;
pub mod losses;
pub mod outside;
mod queue;
mod removals;
pub mod replace;
pub mod safety_copy;
mod separate_git_dir;
pub mod snapshot;
pub mod state;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

pub use limits::{MAX_TEXT_BYTES, check_line, check_size};
pub use local::{FORMAT_VERSION, LOCAL_DIR, Local};
pub use locate::{STORE_DIR, StoreLocation};
pub use queue::Queued;

use self::command_prefix::CommandPrefix;
use self::safety_copy::SafetyCopy;
use self::snapshot::Snapshot;
use crate::error::{ErrorKind, Result};
use crate::git::Repository;
use crate::platform;

pub const DEFAULT_LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// What a command that names no store would find, in the shell that it is suggested for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ShellLookup {
    FindsStore,
    /// The shell stands in another folder, so commands have to name the store.
    MissesStore,
}

/// A store that has been found. It need not exist yet: the first write creates it.
#[derive(Clone, Debug)]
pub struct Store {
    /// The folder of the shards.
    root: PathBuf,
    /// How `root` is spelled in messages.
    label: String,
    command_prefix: CommandPrefix,
    local: Local,
    /// Where the search began, unless the user named the store.
    search_start: Option<PathBuf>,
    repository: Option<Repository>,
    home: Option<PathBuf>,
    /// The user's state folder, which can record that this store could not be written.
    user_dir: Option<PathBuf>,
    lock_wait: LockWait,
    /// Found on first use, because a named store has to look for the repository around it.
    safety_copy: OnceLock<Option<SafetyCopy>>,
}

/// How long to wait for locks.
#[derive(Clone, Copy, Debug)]
enum LockWait {
    /// Each lock is waited for this long.
    Each(Duration),
    /// All waiting ends at this instant. After it, reading goes on without the lock.
    Until(Instant),
}

impl Store {
    /// The store in `root` itself.
    pub fn at(root: PathBuf) -> Result<Self> {
        let local = Local::open(root.clone())?;
        Ok(Self::new(root, local))
    }

    fn new(root: PathBuf, local: Local) -> Self {
        Self {
            label: root.display().to_string(),
            root,
            command_prefix: CommandPrefix::default(),
            local,
            search_start: None,
            repository: None,
            home: None,
            user_dir: None,
            lock_wait: LockWait::Each(DEFAULT_LOCK_TIMEOUT),
            safety_copy: OnceLock::new(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// How the folder of the shards is spelled in messages.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// How a file is spelled in messages: below [`Self::label`] if it lies there.
    pub fn label_of(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(relative) => format!("{}/{}", self.label, platform::slashed(relative)),
            Err(_) => path.display().to_string(),
        }
    }

    pub fn local(&self) -> &Local {
        &self.local
    }

    pub fn repository(&self) -> Option<&Repository> {
        self.repository.as_ref()
    }

    /// A cache must not start a store in a folder that is no repository, unless the user chose it.
    pub fn may_hold_caches(&self) -> bool {
        self.repository.is_some() || !self.is_found() || self.root.exists()
    }

    pub fn with_lock_timeout(mut self, lock_timeout: Duration) -> Self {
        self.lock_wait = LockWait::Each(lock_timeout);
        self
    }

    /// Bounds all waiting together, for a hook must not hold up the agent however many locks stick.
    pub fn with_deadline(mut self, deadline: Instant) -> Self {
        self.lock_wait = LockWait::Until(deadline);
        self
    }

    /// How long the next lock may be waited for.
    pub fn lock_timeout(&self) -> Duration {
        match self.lock_wait {
            LockWait::Each(timeout) => timeout,
            LockWait::Until(deadline) => deadline.saturating_duration_since(Instant::now()),
        }
    }

    /// Opens a text file of the store for reading, or returns `None` if there is none.
    pub fn snapshot(&self, path: &Path) -> Result<Option<Snapshot>> {
        self.snapshot_inspecting(path, &mut |_| {})
    }

    /// Like [`Self::snapshot`]. `inspect` sees the file under its lock, if that could be had.
    pub fn snapshot_inspecting(
        &self,
        path: &Path,
        inspect: &mut dyn FnMut(&Snapshot),
    ) -> Result<Option<Snapshot>> {
        let has_deadline = matches!(self.lock_wait, LockWait::Until(_));
        let snapshot = match lock::snapshot_inspecting(path, self.lock_timeout(), inspect) {
            Ok(snapshot) => snapshot,
            // A hook is better served by a file whose last line may be torn than by none.
            Err(error) if has_deadline && error.kind() == ErrorKind::Busy => {
                Snapshot::unlocked(path)?
            }
            Err(error) => return Err(error),
        };
        if let Some(snapshot) = &snapshot {
            snapshot.require_utf8()?;
        }
        Ok(snapshot)
    }

    /// Removes what a killed rewrite of `target` left behind.
    pub fn remove_leftover_of(&self, target: &Path) -> Result<()> {
        // The lock makes sure that the rewrite is not still running.
        let lock = self.lock_file(target, self.lock_timeout())?;
        lock.remove_leftover();
        Ok(())
    }

    /// Spells suggested commands for a shell that runs ctxlog as `program`.
    pub fn with_command_prefix(mut self, program: &str, lookup: ShellLookup) -> Self {
        self.command_prefix.set_program(program);
        if lookup == ShellLookup::MissesStore {
            self.command_prefix.name_dir(self.local.store_dir());
        }
        self
    }

    /// A command line to suggest to the user, which reaches this store from where we were started.
    pub fn command(&self, arguments: &str) -> String {
        self.command_prefix.command(arguments)
    }
}
