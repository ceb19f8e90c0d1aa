//! The statuses of the viewer's responses, and the secrets that they must not show.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::fixtures::TOKEN;
use crate::support::project::repository;
use crate::support::sandbox::{Running, Sandbox, assert_has, assert_lacks};

/// The responses of one run of the viewer to these paths, each of which ends in a query string.
fn get_all(sandbox: &Sandbox, flags: &[&str], targets: &[&str]) -> Vec<String> {
    let mut command = sandbox.command(&["view", "--port=0", "--no-open"]);
    command.args(flags);
    let viewer = Running::start(command);
    let url = viewer.next_line();
    let address = url.strip_prefix("http://").unwrap();
    let (host, token) = address.split_once("/?").unwrap();

    let mut responses = Vec::new();
    for target in targets {
        let mut stream = TcpStream::connect(host).unwrap();
        let request = format!("GET {target}&{token} HTTP/1.0\r\nHost: {host}\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        responses.push(response);
    }
    responses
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
        let status_line = response.lines().next().unwrap();
        let expected = format!("HTTP/1.0 {status}");
        assert!(
            status_line.starts_with(&expected),
            "{target}: {status_line}"
        );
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
    let targets = ["/commits?", "/commit?id=HEAD", "/history?", "/reverts?"];
    for response in get_all(&sandbox, &[], &targets) {
        assert_has(&response, "[REDACTED]");
        assert_lacks(&response, TOKEN);
    }
}

#[test]
fn history_is_cached_in_the_store_that_was_named() {
    let sandbox = repository();
    let responses = get_all(&sandbox, &["--dir=../elsewhere"], &["/history?"]);
    assert_has(&responses[0], "HTTP/1.0 200");
    assert!(sandbox.path("../elsewhere/.local").is_dir());
    assert!(!sandbox.path(".ctxlog").exists());
}
