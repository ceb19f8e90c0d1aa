//! Private keys in PEM blocks, even with one end cut off. Certificates are public, and stay.

use std::ops::Range;

use memchr::memmem;

use super::words::run_end;

/// What fences the label in the first and last lines of a block.
const DASHES: &str = "-----";

/// A run of Base64 that is this long is no word of a sentence.
const MIN_BODY_BYTES: usize = 20;

/// The body begins within this many bytes of the first line, after any quotes and headers.
const BODY_WITHIN_BYTES: usize = 160;

/// The private key whose first or last line begins at `word`.
pub fn private_key(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let marker = &text[word.clone()];
    let is_header = marker.ends_with("-----BEGIN");
    if !is_header && !marker.ends_with("-----END") {
        return None;
    }
    let label_end = run_end(text, word.end, |byte| {
        byte.is_ascii_uppercase() || byte == b' '
    });
    if !text[word.end..label_end].contains("PRIVATE KEY") {
        return None;
    }
    let line_end = run_end(text, label_end, |byte| byte == b'-');
    if !is_header {
        let start = body_start(text, word.end - "-----END".len())?;
        return Some(start..line_end);
    }
    if !body_follows(&text[line_end..]) {
        return None;
    }
    // A key whose end was cut off is still a secret, so all the rest goes.
    let end = footer_end(text, label_end).unwrap_or(text.len());
    Some(word.start..end)
}

/// Where the block begins that `text` ends inside of, if it does.
pub fn open_block(text: &str) -> Option<usize> {
    let start = memmem::rfind(text.as_bytes(), b"-----BEGIN")?;
    footer_end(text, start).is_none().then_some(start)
}

/// A sentence or a `grep` may name the first line alone.
fn body_follows(rest: &str) -> bool {
    let near = &rest[..rest.floor_char_boundary(BODY_WITHIN_BYTES)];
    near.starts_with(['\r', '\n']) || near.starts_with("\\n") || has_body(near)
}

fn has_body(text: &str) -> bool {
    let mut runs = text.as_bytes().split(|&byte| !is_base64(byte));
    runs.any(|run| run.len() >= MIN_BODY_BYTES)
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Where the lines of Base64 before a last line begin.
fn body_start(text: &str, footer_start: usize) -> Option<usize> {
    let before = text[..footer_start].bytes().rev();
    let length = before
        .take_while(|&byte| is_base64(byte) || b"\r\n\\".contains(&byte))
        .count();
    let start = footer_start - length;
    has_body(&text[start..footer_start]).then_some(start)
}

/// Where the first `-----END LABEL-----` after `from` ends.
fn footer_end(text: &str, from: usize) -> Option<usize> {
    let footer_start = from + text[from..].find("-----END")?;
    let label_start = footer_start + DASHES.len();
    let label_end = label_start + text[label_start..].find(DASHES)?;
    Some(label_end + DASHES.len())
}
