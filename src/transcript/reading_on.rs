//! Reading a session again after it has changed, without reading a large transcript from its start.

use serde::{Deserialize, Serialize};

use super::session::{Part, Session};
use crate::error::Result;
use crate::hosts::common::bookmark::Bookmark;
use crate::hosts::common::turn::{Detail, Turn};
use crate::text;

/// A smaller transcript is read whole. That takes a few milliseconds, and also finds the result of
/// a call that was still running at the last reading.
const MIN_READ_ON_BYTES: u64 = 2 << 20;

/// Where a reading of a session ended.
#[derive(Default, Serialize, Deserialize)]
pub struct ReadingPlace {
    bookmark: Bookmark,
    /// How many turns the first part had.
    turn_count: usize,
    /// The hash of those turns and of the other parts.
    hash: u64,
}

pub struct Reading {
    pub turns: Vec<Turn>,
    /// Whether these only follow the last reading's. The first may then be the rest of its last.
    pub is_addition: bool,
}

impl Session<'_> {
    /// A number that changes whenever its turns may have.
    pub fn stamp(&self) -> u64 {
        let mut hashes = vec![self.own_turns.len() as u64, u64::from(self.moved.is_some())];
        hashes.extend(self.parts.iter().map(|part| part.file.stamp_hash()));
        hash_of(&hashes)
    }

    /// Reads its words from `place` on if that can be done, or else all of them. Moves `place`.
    pub fn read_on(&self, place: &mut ReadingPlace) -> Result<Reading> {
        let Some(first) = self.parts.first() else {
            let turns = Vec::new();
            return Ok(Reading {
                turns,
                is_addition: false,
            });
        };
        let may_go_on = first.file.size() >= MIN_READ_ON_BYTES
            && self.parts[1..]
                .iter()
                .all(|part| part.outline.is_subagent())
            && self.hash_up_to(first, place.turn_count) == place.hash;
        if !may_go_on {
            place.bookmark = Bookmark::default();
        }
        place.bookmark.keep_only_the_place();
        let first_turns = first.read_turns_at(Detail::Words, Some(&mut place.bookmark))?;
        place.turn_count = first.outline.turns.len();
        place.hash = self.hash_up_to(first, place.turn_count);
        let is_addition = place.bookmark.has_gone_on();
        if is_addition {
            return Ok(Reading {
                turns: first_turns,
                is_addition,
            });
        }
        let turns = self.turns_after(first_turns, Detail::Words)?;
        Ok(Reading { turns, is_addition })
    }

    /// A rewind or a fork changes which of the first turns are the session's own.
    fn hash_up_to(&self, first: &Part<'_>, turn_count: usize) -> u64 {
        let keys = first
            .outline
            .turns
            .iter()
            .take(turn_count)
            .map(|turn| turn.key);
        let mut hashes: Vec<u64> = keys.filter(|key| self.own_turns.contains(key)).collect();
        hashes.extend(self.parts[1..].iter().map(|part| part.file.stamp_hash()));
        hash_of(&hashes)
    }
}

fn hash_of(numbers: &[u64]) -> u64 {
    let bytes: Vec<u8> = numbers
        .iter()
        .flat_map(|number| number.to_le_bytes())
        .collect();
    text::fast_hash(bytes)
}
