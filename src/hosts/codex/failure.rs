//! How Codex shows that a call has failed, to its hooks and in its transcripts alike.

use crate::hosts::common::fields::Fields;
use crate::text;

const EXIT_CODE_LABEL: &str = "Exit code: ";
/// The words before the exit code, where a tool's output states one.
const EXIT_CODE_LABELS: &[&str] = &[EXIT_CODE_LABEL, "Process exited with code "];
/// Codex states the exit code in a header. Further down, such a line is the command's own output.
const MAX_HEADER_LINES: usize = 5;
/// The output of a patch that was refused begins with this.
const PATCH_REFUSED: &str = "apply_patch verification failed";

/// Whether a record's field `exit_code` shows a failure, if it has that field.
pub fn exit_code_shows_failure(record: &Fields<'_>) -> Option<bool> {
    let code: i64 = record.get(&["exit_code"])?;
    Some(code != 0)
}

/// Whether the result of a patch shows a failure, if it begins with an exit code as a hook gets it.
pub fn patch_result_shows_failure(result: &str) -> Option<bool> {
    let code = result.strip_prefix(EXIT_CODE_LABEL)?;
    Some(!code.starts_with('0'))
}

/// Whether the text of any tool's output, as a transcript has it, shows a failure.
pub fn output_shows_failure(output: &str) -> bool {
    let mut header = output.lines().take(MAX_HEADER_LINES);
    let code = header.find_map(stated_exit_code);
    code.is_some_and(|code| code != 0) || is_refused_patch(output)
}

/// Whether an output is that of a patch that was refused, which is a failure with any exit code.
pub fn is_refused_patch(output: &str) -> bool {
    output.starts_with(PATCH_REFUSED)
}

fn stated_exit_code(line: &str) -> Option<u64> {
    let after_label = EXIT_CODE_LABELS
        .iter()
        .find_map(|label| line.strip_prefix(label))?;
    let (code, _) = text::leading_number(after_label)?;
    Some(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_header_of_an_output_shows_a_failure() {
        let cases = [
            ("Exit code: 0\nOutput:\nExit code: 1", false),
            ("Exit code: 2\nOutput:", true),
            ("Wall time: 1 s\nProcess exited with code 101", true),
            ("apply_patch verification failed: no such file", true),
            ("1\n2\n3\n4\n5\nExit code: 1", false),
            ("", false),
        ];
        for (output, expected) in cases {
            assert_eq!(output_shows_failure(output), expected, "{output}");
        }
    }
}
