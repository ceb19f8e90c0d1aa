//! What a wake-up says of the work in a shard, and the small things that a fan-out trips over.

use serde_json::json;

use crate::support::host::Session;
use crate::support::sandbox::{
    Sandbox, assert_has, assert_lacks, shard_line, split_words, strings,
};

/// The shard `q`, with tasks of each status and a few entries that matter among 2,000.
fn with_busy_shard() -> Sandbox {
    let sandbox = Sandbox::with_git();
    let ids = sandbox.add_tasks("item01 item02 item03 item04");
    sandbox.script(&format!(
        "$CTXLOG append -shard=q -agent=w1 --tag decision -msg='Keep the old API'
        $CTXLOG append -shard=q -agent=w2 --tag blocker -msg='Staging is down'
        $CTXLOG task done -shard=q {} -agent=w3 -msg='12 rows'
        $CTXLOG task fail -shard=q {} -agent=w4 -msg='no such table'
        $CTXLOG task claim -shard=q -agent=w3
        $CTXLOG append -shard=q -agent=w1 -msg='halfway there'",
        ids[0], ids[1]
    ));
    let shard = sandbox.read(".ctxlog/q.jsonl") + &shard_line("routine step").repeat(2000);
    sandbox.write(".ctxlog/q.jsonl", shard);
    sandbox
}

#[track_caller]
fn assert_has_the_state(wake_up: &str) {
    for fact in [
        "1 done, 1 failed, 1 claimed (item03 by w3",
        "item02 (by w4: no such table)",
        "- open ",
        "5: [w1] Keep the old API",
        "6: [w2] Staging is down",
        "[w1] halfway there",
        "(item01): 12 rows",
    ] {
        assert_has(wake_up, fact);
    }
}

#[test]
fn the_state_of_the_work_outlasts_a_fold_and_a_flood() {
    let sandbox = with_busy_shard();
    let before_fold = sandbox.ok(&["wake", "-shard=q", "--budget=2500"]);
    assert!(before_fold.len() <= 2500);
    assert_has_the_state(&before_fold);

    sandbox.ok(&["sleep", "-shard=q"]);
    let wake_up = sandbox.ok(&["wake", "-shard=q"]);
    assert_has_the_state(&wake_up);
    assert_lacks(&wake_up, "routine step");
    assert_eq!(wake_up.matches("Staging is down").count(), 1);

    let state = &sandbox.wake(&["-shard=q"])["shards"][0];
    assert_eq!(state["tasks"]["failed"], 1);
    assert_eq!(state["decisions"][0]["msg"], "Keep the old API");
    assert_eq!(
        strings(state["last_words"].as_array().unwrap(), "agent"),
        ["w2", "w3", "w4", "w1"]
    );
}

#[test]
fn a_session_wakes_to_the_shards_that_it_has_used_and_to_no_others() {
    let sandbox = with_busy_shard();
    sandbox.ok(&split_words(
        "append -shard=other --tag decision -msg=Unrelated",
    ));
    let claude = Session::new(&sandbox, "claude", "one").with_var("CLAUDE_CODE_SESSION_ID", "one");
    claude.prompt("Port the items");
    assert_lacks(&claude.start("compact"), "Shard");
    claude.run(&["task", "list", "-shard=q"]).success();
    let wake_up = claude.start("compact");
    assert_has_the_state(&wake_up);
    assert_lacks(&wake_up, "Unrelated");

    // This host gives its shell no session id, so the hook goes by the command's words.
    let gemini = Session::new(&sandbox, "gemini", "two");
    let call = json!({"tool_name": "run_shell_command", "tool_input": {"command": "ctxlog read -shard=q"}});
    gemini.send("AfterTool", call);
    assert_has_the_state(&sandbox.ok(&["wake", "--job=two"]));
}

#[test]
fn each_worker_of_a_branch_keeps_the_title_that_it_gave() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&split_words(
        "activity start item01 --path items/01 --agent w1",
    ));
    sandbox.ok(&split_words(
        "activity start item02 --path items/02 --agent w2",
    ));
    let check = split_words("activity check items/01 --agent w3");
    assert_eq!(sandbox.column(&check, "title"), ["item01"]);
    assert_has(&sandbox.ok(&["activity", "list"]), "w1 on \"item01\"");

    sandbox.ok(&split_words("activity update renamed --agent w1"));
    let told = Session::new(&sandbox, "claude", "one").read_file("items/01");
    assert_has(&told, "\"renamed\"");
    let other = split_words("activity check items/02 --agent w3");
    assert_eq!(sandbox.column(&other, "title"), ["item02"]);
}

#[test]
fn removing_an_item_that_is_not_in_its_list_warns() {
    let sandbox = Sandbox::new();
    sandbox.ok(&split_words("note planned --add todo=item01"));
    sandbox.ok(&["sleep"]);
    for removal in ["todo=item99", "tood=item01"] {
        sandbox
            .run(&["note", "x", "--remove", removal])
            .exits(0, "has no item");
    }
    let removal = split_words("note x --remove todo=item01");
    assert_lacks(&sandbox.run(&removal).stderr, "warning");
    sandbox.run(&removal).exits(0, "has no item \"item01\"");
}

#[test]
fn a_time_in_milliseconds_or_finer_is_read_as_the_moment_that_it_is() {
    let sandbox = Sandbox::new();
    for ts in ["1773685005000", "1773685005000000", "1773685005000000000"] {
        sandbox.write(
            ".ctxlog/q.jsonl",
            format!("{{\"ts\":{ts},\"msg\":\"old\"}}\n"),
        );
        assert_eq!(
            sandbox.ok(&split_words("read -shard=q --since 2026-03-17")),
            ""
        );
        assert_has(
            &sandbox.ok(&split_words("read -shard=q --since 2026-03")),
            ts,
        );
        assert_eq!(sandbox.rows(&["shards"])[0]["last"], 1_773_685_005);
    }
}
