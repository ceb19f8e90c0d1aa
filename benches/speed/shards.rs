//! Shards of 10,000 to 1,000,000 entries of about 150 bytes.

use std::process::Command;

use crate::bench::{Bench, stdout_of};
use crate::measure::Row;
use crate::measure::Timed::Process;
use crate::random::Random;

const FILE: &str = ".ctxlog/s.jsonl";

/// Only at this size does the work outweigh the start of the process, so only it has targets.
const LARGEST_SIZE: usize = 1_000_000;

const WORDS: &[&str] = &[
    "refactored",
    "the",
    "token",
    "parser",
    "tests",
    "pass",
    "Config",
    "loader",
    "handles",
    "empty",
    "files",
    "and",
    "retry",
    "queue",
    "needs",
    "review",
    "cache",
    "moved",
    "to",
    "Session",
    "store",
    "fixed",
    "flaky",
    "build",
];

/// One entry in a thousand has the word that is searched for, and one in ten has text that JSON
/// escapes.
pub fn entry(n: usize) -> String {
    let mut random = Random::new(n as u64);
    let mut msg = format!("step {n}:");
    while msg.len() < 100 {
        msg += " ";
        msg += random.pick(WORDS);
    }
    if n % 1000 == 500 {
        msg += " Deadlock";
    } else if n % 10 == 3 {
        // Right after "pass" or "token", the quoted text would look like a secret to sync.
        msg += r#", see also \"a\u003cb\""#;
    }
    format!(
        r#"{{"ts":{},"agent":"w{}","msg":"{msg}"}}"#,
        1_790_000_000 + n,
        n % 8
    )
}

pub fn run(bench: &Bench) {
    let sizes: &[usize] = if bench.quick {
        &[10_000]
    } else {
        &[10_000, 100_000, LARGEST_SIZE]
    };
    for &size in sizes {
        bench.write_lines(FILE, (0..size).map(entry));
        compare_reads(bench, size);
        compare_updates(bench, size);
        compare_append(bench, size);
    }
}

fn target_if_largest(size: usize, target: f64) -> Option<f64> {
    if size == LARGEST_SIZE {
        Some(target)
    } else {
        None
    }
}

fn compare_reads(bench: &Bench, size: usize) {
    let read = ["read", "-shard=s", "-lines=10"];
    bench.compare_with_peer(
        Row {
            name: &format!("read -lines=10, {size} entries"),
            ours: Process(&|| bench.ctxlog(&read)),
            baseline_name: "wc -l",
            baseline: Process(&|| bench.program("wc", &["-l", FILE])),
            target: target_if_largest(size, 1.5),
        },
        &read,
    );
    for (share, term) in [("0.1%", "deadlock"), ("half", "token")] {
        let search = ["search", "-shard=s", "-term", term];
        bench.compare_with_peer(
            Row {
                name: &format!("search, {share} match, {size} entries"),
                ours: Process(&|| bench.ctxlog(&search)),
                baseline_name: "rg -i -n",
                baseline: Process(&|| bench.program("rg", &["-i", "-n", term, FILE])),
                target: target_if_largest(size, 2.0),
            },
            &search,
        );
    }
}

fn copy_and_sync(bench: &Bench) -> Command {
    bench.program(
        "dd",
        &[&format!("if={FILE}"), "of=copy", "bs=128k", "conv=fsync"],
    )
}

/// An update changes the entry's id, so each run has to look it up.
fn update_last_by_id(bench: &Bench) -> Command {
    let last = stdout_of(bench.ctxlog(&["read", "-shard=s", "-lines=1", "--json"]));
    let last: serde_json::Value = serde_json::from_slice(&last).expect("one row");
    let id = last["id"].as_str().expect("an id");
    bench.ctxlog(&["update", "-shard=s", "--id", id, "-msg=by id"])
}

fn compare_updates(bench: &Bench, size: usize) {
    let update = [
        "update",
        "-shard=s",
        &format!("-line={}", size / 2),
        "-msg=changed",
    ];
    bench.compare_with_peer(
        Row {
            name: &format!("update -line, {size} entries"),
            ours: Process(&|| bench.ctxlog(&update)),
            baseline_name: "copy and sync",
            baseline: Process(&|| copy_and_sync(bench)),
            target: target_if_largest(size, 2.0),
        },
        &update,
    );
    bench.compare(Row {
        name: &format!("update --id, {size} entries"),
        ours: Process(&|| update_last_by_id(bench)),
        baseline_name: "copy and sync",
        baseline: Process(&|| copy_and_sync(bench)),
        target: target_if_largest(size, 2.0),
    });
}

fn compare_append(bench: &Bench, size: usize) {
    let append = [
        "append",
        "-shard=s",
        "-agent=w1",
        "-msg=tokens now expire after an hour; tests pass",
    ];
    // Most of an append is the start of the process, which a static binary makes cheaper.
    let target = if bench.is_dist_build() { 1.5 } else { 3.0 };
    bench.compare_with_peer(
        Row {
            name: &format!("append, {size} entries"),
            ours: Process(&|| bench.ctxlog(&append)),
            baseline_name: "true",
            baseline: Process(&|| bench.program("true", &[])),
            target: Some(target),
        },
        &append,
    );
}
