//! Shards: the list, a search of all, and one shard with its timeline.

use std::cmp::Reverse;

use askama::Template;

use super::Problems;
use crate::error::Error;
use crate::shard::{EntryFilter, OwnedEntry, ShardPreview, Term};
use crate::text::time::When;
use crate::viewer::plot::{Axis, Percent};
use crate::viewer::request::{Fault, Pager, Shown, Visit, render};

const ROWS: usize = 100;
/// In a list. An entry's own page has all of it.
const MESSAGE_BYTES: usize = 1500;
const MAX_LANES: usize = 16;

#[derive(Template)]
#[template(path = "shards.html")]
struct List<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    shards: Vec<ShardPreview>,
    /// What a search of all shards found.
    found: Option<Vec<OwnedEntry>>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "shard.html")]
struct One<'a> {
    v: &'a Visit<'a>,
    name: &'a str,
    problems: Problems,
    entries: &'a [OwnedEntry],
    /// Whether a single line was asked for.
    is_whole: bool,
    is_filtered: bool,
    timeline: Option<Timeline<'a>>,
    pager: Pager,
}

struct Timeline<'a> {
    axis: Axis,
    /// The agent that wrote last comes first.
    lanes: Vec<(&'a str, Vec<(Percent, &'a OwnedEntry)>)>,
    more: usize,
}

impl<'a> Timeline<'a> {
    fn of(entries: &'a [OwnedEntry]) -> Option<Self> {
        let times = || entries.iter().map(|placed| placed.entry.ts);
        let (axis, mut lanes) = (
            Axis {
                from: times().min()?,
                to: times().max()?,
            },
            Vec::<(&str, Vec<_>)>::new(),
        );
        for placed in entries {
            let mark = (axis.place(placed.entry.ts), placed);
            match lanes
                .iter_mut()
                .find(|(agent, _)| *agent == placed.entry.agent)
            {
                Some((_, marks)) => marks.push(mark),
                None => lanes.push((&placed.entry.agent, vec![mark])),
            }
        }
        let more = lanes.drain(lanes.len().min(MAX_LANES)..).count();
        (entries.len() > 1).then_some(Self { axis, lanes, more })
    }
}

/// `None` if nothing is filtered by.
fn filter(v: &Visit<'_>) -> Shown<Option<EntryFilter>> {
    let filter = EntryFilter {
        agent: Some(v.get("agent").to_owned()).filter(|agent| !agent.is_empty()),
        tags: v.typed("tag").map(str::to_owned).into_iter().collect(),
        since: v.parsed::<When>("since")?.map(|when| when.resolve(v.now)),
        term: v.typed("q").map(Term::literal),
    };
    let is_set = filter.agent.is_some()
        || !filter.tags.is_empty()
        || filter.since.is_some()
        || filter.term.is_some();
    Ok(is_set.then_some(filter))
}

pub fn list(v: &Visit<'_>) -> Shown {
    let (store, mut problems) = (v.store()?, Problems::default());
    let names = store.shards_by_change()?;
    let Some(filter) = filter(v)? else {
        let (names, pager) = v.paged(names, ROWS)?;
        let glances = names
            .iter()
            .map(|name| store.shard(name.as_str())?.preview(1));
        let shards = glances
            .filter_map(|glance| problems.attempt(glance))
            .collect();
        return render(&List {
            v,
            problems,
            shards,
            found: None,
            pager,
        });
    };
    let mut found = Vec::new();
    for name in &names {
        let page = store
            .shard(name.as_str())
            .and_then(|shard| shard.page(None, ROWS, &filter));
        found.extend(problems.attempt(page).flatten().unwrap_or_default().entries);
        found.sort_by_key(|placed| Reverse(placed.entry.ts));
        found.truncate(ROWS);
    }
    render(&List {
        v,
        problems,
        shards: Vec::new(),
        found: Some(found),
        pager: Pager::default(),
    })
}

pub fn one(v: &Visit<'_>) -> Shown {
    let (store, filter, line) = (v.store()?, filter(v)?, v.parsed::<u64>("line")?);
    let shard = store.shard(v.get("name")).map_err(Fault::bad)?;
    let (before, count) = match line {
        Some(line) => (Some(line.saturating_add(1)), 1),
        None => (v.parsed("before")?, ROWS),
    };
    let (name, is_filtered, is_whole) = (shard.name().as_str(), filter.is_some(), line.is_some());
    let mut page = shard
        .page(before, count, &filter.unwrap_or_default())?
        .ok_or_else(|| {
            Fault::missing(
                Error::new(format!("there is no shard {name}"))
                    .with_hint(shard.command("append", "-msg=TEXT") + " starts it"),
            )
        })?;
    page.entries
        .retain(|placed| line.is_none_or(|line| placed.line == line));
    let damage = format!(
        "Some lines are not entries, and were skipped; `{}` lists them.",
        store.command("doctor")
    );
    let problems = Problems(page.is_damaged.then_some(damage).into_iter().collect());
    let pager = v.pager_before(
        page.entries
            .last()
            .filter(|_| page.has_older && !is_whole)
            .map(|placed| placed.line),
    );
    let (entries, timeline) = (&page.entries, Timeline::of(&page.entries));
    render(&One {
        v,
        name,
        problems,
        entries,
        is_whole,
        is_filtered,
        timeline,
        pager,
    })
}
