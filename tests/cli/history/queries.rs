//! `history query`, `context`, `search` and `audit`.

use serde_json::{Value, json};

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Output, Sandbox, assert_has, assert_lacks, split_words};

fn with_renamed_folder() -> Sandbox {
    Sandbox::with_history(&format!("{REVERTED_CACHE} git mv src lib; commit Move"))
}

#[test]
fn paths_are_followed_through_renames() {
    let sandbox = with_renamed_folder();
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
    assert_has(
        &sandbox.ok(&["history", "context", "--file=lib/config.py", "--revert"]),
        "[revert, still stands]\nEND complete",
    );
}

#[test]
fn an_unknown_path_is_flagged_with_the_nearest() {
    let sandbox = with_renamed_folder();
    let nearest = "contains \"lib/confg.py\"; the nearest is lib/config.py";
    sandbox
        .run(&["history", "query", "--file=lib/confg.py"])
        .exits(0, nearest);
    assert_has(
        &sandbox.ok(&["history", "context", "--file=lib/confg.py"]),
        nearest,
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

fn context_page(sandbox: &Sandbox, flags: &[&str]) -> Output {
    sandbox.run(&[&["history", "context", "--file=f"], flags].concat())
}

#[test]
fn pages_are_bounded_and_cursors_refuse_to_drift() {
    // Each commit has a long path, and a long subject with a terminal's escape and a backtick.
    let sandbox = Sandbox::with_history(
        r#"for n in $(seq 45); do
            append "$(printf %0200d 1)/f" $n
            commit "$n $(printf '\033[2J`%0900d' 1)"
        done"#,
    );
    let mut cursors = Vec::new();
    let mut rows = 0;
    let mut page = context_page(&sandbox, &[]).success().stdout;
    loop {
        assert!(page.len() <= 8192);
        assert_lacks(&page, "\x1b");
        rows += page.lines().filter(|line| line.starts_with("- ")).count();
        let Some(cursor) = page.lines().last().unwrap().strip_prefix("NEXT ") else {
            break;
        };
        cursors.push(cursor.to_owned());
        page = context_page(&sandbox, &["--cursor", cursor])
            .success()
            .stdout;
    }
    assert_eq!(rows, 45);

    let cursor = &cursors[0];
    context_page(&sandbox, &["--cursor", cursor, "--revert"]).exits(1, "stale cursor");
    context_page(&sandbox, &["--cursor", &format!("1{cursor}")]).exits(1, "stale cursor");
    sandbox.script("commit More");
    context_page(&sandbox, &["--cursor", cursor]).exits(1, "stale cursor");
}

#[test]
fn windows_take_counts_and_dates() {
    let sandbox = Sandbox::with_history(
        "for year in 2001 2002 2003; do
            append f $year; GIT_AUTHOR_DATE=$year-06-15T12:00 commit $year
        done
        commit Today",
    );
    for (flags, expected) in [
        (&["-n=2"][..], &["Today", "2003"][..]),
        (&["--since=2002-06-15", "--until=2003"], &["2003", "2002"]),
        (&["--until=2 years ago", "-n", "1"], &["2003"]),
        (&["--since=30d"], &["Today"]),
    ] {
        assert_eq!(
            sandbox.column(&[&["history", "query"], flags].concat(), "subject"),
            expected
        );
    }
    sandbox
        .run(&["history", "query", "-n", "2", "--limit=1"])
        .exits(0, "TRUNCATED")
        .exits(0, "capped at 2");
}

/// Logbook exits 1 here, where the other commands exit 2.
#[test]
fn a_malformed_command_line_exits_1() {
    let sandbox = Sandbox::with_git();
    for (line, words) in [
        ("history query --since=soon", "not a date"),
        ("history context --limit=1", "--limit"),
        ("history --revert", "--revert"),
        ("history query --file", "--file"),
        ("history doctor -n=1", "--max"),
    ] {
        sandbox.run(&split_words(line)).exits(1, words);
    }
}

/// `audit --json` prints one array, not a row to a line.
fn audit(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    serde_json::from_str(&sandbox.ok(&[&["history", "audit", "--json"], flags].concat())).unwrap()
}

#[test]
fn audit_dates_each_row_by_when_it_was_first_silenced() {
    let sandbox = Sandbox::with_history(
        r#"commit_in() { GIT_AUTHOR_DATE=$1-01-01T12:00 commit $1; }
        write a.py 'value = load()  # noqa' 'gone = 1  # noqa'
        write a.rs '#[ignore]' 'fn a() {}'
        write examples/e.py 'e  # noqa'
        commit_in 2001
        sed -i '/gone/d; s/value/result/' a.py
        append a.rs '#[ignore]' 'fn b() {}'
        commit_in 2002
        git mv a.py b.py
        commit_in 2003
        append b.py 'import late  # noqa' '"""' 'x  # noqa' '"""'
        commit_in 2004"#,
    );
    let rows: Vec<Value> = audit(&sandbox, &[])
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
    let expected = [
        json!(["a.rs", 1, "2001-01-01", true, 0]),
        json!(["b.py", 1, "2001-01-01", false, 0]),
        json!(["a.rs", 3, "2002-01-01", true, 0]),
        json!(["b.py", 2, "2004-01-01", false, 0]),
    ];
    assert_eq!(rows, expected);
    assert_eq!(audit(&sandbox, &["--file", "*.rs"]).len(), 2);
    assert_eq!(audit(&sandbox, &["--ref", "HEAD~3"]).len(), 4);
    sandbox
        .run(&["history", "audit", "--file=./bb.py"])
        .exits(1, "the nearest is b.py");
    assert_lacks(&sandbox.ok(&["history", "audit"]), "examples/");
}
