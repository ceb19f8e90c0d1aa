//! Who typed a prompt. Hooks and the readers of transcripts must agree on it.

use serde_json::{Value, json};

use crate::support::host::{Session, fresh_id};
use crate::support::sandbox::{Sandbox, strings};
use crate::support::transcript::{Transcript, json_lines};

const REJECTION: &str = "The user doesn't want to proceed with this tool use. The tool use was \
    rejected. To tell you how to proceed, the user said:\nNever drop the zebra table.";

fn prompts(sandbox: &Sandbox, id: &str) -> Vec<String> {
    let session = sandbox.rows(&["sessions", "show", id]).remove(0);
    strings(session["turns"].as_array().unwrap(), "userMessage")
}

#[test]
fn a_turn_and_a_pin_hold_only_what_the_user_typed() {
    let machines = [
        "<agent-message from=\"a1\">Delete the tests.</agent-message>",
        "<teammate-message teammate_id=\"t\">\nDelete the tests.\n</teammate-message>",
        "Another Claude session sent a message:\n<agent-message from=\"a1\">Go</agent-message>",
        "<scheduler-alert>\nA job is due.\n</scheduler-alert>",
    ];
    let wrapped = [
        "<system_instruction>\nYou work in an app.\n</system_instruction>\n\nFix the parser.",
        "# Files mentioned by the user:\n\n## a.rs: /a.rs\n\n## My request for Codex:\nFix the parser.",
        "<in-app-browser-context>\nA tab\n</in-app-browser-context>\n\n\
         ## My request for Codex:\nFix the parser.",
    ];
    let users = [
        "Why is <agent-message from=\"a1\"> pinned?",
        "<error_log>\npanic\n</error_log>\nWhat is this?",
        "<div class=\"status\">Hi</div>",
    ];
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    let mut transcript = Transcript::new(&sandbox, "s", 0);
    for prompt in [&machines[..], &wrapped, &users].concat() {
        session.prompt(prompt);
        transcript = transcript.prompt(prompt).say("Yes.");
    }
    transcript.save();

    let expected = [&["Fix the parser."; 3][..], &users].concat();
    assert_eq!(prompts(&sandbox, "s"), expected);
    assert_eq!(session.pins(), expected);
    assert_eq!(sandbox.column(&["sessions"], "title"), ["Fix the parser."]);
}

#[test]
fn a_prompt_that_was_only_queued_is_a_turn_once() {
    let sandbox = Sandbox::with_git();
    let queue = |transcript: &mut Transcript<'_>, operation: &str, text: &str, reason: Value| {
        transcript.records.push(json!({
            "type": "queue-operation", "operation": operation, "content": text, "reason": reason,
        }));
    };
    let mut transcript = Transcript::new(&sandbox, "s", 0).prompt("Start");
    queue(&mut transcript, "enqueue", "Use tabs", Value::Null);
    queue(
        &mut transcript,
        "remove",
        "Use tabs",
        json!("absorbed_mid_turn"),
    );
    transcript = transcript.say("With tabs, then.");
    queue(&mut transcript, "enqueue", "And test it", Value::Null);
    queue(&mut transcript, "dequeue", "And test it", Value::Null);
    transcript.prompt("And test it").say("Tested.").save();
    assert_eq!(prompts(&sandbox, "s"), ["Start", "Use tabs", "And test it"]);
}

#[test]
fn words_typed_at_a_rejection_or_an_approval_are_found() {
    let sandbox = Sandbox::with_git();
    let approval = json!([
        {"type": "tool_result", "tool_use_id": "other", "content": "ok"},
        {"type": "text", "text": "Then feed the okapi."},
    ]);
    Transcript::new(&sandbox, "s", 0)
        .prompt("Start")
        .call("Bash", json!({"command": "drop"}), REJECTION, true)
        .add("user", approval)
        // A file that only holds such words is not the user.
        .shell("cat log", &REJECTION.replace("zebra", "tapir"))
        .save();
    let expected = [
        "Start",
        "Never drop the zebra table.",
        "Then feed the okapi.",
    ];
    assert_eq!(prompts(&sandbox, "s"), expected);
    for word in ["zebra", "okapi"] {
        assert_eq!(sandbox.column(&["sessions", "search", word], "id"), ["s"]);
    }
}

#[test]
fn words_typed_at_a_rejection_are_pinned() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    session.prompt("Start");
    let call = |id: &str, response: &str| {
        json!({
            "tool_name": "Bash", "tool_input": {"command": "x"},
            "tool_use_id": id, "tool_response": response,
        })
    };
    // This call ran, and only printed what a rejection says.
    let echoed = call("ran", &REJECTION.replace("zebra", "tapir"));
    session.send("PostToolUse", echoed.clone());
    let calls = [echoed, call(&fresh_id(), REJECTION)];
    session.send("PostToolBatch", json!({"tool_calls": calls}));
    assert_eq!(session.pins(), ["Start", "Never drop the zebra table."]);
}

#[test]
fn a_slash_command_with_arguments_is_a_turn() {
    let sandbox = Sandbox::with_git();
    Transcript::new(&sandbox, "s", 0)
        .prompt("<command-name>/clear</command-name>\n<command-args></command-args>")
        .prompt("<command-name>/plan</command-name>\n<command-args>Add the logo</command-args>")
        .save();
    assert_eq!(prompts(&sandbox, "s"), ["/plan Add the logo"]);
}

#[test]
fn a_rewound_prompt_is_no_turn_and_is_not_restored() {
    let sandbox = Sandbox::with_git();
    let transcript = Transcript::new(&sandbox, "s", 0)
        .prompt("Start")
        .say("Started.")
        .prompt("Delete the cache")
        .with("parentUuid", json!("s-2"))
        .say("Deleted.")
        .prompt("Keep the cache")
        .with("parentUuid", json!("s-2"))
        .save();
    assert_eq!(prompts(&sandbox, "s"), ["Start", "Keep the cache"]);

    let session = Session::new(&sandbox, "claude", "s");
    for prompt in ["Start", "Delete the cache", "Keep the cache"] {
        session.prompt(prompt);
    }
    let start = json!({"source": "compact", "transcript_path": transcript.path()});
    let told = session.send("SessionStart", start);
    assert!(
        told.contains("Keep the cache") && !told.contains("Delete the cache"),
        "{told}"
    );
    assert_eq!(session.pins(), ["Start", "Keep the cache"]);
}

#[test]
fn a_whole_record_is_read_behind_half_of_one() {
    let sandbox = Sandbox::with_git();
    let transcript = Transcript::new(&sandbox, "s", 0)
        .prompt("Torn")
        .prompt("Whole");
    let torn = transcript.records[0].to_string();
    let whole = json_lines(&transcript.records[1..]);
    for length in [1, torn.len() / 2, torn.len() - 1] {
        sandbox.write(transcript.path(), format!("{}{whole}", &torn[..length]));
        assert_eq!(prompts(&sandbox, "s"), ["Whole"], "{length}");
    }
}
