//! One line of a shard: decoding it as tolerantly as Go ctxlog does, and encoding it.

use std::borrow::Cow;
use std::fmt;

use memchr::memchr;
use serde::de::{self, Deserializer, MapAccess};
use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::Error;
use crate::store::{check_line, check_size};
use crate::text::time::Timestamp;
use crate::text::{self, budget, decode, json, safe};

/// How git begins the lines around a merge conflict.
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "=======", ">>>>>>>", "|||||||"];

/// The parser's complaint may quote a value of any length, so it is cut to this.
const MAX_REASON_BYTES: usize = 120;

#[derive(Debug, Default)]
pub struct Entry<'a> {
    pub ts: Timestamp,
    pub agent: Cow<'a, str>,
    pub msg: Cow<'a, str>,
    pub tags: Vec<String>,
    pub files: Vec<String>,
    /// Fields that we do not know, or that have another type than ours, exactly as written.
    pub other: Vec<(String, Box<RawValue>)>,
}

/// Why a line is not an entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Damage {
    ConflictMarker,
    TooLong,
    CutShort,
    Invalid(String),
}

impl Damage {
    fn of(line: &str, cause: &serde_json::Error) -> Self {
        if CONFLICT_MARKERS
            .iter()
            .any(|marker| line.starts_with(marker))
        {
            return Self::ConflictMarker;
        }
        if cause.is_eof() {
            return Self::CutShort;
        }
        // The parser saw only this line, so its "line 1" would mislead.
        let reason = cause.to_string();
        Self::Invalid(reason.replace(" at line 1 column ", " at column "))
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConflictMarker => f.write_str("a merge conflict marker"),
            Self::TooLong => f.write_str("longer than 7 MiB"),
            Self::CutShort => f.write_str("JSON that is cut short"),
            Self::Invalid(reason) => {
                let reason = budget::cut(reason, MAX_REASON_BYTES);
                write!(f, "not an entry ({})", safe::one_line(&reason))
            }
        }
    }
}

impl<'a> Entry<'a> {
    /// Decodes a line that is not blank. `None` stands for a line too long to hold.
    pub fn parse(line: Option<&'a [u8]>) -> Result<Self, Damage> {
        let line = line.ok_or(Damage::TooLong)?;
        match Self::parse_plain(line) {
            Some(entry) => Ok(entry),
            None => parse_any(line),
        }
    }

    /// Decodes the commonest line without allocating: our three fields, with nothing escaped.
    ///
    /// Encoding the result gives the same bytes again.
    pub fn parse_plain(line: &'a [u8]) -> Option<Self> {
        let rest = unescaped_text(line)?.strip_prefix(r#"{"ts":"#)?;
        // JSON allows no leading zero. A time of 0 itself is rare enough to go the slow way.
        if rest.starts_with('0') {
            return None;
        }
        let (ts, rest) = text::leading_number(rest)?;
        let rest = rest.strip_prefix(r#","agent":""#)?;
        let agent_len = rest.bytes().position(|byte| byte == b'"')?;
        let (agent, rest) = rest.split_at(agent_len);
        let msg = rest.strip_prefix(r#"","msg":""#)?.strip_suffix(r#""}"#)?;
        // Nothing is escaped, so a quotation mark here ends the message and more fields follow.
        if memchr(b'"', msg.as_bytes()).is_some() {
            return None;
        }
        Some(Self {
            ts: Timestamp(ts.cast_signed()),
            agent: agent.into(),
            msg: msg.into(),
            ..Self::default()
        })
    }

    /// The line to store, without its ending. It is an error if that is past a limit.
    pub fn encode(&self) -> Result<Vec<u8>, Error> {
        check_size("message", self.msg.len())?;
        let line = json::to_vec(self);
        check_line(&line)?;
        Ok(line)
    }

    /// When it was written. Other programs may have written `ts` in milliseconds or finer.
    pub fn time(&self) -> Timestamp {
        self.ts.in_seconds()
    }

    pub fn into_owned(self) -> Entry<'static> {
        Entry {
            ts: self.ts,
            agent: Cow::Owned(self.agent.into_owned()),
            msg: Cow::Owned(self.msg.into_owned()),
            tags: self.tags,
            files: self.files,
            other: self.other,
        }
    }

    /// A field that we do not know. Of several with one name, the last counts.
    pub fn other_field(&self, name: &str) -> Option<&RawValue> {
        let (_, value) = self.other.iter().rfind(|(key, _)| key == name)?;
        Some(value)
    }

    /// Writes the fields into an open object, except for unknown ones whose names are `taken`.
    pub fn serialize_fields<M: SerializeMap>(
        &self,
        map: &mut M,
        taken: &[&str],
    ) -> Result<(), M::Error> {
        map.serialize_entry("ts", &self.ts)?;
        map.serialize_entry("agent", &self.agent)?;
        map.serialize_entry("msg", &self.msg)?;
        if !self.tags.is_empty() {
            map.serialize_entry("tags", &self.tags)?;
        }
        if !self.files.is_empty() {
            map.serialize_entry("files", &self.files)?;
        }
        for (key, value) in &self.other {
            if !taken.contains(&key.as_str()) {
                map.serialize_entry(key, value)?;
            }
        }
        Ok(())
    }
}

/// The line as text, if it has no escape and no character that we would escape.
fn unescaped_text(line: &[u8]) -> Option<&str> {
    // The compiler vectorises this loop, as long as it has no early exit.
    let mut has_control_or_escape = false;
    let mut all_bits = 0u8;
    for &byte in line {
        has_control_or_escape |= byte < b' ' || byte == b'\\';
        all_bits |= byte;
    }
    if has_control_or_escape {
        return None;
    }
    let text = str::from_utf8(line).ok()?;
    if !all_bits.is_ascii() && text.contains(json::needs_extra_escape) {
        return None;
    }
    Some(text)
}

/// Decodes any line that Go ctxlog takes, which includes invalid UTF-8 and lone surrogates.
fn parse_any(line: &[u8]) -> Result<Entry<'static>, Damage> {
    let text = decode::lossy(line);
    let mut parsed = parse_json(&text);
    if parsed.is_err()
        && let Some(mended) = json::mend_surrogates(&text)
    {
        parsed = parse_json(&mended);
    }
    parsed.map_err(|cause| Damage::of(&text, &cause))
}

fn parse_json(text: &str) -> serde_json::Result<Entry<'static>> {
    // Go reads the line `null` as an entry with empty fields.
    let entry: Option<Entry<'static>> = serde_json::from_str(text)?;
    Ok(entry.unwrap_or_default())
}

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.serialize_fields(&mut map, &[])?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Entry<'static> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EntryVisitor)
    }
}

/// Follows Go's rules: keys are in any case, the last duplicate wins, and null changes nothing.
struct EntryVisitor;

impl<'de> de::Visitor<'de> for EntryVisitor {
    type Value = Entry<'static>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entry = Entry::default();
        while let Some(key) = map.next_key::<String>()? {
            if key.eq_ignore_ascii_case("ts") {
                entry.ts = map.next_value::<Option<_>>()?.unwrap_or(entry.ts);
            } else if key.eq_ignore_ascii_case("agent") {
                entry.agent = map.next_value::<Option<_>>()?.unwrap_or(entry.agent);
            } else if key.eq_ignore_ascii_case("msg") {
                entry.msg = map.next_value::<Option<_>>()?.unwrap_or(entry.msg);
            } else {
                let value: Box<RawValue> = map.next_value()?;
                match key.as_str() {
                    "tags" if let Some(tags) = string_list(&value) => entry.tags = tags,
                    "files" if let Some(files) = string_list(&value) => entry.files = files,
                    _ => entry.other.push((key, value)),
                }
            }
        }
        Ok(entry)
    }
}

/// An empty list does not count: we would not write it back, so it is kept as an unknown field.
fn string_list(value: &RawValue) -> Option<Vec<String>> {
    let list: Vec<String> = serde_json::from_str(value.get()).ok()?;
    if list.is_empty() { None } else { Some(list) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reencoded(line: &[u8]) -> Option<String> {
        let entry = Entry::parse(Some(line)).ok()?;
        Some(json::to_string(&entry))
    }

    #[test]
    fn accepts_what_go_accepts() {
        let cases: [(&[u8], &str); 6] = [
            (b"{}", r#"{"ts":0,"agent":"","msg":""}"#),
            (b" null ", r#"{"ts":0,"agent":"","msg":""}"#),
            (
                br#"{"MSG":"a","msg":"\u003cb","Msg":null,"Ts":-1}"#,
                r#"{"ts":-1,"agent":"","msg":"<b"}"#,
            ),
            (
                b"{\"msg\":\"\\ud83d\xff\xfe\"}",
                "{\"ts\":0,\"agent\":\"\",\"msg\":\"\u{fffd}\u{fffd}\u{fffd}\"}",
            ),
            (
                br#"{"n":1e999,"tags":"x"}"#,
                r#"{"ts":0,"agent":"","msg":"","n":1e999,"tags":"x"}"#,
            ),
            (
                br#"{"ts":1,"agent":"","msg":"a","b":"c"}"#,
                r#"{"ts":1,"agent":"","msg":"a","b":"c"}"#,
            ),
        ];
        for (line, expected) in cases {
            assert_eq!(reencoded(line).as_deref(), Some(expected));
        }
    }

    #[test]
    fn refuses_what_go_skips() {
        for line in [
            "[]",
            "1",
            "{} x",
            r#"{"ts":1.5}"#,
            r#"{"ts":1e3}"#,
            r#"{"msg":1}"#,
            r#"{"ts":99999999999999999999}"#,
            r#"{"ts":01,"agent":"","msg":""}"#,
        ] {
            assert_eq!(reencoded(line.as_bytes()), None, "{line}");
        }
    }

    #[test]
    fn damage_is_named_for_what_it_looks_like() {
        let cases = [
            ("<<<<<<< HEAD", "a merge conflict marker"),
            (r#"{"ts":1,"msg":"to"#, "JSON that is cut short"),
            ("{} x", "not an entry (trailing characters at column 4)"),
        ];
        for (line, expected) in cases {
            let damage = Entry::parse(Some(line.as_bytes())).unwrap_err();
            assert_eq!(damage.to_string(), expected);
        }
    }

    #[test]
    fn a_plain_line_is_its_own_encoding() {
        for msg in ["", "a <b> & /", "é😀\u{7f}", "\u{9b}", "\u{2028}"] {
            let line = format!(r#"{{"ts":12,"agent":"w","msg":"{msg}"}}"#);
            let is_plain = Entry::parse_plain(line.as_bytes()).is_some();
            assert_eq!(is_plain, reencoded(line.as_bytes()) == Some(line), "{msg}");
        }
    }
}
