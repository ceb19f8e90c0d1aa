//! A store of each format version opens, whole. Never edit a fixture: a new version gets a new one.

use serde_json::json;

use crate::support::clones::{Hub, sync_all};
use crate::support::fixtures::{FIXTURES, USER_SETTINGS};
use crate::support::host::{Session, wake_texts};
use crate::support::sandbox::{Sandbox, assert_has, strings};
use crate::support::transcript::{Transcript, commit_at};

/// Gives the sandbox the store of that version.
///
/// The fixture's `local` folder is the store's `.local`, which would ignore itself in git.
fn with_store(sandbox: Sandbox, version: u32) -> Sandbox {
    sandbox.script(&format!(
        "cp -R '{FIXTURES}/store-v{version}' .ctxlog; mv .ctxlog/local .ctxlog/.local"
    ));
    sandbox
}

#[test]
fn version_1_of_the_shards() {
    let sandbox = with_store(Sandbox::new(), 1);
    sandbox.ok(&["doctor"]);
    assert_eq!(
        sandbox.column(&["shards"], "shard"),
        ["auth", "shared", "tasks/123"]
    );
    assert_eq!(sandbox.messages("auth"), ["tokens <expire>\nafter an hour"]);
    assert_eq!(
        sandbox.rows(&["read", "-shard=auth", "--tag=decision"])[0]["files"],
        json!(["src/auth.rs"])
    );
}

#[test]
fn version_1_of_a_job() {
    let sandbox = with_store(Sandbox::new(), 1);
    let wake = sandbox.wake(&["-shard=tasks/123"]);
    assert_eq!(
        strings(wake["pins"].as_array().unwrap(), "text"),
        ["use spaces", "use tabs, even in ```code```\n"]
    );
    assert_eq!(wake["pins"][0]["replaced_by"], 2);
    assert_eq!(
        wake["lists"],
        json!({"files changed": ["a.rs", "b, c.rs"], "invalid": []})
    );
    assert_eq!(wake["folds"][0]["next"], "add logout");
    assert_eq!(wake["recent"], json!([{"n": 3, "text": "ran\nthe tests"}]));
    assert_eq!(
        strings(wake["shard"].as_array().unwrap(), "agent"),
        ["", "w2"]
    );
}

#[test]
fn version_1_of_what_hooks_keep() {
    let sandbox = with_store(Sandbox::new(), 1);
    let session = Session::new(&sandbox, "claude", "s1");
    let woken = session.shell("ls");
    for words in ["job hooked", "typed while the lock was busy", "explorer a1"] {
        assert_has(&woken, words);
    }
    assert_eq!(
        wake_texts(&sandbox.wake(&["--job=hooked"]), "recent"),
        ["Read a.rs", "Bash make", "Bash ls"]
    );
}

#[test]
fn version_1_of_the_worklog() {
    let sandbox = with_store(Sandbox::with_git(), 1);
    let activity = sandbox.rows(&["activity", "list"]).remove(0);
    assert_eq!(activity["title"], "Rework login");
    assert_eq!(activity["branch"], "login");
    assert_eq!(activity["risk"], "high");
    assert_eq!(activity["status"], "planned");
    assert_eq!(activity["paths"], json!(["src/auth", "tests/auth_*"]));
    assert_has(
        &sandbox.ok(&["activity", "check", "db/a.sql"]),
        "The schema is frozen",
    );
}

#[test]
fn version_1_of_the_notes() {
    let sandbox = with_store(Sandbox::with_git(), 1);
    let note = sandbox.rows(&["knowledge"]).remove(0);
    assert_eq!(note["subject"], "Add a");
    assert_eq!(note["sessions"][0]["id"], "s1");
    assert_has(note["body"].as_str().unwrap(), "Please add a");
}

#[test]
fn version_1_keeps_its_pages_and_its_number_beside_a_new_note() {
    let sandbox = with_store(Sandbox::with_git(), 1);
    Transcript::new(&sandbox, "s2", 0)
        .prompt("Please add b")
        .edit("b")
        .save();
    sandbox.write(".git/info/exclude", ".ctxlog");
    commit_at(&sandbox, "b", "Add b", 100);
    sandbox.ok(&["learn"]);

    let changelog = sandbox.read(".ctxlog/.local/knowledge/CHANGELOG.md");
    assert_has(&changelog, "`Add a` ([note](2026-12/25/add-a.md))");
    assert_has(&changelog, "Add b");
    for file in ["knowledge/2026-12/25/add-a.md", "format"] {
        let stored = sandbox.read(format!("{FIXTURES}/store-v1/local/{file}"));
        assert_eq!(sandbox.read(format!(".ctxlog/.local/{file}")), stored);
    }
}

#[test]
fn version_1_of_the_settings() {
    let sandbox = with_store(Sandbox::with_git(), 1);
    let settings = sandbox.read(format!("{FIXTURES}/config-v1.toml"));
    sandbox.write(USER_SETTINGS, &settings);
    let status = sandbox.rows(&["learn", "status"]).remove(0);
    assert_eq!(status["provider"], "ollama");
    assert_eq!(status["maxSessions"], 3);
    assert_eq!(status["watched"], json!(["/project"]));
    sandbox.ok(&["doctor"]);

    // The commit up to which it had learnt is not in this repository, so this one's own is new.
    sandbox.write(
        USER_SETTINGS,
        settings.replace("/project", sandbox.project.to_str().unwrap()),
    );
    sandbox.run(&["learn", "--watched"]).exits(0, "it is empty");
}

#[test]
fn version_1_of_the_ref_and_of_what_is_unsent() {
    let hub = Hub::new();
    hub.bare.script(&format!(
        "git fast-import --quiet < '{FIXTURES}/ref-v1.txt'"
    ));
    let [old, new] = hub.clones();
    new.sync(&["--share=notes"]);
    assert_eq!(new.messages("shared"), ["kept", "updated", "deleted since"]);
    assert_has(&new.ok(&["activity", "list"]), "Rework login");
    assert_has(&new.ok(&["knowledge"]), "Please add a");

    let old = with_store(old, 1);
    sync_all(&[&old, &new]);
    for clone in [&old, &new] {
        assert_eq!(clone.messages("shared"), ["kept", "updated", "unsent"]);
        assert_eq!(clone.messages("auth").len(), 1);
    }
}
