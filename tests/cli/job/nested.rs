//! A session's job, as seen from a submodule or a nested repository.

use serde_json::json;

use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has};

/// The project has the submodule `lib`, and that has the plain repository `lib/deep`.
fn with_nested_repositories() -> Sandbox {
    let sandbox = Sandbox::with_git();
    sandbox.script(
        "git clone -q . ../upstream; git -c protocol.file.allow=always submodule -q add \
         \"$PWD/../upstream\" lib; git init -q lib/deep",
    );
    sandbox
}

#[test]
fn commands_reach_the_sessions_job_from_any_depth() {
    let sandbox = with_nested_repositories();
    let session = Session::new(&sandbox, "claude", "s");
    session.prompt("Never push.");
    for dir in ["lib", "lib/deep"] {
        let wake_up = sandbox.script(&format!(
            "cd {dir}; export CLAUDE_CODE_SESSION_ID=s
             $CTXLOG pin {dir}; $CTXLOG note n; $CTXLOG sleep; $CTXLOG jobs; $CTXLOG wake"
        ));
        assert_has(&wake_up, "Never push.");
    }
    assert_eq!(session.pins(), ["Never push.", "lib", "lib/deep"]);
    assert_eq!(session.wake()["folds"].as_array().unwrap().len(), 2);
    assert_eq!(sandbox.script("find lib -name .ctxlog"), "");
}

#[test]
fn a_shell_without_a_session_id_reaches_the_job_by_its_name() {
    let sandbox = with_nested_repositories();
    let session = Session::new(&sandbox, "claude", "s");
    session.prompt("Never push.");
    sandbox.script("cd lib; $CTXLOG pin named --job s");
    assert_eq!(session.pins(), ["Never push.", "named"]);
}

#[test]
fn outside_a_session_and_in_its_own_a_submodule_keeps_its_store() {
    let sandbox = with_nested_repositories();
    Session::new(&sandbox, "claude", "outer").prompt("Never push.");
    sandbox.ok(&["pin", "outer", "--job=shared-name"]);
    let lib = sandbox.path("lib");
    let inner = Session::new(&sandbox, "claude", "inner");
    let inner = inner.with_var("CLAUDE_PROJECT_DIR", lib.display());
    inner.prompt("Only here.");
    sandbox.script(
        "cd lib; $CTXLOG pin a; $CTXLOG pin b --job=shared-name
         CLAUDE_CODE_SESSION_ID=inner $CTXLOG pin c",
    );
    let jobs = sandbox.script("ls lib/.ctxlog/.local/jobs");
    assert_eq!(jobs, "default\ninner\nshared-name\n");
    assert_has(
        &sandbox.script("cd lib; $CTXLOG wake --job=inner"),
        "2 pins",
    );
}

#[test]
fn a_hook_that_is_told_of_a_submodule_leaves_the_job_where_it_is() {
    let sandbox = with_nested_repositories();
    let session = Session::new(&sandbox, "codex", "s");
    session.prompt("First.");
    let from_lib = json!({"prompt": "Second.", "cwd": sandbox.path("lib")});
    session.send("UserPromptSubmit", from_lib);
    assert_eq!(session.pins(), ["First.", "Second."]);
}
