//! Finding Gemini CLI's automatic compactions, which no event announces, in its transcript.

use std::path::Path;

use memchr::memmem;

use crate::error::Result;
use crate::store::lines::Lines;
use crate::store::snapshot::Snapshot;

/// A resumed session's transcript may be huge, and a hook has no time for all of it.
const MAX_SEARCHED_BYTES: u64 = 16 << 20;

/// Whether the transcript has a summary past `searched_bytes`, which are moved on to the end of its
/// last whole line.
pub fn search(transcript: &Path, searched_bytes: &mut u64) -> Result<bool> {
    let Some(file) = Snapshot::unlocked(transcript)? else {
        return Ok(false);
    };
    let mut start = file.len().saturating_sub(MAX_SEARCHED_BYTES);
    // A file that is shorter than what was searched has been written anew.
    if *searched_bytes <= file.len() {
        start = start.max(*searched_bytes);
    }
    let mut lines = Lines::from_offset(&file, start);
    let mut has_summary = false;
    while let Some((_, line)) = lines.next()? {
        // The host is still writing this line, so the next hook has to look at it again.
        if line.ending().is_empty() {
            break;
        }
        if line.text().is_some_and(is_summary) {
            has_summary = true;
        }
        *searched_bytes = line.span.end;
    }
    Ok(has_summary)
}

/// A summary is a user message with a `<state_snapshot>`. A tool's output cannot pose as one,
/// because its quotes are escaped.
fn is_summary(record: &[u8]) -> bool {
    memmem::find(record, b"<state_snapshot>").is_some()
        && memmem::find(record, br#""type":"user","content":[{"text":"#).is_some()
}
