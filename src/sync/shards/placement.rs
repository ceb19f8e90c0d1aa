//! Where in a shard's file the live entries go that it lacks.
//!
//! Invariant: each writer's entries stand in the log's order. Those of different writers need not,
//! since the lines that a file already has never move. Within that rule, an update goes where its
//! old version is, a lost entry where it was, and a new one as far down as it can.

use std::collections::HashMap;

use super::pairing::Pairing;
use crate::sync::random_id::RandomId;
use crate::sync::replay::{Rank, RemoteEntry};

/// Where a line of the file stands in the log, or will stand once it is sent.
#[derive(Clone, Copy)]
pub struct LineRank {
    pub rank: Rank,
    pub writer: RandomId,
}

/// An entry to add to the file. The order of the fields is the order of sorting.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Insertion {
    /// The index of the line that it goes before, or the number of lines for the file's end.
    pub before_line: usize,
    rank: Rank,
    /// Its index among the remote entries.
    pub entry: usize,
}

/// The insertions in the order in which they are written. A blank line has no rank.
pub fn place_missing(
    entries: &[RemoteEntry<'_>],
    pairing: &Pairing,
    line_ranks: &[Option<LineRank>],
) -> Vec<Insertion> {
    let missing = missing_entries(entries, pairing);
    if missing.is_empty() {
        return Vec::new();
    }
    let order = FileOrder::new(line_ranks);
    let mut last_position: HashMap<RandomId, usize> = HashMap::new();
    let mut insertions = Vec::new();
    for index in missing {
        let entry = &entries[index];
        let wanted = order.position_for(entry, pairing.is_candidate[index]);
        // An entry never goes above one of its writer's that was placed before it.
        let position = last_position.entry(entry.writer).or_default();
        *position = wanted.max(*position);
        insertions.push(Insertion {
            before_line: *position,
            rank: entry.rank,
            entry: index,
        });
    }
    insertions.sort();
    insertions
}

/// The live entries that are neither in the file nor were erased from it, in the log's order.
fn missing_entries(entries: &[RemoteEntry<'_>], pairing: &Pairing) -> Vec<usize> {
    let mut is_missing: Vec<bool> = entries.iter().map(|entry| !entry.is_removed()).collect();
    for &index in pairing.entry_of_line.iter().flatten() {
        is_missing[index] = false;
    }
    for erased in &pairing.erased {
        is_missing[erased.entry] = false;
    }
    let mut missing: Vec<usize> = (0..entries.len())
        .filter(|&index| is_missing[index])
        .collect();
    missing.sort_by_key(|&index| entries[index].rank);
    missing
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RankedLine {
    rank: Rank,
    line: usize,
}

/// The ranks of a file's lines, arranged for binary search.
struct FileOrder {
    /// Each writer's lines, sorted by rank.
    by_writer: HashMap<RandomId, Vec<RankedLine>>,
    /// For each line, the highest rank of any line down to it.
    highest_so_far: Vec<Option<Rank>>,
}

impl FileOrder {
    fn new(line_ranks: &[Option<LineRank>]) -> Self {
        let mut by_writer: HashMap<RandomId, Vec<RankedLine>> = HashMap::new();
        let mut highest_so_far = Vec::new();
        let mut highest = None;
        for (line, line_rank) in line_ranks.iter().enumerate() {
            if let Some(LineRank { rank, writer }) = *line_rank {
                by_writer
                    .entry(writer)
                    .or_default()
                    .push(RankedLine { rank, line });
                highest = highest.max(Some(rank));
            }
            highest_so_far.push(highest);
        }
        for lines in by_writer.values_mut() {
            lines.sort();
        }
        Self {
            by_writer,
            highest_so_far,
        }
    }

    /// The line before which an entry goes. One that `was_lost` has been in the file before.
    fn position_for(&self, entry: &RemoteEntry<'_>, was_lost: bool) -> usize {
        let own_lines = self
            .by_writer
            .get(&entry.writer)
            .map_or(&[][..], Vec::as_slice);
        let earlier_count = own_lines.partition_point(|own| own.rank <= entry.rank);
        let previous = own_lines[..earlier_count].last();
        let next = own_lines.get(earlier_count);
        let min = previous.map_or(0, |previous| previous.line + 1);
        let max = next.map_or(self.highest_so_far.len(), |next| next.line);

        // Only versions of one entry share a rank.
        let is_update = previous.is_some_and(|previous| previous.rank == entry.rank);
        let wanted = if is_update {
            min
        } else if was_lost {
            self.first_line_ranked_after(entry.rank)
        } else {
            max
        };
        // Lines that were reordered by hand can put `max` below `min`, and `clamp` would panic.
        wanted.min(max).max(min)
    }

    fn first_line_ranked_after(&self, rank: Rank) -> usize {
        self.highest_so_far
            .partition_point(|highest| *highest <= Some(rank))
    }
}
