//! What this clone knows about how a shard's file came to be, which is all that a merge has to go
//! by besides the file and the log.
//!
//! A remote entry is *expected* if the file has had it, or may have had it, and has not been told
//! of its removal. That is how a line that came from the log is told from an identical new one.

use crate::shard::{LineHash, Tombstone};
use crate::sync::random_id::RandomId;
use crate::sync::replay::RemoteEntry;

/// The lines of a shard that is committed too.
#[derive(Default)]
pub struct LinesInGit {
    pub committed: Vec<LineHash>,
    pub checked_out: Vec<LineHash>,
}

#[derive(Clone, Default)]
pub struct LocalSyncState<'a> {
    pub clone_id: RandomId,
    /// The file has taken in all changesets up to this one.
    pub last_seen: u64,
    /// A run that was killed may have written the changesets up to this one.
    pub maybe_written: u64,
    /// This clone's latest runs, whose entries came from the file.
    pub runs: &'a [RandomId],
    /// Whether any of the file's lines may be in the log without our knowing.
    pub is_copy: bool,
    /// Whether the file no longer begins as it did at the last sync.
    pub was_rewritten: bool,
    /// Whether it had nothing but the log's entries at the last sync.
    pub was_all_sent: bool,
    /// Its lines in the last commit, which any clone may have got through git.
    pub committed: &'a [LineHash],
    /// Its lines in the commit that git last checked out, which a merge may have added to it.
    pub checked_out: &'a [LineHash],
    /// What was taken out of it on purpose since the last sync, the oldest first.
    pub tombstones: &'a [Tombstone],
}

impl LocalSyncState<'_> {
    pub fn expects(&self, entry: &RemoteEntry<'_>) -> bool {
        let may_have_had_it = entry.added_in <= self.last_seen.max(self.maybe_written)
            || self.runs.contains(&entry.key.run);
        may_have_had_it && !self.has_seen_removal_of(entry)
    }

    pub fn has_seen_removal_of(&self, entry: &RemoteEntry<'_>) -> bool {
        entry
            .removed_in
            .is_some_and(|number| number <= self.last_seen)
    }
}
