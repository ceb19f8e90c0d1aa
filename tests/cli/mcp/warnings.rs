//! A tool gives the warnings that the command line gives.

use serde_json::json;

use crate::support::mcp::Client;
use crate::support::sandbox::{Sandbox, assert_has, shard_line};

/// The first warning that a command prints.
#[track_caller]
fn warning_of(sandbox: &Sandbox, command: &[&str]) -> String {
    let stderr = sandbox.run(command).success().stderr;
    let warning = stderr.lines().find(|line| line.starts_with("warning: "));
    warning.expect("the command warns").to_owned()
}

#[test]
fn wake_warns_of_a_shadowed_job() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["note", "ours", "--job=login"]);
    sandbox.write(".agentjournal/login/JOURNAL.md", "1. theirs\n");
    let warning = warning_of(&sandbox, &["wake", "--job=login"]);

    let arguments = json!({"action": "wake", "job": "login"});
    let text = Client::in_sandbox(&sandbox).call("job", arguments);
    assert_has(&text, &warning);
}

#[test]
fn the_worklog_warns_of_damaged_lines() {
    const LIVE: &str = ".ctxlog/.local/worklog/live.jsonl";
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["notable", "add", "The schema is frozen"]);
    sandbox.write(LIVE, sandbox.read(LIVE) + "not a record\n");
    let warning = warning_of(&sandbox, &["notable", "list"]);

    let mut client = Client::in_sandbox(&sandbox);
    for arguments in [
        json!({"action": "list"}),
        json!({"action": "check", "paths": ["."]}),
    ] {
        let text = client.call("worklog", arguments);
        assert_has(&text, "The schema is frozen");
        assert_has(&text, &warning);
    }
}

#[test]
fn many_warnings_leave_room_for_the_answer() {
    let sandbox = Sandbox::with_git();
    sandbox.write(".ctxlog/a.jsonl", "not an entry\n".repeat(1000));
    sandbox.write(".ctxlog/b.jsonl", shard_line("sound"));
    let warning = warning_of(&sandbox, &["shards"]);

    let text = Client::in_sandbox(&sandbox).call("shard", json!({"action": "list"}));
    assert_has(&text, r#"{"shard":"b","entries":1"#);
    assert_has(&text, &warning);
    assert_has(&text, "more warnings left out");
}
