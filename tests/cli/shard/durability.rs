//! Acknowledged means kept: races, kills, size limits and stuck processes.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::sandbox::{LONG_LOCK_TIMEOUT, Sandbox, hold_lock, shard_line, strings};

const SHARD: &str = ".ctxlog/s.jsonl";

/// Appends ten messages as one worker, and returns them.
fn append_ten(sandbox: &Sandbox, worker: usize) -> Vec<String> {
    let messages: Vec<String> = (0..10).map(|n| format!("w{worker}-{n}")).collect();
    for msg in &messages {
        sandbox.ok(&["append", "-shard=s", LONG_LOCK_TIMEOUT, "-msg", msg]);
    }
    messages
}

/// Runs 64 appenders while each of `rivals` runs in a loop. Returns the messages that were
/// acknowledged.
fn race(sandbox: &Sandbox, rivals: &[&(dyn Fn(&Sandbox) + Sync)]) -> Vec<String> {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        for rival in rivals {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    rival(sandbox);
                }
            });
        }
        let mut workers = Vec::new();
        for worker in 0..64 {
            workers.push(scope.spawn(move || append_ten(sandbox, worker)));
        }
        // A worker's panic is passed on only once the rivals are told to stop, or the scope would
        // never end.
        let results: Vec<_> = workers.into_iter().map(|worker| worker.join()).collect();
        done.store(true, Ordering::Relaxed);
        results.into_iter().flat_map(Result::unwrap).collect()
    })
}

fn update_the_first_entry(sandbox: &Sandbox) {
    sandbox.ok(&[
        "update",
        "-shard=s",
        "-line=1",
        "-msg=edited",
        LONG_LOCK_TIMEOUT,
    ]);
}

fn append_then_delete(sandbox: &Sandbox) {
    let ids = sandbox.column(
        &["append", "-shard=s", "-msg=doomed", LONG_LOCK_TIMEOUT],
        "id",
    );
    sandbox.ok(&["delete", "-shard=s", "--id", &ids[0], LONG_LOCK_TIMEOUT]);
}

fn read_without_a_warning(sandbox: &Sandbox) {
    let output = sandbox.run(&["read", "-shard=s", "--after=0", LONG_LOCK_TIMEOUT]);
    assert_eq!(output.success().stderr, "");
}

#[test]
fn appends_survive_updates_deletes_and_readers() {
    let sandbox = Sandbox::new();
    sandbox.append("s", "edited");
    let mut expected = race(
        &sandbox,
        &[
            &update_the_first_entry,
            &append_then_delete,
            &read_without_a_warning,
        ],
    );
    let mut found = sandbox.messages("s").split_off(1);
    // A stable sort by worker leaves each worker's entries in the order of the file.
    for messages in [&mut expected, &mut found] {
        messages.sort_by_key(|msg| msg.split('-').next().map(str::to_owned));
    }
    assert_eq!(found, expected);
}

/// Clears the shard, and returns the messages that went with it.
fn clear_keeping_a_copy(sandbox: &Sandbox) -> Vec<String> {
    // Only this thread removes the file, so the one that it opens is the one that it clears.
    let Ok(file) = File::open(sandbox.path(SHARD)) else {
        return Vec::new();
    };
    sandbox.ok(&["clear", "-shard=s", LONG_LOCK_TIMEOUT]);
    let contents = std::io::read_to_string(file).unwrap();
    let rows: Vec<Value> = contents.lines().map(|row| row.parse().unwrap()).collect();
    strings(&rows, "msg")
}

/// An entry may go with a clear that came after it. It must never be written to a file that was
/// already gone.
#[test]
fn no_append_goes_into_a_cleared_file() {
    let sandbox = Sandbox::new();
    let cleared = std::sync::Mutex::new(BTreeSet::new());
    let acknowledged = race(
        &sandbox,
        &[&|sandbox| {
            let messages = clear_keeping_a_copy(sandbox);
            cleared.lock().unwrap().extend(messages);
        }],
    );
    let mut found = cleared.into_inner().unwrap();
    assert!(!found.is_empty());
    found.extend(sandbox.messages("s"));
    assert_eq!(found, BTreeSet::from_iter(acknowledged));
}

#[test]
fn two_deletes_by_id_at_once_each_hit_their_own_entry() {
    let sandbox = Sandbox::new();
    sandbox.write(
        SHARD,
        (0..40)
            .map(|n| shard_line(&n.to_string()))
            .collect::<String>(),
    );
    let ids = sandbox.column(&["read", "-shard=s", "--after=0"], "id");
    thread::scope(|scope| {
        for id in ids.iter().step_by(2) {
            scope.spawn(|| sandbox.ok(&["delete", "-shard=s", "--id", id, LONG_LOCK_TIMEOUT]));
        }
    });
    assert_eq!(
        sandbox.messages("s"),
        (1..40)
            .step_by(2)
            .map(|n| n.to_string())
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_kill_at_any_moment_of_a_rewrite_leaves_the_old_shard_or_the_new() {
    const STEPS_PER_SWEEP: u32 = 20;
    const MAX_SWEEPS: u32 = 50;
    let sandbox = Sandbox::new();
    let new = shard_line(&"x".repeat(120)).repeat(100_000);
    let old = shard_line("first") + &new;
    let leftover = sandbox.path(".ctxlog/.s.tmp~");
    let mut delete = sandbox.command(&["delete", "-shard=s", "-line=1"]);
    delete.stderr(Stdio::null());

    // A sweep spreads its kills over a whole rewrite. Sweeps go on until some kills have hit one.
    let mut interrupted = 0;
    for _ in 0..MAX_SWEEPS {
        // Each sweep measures afresh, as the machine's load changes.
        write_group_readable_shard(&sandbox, &old);
        let start = Instant::now();
        assert!(delete.status().unwrap().success());
        let whole_rewrite = start.elapsed();

        for step in 0..STEPS_PER_SWEEP {
            write_group_readable_shard(&sandbox, &old);
            let mut child = delete.spawn().unwrap();
            // The last steps fall just after the end.
            thread::sleep(whole_rewrite * step / (STEPS_PER_SWEEP - 2));
            child.kill().unwrap();
            child.wait().unwrap();

            let now = sandbox.read(SHARD);
            assert!(now == old || now == new, "a mixture after step {step}");
            let mode = sandbox.path(SHARD).metadata().unwrap().permissions().mode();
            assert_eq!(mode & 0o777, 0o640);
            if leftover.exists() {
                interrupted += 1;
            }
            sandbox.append("s", "later");
            assert!(!leftover.exists());
        }
        if interrupted >= 3 {
            return;
        }
    }
    panic!("only {interrupted} kills hit a rewrite");
}

fn write_group_readable_shard(sandbox: &Sandbox, contents: &str) {
    sandbox.write(SHARD, contents);
    fs::set_permissions(sandbox.path(SHARD), fs::Permissions::from_mode(0o640)).unwrap();
}

#[test]
fn a_size_limit_fails_the_command_and_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(SHARD, shard_line(&"x".repeat(900)));
    sandbox.ok(&["pin", "rule"]);
    sandbox.ok(&["note", "one"]);
    let before = sandbox.tree();
    let long = "y".repeat(2000);
    for command in [
        "append -shard=s -msg",
        "append -shard=new -msg",
        "update -shard=s -line=1 -msg",
        "pin",
        "note",
        "sleep",
    ] {
        sandbox
            .shell(&format!("ulimit -f 1; $CTXLOG {command} {long}"))
            .exits(1, "nothing was changed");
        assert_eq!(sandbox.tree(), before, "{command}");
    }
    // The journal's fold fits, and is taken back when the shard's does not.
    sandbox
        .shell("ulimit -f 1; $CTXLOG sleep -shard=s")
        .exits(1, "nothing was changed");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_stuck_lock_holder_is_an_error_after_the_timeout() {
    let sandbox = Sandbox::new();
    sandbox.append("s", "a");
    let _lock = hold_lock(&sandbox.path(SHARD));
    for args in [
        &["append", "-msg=m"][..],
        &["read"],
        &["delete", "-line=1"],
        &["clear"],
    ] {
        sandbox
            .run(&[args, &["-shard=s", "--lock-timeout=50ms"]].concat())
            .exits(1, "timed out after 50ms");
    }
}

#[test]
fn an_append_that_waited_goes_into_the_file_that_replaced_the_locked_one() {
    let sandbox = Sandbox::new();
    sandbox.append("s", "a");
    let lock = hold_lock(&sandbox.path(SHARD));
    let mut append = sandbox.command(&["append", "-shard=s", "-msg=b", LONG_LOCK_TIMEOUT]);
    let mut waiter = append.stderr(Stdio::null()).spawn().unwrap();
    // This lets it open the old file. If it is slower than that, the outcome must be the same.
    thread::sleep(Duration::from_millis(50));
    sandbox.write(".ctxlog/next", shard_line("replaced"));
    fs::rename(sandbox.path(".ctxlog/next"), sandbox.path(SHARD)).unwrap();
    drop(lock);
    assert!(waiter.wait().unwrap().success());
    assert_eq!(sandbox.messages("s"), ["replaced", "b"]);
}

/// Starts a read that prints more than its pipe holds, and waits for its first byte.
fn start_blocked_reader(sandbox: &Sandbox) -> Child {
    sandbox.write(SHARD, shard_line("x").repeat(50_000));
    let mut read = sandbox.command(&["read", "-shard=s", "--after=0"]);
    let mut reader = read
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    reader
        .stdout
        .as_mut()
        .unwrap()
        .read_exact(&mut [0])
        .unwrap();
    reader
}

/// Closes a reader's pipe, which it must take for success, without a word.
fn assert_ends_quietly(mut reader: Child) {
    drop(reader.stdout.take());
    let output = reader.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert_eq!(output.stderr, b"");
}

#[test]
fn a_blocked_reader_holds_up_nobody() {
    let sandbox = Sandbox::new();
    let reader = start_blocked_reader(&sandbox);
    sandbox.ok(&["append", "-shard=s", "-msg=m", "--lock-timeout=0"]);
    sandbox.ok(&["delete", "-shard=s", "-line=1", "--lock-timeout=0"]);
    assert_ends_quietly(reader);
}

#[test]
fn a_closed_pipe_ends_a_read_quietly() {
    assert_ends_quietly(start_blocked_reader(&Sandbox::new()));
}

#[test]
fn a_write_that_was_kept_succeeds_even_if_it_cannot_say_so() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("$CTXLOG append -shard=s -msg=a --json >/dev/full 2>/dev/full")
        .success();
    assert_eq!(sandbox.messages("s"), ["a"]);
    sandbox
        .shell("$CTXLOG read -shard=s >/dev/full")
        .exits(1, "output");
}
