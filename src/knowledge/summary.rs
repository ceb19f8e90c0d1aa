//! Texts and tool calls as one redacted line each, for a prompt or an extracted note.

use crate::hosts::common::shell::FirstLine;
use crate::text::redact::redact;
use crate::text::{budget, safe};
use crate::transcript::ToolUse;

const MAX_CALL_BYTES: usize = 200;

/// At most `max` bytes of `text`, with each run of white space as one space.
pub fn one_line(text: &str, max: usize) -> String {
    // Some secrets are recognised by their lines, so redacting must come before joining those.
    let redacted = redact(text);
    let words: Vec<&str> = redacted.split_whitespace().collect();
    safe::one_line(&budget::cut(&words.join(" "), max)).into_owned()
}

/// Like [`one_line`], but a long text loses its middle, since a request often follows a pasted log.
pub fn both_ends(text: &str, max: usize) -> String {
    let line = one_line(text, usize::MAX);
    let (start, rest) = line.split_at(line.floor_char_boundary(max * 2 / 3));
    format!("{start}{}", budget::cut_start(rest, max - start.len()))
}

/// The first line of a call's command, or else its tool and its main argument.
pub fn call(tool: &ToolUse) -> String {
    if let Some(command) = &tool.command {
        return one_line(&FirstLine::of(command).text, MAX_CALL_BYTES);
    }
    let description = format!("{} {}", tool.name, tool.target(None));
    one_line(&description, MAX_CALL_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_line_shows_no_part_of_a_secret() {
        let text = "use\n  postgres://app:zq4fakepass@db.example.test";
        for max in 0..text.len() {
            let line = one_line(text, max);
            assert!(!line.contains("zq") && !line.contains('\n'), "{line}");
        }
    }
}
