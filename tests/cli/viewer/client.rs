//! A running viewer, and requests to it.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::sandbox::{Running, Sandbox, assert_has};

pub struct Viewer {
    pub running: Running,
    pub host: String,
    pub token: String,
}

impl Viewer {
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::start_in(sandbox, ".")
    }

    pub fn start_in(sandbox: &Sandbox, folder: &str) -> Self {
        let mut command = sandbox.command(&["view", "--port=0", "--no-open"]);
        command.current_dir(sandbox.path(folder));
        let running = Running::start(command);
        let url = running.next_line();
        let (host, token) = url
            .strip_prefix("http://")
            .unwrap()
            .split_once("/?token=")
            .unwrap();
        Self {
            running,
            host: host.to_owned(),
            token: token.to_owned(),
        }
    }

    /// Sends a request, and returns the whole response.
    pub fn ask(&self, request: &str, headers: &str, body: &str) -> String {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let mut response = String::new();
        write!(
            stream,
            "{request} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// Gets a page with the right token and host. The response must have this status.
    #[track_caller]
    pub fn get(&self, path: &str, query: &str, status: u16) -> String {
        let response = self.ask(
            &format!("GET {path}?token={}&{query}", self.token),
            &format!("Host: {}\r\n", self.host),
            "",
        );
        assert_has(&response, &format!("HTTP/1.0 {status}"));
        response
    }

    pub fn post(&self, form: &str, body: &str) -> String {
        self.ask(
            &format!("POST /settings?token={}&form={form}", self.token),
            &format!("Host: {}\r\n", self.host),
            body,
        )
    }
}
