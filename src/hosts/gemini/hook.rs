//! Reading Gemini CLI's hook payloads.

use std::path::Path;

use super::{compaction, failure};
use crate::hosts::common::call::Status;
use crate::hosts::common::event::{EndCause, Event, HookAction, StartCause};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::last_messages::MessageRecords;
use crate::hosts::common::payload::{self, Answer};
use crate::hosts::common::record_values;
use crate::text;

/// The host puts this in place of the words of a turn that has none.
const NO_RESPONSE: &str = "[no response text]";

pub const MESSAGES: MessageRecords = MessageRecords {
    keywords: &["\"gemini\""],
    read: agents_message,
};

fn agents_message(record: &Fields<'_>) -> Option<String> {
    if !record.is("type", "gemini") {
        return None;
    }
    Some(record_values::text(record, "content"))
}

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    // Nothing has an id, but both deliveries of an event have its time.
    event.id = payload.text(&["timestamp"]);
    match event.name.as_str() {
        "SessionStart" => read_start(payload, event),
        "SessionEnd" if payload.is("reason", "clear") => event.add_end(EndCause::Clear),
        "SessionEnd" => event.add_end(EndCause::Exit),
        "BeforeAgent" => {
            payload::read_prompt(payload, event);
            look_for_compaction(payload, event);
            event.reply_reaches_model = true;
        }
        "AfterAgent" => {
            let response = payload.text(&["prompt_response"]);
            event.add_turn_end(response.filter(|text| text != NO_RESPONSE));
        }
        "AfterTool" => read_finished_call(payload, event),
        "PreCompress" if payload.is("trigger", "manual") => event.add(HookAction::Compacted),
        _ => {}
    }
}

fn read_start(payload: &Fields<'_>, event: &mut Event) {
    // Searching now keeps a resumed session's old compactions from counting as new ones later.
    look_for_compaction(payload, event);
    if payload.is("source", "clear") {
        // The host drops the reply to this start, so the wake-up waits for the first prompt.
        event.add_start(StartCause::Clear);
    } else {
        event.add_start(StartCause::Launch);
        event.reply_reaches_model = true;
    }
}

fn look_for_compaction(payload: &Fields<'_>, event: &mut Event) {
    if let Some(path) = payload.text(&["transcript_path"]) {
        event.add(HookAction::MayHaveCompacted {
            transcript: path.into(),
            search: compaction::search,
        });
    }
}

fn read_finished_call(payload: &Fields<'_>, event: &mut Event) {
    let response = payload.object(&["tool_response"]);
    let is_error = response.has(&["error"]);
    let status = Status::failed_if(is_error || command_has_failed(payload, &response));
    let mut call = payload::call(payload, event.id.clone(), status);
    call.read_output(|| response.text(&["returnDisplay", "llmContent"]));
    event.add_call(call);
    if !is_error {
        payload::read_todos(payload, event);
    }
    if payload.is("tool_name", "exit_plan_mode")
        && let Some(plan) = approved_plan(&response)
    {
        event.add(HookAction::PlanApproved { plan });
    }
    if payload.is("tool_name", "ask_user") {
        payload::add_answers(&answers(payload, &response), event);
    }
    look_for_compaction(payload, event);
    // The host passes on no reply after a tool's error.
    event.reply_reaches_model = !is_error;
}

/// The result only names the plan's file.
fn approved_plan(response: &Fields<'_>) -> Option<String> {
    let shown = response.text(&["returnDisplay"])?;
    let path = shown.strip_prefix("Plan approved: ")?;
    text::file::read(Path::new(path.trim_end())).ok()?
}

fn command_has_failed(payload: &Fields<'_>, response: &Fields<'_>) -> bool {
    if !payload.is("tool_name", "run_shell_command") {
        return false;
    }
    let output = response.text(&["llmContent"]);
    output.is_some_and(|output| failure::states_failure(&output))
}

fn answers(payload: &Fields<'_>, response: &Fields<'_>) -> Vec<Answer> {
    let content = response.text(&["llmContent"]).unwrap_or_default();
    let Ok(content) = Fields::parse(&content) else {
        return Vec::new();
    };
    let answers_by_index = content.object(&["answers"]);
    let questions = payload.object(&["tool_input"]).objects("questions");
    let mut answers = Vec::new();
    for (index, question) in questions.iter().enumerate() {
        if let Some(question) = question.text(&["question"])
            && let Some(text) = answers_by_index.text(&[&index.to_string()])
        {
            answers.push(Answer { question, text });
        }
    }
    answers
}
