//! The general way to update a shard's file: reading all of it, merging it with the shard's whole
//! log, and writing the result.
//!
//! Invariant: a kill leaves the old file or the new one, since all but a short append replaces it.

use twox_hash::XxHash3_64;

use super::file::{MAX_APPEND_BYTES, ShardFile};
use super::local_state::{LinesInGit, LocalSyncState};
use super::merge::merge;
use super::outgoing::ShardUpdate;
use crate::error::Result;
use crate::sync::changeset::Changeset;
use crate::sync::replay::replay;
use crate::sync::state::{ShardState, State, SyncedPrefix};

/// `changesets` are all that the shard has.
pub fn merge_with_log(
    mut file: ShardFile,
    shard_state: &ShardState,
    changesets: &[&Changeset],
    state: &State,
    in_git: &LinesInGit,
) -> Result<ShardUpdate> {
    let mut local = LocalSyncState {
        clone_id: state.clone_id,
        last_seen: shard_state.last_seen,
        maybe_written: state.maybe_written,
        runs: &state.runs,
        is_copy: shard_state.is_copy,
        was_rewritten: false,
        was_all_sent: false,
        committed: &in_git.committed,
        checked_out: &in_git.checked_out,
        tombstones: &file.tombstones,
    };
    if let Some(prefix) = &shard_state.prefix {
        local.was_rewritten = file.verify_prefix(prefix)?.is_none();
        local.was_all_sent = prefix.unsent.is_empty();
    }
    let old = file.read_from(0)?;
    let merged = merge(&old, &replay(changesets), &local);

    // The stamp dates from when the file was opened, so it does not hold after a write.
    let mut stamp = None;
    if merged.bytes == old {
        stamp = file.stamp();
    } else {
        write_changes(&mut file, &old, &merged.bytes)?;
    }
    let hash = XxHash3_64::oneshot(&merged.bytes);
    let prefix = SyncedPrefix::new(merged.bytes.len() as u64, hash, stamp);
    let mut update = file.finish(prefix, merged.received, merged.outgoing);
    update.doubles = merged.doubles;
    Ok(update)
}

fn write_changes(file: &mut ShardFile, old: &[u8], new: &[u8]) -> Result<()> {
    match new.strip_prefix(old) {
        Some(added) if added.len() <= MAX_APPEND_BYTES && old.ends_with(b"\n") => {
            file.append(added)
        }
        _ => file.replace(new),
    }
}
