//! What a command's output says went wrong.

use memchr::memmem;

use crate::paths;
use crate::text::{self, quote, safe};

const MAX_LINE_BYTES: usize = 200;
/// So much is looked at of each end of an output. The first error is near one, the summary at the
/// other.
const SEARCHED_BYTES: usize = 32 << 10;

/// How test runners begin the line that names a test that failed.
const FAILED_TEST_OPENINGS: &[&str] = &[
    "FAILED ",
    "FAIL ",
    "FAIL: ",
    "--- FAIL: ",
    "(fail) ",
    "not ok ",
    "✕ ",
    "× ",
    "✗ ",
    "✘ ",
];
/// How runners and builders begin their verdict on a run that failed.
const FAILURE_OPENINGS: &[&str] = &[
    "test result: FAILED",
    "error: could not compile",
    "error[E",
    "make: ***",
    "ELIFECYCLE",
    "Result: FAIL",
    "[INFO] BUILD FAILURE",
    "BUILD FAILED",
    "Build FAILED",
    "Failed!",
    "FAILURES!",
    "error: script \"",
    "ERR_PNPM_",
    "npm error ",
    "npm ERR!",
    "No projects matched the filters",
    "Error: No tests found",
];
/// Every line that states a failure has one of these, in some letter case.
const FAILURE_CLUES: &[&str] = &[
    "fail",
    "err",
    "not ok",
    "not found",
    "make: ***",
    "elifecycle",
    "no projects",
    "✕",
    "×",
    "✗",
    "✘",
];
/// Compilers and runtimes state an error with one of these.
const ERROR_MARKS: &[&str] = &[
    "error:",
    "error[",
    "error ts",
    " error  ",
    "exception:",
    "fatal:",
    "panic:",
    "panicked at",
    "undefined:",
    "command not found",
    "no such file",
    "permission denied",
];
const ERROR_WORDS: &[&str] = &[
    "error",
    "fail",
    "cannot ",
    "not found",
    "denied",
    "timed out",
];
/// Hosts and package managers add lines with these, which say nothing of the cause.
const NOISE: &[&str] = &[
    "exit code",
    "exit status",
    "exited with",
    "chunk id:",
    "wall time:",
    "original token count:",
    "elifecycle",
    "npm error code",
    "a complete log of this run",
    "waiting for other jobs",
];

/// How well a line explains a failure, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Plain,
    Mention,
    Error,
}

/// The line that best says why a call failed, after the name of a test that failed, if one did.
///
/// It is redacted and has no line break. It is empty if the output says nothing.
pub fn of(output: &str) -> String {
    let text = searched_text(output);
    let mut failed_test = None;
    let mut best = "";
    let mut best_rank = Rank::Plain;
    for line in text.lines().map(bare) {
        let lowercase = line.to_ascii_lowercase();
        if !says_something(&lowercase) {
            continue;
        }
        if names_failed_test(line) {
            failed_test.get_or_insert(line);
            continue;
        }
        // Of errors the first is the cause. Where none is marked, a program says why last.
        let rank = rank_of(&lowercase);
        if rank > best_rank || best_rank == Rank::Plain {
            best = line;
            best_rank = rank;
        }
    }
    match failed_test {
        Some(test)
            if best_rank == Rank::Error && rank_of(&test.to_ascii_lowercase()) < best_rank =>
        {
            format!("{}: {}", shown(test, &text), shown(best, &text))
        }
        Some(test) => shown(test, &text),
        None => shown(best, &text),
    }
}

/// Whether the output of a test, a build or a linter says that it failed. A pipe into `tail` or
/// `grep` hides its exit code.
pub fn reports_failure(output: &str) -> bool {
    let text = searched_text(output);
    let lowercase = text.to_ascii_lowercase();
    // Most outputs are of runs that passed, so only the lines with a clue are looked at.
    for clue in FAILURE_CLUES {
        let finder = memmem::Finder::new(clue);
        let mut position = 0;
        while let Some(offset) = finder.find(&lowercase.as_bytes()[position..]) {
            let found = position + offset;
            let start = text[..found].rfind('\n').map_or(0, |end| end + 1);
            position = text[found..]
                .find('\n')
                .map_or(text.len(), |end| found + end);
            if states_failure(bare(&text[start..position])) {
                return true;
            }
        }
    }
    false
}

fn states_failure(line: &str) -> bool {
    let mut openings = FAILURE_OPENINGS.iter();
    names_failed_test(line)
        || counts_failures(line)
        || openings.any(|opening| line.starts_with(opening))
        || counts_failures_after_label(line)
        || line.contains(" error TS")
        || is_missing_program(line)
}

/// Whether a shell says that it has no such program.
fn is_missing_program(line: &str) -> bool {
    let speaker = line.split(':').next().unwrap_or_default();
    ["sh", "bash", "zsh"].contains(&paths::file_name(speaker)) && line.contains("not found")
}

/// Whether a line is an error as compilers and runtimes state them.
pub fn states_error(line: &str) -> bool {
    rank_of(&line.to_ascii_lowercase()) == Rank::Error
}

/// The first few lines that state an error and are not part of `chosen`, each as [`of`] gives it.
pub fn others(output: &str, chosen: &str) -> Vec<String> {
    const MAX_LINES: usize = 3;
    let text = searched_text(output);
    let mut lines = Vec::new();
    for line in text.lines().map(bare) {
        if !states_error(line) || !says_something(&line.to_ascii_lowercase()) {
            continue;
        }
        let line = shown(line, &text);
        if !chosen.contains(&line) && !lines.contains(&line) {
            lines.push(line);
        }
        if lines.len() == MAX_LINES {
            break;
        }
    }
    lines
}

/// The ends of an output as whole lines, without colours.
fn searched_text(output: &str) -> String {
    let mut text = output;
    let ends;
    if output.len() > 2 * SEARCHED_BYTES {
        let start = quote::cut(output, SEARCHED_BYTES);
        ends = format!("{start}\n{}", quote::cut_start(output, SEARCHED_BYTES));
        text = &ends;
    }
    without_colours(text)
}

pub fn without_colours(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn bare(line: &str) -> &str {
    let line = line.trim().trim_start_matches("<tool_use_error>");
    line.trim_end_matches("</tool_use_error>")
}

fn says_something(lowercase: &str) -> bool {
    // Compilers and runtimes show the code around an error as `12 | code`.
    let after_number = lowercase.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_code = after_number.len() < lowercase.len() && after_number.starts_with(" |");
    lowercase != "output:"
        && !is_code
        && lowercase.contains(char::is_alphanumeric)
        && !NOISE.iter().any(|noise| lowercase.contains(noise))
}

fn names_failed_test(line: &str) -> bool {
    let mut openings = FAILED_TEST_OPENINGS.iter();
    openings.any(|opening| line.starts_with(opening))
        || line.starts_with("FAIL\t")
        || (line.starts_with("test ") && line.ends_with("... FAILED"))
}

/// Whether a line has a count such as `3 failed` or `(2 errors,`, and is short as summaries are.
fn counts_failures(line: &str) -> bool {
    const MAX_SUMMARY_WORDS: usize = 16;
    let words: Vec<&str> = line.split_whitespace().collect();
    if words.len() > MAX_SUMMARY_WORDS || is_passed_test(line) {
        return false;
    }
    let nouns = [
        "failed", "failing", "fail", "failure", "failures", "error", "errors",
    ];
    for (index, pair) in words.windows(2).enumerate() {
        let count = pair[0].trim_start_matches('(').parse::<u32>();
        let noun = pair[1].trim_end_matches([',', ';', '.', ')', ':']);
        if count.is_ok_and(|count| count > 0)
            && nouns.contains(&noun)
            && (pair[0].starts_with('(') || may_precede_count(words[..index].last().copied()))
        {
            return true;
        }
    }
    false
}

/// Whether a line has a count such as `# fail 3` or `Failures: 3,`.
fn counts_failures_after_label(line: &str) -> bool {
    for label in ["# fail ", "ℹ fail ", ", Failures: ", ", Errors: "] {
        if let Some((_, rest)) = line.split_once(label)
            && text::leading_number(rest).is_some_and(|(count, _)| count > 0)
        {
            return true;
        }
    }
    false
}

/// After most words a number is a name, as in a log's "item 3 failed".
fn may_precede_count(word: Option<&str>) -> bool {
    let Some(word) = word else {
        return true;
    };
    let labels = [
        "tests", "files", "suites", "found", "with", "and", "to", "passed",
    ];
    !word.ends_with(char::is_alphabetic) || labels.contains(&word.to_ascii_lowercase().as_str())
}

/// A test that passes may well have "error" in its name.
fn is_passed_test(line: &str) -> bool {
    line.starts_with(['✓', '✔', '√']) || line.starts_with("(pass)") || line.ends_with("... ok")
}

fn rank_of(lowercase: &str) -> Rank {
    if lowercase.starts_with("warn") || is_passed_test(lowercase) {
        Rank::Plain
    } else if ERROR_MARKS.iter().any(|mark| lowercase.contains(mark)) || has_position(lowercase) {
        Rank::Error
    } else if ERROR_WORDS.iter().any(|word| lowercase.contains(word)) {
        Rank::Mention
    } else {
        Rank::Plain
    }
}

/// Whether it begins like `main.go:12:5: `, as the errors of Go's and C's compilers do.
fn has_position(lowercase: &str) -> bool {
    let Some((position, message)) = lowercase.split_once(": ") else {
        return false;
    };
    let numbers = position
        .rsplit(':')
        .take_while(|part| part.parse::<u32>().is_ok());
    numbers.count() == 2 && !position.contains(' ') && !message.starts_with("warn")
}

/// A line of `text` as it may be shown.
fn shown(line: &str, text: &str) -> String {
    // A line of a key looks harmless by itself.
    if !line.contains(' ') && text.contains("PRIVATE KEY") {
        return String::new();
    }
    let excerpt = quote::excerpt(line, MAX_LINE_BYTES);
    let words: Vec<&str> = excerpt.split_whitespace().collect();
    safe::one_line(&words.join(" ")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opening_of_a_failure_has_a_clue() {
        for opening in FAILED_TEST_OPENINGS.iter().chain(FAILURE_OPENINGS) {
            assert!(reports_failure(&format!("ok\n{opening}x\nok")), "{opening}");
        }
    }

    #[test]
    fn the_line_that_says_why_is_found() {
        let cases = [
            ("Compiling\nerror[E1]:   bad\nerror: stop", "error[E1]: bad"),
            ("test a ... FAILED\n1 passed", "test a ... FAILED"),
            ("Error: Exit code 1\nno such file\n\n", "no such file"),
            ("oops\n\n(Command exited with code 3)", "oops"),
            ("Exit code 2", ""),
            ("<tool_use_error>No match.</tool_use_error>", "No match."),
            (
                "✓ shows an error\n\x1b[31mError: boom\x1b[0m",
                "Error: boom",
            ),
            (
                "# pkg\na.go:3:5: x is unused\nFAIL",
                "a.go:3:5: x is unused",
            ),
            (
                "E  AssertionError: 1\nFAILED t.py::a - AssertionError: 1\n1 failed",
                "FAILED t.py::a - AssertionError: 1",
            ),
            (
                " FAIL  a.ts > adds\nTypeError: x is null",
                "FAIL a.ts > adds: TypeError: x is null",
            ),
        ];
        for (output, expected) in cases {
            assert_eq!(of(output), expected);
        }
    }

    #[test]
    fn a_failure_is_seen_without_an_exit_code() {
        let cases = [
            ("=== 1 failed, 12 passed in 0.3s ===", true),
            ("test result: FAILED. 3 passed", true),
            ("a.ts(1,2): error TS2322: no", true),
            ("✖ 3 problems (2 errors, 1 warning)", true),
            ("✖ 1 problem (0 errors, 1 warning)", false),
            ("error: Item 3 failed\n 9 pass\n 0 fail", false),
            (" Test Files  1 failed | 2 passed", true),
            ("test result: ok. 3 passed; 0 failed", false),
            ("✓ retries after 3 errors\n 12 pass\n 0 fail", false),
        ];
        for (output, expected) in cases {
            assert_eq!(reports_failure(output), expected, "{output}");
        }
    }
}
