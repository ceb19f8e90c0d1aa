//! The store: plain files, and the rules that keep them whole under races, kills and full disks.

pub mod cache;
pub mod lines;
mod local;
mod locate;
pub mod lock;
pub mod replace;
pub mod snapshot;
pub mod state;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use local::{FORMAT_VERSION, LOCAL_DIR, Local};
pub use locate::{STORE_DIR, StoreLocation};

use self::snapshot::Snapshot;
use crate::env::Env;
use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::text::safe;

pub const DEFAULT_LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// The longest message, note or pin.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// Refuses a text past [`MAX_TEXT_BYTES`]. `what` is its name in the error.
pub fn check_size(what: &str, bytes: usize) -> Result<()> {
    if bytes <= MAX_TEXT_BYTES {
        return Ok(());
    }
    Err(Error::new(format!(
        "the {what} is longer than the limit of 1 MiB ({MAX_TEXT_BYTES} bytes)"
    ))
    .with_hint("nothing was written; save the text in a file and record its path"))
}

/// Refuses a line that we could not read back.
pub fn check_line(line: &[u8]) -> Result<()> {
    if line.len() + 2 <= lines::MAX_LINE_BYTES {
        return Ok(());
    }
    Err(
        Error::new("the line would be longer than the limit of 7 MiB")
            .with_hint("nothing was written; record less at once"),
    )
}

/// A store that has been found. It need not exist yet: the first write creates it.
#[derive(Clone, Debug)]
pub struct Store {
    /// The folder of the shards.
    root: PathBuf,
    /// How `root` is spelled in messages.
    label: String,
    /// The first word of a suggested command.
    program: String,
    /// The flags with which a suggested command reaches this store; empty, or starting with a space.
    flags: String,
    local: Local,
    /// Where the search began, unless the user named the store.
    start: Option<PathBuf>,
    repository: Option<Repository>,
    home: Option<PathBuf>,
    patience: LockWait,
}

/// How a server finds the store anew for each request, as it may come into being meanwhile.
pub type Locate = Box<dyn Fn(&Env) -> Result<Store> + Send + Sync>;

/// How long to wait for locks.
#[derive(Clone, Copy, Debug)]
enum LockWait {
    /// This long for each.
    Each(Duration),
    /// Until then for all together. After that, reading goes on without the lock.
    Until(Instant),
}

impl Store {
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// How the folder of the shards is spelled in messages.
    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn local(&self) -> &Local {
        &self.local
    }

    pub fn with_lock_timeout(self, lock_timeout: Duration) -> Self {
        Self {
            patience: LockWait::Each(lock_timeout),
            ..self
        }
    }

    /// For a hook, which must not hold up the agent however many locks are stuck.
    pub fn with_deadline(self, deadline: Instant) -> Self {
        Self {
            patience: LockWait::Until(deadline),
            ..self
        }
    }

    pub fn lock_timeout(&self) -> Duration {
        match self.patience {
            LockWait::Each(timeout) => timeout,
            LockWait::Until(deadline) => deadline.saturating_duration_since(Instant::now()),
        }
    }

    /// Opens a text file of the store for reading, or returns `None` if there is none.
    pub fn snapshot(&self, path: &Path) -> Result<Option<Snapshot>> {
        let snapshot = match (lock::snapshot(path, self.lock_timeout()), self.patience) {
            (Err(error), LockWait::Until(_)) if error.kind() == ErrorKind::Busy => {
                Snapshot::unlocked(path)?
            }
            (other, _) => other?,
        };
        snapshot.as_ref().map(Snapshot::require_utf8).transpose()?;
        Ok(snapshot)
    }

    pub fn repository(&self) -> Option<&Repository> {
        self.repository.as_ref()
    }

    /// Spells suggested commands for a shell that has `program` as ctxlog, and that may stand anywhere if `name_dir`.
    pub fn with_command_prefix(self, program: &str, name_dir: bool) -> Self {
        let dir = self.local.store_dir().to_string_lossy();
        let flags = if name_dir {
            format!(" --dir {}", safe::shell_word(&dir))
        } else {
            self.flags.clone()
        };
        Self {
            program: safe::shell_word(program).into_owned(),
            flags,
            ..self
        }
    }

    /// Removes what a killed rewrite of `target` left. The lock makes sure that no live one is writing it.
    pub fn remove_leftover_of(&self, target: &Path) -> Result<()> {
        replace::remove_leftover(&lock::WriteLock::create(target, self.lock_timeout())?);
        Ok(())
    }

    /// A command line to suggest to the user, which reaches this store from where we were started.
    pub fn command(&self, arguments: &str) -> String {
        format!("{} {arguments}{}", self.program, self.flags)
    }
}
