//! Who is let in: a request to our own address, from our own pages, with the token.
//!
//! The token is in every link and not in a cookie, because a browser sends a cookie to every port
//! of a host.

use std::net::Ipv4Addr;

use hyper::{HeaderMap, header};

use crate::platform;

/// The name of the parameter that carries the token.
pub const TOKEN: &str = "token";

/// The port that a `Host` header without one means.
const HTTP_PORT: &str = "80";

pub struct RequestAuth {
    port: u16,
    token: String,
}

impl RequestAuth {
    pub fn new(port: u16) -> Self {
        Self {
            port,
            token: format!("{:016x}{:016x}", platform::random(), platform::random()),
        }
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn url(&self) -> String {
        let address = Ipv4Addr::LOCALHOST;
        format!("http://{address}:{}/?{TOKEN}={}", self.port, self.token)
    }

    /// Why a request is refused, if it is.
    pub fn refusal(&self, headers: &HeaderMap, token: &str) -> Option<&'static str> {
        // Another site can point a name of its own at 127.0.0.1, and only this header shows that.
        let Some(host) = only_host(headers).filter(|host| self.is_own_address(host)) else {
            return Some("This server answers only to 127.0.0.1 and localhost, with its own port.");
        };
        let own_origin = format!("http://{host}");
        let mut origins = headers.get_all(header::ORIGIN).iter();
        if origins.any(|origin| *origin != own_origin) {
            return Some("This request came from another site.");
        }
        if !self.is_own_token(token) {
            return Some(
                "The token is missing or out of date. Open the URL that `ctxlog view` printed.",
            );
        }
        None
    }

    fn is_own_address(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, HTTP_PORT));
        let is_loopback = name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost");
        is_loopback && port == self.port.to_string()
    }

    fn is_own_token(&self, token: &str) -> bool {
        // With no early exit, the time taken does not show how much of a guess was right.
        let mut differing_bits = 0;
        for (given, own) in token.bytes().zip(self.token.bytes()) {
            differing_bits |= given ^ own;
        }
        token.len() == self.token.len() && differing_bits == 0
    }
}

/// The `Host` header, if there is exactly one.
fn only_host(headers: &HeaderMap) -> Option<&str> {
    let mut hosts = headers.get_all(header::HOST).iter();
    let first = hosts.next()?;
    if hosts.next().is_some() {
        return None;
    }
    first.to_str().ok()
}
