//! Writing the files outside the store: what a kill leaves, and what a failure is reported as.

use serde_json::json;

use crate::support::mcp::Client;
use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{BINARY, Finish, Sandbox, assert_has, split_words};

#[test]
fn the_next_run_removes_the_copy_that_a_killed_one_left() {
    let cases = [
        ("../home/.claude", "install -type=claude --hooks"),
        ("../home/.claude", "uninstall -type=claude"),
        ("../home", "install -type=claude --mcp"),
        ("../home/.config/ctxlog", "learn setup --provider none"),
        (".", "history init"),
    ];
    for (folder, command) in cases {
        let sandbox = Sandbox::with_history(REVERTED_CACHE);
        sandbox.write("../home/.claude/settings.json", "{}\n");
        let folder = sandbox.path(folder);
        sandbox.write(folder.join(".ctxlog-a1B2c3.tmp~"), "{");
        sandbox.write(folder.join(".a1B2c3.tmp~"), "ctxlog hook claude");
        sandbox.write(folder.join(".backup.tmp~"), "the user's own");
        sandbox.ok(&split_words(command));
        let left = sandbox.script("find .. -name '*.tmp~' -exec basename {} ';'");
        assert_eq!(left, ".backup.tmp~\n", "{command}");
    }
}

#[test]
fn writers_in_one_folder_do_not_fail_each_other() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.claude/settings.json", "{}\n");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| sandbox.ok(&["install", "-type=claude", "--hooks", "--mcp"]));
        }
    });
    assert_eq!(sandbox.script("find .. -name '*.tmp~'"), "");
}

#[test]
fn a_saved_annotation_is_a_success_even_if_the_digest_cannot_be_written() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    // One block of 1024 bytes takes the annotations, but not the events.
    let limited = "ulimit -f 1; exec $CTXLOG";
    let output = sandbox.shell(&format!("{limited} history annotate HEAD 'Went stale.'"));
    output.exits(0, "the note is saved, but LOGBOOK.md is out of date");
    assert_has(&sandbox.read("annotations.jsonl"), "Went stale.");

    let mut server = sandbox.program("bash");
    server
        .args(["-c", &format!("{limited} mcp")])
        .env("CTXLOG", BINARY);
    let arguments = json!({"sha": "HEAD~", "why": "Too eager."});
    let answer = Client::start(server).call("logbook_annotate", arguments);
    assert_has(&answer, "ok: saved");
    assert_has(&answer, "LOGBOOK.md is out of date");
}

#[test]
fn resuming_a_job_that_cannot_be_read_binds_nothing() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["note", "n", "--job=old"]);
    sandbox.write(".ctxlog/.local/jobs/old/PINNED.md", b"\xff\xfea\0");
    let mut resume = sandbox.command(&["jobs", "resume", "old"]);
    let output = resume.env("CLAUDE_CODE_SESSION_ID", "s").finish();
    output.exits(1, "UTF-16");
    assert!(!sandbox.path(".ctxlog/.local/sessions/s").exists());
}

#[test]
fn a_set_up_that_fails_halfway_says_what_it_saved() {
    let sandbox = Sandbox::new();
    sandbox.script("mkdir -p ~/.config/ctxlog/keys.toml");
    let set_up = split_words("learn setup --provider anthropic --model m --key k");
    sandbox.run(&set_up).exits(1, "settings were saved");
    assert_has(
        &sandbox.read("../home/.config/ctxlog/config.toml"),
        "anthropic",
    );
}
