//! Asking a model through its API, and trying again while the server is busy.

mod rejection;
mod reply;
mod request;
mod tokens;

use std::time::{Duration, Instant};

pub use self::request::Protocol;

use self::rejection::{Rejection, Retry};
use self::request::Request;
use super::failure::{Blame, Complaint, Failure, SHORTER_PROMPT_HINT};
use super::http::{Client, Fault, Response, TransportError, UrlParts};
use super::limits::Limits;
use crate::config::Knowledge;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hosts::common::fields::Fields;
use crate::text::redact::MARK;
use crate::text::{json, quote};

const MAX_ATTEMPTS: u32 = 4;
/// A server that says it is unavailable gets about 15 seconds.
const MAX_ATTEMPTS_WHILE_UNAVAILABLE: u32 = 6;
/// The wait before the second attempt. It doubles for each later one.
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LOADING_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// If a server asks for a longer wait than this, the user is better served by an error.
const MAX_WAIT: Duration = Duration::from_secs(60);
/// Even old models allow a reply this long.
const MODEST_OUTPUT_TOKENS: u32 = 4096;
/// A server may answer with a whole page of HTML.
const MAX_ERROR_BYTES: usize = 600;

const SETTINGS_HINT: &str = "`ctxlog learn status` shows the settings";

pub struct Api {
    protocol: Protocol,
    base_url: String,
    client: Client,
    key: Option<String>,
    model: String,
    max_tokens: u32,
    /// Whether `max_tokens` is the user's, and so is never lowered.
    is_limit_chosen: bool,
    timeout: Duration,
}

/// An attempt that got no reply from the model.
enum Setback {
    Transport(TransportError),
    Rejected(Rejection),
}

impl Api {
    pub fn new(
        protocol: Protocol,
        base_url: &str,
        key: Option<String>,
        settings: &Knowledge,
        env: &Env,
    ) -> Result<Self> {
        let parts = UrlParts::parse(base_url)?;
        if key.is_some() && !parts.is_this_machine() && !parts.is_https {
            let message = format!("the API key would be sent to {} unencrypted", parts.host);
            return Err(Error::invalid(message).with_hint("use an https:// URL"));
        }
        Ok(Self {
            protocol,
            base_url: base_url.to_owned(),
            client: Client::new(&parts, settings.timeout(), env)?,
            key,
            model: settings.model.clone(),
            max_tokens: Limits::of(settings).output_tokens,
            is_limit_chosen: settings.max_output_tokens.is_some(),
            timeout: settings.timeout(),
        })
    }

    pub fn ask(&self, system: &str, user: &str) -> Result<String, Failure> {
        let mut request = Request {
            protocol: self.protocol,
            model: &self.model,
            system,
            user,
            max_tokens: self.max_tokens,
        };
        let outcome = loop {
            match self.send_patiently(&request) {
                Ok(response) => break read(&response, &request),
                Err(setback) => match self.plainer_request(request, &setback) {
                    Some(plainer) => request = plainer,
                    None => break Err(setback.into_failure()),
                },
            }
        };
        outcome.map_err(|failure| self.presentable(failure, request.protocol))
    }

    /// What to send instead, if the server has turned down something that we can do without.
    fn plainer_request<'a>(&self, request: Request<'a>, setback: &Setback) -> Option<Request<'a>> {
        let Setback::Rejected(rejection) = setback else {
            return None;
        };
        // A gateway in front of Ollama may pass on only chat completions.
        if request.protocol == Protocol::Ollama && matches!(rejection.status, 404 | 405) {
            return Some(Request {
                protocol: Protocol::Chat,
                ..request
            });
        }
        let may_lower = !self.is_limit_chosen && request.max_tokens > MODEST_OUTPUT_TOKENS;
        if may_lower && rejection.is_about_reply_limit(request.max_tokens) {
            return Some(Request {
                max_tokens: MODEST_OUTPUT_TOKENS,
                ..request
            });
        }
        None
    }

    fn send_patiently(&self, request: &Request<'_>) -> Result<Response, Setback> {
        let started = Instant::now();
        let mut attempts = 0;
        loop {
            let setback = match self.send(request) {
                Ok(response) => return Ok(response),
                Err(setback) => setback,
            };
            if setback.is_loading() && started.elapsed() < self.timeout {
                std::thread::sleep(LOADING_POLL_INTERVAL);
                continue;
            }
            attempts += 1;
            match setback.wait_after(attempts) {
                Some(wait) => std::thread::sleep(wait),
                None => return Err(setback),
            }
        }
    }

    fn send(&self, request: &Request<'_>) -> Result<Response, Setback> {
        let url = request.protocol.url(&self.base_url);
        let headers = request.headers(self.key.as_deref());
        let sent = self.client.post_json(&url, &headers, &request.body());
        let mut response = sent.map_err(Setback::Transport)?;
        if let Some(mended) = json::mend_surrogates(&response.body) {
            response.body = mended;
        }
        match Rejection::of(&response) {
            Some(rejection) => Err(Setback::Rejected(rejection)),
            None => Ok(response),
        }
    }

    /// The error has no source, because the cause may hold the key. Servers quote a key that they
    /// refuse, and it need not look like a secret. A URL's query may hold one too.
    fn presentable(&self, failure: Failure, protocol: Protocol) -> Failure {
        let mut message = failure.error.to_string();
        if let Some(key) = &self.key {
            message = message.replace(key, MARK);
        }
        let url = protocol.url(&self.base_url);
        let address = url.split('?').next().unwrap_or_default();
        let message = format!("{address}: {message}");
        let hint = failure.error.hint().unwrap_or(SETTINGS_HINT);
        let error = Error::new(quote::excerpt(&message, MAX_ERROR_BYTES)).with_hint(hint);
        Failure::new(failure.blame, error)
    }
}

fn read(response: &Response, request: &Request<'_>) -> Result<String, Failure> {
    // A page such as a network's login form would come for every commit.
    let Ok(reply) = Fields::parse(&response.body) else {
        return Err(Error::new(format!("HTTP 200: {}", response.body)).into());
    };
    reply::text_of(&reply, request).map_err(|error| Failure::new(Blame::Prompt, error))
}

impl Setback {
    fn is_loading(&self) -> bool {
        matches!(self, Self::Rejected(rejection) if rejection.is_loading())
    }

    /// How long to wait before the next attempt, if there is to be one.
    fn wait_after(&self, attempts: u32) -> Option<Duration> {
        let retry = match self {
            Self::Rejected(rejection) => rejection.retry(),
            Self::Transport(error) => match error.fault {
                Fault::Unreachable | Fault::Broken => Retry::AfterBackoff,
                // After a timeout the model may still be working, and a second try is paid for.
                Fault::Timeout | Fault::Certificate | Fault::Other => Retry::Never,
            },
        };
        let backoff = FIRST_BACKOFF * 2_u32.pow(attempts - 1);
        match retry {
            Retry::AfterBackoff if attempts < MAX_ATTEMPTS => Some(backoff),
            Retry::WhenAvailable if attempts < MAX_ATTEMPTS_WHILE_UNAVAILABLE => Some(backoff),
            Retry::After(wait) if attempts < MAX_ATTEMPTS && wait <= MAX_WAIT => Some(wait),
            _ => None,
        }
    }

    fn into_failure(self) -> Failure {
        match self {
            Self::Rejected(rejection) => {
                let blame = rejection.blame();
                let mut error = Error::new(rejection.message);
                if rejection.complaint == Complaint::TooLong {
                    error = error.with_hint(SHORTER_PROMPT_HINT);
                }
                Failure::new(blame, error)
            }
            Self::Transport(transport) => {
                let error = Error::new(transport.message);
                match transport.fault {
                    Fault::Timeout => {
                        let hint = "`ctxlog learn setup --timeout` sets a longer wait";
                        Failure::new(Blame::Timeout, error.with_hint(hint))
                    }
                    Fault::Certificate => {
                        let hint = "add the certificate's issuer to the system's roots, or name \
                                    its PEM file in SSL_CERT_FILE";
                        error.with_hint(hint).into()
                    }
                    Fault::Broken => Failure::new(Blame::Passing, error),
                    Fault::Unreachable | Fault::Other => error.into(),
                }
            }
        }
    }
}
