//! Hooks among many refs and branches, each against the same hook in a fresh repository, and a
//! large patch against one of a tenth its size.

use std::cell::Cell;
use std::fs::{self, File};
use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::bench::{Bench, absolute, stdout_of};
use crate::measure::Timed::{Known, Process};
use crate::measure::{Cost, Row, run_once};

const LIVE: &str = ".ctxlog/.local/worklog/live.jsonl";
const SHARED_FILE: &str = "src/shared.rs";
const ACTIVITIES_ON_SHARED_FILE: usize = 20;
const PATHS_PER_ACTIVITY: usize = 50;
const AUTHOR: &str = "Bench <bench@example.test> 1700000000 +0000";
/// Long enough for the process that a hook has left running to end, so that it slows no other run.
const UPKEEP_TIME: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
struct Size {
    refs: usize,
    branches: usize,
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Start,
    Prompt,
    Read,
    Edit,
    Command,
    Stop,
    End,
}

const EVENTS: [Event; 7] = [
    Event::Start,
    Event::Prompt,
    Event::Read,
    Event::Edit,
    Event::Command,
    Event::Stop,
    Event::End,
];

impl Event {
    /// The fields of Claude Code's payload that belong to the event.
    fn fields(self, number: usize) -> Value {
        let file = json!({"file_path": SHARED_FILE});
        match self {
            Self::Start => json!({
                "hook_event_name": "SessionStart",
                "session_id": format!("new-{number}"),
                "source": "startup",
            }),
            Self::Prompt => json!({
                "hook_event_name": "UserPromptSubmit",
                "prompt": format!("Now take step {number}"),
            }),
            Self::Read => call("Read", &file, number),
            Self::Edit => call("Edit", &file, number),
            Self::Command => call("Bash", &json!({"command": "cat src/shared.rs"}), number),
            Self::Stop => json!({"hook_event_name": "Stop"}),
            Self::End => json!({"hook_event_name": "SessionEnd", "reason": "other"}),
        }
    }
}

fn call(tool: &str, input: &Value, number: usize) -> Value {
    json!({
        "hook_event_name": "PostToolUse",
        "tool_name": tool,
        "tool_input": input,
        "tool_use_id": format!("call-{number}"),
    })
}

/// A repository beside the benchmark's own.
struct Project<'a> {
    bench: &'a Bench,
    folder: String,
    /// It numbers events, since one that is like an earlier one would be dropped as a repeat.
    counter: Cell<usize>,
}

impl<'a> Project<'a> {
    fn new(bench: &'a Bench, name: &str) -> Self {
        let project = Self {
            bench,
            folder: format!("../{name}"),
            counter: Cell::new(0),
        };
        bench.write_lines(&project.file(SHARED_FILE), ["start".to_owned()]);
        run_once(project.git(&["init", "-q", "-b", "main"]));
        run_once(project.git(&["config", "user.name", "Bench"]));
        run_once(project.git(&["config", "user.email", "bench@example.test"]));
        run_once(project.git(&["config", "maintenance.auto", "false"]));
        project.commit_on_main();
        run_once(project.hook(Event::Prompt));
        project
    }

    fn file(&self, relative: &str) -> String {
        format!("{}/{relative}", self.folder)
    }

    fn git(&self, args: &[&str]) -> Command {
        let command = self.bench.program("git", args);
        self.bench.within(&self.folder, command)
    }

    fn ctxlog(&self, args: &[&str]) -> Command {
        self.bench.within(&self.folder, self.bench.ctxlog(args))
    }

    fn next_number(&self) -> usize {
        self.counter.replace(self.counter.get() + 1)
    }

    fn with_input(&self, mut command: Command, input: &str) -> Command {
        let file = self.bench.path("../input");
        fs::write(&file, input).expect("room for the input");
        command.stdin(File::open(file).expect("the input"));
        command
    }

    fn hook(&self, event: Event) -> Command {
        self.deliver("claude", event.fields(self.next_number()))
    }

    fn deliver(&self, host: &str, mut payload: Value) -> Command {
        if payload["session_id"].is_null() {
            payload["session_id"] = json!("session");
        }
        payload["cwd"] = json!(absolute(&self.bench.path(&self.folder)));
        self.with_input(self.ctxlog(&["hook", host]), &payload.to_string())
    }

    /// The commit changes the shared file, so the branches that do too have their patches compared.
    fn commit_on_main(&self) {
        let text = format!("main {}\n", self.next_number());
        fs::write(self.bench.path(&self.file(SHARED_FILE)), text).expect("room for a file");
        run_once(self.git(&["add", SHARED_FILE]));
        run_once(self.git(&["commit", "-q", "-m", "Go on"]));
    }

    fn head(&self) -> String {
        let output = stdout_of(self.git(&["rev-parse", "HEAD"]));
        String::from_utf8_lossy(&output).trim().to_owned()
    }

    /// Adds branches with a commit and an activity each, and packs their refs among many others.
    fn grow(&self, size: Size) {
        let head = self.head();
        let commits: String = (0..size.branches).map(|n| commit(n, &head)).collect();
        run_once(self.with_input(self.git(&["fast-import", "--quiet"]), &commits));
        run_once(self.git(&["pack-refs", "--all"]));

        let packed_refs = self.file(".git/packed-refs");
        let packed = fs::read_to_string(self.bench.path(&packed_refs)).expect("packed refs");
        let mut lines: Vec<String> = packed.lines().map(str::to_owned).collect();
        for n in 0..size.refs {
            let folder = ["heads/old", "remotes/origin/pull", "tags/build"][n % 3];
            lines.push(format!("{head} refs/{folder}/{n}"));
        }
        // The header stays in front.
        lines[1..].sort_by(|a, b| a[head.len()..].cmp(&b[head.len()..]));
        self.bench.write_lines(&packed_refs, lines);
        self.add_activities(size.branches);
    }

    /// The first is started as an agent would. The others are copies of its record.
    fn add_activities(&self, count: usize) {
        let mut start = self.ctxlog(&["activity", "start", "Rework an area", "--agent=w_0_"]);
        start.args(["--branch=topic_0_", "--path", SHARED_FILE]);
        for file in 1..PATHS_PER_ACTIVITY {
            start.arg(format!("--path=src/area_0_/file{file}.rs"));
        }
        run_once(start);
        let first = fs::read_to_string(self.bench.path(&self.file(LIVE))).expect("the worklog");
        let record: Value = serde_json::from_str(&first).expect("one record");
        let id = record["id"].as_str().expect("an id");
        let copies = (0..count).map(|n| {
            first
                .trim_end()
                .replace(id, &format!("{n:010}"))
                .replace(SHARED_FILE, &changed_file(n))
                .replace("_0_", &format!("_{n}_"))
        });
        self.bench.write_lines(&self.file(LIVE), copies);
    }

    fn hook_after_commit(&self, event: Event) -> Command {
        thread::sleep(UPKEEP_TIME);
        self.commit_on_main();
        self.hook(event)
    }

    fn check(&self, path: &str) -> Command {
        self.ctxlog(&["activity", "check", path, "--agent=me"])
    }

    /// Codex's hook for a patch that adds so many files, in a new session and an empty worklog.
    fn patch(&self, files: usize) -> Command {
        // The first call finds no worklog to remove.
        let _ = fs::remove_file(self.bench.path(&self.file(LIVE)));
        let mut patch = "*** Begin Patch\n".to_owned();
        for n in 0..files {
            patch += &format!("*** Add File: src/area_{}/file_{n}.rs\n+text\n", n / 100);
        }
        let number = self.next_number();
        let mut payload = call("apply_patch", &json!({"command": patch}), number);
        payload["session_id"] = json!(format!("patch-{number}"));
        self.deliver("codex", payload)
    }
}

/// The file that the nth branch changes.
fn changed_file(n: usize) -> String {
    if n < ACTIVITIES_ON_SHARED_FILE {
        SHARED_FILE.to_owned()
    } else {
        format!("src/area_{n}_/main.rs")
    }
}

/// The nth branch's commit, as `git fast-import` takes it.
fn commit(n: usize, parent: &str) -> String {
    format!(
        "commit refs/heads/topic_{n}_\ncommitter {AUTHOR}\ndata <<END\nRework\nEND\n\
         from {parent}\nM 644 inline {}\ndata <<END\ntopic {n}\nEND\n\n",
        changed_file(n)
    )
}

fn compare_hooks(fresh: &Project<'_>, grown: &Project<'_>, label: &str) {
    for event in EVENTS {
        fresh.bench.compare(Row {
            name: &format!("{event:?} hook, {label}"),
            ours: Process(&|| grown.hook(event)),
            baseline_name: "in a fresh repository",
            baseline: Process(&|| fresh.hook(event)),
            target: Some(2.0),
        });
    }
    for event in [Event::Start, Event::Prompt] {
        fresh.bench.compare(Row {
            name: &format!("{event:?} hook after a commit on main, {label}"),
            ours: Process(&|| grown.hook_after_commit(event)),
            baseline_name: "in a fresh repository",
            baseline: Process(&|| fresh.hook_after_commit(event)),
            target: Some(2.0),
        });
    }
}

fn compare_check(grown: &Project<'_>, size: Size, label: &str) {
    let second = Cost {
        millis: 1000.0,
        peak_megabytes: None,
    };
    grown.bench.compare(Row {
        name: &format!("activity check of all after a commit on main, {label}"),
        ours: Process(&|| {
            grown.commit_on_main();
            grown.check("src")
        }),
        baseline_name: "a second",
        baseline: Known(second),
        target: Some(1.0),
    });
    let page = stdout_of(grown.check("src"));
    let overlaps = String::from_utf8_lossy(&page).matches("topic_").count();
    assert_eq!(overlaps, size.branches, "every branch stays live");
}

fn compare_patches(project: &Project<'_>, files: usize) {
    project.bench.compare(Row {
        name: &format!("hook after a patch of {files} files"),
        ours: Process(&|| project.patch(files)),
        baseline_name: "a tenth as many",
        baseline: Process(&|| project.patch(files / 10)),
        target: Some(12.0),
    });
    // A hook exits 0 whatever happens, so only the worklog shows that it did its work.
    run_once(project.patch(files));
    let live = fs::read_to_string(project.bench.path(&project.file(LIVE))).expect("the worklog");
    assert_eq!(live.matches(".rs").count(), files, "every file is recorded");
}

pub fn run(bench: &Bench) {
    let year = Size {
        refs: 20_000,
        branches: 50,
    };
    let ten_years = Size {
        refs: 200_000,
        branches: 500,
    };
    let sizes = if bench.quick {
        vec![year]
    } else {
        vec![year, ten_years]
    };
    for size in sizes {
        let fresh = Project::new(bench, &format!("fresh-{}", size.refs));
        let grown = Project::new(bench, &format!("grown-{}", size.refs));
        grown.grow(size);
        let label = format!("{} refs, {} branches", size.refs, size.branches);
        compare_hooks(&fresh, &grown, &label);
        compare_check(&grown, size, &label);
    }
    let files = if bench.quick { 1000 } else { 16_000 };
    compare_patches(&Project::new(bench, "patched"), files);
}
