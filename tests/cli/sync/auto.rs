//! Hooks that sync, and the reminder of what has long been unsent.

use serde_json::json;

use crate::support::clones::Hub;
use crate::support::fixtures::TOKEN;
use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, eventually};

fn start_session(clone: &Sandbox) -> String {
    Session::new(clone, "claude", "s").start("startup")
}

fn end_session(clone: &Sandbox) {
    Session::new(clone, "claude", "s").send("SessionEnd", json!({"reason": "other"}));
}

fn has_ref(hub: &Hub) -> bool {
    !hub.bare.git(&["for-each-ref", "refs/ctxlog"]).is_empty()
}

/// Makes the clone reach its remote through a stand-in for ssh, which runs `script`.
fn use_ssh(clone: &Sandbox, script: &str) {
    clone.write_program("../ssh", script);
    clone.script(
        "git config core.sshCommand $PWD/../ssh
         git config ssh.variant simple
         git remote set-url origin ssh://remote.example.test/repo",
    );
}

fn append_days_ago(clone: &Sandbox, shard: &str, days: u32, msg: &str) {
    clone.script(&format!(
        r#"time=$(($(date +%s) - {days} * 86400 - 60))
           append .ctxlog/{shard}.jsonl '{{"ts":'$time',"agent":"a","msg":"{msg}"}}'"#
    ));
}

#[test]
fn an_end_sends_and_a_start_receives() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    a.append("s", "one");
    a.ok(&[
        "notable",
        "add",
        "The schema is frozen",
        "--importance=critical",
    ]);
    for clone in [&a, &b] {
        assert_eq!(
            clone.rows(&["sync", "--auto", "on"]),
            [json!({"auto": true})]
        );
    }
    assert!(!has_ref(&hub));

    end_session(&a);
    assert_has(&start_session(&b), "The schema is frozen");
    assert_eq!(b.messages("s"), ["one"]);
    assert_has(
        &b.ok(&["doctor"]),
        "hooks sync when a session starts and ends",
    );
}

#[test]
fn every_host_syncs_at_an_end() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.sync(&["--auto=on"]);
    let ends = [
        ("codex", "SessionEnd"),
        ("gemini", "SessionEnd"),
        ("copilot", "sessionEnd"),
        ("cursor", "sessionEnd"),
        ("pi", "session_shutdown"),
    ];
    for (host, event) in ends {
        let msg = format!("from {host}");
        a.append("s", &msg);
        Session::new(&a, host, host).send(event, json!({}));
        // Codex's hook may not wait for all of the sync.
        eventually(|| has_ref(&hub) && hub.all_sent().contains(&msg));
    }
}

#[test]
fn only_the_clones_own_switch_turns_it_on() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.append("s", "one");
    a.script(
        "write shared.gitconfig '[ctxlog]' 'auto = true'
         git config include.path ../shared.gitconfig",
    );
    start_session(&a);
    end_session(&a);
    a.sync(&["--auto=on"]);
    a.sync(&["--auto=off"]);
    start_session(&a);
    end_session(&a);
    assert!(!has_ref(&hub));
}

#[test]
fn no_other_event_syncs() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.append("s", "one");
    a.sync(&["--auto=on"]);
    let session = Session::new(&a, "claude", "s");
    session.prompt("Fix it");
    session.shell("ls");
    session.start("compact");
    session.send("Stop", json!({}));
    assert!(!has_ref(&hub));
}

#[test]
fn a_hook_spreads_no_clear_and_sends_no_secret() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    a.append("s", "one");
    a.sync(&[]);
    a.sync(&["--auto=on", "--yes"]);
    a.ok(&["clear", "-shard=s"]);
    a.append("t", &format!("the key is {TOKEN}"));
    a.append("t", "harmless");
    end_session(&a);
    b.sync(&[]);
    assert_eq!(b.messages("s"), ["one"]);
    assert_eq!(b.messages("t"), ["harmless"]);
}

#[test]
fn a_hung_remote_is_ended_and_the_wake_up_is_whole() {
    let hub = Hub::new();
    let [a] = hub.clones();
    let session = Session::new(&a, "claude", "s");
    session.prompt("Never edit schema.sql");
    a.sync(&["--auto=on"]);
    use_ssh(&a, "trap '' TERM; echo $$ > ../pid; exec sleep 600");

    assert_has(&session.start("resume"), "Never edit schema.sql");
    // A process that has ended may stay listed, as a zombie.
    let is_running = "ps -o stat= -p $(cat ../pid) | grep -v Z";
    assert_ne!(a.read("../pid"), "");
    eventually(|| a.shell(is_running).stdout.is_empty());
    assert_has(&a.ok(&["doctor"]), "did not finish within 5s");

    a.git(&["remote", "set-url", "origin", &hub.url()]);
    a.sync(&[]);
    assert_lacks(&a.ok(&["doctor"]), "failed");
}

#[test]
fn nothing_may_ask_for_a_password() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.sync(&["--auto=on"]);
    a.write_program("../askpass", "touch ../asked; echo word");
    a.script("git config core.askPass $PWD/../askpass");
    use_ssh(
        &a,
        "echo \"$SSH_ASKPASS_REQUIRE,$SSH_ASKPASS\" > ../ssh-was-told
         echo url=https://remote.example.test | git credential fill
         exit 1",
    );
    let askpass = a.path("../askpass");
    Session::new(&a, "claude", "s")
        .with_var("GIT_ASKPASS", askpass.display())
        .with_var("SSH_ASKPASS", askpass.display())
        .start("startup");
    assert_eq!(a.read("../ssh-was-told"), "never,\n");
    assert!(!a.path("../asked").exists());
    assert_has(&a.ok(&["doctor"]), "terminal prompts disabled");
}

#[test]
fn entries_that_have_waited_a_day_are_told_until_they_go() {
    let hub = Hub::new();
    let [a] = hub.clones();
    append_days_ago(&a, "s", 9, "before any sync");
    assert_lacks(&(start_session(&a) + &a.ok(&["doctor"])), "unsent");
    a.sync(&[]);
    a.append("s", "fresh");
    assert_lacks(&(start_session(&a) + &a.ok(&["doctor"])), "unsent");

    append_days_ago(&a, "s", 2, "old");
    append_days_ago(&a, "tasks/new", 3, "older");
    for told in [start_session(&a), a.ok(&["doctor"])] {
        assert_has(&told, "3 entries unsent, the oldest written 3d ago");
    }
    assert_eq!(Session::new(&a, "claude", "s").shell("ls"), "");
    a.sync(&[]);
    assert_lacks(&(start_session(&a) + &a.ok(&["doctor"])), "unsent");
}

#[test]
fn entries_that_have_gone_are_not_taken_for_unsent_when_they_move() {
    let hub = Hub::new();
    let [a] = hub.clones();
    a.append("s", "short");
    append_days_ago(&a, "s", 3, "one");
    append_days_ago(&a, "s", 3, "two");
    a.sync(&[]);
    a.ok(&["update", "-shard=s", "-line=1", "-msg", &"long ".repeat(50)]);
    assert_lacks(&start_session(&a), "unsent");
}
