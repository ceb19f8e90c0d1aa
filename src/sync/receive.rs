//! The first half of a round: taking in the commit that was fetched.
//!
//! Usually that commit only extends the log that the state knows. If the ref was deleted or
//! rewritten, or is another ref, the old log is forgotten and all of the new one is read.
//!
//! Invariant: the saved state says that a changeset may be in the shards before any of its entries
//! is written there. Otherwise a kill would leave lines that the next run takes for new, and sends.

use super::context::Sync;
use super::ref_contents::{self, RefContents};
use super::ref_layout::{self, FORMAT_FILE};
use super::shards::{self, ShardUpdate};
use super::{copies, exclude, notes, worklog};
use crate::error::{Error, Result};
use crate::git::{Oid, TreeChange};
use crate::store::lock::Durability;

/// Takes in the remote's commit. `tip` is `None` if the remote has no such ref.
pub fn receive(sync: &mut Sync<'_>, tip: Option<Oid>) -> Result<Vec<ShardUpdate>> {
    // Whatever failed in an earlier round is tried again in this one.
    sync.report.failures.clear();
    let arrived = read_arrivals(sync, tip.as_ref())?;
    // A ref that is not there yet may be one that the remote will refuse, so it is not remembered.
    if tip.is_some() {
        sync.settings.save(&sync.repository)?;
    }
    if !sync.has_same_target() {
        sync.state.has_sent = false;
        sync.state.target = sync.settings.target();
    }

    copies::part_from_copy(sync, &arrived)?;
    keep_shards_out_of_git(sync);

    announce_writing(sync, arrived.last_changeset)?;
    let updates = shards::update_all(sync, tip.as_ref(), &arrived)?;
    let state = &mut sync.state;
    state.tip = tip;
    state.last_changeset = state.last_changeset.max(arrived.last_changeset);
    state.maybe_written = state.maybe_written.max(arrived.last_changeset);
    state.update_worklog(arrived.worklog);

    // A failure in one of these keeps neither the other nor the shards from being synced.
    if let Err(error) = worklog::receive(sync) {
        sync.report.failures.push(error);
    }
    if let Err(error) = notes::receive(sync, arrived.notes) {
        sync.report.failures.push(error);
    }
    Ok(updates)
}

/// This comes before any shard arrives. A clone can sync without it, so a failure only warns.
fn keep_shards_out_of_git(sync: &mut Sync<'_>) {
    match exclude::exclude_shards(sync.store, &sync.repository) {
        Ok(Some(notice)) => sync.report.notices.push(notice),
        Ok(None) => {}
        Err(error) => {
            let warning = format!("`git add -A` may commit the shards: {error}");
            sync.report.warn(warning);
        }
    }
}

/// Saves that changesets up to this one may be in the shards. The state in memory keeps the old
/// number, because updating the shards must know what an earlier run may have written.
fn announce_writing(sync: &mut Sync<'_>, last_changeset: u64) -> Result<()> {
    let written_before = sync.state.maybe_written;
    if last_changeset > written_before {
        sync.state.maybe_written = last_changeset;
        sync.state.save(sync.store, Durability::Cached)?;
        sync.state.maybe_written = written_before;
    }
    Ok(())
}

/// What is new on the ref. If it is not the log that the state knows, that is all of it.
fn read_arrivals(sync: &mut Sync<'_>, tip: Option<&Oid>) -> Result<RefContents> {
    if tip.is_none() && !sync.has_same_target() {
        refuse_local_branch(sync)?;
    }
    if tip == sync.state.tip.as_ref() {
        return Ok(RefContents::default());
    }
    let Some(tip) = tip else {
        leave_known_log(sync)?;
        return Ok(RefContents::default());
    };

    // The format is checked before anything is changed here.
    let target = sync.settings.target();
    let changes = match extension_of_known_log(sync, tip) {
        Some(changes) => {
            if changes.iter().any(|change| change.path == FORMAT_FILE) {
                ref_contents::check_format(&sync.repository, tip, &target)?;
            }
            changes
        }
        None => {
            ref_contents::check_format(&sync.repository, tip, &target)?;
            leave_known_log(sync)?;
            sync.repository.tree_changes(None, tip)?
        }
    };
    RefContents::read(&sync.repository, &changes, &mut sync.report)
}

/// Creating the ref under the name of a branch that is not pushed yet would take that name away.
fn refuse_local_branch(sync: &Sync<'_>) -> Result<()> {
    if let Some(branch) = sync.settings.branch()
        && sync.repository.refs().branch(branch)?.is_some()
    {
        return Err(Error::invalid(format!(
            "{branch} is one of your own branches, so sync cannot keep its data there"
        ))
        .with_hint("choose another ref, such as refs/heads/ctxlog"));
    }
    Ok(())
}

/// How `tip` differs from the commit that was taken in last, if it only adds to that one's log.
fn extension_of_known_log(sync: &Sync<'_>, tip: &Oid) -> Option<Vec<TreeChange>> {
    let known_tip = sync.state.tip.as_ref()?;
    // Git fails if it no longer has the known commit.
    let changes = sync.repository.tree_changes(Some(known_tip), tip).ok()?;
    ref_layout::only_extend_log(&changes, sync.state.last_changeset).then_some(changes)
}

/// Saves what only the known log can tell, if there is such a log, and then forgets it.
fn leave_known_log(sync: &mut Sync<'_>) -> Result<()> {
    if sync.state.tip.is_none() {
        return Ok(());
    }
    if sync.has_same_target() {
        let target = sync.settings.target();
        let warning = format!("{target} was deleted or rewritten; what it lacks is sent again");
        sync.report.warn(warning);
    }
    shards::salvage_known_log(sync)?;
    sync.state.forget_log(sync.store)?;
    sync.state.save(sync.store, Durability::Cached)
}
