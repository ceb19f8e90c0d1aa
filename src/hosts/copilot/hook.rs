//! Copilot CLI, through its own settings or through Claude Code's, where it spells everything differently.

use chrono::DateTime;

use crate::hosts::common::call::Status;
use crate::hosts::common::event::{Event, Fact, Start};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload;
use crate::job::SessionId;

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    if let Some(parent) = payload.text(&["parentAgentId", "parent_agent_id"]) {
        event.session = SessionId::new(&parent);
    }
    // Nothing has an id, but both deliveries of an event have its time.
    let iso = || {
        Some(
            DateTime::parse_from_rfc3339(&payload.text(&["timestamp"])?)
                .ok()?
                .timestamp_millis(),
        )
    };
    event.id = payload
        .get::<i64>(&["timestamp"])
        .or_else(iso)
        .map(|millis| millis.to_string());
    let (facts, name) = (&mut event.facts, event.name.to_ascii_lowercase());
    let result = payload.object(&["toolResult", "tool_result"]);
    let output = result
        .text(&["textResultForLlm", "text_result_for_llm"])
        .unwrap_or_default();
    match name.as_str() {
        "sessionstart" if payload.is("source", "new") => facts.push(Fact::Started(Start::Clear)),
        "sessionstart" => facts.push(Fact::Started(Start::Launch)),
        "sessionend" => facts.push(Fact::Ended { by_clear: false }),
        "userpromptsubmitted" | "userpromptsubmit" => facts.extend(payload::prompt(payload)),
        "posttooluse" => {
            let is_failure = result
                .text(&["resultType", "result_type"])
                .is_some_and(|kind| kind != "success");
            let status = Status::failed_if(is_failure || exited_badly(payload, &output));
            facts.push(Fact::Called(payload::call(
                payload,
                event.id.clone(),
                status,
            )));
            facts.extend(answer(payload, &output));
        }
        "posttoolusefailure" => facts.push(Fact::Called(payload::call(
            payload,
            event.id.clone(),
            Status::Failed,
        ))),
        // Nothing fires after the compaction.
        "precompact" => facts.extend(
            payload::compact_instructions(payload)
                .into_iter()
                .chain([Fact::Compacted]),
        ),
        "subagentstart" => facts.push(Fact::WorkerStarted),
        "subagentstop" => facts.push(Fact::WorkerEnded),
        _ => return,
    }
    event.carries_text = !["sessionend", "precompact", "subagentstop"].contains(&name.as_str());
}

/// The host ends a shell's output with `<shellId: 1 completed with exit code 3>`.
fn exited_badly(payload: &Fields<'_>, output: &str) -> bool {
    let code = output
        .trim_end()
        .strip_suffix('>')
        .and_then(|rest| rest.rsplit_once(" exit code "));
    let is_shell = payload
        .object(&["toolArgs", "tool_input"])
        .has(&["command"])
        || payload.is("toolName", "bash");
    is_shell && code.is_some_and(|(_, code)| code.parse::<i64>().is_ok_and(|code| code != 0))
}

fn answer(payload: &Fields<'_>, output: &str) -> Option<Fact> {
    payload
        .text(&["toolName", "tool_name"])
        .filter(|tool| tool == "ask_user" || tool == "AskUserQuestion")?;
    let question = payload
        .object(&["toolArgs", "tool_input"])
        .text(&["message", "question"])
        .unwrap_or_default();
    let answer = ["User responded:", "User selected:"]
        .iter()
        .find_map(|opening| output.strip_prefix(opening))?;
    payload::answers([(question, answer.trim_start().to_owned())])
}
