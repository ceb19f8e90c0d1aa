//! What one commit says about itself. It never changes, so it is worked out once and kept in the index.

pub mod tracked_files;

use serde::{Deserialize, Serialize};

use crate::history::detect::message::Signal;
use crate::paths::file_kind::FileKind;
use crate::text::fast_hash;

/// A record is a `Summary` and then its `Details`, and either can be decoded alone.
#[derive(Serialize, Deserialize)]
pub struct Summary<'a> {
    /// The words to find it by, each weighted by where and how often it occurs.
    #[serde(borrow)]
    pub terms: Hashes<'a>,
    pub length: u32,
    pub oid: &'a str,
    pub parents: &'a str,
    pub time: i64,
    pub day: &'a str,
    pub subject: &'a str,
    pub signal: Signal,
    pub asserts: Asserts,
    pub suppresses: bool,
    pub weakens: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Details<'a> {
    #[serde(borrow)]
    pub changes: Vec<Change<'a>>,
    pub author: &'a str,
    pub body: &'a str,
    /// Whether its message or its lines speak of a deprecation.
    pub deprecates: bool,
    pub weakened: Vec<Weakening>,
}

impl Summary<'_> {
    pub fn is_merge(&self) -> bool {
        self.parents.len() > self.oid.len()
    }
}

pub fn encode(summary: &Summary<'_>, details: &Details<'_>) -> Vec<u8> {
    let summary = postcard::to_extend(summary, Vec::with_capacity(1024)).expect("facts serialize");
    postcard::to_extend(
        &(Hashes(&summary), details),
        Vec::with_capacity(2 * summary.len()),
    )
    .expect("facts serialize")
}

/// A record's bytes, which have passed a checksum.
#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [u8]);

impl<'a> Record<'a> {
    fn part<T: Deserialize<'a>>(bytes: &'a [u8]) -> (T, &'a [u8]) {
        postcard::take_from_bytes(bytes).expect("we wrote it")
    }

    pub fn summary(self) -> Summary<'a> {
        Self::part(Self::part(self.0).0).0
    }

    pub fn details(self) -> Details<'a> {
        Self::part(Self::part::<&[u8]>(self.0).1).0
    }

    /// The start of the details.
    pub fn changes(self) -> Vec<Change<'a>> {
        Self::part(Self::part::<&[u8]>(self.0).1).0
    }
}

/// Logbook's counts of assertion lines.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Asserts {
    pub del_asserts: u32,
    pub add_asserts: u32,
    pub downgrades: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    Created,
    Edited,
    Deleted,
}

#[derive(Serialize, Deserialize)]
pub struct Change<'a> {
    pub path: &'a str,
    pub renamed_from: Option<&'a str>,
    pub fate: Fate,
    pub class: FileKind,
    pub adds: u32,
    pub dels: u32,
    /// The sum of the added lines' hashes less that of the removed ones, so the inverse change has its negative.
    pub fingerprint: u64,
    /// The lines that came and went, not counting those that only moved.
    #[serde(borrow)]
    pub added: Hashes<'a>,
    pub removed: Hashes<'a>,
    /// For a small change, the words that came and went.
    pub gained: Hashes<'a>,
    pub lost: Hashes<'a>,
    pub directives: Vec<Sighting>,
}

/// A suppression on an added or removed line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sighting {
    pub idiom: String,
    pub line: u64,
    pub kind: SightingKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SightingKind {
    New,
    /// It was moved, or its line was edited. This is the line that it had.
    Kept(u64),
    Dropped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weakening {
    pub file: String,
    pub kind: WeakeningKind,
    /// The first assertion concerned, and how many there are.
    pub text: String,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WeakeningKind {
    CommentedOut,
    Dropped,
    Loosened,
}

impl std::fmt::Display for WeakeningKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::CommentedOut => "commented out",
            Self::Dropped => "dropped",
            Self::Loosened => "loosened",
        })
    }
}

/// A hash of 28 bits, with a weight from 1 to 15.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Weighted(u32);

impl Weighted {
    pub fn new(hash: u64, weight: u32) -> Self {
        Self((hash as u32) << 4 | weight.clamp(1, 15))
    }

    pub fn key(self) -> u32 {
        self.0 >> 4
    }

    pub fn weight(self) -> u32 {
        self.0 & 15
    }
}

/// Sorted [`Weighted`] values, as they lie in the index.
#[derive(Clone, Copy, Deserialize)]
pub struct Hashes<'a>(pub &'a [u8]);

impl Serialize for Hashes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl<'a> Hashes<'a> {
    /// Of too many, the smallest are kept, so that two samples of one set agree.
    pub fn pack(values: impl IntoIterator<Item = Weighted>, most: usize) -> Vec<u8> {
        let mut values: Vec<Weighted> = values.into_iter().collect();
        values.sort_unstable();
        values.dedup_by_key(|value| value.key());
        values
            .iter()
            .take(most)
            .flat_map(|value| value.0.to_le_bytes())
            .collect()
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = Weighted> + 'a {
        self.0
            .as_chunks()
            .0
            .iter()
            .map(|bytes| Weighted(u32::from_le_bytes(*bytes)))
    }

    /// The weight that it has for `key`, or 0.
    pub fn weight_of(self, key: u32) -> u32 {
        let (values, decode) = (self.0.as_chunks().0, |bytes: &[u8; 4]| {
            Weighted(u32::from_le_bytes(*bytes))
        });
        values
            .binary_search_by_key(&key, |bytes| decode(bytes).key())
            .map_or(0, |at| decode(&values[at]).weight())
    }

    pub fn mass(self) -> u32 {
        self.iter().map(Weighted::weight).sum()
    }

    pub fn count_shared(self, other: Hashes<'_>) -> usize {
        self.iter()
            .filter(|value| other.weight_of(value.key()) > 0)
            .count()
    }
}

/// A line's hash, which formatters do not change, and how much it says: 0 for a lone bracket, up to 15.
pub fn line_hash(line: &str) -> (u64, u32) {
    // For each byte: what stands for it, whether it is kept, and whether it is a letter. This runs on every changed line.
    const KINDS: [(u8, u8, u8); 256] = {
        let (mut kinds, mut at) = ([(0, 0, 0); 256], 0);
        while at < 256 {
            let byte = at as u8;
            kinds[at] = (
                if byte == b'\'' { b'"' } else { byte },
                !byte.is_ascii_whitespace() as u8,
                (byte.is_ascii_alphanumeric() || byte >= 0x80) as u8,
            );
            at += 1;
        }
        kinds
    };
    let line = line.trim_end_matches([';', ',', ' ', '\r']).as_bytes();
    let (start, rest) = line.split_at(line.len().min(255));
    let (mut plain, mut length, mut letters) = ([0; 256], 0u8, 0u32);
    for &byte in start {
        let (same, is_kept, is_letter) = KINDS[usize::from(byte)];
        plain[usize::from(length)] = same;
        (length, letters) = (length + is_kept, letters + u32::from(is_letter));
    }
    let tail = if rest.is_empty() { 0 } else { fast_hash(rest) };
    (
        if length == 0 {
            0
        } else {
            fast_hash(&plain[..length.into()]) ^ tail
        },
        letters.div_ceil(4).min(15),
    )
}
