//! Putting the pieces of a file's versions in one order, each once.
//!
//! An *item* is a piece that may be in several versions. The versions are merged from the oldest
//! on. Each keeps its own order, and an item that it lacks stays behind the one that it followed.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::piece::Piece;
use crate::text::time::Timestamp;

/// One version of the file.
#[derive(Default)]
pub struct Sequence {
    pub pieces: Vec<Piece>,
    /// Where the pieces begin that ctxlog added, if that is known.
    pub added: Option<Added>,
    /// Whether its pieces were written after all others of the same second.
    pub comes_last: bool,
}

#[derive(Clone, Copy)]
pub struct Added {
    pub offset: u64,
    pub time: Timestamp,
}

impl Sequence {
    /// Whether the piece was written into this version, and so is in no earlier one.
    ///
    /// One that is older than the version was pasted there, perhaps to mend the loss by hand.
    fn is_new(&self, piece: &Piece) -> bool {
        self.added.is_some_and(|added| {
            piece.span.start >= added.offset && piece.time.is_none_or(|time| time >= added.time)
        })
    }
}

/// A piece, by its place in the latest version that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub version: usize,
    pub piece: usize,
}

#[derive(Default)]
pub struct Alignment {
    /// Each item's place, by its number.
    pub places: Vec<Place>,
    /// The items' numbers in the merged order.
    pub order: Vec<usize>,
    /// For each version, the item that each of its pieces is.
    pub items_by_version: Vec<Vec<usize>>,
}

/// `versions` are the oldest first.
pub fn align(versions: &[Sequence]) -> Alignment {
    let mut alignment = Alignment::default();
    for version in 0..versions.len() {
        alignment.merge(versions, version);
    }
    alignment
}

impl Alignment {
    fn merge(&mut self, versions: &[Sequence], version: usize) {
        let known_items = self.places.len();
        let items = self.identify(versions, version);
        let mut absent = self.absent_runs(version);

        let mut order = Vec::with_capacity(self.places.len());
        let mut waiting = absent.remove(&None).unwrap_or_default();
        for &item in &items {
            let is_known = item < known_items;
            while let Some(&earlier) = waiting.front()
                && (is_known || self.goes_before(versions, earlier, item))
            {
                order.push(earlier);
                waiting.pop_front();
            }
            order.push(item);
            if is_known {
                waiting = absent.remove(&Some(item)).unwrap_or_default();
            }
        }
        order.extend(waiting);
        self.order = order;
        self.items_by_version.push(items);
    }

    /// Says which item each piece of a version is, and adds those that no earlier version has.
    fn identify(&mut self, versions: &[Sequence], version: usize) -> Vec<usize> {
        // Identical pieces are paired in their order, so each hash has a chain of its items.
        let mut first_with_hash: FxHashMap<u64, usize> = FxHashMap::default();
        let mut next_with_hash = vec![None; self.places.len()];
        for &item in self.order.iter().rev() {
            next_with_hash[item] = first_with_hash.insert(self.piece(versions, item).hash, item);
        }

        let sequence = &versions[version];
        let mut items = Vec::with_capacity(sequence.pieces.len());
        for (index, piece) in sequence.pieces.iter().enumerate() {
            let place = Place {
                version,
                piece: index,
            };
            if !sequence.is_new(piece)
                && let Some(item) = first_with_hash.remove(&piece.hash)
            {
                if let Some(next) = next_with_hash[item] {
                    first_with_hash.insert(piece.hash, next);
                }
                self.places[item] = place;
                items.push(item);
            } else {
                items.push(self.places.len());
                self.places.push(place);
            }
        }
        items
    }

    /// The earlier items that `version` lacks, by the item of it that they followed.
    fn absent_runs(&self, version: usize) -> FxHashMap<Option<usize>, VecDeque<usize>> {
        let mut runs: FxHashMap<Option<usize>, VecDeque<usize>> = FxHashMap::default();
        let mut last_present = None;
        for &item in &self.order {
            if self.places[item].version == version {
                last_present = Some(item);
            } else {
                runs.entry(last_present).or_default().push_back(item);
            }
        }
        runs
    }

    /// Orders two items that no version has together. `earlier` is from the earlier version.
    fn goes_before(&self, versions: &[Sequence], earlier: usize, later: usize) -> bool {
        let later_piece = self.piece(versions, later);
        if versions[self.places[later].version].is_new(later_piece) {
            return true;
        }
        let earlier_time = self.piece(versions, earlier).time;
        if versions[self.places[earlier].version].comes_last {
            earlier_time < later_piece.time
        } else {
            earlier_time <= later_piece.time
        }
    }

    pub fn piece<'a>(&self, versions: &'a [Sequence], item: usize) -> &'a Piece {
        let place = self.places[item];
        &versions[place.version].pieces[place.piece]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A version as letters. Those after a `|` were added to it, and a digit sets the time.
    fn sequence(letters: &str) -> Sequence {
        let mut sequence = Sequence::default();
        let mut time = Timestamp(0);
        for (offset, letter) in (0..).zip(letters.chars()) {
            if let Some(digit) = letter.to_digit(10) {
                time = Timestamp(digit.into());
            } else if letter == '|' {
                sequence.added = Some(Added { offset, time });
            } else {
                sequence.pieces.push(Piece {
                    hash: letter.into(),
                    span: offset..offset + 1,
                    time: Some(time),
                });
            }
        }
        sequence
    }

    fn merged(versions: &[Sequence]) -> String {
        let alignment = align(versions);
        let letters = alignment
            .order
            .iter()
            .map(|&item| char::from(alignment.piece(versions, item).hash as u8));
        letters.collect()
    }

    #[test]
    fn every_piece_is_there_once_and_in_its_order() {
        let cases: [(&[&str], &str); 9] = [
            (&["ab", ""], "ab"),
            (&["ab", "|c", "|d"], "abcd"),
            // A committed file is restored, twice.
            (&["xa", "x|b", "x|c"], "xabc"),
            // A stash comes back after another loss.
            (&["a", "|b", "a|c"], "abc"),
            (&["abc", "ac"], "abc"),
            // The same text, written again after the loss, is another entry.
            (&["aa", "|a"], "aaa"),
            (&["aa", "a"], "aa"),
            // An old line that was pasted back is not.
            (&["1a", "5|1a"], "a"),
            // What a pull brought is merged by its time.
            (&["x2a4b", "x1p3q5r"], "xpaqbr"),
        ];
        for (versions, expected) in cases {
            let sequences: Vec<Sequence> = versions.iter().copied().map(sequence).collect();
            assert_eq!(merged(&sequences), expected, "{versions:?}");
        }
    }

    #[test]
    fn an_overwritten_append_follows_what_overwrote_it() {
        let mut spare = sequence("ab");
        spare.comes_last = true;
        assert_eq!(merged(&[spare, sequence("xyb")]), "xyab");
    }
}
