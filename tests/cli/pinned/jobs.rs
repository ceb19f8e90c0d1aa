//! `pin`, `note`, `sleep`, `wake` and `jobs`.

use crate::support::project::write_large_job;
use crate::support::recording::Recording;
use crate::support::sandbox::{Sandbox, shard_line};

#[test]
fn small_job() {
    let sandbox = Sandbox::new();
    let mut recording = Recording::new(&sandbox);
    recording.run(&["wake"]);
    recording.run(&["pin", "Use spaces"]);
    recording.run(&["pin", "Create the account"]);
    recording.run(&[
        "note",
        "created it",
        "--add",
        "files changed=a.rs",
        "--add",
        "invalid=row 17",
    ]);
    recording.run(&[
        "sleep",
        "the account exists",
        "--next",
        "send the invitation",
    ]);
    recording.run(&["pin", "Use tabs", "--replaces=1"]);
    recording.run(&["note", "mended row 17", "--remove", "invalid=row 17"]);
    recording.run(&["wake"]);
    recording.run(&["wake", "--pins"]);
    recording.run(&["wake", "--json"]);
    recording.run(&["sleep"]);
    recording.file(".ctxlog/.local/jobs/default/PINNED.md");
    recording.file(".ctxlog/.local/jobs/default/JOURNAL.md");
    recording.assert_snapshot("wake_small");
}

#[test]
fn job_that_overflows_its_budget() {
    let sandbox = Sandbox::new();
    write_large_job(&sandbox, "default");
    let mut recording = Recording::new(&sandbox);
    recording.run(&["wake"]);
    for budget in ["3000", "1000", "400", "20"] {
        recording.run(&["wake", "--budget", budget]);
    }
    recording.run(&["pin", "One more rule"]);
    recording.run(&[
        "sleep",
        "all rows are checked",
        "--next",
        "write the report",
    ]);
    recording.run(&["wake", "--budget", "3000"]);
    recording.assert_snapshot("wake_overflowing");
}

#[test]
fn job_with_a_shard() {
    let sandbox = Sandbox::new();
    sandbox.write(".ctxlog/tasks/123.jsonl", shard_line("before the fold"));
    sandbox.ok(&["note", "checked the first batch", "--add", "invalid=row 3"]);
    let mut recording = Recording::new(&sandbox);
    // A fold's id is a hash of its line, which has the time.
    recording.filter(r"\b[0-9a-f]{12}\b", "[ID]");
    recording.run(&[
        "sleep",
        "first batch",
        "--next",
        "second batch",
        "-shard=tasks/123",
    ]);
    let later: String = (1..=30)
        .map(|n| shard_line(&format!("finding {n} after the fold")))
        .collect();
    sandbox.write(
        ".ctxlog/tasks/123.jsonl",
        sandbox.read(".ctxlog/tasks/123.jsonl") + &later,
    );
    recording.run(&["wake", "-shard=tasks/123"]);
    recording.run(&["wake", "-shard=tasks/123", "--budget=700"]);
    recording.run(&["wake", "-shard=tasks/123", "--json"]);
    recording.assert_snapshot("wake_with_shard");
}

#[test]
fn list_of_jobs() {
    let sandbox = Sandbox::new();
    let mut recording = Recording::new(&sandbox);
    recording.run(&["jobs"]);
    sandbox.ok(&["pin", "Keep the old URLs", "--job=fix-login"]);
    sandbox.ok(&["note", "read the router", "--job=fix-login"]);
    sandbox.ok(&["note", "drafted", "--job=docs"]);
    sandbox.script(
        "touch -t 200401011200 .ctxlog/.local/jobs/docs/*
        touch -t 200402011200 .ctxlog/.local/jobs/fix-login/*",
    );
    recording.run(&["jobs"]);
    recording.run(&["jobs", "--json"]);
    recording.run(&["wake"]);
    recording.run(&["jobs", "resume", "fix-login"]);
    recording.run(&["jobs", "remove", "fix-login"]);
    recording.run(&["jobs", "prune", "--older-than=30d"]);
    recording.assert_snapshot("jobs");
}
