//! Whose commits a file has, where histories were merged or repositories lie inside each other.

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has};

/// Two unrelated histories that each have a `src/lib.rs`, with five commits on `main` and two on
/// `other`. Their commits alternate in time.
const TWO_HISTORIES: &str = r#"
    at() { export GIT_AUTHOR_DATE="2024-01-$1T12:00" GIT_COMMITTER_DATE="2024-01-$1T12:00"; }
    at 10; write src/lib.rs 'fn ours() {}'; commit Ours
    checkout --orphan other; git rm -qrf .
    at 11; write src/lib.rs 'struct Theirs;' 'impl Theirs {}'; commit Theirs
    at 13; append src/lib.rs 'const THEIRS: u8 = 1;'; commit Theirs
    checkout main
    for day in 12 14 15 16; do at $day; append src/lib.rs "fn ours_$day() {}"; commit Ours; done
    at 20
"#;

#[test]
fn files_of_merged_histories_each_keep_their_own_commits() {
    let merge = "git merge -q --no-edit --allow-unrelated-histories";
    let move_theirs = "checkout other; mkdir b; git mv src b/; commit Move; checkout main; at 21";
    let subtree = format!("{merge} -s ours --no-commit other; git read-tree -u --prefix=b/ other");
    for (script, ours, theirs) in [
        (
            format!("{move_theirs}; {merge} other"),
            "`src/lib.rs`: 5 commits",
            "`b/src/lib.rs`: 3 commits",
        ),
        (
            format!("{move_theirs}; mkdir a; git mv src a/; commit Move; at 22; {merge} other"),
            "`a/src/lib.rs`: 6 commits",
            "`b/src/lib.rs`: 3 commits",
        ),
        (
            format!("{subtree}; commit Import"),
            "`src/lib.rs`: 5 commits",
            "`b/src/lib.rs`: 2 commits",
        ),
        (
            format!("{subtree}; commit Import; mkdir a; git mv src a/; commit Move"),
            "`a/src/lib.rs`: 6 commits",
            "`b/src/lib.rs`: 2 commits",
        ),
    ] {
        let sandbox = Sandbox::with_history(&format!("{TWO_HISTORIES}{script}"));
        let brief = sandbox.script("$CTXLOG brief $(git ls-files)");
        assert_has(&brief, ours);
        assert_has(&brief, theirs);
    }
}

#[test]
fn a_path_in_a_submodule_is_answered_with_the_command_for_it() {
    let sandbox = Sandbox::with_history(&format!(
        "write README.md Outer; commit Outer
        git init -q lib; (cd lib; {REVERTED_CACHE})
        git submodule --quiet add ./lib lib; commit 'Add lib'"
    ));
    let command = "cd lib && ctxlog brief ./src/config.py";
    assert_has(&sandbox.ok(&["brief", "lib/src/config.py"]), command);
    let inner = sandbox.script(&command.replace("ctxlog", "$CTXLOG"));
    assert_has(&inner, "Edits to the file went unnoticed.");
}
