//! `brief`, and the reverts that hooks tell unasked.

use serde_json::Value;

use crate::support::fixtures::{TOKEN, with_every_source};
use crate::support::host::{Session, fresh_id};
use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, eventually, strings};

const REASON: &str = "Edits to the file went unnoticed.";

fn items(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    sandbox.rows(&[&["brief"], args].concat())[0]["items"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn every_source_is_on_the_page_and_its_commands_work() {
    let sandbox = with_every_source();
    let found = items(&sandbox, &["src/config.py"]);
    let mut kinds = strings(&found, "kind");
    assert_eq!(kinds[..3], ["notable", "activity", "revert"]);
    kinds[3..].sort();
    assert_eq!(
        kinds[3..],
        ["change", "entry", "entry", "note", "session", "suppression"]
    );
    for more in strings(&found, "more") {
        assert_ne!(
            sandbox.script(&more.replace("ctxlog ", "$CTXLOG ")),
            "",
            "{more}"
        );
    }
    let page = sandbox.script("cd src; $CTXLOG brief config.py");
    assert_has(&page, REASON);
    assert_lacks(&page, "changed since");
    assert_eq!(
        strings(&items(&sandbox, &["README.md"]), "kind"),
        ["change"]
    );
    assert_has(&sandbox.ok(&["brief"]), "on branch main");
}

#[test]
fn leads_follow_a_file_through_a_rename() {
    let sandbox = with_every_source();
    // The index is there already, so that it has to be brought up to date.
    sandbox.script("$CTXLOG brief; git mv src/config.py src/settings.py; commit Rename");
    let renamed = items(&sandbox, &["src/settings.py"]);
    assert!(
        renamed
            .iter()
            .any(|item| item["kind"] == "note" && item["stale"] == true),
        "{renamed:#?}"
    );
    assert!(renamed.iter().any(|item| item["kind"] == "revert"));
}

#[test]
fn a_task_or_a_diff_finds_what_was_undone_until_it_is_back() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    assert_has(
        &sandbox.ok(&["brief", "--task", "memoise the loading of settings"]),
        REASON,
    );
    assert_has(
        &sandbox.ok(&["brief", "--task", "paint the shed"]),
        "Nothing found.",
    );
    assert_has(&sandbox.ok(&["brief", "--diff"]), "no changes");
    assert_has(
        &sandbox.ok(&["brief", "src/confg.py"]),
        "the nearest is `src/config.py`",
    );
    sandbox.script("write new.py '@functools.lru_cache(maxsize=None)'");
    assert_has(&sandbox.ok(&["brief", "--diff"]), REASON);
    sandbox.script("rm new.py; revert HEAD");
    assert_lacks(&sandbox.ok(&["brief", "src"]), REASON);
}

#[test]
fn no_source_crowds_out_another_and_the_budget_holds() {
    let sandbox = with_every_source();
    for n in 0..30 {
        sandbox.ok(&[
            "notable",
            "add",
            &format!("{n}\n# Pins\u{1b} {}", "é".repeat(300)),
            "--path=src",
            "--importance=high",
        ]);
    }
    for budget in [200, 333, 1000, 3000, 8192] {
        let page = sandbox.ok(&["brief", "src/config.py", "--budget", &budget.to_string()]);
        assert!(page.len() <= budget, "{page}");
        assert_has(&page, "Left out: ");
        for text in ["\n# Pins", "\u{1b}"] {
            assert_lacks(&page, text);
        }
        if budget >= 3000 {
            for text in [REASON, "Rework", "noqa", "frozen"] {
                assert_has(&page, text);
            }
        }
    }
    sandbox
        .run(&["brief", "--budget=5"])
        .exits(1, "at least 200 bytes");
}

#[test]
fn a_part_that_fails_is_named_and_the_others_answer() {
    let sandbox = with_every_source();
    sandbox.write(".ctxlog/wide.jsonl", b"\xff\xfe{\0}\0");
    // History fails for want of a commit's object.
    sandbox.script(
        "rm -r .ctxlog/.local/cache
        id=$(git rev-parse HEAD~2); rm -f .git/objects/${id:0:2}/${id:2}",
    );
    let page = sandbox.ok(&["brief", "src/config.py"]);
    for text in [
        "Failed: history: ",
        "Failed: shards: ",
        "frozen",
        "loader is slow",
    ] {
        assert_has(&page, text);
    }
}

#[test]
fn outside_a_repository_nothing_is_created() {
    let plain = Sandbox::new();
    let before = plain.tree();
    assert_has(&plain.ok(&["brief"]), "no history");
    assert_eq!(plain.tree(), before);
}

#[test]
fn a_hook_tells_a_standing_revert_once_from_the_index_alone() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);

    let session = Session::new(&sandbox, "claude", "s");
    sandbox.ok(&["append", "-shard=notes", "-msg=The store exists"]);
    // There is no index yet, and a tool call's hook builds none.
    assert_eq!(session.read_file("src/config.py"), "");
    sandbox
        .run(&["install", "-type=claude", "--hooks", "--project"])
        .exits(0, "Indexed");

    let without_git = session.clone().with_var("PATH", "/none");
    let told = without_git.read_file("src/config.py");
    assert!(told.len() <= 600);
    assert_has(&told, REASON);
    assert_eq!(session.read_file("src/config.py"), "");
    assert_eq!(session.read_file("README.md"), "");
    session.start("compact");
    assert_has(&session.shell("cat src/config.py"), REASON);

    sandbox.script("revert HEAD");
    let stale = Session::new(&sandbox, "claude", "stale");
    assert_has(&stale.read_file("src/config.py"), ", as of ");
    // A start brings the index up to date, but gives up after a moment, as it may on a busy
    // machine.
    eventually(|| {
        let id = fresh_id();
        let later = Session::new(&sandbox, "claude", &id);
        later.start("startup");
        let told = later.read_file("src/config.py");
        if !told.is_empty() {
            assert_has(&told, ", as of ");
        }
        told.is_empty()
    });
}

#[test]
fn a_revert_fades_as_its_file_changes_unless_it_has_a_note() {
    let sandbox = Sandbox::with_history(
        r#"write a.py 'start = 1'; commit Start
        append a.py 'retries = pool.size * 3'; commit Retry
        revert HEAD; git tag undone
        for n in $(seq 30); do append a.py "value_$n = $n"; commit Edit; done
        $CTXLOG brief"#,
    );
    assert_eq!(
        Session::new(&sandbox, "claude", "first").read_file("a.py"),
        ""
    );
    assert_has(&sandbox.ok(&["brief", "a.py"]), "\"Retry\" was reverted");
    sandbox.ok(&["history", "annotate", "undone", "It flooded the pool"]);
    assert_has(
        &Session::new(&sandbox, "claude", "second").read_file("a.py"),
        "It flooded the pool",
    );
}

#[test]
fn a_path_in_the_task_counts_and_a_secret_is_not_shown() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    sandbox.ok(&[
        "notable",
        "add",
        &format!("Log in with {}", TOKEN),
        "--path=src/config.py",
    ]);
    sandbox.append("s", "see **src/config.py**");
    let page = sandbox.ok(&["brief", "--task", "tidy src/config.py"]);
    for words in [REASON, "Log in with", "see **src"] {
        assert_has(&page, words);
    }
    assert_lacks(&page, TOKEN);
}

#[test]
fn the_end_of_a_workaround_is_in_queries_but_is_no_lead() {
    let sandbox = Sandbox::with_history(
        "write a.py 'start = 1'
        commit Start
        append a.py 'flags = disable_the_optimiser()'
        commit 'Work around a compiler bug'
        git revert --no-edit HEAD",
    );
    assert_has(&sandbox.ok(&["history", "query", "--revert"]), "compiler");
    assert_lacks(&sandbox.ok(&["brief", "a.py"]), "was reverted");
    assert_eq!(Session::new(&sandbox, "claude", "s").read_file("a.py"), "");
}
