//! Jobs: the list, one job's pins, folds and actions, and all its pins.

use askama::Template;

use super::render::Problems;
use crate::error::Result;
use crate::job::{Fold, Job, JobPreview, ListView, Step};
use crate::ops::jobs;
use crate::text::safe;
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::request::PageRequest;
use crate::wake::{DEFAULT_BUDGET, PinRow, Wake};

const ROWS: usize = 30;
const ACTION_ROWS: usize = 100;

/// How many pins and folds stand beside the actions.
const SIDEBAR_ROWS: usize = 8;

#[derive(Template)]
#[template(path = "jobs.html")]
struct JobsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    jobs: Vec<JobPreview>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "job.html")]
struct JobPage<'a> {
    request: &'a PageRequest<'a>,
    name: &'a str,
    job: &'a Job<'a>,
    /// The command that continues the job in another session.
    resume: String,
    is_journal_tracked: bool,
    workers: Vec<String>,
    pins: Vec<PinRow>,
    pin_count: usize,
    lost_pins_notice: Option<String>,
    folds: Vec<Fold>,
    lists: Vec<ListView<'a>>,
    steps: Vec<Step>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "pins.html")]
struct PinsPage<'a> {
    request: &'a PageRequest<'a>,
    name: &'a str,
    job: &'a Job<'a>,
    pins: Vec<PinRow>,
    pager: Pager,
}

pub fn list(request: &PageRequest<'_>) -> PageResult {
    let page = request.paged(jobs::all(&request.context)?, ROWS)?;
    let mut problems = Problems::default();
    let jobs = jobs::previews(&page.items, &mut problems);
    request.render(&JobsPage {
        request,
        problems,
        jobs,
        pager: page.pager,
    })
}

pub fn one(request: &PageRequest<'_>) -> PageResult {
    let name = request.get("name");
    let job = jobs::existing(&request.context, name)?;
    let wake = job.wake(None, DEFAULT_BUDGET)?;
    let journal = job.steps(request.before()?, ACTION_ROWS)?;
    let latest_folds = wake.folds().rev().take(SIDEBAR_ROWS);
    request.render(&JobPage {
        request,
        name,
        job: &job,
        resume: request.command(&format!("jobs resume {}", safe::shell_word(name))),
        is_journal_tracked: wake.is_journal_tracked(),
        workers: job.running_workers()?,
        pins: read_pins(&wake, newest_pins_first(&wake).take(SIDEBAR_ROWS))?,
        pin_count: wake.pin_count(),
        lost_pins_notice: wake.lost_pins_notice(),
        folds: latest_folds.collect::<Result<_>>()?,
        lists: wake.lists(),
        steps: journal.steps,
        pager: request.pager_before(journal.older),
    })
}

pub fn pins(request: &PageRequest<'_>) -> PageResult {
    let name = request.get("name");
    let job = jobs::existing(&request.context, name)?;
    let wake = job.wake(None, DEFAULT_BUDGET)?;
    // A pin may be a megabyte, so the page is chosen before any is read.
    let indexes = request.paged(newest_pins_first(&wake), ROWS)?;
    request.render(&PinsPage {
        request,
        name,
        job: &job,
        pins: read_pins(&wake, indexes.items)?,
        pager: indexes.pager,
    })
}

fn newest_pins_first(wake: &Wake<'_>) -> impl Iterator<Item = usize> {
    (0..wake.pin_count()).rev()
}

fn read_pins(wake: &Wake<'_>, indexes: impl IntoIterator<Item = usize>) -> Result<Vec<PinRow>> {
    indexes.into_iter().map(|index| wake.pin(index)).collect()
}
