//! Reading the hook payloads of VS Code's agent, which are much like Claude Code's.

use crate::env::Env;
use crate::hosts::common::call::Status;
use crate::hosts::common::event::{Event, HookAction, StartCause};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::{exit_line, payload};

const EVENTS_WITH_REPLY: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "SubagentStart",
];

/// Whether VS Code sent a payload, rather than Claude Code or Copilot CLI.
///
/// Variables count last, because the editor inherits those of whatever started it.
pub fn is_sender(payload: &Fields<'_>, env: &Env) -> bool {
    // Claude Code gives no time.
    if payload.text(&["timestamp"]).is_none() {
        return false;
    }
    let transcript = payload.text(&["transcript_path"]).unwrap_or_default();
    if payload.has(&["hookEventName"]) || transcript.contains("copilot-chat") {
        return true;
    }
    let is_command_line = env.var("COPILOT_CLI").is_some() || transcript.contains("session-state");
    !is_command_line && payload.has(&["transcript_path", "tool_use_id", "tool_response"])
}

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    match event.name.as_str() {
        // The source is always `new`, and nothing links a chat to the one before it.
        "SessionStart" => event.add_start(StartCause::Launch),
        "UserPromptSubmit" => payload::read_prompt(payload, event),
        "PostToolUse" => read_finished_call(payload, event),
        // Nothing fires after the compaction, so it counts as done.
        "PreCompact" => event.add(HookAction::Compacted),
        "SubagentStart" => {
            event.add(HookAction::WorkerStarted);
            event.add(HookAction::WorkerTaskFollows);
        }
        "SubagentStop" => event.add_worker_end(payload::last_message(payload)),
        "Stop" => event.add_turn_end(payload::last_message(payload)),
        _ => {}
    }
    event.reply_reaches_model = EVENTS_WITH_REPLY.contains(&event.name.as_str());
}

fn read_finished_call(payload: &Fields<'_>, event: &mut Event) {
    let id = payload::call_id(payload).or_else(|| payload.text(&["timestamp"]));
    let mut call = payload::call(payload, id, Status::Succeeded);
    // A command that ran counts as a success to the host, whatever its exit code.
    if call.command.is_some() {
        let output = payload.text(&["tool_response"]).unwrap_or_default();
        call.status = Status::failed_if(exit_line::states_failure(&output));
        call.read_output(|| Some(output));
    }
    if call.tool == "editFiles" {
        let input = payload.object(&["tool_input"]);
        call.paths = input.get(&["files"]).unwrap_or_default();
        call.edits = true;
    }
    event.add_call(call);
    payload::read_todos(payload, event);
}
