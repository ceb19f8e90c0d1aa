//! What is removed through ctxlog leaves the safety copy, and what nobody claims expires.

use super::COPY;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

/// Makes every former version look as if it had been found gone in 2001, and a sweep overdue.
fn age_the_copy(sandbox: &Sandbox) {
    sandbox.script(&format!(
        r#"find {COPY}/former -type f -name '[0-9]*' ! -name '*.start' | while read -r version; do
            mv "$version" "$(dirname "$version")/1000000000000000000"
        done
        touch -t 200101010000 {COPY}/swept"#
    ));
}

#[test]
fn an_edit_leaves_nothing_in_any_version() {
    for edit in [
        &["delete", "-shard=s", "-line=1"][..],
        &["update", "-shard=s", "-line=1", "-msg=harmless"],
    ] {
        let sandbox = Sandbox::with_git();
        sandbox.append("s", "Zq4secret");
        sandbox.append("s", "lost");
        sandbox.script("head -1 .ctxlog/s.jsonl > first; mv first .ctxlog/s.jsonl");
        sandbox.append("s", "later");
        sandbox.ok(edit);
        assert!(!sandbox.has_stored("Zq4secret"), "{edit:?}");

        assert_has(&sandbox.recover(), "restored 1 entry");
        assert!(sandbox.messages("s").contains(&"lost".to_owned()));
    }
}

#[test]
fn an_edited_shard_is_still_protected() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "one");
    sandbox.append("s", "two");
    sandbox.ok(&["delete", "-shard=s", "-line=1"]);
    assert_eq!(sandbox.read_warnings(), "");
    sandbox.git(&["clean", "-fd"]);
    sandbox.recover();
    assert_eq!(sandbox.messages("s"), ["two"]);
}

#[test]
fn clearing_a_shard_also_drops_what_it_had_lost() {
    for after_loss in ["true", "$CTXLOG append -shard=s -msg=Zq4later"] {
        let sandbox = Sandbox::with_git();
        sandbox.append("s", "Zq4secret");
        sandbox.script(&format!("git clean -fdq; {after_loss}"));
        sandbox.ok(&["clear", "-shard=s"]);
        assert!(!sandbox.has_stored("Zq4"), "{after_loss}");
        assert_lacks(&sandbox.recover(), "restored");
    }
}

#[test]
fn a_removed_or_pruned_job_leaves_the_copy_even_if_it_was_lost() {
    for removal in [
        &["jobs", "remove", "default"][..],
        &["jobs", "prune", "--older-than=0s"],
    ] {
        for loss in [
            "true",
            "git clean -xfdq",
            "git clean -xfdq; $CTXLOG note Zq4later",
        ] {
            let sandbox = Sandbox::with_git();
            sandbox.ok(&["pin", "Zq4secret"]);
            sandbox.ok(&["note", "Zq4action"]);
            sandbox.script(loss);
            sandbox.ok(removal);
            assert!(!sandbox.has_stored("Zq4"), "{removal:?} after {loss}");
            assert_lacks(&sandbox.recover(), "restored");
        }
    }
}

#[test]
fn a_lost_shard_expires_though_no_command_ever_names_it_again() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "Zq4secret");
    sandbox.script(&format!(
        "git clean -fdq; touch -t 200101010000 {COPY}/swept"
    ));
    // This sweep finds the shard gone, and its 30 days begin.
    sandbox.append("first", "x");
    assert!(sandbox.has_stored("Zq4secret"));

    age_the_copy(&sandbox);
    sandbox.append("second", "x");
    assert!(!sandbox.has_stored("Zq4secret"));
}

#[test]
fn an_old_shard_has_its_full_time_from_the_day_of_its_loss() {
    let sandbox = Sandbox::with_git();
    sandbox.append("s", "one");
    sandbox.script("touch -t 200101010000 .ctxlog/s.jsonl; git clean -fdq");
    sandbox.assert_doctor_reports("lacks 1 entry");

    age_the_copy(&sandbox);
    assert_lacks(&sandbox.ok(&["doctor"]), "lacks");
    assert!(!sandbox.has_stored("'\"one\"'"));
}

#[test]
fn deleting_a_line_spares_the_lost_ones_that_read_the_same() {
    let sandbox = Sandbox::with_git();
    // A time in the future stands for the second in which all three lines were written.
    let twin = "{\"ts\":99999999999,\"agent\":\"\",\"msg\":\"same\"}\n";
    sandbox.write(".ctxlog/s.jsonl", twin.repeat(2));
    sandbox.append("s", "other");
    sandbox.git(&["clean", "-fd"]);
    sandbox.append("s", "later");
    sandbox.script(&format!("printf %s '{twin}' >> .ctxlog/s.jsonl"));
    sandbox.ok(&["delete", "-shard=s", "-line=2"]);
    sandbox.recover();
    let mut messages = sandbox.messages("s");
    messages.sort();
    assert_eq!(messages, ["later", "other", "same", "same"]);
}
