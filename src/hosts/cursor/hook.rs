//! Reading Cursor's hook payloads and replying to them, as its documentation describes both.

use std::path::PathBuf;

use serde::Serialize;

use crate::hosts::common::call::Status;
use crate::hosts::common::event::{EndCause, Event, HookAction, StartCause, Worker};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::last_messages::MessageRecords;
use crate::hosts::common::{payload, record_values};
use crate::text::json;

const EVENTS_WITH_REPLY: &[&str] = &["sessionstart", "beforesubmitprompt", "posttooluse"];

pub const MESSAGES: MessageRecords = MessageRecords {
    keywords: &["\"assistant\""],
    read: agents_message,
};

fn agents_message(record: &Fields<'_>) -> Option<String> {
    if !record.is("role", "assistant") {
        return None;
    }
    Some(record_values::text(&record.object(&["message"]), "content"))
}

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    if event.cwd.as_os_str().is_empty() {
        event.cwd = first_workspace_root(payload);
    }
    if let Some(parent) = payload.text(&["parent_conversation_id"]) {
        event.session = parent;
    }
    // This is the id of the call that started the subagent, which has two lines.
    let worker_id = payload.text(&["subagent_id"]);
    event.worker = worker_id.map(|id| worker(payload, id.replace('\n', "-")));
    event.id = payload.text(&["tool_use_id", "generation_id"]);
    // Events that come through Claude Code's settings may be spelled in that host's way.
    let name = event.name.to_ascii_lowercase();
    match name.as_str() {
        "sessionstart" => event.add_start(StartCause::Launch),
        "sessionend" => event.add_end(EndCause::Exit),
        "beforesubmitprompt" | "userpromptsubmit" => payload::read_prompt(payload, event),
        "posttooluse" => {
            let has_failed = exit_code(payload).is_some_and(|code| code != 0);
            add_call(payload, Status::failed_if(has_failed), event);
            payload::read_todos(payload, event);
        }
        "posttoolusefailure" => add_call(payload, Status::Failed, event),
        "afteragentresponse" => event.add_turn_end(payload.text(&["text"])),
        "precompact" => event.add(HookAction::Compacted),
        "subagentstart" => event.add(HookAction::WorkerStarted),
        "subagentstop" => {
            // The documented payload has no id, so the worker is known by its kind alone.
            if event.worker.is_none() {
                event.worker = Some(worker(payload, String::new()));
            }
            event.add_worker_end(payload.text(&["summary"]));
        }
        _ => {}
    }
    event.reply_reaches_model = EVENTS_WITH_REPLY.contains(&name.as_str());
}

fn first_workspace_root(payload: &Fields<'_>) -> PathBuf {
    let roots: Vec<PathBuf> = payload.get(&["workspace_roots"]).unwrap_or_default();
    roots.into_iter().next().unwrap_or_default()
}

fn worker(payload: &Fields<'_>, id: String) -> Worker {
    let kind = payload.text(&["subagent_type"]).unwrap_or_default();
    Worker { id, kind }
}

fn add_call(payload: &Fields<'_>, status: Status, event: &mut Event) {
    let mut call = payload::call(payload, payload::call_id(payload), status);
    if !record_values::is_true(payload, "is_interrupt") {
        call.read_output(|| payload.text(&["error_message"]).or(output(payload)));
    }
    event.add_call(call);
}

fn output(payload: &Fields<'_>) -> Option<String> {
    let json = payload.text(&["tool_output"])?;
    let result = Fields::parse(&json).ok()?;
    let streams = ["output", "stdout", "stderr"].map(|name| result.text(&[name]));
    Some(streams.map(Option::unwrap_or_default).join("\n"))
}

/// A shell's output is JSON inside a string.
fn exit_code(payload: &Fields<'_>) -> Option<i64> {
    if !payload.is("tool_name", "Shell") {
        return None;
    }
    let output = payload.text(&["tool_output"])?;
    Fields::parse(&output).ok()?.get(&["exitCode"])
}

#[derive(Serialize)]
struct Reply<'a> {
    #[serde(rename = "continue", skip_serializing_if = "Option::is_none")]
    prompt_goes_on: Option<bool>,
    additional_context: &'a str,
}

pub fn reply(event_name: &str, text: &str) -> Vec<u8> {
    // A reply to a prompt has to say whether the prompt goes on, as it does when there is no reply.
    let is_prompt = event_name == "beforeSubmitPrompt";
    json::to_vec(&Reply {
        prompt_goes_on: is_prompt.then_some(true),
        additional_context: text,
    })
}
