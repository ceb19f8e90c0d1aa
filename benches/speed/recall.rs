//! Recall over 1 GB of transcripts in 1,000 sessions, and over ten times the sessions.

use std::cell::RefCell;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::bench::{Bench, stdout_of};
use crate::measure::Timed::{Known, Process};
use crate::measure::{self, Row};
use crate::random::Random;
use crate::sessions::{self, FOLDER, Transcript};

const TURNS: usize = 20;
const CALLS_PER_TURN: usize = 8;
/// With this many words in each output, a session has 1 MB.
const OUTPUT_WORDS: usize = 720;
const CACHES: &str = ".ctxlog/.local/cache";
const QUESTION: &str = "why did we stop taking the lock before the rename?";

/// Makes text from the words of this project's source and docs, each as often as it stands there.
struct Writer {
    words: Vec<String>,
    random: Random,
}

impl Writer {
    fn new() -> Self {
        let mut words = Vec::new();
        for folder in ["docs", "src"] {
            add_words(
                &Path::new(env!("CARGO_MANIFEST_DIR")).join(folder),
                &mut words,
            );
        }
        Self {
            words,
            random: Random::new(17),
        }
    }

    /// Runs of ten words, each from another place, so that no two texts are the same.
    fn text(&mut self, word_count: usize) -> String {
        let mut runs = Vec::new();
        for _ in 0..word_count / 10 {
            let start = self.random.below(self.words.len() - 10);
            runs.push(self.words[start..start + 10].join(" "));
        }
        runs.join("\n")
    }

    /// A prompt, two replies and eight calls, of which one is an edit.
    fn add_turn(&mut self, transcript: &mut Transcript, output_words: usize) {
        transcript.add("user", &json!(self.text(30)).to_string());
        let remark = json!([{"type": "text", "text": self.text(30)}]);
        transcript.add("assistant", &remark.to_string());
        let output = json!(self.text(output_words)).to_string();
        let file = format!("src/part_{}.rs", self.random.below(500));
        let edit = json!({"file_path": file, "new_string": self.text(60)});
        transcript.add_call("Edit", edit, &output);
        for call in 1..CALLS_PER_TURN {
            let program = ["cargo test", "rg -n", "git log -S"][call % 3];
            let command = format!("{program} case_{}", self.random.below(100_000));
            transcript.add_call("Bash", json!({"command": command}), &output);
        }
        let reply = json!([{"type": "text", "text": self.text(120)}]);
        transcript.add("assistant", &reply.to_string());
    }

    /// Returns their paths.
    fn write_sessions(&mut self, bench: &Bench, count: usize, output_words: usize) -> Vec<String> {
        let mut paths = Vec::new();
        for session in 0..count {
            let mut transcript = Transcript::new(bench, session);
            for _ in 0..TURNS {
                self.add_turn(&mut transcript, output_words);
            }
            let path = format!("{FOLDER}/s{session}.jsonl");
            bench.write_lines(&path, transcript.lines);
            paths.push(path);
        }
        paths
    }
}

fn add_words(folder: &Path, words: &mut Vec<String>) {
    let entries = fs::read_dir(folder).expect("the project's files");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("a file").path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            add_words(&path, words);
        } else if let Ok(text) = fs::read_to_string(&path) {
            words.extend(text.split_whitespace().map(str::to_owned));
        }
    }
}

fn size_of(bench: &Bench, path: &str) -> u64 {
    bench.path(path).metadata().expect("a file").len()
}

fn recall(bench: &Bench) -> Command {
    bench.ctxlog(&["recall", QUESTION])
}

fn recall_without_caches(bench: &Bench) -> Command {
    // Before the first run there are none.
    let _ = fs::remove_dir_all(bench.path(CACHES));
    recall(bench)
}

pub fn run(bench: &Bench) {
    let count = if bench.quick { 10 } else { 1000 };
    let mut writer = Writer::new();
    let paths = writer.write_sessions(bench, count, OUTPUT_WORDS);
    let bytes: u64 = paths.iter().map(|path| size_of(bench, path)).sum();
    bench.compare(Row {
        name: &format!("recall, first, {} MB", bytes / 1_000_000),
        ours: Process(&|| recall_without_caches(bench)),
        baseline_name: "cat",
        baseline: Process(&|| sessions::cat(bench, &paths)),
        target: Some(25.0),
    });
    let page = stdout_of(recall(bench));
    assert!(page.starts_with(b"# "), "the question has no answer");
    let index_bytes = size_of(bench, &format!("{CACHES}/recall/index.db"));
    let share = 100.0 * index_bytes as f64 / bytes as f64;
    println!("| recall's index, % of the transcripts | | | | | {share:.1} | 5 | |");
    bench.compare(Row {
        name: "recall, again",
        ours: Process(&|| recall(bench)),
        baseline_name: "rg -i",
        baseline: Process(&|| bench.program("rg", &["-i", "deadlock", FOLDER])),
        target: Some(0.5),
    });
    let writer = RefCell::new(writer);
    bench.compare(Row {
        name: "recall, after a new turn",
        ours: Process(&|| {
            add_turn(bench, &mut writer.borrow_mut(), &paths[0]);
            recall(bench)
        }),
        baseline_name: "with none",
        baseline: Process(&|| recall(bench)),
        target: None,
    });
    run_with_ten_times(bench, &mut writer.into_inner(), count);
    fs::remove_dir_all(bench.path(FOLDER)).expect("the transcripts");
    fs::remove_dir_all(bench.path(CACHES)).expect("the caches");
}

fn add_turn(bench: &Bench, writer: &mut Writer, path: &str) {
    let mut transcript = Transcript::new(bench, 0);
    // A record's id is its line's number, which must be new.
    let earlier = fs::read_to_string(bench.path(path)).expect("a transcript");
    let line_count = earlier.lines().count();
    transcript.lines.resize(line_count, String::new());
    writer.add_turn(&mut transcript, OUTPUT_WORDS);
    let file = OpenOptions::new().append(true).open(bench.path(path));
    let added = transcript.lines[line_count..].join("\n");
    writeln!(file.expect("a transcript"), "{added}").expect("room for the turn");
}

/// The outputs are short, so that the files fit on a disk. Outputs are not indexed.
fn run_with_ten_times(bench: &Bench, writer: &mut Writer, count: usize) {
    let first = measure::run_once(recall_without_caches(bench));
    let again = measure::take_turns(&[Process(&|| recall(bench))], bench.quick)[0];
    writer.write_sessions(bench, 10 * count, 10);
    bench.compare(Row {
        name: "recall, first, ten times the sessions",
        ours: Known(measure::run_once(recall_without_caches(bench))),
        baseline_name: "a tenth of them",
        baseline: Known(first),
        target: None,
    });
    bench.compare(Row {
        name: "recall, again, ten times the sessions",
        ours: Process(&|| recall(bench)),
        baseline_name: "a tenth of them",
        baseline: Known(again),
        target: None,
    });
}
