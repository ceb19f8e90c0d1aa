//! Grouping by text. *Twins* are all the things that have one text: lines of the file, remote
//! entries, committed lines and tombstones.
//!
//! Invariant: within a group, the things of each kind keep their order. Identical lines can be told
//! apart by nothing else.

use super::local_state::LocalSyncState;
use crate::shard::{LineHash, trimmed_line};
use crate::sync::replay::RemoteEntry;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    File,
    Log,
    Commit,
    Checkout,
    Tombstones,
}

/// One thing that has a text. The order of the fields is the order of sorting.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Occurrence {
    hash: LineHash,
    source: Source,
    /// Its index among the things of its source.
    index: usize,
}

/// All groups of one shard. One sorted list takes far less memory than a map of small lists would.
pub struct TwinGroups {
    occurrences: Vec<Occurrence>,
}

impl TwinGroups {
    pub fn new(lines: &[&[u8]], entries: &[RemoteEntry<'_>], local: &LocalSyncState<'_>) -> Self {
        let mut groups = Self {
            occurrences: Vec::new(),
        };
        for (index, line) in lines.iter().enumerate() {
            if !trimmed_line(line).is_empty() {
                groups.add(LineHash::of(line), Source::File, index);
            }
        }
        for (index, entry) in entries.iter().enumerate() {
            groups.add(entry.hash, Source::Log, index);
        }
        for (index, &hash) in local.committed.iter().enumerate() {
            groups.add(hash, Source::Commit, index);
        }
        for (index, &hash) in local.checked_out.iter().enumerate() {
            groups.add(hash, Source::Checkout, index);
        }
        for (index, tombstone) in local.tombstones.iter().enumerate() {
            groups.add(tombstone.line(), Source::Tombstones, index);
        }
        groups.occurrences.sort_unstable();
        groups
    }

    fn add(&mut self, hash: LineHash, source: Source, index: usize) {
        self.occurrences.push(Occurrence {
            hash,
            source,
            index,
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = Twins<'_>> {
        self.occurrences
            .chunk_by(|one, next| one.hash == next.hash)
            .map(|occurrences| Twins { occurrences })
    }
}

/// Everything that has one text. It is never empty.
#[derive(Clone, Copy)]
pub struct Twins<'a> {
    occurrences: &'a [Occurrence],
}

impl Twins<'_> {
    pub fn hash(self) -> LineHash {
        self.occurrences[0].hash
    }

    /// The indexes of the file's lines.
    pub fn lines(self) -> impl Iterator<Item = usize> {
        self.indexes(Source::File)
    }

    /// The indexes of the remote entries.
    pub fn entries(self) -> impl Iterator<Item = usize> {
        self.indexes(Source::Log)
    }

    /// The indexes of the tombstones.
    pub fn tombstones(self) -> impl Iterator<Item = usize> {
        self.indexes(Source::Tombstones)
    }

    /// How often the last commit has the text.
    pub fn committed_count(self) -> usize {
        self.indexes(Source::Commit).count()
    }

    /// How often the commit that git last checked out has the text.
    pub fn checked_out_count(self) -> usize {
        self.indexes(Source::Checkout).count()
    }

    fn indexes(self, source: Source) -> impl Iterator<Item = usize> {
        self.occurrences
            .iter()
            .filter(move |occurrence| occurrence.source == source)
            .map(|occurrence| occurrence.index)
    }
}
