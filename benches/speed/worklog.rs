//! A worklog of 200 live activities with 50 paths each, and then with a month of expired ones too.

use std::fs;

use serde_json::{Value, json};

use crate::bench::Bench;
use crate::hooks;
use crate::measure::Timed::Process;
use crate::measure::{Row, run_once};

const LIVE: &str = ".ctxlog/.local/worklog/live.jsonl";
const CLAIMED_FILE: &str = "src/area_7/file_7.rs";
const EXPIRED_ACTIVITIES: i64 = 600;

fn run_git(bench: &Bench, args: &[&str]) {
    run_once(bench.program("git", args));
}

/// Starts the nth activity on a branch of its own, with a folder, a glob and 48 files.
fn start_activity(bench: &Bench, n: usize) {
    let branch = format!("topic-{n}");
    run_git(bench, &["branch", &branch]);
    let mut start = bench.ctxlog(&["activity", "start", "Rework an area", "--branch", &branch]);
    start.arg(format!("--agent=w{n}"));
    for file in 2..50 {
        start.arg(format!("--path=src/area_{n}/file_{file}.rs"));
    }
    start.arg(format!("--path=docs/area_{n}"));
    start.arg(format!("--path=tests/area_{n}_*.rs"));
    run_once(start);
}

/// Adds copies of the first activity that expired twenty a day, as if nothing had run since.
fn add_expired_activities(bench: &Bench) {
    const SECONDS_APART: i64 = 24 * 3600 / 20;
    let live = fs::read_to_string(bench.path(LIVE)).expect("the worklog");
    let mut entry: Value =
        serde_json::from_str(live.lines().next().expect("an entry")).expect("an entry");
    let created = entry["created"].as_i64().expect("a time");
    let mut lines = Vec::new();
    for n in 1..=EXPIRED_ACTIVITIES {
        entry["id"] = json!(format!("{n:010}"));
        entry["expires"] = json!(created - n * SECONDS_APART);
        lines.push(entry.to_string());
    }
    lines.extend(live.lines().map(str::to_owned));
    bench.write_lines(LIVE, lines);
}

fn compare_check(bench: &Bench, name: &str, path: &str) {
    bench.compare(Row {
        name,
        ours: Process(&|| bench.ctxlog(&["activity", "check", path, "--agent=me"])),
        baseline_name: "true",
        baseline: Process(&|| bench.program("true", &[])),
        target: Some(10.0),
    });
}

pub fn run(bench: &Bench) {
    run_git(bench, &["config", "user.name", "Bench"]);
    run_git(bench, &["config", "user.email", "bench@example.test"]);
    run_git(bench, &["commit", "-q", "--allow-empty", "-m", "Start"]);
    let activities = if bench.quick { 10 } else { 200 };
    for n in 0..activities {
        start_activity(bench, n);
    }
    compare_check(
        bench,
        &format!("activity check of a folder that has all {activities} activities"),
        "src",
    );
    compare_check(
        bench,
        &format!("activity check of a file, {activities} activities"),
        CLAIMED_FILE,
    );

    add_expired_activities(bench);
    compare_check(
        bench,
        &format!("the same, after {EXPIRED_ACTIVITIES} have expired"),
        CLAIMED_FILE,
    );
    hooks::compare_call(
        bench,
        &format!("hook after an edit, {activities} activities"),
        "Edit",
        hooks::edit_input,
    );
}
