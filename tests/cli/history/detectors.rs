//! What counts as a revert, a re-land, a suppression and a weakened test, and what does not.

use serde_json::json;

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, strings};

const TRIED: &str = "w a.rs 'fn run() {' 'read_once(input);' '}'; seq 30 >> a.rs; w b.rs other; c Start
    sed -i '2a retry_until_the_buffer_is_full(input, limit);' a.rs; c 'Keep reading'; T=$(git rev-parse HEAD)
    a b.rs unrelated; c Unrelated
    out() { sed -i /retry_until/d $1; }; back() { sed -i '2a retry_until_the_buffer_is_full(input, limit);' $1; }";

/// The roles of the commits in the first chain that a search finds, and its status.
fn chain(script: &str) -> String {
    let rows =
        Sandbox::with_history(&format!("{TRIED}\n{script}")).rows(&["history", "search", "retry buffer"]);
    format!(
        "{}: {}",
        rows[0]["status"].as_str().unwrap(),
        strings(rows[0]["commits"].as_array().unwrap(), "role").join(" ")
    )
}

#[test]
fn reverts_are_found_however_they_are_made() {
    for script in [
        "undo $T",
        "out a.rs; c 'Fix streaming'",
        "out a.rs; a CHANGELOG.md Fixed; a tests/t.rs 'assert!(streams());'; c 'Fix streaming'",
        "out a.rs; a a.rs 'flush_early(output);'; c 'Fix streaming' \"Partly reverts ${T:0:8}, which stalled.\"",
        "out a.rs; a a.rs 'flush_early(output);'; c 'io: back out the loop'",
        "git mv a.rs moved.rs; c Move; out moved.rs; c 'Fix streaming'",
    ] {
        assert_eq!(chain(script), "reverted: tried reverted", "{script}");
    }
}

#[test]
fn a_chain_has_its_status_at_head() {
    for (script, expected) in [
        ("undo $T; undo HEAD", "relanded: tried reverted relanded"),
        (
            "undo $T; git mv a.rs z.rs; c Move; back z.rs; a z.rs 'more();'; c 'Read more'",
            "relanded: tried reverted relanded",
        ),
        ("undo $T; undo HEAD; undo HEAD", "reverted: tried reverted relanded reverted"),
        (
            "undo $T; on -b side $T~1; back a.rs; c Backport; on main; git merge -q --no-edit side",
            "relanded: tried reverted relanded",
        ),
        ("on -b side; undo $T; on main; git merge -q --no-edit -s ours side", "relanded: tried reverted"),
    ] {
        assert_eq!(chain(script), expected, "{script}");
    }
}

#[test]
fn words_alone_and_planned_changes_are_no_reverts() {
    for script in [
        "a a.rs x; c 'Document the undo stack of PackageBoundObject'",
        "a a.rs x; c 'Revert to the default when the setting is missing'",
        "a a.rs x; c 'Rollback transactions on error'",
        "a a.rs x; c 'Add x (#7)' \"* Revert a step\n\nThis reverts commit $(printf %040d 7).\"",
        "a a.rs x; c 'Add x' \"This reverts commit $T.\"",
        "a a.rs 'old(); // deprecated'; c Warn; sed -i /deprecated/d a.rs; c 'Remove old'",
        "w V 1.0-dev; c Begin; w V 1.0; c 'Release 1.0'; w V 1.0-dev; c Next",
        "out a.rs; GIT_AUTHOR_DATE=2099-01-01T00:00 c 'Use the standard reader'",
    ] {
        let events = Sandbox::with_history(&format!("{TRIED}\n{script}")).events();
        assert!(events.iter().all(|event| event["revert"] == false), "{script}");
    }
}

#[test]
fn events_link_what_they_undid_and_redid() {
    let sandbox = Sandbox::with_history(&format!("{REVERTED_CACHE} undo HEAD"));
    let (events, tried) = (sandbox.events(), sandbox.id("HEAD~2"));
    assert_eq!((&events[1]["reverts"], &events[0]["relands"]), (&json!([tried]), &json!([tried])));
    assert_eq!(
        sandbox.rows(&["history", "search", "cache"])[0]["reason"],
        "Edits to the file went unnoticed."
    );

    sandbox.script("on -b topic; w new.py 'feature = enabled()'; c Feature; on main; git merge -q --no-ff --no-edit topic; undo -m 1 HEAD");
    assert_eq!(sandbox.events()[0]["reverts"], json!([sandbox.id("topic"), sandbox.id("HEAD~1")]));
}

#[test]
fn only_new_working_directives_are_suppressions() {
    let sandbox =
        Sandbox::with_history(r#"w a.py '"""' Notes '"""' 'value = load(path)' 'other = 1'; c Start"#);
    for (script, expected) in [
        (r"sed -i 's/load(path)/&  # type: ignore/' a.py", json!(["# type: ignore"])),
        (r"sed -i 's/value =/result: int =/; s/ignore/ignore[assignment]/' a.py", json!([])),
        (r"grep ignore a.py > b.py; sed -i /ignore/d a.py", json!([])),
        (r"sed -i '2a x = 1  # noqa' a.py", json!([])),
        (
            r#"a a.py 'text = "a  # noqa"' '# we avoid noqa here'; w doc.md '# noqa'; w vendor/v.py 'a # noqa'"#,
            json!([]),
        ),
        (
            r"w s.go 'b.Skip(4)'; w s.rb 'page(1, skip: 2)'; w s.c 'set(a, DISABLED_X);'; w s.cs 'if (Skip == 0) {}'",
            json!([]),
        ),
        (
            r#"w a.test.js 'it.skip("alpha", f)' 'it("beta", f)'; c Skip; w a.test.js 'it("alpha", f)' 'it.skip("beta", f)'"#,
            json!(["it.skip"]),
        ),
        (r"w bin/tool '#!/usr/bin/env python3' 'import a  # noqa'; w NOTES 'a  # nosec'", json!(["# noqa"])),
        (r"w a.rs '#[allow(dead_code)]' 'fn f() {}'; w t.js 'it.only(f)'", json!(["#[allow(", ".only"])),
    ] {
        sandbox.script(&format!("{script}; c Change"));
        assert_eq!(sandbox.events()[0]["suppressions"], expected, "{script}");
    }
}

#[test]
fn weakened_means_that_what_stays_is_checked_less() {
    let start = "w app.py 'def total(items):' '    return sum(items)' 'def legacy_mean(items):' '    return 0'
        w tests/t.py 'def test_total():' '    assert total([1, 2]) == 3' '    assert rounded(2.5) == 2' 'def test_mean():' '    assert legacy_mean([]) == 0'; c Start";
    for (script, kind) in [
        ("sed -i '2s/^/# /' tests/t.py", Some("commented-out")),
        ("sed -i 3d tests/t.py; a app.py 'log(1)'", Some("dropped")),
        ("sed -i '2s/== 3/is not None/' tests/t.py", Some("loosened")),
        ("sed -i '2s/== 3/> 0/' tests/t.py", Some("loosened")),
        ("sed -i 4,5d tests/t.py; sed -i 3,4d app.py", None),
        ("sed -n 4,5p tests/t.py > tests/u.py; sed -i 4,5d tests/t.py", None),
        ("sed -i '2s/== 3/== 4/' tests/t.py", None),
        ("a tests/t.py '    assert total([])'; c Loose; sed -i '$s/$/ == 0/' tests/t.py", None),
    ] {
        let events = Sandbox::with_history(&format!("{start}\n{script}; c Change")).events();
        assert_eq!(events[0]["weakened"][0]["kind"].as_str(), kind, "{script}");
    }
}

#[test]
fn logbook_s_fields_and_counts_are_kept() {
    let sandbox = Sandbox::with_history(
        "w src/old/a.js $(seq 9); w t.test.js 'expect(a).toBe(1)' 'assert(b)' 'assert(c)'; c Start
        git mv src/old src/new; w t.test.js 'expect(a).toBeTruthy()'; w yarn.lock x; c 'Fix the layout'",
    );
    let mut event = sandbox.events().remove(0);
    assert_eq!(
        (event["sha"].take(), event["fullSha"].take()),
        (json!(sandbox.id("HEAD")[..12]), json!(sandbox.id("HEAD")))
    );
    for (key, value) in [
        ("files", json!(["src/{old => new}/a.js", "t.test.js", "yarn.lock"])),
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
    let count = |flag| sandbox.rows(&["history", "query", flag]).len();
    assert_eq!(["--weaken=2", "--weaken=3", "--downgrade=1", "--grep=LAYOUT"].map(count), [1, 0, 1, 1]);
}
