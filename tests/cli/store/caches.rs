//! A changed byte in any cache changes no answer.

use std::fs;

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has, split_words};

/// How many places in each file are tried, from its first byte to its last.
const PLACES: usize = 4;

const QUESTIONS: [&str; 4] = [
    "wake",
    "history query",
    "history audit --json",
    "sessions --all --json",
];

fn answers(sandbox: &Sandbox) -> [String; 4] {
    QUESTIONS.map(|question| sandbox.ok(&split_words(question)))
}

fn with_caches() -> Sandbox {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    sandbox.ok(&["note", "found one", "--add", "todo=zebra"]);
    sandbox.ok(&["sleep"]);
    sandbox.write(
        "../home/.claude/projects/p/s.jsonl",
        r#"{"type":"user","sessionId":"s","cwd":"/p","timestamp":"2026-01-01T00:00:00Z","#
            .to_owned()
            + r#""message":{"role":"user","content":"Count the zebras."}}"#
            + "\n",
    );
    sandbox
}

#[test]
fn a_changed_item_in_a_checkpoint_does_not_reach_the_wake_up() {
    let sandbox = with_caches();
    let checkpoint = ".ctxlog/.local/cache/jobs/default";
    let mut bytes = fs::read(sandbox.path(checkpoint)).unwrap();
    let item = bytes.windows(5).position(|word| word == b"zebra").unwrap();
    bytes[item] = b'd';
    sandbox.write(checkpoint, bytes);
    assert_has(&sandbox.ok(&["wake"]), "zebra");
}

#[test]
fn a_changed_byte_in_any_cache_changes_no_answer() {
    let sandbox = with_caches();
    let expected = answers(&sandbox);
    let files = sandbox.script("find .ctxlog/.local/cache -type f");
    for name in ["jobs/default", "index", "audit", "sessions"] {
        assert_has(&files, name);
    }
    for place in 0..PLACES {
        for file in files.lines() {
            let mut bytes = fs::read(sandbox.path(file)).unwrap();
            let index = (bytes.len() - 1) * place / (PLACES - 1);
            bytes[index] ^= 1;
            sandbox.write(file, bytes);
        }
        assert_eq!(answers(&sandbox), expected);
    }
}
