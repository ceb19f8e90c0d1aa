//! `learn` and `knowledge`, with no model, with commands, and against servers on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use serde_json::{Value, json};

use crate::support::sandbox::{Finish, Sandbox, assert_has, assert_lacks, strings};
use crate::support::transcript::{START, Transcript, commit_at};

fn worked() -> Sandbox {
    let sandbox = Sandbox::with_git();
    Transcript::new(&sandbox, "s", 0)
        .prompt("Make tokens expire; the database is postgres://app:examplepass@db.example.test/x")
        .shell("cargo test", "Exit code 1\nerror: clock went backwards")
        .edit("a.rs")
        .shell("cargo test", "ok")
        .say("Tokens expire now. Refresh is not yet covered.")
        .save();
    commit_at(&sandbox, "a.rs", "Expire tokens", 100);
    sandbox
}

fn notes(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.rows(&["knowledge"])
}

/// Answers one request with each reply, and returns the requests.
fn serve(replies: Vec<(u16, Value)>) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let answer = move |(status, body): (u16, Value)| {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let mut request = String::new();
        let body = body.to_string();
        while !request.ends_with("\r\n\r\n") && stream.read_line(&mut request).unwrap() > 0 {}
        let length = request
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "))
            .unwrap()
            .parse()
            .unwrap();
        stream
            .by_ref()
            .take(length)
            .read_to_string(&mut request)
            .unwrap();
        write!(
            stream.get_mut(),
            "HTTP/1.1 {status} X\r\nretry-after: 0\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        request
    };
    (
        url,
        std::thread::spawn(move || replies.into_iter().map(answer).collect()),
    )
}

#[test]
fn a_note_needs_no_model_and_survives_reruns_and_amends() {
    let sandbox = worked();
    sandbox
        .script("$CTXLOG learn; $CTXLOG learn; git commit -q --amend -m Reworded; $CTXLOG learn");
    let [note] = &notes(&sandbox)[..] else {
        panic!()
    };
    assert_eq!(note["sha"], json!(sandbox.commit_id("HEAD")));
    assert_eq!(note["sessions"][0]["id"], json!("s"));
    assert_eq!(note["filesChanged"], json!(["a.rs"]));
    let page = sandbox.read(".ctxlog/.local/knowledge/2026-01/01/expire-tokens.md");
    for words in [
        "Asked: Make tokens",
        "app:[REDACTED]@",
        "`cargo test` failed, and passed later: error: clock",
        "## Open\n\n- Refresh is not yet covered.",
    ] {
        assert_has(&page, words);
    }
    assert_eq!(
        sandbox
            .read(".ctxlog/.local/knowledge/CHANGELOG.md")
            .matches("expire-tokens.md")
            .count(),
        1
    );
    let count = |flag| sandbox.rows(&["knowledge", flag]).len();
    assert_eq!(
        [
            "--query=CLOCK",
            "--query=absent",
            "--since=1h",
            "--until=2000-01-01",
            "--repo=project",
            "--repo=other"
        ]
        .map(count),
        [1, 0, 1, 0, 1, 0]
    );
    assert_eq!(
        sandbox.shell("cd ~; $CTXLOG knowledge --json").rows().len(),
        1
    );
}

#[test]
fn a_range_says_what_it_skips_and_resumes() {
    let sandbox = worked();
    sandbox.script("write Cargo.lock x; commit Lock; append b.rs x; GIT_AUTHOR_NAME='renovate[bot]' commit Bump; checkout -b side; append c.rs x; commit Unlinked; checkout main; git merge -q --no-ff --no-edit side
        $CTXLOG learn setup --output-dir docs/why");
    let range = || sandbox.run(&["learn", "--range=HEAD~4..HEAD"]);
    let said = range().success().stderr;
    for words in [
        "[1/5] ok",
        "docs/why/2026-01",
        "lockfiles",
        "a bot",
        "no session",
        "a merge",
    ] {
        assert_has(&said, words);
    }
    range().exits(0, "has a note already");
    sandbox.write(
        ".contextberg/knowledge/2025-01/01/.data/old.json",
        r#"{"sha":"abc","subject":"Theirs","sessions":[{"id":"x","score":0.5}]}"#,
    );
    assert_eq!(
        strings(&notes(&sandbox), "subject"),
        ["Expire tokens", "Theirs"]
    );
}

#[test]
fn a_model_gets_exactly_what_the_dry_run_shows() {
    let text = json!({"content": [{"type": "thinking"}, {"type": "text", "text": "Written"}], "stop_reason": "end_turn"});
    for (provider, path, header, reply) in [
        ("anthropic", "/v1/messages", "x-api-key: k3y", text),
        (
            "openai",
            "/v1/chat/completions",
            "authorization: Bearer k3y",
            json!({"choices": [{"message": {"content": "Written"}}]}),
        ),
    ] {
        let sandbox = worked();
        let (url, server) = serve(vec![(429, json!({})), (529, json!({})), (200, reply)]);
        sandbox
            .command(&[
                "learn",
                "setup",
                "--provider",
                provider,
                "--model=m",
                "--base-url",
                &url,
                "--key=-",
                "--max-prompt-chars=1200",
            ])
            .finish_with("k3y\n")
            .success();
        let shown = sandbox.ok(&["learn", "--dry-run"]);
        assert!(notes(&sandbox).is_empty() && shown.len() <= 1204);
        sandbox.ok(&["learn"]);
        let request = server.join().unwrap().remove(2);
        for words in [path, header] {
            assert_has(&request, words);
        }
        let body: Value = serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap();
        let sent: Vec<String> = body["system"]
            .as_str()
            .map(str::to_owned)
            .into_iter()
            .chain(strings(body["messages"].as_array().unwrap(), "content"))
            .collect();
        assert_eq!(sent.join("\n\n") + "\n", shown);
        assert_lacks(
            &(shown + &sandbox.ok(&["learn", "status"])).replace("k3y", "examplepass"),
            "examplepass",
        );
        assert_eq!(notes(&sandbox)[0]["body"], "Written");
        assert_eq!(
            sandbox.script("stat -c %a ~/.config/ctxlog/keys.toml"),
            "600\n"
        );
    }
}

#[test]
fn a_failure_leaves_no_note_and_shows_no_key() {
    for (reply, words) in [
        (
            (401, json!({"error": {"message": "k3y is wrong"}})),
            "[REDACTED] is wrong",
        ),
        (
            (429, json!({"error": {"code": "insufficient_quota"}})),
            "429",
        ),
        (
            (
                200,
                json!({"choices": [{"message": {"content": "Half"}, "finish_reason": "length"}]}),
            ),
            "cut off",
        ),
        ((200, json!({"choices": []})), "empty"),
    ] {
        let sandbox = worked();
        let (url, server) = serve(vec![reply]);
        sandbox
            .command(&["learn", "setup"])
            .finish_with(format!("openai-compatible\nm\n{url}\nk3y\n\n\nn\n"))
            .success();
        sandbox.run(&["learn"]).exits(1, words);
        server.join().unwrap();
        assert!(!sandbox.path(".ctxlog/.local/knowledge").exists());
    }
}

#[test]
fn a_command_runs_unjournaled() {
    let sandbox = worked();
    let command = "--command=sh -c 'head -n 1; echo off=$CTXLOG_DISABLE'";
    sandbox.ok(&[
        "learn",
        "setup",
        "--provider=command",
        "--timeout=15m",
        command,
    ]);
    sandbox.ok(&["learn"]);
    assert_eq!(notes(&sandbox)[0]["body"], "# ctxlog learn\noff=1");
    // If the command is an agent, it leaves a transcript of our prompt, which is nobody's session.
    Transcript::new(&sandbox, "ours", 0)
        .prompt(&sandbox.ok(&["learn", "--dry-run"]))
        .save();
    assert_eq!(strings(&sandbox.rows(&["sessions"]), "id"), ["s"]);
}

#[test]
fn a_command_that_takes_too_long_is_ended() {
    let sandbox = worked();
    sandbox.ok(&[
        "learn",
        "setup",
        "--provider=command",
        "--timeout=2s",
        "--command=sleep 600",
    ]);
    sandbox.run(&["learn"]).exits(1, "no answer within 2s");
}

#[test]
fn settings_keep_their_form_and_bad_ones_are_refused() {
    let sandbox = worked();
    let file = "../home/.config/ctxlog/config.toml";
    sandbox.write(file, "# mine\r\n[knowledge]\r\nmax_sessions = 2 # few\r\n");
    sandbox.ok(&["learn", "setup", "--max-sessions=3"]);
    assert!(
        sandbox
            .read(file)
            .starts_with("# mine\r\n[knowledge]\r\nmax_sessions = 3 # few\r\n")
    );
    sandbox
        .run(&["learn", "setup", "--provider=other"])
        .exits(1, "anthropic, openai");
    sandbox
        .run(&["learn", "setup", "--provider=ollama"])
        .exits(1, "needs --model");
    sandbox.write(file, "[knowledge]\nmodle = 'x'");
    sandbox.run(&["learn"]).exits(1, "line 2");
}

#[test]
fn watching_catches_bursts_and_worktrees() {
    let sandbox = worked();
    sandbox.script("$CTXLOG learn watch; git worktree add -q --detach ../linked");
    Transcript::new(&sandbox, "t", 200)
        .prompt("More")
        .edit("b.rs")
        .edit("../linked/c.rs")
        .edit("d.rs")
        .save();
    commit_at(&sandbox, "b.rs", "One", 300);
    commit_at(&sandbox, "d.rs", "Two", 300);
    sandbox.script(&format!(
        "cd ../linked; append c.rs x; GIT_AUTHOR_DATE=@{} commit Three; cd ~; $CTXLOG learn --watched",
        START + 300
    ));
    assert_eq!(notes(&sandbox).len(), 3);
    assert_eq!(sandbox.run(&["learn", "--watched"]).success().stderr, "");
    sandbox.ok(&["learn", "unwatch"]);
    assert_eq!(sandbox.rows(&["learn", "status"])[0]["watched"], json!([]));
}

#[test]
fn a_note_follows_an_amend_and_is_copied_by_a_cherry_pick() {
    let sandbox = worked();
    sandbox.script("git branch release HEAD~; $CTXLOG learn; append a.rs more; git commit -qa --amend -m Reworded; $CTXLOG learn");
    assert_eq!(
        strings(&notes(&sandbox), "sha"),
        [sandbox.commit_id("HEAD")]
    );
    assert_has(
        &sandbox.read(".ctxlog/.local/knowledge/CHANGELOG.md"),
        "Reworded",
    );
    sandbox.script("checkout release; git cherry-pick -x main; $CTXLOG learn");
    assert_eq!(notes(&sandbox).len(), 2);
}

#[test]
fn keys_in_a_diff_are_not_sent() {
    let sandbox = worked();
    let key = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMw";
    sandbox.script(&format!("write id_ed25519 hidden; write prod.env A=hidden; write deploy {key}; git add -A; git commit -q --amend --no-edit"));
    sandbox.ok(&["learn", "setup", "--provider=command", "--command=cat"]);
    let sent = sandbox.ok(&["learn", "--dry-run"]);
    assert_has(&sent, "File prod.env");
    for secret in [key, "hidden"] {
        assert_lacks(&sent, secret);
    }
    assert_lacks(&sandbox.ok(&["sessions"]), "examplepass");
}
