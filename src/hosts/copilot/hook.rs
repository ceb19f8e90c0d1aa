//! Reading Copilot CLI's hook payloads.
//!
//! It runs the hooks in Claude Code's settings as well as its own, and for those it spells events
//! and fields in that host's way. So each name here comes in two spellings.

use super::{VSCODE, vscode};
use crate::env::Env;
use crate::hosts::common::call::Status;
use crate::hosts::common::event::{EndCause, Event, HookAction, StartCause};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::host::Host;
use crate::hosts::common::last_messages::MessageRecords;
use crate::hosts::common::payload::{self, Answer};
use crate::hosts::common::record_values;
use crate::text::time::rfc3339_millis;

const EVENTS_WITHOUT_REPLY: &[&str] = &[
    "sessionend",
    "precompact",
    "subagentstop",
    "agentstop",
    "stop",
];
const INPUT_KEYS: &[&str] = &["toolArgs", "tool_input"];
const ANSWER_OPENINGS: &[&str] = &["User responded:", "User selected:"];

pub const MESSAGES: MessageRecords = MessageRecords {
    keywords: &["\"assistant.message\""],
    read: agents_message,
};

fn agents_message(record: &Fields<'_>) -> Option<String> {
    let data = record.object(&["data"]);
    let is_subagents = record.has(&["agentId"]) || data.has(&["parentToolCallId"]);
    if !record.is("type", "assistant.message") || is_subagents {
        return None;
    }
    Some(record_values::text(&data, "content"))
}

/// VS Code runs the hooks in the command line's settings too.
pub fn other_sender(payload: &Fields<'_>, env: &Env) -> Option<&'static Host> {
    // To the hooks that we register, the command line gives the time as a number.
    let has_time_as_text = payload.text(&["timestamp"]).is_some();
    let is_vscode = vscode::hook::is_sender(payload, env)
        || (has_time_as_text && env.var("COPILOT_CLI").is_none());
    is_vscode.then_some(&VSCODE)
}

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    if let Some(parent) = payload.text(&["parentAgentId", "parent_agent_id"]) {
        event.session = parent;
    }
    // Nothing has an id, but both deliveries of an event have its time.
    event.id = time_in_millis(payload).map(|millis| millis.to_string());
    let name = event.name.to_ascii_lowercase();
    match name.as_str() {
        // A new process reports its first session so too. Its terminal has had no session before.
        "sessionstart" if payload.is("source", "new") => event.add_start(StartCause::Clear),
        "sessionstart" => event.add_start(StartCause::Launch),
        "sessionend" => event.add_end(EndCause::Exit),
        "userpromptsubmitted" | "userpromptsubmit" => payload::read_prompt(payload, event),
        "posttooluse" => read_finished_call(payload, event),
        "posttoolusefailure" => {
            let error = payload.text(&["error"]).unwrap_or_default();
            add_call(payload, Status::Failed, &error, event);
        }
        "precompact" => {
            payload::read_compact_instructions(payload, event);
            // Nothing fires after the compaction, so it counts as done.
            event.add(HookAction::Compacted);
        }
        "subagentstart" => event.add(HookAction::WorkerStarted),
        "subagentstop" => {
            event.add_worker_end(payload.text(&["response", "last_assistant_message"]));
        }
        "agentstop" | "stop" => event.add_turn_end(payload::last_message(payload)),
        _ => return,
    }
    event.reply_reaches_model = !EVENTS_WITHOUT_REPLY.contains(&name.as_str());
}

fn time_in_millis(payload: &Fields<'_>) -> Option<i64> {
    if let Some(millis) = payload.get(&["timestamp"]) {
        return Some(millis);
    }
    rfc3339_millis(&payload.text(&["timestamp"])?)
}

fn add_call(payload: &Fields<'_>, status: Status, output: &str, event: &mut Event) {
    let mut call = payload::call(payload, event.id.clone(), status);
    // A command that the host has left running has no exit code yet.
    if status == Status::Failed || exit_code(output).is_some() {
        call.read_output(|| Some(output.to_owned()));
    }
    event.add_call(call);
}

fn read_finished_call(payload: &Fields<'_>, event: &mut Event) {
    let result = payload.object(&["toolResult", "tool_result"]);
    let output = result
        .text(&["textResultForLlm", "text_result_for_llm"])
        .unwrap_or_default();
    let result_type = result.text(&["resultType", "result_type"]);
    // A command that ran counts as a success to the host, whatever its exit code.
    let has_failed = result_type.is_some_and(|kind| kind != "success")
        || (is_shell(payload) && exit_code(&output).is_some_and(|code| code != 0));
    add_call(payload, Status::failed_if(has_failed), &output, event);
    if !has_failed {
        payload::read_todos(payload, event);
    }
    if payload.is("toolName", "exit_plan_mode")
        && output.starts_with("Plan approved")
        && let Some(plan) = payload.object(INPUT_KEYS).text(&["plan", "summary"])
    {
        event.add(HookAction::PlanApproved { plan });
    }
    if let Some(answer) = answer(payload, &output) {
        payload::add_answers(&[answer], event);
    }
}

fn is_shell(payload: &Fields<'_>) -> bool {
    payload.object(INPUT_KEYS).has(&["command"]) || payload.is("toolName", "bash")
}

/// The host ends a shell's output with `<shellId: 1 completed with exit code 3>`.
fn exit_code(output: &str) -> Option<i64> {
    let unclosed = output.trim_end().strip_suffix('>')?;
    let (_, code) = unclosed.rsplit_once(" exit code ")?;
    code.parse().ok()
}

fn answer(payload: &Fields<'_>, output: &str) -> Option<Answer> {
    let tool = payload.text(&["toolName", "tool_name"])?;
    if tool != "ask_user" && tool != "AskUserQuestion" {
        return None;
    }
    let text = ANSWER_OPENINGS
        .iter()
        .find_map(|opening| output.strip_prefix(opening))?;
    let question = payload.object(INPUT_KEYS).text(&["message", "question"]);
    Some(Answer {
        question: question.unwrap_or_default(),
        text: text.trim_start().to_owned(),
    })
}
