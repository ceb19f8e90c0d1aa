//! Which store is used, and that nothing leads out of it.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::sandbox::{Finish, Sandbox, assert_has, shard_line};

/// Appends the folder's own name to the shard `s`, from within that folder.
fn append_in(sandbox: &Sandbox, dir: &str) {
    std::fs::create_dir_all(sandbox.path(dir)).unwrap();
    sandbox
        .command(&["append", "-shard=s", "-msg", dir])
        .current_dir(sandbox.path(dir))
        .finish()
        .success();
}

#[test]
fn subfolders_and_linked_worktrees_share_one_store() {
    let sandbox = Sandbox::with_git();
    append_in(&sandbox, "a/b");
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "-qm", "Commit the journal"]);
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    append_in(&sandbox, "../linked/c");
    assert_eq!(sandbox.messages("s"), ["a/b", "../linked/c"]);

    sandbox.write("../linked/.ctxlog/own.jsonl", shard_line("x"));
    for args in [
        &["read", "-shard=own"][..],
        &["shards"],
        &["search", "-term=x"],
    ] {
        sandbox
            .run(args)
            .exits(0, "linked/.ctxlog/own.jsonl is not used");
    }
}

#[test]
fn a_bare_repositorys_worktrees_share_a_store_in_its_git_folder() {
    let sandbox = Sandbox::with_git();
    sandbox.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    for name in ["../one", "../two"] {
        sandbox.git(&["-C", "../bare.git", "worktree", "add", "-q", name]);
        append_in(&sandbox, name);
    }
    assert_eq!(
        sandbox.read("../bare.git/ctxlog/s.jsonl").lines().count(),
        2
    );
}

#[test]
fn the_nearest_store_serves_shards_and_the_top_one_jobs() {
    let sandbox = Sandbox::with_git();
    sandbox.write("../.ctxlog/s.jsonl", "");
    sandbox.write("app/.ctxlog/s.jsonl", "");
    append_in(&sandbox, "app/src");
    append_in(&sandbox, "lib");
    assert_has(&sandbox.read("app/.ctxlog/s.jsonl"), "app/src");
    assert_eq!(sandbox.messages("s"), ["lib"]);
    sandbox
        .command(&["note", "n"])
        .current_dir(sandbox.path("app"))
        .finish()
        .success();
    assert_eq!(
        sandbox.read(".ctxlog/.local/jobs/default/JOURNAL.md"),
        "1. n\n"
    );
}

#[test]
fn the_global_store_is_used_only_when_asked_for() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["append", "-shard=s", "-msg=g", "-global"])
        .exits(0, "ok: appended to ~/.ctxlog/s.jsonl");
    append_in(&sandbox, "../home/work");
    assert_eq!(sandbox.read("../home/.ctxlog/s.jsonl").lines().count(), 1);
}

#[test]
fn the_flag_names_the_store_before_the_variable_does() {
    let sandbox = Sandbox::new();
    sandbox
        .script("export CTXLOG_DIR=env; $CTXLOG append -shard=s -msg=e; $CTXLOG note n --dir=flag");
    assert!(sandbox.path("env/s.jsonl").exists());
    assert!(sandbox.path("flag/.local/jobs/default").exists());
}

#[test]
fn reading_creates_nothing() {
    let sandbox = Sandbox::with_git();
    let before = sandbox.tree();
    for args in [
        &["read", "-shard=s"][..],
        &["search", "-term=x"],
        &["shards"],
        &["wake", "-shard=s"],
        &["jobs"],
        &["doctor"],
    ] {
        sandbox.ok(args);
    }
    sandbox.ok(&["clear", "-shard=s"]);
    sandbox
        .run(&["pin", "x", "--replaces=1"])
        .exits(1, "no pin 1");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn local_is_private_and_invisible_to_git() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["pin", "rule"]);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    let mode = sandbox
        .path(".ctxlog/.local")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o700);
}

#[test]
fn a_store_of_a_later_format_is_left_alone() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["pin", "rule"]);
    assert_eq!(sandbox.read(".ctxlog/.local/format"), "1\n");
    sandbox.write(".ctxlog/.local/format", "2\n");
    let before = sandbox.tree();
    for args in [
        &["wake"][..],
        &["note", "n"],
        &["append", "-shard=s", "-msg=m"],
    ] {
        sandbox.run(args).exits(1, "format version 2");
    }
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn names_and_links_cannot_lead_outside() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["note", "n"]);
    sandbox.write("../outside/s.jsonl", shard_line("secret"));
    for (link, target) in [
        ("file.jsonl", "../../outside/s.jsonl"),
        ("dir", "../../outside"),
        ("dangling.jsonl", "../../outside/new.jsonl"),
        ("private", ".local"),
        (".local/jobs/away", "../../../../outside"),
    ] {
        symlink(target, sandbox.path(".ctxlog").join(link)).unwrap();
    }
    let before = sandbox.tree();
    for shard in [
        "file",
        "dir/s",
        "dir/new/x",
        "dangling",
        "private/x",
        ".local/x",
        "a/../../x",
    ] {
        for args in [
            &["append", "-msg=m"][..],
            &["read"],
            &["delete", "-line=1"],
            &["clear"],
            &["sleep"],
        ] {
            sandbox
                .run(&[args, &["-shard", shard]].concat())
                .exits(1, "");
        }
    }
    for job in ["away", "../x", "a/b", ".."] {
        sandbox.run(&["note", "n", "--job", job]).exits(1, "");
    }
    assert_eq!(
        sandbox
            .run(&["search", "-term=secret"])
            .exits(1, "outside the store")
            .stdout,
        ""
    );
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_link_within_the_store_survives_a_rewrite() {
    let sandbox = Sandbox::new();
    sandbox.append("real", "a");
    symlink("real.jsonl", sandbox.path(".ctxlog/alias.jsonl")).unwrap();
    sandbox.ok(&["update", "-shard=alias", "-line=1", "-msg=b"]);
    assert!(sandbox.path(".ctxlog/alias.jsonl").is_symlink());
    assert_eq!(sandbox.messages("real"), ["b"]);
}

#[test]
fn a_store_that_cannot_be_written_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write(".ctxlog", "a file");
    sandbox
        .run(&["append", "-shard=s", "-msg=m"])
        .exits(1, "a file stands where a folder is needed");
    sandbox
        .shell("rm .ctxlog; mkdir .ctxlog; mkfifo .ctxlog/s.jsonl")
        .success();
    sandbox
        .run(&["read", "-shard=s"])
        .exits(1, "not a regular file");
}

#[test]
fn a_link_that_came_with_the_repository_is_not_followed() {
    let sandbox = Sandbox::with_git();
    sandbox.write("../outside/PINNED.md", "a private file");
    sandbox
        .shell(
            "ln -s ../outside .ctxlog && ln -s ../outside .agentjournal && git add .agentjournal",
        )
        .success();
    sandbox.append("s", "the user's own link works");
    assert_eq!(sandbox.wake(&[])["pins"], json!([]));
    sandbox.git(&["add", ".ctxlog"]);
    sandbox
        .run(&["clear", "-shard=s"])
        .exits(1, "came with the repository");
    assert!(sandbox.path("../outside/s.jsonl").exists());
}
