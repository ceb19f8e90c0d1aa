//! The spare: a real copy of what is appended to a shard that git may still be writing.
//!
//! A checkout creates a file and then fills it, with no lock that we could wait for. An entry that
//! is appended in between is overwritten, and a hard link shares that fate. So for a few seconds
//! after a fresh file has turned up, appends go to the spare as well. If the shard then still has
//! the spare's bytes, the spare is dropped. If not, it becomes a former version like any other.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::former::FormerVersions;
use crate::error::{IoContext, Result};
use crate::paths;
use crate::platform;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;

/// Git fills a file in microseconds. This also covers a machine that is too busy to let it run.
const WRITING_TIME: Duration = Duration::from_secs(10);

const SPARE: &str = "spare";

/// Ends the name of a former version that was a spare.
pub const VERSION_SUFFIX: &str = "-spare";

/// Whether the program that made this file may not have finished it.
pub fn may_be_unfinished(file: &Snapshot) -> bool {
    let Ok(modified) = file.metadata().modified() else {
        return true;
    };
    modified.elapsed().unwrap_or_default() < WRITING_TIME
}

impl FormerVersions {
    fn spare_path(&self) -> PathBuf {
        self.dir().join(SPARE)
    }

    pub fn has_spare(&self) -> bool {
        self.spare_path().exists()
    }

    pub(super) fn open_spare(&self) -> Result<()> {
        let path = self.spare_path();
        platform::create_private_file(&path).context("create", &path)
    }

    /// Adds bytes that were just appended to `file` to its spare, if it has one.
    pub fn add_to_spare(&self, file: &Snapshot, bytes: &[u8]) -> Result<()> {
        let path = self.spare_path();
        let opened = platform::plain_file_options().append(true).open(&path);
        let Some(mut spare) = opened.optional("open", &path)? else {
            return Ok(());
        };
        spare.write_all(bytes).context("write", &path)?;
        if self.is_finished(file) {
            self.close_spare(file.path())?;
        }
        Ok(())
    }

    /// Closes the spare of the locked `file` if it has done its work, one way or the other.
    pub fn review_spare(&self, file: &Snapshot) -> Result<()> {
        let Some(spare) = Snapshot::unlocked(&self.spare_path())? else {
            return Ok(());
        };
        if self.is_finished(file) || !self.has_bytes_of(&spare, file.path())? {
            self.close_spare(file.path())?;
        }
        Ok(())
    }

    /// Drops the spare if the file at `path` has its bytes, and otherwise keeps it as a version.
    pub(super) fn close_spare(&self, path: &Path) -> Result<()> {
        let Some(spare) = Snapshot::unlocked(&self.spare_path())? else {
            return Ok(());
        };
        if self.has_bytes_of(&spare, path)? {
            paths::remove_all(spare.path())?;
        } else {
            // Someone else has written past the start, so the lines there need not be new ones.
            self.remove_start()?;
            self.move_in(spare.path(), VERSION_SUFFIX)?;
        }
        self.remove_if_unused()
    }

    fn is_finished(&self, file: &Snapshot) -> bool {
        let now = Timestamp::from(SystemTime::now());
        self.start(file)
            .is_none_or(|start| start.time.plus(WRITING_TIME) < now)
    }

    /// Whether the file at `path` has the spare's bytes where they were written.
    fn has_bytes_of(&self, spare: &Snapshot, path: &Path) -> Result<bool> {
        let Some(file) = Snapshot::unlocked(path)? else {
            return Ok(spare.len() == 0);
        };
        let Some(start) = self.start(&file) else {
            return Ok(spare.len() == 0);
        };
        let written = file.bytes(start.len..start.len + spare.len())?;
        Ok(written == spare.bytes(0..spare.len())?)
    }
}
