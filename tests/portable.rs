//! The main job with no shell and no Unix calls, so that it also runs on Windows, where tests/cli cannot.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::{fs, thread};

use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_ctxlog");

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(folder.0.path().join("project/.ctxlog")).unwrap();
        folder
    }

    /// Windows has no sockets without `SYSTEMROOT`.
    fn command(&self, program: &str, words: &str) -> Command {
        let kept = std::env::vars_os().filter(|(name, _)| {
            ["PATH", "SYSTEMROOT"]
                .iter()
                .any(|kept| name.eq_ignore_ascii_case(kept))
        });
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(kept)
            .envs(["HOME", "USERPROFILE"].map(|name| (name, self.0.path())))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .args(words.split(' '))
            .current_dir(self.0.path().join("project"))
            .stdin(Stdio::null());
        command
    }

    #[track_caller]
    fn run(&self, program: &str, words: &str) -> String {
        let output = self.command(program, words).output().unwrap();
        assert!(
            output.status.success(),
            "{words}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }
}

#[test]
fn appenders_lose_nothing_to_rewrites_and_readers() {
    let folder = &Folder::new();
    folder.run(BINARY, "append -shard=tasks/1 -msg=first");
    let mut commands = vec!["update -line=1 -msg=changed".to_owned(), "read".to_owned()];
    for worker in 0..6 {
        commands.push(format!("append -agent=w{worker} -msg=step"));
    }
    thread::scope(|scope| {
        for command in commands {
            // The default timeout of ten seconds can pass on a busy machine.
            let words = format!("{command} -shard=tasks/1 --lock-timeout=15m");
            scope.spawn(move || {
                for _ in 0..10 {
                    folder.run(BINARY, &words);
                }
            });
        }
    });
    assert_eq!(
        folder
            .run(BINARY, "search -shard=tasks/1 -term=step")
            .lines()
            .count(),
        60
    );
    assert!(folder.run(BINARY, "shards").starts_with("tasks/1 "));
    folder.run(BINARY, "clear -shard=tasks/1");
    assert_eq!(folder.run(BINARY, "shards"), "");
    folder.run(BINARY, "doctor");
}

#[test]
fn a_job_wakes_and_work_overlaps() {
    let folder = Folder::new();
    for words in [
        "pin Tabs",
        "note Edited",
        "sleep Done --next Docs",
        "activity start Login --path src/auth/a.rs --agent w1",
    ] {
        folder.run(BINARY, words);
    }
    let woken = folder.run(BINARY, "wake");
    assert!(
        ["Tabs", "Done", "Docs"]
            .iter()
            .all(|word| woken.contains(word)),
        "{woken}"
    );
    assert!(
        folder
            .run(BINARY, "activity check src/**/*.rs --agent w2")
            .contains("src/auth/a.rs")
    );
}

#[test]
fn no_name_leads_out_of_the_store() {
    let folder = Folder::new();
    for name in ["../x", r"..\x", r"a\..\..\x"] {
        folder
            .command(BINARY, &format!("append -msg=m -shard={name}"))
            .output()
            .unwrap();
        assert!(!folder.0.path().join("project/x.jsonl").exists(), "{name}");
    }
}

#[test]
fn the_viewer_serves() {
    let folder = Folder::new();
    folder.run(BINARY, "append -shard=s -msg=Visible");
    let mut viewer = folder
        .command(BINARY, "view --port=0 --no-open")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut fetch = || {
        let url = BufReader::new(viewer.stdout.take()?).lines().next()?.ok()?;
        let (host, rest) = url.strip_prefix("http://")?.split_once('/')?;
        let mut page = String::new();
        let mut stream = TcpStream::connect(host).ok()?;
        write!(stream, "GET /{rest} HTTP/1.0\r\nHost: {host}\r\n\r\n")
            .and_then(|()| stream.read_to_string(&mut page))
            .ok()?;
        Some(page)
    };
    let page = fetch();
    viewer.kill().and_then(|()| viewer.wait()).unwrap();
    assert!(page.unwrap().contains("Visible"));
}

#[test]
fn git_gives_history_and_carries_a_sync() {
    let folder = Folder::new();
    let git = |words| drop(folder.run("git", words));
    [
        "init -q -b main",
        "config user.name T",
        "config user.email t@example.test",
    ]
    .into_iter()
    .for_each(git);
    for (text, commit) in [
        ("a = 1\n", "commit -qm Start"),
        ("a = 1\nb = cache(a)\n", "commit -qm Caching"),
    ] {
        fs::write(folder.0.path().join("project/a.py"), text).unwrap();
        ["add a.py", commit].into_iter().for_each(git);
    }
    [
        "revert --no-edit HEAD",
        "init -q --bare ../remote",
        "remote add origin ../remote",
    ]
    .into_iter()
    .for_each(git);
    assert!(
        folder
            .run(BINARY, "brief a.py")
            .contains("\"Caching\" was reverted")
    );
    for words in ["append -shard=tasks/1 -msg=Shared", "sync"] {
        folder.run(BINARY, words);
    }
    git("clean -qfdx");
    folder.run(BINARY, "sync");
    assert!(folder.run(BINARY, "read -shard=tasks/1").contains("Shared"));
}
