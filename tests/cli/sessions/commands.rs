//! Listing, searching and linking sessions.

use serde_json::json;

use crate::support::sandbox::{Sandbox, assert_has, strings};
use crate::support::transcript::{START, Transcript, commit_at, json_lines};

fn linked(sandbox: &Sandbox, commit: &str) -> String {
    strings(&sandbox.rows(&["sessions", "for", commit]), "id").join(" ")
}

#[test]
fn the_listing_is_this_repository_s_and_follows_changes() {
    let sandbox = Sandbox::with_git();
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    let own = Transcript::new(&sandbox, "own", 0)
        .prompt("Fix the \"Zürich\" clock")
        .say("Rewound it.")
        .save();
    for (id, cwd) in [("linked", "../linked/sub"), ("other", "../project-two")] {
        let mut moved = Transcript::new(&sandbox, id, 100).prompt("Elsewhere");
        moved.records[0]["cwd"] = json!(sandbox.path(cwd));
        moved.save();
    }
    let ids =
        |args: &[&str]| strings(&sandbox.rows(&[&["sessions"], args].concat()), "id").join(" ");
    assert_eq!(
        [
            &[][..],
            &["--all"],
            &["--source=codex"],
            &["--limit=1"],
            &["--since=2026-01-01 00:01"]
        ]
        .map(ids),
        ["linked own", "linked other own", "", "linked", "linked"]
    );
    assert_eq!(
        ["\"ZÜRICH\" c", "rewound", "absent"].map(|text| ids(&["search", text])),
        ["own", "own", ""]
    );
    own.prompt("<task-notification>x").prompt("More").save();
    let row = sandbox.rows(&["sessions"]).remove(1);
    assert_eq!(row["turnCount"], json!(2));
    assert_eq!(row["title"], json!("Fix the \"Zürich\" clock"));
    assert_eq!(row["startedAt"], json!("2026-01-01T00:00:01Z"));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    sandbox
        .run(&["sessions", "show", "o"])
        .exits(1, "2 sessions begin");
}

#[test]
fn forks_count_once_and_a_subagent_s_edits_are_its_parent_s() {
    let sandbox = Sandbox::with_git();
    let original = Transcript::new(&sandbox, "original", 0)
        .prompt("First")
        .save();
    let mut fork = Transcript::new(&sandbox, "fork", 50).prompt("Second");
    fork.records.insert(0, original.records[0].clone());
    fork.save();
    let mut worker = Transcript::new(&sandbox, "original", 10)
        .prompt("A task")
        .edit("a.rs")
        .records;
    for record in worker.iter_mut() {
        record["isSidechain"] = true.into();
    }
    sandbox.write(
        "../home/.claude/projects/p/original/subagents/agent-1.jsonl",
        json_lines(&worker),
    );
    let turns = |id| sandbox.rows(&["sessions", "show", id]).remove(0)["turns"].take();
    assert_eq!(
        turns("fork"),
        json!([{"userMessage": "Second", "assistantText": ""}])
    );
    assert_eq!(
        turns("original"),
        json!([{"userMessage": "First", "assistantText": "", "tools": [{"name": "Edit"}]}])
    );
    assert_eq!(
        linked(&sandbox, &commit_at(&sandbox, "a.rs", "Add", 100)),
        "original"
    );
}

#[test]
fn bad_lines_hide_nothing_and_are_counted() {
    let sandbox = Sandbox::with_git();
    let text = json_lines(
        &Transcript::new(&sandbox, "s", 0)
            .prompt("One LONE")
            .prompt("Two\x1b[2J")
            .records,
    )
    .replace("LONE", "\\ud83d");
    sandbox.write(
        "../home/.claude/projects/p/s.jsonl",
        format!(
            "\u{feff}{}{{\"type\":\"new\"}}\n{{\"type\":\"us",
            text.replacen('\n', "\r\n\n{\"torn\n", 1)
        ),
    );
    sandbox.write(
        "../home/.hermes/state.db",
        "not a database, and long enough to look like a header",
    );
    sandbox.write("../home/.cursor/chats/a/b/store.db", "");
    assert_eq!(
        sandbox
            .run(&["sessions", "--json"])
            .exits(0, "skipped 1 bad record")
            .exits(0, "state.db")
            .rows()[0]["turnCount"],
        2
    );
    assert_has(&sandbox.ok(&["sessions", "show", "s"]), "> Two\\u{1b}");
    for words in [
        "claude-code: 1 session, 1 problem",
        "store.db is not read",
        "codex: 0 sessions",
    ] {
        assert_has(&sandbox.ok(&["doctor"]), words);
    }
}

#[test]
fn only_the_commit_or_fitting_edits_link() {
    let sandbox = Sandbox::with_git();
    commit_at(&sandbox, "a.rs", "Earlier", 500);
    let id = commit_at(&sandbox, "a.rs", "Add", 1000);
    let (new, made) = (
        |id, time| Transcript::new(&sandbox, id, time).prompt("Go"),
        format!("[main {}] Add", &id[..7]),
    );
    new("ran", 990)
        .shell(
            "git add . && git commit -m \"$(cat <<'E'\nIt's\nE\n)\"",
            &made,
        )
        .save();
    new("quiet", 996)
        .shell("git -C . commit -qm Add", "")
        .save();
    new("edited", 900).edit("a.rs").save();
    new("looked", 990)
        .shell("git log --grep commit", &made)
        .edit("other.rs")
        .save();
    new("taken", 400).edit("a.rs").save();
    new("after", 1010).edit("a.rs").save();
    new("refused", 996)
        .shell("git commit -qm Add", "Exit code 1")
        .save();
    assert_eq!(linked(&sandbox, "HEAD"), "ran quiet edited");
    assert_eq!(
        linked(
            &sandbox,
            &commit_at(&sandbox, "other.rs", "Much later", 900_000)
        ),
        ""
    );

    sandbox.script(&format!("checkout -b moved HEAD~2; append z.rs z; commit Base; git cherry-pick {id}; git commit -q --amend -m Reworded --reset-author"));
    sandbox.script("git commit -q --amend -m Add");
    assert_has(&sandbox.ok(&["sessions", "for", "HEAD"]), "0.98  ran");
}

#[test]
fn a_squash_keeps_its_sessions_and_a_commit_elsewhere_links_nothing() {
    let sandbox = Sandbox::with_git();
    let linked = || strings(&sandbox.rows(&["sessions", "for", "HEAD"]), "id");
    for (name, time) in [("first", 100), ("second", 200)] {
        let id = commit_at(&sandbox, name, name, time);
        Transcript::new(&sandbox, name, time - 2)
            .prompt(name)
            .shell("git commit", &format!("[main {id:.7}] {name}"))
            .save();
    }
    sandbox.script(&format!(
        "git reset -q --soft HEAD~2; GIT_AUTHOR_DATE=@{0} GIT_COMMITTER_DATE=@{0} commit Both",
        START + 300
    ));
    assert_eq!(linked(), ["second", "first"]);

    let id = commit_at(&sandbox, "third", "Handle \"null\"", 1000);
    Transcript::new(&sandbox, "away", 998)
        .prompt("a")
        .shell("cd /elsewhere && git commit", "")
        .save();
    Transcript::new(&sandbox, "other", 998)
        .prompt("b")
        .shell("git commit -qam Other", "")
        .save();
    Transcript::new(&sandbox, "quoted", 998)
        .prompt("c")
        .shell(r#"git commit -qm "Handle \"null\"""#, "")
        .save();
    Transcript::new(&sandbox, "late", 9000)
        .prompt("d")
        .shell(
            "cat log; git commit",
            &format!("Exit code 1\n[main {id:.7}] x"),
        )
        .save();
    assert_eq!(linked(), ["quoted"]);
}
