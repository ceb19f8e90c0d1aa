//! Activities and notables on the ref, a file for each.
//!
//! Invariant: only an item's own clone changes it, except that any clone may resolve a notable. Its
//! file stays until no clone can still hold the item live, and then any clone removes it.

use std::collections::HashSet;
use std::time::Duration;

use super::context::{Mode, Sync};
use super::outbox::Outbox;
use super::random_id::RandomId;
use super::ref_contents::MAX_RECORD_BYTES;
use super::ref_layout::worklog_path;
use super::report::{ReportItem, ReportItemKind};
use super::settings::Share;
use super::shared_item::{SharedItem, WorklogUpdate};
use super::state::State;
use crate::error::Result;
use crate::text::redact::has_secret;
use crate::text::time::DAY;
use crate::text::{budget, json};
use crate::worklog::{ItemKind, Worklog, WorklogItem};

/// A file is kept this long after its item's last expiry, because the clones' clocks differ.
const GRACE: Duration = Duration::from_secs(DAY as u64);
/// An origin is another clone's text, and is shown beside each of its items.
const MAX_ORIGIN_BYTES: usize = 100;

/// What to record once the remote has the worklog's part of the outbox.
#[derive(Default)]
pub struct WorklogReceipt {
    pub updates: Vec<WorklogUpdate>,
    /// How much of the queue of ended items is done with.
    pub ended_bytes: u64,
}

fn open_worklog<'a>(sync: &'a Sync<'_>) -> Worklog<'a> {
    Worklog::open(sync.store, &sync.repository.top, sync.now)
}

/// Hands all of the ref's items to the worklog, which finds what is news. That also restores items
/// that were lost here.
pub fn receive(sync: &mut Sync<'_>) -> Result<()> {
    let mut items = Vec::new();
    for shared in sync.state.worklog.values() {
        let mut item = shared.item.for_others(sync.now);
        if shared.owner != sync.state.clone_id {
            item.origin = Some(budget::cut(&shared.origin, MAX_ORIGIN_BYTES).into_owned());
        }
        items.push(item);
    }
    let news = open_worklog(sync).receive(items)?;
    sync.report.received.worklog += news;
    Ok(())
}

/// Adds the items that have begun, changed or ended since the ref last heard of them.
pub fn add_to_outbox(sync: &mut Sync<'_>, outbox: &mut Outbox) -> Result<WorklogReceipt> {
    let queued = open_worklog(sync).with_ended()?;
    let mut items = queued.records;
    items.extend(ended_on_earlier_ref(&sync.state, &items));

    let mut updates = Vec::new();
    let mut written_ids = HashSet::new();
    for item in &items {
        let news = if item.is_live() {
            news_of_live(sync, item, outbox.last_key.run)
        } else {
            news_of_ended(sync, item, outbox.last_key.run)
        };
        if let Some(shared) = news
            && write_item(sync, item, &shared, outbox)
        {
            written_ids.insert(&item.id);
            updates.push(WorklogUpdate::Write(Box::new(shared)));
        }
    }

    // Clearing out is not worth a push of its own.
    if !outbox.files.is_empty() {
        let cutoff = sync.now.minus(GRACE);
        for (id, shared) in &sync.state.worklog {
            if shared.latest_expiry < cutoff && !written_ids.contains(id) {
                outbox.remove_file(worklog_path(id));
                updates.push(WorklogUpdate::Remove { id: id.clone() });
            }
        }
    }
    Ok(WorklogReceipt {
        updates,
        ended_bytes: queued.bytes,
    })
}

/// The items whose end only the ref before this one recorded. A clone may have missed it there.
fn ended_on_earlier_ref(state: &State, local: &[WorklogItem]) -> Vec<WorklogItem> {
    let local_ids: HashSet<&String> = local.iter().map(|item| &item.id).collect();
    let mut ended = Vec::new();
    for SharedItem { item, .. } in state.earlier_worklog.values() {
        if !item.is_live() && !local_ids.contains(&item.id) {
            ended.push(item.clone());
        }
    }
    ended
}

/// What the ref should have for a live item, if that is news and may go.
fn news_of_live(sync: &mut Sync<'_>, local: &WorklogItem, run: RandomId) -> Option<SharedItem> {
    let is_from_another_clone = local.origin.is_some();
    if is_from_another_clone || is_private(sync, local) {
        return None;
    }
    let item = local.for_others(sync.now);
    let mut latest_expiry = item.expires;
    let mut sent = None;
    if let Some(shared) = sync.state.worklog.get(&local.id) {
        latest_expiry = latest_expiry.max(shared.latest_expiry);
        sent = Some(shared.item.for_others(sync.now));
    }
    if sent.as_ref() == Some(&item) || !item.is_well_formed() {
        return None;
    }
    if holds_new_secret(&item, sent.as_ref()) && !sync.allow_or_hold(report_item(local)) {
        return None;
    }
    Some(SharedItem {
        owner: sync.state.clone_id,
        run: Some(run),
        origin: sync.origin(),
        latest_expiry,
        item,
    })
}

/// An activity that a hook started would give away a branch that its user has not pushed.
fn is_private(sync: &Sync<'_>, item: &WorklogItem) -> bool {
    if !item.automatic || sync.settings.shares(Share::Unpushed) {
        return false;
    }
    let refs = sync.repository.refs();
    let pushed_tip = refs.remote_branch(&sync.settings.remote, &item.branch);
    !matches!(pushed_tip, Ok(Some(_)))
}

/// A text that the user has allowed once need not be allowed again with each change of its item.
fn holds_new_secret(item: &WorklogItem, sent: Option<&WorklogItem>) -> bool {
    item.texts()
        .filter(|text| has_secret(text))
        .any(|text| sent.is_none_or(|sent| sent.texts().all(|sent_text| sent_text != text)))
}

/// What the ref should have for an item that has ended, if another clone may still hold it live.
fn news_of_ended(sync: &Sync<'_>, local: &WorklogItem, run: RandomId) -> Option<SharedItem> {
    // Only the end is added to what was sent. The rest may have changed into something held back.
    let mut shared = version_held_live(sync, &local.id)?.clone();
    if local.kind == ItemKind::Activity {
        if local.origin.is_some() || shared.owner != sync.state.clone_id {
            return None;
        }
        shared.run = Some(run);
    }
    shared.item.archived = local.archived;
    shared.item.status = local.status;
    Some(shared)
}

/// The version of an item that other clones may hold live, from this ref or the one before it.
fn version_held_live<'a>(sync: &'a Sync<'_>, id: &str) -> Option<&'a SharedItem> {
    if let Some(shared) = sync.state.worklog.get(id) {
        return shared.item.for_others(sync.now).is_live().then_some(shared);
    }
    let earlier = sync.state.earlier_worklog.get(id)?;
    (earlier.latest_expiry > sync.now).then_some(earlier)
}

/// Puts an item's file in the outbox, and returns whether it was small enough for that.
fn write_item(
    sync: &mut Sync<'_>,
    local: &WorklogItem,
    shared: &SharedItem,
    outbox: &mut Outbox,
) -> bool {
    let bytes = json::lines([shared]);
    if bytes.len() > MAX_RECORD_BYTES {
        sync.report.warn(format!(
            "activity {} is not sent, as it is larger than 2 MiB; name folders or globs",
            local.id
        ));
        return false;
    }
    if sync.mode == Mode::DryRun {
        let label = if local.is_live() { "" } else { "ended: " };
        let text = format!("{label}{}", local.text);
        sync.report.going.push(report_item(local).with_text(&text));
    }
    outbox.write_file(worklog_path(&local.id), bytes);
    outbox.tally.worklog += 1;
    true
}

fn report_item(item: &WorklogItem) -> ReportItem {
    let kind = match item.kind {
        ItemKind::Activity => ReportItemKind::Activity,
        _ => ReportItemKind::Notable,
    };
    ReportItem::new(kind, &item.id)
}
