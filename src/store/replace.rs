//! Replacing a file so that a kill at any moment leaves the old one or the new one.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use super::durability::Durability;
use crate::error::{Error, IoContext, Result};
use crate::paths;
use crate::platform;

const TEMP_SUFFIX: &str = ".tmp~";

/// A new version of a file, which takes its place on `commit` and vanishes otherwise.
pub struct Replacement {
    temp: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// Starts to replace a file whose lock the caller holds.
    ///
    /// Only the lock's holder writes this temporary file, so it needs no random name, and the next
    /// holder finds what a killed one left without listing the folder.
    pub(super) fn of_locked(target: &Path, original: &Metadata) -> Result<Self> {
        remove_leftover(target);
        let name = temp_name(target);
        let mut builder = Builder::new();
        builder.prefix(&name).rand_bytes(0);
        Self::start(builder, target, Some(original))
    }

    /// Starts to replace a file that others may be replacing too, so the name is random.
    pub(super) fn of_unlocked(target: &Path, prefix: &str) -> Result<Self> {
        let original = fs::metadata(target).optional("open", target)?;
        let mut builder = Builder::new();
        builder.prefix(prefix).suffix(TEMP_SUFFIX);
        Self::start(builder, target, original.as_ref())
    }

    fn start(
        mut builder: Builder<'_, '_>,
        target: &Path,
        original: Option<&Metadata>,
    ) -> Result<Self> {
        if original.is_none() {
            platform::as_new_file(&mut builder);
        }
        // A rename is atomic only within one file system, so the copy lies beside its target.
        let dir = target.parent().unwrap_or(Path::new("."));
        let temp = builder.tempfile_in(dir).context("write in", dir)?;
        match original {
            Some(original) => {
                platform::copy_access(original, temp.as_file()).context("write", temp.path())?;
            }
            None => platform::give_to_owner_of_folder(temp.path()),
        }
        Ok(Self {
            temp,
            target: target.to_owned(),
        })
    }

    pub fn write_with(&mut self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        write(self.temp.as_file_mut()).context("rewrite", &self.target)
    }

    pub(super) fn commit(self, durability: Durability) -> Result<()> {
        self.commit_after(durability, |_| {})
    }

    /// `before_rename` is given the path of the new version, once that is whole.
    pub(super) fn commit_after(
        self,
        durability: Durability,
        before_rename: impl FnOnce(&Path),
    ) -> Result<()> {
        let Self { temp, target } = self;
        let is_synced = durability == Durability::Synced;
        // The data goes first, or a power cut could leave the name on an empty file.
        if is_synced {
            temp.as_file().sync_all().context("rewrite", &target)?;
        }
        // On Windows, std can rename over a file that is open, as the locked one is, and
        // `tempfile` cannot.
        let (_, temp_path) = temp
            .keep()
            .map_err(|failure| Error::io("replace", &target, failure.error))?;
        before_rename(&temp_path);
        if let Err(cause) = fs::rename(&temp_path, &target) {
            let _ = fs::remove_file(&temp_path);
            return Err(Error::io("replace", &target, cause));
        }
        if is_synced && let Some(dir) = target.parent() {
            platform::sync_dir(dir);
        }
        Ok(())
    }
}

/// Creates or replaces a whole file without locking it. An existing file keeps its mode.
pub fn write(path: &Path, bytes: &[u8], durability: Durability) -> Result<()> {
    paths::create_parent(path)?;
    let mut replacement = Replacement::of_unlocked(path, ".")?;
    replacement.write_with(|file| file.write_all(bytes))?;
    replacement.commit(durability)
}

/// `auth.jsonl` becomes `.auth.tmp~`, which is no longer, so it fits wherever the shard's does.
fn temp_name(target: &Path) -> OsString {
    let mut name = OsString::from(".");
    name.push(target.file_stem().unwrap_or_default());
    name.push(TEMP_SUFFIX);
    name
}

/// Where the holder of `target`'s lock writes its new version.
pub(super) fn leftover_of(target: &Path) -> PathBuf {
    target.with_file_name(temp_name(target))
}

/// Removes the unfinished copy that a killed rewrite of `target` left. The caller holds its lock.
pub(super) fn remove_leftover(target: &Path) {
    let _ = fs::remove_file(leftover_of(target));
}

/// The file with the given extension that `path` is an unfinished copy of, if it is one.
pub fn leftover_target(path: &Path, extension: &str) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let stem = name.strip_prefix('.')?.strip_suffix(TEMP_SUFFIX)?;
    Some(path.with_file_name(format!("{stem}{extension}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unfinished_copy_is_known_by_its_name() {
        assert_eq!(temp_name(Path::new("a/auth.jsonl")), ".auth.tmp~");
        let cases = [
            ("a/.auth.tmp~", Some("a/auth.jsonl")),
            ("a/auth.tmp~", None),
            ("a/.auth.jsonl", None),
        ];
        for (path, target) in cases {
            let found = leftover_target(Path::new(path), ".jsonl");
            assert_eq!(found.as_deref(), target.map(Path::new), "{path}");
        }
    }
}
