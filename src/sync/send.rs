//! The second half of a round: pushing all that may go, as one commit.
//!
//! Invariant: a kill at any point neither loses nor doubles anything. That rests on this order:
//!
//! 1. The run's id is saved, so that a later run knows these entries for its own if the push
//!    arrives without our hearing so.
//! 2. The commit is pushed.
//! 3. The state is saved, with what has gone.
//! 4. Only then are the tombstones and ended worklog items that have gone taken off their queues.

use super::context::{Mode, Sync};
use super::notes::{self, SentNote};
use super::outbox::Outbox;
use super::ref_layout::{FORMAT_FILE, FORMAT_VERSION};
use super::shards::{self, ShardReceipt, ShardUpdate};
use super::worklog::{self, WorklogReceipt};
use crate::error::Result;
use crate::git::Push;
use crate::store::lock::Durability;
use crate::worklog::shared::dequeue_ended;

/// What to record once the remote has all that is in the outbox.
#[derive(Default)]
struct Receipts {
    shards: Vec<ShardReceipt>,
    notes: Vec<SentNote>,
    worklog: WorklogReceipt,
}

/// A dry run, and a round with nothing to send, count as accepted.
pub fn send(sync: &mut Sync<'_>, updates: Vec<ShardUpdate>, outbox: &mut Outbox) -> Result<Push> {
    let receipts = fill_outbox(sync, updates, outbox);
    if sync.mode == Mode::DryRun {
        sync.report.unsent = outbox.tally;
        return Ok(Push::Accepted);
    }
    if !outbox.files.is_empty() {
        let outcome = commit_and_push(sync, outbox)?;
        if !matches!(outcome, Push::Accepted) {
            return Ok(outcome);
        }
    }
    record_delivery(sync, receipts)?;
    Ok(Push::Accepted)
}

fn fill_outbox(sync: &mut Sync<'_>, updates: Vec<ShardUpdate>, outbox: &mut Outbox) -> Receipts {
    // Each round finds these afresh.
    sync.report.held.clear();
    sync.report.clears.clear();

    let mut receipts = Receipts::default();
    for update in updates {
        receipts
            .shards
            .push(shards::add_to_outbox(sync, update, outbox));
    }
    match notes::add_to_outbox(sync, outbox) {
        Ok(notes) => receipts.notes = notes,
        Err(error) => sync.report.failures.push(error),
    }
    // The worklog comes last, because it clears out old items only if something else goes too.
    match worklog::add_to_outbox(sync, outbox) {
        Ok(worklog) => receipts.worklog = worklog,
        Err(error) => sync.report.failures.push(error),
    }
    sync.report.by_shard = outbox.by_shard.clone();
    receipts
}

fn commit_and_push(sync: &mut Sync<'_>, outbox: &mut Outbox) -> Result<Push> {
    sync.state.add_run(outbox.last_key.run);
    sync.state.save(sync.store, Durability::Synced)?;

    let identity = sync.take_identity()?;
    let parent = sync.state.tip.as_ref();
    if parent.is_none() {
        let version = format!("{FORMAT_VERSION}\n");
        outbox.write_file(FORMAT_FILE.to_owned(), version.into_bytes());
    }
    let message = outbox.commit_message();
    let commit = sync
        .repository
        .commit_files(parent, &outbox.files, &identity, &message)?;

    let outcome = sync.remote().push(&commit)?;
    if matches!(outcome, Push::Accepted) {
        sync.state.tip = Some(commit);
        sync.state.last_changeset = outbox.last_changeset;
        sync.state.has_sent = true;
        sync.report.sent = outbox.tally;
    }
    Ok(outcome)
}

fn record_delivery(sync: &mut Sync<'_>, receipts: Receipts) -> Result<()> {
    let state = &mut sync.state;
    for receipt in &receipts.shards {
        receipt.record_in(state);
    }
    state.update_worklog(receipts.worklog.updates);
    state.earlier_worklog.clear();
    for note in receipts.notes {
        state.notes_sent.insert(note.commit, note.hash);
    }
    state.finished = Some(sync.now);
    state.has_forgotten_runs = false;
    state.save(sync.store, Durability::Cached)?;

    for receipt in &receipts.shards {
        receipt.drop_tombstones(sync.store)?;
    }
    dequeue_ended(sync.store, receipts.worklog.ended_bytes, sync.now)
}
