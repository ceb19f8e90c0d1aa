//! Noticing that another clone goes by this one's id.
//!
//! Containers that start from one image have the same files under the same paths, and nothing on
//! their disks tells them apart. But the ref does: it then has something under this clone's id from
//! a run that this clone never made. Every run receives before it sends, so whichever is second to
//! send notices first, and takes a new id.

use super::changeset::{Changeset, Operation};
use super::context::Sync;
use super::identity;
use super::ref_contents::RefContents;
use super::shared_item::{SharedItem, WorklogUpdate};
use super::state::State;
use crate::error::Result;
use crate::worklog::ItemKind;

/// Makes this clone a new one if what has `arrived` shows that it has a copy.
pub fn part_from_copy(sync: &mut Sync<'_>, arrived: &RefContents) -> Result<()> {
    if sync.state.has_forgotten_runs || !shows_copy(arrived, &sync.state) {
        return Ok(());
    }
    sync.state.clone_id = identity::renew(&sync.repository)?;
    // Both have the lines that were unsent when the copy was made.
    sync.state.suspect_copies(sync.store)
}

fn shows_copy(arrived: &RefContents, state: &State) -> bool {
    for update in &arrived.worklog {
        if let WorklogUpdate::Write(shared) = update
            && is_item_of_copy(shared, state)
        {
            return true;
        }
    }
    let mut changesets = arrived.changesets.iter();
    changesets.any(|changeset| is_changeset_of_copy(changeset, state))
}

fn is_item_of_copy(shared: &SharedItem, state: &State) -> bool {
    // Any clone may resolve a notable, and then sends its file again with the old run in it.
    let is_from_owner = shared.item.kind == ItemKind::Activity || shared.item.is_live();
    is_from_owner
        && shared.owner == state.clone_id
        && shared.run.is_some_and(|run| !state.runs.contains(&run))
}

fn is_changeset_of_copy(changeset: &Changeset, state: &State) -> bool {
    if changeset.writer != state.clone_id {
        return false;
    }
    changeset.operations().any(|operation| match operation {
        Operation::Add { key, .. } => !state.runs.contains(&key.run),
        Operation::Remove(_) | Operation::Gone(_) => false,
    })
}
