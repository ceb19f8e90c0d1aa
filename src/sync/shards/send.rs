//! Turning what is outgoing from a shard into operations, and recording that they have arrived.
//!
//! Three things stay here: a damaged line, a line that looks like it holds a secret, and a clear
//! that the user has not agreed to spread.
//!
//! Invariant: a shard's tombstones are kept until all that they stand for has gone. Without its
//! tombstone, a removal that waits would look like a loss, and be undone.

use std::ops::Range;

use super::outgoing::{Outgoing, ShardUpdate, UnsentLine};
use crate::error::Result;
use crate::shard::{Entry, EntryId, ShardName, trimmed_line};
use crate::store::Store;
use crate::sync::changeset::{Anchor, Operation, parse_entry};
use crate::sync::context::{Mode, Sync};
use crate::sync::outbox::Outbox;
use crate::sync::report::{PendingClear, ReportItem, ReportItemKind};
use crate::sync::state::State;
use crate::text::redact::has_secret;
use crate::text::{self, decode, json};

/// What to record about a shard once the remote has the outbox.
pub struct ShardReceipt {
    name: ShardName,
    has_changesets: bool,
    /// Whether a clear, or an update that is held back, has yet to go.
    has_waiting_removal: bool,
    /// The byte ranges of the lines that stay here.
    unsent: Vec<Range<u64>>,
    /// How much of the queue of tombstones was taken account of.
    tombstone_bytes: u64,
}

/// What goes from one shard, and what stays.
#[derive(Default)]
struct Selection<'a> {
    operations: Vec<Operation<'a>>,
    unsent: Vec<Range<u64>>,
    has_waiting_removal: bool,
}

pub fn add_to_outbox(
    sync: &mut Sync<'_>,
    update: ShardUpdate,
    outbox: &mut Outbox,
) -> ShardReceipt {
    let name = update.name;
    let mut selection = select_lines(sync, &name, &update.outgoing.unsent, outbox);
    select_removals(sync, &name, &update.outgoing, &mut selection);
    outbox.add_operations(&name, sync.state.clone_id, &selection.operations);
    ShardReceipt {
        name,
        has_changesets: !selection.operations.is_empty(),
        has_waiting_removal: selection.has_waiting_removal,
        unsent: selection.unsent,
        tombstone_bytes: update.tombstone_bytes,
    }
}

fn select_lines<'a>(
    sync: &mut Sync<'_>,
    name: &ShardName,
    lines: &'a [UnsentLine],
    outbox: &mut Outbox,
) -> Selection<'a> {
    // The shard's name goes with any of its entries.
    let is_name_secret = has_secret(name.as_str());
    let mut selection = Selection::default();
    let mut damaged_count = 0;
    for unsent in lines {
        let line = trimmed_line(&unsent.line);
        let Some(entry) = parse_entry(line) else {
            damaged_count += 1;
            selection.unsent.push(unsent.span.clone());
            continue;
        };
        let looks_secret = is_name_secret || holds_secret(&entry, line);
        if looks_secret && !sync.allow_or_hold(report_item(name, unsent)) {
            // Other clones keep the old version of an update until the new one goes.
            if matches!(unsent.anchor, Some(Anchor::Replaces(_))) {
                selection.has_waiting_removal = true;
            }
            selection.unsent.push(unsent.span.clone());
            continue;
        }

        if sync.mode == Mode::DryRun {
            let item = report_item(name, unsent).with_text(&entry.msg);
            sync.report.going.push(item);
        }
        selection.operations.push(Operation::Add {
            key: outbox.next_key(),
            anchor: unsent.anchor,
            line,
        });
    }
    if damaged_count > 0 {
        let damaged = text::count(damaged_count, "damaged line");
        let warning = format!("not sent: {damaged} of shard {name}; `ctxlog doctor` lists them");
        sync.report.warn(warning);
    }
    selection
}

fn select_removals(
    sync: &mut Sync<'_>,
    name: &ShardName,
    outgoing: &Outgoing,
    selection: &mut Selection<'_>,
) {
    let may_clear = sync.consent.may_clear(name);
    let operations = &mut selection.operations;
    let mut waiting_count = 0;
    operations.extend(outgoing.deleted.iter().copied().map(Operation::Remove));
    if may_clear {
        operations.extend(outgoing.cleared.iter().copied().map(Operation::Remove));
    } else {
        waiting_count += outgoing.cleared.len();
    }
    for tombstone in &outgoing.gone {
        if may_clear || !tombstone.is_clear() {
            operations.push(Operation::Gone(tombstone.line()));
        } else {
            waiting_count += 1;
        }
    }

    if waiting_count > 0 {
        selection.has_waiting_removal = true;
        sync.report.clears.push(PendingClear {
            shard: name.clone(),
            entries: waiting_count,
        });
    }
}

fn holds_secret(entry: &Entry<'_>, line: &[u8]) -> bool {
    let is_in_known_field = has_secret(&entry.msg)
        || has_secret(&entry.agent)
        || entry
            .tags
            .iter()
            .chain(&entry.files)
            .any(|text| has_secret(text));
    if is_in_known_field {
        return true;
    }
    // A field's name is often what marks its value as a secret.
    for (name, value) in &entry.other {
        if has_secret(&format!("{name:?}: {value}")) {
            return true;
        }
    }
    // The line goes as it is written. One that is not in our spelling may hold more than its entry
    // does, such as a key twice.
    let is_our_spelling = Entry::parse_plain(line).is_some() || json::to_vec(entry) == line;
    !is_our_spelling && has_secret(&decode::lossy(line))
}

fn report_item(name: &ShardName, unsent: &UnsentLine) -> ReportItem {
    // The id must be the one that `read` shows, for which the spaces around a line count.
    let line = decode::strip_bom(&unsent.line);
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    ReportItem {
        shard: name.as_str().to_owned(),
        ..ReportItem::new(ReportItemKind::Entry, EntryId::of(line))
    }
}

impl ShardReceipt {
    pub fn record_in(&self, state: &mut State) {
        let last_changeset = state.last_changeset;
        let shard = state.shard_mut(&self.name);
        if self.has_changesets {
            shard.last_seen = last_changeset;
        }
        // The file and the log now agree, unless a removal must be worked out again next time.
        if !self.has_waiting_removal {
            shard.is_copy = false;
        }
        let Some(prefix) = &mut shard.prefix else {
            return;
        };
        prefix.set_unsent(self.unsent.iter().cloned());
        // A shard that never had anything on the remote needs no state once its file is gone.
        if prefix.len == 0 && shard.last_seen == 0 && !self.has_waiting_removal {
            state.shards.remove(self.name.as_str());
        }
    }

    /// This must come after the state has been saved with [`Self::record_in`]'s changes.
    pub fn drop_tombstones(&self, store: &Store) -> Result<()> {
        if self.has_waiting_removal {
            return Ok(());
        }
        store.dequeue(&self.name.tombstone_queue(), self.tombstone_bytes)
    }
}
