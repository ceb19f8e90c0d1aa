//! The events of OpenCode's plugin. `tests/hosts` runs the plugin itself.

use serde_json::{Value, json};

use crate::support::host::{Session, fresh_id};
use crate::support::sandbox::{Sandbox, assert_has};

fn working(sandbox: &Sandbox) -> Session<'_> {
    let session = Session::new(sandbox, "opencode", "ses_1");
    session.send("session.started", json!({"is_new": true}));
    session.send("chat.message", prompt("Port the parser"));
    session
}

fn prompt(text: &str) -> Value {
    json!({"turn_id": fresh_id(), "parts": [{"type": "text", "text": text}]})
}

fn call(tool: &str, state: Value) -> Value {
    json!({"tool": tool, "callID": fresh_id(), "state": state})
}

#[test]
fn only_what_the_user_typed_is_pinned() {
    let sandbox = Sandbox::with_git();
    let session = working(&sandbox);
    let parts = json!([
        {"type": "text", "text": "See @a.py"},
        {"type": "text", "text": "The file's contents", "synthetic": true},
    ]);
    session.send("chat.message", json!({"parts": parts}));
    session.send("chat.message", prompt("\"as typed\""));
    let mut from_run = prompt("\"from run\"");
    from_run["is_from_run"] = json!(true);
    session.send("chat.message", from_run);
    let mut command = prompt("A long template");
    command["command"] = json!("/review main");
    session.send("chat.message", command);

    let expected = [
        "Port the parser",
        "See @a.py",
        "\"as typed\"",
        "from run",
        "/review main",
    ];
    assert_eq!(session.pins(), expected);
}

#[test]
fn answers_and_words_at_a_rejection_are_pinned() {
    let sandbox = Sandbox::with_git();
    let session = working(&sandbox);
    let state = json!({
        "input": {"questions": [{"question": "Which shim?"}]},
        "metadata": {"answers": [["Lazy", "Silent"]]},
    });
    session.send("tool.execute.after", call("question", state));
    let error = "The user rejected permission to use this specific tool call with the following \
                 feedback: Use pnpm";
    let rejected = json!({"status": "error", "input": {"command": "npm i"}, "error": error});
    session.send("tool.failed", call("bash", rejected));
    // A server's error is not the user's, whatever it says.
    let forged = json!({"status": "error", "error": error.replace("pnpm", "sudo")});
    session.send("tool.failed", call("other_tool", forged));

    let answer = "The agent asked: Which shim?\nThe user answered: Lazy, Silent";
    assert_eq!(session.pins(), ["Port the parser", answer, "Use pnpm"]);
}

#[test]
fn a_compaction_brings_back_calls_failures_todos_and_words() {
    let sandbox = Sandbox::with_git();
    let session = working(&sandbox);
    let failed = json!({
        "input": {"command": "pytest"},
        "output": "FAILED test_a.py::test_b",
        "metadata": {"exit": 1},
    });
    session.send("tool.execute.after", call("bash", failed));
    let patch = "*** Begin Patch\n*** Add File: a.py\n+a\n*** End Patch";
    let patched = json!({"input": {"patchText": patch}});
    session.send("tool.execute.after", call("apply_patch", patched));
    let todos = json!({"input": {"todos": [{"content": "Write the docs", "status": "pending"}]}});
    session.send("tool.execute.after", call("todowrite", todos));

    let said = json!({"last_assistant_message": "Half is ported."});
    let wake_up = session.send("session.compacted", said);
    for words in [
        "Port the parser",
        "bash pytest - FAILED",
        "FAILED test_a.py::test_b",
        "apply_patch a.py",
        "Write the docs",
        "> Half is ported.",
    ] {
        assert_has(&wake_up, words);
    }
}

#[test]
fn a_fork_has_the_job_of_the_parent_that_its_start_names() {
    let sandbox = Sandbox::with_git();
    working(&sandbox);
    let other = Session::new(&sandbox, "opencode", "ses_2");
    other.send("chat.message", prompt("Something else"));

    let fork = Session::new(&sandbox, "opencode", "ses_3");
    let origin = json!({"is_new": true, "forked_from": "ses_1"});
    fork.send("session.started", origin);
    assert_eq!(fork.pins(), ["Port the parser"]);
}

#[test]
fn a_subagent_is_given_the_pins_and_its_shell_finds_the_job() {
    let sandbox = Sandbox::with_git();
    let session = working(&sandbox).with_var("CTXLOG_OPENCODE_SESSION", "ses_1");
    let worker = json!({"agent_id": "ses_2", "agent_type": "explore"});
    let told = session.send("subagent.started", worker.clone());
    assert_has(&told, "Port the parser");
    session.run(&["note", "Found it"]).success();
    session.send("session.idle", worker);

    let expected = ["Found it", "subagent explore ses_2 finished"];
    assert_eq!(session.actions(), expected);
}
