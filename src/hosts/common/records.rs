//! Reading a transcript's records where they lie: streamed, and never changed.
//!
//! A bad record spoils nothing else. It is skipped, and the functions here return how many were.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::fields::Fields;
use crate::error::{IoContext, Result};
use crate::text::{decode, json};

/// A larger record counts as bad, so that a damaged file cannot use up the memory.
const MAX_RECORD_BYTES: usize = 64 << 20;
/// Most lines fit in a buffer of this size, and are then read without being copied.
const BUFFER_BYTES: usize = 256 << 10;

/// Opens a transcript, and decompresses it if its name ends in `.zst`.
pub fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    let file = File::open(path).context("open", path)?;
    let mut input = buffered(file);
    let head = input.fill_buf().context("read", path)?;
    decode::refuse_wide(path.display(), head)?;
    if is_compressed(path) {
        return decompress(input).context("read", path);
    }
    Ok(Box::new(input))
}

pub fn buffered(input: impl Read) -> impl BufRead {
    BufReader::with_capacity(BUFFER_BYTES, input)
}

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "zst")
}

/// Decodes a Zstandard stream, which may have several frames.
pub fn decompress<'a>(input: impl BufRead + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let decoder = zstd::Decoder::with_buffer(input)?;
    Ok(Box::new(BufReader::new(decoder)))
}

/// Calls `read` with the fields of a JSON object, and says whether the bytes were one.
pub fn parse(bytes: &[u8], read: impl FnOnce(&Fields<'_>)) -> bool {
    let text = decode::text(bytes);
    // Hosts written in JavaScript may cut a string between the halves of a surrogate pair.
    let mended = json::mend_surrogates(&text);
    let Ok(fields) = Fields::parse(mended.as_deref().unwrap_or(&text)) else {
        return false;
    };
    read(&fields);
    true
}

/// Reads a file of JSON Lines.
pub fn read_jsonl(path: &Path, mut read: impl FnMut(&Fields<'_>)) -> Result<u32> {
    let mut input = open(path)?;
    Ok(read_lines(&mut input, |line| parse(line, &mut read)))
}

/// Reads a file that is one JSON object.
pub fn read_document(path: &Path, read: impl FnOnce(&Fields<'_>)) -> Result<u32> {
    let mut input = open(path)?.take(MAX_RECORD_BYTES as u64);
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).context("read", path)?;
    if parse(&bytes, read) { Ok(0) } else { Ok(1) }
}

/// Hands each line that is not blank to `read`, trimmed. `read` says whether it was a record.
///
/// A stream that breaks off counts as one bad record.
pub fn read_lines(input: &mut dyn BufRead, mut read: impl FnMut(&[u8]) -> bool) -> u32 {
    let mut bad_records = 0;
    // This holds the start of a line that reaches past the input's buffer.
    let mut long_line = Vec::new();
    loop {
        let Ok(buffer) = input.fill_buf() else {
            return bad_records + 1;
        };
        if buffer.is_empty() {
            break;
        }
        let Some(end) = memchr::memchr(b'\n', buffer) else {
            extend_line(&mut long_line, buffer);
            let length = buffer.len();
            input.consume(length);
            continue;
        };
        let line = if long_line.is_empty() {
            &buffer[..end]
        } else {
            extend_line(&mut long_line, &buffer[..end]);
            &long_line
        };
        if is_oversized(line) || !read_unless_blank(line, &mut read) {
            bad_records += 1;
        }
        long_line.clear();
        input.consume(end + 1);
    }
    if is_oversized(&long_line) {
        return bad_records + 1;
    }
    // A last line that has no end may still be being written, so it is not bad if it fails.
    read_unless_blank(&long_line, &mut read);
    bad_records
}

fn is_oversized(line: &[u8]) -> bool {
    line.len() > MAX_RECORD_BYTES
}

fn extend_line(line: &mut Vec<u8>, more: &[u8]) {
    if !is_oversized(line) {
        line.extend_from_slice(more);
    }
}

fn read_unless_blank(line: &[u8], read: &mut impl FnMut(&[u8]) -> bool) -> bool {
    let line = line.trim_ascii();
    if line.is_empty() || read(line) {
        return true;
    }
    // A writer that was killed leaves half a record, and the next one goes on in the same line.
    let mut whole_records = Vec::new();
    let mut rest = line;
    while let Some(start) = start_of_last_object(rest) {
        whole_records.push(&rest[start..]);
        rest = rest[..start].trim_ascii_end();
    }
    if whole_records != [line] {
        for record in whole_records.into_iter().rev() {
            read(record);
        }
    }
    false
}

/// Where the object begins whose closing brace ends `text`.
fn start_of_last_object(text: &[u8]) -> Option<usize> {
    if !text.ends_with(b"}") {
        return None;
    }
    let mut depth = 0;
    let mut is_in_string = false;
    for (offset, byte) in text.iter().enumerate().rev() {
        match byte {
            b'"' if !is_escaped(&text[..offset]) => is_in_string = !is_in_string,
            b'}' if !is_in_string => depth += 1,
            b'{' if !is_in_string && depth == 1 => return Some(offset),
            b'{' if !is_in_string => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Whether the character that follows `before` is escaped.
fn is_escaped(before: &[u8]) -> bool {
    let backslashes = before.iter().rev().take_while(|&&byte| byte == b'\\');
    backslashes.count() % 2 == 1
}

/// Whether raw bytes contain `text`. This lets a reader pass over a line without parsing it.
pub fn contains(bytes: &[u8], text: &str) -> bool {
    find(bytes, text).is_some()
}

pub fn contains_twice(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find_iter(bytes, text).nth(1).is_some()
}

pub fn find(bytes: &[u8], text: &str) -> Option<usize> {
    memchr::memmem::find(bytes, text.as_bytes())
}

/// At most the first `max` bytes of a line.
pub fn head(line: &[u8], max: usize) -> &[u8] {
    &line[..line.len().min(max)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_lines_are_counted_whatever_the_size_of_the_buffer() {
        let cases = [
            ("", 0, 0),
            ("{}\r\n\n  \n{\"a\":1}\n", 2, 0),
            ("{}\nnot json\n{}\n", 2, 1),
            ("{}\n{\"a\":1}", 2, 0),
            ("{}\n{\"torn\":", 1, 0),
            ("{\"torn\":\"a{\"b\":\"}\\\"\"}\n", 1, 1),
            ("{\"a\":{}}{}\n", 2, 1),
        ];
        for (text, expected_good, expected_bad) in cases {
            for capacity in [1, 3, 100] {
                let mut input = BufReader::with_capacity(capacity, text.as_bytes());
                let mut good = 0;
                let bad = read_lines(&mut input, |line| parse(line, |_| good += 1));
                assert_eq!(good, expected_good, "{text:?}");
                assert_eq!(bad, expected_bad, "{text:?}");
            }
        }
    }
}
