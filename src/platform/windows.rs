//! Windows. Files are as private as the folder that they are in, and hooks cannot tell a host's windows apart.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
use windows_sys::Win32::Storage::FileSystem as win;
use windows_sys::Win32::System::IO::OVERLAPPED;
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use super::{Access, FileId};

pub const HOME: &str = "USERPROFILE";
pub const PROGRAM: &str = "ctxlog.exe";

/// A lock keeps others from reading the bytes that it covers, so ours covers one that no file reaches.
const LOCKED_BYTE: (u32, u32) = (0x7fff_ffff, 0);

fn checked(outcome: i32) -> io::Result<()> {
    if outcome == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// `PATH` is usually spelled `Path`.
pub fn is_variable(key: &OsStr, name: &str) -> bool {
    key.eq_ignore_ascii_case(name)
}

impl FileId {
    pub fn of(file: &File, _: &Metadata) -> io::Result<Self> {
        let mut about = win::BY_HANDLE_FILE_INFORMATION::default();
        // SAFETY: the handle is open, and the pointer is to a live value of the type that the call fills.
        checked(unsafe { win::GetFileInformationByHandle(file.as_raw_handle(), &mut about) })?;
        Ok(Self(
            about.dwVolumeSerialNumber.into(),
            u64::from(about.nFileIndexHigh) << 32 | u64::from(about.nFileIndexLow),
        ))
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        // Without that flag, a folder cannot be opened.
        let file = OpenOptions::new()
            .access_mode(0)
            .custom_flags(win::FILE_FLAG_BACKUP_SEMANTICS)
            .open(path)?;
        Self::of(&file, &file.metadata()?)
    }
}

pub fn lock(file: &File, access: Access, waits: bool) -> io::Result<bool> {
    let exclusive = if access == Access::Exclusive {
        win::LOCKFILE_EXCLUSIVE_LOCK
    } else {
        0
    };
    let flags = exclusive
        | if waits {
            0
        } else {
            win::LOCKFILE_FAIL_IMMEDIATELY
        };
    let mut place = OVERLAPPED::default();
    (
        place.Anonymous.Anonymous.OffsetHigh,
        place.Anonymous.Anonymous.Offset,
    ) = LOCKED_BYTE;
    // SAFETY: the handle is open and synchronous, so the call is done with `place` when it returns.
    match checked(unsafe { win::LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) }) {
        Err(cause) if cause.raw_os_error() == Some(ERROR_LOCK_VIOLATION.cast_signed()) => Ok(false),
        other => other.map(|()| true),
    }
}

pub fn unlock(file: &File) -> io::Result<()> {
    // SAFETY: the handle is open, and the call takes no other pointer.
    checked(unsafe { win::UnlockFile(file.as_raw_handle(), LOCKED_BYTE.1, LOCKED_BYTE.0, 1, 0) })
}

/// A handle for appending has no right to do this.
pub fn truncate(_: &File, path: &Path, len: u64) -> io::Result<()> {
    OpenOptions::new().write(true).open(path)?.set_len(len)
}

/// A backslash or a colon could lead anywhere, a final dot or space is dropped, and some names are devices.
pub fn is_plain_name(name: &str) -> bool {
    let is_device = |part: &str| {
        let stem = part
            .split('.')
            .next()
            .unwrap_or(part)
            .trim_end()
            .to_ascii_lowercase();
        let port = stem.strip_suffix(|c: char| c.is_numeric());
        matches!(&*stem, "con" | "prn" | "aux" | "nul") || matches!(port, Some("com" | "lpt"))
    };
    !name.contains(['\\', ':', '*', '?', '"', '<', '>', '|'])
        && !name
            .split('/')
            .any(|part| part.ends_with(['.', ' ']) || is_device(part))
}

pub fn survive_file_size_limit() {}

/// It shows only at the next write.
pub fn stdout_is_closed() -> bool {
    false
}

pub fn plain_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(win::FILE_FLAG_OPEN_REPARSE_POINT);
    options
}

pub fn os_str(bytes: &[u8]) -> &OsStr {
    // SAFETY: the caller cut an `OsStr`'s own bytes at an ASCII character.
    unsafe { OsStr::from_encoded_bytes_unchecked(bytes) }
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

/// A file that is mapped could not be replaced.
pub fn map_file(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path)
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn create_private_file(path: &Path) -> io::Result<()> {
    plain_file_options()
        .append(true)
        .create(true)
        .open(path)
        .map(drop)
}

pub fn is_private(_: &Metadata) -> bool {
    true
}

pub fn kill_with_descendants(pid: u32) {
    let _ = Command::new("taskkill")
        .args(["/F", "/T", "/PID", &pid.to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}

pub fn adopt_orphans() {}

/// Ctrl-C has reached every process of the console already.
pub fn kill_children() {}

pub async fn told_to_stop() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

pub fn as_new_file(_: &mut tempfile::Builder<'_, '_>) {}

pub fn copy_access(original: &Metadata, file: &File) -> io::Result<()> {
    file.set_permissions(original.permissions())
}

pub fn sync_dir(_: &Path) {}

pub fn process_name(pid: u32) -> String {
    pid.to_string()
}

/// No two hooks get the same, so a cleared session starts blank.
pub fn starter() -> u32 {
    std::process::id()
}

pub fn without_terminal(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}
