//! The parts of a hook's payload that several hosts spell alike. Most took them from Claude Code.

use std::path::{Path, PathBuf};

use memchr::memmem;

use super::call::{Call, Status};
use super::event::{BEFORE_TOOL, Event, HookAction, StartCause, Worker};
use super::fields::Fields;
use super::host::Host;
use super::todo;
use super::tool::Arguments;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::store::lines::LinesBack;
use crate::store::snapshot::Snapshot;
use crate::text::{budget, decode, safe};

const TRANSCRIPT_KEYS: &[&str] = &["transcript_path", "transcriptPath"];
const TOOL_KEYS: &[&str] = &["tool_name", "toolName"];
const INPUT_KEYS: &[&str] = &["tool_input", "toolArgs", "input"];

/// What stands before each question and each answer in the pin of a dialogue.
pub const QUESTION_LABEL: &str = "The agent asked: ";
pub const ANSWER_LABEL: &str = "\nThe user answered: ";

/// A question is pinned only to make sense of its answer.
const MAX_QUESTION_BYTES: usize = 500;
/// The record that belongs to an event is near the transcript's end, so the search gives up early.
const MAX_SEARCHED_RECORDS: usize = 500;
const MAX_SEARCHED_BYTES: u64 = 4 << 20;

/// The host that sent a payload to the hook that is registered in `owner`'s settings.
pub fn sender(owner: &'static Host, payload: &Fields<'_>, env: &Env) -> &'static Host {
    match owner.hooks.other_sender {
        Some(find) => find(payload, env).unwrap_or(owner),
        None => owner,
    }
}

/// Reduces a payload to an event, or to `None` if we have no use for it.
///
/// `name_argument` is the event's name from the command line.
pub fn event(
    host: &Host,
    name_argument: Option<&str>,
    payload: &Fields<'_>,
) -> Result<Option<Event>> {
    let mut event = without_actions(name_argument, payload)?;
    if host.hooks.replies_before_tool && event.name.eq_ignore_ascii_case(BEFORE_TOOL) {
        let call = call(payload, call_id(payload), Status::Succeeded);
        event.add(HookAction::AboutToCall { call });
        event.reply_reaches_model = true;
    } else {
        (host.hooks.read)(payload, &mut event);
    }
    // An event in which nothing happened can still carry a wake-up that is pending.
    if event.actions.is_empty() && !event.reply_reaches_model {
        return Ok(None);
    }
    Ok(Some(event))
}

fn without_actions(name_argument: Option<&str>, payload: &Fields<'_>) -> Result<Event> {
    let Some(session) = payload.text(&["conversation_id", "session_id", "sessionId"]) else {
        return Err(Error::invalid("the payload has no session id"));
    };
    let name = payload
        .text(&["hook_event_name", "hookEventName"])
        .or_else(|| name_argument.map(str::to_owned))
        .or_else(|| payload.text(&["type"]))
        .ok_or_else(|| Error::invalid("the payload names no event"))?;
    Ok(Event {
        name,
        session,
        worker: worker(payload),
        cwd: payload.text(&["cwd"]).unwrap_or_default().into(),
        transcript: payload.text(TRANSCRIPT_KEYS).map(PathBuf::from),
        is_in_database: false,
        forked_from: None,
        id: payload.text(&["tool_use_id", "prompt_id", "turn_id"]),
        actions: Vec::new(),
        reply_reaches_model: false,
    })
}

fn worker(payload: &Fields<'_>) -> Option<Worker> {
    let id = payload.text(&["agent_id", "agentId"])?;
    let kind = payload.text(&["agent_type", "agentType"]);
    Some(Worker {
        id,
        kind: kind.unwrap_or_default(),
    })
}

pub fn call_id(payload: &Fields<'_>) -> Option<String> {
    payload.text(&["tool_use_id"])
}

pub fn call(payload: &Fields<'_>, id: Option<String>, status: Status) -> Call {
    let tool = payload.text(TOOL_KEYS);
    let tool = tool.as_deref().unwrap_or("tool");
    Arguments::in_field(tool, payload, INPUT_KEYS, |arguments, input| {
        Call::new(id, tool.to_owned(), arguments, input, status)
    })
}

/// Reads what a call that has succeeded did to the agent's todos.
pub fn read_todos(payload: &Fields<'_>, event: &mut Event) {
    let tool = payload.text(TOOL_KEYS).unwrap_or_default();
    if !todo::TOOLS.contains(&tool.as_str()) {
        return;
    }
    let response = payload.object(&["tool_response"]);
    let changes = Arguments::in_field(&tool, payload, INPUT_KEYS, |_, input| {
        todo::changes(&tool, input, &response)
    });
    if !changes.is_empty() {
        event.add(HookAction::TodosChanged { changes });
    }
}

pub fn last_message(payload: &Fields<'_>) -> Option<String> {
    payload.text(&["last_assistant_message"])
}

/// Reads a start whose `source` says whether it follows a compaction or a clear.
pub fn read_session_start(payload: &Fields<'_>, event: &mut Event) {
    match payload.text(&["source"]).as_deref() {
        Some("compact") => event.add(HookAction::Compacted),
        Some("clear") => event.add_start(StartCause::Clear),
        Some("fork") => event.add_start(StartCause::Fork),
        _ => event.add_start(StartCause::Launch),
    }
}

pub fn read_prompt(payload: &Fields<'_>, event: &mut Event) {
    if let Some(text) = payload.text(&["prompt"]) {
        event.add(HookAction::Prompt { text });
    }
}

pub fn read_compact_instructions(payload: &Fields<'_>, event: &mut Event) {
    if let Some(text) = payload.text(&["custom_instructions", "customInstructions"])
        && !text.trim().is_empty()
    {
        event.add(HookAction::UserInput { text });
    }
}

/// What the user answered to one of the agent's questions.
pub struct Answer {
    pub question: String,
    pub text: String,
}

/// Adds the answers as one input of the user's, each after its question.
pub fn add_answers(answers: &[Answer], event: &mut Event) {
    let mut paragraphs = Vec::new();
    for answer in answers {
        if answer.text.trim().is_empty() {
            continue;
        }
        // The model wrote the question. On one marked line it cannot pass for the user's words.
        let question = budget::cut(&answer.question, MAX_QUESTION_BYTES);
        paragraphs.push(format!(
            "{QUESTION_LABEL}{}{ANSWER_LABEL}{}",
            safe::one_line(&question),
            answer.text
        ));
    }
    if !paragraphs.is_empty() {
        let text = paragraphs.join("\n\n");
        event.add(HookAction::UserInput { text });
    }
}

/// The first answer that `read` gives about the last records of the payload's transcript.
///
/// The newest record comes first, and only those that hold `keyword` are parsed.
pub fn find_in_transcript<T>(
    payload: &Fields<'_>,
    keyword: &str,
    read: impl Fn(&Fields<'_>) -> Option<T>,
) -> Option<T> {
    let path = payload.text(&["transcript_path"])?;
    let file = Snapshot::unlocked(Path::new(&path)).ok()??;
    let mut lines = LinesBack::new(&file, file.len().saturating_sub(MAX_SEARCHED_BYTES));
    for _ in 0..MAX_SEARCHED_RECORDS {
        let line = lines.next().ok()??;
        if let Some(bytes) = line.text()
            && memmem::find(bytes, keyword.as_bytes()).is_some()
            && let Ok(record) = Fields::parse(&decode::lossy(bytes))
            && let Some(answer) = read(&record)
        {
            return Some(answer);
        }
    }
    None
}
