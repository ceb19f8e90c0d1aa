//! Common mistakes, and the hints that they get.

use crate::support::project::project;
use crate::support::recording::Recording;
use crate::support::sandbox::{Finish, Sandbox};

#[test]
fn mistakes_in_a_project() {
    let mistakes: &[&[&str]] = &[
        &["apend"],
        &["append"],
        &["append", "-shard=../x", "-msg=m"],
        &["append", "-shard=s"],
        &["append", "-shard=s", "-mgs=m"],
        &["append", "-shard=s", "-msg", "two", "words"],
        &["read", "-shard=tasks/settings", "--since=soon"],
        &["search", "-term=(", "--regex"],
        &["update", "-shard=tasks/settings", "-line=9", "-msg=m"],
        &["delete", "-shard=tasks/settings"],
        &["delete", "-shard=tasks/settings", "--id=000000000000"],
        &["clear", "-shard=tasks/settings", "-line=1"],
        &["pin"],
        &["pin", "text", "--replaces=7"],
        &["pin", "text", "--job=../x"],
        &["note", "text", "--add=no list"],
        &["jobs", "resume", "missing"],
        &["jobs", "prune", "--older-than=5"],
        &["activity", "update"],
        &["activity", "start", "Title", "--path=/elsewhere"],
        &["notable", "resolve", "ffffffffff"],
        &["notable", "add", "text", "--importance=huge"],
        &["brief", "--budget=5"],
        &["brief", "/elsewhere"],
        &["history", "query", "--since=soon"],
        &["history", "context", "--revert", "--cursor=stale"],
        &["history", "annotate", "missing", "why"],
        &["history", "audit", "--file=src/confg.py"],
        &["sessions", "show", "missing"],
        &["sessions", "for", "missing"],
        &["sync"],
        &["install"],
        &["install", "-type=emacs"],
        &["install", "-type=codex"],
        &["mcp", "--tools=none"],
        &["hook", "emacs"],
    ];
    let sandbox = project();
    let mut recording = Recording::new(&sandbox);
    for args in mistakes {
        recording.run(args);
    }
    let output = recording.command(&["hook", "claude"]).finish_with("{}");
    recording.output("$ echo {} | ctxlog hook claude", &output);
    sandbox.write(".ctxlog/wide.jsonl", b"\xff\xfe{\0}\0");
    recording.run(&["read", "-shard=wide"]);
    sandbox.write(
        ".ctxlog/torn.jsonl",
        "{\"ts\":1,\"agent\":\"\",\"msg\":\"whole\"}\n{\"ts\":\n",
    );
    recording.run(&["read", "-shard=torn"]);
    recording.assert_snapshot("errors");
}

#[test]
fn commands_outside_a_repository() {
    let sandbox = Sandbox::new();
    let mut recording = Recording::new(&sandbox);
    for command in [
        "brief",
        "history",
        "sessions",
        "learn",
        "knowledge",
        "sync",
        "shards",
    ] {
        recording.run(&[command]);
    }
    recording.assert_snapshot("errors_outside_a_repository");
}
