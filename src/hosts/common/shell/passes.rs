//! Whether a command that reported no failure has really shown a pass.

use super::checks::is_check;
use super::script::steps;

/// After these the end of the output is still seen, and a check reports its failures there.
const PASSING_ON: &[&str] = &["tail", "tee", "cat"];

/// Runners and builders end a good run with one of these.
const SUCCESSES: &[&str] = &[
    " passed",
    " passing",
    " pass\n",
    "# pass",
    "test result: ok",
    "\nok ",
    "\nok\t",
    "\nok\n",
    "\npass",
    "success",
    "finished `",
    "built in",
    "no errors",
    "no issues",
    "no fixes applied",
    "0 errors",
    " 0 fail",
];

/// A pipe or a later step hides a check's exit code, and `head` or `grep` may hide its verdict too.
pub fn shows_pass(script: &str, output: &str) -> bool {
    let steps = steps(script);
    let Some(check) = steps.iter().rposition(is_check) else {
        return true;
    };
    let later: Vec<&str> = steps[check + 1..]
        .iter()
        .map(|step| step.program())
        .collect();
    let is_redirected = steps[check].outputs.iter().any(|file| file != "/dev/null");
    let is_status_seen = !script.contains(['|', ';', '\n']) || later.is_empty();
    let is_end_seen = !is_redirected && later.iter().all(|program| PASSING_ON.contains(program));
    // A compiler that finds nothing says nothing.
    let is_silent = !is_redirected && later == ["head"] && output.trim().is_empty();
    let output = format!("\n{}\n", output.to_lowercase());
    is_status_seen
        || is_end_seen
        || is_silent
        || SUCCESSES.iter().any(|words| output.contains(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_needs_its_exit_code_or_its_verdict() {
        for (script, output, expected) in [
            ("pytest && git status", "", true),
            ("npm run lint 2>&1 | tail -5", "$ eslint .", true),
            ("npx tsc --noEmit | head", "", true),
            ("pytest | grep -E 'passed|failed'", "3 passed in 1s", true),
            ("pytest | head -3", "test session starts", false),
            ("pytest > out.txt 2>&1; echo done", "done", false),
            ("pytest 2>&1 | grep -i warning | head", "", false),
        ] {
            assert_eq!(shows_pass(script, output), expected, "{script}");
        }
    }
}
