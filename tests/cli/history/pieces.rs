//! The index is built in pieces, by hooks alone, and comes out the same however those fell.

use std::fmt::Write;

use crate::support::host::{Session, fresh_id};
use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, eventually};

const REASON: &str = "Edits to the file went unnoticed";
const COUNT_PIECES: &str = "ls .ctxlog/.local/cache/history/pieces | wc -l";

/// A reverted change, and then `count` commits that change nothing.
fn with_later_commits(count: usize) -> Sandbox {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    let mut stream = String::new();
    for number in 0..count {
        let time = 1_790_000_000 + number;
        writeln!(stream, "commit refs/heads/main").unwrap();
        writeln!(stream, "committer A <a@example.test> {time} +0000").unwrap();
        writeln!(stream, "data 4\nStep").unwrap();
        if number == 0 {
            writeln!(stream, "from refs/heads/main^0").unwrap();
        }
    }
    sandbox.write("../stream", &stream);
    sandbox.script("git fast-import --quiet < ../stream");
    sandbox
}

fn told_in_new_session(sandbox: &Sandbox) -> String {
    let id = fresh_id();
    let session = Session::new(sandbox, "claude", &id);
    session.start("startup");
    session.read_file("src/config.py")
}

#[test]
fn hooks_alone_build_the_index() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    eventually(|| told_in_new_session(&sandbox).contains(REASON));
}

#[test]
fn each_round_goes_on_where_the_last_one_stopped() {
    let sandbox = with_later_commits(10);
    let expected = sandbox.script("LOGBOOK_NO_CACHE=1 $CTXLOG history --json");
    // With no time to spare, a round reads one batch, which here is four commits.
    let round = "LOGBOOK_WINDOW=4 $CTXLOG history --catch-up=0; $CTXLOG doctor";
    for pieces in 1..=3 {
        assert_has(&sandbox.script(round), "lacks older commits");
        assert_eq!(sandbox.script(COUNT_PIECES).trim(), pieces.to_string());
    }
    assert_has(&sandbox.script(round), "the index is current");
    assert_eq!(sandbox.script("$CTXLOG history --json"), expected);
    assert_eq!(sandbox.script(COUNT_PIECES).trim(), "4");
    assert_has(&told_in_new_session(&sandbox), REASON);
}

#[test]
fn small_pieces_are_joined_and_serve_another_worktree() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    sandbox.script(
        "git worktree add -q ../linked; (cd ../linked; $CTXLOG history --json)
        for n in $(seq 30); do
            append a.py \"value_$n = $n\"; commit Edit; $CTXLOG history -q
        done",
    );
    let pieces: usize = sandbox.script(COUNT_PIECES).trim().parse().unwrap();
    assert!(pieces < 10, "{pieces} pieces");
    let in_linked = sandbox.script("cd ../linked; $CTXLOG brief src/config.py");
    assert_has(&in_linked, REASON);
    assert_eq!(sandbox.script(COUNT_PIECES).trim(), pieces.to_string());
}

#[test]
fn brief_recall_and_hooks_reach_past_logbook_s_window() {
    let sandbox = with_later_commits(20_001);
    eventually(|| sandbox.ok(&["brief", "src/config.py"]).contains(REASON));
    assert_has(&sandbox.ok(&["recall", "edits unnoticed"]), "unnoticed");

    let query = sandbox.run(&["history", "query", "--revert"]);
    assert_lacks(&query.stdout, "Memoise");
    assert_has(&query.stderr, "capped at 20000");
    assert_has(&told_in_new_session(&sandbox), REASON);
}

#[test]
fn a_damaged_list_of_reverts_is_written_again() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    sandbox.script(
        "$CTXLOG brief; for it in .ctxlog/.local/cache/history/*/standing; do echo x > $it; done",
    );
    eventually(|| told_in_new_session(&sandbox).contains(REASON));
}
