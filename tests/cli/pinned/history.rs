//! History's pages, and the files that it writes.

use crate::support::project::{add_long_history, repository};
use crate::support::recording::Recording;

#[test]
fn pages() {
    let sandbox = repository();
    let mut recording = Recording::new(&sandbox);
    recording.run(&[
        "history",
        "search",
        "cache the configuration",
        "--file=src/config.py",
    ]);
    recording.run(&["history", "search", "retry connections"]);
    recording.run(&["history", "search", "settings", "--json"]);
    recording.run(&["history", "search", "linter", "--file=src/confg.py"]);
    recording.run(&["history", "search", "zebra"]);
    recording.run(&["history", "search", "zebra", "--json"]);
    recording.run(&["history", "query", "--revert"]);
    recording.run(&["history", "query", "--weakened"]);
    recording.run(&["history", "query", "--grep=SETTINGS", "--limit=1"]);
    recording.run(&[
        "history",
        "query",
        "--since=2004-02",
        "--until=2004-02-09",
        "-n",
        "5",
    ]);
    recording.run(&["history", "context", "--file=src"]);
    recording.run(&["history", "context", "--suppress"]);
    recording.run(&["history", "context", "--file=src/confg.py"]);
    recording.run(&["history", "audit"]);
    recording.run(&["history", "audit", "--json"]);
    recording.run(&["history", "audit", "--ref=HEAD~3"]);
    recording.run(&["history", "--json"]);
    recording.assert_snapshot("history_pages");
}

#[test]
fn pages_that_overflow() {
    let sandbox = repository();
    add_long_history(&sandbox);
    let mut recording = Recording::new(&sandbox);
    recording.run(&["history", "search", "tune the buffer", "--limit=2"]);
    recording.run(&["history", "search", "tune the buffer", "--limit=40"]);
    let page = recording.run(&["history", "context", "--revert"]);
    let cursor = page.lines().last().unwrap().strip_prefix("NEXT ").unwrap();
    recording.run(&["history", "context", "--revert", "--cursor", cursor]);
    recording.run(&["history", "audit"]);
    recording.run(&["history"]);
    recording.file("LOGBOOK.md");
    recording.assert_snapshot("history_overflowing");
}

#[test]
fn generated_files() {
    let sandbox = repository();
    let mut recording = Recording::new(&sandbox);
    recording.run(&["history", "doctor"]);
    recording.run(&["history", "init"]);
    for file in ["LOGBOOK.md", "events.jsonl", "AGENTS.md", "CLAUDE.md"] {
        recording.file(file);
    }
    let annotate = [
        "history",
        "annotate",
        "HEAD~2",
        "Close the old watcher first",
        "--by=w1",
    ];
    recording.run(
        &[
            &annotate[..],
            &["--span=leaked a descriptor", "--side=message"],
        ]
        .concat(),
    );
    recording.run(&[&annotate[..], &["--span=never said", "--side=message"]].concat());
    recording.file("annotations.jsonl");
    recording.file("LOGBOOK.md");
    recording.run(&["history", "search", "watcher"]);
    recording.run(&["history", "context", "--revert"]);
    recording.run(&["history", "doctor"]);
    recording.assert_snapshot("history_files");
}
