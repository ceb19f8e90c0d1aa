//! A worklog of 200 live activities with 50 paths each, and then with a month of expired ones too.

use std::fs;

use serde_json::{Value, json};

use crate::hooks;
use crate::measure::{Bench, Row, run_once};

const LIVE: &str = ".ctxlog/.local/worklog/live.jsonl";

pub fn run(bench: &Bench) {
    let git = |args: &[&str]| run_once(bench.program("git", args));
    git(&["config", "user.name", "Bench"]);
    git(&[
        "-c",
        "user.email=bench@example.test",
        "commit",
        "-q",
        "--allow-empty",
        "-m",
        "Start",
    ]);
    let activities = if bench.quick { 10 } else { 200 };
    for n in 0..activities {
        let branch = format!("topic-{n}");
        let agent = format!("w{n}");
        let files = (2..50).map(|file| format!("--path=src/area_{n}/file_{file}.rs"));
        let paths: Vec<String> = files
            .chain([
                format!("--path=docs/area_{n}"),
                format!("--path=tests/area_{n}_*.rs"),
            ])
            .collect();
        git(&["branch", &branch]);
        let mut start = bench.ctxlog(&[
            "activity",
            "start",
            "Rework an area",
            "--branch",
            &branch,
            "--agent",
            &agent,
        ]);
        start.args(paths);
        run_once(start);
    }
    let check = |name: String, path: &str| {
        bench.compare(Row {
            name,
            ours: &|| bench.ctxlog(&["activity", "check", path, "--agent=me"]),
            baseline: ("true", &|| bench.program("true", &[])),
            target: Some(10.0),
            peer: None,
        });
    };
    check(
        format!("activity check of a folder that has all {activities} activities"),
        "src",
    );
    check(
        format!("activity check of a file, {activities} activities"),
        "src/area_7/file_7.rs",
    );

    // Twenty a day, as if nothing had run since.
    let live = fs::read_to_string(bench.path(LIVE)).expect("the worklog");
    let model: Value =
        serde_json::from_str(live.lines().next().expect("an entry")).expect("an entry");
    let expired = (1..=600).map(|n| {
        let mut entry = model.clone();
        (entry["id"], entry["expires"]) = (
            json!(format!("{n:010}")),
            json!(model["created"].as_i64().expect("a time") - n * 4320),
        );
        entry.to_string()
    });
    bench.write_lines(LIVE, expired.chain(live.lines().map(str::to_owned)));
    check(
        "the same, after 600 have expired".to_owned(),
        "src/area_7/file_7.rs",
    );
    hooks::compare(
        bench,
        &format!("hook after an edit, {activities} activities"),
        "Edit",
        &|| hooks::edit(bench),
        1.5,
    );
}
