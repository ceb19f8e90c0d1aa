//! Watched commits whose sessions go on after them.

use super::model_server::{ModelServer, Reply, bodies, choose, project};
use crate::support::sandbox::{Sandbox, assert_has};
use crate::support::transcript::{START, Transcript, commit_at};

const WATCHED: [&str; 2] = ["learn", "--watched"];
const CLOSING: &str = "Rows are sorted now, and ties keep their order.";

/// A session whose last record is its commit.
fn committing(sandbox: &Sandbox, time: i64) -> Transcript<'_> {
    let id = commit_at(sandbox, "a.rs", "Sort rows", time + 4);
    Transcript::new(sandbox, "s", time)
        .prompt("Sort the rows")
        .edit("a.rs")
        .shell(
            "git commit -am 'Sort rows'",
            &format!("[main {id:.7}] Sort rows"),
        )
}

fn present() -> i64 {
    chrono::Utc::now().timestamp() - START
}

fn with_model(sandbox: &Sandbox) -> ModelServer {
    let server = ModelServer::start(|_| Reply::text("Written"));
    choose(sandbox, "openai-compatible", &server.url);
    server
}

#[test]
fn a_model_is_asked_once_the_closing_reply_has_come() {
    let sandbox = project(&[]);
    let server = with_model(&sandbox);
    let session = committing(&sandbox, present()).save();
    sandbox.run(&WATCHED).exits(0, "still at work");
    session.say(CLOSING).save();
    sandbox.ok(&WATCHED);
    sandbox.ok(&WATCHED);
    assert_eq!(server.requests_with(""), 1);
    assert_eq!(server.requests_with(CLOSING), 1);
}

#[test]
fn a_reply_after_a_long_silence_has_the_note_written_once_more() {
    let sandbox = project(&[]);
    let server = with_model(&sandbox);
    let session = committing(&sandbox, present() - 100).save();
    sandbox.ok(&WATCHED);
    sandbox.ok(&WATCHED);
    assert_eq!(server.requests_with(""), 1);
    session.say(CLOSING).save();
    sandbox.ok(&WATCHED);
    sandbox.ok(&WATCHED);
    assert_eq!(server.requests_with(CLOSING), 1);
    assert_eq!(bodies(&sandbox).len(), 1);
}

#[test]
fn without_a_model_the_note_comes_at_once_and_gains_the_reply() {
    let sandbox = project(&[]);
    let session = committing(&sandbox, present()).save();
    sandbox.ok(&WATCHED);
    assert_eq!(bodies(&sandbox).len(), 1);
    session.say(CLOSING).save();
    sandbox.ok(&WATCHED);
    assert_has(&bodies(&sandbox)[0], CLOSING);
}

#[test]
fn a_commit_that_its_host_records_late_is_still_learnt() {
    let sandbox = project(&[]);
    let session = committing(&sandbox, present());
    sandbox.run(&WATCHED).exits(0, "no session");
    session.say(CLOSING).save();
    sandbox.ok(&WATCHED);
    assert_has(&bodies(&sandbox)[0], CLOSING);
}
