//! Codex.

use crate::hosts::common::call::Status;
use crate::hosts::common::event::{Event, Fact};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload;

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    let facts = &mut event.facts;
    match event.name.as_str() {
        "SessionStart" => facts.push(crate::hosts::claude::hook::session_start(payload)),
        "SessionEnd" => facts.push(Fact::Ended { by_clear: false }),
        "UserPromptSubmit" => facts.extend(payload::prompt(payload)),
        "PostToolUse" => {
            let status = Status::failed_if(has_failed(payload).unwrap_or(false));
            facts.push(Fact::Called(payload::call(
                payload,
                payload.text(&["tool_use_id"]),
                status,
            )));
            facts.extend(
                payload
                    .is("tool_name", "request_user_input")
                    .then(|| answers(payload))
                    .flatten(),
            );
        }
        // No SessionStart follows in a subagent.
        "PostCompact" => facts.push(Fact::Compacted),
        "SubagentStart" => facts.push(Fact::WorkerStarted),
        "SubagentStop" => facts.push(Fact::WorkerEnded),
        _ => {}
    }
    event.carries_text = [
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "SubagentStart",
    ]
    .contains(&event.name.as_str());
}

fn has_failed(payload: &Fields<'_>) -> Option<bool> {
    match payload.text(&["tool_name"])?.as_str() {
        // The exit code is nowhere in the payload, but the transcript has it by now.
        "Bash" => {
            let id = payload.text(&["tool_use_id"])?;
            payload::in_transcript(payload, &id, |record| {
                let item = Some(record.object(&["payload"]).object(&["item"]))
                    .filter(|item| item.is("id", &id))?;
                Some(item.get::<i64>(&["exit_code"])? != 0)
            })
        }
        "apply_patch" => Some(
            !payload
                .text(&["tool_response"])?
                .strip_prefix("Exit code: ")?
                .starts_with('0'),
        ),
        _ => payload.object(&["tool_response"]).get(&["isError"]),
    }
}

fn answers(payload: &Fields<'_>) -> Option<Fact> {
    let response = payload.text(&["tool_response"])?;
    let answers = Fields::parse(&response).ok()?.object(&["answers"]);
    payload::answers(
        payload
            .object(&["tool_input"])
            .objects("questions")
            .iter()
            .filter_map(|question| {
                let given: Vec<String> = answers
                    .object(&[&question.text(&["id"])?])
                    .get(&["answers"])?;
                // The host hides such an answer while it is typed.
                let is_secret = question.get(&["isSecret"]).unwrap_or(false);
                (!is_secret).then_some((question.text(&["question"])?, given.join("\n")))
            }),
    )
}
