//! Windows. `unix` says what each function is for, and the comments here say what differs.
//!
//! Files are as private as the folder that they are in, and hooks cannot tell a host's terminals
//! apart.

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

/// A lock keeps others from reading the bytes that it covers, so ours covers one byte that no file
/// reaches. These are the high and low halves of that byte's offset.
const LOCK_OFFSET_HIGH: u32 = 0x7fff_ffff;
const LOCK_OFFSET_LOW: u32 = 0;

/// A Win32 call returns 0 when it fails.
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
        let mut info = win::BY_HANDLE_FILE_INFORMATION::default();
        // SAFETY: the handle is open, and the pointer is to a live value of the type to be filled.
        checked(unsafe { win::GetFileInformationByHandle(file.as_raw_handle(), &mut info) })?;
        let volume = u64::from(info.dwVolumeSerialNumber);
        let index = (u64::from(info.nFileIndexHigh) << 32) | u64::from(info.nFileIndexLow);
        Ok(Self(volume, index))
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        // Without backup semantics, a folder cannot be opened.
        let file = OpenOptions::new()
            .access_mode(0)
            .custom_flags(win::FILE_FLAG_BACKUP_SEMANTICS)
            .open(path)?;
        Self::of(&file, &file.metadata()?)
    }
}

/// std does not give the number here, so a renamed shard counts as lost.
pub fn name_count(_: &Metadata) -> u64 {
    1
}

pub fn lock(file: &File, access: Access) -> io::Result<()> {
    lock_with_flags(file, access_flags(access))
}

pub fn try_lock(file: &File, access: Access) -> io::Result<bool> {
    let flags = access_flags(access) | win::LOCKFILE_FAIL_IMMEDIATELY;
    match lock_with_flags(file, flags) {
        Ok(()) => Ok(true),
        Err(cause) if cause.raw_os_error() == Some(ERROR_LOCK_VIOLATION.cast_signed()) => Ok(false),
        Err(cause) => Err(cause),
    }
}

fn access_flags(access: Access) -> u32 {
    match access {
        Access::Shared => 0,
        Access::Exclusive => win::LOCKFILE_EXCLUSIVE_LOCK,
    }
}

fn lock_with_flags(file: &File, flags: u32) -> io::Result<()> {
    let mut offset = OVERLAPPED::default();
    offset.Anonymous.Anonymous.OffsetHigh = LOCK_OFFSET_HIGH;
    offset.Anonymous.Anonymous.Offset = LOCK_OFFSET_LOW;
    // SAFETY: the handle is open and synchronous, so the call is done with `offset` on return.
    checked(unsafe { win::LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut offset) })
}

pub fn unlock(file: &File) -> io::Result<()> {
    let handle = file.as_raw_handle();
    // SAFETY: the handle is open, and the call takes no other pointer.
    checked(unsafe { win::UnlockFile(handle, LOCK_OFFSET_LOW, LOCK_OFFSET_HIGH, 1, 0) })
}

/// A handle for appending has no right to shorten its file, so the file is opened again.
pub fn truncate(_: &File, path: &Path, len: u64) -> io::Result<()> {
    OpenOptions::new().write(true).open(path)?.set_len(len)
}

pub fn is_plain_name(name: &str) -> bool {
    // A backslash or a colon could lead anywhere, and no file may have the others in its name.
    if name.contains(['\\', ':', '*', '?', '"', '<', '>', '|']) {
        return false;
    }
    // Windows drops a final dot or space, so that two names would mean one file.
    name.split('/')
        .all(|part| !part.ends_with(['.', ' ']) && !is_device(part))
}

/// Names such as `NUL` and `COM1` mean a device in every folder, and with any extension.
fn is_device(file_name: &str) -> bool {
    let stem = file_name.split('.').next().unwrap_or(file_name);
    let stem = stem.trim_end().to_ascii_lowercase();
    let port = stem.strip_suffix(char::is_numeric);
    matches!(stem.as_str(), "con" | "prn" | "aux" | "nul") || matches!(port, Some("com" | "lpt"))
}

pub fn survive_file_size_limit() {}

/// A closed pipe shows only at the next write.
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

pub type MappedFile = Vec<u8>;

/// The file is read whole, because one that is mapped could not be replaced.
pub fn map_file(path: &Path) -> io::Result<MappedFile> {
    fs::read(path)
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn create_private_file(path: &Path) -> io::Result<()> {
    plain_file_options().append(true).create(true).open(path)?;
    Ok(())
}

/// A new file takes its access rights from its folder.
pub fn give_to_owner_of_folder(_: &Path) {}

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

/// The console stays, so an ssh that asks there waits until it is ended.
pub fn leave_terminal() {}

pub fn kill_own_group() {
    kill_with_descendants(std::process::id());
}

pub async fn stop_requested() -> io::Result<()> {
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

/// This is our own id, so each command of a worker without a name gets a name of its own.
pub fn parent() -> u32 {
    std::process::id()
}

pub fn is_running(_: &str) -> bool {
    false
}

pub fn ancestor_names() -> Vec<String> {
    Vec::new()
}

/// std does not give this time here.
pub fn change_time(_: &Metadata) -> i128 {
    0
}

/// This is our own id, which no two hooks share, so a cleared session starts blank.
pub fn starter() -> u32 {
    std::process::id()
}

pub fn in_background(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

pub fn without_terminal(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}
