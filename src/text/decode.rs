//! Bytes as people save them, turned into text.

use std::borrow::Cow;
use std::fmt::Display;

use crate::error::{Error, Result};

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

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

pub(super) fn not_utf8(name: impl Display, encoding: &str) -> Error {
    Error::new(format!("{name} is {encoding} text")).with_hint("save it as UTF-8")
}

/// Replaces each invalid byte with U+FFFD. `String::from_utf8_lossy` merges neighbours; Go ctxlog does not.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    Cow::Owned(text)
}

/// The `iconv` name of the UTF-16 or UTF-32 encoding that a file's first bytes show, if any.
pub fn wide_encoding(head: &[u8]) -> Option<&'static str> {
    match head {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Some("UTF-16"),
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => Some("UTF-16LE"),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => Some("UTF-16BE"),
        _ => None,
    }
}

/// The line ending that a text uses.
pub fn newline(text: &str) -> &'static str {
    if text
        .split_once('\n')
        .is_some_and(|(line, _)| line.ends_with('\r'))
    {
        "\r\n"
    } else {
        "\n"
    }
}
