//! Activities, notables and notes between clones.

use serde_json::json;

use crate::support::clones::{Hub, sync_all};
use crate::support::fixtures::TOKEN;
use crate::support::host::Session;
use crate::support::sandbox::{assert_has, assert_lacks, eventually};
use crate::support::transcript::{Transcript, commit_at};

#[test]
fn another_clones_activity_warns_here_until_it_ends() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    a.script(
        "checkout -b topic; $CTXLOG activity start 'Rework tokens' --path src/auth.rs --agent ada",
    );
    sync_all(&[&a, &b]);
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": "src/auth.rs"}});
    let hook = Session::new(&b, "claude", "s").send("PreToolUse", edit);
    for output in [
        b.ok(&["activity", "check", "src/auth.rs"]),
        b.ok(&["brief", "src/auth.rs"]),
        hook,
    ] {
        for words in ["ada", "topic", "from Test's clone ", "as of "] {
            assert_has(&output, words);
        }
    }
    assert_has(
        b.rows(&["activity", "list"])[0]["origin"].as_str().unwrap(),
        "Test's clone",
    );

    // The same branch here is another activity, and ending it leaves theirs.
    let output = b.script(
        "checkout -b topic; $CTXLOG activity start Mine --path src/auth.rs --json
         $CTXLOG activity done",
    );
    assert_has(&output, "high");
    a.ok(&["activity", "update", "--path=src/login.rs"]);
    sync_all(&[&b, &a]);
    assert_eq!(
        b.rows(&["activity", "list"])[0]["paths"],
        json!(["src/auth.rs", "src/login.rs"])
    );
    a.script("$CTXLOG activity done; $CTXLOG activity list");
    sync_all(&[&a, &b]);
    assert_eq!(b.ok(&["activity", "list"]), "");
    assert_eq!(a.ok(&["activity", "list"]), "");
}

#[test]
fn what_expired_does_not_come_back() {
    let hub = Hub::new();
    let [a, b, late] = hub.clones();
    a.ok(&["activity", "start", "Brief", "--ttl=3s"]);
    sync_all(&[&a, &b]);
    eventually(|| a.ok(&["activity", "list"]).is_empty());
    sync_all(&[&b, &a, &late]);
    for clone in [&a, &b, &late] {
        assert_eq!(clone.ok(&["activity", "list"]), "");
    }
}

#[test]
fn anyone_resolves_a_notable() {
    let hub = Hub::new();
    let [a, b, late] = hub.clones();
    let ids = a.column(&["notable", "add", "The build is flaky"], "id");
    sync_all(&[&a, &b]);
    b.ok(&["notable", "resolve", &ids[0]]);
    sync_all(&[&b, &a, &late]);
    for clone in [&a, &b, &late] {
        assert_eq!(clone.ok(&["notable", "list"]), "");
    }
    assert_has(&hub.all_sent(), "flaky");
}

#[test]
fn unpushed_work_notes_and_secrets_go_only_when_asked() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    a.script("checkout -b quiet");
    Transcript::new(&a, "t", 0)
        .prompt("Add it")
        .edit("src/a.rs")
        .save();
    commit_at(&a, "src/a.rs", "Add the widget", 100);
    a.ok(&["learn"]);
    Session::new(&a, "claude", "s").tool("Edit", json!({"file_path": "src/a.rs"}));
    let id = a
        .column(&["notable", "add", &format!("Use {TOKEN}")], "id")
        .remove(0);
    a.append("s", "one");
    assert_has(&a.sync(&[]).stderr, &format!("held back notable {id}"));
    for words in ["quiet", "widget", TOKEN] {
        assert_lacks(&hub.all_sent(), words);
    }

    a.sync(&["--share=notes,unpushed"]);
    b.sync(&[]);
    assert_eq!(b.column(&["activity", "list"], "branch"), ["quiet"]);
    assert_eq!(b.column(&["knowledge"], "subject"), ["Add the widget"]);
    assert_lacks(&hub.all_sent(), a.root.to_str().unwrap());
    assert_has(&a.sync(&[]).stderr, "sent nothing");
}
