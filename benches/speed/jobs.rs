//! A job of 100,000 actions against one of 100.

use crate::measure::{Bench, Row, run_once};

/// Writes a job in which every fifth action edits one of 200 files, and every tenth adds a new item to a list.
pub fn generate(bench: &Bench, job: &str, actions: usize) {
    run_once(bench.ctxlog(&["pin", "Never edit files under vendor/", "--job", job]));
    let action = |n: usize| match n % 5 {
        0 => format!(
            "{n}. Edit src/part_{0}.rs [+files changed: src/part_{0}.rs]",
            n / 5 % 200
        ),
        1 if n % 2 == 1 => format!("{n}. checked a row [+invalid: row {n}]"),
        _ => format!("{n}. Bash cargo test --package part_{n} - ok"),
    };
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
        let on = |job| bench.ctxlog(&[args, &["--job", job]].concat());
        bench.compare(Row {
            name: format!("{name}, 100000 actions"),
            ours: &|| on("long"),
            baseline: ("with 100 actions", &|| on("short")),
            target: Some(2.0),
            peer: None,
        });
    }
}
