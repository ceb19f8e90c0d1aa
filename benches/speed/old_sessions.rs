//! Hooks and commands in a repository with thousands of old sessions, against a fresh one.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::bench::{Bench, stdout_of};
use crate::measure::Timed::{Known, Process};
use crate::measure::{Row, run_once};

/// A year's sessions, and ten times as many.
const SIZES: [usize; 2] = [5_000, 50_000];
const QUICK_SIZES: [usize; 1] = [200];

/// This is past the default retention, so every start has its share to tidy.
const AGE: Duration = Duration::from_hours(60 * 24);

const SESSION: &str = "current";

static EVENTS_SENT: AtomicUsize = AtomicUsize::new(0);

fn fresh_id() -> String {
    format!("new-{}", EVENTS_SENT.fetch_add(1, Ordering::Relaxed))
}

/// Claude Code's hook in the repository in `folder`.
fn hook(bench: &Bench, folder: &str, session: &str, mut payload: Value) -> Command {
    let project = bench.path(folder);
    payload["session_id"] = json!(session);
    payload["cwd"] = json!(project);
    let file = bench.path("../payload");
    fs::write(&file, payload.to_string()).expect("room for the payload");
    let mut command = bench.within(folder, bench.ctxlog(&["hook", "claude"]));
    command
        .env("CLAUDE_PROJECT_DIR", project)
        .stdin(File::open(file).expect("the payload"));
    command
}

fn start(bench: &Bench, folder: &str) -> Command {
    let payload = json!({"hook_event_name": "SessionStart", "source": "startup"});
    hook(bench, folder, &fresh_id(), payload)
}

fn prompt(bench: &Bench, folder: &str) -> Command {
    let payload = json!({
        "hook_event_name": "UserPromptSubmit",
        "prompt": "Never edit files under vendor/",
        "prompt_id": fresh_id(),
    });
    hook(bench, folder, SESSION, payload)
}

fn tool_call(bench: &Bench, folder: &str) -> Command {
    let payload = json!({
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "cargo test"},
        "tool_use_id": fresh_id(),
    });
    hook(bench, folder, SESSION, payload)
}

fn end(bench: &Bench, folder: &str) -> Command {
    let payload = json!({"hook_event_name": "SessionEnd", "reason": "other"});
    hook(bench, folder, SESSION, payload)
}

/// Makes a repository with one session, which has a pin and an action.
fn create_repository(bench: &Bench, folder: &str) {
    fs::create_dir_all(bench.path(folder)).expect("a folder");
    run_once(bench.within(folder, bench.program("git", &["init", "-q"])));
    run_once(prompt(bench, folder));
    run_once(tool_call(bench, folder));
}

/// Copies the one session's files, which are what release 0.1.0 left too, and dates them back.
fn add_old_sessions(bench: &Bench, folder: &str, count: usize) {
    let local = bench.path(folder).join(".ctxlog/.local");
    let written = SystemTime::now() - AGE;
    let templates = [
        "jobs/ID/PINNED.md",
        "jobs/ID/JOURNAL.md",
        "hooks/sessions/ID",
        "hooks/events/ID",
    ];
    for template in templates {
        let original = local.join(template.replace("ID", SESSION));
        let bytes = fs::read(original).expect("the hooks have written it");
        for number in 0..count {
            let path = local.join(template.replace("ID", &format!("old-{number}")));
            fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
            let mut file = File::create(path).expect("an input file");
            file.write_all(&bytes).expect("room for the input");
            file.set_modified(written).expect("a time can be set");
        }
    }
    // The writing must not disturb the runs.
    run_once(bench.program("sync", &[]));
}

/// Two repositories that differ only in their old sessions.
struct Pair<'a> {
    bench: &'a Bench,
    count: usize,
    old: String,
    fresh: String,
}

impl Pair<'_> {
    fn compare(&self, name: &str, target: Option<f64>, make: impl Fn(&Bench, &str) -> Command) {
        self.bench.compare(Row {
            name: &format!("{name}, {} old sessions", self.count),
            ours: Process(&|| make(self.bench, &self.old)),
            baseline_name: "with none",
            baseline: Process(&|| make(self.bench, &self.fresh)),
            target,
        });
    }

    fn compare_command(&self, args: &[&str], target: Option<f64>) {
        self.compare(&args.join(" "), target, |bench, folder| {
            bench.within(folder, bench.ctxlog(args))
        });
    }

    fn compare_first_start(&self) {
        self.bench.compare(Row {
            name: &format!("the one start that catches up, {} old sessions", self.count),
            ours: Known(run_once(start(self.bench, &self.old))),
            baseline_name: "with none",
            baseline: Known(run_once(start(self.bench, &self.fresh))),
            target: None,
        });
    }
}

fn run_with(bench: &Bench, count: usize) {
    let pair = Pair {
        bench,
        count,
        old: format!("../old-sessions-{count}"),
        fresh: format!("../no-sessions-{count}"),
    };
    create_repository(bench, &pair.fresh);
    create_repository(bench, &pair.old);
    add_old_sessions(bench, &pair.old, count);

    pair.compare_first_start();
    // A hook exits 0 whatever happens, so only its reply shows that it did its work.
    let greeting = stdout_of(start(bench, &pair.old));
    assert!(String::from_utf8_lossy(&greeting).contains("1 recent job"));

    pair.compare("hook at a start", Some(2.0), start);
    pair.compare_command(&["wake"], Some(2.0));
    pair.compare_command(&["jobs", "resume", SESSION], Some(2.0));
    pair.compare("hook after a command", Some(2.0), tool_call);
    pair.compare("hook for a prompt", Some(2.0), prompt);
    pair.compare("hook at an end", Some(2.0), end);
    pair.compare_command(&["jobs"], None);
    pair.compare_command(&["jobs", "--all"], None);
}

pub fn run(bench: &Bench) {
    let sizes: &[usize] = if bench.quick { &QUICK_SIZES } else { &SIZES };
    for &count in sizes {
        run_with(bench, count);
    }
}
