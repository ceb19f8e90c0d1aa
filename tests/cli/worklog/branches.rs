//! Activities end with their branches, through real merges and deletions.

use crate::support::sandbox::Sandbox;

/// `change FILE LINE` commits one more line of a file, and `start` announces an activity.
const PRELUDE: &str = r#"set -e
    change() { echo "$2" >> "$1"; git add "$1"; git commit -qm "$1 $2"; }
    checkout() { git checkout -q "$@"; }
    start() { $CTXLOG activity start T "$@"; }
    change shared "$(seq 20)"; checkout -b topic
"#;

/// What has become of the one activity after `script`, which begins on the new branch `topic`:
/// `live`, or the reason why it was archived.
fn fate(init_flags: &str, script: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox
        .shell(&format!("git init -q {init_flags}; {PRELUDE} {script}"))
        .success();
    let mut fates = vec!["live"; sandbox.rows(&["activity", "list"]).len()];
    let archived = sandbox.rows(&["activity", "list", "--archived"]);
    for row in &archived {
        fates.push(row["archived"]["reason"].as_str().unwrap());
    }
    fates.join(" ")
}

#[test]
fn merged_branches_are_archived() {
    for script in [
        // Merged, with and without a merge commit or a rebase.
        "start; change a 1; checkout main; git merge -q topic",
        "change a 1; start; checkout main; change b 1; git merge -q --no-edit topic",
        "start; change a 1; checkout main; change b 1; checkout topic; git rebase -q main
         checkout main; git merge -q topic",
        // Squashed or picked, so that only the changes are in main.
        "start; change a 1; change a 2
         checkout main; git merge -q --squash topic; git commit -qm Squashed; change a 3",
        "start; change a 1; checkout main; git merge -q --squash topic; change b 'with more'",
        "start; change a 1; change b 1
         checkout main; change c 1; git cherry-pick main..topic; change a 2",
        // Squashed, and then brought up to date with main.
        "start; change a 1; checkout main; git merge -q --squash topic; git commit -qm Squashed
         checkout topic; git merge -q --no-edit main",
        "start; change a 1; checkout main; git merge -q --squash topic; git commit -qm Squashed
         checkout topic; git reset -q --hard main",
        // Merged only in a remote, whatever its name.
        "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main
         start; change a 1; git push -q origin topic:main",
        "git init -q --bare ../remote; git remote add hub ../remote; git push -q hub main
         start; change a 1; git push -q hub topic:main",
        // With a ref that was renamed or packed.
        "start; git branch -m renamed; $CTXLOG activity list; change a 1
         checkout main; git merge -q renamed",
        "start; change a 1; $CTXLOG activity list
         checkout main; git merge -q topic; git pack-refs --all",
    ] {
        assert_eq!(fate("-b main", script), "merged", "{script}");
    }
}

#[test]
fn deleted_branches_are_archived() {
    for script in [
        "start; checkout main; git branch -D topic",
        "git worktree add -q --detach ../w; (cd ../w; start); git worktree remove ../w",
    ] {
        assert_eq!(fate("-b main", script), "branch-deleted", "{script}");
    }
}

#[test]
fn the_default_branch_may_have_any_name() {
    let script = "start; change a 1; checkout line; git merge -q topic";
    assert_eq!(fate("-b line", script), "merged");
}

#[test]
fn a_merged_branch_can_have_a_new_activity() {
    let script = "start; change a 1; checkout main; git merge -q topic; checkout topic; start";
    assert_eq!(fate("-b main", script), "live merged");
}

#[test]
fn other_branches_stay() {
    for script in [
        // No work yet, though main has all of the branch.
        "start",
        "start; checkout main; change b 1",
        "start; checkout main; change b 1; checkout topic; git merge -q main",
        "start; checkout main; change b 1; checkout topic; git rebase -q main",
        // Work that main lacks.
        "start; change a 1; checkout main; change a 2",
        "start; change a 1; checkout main; git merge -q topic; checkout topic; change a 2",
        // What was merged is from before the activity.
        "change a 1; checkout main; git merge -q topic; checkout topic; start
         checkout main; change b 1; checkout topic; git rebase -q main",
        "change a 1; checkout main; git merge -q --squash topic; git commit -qm Squashed
         checkout topic; start; checkout main; change b 1",
        "change a 1; checkout -b stacked; start; checkout main; git merge -q topic",
        // Work on main itself, and work that was thrown away.
        "checkout main; start; change a 1",
        "start; change a 1; checkout main; change b 1; checkout topic; git reset -q --hard main",
        // Merged, but an agent is editing on.
        r#"start; change a 1; git fetch -q . topic:main; touch b
           echo '{"session_id": "s", "hook_event_name": "PostToolUse",
               "tool_name": "Edit", "tool_input": {"path": "b"}}' | $CTXLOG hook claude"#,
        // No file for the branch: it is yet to be made, or packed, or there is none.
        "start --branch planned; checkout main; change a 1",
        "start; git pack-refs --all",
        "checkout --detach; start; start; change a 1",
    ] {
        assert_eq!(fate("-b main", script), "live", "{script}");
    }
}

fn check_format(format: &str) {
    let init = format!("-b main {format}");
    // Enough refs to fill several blocks of a reftable.
    let many = "seq 500 | sed 's,.*,create refs/heads/many-& HEAD,' | git update-ref --stdin";
    assert_eq!(fate(&init, &format!("{many}; start; change a 1")), "live");
    assert_eq!(
        fate(
            &init,
            &format!("{many}; start; change a 1; checkout main; git merge -q topic")
        ),
        "merged"
    );
    assert_eq!(
        fate(
            &init,
            "git worktree add -q ../w; (cd ../w; start); git worktree remove ../w; git branch -D w"
        ),
        "branch-deleted"
    );
}

#[test]
fn sha256_works() {
    check_format("--object-format=sha256");
}

#[test]
#[ignore = "needs git 2.45"]
fn reftables_work() {
    check_format("--ref-format=reftable");
    check_format("--ref-format=reftable --object-format=sha256");
}

#[test]
fn detached_worktrees_are_told_apart_and_a_rebase_keeps_its_branch() {
    let sandbox = Sandbox::with_git();
    // `-x false` stops the rebase halfway, where HEAD is detached.
    let script = "git worktree add -q --detach ../w; (cd ../w; start)
        change a 1; git rebase -q -x false HEAD~1 || start
        checkout --detach; git rebase --quit; start";
    sandbox.shell(&format!("{PRELUDE} {script}")).success();
    assert_eq!(
        sandbox.column(&["activity", "list"], "branch"),
        ["detached:w", "topic", "detached:HEAD"]
    );
}
