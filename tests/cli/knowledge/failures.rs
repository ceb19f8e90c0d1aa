//! What a failure on one commit means for that commit and for the others.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::model_server::{ModelServer, Reply, bodies, choose, project};
use crate::support::sandbox::Sandbox;

const RANGE: [&str; 2] = ["learn", "--range=HEAD~2..HEAD"];
const WATCHED: [&str; 2] = ["learn", "--watched"];

/// A server that gives an error for requests with some words, until it is mended.
struct Failing {
    server: ModelServer,
    is_mended: Arc<AtomicBool>,
}

impl Failing {
    fn start(sandbox: &Sandbox, words: &'static str, status: u16, error: &'static str) -> Self {
        let is_mended = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_mended);
        let server = ModelServer::start(move |request| {
            if request.contains(words) && !flag.load(Ordering::SeqCst) {
                Reply::error(status, error)
            } else {
                Reply::text("Written")
            }
        });
        choose(sandbox, "openai-compatible", &server.url);
        Self { server, is_mended }
    }

    fn mend(&self) {
        self.is_mended.store(true, Ordering::SeqCst);
    }
}

#[test]
fn a_commit_that_always_fails_holds_up_no_other_and_is_sent_once() {
    let cases = [
        (RANGE, 400, "the request exceeds the available context size"),
        (WATCHED, 403, "your input was flagged"),
        (WATCHED, 400, "no"),
    ];
    for (command, status, error) in cases {
        let sandbox = project(&["Poison", "Sort"]);
        let failing = Failing::start(&sandbox, "Poison", status, error);
        sandbox.run(&command).exits(1, error);
        assert_eq!(bodies(&sandbox).len(), 1);
        failing.mend();
        sandbox.ok(&WATCHED);
        sandbox.run(&RANGE).exits(0, "--retry");
        assert_eq!(failing.server.requests_with("Poison"), 1);

        sandbox.ok(&[command[0], command[1], "--retry"]);
        assert_eq!(bodies(&sandbox).len(), 2);
    }
}

#[test]
fn new_settings_bring_a_commit_back_and_a_rebase_does_not() {
    let sandbox = project(&["Poison", "Sort"]);
    let failing = Failing::start(&sandbox, "Poison", 413, "too much");
    sandbox
        .run(&WATCHED)
        .exits(1, "not sent to the model again");
    failing.mend();
    sandbox.script("git rebase -q --force-rebase HEAD~2");
    sandbox.run(&WATCHED).exits(0, "failed on it before");
    sandbox.ok(&["learn", "setup", "--max-prompt-chars=5000"]);
    sandbox.ok(&WATCHED);
    assert_eq!(bodies(&sandbox).len(), 2);
    assert_eq!(failing.server.requests_with("Poison"), 2);
}

#[test]
fn a_failure_of_the_set_up_stops_the_run_and_gives_up_nothing() {
    let cases = [
        (401, "no"),
        (400, "API key not valid"),
        (400, "no"),
        (429, "no"),
        (500, "no"),
    ];
    for (status, error) in cases {
        let sandbox = project(&["First", "Second"]);
        let failing = Failing::start(&sandbox, "", status, error);
        sandbox.run(&RANGE).exits(1, error);
        sandbox.run(&WATCHED).exits(1, error);
        assert_eq!(failing.server.requests_with("Second"), 0);
        failing.mend();
        sandbox.ok(&WATCHED);
        assert_eq!(bodies(&sandbox).len(), 2, "{status} {error}");
    }
}

#[test]
fn a_server_s_fault_on_one_commit_holds_up_no_other_and_is_tried_again() {
    let sandbox = project(&["Poison", "Sort"]);
    let failing = Failing::start(&sandbox, "Poison", 500, "oops");
    sandbox.run(&WATCHED).exits(1, "again on the next run");
    assert_eq!(bodies(&sandbox).len(), 1);
    failing.mend();
    sandbox.ok(&WATCHED);
    assert_eq!(bodies(&sandbox).len(), 2);
}

#[test]
fn a_command_that_hangs_on_one_commit_is_given_up_the_second_time() {
    let sandbox = project(&["Poison", "Sort"]);
    let command = "--command=sh -c 'if grep -q Poison; then sleep 600; fi; echo Written'";
    sandbox.ok(&[
        "learn",
        "setup",
        "--provider=command",
        "--timeout=2s",
        command,
    ]);
    sandbox.run(&RANGE).exits(1, "again on the next run");
    sandbox.run(&RANGE).exits(1, "not sent to the model again");
    sandbox.run(&RANGE).exits(0, "failed on it before");
    assert_eq!(bodies(&sandbox), ["Written"]);
}
