//! Files as people, editors, merges and crashes leave them.

use crate::support::sandbox::{Sandbox, assert_has, shard_line};

const SHARD: &str = ".ctxlog/s.jsonl";

#[test]
fn a_last_line_torn_at_any_byte_never_swallows_the_next() {
    let sandbox = Sandbox::new();
    let torn = shard_line("é\"😀\\");
    for cut in 0..torn.len() {
        sandbox.write(
            SHARD,
            [shard_line("first").as_bytes(), &torn.as_bytes()[..cut]].concat(),
        );
        sandbox.append("s", "next");
        let lacks_only_its_newline = cut == torn.len() - 1;
        if lacks_only_its_newline {
            assert_eq!(sandbox.messages("s"), ["first", "é\"😀\\", "next"]);
        } else {
            assert_eq!(sandbox.messages("s"), ["first", "next"]);
        }
    }
}

#[test]
fn damaged_lines_are_named_kept_and_repaired() {
    let sandbox = Sandbox::new();
    let damaged = ["<<<<<<< HEAD\n", "=======\n", "{\"ts\":1,\"ag\n"];
    sandbox.write(
        SHARD,
        [
            damaged[0],
            &shard_line("a"),
            damaged[1],
            &shard_line("b"),
            damaged[2],
            &shard_line("c"),
        ]
        .concat(),
    );
    for args in [
        &["read", "-shard=s"][..],
        &["search", "-term=a"],
        &["shards"],
    ] {
        let output = sandbox.run(args).exits(
            0,
            "skipped line 1 of .ctxlog/s.jsonl: a merge conflict marker",
        );
        assert_has(&output.stderr, "skipped line 5");
    }
    sandbox
        .run(&["update", "-shard=s", "-line=3", "-msg=x"])
        .exits(1, "update: parse line 3: ");
    sandbox.ok(&["delete", "-shard=s", "-line=6"]);

    let found = sandbox.run(&["doctor", "--json"]).exits(1, "").rows();
    assert_eq!(
        found
            .iter()
            .filter_map(|row| row["line"].as_u64())
            .collect::<Vec<_>>(),
        [1, 3, 5]
    );
    assert_has(
        &sandbox.ok(&["doctor", "--repair"]),
        "moved 3 damaged lines",
    );
    assert_eq!(sandbox.read(SHARD), shard_line("a") + &shard_line("b"));
    assert_eq!(sandbox.read(".ctxlog/s.jsonl.damaged"), damaged.concat());
    sandbox.ok(&["doctor"]);
    assert_eq!(sandbox.column(&["shards"], "shard"), ["s"]);
}

#[test]
fn a_line_too_long_to_hold_is_damage_like_any_other() {
    let sandbox = Sandbox::new();
    let huge = "x".repeat(8 << 20) + "\n";
    sandbox.write(SHARD, shard_line("a") + &huge + &shard_line("b"));
    assert_eq!(
        sandbox
            .run(&["read", "-shard=s"])
            .exits(0, "line 2")
            .stdout
            .lines()
            .count(),
        2
    );
    sandbox.ok(&["doctor", "--repair"]);
    // `assert_eq` would print megabytes.
    assert!(sandbox.read(".ctxlog/s.jsonl.damaged") == huge);
}

#[test]
fn crlf_a_bom_blank_lines_and_no_final_newline_just_work() {
    let sandbox = Sandbox::new();
    sandbox.write(
        SHARD,
        format!(
            "\u{feff}{}\n  \n{}{}",
            shard_line("a"),
            shard_line("b"),
            shard_line("c").trim_end()
        )
        .replace('\n', "\r\n"),
    );
    let output = sandbox.run(&["read", "-shard=s"]).success();
    assert_eq!(
        output.stdout,
        format!(
            "1: {}4: {}5: {}",
            shard_line("a"),
            shard_line("b"),
            shard_line("c")
        )
    );
    assert_eq!(output.stderr, String::new());
    sandbox.append("s", "d");
    sandbox.ok(&["update", "-shard=s", "-line=1", "-msg=A"]);
    sandbox.ok(&["delete", "-shard=s", "-line=4"]);
    assert_eq!(sandbox.messages("s"), ["A", "c", "d"]);
    assert!(sandbox.read(SHARD).starts_with("\u{feff}{"));
    sandbox.ok(&["doctor"]);
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn utf16_is_refused_by_name_and_untouched() {
    for bom in ["\u{feff}", ""] {
        let sandbox = Sandbox::new();
        sandbox.write(SHARD, utf16(&format!("{bom}{}", shard_line("a"))));
        sandbox.write(".agentjournal/JOURNAL.md", utf16(&format!("{bom}1. a\n")));
        let before = sandbox.tree();
        for args in [
            &["read"][..],
            &["append", "-msg=m"],
            &["delete", "-line=1"],
            &["search", "-term=a"],
            &["clear"],
        ] {
            sandbox
                .run(&[args, &["-shard=s"]].concat())
                .exits(1, "UTF-16");
        }
        sandbox.run(&["note", "n"]).exits(1, "UTF-16");
        assert_has(
            &sandbox.run(&["doctor", "--repair"]).exits(1, "").stdout,
            "UTF-16",
        );
        assert_eq!(sandbox.tree(), before);
    }
}
