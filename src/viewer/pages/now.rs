//! Now: who works where, what to know, and what was written last. And one activity or notable.

use askama::Template;

use super::render::Problems;
use crate::error::Error;
use crate::job::JobPreview;
use crate::ops::learn_attempts::LearnAttempt;
use crate::ops::overview::{self, OverlappedActivity, RecentEntry};
use crate::ops::{Reporter, recovery};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::request::PageRequest;
use crate::worklog::{ItemKind, Overlap, WorklogItem};

/// The page asks for itself again every few seconds, so each of its lists is short.
const WORKLOG_ROWS: usize = 30;
const JOB_ROWS: usize = 15;
const ENTRY_ROWS: usize = 15;
const ATTEMPT_ROWS: usize = 5;

/// How many of an item's paths and overlaps Now shows.
const SHOWN_PATHS: usize = 4;
const SHOWN_OVERLAPS: usize = 4;

/// Up to so many paths are behind a click. For more, a link leads to the item's own page.
const MAX_FOLDED_PATHS: usize = 30;

#[derive(Template)]
#[template(path = "now.html")]
struct NowPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    activities: Vec<OverlappedActivity<'a>>,
    notables: Vec<&'a WorklogItem>,
    pager: Pager,
    jobs: Vec<JobPreview>,
    more_jobs: usize,
    entries: Vec<RecentEntry>,
    attempts: Vec<LearnAttempt>,
}

#[derive(Template)]
#[template(path = "work.html")]
struct WorkPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    item: &'a WorklogItem,
    overlaps: Vec<Overlap>,
}

pub fn work(request: &PageRequest<'_>) -> PageResult {
    let mut problems = Problems::default();
    let work = overview::live_work(&request.context, &mut problems)?;
    let Some(item) = work.find(request.get("id")) else {
        let error = Error::not_found("there is no such activity or notable").with_hint(
            "it may have ended; `ctxlog activity list --archived` lists those that have",
        );
        return Err(error.into());
    };
    let mut overlaps = Vec::new();
    if item.kind == ItemKind::Activity {
        for row in work.with_overlaps(&[item]) {
            overlaps = row.overlaps;
        }
    }
    request.render(&WorkPage {
        request,
        problems,
        item,
        overlaps,
    })
}

pub fn show(request: &PageRequest<'_>) -> PageResult {
    let context = &request.context;
    let mut problems = Problems::default();
    // The background learner has no other way to say that it cannot work.
    if let Err(error) = context.settings() {
        problems.warn(format!("No commit is learnt: {}", error.in_full("; ")));
    }

    recovery::warn(context, &mut problems);
    let work = overview::live_work(context, &mut problems)?;
    let activities = request.paged(work.of_kind(ItemKind::Activity), WORKLOG_ROWS)?;
    let notables = request.paged(work.of_kind(ItemKind::Notable), WORKLOG_ROWS)?;
    // The two lists turn their pages together, for as long as either has more.
    let pager = Pager {
        back: activities.pager.back,
        next: activities.pager.next.or(notables.pager.next),
    };

    let jobs = overview::running_jobs(context, JOB_ROWS, &mut problems);
    let entries = overview::recent_entries(context, ENTRY_ROWS, &mut problems)?;
    let mut attempts = request.site.learn_attempts.newest_first();
    attempts.truncate(ATTEMPT_ROWS);
    request.render(&NowPage {
        request,
        problems,
        activities: work.with_overlaps(&activities.items),
        notables: notables.items,
        pager,
        jobs: jobs.previews,
        more_jobs: jobs.left_out,
        entries,
        attempts,
    })
}
