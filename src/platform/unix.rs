//! Linux and macOS. What needs `/proc` does less without it.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{
    DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown, lchown,
};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::Path;
use std::process::Command;
use std::task::Poll;

use tokio::signal::unix::{SignalKind, signal};

use super::{Access, FileId};

/// The variable that names the home folder.
pub const HOME: &str = "HOME";
/// The name of this program's file.
pub const PROGRAM: &str = "ctxlog";

/// Hosts start a hook through one of these, which therefore says nothing about who wanted it.
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh"];

/// Whether a key of the environment is the variable called `name`.
pub fn is_variable(key: &OsStr, name: &str) -> bool {
    key == name
}

impl FileId {
    pub fn of(_: &File, metadata: &Metadata) -> io::Result<Self> {
        Ok(Self(metadata.dev(), metadata.ino()))
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        Ok(Self(metadata.dev(), metadata.ino()))
    }
}

/// How many hard links a file has.
pub fn name_count(metadata: &Metadata) -> u64 {
    metadata.nlink()
}

/// Waits for a lock on the file. It is `flock`, so that Go ctxlog and flock(1) take part.
pub fn lock(file: &File, access: Access) -> io::Result<()> {
    // fs2's calls are spelled in full, because `File` has its own of the same names.
    match access {
        Access::Shared => fs2::FileExt::lock_shared(file),
        Access::Exclusive => fs2::FileExt::lock_exclusive(file),
    }
}

/// Takes the lock if it is free, and says whether it was.
pub fn try_lock(file: &File, access: Access) -> io::Result<bool> {
    let attempt = match access {
        Access::Shared => fs2::FileExt::try_lock_shared(file),
        Access::Exclusive => fs2::FileExt::try_lock_exclusive(file),
    };
    let busy_code = fs2::lock_contended_error().raw_os_error();
    match attempt {
        Ok(()) => Ok(true),
        Err(cause) if cause.raw_os_error() == busy_code => Ok(false),
        Err(cause) => Err(cause),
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

/// Makes a write past the file size limit an error that can be undone, and not a fatal signal.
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

pub type MappedFile = memmap2::Mmap;

/// A whole file in memory, of which only the pages that are read cost anything.
pub fn map_file(path: &Path) -> io::Result<MappedFile> {
    let file = plain_file_options().read(true).open(path)?;
    // SAFETY: we map only our own caches, which are replaced by renaming and never changed.
    unsafe { memmap2::Mmap::map(&file) }
}

/// Creates a folder that only its owner can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)?;
    give_to_owner_of_folder(path);
    Ok(())
}

/// Makes sure that a file exists, and that only its owner can read it.
pub fn create_private_file(path: &Path) -> io::Result<()> {
    let mut options = plain_file_options();
    let file = options.append(true).create(true).mode(0o600).open(path)?;
    give_to_owner_of_folder(path);
    // The mode above applies only to a file that is new.
    file.set_permissions(Permissions::from_mode(0o600))
}

/// Gives what root has just created to the owner of the folder that it lies in.
///
/// One hook under `sudo` would otherwise leave files that the checkout's owner cannot write.
/// Failing is no error, since some file systems have no owners.
pub fn give_to_owner_of_folder(path: &Path) {
    const ROOT: u32 = 0;
    // Everyone keeps their own files in a folder with this bit, such as `/tmp`.
    const STICKY: u32 = 0o1000;
    // SAFETY: geteuid takes no arguments and cannot fail.
    if unsafe { libc::geteuid() } != ROOT {
        return;
    }
    if let Some(parent) = path.parent()
        && let Ok(folder) = parent.metadata()
        && folder.uid() != ROOT
        && folder.mode() & STICKY == 0
    {
        let _ = lchown(path, Some(folder.uid()), Some(folder.gid()));
    }
}

/// Whether nobody but its owner has any access to a file.
pub fn is_private(metadata: &Metadata) -> bool {
    metadata.mode() & 0o077 == 0
}

fn children_of(pid: u32) -> Vec<u32> {
    let Ok(threads) = fs::read_dir(format!("/proc/{pid}/task")) else {
        return Vec::new();
    };
    // A child is listed under the thread that started it.
    let mut children = Vec::new();
    for thread in threads.flatten() {
        let listed = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        let pids = listed.split_whitespace();
        children.extend(pids.filter_map(|child| child.parse::<u32>().ok()));
    }
    children
}

/// Ends a child that has not been waited for, and where `/proc` shows them, all that it started.
pub fn kill_with_descendants(pid: u32) {
    // The children are listed first, because they get another parent when this one ends.
    let children = children_of(pid);
    // SAFETY: kill takes no pointers.
    unsafe { libc::kill(pid.cast_signed(), libc::SIGKILL) };
    for child in children {
        kill_with_descendants(child);
    }
}

/// Becomes the parent of any descendant whose own parent ends, so that `kill_children` finds it.
pub fn adopt_orphans() {
    // SAFETY: this option takes no pointers.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong)
    };
}

/// Ends all that this process started, as far as `/proc` shows it.
pub fn kill_children() {
    for child in children_of(std::process::id()) {
        kill_with_descendants(child);
    }
}

/// Gives up the terminal, so that nothing we start can ask there, and begins a process group.
pub fn leave_terminal() {
    // SAFETY: setsid takes no pointers.
    unsafe { libc::setsid() };
}

/// Ends this process and all that it has started since [`leave_terminal`].
pub fn kill_own_group() {
    // The group is named by our own id, so this cannot reach one that we merely belong to.
    // SAFETY: kill takes no pointers.
    unsafe { libc::kill(-std::process::id().cast_signed(), libc::SIGKILL) };
}

/// Returns at Ctrl-C, at a request to end, or when the terminal closes.
pub async fn stop_requested() -> io::Result<()> {
    // `nohup` has us ignore SIGHUP, to outlive the terminal. Ignoring it again shows if it did.
    // SAFETY: ignoring a signal installs no handler.
    let previous_action = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let mut signals = vec![
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    ];
    if previous_action != libc::SIG_IGN {
        signals.push(signal(SignalKind::hangup())?);
    }
    std::future::poll_fn(|context| {
        for signal in &mut signals {
            if signal.poll_recv(context).is_ready() {
                return Poll::Ready(Ok(()));
            }
        }
        Poll::Pending
    })
    .await
}

/// Gives a temporary file the permissions of an ordinary new one, before the umask.
pub fn as_new_file(builder: &mut tempfile::Builder<'_, '_>) {
    builder.permissions(Permissions::from_mode(0o666));
}

/// Gives `file` the mode of `original`, and its owner and group as far as we are allowed to.
pub fn copy_access(original: &Metadata, file: &File) -> io::Result<()> {
    if fchown(file, Some(original.uid()), Some(original.gid())).is_err() {
        // Only root may give a file away, but any member of the group may keep the group.
        let _ = fchown(file, None, Some(original.gid()));
    }
    file.set_permissions(original.permissions())
}

/// Asks that a folder's entries reach the disk.
///
/// Failing is no error: some file systems cannot do it, and the data is synced anyway.
pub fn sync_dir(path: &Path) {
    if let Ok(dir) = File::open(path) {
        let _ = dir.sync_all();
    }
}

/// What tells a live process from an earlier one with its number, if `/proc` has its start time.
pub fn process_name(pid: u32) -> String {
    match ProcessStatus::of(pid) {
        Some(status) => format!("{pid}@{}", status.start_time),
        None => pid.to_string(),
    }
}

pub fn parent() -> u32 {
    parent_id()
}

/// Whether the process with this [`process_name`] is known to be running.
pub fn is_running(name: &str) -> bool {
    let pid = name.split_once('@').and_then(|(pid, _)| pid.parse().ok());
    pid.is_some_and(|pid| process_name(pid) == name)
}

/// The [`process_name`] of this one's parent, of that one's, and so on.
pub fn ancestor_names() -> Vec<String> {
    let mut names = Vec::new();
    let mut pid = parent_id();
    while let Some(status) = ProcessStatus::of(pid) {
        names.push(process_name(pid));
        pid = status.parent;
    }
    names
}

/// When a file or its attributes last changed, in nanoseconds. No program can set this back.
pub fn change_time(metadata: &Metadata) -> i128 {
    i128::from(metadata.ctime()) * 1_000_000_000 + i128::from(metadata.ctime_nsec())
}

/// The process that started this one, not counting shells in between.
pub fn starter() -> u32 {
    let mut pid = parent_id();
    // A shell with no parent is the first process of a container.
    while let Some(status) = ProcessStatus::of(pid)
        && status.parent != 0
        && SHELLS.contains(&status.command.as_str())
    {
        pid = status.parent;
    }
    pid
}

/// Fields 2, 4 and 22 of proc_pid_stat(5).
struct ProcessStatus {
    command: String,
    parent: u32,
    /// In clock ticks since the system started.
    start_time: u64,
}

impl ProcessStatus {
    fn of(pid: u32) -> Option<Self> {
        let line = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        Self::parse(&line)
    }

    fn parse(line: &str) -> Option<Self> {
        // The command stands in parentheses, and may itself hold spaces and parentheses.
        let (_, from_command) = line.split_once('(')?;
        let (command, from_third_field) = from_command.rsplit_once(") ")?;
        let fields = from_third_field.split(' ');
        Some(Self {
            command: command.to_owned(),
            parent: fields.clone().nth(4 - 3)?.parse().ok()?,
            start_time: fields.clone().nth(22 - 3)?.parse().ok()?,
        })
    }
}

/// Keeps a child, and the ssh that it starts, from asking at `/dev/tty`.
///
/// Ctrl-C then no longer reaches it, so on Linux it is ended when we are.
pub fn without_terminal(command: &mut Command) {
    // SAFETY: between fork and exec, `detach` only makes system calls. It neither allocates nor
    // locks.
    unsafe { command.pre_exec(detach) };
}

/// Keeps a program running when our own group of processes is ended.
pub fn in_background(command: &mut Command) {
    command.process_group(0);
}

fn detach() -> io::Result<()> {
    // SAFETY: neither call takes a pointer.
    unsafe {
        libc::setsid();
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_read_whatever_the_command_is_called() {
        let line = "1 (a) (b) S 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23";
        let status = ProcessStatus::parse(line).unwrap();
        assert_eq!(status.command, "a) (b");
        assert_eq!(status.parent, 4);
        assert_eq!(status.start_time, 22);
    }
}
