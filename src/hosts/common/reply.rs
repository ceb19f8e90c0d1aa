//! The shapes of a hook's reply that several hosts share.

use serde::Serialize;

use crate::text::json;

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Reply<'a> {
    HookSpecificOutput {
        hook_event_name: &'a str,
        additional_context: &'a str,
    },
    AdditionalContext(&'a str),
}

/// `{hookSpecificOutput: {hookEventName, additionalContext}}`.
pub fn nested(event_name: &str, text: &str) -> Vec<u8> {
    json::to_vec(&Reply::HookSpecificOutput {
        hook_event_name: event_name,
        additional_context: text,
    })
}

/// `{additionalContext}`.
pub fn flat(_event_name: &str, text: &str) -> Vec<u8> {
    json::to_vec(&Reply::AdditionalContext(text))
}
