//! The hook for a tool call against an append, in a job of 100,000 actions.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::bench::Bench;
use crate::measure::Timed::Process;
use crate::measure::{Row, run_once};
use crate::{history, jobs};

const SESSION: &str = "0f5c2b1e-7a44-4c1d-9b53-6e2f8d90a7c3";
const ACTIONS: usize = 100_000;

static CALLS_MADE: AtomicUsize = AtomicUsize::new(0);

fn calls_made() -> usize {
    CALLS_MADE.load(Ordering::Relaxed)
}

/// Claude Code's hook after a call. Each has an id of its own, or it would be dropped as a repeat.
fn hook(bench: &Bench, folder: &str, session: &str, tool: &str, input: Value) -> Command {
    let project = bench.path(folder);
    let project = project
        .to_str()
        .expect("a UTF-8 path")
        .trim_end_matches('/');
    let call = CALLS_MADE.fetch_add(1, Ordering::Relaxed);
    let payload = json!({
        "session_id": session,
        "transcript_path": "/none.jsonl",
        "cwd": project,
        "hook_event_name": "PostToolUse",
        "tool_name": tool,
        "tool_input": input,
        "tool_use_id": format!("toolu_{call}"),
        "tool_response": {"stdout": "test a_case ... ok\n".repeat(200)},
    });
    let file = bench.path("../payload");
    fs::write(&file, payload.to_string()).expect("room for the payload");
    let mut command = bench.ctxlog(&["hook", "claude"]);
    command
        .env("CLAUDE_PROJECT_DIR", project)
        .stdin(File::open(file).expect("the payload"));
    command
}

fn actions_journaled(bench: &Bench) -> usize {
    match File::open(bench.path(&format!(".ctxlog/.local/jobs/{SESSION}/JOURNAL.md"))) {
        Ok(file) => BufReader::new(file).lines().count(),
        Err(_) => 0,
    }
}

/// Times the hook for calls of `tool` with what `input` makes.
pub fn compare_call(bench: &Bench, name: &str, tool: &str, input: fn(&Bench) -> Value) {
    let calls_before = calls_made();
    let actions_before = actions_journaled(bench);
    let append = [
        "append",
        "-shard=hooks",
        "-agent=w1",
        "-msg=tokens now expire; tests pass",
    ];
    bench.compare(Row {
        name,
        ours: Process(&|| hook(bench, "", SESSION, tool, input(bench))),
        baseline_name: "append",
        baseline: Process(&|| bench.ctxlog(&append)),
        target: Some(1.5),
    });
    // A hook exits 0 whatever happens, so only the journal shows that it did its work.
    assert_eq!(
        actions_journaled(bench) - actions_before,
        calls_made() - calls_before,
        "every call is journaled"
    );
}

/// The first read of a file in history's repository, by a new session that has begun.
fn first_read(bench: &Bench, file: &str) -> Command {
    let session = format!("reader-{}", calls_made());
    run_once(hook(
        bench,
        history::FOLDER,
        &session,
        "Bash",
        json!({"command": "true"}),
    ));
    hook(
        bench,
        history::FOLDER,
        &session,
        "Read",
        json!({"file_path": file}),
    )
}

pub fn compare_look_up(bench: &Bench, file: &str, commits: usize) {
    bench.compare(Row {
        name: &format!("hook that looks a file up, {commits} commits"),
        ours: Process(&|| first_read(bench, file)),
        baseline_name: "append",
        baseline: Process(&|| bench.ctxlog(&["append", "-shard=hooks", "-msg=tokens now expire"])),
        target: Some(2.5),
    });
}

/// An edit of one of 50 files.
pub fn edit_input(bench: &Bench) -> Value {
    let file = bench.path(&format!("src/area_7/file_{}.rs", calls_made() % 50));
    json!({"file_path": file, "old_string": "a", "new_string": "b"})
}

/// A command with a secret to redact.
fn command_input(_: &Bench) -> Value {
    json!({"command": "API_TOKEN=abc123def456 cargo test --package auth"})
}

pub fn run(bench: &Bench) {
    jobs::generate(bench, SESSION, ACTIONS);
    compare_call(
        bench,
        &format!("hook after a command, {ACTIONS} actions"),
        "Bash",
        command_input,
    );
    compare_call(
        bench,
        &format!("hook after an edit, {ACTIONS} actions"),
        "Edit",
        edit_input,
    );
}
