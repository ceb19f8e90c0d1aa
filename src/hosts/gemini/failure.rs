//! How Gemini CLI shows that a command has failed, to its hooks and in its transcripts alike.

/// How many of an output's last lines may be the host's own.
const MAX_TRAILER_LINES: usize = 5;

/// Whether the host has added a line such as `Exit Code: 3` after a command's output.
pub fn states_failure(output: &str) -> bool {
    let trailer = output.lines().rev().take(MAX_TRAILER_LINES);
    trailer
        .filter_map(|line| line.strip_prefix("Exit Code: ")?.parse::<i64>().ok())
        .any(|code| code != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_exit_code_near_the_end_is_a_failure() {
        let cases = [
            ("Output: no\nExit Code: 3\nProcess Group PGID: 7", true),
            ("Exit Code: -1", true),
            ("Exit Code: 0", false),
            ("Exit Code: (none)", false),
            ("Exit Code: 3\n1\n2\n3\n4\n5", false),
        ];
        for (output, expected) in cases {
            assert_eq!(states_failure(output), expected, "{output}");
        }
    }
}
