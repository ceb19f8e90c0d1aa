//! The statuses of the viewer's responses, and the secrets that they must not show.

use crate::support::fixtures::TOKEN;
use crate::support::http::{HttpClient, Response, VIEW};
use crate::support::project::repository;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

/// The responses of one run of the viewer to these addresses.
fn get_all(sandbox: &Sandbox, flags: &[&str], targets: &[&str]) -> Vec<Response> {
    let viewer = HttpClient::start(sandbox.command(&[VIEW, flags].concat()));
    targets.iter().map(|target| viewer.get(target)).collect()
}

#[test]
fn the_status_says_whose_fault_it_is() {
    let sandbox = repository();
    sandbox.write(".ctxlog/wide.jsonl", b"\xff\xfe{\0}\0");
    let cases = [
        ("/shard?name=../a", 400),
        ("/shards?page=first", 400),
        ("/brief?path=/elsewhere", 400),
        ("/brief?path=src/%7Ba", 400),
        ("/shard?name=missing", 404),
        ("/job?name=missing", 404),
        ("/pins?name=../a", 404),
        ("/session?id=missing", 404),
        ("/commit?id=missing", 404),
        ("/shard?name=wide", 500),
    ];
    let responses = get_all(&sandbox, &[], &cases.map(|(target, _)| target));
    for ((target, status), response) in cases.iter().zip(&responses) {
        assert_eq!(response.status, *status, "{target}");
    }
}

#[test]
fn a_secret_in_a_commit_message_is_redacted() {
    let sandbox = Sandbox::with_git();
    sandbox.script(&format!(
        "write src/a.py 'import os'; commit 'Start'
        append src/a.py 'session = log_in(os.environ)'; commit 'Log in with {TOKEN}'
        git revert --no-commit HEAD
        git commit -q -m 'Revert \"Log in with {TOKEN}\"' -m 'It leaked {TOKEN} to the log.'"
    ));
    let targets = [
        "/commits?",
        "/commit?id=HEAD",
        "/history?",
        "/reverts?",
        "/search?q=log+in",
    ];
    for response in get_all(&sandbox, &[], &targets) {
        assert_has(&response.body, "[REDACTED]");
        assert_lacks(&response.body, TOKEN);
    }
}

#[test]
fn history_is_cached_in_the_store_that_was_named() {
    let sandbox = repository();
    let responses = get_all(&sandbox, &["--dir=../elsewhere"], &["/history?"]);
    assert_eq!(responses[0].status, 200);
    assert!(sandbox.path("../elsewhere/.local").is_dir());
    assert!(!sandbox.path(".ctxlog").exists());
}
