//! Many refs, many branches and large patches: the answers stay right, and few gits are started.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::git_log::{gits_started, path_with_git, path_with_logging_git};
use crate::support::host::Session;
use crate::support::sandbox::{Finish, Sandbox, assert_has, assert_lacks, eventually, strings};

const LIVE: &str = ".ctxlog/.local/worklog/live.jsonl";

/// `branch NAME` announces work on `shared` on a new branch, and commits a file of that name there.
const PRELUDE: &str = r#"
    branch() {
        checkout -b "$1" main
        $CTXLOG activity start T --path shared --agent "agent-$1"
        write "$1" one; commit "$1"; checkout main
    }
"#;

fn repository(init_flags: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(&format!(
        "git init -q -b main {init_flags}; write shared a; commit Start; {PRELUDE} {script}"
    ));
    sandbox
}

/// Runs `activity check` with that PATH, and returns the branches that overlap.
fn check(sandbox: &Sandbox, path: &str) -> Vec<String> {
    let mut command = sandbox.command(&["activity", "check", "shared", "--agent=me", "--json"]);
    let rows = command.env("PATH", path).finish().success().rows();
    let mut branches = strings(&rows, "branch");
    branches.sort();
    branches
}

/// Why each archived activity has ended, by its branch.
fn endings(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let mut endings = BTreeMap::new();
    for row in sandbox.rows(&["activity", "list", "--archived"]) {
        let branch = row["branch"].as_str().unwrap().to_owned();
        endings.insert(
            branch,
            row["archived"]["reason"].as_str().unwrap().to_owned(),
        );
    }
    endings
}

#[test]
fn a_commit_on_main_takes_two_gits_for_all_branches_and_then_none() {
    let sandbox = repository(
        "",
        "for n in $(seq 12); do branch b$n; done; write other a; commit Other",
    );
    let path = path_with_logging_git(&sandbox);
    for _ in 0..2 {
        assert_eq!(check(&sandbox, &path).len(), 12);
        assert_eq!(gits_started(&sandbox), 2);
    }
}

#[test]
fn every_fate_of_many_branches_takes_a_few_gits_in_all() {
    let script = r#"
        kinds="open merged squashed changed picked reset deleted renamed"
        for n in 1 2 3; do for kind in $kinds; do branch $kind$n; done; done
        for n in 1 2 3; do
            checkout picked$n; append picked$n two; commit More; checkout main
            git merge -q --no-edit merged$n
            git merge -q --squash squashed$n; commit Squashed
            git merge -q --squash changed$n; commit Squashed; append changed$n two; commit Again
            git cherry-pick main..picked$n; append picked$n three; commit Again
            git merge -q --squash reset$n; commit Squashed; git branch -f reset$n main
            git branch -D deleted$n; git branch -m renamed$n new$n
            write open$n other; commit Unrelated
        done"#;
    let sandbox = repository("", script);
    let path = path_with_logging_git(&sandbox);
    let live = ["new1", "new2", "new3", "open1", "open2", "open3"];
    assert_eq!(check(&sandbox, &path), live);
    assert!(
        gits_started(&sandbox) <= 11,
        "{}",
        sandbox.read("../git.log")
    );
    assert_lacks(&sandbox.read("../git.log"), "--branches");

    let endings = endings(&sandbox);
    assert_eq!(endings.len(), 18);
    for (branch, reason) in endings {
        let is_deleted = branch.starts_with("deleted");
        assert_eq!(
            reason,
            if is_deleted {
                "branch-deleted"
            } else {
                "merged"
            }
        );
    }
}

#[test]
fn a_git_that_hangs_is_ended_and_asked_again_later() {
    let sandbox = repository("", "branch topic; git merge -q topic");
    let path = path_with_git(&sandbox, "sleep 3600");
    assert_eq!(check(&sandbox, &path), ["topic"]);
    assert_eq!(endings(&sandbox)["topic"], "merged");
}

#[test]
fn a_prompt_settles_a_few_branches_itself() {
    let sandbox = repository("", "branch a; branch b; git merge -q a");
    let session = Session::new(&sandbox, "claude", "s");
    session.prompt("Go on");
    let told = session.read_file("shared");
    assert_has(&told, "on branch b");
    assert_lacks(&told, "on branch a");
}

#[test]
fn a_prompt_leaves_many_branches_to_one_other_process() {
    let script = "for n in $(seq 12); do branch b$n; done
        $CTXLOG notable add 'Mind the gap' --importance high; git merge -q b7";
    let sandbox = repository("", script);
    // Otherwise the start would have history read, which lists commits too.
    sandbox.ok(&["history", "query"]);
    // Git is held up until the hooks have ended, so they cannot have waited for it.
    let gate = sandbox.path("../gate");
    let log = sandbox.path("../git.log");
    let before = format!(
        "case \"$*\" in *rev-list*) echo >> {}; until [ -e {} ]; do sleep 0.02; done;; esac",
        log.display(),
        gate.display()
    );
    let path = path_with_git(&sandbox, &before);
    let session = Session::new(&sandbox, "claude", "s").with_var("PATH", path);
    assert_has(&session.start("startup"), "Mind the gap");
    session.prompt("Go on");
    assert_lacks(&sandbox.read(LIVE), "merged");

    sandbox.write("../gate", "");
    eventually(|| sandbox.read(LIVE).contains("merged"));
    assert_eq!(gits_started(&sandbox), 1);
    assert_eq!(Vec::from_iter(endings(&sandbox).keys()), ["b7"]);
}

/// `store` puts the refs, of which there are thousands, in the form to be tested.
fn check_refs_are_found(init_flags: &str, store: &str) {
    let script = format!(
        r#"for name in a m/1 z gone; do branch $name; done
        head=$(git rev-parse HEAD); git tag -a -m Tag v1
        seq 3000 | sed "s,.*,create refs/heads/m/1-& $head," | git update-ref --stdin
        git branch -D gone; git pack-refs --all; {store}"#
    );
    let sandbox = repository(init_flags, &script);
    let path = path_with_logging_git(&sandbox);
    // The second session is answered from whatever the first has left in a cache.
    for id in ["first", "second"] {
        let session = Session::new(&sandbox, "claude", id).with_var("PATH", &path);
        let told = session.read_file("shared");
        for branch in ["a", "m/1", "z"] {
            assert_has(&told, &format!("on branch {branch} "));
        }
        assert_lacks(&told, "gone");
    }
    assert_eq!(gits_started(&sandbox), 0);

    sandbox.script(&format!(
        "git branch -D z; git branch -m a b; git pack-refs --all; {store}"
    ));
    assert_eq!(check(&sandbox, &path), ["b", "m/1"]);
}

#[test]
fn branches_are_found_among_packed_refs() {
    check_refs_are_found("", "");
}

#[test]
fn branches_are_found_among_packed_refs_that_are_not_sorted() {
    let reverse = "grep ' refs/' .git/packed-refs | sort -r -k2 > ../refs
        mv ../refs .git/packed-refs";
    check_refs_are_found("", reverse);
}

#[test]
#[ignore = "needs git 2.45"]
fn branches_are_found_through_the_index_of_a_reftable() {
    check_refs_are_found("--ref-format=reftable", "");
    // Small blocks give the index several levels.
    let small_blocks = "git branch -f spare; git -c reftable.blockSize=256 pack-refs --all";
    check_refs_are_found("--ref-format=reftable", small_blocks);
}

#[test]
fn a_large_patch_is_recorded_whole_in_one_group_and_once() {
    let sandbox = Sandbox::with_git();
    sandbox.script("mkdir real; ln -s real link; touch real/target; ln -s real/target alias");
    let mut files: Vec<String> = (0..2000).map(|n| format!("d{}/f{n}", n % 7)).collect();
    let mut patch = "*** Begin Patch\n".to_owned();
    for file in files
        .iter()
        .map(String::as_str)
        .chain(["link/a", "alias", "../outside"])
    {
        patch += &format!("*** Add File: {file}\n+x\n");
    }
    let session = Session::new(&sandbox, "codex", "s");
    for _ in 0..2 {
        session.tool("apply_patch", json!({"command": patch}));
    }
    files.extend(["real/a".to_owned(), "real/target".to_owned()]);
    assert_eq!(
        sandbox.rows(&["activity", "list"])[0]["paths"],
        json!(files)
    );
    assert!(sandbox.read(LIVE).matches("\"edited\"").count() <= 2);
    assert_has(
        &Session::new(&sandbox, "claude", "other").read_file("d4/f1999"),
        "edited by s",
    );
}

#[test]
fn a_patch_whose_paths_fit_no_action_is_still_journaled() {
    let sandbox = Sandbox::with_git();
    let folder = format!("{}/", "long".repeat(50)).repeat(10);
    let mut patch = "*** Begin Patch\n".to_owned();
    for n in 0..600 {
        patch += &format!("*** Add File: {folder}{n}\n+x\n");
    }
    let session = Session::new(&sandbox, "codex", "s");
    session.tool("apply_patch", json!({"command": patch}));
    assert_eq!(session.actions().len(), 1);
}

#[test]
fn a_path_of_absurd_depth_is_passed_over() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    session.read_file(&"a/".repeat(30_000));
    let moves = "cd a;".repeat(30_000);
    session.shell(&format!("{moves} git apply <<E\n--- a/f\n+++ b/f\nE"));
    assert_eq!(session.actions().len(), 2);
    assert!(sandbox.rows(&["activity", "list"]).is_empty());
}

#[test]
fn hooks_read_past_blank_and_torn_lines() {
    let sandbox = repository("", "branch topic");
    let record = sandbox.read(LIVE);
    sandbox.write(LIVE, format!("\r\n{}\n\n{record}", &record[..50]));
    let told = Session::new(&sandbox, "claude", "s").read_file("shared");
    assert_has(&told, "on branch topic");
    sandbox
        .run(&["activity", "check", "shared", "--agent=me"])
        .exits(0, "line 2 is damaged");
}
