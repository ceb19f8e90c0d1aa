//! Shards: the list, a search of all, and one shard with its tasks and its timeline.

use askama::Template;

use super::render::Problems;
use super::tasks::ProgressPlot;
use crate::ops::Reporter;
use crate::ops::shard_pages::{self, ListedShard, Matches, ShardExcerpt, ShardPart};
use crate::ops::task_board::{self, TaskBoard};
use crate::shard::{EntryFilter, OwnedEntry, Term};
use crate::task::Status;
use crate::text::time::When;
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::plot::{Axis, Percent};
use crate::viewer::request::PageRequest;

const ROWS: usize = 100;

/// How much of a message a list shows, and how many tags and files. An entry's own page has all.
const MESSAGE_BYTES: usize = 1500;
const MAX_LABELS: usize = 20;

/// More lanes than these would push the entries off the screen, so they are behind a click.
const MAX_LANES: usize = 16;

#[derive(Template)]
#[template(path = "shards.html")]
struct ShardsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    shards: Vec<ListedShard>,
    /// What a search of all shards found, which is shown in place of the list.
    matches: Option<Matches>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "shard.html")]
struct ShardPage<'a> {
    request: &'a PageRequest<'a>,
    name: &'a str,
    problems: Problems,
    page: &'a ShardExcerpt,
    /// Whether a single line was asked for, which is then shown uncut.
    is_whole: bool,
    /// Whether the page has the newest entries, and so must follow the shard.
    is_live: bool,
    board: Option<TaskBoard>,
    plot: Option<ProgressPlot>,
    timeline: Option<Timeline<'a>>,
    pager: Pager,
}

struct Timeline<'a> {
    axis: Axis,
    /// The agent that wrote last comes first.
    lanes: Vec<Lane<'a>>,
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
        Some(Self { axis, lanes })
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
        let wanted = request.skipped(ROWS)? + ROWS + 1;
        let matches = shard_pages::newest_matches(context, &filter, wanted, &mut page.problems)?;
        let shown = request.paged(matches.newest, ROWS)?;
        page.matches = Some(Matches {
            newest: shown.items,
            count: matches.count,
        });
        page.pager = shown.pager;
    } else {
        let names = request.paged(shard_pages::names_by_change(context)?, ROWS)?;
        page.shards = shard_pages::listed(context, &names.items, &mut page.problems)?;
        page.pager = names.pager;
    }
    request.render(&page)
}

fn chosen_part(request: &PageRequest<'_>) -> PageResult<ShardPart> {
    if let Some(line) = request.parsed("line")? {
        return Ok(ShardPart::Line(line));
    }
    if let Some(id) = request.parsed("entry")? {
        return Ok(ShardPart::Around(id));
    }
    let before = request.before()?;
    Ok(ShardPart::Newest { before })
}

/// How many tasks of a status the board shows. A link leads to all of them.
fn cards_on_board(status: Status) -> usize {
    match status {
        Status::Failed => 10,
        Status::Claimed => 32,
        Status::Open | Status::Blocked | Status::Done => 5,
    }
}

pub fn one(request: &PageRequest<'_>) -> PageResult {
    let context = &request.context;
    let name = request.get("name");
    let filter = chosen_filter(request)?;
    let part = chosen_part(request)?;
    let mut problems = Problems::default();
    let page = shard_pages::page(context, name, part, ROWS, filter.as_ref(), &mut problems)?;

    let is_live = matches!(part, ShardPart::Newest { before: None });
    let mut board = None;
    if is_live && filter.is_none() {
        let read = task_board::board(context, name, cards_on_board);
        board = problems.attempt(read).flatten();
    }
    let is_whole = matches!(part, ShardPart::Line(_));
    request.render(&ShardPage {
        request,
        name: page.name.as_str(),
        problems,
        page: &page,
        is_whole,
        is_live,
        plot: board
            .as_ref()
            .and_then(|board| ProgressPlot::of(board, context.now)),
        board,
        timeline: Timeline::of(&page.entries),
        pager: if is_whole {
            Pager::default()
        } else {
            pager(request, &page)
        },
    })
}

fn pager(request: &PageRequest<'_>, page: &ShardExcerpt) -> Pager {
    let mut pager = Pager::default();
    if let Some(before) = page.before {
        let mut newer = request.here();
        // Where the page of newer matches would end is not known, so that link is to the newest.
        let newer_before = before.saturating_add(ROWS as u64);
        if page.match_count.is_none() && newer_before <= page.entry_count {
            newer = newer.with("before", newer_before);
        }
        pager.back = Some(newer);
    }
    if let Some(older_before) = page.older_before {
        pager.next = Some(request.here().with("before", older_before));
    }
    pager
}
