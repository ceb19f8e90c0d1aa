//! One HTTP POST. No other file knows which HTTP client is used.

mod proxy;

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy, Timeout};

use crate::env::Env;
use crate::error::{Error, Result};

/// Some providers' terms ask that a client names itself rather than its library.
const USER_AGENT: &str = concat!("ctxlog/", env!("CARGO_PKG_VERSION"));

/// The parts of a URL that decide what may be sent to it.
pub struct UrlParts {
    pub host: String,
    pub is_https: bool,
    port: u16,
}

impl UrlParts {
    /// It uses the client's own parser, so that the host which is checked is the one contacted.
    pub fn parse(base_url: &str) -> Result<Self> {
        let uri: ureq::http::Uri = base_url
            .parse()
            .map_err(|cause| Error::invalid("base_url is not a URL").with_source(cause))?;
        // An IPv6 address is written in brackets.
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_https = uri.scheme_str() == Some("https");
        let usual_port = if is_https { 443 } else { 80 };
        Ok(Self {
            host: host.to_owned(),
            is_https,
            port: uri.port_u16().unwrap_or(usual_port),
        })
    }

    pub fn is_this_machine(&self) -> bool {
        let address = self.host.parse::<IpAddr>();
        self.host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

pub struct Header {
    pub name: &'static str,
    pub value: String,
}

pub struct Response {
    pub status: u16,
    pub retry_after: Option<String>,
    pub date: Option<String>,
    pub body: String,
}

/// Why there was no response.
pub struct TransportError {
    pub message: String,
    pub fault: Fault,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Unreachable,
    /// The connection broke after it was made.
    Broken,
    /// The server was reached, and did not answer in time.
    Timeout,
    Certificate,
    Other,
}

pub struct Client {
    proxy: Option<Proxy>,
    timeout: Duration,
    /// The system's roots, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name in their place.
    system_roots: RootCerts,
    /// Why some of those could not be read.
    roots_problem: Option<String>,
}

impl Client {
    pub fn new(url: &UrlParts, timeout: Duration, env: &Env) -> Result<Self> {
        let mut client = Self {
            proxy: None,
            timeout,
            system_roots: RootCerts::WebPki,
            roots_problem: None,
        };
        if let Some(variable) = proxy::for_url(url, env) {
            // Going without the proxy would send the prompt a way that the user did not choose.
            let proxy = Proxy::new(variable.url).map_err(|cause| {
                Error::invalid(format!("{} is not the URL of a proxy", variable.name))
                    .with_hint("use http://, https:// or socks5://, or name the host in NO_PROXY")
                    .with_source(cause)
            })?;
            client.proxy = Some(proxy);
        }
        if url.is_https || client.proxy.is_some() {
            client.load_system_roots();
        }
        Ok(client)
    }

    fn load_system_roots(&mut self) {
        let loaded = rustls_native_certs::load_native_certs();
        let mut roots = Vec::new();
        for root in &loaded.certs {
            roots.push(Certificate::from_der(root).to_owned());
        }
        self.system_roots = RootCerts::new_with_certs(&roots);
        self.roots_problem = loaded.errors.first().map(ToString::to_string);
    }

    /// Any status is a response. A redirect is not followed, since it would take the body somewhere
    /// that the user did not choose.
    pub fn post_json(
        &self,
        url: &str,
        headers: &[Header],
        body: &[u8],
    ) -> Result<Response, TransportError> {
        let agent = self.agent(self.system_roots.clone());
        let mut error = match post(&agent, url, headers, body) {
            Err(error) if error.fault == Fault::Certificate => error,
            outcome => return outcome,
        };
        // A bare container has no roots, and SSL_CERT_FILE may have only a company's. So the ones
        // that are built in get their turn. A handshake that failed has sent nothing.
        match post(&self.agent(RootCerts::WebPki), url, headers, body) {
            Err(second) if second.fault == Fault::Certificate => {}
            outcome => return outcome,
        }
        if let Some(problem) = &self.roots_problem {
            error.message += &format!(" ({problem})");
        }
        Err(error)
    }

    fn agent(&self, roots: RootCerts) -> Agent {
        let config = Agent::config_builder()
            .timeout_global(Some(self.timeout))
            // This ends first, which tells a server that cannot be reached from a slow one.
            .timeout_connect(Some(self.timeout / 2))
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(USER_AGENT)
            .proxy(self.proxy.clone())
            .tls_config(TlsConfig::builder().root_certs(roots).build());
        Agent::from(config.build())
    }
}

fn post(
    agent: &Agent,
    url: &str,
    headers: &[Header],
    body: &[u8],
) -> Result<Response, TransportError> {
    let mut request = agent.post(url).content_type("application/json");
    for header in headers {
        request = request.header(header.name, &header.value);
    }
    let result = request.send(body).and_then(|mut response| {
        Ok(Response {
            status: response.status().as_u16(),
            retry_after: header_text(response.headers(), "retry-after"),
            date: header_text(response.headers(), "date"),
            body: response.body_mut().read_to_string()?,
        })
    });
    result.map_err(|cause| TransportError {
        fault: fault_of(&cause),
        message: cause.to_string(),
    })
}

fn header_text(headers: &ureq::http::HeaderMap, name: &str) -> Option<String> {
    Some(headers.get(name)?.to_str().ok()?.to_owned())
}

fn fault_of(cause: &ureq::Error) -> Fault {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};

    match cause {
        // rustls's error comes wrapped in one of I/O, and its type is not ours to name.
        _ if cause.to_string().contains("invalid peer certificate") => Fault::Certificate,
        ureq::Error::Io(cause) => match cause.kind() {
            BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => Fault::Broken,
            _ => Fault::Unreachable,
        },
        ureq::Error::Timeout(Timeout::Connect | Timeout::Resolve) => Fault::Other,
        ureq::Error::Timeout(_) => Fault::Timeout,
        _ => Fault::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_loopback_address_is_this_machine() {
        let cases = [
            ("http://localhost:8080", true),
            ("http://127.0.0.1/v1", true),
            ("http://[::1]:11434/v1", true),
            ("http://localhost.example.test", false),
            ("http://127.0.0.1@example.test", false),
        ];
        for (url, expected) in cases {
            let parts = UrlParts::parse(url).unwrap();
            assert_eq!(parts.is_this_machine(), expected, "{url}");
        }
    }
}
