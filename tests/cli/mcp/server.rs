//! `ctxlog mcp`, spoken to line by line. tests/e2e/mcp-client.py uses the official client.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::fixtures::{start_activity, with_every_source};
use crate::support::host::Session;
use crate::support::mcp::Client;
use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Finish, Sandbox, assert_has, assert_lacks, eventually};
use crate::support::transcript::Transcript;

#[track_caller]
fn check_tool_list(args: &[&str], tool_count: usize, read_only_count: usize, max_bytes: usize) {
    let sandbox = Sandbox::new();
    let list = Client::start(sandbox.command(args)).ask("tools/list", json!({}));
    let bytes = list.to_string().len();
    assert!(bytes <= max_bytes, "{bytes} bytes");
    let tools = list["tools"].as_array().unwrap();
    assert_eq!(tools.len(), tool_count);
    let read_only = tools
        .iter()
        .filter(|tool| tool["annotations"]["readOnlyHint"] == true);
    assert_eq!(read_only.count(), read_only_count);
}

#[test]
fn the_tool_list_is_small_and_says_what_only_reads() {
    check_tool_list(&["mcp"], 12, 8, 9 << 10);
    check_tool_list(&["mcp", "--tools=core"], 5, 2, 4 << 10);
}

#[test]
fn an_unknown_group_of_tools_is_refused() {
    Sandbox::new()
        .run(&["mcp", "--tools=none"])
        .exits(2, "core, history, sessions");
}

#[test]
fn it_exits_with_its_stdin() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.command(&["mcp"]).finish().success().stdout, "");
}

#[test]
fn a_line_that_is_no_json_gets_a_parse_error() {
    let output = Sandbox::new()
        .command(&["mcp"])
        .finish_with("\n{\"id\": 1\n");
    let reply: serde_json::Value = serde_json::from_str(&output.success().stdout).unwrap();
    assert_eq!(reply["error"]["code"], -32700);
    assert_eq!(reply.get("id"), Some(&json!(null)));
}

#[test]
fn it_outlives_bad_input() {
    let sandbox = Sandbox::new();
    let mut client = Client::in_sandbox(&sandbox);
    writeln!(client.server.child.stdin.as_ref().unwrap(), "not JSON\n").unwrap();
    client.fails(
        "shard",
        json!({"action": "drop"}),
        "expected one of `append`",
    );
    client.fails(
        "shard",
        json!({"action": "append", "shard": "../x", "msg": "m"}),
        "invalid shard name",
    );
    client.fails("brief", json!({"paths": "a"}), "paths: invalid type");
    client.fails(
        "brief",
        json!({"path": ["a"]}),
        "the arguments are budget (integer)",
    );
    client.fails(
        "job",
        json!({"action": "pin", "text": null}),
        "needs the argument text",
    );
    client.fails("logbook_digest", json!({}), "not a git repository");
    drop(client.server.child.stdin.take());
    eventually(|| client.server.child.try_wait().unwrap().is_some());
    assert!(client.server.child.wait().unwrap().success());
}

#[test]
fn the_tools_read_what_the_commands_wrote() {
    let sandbox = with_every_source();
    let mut client = Client::in_sandbox(&sandbox);
    assert_has(
        &client.call("brief", json!({"paths": ["src/config.py"]})),
        "went unnoticed",
    );
    assert_has(
        &client.call("shard", json!({"action": "search", "term": "SLOW"})),
        "\"shard\":\"work\"",
    );
}

#[test]
fn the_shard_tool_writes_to_the_commands_store() {
    let sandbox = Sandbox::with_git();
    let mut client = Client::in_sandbox(&sandbox);
    for n in 0..12 {
        let msg = format!("{n} {}", "x".repeat(1000));
        client.call(
            "shard",
            json!({"action": "append", "shard": "s", "msg": msg}),
        );
    }
    client.call(
        "shard",
        json!({"action": "update", "shard": "s", "line": 12, "msg": "last"}),
    );
    client.call(
        "shard",
        json!({"action": "delete", "shard": "s", "line": 1}),
    );
    let messages = sandbox.messages("s");
    assert_eq!(messages.len(), 11);
    assert_eq!(messages[10], "last");
    assert_has(
        &client.call("shard", json!({"action": "read", "shard": "s"})),
        "\"msg\":\"last\"}\n2 left out",
    );
}

#[test]
fn the_job_tool_writes_to_the_commands_store() {
    let sandbox = Sandbox::with_git();
    let mut client = Client::in_sandbox(&sandbox);
    client.call("job", json!({"action": "pin", "text": "Use tabs"}));
    client.call(
        "job",
        json!({"action": "note", "text": "did", "add": ["files=a"]}),
    );
    assert_has(
        &client.call("job", json!({"action": "sleep", "next": "more"})),
        "files (1)",
    );
    assert_eq!(sandbox.wake(&[])["pins"][0]["origin"], "recorded");
    assert_eq!(
        client.call("job", json!({"action": "wake"})),
        sandbox.ok(&["wake"])
    );
}

#[test]
fn the_worklog_tool_writes_to_the_commands_store() {
    let sandbox = Sandbox::with_git();
    start_activity(&sandbox, "w1", &["--path=src", "--branch=other"]);
    let mut client = Client::in_sandbox(&sandbox);
    let started = client.call(
        "worklog",
        json!({"action": "start", "text": "Mine", "paths": ["src/a"]}),
    );
    assert_has(&started, "w1 on branch other");
    client.call("worklog", json!({"action": "done"}));
    assert_eq!(
        sandbox.column(&["activity", "list", "--archived"], "title"),
        ["Mine"]
    );
}

#[test]
fn after_a_clear_a_pin_goes_to_the_new_session() {
    let sandbox = Sandbox::with_git();
    // The server knows its window by its parent, which is this process.
    let window = std::process::id();
    let old = Session::new(&sandbox, "claude", "old").with_var("CLAUDE_PID", window);
    let new = Session::new(&sandbox, "claude", "new").with_var("CLAUDE_PID", window);
    old.start("startup");
    old.prompt("Before");
    // The server outlives a clear, and its variable still names the old session.
    let mut client = Client::start(
        old.clone()
            .with_var("CLAUDE_CODE_SESSION_ID", "old")
            .command(&["mcp"]),
    );
    new.start("clear");
    let pin = json!({"action": "pin", "text": "After"});
    assert_has(&client.call("job", pin.clone()), "in job new");

    // A call that a hook has announced, or that names its session, goes to that session.
    let announced =
        json!({"tool_name": "mcp__ctxlog__job", "tool_use_id": "t1", "tool_input": pin});
    Session::new(&sandbox, "claude", "other").send("PreToolUse", announced);
    assert_has(
        &client.call_with_meta("job", pin.clone(), json!({"claudecode/toolUseId": "t1"})),
        "in job other",
    );
    Session::new(&sandbox, "codex", "thread").start("startup");
    assert_has(
        &client.call_with_meta("job", pin, json!({"sessionId": "thread"})),
        "in job thread",
    );
    assert_eq!(old.pins(), ["Before"]);
}

#[test]
fn a_scan_of_history_reports_progress() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    let mut client = Client::in_sandbox(&sandbox);
    let digest = client.call_with_meta("logbook_digest", json!({}), json!({"progressToken": "p"}));
    assert_has(&digest, "Do-not-retry");
    assert_eq!(client.notifications[0]["params"]["progressToken"], "p");
}

#[test]
fn history_takes_logbook_s_arguments() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    let mut client = Client::in_sandbox(&sandbox);
    assert_has(
        &client.call("logbook_query", json!({"revert": true, "file": "config"})),
        "1 matching event, returned 1\n{",
    );
    assert_has(
        &client.call("logbook_context", json!({"repo": "src", "grep": "memoise"})),
        "END complete",
    );
    client.fails("logbook_query", json!({"limit": 1001}), "1 to 1000");
}

#[test]
fn history_stays_within_its_roots() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    sandbox.script("git clone -q . ../other; ln -s ../other link");
    let mut client = Client::in_sandbox(&sandbox);
    for repo in ["../other", "link", "/none"] {
        let note = json!({"repo": repo, "sha": "HEAD", "why": "x"});
        client.fails("logbook_annotate", note, "outside the allowed roots");
    }
    let mut command = sandbox.command(&["mcp"]);
    command.env("LOGBOOK_MCP_ROOTS", sandbox.path("../other"));
    Client::start(command).call(
        "logbook_annotate",
        json!({"repo": "../other", "sha": "HEAD", "why": "Stale"}),
    );
    assert_has(&sandbox.read("../other/LOGBOOK.md"), "Stale");
}

#[test]
fn sessions_are_redacted_and_fit_the_budget_as_valid_json() {
    let sandbox = with_every_source();
    for id in ["a", "b", "c"] {
        let prompt = format!(
            "postgres://app:examplepass@db.example.test/x {}",
            "\"é\n".repeat(9000)
        );
        let mut transcript = Transcript::new(&sandbox, id, 1000);
        for _ in 0..40 {
            transcript = transcript.prompt(&prompt).shell("ls", &prompt).say(&prompt);
        }
        transcript.save();
    }
    let mut client = Client::in_sandbox(&sandbox);
    let text = client.call(
        "get_agent_history",
        json!({"response_format": "json", "includeToolOutputs": true}),
    );
    assert_lacks(&text, "examplepass");
    let result: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        result["sessions"][0]["turns"][0]["tools"][0]["name"],
        "Bash"
    );
    assert_has(result["notices"][0].as_str().unwrap(), "Left out: ");
    let found = client.call(
        "get_agent_history",
        json!({"query": "quieten", "date": "2026-01-01"}),
    );
    assert_eq!(found.matches("claude-code session").count(), 1);
    assert_eq!(
        client.call("get_agent_history", json!({"repo": "elsewhere"})),
        "Nothing found."
    );
    assert_has(
        &client.call(
            "get_commit_knowledge",
            json!({"repo": "project", "query": "LINTER"}),
        ),
        "Asked: Quieten",
    );
}
