//! A shard's page: its board of tasks, its counts, and the links in its entries.

use serde_json::json;

use super::client::{Viewer, assert_in_order, found_row, text_of};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, shard_line};
use crate::support::transcript::{Transcript, json_lines};

const MINUTE: i64 = 60;

/// A fan-out that began an hour ago, with a task of each status, and one whose worker has died.
fn fan_out() -> Sandbox {
    let now = chrono::Utc::now().timestamp();
    let in_minutes = |minutes: i64| (now + minutes * MINUTE + MINUTE / 2) * 1000;
    let events = [
        (60, "", "task 0000000001: one", json!({"op": "add"})),
        (60, "", "task 0000000002: two", json!({"op": "add"})),
        (60, "", "task 0000000003: three", json!({"op": "add"})),
        (60, "", "task 0000000004: four", json!({"op": "add"})),
        (
            60,
            "",
            "task 0000000005: five",
            json!({"op": "add", "needs": ["0000000003"]}),
        ),
        (
            50,
            "w1",
            "done 0000000001 (one): it works",
            json!({"op": "done", "step": 1}),
        ),
        (
            45,
            "w2",
            "failed 0000000002 (two): no disk",
            json!({"op": "fail", "step": 1}),
        ),
        (
            40,
            "w3",
            "claimed 0000000003",
            json!({"op": "claim", "step": 1, "until_ms": in_minutes(-1)}),
        ),
        (
            30,
            "w4",
            "claimed 0000000004",
            json!({"op": "claim", "step": 1, "until_ms": in_minutes(-15)}),
        ),
        (
            5,
            "w3",
            "renewed 0000000003",
            json!({"op": "renew", "step": 2, "until_ms": in_minutes(20)}),
        ),
    ];
    let mut entries = Vec::new();
    for (minutes_ago, agent, msg, mut task) in events {
        task["id"] = msg.split([' ', ':']).nth(1).unwrap().into();
        let ts = now - minutes_ago * MINUTE;
        entries.push(json!({"ts": ts, "agent": agent, "msg": msg, "task": task}));
    }
    let sandbox = Sandbox::with_git();
    sandbox.write(".ctxlog/s.jsonl", json_lines(&entries));
    sandbox
}

#[test]
fn the_board_has_failures_first_and_says_who_holds_what_for_how_long() {
    let sandbox = fan_out();
    let viewer = Viewer::start(&sandbox);
    let page = viewer.get("/shard", "name=s", 200);
    let expected = [
        "1 of 5 done",
        "Failed 1 two no disk",
        "by w2",
        "Claimed 1 three",
        // That is since the claim, and not since the renewal.
        "held by w3 for 40m",
        "of the lease left",
        "Open 1 four",
        "the lease of w4 ran out",
        "Blocked 1 five",
        "needs 0000000003",
        "Done 1 one it works",
        "10 entries",
    ];
    assert_in_order(&text_of(&page), &expected);
    // One task of five was done, a sixth of the way along the axis.
    assert_has(&page, r#"class="done" points="16."#);
    assert_has(&page, r#",80.0 100,80.0 100,100""#);
    assert_has(&page, "task release -shard=s 0000000002");
    assert_has(&text_of(&viewer.get("/shards", "", 200)), "1 failed");

    let entries = text_of(&viewer.follow(&page, "0000000003"));
    assert_has(&entries, "3 of 10 match");
}

#[test]
fn every_task_of_a_status_can_be_reached() {
    let sandbox = Sandbox::with_git();
    sandbox.script("seq -f 'item %g.' 130 | $CTXLOG task add -shard=s --stdin");
    let viewer = Viewer::start(&sandbox);
    let first = viewer.follow(&viewer.get("/shard", "name=s", 200), "All 130");
    assert_in_order(&first, &["item 1.", "item 100."]);
    assert_lacks(&first, "item 101.");
    assert_in_order(&viewer.follow(&first, "More"), &["item 101.", "item 130."]);
    viewer.get("/tasks", "name=s&status=lost", 400);
    viewer.get("/tasks", "name=t", 404);
}

fn with_steps(count: usize) -> Sandbox {
    let sandbox = Sandbox::with_git();
    let lines = (1..=count).map(|n| shard_line(&format!("step {n}.")));
    sandbox.write(".ctxlog/s.jsonl", lines.collect::<String>());
    sandbox
}

#[test]
fn entries_and_matches_are_counted_and_paged() {
    let sandbox = with_steps(250);
    let viewer = Viewer::start(&sandbox);
    assert_has(&viewer.get("/shard", "name=s", 200), "250 entries");
    let page = viewer.get("/shard", "name=s&q=25+STEP", 200);
    assert_in_order(
        &text_of(&page),
        &["2 of 250 match", "step 250.", "step 25."],
    );
    assert_has(&page, "<mark>step</mark>");

    let older = viewer.follow(&viewer.get("/shard", "name=s&q=step", 200), "Older");
    assert_in_order(
        &text_of(&older),
        &["250 of 250 match", "step 150.", "step 51."],
    );

    let mut page = viewer.get("/shards", "q=step", 200);
    assert_has(&text_of(&page), "250 match");
    for rows in [100, 50] {
        page = viewer.follow(&page, "Older");
        assert_eq!(page.matches(r#"<li class="entry"#).count(), rows);
    }
}

#[test]
fn an_entry_opens_among_its_neighbours() {
    let sandbox = with_steps(400);
    let id = sandbox
        .column(&["search", "-shard=s", "-term=step 150."], "id")
        .remove(0);
    let viewer = Viewer::start(&sandbox);
    let query = format!("name=s&entry={id}");
    let page = viewer.get("/shard", &query, 200);
    assert_has(&found_row(&page), "step 150.");
    assert_in_order(&page, &["step 151.", "step 149."]);
    assert_in_order(&viewer.follow(&page, "Newer"), &["step 270.", "step 171."]);

    sandbox.ok(&["delete", "-shard=s", "--id", &id]);
    assert_has(&viewer.get("/shard", &query, 200), "changed or deleted");
}

#[test]
fn only_what_exists_becomes_a_link() {
    let sandbox = Sandbox::with_git();
    sandbox.write("src/a.rs", "");
    sandbox.write("../outside.txt", "");
    sandbox.write("app/[id]/page.tsx", "");
    let session = "11111111-2222-3333-4444-555555555555";
    Transcript::new(&sandbox, session, 0).prompt("Hello").save();
    sandbox.append("other", "hello");
    sandbox.ok(&["pin", "Use tabs", "--job=login"]);
    let commit = format!("{:.8}", sandbox.commit_id("HEAD"));
    let message = format!(
        "In `src/a.rs:3`, since {commit}; see shard other and job login. Also \
         app/[id]/page.tsx and {session}. Not src/b.rs, 11111111-2222-3333-4444-555555555556, \
         ../outside.txt, and/or, abcdef12, shard none or job none."
    );
    sandbox.append("s", &message);
    let viewer = Viewer::start(&sandbox);
    // The second time, what git said is remembered.
    for _ in 0..2 {
        let page = viewer.get("/shard", "name=s", 200);
        let (_, text) = page.split_once(r#"<p class="text">"#).unwrap();
        let (text, _) = text.split_once("</p>").unwrap();
        assert_eq!(text_of(text), message);
        assert_eq!(text.matches("<a ").count(), 6, "{text}");
        for (words, title) in [
            ("src/a.rs", "About src/a.rs"),
            (&commit, "Commits / Start"),
            ("page.tsx", "About app/[id]/page.tsx"),
            (session, "Sessions / Hello"),
            ("other", "Shards / other"),
            ("login", "Use tabs"),
        ] {
            assert_has(&text_of(&viewer.follow(text, words)), title);
        }
    }
}
