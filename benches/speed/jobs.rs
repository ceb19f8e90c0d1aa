//! A job of 100,000 actions against one of 100.

use crate::bench::Bench;
use crate::measure::Timed::Process;
use crate::measure::{Row, run_once};

/// Every fifth action edits one of 200 files, and every tenth adds a new item to a list.
fn action(n: usize) -> String {
    match n % 10 {
        0 | 5 => {
            let file = format!("src/part_{}.rs", n / 5 % 200);
            format!("{n}. Edit {file} [+files changed: {file}]")
        }
        1 => format!("{n}. checked a row [+invalid: row {n}]"),
        _ => format!("{n}. Bash cargo test --package part_{n} - ok"),
    }
}

/// Writes a job with one pin and so many actions.
pub fn generate(bench: &Bench, job: &str, actions: usize) {
    run_once(bench.ctxlog(&["pin", "Never edit files under vendor/", "--job", job]));
    bench.write_lines(
        &format!(".ctxlog/.local/jobs/{job}/JOURNAL.md"),
        (1..=actions).map(action),
    );
}

pub fn run(bench: &Bench) {
    for (job, actions) in [("long", 100_000), ("short", 100)] {
        generate(bench, job, actions);
        run_once(bench.ctxlog(&["sleep", "the first topic", "--job", job]));
    }
    for (name, args) in [
        ("wake after a fold", &["wake"][..]),
        ("note", &["note", "ran the tests"]),
    ] {
        bench.compare(Row {
            name: &format!("{name}, 100000 actions"),
            ours: Process(&|| bench.ctxlog(&[args, &["--job", "long"]].concat())),
            baseline_name: "with 100 actions",
            baseline: Process(&|| bench.ctxlog(&[args, &["--job", "short"]].concat())),
            target: Some(2.0),
        });
    }
}
