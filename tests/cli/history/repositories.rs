//! History in unusual repositories, and with a cache in any state.

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has};

/// A script that fails unless history answers alike from its cache and from a scan in small
/// batches.
const SAME_WITHOUT_CACHE: &str = r#"
    for args in --json "audit --json" "search --json cache"; do
        cached=$($CTXLOG history $args)
        scanned=$(LOGBOOK_NO_CACHE=1 LOGBOOK_WINDOW=2 $CTXLOG history $args)
        [ "$cached" = "$scanned" ]
    done"#;

#[test]
fn the_cache_changes_nothing() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    for step in [
        // History grows, branches, is rewritten and shrinks.
        "true",
        "revert HEAD; append src/config.py 'x = 1  # noqa'; commit Silence",
        "checkout -b side HEAD~3; write b.py 'y = 1  # noqa'; commit Side
         checkout main; git merge -q --no-edit side",
        "git commit -q --amend -m Reworded
         git reflog expire --expire=now --all; git gc -q --prune=now",
        "git reset -q --hard HEAD~3",
        // The cache is cut short, has a wrong byte, and is built by several processes at once.
        "for file in .ctxlog/.local/cache/history/*/*; do truncate -s 200 $file; done",
        "for file in .ctxlog/.local/cache/history/*/*; do
             printf x | dd of=$file bs=1 seek=90 conv=notrunc status=none
         done",
        "rm -r .ctxlog; for n in 1 2 3 4; do $CTXLOG history -q & done; wait
         $CTXLOG history init; $CTXLOG history doctor",
        "git worktree add -q ../linked side; cd ../linked",
    ] {
        sandbox.script(&format!("{step}\n{SAME_WITHOUT_CACHE}"));
    }
}

#[test]
fn no_history_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["history", "query"])
        .exits(1, "not a git repository");
    sandbox.git(&["init", "-q"]);
    sandbox.run(&["history"]).exits(1, "no commits yet");
}

#[test]
fn a_shallow_clone_says_what_is_missing() {
    let sandbox = Sandbox::with_history(&format!(
        "write s.py 'x  # noqa'
        {REVERTED_CACHE}
        git clone -q --depth 2 file://$PWD ../shallow"
    ));
    // Its oldest commit only seems to add the suppression.
    let shallow = sandbox
        .run(&["history", "query", "../shallow", "--suppress"])
        .exits(0, "shallow clone");
    assert_eq!(shallow.stdout, "");
    sandbox.script(&format!(
        "cd ../shallow; git fetch -q --unshallow; {SAME_WITHOUT_CACHE}"
    ));
}

#[test]
fn a_partial_clone_is_an_error_that_fetches_nothing() {
    let sandbox = Sandbox::with_history(&format!(
        "{REVERTED_CACHE}
        git config uploadpack.allowFilter true
        git clone -q --filter=blob:none file://$PWD ../partial"
    ));
    let list_objects = "find ../partial/.git/objects -type f";
    let before = sandbox.script(list_objects);
    sandbox
        .run(&["history", "query", "../partial"])
        .exits(1, "partial clone");
    assert_eq!(sandbox.script(list_objects), before);
    sandbox.script("cd ../partial; git fetch -q --refetch --no-filter; $CTXLOG history");
}

#[test]
fn git_s_settings_change_nothing() {
    let sandbox = Sandbox::with_history(&format!(
        "{REVERTED_CACHE} write é.py 'x  # noqa'; commit Café"
    ));
    let plain = sandbox.events();
    for (name, value) in [
        ("color.ui", "always"),
        ("core.quotePath", "false"),
        ("diff.context", "9"),
        ("diff.external", "false"),
        ("diff.noprefix", "true"),
        ("diff.renames", "false"),
        ("format.pretty", "oneline"),
        ("i18n.logOutputEncoding", "latin1"),
        ("log.showSignature", "true"),
    ] {
        sandbox.git(&["config", name, value]);
    }
    sandbox
        .script("echo '* -diff' > .git/info/attributes; git replace --graft HEAD~1; rm -r .ctxlog");
    let odd = sandbox.events();
    assert_eq!(odd[0]["subject"], "Café");
    for (odd, plain) in odd.iter().zip(&plain) {
        for key in ["files", "suppressions", "reverts"] {
            assert_eq!(odd[key], plain[key]);
        }
    }
}

#[test]
fn odd_names_messages_and_files_are_read() {
    let sandbox = Sandbox::with_history(
        r#"write a x; commit Start
        # A name that git quotes, with lines that look like a diff's header.
        write $'a "b"\t\nc\xff.py' 'x  # noqa' '-- a/x' '++ b/x'
        # A binary file, a long one, and a long line.
        head -c 3000 /dev/urandom > blob; seq 400000 > big.py; printf %09000000d 1 > line.js
        # A file that becomes a link, and a submodule.
        ln -sf blob a; git add -A
        git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub
        git -c i18n.commitEncoding=latin1 commit -qm $'Caf\xe9' -m 'diff --git a/x b/x'
        revert HEAD"#,
    );
    let events = sandbox.events();
    assert_eq!(events[0]["revert"], true);
    assert_eq!(events[1]["subject"], "Café");
    assert_eq!(events[1]["adds"], 400_006);
    assert_eq!(events[1]["files"][1], "a \"b\"\t\nc\u{fffd}.py");
    assert_eq!(events[1]["suppressions"][0], "# noqa");
}

fn check_format(flag: &str) {
    let sandbox = Sandbox::new();
    sandbox.script(&format!(
        "git init -q {flag}
        {REVERTED_CACHE}
        $CTXLOG history annotate HEAD Why --span=unnoticed --side=message"
    ));
    assert_has(&sandbox.ok(&["history", "search", "cache"]), "REVERTED");
}

#[test]
fn sha256_works() {
    check_format("--object-format=sha256");
}

#[test]
#[ignore = "needs git 2.45"]
fn reftables_work() {
    check_format("--ref-format=reftable");
}
