//! 1 GB of Claude Code's transcripts in 1,000 sessions.

use std::fs;

use serde_json::json;

use crate::measure::{Bench, Row};

pub const FOLDER: &str = "../.claude/projects/p";
const TURNS: usize = 20;
const CALLS: usize = 8;

/// Each turn has a prompt, a reply and eight calls. One call is an edit, and each output is about 5 KB.
fn records(bench: &Bench, session: usize) -> impl Iterator<Item = String> {
    let project = bench.path("");
    let output =
        "    let value = parse(\"input\").expect(\"a value\"); // one line of a file\n".repeat(70);
    let record = move |n: usize, kind: &str, content: String| {
        let uuid = format!("{session}-{n}");
        let time = 1_767_225_600 + 1000 * session + n;
        let cwd = json!(project);
        let time = chrono::DateTime::from_timestamp(time as i64, 0)
            .expect("a time")
            .to_rfc3339();
        format!(
            r#"{{"isSidechain":false,"type":"{kind}","message":{{"role":"{kind}","content":{content}}},"uuid":"{uuid}","timestamp":"{time}","cwd":{cwd},"sessionId":"s{session}","gitBranch":"main"}}"#
        )
    };
    let output = json!(output).to_string();
    (0..TURNS * (2 * CALLS + 2)).map(move |n| match n % (2 * CALLS + 2) {
        0 => record(n, "user", json!(format!("Fix the {} in part {n}", if session % 100 == 7 { "deadlock" } else { "parser" })).to_string()),
        1 => record(n, "assistant", json!([{"type": "text", "text": "I will look at the parser first. ".repeat(10)}]).to_string()),
        2 => record(n, "assistant", json!([{"type": "tool_use", "id": n.to_string(), "name": "Edit", "input": {"file_path": format!("src/part_{n}.rs"), "new_string": "x".repeat(500)}}]).to_string()),
        step if step % 2 == 0 => record(n, "assistant", json!([{"type": "tool_use", "id": n.to_string(), "name": "Bash", "input": {"command": "cargo test"}}]).to_string()),
        _ => record(n, "user", format!(r#"[{{"tool_use_id":"{}","type":"tool_result","content":{output}}}]"#, n - 1)),
    })
}

/// Returns their paths.
pub fn write_transcripts(bench: &Bench) -> Vec<String> {
    let names: Vec<String> = (0..if bench.quick { 10 } else { 1000 })
        .map(|session| format!("{FOLDER}/s{session}.jsonl"))
        .collect();
    for (session, name) in names.iter().enumerate() {
        bench.write_lines(name, records(bench, session));
    }
    names
}

pub fn run(bench: &Bench) {
    let names = write_transcripts(bench);
    let megabytes = names
        .iter()
        .map(|name| bench.path(name).metadata().expect("a file").len())
        .sum::<u64>()
        / 1_000_000;
    let first = || {
        let _ = fs::remove_file(bench.path(".ctxlog/.local/cache/sessions"));
        bench.ctxlog(&["sessions"])
    };
    let cat = || {
        let mut cat = bench.program("cat", &[]);
        cat.args(&names).stdout(std::process::Stdio::null());
        cat
    };
    let compare = |name: String, ours, baseline, target| {
        bench.compare(Row {
            name,
            ours,
            baseline,
            target: Some(target),
            peer: None,
        })
    };
    compare(
        format!("sessions, first, {megabytes} MB"),
        &first,
        ("cat", &cat),
        10.0,
    );
    let again = || bench.ctxlog(&["sessions"]);
    let search = || bench.ctxlog(&["sessions", "search", "deadlock"]);
    let grep = || bench.program("rg", &["-i", "deadlock", FOLDER]);
    compare(
        "sessions, again".to_owned(),
        &again,
        ("the first", &first),
        0.05,
    );
    compare(
        "sessions search, 1% match".to_owned(),
        &search,
        ("rg -i", &grep),
        3.0,
    );
    fs::remove_dir_all(bench.path(FOLDER)).expect("the transcripts");
}
