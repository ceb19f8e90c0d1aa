//! `learn` and `knowledge`, with no model, with commands, and against servers on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::JoinHandle;

use serde_json::{Value, json};

use crate::support::fixtures::USER_SETTINGS;
use crate::support::sandbox::{Finish, Sandbox, assert_has, assert_lacks, strings};
use crate::support::transcript::{START, Transcript, commit_at};

/// A project whose last commit came out of a session, which has a secret in its prompt.
fn with_linked_commit() -> Sandbox {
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

/// A model's API on loopback. It answers one request with each of its replies, and then stops.
struct MockApi {
    url: String,
    thread: JoinHandle<Vec<String>>,
}

struct Reply {
    status: u16,
    body: Value,
}

fn reply(status: u16, body: Value) -> Reply {
    Reply { status, body }
}

impl MockApi {
    fn start(replies: Vec<Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let thread = std::thread::spawn(move || {
            let mut requests = Vec::new();
            for reply in replies {
                let (stream, _) = listener.accept().unwrap();
                requests.push(read_request(&stream));
                write_reply(&stream, &reply);
            }
            requests
        });
        Self { url, thread }
    }

    /// Waits until every reply is used, and returns the requests, each with its headers.
    fn requests(self) -> Vec<String> {
        self.thread.join().unwrap()
    }
}

fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") {
        assert_ne!(
            reader.read_line(&mut request).unwrap(),
            0,
            "the headers are cut short"
        );
    }
    let length = request
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let length = length.unwrap().parse().unwrap();
    reader.take(length).read_to_string(&mut request).unwrap();
    request
}

fn write_reply(mut stream: &TcpStream, reply: &Reply) {
    let body = reply.body.to_string();
    // `retry-after: 0` spares the test the pauses between attempts.
    write!(
        stream,
        "HTTP/1.1 {} X\r\nretry-after: 0\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        reply.status,
        body.len()
    )
    .unwrap();
}

/// The texts in a request, as `--dry-run` prints them.
fn prompt_in(request: &str) -> String {
    let (_headers, body) = request.split_once("\r\n\r\n").unwrap();
    let body: Value = serde_json::from_str(body).unwrap();
    let mut texts = strings(body["messages"].as_array().unwrap(), "content");
    // Anthropic's API takes the system prompt apart from the messages.
    if let Some(system) = body["system"].as_str() {
        texts.insert(0, system.to_owned());
    }
    texts.join("\n\n") + "\n"
}

#[test]
fn a_note_needs_no_model_and_survives_reruns_and_amends() {
    let sandbox = with_linked_commit();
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
}

#[test]
fn notes_are_found_by_text_time_or_repository() {
    let sandbox = with_linked_commit();
    sandbox.ok(&["learn"]);
    for (flag, count) in [
        ("--query=CLOCK", 1),
        ("--query=absent", 0),
        ("--since=1h", 1),
        ("--until=2000-01-01", 0),
        ("--repo=project", 1),
        ("--repo=other", 0),
    ] {
        assert_eq!(sandbox.rows(&["knowledge", flag]).len(), count, "{flag}");
    }
    assert_eq!(
        sandbox.shell("cd ~; $CTXLOG knowledge --json").rows().len(),
        1
    );
}

#[test]
fn a_range_says_what_it_skips_and_resumes() {
    let sandbox = with_linked_commit();
    sandbox.script(
        "write Cargo.lock x; commit Lock
        append b.rs x; GIT_AUTHOR_NAME='renovate[bot]' commit Bump
        checkout -b side; append c.rs x; commit Unlinked
        checkout main; git merge -q --no-ff --no-edit side
        $CTXLOG learn setup --output-dir docs/why",
    );
    let learn_range = ["learn", "--range=HEAD~4..HEAD"];
    let progress = sandbox.run(&learn_range).success().stderr;
    for words in [
        "[1/5] ok",
        "docs/why/2026-01",
        "lockfiles",
        "a bot",
        "no session",
        "a merge",
    ] {
        assert_has(&progress, words);
    }
    sandbox.run(&learn_range).exits(0, "has a note already");

    // The notes that agent-history wrote are listed beside ours.
    sandbox.write(
        ".contextberg/knowledge/2025-01/01/.data/old.json",
        r#"{"sha":"abc","subject":"Theirs","sessions":[{"id":"x","score":0.5}]}"#,
    );
    assert_eq!(
        strings(&notes(&sandbox), "subject"),
        ["Expire tokens", "Theirs"]
    );
}

/// `answer` is the provider's way of saying "Written". Its API is busy twice before it gives that.
fn check_provider(provider: &str, path: &str, key_header: &str, answer: Value) {
    let sandbox = with_linked_commit();
    let api = MockApi::start(vec![
        reply(429, json!({})),
        reply(529, json!({})),
        reply(200, answer),
    ]);
    sandbox
        .command(&[
            "learn",
            "setup",
            "--model=m",
            "--key=-",
            "--max-prompt-chars=1200",
        ])
        .args(["--provider", provider, "--base-url", &api.url])
        .finish_with("k3y\n")
        .success();
    let shown = sandbox.ok(&["learn", "--dry-run"]);
    assert!(notes(&sandbox).is_empty());
    // The limit, and the newlines that the dry run adds.
    assert!(shown.len() <= 1204);

    sandbox.ok(&["learn"]);
    let request = api.requests().remove(2);
    assert_has(&request, path);
    assert_has(&request, key_header);
    assert_eq!(prompt_in(&request), shown);
    for text in [shown, sandbox.ok(&["learn", "status"])] {
        assert_lacks(&text, "k3y");
        assert_lacks(&text, "examplepass");
    }
    assert_eq!(notes(&sandbox)[0]["body"], "Written");
    assert_eq!(
        sandbox.script("stat -c %a ~/.config/ctxlog/keys.toml"),
        "600\n"
    );
}

#[test]
fn anthropic_gets_exactly_what_the_dry_run_shows() {
    let answer = json!({
        "content": [{"type": "thinking"}, {"type": "text", "text": "Written"}],
        "stop_reason": "end_turn",
    });
    check_provider("anthropic", "/v1/messages", "x-api-key: k3y", answer);
}

#[test]
fn openai_gets_exactly_what_the_dry_run_shows() {
    let answer = json!({"choices": [{"message": {"content": "Written"}}]});
    check_provider(
        "openai",
        "/v1/chat/completions",
        "authorization: Bearer k3y",
        answer,
    );
}

#[test]
fn a_failure_leaves_no_note_and_shows_no_key() {
    let cut_off = json!({"choices": [{"message": {"content": "Half"}, "finish_reason": "length"}]});
    for (failure, words) in [
        (
            reply(401, json!({"error": {"message": "k3y is wrong"}})),
            "[REDACTED] is wrong",
        ),
        (
            reply(429, json!({"error": {"code": "insufficient_quota"}})),
            "429",
        ),
        (reply(200, cut_off), "cut off"),
        (reply(200, json!({"choices": []})), "empty"),
    ] {
        let sandbox = with_linked_commit();
        let api = MockApi::start(vec![failure]);
        // The answers to the questions of `setup`, one to a line. An empty one takes the default.
        let answers = format!("openai-compatible\nm\n{}\nk3y\n\n\nn\n", api.url);
        sandbox
            .command(&["learn", "setup"])
            .finish_with(answers)
            .success();
        sandbox.run(&["learn"]).exits(1, words);
        assert_eq!(api.requests().len(), 1);
        assert!(!sandbox.path(".ctxlog/.local/knowledge").exists());
    }
}

#[test]
fn a_command_runs_unjournaled() {
    let sandbox = with_linked_commit();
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
    assert_eq!(sandbox.column(&["sessions"], "id"), ["s"]);
}

#[test]
fn a_command_that_takes_too_long_is_ended() {
    let sandbox = with_linked_commit();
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
fn settings_keep_their_form() {
    let sandbox = Sandbox::with_git();
    sandbox.write(
        USER_SETTINGS,
        "# mine\r\n[knowledge]\r\nmax_sessions = 2 # few\r\n",
    );
    sandbox.ok(&["learn", "setup", "--max-sessions=3"]);
    let saved = sandbox.read(USER_SETTINGS);
    assert!(
        saved.starts_with("# mine\r\n[knowledge]\r\nmax_sessions = 3 # few\r\n"),
        "{saved}"
    );
}

#[test]
fn bad_settings_are_refused() {
    let sandbox = Sandbox::with_git();
    sandbox
        .run(&["learn", "setup", "--provider=other"])
        .exits(1, "anthropic, openai");
    sandbox
        .run(&["learn", "setup", "--provider=ollama"])
        .exits(1, "needs --model");
    sandbox.write(USER_SETTINGS, "[knowledge]\nmodle = 'x'");
    sandbox.run(&["learn"]).exits(1, "line 2");
}

#[test]
fn watching_catches_bursts_and_worktrees() {
    let sandbox = with_linked_commit();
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
        "cd ../linked; append c.rs x; GIT_AUTHOR_DATE=@{} commit Three; cd ~
         $CTXLOG learn --watched",
        START + 300
    ));
    assert_eq!(notes(&sandbox).len(), 3);
    assert_eq!(sandbox.run(&["learn", "--watched"]).success().stderr, "");
    sandbox.ok(&["learn", "unwatch"]);
    assert_eq!(sandbox.rows(&["learn", "status"])[0]["watched"], json!([]));
}

#[test]
fn a_note_follows_an_amend_and_is_copied_by_a_cherry_pick() {
    let sandbox = with_linked_commit();
    sandbox.script(
        "git branch release HEAD~; $CTXLOG learn
        append a.rs more; git commit -qa --amend -m Reworded; $CTXLOG learn",
    );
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
    let sandbox = with_linked_commit();
    let key = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMw";
    sandbox.script(&format!(
        "write id_ed25519 hidden; write prod.env A=hidden; write deploy {key}
        git add -A; git commit -q --amend --no-edit"
    ));
    sandbox.ok(&["learn", "setup", "--provider=command", "--command=cat"]);
    let sent = sandbox.ok(&["learn", "--dry-run"]);
    assert_has(&sent, "File prod.env");
    for secret in [key, "hidden"] {
        assert_lacks(&sent, secret);
    }
    assert_lacks(&sandbox.ok(&["sessions"]), "examplepass");
}

#[test]
fn a_note_without_a_model_says_what_was_given_up_and_what_worked() {
    let sandbox = Sandbox::with_git();
    let id = commit_at(&sandbox, "a.py", "Copy settings", 100);
    Transcript::new(&sandbox, "s", 80)
        .prompt("Copy the settings before changing them")
        .shell(
            "pytest -q | tail -5",
            "FAILED t.py::copy - TypeError: lock\n1 failed",
        )
        .say("A deep copy doesn't work, because the settings hold a lock. I'll copy each field.")
        .edit("a.py")
        .shell("pytest -q | tail -5", "3 passed")
        .shell("git push", "Exit code 1\nfatal: no route")
        .shell("git push", "")
        .say("Settings are now copied field by field. I didn't update the docs.")
        .prompt("commit")
        .shell("git commit -am x", &format!("[main {id:.7}] Copy settings"))
        .say("Committed.")
        .save();
    sandbox.ok(&["learn"]);
    let expected = "\
## What was done

- Asked: Copy the settings before changing them
- Closing statement: Settings are now copied field by field. I didn't update the docs.
- Passed in the end: `pytest -q`

## Where it got stuck

- `pytest -q` failed, and passed later: FAILED t.py::copy - TypeError: lock
- The agent: A deep copy doesn't work, because the settings hold a lock. I'll copy each field.

## Open

- I didn't update the docs.";
    assert_eq!(notes(&sandbox)[0]["body"], expected);
}
