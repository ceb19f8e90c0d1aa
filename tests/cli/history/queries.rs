//! `history query`, `context`, `search` and `audit`.

use serde_json::{Value, json};

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, strings};

#[test]
fn paths_are_followed_through_renames_and_unknown_ones_flagged() {
    let sandbox = Sandbox::with_history(&format!("{REVERTED_CACHE} git mv src lib; commit Move"));
    for path in [
        "lib/config.py",
        "./lib/config.py",
        "src/config",
        sandbox.path("lib").to_str().unwrap(),
    ] {
        assert_eq!(
            sandbox.rows(&["history", "query", "--file", path]).len(),
            4,
            "{path}"
        );
    }
    let nearest = "contains \"lib/confg.py\"; the nearest is lib/config.py";
    sandbox
        .run(&["history", "query", "--file=lib/confg.py"])
        .exits(0, nearest);
    assert_has(
        &sandbox.ok(&["history", "context", "--file=lib/confg.py"]),
        nearest,
    );
    assert_has(
        &sandbox.ok(&["history", "context", "--file=lib/config.py", "--revert"]),
        "[revert, still stands]\nEND complete",
    );
}

#[test]
fn search_finds_a_plan_in_other_words_or_says_what_it_searched() {
    let sandbox = Sandbox::with_history(&format!(
        "{REVERTED_CACHE} write src/other.py 'def cached_pages(): pass'; commit 'Add cached pages'"
    ));
    sandbox.ok(&[
        "history",
        "annotate",
        "HEAD~1",
        "Watchers need fresh values",
    ]);
    let page = sandbox.ok(&[
        "history",
        "search",
        "caching the configuration",
        "--file",
        "src/config.py",
    ]);
    for words in [
        "1. REVERTED",
        "reason: \"Edits to the file went unnoticed.\"",
        "Watchers need",
    ] {
        assert_has(&page, words);
    }
    assert_has(
        &sandbox.ok(&["history", "search", "zebra"]),
        "Nothing found. Searched the messages, identifiers and paths of 4 commits",
    );
    assert_has(&sandbox.ok(&["history", "search", "page"]), "1. related");
    assert_eq!(
        sandbox.rows(&["history", "search", "watcher", "--limit=1"])[0]["status"],
        "reverted"
    );
}

#[test]
fn pages_are_bounded_and_cursors_refuse_to_drift() {
    let sandbox = Sandbox::with_history(
        r#"for n in $(seq 45); do append "$(printf %0200d 1)/f" $n; commit "$n $(printf '\033[2J`%0900d' 1)"; done"#,
    );
    let page = |more: &[&str]| sandbox.run(&[&["history", "context", "--file=f"], more].concat());
    let mut cursors = Vec::<String>::new();
    let mut rows = 0;
    loop {
        let text = page(
            &cursors
                .last()
                .map_or(Vec::new(), |cursor| vec!["--cursor", cursor]),
        )
        .success()
        .stdout;
        assert!(text.len() <= 8192 && !text.contains('\x1b'));
        rows += text.lines().filter(|line| line.starts_with("- ")).count();
        let Some(cursor) = text.lines().last().unwrap().strip_prefix("NEXT ") else {
            break;
        };
        cursors.push(cursor.to_owned());
    }
    assert_eq!(rows, 45);
    page(&["--cursor", &cursors[0], "--revert"]).exits(1, "stale cursor");
    page(&["--cursor", &format!("1{}", cursors[0])]).exits(1, "stale cursor");
    sandbox.script("commit More");
    page(&["--cursor", &cursors[0]]).exits(1, "stale cursor");
}

#[test]
fn windows_take_counts_and_dates() {
    let sandbox = Sandbox::with_history(
        "for y in 2001 2002 2003; do append f $y; GIT_AUTHOR_DATE=$y-06-15T12:00 commit $y; done; commit Today",
    );
    for (flags, expected) in [
        ("-n=2", "Today 2003"),
        ("--since=2002-06-15,--until=2003", "2003 2002"),
        ("--until=2 years ago,-n,1", "2003"),
        ("--since=30d", "Today"),
    ] {
        let args: Vec<&str> = ["history", "query"]
            .into_iter()
            .chain(flags.split(','))
            .collect();
        assert_eq!(strings(&sandbox.rows(&args), "subject").join(" "), expected);
    }
    sandbox
        .run(&["history", "query", "-n", "2", "--limit=1"])
        .exits(0, "TRUNCATED")
        .exits(0, "capped at 2");
    for (args, words) in [
        ("query --since=soon", "not a date"),
        ("context --limit=1", "--limit"),
        ("--revert", "--revert"),
        ("query --file", "--file"),
        ("doctor -n=1", "--max"),
    ] {
        sandbox
            .run(
                &["history"]
                    .into_iter()
                    .chain(args.split(' '))
                    .collect::<Vec<_>>(),
            )
            .exits(1, words);
    }
}

#[test]
fn audit_dates_each_row_by_when_it_was_first_silenced() {
    let sandbox = Sandbox::with_history(
        r#"commit_in() { GIT_AUTHOR_DATE=$1-01-01T12:00 commit $1; }
        write a.py 'value = load()  # noqa' 'gone = 1  # noqa'; write a.rs '#[ignore]' 'fn a() {}'; write examples/e.py 'e  # noqa'; commit_in 2001
        sed -i '/gone/d; s/value/result/' a.py; append a.rs '#[ignore]' 'fn b() {}'; commit_in 2002
        git mv a.py b.py; commit_in 2003; append b.py 'import late  # noqa' '"""' 'x  # noqa' '"""'; commit_in 2004"#,
    );
    let audit = |more: &[&str]| -> Vec<Value> {
        serde_json::from_value(
            sandbox
                .rows(&[&["history", "audit"], more].concat())
                .remove(0),
        )
        .unwrap()
    };
    let rows: Vec<Value> = audit(&[])
        .iter()
        .map(|row| {
            json!([
                row["file"],
                row["line"],
                row["since"],
                row["testSkip"],
                row["resilenced"]
            ])
        })
        .collect();
    let expected = json!([
        ["a.rs", 1, "2001-01-01", true, 0],
        ["b.py", 1, "2001-01-01", false, 1],
        ["a.rs", 3, "2002-01-01", true, 0],
        ["b.py", 2, "2004-01-01", false, 1]
    ]);
    assert_eq!(json!(rows), expected);
    assert_eq!(audit(&["--file", "*.rs"]).len(), 2);
    assert_eq!(audit(&["--ref", "HEAD~3"]).len(), 4);
    sandbox
        .run(&["history", "audit", "--file=./bb.py"])
        .exits(1, "the nearest is b.py");
    assert_lacks(&sandbox.ok(&["history", "audit"]), "examples/");
}
