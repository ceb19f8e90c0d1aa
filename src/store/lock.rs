//! File locks, and appending under one.
//!
//! Invariant: whoever holds a lock has checked that the path still names the locked file. A rewrite
//! renames a new file into place and `clear` unlinks, so a writer that waited would otherwise append
//! to a file that nobody will read again.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::replace::Replacement;
use super::snapshot::Snapshot;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::paths;
use crate::platform::{self, Access, FileId};
use crate::text::decode::BOM;

/// Whether a write must survive a power cut. Every acknowledged write survives a kill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    Cached,
    Synced,
}

impl Durability {
    pub fn synced_if(wanted: bool) -> Self {
        if wanted { Self::Synced } else { Self::Cached }
    }
}

/// Exclusive access to a file. Dropping it closes the file, which unlocks.
#[must_use]
pub struct WriteLock {
    contents: Snapshot,
    /// A file that we created goes away again if nothing was written to it.
    created: bool,
}

impl WriteLock {
    /// Locks a file, or returns `None` if there is none.
    pub fn existing(path: &Path, timeout: Duration) -> Result<Option<Self>> {
        let mut options = platform::plain_file_options();
        let locked = lock_path(
            path,
            options.read(true).append(true),
            Access::Exclusive,
            timeout,
        )?;
        Ok(locked.map(|contents| Self {
            contents,
            created: false,
        }))
    }

    /// Locks a file, creating it and its folders if need be.
    pub fn create(path: &Path, timeout: Duration) -> Result<Self> {
        let start = Instant::now();
        let mut options = platform::plain_file_options();
        options.read(true).append(true).create(true);
        if let Some(lock) = Self::existing(path, timeout)? {
            return Ok(lock);
        }
        // A job's folder can be removed again between these two steps.
        for _ in 0..8 {
            paths::create_parent(path)?;
            let left = timeout.saturating_sub(start.elapsed());
            if let Some(contents) = lock_path(path, &options, Access::Exclusive, left)? {
                return Ok(Self {
                    contents,
                    created: true,
                });
            }
        }
        Err(Error::io("create", path, io::ErrorKind::NotFound.into()))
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
        self.write(
            &[self.missing_newline(&tail), line, ending].concat(),
            durability,
        )
    }

    /// Appends whole lines exactly as given.
    pub fn append(&mut self, lines: &[u8], durability: Durability) -> Result<()> {
        self.write(
            &[self.missing_newline(&self.tail()?), lines].concat(),
            durability,
        )
    }

    /// Appends a line of another file, however long it is.
    pub fn append_from(&mut self, source: &Snapshot, line: Range<u64>) -> Result<()> {
        const STEP: u64 = 1 << 20;
        self.append(b"", Durability::Cached)?;
        let mut starts = line.clone().step_by(STEP as usize);
        starts.try_for_each(|start| {
            self.write(
                &source.bytes(start..line.end.min(start + STEP))?,
                Durability::Cached,
            )
        })
    }

    fn tail(&self) -> Result<Vec<u8>> {
        self.contents
            .bytes(self.contents.len().saturating_sub(3)..self.contents.len())
    }

    /// What closes a torn last line, so that it cannot swallow the next one.
    fn missing_newline(&self, tail: &[u8]) -> &'static [u8] {
        let only_bom = self.contents.len() == 3 && tail == BOM;
        if tail.is_empty() || tail.ends_with(b"\n") || only_bom {
            b""
        } else {
            b"\n"
        }
    }

    fn write(&mut self, bytes: &[u8], durability: Durability) -> Result<()> {
        let (mut file, before) = (self.contents.file(), self.contents.len());
        let synced = durability == Durability::Synced;
        let written = file
            .write_all(bytes)
            .and_then(|()| if synced { file.sync_data() } else { Ok(()) });
        if let Err(cause) = written {
            self.roll_back(before);
            return Err(Error::io("write", self.contents.path(), cause));
        }
        if synced && (self.created || before == 0) {
            // The file's name is new too, and so may its folders be.
            self.contents
                .path()
                .ancestors()
                .skip(1)
                .for_each(platform::sync_dir);
        }
        self.contents.set_len(before + bytes.len() as u64);
        Ok(())
    }

    /// Takes back what was appended under this lock. If even that fails, the next writer closes the torn line.
    pub fn roll_back(&mut self, len: u64) {
        if platform::truncate(self.contents.file(), self.contents.path(), len).is_ok() {
            self.contents.set_len(len);
        }
    }

    /// Puts a file with these bytes in its place.
    pub fn replace(mut self, bytes: &[u8], durability: Durability) -> Result<()> {
        let mut replacement = Replacement::of(&self)?;
        replacement.write_with(|file| file.write_all(bytes))?;
        replacement.commit(durability)?;
        self.created = false;
        Ok(())
    }

    pub fn remove_file(mut self) -> Result<()> {
        self.created = false;
        fs::remove_file(self.contents.path()).context("remove", self.contents.path())
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        if self.created && self.contents.len() == 0 {
            let _ = fs::remove_file(self.contents.path());
        }
    }
}

/// Opens a file for reading, or returns `None` if there is none.
///
/// The shared lock is held only to learn a length at which no write is half done. Bytes before that
/// length never change, so a slow reader holds up nobody.
pub fn snapshot(path: &Path, timeout: Duration) -> Result<Option<Snapshot>> {
    let locked = lock_path(
        path,
        platform::plain_file_options().read(true),
        Access::Shared,
        timeout,
    )?;
    if let Some(snapshot) = &locked {
        platform::unlock(snapshot.file()).context("unlock", path)?;
    }
    Ok(locked)
}

/// Checks that a lock in `dir` keeps a second locker out, which some network file systems only pretend.
pub fn check_exclusion(dir: &Path) -> Result<()> {
    let probe = tempfile::Builder::new()
        .prefix(".lock-check")
        .tempfile_in(dir)
        .context("write in", dir)?;
    let _first = WriteLock::existing(probe.path(), Duration::ZERO)?;
    match WriteLock::existing(probe.path(), Duration::ZERO) {
        Err(error) if error.kind() == ErrorKind::Busy => Ok(()),
        Err(error) => Err(error),
        Ok(_) => Err(unsupported(
            dir,
            &io::Error::other("two holders got the same lock"),
        )),
    }
}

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
        let file = match lock_within(file, access, timeout.saturating_sub(start.elapsed())) {
            Ok(Some(file)) => file,
            Ok(None) => return Err(busy(path, timeout)),
            Err(cause) => return Err(unsupported(path, &cause)),
        };
        let snapshot = Snapshot::new(file, path)?;
        if FileId::at(path).optional("open", path)? == Some(snapshot.id()) {
            return Ok(Some(snapshot));
        }
    }
}

/// Returns the file locked, or `None` if it stayed busy.
fn lock_within(file: File, access: Access, timeout: Duration) -> io::Result<Option<File>> {
    match platform::lock(&file, access, false)? {
        true => return Ok(Some(file)),
        false if timeout.is_zero() => return Ok(None),
        false => {}
    }
    // `flock` has no timeout, and polling would lose every race against those who queue in the kernel.
    // So a thread queues. If it gets the lock too late, its send fails and drops the file, which unlocks.
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let locked = loop {
            let attempt = platform::lock(&file, access, true);
            if !attempt
                .as_ref()
                .is_err_and(|cause| cause.kind() == io::ErrorKind::Interrupted)
            {
                break attempt;
            }
        };
        let _ = sender.send(locked.map(|_| file));
    })?;
    receiver.recv_timeout(timeout).ok().transpose()
}

fn busy(path: &Path, timeout: Duration) -> Error {
    Error::new(format!("timed out after {timeout:?} waiting for the lock on {}", path.display()))
        .with_kind(ErrorKind::Busy)
        .with_hint(
            "another process holds it (`lsof` or `fuser` names it); end that one, or raise --lock-timeout",
        )
}

fn unsupported(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot lock {}: {cause}", path.display())).with_hint(
        "ctxlog never works without locks; set CTXLOG_DIR to a folder on a local file system",
    )
}
