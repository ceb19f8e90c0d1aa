//! For the few commits that may undo something: which other commits do the opposite to the same lines.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::history::detect::message::Signal;
use crate::history::facts::tracked_files::{LineageId, Lineages};
use crate::history::facts::{Change, Fate};
use crate::history::index::{Pos, Records};

/// A line that many suspects change is paired only with this many of them on either side.
const NEAREST: usize = 8;
const FILTER_BITS: usize = 1 << 20;
/// A commit with no plain word of reverting is not looked into if it changes more lines than this.
const MAX_HINTED: u32 = 600;

/// How much of a suspect another commit does the other way round, in the weights of lines.
#[derive(Clone, Copy, Default)]
pub struct Opposed {
    /// The lines that the suspect removes and the other adds, and the other way round.
    pub removed: u32,
    pub added: u32,
    /// The same two in the program's own files alone.
    pub core: (u32, u32),
    /// In how many files the two are exact inverses, if the other is the earlier.
    pub inverse_files: u32,
}

impl Opposed {
    pub fn mass(self) -> u32 {
        self.removed + self.added
    }
}

pub type Opposites = BTreeMap<Pos, BTreeMap<Pos, Opposed>>;

/// Each of a commit's changes, with its lineage.
pub fn changes<'a>(
    records: Records<'a>,
    lineages: &Lineages,
    pos: Pos,
) -> Vec<(LineageId, Change<'a>)> {
    lineages
        .of(pos)
        .iter()
        .copied()
        .zip(records.changes(pos))
        .collect()
}

/// The suspects are the commits whose message says so, and those that exactly invert an earlier change of a file.
pub fn find(records: Records<'_>, lineages: &Lineages) -> Opposites {
    let (mut opposites, mut last_with) = (
        Opposites::new(),
        FxHashMap::with_capacity_and_hasher(2 * records.positions().len(), Default::default()),
    );
    for pos in records.positions() {
        let (summary, changes) = (records.summary(pos), records.changes(pos));
        let is_small = changes
            .iter()
            .map(|change| change.adds + change.dels)
            .sum::<u32>()
            <= MAX_HINTED;
        if summary.signal > Signal::Hint || (summary.signal == Signal::Hint && is_small) {
            opposites.entry(pos).or_default();
        }
        for (&lineage, change) in lineages
            .of(pos)
            .iter()
            .zip(&changes)
            .filter(|(_, change)| change.fingerprint != 0)
        {
            let earlier = last_with.get(&(lineage, change.fingerprint.wrapping_neg()));
            // Most files that are never edited are deleted some day.
            let is_routine = |&&earlier: &&Pos| {
                change.fate == Fate::Deleted && lineages.of(earlier).len() > 2 * changes.len()
            };
            if let Some(&earlier) = earlier.filter(|earlier| !is_routine(earlier)) {
                opposites
                    .entry(pos)
                    .or_default()
                    .entry(earlier)
                    .or_default()
                    .inverse_files += 1;
            }
            last_with.insert((lineage, change.fingerprint), pos);
        }
    }

    let mut probes: FxHashMap<(LineageId, u32, bool), Vec<Pos>> = FxHashMap::default();
    let (mut filter, mut is_probed) = (
        vec![0u64; FILTER_BITS / 64],
        vec![false; lineages.all.len()],
    );
    let bit = |key: u32| (key as usize % FILTER_BITS / 64, 1 << (key % 64));
    for &suspect in opposites.keys() {
        for (lineage, change) in changes(records, lineages, suspect) {
            is_probed[lineage as usize] = true;
            for (lines, is_removed) in [(change.removed, true), (change.added, false)] {
                for line in lines.iter() {
                    probes
                        .entry((lineage, line.key(), is_removed))
                        .or_default()
                        .push(suspect);
                    filter[bit(line.key()).0] |= bit(line.key()).1;
                }
            }
        }
    }
    for pos in records.positions().filter(|&pos| {
        lineages
            .of(pos)
            .iter()
            .any(|&lineage| is_probed[lineage as usize])
    }) {
        for (lineage, change) in changes(records, lineages, pos)
            .into_iter()
            .filter(|(lineage, _)| is_probed[*lineage as usize])
        {
            for (lines, is_added) in [(change.added, true), (change.removed, false)] {
                for line in lines
                    .iter()
                    .filter(|line| filter[bit(line.key()).0] & bit(line.key()).1 != 0)
                {
                    let suspects = probes
                        .get(&(lineage, line.key(), is_added))
                        .map_or(&[][..], Vec::as_slice);
                    let near = suspects
                        .partition_point(|&suspect| suspect < pos)
                        .saturating_sub(NEAREST);
                    for &suspect in suspects
                        .iter()
                        .skip(near)
                        .take(2 * NEAREST)
                        .filter(|&&suspect| suspect != pos)
                    {
                        let opposed = opposites
                            .entry(suspect)
                            .or_default()
                            .entry(pos)
                            .or_default();
                        *(if is_added {
                            &mut opposed.removed
                        } else {
                            &mut opposed.added
                        }) += line.weight();
                        if change.class.is_core() {
                            *(if is_added {
                                &mut opposed.core.0
                            } else {
                                &mut opposed.core.1
                            }) += line.weight();
                        }
                    }
                }
            }
        }
    }
    opposites
}
