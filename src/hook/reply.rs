//! What a hook gives the model, in the shape and the size that the host lets through.

use crate::error::Result;
use crate::hosts::Host;
use crate::text::{hidden, page};

/// The whole reply stays within this. Past 10,000 bytes, hosts keep only its start or its ends.
pub const MAX_BYTES: usize = 9500;
/// Each try gives up this much more than it seems to need, so that few tries are enough.
const SHRINK_MARGIN_BYTES: usize = 32;

/// A reply that ends with its leads, which may be none.
pub struct Reply<'a> {
    pub host: &'a Host,
    pub event_name: &'a str,
    pub leads: String,
}

impl Reply<'_> {
    /// One line of JSON with `text` and the leads, or nothing if both are empty.
    fn with_text(&self, text: &str) -> Vec<u8> {
        // Leads are quoted one by one, but the commands in them have names as they were written.
        let leads = hidden::remove(&self.leads);
        let mut parts = vec![text, &leads];
        parts.retain(|part| !part.is_empty());
        if parts.is_empty() {
            return Vec::new();
        }
        let mut line = (self.host.hooks.reply)(self.event_name, &parts.join("\n"));
        line.push(b'\n');
        line
    }

    /// The text gets up to `max_bytes` of the room that the leads and JSON's escapes leave, which
    /// is known only once the reply is encoded.
    pub fn with_fitted(
        &self,
        max_bytes: usize,
        text_within: impl Fn(usize) -> Result<String>,
    ) -> Result<Vec<u8>> {
        page::shrink_to_fit(
            MAX_BYTES,
            max_bytes,
            |&budget| Ok(self.with_text(&text_within(budget)?)),
            |&budget, reply_bytes| smaller_budget(budget, reply_bytes),
        )
    }
}

/// Scales a budget down by as much as the reply that it led to was too large.
fn smaller_budget(budget: usize, reply_bytes: usize) -> Option<usize> {
    if budget == 0 {
        return None;
    }
    let scaled = budget * MAX_BYTES / reply_bytes;
    Some(scaled.saturating_sub(SHRINK_MARGIN_BYTES))
}
