//! Which job and which store a session's hooks use.

use serde_json::json;

use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, hold_lock};

/// A session of Claude Code. The sessions of one window share its process id.
fn claude<'a>(sandbox: &'a Sandbox, id: &'a str, window: u32) -> Session<'a> {
    Session::new(sandbox, "claude", id)
        .with_var("CLAUDE_PID", window)
        .with_var("CLAUDE_CODE_SESSION_ID", id)
}

fn codex<'a>(sandbox: &'a Sandbox, id: &'a str) -> Session<'a> {
    Session::new(sandbox, "codex", id).with_var("CODEX_SESSION_ID", id)
}

/// Runs `sleep` as an agent would, so that a hook follows, and returns its advice.
fn sleep(session: &Session<'_>) -> String {
    let advice = session.run(&["sleep", "a topic"]).success().stderr;
    session.shell("ctxlog sleep 'a topic'");
    advice
}

#[test]
fn a_clear_after_a_sleep_continues_the_job_in_that_window_only() {
    let sandbox = Sandbox::with_git();
    let first = claude(&sandbox, "a", 1);
    let other = claude(&sandbox, "b", 2);
    assert_eq!(first.start("startup"), "");
    first.prompt("rule of a");
    let pointer = other.start("startup");
    assert_has(&pointer, "jobs resume");
    assert_lacks(&pointer, "\n");
    assert_has(&pointer, "The latest is \"rule of a\"");
    other.prompt("rule of b");
    assert_has(&sleep(&first), "/clear is safe");
    first.prompt("thanks");
    assert_lacks(&claude(&sandbox, "b2", 2).start("clear"), "\nrule of");
    assert_lacks(&claude(&sandbox, "c", 3).start("clear"), "\nrule of");

    let continued = claude(&sandbox, "a2", 1);
    assert_has(&continued.start("clear"), "rule of a");
    continued.prompt("more");
    continued.run(&["note", "by hand"]).exits(0, "in job a\n");
    assert_eq!(first.pins(), ["rule of a", "thanks", "more"]);
    assert_lacks(&claude(&sandbox, "a3", 1).start("clear"), "\nrule of");
}

#[test]
fn new_work_or_a_new_process_ends_the_promise() {
    let sandbox = Sandbox::with_git();
    let worked = claude(&sandbox, "a", 1);
    let quit = claude(&sandbox, "b", 2);
    for session in [&worked, &quit] {
        session.prompt("the rule");
        sleep(session);
    }
    worked.prompt("something else");
    worked.shell("ls");
    assert_lacks(&claude(&sandbox, "a2", 1).start("clear"), "\nthe rule");
    assert_lacks(&claude(&sandbox, "b2", 2).start("startup"), "\nthe rule");
}

#[test]
fn codex_is_promised_nothing_and_resumes_by_name() {
    let sandbox = Sandbox::with_git();
    let first = codex(&sandbox, "a");
    let second = codex(&sandbox, "b");
    first.prompt("the rule");
    let advice = sleep(&first);
    assert_has(&advice, "`ctxlog jobs resume a`");
    assert_lacks(&advice, "safe");
    assert_lacks(&second.start("clear"), "\nthe rule");
    for session in [second, claude(&sandbox, "c", 1)] {
        session.prompt("go on with job a");
        session.run(&["jobs", "resume", "a"]).success();
        assert_has(&session.start("compact"), "the rule");
    }
}

#[test]
fn gemini_clears_and_resumes_without_a_session_id_in_its_shell() {
    let sandbox = Sandbox::with_git();
    let first = Session::new(&sandbox, "gemini", "a");
    first.send("BeforeAgent", json!({"prompt": "the rule"}));
    sandbox
        .run(&["sleep", "--job=a"])
        .exits(0, "/clear is safe");

    // The host lets no text through at a clear, so the wake-up comes with the next prompt.
    let cleared = Session::new(&sandbox, "gemini", "b");
    assert_eq!(cleared.start("clear"), "");
    assert_has(
        &cleared.send("BeforeAgent", json!({"prompt": "go on"})),
        "the rule",
    );

    // The command cannot know its session, but the hook that reports it does.
    let resuming = Session::new(&sandbox, "gemini", "c");
    let command = "cd . && ctxlog jobs resume 'a'";
    resuming.send(
        "AfterTool",
        json!({"tool_name": "run_shell_command", "tool_input": {"command": command}}),
    );
    assert_has(&resuming.start("resume"), "the rule");
}

#[test]
fn the_job_variable_holds_for_hooks_too() {
    let sandbox = Sandbox::with_git();
    claude(&sandbox, "a", 1)
        .with_var("CTXLOG_JOB", "shared")
        .prompt("the rule");
    assert_has(
        &claude(&sandbox, "b", 2)
            .with_var("CTXLOG_JOB", "shared")
            .start("startup"),
        "the rule",
    );
}

#[test]
fn outside_a_repository_the_store_stays_where_the_session_started() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir -p a/b ../elsewhere").success();
    let plain = Session::new(&sandbox, "claude", "s");
    let told_where = plain
        .clone()
        .with_var("CLAUDE_PROJECT_DIR", sandbox.project.display());
    plain.prompt(&"long ".repeat(3000));
    for (session, dir) in [
        (&plain, "a/b"),
        (&plain, "../elsewhere"),
        (&told_where, "../elsewhere"),
    ] {
        session.send(
            "PostToolUse",
            json!({
                "tool_name": "Read",
                "tool_input": {"file_path": "x"},
                "cwd": sandbox.path(dir),
            }),
        );
    }
    assert_eq!(
        plain.actions(),
        [
            "Read a/b/x".to_owned(),
            format!("Read {}/elsewhere/x", sandbox.root.display())
        ]
    );
    assert_eq!(
        sandbox
            .tree()
            .keys()
            .filter(|path| path.ends_with(".ctxlog"))
            .count(),
        1
    );
    let told = told_where.send(
        "SessionStart",
        json!({"source": "compact", "cwd": sandbox.path("../elsewhere")}),
    );
    assert_has(
        &told,
        &format!("--job s --dir {}", sandbox.path(".ctxlog").display()),
    );
}

#[test]
fn paths_are_relative_to_the_worktree_that_the_agent_is_in() {
    let sandbox = Sandbox::with_git();
    sandbox.git(&["worktree", "add", "-q", "trees/w"]);
    let session = Session::new(&sandbox, "claude", "s")
        .with_var("CLAUDE_PROJECT_DIR", sandbox.project.display());
    let edit = json!({
        "tool_name": "Edit",
        "tool_input": {"file_path": sandbox.path("trees/w/a.rs")},
        "cwd": sandbox.path("trees/w"),
    });
    session.send("PostToolUse", edit);
    assert_eq!(session.actions(), ["Edit a.rs"]);
}

#[test]
fn pruning_leaves_nothing_of_a_session() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "codex", "old-one");
    session.shell("ls");
    session.send("SubagentStart", json!({"agent_id": "w"}));
    sandbox.ok(&["jobs", "prune", "--older-than=0"]);
    assert_lacks(&format!("{:?}", sandbox.tree()), "old-one");
}

#[test]
fn a_session_keeps_its_pins_through_git_init() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir .ctxlog new").success();
    let session = Session::new(&sandbox, "claude", "s")
        .with_var("CLAUDE_PROJECT_DIR", sandbox.path("new").display());
    session.prompt("Never touch vendor/.");
    sandbox.git(&["init", "-q", "new"]);
    assert_has(&session.start("compact"), "Never touch vendor/.");
    assert_has(
        &sandbox.shell("cd new; $CTXLOG wake --job s").stdout,
        "Never touch vendor/.",
    );
}

#[test]
fn what_was_typed_before_a_resume_goes_with_it() {
    let sandbox = Sandbox::with_git();
    let old = Session::new(&sandbox, "claude", "old");
    let new = codex(&sandbox, "new");
    old.prompt("First.");
    new.prompt("Continue, and never touch prod.db.");
    for _ in 0..2 {
        new.run(&["jobs", "resume", "old"]).success();
    }
    assert_eq!(old.pins(), ["First.", "Continue, and never touch prod.db."]);
}

#[test]
fn small_requests_do_not_crowd_out_the_rules() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    let padding = " Details.".repeat(30);
    let kept = [
        format!("Opening.{padding}{padding}"),
        format!("Never touch vendor/.{padding}"),
    ];
    for text in &kept {
        session.prompt(text);
    }
    for n in 0..40 {
        session.prompt(&format!("Fix {n}.{padding}"));
    }
    let told = session.start("compact");
    for text in [&kept[0], &kept[1], "Fix 39.", "Left out"] {
        assert_has(&told, text);
    }
}

#[test]
fn a_compaction_during_a_stuck_lock_is_not_forgotten() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "codex", "s");
    session.prompt("Never touch vendor/.");
    let lock = hold_lock(&sandbox.path(".ctxlog/.local/hooks/sessions/s"));
    session
        .deliver(session.payload("PostCompact", json!({})))
        .success();
    drop(lock);
    assert_has(&session.shell("ls"), "Never touch vendor/.");
}

#[test]
fn patches_in_commands_are_relative_to_their_folder() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "codex", "s");
    let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch";
    session.shell(&format!("cd sub\napply_patch <<'E'\n{patch}\nE"));
    session.tool("shell", json!({"command": ["apply_patch", patch]}));
    session.shell("git apply <<E\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-x\n+y\nE");
    assert_eq!(
        session.wake()["lists"]["files changed"],
        json!(["sub/a", "a", "b"])
    );
}
