//! Which session wrote a commit, however it edited and committed, and wherever the folder was.

use std::fs;

use serde_json::json;

use crate::support::sandbox::{Sandbox, assert_has};
use crate::support::transcript::{START, Transcript, commit_at};

const RETRY: &str =
    "fn retry(times: u32) {\n    for attempt in 0..times {\n        send(attempt);\n";

fn linked(sandbox: &Sandbox) -> Vec<String> {
    sandbox.column(&["sessions", "for", "HEAD"], "id")
}

fn commit_file(sandbox: &Sandbox, path: &str, content: &str, time: i64) -> String {
    sandbox.write(path, content);
    let time = START + time;
    sandbox.script(&format!(
        "GIT_AUTHOR_DATE=@{time} GIT_COMMITTER_DATE=@{time} commit Add"
    ));
    sandbox.commit_id("HEAD")
}

#[test]
fn the_session_that_wrote_the_lines_comes_first() {
    let sandbox = Sandbox::with_git();
    let id = commit_file(&sandbox, "a.rs", RETRY, 1000);
    Transcript::new(&sandbox, "author", 100)
        .prompt("Go")
        .write("a.rs", RETRY)
        .save();
    Transcript::new(&sandbox, "discarded", 900)
        .prompt("Go")
        .write("a.rs", "fn something_else() {}\n")
        .save();
    // Some of the same lines may well have been written before, for another commit.
    let start = RETRY.rsplit_once("        send").unwrap().0;
    Transcript::new(&sandbox, "earlier", 50)
        .prompt("Go")
        .write("a.rs", start)
        .save();
    assert_eq!(linked(&sandbox), ["author"]);

    Transcript::new(&sandbox, "committer", 997)
        .prompt("Commit")
        .shell("git commit -am Add", &format!("[main {id:.7}] Add"))
        .save();
    assert_eq!(linked(&sandbox), ["author", "committer"]);
    assert_has(
        &sandbox.ok(&["sessions", "for", "HEAD"]),
        "another session wrote it",
    );
}

#[test]
fn edits_through_a_shell_link() {
    let commands = [
        format!("cat > src/a.rs <<'E'\n{RETRY}E"),
        "sed -i 's/old/new/' src/a.rs".to_owned(),
        "bash -lc \"cd src && perl -pi -e 's/old/new/' a.rs\"".to_owned(),
        "printf x | tee -a src/a.rs".to_owned(),
    ];
    for command in commands {
        let sandbox = Sandbox::with_git();
        commit_file(&sandbox, "src/a.rs", RETRY, 1000);
        Transcript::new(&sandbox, "editor", 900)
            .prompt("Go")
            .shell(&command, "")
            .save();
        Transcript::new(&sandbox, "reader", 900)
            .prompt("Go")
            .shell("sed -n 1,5p src/a.rs > /dev/null", "")
            .save();
        assert_eq!(linked(&sandbox), ["editor"], "{command}");
    }
}

#[test]
fn a_commit_links_however_its_command_is_wrapped() {
    let commands = [
        "bash -lc 'git add -A && git commit -m Add'",
        "env HUSKY=0 timeout 60 git -c user.name=A commit -m Add",
        "(cd . && /usr/bin/git commit -m Add) 2>&1 | tail -3",
        "./scripts/land.sh Add",
    ];
    for command in commands {
        let sandbox = Sandbox::with_git();
        let id = commit_at(&sandbox, "a.rs", "Add", 1000);
        Transcript::new(&sandbox, "s", 997)
            .prompt("Go")
            .shell(
                command,
                &format!("[main {id:.7}] Add\n 1 file changed, 1 insertion(+)"),
            )
            .save();
        assert_eq!(linked(&sandbox), ["s"], "{command}");
    }
}

#[test]
fn a_subagent_s_edits_in_progress_records_link() {
    let sandbox = Sandbox::with_git();
    commit_file(&sandbox, "a.rs", RETRY, 1000);
    let inner = Transcript::new(&sandbox, "inner", 900).write("a.rs", RETRY);
    let mut parent = Transcript::new(&sandbox, "parent", 900).prompt("Delegate it");
    for record in inner.records {
        let data = json!({"type": "agent_progress", "message": record});
        parent = parent.add("progress", json!([])).with("data", data);
    }
    parent.save();
    assert_eq!(linked(&sandbox), ["parent"]);
}

#[test]
fn sessions_follow_a_folder_that_was_renamed() {
    let mut sandbox = Sandbox::with_git();
    commit_file(&sandbox, "a.rs", RETRY, 1000);
    Transcript::new(&sandbox, "ours", 900)
        .prompt("Go")
        .write("a.rs", RETRY)
        .save();
    // This project is gone too, and had a file of the same name.
    let gone = sandbox.root.join("gone");
    let input = json!({"file_path": gone.join("a.rs"), "content": "fn unrelated_work() {}\n"});
    let mut other = Transcript::new(&sandbox, "other", 900)
        .prompt("Go")
        .call("Write", input, "ok", false);
    for record in &mut other.records {
        record["cwd"] = json!(gone);
    }
    other.save();

    // The first move is known only by the session's lines, and the second by the store.
    for name in ["renamed", "renamed-again"] {
        let new_top = sandbox.root.join(name);
        fs::rename(&sandbox.project, &new_top).unwrap();
        sandbox.project = new_top;
        assert_eq!(sandbox.column(&["sessions"], "id"), ["ours"]);
        assert_eq!(linked(&sandbox), ["ours"]);
    }
}
