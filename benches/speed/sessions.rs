//! 1 GB of Claude Code's transcripts in 1,000 sessions.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::bench::Bench;
use crate::measure::Row;
use crate::measure::Timed::Process;

pub const FOLDER: &str = "../.claude/projects/p";
const TURNS: usize = 20;
const CALLS_PER_TURN: usize = 8;

pub struct Transcript {
    session: usize,
    /// As JSON.
    cwd: String,
    pub lines: Vec<String>,
}

impl Transcript {
    pub fn new(bench: &Bench, session: usize) -> Self {
        Self {
            session,
            cwd: json!(bench.path("")).to_string(),
            lines: Vec::new(),
        }
    }

    /// Records are spelled out, because `json!` would not keep the host's order of fields.
    pub fn add(&mut self, kind: &str, content: &str) {
        let Self { session, cwd, .. } = self;
        let n = self.lines.len();
        let seconds = 1_767_225_600 + 1000 * *session + n;
        let time = chrono::DateTime::from_timestamp(seconds as i64, 0)
            .expect("a time")
            .to_rfc3339();
        let message = format!(r#""message":{{"role":"{kind}","content":{content}}}"#);
        let place = format!(r#""cwd":{cwd},"sessionId":"s{session}","gitBranch":"main""#);
        self.lines.push(format!(
            r#"{{"isSidechain":false,"type":"{kind}",{message},"uuid":"{session}-{n}","timestamp":"{time}",{place}}}"#
        ));
    }

    /// Adds a call and its result. `output` is JSON.
    pub fn add_call(&mut self, tool: &str, input: Value, output: &str) {
        let id = self.lines.len().to_string();
        let call = json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]);
        self.add("assistant", &call.to_string());
        self.add(
            "user",
            &format!(r#"[{{"tool_use_id":"{id}","type":"tool_result","content":{output}}}]"#),
        );
    }
}

/// Each turn has a prompt, a reply and eight calls. One call is an edit, and each output is about 5
/// KB.
fn records(bench: &Bench, session: usize) -> Vec<String> {
    let output =
        "    let value = parse(\"input\").expect(\"a value\"); // one line of a file\n".repeat(70);
    let output = json!(output).to_string();
    let reply = json!([{"type": "text", "text": "I will look at the parser first. ".repeat(10)}])
        .to_string();
    // One session in a hundred has the word that is searched for.
    let topic = if session % 100 == 7 {
        "deadlock"
    } else {
        "parser"
    };
    let mut transcript = Transcript::new(bench, session);
    for _ in 0..TURNS {
        let part = transcript.lines.len();
        transcript.add(
            "user",
            &json!(format!("Fix the {topic} in part {part}")).to_string(),
        );
        transcript.add("assistant", &reply);
        let edit =
            json!({"file_path": format!("src/part_{part}.rs"), "new_string": "x".repeat(500)});
        transcript.add_call("Edit", edit, &output);
        for _ in 1..CALLS_PER_TURN {
            transcript.add_call("Bash", json!({"command": "cargo test"}), &output);
        }
    }
    transcript.lines
}

/// Returns their paths.
pub fn write_transcripts(bench: &Bench) -> Vec<String> {
    let sessions = if bench.quick { 10 } else { 1000 };
    let mut paths = Vec::new();
    for session in 0..sessions {
        let path = format!("{FOLDER}/s{session}.jsonl");
        bench.write_lines(&path, records(bench, session));
        paths.push(path);
    }
    paths
}

fn list_without_cache(bench: &Bench) -> Command {
    // Before the first run there is none.
    let _ = fs::remove_file(bench.path(".ctxlog/.local/cache/sessions"));
    bench.ctxlog(&["sessions"])
}

pub fn cat(bench: &Bench, paths: &[String]) -> Command {
    let mut cat = bench.program("cat", &[]);
    cat.args(paths).stdout(Stdio::null());
    cat
}

pub fn run(bench: &Bench) {
    let paths = write_transcripts(bench);
    let bytes: u64 = paths
        .iter()
        .map(|path| bench.path(path).metadata().expect("a file").len())
        .sum();
    bench.compare(Row {
        name: &format!("sessions, first, {} MB", bytes / 1_000_000),
        ours: Process(&|| list_without_cache(bench)),
        baseline_name: "cat",
        baseline: Process(&|| cat(bench, &paths)),
        target: Some(10.0),
    });
    bench.compare(Row {
        name: "sessions, again",
        ours: Process(&|| bench.ctxlog(&["sessions"])),
        baseline_name: "the first",
        baseline: Process(&|| list_without_cache(bench)),
        target: Some(0.05),
    });
    bench.compare(Row {
        name: "sessions search, 1% match",
        ours: Process(&|| bench.ctxlog(&["sessions", "search", "deadlock"])),
        baseline_name: "rg -i",
        baseline: Process(&|| bench.program("rg", &["-i", "deadlock", FOLDER])),
        target: Some(3.0),
    });
    fs::remove_dir_all(bench.path(FOLDER)).expect("the transcripts");
}
