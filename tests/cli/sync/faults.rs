//! Sync under races, kills, refusals and a remote that cannot be trusted.

use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use crate::support::clones::{Hub, REF, sync_all};
use crate::support::sandbox::{Running, assert_has, eventually};

#[test]
fn sixteen_clones_at_once_lose_nothing() {
    let hub = Hub::new();
    let clones: [_; 16] = hub.clones();
    std::thread::scope(|scope| {
        for (n, clone) in clones.iter().enumerate() {
            scope.spawn(move || {
                clone.append("s", &format!("{n:02} first"));
                clone.append("s", &format!("{n:02} second"));
                clone.sync(&[]);
            });
        }
    });
    let all: Vec<_> = (0..16)
        .flat_map(|n| ["first", "second"].map(|word| format!("{n:02} {word}")))
        .collect();
    for clone in &clones {
        clone.sync(&[]);
        let mut messages = clone.messages("s");
        messages.sort_by_key(|msg| msg[..2].to_owned());
        assert_eq!(messages, all);
    }
}

#[test]
fn a_kill_at_any_moment_loses_and_doubles_nothing() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    let mut wanted = Vec::new();
    for round in 0..40 {
        wanted.extend([format!("a{round:02}"), format!("b{round:02}")]);
        a.append("s", &format!("a{round:02}"));
        b.append("s", &format!("b{round:02}"));
        if round % 5 == 4 {
            let gone = a.rows(&["read", "-shard=s", "--after=0"]).remove(0);
            a.ok(&["delete", "-shard=s", "-line=1"]);
            wanted.retain(|msg| *msg != gone["msg"]);
        }
        b.sync(&[]);
        let killed = Running::start(a.command(&["sync"]));
        std::thread::sleep(Duration::from_millis(round * 3));
        drop(killed);
    }
    sync_all(&[&a, &b]);
    wanted.sort();
    for clone in [&a, &b] {
        let mut messages = clone.messages("s");
        messages.sort_by_key(|msg| msg.starts_with('b'));
        assert_eq!(messages, wanted);
    }
}

#[test]
fn appending_does_not_wait_for_a_push_and_an_unheard_answer_doubles_nothing() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    hub.hook(
        "post-receive",
        "touch arrived; while [ -e hold ]; do sleep 0.01; done",
    );
    hub.bare.write("hold", "");
    a.append("s", "one");
    let sync = Running::start(a.command(&["sync"]));
    eventually(|| hub.bare.path("arrived").exists());
    a.ok(&["append", "-shard=s", "-msg=two", "--lock-timeout=1s"]);
    drop(sync);
    hub.bare.script("rm hold");
    sync_all(&[&a, &b]);
    assert_eq!([a.messages("s"), b.messages("s")], [["one", "two"]; 2]);
}

#[test]
fn offline_says_what_is_unsent_and_git_daemon_takes_it() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    a.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("git://127.0.0.1:{port}/project"),
    ]);
    a.append("s", "one");
    a.run(&["sync"]).exits(1, "unsent: 1 entry");

    // Started by its own path, it has no wrapper that a kill would leave it behind.
    let mut daemon = hub.bare.program(format!(
        "{}/git-daemon",
        hub.bare.git(&["--exec-path"]).trim()
    ));
    daemon.args([
        "--listen=127.0.0.1",
        "--export-all",
        "--enable=receive-pack",
        "--reuseaddr",
    ]);
    daemon.args([
        format!("--port={port}"),
        format!("--base-path={}", hub.bare.root.display()),
    ]);
    let _daemon = Running::start(daemon);
    eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
    b.append("s", "two");
    sync_all(&[&a, &b]);
    assert_eq!(
        [a.messages("s"), b.messages("s")],
        [["one", "two"], ["two", "one"]]
    );
}

#[test]
fn a_host_that_takes_only_branches_is_recognised() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    hub.hook(
        "update",
        "case $1 in refs/heads/*) ;; *) echo 'nicht erlaubt'; exit 1 ;; esac",
    );
    a.append("s", "one");
    let said = a.run(&["sync"]).exits(1, "--ref refs/heads/ctxlog").stderr;
    for words in ["nicht erlaubt", "can start CI", "unsent: 1 entry"] {
        assert_has(&said, words);
    }
    a.sync(&["--ref=refs/heads/ctxlog"]);
    b.sync(&["--ref=refs/heads/ctxlog"]);
    assert_eq!(b.messages("s"), ["one"]);
}

#[test]
fn a_passing_rejection_is_retried() {
    let hub = Hub::new();
    let [a] = hub.clones();
    hub.hook("pre-receive", "echo >> tries; [ $(wc -l < tries) -gt 2 ]");
    a.append("s", "one");
    assert_has(&a.sync(&[]).stderr, "sent 1 entry");
}

#[test]
fn a_deleted_ref_is_filled_again_without_what_was_removed() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    for msg in ["one", "two"] {
        a.append("s", msg);
    }
    sync_all(&[&a, &b]);
    a.ok(&["delete", "-shard=s", "-line=1"]);
    a.sync(&[]);
    hub.bare.git(&["update-ref", "-d", REF]);
    assert_has(&a.sync(&[]).stderr, "was deleted or rewritten");
    sync_all(&[&b, &a]);
    assert_eq!([a.messages("s"), b.messages("s")], [["two"]; 2]);
}

#[test]
fn what_arrives_is_untrusted() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    a.append("s", "one");
    sync_all(&[&a, &b]);
    hub.tamper(
        r#"first=$(ls log/000/00/01-*); tag=${first##*-}; n=10; entry='{"ts":1,"agent":"","msg":"sound"}'
        for name in ../../outside .local/jobs/default/PINNED .LOCAL/x /absolute .git/config; do
            write log/000/00/$((n++))-$tag "{\"shard\":\"$name\",\"clone\":1}" "add 1.$n $entry"
        done
        ln -s ../../../format log/000/00/20-$tag
        head -c 17000000 /dev/zero > log/000/00/21-$tag
        write log/000/00/22-$tag "$(head -1 $first)" 'add 2.1 {"ts":' '<<<<<<<' "add 2.2 $entry"
        write worklog/0123456789.json '{}'; write stray.sh true"#,
    );
    let files = || {
        b.tree()
            .into_iter()
            .map(|(path, _)| path)
            .collect::<Vec<_>>()
    };
    let before = files();
    let said = b.sync(&[]).stderr;
    for words in [
        "../../outside",
        ".local/jobs",
        ".LOCAL",
        "/absolute",
        ".git/config",
        "symbolic link",
        "16 MiB",
        "line 2 is damaged",
        "line 3 is damaged",
        "0123456789.json",
        "stray.sh",
    ] {
        assert_has(&said, words);
    }
    assert_eq!(files(), before);
    assert_eq!(b.messages("s"), vec!["one".to_owned(), "sound".to_owned()]);
    b.append("s", "two");
    sync_all(&[&b, &a]);
    assert_eq!(a.messages("s"), ["one", "sound", "two"]);

    hub.tamper("write format 2; rm -r log");
    b.run(&["sync"]).exits(1, "format version 2");
    assert_eq!(b.messages("s").len(), 3);
}

#[test]
fn a_link_here_is_not_followed() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    for shard in ["s", "tasks/t", "plain"] {
        a.append(shard, "one");
    }
    a.sync(&[]);
    b.script("mkdir .ctxlog ../outside; touch ../outside/file; ln -s ../../outside .ctxlog/tasks; ln -s ../../outside/file .ctxlog/s.jsonl");
    b.run(&["sync"]).exits(1, "received 1 entry");
    assert_eq!(b.script("ls ../outside; cat ../outside/file"), "file\n");
    b.script("rm .ctxlog/tasks .ctxlog/s.jsonl");
    b.sync(&[]);
    assert_eq!([b.messages("s"), b.messages("tasks/t")], [["one"]; 2]);
}
