//! Reading one side of a test's hunk into whole checks, however many lines each takes.

use super::idioms::{self, starts_with_any};
use super::lines::comment_text;
use crate::history::facts::hashes::line_hash;
use crate::paths::language::{Language, Lexer};

/// A line that begins so has the matcher of the check above it.
const MATCHER_STARTS: &[&str] = &[".to", ".not", ".resolves", ".rejects", ".is", ".Be", ".has"];

pub struct Statement<'a> {
    pub first_line: &'a str,
    /// All its lines as one.
    pub text: String,
    /// The same without comments, and with every string empty.
    pub form: String,
}

impl<'a> Statement<'a> {
    pub fn new(line: &'a str, code: &str) -> Self {
        Self {
            first_line: line,
            text: line.trim().to_owned(),
            form: code.trim().to_owned(),
        }
    }

    pub fn hash(&self) -> u64 {
        line_hash(&self.text)
    }

    /// Whether it goes on after the lines that were read.
    pub fn is_open(&self) -> bool {
        self.form.matches(['(', '[']).count() > self.form.matches([')', ']']).count()
    }

    fn append(&mut self, line: &str, code: &str) {
        self.text.push_str(line.trim());
        self.form.push_str(code.trim());
    }
}

#[derive(Default)]
pub struct Statements<'a> {
    pub checks: Vec<Statement<'a>>,
    /// See [`idioms::is_condition`].
    pub conditions: Vec<Statement<'a>>,
    /// The lines that begin a test.
    pub tests: Vec<&'a str>,
}

impl<'a> Statements<'a> {
    pub fn read(text: &'a str, language: Language) -> Self {
        let mut found = Self::default();
        if !idioms::may_have_any(text, language) {
            return found;
        }
        let mut follows_check = false;
        for (line, code) in text.lines().zip(code_of_lines(text, language)) {
            let is_check = idioms::is_check(&code, language);
            if follows_check
                && let Some(check) = found.checks.last_mut()
                && continues(check, &code, is_check)
            {
                check.append(line, &code);
                continue;
            }
            follows_check = is_check;
            if idioms::starts_test(&code) {
                found.tests.push(line);
            }
            if is_check {
                found.checks.push(Statement::new(line, &code));
            } else if idioms::is_condition(&code, language) {
                found.conditions.push(Statement::new(line, &code));
            }
        }
        found
    }
}

fn continues(check: &Statement<'_>, code: &str, is_check: bool) -> bool {
    if idioms::starts_test(code) {
        return false;
    }
    starts_with_any(code.trim_start(), MATCHER_STARTS) || (check.is_open() && !is_check)
}

/// Each line without its comments and the contents of its strings.
fn code_of_lines(text: &str, language: Language) -> Vec<String> {
    let mut lexer = Lexer::new(language);
    if language == Language::Rust && begins_in_raw_string(text) {
        lexer.line("r#\"");
    }
    let mut lines: Vec<String> = text.lines().map(|line| lexer.line(line).code).collect();

    // A hunk may begin inside a string, whose end then looks like a start. If something is left
    // open, it is safer to read each line by itself.
    let is_left_open = lexer.line("x").code.is_empty();
    for (line, code) in text.lines().zip(&mut lines) {
        if comment_text(line).is_some() && !line.contains('"') {
            code.clear();
        } else if is_left_open && !text.trim_start().starts_with("/*") {
            *code = Lexer::new(language).line(line).code;
        }
    }
    lines
}

fn begins_in_raw_string(text: &str) -> bool {
    let before_any_opening = text.split("r#\"").next().unwrap_or_default();
    let mut closings = before_any_opening.split("\"#").skip(1);
    closings.any(|rest| rest.starts_with([',', ')', ']', ';', '\n']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::language::Language::{Js, Python, Rust};

    #[test]
    fn checks_are_whole_and_in_code() {
        let cases: &[(Language, &str, &[&str])] = &[
            (
                Rust,
                "assert_eq!(\n  a,\n  3\n);\nb();",
                &["assert_eq!(a,3);"],
            ),
            (Js, "expect(a)\n  .toBe(3)", &["expect(a).toBe(3)"]),
            (Js, "/*\nexpect(a).toBe(3)\n*/", &[]),
            (Js, " * expect(a).toBe(3)", &[]),
            (Python, "run('assert a')  # assert b", &[]),
            (Python, "source = '''\nassert a\n'''", &[]),
            (Python, "'''\nassert a", &["assert a"]),
            (Rust, "assert!(a);\n\"#);\nassert!(b);", &["assert!(b);"]),
        ];
        for &(language, text, expected) in cases {
            let checks = Statements::read(text, language).checks;
            let forms: Vec<&str> = checks.iter().map(|check| check.form.as_str()).collect();
            assert_eq!(forms, expected, "{text}");
        }
    }
}
