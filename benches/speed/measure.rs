//! Timing processes against each other, and printing a row for each comparison.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// A comparison goes on for this long, within the bounds on its rounds.
const TIME_PER_ROW: Duration = Duration::from_secs(2);
const ROUNDS: std::ops::RangeInclusive<usize> = 5..=1000;

pub struct Bench {
    binary: PathBuf,
    peer: Option<PathBuf>,
    pub quick: bool,
    dir: TempDir,
}

/// Makes the command for one run. Making it is not timed.
pub type Make<'a> = &'a dyn Fn() -> Command;

pub struct Row<'a> {
    pub name: String,
    pub ours: Make<'a>,
    pub baseline: (&'a str, Make<'a>),
    /// The highest ratio that meets the target.
    pub target: Option<f64>,
    pub peer: Option<Make<'a>>,
}

impl Bench {
    pub fn new(binary: &Path, peer: Option<&Path>, quick: bool) -> Self {
        let absolute = |path: &Path| {
            path.canonicalize()
                .unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
        };
        let dir = tempfile::tempdir().expect("a temporary folder");
        let bench = Self {
            binary: absolute(binary),
            peer: peer.map(absolute),
            quick,
            dir,
        };
        fs::create_dir_all(bench.path("")).expect("a project folder");
        run_once(bench.program("git", &["init", "-q", "-b", "main"]));
        println!(
            "| | ms | peak MB | baseline | ms | ratio | target | peer's ratio |\n|---|--:|--:|---|--:|--:|---|--:|"
        );
        bench
    }

    /// A path in the scratch repository.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.dir.path().join("project").join(relative)
    }

    /// A program by its full path, so that no run pays for searching PATH.
    pub fn program(&self, name: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let (_, path) = std::env::vars_os()
            .find(|(name, _)| name == "PATH")
            .expect("PATH is set");
        let name = name.as_ref();
        let found = std::env::split_paths(&path)
            .map(|dir| dir.join(name))
            .find(|file| file.is_file());
        let mut command =
            Command::new(found.unwrap_or_else(|| panic!("the benchmark needs {name:?} on PATH")));
        command
            .args(args)
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.dir.path())
            .current_dir(self.path(""));
        command.stdin(Stdio::null()).stderr(Stdio::null());
        // grep-like programs stop at the first match when their output is /dev/null.
        command.stdout(File::create(self.dir.path().join("output")).expect("an output file"));
        command
    }

    pub fn ctxlog(&self, args: &[&str]) -> Command {
        self.program(&self.binary, args)
    }

    /// A comparison in which the peer, if there is one, gets the same arguments as we do.
    pub fn compare_with_peer(
        &self,
        name: String,
        args: &[&str],
        baseline: (&str, Make<'_>),
        target: Option<f64>,
    ) {
        let peer = self
            .peer
            .as_ref()
            .map(|peer| move || self.program(peer, args));
        let peer = peer.as_ref().map(|make| make as Make<'_>);
        self.compare(Row {
            name,
            ours: &|| self.ctxlog(args),
            baseline,
            target,
            peer,
        });
    }

    /// Runs the commands in turn, so that a change in the machine's load hits all alike, and prints their medians.
    pub fn compare(&self, row: Row<'_>) {
        let makers: Vec<Make<'_>> = [row.ours, row.baseline.1]
            .into_iter()
            .chain(row.peer)
            .collect();
        let (medians, peak) = self.measure(&makers);
        print_row(
            &row.name,
            (medians[0], peak),
            (row.baseline.0, medians[1]),
            row.target,
            medians.get(2).copied(),
        );
    }

    /// The median of a baseline that is too slow to take turns with.
    pub fn time(&self, make: Make<'_>) -> f64 {
        self.measure(&[make]).0[0]
    }

    pub fn compare_with(&self, name: &str, ours: Make<'_>, baseline: (&str, f64), target: f64) {
        let (medians, peak) = self.measure(&[ours]);
        print_row(name, (medians[0], peak), baseline, Some(target), None);
    }

    /// For what is not a process of its own, and so has no peak memory.
    pub fn compare_call(
        &self,
        name: &str,
        call: &dyn Fn(),
        (baseline, make): (&str, Make<'_>),
        target: f64,
    ) {
        let timed = || {
            let start = Instant::now();
            call();
            (start.elapsed().as_secs_f64() * 1e3, 0.0)
        };
        let (medians, none) = self.take_turns(&[&timed, &|| run_once(make())]);
        print_row(
            name,
            (medians[0], none),
            (baseline, medians[1]),
            Some(target),
            None,
        );
    }

    fn measure(&self, makers: &[Make<'_>]) -> (Vec<f64>, f64) {
        let runs: Vec<_> = makers.iter().map(|make| || run_once(make())).collect();
        self.take_turns(&runs.iter().map(|run| run as _).collect::<Vec<_>>())
    }

    /// The median of each, and the first one's peak memory.
    fn take_turns(&self, runs: &[&dyn Fn() -> (f64, f64)]) -> (Vec<f64>, f64) {
        let mut times = vec![Vec::new(); runs.len()];
        let mut peak = 0.0;
        let start = Instant::now();
        for round in 0..*ROUNDS.end() {
            if round > *ROUNDS.start() && (self.quick || start.elapsed() > TIME_PER_ROW) {
                break;
            }
            for (index, run) in runs.iter().enumerate() {
                let (millis, megabytes) = run();
                times[index].push(millis);
                peak = if index == 0 {
                    megabytes.max(peak)
                } else {
                    peak
                };
            }
        }
        (times.into_iter().map(median).collect(), peak)
    }

    pub fn write_lines(&self, relative: &str, lines: impl Iterator<Item = String>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
        let mut file = BufWriter::new(File::create(path).expect("an input file"));
        for line in lines {
            writeln!(file, "{line}").expect("room for the input");
        }
        file.into_inner()
            .expect("room for the input")
            .sync_all()
            .expect("room for the input");
    }
}

fn print_row(
    name: &str,
    (ours, peak): (f64, f64),
    (baseline, base): (&str, f64),
    target: Option<f64>,
    peer: Option<f64>,
) {
    let ratio = ours / base;
    let target = target
        .map(|most| format!("{most}{}", if ratio > most { " MISSED" } else { "" }))
        .unwrap_or_default();
    let peer = peer
        .map(|peer| format!("{:.1}", peer / base))
        .unwrap_or_default();
    let digits = if ratio < 0.1 { 3 } else { 2 };
    let peak = if peak > 0.0 {
        format!("{peak:.1}")
    } else {
        String::new()
    };
    println!(
        "| {name} | {ours:.2} | {peak} | {baseline} | {base:.2} | {ratio:.digits$} | {target} | {peer} |"
    );
}

/// The first run only warms the caches.
fn median(mut times: Vec<f64>) -> f64 {
    times[1..].sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Runs a command that must succeed, and returns its milliseconds and its peak memory in MB.
#[expect(unsafe_code, reason = "std does not report a child's peak memory")]
#[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
pub fn run_once(mut command: Command) -> (f64, f64) {
    // SAFETY: `rusage` is plain integers, for which all zeros is a value.
    let (mut status, mut usage): (i32, libc::rusage) = (0, unsafe { std::mem::zeroed() });
    let start = Instant::now();
    let child = command.spawn().expect("the program starts");
    // SAFETY: both pointers are to live values of the types that wait4 fills.
    let reaped = unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) };
    let elapsed = start.elapsed();
    assert!(reaped > 0 && status == 0, "{command:?} failed");
    let unit = if cfg!(target_os = "macos") {
        1.0
    } else {
        1024.0
    };
    (
        elapsed.as_secs_f64() * 1e3,
        usage.ru_maxrss as f64 * unit / 1e6,
    )
}
