//! Shards between clones.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::clones::{Hub, REF, sync_all};
use crate::support::fixtures::TOKEN;
use crate::support::sandbox::{BINARY, Sandbox, assert_has, assert_lacks, shard_line};

/// Two clones of the hub that both have these messages in the shard `s`.
fn synced_pair(hub: &Hub, messages: &[&str]) -> [Sandbox; 2] {
    let [a, b] = hub.clones();
    let entries: String = messages.iter().map(|msg| shard_line(msg)).collect();
    a.write(".ctxlog/s.jsonl", entries);
    sync_all(&[&a, &b]);
    [a, b]
}

/// Syncs the clones, after which each must have exactly these messages in the shard `s`.
#[track_caller]
fn assert_converge_on(clones: &[&Sandbox], messages: &[&str]) {
    sync_all(clones);
    for clone in clones {
        assert_eq!(clone.messages("s"), messages);
    }
}

#[test]
fn entries_travel_and_nothing_else_is_touched() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    a.script(
        "write staged 1; git add staged; $CTXLOG pin 'a private rule'
        $CTXLOG note 'a private step'",
    );
    a.append("tasks/t1", "one");
    let show_git_state =
        "git rev-parse HEAD; git ls-files -s; git branch -a; ls .git/FETCH_HEAD || true";
    let before = a.script(show_git_state);
    assert_has(&a.sync(&[]).stderr, "sent 1 entry; received nothing");
    assert_eq!(a.script(show_git_state), before);
    assert_eq!(b.rows(&["sync"])[0]["received"]["entries"], 1);
    assert_eq!(
        b.read(".ctxlog/tasks/t1.jsonl"),
        a.read(".ctxlog/tasks/t1.jsonl")
    );
    assert_lacks(&hub.all_sent(), "private");
    assert_eq!(b.wake(&[])["pins"], json!([]));
    assert_has(&a.sync(&[]).stderr, "sent nothing; received nothing");
    assert_eq!(
        hub.bare.git(&["log", "--format=%an %s", REF]),
        "Test Share 1 entry\n"
    );
}

#[test]
fn identical_lines_stay_two_and_one_can_go() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["x", "y"]);
    for clone in [&a, &b] {
        clone.write(
            ".ctxlog/s.jsonl",
            clone.read(".ctxlog/s.jsonl") + &shard_line("x"),
        );
    }
    assert_converge_on(&[&a, &b], &["x", "y", "x", "x"]);
    b.ok(&["delete", "-shard=s", "-line=1"]);
    assert_converge_on(&[&a, &b], &["y", "x", "x"]);
}

#[test]
fn edits_spread_and_stay() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["one", "two", "three"]);
    let [away] = hub.clones();
    away.sync(&[]);
    a.ok(&["update", "-shard=s", "-line=2", "-msg=second"]);
    b.ok(&["delete", "-shard=s", "-line=1"]);
    assert_converge_on(&[&a, &b], &["second", "three"]);
    away.append("s", "late");
    assert_converge_on(&[&away, &a, &b], &["second", "three", "late"]);

    // Two updates of one entry are both kept.
    a.ok(&["update", "-shard=s", "-line=1", "-msg=from a"]);
    b.ok(&["update", "-shard=s", "-line=1", "-msg=from b"]);
    sync_all(&[&a, &b]);
    for clone in [&a, &b] {
        let mut messages = clone.messages("s");
        messages[..2].sort();
        assert_eq!(messages, ["from a", "from b", "three", "late"]);
    }
}

#[test]
fn what_went_missing_is_restored() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["one", "two", "three"]);
    for loss in [
        "rm .ctxlog/s.jsonl",
        "sed -i 2d .ctxlog/s.jsonl",
        "git clean -qfdx",
        "rm -r .ctxlog/.local",
        ": > .ctxlog/.local/sync/state.json",
        "echo {} > .ctxlog/.local/sync/state.json",
    ] {
        a.script(loss);
        assert_converge_on(&[&a, &b], &["one", "two", "three"]);
    }
}

#[test]
fn a_file_saved_another_way_has_the_same_entries() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["one", "two"]);
    let saved = format!(
        "\u{feff}{}\r\n{}",
        shard_line("one").replace('\n', "\r\n"),
        shard_line("two").trim_end()
    );
    a.write(".ctxlog/s.jsonl", &saved);
    b.append("s", "three");
    assert_converge_on(&[&a, &b], &["one", "two", "three"]);
    assert!(a.read(".ctxlog/s.jsonl").starts_with(&saved));
}

#[test]
fn a_clear_waits_for_consent_and_spares_what_it_never_saw() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["one", "two"]);
    a.ok(&["clear", "-shard=s"]);
    assert_has(
        &a.sync(&[]).stderr,
        "shard s was cleared here (2 entries), but not in the other clones",
    );
    a.sync(&["--restore"]);
    assert_converge_on(&[&a, &b], &["one", "two"]);

    a.ok(&["clear", "-shard=s"]);
    b.append("s", "unseen");
    sync_all(&[&b, &a]);
    assert_eq!(a.messages("s").len(), 1);
    assert_eq!(b.messages("s").len(), 3);
    a.sync(&["--yes"]);
    assert_converge_on(&[&a, &b], &["unseen"]);
}

#[test]
fn an_update_that_was_cleared_waits_for_consent_too() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["one", "two"]);
    a.ok(&["update", "-shard=s", "-line=1", "-msg=1"]);
    a.ok(&["update", "-shard=s", "-line=1", "-msg=2"]);
    a.ok(&["clear", "-shard=s"]);
    sync_all(&[&a, &b]);
    assert_eq!(b.messages("s"), ["one", "two"]);
    a.sync(&["--restore"]);
    assert_converge_on(&[&a, &b], &["one", "two"]);
}

#[test]
fn an_old_copy_brings_nothing_back_even_if_it_is_edited() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["one", "two", "three"]);
    a.script("cp .ctxlog/s.jsonl old; $CTXLOG delete -shard=s -line=1; $CTXLOG sync");
    a.script("cp old .ctxlog/s.jsonl; $CTXLOG delete -shard=s -line=3");
    assert_converge_on(&[&a, &b], &["two"]);
}

#[test]
fn what_is_unsent_or_missing_survives_a_change_of_ref() {
    let moved = ["--ref=refs/heads/ctxlog"];
    for (edit, flags, left) in [
        ("$CTXLOG delete -shard=s -line=1", &moved[..], &["two"][..]),
        (
            "$CTXLOG update -shard=s -line=2 -msg=2; $CTXLOG delete -shard=s -line=1",
            &moved,
            &["2"],
        ),
        ("$CTXLOG clear -shard=s", &moved, &["one", "two"]),
        ("$CTXLOG clear -shard=s", &[moved[0], "--yes"], &[]),
    ] {
        let hub = Hub::new();
        let [a, b] = synced_pair(&hub, &["one", "two"]);
        a.script(edit);
        a.sync(flags);
        b.sync(&moved);
        sync_all(&[&a, &b]);
        assert_eq!(b.messages("s"), left, "{edit} {flags:?}");
    }
}

#[test]
fn what_is_missing_survives_the_deletion_of_the_ref() {
    let hub = Hub::new();
    let [a, _] = synced_pair(&hub, &["one"]);
    hub.bare.git(&["update-ref", "-d", REF]);
    a.script("rm .ctxlog/s.jsonl");
    assert_converge_on(&[&a], &["one"]);
}

#[test]
fn an_activity_that_ended_stays_ended_through_a_change_of_ref() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["one"]);
    a.ok(&["activity", "start", "Work", "--path=x"]);
    sync_all(&[&a, &b]);
    a.ok(&["activity", "done"]);
    for clone in [&a, &b] {
        clone.sync(&["--ref=refs/heads/ctxlog"]);
    }
    assert_eq!(b.rows(&["activity", "list"]).len(), 0);
}

#[test]
fn a_clone_stays_itself_through_a_clean_and_a_copy_is_another() {
    let hub = Hub::new();
    let [a, _] = synced_pair(&hub, &["one"]);
    // `done` fails unless the activity that comes back is known as this clone's own.
    a.script(
        "$CTXLOG activity start Work --path=x; $CTXLOG sync
        git clean -qfdx
        $CTXLOG sync; $CTXLOG activity done",
    );
    a.script(
        "$CTXLOG append -shard=s -msg=two
        cp -r . ../copy
        $CTXLOG activity start Later --path=y; $CTXLOG sync",
    );
    assert_has(
        &a.script("cd ../copy; $CTXLOG sync; $CTXLOG activity list"),
        "from Test's clone",
    );
    assert_converge_on(&[&a], &["one", "two"]);
}

#[test]
fn sharing_less_is_remembered_even_if_the_sync_fails() {
    let hub = Hub::new();
    let [a, _] = synced_pair(&hub, &["one"]);
    a.sync(&["--share=notes"]);
    a.git(&["remote", "add", "gone", "../nowhere"]);
    a.run(&["sync", "--remote=gone", "--share=none"])
        .exits(1, "git fetch failed");
    assert_eq!(a.git(&["config", "ctxlog.share"]), "none\n");
    assert_has(&a.sync(&[]).stderr, "refs/ctxlog/v1 on origin");
}

#[test]
fn a_refused_ref_is_not_remembered() {
    let hub = Hub::new();
    let [a, _] = synced_pair(&hub, &["one"]);
    hub.hook("update", "case $1 in refs/typo/*) exit 1;; esac");
    a.run(&["sync", "--ref=refs/typo/x"])
        .exits(1, "git push failed");
    assert_has(
        &a.sync(&["--allow=nope"]).stderr,
        "names nothing that is held back",
    );
    assert_has(&a.sync(&[]).stderr, "refs/ctxlog/v1 on origin");
}

/// A reader takes the last of two keys that differ only in case, but the whole line would be sent.
#[test]
fn a_secret_behind_a_repeated_key_is_held_back() {
    let hub = Hub::new();
    let [a, _] = synced_pair(&hub, &["one"]);
    a.write(
        ".ctxlog/t.jsonl",
        format!("{{\"msg\":\"{TOKEN}\",\"Msg\":\"fine\"}}\n"),
    );
    assert_converge_on(&[&a], &["one"]);
    assert_lacks(&hub.all_sent(), TOKEN);
}

#[test]
fn a_delete_in_a_committed_shard_stays_from_the_first_sync_on() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.script(
        "$CTXLOG append -shard=s -msg=one; $CTXLOG append -shard=s -msg=two; commit Journal
         git push -q",
    );
    let [b] = hub.clones();
    a.ok(&["delete", "-shard=s", "-line=1"]);
    assert_has(&a.sync(&[]).stderr, "shards are also committed here");
    assert_converge_on(&[&a, &b], &["two"]);
}

#[test]
fn a_committed_shard_is_not_doubled() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.append("s", "one");
    a.append("s", "two");
    a.script("commit Journal; git push -q");
    let [b, c] = hub.clones();
    assert_converge_on(&[&a, &b], &["one", "two"]);
    a.ok(&["delete", "-shard=s", "-line=1"]);
    assert_converge_on(&[&a, &b, &c], &["two"]);
    a.git(&["checkout", "-q", "."]);
    assert_converge_on(&[&a, &b, &c], &["two"]);
}

#[test]
fn a_secret_is_held_back_until_it_is_allowed() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["one"]);
    a.append("s", &format!("the key is {TOKEN}"));
    a.append("s", "three");
    let before = a.tree();
    let dry = a.rows(&["sync", "--dry-run"]).remove(0);
    assert_eq!(a.tree(), before);
    assert_eq!(dry["going"][0]["text"], json!("three"));
    assert_eq!(dry["unsent"]["entries"], json!(1));
    let id = a.rows(&["read", "-shard=s"])[1]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    for _ in 0..2 {
        let output = a.sync(&[]).stderr;
        assert_has(&output, &format!("held back entry {id} of shard s"));
        assert_lacks(&(output + &hub.all_sent()), TOKEN);
    }
    b.sync(&[]);
    a.sync(&["--allow", &id]);
    assert_converge_on(&[&a, &b], &["one", &format!("the key is {TOKEN}"), "three"]);
}

/// Syncs in a terminal in which `answer` is typed, and returns what the terminal shows.
fn sync_in_a_terminal(clone: &Sandbox, answer: &str) -> String {
    let script = if cfg!(target_os = "macos") {
        "script -q /dev/null $CTXLOG sync"
    } else {
        r#"script -qc "$CTXLOG sync" /dev/null"#
    };
    let mut command = clone.program("sh");
    command.args(["-c", script]).env("CTXLOG", BINARY);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // `script` takes the end of its input for a hang-up, so that stays open until the sync is over.
    let mut keyboard = child.stdin.take().unwrap();
    // A sync that asks nothing may be over already.
    let _ = writeln!(keyboard, "{answer}");
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn a_terminal_is_asked_before_the_first_sync() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.append("s", "one");
    assert_has(&sync_in_a_terminal(&a, "n"), "shard s: 1 entry");
    assert_eq!(hub.bare.git(&["for-each-ref", REF]), "");
    assert_has(&sync_in_a_terminal(&a, "y"), "sent 1 entry");
    a.append("s", "two");
    assert_lacks(&sync_in_a_terminal(&a, "n"), "[y/N]");
}

#[test]
fn a_terminal_is_asked_before_a_clear_spreads() {
    let hub = Hub::new();
    let [a, b] = synced_pair(&hub, &["one", "two"]);
    a.ok(&["clear", "-shard=s"]);
    assert_has(&sync_in_a_terminal(&a, "n"), "not in the other clones");
    assert_has(&sync_in_a_terminal(&a, "y"), "sent 2 removals");
    b.sync(&[]);
    assert_eq!(b.messages("s"), [""; 0]);
    let [new] = hub.clones();
    new.sync(&[]);
    assert_eq!(new.ok(&["shards"]), "");
}

#[test]
fn shallow_partial_and_linked_checkouts_sync() {
    let hub = Hub::new();
    let [a, _] = synced_pair(&hub, &["one"]);
    hub.bare.git(&["config", "uploadpack.allowFilter", "true"]);
    let [shallow, partial] =
        ["--depth=1", "--filter=blob:none"].map(|flag| hub.clone_with(&[flag]));
    assert_converge_on(&[&shallow, &partial], &["one"]);
    partial.script(
        "git worktree add -q ../topic; cd ../topic; $CTXLOG append -shard=s -msg=two; $CTXLOG sync",
    );
    assert_converge_on(&[&a, &shallow, &partial], &["one", "two"]);
}

#[test]
fn a_wrong_remote_or_ref_is_refused() {
    Sandbox::new().run(&["sync"]).exits(1, "no git repository");
    Sandbox::with_git()
        .run(&["sync"])
        .exits(1, "git remote add origin URL");
    let hub = Hub::new();
    let [a, _] = synced_pair(&hub, &["one"]);
    a.run(&["sync", "--remote=nowhere"])
        .exits(1, "name one with --remote: origin");
    a.run(&["sync", "--ref=ctxlog"])
        .exits(1, "give the full name of a ref");
    a.run(&["sync", "-global"])
        .exits(1, "only the repository's own store");
    let main = hub.bare.commit_id("main");
    a.run(&["sync", "--ref=refs/heads/main"])
        .exits(1, "is not a ref that ctxlog made");
    assert_eq!(hub.bare.commit_id("main"), main);
}

#[test]
fn the_remote_and_ref_are_remembered() {
    let hub = Hub::new();
    let [a, _] = synced_pair(&hub, &["one"]);
    let other = Hub::new();
    a.git(&["remote", "add", "team", &other.url()]);
    a.sync(&["--remote=team", "--ref=refs/ctxlog/team"]);
    a.append("s", "two");
    assert_has(&a.sync(&[]).stderr, "refs/ctxlog/team on team");
    assert_has(&other.bare.git(&["log", "-p", "refs/ctxlog/team"]), "one");
    assert_lacks(&hub.all_sent(), "two");
}
