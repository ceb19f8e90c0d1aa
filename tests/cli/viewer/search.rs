//! The viewer's searches, and the places that results and leads open at.

use super::client::{Viewer, assert_in_order, found_row, text_of};
use crate::support::project::project;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};
use crate::support::transcript::{Transcript, commit_at};

/// A session of 45 turns. The 33rd is about webhooks, and makes a commit.
fn with_a_long_session() -> Sandbox {
    let sandbox = Sandbox::with_git();
    let mut transcript = Transcript::new(&sandbox, "long", 0);
    for n in 1..=45 {
        transcript = transcript.prompt(&format!("Prompt {n}."));
        if n == 33 {
            let id = commit_at(&sandbox, "a.py", "Add a backoff to each retry", 37);
            transcript = transcript
                .say("We retry twice, because the webhook is flaky.")
                .edit("a.py")
                .shell(
                    "git commit -m 'Add a backoff'",
                    &format!("[main {id:.7}] Add a backoff"),
                );
        }
    }
    transcript.save();
    sandbox
}

#[test]
fn each_kind_of_result_opens_at_its_place_with_the_words_marked() {
    let sandbox = with_a_long_session();
    sandbox.append("s", "Webhooks are signed.");
    sandbox.script(
        "$CTXLOG pin 'Never log the body of a webhook.'
        for n in $(seq 40); do $CTXLOG pin \"Use plan $n.\"; done
        for n in $(seq 120); do echo '{\"ts\":1,\"agent\":\"\",\"msg\":\"later\"}'; done >> .ctxlog/s.jsonl
        $CTXLOG notable add 'The webhook secret rotates daily.'
        write b.py 'b = 1'; git add b.py; git commit -qm 'Queue the webhooks'",
    );
    let viewer = Viewer::start(&sandbox);
    for (kind, link, words, is_row) in [
        ("session", "/session?", "the webhook is flaky", true),
        ("entry", "/shard?", "Webhooks are signed.", true),
        ("pin", "/pins?", "Never log the body", true),
        ("notable", "/work?", "rotates daily", false),
        ("commit", "/commit?", "Queue the webhooks", false),
    ] {
        let results = viewer.get("/search", &format!("q=webhook&kind={kind}"), 200);
        assert_has(&text_of(&results), words);
        let opened = viewer.follow(&results, link);
        for page in [&results, &opened] {
            assert_has(&page.to_lowercase(), "<mark>webhook");
        }
        let shown = if is_row {
            found_row(&opened)
        } else {
            text_of(&opened)
        };
        assert_has(&shown, words);
    }
    assert_has(&viewer.get("/search", "q=zeppelin", 200), "Nothing fits");
    assert_has(&viewer.get("/search", "", 200), "Type a few keywords");
}

#[test]
fn a_commit_leads_to_the_call_that_made_it() {
    let sandbox = with_a_long_session();
    let viewer = Viewer::start(&sandbox);
    for (path, query) in [("/commit", "id=HEAD"), ("/commits", "")] {
        let session = viewer.follow(&viewer.get(path, query, 200), "/session?");
        assert!(found_row(&session).starts_with("Bash git commit"), "{path}");
        assert_has(&session, "Prompt 33.");
        assert_lacks(&viewer.follow(&session, "Earlier"), "Prompt 33.");
        assert_has(
            &viewer.follow(&session, "/commit?"),
            "Add a backoff to each retry",
        );
    }
}

#[test]
fn a_lead_about_a_session_opens_at_its_edit() {
    let sandbox = with_a_long_session();
    let viewer = Viewer::start(&sandbox);
    let session = viewer.follow(&viewer.get("/brief", "path=a.py", 200), "Open the session");
    assert!(found_row(&session).starts_with("Edit a.py"), "{session}");
    assert_has(&text_of(&session), "It edited a.py");
}

#[test]
fn an_amended_commit_leads_to_the_amending_call() {
    let sandbox = Sandbox::with_git();
    commit_at(&sandbox, "a.py", "Add a", -5000);
    sandbox.script("GIT_COMMITTER_DATE=2026-01-01T00:00:29Z git commit -q --amend -m 'Add the a'");
    let output = format!("[main {:.7}] Add the a", sandbox.commit_id("HEAD"));
    let mut transcript = Transcript::new(&sandbox, "amending", 0);
    for n in 1..=28 {
        transcript = transcript.prompt(&format!("Prompt {n}."));
    }
    transcript.shell("git commit --amend", &output).save();
    let viewer = Viewer::start(&sandbox);
    let session = viewer.follow(&viewer.get("/commits", "", 200), "/session?");
    assert_has(&found_row(&session), "git commit --amend");
}

#[test]
fn words_match_in_any_order_and_quotation_marks_ask_for_a_phrase() {
    let sandbox = with_a_long_session();
    let viewer = Viewer::start(&sandbox);
    for (path, query, is_found) in [
        ("/sessions", "q=webhook+retry", true),
        ("/sessions", "q=webhook+%22Prompt+7%22", true),
        ("/sessions", "q=%22webhook+retry%22", false),
        ("/sessions", "q=webhook+zeppelin", false),
        ("/commits", "q=RETRY+backoff", true),
        ("/commits", "q=%22retry+backoff%22", false),
        ("/commits", "q=retry+zeppelin", false),
        ("/commits", "path=a.py", true),
        ("/commits", "path=b.py", false),
    ] {
        let page = viewer.get(path, query, 200);
        assert_eq!(page.contains("id=long"), is_found, "{path}?{query}");
    }
    let turns = viewer.get("/session", "id=long&q=webhook+retry", 200);
    assert_eq!(turns.matches(r#"<li class="turn"#).count(), 1);
    assert_has(&viewer.follow(&turns, "turn 33"), "Prompt 34.");
}

#[test]
fn a_search_that_is_refused_keeps_its_form() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "one");
    let viewer = Viewer::start(&sandbox);
    for (path, query, wrong_box, words) in [
        (
            "/shard",
            "name=s&q=kept&since=soon",
            r#"name="since" value="soon""#,
            "a duration",
        ),
        (
            "/shards",
            "tag=kept&since=soon",
            r#"name="since" value="soon""#,
            "a duration",
        ),
        (
            "/brief",
            "task=kept&path=a/%7Bb",
            r#"name="path" value="a/{b""#,
            "invalid glob",
        ),
        (
            "/brief",
            "task=kept&path=/x",
            r#"name="path" value="/x""#,
            "lies outside",
        ),
        (
            "/commits",
            "q=kept&path=../x",
            r#"name="path" value="../x""#,
            "lies outside",
        ),
        (
            "/search",
            "q=kept&file=a/%7Bb",
            r#"name="file" value="a/{b""#,
            "invalid glob",
        ),
        (
            "/search",
            "q=kept&since=soon",
            r#"name="since" value="soon""#,
            "a duration",
        ),
    ] {
        let page = viewer.get(path, query, 400);
        assert_has(&page, &format!("{wrong_box} aria-invalid"));
        assert_has(&page, r#"value="kept""#);
        assert_has(&page, words);
    }
}

#[test]
fn reverts_are_found_by_their_words_files_and_ids() {
    let sandbox = Sandbox::with_history(
        "write src/a.py 'import os'; write src/b.py 'import sys'; commit 'Start'
        append src/a.py 'parse = functools.cache(parse)'; commit 'Cache the parser'
        git revert --no-commit HEAD
        git commit -q -m 'Revert \"Cache the parser\"' -m 'It leaked memory.'
        append src/b.py 'pool = ThreadPool(workers=8)'; commit 'Use a pool of threads'
        git revert --no-edit HEAD",
    );
    let viewer = Viewer::start(&sandbox);
    let by_id = format!("q={:.8}", sandbox.commit_id("HEAD"));
    for (query, has_cache, has_pool) in [
        ("", true, true),
        ("q=memory+leaks", true, false),
        ("q=threads", false, true),
        ("path=src/a.py", true, false),
        ("q=threads&path=src/a.py", false, false),
        (&by_id, false, true),
        ("q=the", false, false),
        ("q=parser&status=relanded", false, false),
    ] {
        let text = text_of(&viewer.get("/reverts", query, 200));
        assert_eq!(text.contains("Cache the parser"), has_cache, "{query}");
        assert_eq!(text.contains("Use a pool"), has_pool, "{query}");
    }
}

#[test]
fn every_lead_of_a_brief_is_a_link_that_opens() {
    let sandbox = project();
    let viewer = Viewer::start(&sandbox);
    let mut kinds = Vec::new();
    for query in ["", "path=src"] {
        let page = viewer.get("/brief", query, 200);
        for lead in page.split("<li>").skip(1) {
            let (lead, _) = lead.split_once("</li>").unwrap();
            viewer.follow(lead, "Open ");
            kinds.push(text_of(lead).split(' ').next().unwrap().to_owned());
        }
    }
    kinds.sort();
    kinds.dedup();
    assert!(kinds.len() >= 6, "{kinds:?}");
}

#[test]
fn the_leads_that_a_brief_leaves_out_can_be_opened() {
    let sandbox = Sandbox::with_git();
    sandbox.script(
        "for n in $(seq 30); do $CTXLOG append -shard=s -msg=\"finding $n.\" --file=a.py; done",
    );
    let viewer = Viewer::start(&sandbox);
    let page = viewer.get("/brief", "path=a.py", 200);
    assert_in_order(&text_of(&page), &["Left out:", "25 entries"]);
    let all = viewer.follow(&page, "25 entries");
    assert_eq!(all.matches("Open the entry").count(), 30);
}
