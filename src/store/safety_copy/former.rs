//! The former versions of one kept file, and what is recorded about them.
//!
//! Their folder exists only after something else than ctxlog has put a file at the path or taken
//! one away. It holds:
//!
//! - each version, named by the nanosecond at which it was found to be gone;
//! - `start`, the [`Start`] of the present file, and `VERSION.start` for that of a former one;
//! - `verdict`, the outcome of the last comparison;
//! - `spare`, which [`super::spare`] explains.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{FORMER_DIR, Role, spare};
use crate::error::{Error, Result};
use crate::paths;
use crate::platform::FileId;
use crate::store::durability::Durability;
use crate::store::replace;
use crate::store::snapshot::Snapshot;
use crate::text::json;
use crate::text::time::{self, Timestamp};

/// For how many days a version is kept once it has been found to be gone.
pub const EXPIRY_DAYS: u64 = 30;

const START: &str = "start";
const VERDICT: &str = "verdict";

/// An empty folder can be removed between its creation and the rename into it.
const MOVE_ATTEMPTS: usize = 8;

/// Where a file stood when ctxlog first saw it.
///
/// What is written after that is new, even if it reads like a line of an earlier version.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Start {
    file: FileId,
    pub len: u64,
    pub time: Timestamp,
}

/// What the last comparison with the store found. It spares the next command another one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    /// The name of the newest version that was compared. A newer one outdates the verdict.
    newest: String,
    pub is_loss: bool,
}

/// A file that has lost its path in the store.
#[derive(Clone, Debug)]
pub struct FormerVersion {
    pub path: PathBuf,
    /// When it was found to be gone.
    pub retired: SystemTime,
    pub kind: VersionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionKind {
    Retired,
    /// Its lines were written after all others of the same second.
    Spare,
    /// It still has the current link, which could not be moved aside.
    NotYetRetired,
}

impl FormerVersion {
    fn at(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let nanoseconds = name.trim_end_matches(spare::VERSION_SUFFIX).parse().ok()?;
        let kind = if name.ends_with(spare::VERSION_SUFFIX) {
            VersionKind::Spare
        } else {
            VersionKind::Retired
        };
        Some(Self {
            retired: SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds),
            kind,
            path,
        })
    }

    /// The file behind a link that could not be moved aside, because the copy is read-only.
    pub fn not_yet_retired(link: &Path) -> Self {
        Self {
            path: link.to_owned(),
            retired: SystemTime::now(),
            kind: VersionKind::NotYetRetired,
        }
    }

    fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    pub fn is_expired(&self, now: Timestamp) -> bool {
        Timestamp::from(self.retired).plus(time::days(EXPIRY_DAYS)) <= now
    }

    pub fn start(&self, file: &Snapshot) -> Option<Start> {
        read_start(&self.path.with_extension(START), file.id())
    }

    /// Call this before the version is rewritten, after which its start would be no line's.
    pub fn forget_start(&self) -> Result<()> {
        paths::remove_all(&self.path.with_extension(START))
    }

    pub fn remove(&self) -> Result<()> {
        // A writer may have given that name to another file by now.
        if self.kind == VersionKind::NotYetRetired {
            return Ok(());
        }
        paths::remove_all(&self.path)?;
        self.forget_start()
    }
}

#[derive(Clone, Debug)]
pub struct FormerVersions {
    dir: PathBuf,
}

impl FormerVersions {
    pub(super) fn new(dir: PathBuf) -> Self {
        Self { dir }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The versions, the oldest first.
    pub fn list(&self) -> Result<Vec<FormerVersion>> {
        let mut versions: Vec<FormerVersion> = paths::entries(&self.dir)?
            .iter()
            .filter_map(|entry| FormerVersion::at(entry.path()))
            .collect();
        versions.sort_by_key(|version| version.retired);
        Ok(versions)
    }

    /// Makes the file behind `link` the newest version.
    pub(super) fn take_in(&self, link: &Path) -> Result<()> {
        self.close_spare(link)?;
        if let Some(version) = self.move_in(link, "")? {
            // Most files have no start on record.
            let _ = fs::rename(self.dir.join(START), version.with_extension(START));
        }
        Ok(())
    }

    /// Renames `file` to a new version's name. Returns `None` if another process was quicker.
    pub(super) fn move_in(&self, file: &Path, suffix: &str) -> Result<Option<PathBuf>> {
        for _ in 0..MOVE_ATTEMPTS {
            // The name orders the versions, and needs a finer clock than the one that is passed in.
            let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            let version = self.dir.join(format!("{}{suffix}", since_epoch.as_nanos()));
            paths::create_folder(&self.dir)?;
            match fs::rename(file, &version) {
                Ok(()) => return Ok(Some(version)),
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    return Err(Error::io("move", file, cause));
                }
                Err(_) if !file.exists() => return Ok(None),
                Err(_) => {}
            }
        }
        Err(Error::io("move", file, ErrorKind::NotFound.into()))
    }

    /// Records where a file stands that has just been linked, if that can come to matter.
    pub(super) fn record_start(&self, file: &Snapshot, role: Role, is_ours: bool) -> Result<()> {
        let needs_spare = role == Role::Shard && !is_ours && spare::may_be_unfinished(file);
        if !needs_spare && !self.dir.exists() {
            return Ok(());
        }
        let start = Start {
            file: file.id(),
            len: file.len(),
            time: SystemTime::now().into(),
        };
        self.write(START, &start)?;
        if needs_spare {
            self.open_spare()?;
        }
        Ok(())
    }

    pub fn is_writable(&self) -> bool {
        tempfile::tempfile_in(&self.dir).is_ok()
    }

    /// The start of the file that is in the store now.
    pub fn start(&self, file: &Snapshot) -> Option<Start> {
        read_start(&self.dir.join(START), file.id())
    }

    /// From now on, any line of the file behind `link` may be a copy of a former version's.
    pub fn forget_start(&self, link: &Path) -> Result<()> {
        if !self.dir.exists() {
            return Ok(());
        }
        self.close_spare(link)?;
        self.remove_start()?;
        self.remove_if_unused()
    }

    pub(super) fn remove_start(&self) -> Result<()> {
        paths::remove_all(&self.dir.join(START))
    }

    /// The verdict on these versions, if they have been compared with the store.
    pub fn verdict(&self, versions: &[FormerVersion]) -> Option<Verdict> {
        let newest = versions.last()?.name();
        let verdict: Verdict = read_json(&self.dir.join(VERDICT))?;
        (verdict.newest == newest).then_some(verdict)
    }

    pub fn record_verdict(&self, newest: &FormerVersion, is_loss: bool) -> Result<()> {
        let verdict = Verdict {
            newest: newest.name(),
            is_loss,
        };
        self.write(VERDICT, &verdict)
    }

    /// Removes the expired versions, and returns the others.
    pub fn expire(&self, now: Timestamp) -> Result<Vec<FormerVersion>> {
        let mut kept = Vec::new();
        for version in self.list()? {
            if version.is_expired(now) {
                version.remove()?;
            } else {
                kept.push(version);
            }
        }
        if kept.is_empty() {
            self.remove_if_unused()?;
        }
        Ok(kept)
    }

    /// Removes the folder once it has no version left, so that commands take their quick way again.
    pub fn remove_if_unused(&self) -> Result<()> {
        if self.has_spare() || !self.list()?.is_empty() {
            return Ok(());
        }
        self.remove_start()?;
        paths::remove_all(&self.dir.join(VERDICT))?;
        // Only an empty folder can be removed like this, so a version that has just arrived stays.
        for dir in self.dir.ancestors() {
            if dir.ends_with(FORMER_DIR) || fs::remove_dir(dir).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let bytes = json::lines([value]);
        replace::write(&self.dir.join(name), &bytes, Durability::Cached)
    }
}

/// A start holds only for the very file that it was recorded for.
fn read_start(record: &Path, file: FileId) -> Option<Start> {
    let start: Start = read_json(record)?;
    (start.file == file).then_some(start)
}

/// A record that is missing or damaged only makes the next comparison more careful.
fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
