//! Keeping any text on one journal line, with as few backslashes as reading it back allows.

use std::borrow::Cow;

use crate::text::safe;

/// The characters that may follow a backslash. Before any other, a backslash stands for itself.
const ESCAPABLE: &str = "\\nrtu[,;:";

/// Escapes unsafe characters, and those of `separators`, which are all in [`ESCAPABLE`].
pub fn escape(text: &str, separators: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if safe::is_unsafe(c) {
            safe::push_escaped(&mut out, c);
            continue;
        }
        let reads_as_escape =
            |next: Option<&char>| next.is_none_or(|&c| ESCAPABLE.contains(c) || safe::is_unsafe(c));
        if separators.contains(c) || (c == '\\' && reads_as_escape(chars.peek())) {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let (c, length) = match after.chars().next() {
            Some('n') => ('\n', 1),
            Some('r') => ('\r', 1),
            Some('t') => ('\t', 1),
            Some('u') => code_point(after).unwrap_or(('\\', 0)),
            Some(c) if ESCAPABLE.contains(c) => (c, 1),
            _ => ('\\', 0),
        };
        out.push_str(before);
        out.push(c);
        rest = &after[length..];
    }
    out.push_str(rest);
    Cow::Owned(out)
}

/// Reads `u{1b}` and says how long that is.
fn code_point(text: &str) -> Option<(char, usize)> {
    let inside = text.strip_prefix("u{")?;
    let digits = inside.bytes().take(7).position(|byte| byte == b'}')?;
    Some((
        char::from_u32(u32::from_str_radix(&inside[..digits], 16).ok()?)?,
        digits + 3,
    ))
}

/// Where `separator` occurs without being escaped.
pub fn find_all<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = usize> + 'a {
    let escaped = |at: usize| {
        text[..at]
            .bytes()
            .rev()
            .take_while(|&byte| byte == b'\\')
            .count()
            % 2
            == 1
    };
    text.match_indices(separator)
        .map(|(at, _)| at)
        .filter(move |&at| !escaped(at))
}

pub fn split<'a>(text: &'a str, separator: &'a str) -> Vec<&'a str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in find_all(text, separator) {
        parts.push(&text[start..at]);
        start = at + separator.len();
    }
    parts.push(&text[start..]);
    parts
}

pub fn split_once<'a>(text: &'a str, separator: &'a str) -> Option<(&'a str, &'a str)> {
    find_all(text, separator)
        .next()
        .map(|at| (&text[..at], &text[at + separator.len()..]))
}
