//! How large an item may be. Hooks read the worklog on every edit, so it has to stay small.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::text;

/// The longest title or text.
pub const MAX_TEXT_BYTES: usize = 16 << 10;

/// The longest name of an agent or an area.
pub const MAX_NAME_BYTES: usize = 256;

/// How many paths one agent may name in one item.
const MAX_PATHS: usize = 10_000;

/// Checks what every new or changed item has.
pub fn check_request(agent: &str, path_count: usize, ttl: Option<Duration>) -> Result<()> {
    check_path_count(path_count)?;
    if ttl.is_some_and(|ttl| ttl.as_secs() == 0) {
        return Err(Error::invalid("the time to live must be at least 1s")
            .with_hint("use a duration such as 90s, 24h or 7d"));
    }
    check_text("agent's name", agent, MAX_NAME_BYTES)
}

pub fn check_path_count(count: usize) -> Result<()> {
    if count > MAX_PATHS {
        let message = format!("an agent may name at most {MAX_PATHS} paths in an entry");
        return Err(Error::invalid(message).with_hint("name folders or globs"));
    }
    Ok(())
}

/// `what` is the text's name in the error.
pub fn check_text(what: &str, text: &str, max_bytes: usize) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("the {what} is empty")));
    }
    if text.len() > max_bytes {
        let limit = text::size(max_bytes as u64);
        let message = format!("the {what} is longer than the limit of {limit}");
        let hint = "nothing was written; put details in a shard";
        return Err(Error::invalid(message).with_hint(hint));
    }
    Ok(())
}
