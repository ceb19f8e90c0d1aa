//! Reading the changed lines of tests: which are code, and what they are about.

use std::collections::HashSet;

use crate::text::terms::identifiers;

/// How the words begin that belong to a test framework and not to what is tested.
const FRAMEWORK_PREFIXES: &[&str] = &[
    "assert", "Assert", "expect", "should", "Should", "require", "self", "equal", "Equal",
];

/// What follows the opening mark, if the line is a comment.
pub fn comment_text(line: &str) -> Option<&str> {
    let line = line.trim_start();
    if let Some(rest) = line.strip_prefix('#') {
        // `#[` and `#!` begin Rust's attributes.
        let is_attribute = rest.starts_with(['[', '!']);
        return if is_attribute { None } else { Some(rest) };
    }
    ["//", "/*", "* "]
        .iter()
        .find_map(|mark| line.strip_prefix(mark))
}

/// The lines that are neither comments nor mere punctuation.
pub fn code(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| comment_text(line).is_none() && line.contains(char::is_alphanumeric))
}

/// Whether two checks are about the same thing: one has at least half of its names in the other.
pub fn are_alike(first: &str, second: &str) -> bool {
    let first = tested_names(first);
    let second = tested_names(second);
    let shared = first.intersection(&second).count();
    shared > 0 && 2 * shared >= first.len().min(second.len())
}

/// The share of their names that two checks have in common, in percent.
pub fn likeness(first: &str, second: &str) -> usize {
    let first = tested_names(first);
    let second = tested_names(second);
    100 * first.intersection(&second).count() / first.union(&second).count().max(1)
}

pub fn tested_names(check: &str) -> HashSet<&str> {
    identifiers(check)
        .filter(|word| !is_framework_word(word))
        .collect()
}

fn is_framework_word(word: &str) -> bool {
    // `to` and `toEqual` are matchers, but `total` is a name.
    let is_matcher = word
        .strip_prefix("to")
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_uppercase));
    is_matcher
        || FRAMEWORK_PREFIXES
            .iter()
            .any(|prefix| word.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_are_alike_by_what_they_test() {
        let cases = [
            ("expect(total).toBe(3)", "expect(total).toBeDefined()", true),
            ("expect(total).toBe(3)", "expect(count).toBe(4)", false),
            ("self.assertEqual(a, b)", "self.assertEqual(c, d)", false),
        ];
        for (first, second, expected) in cases {
            assert_eq!(are_alike(first, second), expected, "{first}, {second}");
        }
    }

    #[test]
    fn comments_and_brackets_are_not_code() {
        let lines: Vec<&str> = code("# a\n// b\n#[test]\n});\nc()").collect();
        assert_eq!(lines, ["#[test]", "c()"]);
    }
}
