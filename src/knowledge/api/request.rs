//! What is sent, in each protocol.

use serde::Serialize;

use crate::knowledge::http::Header;
use crate::text::{json, short_hash};

/// Even dense text has this many bytes to a token, so a context that is sized by it has room.
const MIN_BYTES_PER_TOKEN: usize = 2;
/// Ollama loads the model anew for each size of context, so sizes go in steps.
const CONTEXT_STEP: usize = 8192;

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
    /// Ollama's own, since its chat completions cannot ask for a context that the prompt fits.
    Ollama,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub protocol: Protocol,
    pub model: &'a str,
    pub system: &'a str,
    pub user: &'a str,
    pub max_tokens: u32,
}

#[derive(Default, Serialize)]
struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(flatten)]
    ollama: Option<OllamaFields>,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    content: &'a str,
}

#[derive(Serialize)]
struct OllamaFields {
    stream: bool,
    /// With these two off, what does not fit is an error rather than being dropped.
    truncate: bool,
    shift: bool,
    options: OllamaOptions,
}

#[derive(Serialize)]
struct OllamaOptions {
    num_ctx: usize,
    num_predict: u32,
}

impl Request<'_> {
    pub fn body(&self) -> Vec<u8> {
        let mut body = Body {
            model: self.model,
            ..Body::default()
        };
        if self.protocol == Protocol::Messages {
            body.system = Some(self.system);
        } else {
            body.messages.push(Message {
                role: "system",
                content: self.system,
            });
        }
        body.messages.push(Message {
            role: "user",
            content: self.user,
        });
        match self.protocol {
            Protocol::OpenAi => body.max_completion_tokens = Some(self.max_tokens),
            Protocol::Ollama => body.ollama = Some(self.ollama_fields()),
            Protocol::Messages | Protocol::Chat | Protocol::OpenCode => {
                body.max_tokens = Some(self.max_tokens);
            }
        }
        json::to_vec(&body)
    }

    fn ollama_fields(&self) -> OllamaFields {
        let prompt_tokens = (self.system.len() + self.user.len()) / MIN_BYTES_PER_TOKEN;
        let tokens = prompt_tokens + self.max_tokens as usize;
        OllamaFields {
            stream: false,
            truncate: false,
            shift: false,
            options: OllamaOptions {
                num_ctx: tokens.next_multiple_of(CONTEXT_STEP),
                num_predict: self.max_tokens,
            },
        }
    }

    pub fn headers(&self, key: Option<&str>) -> Vec<Header> {
        let mut headers = Vec::new();
        if self.protocol == Protocol::Messages {
            headers.push(Header {
                name: "anthropic-version",
                value: "2023-06-01".to_owned(),
            });
            headers.push(Header {
                name: "x-api-key",
                value: key.unwrap_or_default().to_owned(),
            });
        } else if let Some(key) = key {
            headers.push(Header {
                name: "authorization",
                value: format!("Bearer {key}"),
            });
        }
        if self.protocol == Protocol::OpenCode {
            // The session is named for the prompt, so that a retry belongs to the same one.
            headers.push(Header {
                name: "x-opencode-session",
                value: format!("ctxlog-{:012x}", short_hash(self.user.as_bytes())),
            });
        }
        headers
    }
}

impl Protocol {
    /// People give a bare server, its `/v1`, or the endpoint's whole URL. Azure's have a query.
    pub fn url(self, base_url: &str) -> String {
        let query_start = base_url.find('?').unwrap_or(base_url.len());
        let (base, query) = base_url.split_at(query_start);
        let base = base.trim_end_matches('/');
        let path = match self {
            Self::Messages => "/messages",
            Self::Chat | Self::OpenAi | Self::OpenCode => "/chat/completions",
            Self::Ollama => return format!("{}/api/chat{query}", ollama_root(base)),
        };
        let has_path = base.matches('/').count() > "//".len();
        let version = if has_path { "" } else { "/v1" };
        format!("{}{version}{path}{query}", base.trim_end_matches(path))
    }
}

fn ollama_root(base: &str) -> &str {
    let endings = ["/v1/chat/completions", "/v1", "/api/chat", "/api"];
    let root = endings.iter().find_map(|ending| base.strip_suffix(ending));
    root.unwrap_or(base)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_stop_anywhere_along_the_path() {
        let cases = [
            (Protocol::Chat, "", "/v1/chat/completions"),
            (Protocol::Chat, "/v2/", "/v2/chat/completions"),
            (Protocol::Chat, "/chat/completions", "/chat/completions"),
            (Protocol::Chat, "/d/?v=a/b", "/d/chat/completions?v=a/b"),
            (Protocol::Messages, "?v=1", "/v1/messages?v=1"),
            (Protocol::Messages, "/v1/messages?v=1", "/v1/messages?v=1"),
            (Protocol::Ollama, "", "/api/chat"),
            (Protocol::Ollama, "/llm/v1/", "/llm/api/chat"),
        ];
        for (protocol, given, expected) in cases {
            let url = protocol.url(&format!("https://a.test{given}"));
            assert_eq!(url, format!("https://a.test{expected}"));
        }
    }
}
