//! Hooks fill the worklog, and tell agents of it unasked.

use serde_json::{Value, json};

use crate::support::fixtures::start_activity;
use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

fn edit(path: &str) -> Value {
    json!({"file_path": path, "old_string": "a", "new_string": "b"})
}

fn before_edit(session: &Session<'_>, path: &str) -> String {
    session.send(
        "PreToolUse",
        json!({"tool_name": "Edit", "tool_input": edit(path)}),
    )
}

fn edit_as_worker(session: &Session<'_>, worker: &str, path: &str) -> String {
    session.send(
        "PostToolUse",
        json!({"tool_name": "Edit", "tool_input": edit(path), "agent_id": worker}),
    )
}

#[test]
fn edits_join_the_branch_and_others_are_told_once() {
    let sandbox = Sandbox::with_git();
    sandbox.git(&["worktree", "add", "-q", "../topic"]);
    let first = Session::new(&sandbox, "claude", "first");
    let second = Session::new(&sandbox, "claude", "second");
    first.prompt("A private request");
    for path in ["../topic/src/a.rs", "../topic/src/a.rs", "../home/notes.md"] {
        assert_eq!(before_edit(&first, path), "");
        assert_eq!(first.tool("Edit", edit(path)), "");
    }
    let rows = sandbox.rows(&["activity", "list"]);
    assert_eq!(rows.len(), 1);
    assert_eq!(rows[0]["branch"], json!("topic"));
    assert_eq!(rows[0]["paths"], json!(["src/a.rs"]));
    assert_lacks(&rows[0].to_string(), "private");

    assert_eq!(before_edit(&second, "src/neighbour.rs"), "");
    assert_has(
        &before_edit(&second, "src/a.rs"),
        "src/a.rs: edited by first on branch topic since ",
    );
    assert_eq!(second.tool("Edit", edit("src/a.rs")), "");
    assert_eq!(before_edit(&second, "src/a.rs"), "");
    start_activity(&sandbox, "third", &["--path=src/*.rs", "--branch=other"]);
    let told = before_edit(&second, "src/a.rs");
    assert_has(&told, "third on branch other");
    assert_lacks(&told, "first");

    second.start("compact");
    sandbox
        .shell("git worktree remove --force ../topic && git branch -D topic")
        .success();
    sandbox.write("src/a.rs", "");
    let told = second.shell("cd src && sed -n 1,9p a.rs");
    assert_has(&told, "third on branch other");
    assert_lacks(&told, "first");
}

#[test]
fn what_a_session_announced_itself_is_no_news() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s").with_var("CLAUDE_CODE_SESSION_ID", "s");
    session
        .run(&["activity", "start", "Mine", "--path=src", "--agent=w1"])
        .success();
    assert_eq!(session.tool("Edit", edit("src/a.rs")), "");
    assert_eq!(sandbox.rows(&["activity", "list"])[0]["title"], "Mine");
    session
        .run(&["activity", "check", "src/a.rs", "--agent=w1"])
        .exits(0, "no overlap");
    sandbox.git(&["switch", "-qc", "topic"]);
    assert_eq!(session.tool("Edit", edit("src/a.rs")), "");
}

#[test]
fn subagents_see_each_other_through_links_but_not_their_parent() {
    let sandbox = Sandbox::with_git();
    sandbox.shell("mkdir src; ln -s src link").success();
    let session = Session::new(&sandbox, "claude", "s");

    session.tool("Edit", edit("src/a.rs"));
    assert_eq!(edit_as_worker(&session, "w1", "src/a.rs"), "");
    assert_eq!(before_edit(&session, "src/a.rs"), "");
    assert_has(
        &edit_as_worker(&session, "w2", "link/a.rs"),
        "src/a.rs: edited by s/w1 on",
    );
}

#[test]
fn a_session_starts_with_the_important_notables() {
    let sandbox = Sandbox::with_git();
    for importance in ["medium", "high", "critical"] {
        sandbox.ok(&[
            "notable",
            "add",
            &format!("Mind {importance}"),
            "--importance",
            importance,
            "--path=a",
        ]);
    }
    let session = Session::new(&sandbox, "claude", "s");
    for source in ["startup", "compact"] {
        let told = session.start(source);
        assert!(told.find("Mind critical").unwrap() < told.find("Mind high").unwrap());
        assert_lacks(&told, "Mind medium");
        assert_eq!(before_edit(&session, "a"), "");
    }
}

#[test]
fn many_leads_stay_within_600_bytes() {
    let sandbox = Sandbox::with_git();
    for n in 0..9 {
        sandbox.ok(&[
            "activity",
            "start",
            &"é".repeat(900),
            "--path=.",
            "--branch",
            &format!("b{n}"),
        ]);
    }
    let told = before_edit(&Session::new(&sandbox, "codex", "s"), "a.rs");
    assert!(told.len() <= 600);
    assert_has(&told, " more: `");
}
