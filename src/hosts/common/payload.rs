//! Each host's payloads, reduced to an [`Event`].

use std::path::Path;

use super::call::{Call, Status};
use super::event::{Event, Fact, Worker};
use super::fields::Fields;
use super::tool::Arguments;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hosts::{Host, HostId};
use crate::job::SessionId;
use crate::store::lines::LinesBack;
use crate::store::snapshot::Snapshot;
use crate::text::{budget, decode, safe};

/// Returns `None` for an event that we have no use for. `named` is the event's name from the command line.
pub fn event(
    host: &Host,
    named: Option<&str>,
    payload: &Fields<'_>,
    env: &Env,
) -> Result<Option<Event>> {
    let host = sender(host.id, payload, env).host();
    let name = payload
        .text(&["hook_event_name", "hookEventName"])
        .or(named.map(str::to_owned));
    let session = payload.text(&["conversation_id", "session_id", "sessionId"]);
    let session = session.ok_or_else(|| Error::new("the payload has no session id"))?;
    let kind = payload
        .text(&["agent_type", "agentType"])
        .unwrap_or_default();
    let mut event = Event {
        host,
        name: name
            .or_else(|| payload.text(&["type"]))
            .ok_or_else(|| Error::new("the payload names no event"))?,
        session: SessionId::new(&session),
        worker: payload
            .text(&["agent_id", "agentId"])
            .map(|id| Worker { id, kind }),
        cwd: payload.text(&["cwd"]).unwrap_or_default().into(),
        id: payload.text(&["tool_use_id", "prompt_id", "turn_id"]),
        facts: Vec::new(),
        carries_text: false,
    };
    match host.id {
        // All hosts that have this event spell it alike, but Cursor lets no text through there.
        _ if event.name.eq_ignore_ascii_case("PreToolUse") && host.id != HostId::Cursor => {
            event.facts.push(Fact::AboutToCall(call(
                payload,
                payload.text(&["tool_use_id"]),
                Status::Succeeded,
            )));
            event.carries_text = true;
        }
        HostId::Claude => crate::hosts::claude::hook::read(payload, &mut event),
        HostId::Codex => crate::hosts::codex::hook::read(payload, &mut event),
        HostId::Copilot => crate::hosts::copilot::hook::read(payload, &mut event),
        HostId::Cursor => crate::hosts::cursor::hook::read(payload, &mut event),
        HostId::Gemini => crate::hosts::gemini::hook::read(payload, &mut event),
        HostId::Pi => crate::hosts::pi::hook::read(payload, &mut event),
    }
    Ok((!event.facts.is_empty() || event.carries_text).then_some(event))
}

/// Copilot and Cursor run Claude Code's hooks too. Variables alone cannot tell: one host may run inside another.
fn sender(named: HostId, payload: &Fields<'_>, env: &Env) -> HostId {
    let is_copilot = || env.var("COPILOT_CLI").is_some() || !payload.has(&["transcript_path"]);
    match named {
        HostId::Claude if payload.has(&["cursor_version", "conversation_id"]) => HostId::Cursor,
        HostId::Claude if payload.has(&["timestamp"]) && is_copilot() => HostId::Copilot,
        _ => named,
    }
}

/// The call in the fields that most hosts took from Claude Code.
pub fn call(payload: &Fields<'_>, id: Option<String>, status: Status) -> Call {
    let tool = payload
        .text(&["tool_name", "toolName"])
        .unwrap_or_else(|| "tool".to_owned());
    Arguments::in_field(
        &tool.clone(),
        payload,
        &["tool_input", "toolArgs", "input"],
        |arguments, input| Call::new(id, tool, arguments, input, status),
    )
}

pub fn prompt(payload: &Fields<'_>) -> Option<Fact> {
    payload.text(&["prompt"]).map(Fact::Prompt)
}

pub fn compact_instructions(payload: &Fields<'_>) -> Option<Fact> {
    payload
        .text(&["custom_instructions", "customInstructions"])
        .filter(|text| !text.trim().is_empty())
        .map(Fact::Told)
}

/// The user's answers, each after its question. The model wrote that, so it is kept to one marked line.
pub fn answers(pairs: impl IntoIterator<Item = (String, String)>) -> Option<Fact> {
    let pair = |(question, answer): (String, String)| {
        format!(
            "The agent asked: {}\nThe user answered: {answer}",
            safe::one_line(&budget::cut(&question, 500))
        )
    };
    let pairs: Vec<String> = pairs
        .into_iter()
        .filter(|(_, answer)| !answer.trim().is_empty())
        .map(pair)
        .collect();
    (!pairs.is_empty()).then(|| Fact::Told(pairs.join("\n\n")))
}

/// Asks `read` about the last records of the payload's transcript that hold `keyword`, the newest first.
pub fn in_transcript<T>(
    payload: &Fields<'_>,
    keyword: &str,
    read: impl Fn(&Fields<'_>) -> Option<T>,
) -> Option<T> {
    const RECORDS: usize = 500;
    const BYTES: u64 = 4 << 20;
    let file = Snapshot::unlocked(Path::new(&payload.text(&["transcript_path"])?)).ok()??;
    let mut back = LinesBack::new(&file, file.len().saturating_sub(BYTES));
    for _ in 0..RECORDS {
        let line = back.next().ok()??;
        let record = line
            .text()
            .filter(|text| memchr::memmem::find(text, keyword.as_bytes()).is_some());
        if let Some(found) =
            record.and_then(|text| read(&Fields::parse(&decode::lossy(text)).ok()?))
        {
            return Some(found);
        }
    }
    None
}
