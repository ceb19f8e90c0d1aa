//! One of Hermes's messages, which are in the shape of OpenAI's chat completions.

use std::mem;

use super::prompt;
use super::tool_result::ToolResult;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::session_builder::SessionBuilder;

pub struct Message<'a> {
    pub role: &'a str,
    pub content: &'a str,
    /// The tool calls that an assistant's message makes.
    pub calls: Vec<Fields<'a>>,
    /// The id of the call whose result a tool's message is.
    pub answered_call: Option<String>,
}

/// Adds messages to a session, and joins the pieces of a reply that was cut off.
#[derive(Default)]
pub struct Conversation {
    /// The last reply, which is held back until it is known to be whole.
    reply: String,
    /// Whether the host has asked for the rest of that reply.
    is_cut_off: bool,
}

impl Conversation {
    pub fn add(&mut self, message: &Message<'_>, session: &mut SessionBuilder) {
        match message.role {
            "user" if prompt::asks_for_rest_of_reply(message.content) => self.is_cut_off = true,
            "user" => {
                self.flush(session);
                session.add_prompt(&prompt::typed(message.content), None);
            }
            "assistant" => self.add_reply(message, session),
            "tool" => add_result(session, message),
            _ => {}
        }
    }

    fn add_reply(&mut self, message: &Message<'_>, session: &mut SessionBuilder) {
        if self.is_cut_off {
            // A model may start over instead of going on.
            let rest = message.content.strip_prefix(&self.reply);
            self.reply += rest.unwrap_or(message.content);
            self.is_cut_off = false;
        } else {
            self.flush(session);
            self.reply += prompt::without_preambles(message.content);
        }
        for call in &message.calls {
            self.flush(session);
            add_call(session, call);
        }
    }

    /// Adds the reply that is held back. This has to follow the last message.
    pub fn flush(&mut self, session: &mut SessionBuilder) {
        let reply = mem::take(&mut self.reply);
        session.add_reply(|| reply);
        self.is_cut_off = false;
    }
}

fn add_result(session: &mut SessionBuilder, message: &Message<'_>) {
    let result = ToolResult::parse(message.content);
    let id = message.answered_call.as_deref();
    session.record_edited_paths(id, &result.edited_paths());
    session.add_result(id, result.has_failed(), || result.output());
    if let Some(words) = result.user_words {
        session.add_prompt(words, None);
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
