//! Keeping any text on one journal line, with as few backslashes as reading it back allows.
//!
//! People read and grep the journal, so a path or a regex should look as it was typed.

use std::borrow::Cow;

use crate::text::safe;

/// The characters that may follow a backslash. Before any other, a backslash stands for itself.
const ESCAPABLE: &str = "\\nrtu[,;:";

/// The highest code point is `10ffff`.
const MAX_HEX_DIGITS: usize = 6;

/// Escapes unsafe characters, and those of `separators`, which are all in [`ESCAPABLE`].
pub fn escape(text: &str, separators: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if safe::is_unsafe(character) {
            safe::push_escaped(&mut escaped, character);
            continue;
        }
        let is_ambiguous = character == '\\' && could_end_escape(characters.peek().copied());
        if is_ambiguous || separators.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// A list's item on one line, such that it cannot pass for two where items are joined by commas.
pub fn escape_list_item(item: &str) -> String {
    escape(item, ",")
}

/// Whether a backslash in front of `next` could be read as an escape.
fn could_end_escape(next: Option<char>) -> bool {
    match next {
        // An unsafe character is itself written with a backslash.
        Some(next) => ESCAPABLE.contains(next) || safe::is_unsafe(next),
        // The caller may put a separator after the text.
        None => true,
    }
}

pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        rest = after;
        plain.push(take_escaped(&mut rest).unwrap_or('\\'));
    }
    plain.push_str(rest);
    Cow::Owned(plain)
}

/// Takes what follows a backslash off the front of `rest`, if it makes an escape.
fn take_escaped(rest: &mut &str) -> Option<char> {
    let character = match rest.chars().next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'u' => return take_code_point(rest),
        other if ESCAPABLE.contains(other) => other,
        _ => return None,
    };
    *rest = &rest[1..];
    Some(character)
}

/// Takes the likes of `u{1b}` off the front of `rest`.
fn take_code_point(rest: &mut &str) -> Option<char> {
    let inside = rest.strip_prefix("u{")?;
    let mut candidates = inside.bytes().take(MAX_HEX_DIGITS + 1);
    let digits = candidates.position(|byte| byte == b'}')?;
    let code_point = u32::from_str_radix(&inside[..digits], 16).ok()?;
    let character = char::from_u32(code_point)?;
    *rest = &inside[digits + 1..];
    Some(character)
}

/// The offsets at which `separator` occurs without being escaped.
pub fn find_all<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(separator)
        .map(|(offset, _)| offset)
        .filter(|&offset| !ends_in_open_escape(&text[..offset]))
}

/// Backslashes escape each other in pairs, so only an odd one out escapes what follows.
fn ends_in_open_escape(text: &str) -> bool {
    let backslashes = text.bytes().rev().take_while(|&byte| byte == b'\\');
    backslashes.count() % 2 == 1
}

/// Like `str::split`, but an escaped separator does not count.
pub fn split<'a>(text: &'a str, separator: &'a str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for offset in find_all(text, separator) {
        parts.push(&text[start..offset]);
        start = offset + separator.len();
    }
    parts.push(&text[start..]);
    parts
}

/// Like `str::split_once`, but an escaped separator does not count.
pub fn split_once<'a>(text: &'a str, separator: &'a str) -> Option<(&'a str, &'a str)> {
    let offset = find_all(text, separator).next()?;
    Some((&text[..offset], &text[offset + separator.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_be_misread_is_escaped() {
        let cases = [
            (r"\d+ C:\Users", "", r"\d+ C:\Users"),
            (r"C:\temp", "", r"C:\\temp"),
            (r"ends in \", "", r"ends in \\"),
            ("a\nb\tc\r", "", r"a\nb\tc\r"),
            ("\\\n", "", r"\\\n"),
            ("\u{1b}[2J", "", r"\u{1b}[2J"),
            ("a, b; c", ",", r"a\, b; c"),
            ("a, b; c", ",;", r"a\, b\; c"),
        ];
        for (text, separators, escaped) in cases {
            assert_eq!(escape(text, separators), escaped);
            assert_eq!(unescape(escaped), text);
        }
    }

    #[test]
    fn a_backslash_that_makes_no_escape_stands_for_itself() {
        for text in [r"\", r"\é", r"\user", r"\u{}", r"\u{d800}", r"\u{0000041}"] {
            assert_eq!(unescape(text), text);
        }
    }

    #[test]
    fn an_escaped_separator_does_not_split() {
        let cases: [(&str, &[&str]); 4] = [
            ("", &[""]),
            ("a, b", &["a", "b"]),
            (r"a\, b", &[r"a\, b"]),
            (r"a\\, b", &[r"a\\", "b"]),
        ];
        for (text, parts) in cases {
            assert_eq!(split(text, ", "), parts);
        }
    }
}
