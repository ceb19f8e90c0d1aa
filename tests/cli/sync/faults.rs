//! Sync under races, kills, refusals and a remote that cannot be trusted.

use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;

use crate::support::clones::{Hub, REF, sync_all};
use crate::support::sandbox::{Running, Sandbox, assert_has, eventually};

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
        // A stable sort by writer shows whether each one's order was kept.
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
        // The kills are spread over as long as a sync takes just now, and a little beyond.
        let start = Instant::now();
        b.sync(&[]);
        let whole_sync = start.elapsed();
        let killed = Running::start(a.command(&["sync"]));
        std::thread::sleep(whole_sync * round / 32);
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
    a.ok(&["append", "-shard=s", "-msg=two", "--lock-timeout=0"]);
    drop(sync);
    hub.bare.script("rm hold");
    sync_all(&[&a, &b]);
    assert_eq!([a.messages("s"), b.messages("s")], [["one", "two"]; 2]);
}

/// Hands each connection to a `git daemon` of its own, until the tests end.
///
/// The daemon could listen by itself, but another test might take a port that was chosen for it.
fn serve_with_git_daemon(hub: &Hub, listener: TcpListener) {
    let mut daemon = hub.bare.program("git");
    daemon.args([
        "daemon",
        "--inetd",
        "--log-destination=none",
        "--export-all",
        "--enable=receive-pack",
    ]);
    daemon.arg(format!("--base-path={}", hub.bare.root.display()));
    std::thread::spawn(move || {
        for connection in listener.incoming() {
            let socket = OwnedFd::from(connection.unwrap());
            daemon
                .stdin(socket.try_clone().unwrap())
                .stdout(socket)
                .stderr(Stdio::null());
            daemon.status().unwrap();
            // The client waits until every copy of the socket is closed.
            daemon.stdin(Stdio::null()).stdout(Stdio::null());
        }
    });
}

#[test]
fn what_was_unsent_while_offline_goes_through_git_daemon_later() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    // The near end of a connection is a port that stays ours, and on which nothing listens.
    let connection = TcpStream::connect(address).unwrap();
    let closed = connection.local_addr().unwrap();
    a.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("git://{closed}/project"),
    ]);
    a.append("s", "one");
    a.run(&["sync"]).exits(1, "unsent: 1 entry");

    connection.shutdown(std::net::Shutdown::Both).unwrap();
    serve_with_git_daemon(&hub, listener);
    a.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("git://{address}/project"),
    ]);
    b.append("s", "two");
    sync_all(&[&a, &b]);
    assert_eq!(a.messages("s"), ["one", "two"]);
    assert_eq!(b.messages("s"), ["two", "one"]);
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
    let output = a.run(&["sync"]).exits(1, "--ref refs/heads/ctxlog").stderr;
    for words in ["nicht erlaubt", "can start CI", "unsent: 1 entry"] {
        assert_has(&output, words);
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

fn paths_in(clone: &Sandbox) -> Vec<PathBuf> {
    clone.tree().into_keys().collect()
}

#[test]
fn what_arrives_is_untrusted() {
    let hub = Hub::new();
    let [a, b] = hub.clones();
    a.append("s", "one");
    sync_all(&[&a, &b]);
    hub.tamper(
        r#"first=$(ls log/000/00/01-*); tag=${first##*-}; n=10
        entry='{"ts":1,"agent":"","msg":"sound"}'
        # Shards whose names lead elsewhere.
        for name in ../../outside .local/jobs/default/PINNED .LOCAL/x /absolute .git/config; do
            write log/000/00/$((n++))-$tag "{\"shard\":\"$name\",\"clone\":1}" "add 1.$n $entry"
        done
        # A link, too large a file, damaged lines before a sound one, and files that do not belong.
        ln -s ../../../format log/000/00/20-$tag
        head -c 17000000 /dev/zero > log/000/00/21-$tag
        write log/000/00/22-$tag "$(head -1 $first)" 'add 2.1 {"ts":' '<<<<<<<' "add 2.2 $entry"
        write worklog/0123456789.json '{}'; write stray.sh true"#,
    );
    let before = paths_in(&b);
    let output = b.sync(&[]).stderr;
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
        assert_has(&output, words);
    }
    assert_eq!(paths_in(&b), before);
    assert_eq!(b.messages("s"), ["one", "sound"]);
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
    b.script(
        "mkdir .ctxlog ../outside; touch ../outside/file
        ln -s ../../outside .ctxlog/tasks; ln -s ../../outside/file .ctxlog/s.jsonl",
    );
    b.run(&["sync"]).exits(1, "received 1 entry");
    assert_eq!(b.script("ls ../outside; cat ../outside/file"), "file\n");
    b.script("rm .ctxlog/tasks .ctxlog/s.jsonl");
    b.sync(&[]);
    assert_eq!([b.messages("s"), b.messages("tasks/t")], [["one"]; 2]);
}
