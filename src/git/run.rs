//! Starting `git`.
//!
//! Invariant: only [`Git::online`] may prompt, use the network, or run a program that the
//! repository names. Every other run must be safe in a clone that a stranger prepared.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use super::{Oid, Repository};
use crate::error::{Error, Result};
use crate::platform;
use crate::text::{decode, quote};

/// Variables with which a calling git hook would point us at another repository or index, and
/// those that change what plumbing reads or prints.
const UNWANTED_VARS: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

const OFFLINE_SETTINGS: &[&str] = &[
    "core.fsmonitor=false",
    "core.attributesFile=",
    "core.bigFileThreshold=16m",
    // Otherwise git looks among the refs for each id that it is given, in case one has that name.
    "core.warnAmbiguousRefs=false",
    // A git that is too old for `GIT_NO_LAZY_FETCH` is still left no protocol to fetch with.
    "protocol.allow=never",
];

/// A run that reads all of history would otherwise keep every pack in memory.
const BULK_SETTINGS: &[&str] = &[
    "core.deltaBaseCacheLimit=64m",
    "core.packedGitLimit=48m",
    "core.packedGitWindowSize=8m",
];

/// Git allocates and frees two whole files for each diff. With these, glibc does not hand that
/// memory back to the system each time. Other allocators ignore them.
const ALLOCATOR_VARS: [(&str, &str); 2] = [
    ("MALLOC_TRIM_THRESHOLD_", "33554432"),
    ("MALLOC_MMAP_THRESHOLD_", "8388608"),
];

/// The capacity of a pipe on Linux, so that one read empties it.
const OUTPUT_BUFFER_BYTES: usize = 64 << 10;
/// How much of git's own message an error quotes. A remote's hook can print pages.
const MAX_STDERR_BYTES: usize = 1000;

/// One run of git.
#[must_use]
pub(super) struct Git {
    command: Command,
    subcommand: &'static str,
    input: Option<Vec<u8>>,
    deadline: Option<Instant>,
}

impl Repository {
    /// Fails if git is missing, or refuses this repository.
    pub fn check_usable(&self) -> Result<()> {
        self.git("rev-parse --git-dir").bytes()?;
        Ok(())
    }

    /// An offline run at the top of the worktree.
    pub(super) fn git(&self, words: &'static str) -> Git {
        Git::offline(&self.top, words)
    }

    /// The same for a run that may read all of history, with further `settings`.
    pub(super) fn bulk_git(&self, settings: &[String], words: &'static str) -> Git {
        let mut command = offline_command();
        let own_settings = settings.iter().map(String::as_str);
        for setting in BULK_SETTINGS.iter().copied().chain(own_settings) {
            command.args(["-c", setting]);
        }
        command.envs(ALLOCATOR_VARS);
        Git::with_words(command, &self.top, words)
    }
}

impl Git {
    /// `words` are the subcommand and its fixed flags, with one space between them.
    pub fn offline(dir: &Path, words: &'static str) -> Self {
        Self::with_words(offline_command(), dir, words)
    }

    /// For `fetch` and `push`, with the user's credentials and settings, and one `setting` more.
    pub fn online(dir: &Path, setting: &str, words: &'static str) -> Self {
        let mut command = Command::new("git");
        command.args(["-c", setting]);
        // Callers tell failures apart by their English wording.
        command.env("LANGUAGE", "en");
        Self::with_words(command, dir, words)
    }

    fn with_words(mut command: Command, dir: &Path, words: &'static str) -> Self {
        command.current_dir(dir).args(words.split(' '));
        for name in UNWANTED_VARS {
            command.env_remove(name);
        }
        Self {
            command,
            subcommand: words.split(' ').next().unwrap_or(words),
            input: None,
            deadline: None,
        }
    }

    /// Keeps git, its credential manager and ssh from asking for a password.
    pub fn without_prompts(mut self) -> Self {
        self.command
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GCM_INTERACTIVE", "never");
        platform::without_terminal(&mut self.command);
        self
    }

    /// Keeps them from asking in a window too, for a process that has no terminal. Git stays in our
    /// process group, so that it can be ended with us.
    pub fn unattended(mut self) -> Self {
        self.command
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GCM_INTERACTIVE", "never")
            // An empty value overrides `core.askPass` and `SSH_ASKPASS` as well.
            .env("GIT_ASKPASS", "")
            .env("SSH_ASKPASS_REQUIRE", "never")
            // An ssh before 8.4 does not know that variable, and asks wherever it has a display.
            .env_remove("DISPLAY")
            .env_remove("SSH_ASKPASS");
        self
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Gives git each of `lines` on a line of its standard input.
    pub fn input_lines(self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut text = String::new();
        for line in lines {
            text.push_str(line.as_ref());
            text.push('\n');
        }
        self.input(text)
    }

    /// Ends git if its output is still being read at the deadline, which makes the run fail.
    pub fn until(mut self, deadline: impl Into<Option<Instant>>) -> Self {
        self.deadline = deadline.into();
        self
    }

    /// Its exit status and all that it printed, for a caller that judges failures itself.
    pub fn output(mut self) -> Result<Output> {
        let child = self.spawn()?;
        child
            .wait_with_output()
            .map_err(|cause| read_error(self.subcommand, cause))
    }

    /// Its output, if it succeeds.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream(|output| output.read_to_end(&mut bytes))?;
        Ok(bytes)
    }

    /// Its output without the last line break.
    pub fn text(self) -> Result<String> {
        let bytes = self.bytes()?;
        let trimmed = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
        Ok(decode::lossy(trimmed).into_owned())
    }

    /// The object ids that it prints, one to a line.
    pub fn oids(self) -> Result<Vec<Oid>> {
        let text = self.text()?;
        Ok(text.lines().filter_map(|line| line.parse().ok()).collect())
    }

    /// Hands its output to `read` as it comes. If `read` stops before the end, git is ended, and
    /// that is no failure.
    pub fn stream<T>(mut self, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        let mut child = self.spawn()?;
        let stdin = child.stdin.take();
        let stdout = child.stdout.take().expect("stdout is piped");
        let stderr = child.stderr.take().expect("stderr is piped");
        let mut output = BufReader::with_capacity(OUTPUT_BUFFER_BYTES, stdout);

        // Git blocks on whichever pipe is full, so each pipe is served by a thread of its own.
        thread::scope(|scope| {
            if let Some(mut pipe) = stdin
                && let Some(input) = self.input
            {
                // If git stops reading, its exit status says why.
                scope.spawn(move || pipe.write_all(&input));
            }
            let stderr_reader = scope.spawn(|| read_stderr(stderr));
            let (reading, end_of_reading) = mpsc::channel();
            let process = child.id();
            let timer = self
                .deadline
                .map(|deadline| scope.spawn(move || end_at(deadline, process, &end_of_reading)));

            let value = read(&mut output);
            let was_read_to_end = output.fill_buf().is_ok_and(<[u8]>::is_empty);
            if !was_read_to_end {
                let _ = child.kill();
            }
            drop(output);
            // The timer stops before git is waited for, since its id may then be given to another.
            drop(reading);
            if let Some(timer) = timer {
                let _ = timer.join();
            }

            let stderr = stderr_reader.join().unwrap_or_default();
            let status = child
                .wait()
                .map_err(|cause| read_error(self.subcommand, cause))?;
            if was_read_to_end && !status.success() {
                return Err(failure(self.subcommand, &stderr));
            }
            value.map_err(|cause| read_error(self.subcommand, cause))
        })
    }

    fn spawn(&mut self) -> Result<Child> {
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            return Err(read_error(self.subcommand, ErrorKind::TimedOut.into()));
        }
        let stdin = if self.input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        };
        self.command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(start_error)
    }
}

fn offline_command() -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "--no-replace-objects"]);
    for setting in OFFLINE_SETTINGS {
        command.args(["-c", setting]);
    }
    command
        .env("GIT_FLUSH", "0")
        .env("GIT_GRAFT_FILE", "")
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_TERMINAL_PROMPT", "0");
    command
}

/// Ends a process at the deadline, unless the channel is closed first.
fn end_at(deadline: Instant, process: u32, channel: &Receiver<()>) {
    let time_left = deadline.saturating_duration_since(Instant::now());
    if channel.recv_timeout(time_left) == Err(RecvTimeoutError::Timeout) {
        // `git` may be a script, whose children would keep the pipes open.
        platform::kill_with_descendants(process);
    }
}

fn read_stderr(mut pipe: ChildStderr) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Whatever was read before a failure is still worth showing.
    let _ = pipe.read_to_end(&mut bytes);
    bytes
}

fn start_error(cause: io::Error) -> Error {
    let is_missing = cause.kind() == ErrorKind::NotFound;
    let error = Error::caused_by("cannot start git", cause);
    if is_missing {
        error.with_hint("install git, or add it to PATH")
    } else {
        error
    }
}

fn read_error(subcommand: &str, cause: io::Error) -> Error {
    Error::caused_by(format_args!("cannot read from git {subcommand}"), cause)
}

/// Git's own message is redacted, because a remote's address may have a password in it.
pub(super) fn failure(subcommand: &str, stderr: &[u8]) -> Error {
    let message = quote::excerpt(decode::lossy(stderr).trim(), MAX_STDERR_BYTES);
    Error::new(format!("git {subcommand} failed: {message}"))
}
