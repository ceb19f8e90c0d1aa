//! Who is let in: a request to our own address, from our own pages, with the token.
//!
//! The token is in every link and not in a cookie, as a browser sends a cookie to every port of a host.

use std::net::Ipv4Addr;

use axum::http::{HeaderMap, header};

use crate::platform;

pub const TOKEN: &str = "token";

pub struct Gate {
    port: u16,
    pub token: String,
}

impl Gate {
    pub fn new(port: u16) -> Self {
        Self {
            port,
            token: format!("{:016x}{:016x}", platform::random(), platform::random()),
        }
    }

    pub fn url(&self) -> String {
        format!(
            "http://{}:{}/?{TOKEN}={}",
            Ipv4Addr::LOCALHOST,
            self.port,
            self.token
        )
    }

    /// Why a request is refused, if it is.
    pub fn refusal(&self, headers: &HeaderMap, token: &str) -> Option<&'static str> {
        let mut hosts = headers
            .get_all(header::HOST)
            .iter()
            .map(|host| host.to_str().unwrap_or_default());
        let Some(host) = hosts
            .next()
            .filter(|host| self.is_own(host) && hosts.next().is_none())
        else {
            return Some("This server answers only to 127.0.0.1 and localhost, with its own port.");
        };
        if headers
            .get_all(header::ORIGIN)
            .iter()
            .any(|origin| *origin != format!("http://{host}"))
        {
            return Some("This request came from another site.");
        }
        // With no early exit, the time taken does not tell how much of a guess was right.
        let difference = token
            .bytes()
            .zip(self.token.bytes())
            .fold(0, |bits, (a, b)| bits | (a ^ b));
        (token.len() != self.token.len() || difference != 0).then_some(
            "The token is missing or out of date. Open the URL that `ctxlog view` printed.",
        )
    }

    fn is_own(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
            && port == self.port.to_string()
    }
}
