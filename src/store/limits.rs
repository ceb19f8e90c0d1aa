//! Size limits, which are checked before anything is written.

use super::lines::MAX_LINE_BYTES;
use crate::error::{Error, Result};

/// The longest message, note or pin.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// Refuses a text past [`MAX_TEXT_BYTES`]. `what` is its name in the error.
pub fn check_size(what: &str, bytes: usize) -> Result<()> {
    if bytes <= MAX_TEXT_BYTES {
        return Ok(());
    }
    let message = format!("the {what} is longer than the limit of 1 MiB ({MAX_TEXT_BYTES} bytes)");
    Err(Error::invalid(message)
        .with_hint("nothing was written; save the text in a file and record its path"))
}

/// Refuses a line that we could not read back once it has its ending.
pub fn check_line(line: &[u8]) -> Result<()> {
    if line.len() + "\r\n".len() <= MAX_LINE_BYTES {
        return Ok(());
    }
    let message = "the line would be longer than the limit of 7 MiB";
    Err(Error::invalid(message).with_hint("nothing was written; record less at once"))
}
