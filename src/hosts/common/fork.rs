//! What the transcript of a forked session shows about the session that it came from.

use std::path::Path;

use memchr::memmem;

use super::fields::Fields;
use crate::store::lines::Lines;
use crate::store::snapshot::Snapshot;
use crate::text::{decode, json};

/// The copied records come first, and so many of them are enough to know the parent by.
const MAX_READ_RECORDS: usize = 200;
/// Of another session's transcript, the end is what a fork was copied from.
const MAX_COMPARED_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub struct Ancestry {
    /// The parent's id, if a record names it.
    pub parent: Option<String>,
    /// The ids of the records, which a copy keeps. The newest comes last.
    record_ids: Vec<String>,
    records: String,
}

impl Ancestry {
    /// Returns `None` while the host has written no message to the transcript.
    pub fn read(transcript: &Path, own_id: &str) -> Option<Self> {
        let file = Snapshot::unlocked(transcript).ok()??;
        let mut ancestry = Self::default();
        let mut has_message = false;
        let mut lines = Lines::from_offset(&file, 0);
        for _ in 0..MAX_READ_RECORDS {
            let Some((_, line)) = lines.next().ok()? else {
                break;
            };
            let text = decode::lossy(line.text().unwrap_or_default());
            let Ok(record) = Fields::parse(&text) else {
                continue;
            };
            if let Some(parent) = parent_in(&record).filter(|id| id != own_id) {
                ancestry.parent = Some(parent);
                return Some(ancestry);
            }
            ancestry.record_ids.extend(record.text(&["uuid"]));
            ancestry.records += &text;
            has_message |= record.has(&["message", "payload"]);
        }
        has_message.then_some(ancestry)
    }

    /// How far into the fork another transcript has the same records. It is 0 if it has none.
    pub fn records_shared_with(&self, transcript: &Path) -> usize {
        let Ok(Some(file)) = Snapshot::unlocked(transcript) else {
            return 0;
        };
        let start = file.len().saturating_sub(MAX_COMPARED_BYTES);
        let bytes = file.bytes(start..file.len()).unwrap_or_default();
        // Two sessions share a first part and then go their own ways.
        self.record_ids
            .partition_point(|id| memmem::find(&bytes, id.as_bytes()).is_some())
    }

    pub fn has_prompt(&self, prompt: &str) -> bool {
        self.records.contains(&json::to_string(&prompt))
    }
}

fn parent_in(record: &Fields<'_>) -> Option<String> {
    let of_codex = record.object(&["payload"]).text(&["forked_from_id"]);
    let of_claude = record.object(&["forkedFrom"]).text(&["sessionId"]);
    of_codex
        .or(of_claude)
        .or_else(|| record.text(&["sessionId"]))
}
