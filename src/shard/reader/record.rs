//! The file that says what one reader has had.
//!
//! It has the hash of each entry that the reader was given, one to a line, and `-HASH` for one that
//! was removed since. Each look ends it with a [`Cursor`].

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::lines::{Lines, LinesBack, Position};
use crate::store::lock::{Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::text::json;

/// Hashes are written once this many bytes of them wait, which bounds what a kill can repeat.
const BATCH_BYTES: usize = 4 << 10;

const HASH_DIGITS: usize = 16;

/// The place above which nothing is left to give, for as long as the shard keeps its lineage.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cursor {
    pub lineage: u64,
    /// The hash of the filter. What one filter passes over is still new to another.
    pub filter: u64,
    /// The length of the shard's list of removals.
    pub removals: u64,
    #[serde(flatten)]
    pub position: Position,
}

/// Says how much of the shard's list of removals the lines above it have taken in.
#[derive(Serialize, Deserialize)]
struct RemovalMark {
    removals: u64,
}

/// How many entries of each hash a reader has had. No count is 0.
#[derive(Default)]
pub struct Had(FxHashMap<u64, u32>);

impl Had {
    /// Takes one entry off, and says whether there was one.
    pub fn take(&mut self, hash: u64) -> bool {
        let Some(count) = self.0.get_mut(&hash) else {
            return false;
        };
        *count -= 1;
        if *count == 0 {
            self.0.remove(&hash);
        }
        true
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// It is locked, so that two processes of one name cannot both be given an entry.
pub struct ReaderFile {
    lock: WriteLock,
    unwritten: Vec<u8>,
}

impl ReaderFile {
    pub fn new(lock: WriteLock) -> Self {
        Self {
            lock,
            unwritten: Vec::new(),
        }
    }

    /// The cursor, if the last look got as far as writing one.
    pub fn cursor(&self) -> Result<Option<Cursor>> {
        let mut from_end = LinesBack::new(self.lock.contents(), 0);
        let last_line = from_end.next()?.and_then(|line| line.text());
        Ok(last_line.and_then(|text| serde_json::from_slice(text).ok()))
    }

    /// What the reader has had, less what the shard's list of `removals` names.
    pub fn had(&mut self, removals: Option<&Snapshot>) -> Result<Had> {
        let mut had = Had::default();
        let mut known_bytes = 0;
        let mut lines = Lines::new(self.lock.contents());
        while let Some((_, line)) = lines.next()? {
            let text = line.text().unwrap_or_default();
            if let Some(hash) = parse_hash(text) {
                *had.0.entry(hash).or_default() += 1;
            } else if let Some(hash) = text.strip_prefix(b"-").and_then(parse_hash) {
                had.take(hash);
            } else if let Ok(mark) = serde_json::from_slice::<RemovalMark>(text) {
                known_bytes = mark.removals;
            }
        }
        if let Some(removals) = removals
            && removals.len() > known_bytes
        {
            self.take_in_removals(removals, known_bytes, &mut had)?;
        }
        Ok(had)
    }

    fn take_in_removals(&mut self, removals: &Snapshot, start: u64, had: &mut Had) -> Result<()> {
        let mut lines = Lines::from_offset(removals, start);
        while let Some((_, line)) = lines.next()? {
            if let Some(hash) = line.text().and_then(parse_hash)
                && had.take(hash)
            {
                self.unwritten.push(b'-');
                self.unwritten.extend(hash_line(hash));
            }
        }
        let mark = RemovalMark {
            removals: removals.len(),
        };
        self.unwritten.extend(json::lines([mark]));
        Ok(())
    }

    pub fn add(&mut self, hash: u64) -> Result<()> {
        self.unwritten.extend(hash_line(hash));
        if self.unwritten.len() >= BATCH_BYTES {
            self.write()?;
        }
        Ok(())
    }

    pub fn add_cursor(&mut self, cursor: Cursor) {
        self.unwritten.extend(json::lines([cursor]));
    }

    pub fn write(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            self.lock.append(&self.unwritten, Durability::Cached)?;
            self.unwritten.clear();
        }
        Ok(())
    }
}

pub fn hash_line(hash: u64) -> Vec<u8> {
    format!("{hash:0HASH_DIGITS$x}\n").into_bytes()
}

fn parse_hash(line: &[u8]) -> Option<u64> {
    if line.len() != HASH_DIGITS {
        return None;
    }
    u64::from_str_radix(str::from_utf8(line).ok()?, 16).ok()
}
