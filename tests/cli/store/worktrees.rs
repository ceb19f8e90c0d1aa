//! One store for all worktrees, even where git cannot say where the others are.

use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, shard_line};

/// The project is a linked worktree of `../main`, which has one entry.
fn linked_worktree() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(
        "git init -q ../main; cd ../main; commit Start; git worktree add -q ../project
         $CTXLOG append -shard=s -msg=first",
    );
    sandbox
}

/// The project is a main worktree whose git folder is `git_dir`, and `../linked` a linked one.
fn separate_git_dir(git_dir: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(&format!(
        "mkdir ../apart; git init -q --separate-git-dir {git_dir}; commit Start
         git worktree add -q ../linked"
    ));
    sandbox
}

#[test]
fn a_worktree_of_a_moved_repository_refuses_until_it_is_repaired() {
    let sandbox = linked_worktree();
    sandbox.script("mv ../main ../moved; mkdir sub");
    for command in ["append -shard=s -msg=m", "pin p", "read -shard=s", "doctor"] {
        let output = sandbox.shell(&format!("cd sub; $CTXLOG {command}"));
        output.exits(1, "git worktree repair");
    }
    let session = Session::new(&sandbox, "claude", "s");
    let payload = session.payload("UserPromptSubmit", serde_json::json!({"prompt": "Go."}));
    session.deliver(payload).exits(0, "which is gone");
    assert_eq!(sandbox.script("find . -name .ctxlog"), "");

    sandbox.script("git -C ../moved worktree repair");
    sandbox.append("s", "second");
    assert_eq!(sandbox.messages("s"), ["first", "second"]);
}

#[test]
fn a_pruned_worktree_refuses_unless_the_store_is_named() {
    let sandbox = linked_worktree();
    sandbox.script("rm -r ../main/.git/worktrees");
    let append = "$CTXLOG append -shard=s -msg=m";
    sandbox.shell(append).exits(1, "pruned");
    sandbox.script(&format!("CTXLOG_DIR=../main/.ctxlog {append}"));
    assert_eq!(sandbox.read("../main/.ctxlog/s.jsonl").lines().count(), 2);
}

#[test]
fn a_worktree_that_moved_inside_its_repository_keeps_the_store() {
    let sandbox = Sandbox::with_git();
    let messages = sandbox.script(
        "git worktree add -q inner; mv ../project ../moved; cd ../moved/inner
         $CTXLOG append -shard=s -msg=kept; git -C .. worktree repair inner; $CTXLOG read -shard=s",
    );
    assert_has(&messages, "kept");
}

#[test]
fn a_broken_submodule_never_writes_to_its_superprojects_store() {
    let sandbox = Sandbox::with_git();
    sandbox.write("lib/.git", "gitdir: ../.git/modules/lib\n");
    let append = "cd lib; $CTXLOG append -shard=s -msg=m";
    sandbox.shell(append).exits(1, "modules/lib, which is gone");
    sandbox.script(&format!("mkdir lib/.ctxlog; {append}"));
    assert!(sandbox.path("lib/.ctxlog/s.jsonl").exists());
    assert!(!sandbox.path(".ctxlog").exists());
}

#[test]
fn what_was_stranded_in_a_worktree_is_named() {
    let sandbox = linked_worktree();
    sandbox.write(".ctxlog/s.jsonl", shard_line("stranded"));
    sandbox.write("sub/.ctxlog/t.jsonl", shard_line("stranded"));
    sandbox.ok(&["pin", "stranded", "--dir=.ctxlog"]);
    for args in [&["read", "-shard=s"][..], &["shards"]] {
        let output = sandbox.run(args);
        output.exits(0, "project/.ctxlog/s.jsonl is not used");
    }
    let findings = sandbox.ok(&["doctor"]);
    assert_has(&findings, "project/.ctxlog/s.jsonl is not in the store");
    assert_has(&findings, "sub/.ctxlog/t.jsonl is not in the store");
    assert_has(&findings, "has 1 job, but is not the store");
}

#[test]
fn a_committed_shard_is_named_only_once_a_worktree_has_changed_it() {
    let sandbox = linked_worktree();
    sandbox.script("(cd ../main; commit Shards); git merge -q $(git -C ../main rev-parse HEAD)");
    assert_eq!(sandbox.run(&["read", "-shard=s"]).stderr, "");
    assert_lacks(&sandbox.ok(&["doctor"]), "not in the store");
    sandbox.write(".ctxlog/s.jsonl", shard_line("stranded"));
    assert_has(&sandbox.ok(&["doctor"]), "s.jsonl is not in the store");
}

#[test]
fn a_separate_git_folder_has_one_store_whoever_writes_first() {
    for git_dir in ["../apart/repo.git", "../apart/.git"] {
        for order in [["project", "linked"], ["linked", "project"]] {
            let sandbox = separate_git_dir(git_dir);
            for name in order {
                sandbox.script(&format!(
                    "cd ../{name}; $CTXLOG append -shard=s -msg={name}; $CTXLOG note {name}"
                ));
            }
            assert_eq!(sandbox.messages("s"), order);
            assert_has(&sandbox.script("cd ../linked; $CTXLOG wake"), "2 actions");
        }
    }
}

#[test]
fn of_two_earlier_stores_the_main_worktrees_is_used_and_the_other_named() {
    let sandbox = separate_git_dir("../apart/repo.git");
    let other = sandbox.root.join("apart/repo.git/ctxlog");
    let session = Session::new(&sandbox, "claude", "s");
    let earlier = session.clone().with_var("CTXLOG_DIR", other.display());
    sandbox.write(".ctxlog/s.jsonl", shard_line("from main"));
    earlier.prompt("Never push.");
    sandbox.write(other.join("s.jsonl"), shard_line("from linked"));
    for name in ["project", "linked"] {
        let read = sandbox.shell(&format!("cd ../{name}; $CTXLOG read -shard=s"));
        let read = read.exits(0, "repo.git/ctxlog/s.jsonl is not used");
        assert_has(&read.stdout, "from main");
    }
    assert_has(&session.start("compact"), "Never push.");
}

#[test]
fn linked_worktrees_follow_a_moved_main_worktree_once_it_has_been_used() {
    let sandbox = separate_git_dir("../apart/repo.git");
    sandbox.append("s", "first");
    let output = sandbox.shell(
        "mv ../project ../moved; cd ../linked; $CTXLOG read -shard=s && exit 9
         (cd ../moved; $CTXLOG shards); $CTXLOG read -shard=s",
    );
    assert_has(&output.exits(0, "is no longer at").stdout, "first");
}

#[test]
fn no_repository_is_found_above_git_s_ceiling() {
    let sandbox = Sandbox::with_history("commit Start; mkdir -p a/b");
    let in_folder = "GIT_CEILING_DIRECTORIES=$PWD/a; export GIT_CEILING_DIRECTORIES; cd a/b";
    sandbox
        .shell(&format!("{in_folder}; $CTXLOG history query"))
        .exits(1, "not a git repository");
    // The folder where the search begins is looked at, even if it is a ceiling.
    let at_top = sandbox.script("GIT_CEILING_DIRECTORIES=$PWD $CTXLOG history query");
    assert_has(&at_top, "Start");
}

#[test]
fn a_head_that_is_a_link_still_names_its_branch() {
    let sandbox = Sandbox::with_history(
        "commit Start; git branch topic; ln -sf refs/heads/topic .git/HEAD
        $CTXLOG activity start Work --path a.rs",
    );
    assert_has(&sandbox.ok(&["activity", "list", "--json"]), "\"topic\"");
}
