//! What an agent said last, from the end of its transcript.
//!
//! No event reports the words of a turn that is still under way, that was interrupted, or that a
//! usage limit has ended.

use std::path::Path;

use memchr::memmem;

use super::fields::Fields;
use crate::error::Result;
use crate::store::lines::LinesBack;
use crate::store::snapshot::Snapshot;
use crate::text::decode;

/// An agent that has said nothing within this much of its transcript has nothing recent to say.
const MAX_SEARCHED_BYTES: u64 = 4 << 20;

/// How a host's transcript holds the messages of a session's own agent.
#[derive(Clone, Copy)]
pub struct MessageRecords {
    /// A record that lacks all of these is not parsed.
    pub keywords: &'static [&'static str],
    pub read: fn(record: &Fields<'_>) -> Option<String>,
}

impl MessageRecords {
    /// Up to `count` of the last messages in a transcript, the newest first.
    pub fn last_in(&self, transcript: &Path, count: usize) -> Result<Vec<String>> {
        let mut messages: Vec<String> = Vec::new();
        let Some(file) = Snapshot::unlocked(transcript)? else {
            return Ok(messages);
        };
        let mut lines = LinesBack::new(&file, file.len().saturating_sub(MAX_SEARCHED_BYTES));
        while messages.len() < count
            && let Some(line) = lines.next()?
        {
            // Some hosts record each message twice.
            if let Some(message) = self.message_in(line.text().unwrap_or_default())
                && messages.last() != Some(&message)
            {
                messages.push(message);
            }
        }
        Ok(messages)
    }

    fn message_in(&self, line: &[u8]) -> Option<String> {
        let mut keywords = self.keywords.iter();
        keywords.find(|keyword| memmem::find(line, keyword.as_bytes()).is_some())?;
        let line = decode::lossy(line);
        let message = (self.read)(&Fields::parse(&line).ok()?)?;
        let message = message.trim();
        (!message.is_empty()).then(|| message.to_owned())
    }
}
