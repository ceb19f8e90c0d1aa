//! The facts of commits as bytes, which are decoded in place and only when they are read.
//!
//! A record is the length of its [`Summary`], that summary, and then its [`Details`]. The length
//! lets a reader decode either part without the other.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;

use super::hashes::PackedHashes;
use super::packed_paths::{ChangedPath, PackedPaths};
use super::piece::{Piece, Place};
use super::{Details, FileChange, Summary};

/// A commit's position among the records, from 0 for the oldest. Parents come before children.
pub type Pos = u32;

/// Enough for most summaries, so that the buffer seldom has to grow.
const SUMMARY_CAPACITY: usize = 1024;

pub fn encode(summary: &Summary<'_>, details: &Details<'_>) -> Vec<u8> {
    let buffer = Vec::with_capacity(SUMMARY_CAPACITY);
    let summary = postcard::to_extend(summary, buffer).expect("a summary serializes");
    // The wrapper only serves to write the bytes in one piece, after their length.
    let parts = (PackedHashes(&summary), details);
    let buffer = Vec::with_capacity(2 * summary.len());
    postcard::to_extend(&parts, buffer).expect("details serialize")
}

/// The bytes of one record.
#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [u8]);

impl<'a> Record<'a> {
    pub fn summary(self) -> Option<Summary<'a>> {
        let summary: &[u8] = postcard::from_bytes(self.0).ok()?;
        postcard::from_bytes(summary).ok()
    }

    pub fn details(self) -> Option<Details<'a>> {
        self.after_summary()
    }

    fn changes(self) -> Option<Vec<FileChange<'a>>> {
        let (_paths, changes): (PackedPaths<'_>, _) = self.after_summary()?;
        Some(changes)
    }

    fn paths(self) -> Option<Vec<ChangedPath>> {
        self.after_summary::<PackedPaths<'_>>()?.unpack()
    }

    fn after_summary<T: Deserialize<'a>>(self) -> Option<T> {
        let (_summary, rest) = postcard::take_from_bytes::<&[u8]>(self.0).ok()?;
        postcard::from_bytes(rest).ok()
    }
}

/// The records of some commits, in the order of those.
///
/// Decoding them all to check them would slow down every load. So a record that does not decode
/// reads as an empty commit and raises `is_damaged`, on which the owner throws the cache away.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub pieces: &'a [Piece],
    pub places: &'a [Place],
    pub is_damaged: &'a AtomicBool,
}

impl<'a> Records<'a> {
    pub fn positions(self) -> Range<Pos> {
        0..self.places.len() as Pos
    }

    fn record(self, pos: Pos) -> Record<'a> {
        self.find(pos).unwrap_or(Record(&[]))
    }

    fn find(self, pos: Pos) -> Option<Record<'a>> {
        let place = self.places.get(pos as usize)?;
        self.pieces.get(place.piece)?.record_at(place.start)
    }

    pub fn summary(self, pos: Pos) -> Summary<'a> {
        self.or_damaged(self.record(pos).summary())
    }

    pub fn details(self, pos: Pos) -> Details<'a> {
        self.or_damaged(self.record(pos).details())
    }

    /// The same as the `changes` of the details, but quicker.
    pub fn changes(self, pos: Pos) -> Vec<FileChange<'a>> {
        self.or_damaged(self.record(pos).changes())
    }

    /// In the order of the changes.
    pub fn paths(self, pos: Pos) -> Vec<ChangedPath> {
        self.or_damaged(self.record(pos).paths())
    }

    fn or_damaged<T: Default>(self, decoded: Option<T>) -> T {
        match decoded {
            Some(value) => value,
            None => {
                self.is_damaged.store(true, Ordering::Relaxed);
                T::default()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_that_does_not_decode_is_empty_and_reported() {
        let summary = Summary {
            raw_subject: "Start",
            ..Summary::default()
        };
        let bytes = encode(&summary, &Details::default());
        for length in 0..=bytes.len() {
            let is_damaged = AtomicBool::new(false);
            let records = Records {
                pieces: &[Piece::of(&[bytes[..length].to_vec()])],
                places: &[Place { piece: 0, start: 0 }],
                is_damaged: &is_damaged,
            };
            assert!(["", "Start"].contains(&records.summary(0).raw_subject));
            assert!(records.details(0).changes.is_empty());
            assert_eq!(is_damaged.into_inner(), length < bytes.len());
        }
    }
}
