//! Shards that git removes, replaces or overwrites.

use std::fs::{self, File};
use std::io::Write;

use serde_json::json;

use super::COPY;
use crate::support::mcp::Client;
use crate::support::sandbox::{Finish, Sandbox, assert_has, assert_lacks, shard_line, split_words};

/// A repository whose last commit has the shard `s` with the entry `committed`.
fn with_committed_shard() -> Sandbox {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "committed");
    sandbox.script("commit Shard");
    sandbox
}

#[test]
fn a_cleaned_shard_is_told_of_and_comes_back_only_when_asked() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "one");
    sandbox.append("s", "two");
    let before = sandbox.read(".ctxlog/s.jsonl");
    sandbox.git(&["clean", "-fd"]);

    let warning = "warning: .ctxlog/s.jsonl was removed or replaced outside ctxlog, and lacks \
                   2 entries; `ctxlog doctor --recover` restores what is missing\n";
    assert_eq!(sandbox.read_warnings(), warning);
    for command in [
        &["shards"][..],
        &["brief"],
        &["search", "-term=one"],
        &["wake", "-shard=s"],
    ] {
        assert_has(&sandbox.run(command).stderr, warning);
    }
    let answer =
        Client::in_sandbox(&sandbox).call("shard", json!({"action": "read", "shard": "s"}));
    assert_has(&answer, "lacks 2 entries");
    sandbox.assert_doctor_reports("lacks 2 entries");
    assert!(!sandbox.path(".ctxlog/s.jsonl").exists());

    assert_has(&sandbox.recover(), "restored 2 entries to .ctxlog/s.jsonl");
    assert_eq!(sandbox.read(".ctxlog/s.jsonl"), before);
    assert_eq!(sandbox.read_warnings(), "");
    assert_lacks(&sandbox.recover(), "restored");
}

#[test]
fn only_the_first_append_after_a_loss_warns_and_the_order_outlives_a_second_loss() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "one");
    sandbox.git(&["clean", "-fd"]);
    let append = |msg| sandbox.run(&["append", "-shard=s", "-msg", msg]).success();
    assert_has(&append("two").stderr, "lacks 1 entry");
    assert_lacks(&append("three").stderr, "warning");
    // Whoever collects the results has not seen the workers' warnings.
    assert_has(&sandbox.read_warnings(), "lacks 1 entry");

    sandbox.git(&["clean", "-xfd"]);
    assert_has(&append("four").stderr, "lacks 3 entries");
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["one", "two", "three", "four"]);
}

#[test]
fn a_stash_that_cannot_be_popped_loses_nothing() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "one");
    sandbox.git(&["stash", "-u"]);
    sandbox.append("s", "two");
    assert_ne!(sandbox.shell("git stash pop").code, Some(0));
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["one", "two"]);
}

#[test]
fn a_stash_that_is_popped_is_no_loss_and_leaves_no_former_version() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "one");
    sandbox.git(&["stash", "-u"]);
    assert_has(&sandbox.read_warnings(), "pop that first");
    sandbox.git(&["stash", "pop"]);
    assert_eq!(sandbox.read_warnings(), "");

    sandbox.git(&["clean", "-fd"]);
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["one"]);
    assert_eq!(
        sandbox.script(&format!("find {COPY}/former -name '[0-9]*'")),
        ""
    );
}

#[test]
fn a_workers_entry_outlives_each_way_to_reset_a_committed_shard() {
    for command in [
        "git restore .",
        "git checkout -- .",
        "git reset -q --hard",
        "git stash -q",
        "git add -A; git reset -q --hard",
        "commit More; git reset -q --hard HEAD~",
    ] {
        let sandbox = with_committed_shard();
        sandbox.script(
            "git worktree add -q ../linked
            (cd ../linked; $CTXLOG append -shard=s -msg=worker)",
        );
        sandbox.script(command);
        assert_has(&sandbox.read_warnings(), "lacks 1 entry");
        sandbox.recover();
        assert_eq!(sandbox.messages("s"), ["committed", "worker"], "{command}");
    }
}

#[test]
fn switching_branches_loses_only_what_was_not_committed() {
    let sandbox = with_committed_shard();
    sandbox.script("checkout -b topic; $CTXLOG append -shard=s -msg=topic; commit Topic");
    for branch in ["main", "main~", "topic", "main"] {
        sandbox.git(&["checkout", "-q", branch]);
        assert_eq!(sandbox.read_warnings(), "", "{branch}");
        assert_lacks(&sandbox.recover(), "restored");
    }

    sandbox.script("checkout topic; $CTXLOG append -shard=s -msg=uncommitted; checkout -f main");
    assert_has(&sandbox.read_warnings(), "lacks 1 entry");
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["committed", "uncommitted"]);

    sandbox.git(&["branch", "-D", "topic"]);
    sandbox.assert_doctor_reports("lacks 1 entry");
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["committed", "topic", "uncommitted"]);
}

#[test]
fn an_entry_that_a_later_commit_deleted_is_no_loss() {
    let sandbox = with_committed_shard();
    sandbox.append("s", "second");
    sandbox.script("commit Second; revert HEAD");
    assert_eq!(sandbox.read_warnings(), "");
    assert_lacks(&sandbox.recover(), "restored");
}

/// A checkout creates the file and then fills it from its start, over whatever came in between.
#[test]
fn an_append_that_a_checkout_overwrites_is_kept() {
    let sandbox = with_committed_shard();
    let path = sandbox.path(".ctxlog/s.jsonl");
    let committed = fs::read(&path).unwrap();
    fs::remove_file(&path).unwrap();
    let mut checkout = File::create_new(&path).unwrap();
    sandbox.append("s", "racing");
    checkout.write_all(&committed).unwrap();
    sandbox.append("s", "later");

    assert_has(&sandbox.read_warnings(), "lacks 1 entry");
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["committed", "racing", "later"]);
}

#[test]
fn recovery_keeps_damaged_lines_and_any_style_of_file() {
    let sandbox = Sandbox::with_git();
    let first = format!("\u{feff}{}", shard_line("one").replace('\n', "\r\n"));
    sandbox.write(".ctxlog/s.jsonl", &first);
    sandbox.append("s", "two");
    fs::remove_file(sandbox.path(".ctxlog/s.jsonl")).unwrap();
    sandbox.write(".ctxlog/s.jsonl", format!("{}\ntorn", shard_line("one")));

    assert_has(
        &sandbox.run(&["doctor", "--recover"]).stdout,
        "restored 1 entry",
    );
    assert_eq!(sandbox.messages("s"), ["one", "two"]);
    assert!(sandbox.read(".ctxlog/s.jsonl").ends_with("\n\ntorn\n"));
}

#[test]
fn a_shard_that_was_moved_out_of_the_store_comes_back_as_a_file_of_its_own() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "one");
    sandbox.script("mv .ctxlog/s.jsonl moved.jsonl");
    sandbox.recover();
    sandbox.append("s", "two");
    assert_lacks(&sandbox.read("moved.jsonl"), "two");
}

#[test]
fn a_copied_repository_has_lost_nothing_and_is_protected_again() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "one");
    sandbox.script("cd ..; cp -r project copy; rm -rf project; mv copy project");
    assert_eq!(sandbox.read_warnings(), "");
    sandbox.append("s", "two");
    sandbox.git(&["clean", "-fd"]);
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["one", "two"]);
}

#[test]
fn one_write_protects_all_of_an_older_store() {
    let sandbox = Sandbox::with_git();
    sandbox.write(".ctxlog/old/a.jsonl", shard_line("old"));
    sandbox.write(".ctxlog/.local/jobs/j/PINNED.md", "### 1\nUse tabs\n");
    sandbox.append("s", "new");
    sandbox.git(&["clean", "-xfd"]);
    sandbox.recover();
    assert_eq!(sandbox.messages("old/a"), ["old"]);
    assert_has(&sandbox.ok(&["wake", "--job=j"]), "Use tabs");
}

#[test]
fn named_stores_and_those_of_subfolders_are_kept_too() {
    let sandbox = Sandbox::with_git();
    sandbox.script(
        "write sub/file x; commit Sub; mkdir sub/.ctxlog
        (cd sub; $CTXLOG append -shard=s -msg=below)
        $CTXLOG append --dir notes -shard=s -msg=named
        git clean -fdq",
    );
    let mut below = sandbox.command(&["read", "-shard=s"]);
    assert_has(
        &below.current_dir(sandbox.path("sub")).finish().stderr,
        "lacks 1 entry",
    );
    let named = sandbox.run(&["read", "--dir=notes", "-shard=s"]);
    assert_has(&named.stderr, "lacks 1 entry");

    sandbox.recover();
    assert_has(&sandbox.read("sub/.ctxlog/s.jsonl"), "below");
    assert_has(&sandbox.read("notes/s.jsonl"), "named");
}

#[cfg(unix)]
#[test]
fn recovery_follows_no_link_that_a_checkout_brought() {
    let sandbox = Sandbox::with_git();
    sandbox.append("a/s", "one");
    sandbox.script("rm -r .ctxlog/a; mkdir ../outside; ln -s ../../outside .ctxlog/a");
    assert_eq!(sandbox.run(&["doctor", "--recover"]).code, Some(1));
    assert!(!sandbox.root.join("outside/s.jsonl").exists());
}

#[test]
fn doctor_says_where_the_copy_cannot_work_and_writes_go_on() {
    let sandbox = Sandbox::with_git();
    sandbox.write(COPY, "a file stands here");
    sandbox.append("s", "one");
    sandbox.ok(&["update", "-shard=s", "-line=1", "-msg=two"]);
    assert_eq!(sandbox.messages("s"), ["two"]);
    assert_has(&sandbox.ok(&["doctor"]), "checkouts can lose entries here");
}

#[test]
fn many_losses_in_a_row_keep_their_order_in_a_few_versions() {
    let sandbox = with_committed_shard();
    let mut expected = vec!["committed".to_owned()];
    for round in 0..12 {
        expected.push(round.to_string());
        sandbox.append("s", &round.to_string());
        sandbox.git(&["restore", "."]);
    }
    assert_has(&sandbox.read_warnings(), "lacks 12 entries");
    let versions = sandbox.script(&format!(
        "find {COPY}/former -name '[0-9]*' ! -name '*.start'"
    ));
    assert!(versions.lines().count() < 5, "{versions}");
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), expected);
}

#[test]
fn a_deletion_that_went_through_a_stash_is_no_loss() {
    let sandbox = with_committed_shard();
    sandbox.script(
        "$CTXLOG append -shard=s -msg=second; commit Second; $CTXLOG delete -shard=s -line=1
        git stash -q; $CTXLOG append -shard=other -msg=x; $CTXLOG shards; git stash pop -q",
    );
    assert_eq!(sandbox.read_warnings(), "");
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["second"]);
}

#[test]
fn a_committed_shard_that_was_removed_is_told_of() {
    let sandbox = with_committed_shard();
    sandbox.script("rm .ctxlog/s.jsonl; $CTXLOG append -shard=s -msg=later");
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["committed", "later"]);
}

#[test]
fn a_renamed_shard_has_lost_nothing_and_is_kept_under_its_new_name() {
    for first in ["read -shard=s", "append -shard=s -msg=x", "shards"] {
        let sandbox = Sandbox::with_git();
        sandbox.append("s", "Zq4secret");
        sandbox.append("s", "two");
        sandbox.script("mv .ctxlog/s.jsonl .ctxlog/t.jsonl");
        assert_lacks(&sandbox.run(&split_words(first)).stderr, "warning");
        sandbox.ok(&["delete", "-shard=t", "-line=1"]);
        assert!(!sandbox.has_stored("Zq4secret"), "{first}");
        sandbox.git(&["clean", "-fd"]);
        sandbox.recover();
        assert_eq!(sandbox.messages("t"), ["two"]);
    }
}

#[test]
fn doctor_protects_what_another_program_wrote() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "ours");
    sandbox.write(".ctxlog/other.jsonl", shard_line("theirs"));
    sandbox.ok(&["doctor"]);
    sandbox.git(&["clean", "-fd"]);
    sandbox.recover();
    assert_eq!(sandbox.messages("other"), ["theirs"]);
}
