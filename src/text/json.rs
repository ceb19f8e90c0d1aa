//! JSON as other programs write it, and as we do.

use std::io::{self, Write};

use memchr::memchr;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// The length of an escape such as `\u00e9`.
const ESCAPE_BYTES: usize = 6;

/// Compact JSON that no terminal or line splitter acts on. See [`needs_extra_escape`].
struct OneLine;

impl Formatter for OneLine {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if fragment.is_ascii() {
            return out.write_all(fragment.as_bytes());
        }
        let mut written_to = 0;
        for (index, character) in fragment.char_indices() {
            if needs_extra_escape(character) {
                let before = &fragment[written_to..index];
                write!(out, "{before}\\u{:04x}", u32::from(character))?;
                written_to = index + character.len_utf8();
            }
        }
        out.write_all(&fragment.as_bytes()[written_to..])
    }

    fn write_raw_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        // In valid JSON a bare CR can only be padding between tokens, so it is safe to leave out.
        for part in fragment.split('\r') {
            self.write_string_fragment(out, part)?;
        }
        Ok(())
    }
}

/// Whether we escape a character although JSON does not require it.
///
/// Terminals act on the C1 controls, and some programs end a line at U+2028 or U+2029.
pub fn needs_extra_escape(character: char) -> bool {
    matches!(character, '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}')
}

/// Writes a value on one line, without a line ending.
pub fn write(out: &mut (impl Write + ?Sized), value: &impl Serialize) -> io::Result<()> {
    let mut serializer = Serializer::with_formatter(out, OneLine);
    value.serialize(&mut serializer).map_err(io::Error::from)
}

pub fn to_vec(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes, value).expect("our types serialize, and a Vec takes any write");
    bytes
}

/// The values as JSON Lines.
pub fn lines<T: Serialize>(values: impl IntoIterator<Item = T>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for value in values {
        bytes.append(&mut to_vec(&value));
        bytes.push(b'\n');
    }
    bytes
}

pub fn to_string(value: &impl Serialize) -> String {
    String::from_utf8(to_vec(value)).expect("JSON is UTF-8")
}

/// Key and value pairs that serialize as an object, in their order.
pub struct Pairs<'a, K, V>(pub &'a [(K, V)]);

impl<K: Serialize, V: Serialize> Serialize for Pairs<'_, K, V> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// An object or array that is written piece by piece, for output that need not fit in memory.
pub struct Stream<'a> {
    out: &'a mut dyn Write,
    closing_bracket: &'static [u8],
    is_empty: bool,
}

impl<'a> Stream<'a> {
    pub fn object(out: &'a mut dyn Write) -> io::Result<Self> {
        out.write_all(b"{")?;
        Ok(Self {
            out,
            closing_bracket: b"}",
            is_empty: true,
        })
    }

    /// Adds a field to an object.
    pub fn field(&mut self, key: &str, value: &impl Serialize) -> io::Result<()> {
        self.item(&key)?;
        self.out.write_all(b":")?;
        write(self.out, value)
    }

    /// Opens a field whose value is an array.
    pub fn array(&mut self, key: &str) -> io::Result<Stream<'_>> {
        self.item(&key)?;
        self.out.write_all(b":[")?;
        Ok(Stream {
            out: self.out,
            closing_bracket: b"]",
            is_empty: true,
        })
    }

    /// Adds a value to an array.
    pub fn item(&mut self, value: &impl Serialize) -> io::Result<()> {
        if !self.is_empty {
            self.out.write_all(b",")?;
        }
        self.is_empty = false;
        write(self.out, value)
    }

    pub fn end(self) -> io::Result<()> {
        self.out.write_all(self.closing_bracket)
    }
}

/// Replaces escapes of lone surrogates with `\ufffd`, or returns `None` if there are none.
///
/// JavaScript writes them when it cuts a string inside an emoji, and serde_json refuses them.
pub fn mend_surrogates(json: &str) -> Option<String> {
    let mut mended: Option<String> = None;
    let mut position = 0;
    while let Some(start) = next_backslash(json, position) {
        let end = start + ESCAPE_BYTES;
        position = match (escaped_unit(json, start), escaped_unit(json, end)) {
            // A high surrogate and then a low one are a whole character.
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => end + ESCAPE_BYTES,
            (Some(0xD800..=0xDFFF), _) => {
                // The new escape is as long as the old, so offsets hold for both texts.
                let copy = mended.get_or_insert_with(|| json.to_owned());
                copy.replace_range(start..end, "\\ufffd");
                end
            }
            // The escaped character is skipped too, since it may itself be a backslash.
            _ => start + 2,
        };
    }
    mended
}

fn next_backslash(json: &str, from: usize) -> Option<usize> {
    let rest = json.as_bytes().get(from..)?;
    Some(from + memchr(b'\\', rest)?)
}

/// The UTF-16 code unit of the `\uXXXX` at `start`, if there is one.
fn escaped_unit(json: &str, start: usize) -> Option<u16> {
    let digits = json.get(start..start + ESCAPE_BYTES)?.strip_prefix("\\u")?;
    u16::from_str_radix(digits, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_mended() {
        assert_eq!(mend_surrogates(r"\ud83d\ude00 \\ud83d \"), None);
        assert_eq!(
            mend_surrogates(r"\ud83d x \uDE00\é").as_deref(),
            Some(r"\ufffd x \ufffd\é")
        );
    }

    #[test]
    fn a_stream_puts_commas_between_its_pieces() {
        let mut bytes = Vec::new();
        let mut object = Stream::object(&mut bytes).unwrap();
        object.field("a", &Pairs(&[("z", 1), ("y", 2)])).unwrap();
        let mut array = object.array("b").unwrap();
        array.item(&1).unwrap();
        array.item(&2).unwrap();
        array.end().unwrap();
        object.end().unwrap();
        assert_eq!(bytes, br#"{"a":{"z":1,"y":2},"b":[1,2]}"#);
    }

    #[test]
    fn line_separators_and_c1_controls_are_escaped() {
        assert_eq!(
            to_vec(&"<é\u{9b}\u{2028}\u{7f}/"),
            "\"<é\\u009b\\u2028\u{7f}/\"".as_bytes()
        );
    }
}
