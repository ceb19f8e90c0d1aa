//! A piece: the records of some commits, which is what a scan saves at a time.
//!
//! Each record follows its length, and the store's seal ends the piece. A piece never changes, and
//! means the same to every index and worktree of the repository.

use std::iter;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::CACHE_VERSION;
use super::records::Record;
use crate::store::cache::{seal, unseal};
use crate::text::fast_hash;

/// A mapped file or a vector.
pub type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync>;

/// Room for a record's length, and for the seal.
const LENGTH_BYTES: usize = 5;
const SEAL_BYTES: usize = 64;

/// A hash of a piece's records.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PieceName(pub u64);

pub struct Piece {
    pub name: PieceName,
    sealed: Bytes,
    /// The length without the seal.
    length: usize,
}

/// Where a record lies: in which of some pieces, and from which byte on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Place {
    pub piece: usize,
    pub start: usize,
}

pub struct PlacedRecord<'a> {
    pub start: usize,
    pub record: Record<'a>,
}

impl Piece {
    pub fn of(records: &[Vec<u8>]) -> Self {
        let size: usize = records.iter().map(|it| LENGTH_BYTES + it.len()).sum();
        let mut bytes = Vec::with_capacity(size + SEAL_BYTES);
        for record in records {
            let record = serde_bytes::Bytes::new(record);
            bytes = postcard::to_extend(record, bytes).expect("bytes serialize");
        }
        Self::from_contents(bytes)
    }

    /// The contents of pieces may be joined, which makes those of a larger one.
    pub fn from_contents(contents: Vec<u8>) -> Self {
        Self {
            name: PieceName(fast_hash(&contents)),
            length: contents.len(),
            sealed: Box::new(seal(contents, CACHE_VERSION)),
        }
    }

    /// `None` if it is of another version or fails its checksum.
    pub fn from_sealed(name: PieceName, sealed: Bytes) -> Option<Self> {
        let length = unseal(&sealed, CACHE_VERSION)?.len();
        Some(Self {
            name,
            sealed,
            length,
        })
    }

    pub fn sealed(&self) -> &[u8] {
        &self.sealed
    }

    pub fn contents(&self) -> &[u8] {
        &self.sealed[..self.length]
    }

    pub fn record_at(&self, start: usize) -> Option<Record<'_>> {
        let bytes = postcard::from_bytes(self.contents().get(start..)?).ok()?;
        Some(Record(bytes))
    }

    pub fn records(&self) -> impl Iterator<Item = PlacedRecord<'_>> {
        let mut rest = self.contents();
        iter::from_fn(move || {
            let start = self.length - rest.len();
            let (bytes, after) = postcard::take_from_bytes(rest).ok()?;
            rest = after;
            let record = Record(bytes);
            Some(PlacedRecord { start, record })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_pieces_have_the_records_of_both() {
        let first = Piece::of(&[b"one".to_vec(), vec![7; 300]]);
        let second = Piece::of(&[b"three".to_vec()]);
        let joined = Piece::from_contents([first.contents(), second.contents()].concat());
        let lengths: Vec<usize> = joined.records().map(|it| it.record.0.len()).collect();
        assert_eq!(lengths, [3, 300, 5]);
        assert_eq!(joined.record_at(first.length).unwrap().0, b"three");
    }
}
