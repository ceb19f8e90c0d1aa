//! Which line of a shard's file is which remote entry.
//!
//! A file has no keys, so lines are paired with entries by their text, and identical ones by their
//! number and order. For each text, pairing takes three steps:
//!
//! 1. List the *candidates*: the entries that the file should have, in the log's order.
//! 2. If there are fewer lines than that, strike out the candidates whose absence is explained, by
//!    a tombstone or by a removal in the log.
//! 3. Pair the lines with the remaining candidates in order. A candidate that is left over was
//!    lost. A line that is left over is new, unless it is a *double*: an entry that has reached the
//!    file both by sync and by git.
//!
//! Invariant: a tombstone counts only if a line is really missing. It is recorded before its edit
//! is made, so the command may have been killed in between.

use std::collections::{HashSet, VecDeque};
use std::mem;

use super::local_state::LocalSyncState;
use super::provenance::Provenance;
use super::twins::{TwinGroups, Twins};
use crate::shard::Tombstone;
use crate::sync::replay::RemoteEntry;

/// Lines and entries are named by their indexes.
pub struct Pairing {
    /// For each line, the entry that it is. A new or blank line has none.
    pub entry_of_line: Vec<Option<usize>>,
    /// For each entry, whether it was a candidate. If the file lacks such a one, it was lost.
    pub is_candidate: Vec<bool>,
    /// The lines that are doubles.
    pub doubles: HashSet<usize>,
    pub erased: Vec<ErasedEntry>,
    /// Removals of texts that the log knows nothing of, but that other clones may have.
    pub gone: Vec<Tombstone>,
}

/// An entry that was taken out of the file on purpose.
pub struct ErasedEntry {
    pub entry: usize,
    pub tombstone: Tombstone,
}

pub fn pair(lines: &[&[u8]], entries: &[RemoteEntry<'_>], local: &LocalSyncState<'_>) -> Pairing {
    let groups = TwinGroups::new(lines, entries, local);
    let evidence = Evidence {
        entries,
        local,
        provenance: Provenance::guess(&groups, lines, entries, local),
    };
    let mut pairing = Pairing {
        entry_of_line: vec![None; lines.len()],
        is_candidate: vec![false; entries.len()],
        doubles: HashSet::new(),
        erased: Vec::new(),
        gone: Vec::new(),
    };
    for twins in groups.iter() {
        pair_twins(twins, &evidence, &mut pairing);
    }
    pairing
}

/// What is the same for all texts of a shard.
struct Evidence<'a> {
    entries: &'a [RemoteEntry<'a>],
    local: &'a LocalSyncState<'a>,
    provenance: Provenance,
}

/// The entries that the lines with one text may be.
struct Candidates {
    /// Those that the file should have, in the log's order.
    expected: VecDeque<usize>,
    /// Those that it gave up at an earlier sync, but that may have come back by another way.
    returned: Vec<usize>,
}

fn pair_twins(twins: Twins<'_>, evidence: &Evidence<'_>, pairing: &mut Pairing) {
    let Candidates {
        mut expected,
        returned,
    } = list_candidates(twins, evidence);
    for &entry in &expected {
        pairing.is_candidate[entry] = true;
    }

    let line_count = twins.lines().count();
    let tombstones: Vec<Tombstone> = twins
        .tombstones()
        .map(|index| evidence.local.tombstones[index])
        .collect();
    strike_edited(&mut expected, line_count, &tombstones, &mut pairing.erased);
    let removed_count = strike_removed(&mut expected, line_count, evidence.entries);
    // The clear of an entry that the log has removed too must not take its twin instead.
    let sweeping = tombstones.iter().filter(|tombstone| !is_edit(tombstone));
    for &tombstone in sweeping.skip(removed_count) {
        if expected.len() > line_count
            && let Some(entry) = expected.pop_front()
        {
            pairing.erased.push(ErasedEntry { entry, tombstone });
        }
    }

    let entry_count = expected.len() + returned.len();
    if entry_count > 0 {
        // A line has its second in it, so one that both the log and git have is not written anew.
        let left_over = twins.lines().skip(entry_count);
        let doubles = left_over.take(twins.checked_out_count());
        pairing.doubles.extend(doubles);
    }
    for (line, entry) in twins.lines().zip(expected.into_iter().chain(returned)) {
        pairing.entry_of_line[line] = Some(entry);
    }
    let is_unknown_to_log = twins.entries().next().is_none();
    if line_count == 0
        && is_unknown_to_log
        && let Some(tombstone) = removal_to_announce(&tombstones, evidence.local)
    {
        pairing.gone.push(tombstone);
    }
}

/// A `delete` or an `update` takes out one certain line. The other tombstones are *sweeping*: they
/// do not say which of several identical lines they mean.
pub fn is_edit(tombstone: &Tombstone) -> bool {
    matches!(tombstone, Tombstone::Edit { .. })
}

fn list_candidates(twins: Twins<'_>, evidence: &Evidence<'_>) -> Candidates {
    let entries = evidence.entries;
    let mut expected = Vec::new();
    let mut given_up = Vec::new();
    let mut unseen = Vec::new();
    for index in twins.entries() {
        if evidence.local.expects(&entries[index]) {
            expected.push(index);
        } else if evidence.local.has_seen_removal_of(&entries[index]) {
            given_up.push(index);
        } else {
            unseen.push(index);
        }
    }

    // So many lines may have come here by another way than sync, and so be entries all the same.
    let max_copies = if evidence.provenance.is_copy {
        usize::MAX
    } else {
        twins.committed_count().saturating_sub(expected.len())
    };
    // Live entries come first, so that a line which could be either is kept.
    unseen.sort_by_key(|&index| entries[index].is_removed());
    unseen.truncate(max_copies);
    if !evidence.provenance.may_be_from_old_version(twins.hash()) {
        given_up.truncate(max_copies - unseen.len());
    }

    expected.extend(unseen);
    expected.sort_by_key(|&index| entries[index].rank);
    Candidates {
        expected: expected.into(),
        returned: given_up,
    }
}

/// Strikes out the candidates that `delete` and `update` took, while there are more than lines.
fn strike_edited(
    expected: &mut VecDeque<usize>,
    line_count: usize,
    tombstones: &[Tombstone],
    erased: &mut Vec<ErasedEntry>,
) {
    for &tombstone in tombstones {
        // The number of identical lines above the edited one is its index among the candidates.
        if let Tombstone::Edit {
            earlier_duplicates, ..
        } = tombstone
            && expected.len() > line_count
            && let Some(entry) = expected.remove(earlier_duplicates.min(expected.len() - 1))
        {
            erased.push(ErasedEntry { entry, tombstone });
        }
    }
}

/// Strikes out the candidates that the log has removed anyway, while there are more than lines, and
/// returns how many those were.
fn strike_removed(
    expected: &mut VecDeque<usize>,
    line_count: usize,
    entries: &[RemoteEntry<'_>],
) -> usize {
    let missing = expected.len().saturating_sub(line_count);
    if missing == 0 {
        return 0;
    }
    let mut struck = 0;
    for index in mem::take(expected) {
        if struck < missing && entries[index].is_removed() {
            struck += 1;
        } else {
            expected.push_back(index);
        }
    }
    struck
}

/// For a text that neither the file nor the log has: the tombstone that other clones must hear of,
/// since they may have the line from a copy, a commit or an earlier ref.
fn removal_to_announce(tombstones: &[Tombstone], local: &LocalSyncState<'_>) -> Option<Tombstone> {
    let may_be_elsewhere = local.is_copy || !local.committed.is_empty();
    let relevant = tombstones
        .iter()
        .filter(|tombstone| may_be_elsewhere || matches!(tombstone, Tombstone::Earlier(_)));
    // A clear would wait for consent, so any other tombstone is preferred.
    relevant
        .min_by_key(|tombstone| tombstone.is_clear())
        .copied()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::lines::split_lines;
    use crate::sync::random_id::RandomId;
    use crate::sync::replay::replay;
    use crate::sync::test_support::{changesets, delete, hash_of, shard_file, update};

    /// Each line's key or `new`, then each erased key after `-`, then each `gone`.
    fn describe(log: &[&str], file: &str, local: &LocalSyncState<'_>) -> String {
        let log = changesets(log);
        let entries = replay(&Vec::from_iter(&log));
        let file = shard_file(file);
        let pairing = pair(&Vec::from_iter(split_lines(&file)), &entries, local);

        let mut words = Vec::new();
        for entry in pairing.entry_of_line {
            words.push(entry.map_or("new".to_owned(), |index| entries[index].key.to_string()));
        }
        for erased in pairing.erased {
            words.push(format!("-{}", entries[erased.entry].key));
        }
        words.extend(pairing.gone.iter().map(|_| "gone".to_owned()));
        words.join(" ")
    }

    fn having_seen(last_seen: u64) -> LocalSyncState<'static> {
        LocalSyncState {
            last_seen,
            ..LocalSyncState::default()
        }
    }

    #[test]
    fn a_line_is_an_entry_only_if_the_file_may_have_had_that() {
        let log = ["add 1.1 a", "add 2.1 a"];
        let committed = [hash_of("a"), hash_of("a")];
        let base = having_seen(1);
        let cases = [
            (having_seen(0), "new new"),
            (having_seen(1), "1.1 new"),
            (having_seen(2), "1.1 2.1"),
            (
                LocalSyncState {
                    maybe_written: 2,
                    ..base
                },
                "1.1 2.1",
            ),
            (
                LocalSyncState {
                    runs: &[RandomId(2)],
                    ..base
                },
                "1.1 2.1",
            ),
            (
                LocalSyncState {
                    is_copy: true,
                    ..base
                },
                "1.1 2.1",
            ),
            (
                LocalSyncState {
                    committed: &committed[..1],
                    ..base
                },
                "1.1 new",
            ),
            (
                LocalSyncState {
                    committed: &committed,
                    ..base
                },
                "1.1 2.1",
            ),
        ];
        for (index, (local, expected)) in cases.into_iter().enumerate() {
            assert_eq!(describe(&log, "a a", &local), expected, "case {index}");
        }
    }

    #[test]
    fn a_tombstone_explains_a_missing_line() {
        let log = ["add 1.1 a, add 1.2 a, add 1.3 b"];
        let clear = Tombstone::Clear(hash_of("a"));
        let cases: [(&str, &[Tombstone], &str); 8] = [
            ("a b", &[], "1.1 1.3"),
            ("a b", &[delete("a", 0)], "1.2 1.3 -1.1"),
            ("a b", &[delete("a", 1)], "1.1 1.3 -1.2"),
            ("a a b", &[delete("a", 0)], "1.1 1.2 1.3"),
            ("a a c", &[update("b", "c")], "1.1 1.2 new -1.3"),
            ("b", &[clear, clear], "1.3 -1.1 -1.2"),
            ("a a b", &[delete("unsent", 0)], "1.1 1.2 1.3"),
            (
                "a a b",
                &[Tombstone::Earlier(hash_of("old"))],
                "1.1 1.2 1.3 gone",
            ),
        ];
        for (file, tombstones, expected) in cases {
            let local = LocalSyncState {
                tombstones,
                ..having_seen(1)
            };
            assert_eq!(describe(&log, file, &local), expected);
        }
    }

    #[test]
    fn a_clear_is_used_up_by_an_entry_that_the_log_removed_too() {
        let local = LocalSyncState {
            tombstones: &[Tombstone::Clear(hash_of("a"))],
            ..having_seen(1)
        };
        assert_eq!(
            describe(&["add 1.1 a, add 1.2 a", "remove 1.1"], "", &local),
            ""
        );
    }

    #[test]
    fn a_removed_text_is_new_unless_an_old_version_was_put_back() {
        let log = ["add 1.1 a, add 1.2 b, add 1.3 c", "remove 1.1"];
        let cases: [(&str, bool, &[Tombstone], &str); 5] = [
            ("b c a", false, &[], "1.2 1.3 new"),
            ("a b c", true, &[], "1.1 1.2 1.3"),
            ("a b", true, &[delete("c", 0)], "1.1 1.2 -1.3"),
            ("b a", true, &[delete("c", 0)], "1.2 new -1.3"),
            ("a c", true, &[update("b", "a")], "new 1.3 -1.2"),
        ];
        for (file, was_rewritten, tombstones, expected) in cases {
            let local = LocalSyncState {
                was_rewritten,
                was_all_sent: true,
                tombstones,
                ..having_seen(2)
            };
            assert_eq!(describe(&log, file, &local), expected);
        }
    }

    #[test]
    fn entries_from_ten_seconds_prove_a_copy() {
        let operations: Vec<String> = (1..=10)
            .map(|time| format!("add 1.{time} {time}"))
            .collect();
        let log = operations.join(", ");
        let nine = describe(&[&log], "1 2 3 4 5 6 7 8 9", &having_seen(0));
        assert_eq!(nine, ["new"; 9].join(" "));
        let ten = describe(&[&log], "1 2 3 4 5 6 7 8 9 10", &having_seen(0));
        assert_eq!(ten, "1.1 1.2 1.3 1.4 1.5 1.6 1.7 1.8 1.9 1.10");
    }
}
