//! Anthropic's Messages and OpenAI's chat completions.

use std::time::Duration;

use serde::Serialize;
use ureq::http::Uri;

use crate::config::Knowledge;
use crate::error::{Error, Result};
use crate::hosts::common::fields::Fields;
use crate::text::redact::{MARK, redact};
use crate::text::{budget, json, short_hash};

const ATTEMPTS: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const MAX_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Messages,
    Chat,
    /// Chat, where `max_tokens` has become `max_completion_tokens`.
    OpenAi,
    /// Chat, where each request must name a session.
    OpenCode,
}

pub struct Api {
    protocol: Protocol,
    url: String,
    key: Option<String>,
    model: String,
    max_tokens: u32,
    agent: ureq::Agent,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    content: &'a str,
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
    messages: &'a [Message<'a>],
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
}

/// A failed attempt, and how long to wait if another could succeed.
struct Failure(String, Option<Duration>);

impl Api {
    pub fn new(
        protocol: Protocol,
        base: &str,
        key: Option<String>,
        settings: &Knowledge,
        timeout: Duration,
    ) -> Result<Self> {
        let (base, path) = (
            base.trim_end_matches('/'),
            if protocol == Protocol::Messages {
                "/messages"
            } else {
                "/chat/completions"
            },
        );
        let uri: Uri = base
            .parse()
            .map_err(|_| Error::new("base_url is not a URL"))?;
        let url = format!(
            "{}{}{path}",
            base.trim_end_matches(path),
            if uri.path() == "/" { "/v1" } else { "" }
        );
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost"
            || host
                .parse::<std::net::IpAddr>()
                .is_ok_and(|address| address.is_loopback());
        if key.is_some() && !is_local && uri.scheme_str() != Some("https") {
            return Err(Error::new(format!("a key would go to {host} unencrypted"))
                .with_hint("use an https:// URL"));
        }
        // A redirect would take the text somewhere that the user did not choose.
        let config = ureq::Agent::config_builder()
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            .max_redirects(0);
        let agent = if is_local { config.proxy(None) } else { config }
            .build()
            .into();
        Ok(Self {
            protocol,
            url,
            key,
            model: settings.model.clone(),
            max_tokens: settings.max_output_tokens,
            agent,
        })
    }

    pub fn ask(&self, system: &str, user: &str) -> Result<String> {
        let (is_messages, is_openai) = (
            self.protocol == Protocol::Messages,
            self.protocol == Protocol::OpenAi,
        );
        let messages = [
            Message {
                role: "system",
                content: system,
            },
            Message {
                role: "user",
                content: user,
            },
        ];
        let (max_tokens, max_completion_tokens) = (
            (!is_openai).then_some(self.max_tokens),
            is_openai.then_some(self.max_tokens),
        );
        let body = json::to_vec(&Body {
            model: &self.model,
            system: is_messages.then_some(system),
            messages: &messages[is_messages.into()..],
            max_tokens,
            max_completion_tokens,
        });
        let mut attempt = 1;
        loop {
            match self.attempt(&body, FIRST_WAIT * (1 << (attempt - 1))) {
                Ok(text) => return Ok(text),
                Err(Failure(_, Some(wait))) if attempt < ATTEMPTS && wait <= MAX_WAIT => {
                    std::thread::sleep(wait)
                }
                Err(Failure(why, _)) => {
                    // Servers quote a key that they refuse.
                    let why = self.key.iter().fold(why, |why, key| why.replace(key, MARK));
                    return Err(Error::new(budget::cut(
                        &redact(&format!("{}: {why}", self.url)),
                        600,
                    ))
                    .with_hint("`ctxlog learn status` shows the settings"));
                }
            }
            attempt += 1;
        }
    }

    fn attempt(&self, body: &[u8], backoff: Duration) -> Result<String, Failure> {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        request = match (self.protocol, &self.key) {
            (Protocol::Messages, key) => request
                .header("anthropic-version", "2023-06-01")
                .header("x-api-key", key.as_deref().unwrap_or_default()),
            (_, Some(key)) => request.header("authorization", format!("Bearer {key}")),
            (_, None) => request,
        };
        if self.protocol == Protocol::OpenCode {
            request = request.header(
                "x-opencode-session",
                format!("ctxlog-{:012x}", short_hash(body)),
            );
        }
        // After a timeout the model may still be working, and be paid for.
        let broken = |cause: ureq::Error| {
            Failure(
                cause.to_string(),
                matches!(cause, ureq::Error::Io(_)).then_some(backoff),
            )
        };
        let mut response = request.send(body).map_err(broken)?;
        let (status, text) = (
            response.status().as_u16(),
            response.body_mut().read_to_string().map_err(broken)?,
        );
        let text = json::mend_surrogates(&text).unwrap_or(text);
        let reply = Fields::parse(&text).ok();
        if status == 200
            && let Some(reply) = reply.as_ref().filter(|reply| !reply.has(&["error"]))
        {
            return self.text_of(reply).map_err(|why| Failure(why, None));
        }
        let stated = response
            .headers()
            .get("retry-after")
            .and_then(|value| Duration::try_from_secs_f64(value.to_str().ok()?.parse().ok()?).ok());
        let may_pass =
            matches!(status, 408 | 409 | 429 | 500..) && !text.contains("insufficient_quota");
        let message = reply
            .and_then(|reply| {
                reply
                    .object(&["error"])
                    .text(&["message"])
                    .or(reply.text(&["error"]))
            })
            .unwrap_or_else(|| text.clone());
        let wait = stated
            .map(|wait| format!(" (it asks to wait {} s)", wait.as_secs()))
            .unwrap_or_default();
        Err(Failure(
            format!("HTTP {status}{wait}: {message}"),
            may_pass.then(|| stated.unwrap_or(backoff)),
        ))
    }

    fn text_of(&self, reply: &Fields<'_>) -> Result<String, String> {
        let choice = reply
            .objects("choices")
            .into_iter()
            .next()
            .unwrap_or_default();
        let message = choice.object(&["message"]);
        let holder = if self.protocol == Protocol::Messages {
            reply
        } else {
            &message
        };
        let blocks = || {
            holder
                .objects("content")
                .iter()
                .filter(|block| block.is("type", "text"))
                .filter_map(|block| block.text(&["text"]))
                .collect()
        };
        match reply
            .text(&["stop_reason"])
            .or(choice.text(&["finish_reason"]))
            .unwrap_or_default()
            .as_str()
        {
            "max_tokens" | "length" => Err(format!(
                "the reply was cut off at {} tokens; raise --max-output-tokens",
                self.max_tokens
            )),
            why @ ("refusal" | "content_filter" | "error" | "model_context_window_exceeded") => {
                Err(format!("the reply ended with {why}"))
            }
            _ => Ok(holder.text(&["content"]).unwrap_or_else(blocks)),
        }
    }
}
