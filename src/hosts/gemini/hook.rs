//! Gemini CLI.

use std::path::Path;

use memchr::memmem;

use crate::error::Result;
use crate::hosts::common::call::Status;
use crate::hosts::common::event::{Event, Fact, Start};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload;
use crate::store::lines::Lines;
use crate::store::snapshot::Snapshot;

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    event.id = payload.text(&["timestamp"]);
    let (facts, response) = (&mut event.facts, payload.object(&["tool_response"]));
    let transcript = payload
        .text(&["transcript_path"])
        .map(|path| Fact::MayHaveCompacted(path.into()));
    match event.name.as_str() {
        "SessionStart" => {
            let is_clear = payload.is("source", "clear");
            facts.extend(transcript.into_iter().chain([Fact::Started(if is_clear {
                Start::Clear
            } else {
                Start::Launch
            })]));
            event.carries_text = !is_clear;
        }
        "SessionEnd" => facts.push(Fact::Ended {
            by_clear: payload.is("reason", "clear"),
        }),
        "BeforeAgent" => {
            facts.extend(payload::prompt(payload).into_iter().chain(transcript));
            event.carries_text = true;
        }
        "AfterTool" => {
            let is_error = response.has(&["error"]);
            let status = Status::failed_if(is_error || exited_badly(payload, &response));
            facts.push(Fact::Called(payload::call(
                payload,
                event.id.clone(),
                status,
            )));
            facts.extend(answers(payload, &response).into_iter().chain(transcript));
            event.carries_text = !is_error;
        }
        "PreCompress" if payload.is("trigger", "manual") => facts.push(Fact::Compacted),
        _ => {}
    }
}

fn exited_badly(payload: &Fields<'_>, response: &Fields<'_>) -> bool {
    payload.is("tool_name", "run_shell_command")
        && response
            .text(&["llmContent"])
            .is_some_and(|text| crate::hosts::common::shell::states_failure(&text))
}

fn answers(payload: &Fields<'_>, response: &Fields<'_>) -> Option<Fact> {
    let content = payload
        .is("tool_name", "ask_user")
        .then(|| response.text(&["llmContent"]))??;
    let answers = Fields::parse(&content).ok()?.object(&["answers"]);
    let questions = payload.object(&["tool_input"]).objects("questions");
    let pair = |(n, question): (usize, &Fields<'_>)| {
        Some((
            question.text(&["question"])?,
            answers.text(&[&n.to_string()])?,
        ))
    };
    payload::answers(questions.iter().enumerate().filter_map(pair))
}

/// Whether the transcript has a summary past `searched`, which is moved to the end of its whole lines.
///
/// A summary is a user message with a `<state_snapshot>`. A tool's output cannot pose as one: its quotes are escaped.
pub fn compacted_since(transcript: &Path, searched: &mut u64) -> Result<bool> {
    const MAX_BYTES: u64 = 16 << 20;
    let Some(file) = Snapshot::unlocked(transcript)? else {
        return Ok(false);
    };
    let start = if *searched > file.len() { 0 } else { *searched };
    let (mut lines, mut found) = (
        Lines::from_offset(&file, start.max(file.len().saturating_sub(MAX_BYTES))),
        false,
    );
    while let Some((_, line)) = lines.next()?.filter(|(_, line)| !line.ending().is_empty()) {
        let holds = |words: &str| {
            line.text()
                .is_some_and(|text| memmem::find(text, words.as_bytes()).is_some())
        };
        found |= holds("<state_snapshot>") && holds(r#""type":"user","content":[{"text":"#);
        *searched = line.span.end;
    }
    Ok(found)
}
