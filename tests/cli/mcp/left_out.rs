//! A tool says what it left out, with the numbers that the command line gives.

use serde_json::{Value, json};

use crate::support::mcp::Client;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, strings};
use crate::support::transcript::{Transcript, commit_at};

fn add_sessions(sandbox: &Sandbox, count: i64, prompt: &str) {
    for number in 0..count {
        let id = format!("{prompt}-session-{number}");
        Transcript::new(sandbox, &id, number * 100)
            .prompt(prompt)
            .say("Done.")
            .save();
    }
}

fn ask_for_history(sandbox: &Sandbox, query: &str) -> Value {
    let arguments = json!({"query": query, "maxSessions": 1, "response_format": "json"});
    let text = Client::in_sandbox(sandbox).call("get_agent_history", arguments);
    serde_json::from_str(&text).unwrap()
}

#[test]
fn a_search_of_sessions_counts_the_matches_beyond_its_limit() {
    let sandbox = Sandbox::with_git();
    add_sessions(&sandbox, 3, "needle");
    add_sessions(&sandbox, 2, "hay");
    let from_command = sandbox.column(&["sessions", "search", "needle", "--json"], "id");
    assert_eq!(from_command.len(), 3);

    let answer = ask_for_history(&sandbox, "needle");
    let from_tool = strings(answer["sessions"].as_array().unwrap(), "id");
    assert_eq!(from_tool, from_command[..1]);
    let notices = answer["notices"].to_string();
    assert_has(&notices, "Left out: 2 sessions.");
    assert_lacks(&notices, "More sessions match");
}

#[test]
fn a_search_that_stops_early_says_that_there_are_more() {
    let sandbox = Sandbox::with_git();
    add_sessions(&sandbox, 22, "needle");
    let output = sandbox.run(&["sessions", "search", "needle", "--limit=1"]);
    assert_has(&output.success().stderr, "there are more");

    let notices = ask_for_history(&sandbox, "needle")["notices"].to_string();
    assert_has(&notices, "More sessions match than are counted here");
    assert_has(&notices, "Left out: 20 sessions.");
}

#[test]
fn the_notes_beside_sessions_are_counted_too() {
    let sandbox = Sandbox::with_git();
    for number in 0..7 {
        let id = format!("session-{number}");
        let subject = format!("Move needle {number}");
        let time = number * 1000;
        let commit = commit_at(&sandbox, "a.txt", &subject, time + 3);
        Transcript::new(&sandbox, &id, time)
            .prompt("Please move it")
            .edit("a.txt")
            .shell(
                &format!("git commit -m '{subject}'"),
                &format!("[main {commit:.7}] {subject}"),
            )
            .save();
        sandbox.ok(&["learn"]);
    }
    let from_command = sandbox.column(&["knowledge", "--query=needle", "--json"], "sha");
    assert_eq!(from_command.len(), 7);

    let answer = ask_for_history(&sandbox, "needle");
    let from_tool = strings(answer["commitKnowledge"].as_array().unwrap(), "sha");
    assert_eq!(from_tool, from_command[..5]);
    assert_has(&answer["notices"].to_string(), "2 notes");
}
