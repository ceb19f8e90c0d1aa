//! Cursor, from its documentation.

use crate::hosts::common::call::Status;
use crate::hosts::common::event::{Event, Fact, Start, Worker};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload;
use crate::job::SessionId;

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    if event.cwd.as_os_str().is_empty() {
        let roots: Vec<String> = payload.get(&["workspace_roots"]).unwrap_or_default();
        event.cwd = roots.into_iter().next().unwrap_or_default().into();
    }
    if let Some(parent) = payload.text(&["parent_conversation_id"]) {
        event.session = SessionId::new(&parent);
    }
    let kind = payload.text(&["subagent_type"]).unwrap_or_default();
    event.worker = payload.text(&["subagent_id"]).map(|id| Worker {
        id,
        kind: kind.clone(),
    });
    event.id = payload.text(&["tool_use_id", "generation_id"]);
    let (facts, name) = (&mut event.facts, event.name.to_ascii_lowercase());
    let call = |status| {
        Fact::Called(payload::call(
            payload,
            payload.text(&["tool_use_id"]),
            status,
        ))
    };
    match name.as_str() {
        "sessionstart" => facts.push(Fact::Started(Start::Launch)),
        "sessionend" => facts.push(Fact::Ended { by_clear: false }),
        "beforesubmitprompt" | "userpromptsubmit" => facts.extend(payload::prompt(payload)),
        "posttooluse" => facts.push(call(Status::failed_if(
            exit_code(payload).is_some_and(|code| code != 0),
        ))),
        "posttoolusefailure" => facts.push(call(Status::Failed)),
        "precompact" => facts.push(Fact::Compacted),
        "subagentstart" => facts.push(Fact::WorkerStarted),
        "subagentstop" => {
            // The documented payload has no id.
            event.worker.get_or_insert(Worker {
                id: String::new(),
                kind,
            });
            facts.push(Fact::WorkerEnded);
        }
        _ => {}
    }
    event.carries_text =
        ["sessionstart", "beforesubmitprompt", "posttooluse"].contains(&name.as_str());
}

fn exit_code(payload: &Fields<'_>) -> Option<i64> {
    let output = payload
        .text(&["tool_output"])
        .filter(|_| payload.is("tool_name", "Shell"))?;
    Fields::parse(&output).ok()?.get(&["exitCode"])
}
