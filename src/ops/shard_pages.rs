//! Browsing shards from their newest entries back, at a cost that does not grow with their length.

use std::cmp::Reverse;

use super::Reporter;
use super::losses;
use super::shards::visit_shards;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::shard::{EntryFilter, OwnedEntry, ShardName, ShardPreview};
use crate::store::losses::Purpose;

/// Which part of a shard to show.
#[derive(Clone, Copy)]
pub enum ShardPart {
    /// The newest `count` entries, of those above the line `before` if that is given.
    Newest {
        before: Option<u64>,
        count: usize,
    },
    Line(u64),
}

pub struct ShardPage {
    pub name: ShardName,
    /// The newest first.
    pub entries: Vec<OwnedEntry>,
    /// The line above which the next page lies, if there are older entries.
    pub older_before: Option<u64>,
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

/// The newest `count` entries of all shards that pass `filter`.
pub fn newest_matches(
    context: &Context<'_>,
    filter: &EntryFilter,
    count: usize,
    reporter: &mut impl Reporter,
) -> Result<Vec<OwnedEntry>> {
    let names = names_by_change(context)?;
    let mut matches = Vec::new();
    visit_shards(context.store()?, &names, reporter, |shard, _| {
        if let Some(page) = shard.page(None, count, filter)? {
            matches.extend(page.entries);
        }
        // Cutting after each shard keeps the memory apart from the number of shards.
        matches.sort_by_key(|found| Reverse(found.entry.time()));
        matches.truncate(count);
        Ok(())
    })?;
    Ok(matches)
}

/// The entries in one part of a shard that pass `filter`. The shard must exist.
pub fn page(
    context: &Context<'_>,
    name: &str,
    part: ShardPart,
    filter: &EntryFilter,
    reporter: &mut impl Reporter,
) -> Result<ShardPage> {
    let store = context.store()?;
    let shard = store
        .shard(name)
        .map_err(|error| error.with_kind(ErrorKind::InvalidInput))?;
    losses::warn_of_shard(context, &shard, Purpose::Read, reporter)?;
    let page = match part {
        ShardPart::Newest { before, count } => shard.page(before, count, filter)?,
        ShardPart::Line(line) => shard.page(Some(line.saturating_add(1)), 1, filter)?,
    };
    let Some(page) = page else {
        let message = format!("there is no shard {}", shard.name().as_str());
        let hint = format!("{} starts it", shard.command("append", "-msg=TEXT"));
        return Err(Error::not_found(message).with_flag_hint(hint));
    };
    if page.is_damaged {
        reporter.warn(format!(
            "Some lines are not entries, and were skipped; `{}` lists them.",
            store.command("doctor")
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
    Ok(ShardPage {
        name: shard.name().clone(),
        entries,
        older_before,
    })
}
