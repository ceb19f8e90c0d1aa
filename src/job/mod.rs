//! Jobs: the user's instructions (PINNED.md) and what was done about them (JOURNAL.md).
//!
//! Both files are append-only. Locks are taken in one order: pins, journal, shard.

mod action;
mod browse;
mod catalog;
mod checkpoint;
pub mod escape;
mod fold;
pub mod journal;
pub mod lists;
mod name;
pub mod pin;
pub mod pin_file;
mod session;
mod waiting;
mod workers;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use action::{Action, ListChange, ListOp};
pub use browse::{JobPreview, Step};
pub use fold::Fold;
pub use lists::ListView;
pub use name::JobName;
pub use pin::Origin;
pub use session::SessionId;

use self::fold::FoldedList;
use self::journal::{Dialect, End, Journal, State};
use self::pin::{Heading, Pin};
use crate::error::{Error, Result};
use crate::paths;
use crate::shard::{Shard, ShardFold};
use crate::store::lock::{Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::store::{Store, check_line, check_size};
use crate::text::time::Timestamp;
use crate::text::{self, safe};

pub const PINNED: &str = "PINNED.md";
pub const JOURNAL: &str = "JOURNAL.md";
const AGENTJOURNAL_DIR: &str = ".agentjournal";

/// A list's name is repeated in every fold.
const MAX_LIST_NAME_BYTES: usize = 200;

pub struct Job<'a> {
    store: &'a Store,
    name: JobName,
    /// The `.agentjournal` folder, if the job is continued there.
    legacy_root: Option<PathBuf>,
}

pub struct NewPin<'a> {
    pub text: &'a str,
    pub origin: Origin,
    pub replaces: Option<u64>,
    pub time: Timestamp,
}

/// What `pin` did.
pub struct Pinned {
    pub n: u64,
    pub after: u64,
    /// The user's pin that this one claims to replace, and cannot.
    pub outranked_by: Option<u64>,
    /// All the job's pins, with this one last.
    pub all: Vec<Pin>,
}

pub struct Sleep<'a> {
    pub summary: Option<&'a str>,
    pub next: Option<&'a str>,
    /// A shard to fold too, and the agent that signs its fold entry.
    pub shard: Option<(&'a Shard<'a>, &'a str)>,
    pub now: Timestamp,
}

/// What `sleep` did.
pub struct Slept {
    pub folded: u64,
    /// Each list and its length.
    pub lists: Vec<(String, u64)>,
}

impl Store {
    /// The job of that name, which need not exist. One in `.local/` wins over one in `.agentjournal/`.
    pub fn job(&self, name: JobName) -> Job<'_> {
        let ours = Job {
            store: self,
            name,
            legacy_root: None,
        };
        if ours.exists() {
            ours
        } else {
            self.legacy_jobs(&ours.name).next().unwrap_or(ours)
        }
    }

    fn legacy_jobs(&self, name: &JobName) -> impl Iterator<Item = Job<'_>> + use<'_> {
        let name = name.clone();
        let job = move |root| Job {
            store: self,
            name: name.clone(),
            legacy_root: Some(root),
        };
        self.nearest_folders(AGENTJOURNAL_DIR)
            .into_iter()
            .map(job)
            .filter(Job::exists)
    }
}

fn holds_job(dir: &Path) -> bool {
    [JOURNAL, PINNED]
        .iter()
        .any(|file| dir.join(file).symlink_metadata().is_ok())
}

impl Job<'_> {
    pub fn name(&self) -> &JobName {
        &self.name
    }

    pub fn exists(&self) -> bool {
        holds_job(&self.dir())
    }

    /// The folder of a job in `.agentjournal/` that this one hides.
    pub fn shadowed(&self) -> Option<PathBuf> {
        self.legacy_root
            .is_none()
            .then(|| self.store.legacy_jobs(&self.name).next())?
            .map(|job| job.dir())
    }

    pub fn dir(&self) -> PathBuf {
        self.legacy_root
            .clone()
            .unwrap_or_else(|| self.store.local().dir())
            .join(self.relative_dir())
    }

    /// A command on this job to suggest. It names the job, because some shells have no session id.
    pub fn command(&self, arguments: &str) -> String {
        self.store.command(&format!(
            "{arguments} --job {}",
            safe::shell_word(self.name.as_str())
        ))
    }

    pub fn pin(&self, pin: &NewPin<'_>) -> Result<Pinned> {
        check_size("pin", pin.text.len())?;
        let no_such_pin = |n| {
            Error::new(format!("job {} has no pin {n} to replace", self.name))
                .with_hint(format!("`{}` prints its pins", self.command("wake --pins")))
        };
        if let Some(n) = pin.replaces.filter(|_| !self.exists()) {
            return Err(no_such_pin(n));
        }
        let mut lock = self.lock(PINNED)?;
        let mut file = self.write_waiting_pins(&mut lock)?;
        let find = |n| {
            file.pins
                .iter()
                .find(|old| old.n == n)
                .ok_or_else(|| no_such_pin(n))
        };
        let outranked_by = pin
            .replaces
            .map(find)
            .transpose()?
            .filter(|old| old.origin > pin.origin)
            .map(|old| old.n);
        let End {
            actions: after,
            folds: past_folds,
        } = self.end()?;
        let n = file.next_number();
        let heading = Heading {
            n,
            after: Some(after),
            origin: Some(pin.origin),
            replaces: pin.replaces,
            past_folds,
        };
        lock.append(
            (file.closing() + &heading.block(pin.text, pin.time)).as_bytes(),
            Durability::Synced,
        )?;
        file.pins
            .push(Pin::new(heading, 0..pin.text.len() as u64, false));
        Ok(Pinned {
            n,
            after,
            outranked_by,
            all: file.pins,
        })
    }

    /// Adds an action and returns its number.
    pub fn add_action(&self, action: &Action<'_>, durability: Durability) -> Result<u64> {
        check_size(
            "note",
            action.text.len()
                + action
                    .changes
                    .iter()
                    .map(|change| change.item.len())
                    .sum::<usize>(),
        )?;
        if action
            .changes
            .iter()
            .any(|change| change.list.len() > MAX_LIST_NAME_BYTES)
        {
            return Err(Error::new(format!(
                "a list's name is longer than the limit of {MAX_LIST_NAME_BYTES} bytes"
            ))
            .with_hint("nothing was written; the name comes before the first = of LIST=ITEM"));
        }
        let mut lock = self.lock(JOURNAL)?;
        self.write_waiting_actions(&mut lock)?;
        self.append_action(&mut lock, action, durability)
    }

    fn append_action(
        &self,
        lock: &mut WriteLock,
        action: &Action<'_>,
        durability: Durability,
    ) -> Result<u64> {
        let number = self.journal(lock.contents()).end()?.actions + 1;
        let line = self.dialect().encode(number, action);
        check_line(line.as_bytes())?;
        lock.append_line(line.as_bytes(), durability)?;
        Ok(number)
    }

    /// Appends a fold, whose counts and lists come from replaying the whole journal.
    pub fn sleep(&self, sleep: &Sleep<'_>) -> Result<Slept> {
        check_size(
            "summary with the next step",
            [sleep.summary, sleep.next]
                .iter()
                .flatten()
                .map(|text| text.len())
                .sum(),
        )?;
        let mut lock = self.lock(JOURNAL)?;
        self.write_waiting_actions(&mut lock)?;
        let journal = self.journal(lock.contents());
        let (state, after) = (journal.replay(State::default())?, journal.end()?.actions);
        let folded = after.saturating_sub(state.folds.last().map_or(0, |fold| fold.after));
        let fold = Fold {
            after,
            summary: sleep
                .summary
                .map_or_else(|| text::count(folded, "action"), str::to_owned),
            lists: FoldedList::of(&state.lists.all()),
            next: sleep.next.map(str::to_owned),
        };
        let (line, before) = (fold.encode(), lock.contents().len());
        check_line(line.as_bytes())?;
        lock.append_line(line.as_bytes(), Durability::Synced)?;
        if let Some((shard, agent)) = sleep.shard {
            let entry = ShardFold {
                job: self.name.as_str(),
                agent,
                summary: &fold.summary,
                next: sleep.next,
                now: sleep.now,
            };
            shard
                .append_fold(&entry)
                .inspect_err(|_| lock.roll_back(before))?;
        }
        // The fold is kept, so a cache that cannot be written is no failure.
        let _ = self
            .journal(lock.contents())
            .replay(state)
            .and_then(|state| self.save_checkpoint(lock.contents(), state));
        Ok(Slept {
            folded,
            lists: fold
                .lists
                .into_iter()
                .map(|list| (list.name, list.count))
                .collect(),
        })
    }

    /// Whether git tracks the pin file, in which case it may have come from anyone.
    pub fn pins_are_tracked(&self) -> bool {
        self.path(PINNED)
            .is_ok_and(|path| crate::git::is_tracked(&path))
    }

    fn relative_dir(&self) -> PathBuf {
        match self.legacy_root {
            None => Path::new("jobs").join(self.name.as_str()),
            Some(ref root)
                if self.name.is_default() && !holds_job(&root.join(self.name.as_str())) =>
            {
                PathBuf::new()
            }
            Some(_) => self.name.as_str().into(),
        }
    }

    fn path(&self, file: &str) -> Result<PathBuf> {
        let relative = self.relative_dir().join(file);
        match &self.legacy_root {
            Some(root) => paths::inside(root, &relative),
            None => self.store.local().path(relative),
        }
    }

    fn dialect(&self) -> Dialect {
        if self.legacy_root.is_some() {
            Dialect::Agentjournal
        } else {
            Dialect::Ours
        }
    }

    pub fn journal<'s>(&self, snapshot: &'s Snapshot) -> Journal<'s> {
        Journal {
            snapshot,
            dialect: self.dialect(),
        }
    }

    /// The number of the last action.
    pub fn actions(&self) -> Result<u64> {
        Ok(self.end()?.actions)
    }

    fn end(&self) -> Result<End> {
        self.snapshot(JOURNAL)?
            .map_or(Ok(End::default()), |snapshot| self.journal(&snapshot).end())
    }

    fn lock(&self, file: &str) -> Result<WriteLock> {
        self.lock_within(file, self.store.lock_timeout())
    }

    fn lock_at_once(&self, file: &str) -> Result<WriteLock> {
        self.lock_within(file, Duration::ZERO)
    }

    fn lock_within(&self, file: &str, timeout: Duration) -> Result<WriteLock> {
        let path = self.path(file)?;
        if self.legacy_root.is_none() {
            self.store.local().create()?;
        }
        let lock = WriteLock::create(&path, timeout)?;
        lock.contents().require_utf8()?;
        Ok(lock)
    }

    pub fn snapshot(&self, file: &str) -> Result<Option<Snapshot>> {
        self.store.snapshot(&self.path(file)?)
    }
}
