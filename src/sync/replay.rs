//! Replaying a shard's changesets into its *remote entries*: every entry that the log ever added,
//! whether it is still live or has been removed since.
//!
//! Invariant: the result depends on the changesets alone, so every clone gets the same one.

use std::collections::HashMap;

use super::changeset::{Anchor, Changeset, EntryKey, Operation};
use super::random_id::RandomId;
use crate::shard::LineHash;

/// Where an entry stands in the log's order. The fields are compared from first to last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// An entry that is added at the end opens a new slot. One that is inserted shares a slot.
    slot: usize,
    /// An inserted entry has one less than the entry that it stands before.
    offset: i64,
    /// Entries that are inserted before the same one stand in the order of their arrival.
    arrival: usize,
}

impl Rank {
    /// The rank of a line that has not been sent yet.
    pub const LAST: Self = Self::in_slot(usize::MAX);

    const fn in_slot(slot: usize) -> Self {
        Self {
            slot,
            offset: 0,
            arrival: 0,
        }
    }

    fn just_before(self, arrival: usize) -> Self {
        Self {
            slot: self.slot,
            offset: self.offset - 1,
            arrival,
        }
    }
}

pub struct RemoteEntry<'a> {
    pub key: EntryKey,
    pub hash: LineHash,
    /// Without its ending. It is empty if the log has only the hash of a removed line.
    pub line: &'a [u8],
    pub rank: Rank,
    /// The clone among whose entries it keeps its order. For an update, that is the clone that
    /// wrote the first version.
    pub writer: RandomId,
    /// The number of the changeset that added it.
    pub added_in: u64,
    /// The number of the first changeset that removed or replaced it.
    pub removed_in: Option<u64>,
}

impl RemoteEntry<'_> {
    pub fn is_removed(&self) -> bool {
        self.removed_in.is_some()
    }
}

/// The remote entries in the order of their arrival. `changesets` are all that a shard has.
pub fn replay<'a>(changesets: &[&'a Changeset]) -> Vec<RemoteEntry<'a>> {
    let mut log = ReplayedLog::default();
    for changeset in changesets {
        for operation in changeset.operations() {
            match operation {
                Operation::Add { key, anchor, line } => log.add(changeset, key, anchor, line),
                Operation::Remove(key) => log.remove(changeset, key),
                Operation::Gone(hash) => log.add_removed(changeset, hash),
            }
        }
    }
    log.entries
}

#[derive(Default)]
struct ReplayedLog<'a> {
    entries: Vec<RemoteEntry<'a>>,
    index_by_key: HashMap<EntryKey, usize>,
}

impl<'a> ReplayedLog<'a> {
    fn add(
        &mut self,
        changeset: &Changeset,
        key: EntryKey,
        anchor: Option<Anchor>,
        line: &'a [u8],
    ) {
        if let Some(Anchor::Replaces(old)) = anchor {
            self.remove(changeset, old);
        }
        // A key names one entry, so the first use of it counts.
        if self.index_by_key.contains_key(&key) {
            return;
        }

        let index = self.entries.len();
        let mut entry = RemoteEntry {
            key,
            hash: LineHash::of(line),
            line,
            rank: Rank::in_slot(index),
            writer: changeset.writer,
            added_in: changeset.number,
            removed_in: None,
        };
        // An entry whose anchor is unknown, as after a damaged line, stays at the end.
        if let Some(Anchor::Replaces(old)) = anchor
            && let Some(old) = self.find(old)
        {
            entry.rank = old.rank;
            entry.writer = old.writer;
        } else if let Some(Anchor::Before(next)) = anchor
            && let Some(next) = self.find(next)
        {
            entry.rank = next.rank.just_before(index);
        }
        self.index_by_key.insert(key, index);
        self.entries.push(entry);
    }

    fn remove(&mut self, changeset: &Changeset, key: EntryKey) {
        if let Some(&index) = self.index_by_key.get(&key) {
            let entry = &mut self.entries[index];
            entry.removed_in.get_or_insert(changeset.number);
        }
    }

    /// Records a text as added and removed at once, so that a copy of it is removed like any other.
    fn add_removed(&mut self, changeset: &Changeset, hash: LineHash) {
        self.entries.push(RemoteEntry {
            key: EntryKey::NONE,
            hash,
            line: b"",
            rank: Rank::in_slot(self.entries.len()),
            writer: changeset.writer,
            added_in: changeset.number,
            removed_in: Some(changeset.number),
        });
    }

    fn find(&self, key: EntryKey) -> Option<&RemoteEntry<'a>> {
        let index = *self.index_by_key.get(&key)?;
        Some(&self.entries[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::test_support::{changesets, hash_of, words_of};

    #[test]
    fn live_entries_stand_in_the_order_of_the_log() {
        let cases: [(&[&str], &str); 10] = [
            (&["add 1.1 a, add 1.2 a", "add 2.1 b"], "a a b"),
            (&["add 1.1 a, add 1.2 b", "remove 1.1, remove 9.9"], "b"),
            (&["add 1.1 a, add 1.2 b", "update 2.1 1.1 c"], "c b"),
            (
                &["add 1.1 a", "update 1.2 1.1 b", "update 2.1 1.1 c"],
                "b c",
            ),
            (
                &["add 1.1 a, add 1.2 b", "remove 1.1", "update 2.1 1.1 c"],
                "c b",
            ),
            (
                &["add 1.1 a, add 1.2 d", "insert 1.3 1.2 b, insert 1.4 1.2 c"],
                "a b c d",
            ),
            (
                &["add 1.1 c", "insert 1.2 1.1 b", "insert 1.3 1.2 a"],
                "a b c",
            ),
            (
                &["add 1.1 a", "insert 1.2 9.9 b, update 1.3 9.9 c"],
                "a b c",
            ),
            (&["add 1.1 a", "add 1.1 b"], "a"),
            (&["add 1.1 a", "gone a"], "a"),
        ];
        for (texts, expected) in cases {
            let log = changesets(texts);
            let mut entries = replay(&Vec::from_iter(&log));
            entries.retain(|entry| !entry.is_removed());
            entries.sort_by_key(|entry| entry.rank);
            let words: Vec<String> = entries.iter().map(|entry| words_of(entry.line)).collect();
            assert_eq!(words.join(" "), expected, "{texts:?}");
        }
    }

    #[test]
    fn removed_entries_are_remembered_with_their_first_removal() {
        let log = changesets(&["add 1.1 a", "update 2.1 1.1 b", "remove 1.1, gone c"]);
        let [old, update, gone] = &replay(&Vec::from_iter(&log))[..] else {
            panic!("there are three entries");
        };
        assert_eq!(old.removed_in, Some(2));
        assert_eq!(update.added_in, 2);
        assert_eq!(update.writer, RandomId(1));
        assert_eq!(gone.hash, hash_of("c"));
        assert_eq!(gone.removed_in, Some(3));
    }
}
