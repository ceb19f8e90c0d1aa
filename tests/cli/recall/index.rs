//! The index: it follows its sources, keeps no secret, and survives what happens to it.

use std::fs;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use super::{ids, session};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};
use crate::support::transcript::{Transcript, commit_at};

const INDEX: &str = ".ctxlog/.local/cache/recall/index.db";

/// All the text that the index holds.
fn indexed_text(sandbox: &Sandbox) -> String {
    let index = rusqlite::Connection::open(sandbox.path(INDEX)).unwrap();
    let mut select = index.prepare("SELECT documents FROM documents").unwrap();
    let mut text = String::new();
    for sealed in select.query_map([], |row| row.get(0)).unwrap() {
        let sealed: Vec<u8> = sealed.unwrap();
        let mut frame = zstd::Decoder::new(&sealed[..]).unwrap().single_frame();
        let mut bytes = Vec::new();
        std::io::copy(&mut frame, &mut bytes).unwrap();
        text += &String::from_utf8_lossy(&bytes);
    }
    text
}

fn with_many_sessions(count: usize) -> Sandbox {
    let sandbox = Sandbox::with_git();
    for number in 0..count {
        let reply = format!("The throttle has step{number}.");
        session(&sandbox, &format!("s{number}"), &reply);
    }
    sandbox
}

#[test]
fn what_was_deleted_is_gone_at_the_next_query() {
    let sandbox = Sandbox::with_git();
    commit_at(&sandbox, "a.rs", "Add the badger", 10);
    let transcript = session(&sandbox, "s", "The walrus is in.");
    sandbox.append("s", "a pelican");
    sandbox.append("s", "a heron");
    sandbox.ok(&["pin", "--job=j", "Feed the otter"]);
    let animals = ["walrus", "pelican", "otter", "badger"];
    for animal in animals {
        assert_eq!(ids(&sandbox, &[animal]).len(), 1, "{animal}");
        assert_has(&indexed_text(&sandbox), animal);
    }

    fs::remove_file(transcript.path()).unwrap();
    sandbox.ok(&["delete", "-shard=s", "-line=1"]);
    sandbox.ok(&["jobs", "remove", "j"]);
    sandbox.git(&["reset", "-q", "--hard", "HEAD~"]);
    // A query that asks for none of those kinds still clears them out.
    sandbox.ok(&["recall", "heron", "--kind=notable"]);
    for animal in animals {
        assert_lacks(&indexed_text(&sandbox), animal);
        assert_eq!(ids(&sandbox, &[animal]), [""; 0], "{animal}");
    }
    assert_eq!(ids(&sandbox, &["heron"]).len(), 1);
}

#[test]
fn a_secret_is_neither_indexed_nor_found() {
    let sandbox = Sandbox::with_git();
    let secret = "Zq8vXk2mTr7wLp4n";
    let text = format!("staging needs API_TOKEN={secret}");
    Transcript::new(&sandbox, "s", 0)
        .prompt(&text)
        .shell(&format!("API_TOKEN={secret} make staging"), "ok")
        .shell("make", &format!("Exit code 1\nerror: {text}"))
        .say(&text)
        .save();
    sandbox.append("s", &format!("entry: {text}"));
    sandbox.ok(&["pin", &format!("pin: {text}")]);
    sandbox.ok(&["notable", "add", &format!("notable: {text}")]);
    commit_at(&sandbox, "a.rs", &text, 10);
    let page = sandbox.ok(&["recall", "staging"]);
    assert_has(&page, "[REDACTED]");
    assert_lacks(&page, &secret[..6]);
    assert_lacks(&indexed_text(&sandbox), &secret[..6]);
    assert_eq!(ids(&sandbox, &[secret]), [""; 0]);
}

#[test]
fn a_growing_session_is_followed_and_keeps_its_turn_numbers() {
    for output_bytes in [10, 3 << 20] {
        let sandbox = Sandbox::with_git();
        let mut transcript = Transcript::new(&sandbox, "s", 0)
            .prompt("Add a walrus")
            .shell("cat log", &"x".repeat(output_bytes))
            .save();
        assert_eq!(sandbox.rows(&["recall", "walrus"])[0]["turn"], 1);
        transcript = transcript.say("It needs a pelican.").save();
        assert_eq!(sandbox.rows(&["recall", "pelican"])[0]["turn"], 1);
        let failure = "Exit code 1\nError: the daemon is down";
        transcript = transcript
            .prompt("Add an otter")
            .shell("./feed", failure)
            .save();
        assert_eq!(sandbox.rows(&["recall", "otter"])[0]["turn"], 2);
        assert_eq!(ids(&sandbox, &["walrus"]), ["s"]);
        transcript
            .shell("zoo up", "ok")
            .shell("./feed", "ok")
            .save();
        assert_has(&sandbox.ok(&["recall", "daemon"]), "then: ran `zoo up`");

        session(&sandbox, "s", "All of that is rewritten.");
        assert_eq!(ids(&sandbox, &["walrus"]), [""; 0]);
    }
}

#[test]
fn a_damaged_index_is_built_anew() {
    let sandbox = with_many_sessions(20);
    assert_eq!(ids(&sandbox, &["step7"]), ["s7"]);
    let whole = fs::read(sandbox.path(INDEX)).unwrap();
    let mut damages = vec![Vec::new(), b"no database".to_vec()];
    damages.push(whole[..whole.len() / 2].to_vec());
    for page in 0..whole.len() / 4096 {
        let mut damaged = whole.clone();
        damaged[page * 4096 + 3000..(page + 1) * 4096].fill(0x41);
        damages.push(damaged);
    }
    for (number, damaged) in damages.iter().enumerate() {
        sandbox.write(INDEX, damaged);
        assert_eq!(ids(&sandbox, &["step7"]), ["s7"], "damage {number}");
    }
}

#[test]
fn queries_that_race_or_follow_a_kill_get_the_whole_answer() {
    let sandbox = with_many_sessions(100);
    for millis in [5, 20, 50, 100] {
        let mut command = sandbox.command(&["recall", "throttle"]);
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_millis(millis));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(ids(&sandbox, &["throttle", "--limit=200"]).len(), 100));
        }
    });
}

#[test]
fn the_index_is_private_and_needs_no_store() {
    let sandbox = with_many_sessions(1);
    assert_eq!(ids(&sandbox, &["throttle"]), ["s0"]);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");

    let plain = Sandbox::new();
    session(&plain, "s", "The throttle is in.");
    assert_eq!(ids(&plain, &["throttle"]), ["s"]);
    assert!(!plain.path(".ctxlog").exists());
}
