//! Finding the working suppressions in code. One in a string, or in prose, does not count.

use super::rule::{SourceFile, SuppressionRule};
use super::rules;
use crate::paths::file_kind::FileKind;
use crate::paths::file_name;
use crate::paths::language::{Language, Lexer};

/// A larger file is data or generated code, and is not read.
pub const MAX_FILE_BYTES: u64 = 2 << 20;
/// How comments, attributes and decorators begin.
const DIRECTIVE_STARTS: &[&str] = &["#", "//", "/*", "{/*", "*", "@", "["];

/// A line on which a rule matches.
pub struct Directive<'a> {
    pub rule: &'static SuppressionRule,
    /// Counted from 1.
    pub line_number: usize,
    pub line: &'a str,
}

/// Whether a directive's line is about the code below it, and so reads the same wherever it is.
pub fn stands_alone(line: &str) -> bool {
    let line = line.trim_start();
    DIRECTIVE_STARTS.iter().any(|start| line.starts_with(start))
}

/// The first line of code after a line, which is counted from 1.
pub fn code_below(contents: &str, line_number: usize) -> &str {
    let mut below = contents.lines().skip(line_number);
    let code = below.find(|line| !line.trim().is_empty() && !stands_alone(line));
    code.unwrap_or_default().trim()
}

/// A file with no extension may be a script, whose language only its `#!` line tells.
pub fn may_be_script(path: &str) -> bool {
    !file_name(path).contains('.')
}

/// The directives of a whole file.
pub fn in_file<'a>(path: &str, contents: &'a str) -> Vec<Directive<'a>> {
    let Some(language) = Language::of_file(path, contents) else {
        return Vec::new();
    };
    let is_test = FileKind::of(path) == FileKind::Test;
    in_text(contents, SourceFile { language, is_test })
}

/// The directives of some lines, which must not begin inside a string or a comment.
pub fn in_text(text: &str, file: SourceFile) -> Vec<Directive<'_>> {
    let rule_set = rules::for_language(file.language);
    // Lexing is the costly part, so it stops at the last line that could hold a directive.
    let Some(last_candidate) = rule_set.prefilter().find_iter(text).last() else {
        return Vec::new();
    };
    let end = match text[last_candidate.end()..].find('\n') {
        Some(offset) => last_candidate.end() + offset,
        None => text.len(),
    };

    let mut lexer = Lexer::new(file.language);
    let mut found = Vec::new();
    for (line_number, line) in (1..).zip(text[..end].lines()) {
        // The lexer has to see every line, to know which strings and comments are open.
        let parts = lexer.line(line);
        if !rule_set.may_match(line) {
            continue;
        }
        for rule in rule_set.rules {
            if rule.matches(&parts, file) {
                found.push(Directive {
                    rule,
                    line_number,
                    line,
                });
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule_names(path: &str, text: &str) -> Vec<&'static str> {
        in_file(path, text)
            .iter()
            .map(|found| found.rule.name)
            .collect()
    }

    #[test]
    fn each_sample_counts_but_not_in_a_string_or_in_prose() {
        for extension in ["js", "py", "go", "rs", "java", "cs", "c", "rb", "php", "sh"] {
            let path = format!("tests/a.{extension}");
            let comment = if matches!(extension, "py" | "rb" | "sh") {
                "#"
            } else {
                "//"
            };
            for rule in rules::for_language(Language::of(&path).unwrap()).rules {
                let sample = rule.sample;
                let cases = [
                    (sample.to_owned(), 1),
                    (format!("a = {sample:?}"), 0),
                    (format!("{comment} never write `{sample}` here"), 0),
                ];
                for (text, expected) in cases {
                    let mut names = rule_names(&path, &text);
                    names.retain(|name| *name == rule.name);
                    assert_eq!(names.len(), expected, "{text}");
                }
            }
        }
    }

    #[test]
    fn a_spelling_counts_only_in_its_place() {
        let cases: &[(&str, &str, &[&str])] = &[
            (
                "a.py",
                "a = b  # noqa # type: ignore",
                &["# noqa", "# type: ignore"],
            ),
            ("a.py", "a = b  # needs no noqa", &[]),
            ("a.py", "except KeyError: pass", &["except: pass"]),
            ("a.js", "exit(1); it.skipped()", &[]),
            ("a.js", "t.skip()", &[]),
            ("a.test.js", "t.skip()", &["this.skip("]),
            ("walk.js", "return this.skip()", &[]),
            ("walk.test.js", "return this.skip()", &["this.skip("]),
            ("rows.js", "it.skip(2); context.skip(); it.only = true", &[]),
            ("cart.cy.js", "it.skip('adds', f)", &["it.skip"]),
            ("scan.go", "t.Skip(width)", &[]),
            ("job.rb", "skip(\"done\")\npending \"mail\"", &[]),
            ("Row.java", "@Ignore", &[]),
            ("Row.cs", "[Ignore]", &[]),
            ("a.rs", "#[column(index, ignore)]", &[]),
            (
                "a.rs",
                "#[cfg_attr(miri, ignore = \"slow\")]",
                &["#[ignore]"],
            ),
            ("a.rs", "check(a, allow(b))", &[]),
            ("spec/a.rb", "skip", &["skip"]),
            ("spec/a.rb", "skip = 3", &[]),
            (
                "bin/run",
                "#!/usr/bin/env python\nimport a  # noqa",
                &["# noqa"],
            ),
            ("a.txt", "import a  # noqa", &[]),
        ];
        for &(path, text, expected) in cases {
            assert_eq!(rule_names(path, text), expected, "{path}: {text}");
        }
    }

    #[test]
    fn strings_may_span_lines() {
        let cases = [
            ("a.py", "'''\nx  # noqa\n'''\nx  # noqa"),
            ("a.test.js", "a = `\nit.skip(\n`; b = /[`']/\nit.skip(f)"),
            ("a.rs", "f::<'a>('\"', r#\"\"\n#[ignore]\n\"#);\n#[ignore]"),
            (
                "a.sh",
                "cat <<'END'\n# shellcheck disable=1\nEND\n# shellcheck disable=1",
            ),
            ("ATest.java", "/*\n@Disabled\n*/\n@Disabled"),
        ];
        for (path, text) in cases {
            let lines: Vec<usize> = in_file(path, text)
                .iter()
                .map(|found| found.line_number)
                .collect();
            assert_eq!(lines, [4], "{text}");
        }
    }
}
