//! Synced shards and everyday git: `add -A`, and shards that are committed too.

use crate::support::clones::{Hub, sync_all};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

const NOTICE: &str = "git now ignores untracked shards";

fn staged_by_add_all(clone: &Sandbox) -> String {
    clone.script("git add -A; git diff --cached --name-only")
}

#[test]
fn the_first_sync_keeps_untracked_shards_out_of_git() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    a.append("s", "one");
    a.write(".git/info/exclude", "mine");
    a.sync(&["--dry-run"]);
    assert_eq!(a.read(".git/info/exclude"), "mine");
    assert_has(&a.sync(&[]).stderr, NOTICE);
    assert_lacks(&a.sync(&[]).stderr, NOTICE);
    a.append("tasks/later", "two");
    a.write("mine", "");
    assert_eq!(staged_by_add_all(&a), "");

    b.script("rm -r .git/info; git worktree add -q ../linked; cd ../linked; $CTXLOG sync");
    assert_eq!(b.messages("s"), ["one"]);
    assert_eq!(staged_by_add_all(&b), "");
}

#[test]
fn a_tracked_shard_can_still_be_committed() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.append("tasks/s", "one");
    a.script("commit Journal");
    a.sync(&[]);
    a.append("tasks/s", "two");
    a.append("other", "three");
    a.git(&["add", ".ctxlog/tasks/s.jsonl"]);
    assert_eq!(staged_by_add_all(&a), ".ctxlog/tasks/s.jsonl\n");
}

#[test]
fn the_pattern_is_not_put_back_once_the_user_has_taken_it_out() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.append("s", "one");
    assert_has(&a.sync(&["--auto=on"]).stderr, NOTICE);
    a.script("sed -i '$d' .git/info/exclude");
    a.sync(&[]);
    assert_eq!(staged_by_add_all(&a), ".ctxlog/s.jsonl\n");
}

/// Two clones of a committed shard with `merge=union`. Each has appended, and they have synced.
fn pair_with_union(hub: &Hub) -> [Sandbox; 2] {
    let [a] = hub.clones();
    a.append("s", "base");
    a.script("write .gitattributes '*.jsonl merge=union'; commit Journal; git push -q");
    let [b] = hub.clones();
    a.append("s", "from a");
    b.append("s", "from b");
    sync_all(&[&a, &b]);
    [a, b]
}

#[track_caller]
fn assert_each_once(clone: &Sandbox) {
    let mut messages = clone.messages("s");
    messages.sort();
    assert_eq!(messages, ["base", "from a", "from b"]);
}

#[test]
fn what_a_union_merge_doubles_is_kept_once() {
    let pulls = [
        "commit Mine; git pull -q --no-rebase --no-edit; git push -q",
        "commit Mine; git pull -q --rebase; git push -q",
        "git stash -q; git pull -q; git stash pop -q",
    ];
    for pull in pulls {
        let hub = Hub::new();
        let [a, b] = pair_with_union(&hub);
        a.script("commit Journal; git push -q");
        b.script(pull);
        assert!(b.messages("s").len() > 3, "{pull}");
        assert_has(&b.sync(&[]).stderr, "of shard s that git had doubled");
        a.git(&["pull", "-q"]);
        let [late] = hub.clones();
        sync_all(&[&a, &b, &late]);
        for clone in [&a, &b, &late] {
            assert_each_once(clone);
        }

        b.git(&["checkout", "-q", "."]);
        b.sync(&[]);
        assert_each_once(&b);
    }
}

#[test]
fn a_line_that_is_written_twice_stays_two_in_a_committed_shard() {
    let hub = Hub::new();
    let [a, b] = pair_with_union(&hub);
    a.script("grep 'from a' .ctxlog/s.jsonl > ../line; cat ../line >> .ctxlog/s.jsonl");
    a.script("commit Journal");
    sync_all(&[&a, &b]);
    assert_eq!(b.messages("s"), ["base", "from b", "from a", "from a"]);
}
