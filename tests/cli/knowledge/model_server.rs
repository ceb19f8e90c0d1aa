//! A model's API on loopback, and projects to learn from.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;
use crate::support::transcript::{Transcript, commit_at};

pub struct Reply {
    pub status: u16,
    pub body: Value,
}

impl Reply {
    pub fn ok(body: Value) -> Self {
        Self { status: 200, body }
    }

    pub fn text(text: &str) -> Self {
        Self::ok(json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}))
    }

    /// It asks for no wait, which spares the test the pauses between attempts.
    pub fn error(status: u16, message: &str) -> Self {
        let error = json!({"message": message, "details": [{"retryDelay": "0s"}]});
        Self {
            status,
            body: json!({"error": error}),
        }
    }
}

pub struct ModelServer {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl ModelServer {
    /// `answer` is given each request with its headers.
    pub fn start(mut answer: impl FnMut(&str) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let mut stream = stream.unwrap();
                let request = read_request(&mut stream).unwrap();
                let reply = answer(&request);
                log.lock().unwrap().push(request);
                write_reply(&mut stream, &reply);
            }
        });
        Self { url, requests }
    }

    pub fn requests_with(&self, words: &str) -> usize {
        let requests = self.requests.lock().unwrap();
        requests.iter().filter(|text| text.contains(words)).count()
    }
}

/// It is `None` if the client hangs up first.
pub fn read_request(stream: &mut impl Read) -> Option<String> {
    let mut reader = BufReader::new(stream);
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") {
        if reader.read_line(&mut request).ok()? == 0 {
            return None;
        }
    }
    let mut lines = request.lines();
    let length = lines.find_map(|line| line.strip_prefix("content-length: "));
    let length = length.unwrap_or("0").parse().unwrap();
    reader.take(length).read_to_string(&mut request).ok()?;
    Some(request)
}

pub fn write_reply(stream: &mut impl Write, reply: &Reply) {
    let body = reply.body.to_string();
    let head = format!("HTTP/1.1 {} X\r\nconnection: close", reply.status);
    write!(
        stream,
        "{head}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
    stream.flush().unwrap();
}

pub fn choose(sandbox: &Sandbox, provider: &str, url: &str) {
    sandbox.ok(&[
        "learn",
        "setup",
        "--model=m",
        "--provider",
        provider,
        "--base-url",
        url,
    ]);
}

/// A watched project with a commit for each request, each from a session of its own.
pub fn project(requests: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["learn", "watch"]);
    for (number, request) in (0..).zip(requests) {
        let file = format!("f{number}.rs");
        Transcript::new(&sandbox, &file, number * 200)
            .prompt(request)
            .edit(&file)
            .say("Done.")
            .save();
        commit_at(&sandbox, &file, &format!("Add {file}"), number * 200 + 100);
    }
    sandbox
}

pub fn bodies(sandbox: &Sandbox) -> Vec<String> {
    sandbox.column(&["knowledge"], "body")
}
