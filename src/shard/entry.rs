//! One line of a shard: decoding it as tolerantly as Go ctxlog does, and encoding it.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::de::{self, Deserializer, MapAccess};
use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::text::time::Timestamp;
use crate::text::{self, decode, json};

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

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConflictMarker => f.write_str("a merge conflict marker"),
            Self::TooLong => f.write_str("longer than 7 MiB"),
            Self::CutShort => f.write_str("JSON that is cut short"),
            Self::Invalid(why) => {
                write!(
                    f,
                    "not an entry ({})",
                    text::safe::one_line(&text::budget::cut(why, 120))
                )
            }
        }
    }
}

impl<'a> Entry<'a> {
    /// Decodes a line that is not blank. `None` stands for a line too long to hold.
    pub fn parse(line: Option<&'a [u8]>) -> Result<Self, Damage> {
        let line = line.ok_or(Damage::TooLong)?;
        Self::parse_plain(line).map_or_else(|| Self::parse_any(line), Ok)
    }

    /// Decodes the commonest line, which has our three fields and nothing escaped, without allocating.
    ///
    /// Encoding the result gives the same bytes again.
    pub fn parse_plain(line: &'a [u8]) -> Option<Self> {
        // Without an early exit, this loop is vectorised.
        let (mut special, mut high) = (false, 0);
        for &byte in line {
            special |= byte < b' ' || byte == b'\\';
            high |= byte;
        }
        let line = str::from_utf8(line).ok().filter(|_| !special)?;
        if high >= 0x80 && line.contains(json::needs_extra_escape) {
            return None;
        }
        let rest = line
            .strip_prefix(r#"{"ts":"#)
            .filter(|rest| !rest.starts_with('0'))?;
        let (ts, rest) = text::leading_number(rest)?;
        let rest = rest.strip_prefix(r#","agent":""#)?;
        let (agent, rest) = rest.split_at(rest.bytes().position(|byte| byte == b'"')?);
        let msg = rest.strip_prefix(r#"","msg":""#)?.strip_suffix(r#""}"#)?;
        memchr::memchr(b'"', msg.as_bytes())
            .is_none()
            .then(|| Self {
                ts: Timestamp(ts.cast_signed()),
                agent: agent.into(),
                msg: msg.into(),
                ..Self::default()
            })
    }

    fn parse_any(line: &[u8]) -> Result<Entry<'static>, Damage> {
        let text = decode::lossy(line);
        let decode = |text: &str| serde_json::from_str::<Option<Entry<'static>>>(text);
        let decoded = decode(&text).or_else(|cause| {
            json::mend_surrogates(&text).map_or(Err(cause), |mended| decode(&mended))
        });
        decoded.map(Option::unwrap_or_default).map_err(|cause| {
            if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"]
                .iter()
                .any(|marker| text.starts_with(marker))
            {
                Damage::ConflictMarker
            } else if cause.is_eof() {
                Damage::CutShort
            } else {
                Damage::Invalid(
                    cause
                        .to_string()
                        .replace(" at line 1 column ", " at column "),
                )
            }
        })
    }

    pub fn into_owned(self) -> Entry<'static> {
        let Self {
            ts,
            agent,
            msg,
            tags,
            files,
            other,
        } = self;
        Entry {
            ts,
            agent: agent.into_owned().into(),
            msg: msg.into_owned().into(),
            tags,
            files,
            other,
        }
    }

    pub fn other_field(&self, name: &str) -> Option<&RawValue> {
        self.other
            .iter()
            .rev()
            .find(|(key, _)| key == name)
            .map(|(_, value)| &**value)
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
        for (key, list) in [("tags", &self.tags), ("files", &self.files)] {
            if !list.is_empty() {
                map.serialize_entry(key, list)?;
            }
        }
        let mut other = self
            .other
            .iter()
            .filter(|(key, _)| !taken.contains(&key.as_str()));
        other.try_for_each(|(key, value)| map.serialize_entry(key, value))
    }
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
        deserializer.deserialize_map(Fields)
    }
}

/// Go's rules: keys in any case, the last duplicate wins, and null changes nothing.
struct Fields;

impl<'de> de::Visitor<'de> for Fields {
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
                let strings = || {
                    serde_json::from_str(value.get())
                        .ok()
                        .filter(|list: &Vec<String>| !list.is_empty())
                };
                match key.as_str() {
                    "tags" if let Some(tags) = strings() => entry.tags = tags,
                    "files" if let Some(files) = strings() => entry.files = files,
                    _ => entry.other.push((key, value)),
                }
            }
        }
        Ok(entry)
    }
}

/// The first 12 hex digits of the SHA-256 of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryId(u64);

impl EntryId {
    pub fn of(line: &[u8]) -> Self {
        Self(text::short_hash(line))
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}

impl FromStr for EntryId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let well_formed = text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let id = u64::from_str_radix(text, 16).ok().filter(|_| well_formed);
        id.map(Self)
            .ok_or("an id is 12 hex digits, as `read --json` prints it")
    }
}

impl Serialize for EntryId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reencoded(line: &[u8]) -> Option<String> {
        Entry::parse(Some(line))
            .ok()
            .map(|entry| String::from_utf8(json::to_vec(&entry)).unwrap())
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
        ] {
            assert_eq!(reencoded(line.as_bytes()), None, "{line}");
        }
        assert_eq!(reencoded(br#"{"ts":01,"agent":"","msg":""}"#), None);
    }

    #[test]
    fn a_plain_line_is_its_own_encoding() {
        for msg in ["", "a <b> & /", "é😀\u{7f}", "\u{9b}", "\u{2028}"] {
            let line = format!(r#"{{"ts":12,"agent":"w","msg":"{msg}"}}"#);
            let plain = Entry::parse_plain(line.as_bytes()).is_some();
            assert_eq!(plain, reencoded(line.as_bytes()) == Some(line), "{msg}");
        }
    }
}
