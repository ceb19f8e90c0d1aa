//! Activities end with their branches, through real merges and deletions.

use crate::support::sandbox::{Sandbox, strings};

/// `change FILE LINE` commits one more line of a file, and `start` announces an activity.
const PRELUDE: &str = r#"set -e
    change() { echo "$2" >> "$1"; git add "$1"; git commit -qm "$1 $2"; }
    checkout() { git checkout -q "$@"; }
    start() { $CTXLOG activity start T "$@"; }
    change shared "$(seq 20)"; checkout -b topic
"#;

/// What has become of the one activity after `script`, which begins on the new branch `topic`.
fn fate(init: &str, script: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox
        .shell(&format!("git init -q {init}; {PRELUDE} {script}"))
        .success();
    let live = sandbox
        .rows(&["activity", "list"])
        .into_iter()
        .map(|_| "live".to_owned());
    let archived = sandbox.rows(&["activity", "list", "--archived"]);
    live.chain(strings(
        archived.iter().map(|row| &row["archived"]),
        "reason",
    ))
    .collect::<Vec<_>>()
    .join(" ")
}

#[test]
fn merged_and_deleted_branches_are_archived() {
    for script in [
        "start; change a 1; checkout main; git merge -q topic",
        "change a 1; start; checkout main; change b 1; git merge -q --no-edit topic",
        "start; change a 1; checkout main; change b 1; checkout topic; git rebase -q main; checkout main; git merge -q topic",
        "start; change a 1; change a 2; checkout main; git merge -q --squash topic; git commit -qm Squashed; change a 3",
        "start; change a 1; checkout main; git merge -q --squash topic; change b 'with more'",
        "start; change a 1; change b 1; checkout main; change c 1; git cherry-pick main..topic; change a 2",
        "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main; start; change a 1; git push -q origin topic:main",
        "start; change a 1; checkout main; git merge -q --squash topic; git commit -qm S; checkout topic; git merge -q --no-edit main",
        "start; change a 1; checkout main; git merge -q --squash topic; git commit -qm S; checkout topic; git reset -q --hard main",
        "git init -q --bare ../remote; git remote add hub ../remote; git push -q hub main; start; change a 1; git push -q hub topic:main",
        "start; git branch -m renamed; $CTXLOG activity list; change a 1; checkout main; git merge -q renamed",
        "start; change a 1; $CTXLOG activity list; checkout main; git merge -q topic; git pack-refs --all",
    ] {
        assert_eq!(fate("-b main", script), "merged", "{script}");
    }
    assert_eq!(
        fate("-b main", "start; checkout main; git branch -D topic"),
        "branch-deleted"
    );
    assert_eq!(
        fate(
            "-b main",
            "git worktree add -q --detach ../w; (cd ../w; start); git worktree remove ../w"
        ),
        "branch-deleted"
    );
    assert_eq!(
        fate(
            "-b line",
            "start; change a 1; checkout line; git merge -q topic"
        ),
        "merged"
    );
    assert_eq!(
        fate(
            "-b main",
            "start; change a 1; checkout main; git merge -q topic; checkout topic; start"
        ),
        "live merged"
    );
}

#[test]
fn other_branches_stay() {
    for script in [
        "start",
        "start; checkout main; change b 1",
        "start; checkout main; change b 1; checkout topic; git merge -q main",
        "start; checkout main; change b 1; checkout topic; git rebase -q main",
        "start; change a 1; checkout main; change a 2",
        "start; change a 1; checkout main; git merge -q topic; checkout topic; change a 2",
        "change a 1; checkout main; git merge -q topic; checkout topic; start; checkout main; change b 1; checkout topic; git rebase -q main",
        "change a 1; checkout main; git merge -q --squash topic; git commit -qm S; checkout topic; start; checkout main; change b 1",
        "change a 1; checkout -b stacked; start; checkout main; git merge -q topic",
        "checkout main; start; change a 1",
        "start; change a 1; checkout main; change b 1; checkout topic; git reset -q --hard main",
        r#"start; change a 1; git fetch -q . topic:main; touch b; echo '{"session_id":"s","hook_event_name":"PostToolUse","tool_name":"Edit","tool_input":{"path":"b"}}' | $CTXLOG hook claude"#,
        "start --branch planned; checkout main; change a 1",
        "start; git pack-refs --all",
        "checkout --detach; start; start; change a 1",
    ] {
        assert_eq!(fate("-b main", script), "live", "{script}");
    }
}

fn check_format(format: &str) {
    let init = format!("-b main {format}");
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
    let script = "git worktree add -q --detach ../w; (cd ../w; start); change a 1; git rebase -q -x false HEAD~1 || start; checkout --detach; git rebase --quit; start";
    sandbox.shell(&format!("{PRELUDE} {script}")).success();
    assert_eq!(
        strings(&sandbox.rows(&["activity", "list"]), "branch"),
        ["detached:w", "topic", "detached:HEAD"]
    );
}
