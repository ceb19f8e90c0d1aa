//! JSON as other programs write it, and as we do.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Compact JSON that also escapes the C1 controls, U+2028 and U+2029, which terminals and line splitters act on.
struct OneLine;

impl Formatter for OneLine {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        let mut rest = fragment;
        if !rest.is_ascii() {
            while let Some((at, found)) = rest.char_indices().find(|&(_, c)| needs_extra_escape(c))
            {
                write!(out, "{}\\u{:04x}", &rest[..at], u32::from(found))?;
                rest = &rest[at + found.len_utf8()..];
            }
        }
        out.write_all(rest.as_bytes())
    }

    fn write_raw_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        // In valid JSON a bare CR can only be padding between tokens.
        fragment
            .split('\r')
            .try_for_each(|part| self.write_string_fragment(out, part))
    }
}

/// Whether we escape `c` although JSON does not require it.
pub fn needs_extra_escape(c: char) -> bool {
    matches!(c, '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}')
}

pub fn write(out: &mut (impl Write + ?Sized), value: &impl Serialize) -> io::Result<()> {
    value
        .serialize(&mut Serializer::with_formatter(out, OneLine))
        .map_err(io::Error::from)
}

pub fn to_vec(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes, value).expect("our types serialize, and a Vec takes any write");
    bytes
}

/// JSON Lines.
pub fn lines<T: Serialize>(values: impl IntoIterator<Item = T>) -> Vec<u8> {
    values
        .into_iter()
        .flat_map(|value| to_vec(&value).into_iter().chain([b'\n']))
        .collect()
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
    closing: &'static [u8],
    is_empty: bool,
}

impl<'a> Stream<'a> {
    pub fn object(out: &'a mut dyn Write) -> io::Result<Self> {
        out.write_all(b"{").map(|()| Self {
            out,
            closing: b"}",
            is_empty: true,
        })
    }

    pub fn field(&mut self, key: &str, value: &impl Serialize) -> io::Result<()> {
        self.item(&key)?;
        self.out.write_all(b":")?;
        write(self.out, value)
    }

    /// Opens a field whose value is an array.
    pub fn array(&mut self, key: &str) -> io::Result<Stream<'_>> {
        self.item(&key)?;
        self.out.write_all(b":[").map(|()| Stream {
            out: self.out,
            closing: b"]",
            is_empty: true,
        })
    }

    pub fn item(&mut self, value: &impl Serialize) -> io::Result<()> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.write_all(b",")?;
        }
        write(self.out, value)
    }

    pub fn end(self) -> io::Result<()> {
        self.out.write_all(self.closing)
    }
}

/// Replaces escapes of lone surrogates with `\ufffd`, or returns `None` if there are none.
///
/// JavaScript writes them when it cuts a string inside an emoji, and serde_json refuses them.
pub fn mend_surrogates(json: &str) -> Option<String> {
    let unit_at =
        |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended: Option<String> = None;
    let mut at = 0;
    while let Some(found) = json
        .as_bytes()
        .get(at..)
        .and_then(|rest| memchr::memchr(b'\\', rest))
    {
        at += found;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended
                    .get_or_insert_with(|| json.to_owned())
                    .replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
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
    fn line_separators_and_c1_controls_are_escaped() {
        assert_eq!(
            to_vec(&"<é\u{9b}\u{2028}\u{7f}/"),
            "\"<é\\u009b\\u2028\u{7f}/\"".as_bytes()
        );
    }
}
