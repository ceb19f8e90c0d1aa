//! The main job with no shell and no Unix calls, so that it also runs on Windows, where tests/cli
//! cannot.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_ctxlog");

/// A temporary home, with the project in it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(folder.0.path().join("project/.ctxlog")).unwrap();
        folder
    }

    /// A program with these words as its arguments, to be run in the project.
    fn command(&self, program: &str, words: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear();
        for (name, value) in std::env::vars_os() {
            // Windows has no sockets without `SYSTEMROOT`.
            if name.eq_ignore_ascii_case("PATH") || name.eq_ignore_ascii_case("SYSTEMROOT") {
                command.env(name, value);
            }
        }
        command
            .env("HOME", self.0.path())
            .env("USERPROFILE", self.0.path())
            .env("GIT_CONFIG_NOSYSTEM", "1")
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
fn a_job_wakes() {
    let folder = Folder::new();
    for words in ["pin Tabs", "note Edited", "sleep Done --next Docs"] {
        folder.run(BINARY, words);
    }
    let woken = folder.run(BINARY, "wake");
    for word in ["Tabs", "Done", "Docs"] {
        assert!(woken.contains(word), "{woken}");
    }
}

#[test]
fn work_overlaps() {
    let folder = Folder::new();
    folder.run(
        BINARY,
        "activity start Login --path src/auth/a.rs --agent w1",
    );
    let overlaps = folder.run(BINARY, "activity check src/**/*.rs --agent w2");
    assert!(overlaps.contains("src/auth/a.rs"), "{overlaps}");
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

/// Gets the page whose address the viewer prints. It does not panic, so that the viewer is always
/// ended.
fn first_page(viewer: &mut Child) -> Option<String> {
    let url = BufReader::new(viewer.stdout.take()?).lines().next()?.ok()?;
    let (host, rest) = url.strip_prefix("http://")?.split_once('/')?;
    let mut stream = TcpStream::connect(host).ok()?;
    write!(stream, "GET /{rest} HTTP/1.0\r\nHost: {host}\r\n\r\n").ok()?;
    let mut page = String::new();
    stream.read_to_string(&mut page).ok()?;
    Some(page)
}

#[test]
fn the_viewer_serves() {
    let folder = Folder::new();
    folder.run(BINARY, "append -shard=s -msg=Visible");
    let mut command = folder.command(BINARY, "view --port=0 --no-open");
    let mut viewer = command.stdout(Stdio::piped()).spawn().unwrap();
    let page = first_page(&mut viewer);
    viewer.kill().unwrap();
    viewer.wait().unwrap();
    assert!(page.unwrap().contains("Visible"));
}

fn with_git() -> Folder {
    let folder = Folder::new();
    folder.run("git", "init -q -b main");
    folder.run("git", "config user.name T");
    folder.run("git", "config user.email t@example.test");
    folder
}

#[test]
fn git_gives_history() {
    let folder = with_git();
    for (text, subject) in [("a = 1\n", "Start"), ("a = 1\nb = cache(a)\n", "Caching")] {
        fs::write(folder.0.path().join("project/a.py"), text).unwrap();
        folder.run("git", "add a.py");
        folder.run("git", &format!("commit -qm {subject}"));
    }
    folder.run("git", "revert --no-edit HEAD");
    assert!(
        folder
            .run(BINARY, "brief a.py")
            .contains("\"Caching\" was reverted")
    );
}

#[test]
fn git_carries_a_sync() {
    let folder = with_git();
    folder.run("git", "commit -q --allow-empty -m Start");
    folder.run("git", "init -q --bare ../remote");
    folder.run("git", "remote add origin ../remote");
    folder.run(BINARY, "append -shard=tasks/1 -msg=Shared");
    folder.run(BINARY, "sync");
    folder.run("git", "clean -qfdx");
    folder.run(BINARY, "sync");
    assert!(folder.run(BINARY, "read -shard=tasks/1").contains("Shared"));
}
