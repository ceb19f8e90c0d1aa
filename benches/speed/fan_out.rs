//! What a fan-out does all the time, against an append: claiming, and reading a large shard.

use std::fs::File;
use std::process::Command;

use crate::bench::{Bench, stdout_of};
use crate::measure::Timed::Process;
use crate::measure::{Row, run_once};
use crate::shards::entry;

const APPEND: [&str; 4] = ["append", "-shard=small", "-agent=w1", "-msg=tests pass"];
const APPEND_TO_LARGE: [&str; 4] = ["append", "-shard=large", "-agent=w1", "-msg=tests pass"];
const CLAIM: [&str; 4] = ["task", "claim", "-shard=queue", "-agent=w1"];

pub fn run(bench: &Bench) {
    compare_reads(bench, if bench.quick { 10_000 } else { 1_000_000 });
    compare_tasks(bench, if bench.quick { 5000 } else { 100_000 });
    for shard in ["-shard=large", "-shard=queue", "-shard=small"] {
        run_once(bench.ctxlog(&["clear", shard]));
    }
}

fn compare(bench: &Bench, name: &str, ours: &dyn Fn() -> Command, target: Option<f64>) {
    bench.compare(Row {
        name,
        ours: Process(ours),
        baseline_name: "append",
        baseline: Process(&|| bench.ctxlog(&APPEND)),
        target,
    });
}

fn compare_reads(bench: &Bench, size: usize) {
    bench.write_lines(".ctxlog/large.jsonl", (0..size).map(entry));
    let reads = [
        ("read -lines=10", &["read", "-shard=large", "-lines=10"][..]),
        ("read --new", &["read", "-shard=large", "--new=lead"]),
        ("shards", &["shards"]),
    ];
    for (name, args) in reads {
        let name = format!("{name}, {size} entries");
        compare(bench, &name, &|| after_append(bench, args), Some(2.0));
    }
    let name = format!("append to a shard with indexes, {size} entries");
    compare(bench, &name, &|| bench.ctxlog(&APPEND_TO_LARGE), Some(1.1));

    run_once(bench.ctxlog(&["sleep", "-shard=large", "--job=lead"]));
    let wake = ["wake", "-shard=large", "--job=lead"];
    let name = format!("wake -shard after a fold, {size} entries");
    compare(bench, &name, &|| bench.ctxlog(&wake), Some(2.0));
}

fn compare_tasks(bench: &Bench, count: usize) {
    bench.write_lines(
        "tasks.txt",
        (0..count).map(|number| format!("port items/{number}.rs")),
    );
    let mut add = bench.ctxlog(&["task", "add", "-shard=queue", "--stdin"]);
    add.stdin(File::open(bench.path("tasks.txt")).expect("the list of tasks"));
    run_once(add);

    let name = format!("task claim, {count} tasks");
    compare(bench, &name, &|| bench.ctxlog(&CLAIM), Some(3.0));
    compare(
        bench,
        &format!("task done, {count} tasks"),
        &|| finish_one(bench),
        None,
    );
}

/// The append is not timed. It gives the read something to catch up on.
fn after_append(bench: &Bench, args: &[&str]) -> Command {
    run_once(bench.ctxlog(&APPEND_TO_LARGE));
    bench.ctxlog(args)
}

fn finish_one(bench: &Bench) -> Command {
    let line = String::from_utf8(stdout_of(bench.ctxlog(&CLAIM))).expect("a task");
    bench.ctxlog(&["task", "done", "-shard=queue", "-agent=w1", &line])
}
