//! One of Hermes's messages, which are in the shape of OpenAI's chat completions.

use crate::hosts::common::fields::Fields;
use crate::hosts::common::record_values;
use crate::hosts::common::session_builder::SessionBuilder;

pub struct Message<'a> {
    pub role: &'a str,
    pub content: &'a str,
    /// The tool calls that an assistant's message makes.
    pub calls: Vec<Fields<'a>>,
    /// The id of the call whose result a tool's message is.
    pub answered_call: Option<String>,
}

impl Message<'_> {
    pub fn add_to(&self, session: &mut SessionBuilder) {
        match self.role {
            "user" => session.add_prompt(without_preambles(self.content), None),
            "assistant" => {
                session.add_reply(|| without_preambles(self.content).to_owned());
                for call in &self.calls {
                    add_call(session, call);
                }
            }
            "tool" => self.add_result(session),
            _ => {}
        }
    }

    /// Most tools answer with a JSON object, and the others with plain text.
    fn add_result(&self, session: &mut SessionBuilder) {
        let result = Fields::parse(self.content).unwrap_or_default();
        let has_failed = record_values::is_failure_code(&result, "exit_code")
            || result.text(&["error"]).is_some();
        session.add_result(self.answered_call.as_deref(), has_failed, || {
            let output = result.text(&["output", "error"]);
            output.unwrap_or_else(|| self.content.to_owned())
        });
    }
}

/// A call's name and arguments are either nested in `function`, or beside its id.
fn add_call(session: &mut SessionBuilder, call: &Fields<'_>) {
    let nested = call.object(&["function"]);
    let function = if call.has(&["function"]) {
        &nested
    } else {
        call
    };
    let name = function.text(&["name"]);
    session.add_call(call.text(&["id"]), name, function, &["arguments"]);
}

/// A message without the summaries and notices that Hermes puts at its start.
pub fn without_preambles(content: &str) -> &str {
    let mut text = content.trim_start();
    while let Some(rest) = after_preamble(text) {
        text = rest.trim_start();
    }
    text
}

fn after_preamble(text: &str) -> Option<&str> {
    let rest = if text.starts_with("[CONTEXT COMPACTION") || text.starts_with("[CONTEXT SUMMARY]") {
        after(text, "--- END OF CONTEXT SUMMARY").and_then(|rest| after(rest, "\n"))
    } else if text.starts_with("[System note:") || text.starts_with("[IMPORTANT:") {
        after(text, "]\n")
    } else {
        return None;
    };
    // A preamble that never ends is the whole message.
    Some(rest.unwrap_or_default())
}

fn after<'a>(text: &'a str, end: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(end)?;
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_and_notices_are_taken_off() {
        let cases = [
            (" go", "go"),
            ("[System note: resumed]\ngo", "go"),
            ("[IMPORTANT: a]\n\n[System note: b]\ngo", "go"),
            (
                "[CONTEXT SUMMARY]: a\n--- END OF CONTEXT SUMMARY ---\ngo",
                "go",
            ),
            ("[CONTEXT COMPACTION] a", ""),
            ("[draft] go", "[draft] go"),
        ];
        for (content, expected) in cases {
            assert_eq!(without_preambles(content), expected, "{content}");
        }
    }
}
