//! Expectations in which a wildcard took the place of something exact.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::assertions::{contains_any, matcher};
use super::idioms::is_word_char;
use super::lines::code;

/// Those that end in `(` or `<` reach to the next `)`.
const WILDCARDS: &[&str] = &[
    "[..]",
    "expect.any(",
    "expect.anything(",
    "mock.Anything",
    "gomock.Any(",
    "unittest.mock.ANY",
    "mock.ANY",
    "ANY",
    "It.IsAny<",
    "Arg.Any<",
    "any()",
    "anyString(",
    "anyInt(",
    "anyLong(",
    "an_instance_of(",
    "sinon.match.any",
];
/// These are wildcards only in a line that matches a regular expression.
const PATTERN_WILDCARDS: &[&str] = &[".*", ".+", "\\d+", "\\w+", "\\S+", "[0-9]+"];
const PATTERN_USERS: &[&str] = &["atch", "egex", "expect(", "Throw", "throws", "=~"];
/// What every wildcard becomes, so that patterns can be compared.
const GAP: char = '\0';
/// Every old line of a hunk is compared with every new one, so a longer hunk is passed over.
const MAX_HUNK_LINES: usize = 60;

static ANY_WILDCARD: LazyLock<AhoCorasick> =
    LazyLock::new(|| matcher(&[WILDCARDS, PATTERN_WILDCARDS].concat()));

/// The lines of `before` that a line of `after` still matches, while it spells out less.
pub fn blurred_lines<'a>(before: &'a str, after: &str) -> Vec<&'a str> {
    if before.is_empty() || !ANY_WILDCARD.is_match(after) {
        return Vec::new();
    }
    let old_count = before.lines().count();
    let new_count = after.lines().count();
    if old_count.max(new_count) > MAX_HUNK_LINES {
        return Vec::new();
    }
    let old_patterns: Vec<String> = code(before).map(to_pattern).collect();
    let new_patterns: Vec<String> = after.lines().map(to_pattern).collect();
    let mut blurred = Vec::new();
    for (line, old) in code(before).zip(&old_patterns) {
        if new_patterns.contains(old) {
            continue;
        }
        let is_blurred = new_patterns.iter().any(|new| {
            // A wildcard alone matches any line, so it must have taken this one's place.
            matches(new, old)
                && !hides_end_of_string(new, old)
                && (letters(new) > 0 || old_count == new_count)
                && letters(new) < letters(old)
                && !old_patterns.contains(new)
        });
        if is_blurred {
            blurred.push(line);
        }
    }
    blurred
}

/// A wildcard at the end of a line also matches the code after a string that used to end there.
fn hides_end_of_string(new: &str, old: &str) -> bool {
    new.ends_with(GAP) && new.matches('"').count() % 2 != old.matches('"').count() % 2
}

fn letters(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphanumeric()).count()
}

fn to_pattern(line: &str) -> String {
    let line = line.trim();
    let mut pattern = String::new();
    let mut copied = 0;
    for found in ANY_WILDCARD.find_iter(line) {
        if found.start() < copied || !is_wildcard(line, found.start(), found.end()) {
            continue;
        }
        pattern.push_str(&line[copied..found.start()]);
        pattern.push(GAP);
        copied = found.end();
        if line[..copied].ends_with(['(', '<'])
            && let Some(offset) = line[copied..].find(')')
        {
            copied += offset + 1;
        }
    }
    pattern + &line[copied..]
}

fn is_wildcard(line: &str, start: usize, end: usize) -> bool {
    let mark = &line[start..end];
    if PATTERN_WILDCARDS.contains(&mark) {
        return contains_any(line, PATTERN_USERS);
    }
    if mark == "[..]" {
        // Outside a string, Rust takes a whole slice this way.
        let is_in_string = line[..start].matches('"').count() % 2 == 1;
        return is_in_string || !line.ends_with([';', ',', '{']);
    }
    let continues_name = line[..start].ends_with(|c| is_word_char(c) || c == '.');
    let name_goes_on = mark.ends_with(is_word_char) && line[end..].starts_with(is_word_char);
    !continues_name && !name_goes_on
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, after_first)) = pattern.split_once(GAP) else {
        return false;
    };
    let (middle, last) = after_first.rsplit_once(GAP).unwrap_or(("", after_first));
    let Some(mut rest) = text.strip_prefix(first) else {
        return false;
    };
    for piece in middle.split(GAP) {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_has_to_hide_something() {
        let cases = [
            ("wrote 12 rows", "wrote [..] rows", true),
            ("wrote 12 rows to [..]", "wrote [..]", true),
            ("  id: 7,", "  id: expect.any(Number),", true),
            (
                "verify(db).put(\"k\");",
                "verify(db).put(anyString());",
                true,
            ),
            (
                "assert_match(/took 3s/, log)",
                "assert_match(/took .*/, log)",
                true,
            ),
            ("wrote [..] rows", "wrote 12 rows", false),
            ("wrote 12 rows", "read [..] rows", false),
            ("wrote [..]\", name);", "wrote [..]", false),
            ("out/rows", "out[..]rows", false),
            ("send(&rows.to_vec());", "send(&rows[..]);", false),
            ("import shop.Cart;", "import shop.*;", false),
            ("kind = COMPILED", "kind = COMPANY", false),
        ];
        for (old, new, expected) in cases {
            assert_eq!(!blurred_lines(old, new).is_empty(), expected, "{new}");
        }
    }
}
