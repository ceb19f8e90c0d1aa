//! History: its plots, the chains of reverts, and the live suppressions.

use std::time::Duration;

use askama::Template;

use super::render::Problems;
use crate::history::annotations::Annotations;
use crate::history::query::audit::Suppression;
use crate::history::query::histogram::{CommitHistogram, Revert};
use crate::history::query::hotspots::{self, FileChurn};
use crate::history::query::search::Finding;
use crate::history::{History, Status};
use crate::ops::Reporter;
use crate::ops::history::{self, HistoryRequest};
use crate::text::phrase::Phrase;
use crate::text::time::{DAY, Timestamp, rough};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::plot::{Axis, Percent};
use crate::viewer::request::PageRequest;

const ROWS: usize = 50;

/// How much of each list the overview has.
const OVERVIEW_ROWS: usize = 5;
const OVERVIEW_HOTSPOTS: usize = 15;

/// More bars or marks than these would run into each other.
const MAX_BARS: usize = 100;
const MAX_MARKS: usize = 300;

/// The part of its stretch of the axis that a bar fills. The rest is the gap to the next one.
const BAR_FILL: f64 = 0.85;

/// One commit must still show beside a thousand.
const MIN_BAR_PERCENT: f64 = 1.0;

#[derive(Template)]
#[template(path = "history.html")]
struct OverviewPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    commits: usize,
    plot: Plot<'a>,
    hotspots: Vec<Hotspot<'a>>,
    chains: Vec<Finding<'a>>,
    suppressions: Vec<Suppression>,
}

#[derive(Template)]
#[template(path = "reverts.html")]
struct RevertsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    /// How many there are on all pages.
    count: usize,
    chains: Vec<Finding<'a>>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "suppressions.html")]
struct SuppressionsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    /// How many there are on all pages.
    count: usize,
    suppressions: Vec<Suppression>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "no-history.html")]
struct NoHistoryPage<'a> {
    request: &'a PageRequest<'a>,
}

struct Hotspot<'a> {
    file: &'a FileChurn<'a>,
    /// Beside that of the hottest file.
    heat: Percent,
}

/// Commits over time as bars, with the reverts as marks above them.
struct Plot<'a> {
    axis: Axis,
    days_per_bar: i64,
    max_commits: u32,
    bar_width: Percent,
    bars: Vec<Bar>,
    marks: Vec<RevertMark<'a>>,
}

struct Bar {
    x: Percent,
    height: Percent,
    from: Timestamp,
    commits: u32,
}

struct RevertMark<'a> {
    x: Percent,
    revert: Revert<'a>,
}

impl<'a> Plot<'a> {
    fn of(histogram: CommitHistogram<'a>) -> Self {
        let bar_count = histogram.commits.len();
        let axis = Axis {
            from: histogram.start,
            to: start_of_bar(&histogram, bar_count),
        };
        let max_commits = histogram.commits.iter().copied().max().unwrap_or(0);
        let mut bars = Vec::new();
        for (index, &commits) in histogram.commits.iter().enumerate() {
            if commits == 0 {
                continue;
            }
            let from = start_of_bar(&histogram, index);
            bars.push(Bar {
                x: axis.position(from),
                height: Percent::of(commits.into(), max_commits.into()).at_least(MIN_BAR_PERCENT),
                from,
                commits,
            });
        }
        let mut marks = Vec::new();
        for revert in histogram.reverts.into_iter().take(MAX_MARKS) {
            let x = axis.position(revert.time);
            marks.push(RevertMark { x, revert });
        }
        Self {
            axis,
            days_per_bar: histogram.span_seconds / DAY,
            max_commits,
            bar_width: Percent::of(BAR_FILL, bar_count as f64),
            bars,
            marks,
        }
    }
}

fn start_of_bar(histogram: &CommitHistogram<'_>, index: usize) -> Timestamp {
    let seconds = histogram.span_seconds.unsigned_abs() * index as u64;
    histogram.start.plus(Duration::from_secs(seconds))
}

fn hottest<'a>(files: &'a [FileChurn<'a>]) -> Vec<Hotspot<'a>> {
    let files: Vec<_> = hotspots::hotspots(files).take(OVERVIEW_HOTSPOTS).collect();
    let max_heat = files.first().map_or(0.0, |file| file.heat);
    let hotspots = files.into_iter().map(|file| Hotspot {
        file,
        heat: Percent::of(file.heat, max_heat),
    });
    hotspots.collect()
}

/// How long a suppression has been there, for the templates.
fn age(request: &PageRequest<'_>, suppression: &Suppression) -> String {
    match suppression.time() {
        Some(time) => rough(request.context.now.seconds_since(time)),
        None => String::new(),
    }
}

/// What each of these pages starts from.
struct OpenHistory {
    history: History,
    annotations: Annotations,
    problems: Problems,
}

/// It is `None` outside a repository and before the first commit, neither of which is a failure.
fn open(request: &PageRequest<'_>) -> PageResult<Option<OpenHistory>> {
    let Some(repository) = &request.repository else {
        return Ok(None);
    };
    if let Ok(None) = repository.head_commit() {
        return Ok(None);
    }
    let context = &request.context;
    let history = history::open(context, repository.clone(), HistoryRequest::default())?;
    let mut problems = Problems {
        messages: history.notices(),
    };
    let annotations = problems.attempt(Annotations::load(repository));
    Ok(Some(OpenHistory {
        history,
        annotations: annotations.unwrap_or_default(),
        problems,
    }))
}

pub fn overview(request: &PageRequest<'_>) -> PageResult {
    let Some(mut opened) = open(request)? else {
        return request.render(&NoHistoryPage { request });
    };
    let history = &opened.history;
    let files = history.file_churn();
    let suppressions = opened.problems.attempt(history::audit(history));
    let mut suppressions = suppressions.unwrap_or_default();
    suppressions.truncate(OVERVIEW_ROWS);
    let chains = history.findings(&opened.annotations).take(OVERVIEW_ROWS);
    request.render(&OverviewPage {
        request,
        problems: opened.problems,
        commits: history.commit_count(),
        plot: Plot::of(history.histogram(MAX_BARS)),
        hotspots: hottest(&files),
        chains: chains.collect(),
        suppressions,
    })
}

pub fn reverts(request: &PageRequest<'_>) -> PageResult {
    let Some(mut opened) = open(request)? else {
        return request.render(&NoHistoryPage { request });
    };
    let history = &opened.history;
    let typed = request.typed("path").map(str::to_owned);
    let paths = history.normalise(typed.as_slice(), &history.repository.top);
    let files = history.files(&request.blame("path", paths)?);
    opened.problems.messages.extend_from_slice(&files.warnings);

    let mut chains = history.search_chains(request.get("q"), &files, &opened.annotations);
    if let Some(status) = request.typed("status") {
        chains.retain(|chain| status == chain.status.to_string());
    }
    let count = chains.len();
    let chains = request.paged(chains, ROWS)?;
    request.render(&RevertsPage {
        request,
        problems: opened.problems,
        count,
        chains: chains.items,
        pager: chains.pager,
    })
}

pub fn suppressions(request: &PageRequest<'_>) -> PageResult {
    let Some(opened) = open(request)? else {
        return request.render(&NoHistoryPage { request });
    };
    let mut suppressions = history::audit(&opened.history)?;
    if let Some(path) = request.typed("path") {
        let path = Phrase::new(path);
        suppressions.retain(|row| path.is_in(&row.file));
    }
    let count = suppressions.len();
    let suppressions = request.paged(suppressions, ROWS)?;
    request.render(&SuppressionsPage {
        request,
        problems: opened.problems,
        count,
        suppressions: suppressions.items,
        pager: suppressions.pager,
    })
}
