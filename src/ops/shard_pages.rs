//! Browsing shards from their newest entries back. Without a filter, the cost does not grow with
//! their length.

use std::cmp::Reverse;

use super::Reporter;
use super::losses;
use super::shards::visit_shards;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::shard::{EntryFilter, EntryId, OwnedEntry, Shard, ShardName, ShardPreview};
use crate::store::losses::Purpose;
use crate::task::{Board, Moment, Tally};

/// How many later lines stand above an entry that is shown in its place.
const LINES_AFTER_ENTRY: u64 = 20;

/// Which part of a shard to show.
#[derive(Clone, Copy)]
pub enum ShardPart {
    /// The newest entries, of those above the line `before` if that is given.
    Newest {
        before: Option<u64>,
    },
    /// An entry among its neighbours.
    Around(EntryId),
    Line(u64),
}

pub struct ShardExcerpt {
    pub name: ShardName,
    /// The newest first.
    pub entries: Vec<OwnedEntry>,
    /// How many entries the whole shard has, and how many of those pass the filter.
    pub entry_count: u64,
    pub match_count: Option<u64>,
    /// The line above which this page lies, unless it is the first.
    pub before: Option<u64>,
    /// The line above which the next page lies, if there are older entries.
    pub older_before: Option<u64>,
    /// The line of the entry that was asked for by its id.
    pub found_line: Option<u64>,
}

/// A row of the list of shards.
pub struct ListedShard {
    pub preview: ShardPreview,
    pub entry_count: u64,
    pub tally: Tally,
}

#[derive(Default)]
pub struct Matches {
    /// The newest first.
    pub newest: Vec<OwnedEntry>,
    pub count: u64,
}

/// The shards, the one written to last first.
pub fn names_by_change(context: &Context<'_>) -> Result<Vec<ShardName>> {
    context.store()?.shards_by_change()
}

/// The size and the last `count` entries of each of these shards.
pub fn previews(
    context: &Context<'_>,
    names: &[ShardName],
    count: usize,
    reporter: &mut impl Reporter,
) -> Result<Vec<ShardPreview>> {
    let mut previews = Vec::new();
    visit_shards(context.store()?, names, reporter, |shard, _| {
        previews.push(shard.preview(count)?);
        Ok(())
    })?;
    Ok(previews)
}

/// The last entry of each of these shards, with the numbers of its entries and its tasks.
pub fn listed(
    context: &Context<'_>,
    names: &[ShardName],
    reporter: &mut impl Reporter,
) -> Result<Vec<ListedShard>> {
    losses::warn_of_all_shards(context, reporter)?;
    let mut rows = Vec::new();
    visit_shards(context.store()?, names, reporter, |shard, _| {
        let tally = Board::read(shard, Moment::now, |board| board.tally())?;
        rows.push(ListedShard {
            preview: shard.preview(1)?,
            entry_count: entry_count(shard)?,
            tally: tally.unwrap_or_default(),
        });
        Ok(())
    })?;
    Ok(rows)
}

fn entry_count(shard: &Shard<'_>) -> Result<u64> {
    let summary = shard.summary(&mut |_damaged| Ok(()))?;
    Ok(summary.map_or(0, |summary| summary.entries))
}

/// The newest `count` entries of all shards that pass `filter`.
pub fn newest_matches(
    context: &Context<'_>,
    filter: &EntryFilter,
    count: usize,
    reporter: &mut impl Reporter,
) -> Result<Matches> {
    losses::warn_of_all_shards(context, reporter)?;
    let names = names_by_change(context)?;
    let mut matches = Matches::default();
    visit_shards(context.store()?, &names, reporter, |shard, _| {
        let page = shard.page_of_matches(None, count, filter)?;
        matches.count += page.match_count.unwrap_or(0);
        matches.newest.extend(page.entries);
        // Cutting after each shard keeps the memory apart from the number of shards.
        matches
            .newest
            .sort_by_key(|found| Reverse(found.entry.time()));
        matches.newest.truncate(count);
        Ok(())
    })?;
    Ok(matches)
}

/// The shard of that name, which must exist, with a warning if it has lost entries.
pub(super) fn existing<'c>(
    context: &'c Context<'_>,
    name: &str,
    reporter: &mut impl Reporter,
) -> Result<Shard<'c>> {
    let shard = context.store()?.shard(name);
    let shard = shard.map_err(|error| error.with_kind(ErrorKind::InvalidInput))?;
    let mut warnings = losses::warnings_of_shard(context, &shard, Purpose::Read)?;
    if !shard.path().exists() {
        let message = format!("there is no shard {}", shard.name().as_str());
        // If git has removed it, starting it anew is not the way out.
        let start = format!("`{}` starts it", shard.command("append", "-msg=TEXT"));
        return Err(Error::not_found(message).with_flag_hint(warnings.pop().unwrap_or(start)));
    }
    for warning in warnings {
        reporter.warn(warning);
    }
    Ok(shard)
}

/// Up to `count` of the entries in one part of a shard that pass `filter`. The shard must exist.
pub fn page(
    context: &Context<'_>,
    name: &str,
    part: ShardPart,
    count: usize,
    filter: Option<&EntryFilter>,
    reporter: &mut impl Reporter,
) -> Result<ShardExcerpt> {
    let shard = existing(context, name, reporter)?;
    let mut found_line = None;
    let before = match part {
        ShardPart::Newest { before } => before,
        ShardPart::Line(line) => Some(line.saturating_add(1)),
        ShardPart::Around(id) => {
            found_line = shard.last_line_with(id)?;
            if found_line.is_none() {
                reporter.warn("That entry has been changed or deleted.".to_owned());
            }
            found_line.map(|line| line + 1 + LINES_AFTER_ENTRY)
        }
    };
    let page = match (part, filter) {
        (ShardPart::Line(_), _) => shard.page(before, 1)?,
        (_, Some(filter)) => shard.page_of_matches(before, count, filter)?,
        (_, None) => shard.page(before, count)?,
    };
    if page.is_damaged {
        reporter.warn(format!(
            "Some lines are not entries, and were skipped; `{}` lists them.",
            context.store()?.command("doctor")
        ));
    }

    let mut entries = page.entries;
    let mut older_before = None;
    if let ShardPart::Line(line) = part {
        // If that line is no entry, the search has gone on to an earlier one.
        entries.retain(|found| found.line == line);
    } else if page.has_older {
        older_before = entries.last().map(|oldest| oldest.line);
    }
    Ok(ShardExcerpt {
        name: shard.name().clone(),
        entries,
        entry_count: entry_count(&shard)?,
        match_count: page.match_count,
        before: if page.has_newer { before } else { None },
        older_before,
        found_line,
    })
}
