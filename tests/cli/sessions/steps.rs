//! What a turn keeps of the agent's work, and reading a transcript that is still being written.

use serde_json::json;

use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};
use crate::support::transcript::{Transcript, json_lines};

#[test]
fn a_turn_has_its_words_and_calls_in_order_with_arguments_and_errors() {
    let sandbox = Sandbox::with_git();
    Transcript::new(&sandbox, "s", 0)
        .prompt("Fix it")
        .say("First I search.")
        .call("Grep", json!({"pattern": "retry_limit"}), "a.rs", false)
        .say("Now the tests.")
        .shell(
            "cargo test",
            "Exit code 101\n Compiling a\n\x1b[31merror\x1b[0m: no method\n",
        )
        .say("That is all.")
        .save();
    let page = sandbox.ok(&["sessions", "show", "s"]);
    let mut rest = page.as_str();
    let in_order = [
        "First I search.",
        "retry_limit",
        "Now the tests.",
        "cargo test",
        "error: no method",
        "That is all.",
    ];
    for words in in_order {
        assert_has(rest, words);
        rest = rest.split_once(words).unwrap().1;
    }
    assert_lacks(&page, "31m");

    let tools = &sandbox.rows(&["sessions", "show", "s"])[0]["turns"][0]["tools"];
    assert_eq!(tools[0]["target"], "retry_limit");
    let said_before = "First I search.\n\nNow the tests.";
    assert_eq!(tools[1]["textBefore"], said_before.len());
    assert_eq!(tools[1]["error"], "error: no method");
}

#[test]
fn a_large_transcript_is_read_on_from_where_the_last_reading_ended() {
    let sandbox = Sandbox::with_git();
    let padding = "x".repeat(1 << 20);
    let mut transcript = Transcript::new(&sandbox, "s", 0)
        .prompt("One")
        .shell("cat", &padding)
        .prompt("Two")
        .shell("cat", &padding)
        .save();
    assert_eq!(sandbox.rows(&["sessions"])[0]["turnCount"], 2);

    // Hosts only append. A reading from the start would miss the prompt that is spoilt here.
    transcript = transcript.prompt("Three");
    let text = json_lines(&transcript.records).replace("\"Two\"", "     ");
    sandbox.write(transcript.path(), text);
    assert_eq!(sandbox.rows(&["sessions"])[0]["turnCount"], 3);

    // A file that was written anew is read from its start.
    Transcript::new(&sandbox, "s", 100)
        .prompt("Other")
        .shell("cat", &padding.repeat(3))
        .save();
    assert_eq!(sandbox.rows(&["sessions"])[0]["turnCount"], 1);
}
