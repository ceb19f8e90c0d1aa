//! For the few commits that may undo something: which others do the opposite to the same lines.
//!
//! Comparing all commits with each other would be quadratic. So the lines of those few suspects go
//! into a table, and each commit is looked up in it once.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::graph::CommitGraph;
use super::weights::LineWeights;
use crate::history::facts::hashes::PackedHashes;
use crate::history::facts::records::{Pos, Records};
use crate::history::facts::tracked_files::{FileId, TrackedChange, TrackedFiles};
use crate::history::facts::{FileChange, FileStatus, RevertSignal};

/// A line that many suspects change is paired only with this many earlier and later ones.
const MAX_NEIGHBOURS: usize = 8;
/// A commit whose message only hints at reverting is no suspect if it changes more lines.
const MAX_HINTED_LINES: u32 = 600;
/// The size of the filter that spares most lines a look in the table. It fits a core's cache.
const FILTER_BITS: usize = 1 << 20;

/// How much of a suspect another commit does the other way round.
#[derive(Clone, Copy, Default)]
pub struct InverseLines {
    /// `removed` is what the suspect removes and the other adds, and `added` is the reverse.
    pub all: LineWeights,
    /// The same, in source and config files alone.
    pub core: LineWeights,
    /// In how many files the two are exact inverses. It is counted only for an earlier commit.
    pub exact_files: u32,
}

impl InverseLines {
    pub fn weight(self) -> u32 {
        self.all.total()
    }
}

/// What each other commit inverts of one suspect.
pub type Inverses = BTreeMap<Pos, InverseLines>;

/// The suspects, each with its inverses. A suspect is a commit whose message speaks of undoing, or
/// one that exactly inverts an earlier change of a file.
pub fn find(records: Records<'_>, files: &TrackedFiles) -> BTreeMap<Pos, Inverses> {
    let mut suspects = find_suspects(records, files);
    let mut table = SuspectLines::new(files);
    for &suspect in suspects.keys() {
        for tracked in files.changes(records, suspect) {
            table.insert(suspect, &tracked);
        }
    }
    for pos in records.positions() {
        if !files
            .changed_by(pos)
            .iter()
            .any(|&file| table.has_file(file))
        {
            continue;
        }
        for tracked in files.changes(records, pos) {
            if table.has_file(tracked.file) {
                table.tally_inverses(pos, &tracked, &mut suspects);
            }
        }
    }
    suspects
}

fn find_suspects(records: Records<'_>, files: &TrackedFiles) -> BTreeMap<Pos, Inverses> {
    let mut suspects: BTreeMap<Pos, Inverses> = BTreeMap::new();
    let capacity = 2 * records.positions().len();
    let mut last_with_fingerprint: FxHashMap<(FileId, u32), Pos> =
        FxHashMap::with_capacity_and_hasher(capacity, Default::default());
    for pos in records.positions() {
        let changes = records.changes(pos);
        if message_is_suspect(records.summary(pos).signal, &changes) {
            suspects.entry(pos).or_default();
        }
        for (&file, change) in files.changed_by(pos).iter().zip(&changes) {
            if !change.has_effect() {
                continue;
            }
            let inverse = (file, change.fingerprint.wrapping_neg());
            if let Some(&earlier) = last_with_fingerprint.get(&inverse) {
                // Deleting a file that was never edited inverts its creation. That is routine if
                // it came in with many more files than now go.
                let is_routine = change.status == FileStatus::Deleted
                    && files.changed_by(earlier).len() > 2 * changes.len();
                if !is_routine {
                    let inverses = suspects.entry(pos).or_default();
                    inverses.entry(earlier).or_default().exact_files += 1;
                }
            }
            last_with_fingerprint.insert((file, change.fingerprint), pos);
        }
    }
    suspects
}

/// Whether [`find`] might take this commit for a suspect, judged by the commits of its files alone.
pub fn may_be_suspect(graph: &CommitGraph<'_>, pos: Pos) -> bool {
    let changes = graph.records.changes(pos);
    if message_is_suspect(graph.records.summary(pos).signal, &changes) {
        return true;
    }
    let mut wanted = FxHashMap::default();
    let mut others = BTreeSet::<Pos>::new();
    for (&file, change) in graph.files.changed_by(pos).iter().zip(&changes) {
        if change.has_effect() {
            wanted.insert(file, change.fingerprint.wrapping_neg());
            others.extend(&graph.commits_by_file[file as usize]);
        }
    }
    others.into_iter().any(|other| {
        let mut theirs = graph.tracked_changes(other).into_iter();
        theirs.any(|it| wanted.get(&it.file) == Some(&it.change.fingerprint))
    })
}

/// All that `other` inverts of `suspect`, which is at least what [`find`] counts.
pub fn between(graph: &CommitGraph<'_>, suspect: Pos, other: Pos) -> InverseLines {
    let mut table = SuspectLines::new(graph.files);
    for tracked in graph.tracked_changes(suspect) {
        table.insert(suspect, &tracked);
    }
    let mut tallies = BTreeMap::new();
    for tracked in graph.tracked_changes(other) {
        table.tally_inverses(other, &tracked, &mut tallies);
    }
    let inverses = tallies.remove(&suspect).unwrap_or_default();
    inverses.get(&other).copied().unwrap_or_default()
}

fn message_is_suspect(signal: RevertSignal, changes: &[FileChange<'_>]) -> bool {
    match signal {
        RevertSignal::None => false,
        RevertSignal::Hint => {
            let changed_lines: u32 = changes.iter().map(FileChange::changed_count).sum();
            changed_lines <= MAX_HINTED_LINES
        }
        RevertSignal::Mention | RevertSignal::Imperative | RevertSignal::Formal => true,
    }
}

/// What a suspect did to a line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Direction {
    Removed,
    Added,
}

impl Direction {
    fn lines_of<'a>(self, change: &FileChange<'a>) -> PackedHashes<'a> {
        match self {
            Self::Removed => change.removed_lines,
            Self::Added => change.added_lines,
        }
    }

    fn opposite(self) -> Self {
        match self {
            Self::Removed => Self::Added,
            Self::Added => Self::Removed,
        }
    }

    fn add_to(self, weights: &mut LineWeights, weight: u32) {
        match self {
            Self::Removed => weights.removed += weight,
            Self::Added => weights.added += weight,
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct ChangedLine {
    file: FileId,
    key: u32,
    direction: Direction,
}

/// The lines that the suspects change.
struct SuspectLines {
    /// The suspects of each line, the oldest first.
    suspects: FxHashMap<ChangedLine, Vec<Pos>>,
    keys: KeyFilter,
    has_file: Vec<bool>,
}

impl SuspectLines {
    fn new(files: &TrackedFiles) -> Self {
        Self {
            suspects: FxHashMap::default(),
            keys: KeyFilter::new(),
            has_file: vec![false; files.all.len()],
        }
    }

    fn has_file(&self, file: FileId) -> bool {
        self.has_file[file as usize]
    }

    fn insert(&mut self, suspect: Pos, tracked: &TrackedChange<'_>) {
        let file = tracked.file;
        self.has_file[file as usize] = true;
        for direction in [Direction::Removed, Direction::Added] {
            for line in direction.lines_of(&tracked.change).iter() {
                let key = line.key();
                self.keys.insert(key);
                self.suspects
                    .entry(ChangedLine {
                        file,
                        key,
                        direction,
                    })
                    .or_default()
                    .push(suspect);
            }
        }
    }

    /// Credits the commit at `pos` with each line in which its change inverts a suspect.
    fn tally_inverses(
        &self,
        pos: Pos,
        tracked: &TrackedChange<'_>,
        tallies: &mut BTreeMap<Pos, Inverses>,
    ) {
        let file = tracked.file;
        for direction in [Direction::Removed, Direction::Added] {
            for line in direction.opposite().lines_of(&tracked.change).iter() {
                let key = line.key();
                for &suspect in self.suspects_near(
                    pos,
                    &ChangedLine {
                        file,
                        key,
                        direction,
                    },
                ) {
                    if suspect == pos {
                        continue;
                    }
                    let inverse = tallies.entry(suspect).or_default().entry(pos).or_default();
                    direction.add_to(&mut inverse.all, line.weight());
                    if tracked.change.kind.is_core() {
                        direction.add_to(&mut inverse.core, line.weight());
                    }
                }
            }
        }
    }

    fn suspects_near(&self, pos: Pos, line: &ChangedLine) -> &[Pos] {
        if !self.keys.may_contain(line.key) {
            return &[];
        }
        let Some(suspects) = self.suspects.get(line) else {
            return &[];
        };
        let earlier = suspects.partition_point(|&suspect| suspect < pos);
        let start = earlier.saturating_sub(MAX_NEIGHBOURS);
        let end = suspects.len().min(start + 2 * MAX_NEIGHBOURS);
        &suspects[start..end]
    }
}

/// A set of keys as one bit each. Keys share bits, so it can only say for sure that one is absent.
struct KeyFilter(Vec<u64>);

impl KeyFilter {
    fn new() -> Self {
        Self(vec![0; FILTER_BITS / 64])
    }

    fn insert(&mut self, key: u32) {
        let bit = key as usize % FILTER_BITS;
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    fn may_contain(&self, key: u32) -> bool {
        let bit = key as usize % FILTER_BITS;
        self.0[bit / 64] & (1 << (bit % 64)) != 0
    }
}
