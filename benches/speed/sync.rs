//! A clone with 100,000 entries and a bare remote on the same disk, where no network hides our
//! share.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};

use crate::bench::{Bench, stdout_of};
use crate::measure::Timed::Process;
use crate::measure::{Row, run_once};
use crate::shards::entry;

const CLONE: &str = "../clone";
const REMOTE: &str = "../remote";
const SHARD: &str = "../clone/.ctxlog/s.jsonl";

fn shell(bench: &Bench, script: &str) -> Command {
    bench.within(CLONE, bench.program("sh", &["-ec", script]))
}

fn sync(bench: &Bench) -> Command {
    bench.within(CLONE, bench.ctxlog(&["sync"]))
}

fn set_up(bench: &Bench, size: usize) {
    run_once(bench.program("git", &["init", "-q", "--bare", "-b", "main", REMOTE]));
    run_once(bench.program("git", &["clone", "-q", REMOTE, CLONE]));
    // No run should pay for git's housekeeping.
    let script = "git config user.name Bench; git config user.email bench@example.test
        git config gc.auto 0; git -C ../remote config receive.autogc false
        git commit -q --allow-empty -m Start; git push -q origin HEAD:main";
    run_once(shell(bench, script));
    bench.write_lines(SHARD, (0..size).map(entry));
    run_once(sync(bench));
    // An entry that is held back is looked at again by every sync, which would then not be idle.
    let mut again = sync(bench);
    let status = again
        .stderr(Stdio::piped())
        .output()
        .expect("it starts")
        .stderr;
    let status = String::from_utf8_lossy(&status);
    assert!(!status.contains("held back"), "{status}");
}

/// Appends ten entries, and returns the sync that sends them.
fn sync_ten_more(bench: &Bench, entries: &Cell<usize>) -> Command {
    let mut file = File::options()
        .append(true)
        .open(bench.path(SHARD))
        .expect("the shard");
    let first = entries.get();
    for n in first..first + 10 {
        writeln!(file, "{}", entry(n)).expect("room for the entry");
    }
    entries.set(first + 10);
    sync(bench)
}

/// Commits a file with this number in it, and returns the fetch and push that send the commit.
fn push_a_commit(bench: &Bench, number: usize) -> Command {
    run_once(shell(
        bench,
        &format!("echo {number} > file; git add file; git commit -qm Change"),
    ));
    shell(bench, "git fetch -q; git push -q origin HEAD:main")
}

fn remote_bytes(bench: &Bench) -> usize {
    stdout_of(shell(
        bench,
        "find ../remote/objects -type f -exec cat {} +",
    ))
    .len()
}

pub fn run(bench: &Bench) {
    let size = if bench.quick { 1000 } else { 100_000 };
    set_up(bench, size);
    bench.compare(Row {
        name: &format!("sync, nothing new, {size} entries"),
        ours: Process(&|| sync(bench)),
        baseline_name: "git fetch",
        baseline: Process(&|| bench.within(CLONE, bench.program("git", &["fetch", "-q"]))),
        target: Some(3.0),
    });

    let entries = Cell::new(size);
    bench.compare(Row {
        name: &format!("sync, ten new, {size} entries"),
        ours: Process(&|| sync_ten_more(bench, &entries)),
        baseline_name: "git fetch, git push",
        baseline: Process(&|| push_a_commit(bench, entries.get())),
        target: Some(3.0),
    });

    const SYNCS: usize = 10;
    let before = remote_bytes(bench);
    for _ in 0..SYNCS {
        run_once(sync_ten_more(bench, &entries));
    }
    let growth = (remote_bytes(bench) - before) / SYNCS;
    println!("| the remote grows by {growth} bytes for ten entries | | | | | | | |");

    for folder in [CLONE, REMOTE] {
        fs::remove_dir_all(bench.path(folder)).expect("our folder");
    }
}
