//! Reading from the newest entry back, a page at a time.

use std::collections::VecDeque;

use super::{Entry, EntryFilter, Shard, ShardLine, ShardName};
use crate::error::Result;
use crate::store::lines::{self, Lines, LinesBack, Position};
use crate::store::snapshot::Snapshot;

/// A shard is searched from its end in stretches. The first is short, as it usually fills a page.
const FIRST_STRETCH_BYTES: u64 = 64 << 10;
/// Each stretch is this many times as long as the last, so that a rare term takes few scans.
const STRETCH_GROWTH: u64 = 8;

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
    /// Whether a line that was read is not an entry.
    pub is_damaged: bool,
}

/// A shard's size and last entries, which cost the same to read however long it is.
pub struct ShardPreview {
    pub shard: ShardName,
    pub bytes: u64,
    /// The newest first.
    pub latest: Vec<Entry<'static>>,
}

/// What a search from the end of a shard found.
#[derive(Default)]
struct BackwardSearch {
    /// The newest first.
    matches: Vec<CountedFromEnd>,
    lines_searched: u64,
    is_damaged: bool,
}

/// An entry whose line number is not known until the lines before it have been counted.
struct CountedFromEnd {
    lines_after: u64,
    entry: Entry<'static>,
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
            if let Ok(entry) = Entry::parse(line.text()) {
                preview.latest.push(entry.into_owned());
            }
        }
        Ok(preview)
    }

    /// The last `count` entries above line `before` that pass `filter`.
    ///
    /// Returns `None` if there is no such shard.
    pub fn page(
        &self,
        before: Option<u64>,
        count: usize,
        filter: &EntryFilter,
    ) -> Result<Option<ShardPage>> {
        let Some(mut snapshot) = self.snapshot()? else {
            return Ok(None);
        };
        let mut known_line_count = None;
        if let Some(before) = before {
            let mut lines = Lines::new(&snapshot);
            lines.skip_lines(before.saturating_sub(1))?;
            let end = lines.position();
            known_line_count = Some(end.lines_before);
            snapshot.set_len(end.offset);
        }

        // One entry more than the page holds shows whether there are older ones.
        let search = self.search_backwards(&mut snapshot, count + 1, filter)?;
        let line_count = match known_line_count {
            Some(line_count) => line_count,
            None => {
                let unsearched = lines::position_at(&snapshot, snapshot.len())?;
                unsearched.lines_before + search.lines_searched
            }
        };
        let mut page = ShardPage {
            entries: Vec::new(),
            has_older: search.matches.len() > count,
            is_damaged: search.is_damaged,
        };
        for found in search.matches.into_iter().take(count) {
            page.entries.push(OwnedEntry {
                shard: self.name.clone(),
                line: line_count.saturating_sub(found.lines_after),
                entry: found.entry,
            });
        }
        Ok(Some(page))
    }

    /// Finds the last `wanted` entries that pass `filter`, and cuts `snapshot` to what is left.
    ///
    /// Only a forward scan can skip lines undecoded, so this makes one over each stretch.
    fn search_backwards(
        &self,
        snapshot: &mut Snapshot,
        wanted: usize,
        filter: &EntryFilter,
    ) -> Result<BackwardSearch> {
        let mut search = BackwardSearch::default();
        let mut stretch_bytes = FIRST_STRETCH_BYTES;
        while search.matches.len() < wanted && snapshot.len() > 0 {
            let start = first_line_in_last(snapshot, stretch_bytes)?;
            let still_wanted = wanted - search.matches.len();
            let mut newest = VecDeque::new();
            let end = self.scan(snapshot, Position::uncounted(start), filter, &mut |line| {
                match line {
                    ShardLine::Entry(found) => {
                        newest.push_front((found.line, found.entry.into_owned()));
                        newest.truncate(still_wanted);
                    }
                    ShardLine::Damaged { .. } => search.is_damaged = true,
                }
                Ok(())
            })?;
            search.lines_searched += end.lines_before;
            for (number_in_stretch, entry) in newest {
                let lines_after = search.lines_searched - number_in_stretch;
                search.matches.push(CountedFromEnd { lines_after, entry });
            }
            snapshot.set_len(start);
            stretch_bytes = stretch_bytes.saturating_mul(STRETCH_GROWTH);
        }
        Ok(search)
    }
}

/// The offset of the first line that is known to lie wholly in the last `bytes` of a snapshot.
fn first_line_in_last(snapshot: &Snapshot, bytes: u64) -> Result<u64> {
    if snapshot.len() <= bytes {
        return Ok(0);
    }
    let mut lines = Lines::from_offset(snapshot, snapshot.len() - bytes);
    lines.next()?;
    Ok(lines.position().offset)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shard::{LineRange, Term};
    use crate::store::Store;
    use crate::text::time::Timestamp;

    /// Mostly entries, a few of them rare or longer than a stretch, among blank and damaged lines.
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
            let page = shard.page(before, count, filter).unwrap().unwrap();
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
