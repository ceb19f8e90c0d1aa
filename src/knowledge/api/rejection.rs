//! Reading a server's error: what it says, whose fault it is, and when to try again.

use std::time::Duration;

use super::reply::first_choice;
use crate::hosts::common::fields::Fields;
use crate::knowledge::failure::{Blame, Complaint};
use crate::knowledge::http::Response;
use crate::text::time::Timestamp;

/// An error under the status 200 that has no number of its own is taken for a gateway's.
const BAD_GATEWAY: u16 = 502;
/// With these reasons a server broke off a reply because of a fault of its own.
const FAULT_ENDINGS: &[&str] = &["error", "abort", "insufficient_system_resource"];

#[derive(Debug, PartialEq)]
pub enum Retry {
    Never,
    AfterBackoff,
    /// The server is starting or is out of service, which takes longer to pass.
    WhenAvailable,
    /// The server has said how long to wait.
    After(Duration),
}

pub struct Rejection {
    /// The response's status, or the one in its body if that was 200.
    pub status: u16,
    pub message: String,
    pub complaint: Complaint,
    asked_wait: Option<Duration>,
}

impl Rejection {
    /// It is `None` for a response that reports no failure.
    pub fn of(response: &Response) -> Option<Self> {
        let reply = outer_object(&response.body);
        let choice = first_choice(&reply);
        let ending = choice.text(&["finish_reason"]).unwrap_or_default();
        let is_failure = response.status != 200
            || reply.has(&["error"])
            || choice.has(&["error"])
            || FAULT_ENDINGS.contains(&ending.as_str());
        if !is_failure {
            return None;
        }
        let holder = if choice.has(&["error"]) {
            choice
        } else {
            reply
        };
        let error = holder.object(&["error"]);
        let mut status = response.status;
        if status == 200 {
            status = status_in(&error).unwrap_or(BAD_GATEWAY);
        }
        let text = match error_text(&holder) {
            Some(text) => text,
            None if ending.is_empty() => response.body.clone(),
            None => format!("the reply ended with {ending}"),
        };
        let code = error.text(&["code", "type"]).unwrap_or_default();
        let asked_wait = wait_in_headers(response).or_else(|| wait_in_body(&error, &text));
        let mut message = format!("HTTP {status}");
        if let Some(wait) = asked_wait {
            message += &format!(" (it asks to wait {} s)", wait.as_secs());
        }
        Some(Self {
            status,
            message: format!("{message}: {text}"),
            complaint: Complaint::in_text(&format!("{code} {text}")),
            asked_wait,
        })
    }

    pub fn blame(&self) -> Blame {
        match (self.status, self.complaint) {
            (413, _) | (_, Complaint::TooLong | Complaint::Filtered) => Blame::Prompt,
            (408 | 409 | 500.., _) => Blame::Passing,
            (400 | 422, complaint) => complaint.blame(),
            _ => Blame::Setup,
        }
    }

    pub fn retry(&self) -> Retry {
        // An empty account also comes as a rate limit, but does not pass with time.
        let asks_for_time = self.asked_wait.is_some_and(|wait| !wait.is_zero());
        let is_empty_account = self.complaint == Complaint::Account && !asks_for_time;
        let is_rate_limit = self.status == 429 && !is_empty_account;
        let may_pass = match self.blame() {
            Blame::Passing => true,
            Blame::Setup => is_rate_limit,
            _ => false,
        };
        match self.asked_wait {
            _ if !may_pass => Retry::Never,
            Some(wait) => Retry::After(wait),
            None if self.status == 503 => Retry::WhenAvailable,
            None => Retry::AfterBackoff,
        }
    }

    /// Whether the server is still loading its model, as llama.cpp's is after it starts.
    pub fn is_loading(&self) -> bool {
        self.status == 503 && self.message.to_lowercase().contains("loading")
    }

    /// Whether the server will not allow a reply of `max_tokens`.
    pub fn is_about_reply_limit(&self, max_tokens: u32) -> bool {
        let names = ["max_tokens", "max_completion_tokens", "max_new_tokens"];
        let is_named = names.iter().any(|name| self.message.contains(name));
        let is_quoted = self.message.contains(&max_tokens.to_string());
        // A limit on tokens a minute counts the room that is asked for the reply.
        let is_over_rate = matches!(self.status, 413 | 429) && self.message.contains("per min");
        if is_over_rate {
            return self.complaint == Complaint::TooLong;
        }
        matches!(self.status, 400 | 402 | 422) && (is_named || is_quoted)
    }
}

/// Google wraps its errors in an array.
fn outer_object(body: &str) -> Fields<'_> {
    match serde_json::from_str::<Vec<Fields<'_>>>(body) {
        Ok(objects) => objects.into_iter().next().unwrap_or_default(),
        Err(_) => Fields::parse(body).unwrap_or_default(),
    }
}

fn status_in(error: &Fields<'_>) -> Option<u16> {
    let number = error.get(&["code", "status"]);
    let status = number.or_else(|| error.text(&["code"])?.parse().ok())?;
    (400..600).contains(&status).then_some(status)
}

fn error_text(holder: &Fields<'_>) -> Option<String> {
    let error = holder.object(&["error"]);
    let nested = error.text(&["message"]);
    let mut text = nested.or_else(|| holder.text(&["error", "message", "detail"]))?;
    // OpenRouter's own message only says that the model's provider failed.
    let metadata = error.object(&["metadata"]);
    if let Some(raw) = metadata.text(&["raw"]) {
        let inner = error_text(&outer_object(&raw));
        text += &format!(": {}", inner.as_ref().unwrap_or(&raw));
    } else if let Some(inner) = error_text(&metadata.object(&["raw"])) {
        text += &format!(": {inner}");
    }
    Some(text)
}

fn wait_in_headers(response: &Response) -> Option<Duration> {
    let retry_after = response.retry_after.as_deref()?.trim();
    let Some(until) = Timestamp::from_http_date(retry_after) else {
        return seconds(retry_after);
    };
    // The date is by the server's clock, which may differ from ours.
    let sent = response.date.as_deref().and_then(Timestamp::from_http_date);
    let wait = until.seconds_since(sent.unwrap_or_else(Timestamp::now));
    Some(Duration::from_secs(wait.try_into().unwrap_or(0)))
}

fn wait_in_body(error: &Fields<'_>, text: &str) -> Option<Duration> {
    for detail in error.objects("details") {
        if let Some(delay) = detail.text(&["retryDelay"]) {
            return seconds(delay.strip_suffix('s')?);
        }
    }
    let openings = ["try again in ", "retry in ", "retry after "];
    let lower = text.to_lowercase();
    let (_, rest) = openings.iter().find_map(|words| lower.split_once(words))?;
    let unit = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    if !unit.trim_start().starts_with('s') {
        return None;
    }
    seconds(rest.strip_suffix(unit)?)
}

fn seconds(number: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(number.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rejection(status: u16, retry_after: Option<&str>, body: &str) -> Rejection {
        let response = Response {
            status,
            retry_after: retry_after.map(str::to_owned),
            date: Some("Sun, 06 Nov 1994 08:49:30 GMT".to_owned()),
            body: body.to_owned(),
        };
        Rejection::of(&response).unwrap()
    }

    #[test]
    fn only_a_failure_that_may_pass_is_tried_again() {
        let cases = [
            (500, None, "", Retry::AfterBackoff),
            (503, None, "", Retry::WhenAvailable),
            (429, Some("tomorrow"), "", Retry::AfterBackoff),
            (200, None, r#"{"error":{"code":502}}"#, Retry::AfterBackoff),
            (200, None, r#"{"error":{"code":402}}"#, Retry::Never),
            (429, None, "insufficient_quota", Retry::Never),
            (429, None, "Request too large", Retry::Never),
            (401, Some("2"), "", Retry::Never),
            (302, None, "", Retry::Never),
        ];
        for (status, retry_after, body, expected) in cases {
            let retry = rejection(status, retry_after, body).retry();
            assert_eq!(retry, expected, "{status} {body}");
        }
    }

    #[test]
    fn a_wait_may_be_asked_for_in_the_headers_or_the_body() {
        let cases = [
            (Some("7"), ""),
            (Some("Sun, 06 Nov 1994 08:49:37 GMT"), ""),
            (Some("Sun Nov  6 08:49:37 1994"), ""),
            (None, r#"[{"error":{"details":[{},{"retryDelay":"7s"}]}}]"#),
            (None, "Please try again in 7.0s."),
        ];
        for (retry_after, body) in cases {
            let retry = rejection(429, retry_after, body).retry();
            let expected = Retry::After(Duration::from_secs(7));
            assert_eq!(retry, expected, "{retry_after:?} {body}");
        }
    }

    #[test]
    fn a_status_does_not_always_say_whose_fault_it_is() {
        let cases = [
            (400, "API key not valid", Blame::Setup),
            (400, "exceeds the available context size", Blame::Prompt),
            (400, "no", Blame::Unclear),
            (403, "Your input was flagged", Blame::Prompt),
            (403, "no", Blame::Setup),
            (500, "Context size has been exceeded", Blame::Prompt),
            (500, "no", Blame::Passing),
        ];
        for (status, body, expected) in cases {
            assert_eq!(rejection(status, None, body).blame(), expected, "{body}");
        }
    }

    #[test]
    fn an_error_s_text_is_found_in_any_shape() {
        let cases = [
            r#"{"error": {"message": "a: b"}}"#,
            r#"[{"error": {"message": "a: b"}}]"#,
            r#"{"error": "a: b"}"#,
            r#"{"choices": [{"error": {"message": "a: b"}}]}"#,
            r#"{"error": {"message": "a", "metadata": {"raw": "b"}}}"#,
            r#"{"error": {"message": "a", "metadata": {"raw": "{\"error\":\"b\"}"}}}"#,
            "a: b",
        ];
        for body in cases {
            assert_eq!(rejection(400, None, body).message, "HTTP 400: a: b");
        }
    }
}
