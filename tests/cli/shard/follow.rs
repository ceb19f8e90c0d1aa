//! `read --follow` and `wait`.

use std::io::Read;
use std::process::Stdio;

use crate::support::sandbox::{Running, Sandbox, eventually, hold_lock, shard_line};

#[track_caller]
fn assert_prints_next(follower: &Running, line: u64, msg: &str) {
    let row = follower.next_row();
    assert_eq!(row["line"], line);
    assert_eq!(row["msg"], msg);
}

#[test]
fn follow_survives_every_kind_of_rewrite() {
    const SHARD: &str = ".ctxlog/s.jsonl";
    let sandbox = Sandbox::new();
    sandbox.write(SHARD, shard_line("a") + shard_line("b").trim_end());
    let follower =
        Running::start(sandbox.command(&["read", "-shard=s", "-lines=1", "--follow", "--json"]));
    assert_prints_next(&follower, 2, "b");
    sandbox.append("s", "c");
    assert_prints_next(&follower, 3, "c");

    sandbox.ok(&["delete", "-shard=s", "-line=1"]);
    sandbox.append("s", "d");
    assert_prints_next(&follower, 3, "d");
    sandbox.ok(&["update", "-shard=s", "-line=1", "-msg=B"]);
    assert_prints_next(&follower, 1, "B");

    // Go ctxlog rewrites in place, under the lock.
    let rest = sandbox.read(SHARD).split_once('\n').unwrap().1.to_owned();
    let lock = hold_lock(&sandbox.path(SHARD));
    sandbox.write(SHARD, rest + &shard_line("e"));
    drop(lock);
    assert_prints_next(&follower, 3, "e");

    sandbox.append("s", "just before the clear");
    sandbox.ok(&["clear", "-shard=s"]);
    sandbox.append("s", "f");
    assert_prints_next(&follower, 4, "just before the clear");
    assert_prints_next(&follower, 1, "f");
}

#[test]
fn follow_ends_when_its_reader_does() {
    let sandbox = Sandbox::new();
    let mut child = sandbox
        .command(&["read", "-shard=s", "--follow"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    sandbox.append("s", "a");
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    eventually(|| child.try_wait().unwrap().is_some());
    assert!(child.wait().unwrap().success());
}

#[test]
fn wait_returns_when_enough_entries_match() {
    let sandbox = Sandbox::new();
    let mut waiter =
        Running::start(sandbox.command(&["wait", "-shard=s", "-term=done", "--count=2", "--json"]));
    for msg in ["w1 DONE", "working"] {
        sandbox.append("s", msg);
    }
    sandbox.ok(&["update", "-shard=s", "-line=2", "-msg=still working"]);
    sandbox.append("s", "w2 done");
    assert_prints_next(&waiter, 1, "w1 DONE");
    assert_prints_next(&waiter, 3, "w2 done");
    assert!(waiter.child.wait().unwrap().success());
}

#[test]
fn wait_prints_what_there_is_before_it_times_out() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".ctxlog/s.jsonl",
        ["w1 DONE", "still working", "w2 done"]
            .map(shard_line)
            .concat(),
    );
    let wait = ["wait", "-shard=s", "-term=done", "--timeout=60ms"];
    assert_eq!(sandbox.ok(&wait).lines().count(), 1);
    let too_few = sandbox.run(&[&wait[..], &["--count=3"]].concat());
    assert_eq!(
        too_few
            .exits(1, "with 2 of 3 matching entries")
            .stdout
            .lines()
            .count(),
        2
    );
    sandbox
        .run(&[&wait[..], &["--after=3"]].concat())
        .exits(1, "timed out");
}
