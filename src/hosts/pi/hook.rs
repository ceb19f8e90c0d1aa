//! pi, whose events our extension passes on with `session_id` and `cwd` added.

use crate::hosts::common::call::Status;
use crate::hosts::common::event::{Event, Fact, Start};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload;

pub fn read(payload: &Fields<'_>, event: &mut Event) {
    let name = payload
        .text(&["type"])
        .unwrap_or_else(|| event.name.clone());
    let facts = &mut event.facts;
    match name.as_str() {
        "session_start" if payload.is("reason", "reload") => return,
        "session_start" if payload.is("reason", "new") => facts.push(Fact::Started(Start::Clear)),
        "session_start" => facts.push(Fact::Started(Start::Launch)),
        "session_shutdown" => facts.push(Fact::Ended {
            by_clear: payload.is("reason", "new"),
        }),
        "input" if !payload.is("source", "extension") => {
            facts.extend(payload.text(&["text"]).map(Fact::Prompt))
        }
        "tool_result" => {
            let status = Status::failed_if(payload.get(&["isError"]).unwrap_or(false));
            facts.push(Fact::Called(payload::call(
                payload,
                payload.text(&["toolCallId"]),
                status,
            )));
        }
        "session_before_compact" => facts.extend(payload::compact_instructions(payload)),
        "session_compact" => facts.push(Fact::Compacted),
        _ => {}
    }
    event.carries_text =
        ["session_start", "session_compact", "tool_result"].contains(&name.as_str());
}
