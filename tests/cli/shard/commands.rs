//! What each shard command does.

use serde_json::json;

use crate::support::sandbox::{Finish, Output, Sandbox, shard_line, split_words, strings};

#[test]
fn an_entry_is_one_plain_line() {
    let sandbox = Sandbox::new();
    let output = sandbox
        .run(&["append", "-shard=tasks/1", "-agent=w3", "-msg=a<b>\n\"é\""])
        .success();
    assert_eq!(output.stdout.as_str(), "");
    assert_eq!(
        output.stderr.as_str(),
        "ok: appended to .ctxlog/tasks/1.jsonl\n"
    );
    let stored = sandbox.read(".ctxlog/tasks/1.jsonl");
    assert_eq!(
        stored.split_once(',').unwrap().1,
        "\"agent\":\"w3\",\"msg\":\"a<b>\\n\\\"é\\\"\"}\n"
    );
    assert_eq!(
        sandbox.ok(&["read", "-shard=tasks/1"]),
        format!("1: {stored}")
    );
}

#[test]
fn an_id_is_the_start_of_the_lines_sha256() {
    let sandbox = Sandbox::new();
    sandbox.write(".ctxlog/s.jsonl", "\u{feff}{}\r\n");
    let expected =
        json!({"shard": "s", "line": 1, "id": "44136fa355b3", "ts": 0, "agent": "", "msg": ""});
    assert_eq!(sandbox.rows(&["read", "-shard=s"]), [expected]);
    let written = sandbox.rows(&["append", "-shard=s", "-msg=m"]).remove(0);
    assert_eq!(
        written,
        json!({"shard": "s", "id": sandbox.rows(&["read", "-shard=s"])[1]["id"]})
    );
}

/// The messages that `read` prints from the shard `s` with these flags.
fn read_messages(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    sandbox.column(&[&["read", "-shard=s"], flags].concat(), "msg")
}

#[test]
fn read_prints_the_last_entries_that_pass_the_filters() {
    let sandbox = Sandbox::new();
    let old_entries: String = (1..=12).map(|n| shard_line(&format!("old {n}"))).collect();
    sandbox.write(".ctxlog/s.jsonl", old_entries);
    sandbox.ok(&split_words(
        "append -shard=s -msg=a -agent=w1 --tag=x --tag=y --file=f.rs",
    ));
    sandbox
        .command(&["append", "-shard=s", "-msg=b", "--tag=x", "--fsync"])
        .env("CTXLOG_AGENT", "w2")
        .finish()
        .success();

    assert_eq!(read_messages(&sandbox, &[]).len(), 10);
    // A leading zero does not mean octal.
    assert_eq!(read_messages(&sandbox, &["-lines=010"]).len(), 10);
    assert_eq!(read_messages(&sandbox, &["--after=1"]).len(), 13);
    for (flags, expected) in [
        ("-lines=3", &["old 12", "a", "b"][..]),
        ("-lines=1 -agent=w1", &["a"]),
        ("-agent=w2", &["b"]),
        ("--tag=x --tag=y", &["a"]),
        ("--since=1h", &["a", "b"]),
        ("--since=2020-01-01", &["a", "b"]),
        ("--after=13 -lines=5", &["b"]),
        ("--after=99", &[]),
    ] {
        assert_eq!(
            read_messages(&sandbox, &split_words(flags)),
            expected,
            "{flags}"
        );
    }
    assert_eq!(
        sandbox.rows(&["read", "-shard=s", "-agent=w1"])[0]["files"],
        json!(["f.rs"])
    );
}

fn append_from_stdin(sandbox: &Sandbox, input: impl Into<Vec<u8>>) -> Output {
    sandbox
        .command(&["append", "-shard=s", "--stdin"])
        .finish_with(input)
}

#[test]
fn stdin_takes_up_to_a_mebibyte() {
    const MEBIBYTE: usize = 1 << 20;
    let sandbox = Sandbox::new();
    // JSON spells this character with six bytes, and the limit is on the text as it was given.
    let longest = "\u{1}".repeat(MEBIBYTE);
    append_from_stdin(&sandbox, "\u{feff}a\nb\r\n").success();
    append_from_stdin(&sandbox, format!("{longest}\n")).success();
    append_from_stdin(&sandbox, "x".repeat(MEBIBYTE + 1)).exits(1, "1 MiB");
    append_from_stdin(&sandbox, b"\xff\xfea\0").exits(1, "UTF-16");
    append_from_stdin(&sandbox, "\n").exits(1, "stdin was empty");
    sandbox
        .shell("yes | $CTXLOG append -shard=s --stdin")
        .exits(1, "1 MiB");
    assert_eq!(sandbox.messages("s"), ["a\nb".to_owned(), longest]);
}

#[test]
fn search_matches_the_decoded_message_in_small_and_large_shards() {
    let hits = r#"{"msg":"A\u003cB \u041f\u0420\u0418\u0432\u0435\u0442"}
{"msg":"a<b Привет a\/b \"q\" \ud83d\ude00"}
{"agent":"a<b привет","msg":"u003c"}
"#;
    for filler in [0, 40_000] {
        let sandbox = Sandbox::new();
        let padding = shard_line("nothing to see here, move along please").repeat(filler);
        sandbox.write(".ctxlog/s.jsonl", format!("{padding}{hits}{padding}"));
        for (term, lines) in [
            ("a<b", &[1, 2][..]),
            ("привет", &[1, 2]),
            ("U003C", &[3]),
            ("a/b \"Q\" 😀", &[2]),
            ("msg", &[]),
        ] {
            let found: Vec<_> = sandbox
                .rows(&["search", "-shard=s", "-term", term])
                .iter()
                .map(|row| row["line"].clone())
                .collect();
            assert_eq!(
                found,
                lines.iter().map(|line| filler + line).collect::<Vec<_>>(),
                "{term}"
            );
        }
    }
}

/// Two shards, and a file in the private folder that only looks like one.
fn with_two_shards() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".ctxlog/a.jsonl", shard_line("Timed out"));
    sandbox.write(
        ".ctxlog/t/b.jsonl",
        shard_line("x") + &shard_line("timeout"),
    );
    sandbox.write(".ctxlog/.local/c.jsonl", shard_line("timeout"));
    sandbox
}

#[test]
fn search_covers_all_shards() {
    let expected = format!(
        "a:1: {}t/b:2: {}",
        shard_line("Timed out"),
        shard_line("timeout")
    );
    assert_eq!(
        with_two_shards().ok(&["search", "-term=^time(d )?out$", "--regex"]),
        expected
    );
}

#[test]
fn a_term_is_a_pattern_only_with_regex() {
    let sandbox = with_two_shards();
    assert_eq!(sandbox.ok(&["search", "-term=time.*"]), "");
    sandbox
        .run(&["search", "-term=(", "--regex"])
        .exits(1, "invalid regular expression");
}

#[test]
fn shards_lists_each_with_its_size() {
    let listed = with_two_shards().rows(&["shards"]);
    let bytes = shard_line("Timed out").len();
    assert_eq!(
        listed[0],
        json!({"shard": "a", "entries": 1, "bytes": bytes, "last": 1})
    );
    assert_eq!(strings(&listed, "shard"), ["a", "t/b"]);
}

#[test]
fn update_keeps_everything_but_the_message_and_time() {
    let sandbox = Sandbox::new();
    let other = "{ \"msg\" : \"\\u003c\" }\r\n\n";
    sandbox.write(
        ".ctxlog/s.jsonl",
        format!(
            "{other}{}\r\n{other}",
            r#"{"ts":1,"agent":"w","msg":"a","x":{"y":1.50}}"#
        ),
    );
    sandbox
        .run(&["update", "-shard=s", "-line=3", "-msg=b", "-agent=z"])
        .exits(0, "ok: updated line 3 in .ctxlog/s.jsonl");
    let ts = sandbox.rows(&["search", "-term=b"])[0]["ts"]
        .as_i64()
        .unwrap();
    assert!(ts > 1);
    let expected = format!(
        "{other}{{\"ts\":{ts},\"agent\":\"w\",\"msg\":\"b\",\"x\":{{\"y\":1.50}}}}\r\n{other}"
    );
    assert_eq!(sandbox.read(".ctxlog/s.jsonl"), expected);
}

#[test]
fn an_id_never_edits_another_entry() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".ctxlog/s.jsonl",
        ["a", "twin", "b", "twin"].map(shard_line).concat(),
    );
    let ids = sandbox.column(&["read", "-shard=s"], "id");
    sandbox
        .run(&["delete", "-shard=s", "--id", &ids[1]])
        .exits(1, "lines 2, 4 are identical");
    sandbox
        .run(&["delete", "-shard=s", "--id", &ids[0]])
        .exits(0, "ok: deleted line 1 from .ctxlog/s.jsonl");
    sandbox
        .run(&["delete", "-shard=s", "--id", &ids[0]])
        .exits(1, "no entry");
    sandbox
        .run(&["delete", "-shard=s", "-line=2", "--id", &ids[1]])
        .exits(1, "does not have the id");
    sandbox.ok(&["update", "-shard=s", "-line=3", "--id", &ids[1], "-msg=c"]);
    assert_eq!(sandbox.messages("s"), ["twin", "b", "c"]);
}

#[test]
fn an_id_is_found_anywhere_in_a_large_shard() {
    let sandbox = Sandbox::new();
    // Messages are padded so that every line has 1 KiB.
    let entries: String = (0..8192).map(|n| shard_line(&format!("{n:996}"))).collect();
    sandbox.write(".ctxlog/s.jsonl", entries);
    // The search is split near the middle.
    for number in [8192, 4099, 4098, 4097, 4096, 4095, 4094, 4093, 4092, 1] {
        // Unlike `read`, `wait` stops at the first entry after a line.
        let after = (number - 1).to_string();
        let ids = sandbox.column(&["wait", "-shard=s", "-term= ", "--after", &after], "id");
        sandbox
            .run(&[
                "update",
                "-shard=s",
                "--id",
                &ids[0],
                "-msg",
                &format!("{number:<996}"),
            ])
            .exits(0, &format!("line {number} "));
    }
}

#[test]
fn clear_removes_the_whole_shard_or_nothing() {
    let sandbox = Sandbox::new();
    sandbox.append("t/s", "a");
    sandbox
        .run(&["clear", "-shard=t/s", "-line=1"])
        .exits(1, "ctxlog delete -shard=t/s -line=1");
    assert_eq!(sandbox.messages("t/s"), ["a"]);
    for _ in 0..2 {
        sandbox
            .run(&["clear", "-shard=t/s"])
            .exits(0, "ok: cleared .ctxlog/t/s.jsonl");
    }
    assert!(sandbox.path(".ctxlog/t").is_dir());
    assert!(!sandbox.path(".ctxlog/t/s.jsonl").exists());
}
