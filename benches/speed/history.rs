//! History against one `git log -p`, on a generated repository or a clone of a given one.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use crate::bench::{Bench, absolute, stdout_of};
use crate::measure::Timed::{Known, Process};
use crate::measure::{Row, Timed, run_once, take_turns};
use crate::{generated_history, hooks};

/// The repository's folder.
pub const FOLDER: &str = "history";

/// With more commits than this, those that the benchmark adds could pass history's default of
/// 20,000.
const MAX_COMMITS_BY_DEFAULT: usize = 19_000;

fn git(bench: &Bench, args: &[&str]) -> Command {
    bench.within(FOLDER, bench.program("git", args))
}

fn git_output(bench: &Bench, args: &[&str]) -> String {
    String::from_utf8(stdout_of(git(bench, args))).expect("text")
}

fn git_log(bench: &Bench) -> Command {
    git(bench, &["log", "-p", "-U0", "--no-merges"])
}

fn generate(bench: &Bench, commits: usize) {
    let path = bench.path("../import");
    let mut file = BufWriter::new(File::create(&path).expect("a file"));
    generated_history::write(&mut file, commits).expect("room for the import");
    run_once(bench.program("git", &["init", "-q", "-b", "main", FOLDER]));
    let mut import = git(bench, &["fast-import", "--quiet"]);
    import.stdin(File::open(&path).expect("the import"));
    run_once(import);
    fs::remove_file(path).expect("the import");
    run_once(git(bench, &["repack", "-adfq"]));
    run_once(git(bench, &["reset", "-q", "--hard"]));
}

struct Repository<'a> {
    bench: &'a Bench,
    commits: usize,
    /// The file that is asked about, and edited.
    file: String,
    edits_made: Cell<usize>,
}

impl<'a> Repository<'a> {
    fn open(bench: &'a Bench) -> Self {
        let count = git_output(bench, &["rev-list", "--count", "--no-merges", "HEAD"]);
        let changed = git_output(
            bench,
            &[
                "log",
                "--no-merges",
                "-1",
                "--name-only",
                "--format=",
                "--diff-filter=M",
            ],
        );
        Self {
            bench,
            commits: count.trim().parse().expect("a count"),
            file: changed.lines().next().expect("a changed file").to_owned(),
            edits_made: Cell::new(0),
        }
    }

    fn fits_default_window(&self) -> bool {
        self.commits <= MAX_COMMITS_BY_DEFAULT
    }

    /// `ctxlog history` over all commits.
    fn history(&self, args: &[&str]) -> Command {
        let mut command = self.bench.ctxlog(&["history"]);
        command.args(args);
        if !self.fits_default_window() {
            command.arg(format!("--max={}", 2 * self.commits));
        }
        self.bench.within(FOLDER, command)
    }

    fn history_without_cache(&self) -> Command {
        // Before the first run there is none.
        let _ = fs::remove_dir_all(self.bench.path(FOLDER).join(".ctxlog"));
        self.history(&[])
    }

    fn history_after_a_commit(&self, args: &[&str]) -> Command {
        let edit = self.edits_made.get();
        self.edits_made.set(edit + 1);
        let path = self.bench.path(FOLDER).join(&self.file);
        let mut file = File::options().append(true).open(path).expect("the file");
        writeln!(file, "edit_{edit} = 1").expect("room for the edit");
        let mut commit = git(self.bench, &[]);
        for setting in [
            "user.name=Bench",
            "user.email=bench@example.test",
            "gc.auto=0",
        ] {
            commit.args(["-c", setting]);
        }
        commit.args(["commit", "-qm", "Edit", "--", &self.file]);
        run_once(commit);
        self.history(args)
    }

    fn compare(&self, name: &str, ours: &dyn Fn() -> Command, git_log: Timed<'_>, target: f64) {
        self.bench.compare(Row {
            name: &format!("{name}, {} commits", self.commits),
            ours: Process(ours),
            baseline_name: "git log -p",
            baseline: git_log,
            target: Some(target),
        });
    }
}

pub fn run(bench: &Bench, source: Option<&Path>, commits: usize) {
    if let Some(source) = source {
        let mut clone = bench.program("git", &["clone", "-q"]);
        clone.arg(absolute(source)).arg(FOLDER);
        run_once(clone);
    } else {
        generate(bench, if bench.quick { 300 } else { commits });
    }
    let repository = Repository::open(bench);
    let file = &repository.file;
    // The log takes a hundred times as long as most rows, so only the first takes turns with it.
    let log = Known(take_turns(&[Process(&|| git_log(bench))], bench.quick)[0]);
    repository.compare(
        "history, cold",
        &|| repository.history_without_cache(),
        Process(&|| git_log(bench)),
        0.75,
    );

    let plan = "cache the parsed config in the reader";
    for (args, target) in [
        (&["context", "--file", file, "--revert"][..], 0.01),
        (&["query", "--file", file], 0.01),
        (&["search", plan, "--file", file], 0.01),
        (&["audit"], 0.05),
    ] {
        repository.compare(
            &format!("history {}", args[0]),
            &|| repository.history(args),
            log,
            target,
        );
    }
    // `brief` and hooks take no `--max`.
    if repository.fits_default_window() {
        repository.compare(
            "brief FILE",
            &|| bench.within(FOLDER, bench.ctxlog(&["brief", file])),
            log,
            0.01,
        );
        hooks::compare_look_up(bench, file, repository.commits);
    }
    for (name, args, target) in [
        (
            "history context after a commit",
            &["context", "--file", file][..],
            0.02,
        ),
        ("history (refresh) after a commit", &[], 0.03),
    ] {
        repository.compare(
            name,
            &|| repository.history_after_a_commit(args),
            log,
            target,
        );
    }
}
