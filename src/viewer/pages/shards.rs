//! Shards: the list, a search of all, and one shard with its timeline.

use askama::Template;

use super::render::Problems;
use crate::ops::shard_pages::{self, ShardPart};
use crate::shard::{EntryFilter, OwnedEntry, ShardPreview, Term};
use crate::text::time::When;
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::plot::{Axis, Percent};
use crate::viewer::request::PageRequest;

const ROWS: usize = 100;

/// How much of a message a list shows. An entry's own page has all of it.
const MESSAGE_BYTES: usize = 1500;

/// A timeline with more lanes would push the entries off the screen.
const MAX_LANES: usize = 16;

#[derive(Template)]
#[template(path = "shards.html")]
struct ShardsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    shards: Vec<ShardPreview>,
    /// What a search of all shards found, which is shown in place of the list.
    matches: Option<Vec<OwnedEntry>>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "shard.html")]
struct ShardPage<'a> {
    request: &'a PageRequest<'a>,
    name: &'a str,
    problems: Problems,
    entries: &'a [OwnedEntry],
    /// Whether a single line was asked for, which is then shown uncut.
    is_whole: bool,
    is_filtered: bool,
    timeline: Option<Timeline<'a>>,
    pager: Pager,
}

struct Timeline<'a> {
    axis: Axis,
    /// The agent that wrote last comes first.
    lanes: Vec<Lane<'a>>,
    /// How many agents have no lane.
    left_out: usize,
}

struct Lane<'a> {
    agent: &'a str,
    marks: Vec<EntryMark<'a>>,
}

struct EntryMark<'a> {
    x: Percent,
    row: &'a OwnedEntry,
}

impl<'a> Timeline<'a> {
    /// `entries` come newest first. A single one makes no timeline.
    fn of(entries: &'a [OwnedEntry]) -> Option<Self> {
        if entries.len() < 2 {
            return None;
        }
        let times = entries.iter().map(|row| row.entry.time());
        let axis = Axis {
            from: times.clone().min()?,
            to: times.max()?,
        };
        let mut lanes: Vec<Lane<'a>> = Vec::new();
        for row in entries {
            let agent = &*row.entry.agent;
            let x = axis.position(row.entry.time());
            let mark = EntryMark { x, row };
            match lanes.iter_mut().find(|lane| lane.agent == agent) {
                Some(lane) => lane.marks.push(mark),
                None => lanes.push(Lane {
                    agent,
                    marks: vec![mark],
                }),
            }
        }
        let left_out = lanes.len().saturating_sub(MAX_LANES);
        lanes.truncate(MAX_LANES);
        Some(Self {
            axis,
            lanes,
            left_out,
        })
    }
}

/// What the boxes of the search form ask for, or `None` if all are empty.
fn chosen_filter(request: &PageRequest<'_>) -> PageResult<Option<EntryFilter>> {
    let since = request.parsed::<When>("since")?;
    let mut filter = EntryFilter {
        since: since.map(|when| when.resolve(request.context.now)),
        term: Term::all_of(&request.search_parts()),
        ..EntryFilter::default()
    };
    // An agent's name is not trimmed, because links give it exactly as it is stored.
    let agent = request.get("agent");
    if !agent.is_empty() {
        filter.agent = Some(agent.to_owned());
    }
    if let Some(tag) = request.typed("tag") {
        filter.tags.push(tag.to_owned());
    }
    let is_set = filter.agent.is_some()
        || !filter.tags.is_empty()
        || filter.since.is_some()
        || filter.term.is_some();
    Ok(is_set.then_some(filter))
}

pub fn list(request: &PageRequest<'_>) -> PageResult {
    let context = &request.context;
    let mut page = ShardsPage {
        request,
        problems: Problems::default(),
        shards: Vec::new(),
        matches: None,
        pager: Pager::default(),
    };
    if let Some(filter) = chosen_filter(request)? {
        let matches = shard_pages::newest_matches(context, &filter, ROWS, &mut page.problems)?;
        page.matches = Some(matches);
    } else {
        let names = request.paged(shard_pages::names_by_change(context)?, ROWS)?;
        page.shards = shard_pages::previews(context, &names.items, 1, &mut page.problems)?;
        page.pager = names.pager;
    }
    request.render(&page)
}

pub fn one(request: &PageRequest<'_>) -> PageResult {
    let filter = chosen_filter(request)?;
    let is_filtered = filter.is_some();
    let line = request.parsed::<u64>("line")?;
    let part = match line {
        Some(line) => ShardPart::Line(line),
        None => ShardPart::Newest {
            before: request.before()?,
            count: ROWS,
        },
    };
    let mut problems = Problems::default();
    let page = shard_pages::page(
        &request.context,
        request.get("name"),
        part,
        &filter.unwrap_or_default(),
        &mut problems,
    )?;
    request.render(&ShardPage {
        request,
        name: page.name.as_str(),
        problems,
        entries: &page.entries,
        is_whole: line.is_some(),
        is_filtered,
        timeline: Timeline::of(&page.entries),
        pager: request.pager_before(page.older_before),
    })
}
