//! Finding the prompts that the user has rewound, of which no hook is told.
//!
//! A prompt that follows the same record as an earlier one takes the place of that one and of all
//! that came after it.

use std::path::Path;

use super::messages;
use crate::error::Result;
use crate::hosts::common::event::RewoundPrompt;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::{record_values, records};
use crate::store::lines::Lines;
use crate::store::snapshot::Snapshot;

struct PromptRecord {
    uuid: String,
    /// It is `None` for a prompt that came in the middle of a turn, to which nobody can rewind.
    parent: Option<String>,
    text: String,
}

/// The rewound prompts in the last `max_bytes` of a transcript, unless they were typed again.
pub fn find(transcript: &Path, max_bytes: u64) -> Result<Vec<RewoundPrompt>> {
    let Some(file) = Snapshot::unlocked(transcript)? else {
        return Ok(Vec::new());
    };
    let mut live: Vec<PromptRecord> = Vec::new();
    let mut rewound = Vec::new();
    let mut lines = Lines::from_offset(&file, file.len().saturating_sub(max_bytes));
    while let Some((_, line)) = lines.next()? {
        let Some(prompt) = line.text().and_then(parse_prompt) else {
            continue;
        };
        // The host may write a record a second time.
        if live
            .iter()
            .chain(&rewound)
            .any(|known| known.uuid == prompt.uuid)
        {
            continue;
        }
        if prompt.parent.is_some()
            && let Some(first) = live
                .iter()
                .position(|earlier| earlier.parent == prompt.parent)
        {
            rewound.extend(live.drain(first..));
        }
        live.push(prompt);
    }
    rewound.retain(|gone| !live.iter().any(|kept| kept.text == gone.text));
    let prompts = rewound.into_iter().map(|prompt| RewoundPrompt {
        id: prompt.uuid,
        text: prompt.text,
    });
    Ok(prompts.collect())
}

fn parse_prompt(line: &[u8]) -> Option<PromptRecord> {
    let is_attachment = records::contains(line, r#""queued_command""#);
    let is_message =
        records::contains(line, r#""user""#) && !records::contains(line, r#""tool_result""#);
    if !is_attachment && !is_message {
        return None;
    }
    let mut prompt = None;
    records::parse(line, |record| prompt = prompt_of(record));
    prompt
}

fn prompt_of(record: &Fields<'_>) -> Option<PromptRecord> {
    if messages::is_from_subagent(record) || messages::is_marked_as_machines(record) {
        return None;
    }
    let mut prompt = PromptRecord {
        uuid: record.text(&["uuid"])?,
        parent: None,
        text: record_values::typed_text(&record.object(&["attachment"]), "prompt"),
    };
    if record.is("type", "user") {
        prompt.parent = record.text(&["parentUuid"]);
        prompt.text = messages::typed_text(&record.object(&["message"]), "content");
    }
    (!prompt.text.is_empty()).then_some(prompt)
}
