//! History: its plots, the chains of reverts, live suppressions, and `brief`.

use std::time::Duration;

use askama::Template;

use super::Problems;
use crate::history::logbook::annotations::Annotations;
use crate::history::query::audit;
use crate::history::query::histogram::{CommitHistogram, Revert};
use crate::history::query::hotspots::{self, FileChurn};
use crate::history::query::search::Finding;
use crate::history::{CommitRange, History, ScanOptions, Status};
use crate::leads::{self, BriefRequest};
use crate::text::time::{Timestamp, When};
use crate::viewer::plot::{Axis, Percent};
use crate::viewer::request::{Fault, Pager, Shown, Visit, render};

const HOTSPOTS: usize = 15;
const SPANS: usize = 100;
const MAX_MARKED: usize = 300;
/// How much of each list the overview has.
const TASTE: usize = 5;
const ROWS: usize = 50;

#[derive(Template)]
#[template(path = "history.html")]
struct Overview<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    commits: usize,
    plot: Plot<'a>,
    hotspots: Vec<(Percent, &'a FileChurn<'a>)>,
    chains: Vec<Finding<'a>>,
    suppressions: Vec<audit::Suppression>,
}

struct Bar {
    x: Percent,
    height: Percent,
    from: Timestamp,
    commits: u32,
}

struct Plot<'a> {
    axis: Axis,
    days: i64,
    most: u32,
    width: Percent,
    bars: Vec<Bar>,
    marks: Vec<(Percent, Revert<'a>)>,
}

#[derive(Template)]
#[template(path = "reverts.html")]
struct Reverts<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    chains: Vec<Finding<'a>>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "suppressions.html")]
struct Suppressions<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    suppressions: Vec<audit::Suppression>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "brief.html")]
struct Brief<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    page: leads::Brief,
}

#[derive(Template)]
#[template(path = "no-history.html")]
struct NoHistory<'a> {
    v: &'a Visit<'a>,
}

impl<'a> Plot<'a> {
    fn of(
        CommitHistogram {
            start,
            span_seconds,
            commits,
            reverts,
        }: CommitHistogram<'a>,
    ) -> Self {
        let edge = |spans: usize| {
            start.plus(Duration::from_secs(
                span_seconds.unsigned_abs() * spans as u64,
            ))
        };
        let (axis, most) = (
            Axis {
                from: start,
                to: edge(commits.len()),
            },
            commits.iter().copied().max().unwrap_or(0),
        );
        let bar = |(at, &commits): (usize, &u32)| {
            // One commit still shows beside a thousand.
            let height = Percent(Percent::of(commits.into(), most.into()).0.max(1.0));
            (commits > 0).then(|| Bar {
                x: axis.place(edge(at)),
                height,
                from: edge(at),
                commits,
            })
        };
        Self {
            days: span_seconds / 86_400,
            most,
            width: Percent::of(0.85, commits.len() as f64),
            bars: commits.iter().enumerate().filter_map(bar).collect(),
            marks: reverts
                .into_iter()
                .take(MAX_MARKED)
                .map(|revert| (axis.place(revert.time), revert))
                .collect(),
            axis,
        }
    }
}

fn age(v: &Visit<'_>, day: &str) -> String {
    day.parse::<When>()
        .map(|when| crate::text::time::rough(v.now.0 - when.resolve(v.now).0))
        .unwrap_or_default()
}

fn with_history(
    v: &Visit<'_>,
    show: impl FnOnce(&History, &Annotations, Problems) -> Shown,
) -> Shown {
    let Some(repository) = v
        .repository
        .as_ref()
        .filter(|repository| !matches!(repository.head_commit(), Ok(None)))
    else {
        return render(&NoHistory { v });
    };
    let history = History::open(
        repository.clone(),
        CommitRange::default(),
        &ScanOptions::new(v.store.as_ref(), repository, &v.site.env, &|_, _| {}),
    )?;
    let mut problems = Problems(history.notices());
    let notes = problems
        .attempt(Annotations::load(repository))
        .unwrap_or_default();
    show(&history, &notes, problems)
}

pub fn overview(v: &Visit<'_>) -> Shown {
    with_history(v, |history, notes, mut problems| {
        let places = history.hotspots();
        let hottest = hotspots::hotspots(&places)
            .next()
            .map_or(0.0, |place| place.heat);
        let mut suppressions = problems
            .attempt(history.audit(&[], false))
            .unwrap_or_default();
        suppressions.truncate(TASTE);
        render(&Overview {
            v,
            problems,
            commits: history.commit_count(),
            plot: Plot::of(history.histogram(SPANS)),
            hotspots: hotspots::hotspots(&places)
                .take(HOTSPOTS)
                .map(|place| (Percent::of(place.heat, hottest), place))
                .collect(),
            chains: history.findings(notes).take(TASTE).collect(),
            suppressions,
        })
    })
}

pub fn reverts(v: &Visit<'_>) -> Shown {
    with_history(v, |history, notes, problems| {
        let is_wanted = |chain: &Finding<'_>| {
            v.typed("status")
                .is_none_or(|status| status == chain.status.to_string())
        };
        let (chains, pager) = v.paged(history.findings(notes).filter(is_wanted), ROWS)?;
        render(&Reverts {
            v,
            problems,
            chains,
            pager,
        })
    })
}

pub fn suppressions(v: &Visit<'_>) -> Shown {
    with_history(v, |history, _, problems| {
        let (suppressions, pager) = v.paged(history.audit(&[], false)?, ROWS)?;
        render(&Suppressions {
            v,
            problems,
            suppressions,
            pager,
        })
    })
}

pub fn brief(v: &Visit<'_>) -> Shown {
    let request = BriefRequest {
        paths: v.typed("path").map(str::to_owned).into_iter().collect(),
        task: v.get("task").to_owned(),
        // Whoever looks on is none of the agents, so no activity is left out as their own.
        agent: Some("the viewer".to_owned()),
        diff: v.typed("diff").is_some(),
    };
    let (store, mut problems) = (v.store()?, Problems::default());
    // The page's links have paths from the repository's top.
    let env = v
        .repository
        .iter()
        .fold(v.site.env.clone(), |env, repository| {
            env.in_folder(repository.top.clone())
        });
    let page = leads::page(
        &store,
        &env,
        v.now,
        &request,
        leads::DEFAULT_BUDGET,
        &|_, _| {},
    )
    .map_err(Fault::bad)?;
    problems.0.extend(page.notices.iter().cloned());
    problems.0.extend(
        page.failed
            .iter()
            .map(|failure| format!("{} failed: {}", failure.part, failure.error)),
    );
    render(&Brief { v, problems, page })
}
