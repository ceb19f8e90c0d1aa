//! What counts as a revert, a re-land, a suppression and a weakened test, and what does not.

use serde_json::json;

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, strings};

/// A retry is added, as the commit `$TRIED`, and an unrelated commit follows.
///
/// `remove_retry FILE` and `restore_retry FILE` take its line out and put it back.
const TRIED: &str = "
    remove_retry() { sed -i /retry_until/d $1; }
    restore_retry() { sed -i '2a retry_until_the_buffer_is_full(input, limit);' $1; }
    write a.rs 'fn run() {' 'read_once(input);' '}'; seq 30 >> a.rs; write b.rs other; commit Start
    restore_retry a.rs; commit 'Keep reading'; TRIED=$(git rev-parse HEAD)
    append b.rs unrelated; commit Unrelated";

/// The status of the first chain that a search finds, and the roles of its commits.
fn chain(script: &str) -> String {
    let sandbox = Sandbox::with_history(&format!("{TRIED}\n{script}"));
    let first = sandbox
        .rows(&["history", "search", "retry buffer"])
        .remove(0);
    let roles = strings(first["commits"].as_array().unwrap(), "role");
    format!("{}: {}", first["status"].as_str().unwrap(), roles.join(" "))
}

#[test]
fn reverts_are_found_however_they_are_made() {
    for script in [
        "revert $TRIED",
        "remove_retry a.rs; commit 'Fix streaming'",
        "remove_retry a.rs; append CHANGELOG.md Fixed; append tests/t.rs 'assert!(streams());'
         commit 'Fix streaming'",
        "remove_retry a.rs; append a.rs 'flush_early(output);'
         commit 'Fix streaming' \"Partly reverts ${TRIED:0:8}, which stalled.\"",
        "remove_retry a.rs; append a.rs 'flush_early(output);'; commit 'io: back out the loop'",
        "git mv a.rs moved.rs; commit Move; remove_retry moved.rs; commit 'Fix streaming'",
    ] {
        assert_eq!(chain(script), "reverted: tried reverted", "{script}");
    }
}

#[test]
fn a_chain_has_its_status_at_head() {
    for (script, expected) in [
        (
            "revert $TRIED; revert HEAD",
            "relanded: tried reverted relanded",
        ),
        (
            "revert $TRIED; git mv a.rs z.rs; commit Move; restore_retry z.rs
             append z.rs 'more();'; commit 'Read more'",
            "relanded: tried reverted relanded",
        ),
        (
            "revert $TRIED; revert HEAD; revert HEAD",
            "reverted: tried reverted relanded reverted",
        ),
        (
            "revert $TRIED; checkout -b side $TRIED~1; restore_retry a.rs; commit Backport
             checkout main; git merge -q --no-edit side",
            "relanded: tried reverted relanded",
        ),
        (
            "checkout -b side; revert $TRIED; checkout main; git merge -q --no-edit -s ours side",
            "relanded: tried reverted",
        ),
    ] {
        assert_eq!(chain(script), expected, "{script}");
    }
}

#[test]
fn words_alone_and_planned_changes_are_no_reverts() {
    for script in [
        "append a.rs x; commit 'Document the undo stack of PackageBoundObject'",
        "append a.rs x; commit 'Revert to the default when the setting is missing'",
        "append a.rs x; commit 'Rollback transactions on error'",
        "append a.rs x
         commit 'Add x (#7)' \"* Revert a step\n\nThis reverts commit $(printf %040d 7).\"",
        "append a.rs x; commit 'Add x' \"This reverts commit $TRIED.\"",
        "append a.rs 'old(); // deprecated'; commit Warn; sed -i /deprecated/d a.rs
         commit 'Remove old'",
        "write V 1.0-dev; commit Begin; write V 1.0; commit 'Release 1.0'; write V 1.0-dev
         commit Next",
        "remove_retry a.rs; GIT_AUTHOR_DATE=2099-01-01T00:00 commit 'Use the standard reader'",
    ] {
        let events = Sandbox::with_history(&format!("{TRIED}\n{script}")).events();
        assert!(
            events.iter().all(|event| event["revert"] == false),
            "{script}"
        );
    }
}

#[test]
fn events_link_what_they_undid_and_redid() {
    let sandbox = Sandbox::with_history(&format!("{REVERTED_CACHE} revert HEAD"));
    let events = sandbox.events();
    let tried = sandbox.commit_id("HEAD~2");
    assert_eq!(events[1]["reverts"], json!([tried]));
    assert_eq!(events[0]["relands"], json!([tried]));
    assert_eq!(
        sandbox.rows(&["history", "search", "cache"])[0]["reason"],
        "Edits to the file went unnoticed."
    );
}

#[test]
fn a_reverted_merge_undoes_the_commits_that_it_brought() {
    let sandbox = Sandbox::with_history(&format!(
        "{REVERTED_CACHE}
        checkout -b topic; write new.py 'feature = enabled()'; commit Feature
        checkout main; git merge -q --no-ff --no-edit topic; revert -m 1 HEAD"
    ));
    assert_eq!(
        sandbox.events()[0]["reverts"],
        json!([sandbox.commit_id("topic"), sandbox.commit_id("HEAD~1")])
    );
}

#[test]
fn only_new_working_directives_are_suppressions() {
    let sandbox = Sandbox::with_history(
        r#"write a.py '"""' Notes '"""' 'value = load(path)' 'other = 1'; commit Start"#,
    );
    for (script, expected) in [
        (
            r"sed -i 's/load(path)/&  # type: ignore/' a.py",
            json!(["# type: ignore"]),
        ),
        (
            r"sed -i 's/value =/result: int =/; s/ignore/ignore[assignment]/' a.py",
            json!([]),
        ),
        (r"grep ignore a.py > b.py; sed -i /ignore/d a.py", json!([])),
        (r"sed -i '2a x = 1  # noqa' a.py", json!([])),
        (
            r#"append a.py 'text = "a  # noqa"' '# we avoid noqa here'; write doc.md '# noqa'
               write vendor/v.py 'a # noqa'"#,
            json!([]),
        ),
        (
            r"write s.go 'b.Skip(4)'; write s.rb 'page(1, skip: 2)'
              write s.c 'set(a, DISABLED_X);'; write s.cs 'if (Skip == 0) {}'",
            json!([]),
        ),
        (
            r#"write a.test.js 'it.skip("alpha", f)' 'it("beta", f)'; commit Skip
               write a.test.js 'it("alpha", f)' 'it.skip("beta", f)'"#,
            json!(["it.skip"]),
        ),
        (
            r"write bin/tool '#!/usr/bin/env python3' 'import a  # noqa'; write NOTES 'a  # nosec'",
            json!(["# noqa"]),
        ),
        (
            r"write a.rs '#[allow(dead_code)]' 'fn f() {}'; write t.js 'it.only(f)'",
            json!(["#[allow(", ".only"]),
        ),
    ] {
        sandbox.script(&format!("{script}; commit Change"));
        assert_eq!(sandbox.events()[0]["suppressions"], expected, "{script}");
    }
}

#[test]
fn weakened_means_that_what_stays_is_checked_less() {
    let start = "
        write app.py 'def total(items):' '    return sum(items)'
        append app.py 'def legacy_mean(items):' '    return 0'
        write tests/t.py 'def test_total():' '    assert total([1, 2]) == 3'
        append tests/t.py '    assert rounded(2.5) == 2'
        append tests/t.py 'def test_mean():' '    assert legacy_mean([]) == 0'
        commit Start";
    for (script, kind) in [
        ("sed -i '2s/^/# /' tests/t.py", Some("commented-out")),
        (
            "sed -i 3d tests/t.py; append app.py 'log(1)'",
            Some("dropped"),
        ),
        ("sed -i '2s/== 3/is not None/' tests/t.py", Some("loosened")),
        ("sed -i '2s/== 3/> 0/' tests/t.py", Some("loosened")),
        ("sed -i 4,5d tests/t.py; sed -i 3,4d app.py", None),
        (
            "sed -n 4,5p tests/t.py > tests/u.py; sed -i 4,5d tests/t.py",
            None,
        ),
        ("sed -i '2s/== 3/== 4/' tests/t.py", None),
        (
            "append tests/t.py '    assert total([])'; commit Loose
             sed -i '$s/$/ == 0/' tests/t.py",
            None,
        ),
    ] {
        let events = Sandbox::with_history(&format!("{start}\n{script}; commit Change")).events();
        assert_eq!(events[0]["weakened"][0]["kind"].as_str(), kind, "{script}");
    }
}

#[test]
fn logbook_s_fields_and_counts_are_kept() {
    let sandbox = Sandbox::with_history(
        "write src/old/a.js $(seq 9)
        write t.test.js 'expect(a).toBe(1)' 'assert(b)' 'assert(c)'; commit Start
        git mv src/old src/new; write t.test.js 'expect(a).toBeTruthy()'; write yarn.lock x
        commit 'Fix the layout'",
    );
    let event = sandbox.events().remove(0);
    assert_eq!(event["sha"], json!(sandbox.commit_id("HEAD")[..12]));
    assert_eq!(event["fullSha"], json!(sandbox.commit_id("HEAD")));
    for (key, value) in [
        (
            "files",
            json!(["src/{old => new}/a.js", "t.test.js", "yarn.lock"]),
        ),
        ("shape", json!({"src": 1, "test": 1, "gen": 1})),
        ("adds", json!(2)),
        ("dels", json!(3)),
        ("fix", json!(true)),
        ("del_asserts", json!(3)),
        ("add_asserts", json!(1)),
        ("downgrades", json!(1)),
        ("xv", json!(9)),
    ] {
        assert_eq!(event[key], value, "{key}");
    }
    for (flag, count) in [
        ("--weaken=2", 1),
        ("--weaken=3", 0),
        ("--downgrade=1", 1),
        ("--grep=LAYOUT", 1),
    ] {
        assert_eq!(
            sandbox.rows(&["history", "query", flag]).len(),
            count,
            "{flag}"
        );
    }
}
