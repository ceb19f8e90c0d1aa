//! Texts and tool calls as one redacted line each, for a prompt or an extracted note.

use crate::hosts::common::shell::FirstLine;
use crate::text::redact::redact;
use crate::text::{budget, safe};
use crate::transcript::ToolUse;

pub const MAX_CALL_BYTES: usize = 200;
const MAX_ERROR_BYTES: usize = 200;
/// A line of output that has one of these probably says what went wrong.
const ERROR_WORDS: &[&str] = &["error", "fail", "panic"];

/// At most `max` bytes of `text`, with each run of white space as one space.
pub fn one_line(text: &str, max: usize) -> String {
    // Some secrets are recognised by their lines, so redacting must come before joining those.
    let redacted = redact(text);
    let words: Vec<&str> = redacted.split_whitespace().collect();
    safe::one_line(&budget::cut(&words.join(" "), max)).into_owned()
}

/// The first line of a call's command, or else its tool and the files that it edited.
pub fn call(tool: &ToolUse) -> String {
    if let Some(command) = &tool.command {
        return one_line(&FirstLine::of(command).text, MAX_CALL_BYTES);
    }
    let description = format!("{} {}", tool.name, tool.edits.join(", "));
    one_line(&description, MAX_CALL_BYTES)
}

/// The line of a failed call's output that best says why it failed. It may be empty.
pub fn error_line(output: &str) -> String {
    let output = redact(output);
    let mut last_line = "";
    for line in output.lines() {
        let lowercase = line.to_ascii_lowercase();
        // Hosts add a line with the exit code, which says nothing of the cause.
        if line.trim().is_empty() || lowercase.contains("exit code") {
            continue;
        }
        if ERROR_WORDS.iter().any(|word| lowercase.contains(word)) {
            return one_line(line, MAX_ERROR_BYTES);
        }
        last_line = line;
    }
    one_line(last_line, MAX_ERROR_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_line_is_the_first_that_names_a_failure_or_else_the_last() {
        let cases = [
            ("Compiling\nerror[E1]:   bad\nerror: stop", "error[E1]: bad"),
            ("test a ... FAILED\n1 passed", "test a ... FAILED"),
            ("Error: Exit code 1\nno such file\n\n", "no such file"),
            ("Exit code 2", ""),
        ];
        for (output, expected) in cases {
            assert_eq!(error_line(output), expected);
        }
    }

    #[test]
    fn a_cut_line_shows_no_part_of_a_secret() {
        let text = "use\n  postgres://app:zq4fakepass@db.example.test";
        for max in 0..text.len() {
            let line = one_line(text, max);
            assert!(!line.contains("zq") && !line.contains('\n'), "{line}");
        }
    }
}
