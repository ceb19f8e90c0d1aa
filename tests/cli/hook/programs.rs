//! A tool call's hook starts no program unless it has to read the job's pins.
//!
//! Gemini CLI shows this best: it announces no compaction, so a tool call may carry the wake-up.

use serde_json::json;

use crate::support::host::{Session, fresh_id};
use crate::support::sandbox::{Sandbox, assert_has};

const SUMMARY: &str = "{\"type\":\"user\",\"content\":[{\"text\":\"<state_snapshot>\"}]}\n";

/// A session with one pin, whose `git` does nothing but log its arguments.
fn session_with_logging_git(sandbox: &Sandbox) -> Session<'_> {
    let log = sandbox.path("../git.log");
    let script = format!("#!/bin/sh\necho \"$@\" >> {}\n", log.display());
    sandbox.write("../bin/git", script);
    sandbox.shell("chmod +x ../bin/git").success();
    let bin = sandbox.root.join("bin");
    let session = Session::new(sandbox, "gemini", "s").with_var("PATH", bin.display());
    session.send("BeforeAgent", json!({"prompt": "use tabs"}));
    sandbox.write("../git.log", "");
    session
}

/// Sends an edit, and returns what the model is told.
fn edit_a_file(session: &Session<'_>) -> String {
    let fields = json!({
        "tool_name": "write_file",
        "tool_input": {"file_path": "a.rs"},
        "timestamp": fresh_id(),
        "transcript_path": session.sandbox.path("../transcript.jsonl"),
    });
    session.send("AfterTool", fields)
}

#[test]
fn a_tool_call_without_a_wake_up_starts_no_git() {
    let sandbox = Sandbox::with_git();
    let session = session_with_logging_git(&sandbox);
    sandbox.write("../transcript.jsonl", "{}\n");

    assert_eq!(edit_a_file(&session), "");
    assert_eq!(sandbox.read("../git.log"), "");
    assert_eq!(session.actions(), ["write_file a.rs"]);
}

#[test]
fn a_tool_call_asks_git_only_for_the_wake_up_that_it_carries() {
    let sandbox = Sandbox::with_git();
    let session = session_with_logging_git(&sandbox);
    sandbox.write("../transcript.jsonl", SUMMARY);
    // Git is only asked if its index has a file of that name.
    sandbox.write("docs/PINNED.md", "");
    sandbox.git(&["add", "docs"]);

    assert_has(&edit_a_file(&session), "use tabs");
    let log = sandbox.read("../git.log");
    assert_eq!(log.lines().count(), 2, "{log}");
    for verb in ["ls-files", "status"] {
        assert_has(&log, verb);
    }

    // The wake-up is given once, so the next call is cheap again.
    assert_eq!(edit_a_file(&session), "");
    assert_eq!(sandbox.read("../git.log"), log);
}
