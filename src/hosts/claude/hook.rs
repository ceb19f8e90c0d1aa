//! Claude Code.

use crate::hosts::common::call::Status;
use crate::hosts::common::event::{Event, Fact, Start};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload;

/// What the result of a call that never ran begins with, or holds.
const REFUSALS: &[&str] = &[
    "<tool_use_error>",
    "needs approval",
    "requires approval",
    "doesn't want to",
    "denied",
    "haven't granted",
    "blocked",
];

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    let (facts, id) = (&mut event.facts, event.id.clone());
    let call_id = || payload.text(&["tool_use_id"]);
    match event.name.as_str() {
        "SessionStart" => facts.push(session_start(payload)),
        "SessionEnd" => facts.push(Fact::Ended {
            by_clear: payload.is("reason", "clear"),
        }),
        "UserPromptSubmit" if is_from_the_system(payload, id) => {}
        "UserPromptSubmit" => facts.extend(payload::prompt(payload)),
        "PostToolUse" => {
            facts.push(Fact::Called(payload::call(
                payload,
                call_id(),
                Status::Succeeded,
            )));
            facts.extend(match payload.text(&["tool_name"]).as_deref() {
                Some("AskUserQuestion") => answers(&payload.object(&["tool_response"])),
                Some("CronCreate" | "ScheduleWakeup") => payload
                    .object(&["tool_input"])
                    .text(&["prompt"])
                    .map(Fact::Scheduled),
                _ => None,
            });
        }
        "PostToolUseFailure" => facts.push(Fact::Called(payload::call(
            payload,
            call_id(),
            Status::Failed,
        ))),
        // A rejected call shows only here. Those that ran have been recorded already, and are known by their ids.
        "PostToolBatch" => facts.extend(
            payload
                .objects("tool_calls")
                .iter()
                .filter(|call| looks_refused(call))
                .map(|call| {
                    Fact::Called(payload::call(
                        call,
                        call.text(&["tool_use_id"]),
                        Status::Failed,
                    ))
                }),
        ),
        "PreCompact" => facts.extend(payload::compact_instructions(payload)),
        "SubagentStart" => facts.push(Fact::WorkerStarted),
        // The summariser of a compaction stops like a subagent, but has no type.
        "SubagentStop" => facts.extend(payload.text(&["agent_type"]).map(|_| Fact::WorkerEnded)),
        "Stop" if payload.has(&["session_crons"]) => {
            let crons = payload.objects("session_crons");
            facts.push(Fact::StillScheduled(
                crons
                    .iter()
                    .filter_map(|cron| cron.text(&["prompt"]))
                    .collect(),
            ));
        }
        _ => {}
    }
    event.carries_text = [
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "SubagentStart",
    ]
    .contains(&event.name.as_str());
}

pub fn session_start(payload: &Fields<'_>) -> Fact {
    match payload.text(&["source"]).as_deref() {
        Some("compact") => Fact::Compacted,
        Some("clear") => Fact::Started(Start::Clear),
        _ => Fact::Started(Start::Launch),
    }
}

fn looks_refused(call: &Fields<'_>) -> bool {
    let opens_with_refusal = |result: String| {
        REFUSALS
            .iter()
            .any(|words| result[..result.floor_char_boundary(1000)].contains(words))
    };
    call.has(&["tool_use_id"])
        && call
            .text(&["tool_response"])
            .is_some_and(opens_with_refusal)
}

fn answers(response: &Fields<'_>) -> Option<Fact> {
    let (answers, annotations) = (
        response.object(&["answers"]),
        response.object(&["annotations"]),
    );
    payload::answers(answers.names().map(|question| {
        let chosen = answers
            .text(&[question])
            .or_else(|| Some(answers.get::<Vec<String>>(&[question])?.join(", ")));
        let parts: Vec<String> = chosen
            .into_iter()
            .chain(annotations.object(&[question]).text(&["notes"]))
            .collect();
        (question.to_owned(), parts.join("\n"))
    }))
}

/// A prompt that an earlier session scheduled has no mark in the payload, and no hook here has seen it announced.
fn is_from_the_system(payload: &Fields<'_>, prompt_id: Option<String>) -> bool {
    let Some(prompt) = payload.text(&["prompt"]) else {
        return false;
    };
    let in_transcript = payload::in_transcript(payload, "promptSource", |record| {
        let is_this = record.text(&["promptId"]) == prompt_id
            && record.object(&["message"]).is("content", &prompt);
        is_this.then(|| record.is("promptSource", "system"))
    });
    in_transcript.unwrap_or_else(|| is_a_saved_task(payload, &prompt).unwrap_or(false))
}

fn is_a_saved_task(payload: &Fields<'_>, prompt: &str) -> Option<bool> {
    let cwd = std::path::PathBuf::from(payload.text(&["cwd"])?);
    let file = cwd
        .ancestors()
        .map(|dir| dir.join(".claude/scheduled_tasks.json"))
        .find(|file| file.is_file())?;
    let json = std::fs::read_to_string(file).ok()?;
    Some(
        Fields::parse(&json)
            .ok()?
            .objects("tasks")
            .iter()
            .any(|task| task.is("prompt", prompt)),
    )
}
