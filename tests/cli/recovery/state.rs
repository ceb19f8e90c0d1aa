//! The worklog and sync's state after `git clean -x`.

use crate::support::clones::{Hub, sync_all};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

/// Removes the whole store, also where sync has had git ignore it.
const CLEAN: &[&str] = &["clean", "-xfd"];

#[test]
fn lost_notables_are_told_of_and_come_back_before_later_ones() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["notable", "add", "The schema is frozen"]);
    sandbox.ok(&["activity", "start", "Login"]);
    sandbox.git(CLEAN);
    let added = sandbox.run(&["notable", "add", "CI is slow"]).success();
    assert_has(&added.stderr, "lacks 2 records of activities and notables");
    sandbox.assert_doctor_reports("lacks 2 records");

    sandbox.recover();
    let notables = sandbox.ok(&["notable", "list"]);
    assert_has(&notables, "The schema is frozen");
    assert_has(&notables, "CI is slow");
    assert_has(&sandbox.ok(&["activity", "list"]), "Login");
}

#[test]
fn a_deletion_that_was_not_yet_sent_stays_deleted() {
    for order in [
        "$CTXLOG delete -shard=s -line=1; git clean -xfdq",
        "git clean -xfdq; $CTXLOG doctor --recover; $CTXLOG delete -shard=s -line=1",
    ] {
        let hub = Hub::new();
        let [ours, theirs] = hub.clones();
        ours.append("s", "wrong");
        ours.append("s", "right");
        sync_all(&[&ours, &theirs]);
        ours.script(order);
        sync_all(&[&ours, &theirs]);
        assert_eq!(ours.messages("s"), ["right"], "{order}");
        assert_eq!(theirs.messages("s"), ["right"], "{order}");
        assert_lacks(&ours.recover(), "restored");
    }
}

#[test]
fn after_a_sync_only_what_was_unsent_is_lost_and_no_deletion_is_undone() {
    let hub = Hub::new();
    let [ours, theirs] = hub.clones();
    ours.append("s", "deleted");
    ours.append("s", "sent");
    sync_all(&[&ours, &theirs]);
    theirs.ok(&["delete", "-shard=s", "-line=1"]);
    theirs.sync(&[]);
    ours.append("s", "unsent");
    ours.git(CLEAN);

    assert_has(&ours.sync(&[]).stderr, "lacks 1 entry");
    assert_has(&ours.read_warnings(), "lacks 1 entry");
    ours.recover();
    sync_all(&[&ours, &theirs]);
    assert_eq!(ours.messages("s"), ["sent", "unsent"]);
    assert_eq!(theirs.messages("s"), ["sent", "unsent"]);
}

#[test]
fn an_ending_that_was_not_yet_sent_outlives_a_clean() {
    let hub = Hub::new();
    let [ours, theirs] = hub.clones();
    ours.ok(&["activity", "start", "Login"]);
    ours.ok(&["notable", "add", "The schema is frozen"]);
    sync_all(&[&ours, &theirs]);
    ours.ok(&["activity", "done"]);
    ours.git(CLEAN);

    sync_all(&[&ours, &theirs]);
    for clone in [&ours, &theirs] {
        assert_lacks(&clone.ok(&["activity", "list"]), "Login");
        let notables = clone.run(&["notable", "list"]).success();
        assert_has(&notables.stdout, "The schema is frozen");
        assert_lacks(&notables.stderr, "lacks");
    }
    assert_lacks(&ours.recover(), "restored");
}
