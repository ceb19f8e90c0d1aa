//! Rendering stored text so that it stays text: no new line, heading, terminal control or shell syntax.

use std::borrow::Cow;
use std::fmt::Write;

/// Whether `c` breaks a line, drives a terminal or reorders what is displayed.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells an unsafe character as `\n`, `\r`, `\t` or `\u{1b}`.
pub fn push_escaped(out: &mut String, c: char) {
    match c {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        _ => write!(out, "\\u{{{:x}}}", u32::from(c)).expect("a String takes any write"),
    }
}

fn escape_where(text: &str, escaped: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.chars().any(&escaped) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if escaped(c) {
            push_escaped(&mut out, c)
        } else {
            out.push(c)
        }
    }
    Cow::Owned(out)
}

pub fn one_line(text: &str) -> Cow<'_, str> {
    escape_where(text, is_unsafe)
}

/// At most about `max` bytes of `text` on one line, in quotation marks that it cannot close.
pub fn quoted(text: &str, max: usize) -> String {
    let escaped = one_line(&super::budget::cut(text, max)).replace('"', "\\\"");
    format!("\"{}\"", super::budget::cut(&escaped, max))
}

/// Whether `c` takes no room, so that it can hide inside a text.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// At most about `max` bytes of `text` as a Markdown code span on one line, in which nothing is markup.
pub fn code(text: &str, max: usize) -> String {
    let visible: String = super::budget::cut(text, max)
        .chars()
        .filter(|&c| !is_invisible(c))
        .map(|c| if c == '`' { '\'' } else { c })
        .collect();
    format!(
        "`{}`",
        super::budget::cut(
            &one_line(if visible.is_empty() { " " } else { &visible }),
            max
        )
    )
}

/// Keeps line feeds and tabs, and escapes the other unsafe characters.
pub fn lines(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| is_unsafe(c) && c != '\n' && c != '\t')
}

/// Quotes `text` as one word of a POSIX shell command, if it needs that.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    if !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-./:@%+,".contains(c))
    {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("'{}'", text.replace('\'', r"'\''")))
    }
}

/// A Markdown code fence that nothing in `text` can close.
pub fn fence_for(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat((longest_run + 1).max(3))
}
