//! `read --follow` and `wait`.

use std::io::Read;
use std::process::Stdio;

use crate::support::sandbox::{Running, Sandbox, eventually, shard_line, strings};

#[test]
fn follow_survives_every_kind_of_rewrite() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".ctxlog/s.jsonl",
        shard_line("a") + shard_line("b").trim_end(),
    );
    let follower =
        Running::start(sandbox.command(&["read", "-shard=s", "-lines=1", "--follow", "--json"]));
    let expect = |number: u64, msg: &str| {
        let row = follower.next_row();
        assert_eq!(row["line"].as_u64(), Some(number));
        assert_eq!(row["msg"].as_str(), Some(msg));
    };
    expect(2, "b");
    sandbox.append("s", "c");
    expect(3, "c");

    sandbox.ok(&["delete", "-shard=s", "-line=1"]);
    sandbox.append("s", "d");
    expect(3, "d");
    sandbox.ok(&["update", "-shard=s", "-line=1", "-msg=B"]);
    expect(1, "B");

    // Go ctxlog rewrites in place, under the lock.
    let rest = sandbox
        .read(".ctxlog/s.jsonl")
        .split_once('\n')
        .unwrap()
        .1
        .to_owned();
    let holder = std::fs::File::open(sandbox.path(".ctxlog/s.jsonl")).unwrap();
    fs2::FileExt::lock_exclusive(&holder).unwrap();
    sandbox.write(".ctxlog/s.jsonl", rest + &shard_line("e"));
    fs2::FileExt::unlock(&holder).unwrap();
    expect(3, "e");

    sandbox.append("s", "just before the clear");
    sandbox.ok(&["clear", "-shard=s"]);
    sandbox.append("s", "f");
    expect(4, "just before the clear");
    expect(1, "f");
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
    assert_eq!(
        strings(&[waiter.next_row(), waiter.next_row()], "msg"),
        ["w1 DONE", "w2 done"]
    );
    assert!(waiter.child.wait().unwrap().success());

    let wait = |args: &[&str]| {
        sandbox.run(&[&["wait", "-shard=s", "-term=done", "--timeout=60ms"], args].concat())
    };
    assert_eq!(wait(&[]).success().stdout.lines().count(), 1);
    assert_eq!(
        wait(&["--count=3"])
            .exits(1, "with 2 of 3 matching entries")
            .stdout
            .lines()
            .count(),
        2
    );
    wait(&["--after=3"]).exits(1, "timed out");
}
