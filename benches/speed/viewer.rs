//! Pages of the viewer against the commands that print the same, with a million entries and 1,000
//! sessions.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::bench::{Bench, stdout_of};
use crate::measure::Timed::{Call, Process};
use crate::measure::{Row, run_once};
use crate::{jobs, sessions, shards};

/// Each page, and the command that is its baseline.
const PAGES: &[(&str, &str)] = &[
    ("/", "read -shard=s -lines=15"),
    ("/shards", "shards"),
    ("/shard?name=s", "read -shard=s -lines=100"),
    ("/shard?name=s&before=5000", "read -shard=s -lines=100"),
    ("/shard?name=s&q=deadlock", "search -shard=s -term=deadlock"),
    ("/shard?name=s&q=absent", "search -shard=s -term=absent"),
    ("/shard?name=s&agent=absent", "read -shard=s -agent=absent"),
    ("/shard?name=few", "task list -shard=few"),
    ("/shard?name=many", "task list -shard=many"),
    ("/tasks?name=many&status=open", "task list -shard=many"),
    ("/jobs", "jobs"),
    ("/job?name=viewed", "wake --job=viewed"),
    ("/rules", "rule list"),
    ("/sessions", "sessions"),
    ("/sessions?q=deadlock", "sessions search deadlock"),
    ("/session?id=s7", "sessions show s7 --outputs"),
    ("/commits", "sessions for HEAD"),
    ("/commit?id=HEAD", "sessions for HEAD"),
    ("/search?q=deadlock", "recall deadlock --limit=20"),
    ("/brief?path=viewed", "brief viewed"),
    ("/reverts?q=change", "history search change"),
];

/// A running viewer. It is ended when this is dropped.
struct Viewer {
    process: Child,
    host: String,
    token: String,
}

impl Viewer {
    fn start(bench: &Bench) -> Self {
        let mut command = bench.ctxlog(&["view", "--port=0", "--no-open"]);
        let mut process = command.stdout(Stdio::piped()).spawn().expect("it starts");
        let mut url = String::new();
        BufReader::new(process.stdout.take().expect("it is piped"))
            .read_line(&mut url)
            .expect("it prints");
        let (host, token) = url
            .trim_end()
            .trim_start_matches("http://")
            .split_once("/?token=")
            .expect("a URL");
        Self {
            process,
            host: host.to_owned(),
            token: token.to_owned(),
        }
    }

    fn get(&self, page: &str) {
        let Self { host, token, .. } = self;
        let separator = if page.contains('?') { '&' } else { '?' };
        let request =
            format!("GET {page}{separator}token={token} HTTP/1.0\r\nHost: {host}\r\n\r\n");
        let mut stream = TcpStream::connect(host).expect("it listens");
        stream.write_all(request.as_bytes()).expect("it reads");
        let mut response = Vec::new();
        stream.read_to_end(&mut response).expect("it answers");
        assert!(response.starts_with(b"HTTP/1.0 200"), "{page} failed");
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Adds `count` tasks to a shard, finishes 20 of them, and leaves 8 claimed.
fn write_fan_out(bench: &Bench, shard: &str, count: usize) {
    let tasks = (0..count).map(|number| format!("port items/{number}.rs"));
    bench.write_lines("tasks.txt", tasks);
    let flag = format!("-shard={shard}");
    let mut add = bench.ctxlog(&["task", "add", &flag, "--stdin"]);
    add.stdin(File::open(bench.path("tasks.txt")).expect("the list of tasks"));
    run_once(add);
    for number in 0..28 {
        let agent = format!("-agent=w{number}");
        let claim = bench.ctxlog(&["task", "claim", &flag, &agent, "--lease=2h"]);
        let task = String::from_utf8(stdout_of(claim)).expect("a task");
        if number < 20 {
            run_once(bench.ctxlog(&["task", "done", &flag, &agent, &task]));
        }
    }
}

pub fn run(bench: &Bench) {
    let entries = if bench.quick { 10_000 } else { 1_000_000 };
    bench.write_lines(".ctxlog/s.jsonl", (0..entries).map(shards::entry));
    write_fan_out(bench, "few", 40);
    write_fan_out(bench, "many", entries / 10);
    jobs::generate(bench, "viewed", 1000);
    sessions::write_transcripts(bench);
    let commit = "echo >> viewed; git add viewed
        git -c user.name=Bench -c user.email=bench@example.test commit -qm Change";
    for _ in 0..40 {
        run_once(bench.program("sh", &["-ec", commit]));
    }
    let viewer = Viewer::start(bench);
    for (page, command) in PAGES {
        let words: Vec<&str> = command.split(' ').collect();
        bench.compare(Row {
            name: &format!("view {page}"),
            ours: Call(&|| viewer.get(page)),
            baseline_name: command,
            baseline: Process(&|| bench.ctxlog(&words)),
            target: Some(2.0),
        });
    }
    fs::remove_dir_all(bench.path(sessions::FOLDER)).expect("the transcripts");
}
