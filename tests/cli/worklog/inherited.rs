//! An edit is no overlap for a branch whose history has it, whichever front end is asked.

use serde_json::json;

use crate::support::fixtures::start_activity;
use crate::support::git_log::{gits_started, path_with_logging_git};
use crate::support::host::{Session, fresh_id};
use crate::support::http::{HttpClient, VIEW};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

const FILE: &str = "src/a.rs";

/// The agent `ada` has edited [`FILE`] on the branch `first`, in a worktree of that name. The
/// project's own worktree is on `second`.
fn with_edit() -> Sandbox {
    let sandbox = Sandbox::with_history(
        "write src/a.rs one; write .gitignore .ctxlog
        GIT_COMMITTER_DATE=2026-01-01T12:00:00Z commit Start
        git worktree add -q ../first; checkout -b second",
    );
    edit(&sandbox, "ada", "../first/src/a.rs");
    sandbox
}

/// [`with_edit`], where the edit is committed and `second` has merged it.
fn with_inherited_edit() -> Sandbox {
    let sandbox = with_edit();
    sandbox.script("(cd ../first; commit Edit); git merge -q first");
    sandbox
}

/// Changes a file, and reports that as the agent's hook would.
fn edit(sandbox: &Sandbox, agent: &str, path: &str) {
    sandbox.script(&format!("append {path} 'by {agent}'"));
    Session::new(sandbox, "claude", agent).tool("Edit", json!({"file_path": path}));
}

/// What a session is told when it reads [`FILE`]. It has not asked git, nor been told before.
fn told_at_tool_call(sandbox: &Sandbox) -> String {
    Session::new(sandbox, "claude", &fresh_id()).read_file(FILE)
}

fn now_page(sandbox: &Sandbox) -> String {
    HttpClient::start(sandbox.command(VIEW)).get("/").body
}

/// Checks that hooks, `activity check` and `brief` all say that of ada's edit.
#[track_caller]
fn assert_overlap(sandbox: &Sandbox, expected: bool) {
    let id = fresh_id();
    let session = Session::new(sandbox, "claude", &id);
    session.start("startup");
    let told = session.read_file(FILE);
    assert_eq!(told.contains("ada"), expected, "hook: {told}");
    let checked = sandbox.ok(&["activity", "check", FILE, "--agent=bo"]);
    assert_eq!(checked.contains("ada"), expected, "check: {checked}");
    let brief = sandbox.ok(&["brief", FILE, "--agent=bo"]);
    assert_eq!(brief.contains("ada"), expected, "brief: {brief}");
}

#[test]
fn an_edit_overlaps_until_its_commit_is_in_the_other_branch() {
    let sandbox = with_edit();
    assert_overlap(&sandbox, true);
    sandbox.script("cd ../first; commit Edit");
    assert_overlap(&sandbox, true);
    sandbox.script("write other x; commit Other; git merge -q --no-edit first");
    assert_overlap(&sandbox, false);
    sandbox.script("git reset -q --hard main");
    assert_overlap(&sandbox, true);
}

#[test]
fn a_branch_started_from_the_edit_has_it_and_a_third_does_not() {
    let sandbox = with_edit();
    sandbox.script(
        "(cd ../first; commit Edit; write later x; commit Later)
        checkout -b stacked first~",
    );
    assert_overlap(&sandbox, false);
    let on_second = sandbox.ok(&["activity", "check", FILE, "--branch=second"]);
    assert_has(&on_second, "ada");
    assert_eq!(told_at_tool_call(&sandbox), "");

    sandbox.script("git branch named first; checkout --detach first");
    assert_eq!(
        sandbox.ok(&["activity", "check", FILE, "--branch=named"]),
        ""
    );
    assert_overlap(&sandbox, false);
}

#[test]
fn a_later_edit_overlaps_at_once_and_until_it_is_inherited_too() {
    let sandbox = with_inherited_edit();
    assert_overlap(&sandbox, false);
    edit(&sandbox, "ada", "../first/src/a.rs");
    assert_has(&told_at_tool_call(&sandbox), "ada");
    assert_overlap(&sandbox, true);
    sandbox.script("cd ../first; commit Again");
    assert_overlap(&sandbox, true);
    sandbox.script("git merge -q first");
    assert_overlap(&sandbox, false);
}

#[test]
fn a_change_that_was_left_out_of_the_commit_still_overlaps() {
    let sandbox = with_inherited_edit();
    sandbox.script("append ../first/src/a.rs more");
    assert_overlap(&sandbox, true);
    sandbox.script("git -C ../first restore src/a.rs");
    assert_overlap(&sandbox, false);
}

#[test]
fn an_edit_that_is_stashed_or_only_announced_still_overlaps() {
    let sandbox = with_edit();
    sandbox.script("(cd ../first; git stash -q; write other x; commit Other); git merge -q first");
    assert_overlap(&sandbox, true);

    let sandbox = with_inherited_edit();
    start_activity(&sandbox, "ada", &["--branch=first", "--path", FILE]);
    assert_overlap(&sandbox, true);
}

#[test]
fn a_conflict_that_was_resolved_in_a_merge_counts_as_committed_there() {
    let sandbox = with_inherited_edit();
    sandbox.script(
        "checkout -b side main; append src/a.rs side; commit Side; checkout second
        cd ../first; git merge -q side || write src/a.rs resolved; commit Merge
        cd ../project; git merge -q side || write src/a.rs otherwise; commit Merge",
    );
    assert_overlap(&sandbox, true);
    sandbox.script("git reset -q --hard first");
    assert_overlap(&sandbox, false);
}

#[test]
fn one_worktree_may_go_on_to_a_new_branch() {
    let sandbox =
        Sandbox::with_history("write .gitignore .ctxlog; commit Start; checkout -b first");
    edit(&sandbox, "ada", FILE);
    sandbox.script("commit Edit");
    // On its own branch the agent may well go on with the file.
    assert_overlap(&sandbox, true);
    sandbox.script("checkout -b second; append src/a.rs more");
    assert_overlap(&sandbox, false);
}

#[test]
fn the_now_page_drops_the_overlap_from_both_activities() {
    let sandbox = with_inherited_edit();
    edit(&sandbox, "bo", FILE);
    let page = now_page(&sandbox);
    assert_has(&page, FILE);
    assert_lacks(&page, "high overlap");
    // Whoever asks on the first branch is about to edit the file again.
    let on_first = sandbox.ok(&["activity", "check", FILE, "--branch=first", "--agent=ada"]);
    assert_has(&on_first, "bo on branch second");

    edit(&sandbox, "ada", "../first/src/a.rs");
    assert_has(&now_page(&sandbox), "high overlap");
}

#[test]
fn git_is_asked_only_after_a_change_and_never_at_a_tool_call() {
    let sandbox = with_inherited_edit();
    edit(&sandbox, "bo", FILE);
    let path = path_with_logging_git(&sandbox);
    let session = Session::new(&sandbox, "claude", "cy").with_var("PATH", &path);
    assert_has(&session.read_file(FILE), "ada");
    assert_eq!(gits_started(&sandbox), 0);

    let viewer = HttpClient::start(session.command(VIEW));
    assert_lacks(&viewer.get("/").body, "high overlap");
    let at_first = gits_started(&sandbox);
    assert_ne!(at_first, 0);
    assert_lacks(&viewer.get("/").body, "high overlap");
    let later = Session::new(&sandbox, "claude", "di").with_var("PATH", &path);
    assert_lacks(&later.read_file(FILE), "ada");
    assert_eq!(gits_started(&sandbox), at_first);

    sandbox.script("append ../first/src/a.rs more");
    for _ in 0..2 {
        assert_has(&viewer.get("/").body, "high overlap");
        assert_eq!(gits_started(&sandbox), at_first + 1);
    }
}
