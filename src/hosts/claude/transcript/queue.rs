//! Prompts that are typed while the agent works.
//!
//! The host queues each. One that waits for the turn's end then gets a record like any other. One
//! that is handed to the agent in the middle of its turn is only removed from the queue, and just
//! some versions record it as an attachment too.

use std::mem;

use crate::hosts::common::fields::Fields;
use crate::hosts::common::{prompt, record_values};

/// Nobody types more while one turn runs, and each record is compared with all of them.
const MAX_WAITING: usize = 50;

pub struct QueuedPrompt {
    pub text: String,
    /// The time of its queueing as the host wrote it, which is the same in a copy.
    pub stamp: Option<String>,
}

#[derive(Default)]
pub struct Queue {
    waiting: Vec<QueuedPrompt>,
    /// Those that were handed to the agent, and may yet get records of their own.
    handed_over: Vec<QueuedPrompt>,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.handed_over.is_empty()
    }

    pub fn read_operation(&mut self, record: &Fields<'_>) {
        let text = record_values::text(record, "content");
        match record.text(&["operation"]).as_deref() {
            Some("enqueue") if is_typed(&text) && self.waiting.len() < MAX_WAITING => {
                let stamp = record.text(&["timestamp"]);
                self.waiting.push(QueuedPrompt { text, stamp });
            }
            Some("remove") => {
                let removed = self.remove(&text);
                // Older versions give no reason. Any other says that the prompt was taken back.
                if record
                    .text(&["reason"])
                    .is_none_or(|reason| reason == "absorbed_mid_turn")
                {
                    self.handed_over.extend(removed);
                }
            }
            // The user has taken them back into the editor.
            Some("popAll") => self.waiting.clear(),
            _ => {}
        }
    }

    /// Older versions do not say what they remove. They hand over all that waits at once.
    fn remove(&mut self, text: &str) -> Vec<QueuedPrompt> {
        if text.is_empty() {
            return mem::take(&mut self.waiting);
        }
        let index = self.waiting.iter().position(|queued| queued.text == text);
        Vec::from_iter(index.map(|index| self.waiting.remove(index)))
    }

    /// Drops the prompts that a record with this text stands for.
    pub fn drop_recorded(&mut self, text: &str) {
        for prompts in [&mut self.waiting, &mut self.handed_over] {
            // The record may have joined several, or wrapped one in tags.
            prompts.retain(|queued| !has_whole(text, queued.text.trim()));
        }
    }

    /// The prompts that the agent has been given and that have no record of their own.
    pub fn take_handed_over(&mut self) -> Vec<QueuedPrompt> {
        mem::take(&mut self.handed_over)
    }
}

/// Whether `part` fills lines or an element of `text`.
fn has_whole(text: &str, part: &str) -> bool {
    text.match_indices(part).any(|(start, _)| {
        let before = text[..start].trim_end_matches(' ');
        let after = text[start + part.len()..].trim_start_matches(' ');
        (before.is_empty() || before.ends_with(['\n', '>']))
            && (after.is_empty() || after.starts_with(['\n', '\r', '<']))
    })
}

/// The queue also has notices of background tasks, and slash commands, which wait for the turn to
/// end.
fn is_typed(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let is_command = first_word.rfind('/') == Some(0);
    !is_command && !text.starts_with(r#"{"task_id""#) && prompt::typed(text).is_some()
}
