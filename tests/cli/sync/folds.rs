//! A fold hides only what it counted, however other entries come to stand above it.

use serde_json::json;

use crate::support::clones::{Hub, sync_all};
use crate::support::sandbox::{Sandbox, assert_has, shard_line, strings};

/// The messages that `wake -shard=s` shows.
fn woken(clone: &Sandbox) -> Vec<String> {
    let wake = clone.wake(&["-shard=s"]);
    strings(wake["shard"].as_array().unwrap(), "msg")
}

fn sleep(clone: &Sandbox, summary: &str) {
    clone.ok(&["sleep", summary, "-shard=s"]);
}

#[test]
fn an_entry_that_a_fold_never_saw_is_shown_until_another_counts_it() {
    let hub = Hub::new();
    let [a, b, late] = hub.clones();
    a.append("s", "counted");
    b.append("s", "unseen");
    b.sync(&[]);
    sleep(&a, "first");
    sync_all(&[&a, &b, &late]);
    for clone in [&a, &b, &late] {
        assert_eq!(
            woken(clone),
            ["SLEEP: first; 1 entry (no agent: 1)", "unseen"]
        );
    }
    let text = b.ok(&["wake", "-shard=s"]);
    assert_has(&text, "1 entry since its fold");
    assert_has(&text, "1: unseen");

    sleep(&b, "second");
    sync_all(&[&b, &a, &late]);
    for clone in [&a, &b, &late] {
        assert_eq!(woken(clone), ["SLEEP: second; 1 entry (no agent: 1)"]);
    }
}

#[test]
fn of_two_folds_at_once_neither_hides_the_other() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    for (clone, name) in [(&a, "a"), (&b, "b")] {
        clone.append("s", name);
        sleep(clone, name);
    }
    sync_all(&[&a, &b]);
    let folds = ["b", "a"].map(|name| format!("SLEEP: {name}; 1 entry (no agent: 1)"));
    assert_eq!(woken(&a), folds);
    sleep(&a, "both");
    sync_all(&[&a, &b]);
    assert_eq!(woken(&b), ["SLEEP: both; 0 entries"]);
}

#[test]
fn a_git_merge_hides_nothing() {
    let sandbox = Sandbox::with_history(
        "write .gitattributes '*.jsonl merge=union'
         $CTXLOG append -shard=s -msg=counted; commit Start
         checkout -b topic; $CTXLOG sleep folded -shard=s; commit Fold
         checkout main; $CTXLOG append -shard=s -msg=unseen; commit More
         git merge -q --no-edit topic",
    );
    assert_eq!(woken(&sandbox)[1..], ["unseen"]);
}

#[test]
fn entries_are_found_far_above_a_large_fold_with_and_without_the_cache() {
    let sandbox = Sandbox::new();
    let lines: String = (0..8000).map(|n| shard_line(&format!("old {n}"))).collect();
    sandbox.write(".ctxlog/s.jsonl", lines);
    sleep(&sandbox, "large");
    let cache = sandbox.path(".ctxlog/.local/cache/folds");
    assert_eq!(woken(&sandbox).len(), 1);
    assert!(!cache.exists());
    assert_eq!(sandbox.wake(&["-shard=s"])["shard"][0]["line"], 8001);

    let folded = sandbox.read(".ctxlog/s.jsonl");
    sandbox.write(".ctxlog/s.jsonl", shard_line("unseen") + &folded);
    for _ in 0..2 {
        assert_eq!(woken(&sandbox)[1..], ["unseen"]);
        assert!(cache.exists());
        assert_eq!(sandbox.wake(&["-shard=s"])["shard"][0]["line"], 8002);
    }
    sandbox.ok(&["delete", "-shard=s", "-line=1"]);
    sandbox.ok(&["delete", "-shard=s", "-line=1"]);
    assert_eq!(woken(&sandbox).len(), 1);
}

#[test]
fn a_fold_of_the_first_release_hides_only_the_agents_that_it_names() {
    let sandbox = Sandbox::new();
    let counts = json!({"job": "default", "entries": 1, "agents": {"w1": 1}});
    let lines = [
        json!({"ts": 5, "agent": "w2", "msg": "unseen"}),
        json!({"ts": 5, "agent": "w1", "msg": "counted"}),
        json!({"ts": 5, "msg": "SLEEP", "tags": ["fold"], "fold": counts}),
    ];
    sandbox.write(
        ".ctxlog/s.jsonl",
        lines.map(|line| format!("{line}\r\n")).concat(),
    );
    assert_eq!(woken(&sandbox), ["SLEEP", "unseen"]);
}
