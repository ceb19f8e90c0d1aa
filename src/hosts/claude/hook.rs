//! Reading Claude Code's hook payloads.

use std::path::PathBuf;

use super::{messages, rewinds};
use crate::env::Env;
use crate::hosts::common::call::Status;
use crate::hosts::common::event::{EndCause, Event, HookAction};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::host::Host;
use crate::hosts::common::last_messages::MessageRecords;
use crate::hosts::common::{payload, record_values};
use crate::hosts::{copilot, cursor};
use crate::text;

const EVENTS_WITH_REPLY: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
];

/// The result of a call that never ran has one of these near its start.
const REFUSALS: &[&str] = &[
    "<tool_use_error>",
    "needs approval",
    "requires approval",
    "doesn't want to",
    "denied",
    "haven't granted",
    "blocked",
];
/// Further into a result, such words are the tool's own output.
const REFUSAL_BYTES: usize = 1000;

pub const MESSAGES: MessageRecords = MessageRecords {
    keywords: &["\"assistant\""],
    read: messages::agents_message,
};

const NEAR_REWIND_BYTES: u64 = 256 << 10;
const FAR_REWIND_BYTES: u64 = 32 << 20;

/// Cursor, VS Code and Copilot CLI run the hooks in Claude Code's settings too.
///
/// Variables alone cannot tell who did, because one host may run inside another.
pub fn other_sender(payload: &Fields<'_>, env: &Env) -> Option<&'static Host> {
    if payload.has(&["cursor_version", "conversation_id"]) {
        return Some(&cursor::HOST);
    }
    let session = env.var("CLAUDE_CODE_SESSION_ID");
    let is_own_session = session.is_some_and(|id| payload.is("session_id", id));
    if !is_own_session && copilot::vscode::hook::is_sender(payload, env) {
        return Some(&copilot::VSCODE);
    }
    // Claude Code's own payloads always name a transcript, and so far have no time.
    let may_be_copilot = env.var("COPILOT_CLI").is_some() || !payload.has(&["transcript_path"]);
    if may_be_copilot && payload.has(&["timestamp"]) {
        return Some(&copilot::HOST);
    }
    None
}

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    look_for_rewinds(payload, event);
    match event.name.as_str() {
        "SessionStart" => payload::read_session_start(payload, event),
        "SessionEnd" if payload.is("reason", "clear") => event.add_end(EndCause::Clear),
        "SessionEnd" => event.add_end(EndCause::Exit),
        "UserPromptSubmit" => read_prompt(payload, event),
        "PostToolUse" => read_finished_call(payload, event),
        "PostToolUseFailure" => read_failed_call(payload, event),
        "PostToolBatch" => read_refused_calls(payload, event),
        "PreCompact" => payload::read_compact_instructions(payload, event),
        "SubagentStart" => event.add(HookAction::WorkerStarted),
        // The summariser of a compaction stops like a subagent, but has no type.
        "SubagentStop" if payload.text(&["agent_type"]).is_some() => {
            event.add_worker_end(payload::last_message(payload));
        }
        "Stop" => {
            event.add_turn_end(payload::last_message(payload));
            if payload.has(&["session_crons"]) {
                read_schedule(payload, event);
            }
        }
        _ => {}
    }
    event.reply_reaches_model = EVENTS_WITH_REPLY.contains(&event.name.as_str());
}

/// A rewind shows in the transcript once the next prompt is written there. It is looked for a
/// little way back at each turn, and far back before pins are given to the agent again.
fn look_for_rewinds(payload: &Fields<'_>, event: &mut Event) {
    let max_bytes = match event.name.as_str() {
        "UserPromptSubmit" | "Stop" => NEAR_REWIND_BYTES,
        "SessionStart" | "SessionEnd" => FAR_REWIND_BYTES,
        _ => return,
    };
    if let Some(transcript) = payload.text(&["transcript_path"]) {
        event.add(HookAction::MayHaveRewound {
            transcript: transcript.into(),
            max_bytes,
            search: rewinds::find,
        });
    }
}

fn read_failed_call(payload: &Fields<'_>, event: &mut Event) {
    let mut call = payload::call(payload, payload::call_id(payload), Status::Failed);
    if !record_values::is_true(payload, "is_interrupt") {
        call.read_output(|| payload.text(&["error"]));
    }
    event.add_call(call);
}

fn add_succeeded_call(payload: &Fields<'_>, event: &mut Event) {
    let mut call = payload::call(payload, payload::call_id(payload), Status::Succeeded);
    if call.command.is_some() {
        let response = payload.object(&["tool_response"]);
        let is_unfinished =
            response.has(&["backgroundTaskId"]) || record_values::is_true(&response, "interrupted");
        if !is_unfinished {
            call.read_output(|| payload.text(&["tool_response"]).or(streams(&response)));
        }
    }
    event.add_call(call);
}

fn streams(response: &Fields<'_>) -> Option<String> {
    let stdout = response.text(&["stdout"]).unwrap_or_default();
    match response.text(&["stderr"]) {
        Some(stderr) => Some(format!("{stdout}\n{stderr}")),
        None => Some(stdout),
    }
}

fn read_finished_call(payload: &Fields<'_>, event: &mut Event) {
    add_succeeded_call(payload, event);
    payload::read_todos(payload, event);
    match payload.text(&["tool_name"]).as_deref() {
        Some("ExitPlanMode") => {
            if let Some(plan) = plan_in(payload) {
                event.add(HookAction::PlanApproved { plan });
            }
        }
        Some("AskUserQuestion") => {
            let answers = messages::answers(&payload.object(&["tool_response"]));
            payload::add_answers(&answers, event);
        }
        Some("CronCreate" | "ScheduleWakeup") => {
            if let Some(prompt) = payload.object(&["tool_input"]).text(&["prompt"]) {
                event.add(HookAction::PromptScheduled { prompt });
            }
        }
        _ => {}
    }
}

/// The result has the plan as the user approved it, which may be after editing it.
fn plan_in(call: &Fields<'_>) -> Option<String> {
    let approved = call.object(&["tool_response"]).text(&["plan"]);
    approved.or_else(|| call.object(&["tool_input"]).text(&["plan"]))
}

/// A call that was refused shows only in its batch. One that ran and merely looks refused has been
/// journaled already, and is known again by its id.
fn read_refused_calls(payload: &Fields<'_>, event: &mut Event) {
    for call in payload.objects("tool_calls") {
        if call.has(&["tool_use_id"]) && looks_refused(&call) {
            event.add(HookAction::Refused {
                call: payload::call(&call, payload::call_id(&call), Status::Failed),
                feedback: feedback_on(&call, payload),
                plan: plan_in(&call),
            });
        }
    }
}

/// What the user typed when rejecting a call, unless the transcript shows that the call ran.
fn feedback_on(call: &Fields<'_>, payload: &Fields<'_>) -> Option<String> {
    let result = call.text(&["tool_response"])?;
    let feedback = messages::feedback_in(&result)?;
    let id = payload::call_id(call)?;
    let has_run = payload::find_in_transcript(payload, &id, |record| {
        let blocks = record.object(&["message"]).objects("content");
        let result = blocks.iter().find(|block| block.is("tool_use_id", &id))?;
        Some(!record_values::is_true(result, "is_error"))
    });
    (has_run != Some(true)).then(|| feedback.to_owned())
}

fn looks_refused(call: &Fields<'_>) -> bool {
    let Some(result) = call.text(&["tool_response"]) else {
        return false;
    };
    let opening = &result[..result.floor_char_boundary(REFUSAL_BYTES)];
    REFUSALS.iter().any(|words| opening.contains(words))
}

fn read_schedule(payload: &Fields<'_>, event: &mut Event) {
    let prompts = payload
        .objects("session_crons")
        .iter()
        .filter_map(|cron| cron.text(&["prompt"]))
        .collect();
    event.add(HookAction::ScheduleListed { prompts });
}

fn read_prompt(payload: &Fields<'_>, event: &mut Event) {
    let Some(text) = payload.text(&["prompt"]) else {
        return;
    };
    // A prompt that an earlier session scheduled has no mark in the payload, and no hook of this
    // session has seen it announced. The transcript marks it, if its record is written by now.
    let was_scheduled = is_marked_in_transcript(payload, event.id.as_deref(), &text)
        .unwrap_or_else(|| is_saved_task(payload, &text));
    if !was_scheduled {
        event.add(HookAction::Prompt { text });
    }
}

fn is_marked_in_transcript(
    payload: &Fields<'_>,
    prompt_id: Option<&str>,
    prompt: &str,
) -> Option<bool> {
    payload::find_in_transcript(payload, "\"promptId\"", |record| {
        let is_this_prompt = record.text(&["promptId"]).as_deref() == prompt_id
            && record.object(&["message"]).is("content", prompt);
        is_this_prompt.then(|| messages::is_marked_as_machines(record))
    })
}

fn is_saved_task(payload: &Fields<'_>, prompt: &str) -> bool {
    let Some(json) = read_saved_tasks(payload) else {
        return false;
    };
    let Ok(saved) = Fields::parse(&json) else {
        return false;
    };
    let tasks = saved.objects("tasks");
    tasks.iter().any(|task| task.is("prompt", prompt))
}

fn read_saved_tasks(payload: &Fields<'_>) -> Option<String> {
    let cwd = PathBuf::from(payload.text(&["cwd"])?);
    let file = cwd
        .ancestors()
        .map(|dir| dir.join(".claude/scheduled_tasks.json"))
        .find(|file| file.is_file())?;
    text::file::read(&file).ok()?
}
