//! Taking over another session's work: by resuming its job or its transcript, or by a fork.

use serde_json::json;

use crate::support::host::{Session, wake_texts};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};
use crate::support::transcript::Transcript;

const RULE: &str = "Never edit schema.sql.";

fn parent(sandbox: &Sandbox) -> Session<'_> {
    let session = Session::new(sandbox, "claude", "parent").with_var("CLAUDE_PID", 7);
    session.start("startup");
    session.prompt("Port the parser to the new API");
    session.prompt(RULE);
    session.say("The lexer is ported; the printer is next.");
    session
}

#[test]
fn another_host_is_told_of_the_latest_job_and_resumes_it_without_a_name() {
    let sandbox = Sandbox::with_git();
    sandbox
        .run(&["jobs", "resume"])
        .exits(1, "no other job or session");
    sandbox.ok(&["pin", "An older task", "--job", "older"]);
    parent(&sandbox);
    let row = &sandbox.rows(&["jobs", "--json"])[0];
    assert_eq!(row["title"], "Port the parser to the new API");
    assert_eq!(row["host"], "claude");
    assert_eq!(row["branch"], "main");

    let codex = Session::new(&sandbox, "codex", "c").with_var("CODEX_SESSION_ID", "c");
    let greeting = codex.start("startup");
    assert_has(
        &greeting,
        "\"Port the parser to the new API\" (in claude, on branch `main`, ",
    );
    assert_has(&greeting, "jobs resume parent`");
    assert_lacks(&greeting, RULE);
    codex.prompt("continue with the parser, please");
    for _ in 0..2 {
        let told = codex
            .run(&["jobs", "resume"])
            .exits(0, "continues job parent")
            .stdout;
        for part in [RULE, "the printer is next", "continue with the parser"] {
            assert_has(&told, part);
        }
    }
    codex.say("The printer is ported.");
    assert_has(&codex.start("compact"), "The printer is ported.");
    assert_eq!(sandbox.rows(&["jobs", "--json"])[0]["host"], "codex");
}

#[test]
fn a_host_whose_shell_has_no_session_id_is_bound_by_its_hook() {
    let sandbox = Sandbox::with_git();
    parent(&sandbox);
    let gemini = Session::new(&sandbox, "gemini", "g");
    gemini.send(
        "BeforeAgent",
        json!({"prompt": "pick up where Claude left off"}),
    );
    sandbox
        .run(&["jobs", "resume"])
        .exits(0, "resuming job parent");
    let input = json!({"command": "ctxlog jobs resume"});
    gemini.send(
        "AfterTool",
        json!({"tool_name": "run_shell_command", "tool_input": input}),
    );
    assert_has(&gemini.start("resume"), RULE);
}

#[test]
fn a_session_that_has_only_a_transcript_is_resumed_from_that() {
    let sandbox = Sandbox::with_git();
    let transcript = Transcript::new(&sandbox, "0123456789", 0)
        .prompt("Port the parser")
        .call(
            "ExitPlanMode",
            json!({"plan": "# Lexer first"}),
            "User has approved",
            false,
        )
        .call(
            "TaskCreate",
            json!({"subject": "Lexer"}),
            "Task #1 created",
            false,
        )
        .call(
            "TaskCreate",
            json!({"subject": "Printer"}),
            "Task #2 created",
            false,
        )
        .say("A silent shim or a lazy one?")
        .prompt("lazy")
        .edit("lexer.rs")
        .shell(
            "git commit -am 'Port the lexer'",
            "[main 1a2b3c4] Port the lexer\n 1 file changed, 1",
        )
        .call(
            "TaskUpdate",
            json!({"taskId": "1", "status": "completed"}),
            "Updated",
            false,
        )
        .shell(
            "cargo test",
            "Exit code 101\ntest printer::spans ... FAILED",
        )
        .say("The spans are off by one.")
        .save();

    for arguments in [["jobs", "resume"].as_slice(), &["jobs", "resume", "012345"]] {
        let told = sandbox.ok(arguments);
        for part in [
            "job 0123456789: 2 pins, 7 actions",
            "words: A silent shim or a lazy one?\n```\nlazy\n",
            "> # Lexer first",
            "(1 of 2)\n- [to do] Printer",
            "1a2b3c4",
            "cargo test → test printer::spans ... FAILED",
            "> The spans are off by one.",
        ] {
            assert_has(&told, part);
        }
    }
    transcript.prompt(RULE).say("Noted.").save();
    for _ in 0..2 {
        let told = sandbox.ok(&["jobs", "resume", "012345"]);
        assert_eq!(told.matches(RULE).count(), 1, "{told}");
    }
    sandbox
        .run(&["jobs", "resume", "nothing"])
        .exits(1, "there is no job nothing");
}

#[test]
fn a_fork_in_the_same_terminal_starts_with_its_parents_job_and_goes_its_own_way() {
    let sandbox = Sandbox::with_git();
    let parent = parent(&sandbox);
    let fork = Session::new(&sandbox, "claude", "fork").with_var("CLAUDE_PID", 7);
    let told = fork.start("fork");
    assert_has(&told, RULE);
    assert_has(&told, "the printer is next");

    fork.prompt("Try it with a macro");
    assert_eq!(fork.pins().len(), 3);
    assert_eq!(parent.pins().len(), 2);
    assert_eq!(sandbox.ok(&["rule", "suggest"]), "");
}

#[test]
fn a_fork_is_known_by_its_transcript_even_if_that_is_written_late() {
    let sandbox = Sandbox::with_git();
    let parent = parent(&sandbox);
    let original = Transcript::new(&sandbox, "parent", 0)
        .say("A summary")
        .save();
    parent.send(
        "Stop",
        json!({"transcript_path": original.path(), "last_assistant_message": "ok"}),
    );
    Session::new(&sandbox, "claude", "other").prompt("Something else entirely");

    let mut copy = Transcript::new(&sandbox, "fork", 0).say("A summary");
    copy.records[0]["uuid"] = original.records[0]["uuid"].clone();
    let path = copy.path();
    let fork = Session::new(&sandbox, "claude", "fork");
    assert_lacks(
        &fork.send(
            "SessionStart",
            json!({"source": "fork", "transcript_path": path}),
        ),
        RULE,
    );
    fork.send(
        "UserPromptSubmit",
        json!({"prompt": "Try a macro", "transcript_path": path}),
    );
    copy.save();
    assert_has(
        &fork.send(
            "PostToolUse",
            json!({"tool_name": "LS", "transcript_path": path}),
        ),
        RULE,
    );
    let pins = wake_texts(&sandbox.wake(&["--job", "fork-fork"]), "pins");
    assert_eq!(pins[1..], [RULE, "Try a macro"]);

    let meta = json!({"type": "session_meta", "payload": {"forked_from_id": "parent"}});
    sandbox.write("../rollout.jsonl", format!("{meta}\n"));
    let fields = json!({"source": "startup", "transcript_path": sandbox.path("../rollout.jsonl")});
    assert_has(
        &Session::new(&sandbox, "codex", "c").send("SessionStart", fields),
        RULE,
    );
}
