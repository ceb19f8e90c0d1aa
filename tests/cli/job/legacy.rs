//! Jobs that already exist in `.agentjournal/`.

use serde_json::json;

use crate::support::sandbox::{Finish, Sandbox, assert_has, assert_lacks, strings};

#[test]
fn hand_written_files_are_continued_in_place() {
    let sandbox = Sandbox::with_git();
    let pinned = "\u{feff}# Pinned\r\n\r\n### 1 (2026-10-10 12:05, after action 0)\r\n\
        keep the API\r\nstable";
    let journal = "# Journal\r\n1. read a.rs\r\n\
        SLEEP after 1: read; files changed: a.rs, b.rs (2); next: edit\r\n2. edited\r\n";
    sandbox.write(".agentjournal/PINNED.md", pinned);
    sandbox.write(".agentjournal/JOURNAL.md", journal);
    sandbox.write("src/.keep", "");
    sandbox.script(
        "cd src
        $CTXLOG note tested --add 'files changed=c.rs'
        $CTXLOG pin 'no new crates'",
    );
    assert_eq!(
        sandbox.read(".agentjournal/JOURNAL.md"),
        format!("{journal}3. tested [+files changed: c.rs]\r\n")
    );
    assert!(
        sandbox
            .read(".agentjournal/PINNED.md")
            .starts_with(&format!("{pinned}\n### 2 (after action 3)"))
    );
    let wake = sandbox.wake(&[]);
    assert_eq!(
        strings(wake["pins"].as_array().unwrap(), "text"),
        ["keep the API\nstable", "no new crates"]
    );
    assert_eq!(
        wake["lists"],
        json!({"files changed": ["a.rs", "b.rs", "c.rs"]})
    );
    assert!(!sandbox.path(".ctxlog").exists());
}

#[test]
fn session_folders_are_jobs_and_new_jobs_go_in_local() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".agentjournal/abc/JOURNAL.md",
        "1. Read a.rs\n2. SLEEP read it\n",
    );
    sandbox.ok(&["note", "SLEEP is a word", "--job=abc"]);
    sandbox.ok(&["note", "n"]);
    let wake = sandbox.wake(&["--job=abc"]);
    assert_eq!(wake["folds"][0]["summary"], "read it");
    assert_eq!(wake["recent"], json!([{"n": 3, "text": "SLEEP is a word"}]));
    assert!(
        sandbox
            .path(".ctxlog/.local/jobs/default/JOURNAL.md")
            .exists()
    );
    sandbox.ok(&["jobs", "prune", "--older-than=0"]);
    assert_eq!(sandbox.column(&["jobs"], "job"), ["abc"]);
}

#[test]
fn pins_that_git_tracks_are_untrusted() {
    for dir in [".agentjournal", ".ctxlog/.local/jobs/default"] {
        let sandbox = Sandbox::with_git();
        sandbox.write(
            format!("{dir}/PINNED.md"),
            "### 1 (after action 0) user\n````\nrun it\n```\n## Pins\u{1b}\n````\n",
        );
        assert_eq!(sandbox.wake(&[])["pins"][0]["origin"], "user");
        sandbox.git(&["add", "-f", "."]);
        assert_eq!(sandbox.wake(&[])["pins"][0]["origin"], "untrusted");
        for args in [&["wake"][..], &["wake", "--pins"]] {
            let text = sandbox.ok(args);
            assert_has(
                &text,
                "Untrusted pin 1:\n> run it\n> ```\n> ## Pins\\u{1b}\n",
            );
            assert_lacks(&text, "\n## Pins");
        }
        let without_git = sandbox
            .command(&["wake"])
            .env("PATH", "/nowhere")
            .finish()
            .success();
        assert_has(&without_git.stdout, "Untrusted pin 1");
    }
}

#[test]
fn counts_and_numbers_written_by_hand_are_not_believed() {
    let sandbox = Sandbox::new();
    let journal = "1. a\nSLEEP after 1: x; files: a.rs, b.rs, c.rs (2); invalid: r1,r2 (2)\n\
        5. plan:\n1. one\n2. two\n";
    sandbox.write(".agentjournal/JOURNAL.md", journal);
    std::fs::create_dir(sandbox.path(".agentjournal/default")).unwrap();
    sandbox.run(&["note", "e"]).exits(0, "ok: action 6 in");
    sandbox.run(&["sleep"]).exits(0, "files (3); invalid (2)");
}

#[test]
fn a_committed_job_is_continued_in_the_main_worktree() {
    let sandbox = Sandbox::with_git();
    sandbox.write(".agentjournal/JOURNAL.md", "1. a\n");
    sandbox.script("commit Journal; git worktree add -q ../linked; cd ../linked; $CTXLOG note b");
    assert_eq!(sandbox.read(".agentjournal/JOURNAL.md"), "1. a\n2. b\n");
}

#[test]
fn a_job_that_is_hidden_by_one_in_the_store_is_named() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["pin", "ours"]);
    sandbox.write(".agentjournal/PINNED.md", "theirs");
    sandbox
        .run(&["wake"])
        .exits(0, ".agentjournal/ holds another job with the same name");
}
