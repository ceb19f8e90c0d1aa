//! Reading from the newest entry back, a page at a time.

use std::collections::VecDeque;

use super::index::LineNumbers;
use super::{Entry, EntryFilter, EntryId, EntryRef, Shard, ShardLine, ShardName};
use crate::error::Result;
use crate::store::lines::{LinesBack, Position};

/// An entry and where it stands, kept beyond the read that found it.
pub struct OwnedEntry {
    pub shard: ShardName,
    pub line: u64,
    pub entry: Entry<'static>,
}

#[derive(Default)]
pub struct ShardPage {
    /// The newest first.
    pub entries: Vec<OwnedEntry>,
    pub has_older: bool,
    pub has_newer: bool,
    /// How many entries of the whole shard pass the filter, if there was one.
    pub match_count: Option<u64>,
    /// Whether a line that was read is not an entry.
    pub is_damaged: bool,
}

/// A shard's size and last entries, which cost the same to read however long it is.
pub struct ShardPreview {
    pub shard: ShardName,
    pub bytes: u64,
    /// The newest first.
    pub latest: Vec<LatestEntry>,
}

/// An entry whose line's number is not known.
pub struct LatestEntry {
    pub id: EntryId,
    pub entry: Entry<'static>,
}

impl Shard<'_> {
    /// The last `count` entries, without their line numbers.
    pub fn preview(&self, count: usize) -> Result<ShardPreview> {
        let mut preview = ShardPreview {
            shard: self.name.clone(),
            bytes: 0,
            latest: Vec::new(),
        };
        let Some(snapshot) = self.snapshot()? else {
            return Ok(preview);
        };
        preview.bytes = snapshot.len();
        let mut from_end = LinesBack::new(&snapshot, 0);
        while preview.latest.len() < count
            && let Some(line) = from_end.next()?
        {
            if let ShardLine::Entry(found) = self.decode(0, line.text()) {
                preview.latest.push(LatestEntry {
                    id: found.id(),
                    entry: found.entry.into_owned(),
                });
            }
        }
        Ok(preview)
    }

    /// The last `count` entries above line `before`.
    pub fn page(&self, before: Option<u64>, count: usize) -> Result<ShardPage> {
        let mut page = ShardPage::default();
        let Some(mut numbered) = self.indexed::<LineNumbers>()? else {
            return Ok(page);
        };
        if let Some(before) = before {
            let end = numbered.position_after(before.saturating_sub(1))?.offset;
            page.has_newer = end < numbered.file.len();
            numbered.file.set_len(end);
        }
        let any_entry = EntryFilter::default();
        let mut later_number = None;
        let mut from_end = LinesBack::new(&numbered.file, 0);
        while let Some(line) = from_end.next()? {
            let number = match later_number {
                Some(later) => later - 1,
                None => numbered.position_at(line.span.start)?.lines_before + 1,
            };
            later_number = Some(number);
            match self.decode_line(number, &line, &any_entry) {
                Some(ShardLine::Entry(_)) if page.entries.len() == count => {
                    page.has_older = true;
                    break;
                }
                Some(ShardLine::Entry(found)) => page.entries.push(found.into()),
                Some(ShardLine::Damaged { .. }) => page.is_damaged = true,
                None => {}
            }
        }
        Ok(page)
    }

    /// The same for the entries that pass `filter`. Counting those takes a scan of the whole shard.
    pub fn page_of_matches(
        &self,
        before: Option<u64>,
        count: usize,
        filter: &EntryFilter,
    ) -> Result<ShardPage> {
        let mut page = ShardPage::default();
        let Some(snapshot) = self.snapshot()? else {
            return Ok(page);
        };
        let mut match_count = 0;
        let mut newest = VecDeque::new();
        self.scan(&snapshot, Position::default(), filter, &mut |line| {
            let ShardLine::Entry(found) = line else {
                page.is_damaged = true;
                return Ok(());
            };
            match_count += 1;
            if before.is_some_and(|before| found.line >= before) {
                page.has_newer = true;
                return Ok(());
            }
            newest.push_front(found.into());
            if newest.len() > count {
                page.has_older = true;
                newest.pop_back();
            }
            Ok(())
        })?;
        page.entries = newest.into();
        page.match_count = Some(match_count);
        Ok(page)
    }

    /// The number of the last line that has this id. The search goes back from the end, since links
    /// mostly lead to recent entries.
    pub fn last_line_with(&self, id: EntryId) -> Result<Option<u64>> {
        let Some(numbered) = self.indexed::<LineNumbers>()? else {
            return Ok(None);
        };
        let mut from_end = LinesBack::new(&numbered.file, 0);
        while let Some(line) = from_end.next()? {
            if line.text().is_some_and(|text| EntryId::of(text) == id) {
                let position = numbered.position_at(line.span.start)?;
                return Ok(Some(position.lines_before + 1));
            }
        }
        Ok(None)
    }
}

impl From<EntryRef<'_>> for OwnedEntry {
    fn from(found: EntryRef<'_>) -> Self {
        Self {
            shard: found.shard.clone(),
            line: found.line,
            entry: found.entry.into_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shard::{LineRange, Term};
    use crate::store::Store;
    use crate::text::time::Timestamp;

    /// Mostly entries, a few of them rare or very long, among blank and damaged lines.
    fn sample_line(number: usize) -> String {
        if number.is_multiple_of(97) {
            return "\r\n".to_owned();
        }
        if number.is_multiple_of(501) {
            return "damaged\n".to_owned();
        }
        let word = if number % 700 == 1 { "Rare" } else { "" };
        let padding = "x".repeat(if number % 2900 == 5 { 200_000 } else { 500 });
        format!("{{\"ts\":{number},\"agent\":\"w\",\"msg\":\"{word}{padding}\"}}\n")
    }

    fn read_newest_first(shard: &Shard<'_>, filter: &EntryFilter) -> Vec<(u64, Timestamp)> {
        let mut entries = Vec::new();
        let outcome = shard.read(LineRange::default(), filter, &mut |line| {
            if let ShardLine::Entry(found) = line {
                entries.push((found.line, found.entry.ts));
            }
            Ok(())
        });
        outcome.unwrap();
        entries.reverse();
        entries
    }

    fn read_pages(shard: &Shard<'_>, filter: &EntryFilter, count: usize) -> Vec<(u64, Timestamp)> {
        let mut entries = Vec::new();
        let mut before = None;
        loop {
            let page = match filter.term {
                Some(_) => shard.page_of_matches(before, count, filter).unwrap(),
                None => shard.page(before, count).unwrap(),
            };
            assert_eq!(page.has_newer, before.is_some());
            for found in page.entries {
                entries.push((found.line, found.entry.ts));
                before = Some(found.line);
            }
            if !page.has_older {
                return entries;
            }
        }
    }

    #[test]
    fn pages_add_up_to_a_read() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned()).unwrap();
        let shard = store.shard("auth").unwrap();
        let text: String = (1..6000).map(sample_line).collect();
        std::fs::write(shard.path(), text.trim_end()).unwrap();
        for (term, count) in [(None, 1500), (Some("rare"), 2), (Some("absent"), 5)] {
            let filter = EntryFilter {
                term: term.map(Term::literal),
                ..EntryFilter::default()
            };
            let expected = read_newest_first(&shard, &filter);
            assert_eq!(read_pages(&shard, &filter, count), expected, "{term:?}");
        }
    }
}
