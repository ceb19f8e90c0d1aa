//! The cache of sessions, and the excerpts of them that an agent is given.

use serde_json::json;

use crate::support::mcp::Client;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};
use crate::support::transcript::Transcript;

const CACHE: &str = ".ctxlog/.local/cache/sessions";

#[test]
fn a_cache_that_does_not_decode_is_made_again() {
    let sandbox = Sandbox::with_git();
    Transcript::new(&sandbox, "a", 0).prompt("One").save();
    assert_eq!(sandbox.column(&["sessions"], "title"), ["One"]);
    let whole = std::fs::read(sandbox.path(CACHE)).unwrap();

    for damaged in [b"".as_slice(), b"not a cache", &whole[..whole.len() / 2]] {
        sandbox.write(CACHE, damaged);
        assert_eq!(sandbox.column(&["sessions"], "title"), ["One"]);
        assert_eq!(std::fs::read(sandbox.path(CACHE)).unwrap(), whole);
    }
}

#[test]
fn an_excerpt_keeps_the_turn_whose_command_or_edit_was_searched_for() {
    let sandbox = Sandbox::with_git();
    Transcript::new(&sandbox, "a", 0)
        .prompt("Ship it")
        .shell("make deploy", "ok")
        .prompt("Tidy up")
        .edit("auth.rs")
        .prompt("Thanks")
        .save();
    let mut client = Client::in_sandbox(&sandbox);
    for (query, prompt) in [("DEPLOY", "Ship it"), ("auth.rs", "Tidy up")] {
        let arguments = json!({"query": query, "maxTurnsPerSession": 1});
        let excerpt = client.call("get_agent_history", arguments);
        assert_has(&excerpt, prompt);
        assert_lacks(&excerpt, "Thanks");
        assert_has(&excerpt, "Left out: 2 turns.");
    }
}

#[test]
fn an_excerpt_counts_the_sessions_beyond_its_limit() {
    let sandbox = Sandbox::with_git();
    for id in ["a", "b", "c"] {
        Transcript::new(&sandbox, id, 0).prompt("One").save();
    }
    let mut client = Client::in_sandbox(&sandbox);
    let excerpt = client.call("get_agent_history", json!({"maxSessions": 1}));
    assert_has(&excerpt, "Left out: 2 sessions.");
}
