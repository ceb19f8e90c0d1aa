//! What the hook says when a command meets an error that an earlier session got past.

use serde_json::json;

use crate::support::host::{Session, fresh_id};
use crate::support::sandbox::{Sandbox, assert_has, eventually};
use crate::support::transcript::Transcript;

const FAILURE: &str = "Exit code 1\nError: listen EADDRINUSE: address already in use :::3000";

fn fail(session: &Session<'_>, command: &str, error: &str) -> String {
    let fields = json!({
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_use_id": fresh_id(),
        "error": error,
    });
    session.send("PostToolUseFailure", fields)
}

/// Saves a session that ran `first` into `failure`, and then `later` with success.
fn earlier<'a>(sandbox: &'a Sandbox, first: &str, failure: &str, later: &[&str]) -> Transcript<'a> {
    let mut transcript = Transcript::new(sandbox, "earlier", 0)
        .prompt("Go on")
        .shell(first, failure);
    for command in later {
        transcript = transcript.shell(command, "fine");
    }
    transcript.save()
}

fn with_a_fix() -> Sandbox {
    let sandbox = Sandbox::with_git();
    let stop = format!("docker stop {}", "old-web ".repeat(50));
    earlier(&sandbox, "npm start", FAILURE, &[&stop, &stop, "npm start"]);
    sandbox.ok(&["recall", "anything"]);
    sandbox
}

#[test]
fn a_fix_is_told_once_and_briefly() {
    let sandbox = with_a_fix();
    let session = Session::new(&sandbox, "claude", "later");
    assert_eq!(session.prompt(FAILURE), "");
    assert_eq!(
        fail(&session, "npm start", &FAILURE.replace("3000", "80")),
        ""
    );
    let told = fail(&session, "npm run dev", FAILURE);
    assert_has(&told, "ran `docker stop old-web");
    assert!(told.len() <= 400, "{told}");
    assert_eq!(fail(&session, "npm start", FAILURE), "");

    let own = Session::new(&sandbox, "claude", "earlier");
    assert_eq!(fail(&own, "npm start", FAILURE), "");
}

#[test]
fn a_setting_turns_it_off() {
    let sandbox = with_a_fix();
    let settings = sandbox.home.join(".config/ctxlog/config.toml");
    sandbox.write(settings, "[recall]\nfixes = false\n");
    let session = Session::new(&sandbox, "claude", "later");
    assert_eq!(fail(&session, "npm start", FAILURE), "");
}

#[test]
fn the_end_of_a_turn_that_met_an_error_has_it_indexed() {
    let sandbox = Sandbox::with_git();
    let transcript = earlier(&sandbox, "npm start", FAILURE, &["PORT=1 npm start"]);
    let first = Session::new(&sandbox, "claude", "earlier");
    fail(&first, "npm start", FAILURE);
    let end = json!({"transcript_path": transcript.path(), "last_assistant_message": "It runs."});
    first.send("Stop", end);
    let later = Session::new(&sandbox, "claude", "later");
    eventually(|| fail(&later, "npm start", FAILURE).contains("`PORT=1 npm start` worked"));
}

#[test]
fn what_mended_nothing_is_no_fix() {
    let generic = "Exit code 1\nerror: the script exited with code 1";
    let cases: &[(&str, &str, &[&str])] = &[
        ("npm start", FAILURE, &["docker stop old-web"]),
        ("npm start", FAILURE, &["npm start"]),
        ("npm test", FAILURE, &["npm test 2>&1 | head -20"]),
        ("npm test", FAILURE, &["npm run lint", "npm test"]),
        ("git commit -m a", FAILURE, &["git commit --no-verify -m a"]),
        ("npm start", FAILURE, &["rm -rf ~/cache", "npm start"]),
        ("git add a", FAILURE, &["git add -f a"]),
        ("gh pr edit 7", FAILURE, &["gh pr view 7"]),
        ("npm start", generic, &["docker stop old-web", "npm start"]),
    ];
    for (first, failure, later) in cases {
        let sandbox = Sandbox::with_git();
        earlier(&sandbox, first, failure, later);
        sandbox.ok(&["recall", "anything"]);
        let session = Session::new(&sandbox, "claude", "later");
        assert_eq!(fail(&session, first, failure), "", "{later:?}");
    }
}
