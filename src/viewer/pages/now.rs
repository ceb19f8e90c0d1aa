//! Now: who works where, what to know, and what was written last.

use std::cmp::Reverse;
use std::time::Duration;

use askama::Template;

use super::Problems;
use crate::config::Config;
use crate::error::Error;
use crate::job;
use crate::shard::{self, ShardName};
use crate::text::time::Timestamp;
use crate::viewer::learning::Event;
use crate::viewer::request::{Pager, Shown, Visit, render};
use crate::worklog::show::some_of;
use crate::worklog::{ItemKind, Overlap, Worklog, WorklogItem};

const WORKLOG_ROWS: usize = 30;
const ROWS: usize = 15;
/// A job that was written to this lately counts as running.
const RUNNING: Duration = Duration::from_secs(3600);

#[derive(Template)]
#[template(path = "now.html")]
struct Now<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    activities: Vec<(&'a WorklogItem, Vec<Overlap>)>,
    notables: Vec<&'a WorklogItem>,
    pager: Pager,
    jobs: Vec<job::JobPreview>,
    more_jobs: usize,
    entries: Vec<(ShardName, shard::Entry<'static>)>,
    events: Vec<Event>,
}

pub fn show(v: &Visit<'_>) -> Shown {
    let (store, mut problems) = (v.store()?, Problems::default());
    problems.attempt(
        Config::load(&v.site.env)
            .map_err(|error| Error::new(format!("No commit is learnt: {}", error.in_full("; ")))),
    );
    let worklog = Worklog::open(&store, v.site.env.cwd()?, v.now);
    let mut all = problems.attempt(worklog.load()).unwrap_or_default().entries;
    all.sort_by_key(|entry| (Reverse(entry.level), Reverse(entry.created)));
    let live = |kind| {
        v.paged(
            all.iter()
                .filter(move |entry| entry.is_live() && entry.kind == kind),
            WORKLOG_ROWS,
        )
    };
    let ((activities, pager), (notables, other_pager)) =
        (live(ItemKind::Activity)?, live(ItemKind::Notable)?);
    let mut activities: Vec<_> = activities
        .iter()
        .copied()
        .zip(worklog.collisions(&all, &activities))
        .collect();
    activities.sort_by_key(|(_, overlaps)| overlaps.is_empty());

    let mut running = problems.attempt(store.jobs()).unwrap_or_default();
    running.retain(|job| job.last_written().map(Timestamp::from) > Some(v.now.minus(RUNNING)));
    let jobs = running
        .iter()
        .take(ROWS)
        .filter_map(|job| problems.attempt(job.preview()))
        .collect();

    let mut entries = Vec::new();
    for name in problems
        .attempt(store.shards_by_change())
        .unwrap_or_default()
        .iter()
        .take(2 * ROWS)
    {
        let glance = problems.attempt(
            store
                .shard(name.as_str())
                .and_then(|shard| shard.preview(ROWS)),
        );
        entries.extend(
            glance
                .into_iter()
                .flat_map(|glance| glance.latest)
                .map(|entry| (name.clone(), entry)),
        );
    }
    // An entry from a wrong clock must not stay on top.
    entries.sort_by_key(|(_, entry)| (entry.ts > v.now.plus(RUNNING), Reverse(entry.ts)));
    entries.truncate(ROWS);

    let events = v.site.learning.events().iter().take(5).cloned().collect();
    let (pager, more_jobs) = (
        Pager {
            next: pager.next.or(other_pager.next),
            ..pager
        },
        running.len().saturating_sub(ROWS),
    );
    render(&Now {
        v,
        problems,
        activities,
        notables,
        pager,
        jobs,
        more_jobs,
        entries,
        events,
    })
}
