//! History against one `git log -p`, on a generated repository or a clone of a given one.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use crate::hooks;
use crate::measure::{Bench, Row, run_once};

const FILES: usize = 300;
const LINES: usize = 300;
const WORDS: &[&str] = &[
    "buffer", "cache", "config", "parse", "reader", "retry", "session", "socket", "stream",
    "token", "walker", "writer", "limit", "queue", "header", "index",
];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.below(WORDS.len())]
    }

    fn line(&mut self) -> String {
        let directive = if self.below(1000) == 0 {
            "  # noqa"
        } else {
            ""
        };
        format!(
            "    {}_{} = {}_{}({}, {}){directive}\n",
            self.word(),
            self.below(500),
            self.word(),
            self.word(),
            self.word(),
            self.below(100_000)
        )
    }
}

/// Each commit replaces up to 12 lines in each of up to 3 files, and one in a hundred reverts the one before.
fn generate(bench: &Bench, commits: usize) {
    let mut random = Random(1);
    let path = bench.path("../import");
    let mut files: Vec<Vec<String>> = (0..FILES)
        .map(|_| (0..LINES).map(|_| random.line()).collect())
        .collect();
    let mut out = BufWriter::new(File::create(&path).expect("a file"));
    let mut before = Vec::new();
    let mut subject = String::new();
    for n in 0..commits {
        let mut changed: Vec<usize> = (0..FILES).filter(|_| n == 0).collect();
        if n % 100 == 99 {
            subject = format!("Revert \"{subject}\"\n\nIt broke the {}.", random.word());
            while let Some((file, lines)) = before.pop() {
                files[file] = lines;
                changed.push(file);
            }
        } else {
            subject = format!(
                "{} the {} {} ({n})",
                ["Fix", "Rework", "Extend"][n % 3],
                random.word(),
                random.word()
            );
            before.clear();
            for _ in 0..=random.below(3) {
                let file = random.below(FILES);
                let at = random.below(LINES - 12);
                before.push((file, files[file].clone()));
                for line in at..=at + random.below(12) {
                    files[file][line] = random.line();
                }
                changed.push(file);
            }
        }
        let time = 1_500_000_000 + 3600 * n;
        write!(
            out,
            "commit refs/heads/main\ncommitter Bench <bench@example.test> {time} +0000\ndata {}\n{subject}\n",
            subject.len()
        )
        .expect("room");
        for file in changed {
            let text = files[file].concat();
            write!(
                out,
                "M 644 inline src/part_{file}.py\ndata {}\n{text}\n",
                text.len()
            )
            .expect("room");
        }
    }
    drop(out);
    run_once(bench.program("git", &["init", "-q", "-b", "main", "history"]));
    let mut import = inside(bench, bench.program("git", &["fast-import", "--quiet"]));
    import.stdin(File::open(&path).expect("the import"));
    run_once(import);
    fs::remove_file(path).expect("the import");
    run_once(inside(bench, bench.program("git", &["repack", "-adfq"])));
    run_once(inside(
        bench,
        bench.program("git", &["reset", "-q", "--hard"]),
    ));
}

pub fn inside(bench: &Bench, mut command: Command) -> Command {
    command.current_dir(bench.path("history"));
    command
}

pub fn run(bench: &Bench, repository: Option<&Path>, commits: usize) {
    match repository.map(|path| path.canonicalize().expect("the repository")) {
        Some(path) => drop(run_once(bench.program(
            "git",
            &[
                "clone",
                "-q",
                path.to_str().expect("a UTF-8 path"),
                "history",
            ],
        ))),
        None => generate(bench, if bench.quick { 300 } else { commits }),
    }
    let git = |args: &[&str]| inside(bench, bench.program("git", args));
    let output = |args: &[&str]| {
        String::from_utf8(
            git(args)
                .stdout(std::process::Stdio::piped())
                .output()
                .expect("git runs")
                .stdout,
        )
        .expect("text")
    };
    let count = output(&["rev-list", "--count", "--no-merges", "HEAD"])
        .trim()
        .parse::<usize>()
        .expect("a count");
    let changed = output(&[
        "log",
        "--no-merges",
        "-1",
        "--name-only",
        "--format=",
        "--diff-filter=M",
    ]);
    let file = changed.lines().next().expect("a changed file");
    let max = format!("--max={}", (2 * count).max(20_000));
    let max = (count > 19_000).then_some(max.as_str());
    let history = |args: &[&str]| {
        inside(
            bench,
            bench.ctxlog(&[&["history"], args, max.as_slice()].concat()),
        )
    };
    let log = bench.time(&|| git(&["log", "-p", "-U0", "--no-merges"]));
    let compare = |name: &str, target, ours: &dyn Fn() -> Command| {
        bench.compare_with(
            &format!("{name}, {count} commits"),
            ours,
            ("git log -p", log),
            target,
        )
    };

    let cold = || {
        let _ = fs::remove_dir_all(bench.path("history/.ctxlog"));
        history(&[])
    };
    bench.compare(Row {
        name: format!("history, cold, {count} commits"),
        ours: &cold,
        baseline: ("git log -p", &|| git(&["log", "-p", "-U0", "--no-merges"])),
        target: Some(1.0),
        peer: None,
    });
    compare("history context", 0.01, &|| {
        history(&["context", "--file", file, "--revert"])
    });
    compare("history query", 0.01, &|| {
        history(&["query", "--file", file])
    });
    compare("history search", 0.01, &|| {
        history(&[
            "search",
            "cache the parsed config in the reader",
            "--file",
            file,
        ])
    });
    compare("history audit", 0.05, &|| history(&["audit"]));
    if max.is_none() {
        compare("brief FILE", 0.01, &|| {
            inside(bench, bench.ctxlog(&["brief", file]))
        });
        hooks::look_up(bench, file, count);
    }
    let edits = Cell::new(0);
    let after_a_commit = |args: &[&str]| {
        let mut edited = File::options()
            .append(true)
            .open(bench.path("history").join(file))
            .expect("the file");
        writeln!(edited, "edit_{} = 1", edits.replace(edits.get() + 1)).expect("room");
        run_once(git(&[
            "-c",
            "user.name=Bench",
            "-c",
            "user.email=bench@example.test",
            "-c",
            "gc.auto=0",
            "commit",
            "-qm",
            "Edit",
            "--",
            file,
        ]));
        history(args)
    };
    compare("history context after a commit", 0.03, &|| {
        after_a_commit(&["context", "--file", file])
    });
    compare("history (refresh) after a commit", 0.03, &|| {
        after_a_commit(&[])
    });
}
