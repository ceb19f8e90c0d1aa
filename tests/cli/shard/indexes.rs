//! The indexes of a large shard are caches: no change to the shard or to them shows in a result.

use std::fs::{self, OpenOptions};
use std::io::{Seek, SeekFrom, Write};

use crate::support::sandbox::{Sandbox, assert_has, shard_line, split_words};

const FILE: &str = ".ctxlog/s.jsonl";
const INDEXES: &str = ".ctxlog/.local/cache/shards";

const COMMANDS: [&str; 5] = [
    "read -shard=s -lines=2",
    "read -shard=s --after=3999",
    "shards --json",
    "wake -shard=s",
    "task list -shard=s",
];

fn with_large_shard() -> Sandbox {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&split_words("task add -shard=s one two"));
    sandbox.write(
        FILE,
        sandbox.read(FILE) + &shard_line("an ordinary entry").repeat(4000),
    );
    sandbox.ok(&["sleep", "-shard=s"]);
    sandbox.append("s", "last");
    results(&sandbox);
    sandbox
}

fn results(sandbox: &Sandbox) -> Vec<String> {
    let outputs = COMMANDS.map(|command| sandbox.run(&split_words(command)).success());
    Vec::from(outputs.map(|output| output.stdout + &output.stderr))
}

#[track_caller]
fn assert_same_without_indexes(sandbox: &Sandbox) {
    let with_indexes = results(sandbox);
    fs::remove_dir_all(sandbox.path(INDEXES)).unwrap();
    assert_eq!(with_indexes, results(sandbox));
}

/// Writes over the first occurrence of `old`, with no change of the file's length or identity.
fn overwrite(sandbox: &Sandbox, old: &str, new: &str) {
    let offset = sandbox.read(FILE).find(old).unwrap() as u64;
    let mut file = OpenOptions::new()
        .write(true)
        .open(sandbox.path(FILE))
        .unwrap();
    file.seek(SeekFrom::Start(offset)).unwrap();
    file.write_all(new.as_bytes()).unwrap();
}

#[test]
fn line_numbers_are_right_after_an_edit_of_the_same_length() {
    let sandbox = with_large_shard();
    overwrite(&sandbox, "an ordinary", "an\nordinary");
    assert_has(&sandbox.ok(&["wake", "-shard=s"]), "4005: last");
    assert_same_without_indexes(&sandbox);

    // An append that follows the edit must not vouch for what stands above it.
    overwrite(&sandbox, "an ordinary", "an\nordinary");
    sandbox.append("s", "unwanted");
    let rows = sandbox.rows(&["read", "-shard=s", "-lines=1"]);
    assert_eq!(rows[0]["line"], 4007);
    assert_same_without_indexes(&sandbox);

    overwrite(&sandbox, r#""op":"add""#, r#""op":"odd""#);
    assert_eq!(
        sandbox.column(&["task", "list", "-shard=s"], "text"),
        ["two"]
    );
}

#[test]
fn other_writers_and_rewrites_are_seen() {
    let sandbox = with_large_shard();
    for change in [
        "$CTXLOG delete -shard=s -line=7",
        "tail -1 .ctxlog/s.jsonl >> .ctxlog/s.jsonl",
        "printf '{\"msg\":\"unended\"}' >> .ctxlog/s.jsonl",
        "$CTXLOG append -shard=s --tag decision -msg=decided",
        "seq 400 | $CTXLOG task add -shard=s --stdin",
    ] {
        sandbox.script(change);
        assert_same_without_indexes(&sandbox);
    }
}

#[test]
fn appends_keep_the_indexes_and_a_damaged_one_is_made_anew() {
    let sandbox = with_large_shard();
    let stamp = format!("cd {INDEXES}/*; ls -i lines counts highlights tasks");
    let before = sandbox.script(&stamp);
    sandbox.append("s", "more");
    sandbox.ok(&split_words("task claim -shard=s --lease=100h"));
    let expected = results(&sandbox);
    assert_eq!(sandbox.script(&stamp), before);

    for name in ["lines", "counts", "highlights", "tasks", "lineage"] {
        let path = sandbox.script(&format!("ls {INDEXES}/*/{name}"));
        let mut bytes = fs::read(sandbox.path(path.trim())).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        sandbox.write(path.trim(), bytes);
        assert_eq!(results(&sandbox), expected, "{name}");
    }
}
