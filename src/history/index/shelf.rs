//! The pieces that an index is built from: those that are cached, and those that its scan adds.

use std::collections::HashSet;

use rustc_hash::FxHashMap;

use super::cache::Cache;
use super::commit_range::ListedCommit;
use crate::history::facts::piece::{Piece, PieceName, Place};

/// Each new commit makes a small piece, and each piece costs every query a file to open. So small
/// ones are joined once there are more than this many.
const MAX_SMALL_PIECES: usize = 24;
const SMALL_PIECE_BYTES: usize = 128 << 10;

pub struct Shelf<'a> {
    pieces: Vec<Piece>,
    /// The pieces before this one have been looked through for the commits that are wanted.
    first_unsearched: usize,
    cache: Option<&'a Cache>,
}

impl<'a> Shelf<'a> {
    /// `pieces` are those of an earlier index, whose places stay valid on the shelf. They are not
    /// searched, as they would seldom have a newer commit.
    pub fn new(pieces: Vec<Piece>, cache: Option<&'a Cache>) -> Self {
        Self {
            first_unsearched: pieces.len(),
            pieces,
            cache,
        }
    }

    /// Adds the pieces that the cache has, and the shelf does not.
    pub fn add_cached(&mut self) {
        let Some(cache) = self.cache else {
            return;
        };
        let present: HashSet<PieceName> = self.pieces.iter().map(|piece| piece.name).collect();
        for name in cache.piece_names() {
            if !present.contains(&name) {
                self.pieces.extend(cache.piece(name));
            }
        }
    }

    pub fn add(&mut self, pieces: Vec<Piece>) {
        self.pieces.extend(pieces);
    }

    /// Fills in the empty `places`, each of which is for one of `commits`.
    pub fn find(&mut self, commits: &[ListedCommit<'_>], places: &mut [Option<Place>]) {
        let mut wanted = FxHashMap::default();
        for (index, commit) in commits.iter().enumerate() {
            if places[index].is_none() {
                wanted.insert(commit.oid, index);
            }
        }
        for (piece_index, piece) in self.pieces.iter().enumerate().skip(self.first_unsearched) {
            for placed in piece.records() {
                // A commit gains its parents when a shallow clone is deepened.
                if let Some(summary) = placed.record.summary()
                    && let Some(&index) = wanted.get(summary.oid)
                    && commits[index].parents == summary.parents
                {
                    places[index].get_or_insert(Place {
                        piece: piece_index,
                        start: placed.start,
                    });
                }
            }
        }
        self.first_unsearched = self.pieces.len();
    }

    /// The pieces that `places` lie in. The places are changed to point into those.
    pub fn into_used(mut self, places: &mut [Place]) -> Vec<Piece> {
        self.join_small_pieces(places);
        let mut is_used = vec![false; self.pieces.len()];
        for place in places.iter() {
            is_used[place.piece] = true;
        }
        let mut used = Vec::new();
        let mut new_indexes = Vec::new();
        for (piece, is_used) in self.pieces.into_iter().zip(is_used) {
            new_indexes.push(used.len());
            if is_used {
                used.push(piece);
            }
        }
        for place in places {
            place.piece = new_indexes[place.piece];
        }
        used
    }

    fn join_small_pieces(&mut self, places: &mut [Place]) {
        let Some(cache) = self.cache else {
            return;
        };
        let small: Vec<usize> = (0..self.pieces.len())
            .filter(|&index| self.pieces[index].contents().len() < SMALL_PIECE_BYTES)
            .collect();
        if small.len() <= MAX_SMALL_PIECES {
            return;
        }
        let mut contents = Vec::new();
        let mut offsets = vec![None; self.pieces.len()];
        for &index in &small {
            offsets[index] = Some(contents.len());
            contents.extend_from_slice(self.pieces[index].contents());
        }
        let joined = Piece::from_contents(contents);
        if !cache.save_piece(&joined) {
            return;
        }
        for &index in &small {
            cache.remove_piece(self.pieces[index].name);
        }
        for place in places {
            if let Some(offset) = offsets[place.piece] {
                place.piece = self.pieces.len();
                place.start += offset;
            }
        }
        self.pieces.push(joined);
    }
}
