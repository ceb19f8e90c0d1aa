//! `view` over HTTP. tests/e2e/viewer.py has what takes a browser.

use super::client::Viewer;
use crate::support::fixtures::TOKEN;
use crate::support::http::HttpClient;
use crate::support::sandbox::{Running, Sandbox, assert_has, assert_lacks, eventually, shard_line};
use crate::support::transcript::{Transcript, commit_at};

#[test]
fn only_our_own_address_origin_and_token_get_in() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "a private entry");
    let viewer = Viewer::start(&sandbox);
    let HttpClient { host, token, .. } = &viewer.client;
    let port = host.strip_prefix("127.0.0.1:").unwrap();
    let own = format!("Host: {host}\r\n");
    for (token, headers) in [
        ("", own.clone()),
        (&token[1..], own.clone()),
        (&"0".repeat(32), own.clone()),
        (token, String::new()),
        (token, format!("Host: other.test:{port}\r\n")),
        (token, format!("Host: 127.0.0.1.other.test:{port}\r\n")),
        (token, "Host: 127.0.0.1:1\r\n".to_owned()),
        (token, format!("{own}Origin: http://other.test\r\n")),
        (token, format!("{own}Origin: http://127.0.0.1:1\r\n")),
        (token, format!("{own}Origin: null\r\n")),
    ] {
        for request in ["GET /?", "GET /app.js?", "POST /settings?form=notes&"] {
            let response = viewer.client.send(
                &format!("{request}token={token}"),
                &headers,
                "max_sessions=9",
            );
            assert_has(&response, "HTTP/1.0 403");
            assert_lacks(&response, "private");
        }
    }
    assert!(!sandbox.home.join(".config").exists());
    let page = viewer.client.send(
        &format!("GET /?token={token}"),
        &format!("Host: localhost:{port}\r\nOrigin: http://localhost:{port}\r\n"),
        "",
    );
    assert_has(&page, "a private entry");
    assert_has(&page, "content-security-policy: default-src 'none';");
}

#[test]
fn a_second_viewer_has_a_token_and_a_port_of_its_own() {
    let sandbox = Sandbox::with_git();
    let first = Viewer::start(&sandbox);
    assert_ne!(Viewer::start(&sandbox).client.token, first.client.token);
    let port = first.client.host.strip_prefix("127.0.0.1:").unwrap();
    sandbox
        .run(&["view", "--no-open", "--port", port])
        .exits(1, "it is in use");
}

#[test]
fn a_bad_request_gets_a_page_that_says_why() {
    let sandbox = Sandbox::with_git();
    sandbox.write(
        ".ctxlog/s.jsonl",
        format!(
            "\u{feff}{}<<<<<<< HEAD\r\n\r\n{}",
            shard_line("one"),
            shard_line("two").trim_end()
        ),
    );
    sandbox.write(".ctxlog/wide.jsonl", b"\xff\xfe{\0}\0");
    let viewer = Viewer::start(&sandbox);
    for (path, query, status, words) in [
        ("/nothing", "", 404, "no such page"),
        ("/shard", "name=../../x", 400, "escapes"),
        ("/shard", "name=.local/format", 400, "private folder"),
        ("/shard", "name=t", 404, "there is no shard t"),
        ("/shard", "name=s&since=soon", 400, "expected a duration"),
        ("/shard", "name=s&before=-1", 400, "invalid before"),
        (
            "/shard",
            "name=s&line=18446744073709551615",
            200,
            "That line is no entry",
        ),
        ("/shard", "name=s", 200, "were skipped"),
        ("/shard", "name=s&q=TWO", 200, r#"id="L4""#),
        ("/", "", 200, "UTF-16"),
        ("/shards", "page=4294967295", 200, "Shards"),
        (
            "/shard",
            &format!("name={}", "x".repeat(3000)),
            404,
            "there is no shard",
        ),
        ("/job", "name=../x", 404, "invalid job name"),
        ("/session", "id=x", 404, "there is no session"),
        ("/sessions", "source=x", 400, "there is no source"),
        ("/commit", "id=--output=x", 404, "Not found"),
        ("/brief", "path=/elsewhere", 400, "lies outside"),
    ] {
        assert_has(&viewer.get(path, query, status), words);
    }
}

#[test]
fn now_marks_the_activities_that_overlap() {
    for (first, second, marks) in [
        ("src/a.rs", "src/a.rs", 2),
        ("src/a/b.rs", "src", 2),
        ("src/a.rs", ".", 2),
        ("src/a.rs", "**/*.rs", 2),
        ("src/a.rs", "src/b.rs", 0),
    ] {
        let sandbox = Sandbox::with_git();
        for (name, path) in [("w1", first), ("w2", second)] {
            sandbox.ok(&[
                "activity", "start", "Work", "--path", path, "--agent", name, "--branch", name,
            ]);
        }
        assert_eq!(
            Viewer::start(&sandbox)
                .get("/", "", 200)
                .matches("overlapping")
                .count(),
            marks,
            "{second}"
        );
    }
}

/// The query of a page's link to the next page.
fn next_query(page: &str) -> String {
    let (up_to_link, _) = page.split_once(r#"" rel="next""#).unwrap();
    let (_, query) = up_to_link.rsplit_once('?').unwrap();
    query.replace("&#38;", "&")
}

/// Checks that the first page ends with `last_shown`, and that the next begins with `first_left`.
#[track_caller]
fn check_paging(viewer: &Viewer, path: &str, query: &str, last_shown: &str, first_left: &str) {
    let first = viewer.get(path, query, 200);
    assert_has(&first, last_shown);
    assert_lacks(&first, first_left);
    let second = viewer.get(path, &next_query(&first), 200);
    assert_has(&second, first_left);
    assert_lacks(&second, last_shown);
    for page in [first, second] {
        assert_lacks(&page, TOKEN);
    }
}

#[test]
fn a_long_transcript_is_paged_without_its_secrets() {
    let sandbox = Sandbox::with_git();
    let mut transcript = Transcript::new(&sandbox, "long", 0)
        .prompt("Start")
        .shell(&format!("use {TOKEN}"), TOKEN)
        .say(TOKEN);
    for n in 2..=25 {
        transcript = transcript.prompt(&format!("Prompt {n}."));
    }
    transcript.save();
    check_paging(
        &Viewer::start(&sandbox),
        "/session",
        "id=long",
        "Prompt 20.",
        "Prompt 21.",
    );
}

#[test]
fn a_transcript_has_no_colour_codes_and_no_secret_arguments() {
    let sandbox = Sandbox::with_git();
    let input = serde_json::json!({"password": "plain horse", "user": "the-admin"});
    Transcript::new(&sandbox, "s", 0)
        .prompt("It says \u{1b}[31mFAILED\u{1b}[0m here")
        .call("mcp__db__connect", input, "ok", false)
        .save();
    let page = Viewer::start(&sandbox).get("/session", "id=s", 200);
    assert_has(&page, "It says FAILED here");
    for text in [page, sandbox.ok(&["sessions", "show", "s"])] {
        assert_has(&text, "the-admin");
        assert_lacks(&text, "plain horse");
    }
}

#[test]
fn a_long_journal_is_paged_from_its_end() {
    let sandbox = Sandbox::with_git();
    let journal: String = (1..=150).map(|n| format!("{n}. Step {n}.\n")).collect();
    sandbox.write(".ctxlog/.local/jobs/j/JOURNAL.md", journal);
    check_paging(
        &Viewer::start(&sandbox),
        "/job",
        "name=j",
        "Step 51.",
        "Step 50.",
    );
}

/// A session whose first turn has 450 calls, and whose second is "A needle".
fn with_a_long_turn() -> Sandbox {
    let sandbox = Sandbox::with_git();
    let mut transcript = Transcript::new(&sandbox, "0123456789", 0).prompt("Start");
    for n in 1..=450 {
        transcript = transcript.shell(&format!("call {n}."), "");
    }
    transcript.say("The reply").prompt("A needle").save();
    sandbox
}

#[test]
fn a_search_leads_to_its_turn() {
    let sandbox = with_a_long_turn();
    let viewer = Viewer::start(&sandbox);
    assert_has(
        &viewer.get("/sessions", "q=NEEDLE", 200),
        "id=0123456789&#38;q=NEEDLE",
    );
    let page = viewer.get("/session", "id=0123456789&q=NEEDLE", 200);
    assert_has(&page, "A needle");
    assert_lacks(&page, "call 1.");
}

#[test]
fn a_search_takes_the_start_of_an_id() {
    let sandbox = with_a_long_turn();
    let viewer = Viewer::start(&sandbox);
    assert_has(&viewer.get("/sessions", "q=01234567", 200), "id=0123456789");
    let query = format!("q={:.8}", sandbox.commit_id("HEAD"));
    assert_has(&viewer.get("/commits", &query, 200), ">Start</a>");
}

#[test]
fn a_long_turn_is_paged() {
    let sandbox = with_a_long_turn();
    let viewer = Viewer::start(&sandbox);
    for (number, has, lacks) in [
        (1, "call 200.", "call 201."),
        (2, "call 400.", "The reply"),
        (3, "A needle", "call 400."),
    ] {
        let page = viewer.get("/session", &format!("id=0123456789&page={number}"), 200);
        assert_has(&page, has);
        assert_lacks(&page, lacks);
    }
}

/// Starts a viewer on a watched repository whose model is this script. A session then makes a
/// commit.
fn start_learning(sandbox: &Sandbox, script: &str) -> Viewer {
    let root = sandbox.root.display();
    sandbox.write("../model.sh", format!("cd '{root}'\n{script}"));
    let command = format!("--command=sh '{root}/model.sh'");
    sandbox.ok(&["learn", "setup", "--watch", "--provider=command", &command]);
    let viewer = Viewer::start(sandbox);
    Transcript::new(sandbox, "s", 0)
        .prompt("Add a")
        .edit("a.py")
        .save();
    commit_at(sandbox, "a.py", "Add a", 100);
    viewer
}

#[test]
fn a_failure_to_learn_is_shown_and_tried_again_once_the_settings_change() {
    let sandbox = Sandbox::with_git();
    let viewer = start_learning(&sandbox, "echo >> calls; echo No credit; exit 1");
    eventually(|| viewer.get("/", "", 200).contains("No credit"));
    assert_has(&viewer.post("notes", "provider=none"), "HTTP/1.0 303");
    eventually(|| {
        viewer
            .get("/settings", "", 200)
            .contains("a note from 1 session")
    });
    assert_eq!(sandbox.read("../calls").len(), 1);
    assert_eq!(sandbox.rows(&["knowledge"]).len(), 1);
}

#[test]
fn an_outcome_shows_in_the_viewers_of_its_own_repository_alone() {
    let sandbox = Sandbox::with_git();
    sandbox.script("git init -q ../other; $CTXLOG learn watch");
    let own = [Viewer::start(&sandbox), Viewer::start(&sandbox)];
    eventually(|| sandbox.path(".ctxlog/.local/watch/viewer").exists());
    let other = Viewer::start_in(&sandbox, "../other");
    Transcript::new(&sandbox, "s", 0)
        .prompt("Add a")
        .edit("a.py")
        .save();
    commit_at(&sandbox, "a.py", "Add a", 100);
    for viewer in &own {
        eventually(|| viewer.get("/", "", 200).contains("a note from 1 session"));
    }
    assert!(!other.get("/settings", "", 200).contains("a note from"));
}

/// Elsewhere there is no `/proc` to find them by, and the terminal's Ctrl-C reaches them itself.
#[cfg(target_os = "linux")]
#[test]
fn a_signal_ends_all_that_it_started() {
    // The model leaves an orphan, starts a child, and waits.
    let model = "(sleep 3600 & echo $! > orphan)
        sleep 3600 &
        echo $$ $! > pids.new; mv pids.new pids
        wait";
    for signal in ["INT", "TERM"] {
        let sandbox = Sandbox::with_git();
        let mut viewer = start_learning(&sandbox, model);
        eventually(|| sandbox.root.join("pids").exists());
        sandbox.script(&format!(
            "kill -{signal} {}",
            viewer.client.server.child.id()
        ));
        assert!(viewer.client.server.child.wait().unwrap().success());
        for pid in (sandbox.read("../pids") + &sandbox.read("../orphan")).split_whitespace() {
            eventually(|| has_ended(pid));
        }
    }
}

/// Whether a process is gone, or is a zombie that nobody has reaped.
#[cfg(target_os = "linux")]
fn has_ended(pid: &str) -> bool {
    match std::fs::read_to_string(format!("/proc/{pid}/stat")) {
        Ok(stat) => stat.contains(") Z "),
        Err(_) => true,
    }
}

#[test]
fn the_browser_is_given_the_url() {
    let sandbox = Sandbox::new();
    sandbox.write_program("browser", r#"echo "$@" > opened.new; mv opened.new opened"#);
    let mut command = sandbox.command(&["view", "--port=0"]);
    command.env("BROWSER", sandbox.path("browser"));
    let running = Running::start(command);
    let url = running.next_line();
    eventually(|| sandbox.path("opened").exists());
    assert_eq!(sandbox.read("opened").trim_end(), url);
}
