//! Pages of the viewer against the commands that print the same, with a million entries and 1,000 sessions.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::measure::{Bench, run_once};
use crate::{sessions, shards};

const ROWS: &[(&str, &str)] = &[
    ("?", "read -shard=s -lines=15"),
    ("shards?", "shards"),
    ("shard?name=s&", "read -shard=s -lines=100"),
    ("shard?name=s&before=5000&", "read -shard=s -lines=100"),
    ("shard?name=s&q=deadlock&", "search -shard=s -term=deadlock"),
    ("shard?name=s&q=absent&", "search -shard=s -term=absent"),
    ("shard?name=s&agent=absent&", "read -shard=s -agent=absent"),
    ("sessions?", "sessions"),
    ("sessions?q=deadlock&", "sessions search deadlock"),
    ("session?id=s7&", "sessions show s7 --outputs"),
    ("commits?", "sessions for HEAD"),
    ("commit?id=HEAD&", "sessions for HEAD"),
];

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(bench: &Bench) {
    bench.write_lines(
        ".ctxlog/s.jsonl",
        (0..if bench.quick { 10_000 } else { 1_000_000 }).map(shards::entry),
    );
    sessions::write_transcripts(bench);
    let commit = "echo >> viewed; git add viewed; git -c user.name=Bench -c user.email=bench@example.test commit -qm Change";
    for _ in 0..40 {
        run_once(bench.program("sh", &["-ec", commit]));
    }
    let mut server = Server(
        bench
            .ctxlog(&["view", "--port=0", "--no-open"])
            .stdout(Stdio::piped())
            .spawn()
            .expect("it starts"),
    );
    let mut url = String::new();
    BufReader::new(server.0.stdout.take().expect("it is piped"))
        .read_line(&mut url)
        .expect("it prints");
    let (host, token) = url
        .trim_end()
        .trim_start_matches("http://")
        .split_once("/?")
        .expect("a URL");
    for (page, command) in ROWS {
        let get = || {
            let mut stream = TcpStream::connect(host).expect("it listens");
            let mut response = Vec::new();
            stream
                .write_all(
                    format!("GET /{page}{token} HTTP/1.0\r\nHost: {host}\r\n\r\n").as_bytes(),
                )
                .expect("it reads");
            stream.read_to_end(&mut response).expect("it answers");
            assert!(response.starts_with(b"HTTP/1.0 200"), "{page} failed");
        };
        let words: Vec<&str> = command.split(' ').collect();
        bench.compare_call(
            &format!("view /{}", &page[..page.len() - 1]),
            &get,
            (command, &|| bench.ctxlog(&words)),
            2.0,
        );
    }
    fs::remove_dir_all(bench.path(sessions::FOLDER)).expect("the transcripts");
}
