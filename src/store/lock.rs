//! File locks, and appending under one.
//!
//! Invariant: whoever holds a lock has checked that the path still names the locked file. A rewrite
//! renames a new file into place and `clear` unlinks, so a writer that waited would otherwise
//! append to a file that nobody will read again.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

pub use super::durability::Durability;
use super::replace::{self, Replacement};
use super::safety_copy::{Adoption, KeptFile, Role};
use super::snapshot::Snapshot;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::paths;
use crate::platform::{self, Access, FileId};
use crate::text::decode::BOM;

/// A job's folder can be removed between its creation and its file's, so both are tried again.
const CREATE_ATTEMPTS: usize = 8;

/// A line of any length is copied in pieces of this size, so that memory stays bounded.
const COPY_BYTES: u64 = 1 << 20;

/// Exclusive access to a file. Dropping it closes the file, which unlocks.
#[must_use]
pub struct WriteLock {
    contents: Snapshot,
    /// A file that we created goes away again if nothing was written to it.
    created: bool,
    /// The file's part of the safety copy, which follows every change that is made under the lock.
    kept: Option<KeptFile>,
}

impl WriteLock {
    /// Locks a file, or returns `None` if there is none.
    pub fn existing(path: &Path, timeout: Duration) -> Result<Option<Self>> {
        let mut options = platform::plain_file_options();
        options.read(true).append(true);
        let locked = lock_path(path, &options, Access::Exclusive, timeout)?;
        Ok(locked.map(|contents| Self {
            contents,
            created: false,
            kept: None,
        }))
    }

    /// Locks a file, creating it and its folders if need be.
    pub fn create(path: &Path, timeout: Duration) -> Result<Self> {
        let start = Instant::now();
        if let Some(lock) = Self::existing(path, timeout)? {
            return Ok(lock);
        }
        // Another process may remove the file again before we have locked it.
        loop {
            let new_file = create_empty(path)?;
            let time_left = timeout.saturating_sub(start.elapsed());
            if let Some(mut lock) = Self::existing(path, time_left)? {
                // The new file is still open, so no other can have been given its id.
                lock.created = new_file.is_some_and(|file| file.id() == lock.contents.id());
                return Ok(lock);
            }
        }
    }

    /// Puts the file into the safety copy, and keeps it there through what is done with this lock.
    pub(super) fn keep_in(&mut self, kept: &KeptFile) -> Result<Adoption> {
        let adoption = kept.adopt(&self.contents, self.created)?;
        if adoption == Adoption::FileReplaced {
            // The path is another file's now, which dropping the lock must not remove.
            self.created = false;
        } else {
            self.kept = Some(kept.clone());
        }
        Ok(adoption)
    }

    pub fn contents(&self) -> &Snapshot {
        &self.contents
    }

    /// Appends one line, given without its ending, and ends it as the file's last line is ended.
    pub fn append_line(&mut self, line: &[u8], durability: Durability) -> Result<()> {
        let tail = self.tail()?;
        let ending: &[u8] = if tail.ends_with(b"\r\n") {
            b"\r\n"
        } else {
            b"\n"
        };
        let bytes = [self.missing_newline(&tail), line, ending].concat();
        self.write(&bytes, durability)
    }

    /// Appends whole lines exactly as given.
    pub fn append(&mut self, lines: &[u8], durability: Durability) -> Result<()> {
        let tail = self.tail()?;
        let bytes = [self.missing_newline(&tail), lines].concat();
        self.write(&bytes, durability)
    }

    /// Appends whole lines that the file may have had before, in a version that was lost.
    ///
    /// The safety copy would otherwise take them for new ones, and bring the lost ones back too.
    pub fn append_copies(&mut self, lines: &[u8], durability: Durability) -> Result<()> {
        if let Some(kept) = &self.kept {
            let _ = kept.former().forget_start(kept.link());
        }
        self.append(lines, durability)
    }

    /// Appends a line of another file, however long it is.
    pub fn append_from(&mut self, source: &Snapshot, line: Range<u64>) -> Result<()> {
        // Appending nothing closes a torn last line. The pieces must then follow with no break.
        self.append(b"", Durability::Cached)?;
        for start in line.clone().step_by(COPY_BYTES as usize) {
            let end = line.end.min(start + COPY_BYTES);
            self.write(&source.bytes(start..end)?, Durability::Cached)?;
        }
        Ok(())
    }

    /// Enough of the file's end to show its line ending, or that it is only a byte order mark.
    fn tail(&self) -> Result<Vec<u8>> {
        let len = self.contents.len();
        let start = len.saturating_sub(BOM.len() as u64);
        self.contents.bytes(start..len)
    }

    /// What closes a torn last line, so that it cannot swallow the next one.
    fn missing_newline(&self, tail: &[u8]) -> &'static [u8] {
        let is_only_bom = self.contents.len() == BOM.len() as u64 && tail == BOM;
        if tail.is_empty() || tail.ends_with(b"\n") || is_only_bom {
            b""
        } else {
            b"\n"
        }
    }

    /// Appends all of `bytes`, or none of them.
    fn write(&mut self, bytes: &[u8], durability: Durability) -> Result<()> {
        let old_len = self.contents.len();
        if let Err(cause) = write_through(self.contents.file(), bytes, durability) {
            self.roll_back(old_len);
            return Err(Error::io("write", self.contents.path(), cause));
        }
        if durability == Durability::Synced && (self.created || old_len == 0) {
            // The file's name is new too, and so may its folders be.
            for dir in self.contents.path().ancestors().skip(1) {
                platform::sync_dir(dir);
            }
        }
        self.contents.set_len(old_len + bytes.len() as u64);
        if let Some(kept) = &self.kept
            && kept.role() == Role::Shard
        {
            // The write has happened, so a failure of its spare must not make the caller repeat it.
            let _ = kept.former().add_to_spare(&self.contents, bytes);
        }
        Ok(())
    }

    /// Takes back what was appended under this lock, down to `len`.
    ///
    /// If even that fails, the next writer closes the torn line.
    pub fn roll_back(&mut self, len: u64) {
        if platform::truncate(self.contents.file(), self.contents.path(), len).is_ok() {
            self.contents.set_len(len);
        }
    }

    /// Starts a new version of the file. Hold the lock until that is committed.
    pub fn start_replacement(&self) -> Result<Replacement> {
        Replacement::of_locked(self.contents.path(), self.contents.metadata())
    }

    /// Puts the new version in the locked file's place.
    pub fn commit(mut self, replacement: Replacement, durability: Durability) -> Result<()> {
        replacement.commit_after(durability, |new| {
            // A copy that cannot be written, as in an agent's sandbox, must not stop the rewrite.
            if let Some(kept) = &self.kept {
                let _ = kept.relink(self.contents.id(), new);
            }
        })?;
        // The path now names the new file, which dropping the lock must not remove.
        self.created = false;
        Ok(())
    }

    /// Puts a file with these bytes in the locked one's place.
    pub fn replace(self, bytes: &[u8], durability: Durability) -> Result<()> {
        let mut replacement = self.start_replacement()?;
        replacement.write_with(|file| file.write_all(bytes))?;
        self.commit(replacement, durability)
    }

    /// Removes the unfinished copy that a killed holder of this lock left, if there is one.
    pub fn remove_leftover(&self) {
        replace::remove_leftover(self.contents.path());
    }

    pub fn remove_file(mut self) -> Result<()> {
        // Another writer may create the path anew at once, so it must not be removed twice.
        self.created = false;
        self.unlink()
    }

    /// The link in the copy goes first, or a kill in between would make the file look lost.
    fn unlink(&self) -> Result<()> {
        if let Some(kept) = &self.kept {
            let _ = kept.unlink(self.contents.id());
        }
        fs::remove_file(self.contents.path()).context("remove", self.contents.path())
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        if self.created && self.contents.len() == 0 {
            let _ = self.unlink();
        }
    }
}

/// Creates a file and its folders. Returns `None` if another process was quicker.
fn create_empty(path: &Path) -> Result<Option<Snapshot>> {
    let mut options = platform::plain_file_options();
    options.append(true).create_new(true);
    for _ in 0..CREATE_ATTEMPTS {
        paths::create_parent(path)?;
        match options.open(path) {
            Ok(file) => {
                platform::give_to_owner_of_folder(path);
                return Ok(Some(Snapshot::new(file, path)?));
            }
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => return Ok(None),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => return Err(Error::io("create", path, cause)),
        }
    }
    Err(Error::io("create", path, io::ErrorKind::NotFound.into()))
}

fn write_through(mut file: &File, bytes: &[u8], durability: Durability) -> io::Result<()> {
    file.write_all(bytes)?;
    if durability == Durability::Synced {
        file.sync_data()?;
    }
    Ok(())
}

/// Opens a file for reading, or returns `None` if there is none.
///
/// The shared lock is held only to learn a length at which no write is half done. Bytes before that
/// length never change, so a slow reader holds up nobody.
pub fn snapshot(path: &Path, timeout: Duration) -> Result<Option<Snapshot>> {
    snapshot_inspecting(path, timeout, &mut |_| {})
}

/// Like [`snapshot`], and lets `inspect` look at the file while no write can come in between.
pub fn snapshot_inspecting(
    path: &Path,
    timeout: Duration,
    inspect: &mut dyn FnMut(&Snapshot),
) -> Result<Option<Snapshot>> {
    let mut options = platform::plain_file_options();
    options.read(true);
    let locked = lock_path(path, &options, Access::Shared, timeout)?;
    if let Some(snapshot) = &locked {
        inspect(snapshot);
        platform::unlock(snapshot.file()).context("unlock", path)?;
    }
    Ok(locked)
}

/// Checks that a lock in `dir` keeps a second holder out. Some network file systems only pretend.
pub fn check_exclusion(dir: &Path) -> Result<()> {
    let probe = tempfile::Builder::new()
        .prefix(".lock-check")
        .tempfile_in(dir)
        .context("write in", dir)?;
    let _first = WriteLock::existing(probe.path(), Duration::ZERO)?;
    match WriteLock::existing(probe.path(), Duration::ZERO) {
        Err(error) if error.kind() == ErrorKind::Busy => Ok(()),
        Err(error) => Err(error),
        Ok(_) => {
            let cause = io::Error::other("two holders got the same lock");
            Err(cannot_lock(dir, cause))
        }
    }
}

/// Opens and locks the file that `path` names, or returns `None` if there is none.
fn lock_path(
    path: &Path,
    options: &OpenOptions,
    access: Access,
    timeout: Duration,
) -> Result<Option<Snapshot>> {
    let start = Instant::now();
    loop {
        let Some(file) = options.open(path).optional("open", path)? else {
            return Ok(None);
        };
        let time_left = timeout.saturating_sub(start.elapsed());
        let file = match lock_within(file, access, time_left) {
            Ok(Some(file)) => file,
            Ok(None) => return Err(timed_out(path, timeout)),
            Err(cause) => return Err(cannot_lock(path, cause)),
        };
        // The last holder may have replaced or removed the file while we waited for it.
        let snapshot = Snapshot::new(file, path)?;
        if FileId::at(path).optional("open", path)? == Some(snapshot.id()) {
            return Ok(Some(snapshot));
        }
    }
}

/// Returns the file locked, or `None` if it stayed busy.
fn lock_within(file: File, access: Access, timeout: Duration) -> io::Result<Option<File>> {
    if platform::try_lock(&file, access)? {
        return Ok(Some(file));
    }
    if timeout.is_zero() {
        return Ok(None);
    }
    // `flock` has no timeout, and polling would lose every race against those who queue in the
    // kernel. So a thread queues. If it gets the lock too late, its send fails and drops the file,
    // which unlocks.
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let _ = sender.send(wait_for_lock(file, access));
    })?;
    match receiver.recv_timeout(timeout) {
        Ok(locked) => Ok(Some(locked?)),
        Err(_) => Ok(None),
    }
}

fn wait_for_lock(file: File, access: Access) -> io::Result<File> {
    loop {
        match platform::lock(&file, access) {
            Ok(()) => return Ok(file),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
}

/// This has no plain hint: a hook's wait is fixed, and its log is read long after the holder left.
fn timed_out(path: &Path, timeout: Duration) -> Error {
    const HOLDER: &str = "another process holds it (`lsof` or `fuser` names it)";
    let message = format!(
        "timed out after {timeout:?} waiting for the lock on {}",
        path.display()
    );
    Error::new(message)
        .with_kind(ErrorKind::Busy)
        .with_flag_hint(format!(
            "{HOLDER}; end that process, or raise --lock-timeout"
        ))
        .with_tool_hint(format!("{HOLDER}; try again when that process has ended"))
}

fn cannot_lock(path: &Path, cause: io::Error) -> Error {
    Error::caused_by(format_args!("cannot lock {}", path.display()), cause).with_hint(
        "ctxlog never works without locks; set CTXLOG_DIR to a folder on a local file system",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_line_follows_the_style_of_the_last_and_never_joins_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let cases = [
            ("", "b\n"),
            ("a\n", "a\nb\n"),
            ("a\r\n", "a\r\nb\r\n"),
            ("torn", "torn\nb\n"),
            ("\u{feff}", "\u{feff}b\n"),
        ];
        for (before, after) in cases {
            fs::write(&path, before).unwrap();
            let mut lock = WriteLock::create(&path, Duration::from_secs(60)).unwrap();
            lock.append_line(b"b", Durability::Cached).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), after);
        }
    }

    #[test]
    fn only_the_command_line_hears_of_the_timeout_flag() {
        let error = timed_out(Path::new("file"), Duration::from_secs(1));
        assert!(error.hint().unwrap().ends_with("raise --lock-timeout"));
        assert!(!error.in_full_for_tool("; ").contains("--"));
        assert_eq!(error.plain_hint(), None);
    }
}
