//! The scratch repository in which everything is timed, and the commands that run in it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::measure::{self, Row, Timed, run_once};

pub struct Bench {
    binary: PathBuf,
    /// A Go ctxlog.
    peer: Option<PathBuf>,
    /// Whether inputs are small and rounds few, to check only that the benchmark works.
    pub quick: bool,
    /// It holds the repository, and is the home of every command.
    home: TempDir,
}

pub fn absolute(path: &Path) -> PathBuf {
    path.canonicalize()
        .unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
}

/// Runs a command, untimed, and returns what it prints.
pub fn stdout_of(mut command: Command) -> Vec<u8> {
    command
        .stdout(Stdio::piped())
        .output()
        .expect("the program starts")
        .stdout
}

impl Bench {
    pub fn new(binary: &Path, peer: Option<&Path>, quick: bool) -> Self {
        let bench = Self {
            binary: absolute(binary),
            peer: peer.map(absolute),
            quick,
            home: tempfile::tempdir().expect("a temporary folder"),
        };
        fs::create_dir_all(bench.path("")).expect("a project folder");
        run_once(bench.program("git", &["init", "-q", "-b", "main"]));
        bench
    }

    /// Whether the binary was built with the profile `dist`, whose folder Cargo names after it.
    pub fn is_dist_build(&self) -> bool {
        self.binary
            .parent()
            .is_some_and(|folder| folder.ends_with("dist"))
    }

    /// A path in the scratch repository.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join("project").join(relative)
    }

    /// A program by its full path, so that no run pays for searching PATH.
    pub fn program(&self, name: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let name = name.as_ref();
        let (_, path) = std::env::vars_os()
            .find(|(variable, _)| variable == "PATH")
            .expect("PATH is set");
        let file = std::env::split_paths(&path)
            .map(|folder| folder.join(name))
            .find(|file| file.is_file())
            .unwrap_or_else(|| panic!("the benchmark needs {name:?} on PATH"));
        // grep-like programs stop at the first match when their output is /dev/null.
        let output = File::create(self.home.path().join("output")).expect("an output file");
        let mut command = Command::new(file);
        command
            .args(args)
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.home.path())
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .stdout(output)
            .stderr(Stdio::null());
        command
    }

    pub fn ctxlog(&self, args: &[&str]) -> Command {
        self.program(&self.binary, args)
    }

    /// The same command, to be run in another folder.
    pub fn within(&self, folder: &str, mut command: Command) -> Command {
        command.current_dir(self.path(folder));
        command
    }

    pub fn compare(&self, row: Row<'_>) {
        measure::compare(&row, None, self.quick);
    }

    /// Also times the peer with `args`, if there is one.
    pub fn compare_with_peer(&self, row: Row<'_>, args: &[&str]) {
        match &self.peer {
            Some(peer) => measure::compare(
                &row,
                Some(Timed::Process(&|| self.program(peer, args))),
                self.quick,
            ),
            None => self.compare(row),
        }
    }

    /// Writes an input file through to the disk, so that the writing disturbs no later run.
    pub fn write_lines(&self, relative: &str, lines: impl IntoIterator<Item = String>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
        let mut file = BufWriter::new(File::create(path).expect("an input file"));
        for line in lines {
            writeln!(file, "{line}").expect("room for the input");
        }
        let file = file.into_inner().expect("room for the input");
        file.sync_all().expect("room for the input");
    }
}
