//! A temporary home and project, and ctxlog run in them with a cleared environment.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use predicates::Predicate;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ctxlog");

/// How long a test waits for something that must come.
///
/// It only keeps a broken test from hanging, so it is far longer than a busy machine needs.
const MAX_WAIT: Duration = Duration::from_secs(15 * 60);

/// For commands that race each other. The default of ten seconds can pass on a busy machine.
pub const LONG_LOCK_TIMEOUT: &str = "--lock-timeout=15m";

/// A temporary folder that holds a home and a project. It is removed when this is dropped.
pub struct Sandbox {
    _temp: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::in_folder(tempfile::tempdir().unwrap())
    }

    /// A sandbox whose path is equally long on every machine, for output that is cut to a budget.
    pub fn with_fixed_path_length() -> Self {
        const PATH_BYTES: usize = 120;
        const RANDOM_BYTES: usize = 6;
        let parent = std::env::temp_dir().canonicalize().unwrap();
        let taken = parent.as_os_str().len() + "/".len() + RANDOM_BYTES;
        let padding = PATH_BYTES
            .checked_sub(taken)
            .expect("point TMPDIR at a shorter path");
        let temp = tempfile::Builder::new()
            .prefix(&"x".repeat(padding))
            .rand_bytes(RANDOM_BYTES)
            .tempdir();
        Self::in_folder(temp.unwrap())
    }

    fn in_folder(temp: TempDir) -> Self {
        let root = temp.path().canonicalize().unwrap();
        let home = root.join("home");
        let project = root.join("project");
        fs::create_dir(&home).unwrap();
        fs::create_dir(&project).unwrap();
        // Whatever lies above the temporary folder, the search for a store must not find it.
        for folder in root.ancestors() {
            for name in [".ctxlog", ".git", ".agentjournal"] {
                let stray = folder.join(name);
                assert!(
                    !stray.exists(),
                    "{stray:?} exists; point TMPDIR somewhere else"
                );
            }
        }
        Self {
            _temp: temp,
            root,
            home,
            project,
        }
    }

    /// A sandbox whose project is a git repository with one commit.
    pub fn with_git() -> Self {
        let sandbox = Self::new();
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
        sandbox
    }

    /// Any program, to be run in the project with nothing of the real environment but PATH.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let path = std::env::vars_os().find(|(name, _)| name == "PATH");
        command
            .env_clear()
            .envs(path)
            .env("HOME", &self.home)
            .env("TZ", "UTC")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.test");
        }
        command.current_dir(&self.project).stdin(Stdio::null());
        command
    }

    /// ctxlog with these arguments, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    /// Runs ctxlog, which may fail.
    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).finish()
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).success().stdout
    }

    /// Runs a command with `--json`, and returns its rows.
    #[track_caller]
    pub fn rows(&self, args: &[&str]) -> Vec<Value> {
        self.run(&[args, &["--json"]].concat()).success().rows()
    }

    /// Runs a shell script, in which `$CTXLOG` is the binary.
    pub fn shell(&self, script: &str) -> Output {
        self.program("bash")
            .args(["-c", script])
            .env("CTXLOG", BINARY)
            .finish()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.program("git").args(args).finish().success().stdout
    }

    #[track_caller]
    pub fn append(&self, shard: &str, msg: &str) {
        self.ok(&["append", "-shard", shard, "-msg", msg]);
    }

    /// Every message in a shard, the oldest first.
    #[track_caller]
    pub fn messages(&self, shard: &str) -> Vec<String> {
        strings(&self.rows(&["read", "-shard", shard, "--after=0"]), "msg")
    }

    /// Runs a command with `--json`, and returns one string field of each row.
    #[track_caller]
    pub fn column(&self, args: &[&str], field: &str) -> Vec<String> {
        strings(&self.rows(args), field)
    }

    /// What `wake --json` prints with these further arguments.
    #[track_caller]
    pub fn wake(&self, args: &[&str]) -> Value {
        self.rows(&[&["wake"], args].concat()).remove(0)
    }

    /// A path relative to the project.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every file and folder in the sandbox outside `.git`. A file has its contents, and a folder
    /// `None`.
    pub fn tree(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let mut found = BTreeMap::new();
        let mut folders = vec![self.root.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap() {
                let entry = entry.unwrap();
                if entry.file_name() == ".git" {
                    continue;
                }
                if entry.file_type().unwrap().is_dir() {
                    folders.push(entry.path());
                }
                found.insert(entry.path(), fs::read(entry.path()).ok());
            }
        }
        found
    }
}

/// Runs a command to its end, and collects its output.
pub trait Finish {
    fn finish_with(&mut self, stdin: impl Into<Vec<u8>>) -> Output;

    fn finish(&mut self) -> Output {
        self.finish_with("")
    }
}

impl Finish for Command {
    fn finish_with(&mut self, stdin: impl Into<Vec<u8>>) -> Output {
        // assert_cmd wants to own the command, but `Command`'s builder methods lend only a
        // reference.
        let command = std::mem::replace(self, Command::new("used"));
        let output = assert_cmd::Command::from_std(command)
            .write_stdin(stdin)
            .output()
            .unwrap();

        Output {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// Checks the exit code, and that stderr says `words`.
    #[track_caller]
    pub fn exits(self, code: i32, words: &str) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        assert_has(&self.stderr, words);
        self
    }

    /// Stdout, as JSON Lines.
    pub fn rows(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    let has_words = predicates::str::contains(words);
    assert!(has_words.eval(text), "{words:?} is missing from:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, words: &str) {
    assert!(!text.contains(words), "{words:?} is in:\n{text}");
}

/// One string field of each row.
#[track_caller]
pub fn strings<'a>(rows: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<String> {
    rows.into_iter()
        .map(|row| row[field].as_str().unwrap().to_owned())
        .collect()
}

/// The words of a command line that has no quoting.
pub fn split_words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// A shard line with its ending.
pub fn shard_line(msg: &str) -> String {
    format!("{{\"ts\":1,\"agent\":\"\",\"msg\":{}}}\n", Value::from(msg))
}

/// Waits until `condition` holds.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < MAX_WAIT, "it did not happen");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A process that is still printing. It is ended when this is dropped.
pub struct Running {
    pub child: Child,
    lines: mpsc::Receiver<String>,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        // A read from a pipe cannot time out, but one from a channel can.
        std::thread::spawn(move || {
            for line in stdout.lines().map_while(Result::ok) {
                if sender.send(line).is_err() {
                    break;
                }
            }
        });
        Self { child, lines }
    }

    #[track_caller]
    pub fn next_row(&self) -> Value {
        serde_json::from_str(&self.next_line()).unwrap()
    }

    #[track_caller]
    pub fn next_line(&self) -> String {
        self.lines.recv_timeout(MAX_WAIT).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A file's lock, held as a stuck process would hold it, until this is dropped.
pub struct HeldLock(fs::File);

pub fn hold_lock(path: &Path) -> HeldLock {
    let file = fs::File::open(path).unwrap();
    fs2::FileExt::lock_exclusive(&file).unwrap();
    HeldLock(file)
}

impl Drop for HeldLock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another test is just starting has a copy of the file.
        fs2::FileExt::unlock(&self.0).unwrap();
    }
}
