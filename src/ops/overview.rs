//! What is going on now: the live work, the running jobs and the newest entries.
//!
//! Each part reports its own failure and is then empty, so that the others still show.

use std::cmp::Reverse;
use std::time::Duration;

use super::{Reporter, jobs, shard_pages, worklog};
use crate::context::Context;
use crate::error::Result;
use crate::job::JobPreview;
use crate::shard::{Entry, EntryId, LatestEntry, ShardName};
use crate::worklog::{ItemKind, Overlap, Worklog, WorklogItem};

/// A job that was written to this lately counts as running.
const RUNNING_WITHIN: Duration = Duration::from_secs(3600);

/// An entry that lies further than this in the future was written with a wrong clock.
const MAX_CLOCK_SKEW: Duration = Duration::from_secs(3600);

/// The activities and notables, the most important first and then the newest.
pub struct LiveWork<'c> {
    worklog: Worklog<'c>,
    items: Vec<WorklogItem>,
}

pub struct OverlappedActivity<'a> {
    pub activity: &'a WorklogItem,
    pub overlaps: Vec<Overlap>,
}

impl LiveWork<'_> {
    pub fn of_kind(&self, kind: ItemKind) -> impl Iterator<Item = &WorklogItem> {
        let items = self.items.iter();
        items.filter(move |item| item.is_live() && item.kind == kind)
    }

    pub fn find(&self, id: &str) -> Option<&WorklogItem> {
        let mut items = self.items.iter();
        items.find(|item| item.is_live() && item.id == id)
    }

    /// Pairs each of these activities with the work that it overlaps. Those with some come first.
    pub fn with_overlaps<'a>(&self, activities: &[&'a WorklogItem]) -> Vec<OverlappedActivity<'a>> {
        let collisions = self.worklog.collisions(&self.items, activities);
        let mut rows = Vec::new();
        for (&activity, overlaps) in activities.iter().zip(collisions) {
            rows.push(OverlappedActivity { activity, overlaps });
        }
        rows.sort_by_key(|row| row.overlaps.is_empty());
        rows
    }
}

pub struct RunningJobs {
    pub previews: Vec<JobPreview>,
    pub left_out: usize,
}

pub struct RecentEntry {
    pub shard: ShardName,
    pub id: EntryId,
    pub entry: Entry<'static>,
}

pub fn live_work<'c>(
    context: &'c Context<'_>,
    reporter: &mut impl Reporter,
) -> Result<LiveWork<'c>> {
    let worklog = worklog::open(context)?;
    let mut items = reporter.attempt(worklog.load()).unwrap_or_default().items;
    items.sort_by_key(|item| (Reverse(item.level), Reverse(item.created)));
    Ok(LiveWork { worklog, items })
}

/// At most `count` of the running jobs, the one written to last first.
pub fn running_jobs(
    context: &Context<'_>,
    count: usize,
    reporter: &mut impl Reporter,
) -> RunningJobs {
    let cutoff = context.now.minus(RUNNING_WITHIN);
    let running = jobs::written_after(context, cutoff);
    let mut running = reporter.attempt(running).unwrap_or_default();
    let left_out = running.len().saturating_sub(count);
    running.truncate(count);
    RunningJobs {
        previews: jobs::previews(&running, reporter),
        left_out,
    }
}

/// The newest `count` entries of all shards.
pub fn recent_entries(
    context: &Context<'_>,
    count: usize,
    reporter: &mut impl Reporter,
) -> Result<Vec<RecentEntry>> {
    let names = shard_pages::names_by_change(context);
    let mut names = reporter.attempt(names).unwrap_or_default();
    // `count` shards would do, but an edit or a sync changes a file without adding a new entry.
    names.truncate(2 * count);

    let mut entries = Vec::new();
    for preview in shard_pages::previews(context, &names, count, reporter)? {
        for LatestEntry { id, entry } in preview.latest {
            let shard = preview.shard.clone();
            entries.push(RecentEntry { shard, id, entry });
        }
    }
    // Entries of one second must keep their order when another shard is written to.
    entries.sort_by(|first, second| first.shard.cmp(&second.shard));
    // An entry from a wrong clock must not stay on top.
    let latest_credible = context.now.plus(MAX_CLOCK_SKEW);
    entries.sort_by_key(|recent| {
        (
            recent.entry.time() > latest_credible,
            Reverse(recent.entry.time()),
        )
    });
    entries.truncate(count);
    Ok(entries)
}
