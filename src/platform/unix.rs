//! Linux and macOS. What needs `/proc` does less without it.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::task::{Context, Poll};

use super::{Access, FileId};

/// The variable that names the home folder, and this program's file.
pub const HOME: &str = "HOME";
pub const PROGRAM: &str = "ctxlog";

pub fn is_variable(key: &OsStr, name: &str) -> bool {
    key == name
}

impl FileId {
    pub fn of(_: &File, metadata: &Metadata) -> io::Result<Self> {
        Ok(Self(metadata.dev(), metadata.ino()))
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        path.metadata()
            .map(|metadata| Self(metadata.dev(), metadata.ino()))
    }
}

/// Takes `flock`, so that Go ctxlog and flock(1) take part. Unless it `waits`, it returns false if that is busy.
///
/// fs2's calls are spelled in full, because `File` has methods of the same names with other error types.
pub fn lock(file: &File, access: Access, waits: bool) -> io::Result<bool> {
    let attempt = match (access, waits) {
        (Access::Shared, true) => fs2::FileExt::lock_shared(file),
        (Access::Shared, false) => fs2::FileExt::try_lock_shared(file),
        (Access::Exclusive, true) => fs2::FileExt::lock_exclusive(file),
        (Access::Exclusive, false) => fs2::FileExt::try_lock_exclusive(file),
    };
    match attempt {
        Err(cause) if cause.raw_os_error() == fs2::lock_contended_error().raw_os_error() => {
            Ok(false)
        }
        other => other.map(|()| true),
    }
}

pub fn unlock(file: &File) -> io::Result<()> {
    fs2::FileExt::unlock(file)
}

/// Shortens a file that is open for appending, and that `path` still names.
pub fn truncate(file: &File, _path: &Path, len: u64) -> io::Result<()> {
    file.set_len(len)
}

/// Whether a shard's or a job's name means the same file here that it spells.
pub fn is_plain_name(_: &str) -> bool {
    true
}

/// Makes a write past the file size limit an error that can be undone, instead of a fatal signal.
pub fn survive_file_size_limit() {
    // SAFETY: ignoring a signal installs no handler, so no code runs in signal context.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Whether stdout is a pipe that nobody reads any more.
pub fn stdout_is_closed() -> bool {
    let mut stdout = libc::pollfd {
        fd: libc::STDOUT_FILENO,
        events: 0,
        revents: 0,
    };
    // SAFETY: the pointer names exactly the one live `pollfd` that the count announces.
    let ready = unsafe { libc::poll(&mut stdout, 1, 0) };
    ready > 0 && stdout.revents & (libc::POLLERR | libc::POLLHUP) != 0
}

/// Options that neither follow a symbolic link nor hang on a named pipe.
pub fn plain_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

/// Part of a command-line word, cut at an ASCII character.
pub fn os_str(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

/// A whole file in memory, of which only the pages that are read cost anything.
pub fn map_file(path: &Path) -> io::Result<memmap2::Mmap> {
    let file = plain_file_options().read(true).open(path)?;
    // SAFETY: we map only our own caches, which are replaced by renaming and never written in place.
    unsafe { memmap2::Mmap::map(&file) }
}

/// Creates a folder that only its owner can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Makes sure that a file exists, and that only its owner can read it.
pub fn create_private_file(path: &Path) -> io::Result<()> {
    plain_file_options()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)?
        .set_permissions(Permissions::from_mode(0o600))
}

pub fn is_private(metadata: &Metadata) -> bool {
    metadata.mode() & 0o077 == 0
}

fn children_of(pid: u32) -> Vec<u32> {
    let tasks = std::fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let children: String = tasks
        .filter_map(|task| std::fs::read_to_string(task.path().join("children")).ok())
        .collect();
    children
        .split_whitespace()
        .filter_map(|child| child.parse().ok())
        .collect()
}

/// Ends a child that has not been waited for, and where `/proc` shows them, all that it started.
pub fn kill_with_descendants(pid: u32) {
    let children = children_of(pid);
    // SAFETY: kill takes no pointers.
    unsafe { libc::kill(pid.cast_signed(), libc::SIGKILL) };
    children.into_iter().for_each(kill_with_descendants);
}

/// Makes this process the parent of any descendant whose own parent ends, so that `kill_children` finds it.
pub fn adopt_orphans() {
    // SAFETY: this option takes no pointers.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong)
    };
}

/// Ends all that this process started, as far as `/proc` shows it.
pub fn kill_children() {
    children_of(std::process::id())
        .into_iter()
        .for_each(kill_with_descendants);
}

/// Returns at Ctrl-C, at a request to end, or when the terminal closes, unless `nohup` said to outlive that.
pub async fn told_to_stop() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    // SAFETY: ignoring a signal installs no handler.
    let outlives = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
    let kinds = [SignalKind::interrupt(), SignalKind::terminate()]
        .into_iter()
        .chain((!outlives).then(SignalKind::hangup));
    let mut signals = kinds.map(signal).collect::<io::Result<Vec<_>>>()?;
    let mut came = |context: &mut Context<'_>| {
        signals
            .iter_mut()
            .map(|signal| signal.poll_recv(context))
            .find(Poll::is_ready)
    };
    std::future::poll_fn(|context| came(context).unwrap_or(Poll::Pending)).await;
    Ok(())
}

/// Gives a temporary file the permissions of an ordinary new one, before the umask.
pub fn as_new_file(builder: &mut tempfile::Builder<'_, '_>) {
    builder.permissions(Permissions::from_mode(0o666));
}

/// Gives `file` the mode of `original`, and its owner and group as far as we are allowed to.
pub fn copy_access(original: &Metadata, file: &File) -> io::Result<()> {
    use std::os::unix::fs::fchown;
    if fchown(file, Some(original.uid()), Some(original.gid())).is_err() {
        let _ = fchown(file, None, Some(original.gid()));
    }
    file.set_permissions(original.permissions())
}

/// Asks that a folder's entries reach the disk. Some file systems cannot, and the data is synced anyway.
pub fn sync_dir(path: &Path) {
    let _ = File::open(path).and_then(|dir| dir.sync_all());
}

/// What tells a live process from an earlier one with its number. Without `/proc` there is only the number.
pub fn process_name(pid: u32) -> String {
    format!(
        "{pid}{}",
        process_status(pid)
            .map(|(_, _, started)| format!("@{started}"))
            .unwrap_or_default()
    )
}

/// The process that started this one, not counting shells in between.
pub fn starter() -> u32 {
    let mut pid = std::os::unix::process::parent_id();
    while let Some((name, parent @ 1.., _)) = process_status(pid)
        && ["sh", "bash", "dash", "zsh"].contains(&name.as_str())
    {
        pid = parent;
    }
    pid
}

/// Fields 2, 4 and 22 of proc_pid_stat(5): the name, the parent and the start time.
fn process_status(pid: u32) -> Option<(String, u32, u64)> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = status.split_once('(')?.1.rsplit_once(") ")?;
    let mut fields = rest.split(' ');
    Some((
        name.to_owned(),
        fields.nth(1)?.parse().ok()?,
        fields.nth(17)?.parse().ok()?,
    ))
}

/// Keeps a child, and the ssh that it starts, from asking at `/dev/tty`. On Linux it is ended if we are.
pub fn without_terminal(command: &mut std::process::Command) {
    use std::os::unix::process::CommandExt;
    let detach = || {
        // SAFETY: neither call takes a pointer.
        unsafe {
            libc::setsid();
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
        }
        Ok(())
    };
    // SAFETY: between fork and exec, `detach` makes only system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(detach) };
}
