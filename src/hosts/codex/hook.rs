//! Reading Codex's hook payloads.

use super::failure;
use crate::hosts::common::call::Status;
use crate::hosts::common::event::{EndCause, Event, HookAction, StartCause};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::fork::Ancestry;
use crate::hosts::common::last_messages::MessageRecords;
use crate::hosts::common::payload::{self, Answer};
use crate::hosts::common::record_values;

const EVENTS_WITH_REPLY: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "SubagentStart",
];

pub const MESSAGES: MessageRecords = MessageRecords {
    keywords: &["\"assistant\"", "\"agent_message\"", "\"AgentMessage\""],
    read: agents_message,
};

fn agents_message(record: &Fields<'_>) -> Option<String> {
    let payload = record.object(&["payload"]);
    if record.is("type", "event_msg") && payload.is("type", "agent_message") {
        return payload.text(&["message"]);
    }
    if payload.is("type", "message") && payload.is("role", "assistant") {
        return Some(record_values::text(&payload, "content"));
    }
    let item = payload.object(&["item"]);
    if !item.is("type", "AgentMessage") {
        return None;
    }
    Some(record_values::text(&item, "content"))
}

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    match event.name.as_str() {
        "SessionStart" if payload.is("source", "startup") && is_fork(event) => {
            event.add_start(StartCause::Fork);
        }
        "SessionStart" => payload::read_session_start(payload, event),
        "SessionEnd" => event.add_end(EndCause::Exit),
        "UserPromptSubmit" => payload::read_prompt(payload, event),
        "PostToolUse" => read_finished_call(payload, event),
        // This is all that a subagent hears of its compaction, since no SessionStart follows there.
        "PostCompact" => event.add(HookAction::Compacted),
        "SubagentStart" => event.add(HookAction::WorkerStarted),
        "SubagentStop" => event.add_worker_end(payload::last_message(payload)),
        "Stop" => event.add_turn_end(payload::last_message(payload)),
        _ => {}
    }
    event.reply_reaches_model = EVENTS_WITH_REPLY.contains(&event.name.as_str());
}

/// Some versions report a fork like any other start. Its transcript's first record names the parent.
fn is_fork(event: &Event) -> bool {
    let transcript = event.transcript.as_deref();
    let ancestry = transcript.and_then(|path| Ancestry::read(path, &event.session));
    ancestry.is_some_and(|ancestry| ancestry.parent.is_some())
}

fn read_finished_call(payload: &Fields<'_>, event: &mut Event) {
    let status = Status::failed_if(has_failed(payload).unwrap_or(false));
    let mut call = payload::call(payload, payload::call_id(payload), status);
    call.read_output(|| payload.text(&["tool_response"]));
    event.add_call(call);
    payload::read_todos(payload, event);
    if payload.is("tool_name", "request_user_input") {
        payload::add_answers(&answers(payload), event);
    }
}

/// Whether the call failed, if that can be known.
fn has_failed(payload: &Fields<'_>) -> Option<bool> {
    match payload.text(&["tool_name"])?.as_str() {
        "Bash" => command_has_failed(payload),
        "apply_patch" => failure::patch_result_shows_failure(&payload.text(&["tool_response"])?),
        _ => payload.object(&["tool_response"]).get(&["isError"]),
    }
}

/// A command's exit code is nowhere in the payload, but the transcript has it by now.
fn command_has_failed(payload: &Fields<'_>) -> Option<bool> {
    let id = payload::call_id(payload)?;
    payload::find_in_transcript(payload, &id, |record| {
        let item = record.object(&["payload"]).object(&["item"]);
        if !item.is("id", &id) {
            return None;
        }
        failure::exit_code_shows_failure(&item)
    })
}

fn answers(payload: &Fields<'_>) -> Vec<Answer> {
    let response = payload.text(&["tool_response"]).unwrap_or_default();
    let Ok(response) = Fields::parse(&response) else {
        return Vec::new();
    };
    let answers_by_id = response.object(&["answers"]);
    let questions = payload.object(&["tool_input"]).objects("questions");
    questions
        .iter()
        .filter_map(|question| answer_to(question, &answers_by_id))
        .collect()
}

fn answer_to(question: &Fields<'_>, answers_by_id: &Fields<'_>) -> Option<Answer> {
    // The host hides such an answer while it is typed, so it must not end up in a pin.
    if question.get(&["isSecret"]) == Some(true) {
        return None;
    }
    let id = question.text(&["id"])?;
    let lines: Vec<String> = answers_by_id.object(&[&id]).get(&["answers"])?;
    Some(Answer {
        question: question.text(&["question"])?,
        text: lines.join("\n"),
    })
}
