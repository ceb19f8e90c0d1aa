//! Asking a model through Anthropic's Messages API or OpenAI's chat completions.

use std::time::Duration;

use serde::Serialize;

use super::http::{self, Endpoint, Header, Response, UrlParts};
use crate::config::Knowledge;
use crate::error::{Error, Result};
use crate::hosts::common::fields::Fields;
use crate::text::redact::MARK;
use crate::text::{json, quote, short_hash};

const MAX_ATTEMPTS: u32 = 4;
/// The wait before the second attempt. It doubles for each later one.
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// If a server asks for a longer wait than this, the user is better served by an error.
const MAX_WAIT: Duration = Duration::from_secs(60);
/// A server may answer with a whole page of HTML.
const MAX_ERROR_BYTES: usize = 600;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// Anthropic's.
    Messages,
    /// Chat completions, as most servers take them.
    Chat,
    /// Chat completions in which `max_tokens` has become `max_completion_tokens`.
    OpenAi,
    /// Chat completions in which each request must name a session.
    OpenCode,
}

impl Protocol {
    fn path(self) -> &'static str {
        match self {
            Self::Messages => "/messages",
            Self::Chat | Self::OpenAi | Self::OpenCode => "/chat/completions",
        }
    }
}

pub struct Api {
    protocol: Protocol,
    endpoint: Endpoint,
    key: Option<String>,
    model: String,
    max_tokens: u32,
}

#[derive(Serialize)]
struct RequestBody<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    content: &'a str,
}

/// An attempt that gave no text.
struct Failure {
    message: String,
    retry: Retry,
}

#[derive(Debug, PartialEq)]
enum Retry {
    Never,
    AfterBackoff,
    /// The server has said how long to wait.
    After(Duration),
}

impl Failure {
    fn lasting(message: String) -> Self {
        Self {
            message,
            retry: Retry::Never,
        }
    }
}

impl Api {
    pub fn new(
        protocol: Protocol,
        base_url: &str,
        key: Option<String>,
        settings: &Knowledge,
        timeout: Duration,
    ) -> Result<Self> {
        let base_url = base_url.trim_end_matches('/');
        let parts = UrlParts::parse(base_url)?;
        let is_local = parts.is_this_machine();
        if key.is_some() && !is_local && !parts.is_https {
            let message = format!("a key would go to {} unencrypted", parts.host);
            return Err(Error::invalid(message).with_hint("use an https:// URL"));
        }
        // People give a bare server, its `/v1`, or the whole URL of the endpoint.
        let path = protocol.path();
        let version = if parts.has_path { "" } else { "/v1" };
        let url = format!("{}{version}{path}", base_url.trim_end_matches(path));
        Ok(Self {
            protocol,
            endpoint: Endpoint {
                url,
                is_local,
                timeout,
            },
            key,
            model: settings.model.clone(),
            max_tokens: settings.max_output_tokens,
        })
    }

    pub fn ask(&self, system: &str, user: &str) -> Result<String> {
        let body = json::to_vec(&self.request_body(system, user));
        let mut attempts = 0;
        let mut backoff = FIRST_BACKOFF;
        loop {
            let failure = match self.attempt(&body) {
                Ok(text) => return Ok(text),
                Err(failure) => failure,
            };
            attempts += 1;
            let wait = match failure.retry {
                Retry::Never => return Err(self.error(failure)),
                Retry::AfterBackoff => backoff,
                Retry::After(wait) => wait,
            };
            if attempts == MAX_ATTEMPTS || wait > MAX_WAIT {
                return Err(self.error(failure));
            }
            std::thread::sleep(wait);
            backoff *= 2;
        }
    }

    fn request_body<'a>(&'a self, system: &'a str, user: &'a str) -> RequestBody<'a> {
        let mut body = RequestBody {
            model: &self.model,
            system: None,
            messages: Vec::new(),
            max_tokens: None,
            max_completion_tokens: None,
        };
        if self.protocol == Protocol::Messages {
            body.system = Some(system);
        } else {
            body.messages.push(Message {
                role: "system",
                content: system,
            });
        }
        body.messages.push(Message {
            role: "user",
            content: user,
        });
        if self.protocol == Protocol::OpenAi {
            body.max_completion_tokens = Some(self.max_tokens);
        } else {
            body.max_tokens = Some(self.max_tokens);
        }
        body
    }

    fn headers(&self, body: &[u8]) -> Vec<Header> {
        let mut headers = Vec::new();
        if self.protocol == Protocol::Messages {
            headers.push(Header {
                name: "anthropic-version",
                value: "2023-06-01".to_owned(),
            });
            headers.push(Header {
                name: "x-api-key",
                value: self.key.clone().unwrap_or_default(),
            });
        } else if let Some(key) = &self.key {
            headers.push(Header {
                name: "authorization",
                value: format!("Bearer {key}"),
            });
        }
        if self.protocol == Protocol::OpenCode {
            // The session is named for the request, so that a retry belongs to the same one.
            headers.push(Header {
                name: "x-opencode-session",
                value: format!("ctxlog-{:012x}", short_hash(body)),
            });
        }
        headers
    }

    fn attempt(&self, body: &[u8]) -> Result<String, Failure> {
        let mut response = match http::post_json(&self.endpoint, &self.headers(body), body) {
            Ok(response) => response,
            Err(error) if error.is_connection_failure => {
                return Err(Failure {
                    message: error.message,
                    retry: Retry::AfterBackoff,
                });
            }
            // After a timeout the model may still be working, and a second try would be paid for.
            Err(error) => return Err(Failure::lasting(error.message)),
        };
        if let Some(mended) = json::mend_surrogates(&response.body) {
            response.body = mended;
        }
        // Some gateways report a failure with the status 200.
        if response.status == 200
            && let Ok(reply) = Fields::parse(&response.body)
            && !reply.has(&["error"])
        {
            return self.text_of(&reply);
        }
        Err(failure_of(&response))
    }

    /// The reply's text, unless the model did not get to its end.
    fn text_of(&self, reply: &Fields<'_>) -> Result<String, Failure> {
        let first_choice = reply.objects("choices").into_iter().next();
        let choice = first_choice.unwrap_or_default();
        let stop_reason = reply
            .text(&["stop_reason"])
            .or_else(|| choice.text(&["finish_reason"]));
        match stop_reason.as_deref().unwrap_or_default() {
            "max_tokens" | "length" => Err(Failure::lasting(format!(
                "the reply was cut off at {} tokens; raise --max-output-tokens",
                self.max_tokens
            ))),
            reason @ ("refusal" | "content_filter" | "error" | "model_context_window_exceeded") => {
                Err(Failure::lasting(format!("the reply ended with {reason}")))
            }
            _ if self.protocol == Protocol::Messages => Ok(content_of(reply)),
            _ => Ok(content_of(&choice.object(&["message"]))),
        }
    }

    /// The error has no source, because the cause may hold the key. Servers quote a key that they
    /// refuse, and it need not look like a secret.
    fn error(&self, failure: Failure) -> Error {
        let mut message = failure.message;
        if let Some(key) = &self.key {
            message = message.replace(key, MARK);
        }
        let message = format!("{}: {message}", self.endpoint.url);
        Error::new(quote::excerpt(&message, MAX_ERROR_BYTES))
            .with_hint("`ctxlog learn status` shows the settings")
    }
}

/// A message's content is a string, or blocks of which some are text.
fn content_of(message: &Fields<'_>) -> String {
    if let Some(text) = message.text(&["content"]) {
        return text;
    }
    message
        .objects("content")
        .iter()
        .filter(|block| block.is("type", "text"))
        .filter_map(|block| block.text(&["text"]))
        .collect()
}

fn failure_of(response: &Response) -> Failure {
    let asked_wait = response.retry_after.as_deref().and_then(parse_seconds);
    let mut message = format!("HTTP {}", response.status);
    if let Some(wait) = asked_wait {
        message += &format!(" (it asks to wait {} s)", wait.as_secs());
    }
    message += &format!(": {}", error_text(&response.body));

    // These statuses are a timeout, a conflict, a rate limit and the server's own faults. An empty
    // account also comes as a rate limit, but does not pass with time.
    let is_temporary = matches!(response.status, 408 | 409 | 429 | 500..)
        && !response.body.contains("insufficient_quota");
    let retry = match asked_wait {
        _ if !is_temporary => Retry::Never,
        Some(wait) => Retry::After(wait),
        None => Retry::AfterBackoff,
    };
    Failure { message, retry }
}

fn parse_seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

/// The message in an error's JSON, or else the whole body.
fn error_text(body: &str) -> String {
    let reply = Fields::parse(body).unwrap_or_default();
    let nested = reply.object(&["error"]).text(&["message"]);
    nested
        .or_else(|| reply.text(&["error"]))
        .unwrap_or_else(|| body.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_stop_anywhere_along_the_path() {
        let cases = [
            ("https://a.test", "https://a.test/v1/chat/completions"),
            ("https://a.test/v2/", "https://a.test/v2/chat/completions"),
            (
                "https://a.test/v1/chat/completions",
                "https://a.test/v1/chat/completions",
            ),
        ];
        for (base_url, expected) in cases {
            let settings = Knowledge::default();
            let api = Api::new(Protocol::Chat, base_url, None, &settings, MAX_WAIT).unwrap();
            assert_eq!(api.endpoint.url, expected);
        }
    }

    #[test]
    fn only_a_failure_that_may_pass_is_tried_again() {
        let cases = [
            (503, None, "", Retry::AfterBackoff),
            (429, Some("2"), "", Retry::After(Duration::from_secs(2))),
            (429, Some("tomorrow"), "", Retry::AfterBackoff),
            (429, None, "insufficient_quota", Retry::Never),
            (401, Some("2"), "", Retry::Never),
            (302, None, "", Retry::Never),
        ];
        for (status, retry_after, body, expected) in cases {
            let response = Response {
                status,
                retry_after: retry_after.map(str::to_owned),
                body: body.to_owned(),
            };
            assert_eq!(failure_of(&response).retry, expected, "{status} {body}");
        }
    }

    #[test]
    fn an_error_s_text_is_found_in_either_shape() {
        let cases = [
            (r#"{"error": {"message": "no key"}}"#, "no key"),
            (r#"{"error": "no model"}"#, "no model"),
            ("Bad Gateway", "Bad Gateway"),
        ];
        for (body, expected) in cases {
            assert_eq!(error_text(body), expected);
        }
    }
}
