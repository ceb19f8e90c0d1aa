//! Activities end with their branches, through real merges and deletions.

use crate::support::sandbox::{Sandbox, strings};

const PRELUDE: &str = r#"set -e
    c() { echo "$2" >> "$1"; git add "$1"; git commit -qm "$1 $2"; }
    on() { git checkout -q "$@"; }
    s() { $CTXLOG activity start T "$@"; }
    c shared "$(seq 20)"; on -b topic
"#;

/// What has become of the one activity after `script`, which begins on the new branch `topic`.
fn fate(init: &str, script: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("git init -q {init}; {PRELUDE} {script}")).success();
    let live = sandbox.rows(&["activity", "list"]).into_iter().map(|_| "live".to_owned());
    let archived = sandbox.rows(&["activity", "list", "--archived"]);
    live.chain(strings(archived.iter().map(|row| &row["archived"]), "reason")).collect::<Vec<_>>().join(" ")
}

#[test]
fn merged_and_deleted_branches_are_archived() {
    for script in [
        "s; c a 1; on main; git merge -q topic",
        "c a 1; s; on main; c b 1; git merge -q --no-edit topic",
        "s; c a 1; on main; c b 1; on topic; git rebase -q main; on main; git merge -q topic",
        "s; c a 1; c a 2; on main; git merge -q --squash topic; git commit -qm Squashed; c a 3",
        "s; c a 1; on main; git merge -q --squash topic; c b 'with more'",
        "s; c a 1; c b 1; on main; c c 1; git cherry-pick main..topic; c a 2",
        "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main; s; c a 1; git push -q origin topic:main",
        "s; c a 1; on main; git merge -q --squash topic; git commit -qm S; on topic; git merge -q --no-edit main",
        "s; c a 1; on main; git merge -q --squash topic; git commit -qm S; on topic; git reset -q --hard main",
        "git init -q --bare ../remote; git remote add hub ../remote; git push -q hub main; s; c a 1; git push -q hub topic:main",
        "s; git branch -m renamed; $CTXLOG activity list; c a 1; on main; git merge -q renamed",
        "s; c a 1; $CTXLOG activity list; on main; git merge -q topic; git pack-refs --all",
    ] {
        assert_eq!(fate("-b main", script), "merged", "{script}");
    }
    assert_eq!(fate("-b main", "s; on main; git branch -D topic"), "branch-deleted");
    assert_eq!(
        fate("-b main", "git worktree add -q --detach ../w; (cd ../w; s); git worktree remove ../w"),
        "branch-deleted"
    );
    assert_eq!(fate("-b line", "s; c a 1; on line; git merge -q topic"), "merged");
    assert_eq!(fate("-b main", "s; c a 1; on main; git merge -q topic; on topic; s"), "live merged");
}

#[test]
fn other_branches_stay() {
    for script in [
        "s",
        "s; on main; c b 1",
        "s; on main; c b 1; on topic; git merge -q main",
        "s; on main; c b 1; on topic; git rebase -q main",
        "s; c a 1; on main; c a 2",
        "s; c a 1; on main; git merge -q topic; on topic; c a 2",
        "c a 1; on main; git merge -q topic; on topic; s; on main; c b 1; on topic; git rebase -q main",
        "c a 1; on main; git merge -q --squash topic; git commit -qm S; on topic; s; on main; c b 1",
        "c a 1; on -b stacked; s; on main; git merge -q topic",
        "on main; s; c a 1",
        "s; c a 1; on main; c b 1; on topic; git reset -q --hard main",
        r#"s; c a 1; git fetch -q . topic:main; touch b; echo '{"session_id":"s","hook_event_name":"PostToolUse","tool_name":"Edit","tool_input":{"path":"b"}}' | $CTXLOG hook claude"#,
        "s --branch planned; on main; c a 1",
        "s; git pack-refs --all",
        "on --detach; s; s; c a 1",
    ] {
        assert_eq!(fate("-b main", script), "live", "{script}");
    }
}

fn check_format(format: &str) {
    let (init, many) = (
        format!("-b main {format}"),
        "seq 500 | sed 's,.*,create refs/heads/many-& HEAD,' | git update-ref --stdin",
    );
    assert_eq!(fate(&init, &format!("{many}; s; c a 1")), "live");
    assert_eq!(fate(&init, &format!("{many}; s; c a 1; on main; git merge -q topic")), "merged");
    assert_eq!(
        fate(&init, "git worktree add -q ../w; (cd ../w; s); git worktree remove ../w; git branch -D w"),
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
    let script = "git worktree add -q --detach ../w; (cd ../w; s); c a 1; git rebase -q -x false HEAD~1 || s; on --detach; git rebase --quit; s";
    sandbox.shell(&format!("{PRELUDE} {script}")).success();
    assert_eq!(
        strings(&sandbox.rows(&["activity", "list"]), "branch"),
        ["detached:w", "topic", "detached:HEAD"]
    );
}
