//! Replacing a file so that a kill at any moment leaves the old one or the new one.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use super::lock::{Durability, WriteLock};
use crate::error::{IoContext, Result};
use crate::paths;
use crate::platform;

const TEMP_SUFFIX: &str = ".tmp~";

/// A new version of a file, which takes its place on `commit` and vanishes otherwise.
pub struct Replacement {
    temp: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// Starts to replace a locked file.
    ///
    /// Only the lock's holder writes this temporary file, so it needs no random name, and the next holder
    /// finds what a killed one left without listing the folder.
    pub fn of(lock: &WriteLock) -> Result<Self> {
        remove_leftover(lock);
        let target = lock.contents().path();
        let name = temp_name(target);
        Self::start(
            Builder::new().prefix(&name).rand_bytes(0),
            target,
            Some(lock.contents().metadata()),
        )
    }

    fn start(
        builder: &mut Builder<'_, '_>,
        target: &Path,
        original: Option<&Metadata>,
    ) -> Result<Self> {
        if original.is_none() {
            platform::as_new_file(builder);
        }
        let dir = target.parent().unwrap_or(Path::new("."));
        let temp = builder.tempfile_in(dir).context("write in", dir)?;
        if let Some(original) = original {
            platform::copy_access(original, temp.as_file()).context("write", temp.path())?;
        }
        Ok(Self {
            temp,
            target: target.to_owned(),
        })
    }

    pub fn write_with(&mut self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        write(self.temp.as_file_mut()).context("rewrite", &self.target)
    }

    pub fn commit(self, durability: Durability) -> Result<()> {
        let Self { temp, target } = self;
        if durability == Durability::Synced {
            temp.as_file().sync_all().context("rewrite", &target)?;
        }
        // On Windows, std can rename over a file that is open, as the locked one is, and tempfile cannot.
        let (_, temp) = temp
            .keep()
            .map_err(|failure| failure.error)
            .context("replace", &target)?;
        fs::rename(&temp, &target)
            .inspect_err(|_| drop(fs::remove_file(&temp)))
            .context("replace", &target)?;
        if let (Durability::Synced, Some(dir)) = (durability, target.parent()) {
            platform::sync_dir(dir);
        }
        Ok(())
    }
}

/// Creates or replaces a whole file without locking it. An existing file keeps its mode.
pub fn write(path: &Path, bytes: &[u8], durability: Durability) -> Result<()> {
    paths::create_parent(path)?;
    let original = fs::metadata(path).optional("open", path)?;
    let mut replacement = Replacement::start(
        Builder::new().prefix(".").suffix(TEMP_SUFFIX),
        path,
        original.as_ref(),
    )?;
    replacement.write_with(|file| file.write_all(bytes))?;
    replacement.commit(durability)
}

/// `auth.jsonl` becomes `.auth.tmp~`, which is no longer, so it fits wherever the shard's name does.
fn temp_name(target: &Path) -> OsString {
    let mut name = OsString::from(".");
    name.push(target.file_stem().unwrap_or_default());
    name.push(TEMP_SUFFIX);
    name
}

/// Where a killed rewrite of `target` leaves its unfinished copy.
pub fn leftover_path(target: &Path) -> PathBuf {
    target.with_file_name(temp_name(target))
}

pub fn remove_leftover(lock: &WriteLock) {
    let _ = fs::remove_file(leftover_path(lock.contents().path()));
}

/// The file with the given extension that `path` is an unfinished copy of, if it is one.
pub fn leftover_target(path: &Path, extension: &str) -> Option<PathBuf> {
    let stem = path
        .file_name()?
        .to_str()?
        .strip_prefix('.')?
        .strip_suffix(TEMP_SUFFIX)?;
    Some(path.with_file_name(format!("{stem}{extension}")))
}
