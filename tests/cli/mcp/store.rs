//! Which files the tools read and write.

use serde_json::json;

use crate::support::mcp::Client;
use crate::support::project::repository;
use crate::support::sandbox::{Sandbox, assert_has};

#[test]
fn history_is_cached_in_the_store_that_was_named() {
    let sandbox = repository();
    let mut client = Client::start(sandbox.command(&["mcp", "--dir=../elsewhere"]));
    client.call("logbook_digest", json!({}));
    assert!(sandbox.path("../elsewhere/.local").is_dir());
    assert!(!sandbox.path(".ctxlog").exists());
}

#[test]
fn a_search_of_all_shards_finds_one_whose_name_is_shown_with_escapes() {
    let sandbox = Sandbox::with_git();
    sandbox.append("left\u{202e}right", "a needle");
    let arguments = json!({"action": "search", "term": "needle"});
    let text = Client::in_sandbox(&sandbox).call("shard", arguments);
    assert_has(&text, "a needle");
}
