//! The hook for a tool call against an append, in a job of 100,000 actions.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};

use crate::jobs;
use crate::measure::{Bench, Row, run_once};

const SESSION: &str = "0f5c2b1e-7a44-4c1d-9b53-6e2f8d90a7c3";
const ACTIONS: usize = 100_000;

static CALLS: AtomicUsize = AtomicUsize::new(0);

/// Claude Code's hook after a call. Each has an id of its own, or it would be dropped as a repeat.
fn hook(bench: &Bench, folder: &str, session: &str, tool: &str, input: Value) -> Command {
    let project = bench.path(folder);
    let file = bench.path("../payload");
    let project = project
        .to_str()
        .expect("a UTF-8 path")
        .trim_end_matches('/');
    let payload = json!({
        "session_id": session, "transcript_path": "/none.jsonl", "cwd": project, "hook_event_name": "PostToolUse",
        "tool_name": tool, "tool_input": input, "tool_use_id": format!("toolu_{}", CALLS.fetch_add(1, Relaxed)),
        "tool_response": {"stdout": "test a_case ... ok\n".repeat(200)},
    });
    fs::write(&file, payload.to_string()).expect("room for the payload");
    let mut command = bench.ctxlog(&["hook", "claude"]);
    command
        .env("CLAUDE_PROJECT_DIR", project)
        .stdin(File::open(file).expect("the payload"));
    command
}

/// Times the hook for the calls that `input` makes.
pub fn compare(bench: &Bench, name: &str, tool: &str, input: &dyn Fn() -> Value, target: f64) {
    let journal = bench.path(&format!(".ctxlog/.local/jobs/{SESSION}/JOURNAL.md"));
    let actions = || File::open(&journal).map_or(0, |file| BufReader::new(file).lines().count());
    let unjournaled = CALLS.load(Relaxed).wrapping_sub(actions());
    bench.compare(Row {
        name: name.to_owned(),
        ours: &|| hook(bench, "", SESSION, tool, input()),
        baseline: ("append", &|| {
            bench.ctxlog(&[
                "append",
                "-shard=hooks",
                "-agent=w1",
                "-msg=tokens now expire; tests pass",
            ])
        }),
        target: Some(target),
        peer: None,
    });
    // A hook exits 0 whatever happens.
    assert_eq!(
        CALLS.load(Relaxed).wrapping_sub(actions()),
        unjournaled,
        "every call was journaled"
    );
}

/// The first read of a file in the repository `history`, in a session that has begun.
pub fn look_up(bench: &Bench, file: &str, commits: usize) {
    let first_read = || {
        let session = format!("reader-{}", CALLS.load(Relaxed));
        run_once(hook(
            bench,
            "history",
            &session,
            "Bash",
            json!({"command": "true"}),
        ));
        hook(
            bench,
            "history",
            &session,
            "Read",
            json!({"file_path": file}),
        )
    };
    let append = || bench.ctxlog(&["append", "-shard=hooks", "-msg=tokens now expire"]);
    let name = format!("hook that looks a file up, {commits} commits");
    bench.compare(Row {
        name,
        ours: &first_read,
        baseline: ("append", &append),
        target: Some(2.5),
        peer: None,
    });
}

/// An edit of one of 50 files.
pub fn edit(bench: &Bench) -> Value {
    let file = bench.path(&format!("src/area_7/file_{}.rs", CALLS.load(Relaxed) % 50));
    json!({"file_path": file, "old_string": "a", "new_string": "b"})
}

pub fn run(bench: &Bench) {
    jobs::generate(bench, SESSION, ACTIONS);
    let command = || json!({"command": "API_TOKEN=abc123def456 cargo test --package auth"});
    compare(
        bench,
        &format!("hook after a command, {ACTIONS} actions"),
        "Bash",
        &command,
        1.5,
    );
    compare(
        bench,
        &format!("hook after an edit, {ACTIONS} actions"),
        "Edit",
        &|| edit(bench),
        1.5,
    );
}
