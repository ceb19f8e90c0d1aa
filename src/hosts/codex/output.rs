//! A tool's output as a transcript has it.

use super::failure;
use crate::hosts::common::records;

/// The words before the number by which the model asks for more of a command's output.
pub const STILL_RUNNING: &str = "Process running with session ID ";

pub struct CallOutput {
    pub text: String,
    pub has_failed: bool,
    /// The number of the command's process, if that is still running.
    pub running: Option<u64>,
}

impl CallOutput {
    /// The exit code is either in a JSON object around the text, or in the text's first lines.
    pub fn parse(raw: String) -> Self {
        let mut wrapped_text = None;
        let mut wrapped_code: Option<u64> = None;
        records::parse(raw.as_bytes(), |wrapper| {
            wrapped_text = wrapper.text(&["output"]);
            wrapped_code = wrapper.object(&["metadata"]).get(&["exit_code"]);
        });
        let text = wrapped_text.unwrap_or(raw);
        let has_failed = match wrapped_code {
            Some(code) => code != 0 || failure::is_refused_patch(&text),
            None => failure::output_shows_failure(&text),
        };
        let Some((header, printed)) = split_header(&text) else {
            return Self {
                text,
                has_failed,
                running: None,
            };
        };
        let process = header
            .lines()
            .find_map(|line| line.strip_prefix(STILL_RUNNING));
        Self {
            text: printed.to_owned(),
            has_failed,
            running: process.and_then(|number| number.trim().parse().ok()),
        }
    }
}

/// The lines that Codex puts above a command's output, and that output.
fn split_header(text: &str) -> Option<(&str, &str)> {
    if !text.starts_with("Chunk ID: ") && !text.starts_with("Wall time: ") {
        return None;
    }
    let (header, printed) = text.split_once("\nOutput:")?;
    Some((header, printed.trim_start_matches('\n')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_says_whether_its_call_failed() {
        let cases = [
            ("Exit code: 0\nok", false),
            ("Exit code: 2\nno such file", true),
            (r#"{"output": "Exit code: 2"}"#, true),
            (r#"{"output": "no", "metadata": {"exit_code": 1}}"#, true),
            (
                r#"{"output": "Exit code: 1", "metadata": {"exit_code": 0}}"#,
                false,
            ),
            (
                r#"{"output": "apply_patch verification failed", "metadata": {"exit_code": 0}}"#,
                true,
            ),
        ];
        for (raw, has_failed) in cases {
            let output = CallOutput::parse(raw.to_owned());
            assert_eq!(output.has_failed, has_failed, "{raw}");
        }
    }
}
