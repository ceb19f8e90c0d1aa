//! Splitting text into identifiers, and identifiers into words.

use std::ops::Range;
use std::str::Split;

use super::vocabulary::is_stop_word;

/// What follows this much of an identifier is data, such as a hash or base64.
const MAX_IDENTIFIER_BYTES: usize = 80;
/// A single letter says nothing, and a longer word than these is data too.
const WORD_BYTES: Range<usize> = 2..40;
/// Chinese and Japanese, which are written without spaces.
const UNSPACED_SCRIPTS: Range<char> = '\u{2e80}'..'\u{a000}';

/// The runs of letters, digits and underscores in `text`.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    Identifiers {
        rest: text,
        pieces: None,
    }
}

type CharTest = fn(char) -> bool;

/// History's scan runs this over every changed line, so it finds the runs by their bytes, and
/// decodes only those that are not ASCII.
struct Identifiers<'a> {
    rest: &'a str,
    /// What is left of a run that is not ASCII, and so may hold punctuation such as `…`.
    pieces: Option<Split<'a, CharTest>>,
}

impl<'a> Identifiers<'a> {
    fn next_run(&mut self) -> Option<&'a str> {
        let start = self.rest.bytes().position(may_be_in_identifier)?;
        let from_start = &self.rest[start..];
        let length = from_start
            .bytes()
            .position(|byte| !may_be_in_identifier(byte));
        let (run, rest) = from_start.split_at(length.unwrap_or(from_start.len()));
        self.rest = rest;
        Some(run)
    }
}

impl<'a> Iterator for Identifiers<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            if let Some(pieces) = &mut self.pieces {
                match pieces.find(|piece| !piece.is_empty()) {
                    Some(piece) => return Some(piece),
                    None => self.pieces = None,
                }
            }
            let run = self.next_run()?;
            if run.is_ascii() {
                return Some(run);
            }
            self.pieces = Some(run.split(is_separator as CharTest));
        }
    }
}

fn may_be_in_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

/// The words of one identifier that are worth searching for, and then all of it, in lower case.
pub fn words(identifier: &str) -> Vec<String> {
    let parts = parts(identifier);
    let mut words: Vec<String> = parts.iter().map(|part| part.to_lowercase()).collect();
    if parts.len() > 1 {
        words.push(parts.concat().to_lowercase());
    }
    words.retain(|word| WORD_BYTES.contains(&word.len()) && !is_stop_word(word));
    words
}

/// The parts of one identifier, as they are written.
pub fn parts(identifier: &str) -> Vec<&str> {
    let identifier = &identifier[..identifier.floor_char_boundary(MAX_IDENTIFIER_BYTES)];
    let mut parts = Vec::new();
    for piece in identifier.split('_') {
        add_parts(piece, &mut parts);
    }
    parts
}

/// Adds `parseHTTPHeader` as `parse`, `HTTP` and `Header`.
fn add_parts<'a>(piece: &'a str, parts: &mut Vec<&'a str>) {
    let chars: Vec<(usize, char)> = piece.char_indices().collect();
    // Without a dictionary, overlapping pairs of characters are the best guess at such words.
    if chars.len() > 2 && piece.contains(|c| UNSPACED_SCRIPTS.contains(&c)) {
        for pair in chars.windows(2) {
            let (start, _) = pair[0];
            let (last_start, last) = pair[1];
            parts.push(&piece[start..last_start + last.len_utf8()]);
        }
        return;
    }
    let mut start = 0;
    for index in 1..chars.len() {
        let (_, previous) = chars[index - 1];
        let (offset, current) = chars[index];
        let is_before_lowercase = chars
            .get(index + 1)
            .is_some_and(|(_, next)| next.is_lowercase());
        let follows_acronym = previous.is_uppercase() && is_before_lowercase;
        if current.is_uppercase() && (previous.is_lowercase() || follows_acronym) {
            parts.push(&piece[start..offset]);
            start = offset;
        }
    }
    parts.push(&piece[start..]);
}

/// The words of all the identifiers in `text`.
pub fn words_in(text: &str) -> impl Iterator<Item = String> {
    identifiers(text).flat_map(words)
}

/// The runs of letters and digits in `text`, in lower case, with none left out and none split.
pub fn plain_words(text: &str) -> Vec<String> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    runs.filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_split_into_telling_words() {
        let cases = [
            (
                "parseHTTPHeader_v2",
                "parse http header v2 parsehttpheaderv2",
            ),
            ("use the x cache", "cache"),
            ("déjà…vu, é.ok", "déjà vu é ok"),
            ("接続プール", "接続 続プ プー ール 接続続ププーール"),
            ("", ""),
        ];
        for (text, expected) in cases {
            assert_eq!(Vec::from_iter(words_in(text)).join(" "), expected);
        }
    }

    #[test]
    fn plain_words_are_all_kept() {
        assert_eq!(plain_words("src/Auth_a.rs"), ["src", "auth", "a", "rs"]);
    }
}
