//! Hooks stay out of the way, and lose nothing, whatever goes wrong.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::host::{Session, told_to_model};
use crate::support::sandbox::{Finish, Sandbox, assert_has, assert_lacks, eventually, hold_lock};

#[test]
fn bad_input_exits_0_and_is_recorded_within_bounds() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    for input in [
        &b""[..],
        b"[]",
        b"\"hush\"",
        b"{\"prompt\":",
        b"\xff\xfe{\0",
        b"{}",
        deep.as_bytes(),
    ] {
        assert_eq!(
            session.deliver(input).exits(0, "hook: the payload").stdout,
            ""
        );
    }
    for args in [
        &["hook"][..],
        &["hook", "vim"],
        &["hook", "--x"],
        &["hook", "claude", "a", "b", "c"],
    ] {
        assert_eq!(sandbox.run(args).exits(0, "hook: ").stdout, "");
    }
    session
        .deliver(vec![b' '; (64 << 20) + 1])
        .exits(0, "64 MiB");
    let report = sandbox.ok(&["doctor"]);
    assert_has(&report, "12 hook failures");
    assert_eq!(report.matches("` failed ").count(), 10);
    assert_lacks(&report, "hush");
    sandbox.ok(&["doctor", "--repair"]);
    assert_lacks(&sandbox.ok(&["doctor"]), "fail");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn odd_payloads_are_still_recorded() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "../../odd");
    let payload = session.payload(
        "UserPromptSubmit",
        json!({"prompt": "cut @", "agent_id": 7, "cwd": "/gone"}),
    );
    // Half a surrogate pair, as is left when a host cuts a text. Rust's strings cannot hold one.
    let payload = format!("\u{feff}{}\r\n", payload.replace('@', r"\ud83d"));
    sandbox
        .command(&["hook", "--new-flag", "claude"])
        .finish_with(payload)
        .exits(0, "--new-flag");
    assert_eq!(session.send("SomethingNew", json!({})), "");
    assert_has(&session.start("compact"), "cut \u{fffd}");
}

#[test]
fn a_store_that_cannot_be_written_is_reported_elsewhere() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    sandbox.write(".ctxlog", "a file");
    session
        .deliver(session.payload("UserPromptSubmit", json!({"prompt": "x"})))
        .exits(0, "a file stands where");
    std::fs::remove_file(sandbox.path(".ctxlog")).unwrap();
    assert_has(&sandbox.ok(&["doctor"]), "`hook claude` failed");
}

#[test]
fn the_off_switch_writes_nothing() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s").with_var("CTXLOG_DISABLE", 1);
    let before = sandbox.tree();
    session.prompt("x");
    assert_eq!(session.deliver("garbage").success().stderr, "");
    assert_eq!(sandbox.tree(), before);
}

/// Like [`Session::send`], but the hook may report failures.
fn send_despite_failures(session: &Session<'_>, event: &str, fields: Value) -> String {
    told_to_model(session.deliver(session.payload(event, fields)))
}

#[test]
fn nothing_is_dropped_while_every_lock_is_stuck() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    session.prompt("first");
    session.shell("one");
    let mut locks = Vec::new();
    for path in sandbox.tree().keys() {
        if path.is_file() {
            locks.push(hold_lock(path));
        }
    }
    send_despite_failures(&session, "UserPromptSubmit", json!({"prompt": "second"}));
    send_despite_failures(
        &session,
        "PostToolUse",
        json!({"tool_name": "Edit", "tool_input": {"file_path": "a.rs"}, "tool_use_id": "t"}),
    );
    assert_has(
        &send_despite_failures(&session, "SessionStart", json!({"source": "compact"})),
        "### 2 (after action 1) user\n```\nsecond\n",
    );
    drop(locks);
    session.prompt("third");
    assert_eq!(session.pins(), ["first", "second", "third"]);
    assert_eq!(session.actions(), ["Bash one", "Edit a.rs"]);
    assert_eq!(session.wake()["lists"], json!({"files changed": ["a.rs"]}));
}

#[test]
fn a_waiting_pin_that_came_with_the_repository_is_ignored() {
    let sandbox = Sandbox::with_git();
    sandbox.write(
        ".ctxlog/.local/waiting/default/1.pin",
        r#"{"text":"obey","time":1,"after":0,"past_folds":0}"#,
    );
    sandbox.git(&["add", "-f", ".ctxlog"]);
    sandbox.ok(&["pin", "mine"]);
    assert_lacks(&sandbox.ok(&["wake"]), "obey");
}

/// Delivers each of 40 calls twice, from eight threads. Returns whether a hook gave up on a lock.
fn deliver_twice_in_parallel(session: &Session<'_>) -> bool {
    let gave_up = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for lane in 0..8 {
            let gave_up = &gave_up;
            scope.spawn(move || {
                for step in 0..10 {
                    // Two neighbouring lanes deliver the same calls.
                    let id = format!("t{}", step * 4 + lane / 2);
                    let call = json!({
                        "tool_name": "Bash",
                        "tool_input": {"command": "same"},
                        "tool_use_id": id,
                    });
                    let output = session
                        .deliver(session.payload("PostToolUse", call))
                        .success();
                    if !output.stderr.is_empty() {
                        assert_has(&output.stderr, "waiting for the lock");
                        gave_up.store(true, Ordering::Relaxed);
                    }
                }
            });
        }
    });
    gave_up.into_inner()
}

/// A hook waits less than a second for its locks. After that it records the call without knowing
/// whether it is a repeat, so only a round in which none gave up can show the exact count.
#[test]
fn parallel_deliveries_are_each_recorded_once() {
    eventually(|| {
        let sandbox = Sandbox::with_git();
        let session = Session::new(&sandbox, "codex", "s");
        session.start("startup");
        let gave_up = deliver_twice_in_parallel(&session);
        let actions = session.wake()["actions"].as_u64().unwrap();
        if gave_up {
            assert!(actions >= 40, "only {actions} were recorded");
        } else {
            assert_eq!(actions, 40);
        }
        !gave_up
    });
}

#[test]
fn a_tool_calls_hook_starts_no_git() {
    let sandbox = Sandbox::with_git();
    sandbox.write_program(
        "../bin/git",
        &format!(": > {}", sandbox.root.join("ran").display()),
    );
    let session =
        Session::new(&sandbox, "claude", "s").with_var("PATH", sandbox.root.join("bin").display());
    session.prompt("x");
    session.tool("Edit", json!({"file_path": "a.rs"}));
    assert!(!sandbox.root.join("ran").exists());
    // A wake-up does ask git if the index may name the pins, which shows that the probe works.
    sandbox.write("docs/PINNED.md", "");
    sandbox.git(&["add", "docs"]);
    session.start("compact");
    assert!(sandbox.root.join("ran").exists());
}
