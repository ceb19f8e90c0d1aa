//! What came and went in one file, once the lines that only moved have cancelled out.

use rustc_hash::FxHashMap;

use crate::git::{FileDiff, Oid};
use crate::history::facts::hashes::{HashedLine, PackedHashes, WeightedHash};
use crate::paths::file_kind::{self, FileKind};
use crate::text::{fast_hash, terms};

/// Of each side of a change, a sample of this many lines is kept.
const MAX_LINES: usize = 400;
/// A change of at most this many lines keeps its words, so that it is recognised when reworded.
const MAX_SMALL_LINES: u32 = 16;
const MAX_WORDS: usize = 64;
/// Identifiers are taken from this many lines of each side.
const MAX_LINES_FOR_WORDS: usize = 200;
/// Repeating an identifier more often than this does not make a change more about it.
const MAX_COUNTED_USES: u32 = 3;
/// Identifiers in source and config files count this many times as much as those in the rest.
const CORE_FACTOR: u32 = 2;

/// For each identifier, a score of how much a commit changed its use.
pub type CodeWords<'a> = FxHashMap<&'a str, u32>;

#[derive(Default)]
pub struct Difference {
    pub fingerprint: u32,
    pub lines: PackedSides,
    pub words: PackedSides,
}

/// The bytes of two [`PackedHashes`].
#[derive(Default)]
pub struct PackedSides {
    pub added: Vec<u8>,
    pub removed: Vec<u8>,
}

/// A value, and how often it counts. A negative count stands for removals.
#[derive(Clone, Copy)]
pub struct Counted<T> {
    pub value: T,
    pub count: i32,
}

impl<T> Counted<T> {
    pub fn new(value: T, count: i32) -> Self {
        Self { value, count }
    }
}

/// Each value once with the sum of its counts, unless that is 0.
pub fn net_counts<T: Ord + Copy>(mut all: Vec<Counted<T>>) -> Vec<Counted<T>> {
    all.sort_unstable_by_key(|counted| counted.value);
    let mut sums = Vec::new();
    for run in all.chunk_by(|a, b| a.value == b.value) {
        let count = run.iter().map(|counted| counted.count).sum();
        if count != 0 {
            sums.push(Counted::new(run[0].value, count));
        }
    }
    sums
}

impl Difference {
    /// Also adds the identifiers that the change is about to `code_words`.
    pub fn of<'a>(file: &'a FileDiff, kind: FileKind, code_words: &mut CodeWords<'a>) -> Self {
        // These do not go back to what they were, even in a revert.
        if kind == FileKind::Gen || file_kind::is_bookkeeping(&file.path) {
            return Self::default();
        }
        if file.is_binary {
            let old = blob_hash(file.old_blob.as_ref());
            let new = blob_hash(file.new_blob.as_ref());
            return Self {
                fingerprint: new.wrapping_sub(old) as u32,
                ..Self::default()
            };
        }

        let uses = changed_uses(file);
        score_code_words(&uses, kind, code_words);
        let is_small = file.lines_added + file.lines_removed <= MAX_SMALL_LINES;
        let words = if is_small {
            pack_words(&uses)
        } else {
            PackedSides::default()
        };
        let lines = changed_lines(file);
        Self {
            fingerprint: fingerprint(&lines) as u32,
            lines: pack_lines(&lines),
            words,
        }
    }
}

fn blob_hash(blob: Option<&Oid>) -> u64 {
    blob.map_or(0, |oid| fast_hash(oid.as_str()))
}

fn changed_lines(file: &FileDiff) -> Vec<Counted<HashedLine>> {
    let added = file
        .added()
        .map(|line| Counted::new(HashedLine::of(line), 1));
    let removed = file
        .removed()
        .map(|line| Counted::new(HashedLine::of(line), -1));
    net_counts(added.chain(removed).collect())
}

fn fingerprint(lines: &[Counted<HashedLine>]) -> u64 {
    let mut sum = 0u64;
    for line in lines {
        // In wrapping arithmetic, a negative count that is cast to unsigned still subtracts.
        let count = i64::from(line.count).cast_unsigned();
        sum = sum.wrapping_add(line.value.hash.wrapping_mul(count));
    }
    sum
}

/// How much more or less often each identifier now occurs.
fn changed_uses(file: &FileDiff) -> FxHashMap<&str, i32> {
    let mut uses = FxHashMap::with_capacity_and_hasher(MAX_WORDS, Default::default());
    for line in file.added().take(MAX_LINES_FOR_WORDS) {
        for word in terms::identifiers(line) {
            *uses.entry(word).or_default() += 1;
        }
    }
    for line in file.removed().take(MAX_LINES_FOR_WORDS) {
        for word in terms::identifiers(line) {
            *uses.entry(word).or_default() -= 1;
        }
    }
    uses.retain(|_, count| *count != 0);
    uses
}

fn score_code_words<'a>(
    uses: &FxHashMap<&'a str, i32>,
    kind: FileKind,
    code_words: &mut CodeWords<'a>,
) {
    let factor = if kind.is_core() { CORE_FACTOR } else { 1 };
    for (&word, count) in uses {
        if word.len() > 1 {
            let score = count.unsigned_abs().min(MAX_COUNTED_USES) * factor;
            *code_words.entry(word).or_default() += score;
        }
    }
}

fn pack_lines(lines: &[Counted<HashedLine>]) -> PackedSides {
    // A line with no weight, such as a lone bracket, would match between any two changes.
    let hashes = lines
        .iter()
        .filter(|line| line.value.weight > 0)
        .map(|line| {
            let hash = WeightedHash::new(line.value.hash, line.value.weight);
            Counted::new(hash, line.count)
        });
    pack_sides(hashes, MAX_LINES)
}

fn pack_words(uses: &FxHashMap<&str, i32>) -> PackedSides {
    let hashes = uses
        .iter()
        .map(|(word, &count)| Counted::new(WeightedHash::new(fast_hash(word), 1), count));
    pack_sides(hashes, MAX_WORDS)
}

fn pack_sides(hashes: impl Iterator<Item = Counted<WeightedHash>>, max: usize) -> PackedSides {
    let mut added = Vec::new();
    let mut removed = Vec::new();
    for hash in hashes {
        if hash.count > 0 {
            added.push(hash.value);
        } else {
            removed.push(hash.value);
        }
    }
    PackedSides {
        added: PackedHashes::pack(added, max),
        removed: PackedHashes::pack(removed, max),
    }
}
