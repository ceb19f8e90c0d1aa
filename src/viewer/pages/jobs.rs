//! Jobs: the list, one job's pins, folds and actions, and all its pins.

use askama::Template;

use super::Problems;
use crate::error::Result;
use crate::job::{Fold, Job, JobPreview, ListView, Step};
use crate::viewer::request::{Fault, Pager, Shown, Visit, render};
use crate::wake::{DEFAULT_BUDGET, PinRow};

const ROWS: usize = 30;
const STEPS: usize = 100;
/// How many pins and folds stand beside the actions.
const BESIDE: usize = 8;

#[derive(Template)]
#[template(path = "jobs.html")]
struct List<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    jobs: Vec<JobPreview>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "job.html")]
struct One<'a> {
    v: &'a Visit<'a>,
    name: &'a str,
    job: &'a Job<'a>,
    resume: String,
    workers: Vec<String>,
    pins: Vec<PinRow>,
    pin_count: usize,
    folds: Vec<Fold>,
    lists: Vec<ListView<'a>>,
    steps: Vec<Step>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "pins.html")]
struct Pins<'a> {
    v: &'a Visit<'a>,
    name: &'a str,
    job: &'a Job<'a>,
    pins: Vec<PinRow>,
    pager: Pager,
}

pub fn list(v: &Visit<'_>) -> Shown {
    let (store, mut problems) = (v.store()?, Problems::default());
    let (jobs, pager) = v.paged(store.jobs()?, ROWS)?;
    let jobs = jobs
        .iter()
        .filter_map(|job| problems.attempt(job.preview()))
        .collect();
    render(&List {
        v,
        problems,
        jobs,
        pager,
    })
}

pub fn one(v: &Visit<'_>) -> Shown {
    let (store, name) = (v.store()?, v.get("name"));
    let job = store.existing_job(name).map_err(Fault::missing)?;
    let (wake, page) = (
        job.wake(None, DEFAULT_BUDGET)?,
        job.steps(v.parsed("before")?, STEPS)?,
    );
    render(&One {
        v,
        name,
        job: &job,
        resume: store.command(&format!(
            "jobs resume {}",
            crate::text::safe::shell_word(name)
        )),
        workers: job.running_workers()?,
        pins: (0..wake.pin_count())
            .rev()
            .take(BESIDE)
            .map(|at| wake.pin(at))
            .collect::<Result<_>>()?,
        pin_count: wake.pin_count(),
        folds: wake.folds().rev().take(BESIDE).collect::<Result<_>>()?,
        lists: wake.lists(),
        steps: page.steps,
        pager: v.pager_before(page.older),
    })
}

pub fn pins(v: &Visit<'_>) -> Shown {
    let (store, name) = (v.store()?, v.get("name"));
    let job = store.existing_job(name).map_err(Fault::missing)?;
    let wake = job.wake(None, DEFAULT_BUDGET)?;
    let (places, pager) = v.paged((0..wake.pin_count()).rev(), ROWS)?;
    render(&Pins {
        v,
        name,
        job: &job,
        pins: places
            .into_iter()
            .map(|at| wake.pin(at))
            .collect::<Result<_>>()?,
        pager,
    })
}
