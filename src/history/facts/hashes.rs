//! Lines and words as small weighted hashes, which can be compared without the text.

use serde::{Deserialize, Serialize};

use crate::text::fast_hash;

const WEIGHT_BITS: u32 = 4;
const MAX_WEIGHT: u32 = (1 << WEIGHT_BITS) - 1;
/// A line gains one unit of weight for this many letters and digits.
const LETTERS_PER_WEIGHT: u32 = 4;
/// Only this much of a line is made independent of formatting, so that a fixed buffer holds it.
const MAX_NORMALISED_BYTES: usize = u8::MAX as usize;

/// A key of 28 bits, with a weight from 1 to 15. The key has the high bits, and sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WeightedHash(u32);

impl WeightedHash {
    pub fn new(hash: u64, weight: u32) -> Self {
        Self((hash as u32) << WEIGHT_BITS | weight.clamp(1, MAX_WEIGHT))
    }

    /// The key under which `hash` is stored.
    pub fn key_of(hash: u64) -> u32 {
        Self::new(hash, 1).key()
    }

    fn from_bytes(bytes: &[u8; 4]) -> Self {
        Self(u32::from_le_bytes(*bytes))
    }

    pub fn key(self) -> u32 {
        self.0 >> WEIGHT_BITS
    }

    pub fn weight(self) -> u32 {
        self.0 & MAX_WEIGHT
    }
}

/// Sorted [`WeightedHash`] values, read in place from the bytes of a record.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct PackedHashes<'a>(pub &'a [u8]);

// A derived implementation would write the slice byte by byte.
impl Serialize for PackedHashes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl<'a> PackedHashes<'a> {
    /// Of more than `max` values the smallest are kept, so that two samples of one set agree.
    pub fn pack(mut values: Vec<WeightedHash>, max: usize) -> Vec<u8> {
        values.sort_unstable();
        values.dedup_by_key(|value| value.key());
        values.truncate(max);
        values
            .iter()
            .flat_map(|value| value.0.to_le_bytes())
            .collect()
    }

    fn chunks(self) -> &'a [[u8; 4]] {
        self.0.as_chunks().0
    }

    pub fn iter(self) -> impl Iterator<Item = WeightedHash> + 'a {
        self.chunks().iter().map(WeightedHash::from_bytes)
    }

    pub fn count(self) -> usize {
        self.chunks().len()
    }

    /// The weight that it has for `key`, or 0.
    pub fn weight_of(self, key: u32) -> u32 {
        let chunks = self.chunks();
        match chunks.binary_search_by_key(&key, |bytes| WeightedHash::from_bytes(bytes).key()) {
            Ok(index) => WeightedHash::from_bytes(&chunks[index]).weight(),
            Err(_) => 0,
        }
    }

    pub fn contains(self, key: u32) -> bool {
        self.weight_of(key) > 0
    }

    pub fn total_weight(self) -> u32 {
        self.iter().map(WeightedHash::weight).sum()
    }

    pub fn count_shared(self, other: PackedHashes<'_>) -> usize {
        self.iter()
            .filter(|value| other.contains(value.key()))
            .count()
    }
}

/// A line of code, as far as formatters leave it alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HashedLine {
    pub hash: u64,
    /// How much the line says: 0 for a lone bracket, up to 15.
    pub weight: u32,
}

/// What one byte adds to a normalised line.
#[derive(Clone, Copy)]
struct ByteEffect {
    normalised: u8,
    length: u8,
    letters: u8,
}

/// Every changed line in history is hashed, and this table keeps that loop free of branches.
const BYTE_EFFECTS: [ByteEffect; 256] = {
    let mut effects = [ByteEffect::of(0); 256];
    let mut index = 0;
    while index < effects.len() {
        effects[index] = ByteEffect::of(index as u8);
        index += 1;
    }
    effects
};

impl ByteEffect {
    const fn of(byte: u8) -> Self {
        let is_letter = byte.is_ascii_alphanumeric() || !byte.is_ascii();
        Self {
            normalised: if byte == b'\'' { b'"' } else { byte },
            length: if byte.is_ascii_whitespace() { 0 } else { 1 },
            letters: if is_letter { 1 } else { 0 },
        }
    }
}

impl HashedLine {
    /// White space, the kind of quotation mark and a closing `;` or `,` make no difference.
    pub fn of(line: &str) -> Self {
        let line = line.trim_end_matches([';', ',', ' ', '\r']).as_bytes();
        let (start, rest) = line.split_at(line.len().min(MAX_NORMALISED_BYTES));
        let mut normalised = [0; MAX_NORMALISED_BYTES + 1];
        let mut length = 0u8;
        let mut letters = 0u32;
        for &byte in start {
            // White space is written too, but the length stays, so the next byte overwrites it.
            let effect = BYTE_EFFECTS[usize::from(byte)];
            normalised[usize::from(length)] = effect.normalised;
            length += effect.length;
            letters += u32::from(effect.letters);
        }
        if length == 0 {
            return Self { hash: 0, weight: 0 };
        }
        let mut hash = fast_hash(&normalised[..usize::from(length)]);
        if !rest.is_empty() {
            hash ^= fast_hash(rest);
        }
        let weight = letters.div_ceil(LETTERS_PER_WEIGHT).min(MAX_WEIGHT);
        Self { hash, weight }
    }
}

pub fn line_hash(line: &str) -> u64 {
    HashedLine::of(line).hash
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_does_not_change_a_line() {
        let plain = line_hash("f(\"a\",b)");
        for line in ["  f( \"a\", b );", "\tf('a', b),\r"] {
            assert_eq!(line_hash(line), plain, "{line}");
        }
        assert_ne!(line_hash("f(\"a\",c)"), plain);
    }

    #[test]
    fn a_line_weighs_by_its_letters() {
        let long = "x".repeat(400);
        for (line, weight) in [
            ("", 0),
            ("  });", 0),
            ("a = 1", 1),
            ("return x", 2),
            (&long, 15),
        ] {
            assert_eq!(HashedLine::of(line).weight, weight, "{line}");
        }
    }

    #[test]
    fn packing_keeps_the_smallest_keys_once() {
        let values = [(9, 1), (3, 40), (5, 2), (5, 2)];
        let values = values.map(|(hash, weight)| WeightedHash::new(hash, weight));
        let bytes = PackedHashes::pack(values.to_vec(), 2);
        let packed = PackedHashes(&bytes);
        assert_eq!([3, 5, 9].map(|key| packed.weight_of(key)), [15, 2, 0]);
        assert_eq!(packed.total_weight(), 17);
    }
}
