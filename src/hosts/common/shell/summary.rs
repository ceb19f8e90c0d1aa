//! Shortening a command to what says most about it, without any file's contents.

use std::borrow::Cow;

use super::words::end_of_words;
use crate::text::quote;

/// A line this long is not joined with the next, so a huge script costs no more than a small one.
const MAX_JOINED_BYTES: usize = 4096;

const MAX_SCRIPT_LINES: usize = 40;

/// A command up to the end of its first line of substance.
///
/// What follows is often a here-document or a script, which is a file's contents.
pub struct FirstLine<'a> {
    pub text: Cow<'a, str>,
    pub has_more: bool,
}

impl<'a> FirstLine<'a> {
    pub fn of(command: &'a str) -> Self {
        let mut lines = command
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !is_boilerplate(line));
        let mut last_line = lines.next().unwrap_or("");
        let mut text = Cow::Borrowed(last_line);
        while text.len() < MAX_JOINED_BYTES
            && let Some(start) = ready_to_continue(&text, last_line)
            && let Some(next_line) = lines.next()
        {
            text = Cow::Owned(start + next_line);
            last_line = next_line;
        }
        Self {
            text,
            has_more: lines.next().is_some(),
        }
    }
}

/// A command on one redacted line of at most `max_bytes`, with a mark if it has more lines.
pub fn on_one_line(command: &str, max_bytes: usize) -> String {
    let first_line = FirstLine::of(command);
    let mut line = without_contents(&first_line.text).into_owned();
    if first_line.has_more {
        line += " …";
    }
    quote::excerpt(&line, max_bytes)
}

/// The first statements of a script that a command gives to an interpreter on its further lines.
///
/// The command's first line, such as `python -c "`, says nothing about it.
pub fn inline_script(command: &str) -> Option<String> {
    const INTERPRETERS: &[&str] = &["python", "node", "ruby", "perl", "bun", "deno", "php"];
    const PREAMBLE: &[&str] = &["import ", "from ", "#", "//", "require", "use "];
    const SHOWN_LINES: usize = 2;

    let mut lines = command.lines().map(str::trim).take(MAX_SCRIPT_LINES);
    let opening =
        lines.find(|line| !line.is_empty() && !is_boilerplate(line) && !only_prepares(line))?;
    let step = opening.rsplit(['&', ';', '|']).next()?;
    let mut programs = step.split(' ').map(crate::paths::file_name);
    let opens_script = step.ends_with(['"', '\'']) || step.contains("<<");
    if !opens_script
        || step.contains('>')
        || !programs.any(|word| starts_with_any(word, INTERPRETERS))
    {
        return None;
    }
    let statements =
        lines.filter(|line| line.contains(['(', '=']) && !starts_with_any(line, PREAMBLE));
    let shown: Vec<&str> = statements.take(SHOWN_LINES).collect();
    (!shown.is_empty()).then(|| shown.join("; "))
}

/// Whether a line is a comment or sets the shell's options, with no command after that.
fn is_boilerplate(line: &str) -> bool {
    starts_with_any(line, &["# ", "#!", "set -"]) && !line.contains([';', '&'])
}

/// `text` with what has to stand before the next line, if the next line belongs to it.
fn ready_to_continue(text: &str, last_line: &str) -> Option<String> {
    if let Some(start) = text.strip_suffix('\\') {
        return Some(format!("{} ", start.trim_end()));
    }
    // Only the end of a pipeline says whether what goes into it is a password.
    if !only_prepares(last_line) && !is_open_pipeline(last_line) {
        return None;
    }
    let has_operator = text.ends_with(['&', ';', '|']);
    let separator = if has_operator { " " } else { "; " };
    Some(format!("{text}{separator}"))
}

fn is_open_pipeline(line: &str) -> bool {
    line.ends_with('|') && !line.contains("<<")
}

/// After a quote or a `<`, the next line may be contents and not a command.
fn only_prepares(line: &str) -> bool {
    starts_with_any(line, &["cd ", "export ", "source "]) && !line.contains(['<', '\'', '"'])
}

fn starts_with_any(line: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| line.starts_with(opening))
}

/// The line with `…` in place of what an `echo` or a `printf` writes to a file.
pub fn without_contents(line: &str) -> Cow<'_, str> {
    let mut shortened = String::new();
    let mut copied = 0;
    for start in printed_argument_starts(line) {
        let end = start + end_of_words(&line[start..]);
        // An `echo` that begins before `copied` was itself a part of such contents.
        if start >= copied && goes_to_file(&line[..end], &line[end..]) {
            shortened += &line[copied..start];
            shortened += "… ";
            copied = end;
        }
    }
    if copied == 0 {
        return Cow::Borrowed(line);
    }
    Cow::Owned(shortened + &line[copied..])
}

/// Where the arguments of each `echo` and `printf` command begin, in ascending order.
fn printed_argument_starts(line: &str) -> Vec<usize> {
    let mut starts = Vec::new();
    for program in ["echo ", "printf "] {
        for (offset, _) in line.match_indices(program) {
            let before = line[..offset].trim_end();
            if before.is_empty() || before.ends_with([';', '&', '|', '(', '{']) {
                starts.push(offset + program.len());
            }
        }
    }
    starts.sort_unstable();
    starts
}

/// Whether the operator that begins `rest` sends the output of `command` to a file.
fn goes_to_file(command: &str, rest: &str) -> bool {
    // Neither `2> file` nor `>&2` writes what is printed to a file.
    let is_redirected =
        rest.starts_with('>') && !rest.starts_with(">&") && !command.ends_with(" 2");
    is_redirected || rest.starts_with("| tee")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_of_substance_is_found() {
        let cases = [
            ("", "", false),
            ("  ls  \n\n", "ls", false),
            ("# why\nls", "ls", false),
            ("set -e; make\nls", "set -e; make", true),
            (
                "#!/bin/sh\nset -e\ncd a\nmake \\\n all\nrm b",
                "cd a; make all",
                true,
            ),
            ("cd a &&\nmake", "cd a && make", false),
            ("cd a", "cd a", false),
            ("export A='one\ntwo'", "export A='one", true),
            (
                "cd a && cat > b <<E\ncontents\nE",
                "cd a && cat > b <<E",
                true,
            ),
        ];
        for (command, text, has_more) in cases {
            let line = FirstLine::of(command);
            assert_eq!(line.text, text);
            assert_eq!(line.has_more, has_more, "{command}");
        }
    }

    #[test]
    fn what_is_written_to_a_file_is_left_out() {
        let cases = [
            ("echo a >> f", "echo … >> f"),
            ("echo 'a > b' > f; echo ok", "echo … > f; echo ok"),
            ("ls && printf x | tee g", "ls && printf … | tee g"),
            ("echo 'a; echo b > c' > f", "echo … > f"),
        ];
        for (line, expected) in cases {
            assert_eq!(without_contents(line), expected);
        }
    }

    #[test]
    fn what_is_only_printed_stays() {
        for line in ["echo a", "echo a >&2", "echo a 2> f", "grep echo b > c"] {
            assert_eq!(without_contents(line), line);
        }
    }
}
