//! Shards of 10,000 to 1,000,000 entries of about 150 bytes.

use crate::measure::{Bench, Row};

const WORDS: &[&str] = &[
    "refactored",
    "the",
    "token",
    "parser",
    "tests",
    "pass",
    "Config",
    "loader",
    "handles",
    "empty",
    "files",
    "and",
    "retry",
    "queue",
    "needs",
    "review",
    "cache",
    "moved",
    "to",
    "Session",
    "store",
    "fixed",
    "flaky",
    "build",
];

/// One entry in a thousand has the word that is searched for, and one in ten has text that JSON escapes.
pub fn entry(n: usize) -> String {
    let mut msg = format!("step {n}:");
    let mut state = n as u64;
    while msg.len() < 100 {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        msg = msg + " " + WORDS[(state >> 33) as usize % WORDS.len()];
    }
    let extra = match n {
        _ if n % 1000 == 500 => " Deadlock",
        _ if n % 10 == 3 => r#" \"a\u003cb\""#,
        _ => "",
    };
    format!(
        r#"{{"ts":{},"agent":"w{}","msg":"{msg}{extra}"}}"#,
        1_790_000_000 + n,
        n % 8
    )
}

pub fn run(bench: &Bench) {
    const FILE: &str = ".ctxlog/s.jsonl";
    let sizes: &[usize] = if bench.quick {
        &[10_000]
    } else {
        &[10_000, 100_000, 1_000_000]
    };
    for &size in sizes {
        bench.write_lines(FILE, (0..size).map(entry));
        let at_a_million = |target| (size == 1_000_000).then_some(target);
        let name = |what: &str| format!("{what}, {size} entries");
        let count = || bench.program("wc", &["-l", FILE]);
        let copy = || {
            bench.program(
                "dd",
                &[&format!("if={FILE}"), "of=copy", "bs=128k", "conv=fsync"],
            )
        };

        bench.compare_with_peer(
            name("read -lines=10"),
            &["read", "-shard=s", "-lines=10"],
            ("wc -l", &count),
            at_a_million(1.5),
        );
        for (what, term) in [
            ("search, 0.1% match", "deadlock"),
            ("search, half match", "token"),
        ] {
            let grep = || bench.program("rg", &["-i", "-n", term, FILE]);
            bench.compare_with_peer(
                name(what),
                &["search", "-shard=s", "-term", term],
                ("rg -i -n", &grep),
                at_a_million(2.0),
            );
        }
        let update = [
            "update",
            "-shard=s",
            &format!("-line={}", size / 2),
            "-msg=changed",
        ];
        bench.compare_with_peer(
            name("update -line"),
            &update,
            ("copy and sync", &copy),
            at_a_million(2.0),
        );
        let update_by_id = || {
            let last = bench
                .ctxlog(&["read", "-shard=s", "-lines=1", "--json"])
                .stdout(std::process::Stdio::piped())
                .output();
            let last: serde_json::Value =
                serde_json::from_slice(&last.expect("read runs").stdout).expect("one row");
            bench.ctxlog(&[
                "update",
                "-shard=s",
                "--id",
                last["id"].as_str().expect("an id"),
                "-msg=by id",
            ])
        };
        let baseline = ("copy and sync", &copy as _);
        bench.compare(Row {
            name: name("update --id"),
            ours: &update_by_id,
            baseline,
            target: at_a_million(2.0),
            peer: None,
        });

        let append = [
            "append",
            "-shard=s",
            "-agent=w1",
            "-msg=tokens now expire after an hour; tests pass",
        ];
        bench.compare_with_peer(
            name("append"),
            &append,
            ("true", &|| bench.program("true", &[])),
            Some(2.6),
        );
    }
}
