//! One HTTP POST. No other file knows which HTTP client is used.

use std::net::IpAddr;
use std::time::Duration;

use crate::error::{Error, Result};

/// The parts of a URL that decide what may be sent to it.
pub struct UrlParts {
    pub host: String,
    pub is_https: bool,
    pub has_path: bool,
}

impl UrlParts {
    /// It uses the client's own parser, so that the host which is checked is the one contacted.
    pub fn parse(base_url: &str) -> Result<Self> {
        let uri: ureq::http::Uri = base_url
            .parse()
            .map_err(|cause| Error::invalid("base_url is not a URL").with_source(cause))?;
        // An IPv6 address is written in brackets.
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        Ok(Self {
            host: host.to_owned(),
            is_https: uri.scheme_str() == Some("https"),
            has_path: uri.path() != "/",
        })
    }

    pub fn is_this_machine(&self) -> bool {
        let address = self.host.parse::<IpAddr>();
        self.host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

pub struct Endpoint {
    pub url: String,
    /// A server on this machine is never reached through a proxy.
    pub is_local: bool,
    pub timeout: Duration,
}

pub struct Header {
    pub name: &'static str,
    pub value: String,
}

pub struct Response {
    pub status: u16,
    pub retry_after: Option<String>,
    pub body: String,
}

/// Why there was no response.
pub struct TransportError {
    pub message: String,
    /// Whether the connection failed or broke, as opposed to timing out or being misconfigured.
    pub is_connection_failure: bool,
}

/// Any status is a response. A redirect is not followed, since it would take the body somewhere
/// that the user did not choose.
pub fn post_json(
    endpoint: &Endpoint,
    headers: &[Header],
    body: &[u8],
) -> Result<Response, TransportError> {
    let mut config = ureq::Agent::config_builder()
        .timeout_global(Some(endpoint.timeout))
        .http_status_as_error(false)
        .max_redirects(0);
    if endpoint.is_local {
        config = config.proxy(None);
    }
    let agent = ureq::Agent::from(config.build());
    let mut request = agent.post(&endpoint.url).content_type("application/json");
    for header in headers {
        request = request.header(header.name, &header.value);
    }
    let result = request.send(body).and_then(|mut response| {
        let retry_after = response.headers().get("retry-after");
        Ok(Response {
            status: response.status().as_u16(),
            retry_after: retry_after.and_then(|value| Some(value.to_str().ok()?.to_owned())),
            body: response.body_mut().read_to_string()?,
        })
    });
    result.map_err(|cause| TransportError {
        is_connection_failure: matches!(cause, ureq::Error::Io(_)),
        message: cause.to_string(),
    })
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
