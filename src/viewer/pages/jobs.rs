//! Jobs: the list, one job as its agent would be woken, and all its pins or all of one list.

use askama::Template;

use super::render::Problems;
use crate::error::{Error, Result};
use crate::job::{FILES_CHANGED, Job, JobPreview, JobSummary, ListView, Step};
use crate::ops::jobs;
use crate::text::safe;
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::request::PageRequest;
use crate::wake::{DEFAULT_BUDGET, PinRow, Topic, UNCUT, Wake, WakePart};

const ROWS: usize = 30;
const ACTION_ROWS: usize = 100;
const ITEM_ROWS: usize = 500;

/// A wake-up with this budget has what the usual one leaves out.
const LONG_WAKE_UP_BYTES: usize = 1 << 20;

/// How many of a list's items stand on the job's page, and how many more behind a click. The page
/// is loaded again every few seconds, so a longer list has a page of its own.
const SHOWN_ITEMS: usize = 20;
const MAX_FOLDED_ITEMS: usize = 200;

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
    problems: Problems,
    name: &'a str,
    job: &'a Job<'a>,
    summary: JobSummary,
    /// The command that continues the job in another session.
    resume: String,
    /// The id of the session that worked on it last, if its transcript is still there.
    session: Option<String>,
    wake: &'a Wake<'a>,
    /// The wake-up. Pages of older actions have none.
    parts: Vec<WakePart>,
    task: Option<PinRow>,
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
    /// The number of the pin that was asked for.
    found: Option<u64>,
    /// The same, if there is no such pin.
    missing: Option<u64>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "list.html")]
struct ListPage<'a> {
    request: &'a PageRequest<'a>,
    name: &'a str,
    list: &'a ListView<'a>,
    are_files: bool,
    items: Vec<&'a str>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "wake-up.html")]
struct WakeUpPage<'a> {
    request: &'a PageRequest<'a>,
    name: &'a str,
    text: String,
}

/// A part of a wake-up, without the marks that make its first line a heading.
struct Titled<'a> {
    title: &'a str,
    body: &'a str,
}

impl JobPage<'_> {
    fn parts_on(&self, topic: Topic) -> Vec<Titled<'_>> {
        let mut parts = Vec::new();
        for part in self.parts.iter().filter(|part| part.topic == topic) {
            let text = part.text.trim();
            let heading = text
                .strip_prefix("## ")
                .and_then(|rest| rest.split_once('\n'));
            let (title, body) = heading.unwrap_or(("", text));
            parts.push(Titled { title, body });
        }
        parts
    }

    /// An agent reads on from the end of a wake-up, and a person from the top of a page.
    fn standing(&self) -> Vec<Titled<'_>> {
        let mut parts = self.parts_on(Topic::Standing);
        parts.reverse();
        parts.extend(self.parts_on(Topic::Background));
        parts
    }
}

pub fn list(request: &PageRequest<'_>) -> PageResult {
    let mut problems = Problems::default();
    let page = request.paged(jobs::list(&request.context, &mut problems)?, ROWS)?;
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
    let mut problems = Problems::default();
    jobs::warn_of_losses(&request.context, &job, &mut problems);
    let wake = job.wake(None, DEFAULT_BUDGET)?;
    let before = request.before()?;
    let mut parts = Vec::new();
    if before.is_none() {
        parts = wake.parts(DEFAULT_BUDGET)?;
    }
    let journal = job.steps(before, ACTION_ROWS)?;
    request.render(&JobPage {
        request,
        problems,
        name,
        job: &job,
        summary: job.summary()?,
        resume: request.command(&format!("jobs resume {}", safe::shell_word(name))),
        session: jobs::last_session(&job),
        wake: &wake,
        parts,
        task: wake.task()?,
        lists: wake.lists(),
        steps: journal.steps,
        pager: request.pager_before(journal.older),
    })
}

pub fn wake_up(request: &PageRequest<'_>) -> PageResult {
    let name = request.get("name");
    let job = jobs::existing(&request.context, name)?;
    let budget = match request.typed("long") {
        Some(_) => LONG_WAKE_UP_BYTES,
        None => DEFAULT_BUDGET,
    };
    let text = job.wake(None, budget)?.text(budget)?;
    let text = request.redacted(&text).into_owned();
    request.render(&WakeUpPage {
        request,
        name,
        text,
    })
}

pub fn pins(request: &PageRequest<'_>) -> PageResult {
    let name = request.get("name");
    let job = jobs::existing(&request.context, name)?;
    let wake = job.wake(None, DEFAULT_BUDGET)?;
    let found = request.parsed::<u64>("pin")?;
    let index = found.and_then(|number| wake.index_of_pin(number));
    let position = index.map(|index| wake.pin_count() - 1 - index);
    // A pin may be a megabyte, so the page is chosen before any is read.
    let indexes = request.paged_around(position, (0..wake.pin_count()).rev(), ROWS)?;
    let pins = indexes.items.into_iter().map(|index| wake.pin(index));
    request.render(&PinsPage {
        request,
        name,
        job: &job,
        pins: pins.collect::<Result<_>>()?,
        found,
        missing: if index.is_none() { found } else { None },
        pager: indexes.pager,
    })
}

pub fn one_list(request: &PageRequest<'_>) -> PageResult {
    let name = request.get("name");
    let job = jobs::existing(&request.context, name)?;
    let wake = job.wake(None, UNCUT)?;
    let are_uncommitted = request.typed("uncommitted").is_some();
    let list = if are_uncommitted {
        let items = wake.uncommitted_paths();
        let count = items.len();
        ListView {
            name: "uncommitted paths",
            items,
            count,
        }
    } else {
        let wanted = request.get("list");
        let found = wake
            .lists()
            .into_iter()
            .find(|list| request.redacted(list.name) == wanted);
        let mut list =
            found.ok_or_else(|| Error::not_found(format!("job {name} has no list {wanted:?}")))?;
        list.items.reverse();
        list
    };
    let items = request.paged(list.items.iter().copied(), ITEM_ROWS)?;
    request.render(&ListPage {
        request,
        name,
        list: &list,
        are_files: are_uncommitted || list.name == FILES_CHANGED,
        items: items.items,
        pager: items.pager,
    })
}
