//! Reading a reply, which counts only if the model read all of the prompt and finished its answer.

use super::request::Request;
use super::tokens;
use crate::error::{Error, Result};
use crate::hosts::common::fields::Fields;
use crate::knowledge::failure::SHORTER_PROMPT_HINT;

/// Servers have names of their own for why a reply ended, and add to them, as in
/// `content_filter: RECITATION`. So a reason is searched for these, in lower case.
const CUT_OFF_WORDS: &[&str] = &["length", "max_tokens", "max_output_tokens"];
const UNFINISHED_WORDS: &[&str] = &[
    "refus",
    "filter",
    "safety",
    "recitation",
    "prohibited",
    "block",
    "spii",
    "guardrail",
    "sensitive",
    "language",
    "malformed",
    "other",
    "context_window",
    "tool",
];

/// The reply's text. Each error here would come again for the same prompt.
pub fn text_of(reply: &Fields<'_>, request: &Request<'_>) -> Result<String> {
    check_prompt_was_read(reply, request)?;
    let choice = first_choice(reply);
    let message = if choice.has(&["message"]) {
        choice.object(&["message"])
    } else {
        reply.object(&["message"])
    };
    if let Some(refusal) = message.text(&["refusal"]) {
        return Err(Error::new(format!("the model refused: {refusal}")));
    }
    let reasons = [
        reply.text(&["stop_reason", "done_reason"]),
        choice.text(&["finish_reason"]),
        choice.text(&["native_finish_reason"]),
    ];
    for reason in reasons.iter().flatten() {
        check_ending(reason, request.max_tokens)?;
    }
    // Anthropic's reply is itself the message.
    if reply.has(&["content"]) {
        return Ok(content_of(reply));
    }
    Ok(content_of(&message))
}

pub fn first_choice<'a>(reply: &Fields<'a>) -> Fields<'a> {
    let first = reply.objects("choices").into_iter().next();
    first.unwrap_or_default()
}

fn check_ending(reason: &str, max_tokens: u32) -> Result<()> {
    let lower = reason.to_lowercase();
    if CUT_OFF_WORDS.iter().any(|word| lower.contains(word)) {
        let message = format!("the reply was cut off at {max_tokens} tokens, or by a full context");
        return Err(Error::new(message).with_hint("raise `ctxlog learn setup --max-output-tokens`"));
    }
    if UNFINISHED_WORDS.iter().any(|word| lower.contains(word)) {
        return Err(Error::new(format!("the reply ended with {reason}")));
    }
    Ok(())
}

fn check_prompt_was_read(reply: &Fields<'_>, request: &Request<'_>) -> Result<()> {
    let prompt = format!("{}\n{}", request.system, request.user);
    let tokens_read = tokens_read(reply);
    if reply.get(&["truncated"]) != Some(true) && !tokens::was_cut(&prompt, tokens_read) {
        return Ok(());
    }
    let message = format!(
        "the server cut the prompt to fit its context: it read {tokens_read} tokens of {} \
         characters",
        prompt.chars().count()
    );
    Err(Error::new(message).with_hint(SHORTER_PROMPT_HINT))
}

/// How many tokens of the prompt the server reports, or 0.
fn tokens_read(reply: &Fields<'_>) -> usize {
    let usage = reply.object(&["usage"]);
    let counted = count(&usage, "prompt_tokens")
        .max(count(&usage, "input_tokens"))
        .max(count(reply, "prompt_eval_count"));
    // Anthropic counts what came from its cache apart, and so do some gateways.
    let mut cached = count(&usage, "cache_read_input_tokens");
    cached += count(&usage, "cache_creation_input_tokens");
    let detail = count(&usage.object(&["prompt_tokens_details"]), "cached_tokens");
    if detail > counted {
        cached = cached.max(detail);
    }
    counted + cached
}

fn count(fields: &Fields<'_>, name: &str) -> usize {
    fields.get::<u32>(&[name]).unwrap_or(0) as usize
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_reply_counts() {
        for reason in ["stop", "STOP", "end_turn", "stop_sequence", "eos_token"] {
            assert!(check_ending(reason, 1).is_ok(), "{reason}");
        }
        for reason in ["MAX_TOKENS", "content_filter: OTHER", "SAFETY", "refusal"] {
            assert!(check_ending(reason, 1).is_err(), "{reason}");
        }
    }

    #[test]
    fn cached_tokens_count_as_read() {
        let cases = [
            r#"{"prompt_eval_count": 900}"#,
            r#"{"usage": {"input_tokens": 4, "cache_read_input_tokens": 896}}"#,
            r#"{"usage": {"prompt_tokens": 900, "prompt_tokens_details": {"cached_tokens": 896}}}"#,
            r#"{"usage": {"prompt_tokens": 4, "prompt_tokens_details": {"cached_tokens": 896}}}"#,
        ];
        for reply in cases {
            assert_eq!(tokens_read(&Fields::parse(reply).unwrap()), 900, "{reply}");
        }
    }
}
