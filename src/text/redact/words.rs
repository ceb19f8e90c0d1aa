//! Cutting a text into the words and values that the rules judge.
//!
//! Every range here is of bytes. It begins and ends beside an ASCII character or at an end of the
//! text, so it can always be used to slice that text.

use std::ops::Range;

/// A run with no break that is this long is no English word.
const MIN_UNBROKEN_KEY_BYTES: usize = 16;

/// Sentences are hardly written without these, and passphrases mostly are.
const COMMON_WORDS: &str = "a an the is are was be to and or for in of on as if by at not no \
    from when with without must should can cannot please your you this that enter so but";

const LABEL_WORDS: &str = "password token key invalid required";

/// The punctuation that may follow a value in a sentence or in code.
pub const CLOSING_MARKS: [char; 7] = [',', '.', ':', ')', '}', ']', '\\'];

/// The word before another is looked for only this far, which bounds the cost.
const MAX_WORD_BYTES: usize = 40;

/// Names, flags and most tokens are made of these bytes.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Where the run of bytes that begins at `start` ends.
pub fn run_end(text: &str, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    let rest = &text.as_bytes()[start..];
    start + rest.iter().take_while(|&&byte| belongs(byte)).count()
}

/// The first word at or after `from`.
pub fn next_word(text: &str, from: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let start = from + bytes[from..].iter().position(|&byte| is_word_byte(byte))?;
    // In JSON, the letter of an escape such as `\n` would otherwise hide the prefix after it.
    let follows_backslash = start > 0 && bytes[start - 1] == b'\\';
    if follows_backslash && matches!(bytes[start], b'n' | b'r' | b't') {
        return Some(start..start + 1);
    }
    Some(start..run_end(text, start, is_word_byte))
}

/// Whether `word` is among `known`, in any letter case.
pub fn is_one_of(word: &str, known: &[&str]) -> bool {
    known.iter().any(|known| word.eq_ignore_ascii_case(known))
}

/// Whether `word` is in a `list` that spaces separate, in any letter case.
pub fn is_among(word: &str, list: &str) -> bool {
    let mut known = list.as_bytes().split(|&byte| byte == b' ');
    known.any(|known| word.as_bytes().eq_ignore_ascii_case(known))
}

pub fn is_common_word(word: &str) -> bool {
    is_among(word, COMMON_WORDS)
}

/// Whether a quotation is a message or a label, such as "Password is required".
pub fn is_sentence(text: &str) -> bool {
    let spaced = text.split(' ').filter(|word| word.len() > 1);
    let mut words = spaced.map(|word| word.trim_end_matches([':', '?', '.']));
    text.contains(' ') && words.any(|word| is_common_word(word) || is_among(word, LABEL_WORDS))
}

pub fn skip_blanks(text: &str, start: usize) -> usize {
    run_end(text, start, |byte| byte == b' ' || byte == b'\t')
}

/// The word that ends one space before `start`, or nothing.
pub fn word_before(text: &str, start: usize) -> &str {
    let Some(before) = text[..start].strip_suffix(' ') else {
        return "";
    };
    let near = before.bytes().rev().take(MAX_WORD_BYTES);
    let length = near.take_while(|&byte| is_word_byte(byte)).count();
    &before[before.len() - length..]
}

/// The runs of letters and of digits in `text`. A capital begins a new one, so `myAPIKey2` has
/// `my`, `API`, `Key` and `2`.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let start = run_end(text, position, |byte| !byte.is_ascii_alphanumeric());
        position = piece_end(text, start)?;
        Some(&text[start..position])
    })
}

fn piece_end(text: &str, start: usize) -> Option<usize> {
    if text.as_bytes().get(start)?.is_ascii_digit() {
        return Some(run_end(text, start, |byte| byte.is_ascii_digit()));
    }
    let capitals_end = run_end(text, start, |byte| byte.is_ascii_uppercase());
    let end = run_end(text, capitals_end, |byte| byte.is_ascii_lowercase());
    if capitals_end - start > 1 && end > capitals_end {
        // The last capital begins the next word.
        return Some(capitals_end - 1);
    }
    Some(end)
}

/// An unquoted value without the punctuation of the sentence or the code around it.
pub fn without_closing_marks(text: &str, value: Range<usize>) -> Range<usize> {
    if text[value.clone()].ends_with("...") {
        return value;
    }
    let kept = text[value.clone()].trim_end_matches(CLOSING_MARKS);
    value.start..value.start + kept.len()
}

/// Whether `text` is more like a key than like words: it has a digit, or a long run with no break.
pub fn looks_random(text: &str) -> bool {
    let mut parts = text.split(['_', '-']);
    text.bytes().any(|byte| byte.is_ascii_digit())
        || parts.any(|part| part.len() >= MIN_UNBROKEN_KEY_BYTES)
}

/// The quotation mark that `text` begins with, or nothing. In JSON within JSON it is escaped.
pub fn leading_quote(text: &str) -> &'static str {
    ["\"", "'", "\\\""]
        .into_iter()
        .find(|quote| text.starts_with(quote))
        .unwrap_or("")
}

/// How long the letter before a quotation is, as in `f"…"`. Mostly there is none.
pub fn string_prefix_len(text: &str) -> usize {
    match text.as_bytes() {
        [b'f' | b'b' | b'r' | b'u' | b'N', b'"' | b'\'', next, ..] if *next != b' ' => 1,
        _ => 0,
    }
}

/// The value that begins at `start`: what a quotation holds, or else one word of a shell command.
pub fn value_at(text: &str, mut start: usize) -> Option<Range<usize>> {
    // Bash's `$'…'` is a quotation too.
    if text[start..].starts_with("$'") {
        start += "$".len();
    }
    // So are Python's `f"…"` and `b'…'`, and SQL's `N'…'`.
    start += string_prefix_len(&text[start..]);
    let quote = leading_quote(&text[start..]);
    start += quote.len();
    let end = if quote.is_empty() {
        shell_word_end(text, start)
    } else {
        quotation_end(text, start, quote)
    };
    (end > start).then_some(start..end)
}

/// A space that a backslash escapes does not end the word.
fn shell_word_end(text: &str, start: usize) -> usize {
    let mut end = run_end(text, start, is_shell_word_byte);
    while (text[start..end].ends_with('\\') && text[end..].starts_with(' '))
        || is_ampersand_in_word(text, end)
    {
        end = run_end(text, end + 1, is_shell_word_byte);
    }
    end
}

/// A password may have an `&`, but one before `name=` begins the next parameter of a URL.
fn is_ampersand_in_word(text: &str, at: usize) -> bool {
    if !text[at..].starts_with('&') {
        return false;
    }
    let next_end = run_end(text, at + 1, is_shell_word_byte);
    next_end > at + 1 && !text[at..next_end].contains('=')
}

fn is_shell_word_byte(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !b"\"'`;&|".contains(&byte)
}

/// A quotation that is never closed ends with its line, so that a stray mark hides no more.
fn quotation_end(text: &str, start: usize, quote: &str) -> usize {
    let bytes = text.as_bytes();
    for index in start..bytes.len() {
        let closes = bytes[index..].starts_with(quote.as_bytes()) && bytes[index - 1] != b'\\';
        if closes || bytes[index] == b'\n' {
            return index;
        }
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_a_quotation_or_one_word() {
        let cases = [
            ("a b", Some("a")),
            ("a;b", Some("a")),
            (r"a\ b c", Some(r"a\ b")),
            ("'a b' c", Some("a b")),
            ("$'a b' c", Some("a b")),
            (r#""a\"b" c"#, Some(r#"a\"b"#)),
            (r#"\"a b\" c"#, Some("a b")),
            ("'a b\nc", Some("a b")),
            ("'' a", None),
            (" a", None),
        ];
        for (text, expected) in cases {
            let value = value_at(text, 0).map(|value| &text[value]);
            assert_eq!(value, expected, "{text}");
        }
    }

    #[test]
    fn a_digit_or_a_long_run_looks_random() {
        let cases = [
            ("hunter2", true),
            ("abcdefghijklmnop", true),
            ("abcdefghijklmno", false),
            ("a-long-name_with_many_words", false),
        ];
        for (text, expected) in cases {
            assert_eq!(looks_random(text), expected, "{text}");
        }
    }
}
