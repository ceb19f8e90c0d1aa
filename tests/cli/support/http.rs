//! A client of `ctxlog view` that has the right token.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use crate::support::sandbox::Running;

/// The arguments that start a viewer for a test.
pub const VIEW: &[&str] = &["view", "--port=0", "--no-open"];

pub struct HttpClient {
    pub server: Running,
    pub host: String,
    pub token: String,
}

pub struct Response {
    pub status: u16,
    pub body: String,
}

impl HttpClient {
    pub fn start(command: Command) -> Self {
        let server = Running::start(command);
        let url = server.next_line();
        let address = url.strip_prefix("http://").unwrap();
        let (host, token) = address.split_once("/?token=").unwrap();
        Self {
            server,
            host: host.to_owned(),
            token: token.to_owned(),
        }
    }

    /// `address` is a path, with or without a query.
    pub fn get(&self, address: &str) -> Response {
        self.ask("GET", address, "")
    }

    pub fn post(&self, address: &str, form: &str) -> Response {
        self.ask("POST", address, form)
    }

    fn ask(&self, method: &str, address: &str, form: &str) -> Response {
        let Self { host, token, .. } = self;
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let request = format!("{method} {path}?token={token}&{query}");
        let response = self.send(&request, &format!("Host: {host}\r\n"), form);
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        Response {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            body: body.to_owned(),
        }
    }

    /// Sends a request just as it is given, and returns the whole response.
    pub fn send(&self, request: &str, headers: &str, body: &str) -> String {
        let length = body.len();
        let whole =
            format!("{request} HTTP/1.0\r\n{headers}Content-Length: {length}\r\n\r\n{body}");
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(whole.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }
}
