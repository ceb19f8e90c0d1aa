//! Bytes as people save them, turned into text.

use std::borrow::Cow;
use std::fmt::Display;

use crate::error::{Error, ErrorKind, Result};

/// UTF-8's byte order mark, which some Windows programs put at the start of a file.
pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// How many of a file's first bytes [`wide_encoding`] needs.
pub const HEAD_BYTES: u64 = 4;

pub fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM).unwrap_or(bytes)
}

/// The text of a file's bytes, without a byte order mark. A stray invalid byte becomes U+FFFD.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    lossy(strip_bom(bytes))
}

/// Refuses UTF-16 and UTF-32, which would read as nonsense. `name` says what began with `head`.
pub fn refuse_wide(name: impl Display, head: &[u8]) -> Result<()> {
    match wide_encoding(head) {
        Some(encoding) => Err(not_utf8(name, encoding)),
        None => Ok(()),
    }
}

pub(super) fn not_utf8(name: impl Display, encoding: &'static str) -> Error {
    Error::new(format!("{name} is {encoding} text"))
        .with_kind(ErrorKind::WrongEncoding { encoding })
        .with_hint("save it as UTF-8")
}

/// Replaces each invalid byte with U+FFFD.
///
/// `String::from_utf8_lossy` would merge some neighbours into one, which Go ctxlog does not.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for _ in chunk.invalid() {
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
    Cow::Owned(text)
}

/// The `iconv` name of the UTF-16 or UTF-32 encoding that a file's first bytes show, if any.
pub fn wide_encoding(head: &[u8]) -> Option<&'static str> {
    match head {
        // These are byte order marks. UTF-32's comes first, because it begins as UTF-16's does.
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Some("UTF-16"),
        // Without a mark, two ASCII characters with a zero byte each give UTF-16 away.
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => Some("UTF-16LE"),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => Some("UTF-16BE"),
        _ => None,
    }
}

/// The line ending that a text uses, judged by its first line.
pub fn newline(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((first_line, _)) if first_line.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_encodings_are_known_by_their_first_bytes() {
        let cases: [(&[u8], Option<&str>); 8] = [
            (b"\xFF\xFE\0\0", Some("UTF-32")),
            (b"\0\0\xFE\xFF", Some("UTF-32")),
            (b"\xFF\xFEa\0", Some("UTF-16")),
            (b"\xFE\xFF", Some("UTF-16")),
            (b"a\0b\0", Some("UTF-16LE")),
            (b"\0a\0b", Some("UTF-16BE")),
            (b"\0\0\0\0", None),
            (BOM, None),
        ];
        for (head, expected) in cases {
            assert_eq!(wide_encoding(head), expected, "{head:?}");
        }
    }

    #[test]
    fn each_invalid_byte_is_replaced_on_its_own() {
        assert_eq!(text(b"\xEF\xBB\xBFa\xE2\x82b"), "a\u{fffd}\u{fffd}b");
    }

    #[test]
    fn the_first_line_decides_the_line_ending() {
        for (text, expected) in [("a\r\nb\n", "\r\n"), ("a\nb\r\n", "\n"), ("a\r", "\n")] {
            assert_eq!(newline(text), expected, "{text:?}");
        }
    }
}
