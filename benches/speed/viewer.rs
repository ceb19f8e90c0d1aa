//! Pages of the viewer against the commands that print the same, with a million entries and 1,000
//! sessions.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::bench::Bench;
use crate::measure::Timed::{Call, Process};
use crate::measure::{Row, run_once};
use crate::{sessions, shards};

/// Each page, and the command that is its baseline.
const PAGES: &[(&str, &str)] = &[
    ("/", "read -shard=s -lines=15"),
    ("/shards", "shards"),
    ("/shard?name=s", "read -shard=s -lines=100"),
    ("/shard?name=s&before=5000", "read -shard=s -lines=100"),
    ("/shard?name=s&q=deadlock", "search -shard=s -term=deadlock"),
    ("/shard?name=s&q=absent", "search -shard=s -term=absent"),
    ("/shard?name=s&agent=absent", "read -shard=s -agent=absent"),
    ("/sessions", "sessions"),
    ("/sessions?q=deadlock", "sessions search deadlock"),
    ("/session?id=s7", "sessions show s7 --outputs"),
    ("/commits", "sessions for HEAD"),
    ("/commit?id=HEAD", "sessions for HEAD"),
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

pub fn run(bench: &Bench) {
    let entries = if bench.quick { 10_000 } else { 1_000_000 };
    bench.write_lines(".ctxlog/s.jsonl", (0..entries).map(shards::entry));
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
