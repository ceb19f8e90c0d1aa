//! Prompts that arrive when they cannot be written.

use serde_json::json;

use crate::support::host::Session;
use crate::support::mcp::Client;
use crate::support::sandbox::{BINARY, Finish, Sandbox, assert_has, assert_lacks};

const NOTICE: &str = "1 prompt could not be kept";

/// Delivers a prompt while no file may grow past so many KiB.
fn prompt_with_size_limit(session: &Session<'_>, kibibytes: u32, text: &str) {
    let script = format!("ulimit -f {kibibytes}; exec \"$0\" hook claude");
    let payload = session.payload("UserPromptSubmit", json!({"prompt": text}));
    let mut hook = session.sandbox.program("bash");
    let output = hook.args(["-c", &script, BINARY]).finish_with(payload);
    output.exits(0, "File too large");
}

#[test]
fn every_wake_up_says_that_a_prompt_was_lost_until_it_is_typed_again() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    session.prompt("Use tabs.");
    prompt_with_size_limit(&session, 0, "Never push.");
    session.prompt("Go on.");

    assert_has(&session.start("compact"), NOTICE);
    assert_has(&sandbox.ok(&["wake", "--job=s"]), NOTICE);
    assert_has(&sandbox.ok(&["wake", "--job=s", "--pins"]), NOTICE);
    assert_eq!(session.wake()["lost_pins"], 1);
    let mut client = Client::in_sandbox(&sandbox);
    let wake = json!({"action": "wake", "job": "s"});
    assert_has(&client.call("job", wake), NOTICE);
    assert_lacks(&sandbox.ok(&["wake"]), NOTICE);

    session.prompt("Never push.");
    assert_lacks(&session.start("compact"), NOTICE);
}

#[test]
fn the_loss_of_a_first_prompt_is_told_and_follows_a_resume() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["pin", "Use tabs.", "--job=old"]);
    let session = Session::new(&sandbox, "claude", "s").with_var("CLAUDE_CODE_SESSION_ID", "s");
    prompt_with_size_limit(&session, 0, "Never push.");
    assert_has(&session.run(&["wake"]).stdout, NOTICE);
    assert_has(&session.start("resume"), NOTICE);
    assert_has(&session.run(&["jobs", "resume", "old"]).stdout, NOTICE);

    sandbox.ok(&["jobs", "remove", "old"]);
    assert_lacks(&sandbox.ok(&["wake", "--job=old"]), NOTICE);
}

#[test]
fn a_pin_that_only_its_own_file_refuses_is_kept() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    let long = "word ".repeat(300) + "end";
    session.prompt(&long);
    prompt_with_size_limit(&session, 1, "Never push.");
    assert_eq!(session.pins(), [long.as_str(), "Never push."]);
    assert_lacks(&session.start("compact"), NOTICE);
}

#[test]
fn a_loss_is_told_even_if_the_store_took_no_mark() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    // No folder can be made below a link that leads nowhere.
    sandbox.script("ln -s ../unmounted/store .ctxlog");
    let payload = session.payload("UserPromptSubmit", json!({"prompt": "Never push."}));
    session.deliver(payload).exits(0, "cannot");
    sandbox.script("mkdir -p ../unmounted/store");
    assert_has(&session.start("compact"), NOTICE);
}
