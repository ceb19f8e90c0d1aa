//! Merging the bytes of a shard's file with all of its remote entries. Nothing here touches a file.
//!
//! Lines that the log has removed or that git has doubled go, live entries that are missing come
//! in, and what the log lacks is collected as outgoing.
//!
//! Invariant: the lines that stay keep their bytes and their order, blank and damaged ones too.

use std::collections::{HashMap, HashSet};

use super::local_state::LocalSyncState;
use super::outgoing::{Outgoing, UnsentLine};
use super::pairing::{Pairing, is_edit, pair};
use super::placement::{LineRank, place_missing};
use crate::shard::{LineHash, Tombstone, trimmed_line};
use crate::sync::changeset::{Anchor, EntryKey};
use crate::sync::lines::{line_ending, split_lines};
use crate::sync::replay::{Rank, RemoteEntry};
use crate::sync::report::Tally;
use crate::text::decode;

pub struct Merged {
    pub bytes: Vec<u8>,
    pub received: Tally,
    /// How many lines were dropped because git had doubled them.
    pub doubles: usize,
    pub outgoing: Outgoing,
}

pub fn merge(old: &[u8], entries: &[RemoteEntry<'_>], local: &LocalSyncState<'_>) -> Merged {
    let lines: Vec<&[u8]> = split_lines(decode::strip_bom(old)).collect();
    let pairing = pair(&lines, entries, local);
    let replaced = replaced_entries(&lines, entries, local.tombstones, &pairing);

    let mut line_ranks = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        // An update that is not sent yet stands where its old version does.
        let entry = pairing.entry_of_line[index].or(replaced.get(&index).copied());
        if pairing.doubles.contains(&index) {
            line_ranks.push(None);
        } else {
            line_ranks.push(rank_of(line, entry.map(|entry| &entries[entry]), local));
        }
    }
    let mut insertions = place_missing(entries, &pairing, &line_ranks)
        .into_iter()
        .peekable();

    let mut output = MergeWriter::new(old);
    for (index, line) in lines.iter().enumerate() {
        while let Some(insertion) = insertions.next_if(|next| next.before_line == index) {
            output.add_entry(&entries[insertion.entry]);
        }
        match pairing.entry_of_line[index].map(|entry| &entries[entry]) {
            Some(entry) if entry.is_removed() => output.drop_line(),
            Some(entry) if entry.writer == local.clone_id => output.keep_own(line, entry.key),
            Some(_) => output.keep(line),
            None if trimmed_line(line).is_empty() => output.keep(line),
            None if pairing.doubles.contains(&index) => output.drop_double(),
            None => output.keep_unsent(line, replaced.get(&index).map(|&old| entries[old].key)),
        }
    }
    for insertion in insertions {
        output.add_entry(&entries[insertion.entry]);
    }

    let mut merged = output.merged;
    collect_removals(entries, &pairing, &replaced, &mut merged.outgoing);
    merged.outgoing.gone = pairing.gone;
    merged
}

fn rank_of(
    line: &[u8],
    entry: Option<&RemoteEntry<'_>>,
    local: &LocalSyncState<'_>,
) -> Option<LineRank> {
    match entry {
        Some(entry) => Some(LineRank {
            rank: entry.rank,
            writer: entry.writer,
        }),
        None if trimmed_line(line).is_empty() => None,
        // A new line will come after all else that this clone has written.
        None => Some(LineRank {
            rank: Rank::LAST,
            writer: local.clone_id,
        }),
    }
}

/// Writes the merged file from top to bottom.
struct MergeWriter {
    merged: Merged,
    bom_length: usize,
    ending: &'static [u8],
    /// How many of the unsent lines stand above one of this clone's sent lines.
    anchored_count: usize,
}

impl MergeWriter {
    fn new(old: &[u8]) -> Self {
        let bom_length = old.len() - decode::strip_bom(old).len();
        let merged = Merged {
            bytes: old[..bom_length].to_vec(),
            received: Tally::default(),
            doubles: 0,
            outgoing: Outgoing::default(),
        };
        Self {
            merged,
            bom_length,
            ending: line_ending(old),
            anchored_count: 0,
        }
    }

    fn add_entry(&mut self, entry: &RemoteEntry<'_>) {
        let bytes = &mut self.merged.bytes;
        let is_last_line_open = bytes.len() > self.bom_length && !bytes.ends_with(b"\n");
        if is_last_line_open {
            bytes.extend_from_slice(self.ending);
        }
        bytes.extend_from_slice(entry.line);
        bytes.extend_from_slice(self.ending);
        self.merged.received.entries += 1;
    }

    fn drop_line(&mut self) {
        self.merged.received.removals += 1;
    }

    fn drop_double(&mut self) {
        self.merged.doubles += 1;
    }

    fn keep(&mut self, line: &[u8]) {
        self.merged.bytes.extend_from_slice(line);
    }

    /// Keeps a line that this clone has sent. The unsent lines above it must stand above it in
    /// other clones too, so they are anchored to it.
    fn keep_own(&mut self, line: &[u8], key: EntryKey) {
        let unsent = &mut self.merged.outgoing.unsent;
        for above in &mut unsent[self.anchored_count..] {
            above.anchor.get_or_insert(Anchor::Before(key));
        }
        self.anchored_count = unsent.len();
        self.keep(line);
    }

    fn keep_unsent(&mut self, line: &[u8], replaces: Option<EntryKey>) {
        let start = self.merged.bytes.len() as u64;
        self.merged.outgoing.unsent.push(UnsentLine {
            span: start..start + line.len() as u64,
            line: line.to_vec(),
            anchor: replaces.map(Anchor::Replaces),
        });
        self.keep(line);
    }
}

/// Lists the erased entries that the log still has. An update removes its old version by itself.
fn collect_removals(
    entries: &[RemoteEntry<'_>],
    pairing: &Pairing,
    replaced: &HashMap<usize, usize>,
    outgoing: &mut Outgoing,
) {
    let updated: HashSet<usize> = replaced.values().copied().collect();
    for erased in &pairing.erased {
        let entry = &entries[erased.entry];
        if entry.is_removed() || updated.contains(&erased.entry) {
            continue;
        }
        if erased.tombstone.is_clear() {
            outgoing.cleared.push(entry.key);
        } else {
            outgoing.deleted.push(entry.key);
        }
    }
}

/// The texts that a line had before one or more updates.
struct OldTexts {
    /// Before the last update.
    previous: LineHash,
    /// Before the first. The log has this one if no sync came between the updates.
    original: LineHash,
}

/// For each text that an update wrote, what it was before.
fn old_texts_by_new(tombstones: &[Tombstone]) -> HashMap<LineHash, OldTexts> {
    let mut old_texts: HashMap<LineHash, OldTexts> = HashMap::new();
    for tombstone in tombstones {
        if let Some(new) = tombstone.replacement() {
            let previous = tombstone.line();
            let original = old_texts
                .get(&previous)
                .map_or(previous, |old| old.original);
            old_texts.insert(new, OldTexts { previous, original });
        }
    }
    old_texts
}

/// For each line that is an update not yet sent, the entry that it replaces. Both are indexes.
fn replaced_entries(
    lines: &[&[u8]],
    entries: &[RemoteEntry<'_>],
    tombstones: &[Tombstone],
    pairing: &Pairing,
) -> HashMap<usize, usize> {
    let mut replaced = HashMap::new();
    let old_texts = old_texts_by_new(tombstones);
    if old_texts.is_empty() {
        return replaced;
    }
    let mut replaceable = replaceable_entries(entries, pairing);
    for (index, line) in lines.iter().enumerate() {
        if pairing.entry_of_line[index].is_some() {
            continue;
        }
        let Some(old) = old_texts.get(&LineHash::of(line)) else {
            continue;
        };
        for text in [old.previous, old.original] {
            if let Some(entry) = replaceable.get_mut(&text).and_then(Vec::pop) {
                replaced.insert(index, entry);
                break;
            }
        }
    }
    replaced
}

/// For each text, a stack of the entries that an update may have replaced. Those that were edited
/// here are on top, the earliest edit first. Below are those that another clone has removed.
fn replaceable_entries(
    entries: &[RemoteEntry<'_>],
    pairing: &Pairing,
) -> HashMap<LineHash, Vec<usize>> {
    let mut stacks: HashMap<LineHash, Vec<usize>> = HashMap::new();
    for (index, entry) in entries.iter().enumerate() {
        if entry.is_removed() {
            stacks.entry(entry.hash).or_default().push(index);
        }
    }
    for erased in pairing.erased.iter().rev() {
        if is_edit(&erased.tombstone) {
            let text = entries[erased.entry].hash;
            stacks.entry(text).or_default().push(erased.entry);
        }
    }
    stacks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::random_id::RandomId;
    use crate::sync::replay::replay;
    use crate::sync::test_support::{
        changesets, delete, entry_line, hash_of, shard_file, update, words_of,
    };

    /// Merges in clone 1, which has seen only the first changeset.
    fn merged(log: &[&str], file: &[u8], tombstones: &[Tombstone]) -> Merged {
        let local = LocalSyncState {
            clone_id: RandomId(1),
            last_seen: 1,
            tombstones,
            ..LocalSyncState::default()
        };
        merge(file, &replay(&Vec::from_iter(&changesets(log))), &local)
    }

    fn describe(outgoing: &Outgoing) -> String {
        let mut parts = Vec::new();
        for unsent in &outgoing.unsent {
            let word = words_of(&unsent.line);
            parts.push(match unsent.anchor {
                None => word,
                Some(Anchor::Replaces(old)) => format!("{word} replaces {old}"),
                Some(Anchor::Before(next)) => format!("{word} before {next}"),
            });
        }
        parts.extend(outgoing.deleted.iter().map(|key| format!("delete {key}")));
        parts.extend(outgoing.cleared.iter().map(|key| format!("clear {key}")));
        parts.join(", ")
    }

    const SEEN: &str = "add 1.1 a, add 1.2 b";

    #[test]
    fn what_arrives_keeps_the_order_of_its_writer() {
        let cases = [
            ("add 2.1 x", "a b new", "a b new x"),
            ("add 2.1 x", "b", "a b x"),
            ("add 2.1 x", "a new", "a b new x"),
            ("add 2.1 x", "", "a b x"),
            ("remove 1.1", "a b", "b"),
            ("update 2.1 1.1 x", "a b", "x b"),
            ("insert 1.3 1.2 x", "a b", "a x b"),
            ("insert 1.3 1.2 x", "b a", "b a x"),
        ];
        for (arrived, file, expected) in cases {
            let merged = merged(&[SEEN, arrived], &shard_file(file), &[]);
            assert_eq!(words_of(&merged.bytes), expected, "{arrived} into {file}");
        }
    }

    #[test]
    fn what_was_done_here_is_outgoing() {
        let cases: [(&str, &[Tombstone], &str); 6] = [
            ("a b c", &[], "c"),
            ("a held b c", &[], "held before 1.2, c"),
            ("b", &[delete("a", 0)], "delete 1.1"),
            ("b", &[Tombstone::Clear(hash_of("a"))], "clear 1.1"),
            ("x b", &[update("a", "x")], "x replaces 1.1"),
            (
                "y b",
                &[update("a", "x"), update("x", "y")],
                "y replaces 1.1",
            ),
        ];
        for (file, tombstones, expected) in cases {
            let merged = merged(&[SEEN], &shard_file(file), tombstones);
            assert_eq!(words_of(&merged.bytes), file);
            assert_eq!(describe(&merged.outgoing), expected);
        }
    }

    #[test]
    fn an_entry_that_came_by_git_too_is_kept_once() {
        let cases = [
            ("a b a", "a b a", "a b", ""),
            ("a b a", "a", "a b", ""),
            ("a b a", "b", "a b a", "a"),
            ("a b a a", "a", "a b a", "a"),
            ("a b c c", "a b c c", "a b c c", "c, c"),
        ];
        for (file, checked_out, expected, outgoing) in cases {
            let hashes: Vec<LineHash> = checked_out.split(' ').map(hash_of).collect();
            let local = LocalSyncState {
                last_seen: 1,
                checked_out: &hashes,
                ..LocalSyncState::default()
            };
            let log = changesets(&[SEEN]);
            let merged = merge(&shard_file(file), &replay(&Vec::from_iter(&log)), &local);
            assert_eq!(
                words_of(&merged.bytes),
                expected,
                "{file} after {checked_out}"
            );
            assert_eq!(describe(&merged.outgoing), outgoing);
        }
    }

    #[test]
    fn two_updates_of_one_entry_are_both_kept() {
        let log = [SEEN, "update 2.1 1.1 theirs"];
        let merged = merged(&log, &shard_file("ours b"), &[update("a", "ours")]);
        assert_eq!(words_of(&merged.bytes), "ours theirs b");
        assert_eq!(describe(&merged.outgoing), "ours replaces 1.1");
    }

    #[test]
    fn the_lines_that_stay_keep_their_bytes() {
        let [first, second, third] = ["a", "b", "x"].map(entry_line);
        let file = format!("\u{feff}  {first}\n\ndamaged\n{second}\r\n");
        let merged = merged(&[SEEN, "add 2.1 x"], file.as_bytes(), &[]);
        assert_eq!(merged.bytes, format!("{file}{third}\r\n").as_bytes());
        let span = &merged.outgoing.unsent[0].span;
        assert_eq!(&file[span.start as usize..span.end as usize], "damaged\n");
    }
}
