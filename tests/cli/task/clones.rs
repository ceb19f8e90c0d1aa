//! Tasks that several clones share by sync.

use crate::support::clones::{Hub, sync_all};
use crate::support::sandbox::{assert_has, assert_lacks};

#[test]
fn clones_agree_on_one_holder_and_keep_both_results() {
    let hub = Hub::new();
    let [ours, theirs] = hub.clones();
    let ids = ours.add_tasks("login-key rotate-the-token");
    sync_all(&[&ours, &theirs]);
    for id in &ids {
        ours.claim(&format!("{id} -agent=here"));
        theirs.claim(&format!("{id} -agent=there"));
    }
    let done = format!("done {}", ids[0]);
    ours.task(&format!("{done} -agent=here -msg=ours"))
        .success();
    theirs
        .task(&format!("{done} -agent=there -msg=theirs"))
        .success();
    assert_lacks(&ours.sync(&[]).stderr, "held");
    sync_all(&[&ours, &theirs]);

    assert_eq!(ours.tasks(), theirs.tasks());
    assert_eq!(ours.statuses(), ["done", "claimed"]);
    for clone in [&ours, &theirs] {
        let messages = clone.messages("q").join("\n");
        assert_has(&messages, ": ours");
        assert_has(&messages, ": theirs");
        clone
            .task(&format!("{done} -agent=here -msg=ours"))
            .success();
        clone
            .task(&format!("{done} -agent=there -msg=theirs"))
            .success();
    }
}

#[test]
fn clones_agree_on_a_text_that_both_have_updated() {
    let hub = Hub::new();
    let [ours, theirs] = hub.clones();
    ours.add_tasks("one");
    sync_all(&[&ours, &theirs]);
    ours.ok(&["update", "-shard=q", "-line=1", "-msg=ours"]);
    theirs.ok(&["update", "-shard=q", "-line=1", "-msg=theirs"]);
    sync_all(&[&ours, &theirs]);
    assert_eq!(ours.tasks().len(), 1);
    assert_eq!(ours.tasks(), theirs.tasks());
}
