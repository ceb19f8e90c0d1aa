//! The line with which several hosts end the output of a command that has failed.

/// Whether an output ends with `Command exited with code 3`, which may be in parentheses.
pub fn states_failure(output: &str) -> bool {
    let last_line = output.trim_end().lines().next_back().unwrap_or_default();
    let words = last_line.trim_matches(['(', ')', '.']);
    let code = words.strip_prefix("Command exited with code ");
    code.is_some_and(|code| code.parse::<i64>().is_ok_and(|code| code != 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_line_can_state_a_failure() {
        let cases = [
            ("oops\n\nCommand exited with code 3", true),
            ("oops\r\n\r\n(Command exited with code -1)\r\n", true),
            ("Command exited with code 0", false),
            ("Command exited with code 3\nretried", false),
            ("log: Command exited with code 3", false),
            ("", false),
        ];
        for (output, expected) in cases {
            assert_eq!(states_failure(output), expected, "{output}");
        }
    }
}
