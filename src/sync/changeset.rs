//! A parcel: what one sync did to one shard. It is a header, and then a line for each step. It never changes.

use std::fmt;
use std::io::Write;

use serde::{Deserialize, Serialize};

use super::state::Tag;
use crate::shard::{Entry, LineHash, ShardName, trimmed_line};
use crate::store::lines::MAX_LINE_BYTES;
use crate::text::{json, safe};

/// An entry's identity: the run that sent it, and its number in that run. Identical lines have different keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub Tag, pub u64);

/// The place of an entry that does not go last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    /// It takes this one's place, and removes it.
    Replaces(Key),
    /// It was held back or lost while later ones went.
    Before(Key),
}

#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    Add(Key, Option<Anchor>, &'a [u8]),
    Remove(Key),
    /// An entry with this text was removed before this log began.
    Gone(LineHash),
}

#[derive(Serialize, Deserialize)]
struct Header {
    shard: String,
    clone: Tag,
}

pub struct Parcel {
    pub number: u64,
    pub path: String,
    pub shard: ShardName,
    pub writer: Tag,
    bytes: Vec<u8>,
}

/// Whether a name means the same file, inside the store, on every system.
pub fn is_portable(name: &str) -> bool {
    let is_part = |part: &str| part.len() <= 240 && !part.to_ascii_lowercase().starts_with(".git");
    name.parse::<ShardName>()
        .is_ok_and(|clean| clean.as_str() == name)
        && name.len() <= 1000
        && name.split('/').all(is_part)
        && !name.contains(|c| c == '\\' || safe::is_unsafe(c) || safe::is_invisible(c))
}

fn word<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    let end = memchr::memchr(b' ', rest).unwrap_or(rest.len());
    let word = str::from_utf8(&rest[..end]).ok();
    *rest = rest.get(end + 1..).unwrap_or_default();
    word
}

fn key(rest: &mut &[u8]) -> Option<Key> {
    let (run, number) = word(rest)?.split_once('.')?;
    Some(Key(
        Tag(u64::from_str_radix(run, 16).ok()?),
        number.parse().ok()?,
    ))
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}.{}", self.0.0, self.1)
    }
}

impl<'a> Step<'a> {
    fn parse(mut line: &'a [u8]) -> Option<Self> {
        let rest = &mut line;
        let (new, anchor) = match word(rest)? {
            "add" => (key(rest)?, None),
            "update" => (key(rest)?, Some(Anchor::Replaces(key(rest)?))),
            "insert" => (key(rest)?, Some(Anchor::Before(key(rest)?))),
            "remove" => return key(rest).filter(|_| rest.is_empty()).map(Self::Remove),
            "gone" => {
                return Some(Self::Gone(LineHash(
                    u64::from_str_radix(word(rest)?, 16).ok()?,
                )));
            }
            _ => return None,
        };
        let entry = trimmed_line(line);
        let is_entry = entry.len() + 2 <= MAX_LINE_BYTES && Entry::parse(Some(entry)).is_ok();
        is_entry.then_some(Self::Add(new, anchor, entry))
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let written = match self {
            Self::Add(key, None, _) => write!(out, "add {key} "),
            Self::Add(key, Some(Anchor::Replaces(old)), _) => write!(out, "update {key} {old} "),
            Self::Add(key, Some(Anchor::Before(next)), _) => write!(out, "insert {key} {next} "),
            Self::Remove(key) => write!(out, "remove {key}"),
            Self::Gone(line) => write!(out, "gone {:016x}", line.0),
        };
        written.expect("a Vec takes any write");
        if let Self::Add(.., entry) = self {
            out.extend(*entry);
        }
        out.push(b'\n');
    }
}

impl Parcel {
    pub fn header(shard: &ShardName, clone: Tag) -> Vec<u8> {
        json::lines([Header {
            shard: shard.as_str().to_owned(),
            clone,
        }])
    }

    /// `tag` is the part of its path that stands for the shard. The error says why it is refused.
    pub fn parse(path: &str, number: u64, tag: &str, bytes: &[u8]) -> Result<Self, String> {
        let first = bytes
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let header: Header =
            serde_json::from_slice(first).map_err(|_| "its first line is damaged")?;
        let name = safe::quoted(&header.shard, 200);
        let shard = header
            .shard
            .parse::<ShardName>()
            .ok()
            .filter(|_| is_portable(&header.shard));
        let shard = shard.ok_or_else(|| {
            format!("the shard name {name} leaves the store, enters .local or is not portable")
        })?;
        if shard.tag() != tag {
            return Err(format!("it is not where a parcel of {name} belongs"));
        }
        Ok(Self {
            number,
            path: path.to_owned(),
            shard,
            writer: header.clone,
            bytes: bytes.to_vec(),
        })
    }

    /// Each step, or the number of a line that is damaged.
    pub fn steps(&self) -> impl Iterator<Item = Result<Step<'_>, usize>> {
        let lines = super::lines(&self.bytes)
            .map(<[u8]>::trim_ascii)
            .zip(1..)
            .skip(1);
        lines
            .filter(|(line, _)| !line.is_empty())
            .map(|(line, number)| Step::parse(line).ok_or(number))
    }
}
