//! Reading from the newest entry back, a page at a time.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::{Entry, EntryFilter, Shard, ShardLine, ShardName};
use crate::error::Result;
use crate::store::Store;
use crate::store::lines::{self, Lines, LinesBack, Position};

/// The end of a shard is searched in stretches, each this many times as long as the one after it.
const FIRST_STRETCH: u64 = 64 << 10;
const GROWTH: u64 = 8;

pub struct OwnedEntry {
    pub shard: ShardName,
    pub line: u64,
    pub entry: Entry<'static>,
}

#[derive(Default)]
pub struct Page {
    /// The newest first.
    pub entries: Vec<OwnedEntry>,
    pub has_older: bool,
    /// Whether a line that was read is not an entry.
    pub is_damaged: bool,
}

/// What a shard's end says, which costs the same however long it is.
pub struct ShardPreview {
    pub shard: ShardName,
    pub bytes: u64,
    /// The newest first.
    pub latest: Vec<Entry<'static>>,
}

impl Store {
    /// The shards, the one written to last first.
    pub fn shards_by_change(&self) -> Result<Vec<ShardName>> {
        let mut names = self.shard_names()?;
        names.sort_by_cached_key(|name| {
            Reverse(
                self.root()
                    .join(name.file())
                    .metadata()
                    .and_then(|file| file.modified())
                    .ok(),
            )
        });
        Ok(names)
    }
}

impl Shard<'_> {
    pub fn preview(&self, count: usize) -> Result<ShardPreview> {
        let mut glance = ShardPreview {
            shard: self.name.clone(),
            bytes: 0,
            latest: Vec::new(),
        };
        let Some(snapshot) = self.snapshot()? else {
            return Ok(glance);
        };
        let mut back = LinesBack::new(&snapshot, 0);
        while glance.latest.len() < count
            && let Some(line) = back.next()?
        {
            glance
                .latest
                .extend(Entry::parse(line.text()).ok().map(Entry::into_owned));
        }
        Ok(ShardPreview {
            bytes: snapshot.len(),
            ..glance
        })
    }

    /// The last `count` entries that pass `filter`, of those above line `before`. It is `None` if there is no shard.
    ///
    /// Only a forward scan can skip lines undecoded, so this makes one over each stretch, from the last to the first.
    pub fn page(
        &self,
        before: Option<u64>,
        count: usize,
        filter: &EntryFilter,
    ) -> Result<Option<Page>> {
        let Some(mut snapshot) = self.snapshot()? else {
            return Ok(None);
        };
        let mut total = None;
        if let Some(before) = before {
            let mut lines = Lines::new(&snapshot);
            lines.skip_lines(before.saturating_sub(1))?;
            let end = lines.position();
            total = Some(end.lines_before);
            snapshot.set_len(end.offset);
        }
        // Each entry is kept with the number of lines below it, until the total is known.
        let (mut page, mut found, mut below, mut stretch) =
            (Page::default(), Vec::new(), 0, FIRST_STRETCH);
        while found.len() <= count && snapshot.len() > 0 {
            let mut lines = Lines::from_offset(&snapshot, snapshot.len().saturating_sub(stretch));
            if snapshot.len() > stretch {
                lines.next()?;
            }
            let (start, mut last) = (lines.position().offset, VecDeque::new());
            let end = self.scan(
                &snapshot,
                Position {
                    offset: start,
                    lines_before: 0,
                },
                filter,
                &mut |item| {
                    match item {
                        ShardLine::Entry(hit) => {
                            last.push_front((hit.line, hit.entry.into_owned()))
                        }
                        ShardLine::Damaged { .. } => page.is_damaged = true,
                    }
                    last.truncate(count + 1 - found.len());
                    Ok(())
                },
            )?;
            below += end.lines_before;
            found.extend(last.into_iter().map(|(line, entry)| (below - line, entry)));
            snapshot.set_len(start);
            stretch = stretch.saturating_mul(GROWTH);
        }
        let total = match total {
            Some(total) => total,
            None => lines::position_at(&snapshot, snapshot.len())?.lines_before + below,
        };
        page.has_older = found.len() > count;
        let place = |(below, entry)| OwnedEntry {
            shard: self.name.clone(),
            line: total.saturating_sub(below),
            entry,
        };
        page.entries = found.into_iter().take(count).map(place).collect();
        Ok(Some(page))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{LineRange, Term};
    use super::*;

    #[test]
    fn pages_add_up_to_a_read() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned()).unwrap();
        let shard = store.shard("s").unwrap();
        let line = |n: usize| match n {
            _ if n.is_multiple_of(97) => "\r\n".to_owned(),
            _ if n.is_multiple_of(501) => "damaged\n".to_owned(),
            _ => {
                let (word, padding) = (
                    if n % 700 == 1 { "Rare" } else { "" },
                    if n % 2900 == 5 { 200_000 } else { 500 },
                );
                format!(
                    "{{\"ts\":{n},\"agent\":\"w\",\"msg\":\"{word}{}\"}}\n",
                    "x".repeat(padding)
                )
            }
        };
        std::fs::write(
            shard.path(),
            (1..6000).map(line).collect::<String>().trim_end(),
        )
        .unwrap();
        for (term, count) in [(None, 1500), (Some("rare"), 2), (Some("absent"), 5)] {
            let (filter, mut read) = (
                EntryFilter {
                    term: term.map(Term::literal),
                    ..EntryFilter::default()
                },
                Vec::new(),
            );
            let visit = &mut |item: ShardLine<'_>| {
                if let ShardLine::Entry(found) = item {
                    read.insert(0, (found.line, found.entry.ts));
                }
                Ok(())
            };
            shard.read(LineRange::default(), &filter, visit).unwrap();
            let mut paged = Vec::new();
            loop {
                let page = shard
                    .page(paged.last().map(|&(line, _)| line), count, &filter)
                    .unwrap()
                    .unwrap();
                paged.extend(
                    page.entries
                        .iter()
                        .map(|placed| (placed.line, placed.entry.ts)),
                );
                if !page.has_older {
                    break;
                }
            }
            assert_eq!(paged, read, "{term:?}");
        }
    }
}
