//! Listing, searching and linking sessions.

use serde_json::{Value, json};

use crate::support::sandbox::{Sandbox, assert_has};
use crate::support::transcript::{START, Transcript, commit_at, json_lines};

/// The ids of the sessions that are linked to a commit, the likeliest first.
fn linked(sandbox: &Sandbox, commit: &str) -> Vec<String> {
    sandbox.column(&["sessions", "for", commit], "id")
}

/// A session that begins with a prompt, so many seconds after [`START`].
fn prompted<'a>(sandbox: &'a Sandbox, id: &'a str, time: i64) -> Transcript<'a> {
    Transcript::new(sandbox, id, time).prompt("Go")
}

/// A session here, a later one in a linked worktree, and one in a folder that only begins like this
/// one.
fn with_three_sessions() -> Sandbox {
    let sandbox = Sandbox::with_git();
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    own_session(&sandbox).save();
    for (id, cwd) in [("linked", "../linked/sub"), ("other", "../project-two")] {
        let mut moved = Transcript::new(&sandbox, id, 100).prompt("Elsewhere");
        moved.records[0]["cwd"] = json!(sandbox.path(cwd));
        moved.save();
    }
    sandbox
}

fn own_session(sandbox: &Sandbox) -> Transcript<'_> {
    Transcript::new(sandbox, "own", 0)
        .prompt("Fix the \"Zürich\" clock")
        .say("Rewound it.")
}

#[test]
fn the_listing_is_this_repository_s() {
    let sandbox = with_three_sessions();
    for (flags, expected) in [
        (&[][..], &["linked", "own"][..]),
        (&["--all"], &["linked", "other", "own"]),
        (&["--source=codex"], &[]),
        (&["--limit=1"], &["linked"]),
        (&["--since=2026-01-01 00:01"], &["linked"]),
    ] {
        assert_eq!(
            sandbox.column(&[&["sessions"], flags].concat(), "id"),
            expected,
            "{flags:?}"
        );
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn search_finds_prompts_and_replies_in_any_letter_case() {
    let sandbox = with_three_sessions();
    for (text, expected) in [
        ("\"ZÜRICH\" c", &["own"][..]),
        ("rewound", &["own"]),
        ("absent", &[]),
    ] {
        assert_eq!(
            sandbox.column(&["sessions", "search", text], "id"),
            expected,
            "{text}"
        );
    }
}

#[test]
fn the_listing_follows_a_transcript_that_grows() {
    let sandbox = with_three_sessions();
    assert_eq!(sandbox.rows(&["sessions"])[1]["turnCount"], 1);
    // What the host itself sends is no turn.
    own_session(&sandbox)
        .prompt("<task-notification>x")
        .prompt("More")
        .save();
    let row = sandbox.rows(&["sessions"]).remove(1);
    assert_eq!(row["turnCount"], 2);
    assert_eq!(row["title"], "Fix the \"Zürich\" clock");
    assert_eq!(row["startedAt"], "2026-01-01T00:00:01Z");
}

#[test]
fn the_start_of_two_ids_names_neither() {
    with_three_sessions()
        .run(&["sessions", "show", "o"])
        .exits(1, "2 sessions begin");
}

fn turns(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.rows(&["sessions", "show", id])[0]["turns"].clone()
}

#[test]
fn what_a_fork_copied_counts_once() {
    let sandbox = Sandbox::with_git();
    let original = Transcript::new(&sandbox, "original", 0)
        .prompt("First")
        .save();
    let mut fork = Transcript::new(&sandbox, "fork", 50).prompt("Second");
    fork.records.insert(0, original.records[0].clone());
    fork.save();
    assert_eq!(
        turns(&sandbox, "fork"),
        json!([{"userMessage": "Second", "assistantText": "", "time": "2026-01-01T00:00:51Z"}])
    );
    assert_eq!(
        turns(&sandbox, "original"),
        json!([{"userMessage": "First", "assistantText": "", "time": "2026-01-01T00:00:01Z"}])
    );
}

#[test]
fn a_subagent_s_edits_are_its_parent_s() {
    let sandbox = Sandbox::with_git();
    Transcript::new(&sandbox, "parent", 0)
        .prompt("First")
        .save();
    let mut worker = Transcript::new(&sandbox, "parent", 10)
        .prompt("A task")
        .edit("a.rs")
        .records;
    for record in &mut worker {
        record["isSidechain"] = json!(true);
    }
    sandbox.write(
        "../home/.claude/projects/p/parent/subagents/agent-1.jsonl",
        json_lines(&worker),
    );
    assert_eq!(
        turns(&sandbox, "parent")[0]["tools"],
        json!([{"name": "Edit", "target": "a.rs", "subagent": true, "textBefore": 0}])
    );
    assert_eq!(
        linked(&sandbox, &commit_at(&sandbox, "a.rs", "Add", 100)),
        ["parent"]
    );
}

#[test]
fn bad_lines_hide_nothing_and_are_counted() {
    let sandbox = Sandbox::with_git();
    let records = Transcript::new(&sandbox, "s", 0)
        .prompt("One HALF")
        .prompt("Two\x1b[2J")
        .records;
    // Half a surrogate pair, which Rust's strings cannot hold.
    let first = records[0].to_string().replace("HALF", "\\ud83d");
    let second = &records[1];
    // Of these oddities only the torn line is a fault. The last line is still being written.
    let unknown = json!({"type": "new"});
    let transcript = format!("\u{feff}{first}\r\n\n{{\"torn\n{second}\n{unknown}\n{{\"type\":\"us");
    sandbox.write("../home/.claude/projects/p/s.jsonl", transcript);
    sandbox.write(
        "../home/.hermes/state.db",
        "not a database, and long enough to look like a header",
    );
    sandbox.write("../home/.cursor/chats/a/b/store.db", "");

    let listed = sandbox
        .run(&["sessions", "--json"])
        .exits(0, "skipped 1 bad record");
    assert_has(&listed.stderr, "state.db");
    assert_eq!(listed.rows()[0]["turnCount"], 2);
    assert_has(&sandbox.ok(&["sessions", "show", "s"]), "> Two\\u{1b}");
    let report = sandbox.ok(&["doctor"]);
    for words in [
        "claude-code: 1 session, 1 problem",
        "store.db is not read",
        "codex: 0 sessions",
    ] {
        assert_has(&report, words);
    }
}

#[test]
fn only_the_commit_or_fitting_edits_link() {
    let sandbox = Sandbox::with_git();
    commit_at(&sandbox, "a.rs", "Earlier", 500);
    let id = commit_at(&sandbox, "a.rs", "Add", 1000);
    let git_output = format!("[main {id:.7}] Add");
    let with_heredoc = "git add . && git commit -m \"$(cat <<'E'\nIt's\nE\n)\"";
    prompted(&sandbox, "ran", 990)
        .shell(with_heredoc, &git_output)
        .save();
    prompted(&sandbox, "quiet", 996)
        .shell("git -C . commit -qm Add", "")
        .save();
    prompted(&sandbox, "edited", 900).edit("a.rs").save();
    // These only saw the commit, edited before the earlier one or after this one, or failed.
    prompted(&sandbox, "looked", 990)
        .shell("git log --grep commit", &git_output)
        .edit("other.rs")
        .save();
    prompted(&sandbox, "taken", 400).edit("a.rs").save();
    prompted(&sandbox, "after", 1010).edit("a.rs").save();
    prompted(&sandbox, "refused", 996)
        .shell("git commit -qm Add", "Exit code 1")
        .save();
    assert_eq!(linked(&sandbox, "HEAD"), ["ran", "quiet", "edited"]);
    let much_later = commit_at(&sandbox, "other.rs", "Much later", 900_000);
    assert_eq!(linked(&sandbox, &much_later), [""; 0]);

    // The same change under another id and date is still that session's.
    sandbox.script(&format!(
        "checkout -b moved HEAD~2; append z.rs z; commit Base
        git cherry-pick {id}
        git commit -q --amend -m Reworded --reset-author
        git commit -q --amend -m Add"
    ));
    assert_has(&sandbox.ok(&["sessions", "for", "HEAD"]), "0.98  ran");
}

#[test]
fn a_squash_keeps_its_sessions() {
    let sandbox = Sandbox::with_git();
    for (name, time) in [("first", 100), ("second", 200)] {
        let id = commit_at(&sandbox, name, name, time);
        prompted(&sandbox, name, time - 2)
            .shell("git commit", &format!("[main {id:.7}] {name}"))
            .save();
    }
    let time = START + 300;
    sandbox.script(&format!(
        "git reset -q --soft HEAD~2; GIT_AUTHOR_DATE=@{time} GIT_COMMITTER_DATE=@{time} commit Both"
    ));
    assert_eq!(linked(&sandbox, "HEAD"), ["second", "first"]);
}

#[test]
fn a_commit_elsewhere_or_of_something_else_links_nothing() {
    let sandbox = Sandbox::with_git();
    let id = commit_at(&sandbox, "file", "Handle \"null\"", 1000);
    prompted(&sandbox, "away", 998)
        .shell("cd /elsewhere && git commit", "")
        .save();
    prompted(&sandbox, "other", 998)
        .shell("git commit -qam Other", "")
        .save();
    prompted(&sandbox, "quoted", 998)
        .shell(r#"git commit -qm "Handle \"null\"""#, "")
        .save();
    prompted(&sandbox, "late", 9000)
        .shell(
            "cat log; git commit",
            &format!("Exit code 1\n[main {id:.7}] x"),
        )
        .save();
    assert_eq!(linked(&sandbox, "HEAD"), ["quoted"]);
}
