//! Guessing whether a shard's file got its lines by another way than sync and ctxlog's commands.
//!
//! A line beyond the expected entries with its text is usually new, since two identical lines are
//! two entries. There are two exceptions:
//!
//! - In a *copy* of another clone's file, the line may be an entry that this clone has yet to
//!   receive. Sending it would double that entry.
//! - In an *old version* of the file that was put back, the line may be an entry that was removed.
//!   Sending it would bring that entry back.
//!
//! Invariant: each guess needs positive evidence, because a wrong one would swallow a new entry.

use std::collections::HashSet;

use super::local_state::LocalSyncState;
use super::twins::{TwinGroups, Twins};
use crate::shard::{Entry, LineHash, trimmed_line};
use crate::sync::replay::RemoteEntry;

/// Two writers do not agree on a line in this many different seconds, so such a file was copied.
const SECONDS_THAT_PROVE_A_COPY: usize = 10;

pub struct Provenance {
    pub is_copy: bool,
    is_old_version: bool,
    /// The texts that `update` has written here since the last sync.
    updated_texts: HashSet<LineHash>,
}

impl Provenance {
    pub fn guess(
        groups: &TwinGroups,
        lines: &[&[u8]],
        entries: &[RemoteEntry<'_>],
        local: &LocalSyncState<'_>,
    ) -> Self {
        let tombstones = local.tombstones.iter();
        let updated_texts = tombstones
            .filter_map(|tombstone| tombstone.replacement())
            .collect();
        Self {
            is_copy: local.is_copy || looks_copied(groups, lines, entries, local),
            is_old_version: looks_like_old_version(groups, &updated_texts, entries, local),
            updated_texts,
        }
    }

    /// Whether lines with this text may have come back with an old version of the file. One that an
    /// update wrote is new, even if a removed entry had the same text.
    pub fn may_be_from_old_version(&self, text: LineHash) -> bool {
        self.is_old_version && !self.updated_texts.contains(&text)
    }
}

fn count_expected(
    twins: Twins<'_>,
    entries: &[RemoteEntry<'_>],
    local: &LocalSyncState<'_>,
) -> usize {
    let expected = twins
        .entries()
        .filter(|&entry| local.expects(&entries[entry]));
    expected.count()
}

/// Whether the file has too many entries of the log that it should not have for it to be chance.
fn looks_copied(
    groups: &TwinGroups,
    lines: &[&[u8]],
    entries: &[RemoteEntry<'_>],
    local: &LocalSyncState<'_>,
) -> bool {
    let mut seconds = HashSet::new();
    for twins in groups.iter() {
        let expected = count_expected(twins, entries, local);
        if twins.entries().count() > expected
            && let Some(surplus_line) = twins.lines().nth(expected)
            && let Ok(entry) = Entry::parse(Some(trimmed_line(lines[surplus_line])))
        {
            seconds.insert(entry.ts.0);
        }
    }
    seconds.len() >= SECONDS_THAT_PROVE_A_COPY
}

fn looks_like_old_version(
    groups: &TwinGroups,
    updated_texts: &HashSet<LineHash>,
    entries: &[RemoteEntry<'_>],
    local: &LocalSyncState<'_>,
) -> bool {
    if !local.was_rewritten {
        return false;
    }
    // Our own commands would have left tombstones, so something else rewrote the file.
    if local.tombstones.is_empty() {
        return true;
    }
    // Our commands did rewrite it, but perhaps not they alone. An unsent line may stand anywhere,
    // so the order of the lines is evidence only if there was none.
    let unedited = groups.iter().filter(|twins| {
        !updated_texts.contains(&twins.hash()) && twins.tombstones().next().is_none()
    });
    local.was_all_sent && has_removed_above_synced(unedited, entries, local)
}

/// Whether the text of a removed entry stands above a line that the file had at the last sync. New
/// lines are appended, so no command of ours puts it there.
fn has_removed_above_synced<'a>(
    groups: impl Iterator<Item = Twins<'a>>,
    entries: &[RemoteEntry<'_>],
    local: &LocalSyncState<'_>,
) -> bool {
    let mut first_removed_line = usize::MAX;
    let mut last_synced_line = 0;
    for twins in groups {
        let mut synced = 0;
        let mut has_removed = false;
        for entry in twins.entries().map(|index| &entries[index]) {
            if local.has_seen_removal_of(entry) {
                has_removed = true;
            } else if entry.added_in <= local.last_seen {
                synced += 1;
            }
        }
        if let Some(line) = twins.lines().take(synced).last() {
            last_synced_line = last_synced_line.max(line);
        }
        if has_removed && let Some(line) = twins.lines().nth(count_expected(twins, entries, local))
        {
            first_removed_line = first_removed_line.min(line);
        }
    }
    first_removed_line < last_synced_line
}
