//! Writers that have other rights than the checkout's owner. These tests act as two users, so
//! they need root.

use std::os::unix::process::CommandExt;

use serde_json::json;

use super::COPY;
use crate::support::host::Session;
use crate::support::sandbox::{BINARY, Finish, Output, Sandbox, assert_has, assert_lacks};

const OWNER: u32 = 54321;

/// A repository that belongs to [`OWNER`], with a copy of the binary that this user can reach.
fn owned_repository() -> Sandbox {
    let sandbox = Sandbox::with_git();
    sandbox.script(&format!(
        "cp {BINARY} ../ctxlog; chown -R {OWNER}:{OWNER} .."
    ));
    sandbox
}

#[track_caller]
fn as_owner(sandbox: &Sandbox, script: &str) -> Output {
    let mut shell = sandbox.program("sh");
    shell.args(["-ec", script]).uid(OWNER).gid(OWNER);
    shell.finish().success()
}

#[test]
#[ignore = "needs root"]
fn root_leaves_nothing_that_the_owner_cannot_write() {
    let sandbox = owned_repository();
    let session = Session::new(&sandbox, "claude", "one");
    session.start("startup");
    session.prompt("Use tabs");
    session.tool("Edit", json!({"file_path": "a.rs"}));
    sandbox.append("deep/s", "root");
    sandbox.ok(&["sleep", "--job=one"]);

    assert_eq!(sandbox.script(&format!("find . ! -uid {OWNER}")), "");
    as_owner(
        &sandbox,
        "../ctxlog append -shard=deep/s -msg=owner; ../ctxlog pin --job=one more",
    );
}

/// Codex's sandbox lets a command write the worktree, but not the git folder.
#[test]
#[ignore = "needs root"]
fn what_a_sandboxed_command_did_reaches_the_copy_with_the_next_hook() {
    let sandbox = owned_repository();
    as_owner(
        &sandbox,
        &format!(
            "../ctxlog append -shard=s -msg=Zq4secret; ../ctxlog append -shard=s -msg=stays
            ../ctxlog append -shard=cleared -msg=Zq4cleared
            find {COPY} -type d -exec chmod a-w {{}} +"
        ),
    );
    let sandboxed = as_owner(
        &sandbox,
        "../ctxlog delete -shard=s -line=1; ../ctxlog clear -shard=cleared
        ../ctxlog append -shard=new -msg=first; ../ctxlog shards",
    );
    assert_lacks(&sandboxed.stderr, "warning");

    sandbox.script(&format!("chmod -R u+w {COPY}"));
    Session::new(&sandbox, "claude", "one").shell("ctxlog append -shard=new -msg=first");
    assert!(!sandbox.has_stored("Zq4"));
    sandbox.script(&format!("find {COPY} -type d -exec chmod a-w {{}} +"));
    let after_clean = as_owner(&sandbox, "git clean -fdq; ../ctxlog read -shard=new");
    assert_has(&after_clean.stderr, "lacks 1 entry");

    sandbox.script(&format!("chmod -R u+w {COPY}"));
    as_owner(&sandbox, "../ctxlog doctor --recover");
    assert_eq!(sandbox.messages("s"), ["stays"]);
    assert_eq!(sandbox.messages("new"), ["first"]);
}
