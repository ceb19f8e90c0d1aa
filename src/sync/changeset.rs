//! A *changeset*: what one sync did to one shard. It is a line of JSON that names the shard and the
//! clone, and then a line for each *operation*.
//!
//! Invariant: a changeset is untrusted, since anyone who may push can write one. One that parses
//! names a shard inside the store, and adds only lines that are entries.

use std::fmt;
use std::io::Write;

use serde::{Deserialize, Serialize};

use super::lines::split_lines;
use super::random_id::RandomId;
use crate::shard::{Entry, LineHash, ShardName, trimmed_line};
use crate::store::lines::MAX_LINE_BYTES;
use crate::text::{json, safe};

/// File systems allow 255 bytes in a name, and a shard's file has an extension too.
const MAX_NAME_PART_BYTES: usize = 240;
/// macOS allows 1,024 bytes in a path.
const MAX_NAME_BYTES: usize = 1000;
const MAX_QUOTED_NAME_BYTES: usize = 200;

/// An entry's identity on the ref. Identical lines have different keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryKey {
    /// The run that sent the entry.
    pub run: RandomId,
    /// A run numbers its entries from 1.
    pub number: u64,
}

impl EntryKey {
    /// The key of no entry.
    pub const NONE: Self = Self {
        run: RandomId::NONE,
        number: 0,
    };
}

impl fmt::Display for EntryKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}.{}", self.run.0, self.number)
    }
}

/// Where a new entry belongs, if that is not at the end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    /// It is an update: it removes this entry, and stands where that stood.
    Replaces(EntryKey),
    /// It was held back or lost while this later entry went.
    Before(EntryKey),
}

#[derive(Debug, PartialEq)]
pub enum Operation<'a> {
    Add {
        key: EntryKey,
        anchor: Option<Anchor>,
        /// Without its ending.
        line: &'a [u8],
    },
    Remove(EntryKey),
    /// An entry with this text was removed, but never had a key in this log. Other clones may have
    /// it from a commit or an earlier ref.
    Gone(LineHash),
}

impl<'a> Operation<'a> {
    fn parse(mut rest: &'a [u8]) -> Option<Self> {
        let verb = take_word(&mut rest)?;
        if verb == "gone" {
            let hash = u64::from_str_radix(take_word(&mut rest)?, 16).ok()?;
            return Some(Self::Gone(LineHash(hash)));
        }
        let key = take_key(&mut rest)?;
        let anchor = match verb {
            "remove" if rest.is_empty() => return Some(Self::Remove(key)),
            "add" => None,
            "update" => Some(Anchor::Replaces(take_key(&mut rest)?)),
            "insert" => Some(Anchor::Before(take_key(&mut rest)?)),
            _ => return None,
        };
        let line = trimmed_line(rest);
        parse_entry(line)?;
        Some(Self::Add { key, anchor, line })
    }

    /// Appends it as a line of a changeset.
    pub fn write_to(&self, bytes: &mut Vec<u8>) {
        let written = match self {
            Self::Add { key, anchor, .. } => match anchor {
                None => write!(bytes, "add {key} "),
                Some(Anchor::Replaces(old)) => write!(bytes, "update {key} {old} "),
                Some(Anchor::Before(next)) => write!(bytes, "insert {key} {next} "),
            },
            Self::Remove(key) => write!(bytes, "remove {key}"),
            Self::Gone(hash) => write!(bytes, "gone {:016x}", hash.0),
        };
        written.expect("a Vec takes any write");
        if let Self::Add { line, .. } = self {
            bytes.extend_from_slice(line);
        }
        bytes.push(b'\n');
    }
}

/// Consumes a word and the space after it.
fn take_word<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    let length = memchr::memchr(b' ', rest).unwrap_or(rest.len());
    let word = rest.split_off(..length)?;
    rest.split_off_first();
    str::from_utf8(word).ok()
}

fn take_key(rest: &mut &[u8]) -> Option<EntryKey> {
    let (run, number) = take_word(rest)?.split_once('.')?;
    Some(EntryKey {
        run: RandomId(u64::from_str_radix(run, 16).ok()?),
        number: number.parse().ok()?,
    })
}

/// The entry in a trimmed line, if every clone could read it, with either line ending.
pub fn parse_entry(line: &[u8]) -> Option<Entry<'_>> {
    if line.len() + "\r\n".len() > MAX_LINE_BYTES {
        return None;
    }
    Entry::parse(Some(line)).ok()
}

/// Whether a shard's name means the same file, inside the store, on every system.
pub fn is_portable(name: &str) -> bool {
    let is_clean = name
        .parse::<ShardName>()
        .is_ok_and(|clean| clean.as_str() == name);
    is_clean
        && name.len() <= MAX_NAME_BYTES
        && name.split('/').all(is_portable_part)
        && !name.contains(|c| c == '\\' || safe::is_unsafe(c) || safe::is_invisible(c))
}

/// Git gives a meaning to names that begin with `.git`, in any letter case.
fn is_portable_part(part: &str) -> bool {
    part.len() <= MAX_NAME_PART_BYTES && !part.to_ascii_lowercase().starts_with(".git")
}

#[derive(Serialize, Deserialize)]
struct Header {
    shard: String,
    #[serde(rename = "clone")]
    writer: RandomId,
}

pub struct Changeset {
    /// Its position in the log, from 1. All shards share one count.
    pub number: u64,
    /// Its path on the ref.
    pub path: String,
    pub shard: ShardName,
    /// The clone that sent it.
    pub writer: RandomId,
    bytes: Vec<u8>,
}

/// A line of a changeset that is no operation.
#[derive(Debug, PartialEq)]
pub struct DamagedLine {
    pub number: usize,
}

impl Changeset {
    /// The first line of a new changeset.
    pub fn header(shard: &ShardName, writer: RandomId) -> Vec<u8> {
        json::lines([Header {
            shard: shard.as_str().to_owned(),
            writer,
        }])
    }

    /// Checks the header. `number` and `shard_tag` are what `path` spells. The error tells the user
    /// why the file is refused.
    pub fn parse(path: &str, number: u64, shard_tag: &str, bytes: &[u8]) -> Result<Self, String> {
        let first_line = split_lines(bytes).next().unwrap_or_default();
        let Ok(header) = serde_json::from_slice::<Header>(first_line) else {
            return Err("its first line is damaged".to_owned());
        };
        let name = safe::quoted(&header.shard, MAX_QUOTED_NAME_BYTES);
        let shard = match header.shard.parse::<ShardName>() {
            Ok(shard) if is_portable(&header.shard) => shard,
            _ => {
                return Err(format!(
                    "the shard name {name} leaves the store, enters .local or is not portable"
                ));
            }
        };
        // A merge finds a shard's changesets by their paths, and would miss this one.
        if shard.tag() != shard_tag {
            return Err(format!(
                "it is not at the path where changes to shard {name} belong"
            ));
        }
        Ok(Self {
            number,
            path: path.to_owned(),
            shard,
            writer: header.writer,
            bytes: bytes.to_vec(),
        })
    }

    /// Its operations, without the damaged lines.
    pub fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        self.parsed_lines().flatten()
    }

    pub fn damaged_lines(&self) -> impl Iterator<Item = DamagedLine> {
        self.parsed_lines().filter_map(Result::err)
    }

    fn parsed_lines(&self) -> impl Iterator<Item = Result<Operation<'_>, DamagedLine>> {
        let numbered = split_lines(&self.bytes).map(<[u8]>::trim_ascii).zip(1..);
        let after_header = numbered.skip(1);
        after_header
            .filter(|(line, _)| !line.is_empty())
            .map(|(line, number)| Operation::parse(line).ok_or(DamagedLine { number }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::git::damage::{damaged, seeded};

    const LINE: &str = r#"{"ts":1,"agent":"a","msg":"b c"}"#;

    fn key(number: u64) -> EntryKey {
        EntryKey {
            run: RandomId(0xab),
            number,
        }
    }

    fn add(anchor: Option<Anchor>) -> Operation<'static> {
        Operation::Add {
            key: key(12),
            anchor,
            line: LINE.as_bytes(),
        }
    }

    fn encode(operation: &Operation<'_>) -> Vec<u8> {
        let mut bytes = Vec::new();
        operation.write_to(&mut bytes);
        bytes
    }

    /// Parses a file that lies where the changesets of the shard `notes` belong.
    fn parse(bytes: &[u8]) -> Result<Changeset, String> {
        let shard: ShardName = "notes".parse().unwrap();
        Changeset::parse("path", 1, &shard.tag(), bytes)
    }

    #[test]
    fn each_operation_has_one_spelling() {
        let cases = [
            (add(None), format!("add ab.12 {LINE}")),
            (
                add(Some(Anchor::Replaces(key(3)))),
                format!("update ab.12 ab.3 {LINE}"),
            ),
            (
                add(Some(Anchor::Before(key(3)))),
                format!("insert ab.12 ab.3 {LINE}"),
            ),
            (Operation::Remove(key(3)), "remove ab.3".to_owned()),
            (
                Operation::Gone(LineHash(255)),
                "gone 00000000000000ff".to_owned(),
            ),
        ];
        for (operation, text) in cases {
            assert_eq!(encode(&operation), format!("{text}\n").as_bytes());
            assert_eq!(Operation::parse(text.as_bytes()), Some(operation));
        }
    }

    #[test]
    fn anything_else_is_no_operation() {
        let cases = [
            "add ab.1".to_owned(),
            "add ab.1 not json".to_owned(),
            "remove ab.1 more".to_owned(),
            "remove ab".to_owned(),
            "gone xyz".to_owned(),
            format!("add {LINE}"),
            format!("add xy.1 {LINE}"),
            format!("update ab.1 {LINE}"),
            format!("move ab.1 {LINE}"),
        ];
        for text in cases {
            assert_eq!(Operation::parse(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn a_damaged_line_spoils_only_itself() {
        let mut bytes = Changeset::header(&"notes".parse().unwrap(), RandomId(7));
        assert_eq!(bytes, b"{\"shard\":\"notes\",\"clone\":7}\n");
        bytes.extend(b"\nnonsense\r\nremove ab.3\r\n");
        let changeset = parse(&bytes).unwrap();
        assert_eq!(changeset.writer, RandomId(7));
        assert!(changeset.operations().eq([Operation::Remove(key(3))]));
        assert!(changeset.damaged_lines().eq([DamagedLine { number: 3 }]));
    }

    #[test]
    fn a_bad_header_refuses_the_whole_file() {
        let cases = [
            ("", "its first line is damaged"),
            (r#"{"shard":"notes"}"#, "its first line is damaged"),
            (
                r#"{"shard":"../x","clone":1}"#,
                "the shard name \"../x\" leaves",
            ),
            (r#"{"shard":"other","clone":1}"#, "it is not at the path"),
        ];
        for (header, reason) in cases {
            let refusal = parse(header.as_bytes()).err().unwrap();
            assert!(refusal.starts_with(reason), "{header}: {refusal}");
        }
    }

    #[test]
    fn a_portable_name_means_one_file_everywhere() {
        for name in ["notes", "tasks/123", "naïve", "a.git"] {
            assert!(is_portable(name), "{name:?}");
        }
        let long = "x".repeat(MAX_NAME_PART_BYTES + 1);
        for name in [
            "", "/a", "a//b", "../a", ".local/a", "a/.Git/b", "a\\b", "a\nb", &long,
        ] {
            assert!(!is_portable(name), "{name:?}");
        }
    }

    fn every_operation() -> Vec<u8> {
        let text = format!(
            "{{\"shard\":\"notes\",\"clone\":7}}\nadd ab.1 {LINE}\nupdate ab.2 ab.1 {LINE}\n\
             insert ab.3 ab.2 {LINE}\nremove ab.3\ngone 00000000000000ff\n"
        );
        text.into_bytes()
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_survives_damage_can_be_written_and_read_again(bytes in damaged(every_operation())) {
            if let Ok(changeset) = parse(&bytes) {
                for operation in changeset.operations() {
                    let written = encode(&operation);
                    prop_assert_eq!(Operation::parse(written.trim_ascii()), Some(operation));
                }
            }
        }
    }
}
