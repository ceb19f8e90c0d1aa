//! What release 0.2.0 stored opens, whole. Never edit its fixtures: a later release gets its own.

use serde_json::{Value, json};

use crate::support::fixtures::FIXTURES;
use crate::support::host::{Session, wake_texts};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, strings};
use crate::support::transcript::Transcript;

/// Makes the commits that the fixtures name, and puts their files in place.
///
/// - `/sandbox` stands for the folder that held the project and the home.
/// - The safety copy's fixture lacks the hard links to present files, which git cannot keep.
/// - A former version is named by its time, and would expire. So it is renamed to the present.
const SET_UP: &str = r#"
    export GIT_AUTHOR_DATE=2026-01-01T12:00:00Z GIT_COMMITTER_DATE=2026-01-01T12:00:00Z
    git init -q -b main --object-format=sha1
    commit Start
    write pool 5; commit Timeout
    write pool 6; commit 'Raise the timeout'

    cp -R "$fixtures/store-0.2.0" .ctxlog; mv .ctxlog/local .ctxlog/.local
    cp -R "$fixtures"/git-0.2.0/ctxlog-* .git
    mkdir -p ~/.config/ctxlog ~/.local/state/ctxlog
    cp "$fixtures"/user-0.2.0/*.toml ~/.config/ctxlog; chmod 600 ~/.config/ctxlog/keys.toml
    cp "$fixtures/user-0.2.0/rules.jsonl" ~/.local/state/ctxlog
    for file in $(grep -rl /sandbox/ .ctxlog .git/ctxlog-clone ~); do
        sed "s#/sandbox/#${PWD%project}#g" "$file" > ../moved; mv ../moved "$file"
    done
    former=.git/ctxlog-copy/former/.ctxlog/lost.jsonl
    mv $former/[0-9]* $former/$(date +%s)000000000
"#;

fn restored() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(&format!("fixtures='{FIXTURES}'; {SET_UP}"));
    sandbox
}

/// These make hooks sync in the background, which most tests have no use for.
fn add_git_settings(sandbox: &Sandbox) {
    sandbox.script(&format!(
        "cat '{FIXTURES}/git-0.2.0/settings' >> .git/config"
    ));
}

/// The messages of the shard `auth` that a wake-up has.
fn woken(sandbox: &Sandbox) -> Vec<String> {
    let wake = sandbox.wake(&["-shard=auth"]);
    strings(wake["shard"].as_array().unwrap(), "msg")
}

fn clone_id(sandbox: &Sandbox) -> u64 {
    let record: Value = serde_json::from_str(&sandbox.read(".git/ctxlog-clone")).unwrap();
    record["clone"].as_u64().unwrap()
}

#[track_caller]
fn assert_has_tasks(sandbox: &Sandbox) {
    let tasks = sandbox.rows(&["task", "list", "-shard=port"]);
    let mut found = Vec::new();
    for task in &tasks {
        let fields = ["text", "status", "agent", "result"];
        found.push(fields.map(|field| task[field].as_str().unwrap_or_default()));
    }
    let expected = [
        ["Port the parser", "done", "w1", "12 files"],
        ["Port the pool", "failed", "w2", "no database"],
        ["Port the cache", "claimed", "w3", ""],
        ["Port the docs", "open", "", ""],
        ["Ship it", "blocked", "", ""],
    ];
    assert_eq!(found, expected);
    assert_eq!(tasks[4]["needs"], json!([tasks[2]["id"]]));
}

#[track_caller]
fn assert_has_titles(sandbox: &Sandbox) {
    for (path, title) in [("src/auth", "Rework login"), ("tests", "Test login")] {
        let rows = sandbox.rows(&["activity", "check", path]);
        assert_eq!(rows[0]["title"], title);
    }
}

#[test]
fn tasks_and_the_titles_of_claims() {
    let sandbox = restored();
    assert_has_tasks(&sandbox);
    assert_has_titles(&sandbox);
}

#[test]
fn a_fold_knows_which_entries_it_counted() {
    let sandbox = restored();
    assert_eq!(woken(&sandbox)[1..], ["after the fold", "Keep the old API"]);
    // Its time and its agent stay, so only the fold's hashes can tell that it is new.
    sandbox.ok(&["update", "-shard=auth", "-line=1", "-msg=changed"]);
    assert_has(&woken(&sandbox).join("\n"), "changed");
    assert_lacks(&woken(&sandbox).join("\n"), "also counted");
}

#[test]
fn a_named_reader_goes_on_where_it_stopped() {
    let sandbox = restored();
    let new = sandbox.column(&["read", "-shard=news", "--new=ada"], "msg");
    assert_eq!(new, ["four", "unsent"]);
}

#[test]
fn rules_of_the_repository_the_user_and_a_store() {
    let sandbox = restored();
    let rules = sandbox.rows(&["rule", "list"]);
    assert_eq!(
        strings(&rules, "text"),
        ["Answer briefly", "Upper-case keywords", "always use pnpm"]
    );
    assert_eq!(strings(&rules, "origin"), ["recorded", "recorded", "user"]);
    assert_eq!(rules[0]["global"], true);
    assert_eq!(rules[1]["paths"], json!(["db", "*.sql"]));

    sandbox.script("mkdir ../notes");
    let of_store = sandbox.column(&["rule", "list", "--dir=../notes"], "text");
    assert_eq!(of_store, ["Answer briefly", "Date each note"]);
}

#[test]
fn the_pins_and_the_state_of_a_job() {
    let sandbox = restored();
    let wake = sandbox.wake(&["--job=s1"]);
    // A prompt between the first two was rewound.
    assert_eq!(
        wake_texts(&wake, "pins"),
        [
            "Give the pool a timeout",
            "Keep the cache",
            "rule: always use pnpm",
            "yes"
        ]
    );
    assert_eq!(wake["pins"][3]["answers"], "Shall I raise the limit?");
    assert_eq!(wake["lost_pins"], 1);
    assert_eq!(wake["actions"], 6);
    assert_eq!(wake["workers"], json!(["Plan a2"]));
    let mut shards = strings(wake["shards"].as_array().unwrap(), "shard");
    shards.sort();
    assert_eq!(shards, ["auth", "port"]);

    let state = &wake["state"];
    assert_eq!(state["statement"], "The limit is raised.");
    assert_eq!(state["plan"], "Add the timeout, then test it.");
    assert_eq!(state["todos"][0]["text"], "Test the timeout");
    assert_eq!(state["todos"][0]["status"], "in_progress");
    assert_eq!(state["git"]["commits"][0]["subject"], "Timeout");
    assert_eq!(state["failing"][0]["error"], "error: no pool");
    assert_eq!(state["subagents"][0]["text"], "Only the pool connects.");

    let jobs = sandbox.rows(&["jobs"]);
    let ended = jobs.iter().find(|job| job["job"] == "s2").unwrap();
    assert_eq!(ended["title"], "Look around");
    assert_eq!(ended["actions"], 1);
    assert_eq!(ended["host"], "claude");
    assert_eq!(ended["branch"], "main");
}

#[test]
fn a_session_goes_on_and_is_not_told_things_twice() {
    let sandbox = restored();
    let session = Session::new(&sandbox, "claude", "s1");
    assert_eq!(session.read_file("db/a.sql"), "");
    assert_has(&session.start("compact"), "Keep the cache");
    assert_has(&session.read_file("db/a.sql"), "Upper-case keywords");
    assert_eq!(session.wake()["actions"], 8);
}

#[test]
fn the_safety_copy_brings_back_what_was_lost_and_not_what_was_deleted() {
    let sandbox = restored();
    sandbox.run(&["doctor"]).exits(1, "");
    sandbox.ok(&["doctor", "--recover"]);
    assert_eq!(sandbox.messages("lost"), ["kept", "erased", "later"]);
    assert_eq!(sandbox.messages("cleaned"), ["only in the copy"]);
    assert_eq!(sandbox.messages("boxed"), ["stays"]);
}

#[test]
fn the_settings_and_what_doctor_remembers() {
    let sandbox = restored();
    add_git_settings(&sandbox);
    let findings = sandbox.run(&["doctor"]).stdout;
    for words in [
        "36500 days",
        "last synced with origin",
        "'../hub' does not appear to be a git repository",
        "the payload is not a JSON object",
        "codex: not installed; last fired",
    ] {
        assert_has(&findings, words);
    }
    sandbox.ok(&["learn", "setup", "--provider=openai", "--model=small"]);
    let status = sandbox.rows(&["learn", "status"]).remove(0);
    assert_eq!(status["watched"], json!([sandbox.project]));
    assert_eq!(status["key"], "keys.toml");
}

#[test]
fn the_commits_that_a_model_gave_up_on_or_has_yet_to_learn() {
    let sandbox = restored();
    let mut transcript = Transcript::new(&sandbox, "s1", 0).prompt("Give it a timeout");
    for name in ["HEAD~", "HEAD"] {
        let report = sandbox.git(&["log", "-1", "--format=[main %h] %s", name]);
        transcript = transcript.shell("git commit", &report);
    }
    transcript.save();
    sandbox
        .run(&["learn", "--range=HEAD~2..HEAD~"])
        .exits(0, "--retry");

    sandbox.ok(&["learn", "setup", "--provider=none"]);
    sandbox.ok(&["learn", "--watched"]);
    let mut subjects = sandbox.column(&["knowledge"], "subject");
    subjects.sort();
    assert_eq!(subjects, ["Raise the timeout", "Timeout"]);
}

#[test]
fn the_ref_and_what_is_unsent() {
    let old = restored();
    old.script(&format!(
        "git init -q --bare -b main --object-format=sha1 ../hub
        git -C ../hub fast-import --quiet < '{FIXTURES}/ref-0.2.0.txt'
        git remote add origin ../hub; git push -q origin main"
    ));
    add_git_settings(&old);
    let new = Sandbox::new();
    new.git(&["clone", "-q", old.path("../hub").to_str().unwrap(), "."]);
    new.sync(&[]);
    assert_has_tasks(&new);
    assert_has_titles(&new);
    assert_eq!(new.messages("news"), ["one", "three", "four"]);

    let id_before = clone_id(&old);
    old.sync(&[]);
    assert_eq!(clone_id(&old), id_before);
    new.sync(&[]);
    for clone in [&old, &new] {
        assert_has_tasks(clone);
        assert_eq!(clone.messages("news"), ["one", "three", "four", "unsent"]);
        assert_eq!(clone.messages("auth").len(), 5);
    }
}
