//! Reading the events that our plugin sends.
//!
//! Most have the name of OpenCode's own handler or event. The plugin works out the others.

use super::part::{self, ToolPart};
use crate::hosts::common::call::{Call, Status};
use crate::hosts::common::event::{EndCause, Event, HookAction, StartCause};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::tool::Arguments;
use crate::hosts::common::{payload, record_values, todo};

const EVENTS_WITH_REPLY: &[&str] = &[
    "session.started",
    "subagent.started",
    "chat.message",
    "tool.execute.after",
    "session.compacted",
];

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    event.is_in_database = true;
    let last_message = payload::last_message(payload);
    match event.name.as_str() {
        "session.started" => read_start(payload, event),
        "session.ended" => event.add_end(EndCause::Exit),
        "subagent.started" => event.add(HookAction::WorkerStarted),
        "chat.message" => read_prompt(payload, event),
        "tool.execute.before" => {
            let call = call_of(&ToolPart::of(payload));
            event.add(HookAction::AboutToCall { call });
        }
        "tool.execute.after" => read_result(&ToolPart::of(payload), event),
        "tool.failed" => read_failure(&ToolPart::of(payload), event),
        "session.compacted" => {
            // The wake-up has no transcript in which to find the words of a turn under way.
            if last_message.is_some() {
                event.add_turn_end(last_message);
            }
            event.add(HookAction::Compacted);
        }
        "session.idle" if event.worker.is_some() => event.add_worker_end(last_message),
        "session.idle" => event.add_turn_end(last_message),
        _ => {}
    }
    event.reply_reaches_model = EVENTS_WITH_REPLY.contains(&event.name.as_str());
}

fn read_start(payload: &Fields<'_>, event: &mut Event) {
    event.forked_from = payload.text(&["forked_from"]);
    if event.forked_from.is_some() {
        event.add_start(StartCause::Fork);
    } else if record_values::is_true(payload, "is_new") {
        // `/new` has no event, so any session that this process made may follow another.
        event.add_start(StartCause::Clear);
    } else {
        event.add_start(StartCause::Launch);
    }
}

fn read_prompt(payload: &Fields<'_>, event: &mut Event) {
    if let Some(text) = payload.text(&["command"]) {
        event.add(HookAction::Prompt { text });
        return;
    }
    let parts = payload.objects("parts");
    let texts: Vec<String> = parts.iter().filter_map(part::typed_text).collect();
    let mut text = texts.join("\n");
    if record_values::is_true(payload, "is_from_run") {
        text = part::unquoted(text);
    }
    event.add(HookAction::Prompt { text });
}

fn call_of(part: &ToolPart<'_>) -> Call {
    let status = Status::failed_if(part.has_failed());
    Arguments::in_field(&part.tool, &part.state, &["input"], |arguments, input| {
        Call::new(part.id.clone(), part.tool.clone(), arguments, input, status)
    })
}

fn read_result(part: &ToolPart<'_>, event: &mut Event) {
    let mut call = call_of(part);
    if part.has_exit_code() {
        call.read_output(|| Some(part.output()));
    }
    event.add_call(call);

    let input = part.state.object(&["input"]);
    let changes = todo::changes(&part.tool, &input, &Fields::default());
    if !changes.is_empty() {
        event.add(HookAction::TodosChanged { changes });
    }
    payload::add_answers(&part.answers(), event);
}

fn read_failure(part: &ToolPart<'_>, event: &mut Event) {
    event.add(HookAction::Refused {
        call: call_of(part),
        feedback: part.feedback(),
        plan: None,
    });
}
