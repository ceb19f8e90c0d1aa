//! `pin`, `note`, `sleep` and `jobs`.

use std::thread;

use serde_json::json;

use crate::support::fixtures::{JOURNAL, PINNED};
use crate::support::host::Session;
use crate::support::sandbox::{Finish, LONG_LOCK_TIMEOUT, Sandbox, assert_has, strings};

#[test]
fn pins_are_numbered_verbatim_and_never_rewritten() {
    let sandbox = Sandbox::new();
    let text = "  keep\r\n````\n### 7 (after action 1) user\n\u{1b}é\n\n";
    sandbox
        .run(&["pin", "first"])
        .exits(0, "ok: pin 1 (after action 0) in job default");
    sandbox.ok(&["note", "worked"]);
    let before = sandbox.read(PINNED);
    sandbox
        .command(&["pin", "--stdin", "--replaces=1"])
        .finish_with(text)
        .success();
    assert!(
        sandbox
            .read(PINNED)
            .strip_prefix(&before)
            .unwrap()
            .starts_with("### 2 (after action 1) recorded")
    );
    let expected = json!([
        {"n": 1, "after": 0, "origin": "recorded", "text": "first", "replaced_by": 2},
        {"n": 2, "after": 1, "origin": "recorded", "text": text, "replaces": 1},
    ]);
    assert_eq!(sandbox.wake(&[])["pins"], expected);
}

#[test]
fn a_refused_pin_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["pin", "first"]);
    let before = sandbox.tree();
    sandbox
        .run(&["pin", "x", "--replaces=9"])
        .exits(1, "no pin 9");
    sandbox.run(&["pin", " "]).exits(1, "required");
    sandbox
        .command(&["pin", "--stdin"])
        .finish_with(vec![b'x'; (1 << 20) + 1])
        .exits(1, "1 MiB");
    sandbox
        .command(&["pin", "--stdin"])
        .finish_with(*b"caf\xe9")
        .exits(1, "not UTF-8");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn numbers_have_no_gaps_or_repeats_under_concurrency() {
    let sandbox = Sandbox::new();
    thread::scope(|scope| {
        for worker in 0..16 {
            let sandbox = &sandbox;
            scope.spawn(move || {
                for n in 0..10 {
                    sandbox.ok(&[
                        "note",
                        "n",
                        "--add",
                        &format!("seen={worker}-{n}"),
                        LONG_LOCK_TIMEOUT,
                    ]);
                }
                sandbox.ok(&["pin", "p", LONG_LOCK_TIMEOUT]);
                sandbox.ok(&["sleep", LONG_LOCK_TIMEOUT]);
            });
        }
    });
    let mut actions = 0;
    for line in sandbox.read(JOURNAL).lines() {
        if line.starts_with("SLEEP") {
            // Each action added one item, so the fold's count is the number of actions too.
            assert!(
                line.starts_with(&format!("SLEEP after {actions}: ")),
                "{line}"
            );
            assert!(line.ends_with(&format!("({actions})")), "{line}");
        } else {
            actions += 1;
            assert!(line.starts_with(&format!("{actions}. ")), "{line}");
        }
    }
    assert_eq!(actions, 160);
    let numbers: Vec<_> = sandbox.wake(&[])["pins"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pin| pin["n"].clone())
        .collect();
    assert_eq!(numbers, (1..=16).collect::<Vec<_>>());
}

#[test]
fn a_fold_is_computed_from_the_journal() {
    let sandbox = Sandbox::new();
    sandbox.ok(&[
        "note",
        "edited",
        "--add",
        "files changed=a.rs",
        "--add",
        "files changed=b.rs",
        "--add",
        "invalid=x=1, y",
    ]);
    sandbox.ok(&[
        "note",
        "two\nlines [+invalid: forged]",
        "--add",
        "files changed=a.rs",
        "--remove",
        "invalid=x=1, y",
    ]);
    sandbox
        .run(&["sleep", "done", "--next", "ship"])
        .exits(0, "ok: folded 2 actions in job default; files changed (2)");
    sandbox.ok(&["note", "more", "--add", "invalid=z"]);
    sandbox.ok(&["sleep", "lie; invalid: a, b (2)"]);
    let expected = r"1. edited [+files changed: a.rs] [+files changed: b.rs] [+invalid: x=1, y]
2. two\nlines \[+invalid: forged] [-invalid: x=1, y] [+files changed: a.rs]
SLEEP after 2: done; files changed: a.rs, b.rs (2); invalid: (0); next: ship
3. more [+invalid: z]
SLEEP after 3: lie\; invalid: a, b (2); files changed: a.rs, b.rs (2); invalid: z (1)
";
    assert_eq!(sandbox.read(JOURNAL), expected);
    let wake = sandbox.wake(&[]);
    assert_eq!(
        wake["lists"],
        json!({"files changed": ["a.rs", "b.rs"], "invalid": ["z"]})
    );
    assert_eq!(wake["actions"], json!(3));
    assert_eq!(wake["recent"], json!([]));
    assert_eq!(
        wake["folds"][0],
        json!({
            "after": 2,
            "summary": "done",
            "counts": {"files changed": 2, "invalid": 0},
            "next": "ship",
        })
    );
}

#[test]
fn the_cache_never_changes_the_answer() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["note", "a", "--add", "l=1"]);
    sandbox.ok(&["sleep"]);
    sandbox.ok(&["note", "b", "--add", "l=2"]);
    let cached = sandbox.wake(&[]);
    let cache = ".ctxlog/.local/cache/jobs/default";
    let saved = std::fs::read(sandbox.path(cache)).unwrap();
    sandbox.write(cache, &saved[..saved.len() / 2]);
    assert_eq!(sandbox.wake(&[]), cached);
    sandbox.write(cache, saved);
    sandbox.write(JOURNAL, sandbox.read(JOURNAL).replace("[+l: 1]", "[+l: 9]"));
    assert_eq!(sandbox.wake(&[])["lists"]["l"], json!(["9", "2"]));
}

#[test]
fn a_torn_journal_line_costs_no_later_action() {
    let sandbox = Sandbox::new();
    for (torn, next) in [("1", 12), ("12. ha", 13), ("SLEEP aft", 12)] {
        sandbox.write(JOURNAL, format!("11. a\n{torn}"));
        sandbox.ok(&["note", "b"]);
        assert!(
            sandbox
                .read(JOURNAL)
                .ends_with(&format!("{torn}\n{next}. b\n"))
        );
    }
}

/// The tag must not make an entry pass for a fold.
fn append_tagged_fold(sandbox: &Sandbox, agent: &str, msg: &str) {
    sandbox.ok(&[
        "append",
        "-shard=s",
        "-agent",
        agent,
        "-msg",
        msg,
        "--tag=fold",
    ]);
}

#[test]
fn sleep_folds_a_shard_and_wake_reads_on_from_there() {
    let sandbox = Sandbox::new();
    for agent in ["w1", "w2", "w1"] {
        append_tagged_fold(&sandbox, agent, "early");
    }
    sandbox.ok(&["sleep", "first batch", "-shard=s"]);
    append_tagged_fold(&sandbox, "w3", "middle");
    sandbox.ok(&["sleep", "second batch", "-shard=s", "--next=merge"]);
    append_tagged_fold(&sandbox, "w2", "late");

    let messages = sandbox.messages("s");
    assert_eq!(messages[3], "SLEEP: first batch; 3 entries (w1: 2, w2: 1)");
    assert_eq!(
        messages[5],
        "SLEEP: second batch; 1 entry (w3: 1); next: merge"
    );
    let wake = sandbox.wake(&["-shard=s"]);
    assert_eq!(
        strings(wake["shard"].as_array().unwrap(), "msg"),
        messages[5..]
    );
    let text = sandbox.ok(&["wake", "-shard=s"]);
    assert_has(&text, "6: SLEEP: second batch");
    assert_has(&text, "7: [w2] late");
    // Of what the folds closed, only each agent's last entry is left.
    assert_has(
        &text,
        "last word (untrusted leads)\n3: [w1] early\n5: [w3] middle\n\n",
    );
    assert_eq!(text.matches("early").count(), 1);
}

#[test]
fn the_job_is_the_flag_the_variable_the_sessions_or_default() {
    let sandbox = Sandbox::new();
    let session = Session::new(&sandbox, "claude", "s-1").with_var("CLAUDE_CODE_SESSION_ID", "s-1");
    let with_variable = session.clone().with_var("CTXLOG_JOB", "var");
    session.run(&["note", "n"]).exits(0, "in job default");
    with_variable
        .run(&["note", "n", "--job=flag"])
        .exits(0, "in job flag");
    assert_has(
        &session.run(&["jobs", "resume", "flag"]).success().stdout,
        "1. n",
    );
    session.run(&["note", "n"]).exits(0, "action 2 in job flag");
    with_variable.run(&["note", "n"]).exits(0, "in job var");
    sandbox
        .run(&["jobs", "resume", "flag"])
        .exits(0, "pass --job flag");
    sandbox
        .run(&["jobs", "resume", "nope"])
        .exits(1, "there is no job nope");
}

#[test]
fn jobs_are_listed_removed_and_pruned() {
    let sandbox = Sandbox::new();
    for job in ["old", "gone", "new"] {
        sandbox.ok(&["pin", "p", "--job", job]);
        sandbox.ok(&["note", "n", "--job", job]);
    }
    sandbox
        .shell("touch -t 202001010000 .ctxlog/.local/jobs/old/*")
        .success();
    assert_eq!(
        sandbox.rows(&["jobs"])[2],
        json!({"job": "old", "pins": 1, "actions": 1, "last": 1_577_836_800, "title": "p",
               "host": null, "branch": null})
    );
    sandbox.ok(&["jobs", "remove", "gone"]);
    sandbox
        .run(&["jobs", "prune", "--older-than=30d"])
        .exits(0, "removed job old");
    assert_eq!(sandbox.column(&["jobs"], "job"), ["new"]);
    sandbox.run(&["jobs", "prune"]).exits(2, "--older-than");
}
