//! Starting `git`. Only `Git::online` may prompt, use the network, or run a program that the repository names.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::thread;

use super::{Oid, Repository};
use crate::error::{Error, Result};
use crate::platform;
use crate::text::{budget, decode, redact::redact};

/// Variables with which a calling git hook would point us at another repository or index, and those that
/// change what plumbing reads or prints.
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

/// A git that is too old for `GIT_NO_LAZY_FETCH` is still left no protocol to fetch with.
const SETTINGS: &[&str] = &[
    "core.fsmonitor=false",
    "core.attributesFile=",
    "core.bigFileThreshold=16m",
    "protocol.allow=never",
];

/// One run of git.
#[must_use]
pub struct Git {
    command: Command,
    name: &'static str,
    input: Option<Vec<u8>>,
}

/// The `user.name` that git would use in `dir`.
pub fn user_name(dir: &Path) -> Option<String> {
    let name = Git::new(dir, "config user.name").text().ok()?;
    (!name.is_empty()).then_some(name)
}

impl Repository {
    /// Fails if git is missing, or refuses this repository.
    pub fn check_usable(&self) -> Result<()> {
        self.git("rev-parse --git-dir").bytes()?;
        Ok(())
    }

    /// `words` are the subcommand and its fixed flags, with spaces between them.
    pub fn git(&self, words: &'static str) -> Git {
        Git::new(&self.top, words)
    }
}

impl Git {
    pub fn new(dir: &Path, words: &'static str) -> Self {
        let mut command = Command::new("git");
        command.args(["--no-optional-locks", "--no-replace-objects"]);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command.env("GIT_FLUSH", "0").env("GIT_GRAFT_FILE", "");
        command
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_TERMINAL_PROMPT", "0");
        Self::of(command, dir, words)
    }

    /// For `fetch` and `push`, with the user's settings and credentials. Its messages are in English.
    pub(super) fn online(dir: &Path, setting: &str, words: &'static str, may_prompt: bool) -> Self {
        let mut command = Command::new("git");
        command.args(["-c", setting]).env("LANGUAGE", "en");
        if !may_prompt {
            command
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GCM_INTERACTIVE", "never");
            platform::without_terminal(&mut command);
        }
        Self::of(command, dir, words)
    }

    fn of(mut command: Command, dir: &Path, words: &'static str) -> Self {
        command.current_dir(dir).args(words.split(' '));
        for name in UNWANTED_VARS {
            command.env_remove(name);
        }
        Self {
            command,
            name: words.split(' ').next().unwrap_or(words),
            input: None,
        }
    }

    /// Its exit status and all that it printed.
    pub(super) fn outcome(mut self) -> Result<Output> {
        let output = self.spawn()?.wait_with_output();
        output.map_err(|cause| Error::new(format!("cannot read from git {}: {cause}", self.name)))
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            input: Some(bytes.into()),
            ..self
        }
    }

    /// Its output, if it succeeds.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream(|output| output.read_to_end(&mut bytes))
            .map(|_| bytes)
    }

    /// Its output without the last line break.
    pub fn text(self) -> Result<String> {
        let bytes = self.bytes()?;
        Ok(decode::lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into_owned())
    }

    /// The object ids that it prints, one to a line.
    pub fn oids(self) -> Result<Vec<Oid>> {
        Ok(self
            .text()?
            .lines()
            .filter_map(|line| line.parse().ok())
            .collect())
    }

    /// Hands its output to `read` as it comes. If `read` stops before the end, git is ended, and that is no failure.
    pub fn stream<T>(mut self, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        let mut child = self.spawn()?;
        let (stdin, stderr) = (child.stdin.take().zip(self.input), child.stderr.take());
        let mut output =
            BufReader::with_capacity(64 << 10, child.stdout.take().expect("it is piped"));
        let (value, is_cut, complaint) = thread::scope(|scope| {
            // If git stops reading, its exit status says why.
            stdin.map(|(mut pipe, input)| scope.spawn(move || pipe.write_all(&input)));
            let complaint = scope.spawn(|| {
                stderr
                    .into_iter()
                    .flat_map(|pipe| BufReader::new(pipe).bytes())
                    .map_while(io::Result::ok)
                    .collect::<Vec<u8>>()
            });
            let value = read(&mut output);
            let is_cut = !output.fill_buf().is_ok_and(<[u8]>::is_empty);
            if is_cut {
                let _ = child.kill();
            }
            drop(output);
            (value, is_cut, complaint.join().unwrap_or_default())
        });
        match (child.wait(), value) {
            (Ok(status), _) if !status.success() && !is_cut => Err(failure(self.name, &complaint)),
            (Err(cause), _) | (_, Err(cause)) => Err(Error::new(format!(
                "cannot read from git {}: {cause}",
                self.name
            ))),
            (_, Ok(value)) => Ok(value),
        }
    }

    fn spawn(&mut self) -> Result<Child> {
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
            .map_err(|cause| {
                let error = Error::new(format!("cannot start git: {cause}"));
                if cause.kind() == ErrorKind::NotFound {
                    error.with_hint("install git, or add it to PATH")
                } else {
                    error
                }
            })
    }
}

/// A remote's address may have a password in it.
pub(super) fn failure(name: &str, stderr: &[u8]) -> Error {
    Error::new(format!(
        "git {name} failed: {}",
        budget::cut(&redact(decode::lossy(stderr).trim()), 1000)
    ))
}
