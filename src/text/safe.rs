//! Rendering stored text so that it stays text.
//!
//! Others wrote it, so it must not start a new line or a heading, drive a terminal, hide words, or
//! be read as shell syntax. Secrets are another matter, for which see `quote`.

use std::borrow::Cow;
use std::fmt::Write;

use super::budget::cut;
use super::hidden;

/// Markdown takes no fewer backticks for a fence.
const MIN_FENCE_LEN: usize = 3;

/// Whether a character breaks a line, drives a terminal or reorders what is displayed.
pub fn is_unsafe(character: char) -> bool {
    // These are the line and paragraph separators, and the controls of writing direction.
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether a character takes no room, so that it can hide inside a text.
pub fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{ad}' // The soft hyphen.
            | '\u{61c}' // The Arabic letter mark.
            | '\u{180e}' // The Mongolian vowel separator.
            | '\u{200b}'..='\u{200f}' // Zero-width characters and marks of direction.
            | '\u{2060}'..='\u{206f}' // The word joiner and other format controls.
            | '\u{feff}' // The byte order mark.
            | '\u{e0000}'..='\u{e007f}' // Tags, which can spell a whole hidden sentence.
    )
}

/// Spells an unsafe character as `\n`, `\r`, `\t` or `\u{1b}`.
pub fn push_escaped(out: &mut String, character: char) {
    match character {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        _ => write!(out, "\\u{{{:x}}}", u32::from(character)).expect("a String takes any write"),
    }
}

fn escape_where(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    let text = hidden::reveal(text);
    if !text.chars().any(&needs_escape) {
        return text;
    }
    let mut escaped = String::with_capacity(text.len() + r"\u{202e}".len());
    for character in text.chars() {
        if needs_escape(character) {
            push_escaped(&mut escaped, character);
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// Escapes every unsafe character, and reveals the hidden ones.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape_where(text, is_unsafe)
}

/// Like [`one_line`], but keeps line feeds and tabs.
pub fn lines(text: &str) -> Cow<'_, str> {
    escape_where(text, |character| {
        is_unsafe(character) && !matches!(character, '\n' | '\t')
    })
}

/// At most about `max` bytes of `text` on one line, in quotation marks that it cannot close.
pub fn quoted(text: &str, max: usize) -> String {
    // The first cut bounds the work, and the second takes back what the escapes added. A backslash
    // of the text's own would undo the one that goes before a quotation mark.
    let start = cut(text, max).replace('\\', r"\\").replace('"', "\\\"");
    let escaped = one_line(&start);
    format!("\"{}\"", without_open_escape(&cut(&escaped, max)))
}

/// Drops the backslash of an escape that a cut has halved.
fn without_open_escape(text: &str) -> Cow<'_, str> {
    let Some(kept) = text.strip_suffix('…') else {
        return Cow::Borrowed(text);
    };
    let backslashes = kept.len() - kept.trim_end_matches('\\').len();
    if backslashes.is_multiple_of(2) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", &kept[..kept.len() - 1]))
}

/// At most about `max` bytes of `text` as a Markdown code span, in which nothing is markup.
pub fn code(text: &str, max: usize) -> String {
    // A backtick cannot be escaped inside a span, and would close it.
    let mut visible = hidden::remove(&cut(text, max)).replace('`', "'");
    // Two backticks with nothing between them would open a span and not close it.
    if visible.is_empty() {
        visible.push(' ');
    }
    format!("`{}`", cut(&one_line(&visible), max))
}

/// Quotes `text` as one word of a POSIX shell command, if it needs that.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && text.chars().all(means_nothing_to_shell) {
        return Cow::Borrowed(text);
    }
    // Nothing is escaped inside single quotes, so each one closes them and opens them again.
    Cow::Owned(format!("'{}'", text.replace('\'', r"'\''")))
}

fn means_nothing_to_shell(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-./:@%+,".contains(character)
}

/// A Markdown code fence that nothing in `text` can close.
pub fn fence_for(text: &str) -> String {
    let backtick_runs = text.split(|character| character != '`');
    let longest_run = backtick_runs.map(str::len).max().unwrap_or(0);
    "`".repeat((longest_run + 1).max(MIN_FENCE_LEN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsafe_characters_are_spelled_out() {
        let text = "é\n\t\r\u{1b}\u{202e}";
        assert_eq!(one_line(text), r"é\n\t\r\u{1b}\u{202e}");
        assert_eq!(lines(text), "é\n\t\\r\\u{1b}\\u{202e}");
    }

    #[test]
    fn a_quotation_fits_with_its_escapes() {
        let cases = [
            ("a\"b", r#""a\"b""#),
            ("abcdefghi", r#""abcde…""#),
            ("a\nb\nc\nd", r#""a\nb…""#),
            (r#"a\" b"#, r#""a\\\" b""#),
            (r"a\", r#""a\\""#),
        ];
        for (text, expected) in cases {
            assert_eq!(quoted(text, 8), expected);
        }
    }

    #[test]
    fn a_code_span_hides_nothing_and_is_never_empty() {
        let cases = [
            ("a`b\n", r"`a'b\n`"),
            ("a\u{200b}b", "`ab`"),
            ("\u{200b}", "` `"),
        ];
        for (text, expected) in cases {
            assert_eq!(code(text, 20), expected);
        }
    }

    #[test]
    fn a_shell_word_is_quoted_only_if_it_needs_that() {
        let cases = [
            ("tasks/a-1.b", "tasks/a-1.b"),
            ("", "''"),
            ("a $b", "'a $b'"),
            ("it's", r"'it'\''s'"),
        ];
        for (text, expected) in cases {
            assert_eq!(shell_word(text), expected);
        }
    }

    #[test]
    fn a_fence_is_longer_than_any_run_of_backticks() {
        for (text, expected) in [("", "```"), ("a `` b", "```"), ("` ```` `", "`````")] {
            assert_eq!(fence_for(text), expected);
        }
    }
}
