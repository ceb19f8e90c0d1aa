//! Reading pi's events, which our extension passes on with the session's id, folder and file added.

use crate::hosts::common::call::Status;
use crate::hosts::common::event::{EndCause, Event, HookAction, StartCause};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::last_messages::MessageRecords;
use crate::hosts::common::{payload, record_values};

const EVENTS_WITH_REPLY: &[&str] = &["session_start", "session_compact", "tool_result"];

pub const MESSAGES: MessageRecords = MessageRecords {
    keywords: &["\"assistant\""],
    read: agents_message,
};

fn agents_message(record: &Fields<'_>) -> Option<String> {
    let message = record.object(&["message"]);
    if !message.is("role", "assistant") {
        return None;
    }
    Some(record_values::text(&message, "content"))
}

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    let name = payload
        .text(&["type"])
        .unwrap_or_else(|| event.name.clone());
    match name.as_str() {
        // Reloading the extensions leaves the session and its context as they were.
        "session_start" if payload.is("reason", "reload") => return,
        "session_start" if payload.is("reason", "new") => event.add_start(StartCause::Clear),
        "session_start" if payload.is("reason", "fork") => event.add_start(StartCause::Fork),
        "session_start" => event.add_start(StartCause::Launch),
        "session_shutdown" if payload.is("reason", "new") => event.add_end(EndCause::Clear),
        "session_shutdown" => event.add_end(EndCause::Exit),
        "input" => read_input(payload, event),
        "tool_result" => {
            let status = Status::failed_if(payload.get(&["isError"]) == Some(true));
            let id = payload.text(&["toolCallId"]);
            let mut call = payload::call(payload, id, status);
            call.read_output(|| output(payload));
            event.add_call(call);
        }
        "agent_end" => event.add_turn_end(last_message(payload)),
        "session_before_compact" => payload::read_compact_instructions(payload, event),
        "session_compact" => event.add(HookAction::Compacted),
        _ => {}
    }
    event.reply_reaches_model = EVENTS_WITH_REPLY.contains(&name.as_str());
}

fn output(payload: &Fields<'_>) -> Option<String> {
    let structured = payload.object(&["structuredContent"]).text(&["output"]);
    structured.or_else(|| Some(record_values::text(payload, "content")))
}

fn last_message(payload: &Fields<'_>) -> Option<String> {
    let message = payload.objects("messages").pop()?;
    let text = record_values::text(&message, "content");
    (message.is("role", "assistant") && !text.is_empty()).then_some(text)
}

fn read_input(payload: &Fields<'_>, event: &mut Event) {
    // An extension can send input too, and that is not the user's.
    if !payload.is("source", "extension")
        && let Some(text) = payload.text(&["text"])
    {
        event.add(HookAction::Prompt { text });
    }
}
