//! Building an index, scanning only the commits that an older one lacks.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use super::commit_range::{self, ListedCommit};
use super::scan::{self, ScanSettings};
use super::{Index, IndexKey, Tables};
use crate::error::Result;
use crate::git::Repository;
use crate::history::detect::reverts;
use crate::history::facts::records::{Record, Records};
use crate::history::facts::tracked_files::TrackedFiles;
use crate::parallel;

impl Index {
    pub(super) fn build(
        repository: &Repository,
        key: IndexKey,
        old: Option<&Self>,
        settings: ScanSettings<'_>,
    ) -> Result<Self> {
        let (collected, head_files) = parallel::both(
            || collect_records(repository, &key, old, settings),
            || repository.tree_files(&key.head),
        );
        let CollectedRecords {
            bytes,
            ends,
            is_capped,
        } = collected?;
        let head_files = head_files?;

        let is_damaged = AtomicBool::new(false);
        let records = Records {
            bytes: &bytes,
            ends: &ends,
            is_damaged: &is_damaged,
        };
        let files = TrackedFiles::trace(records, &head_files);
        let old_chains = old.map_or(&[][..], |old| &old.tables.chains);
        let chains = reverts::chains(repository, records, &files, &head_files, old_chains)?;
        let tables = Tables {
            key,
            is_capped,
            record_ends: ends,
            files,
            chains,
        };
        Ok(Self::from_parts(bytes, tables, is_damaged))
    }
}

/// The records of a range, end to end and the oldest first.
struct CollectedRecords {
    bytes: Vec<u8>,
    ends: Vec<u64>,
    is_capped: bool,
}

/// Where the record of a commit comes from.
enum Source<'a> {
    Reused(Record<'a>),
    /// The commit with this id has to be scanned.
    Missing(&'a str),
}

/// The commits of a range, as they are gathered from the newest on.
struct Selection<'a> {
    sources: Vec<Source<'a>>,
    /// How many more commits the range takes. Merges are free.
    room: usize,
    is_capped: bool,
}

impl<'a> Selection<'a> {
    fn offer(&mut self, source: Source<'a>, is_merge: bool) {
        if !is_merge && self.room == 0 {
            self.is_capped = true;
        }
        if self.is_capped {
            return;
        }
        if !is_merge {
            self.room -= 1;
        }
        self.sources.push(source);
    }

    fn add_listed(&mut self, listing: &'a str, reusable: &ReusableRecords<'a>) {
        for commit in listing.lines().map(ListedCommit::parse) {
            let source = match reusable.get(&(commit.oid, commit.parents)) {
                Some(&record) => Source::Reused(record),
                None => Source::Missing(commit.oid),
            };
            self.offer(source, commit.is_merge());
        }
    }

    fn add_all_of(&mut self, index: &'a Index) {
        let records = index.records();
        for pos in records.positions().rev() {
            self.offer(
                Source::Reused(records.record(pos)),
                records.summary(pos).is_merge(),
            );
        }
        self.is_capped |= index.tables.is_capped;
    }
}

/// By id and parents, since a commit gains its parents when a shallow clone is deepened.
type ReusableRecords<'a> = HashMap<(&'a str, &'a str), Record<'a>>;

fn reusable_records(old: Option<&Index>) -> ReusableRecords<'_> {
    let mut reusable = HashMap::new();
    if let Some(records) = old.map(Index::records) {
        for pos in records.positions() {
            let summary = records.summary(pos);
            reusable.insert((summary.oid, summary.parents), records.record(pos));
        }
    }
    reusable
}

fn collect_records(
    repository: &Repository,
    key: &IndexKey,
    old: Option<&Index>,
    settings: ScanSettings<'_>,
) -> Result<CollectedRecords> {
    let mut selection = Selection {
        sources: Vec::new(),
        room: key.range.max,
        is_capped: false,
    };
    // Usually a few commits have been made since the last index, and the rest stays as it was.
    if let Some(old) = old
        && differ_only_in_head(old.key(), key)
        && let Some(listing) = commit_range::list_on_top_of(repository, &key.head, &old.key().head)
    {
        selection.add_listed(&listing, &ReusableRecords::new());
        selection.add_all_of(old);
        return scan_and_join(repository, &selection, settings);
    }
    let listing = key.range.list(repository, &key.head)?;
    selection.add_listed(&listing, &reusable_records(old));
    scan_and_join(repository, &selection, settings)
}

/// A range with dates does not count, as the new commits may lie outside it.
fn differ_only_in_head(old: &IndexKey, new: &IndexKey) -> bool {
    old.range == new.range && old.shallow_hash == new.shallow_hash && !new.range.has_dates()
}

fn scan_and_join(
    repository: &Repository,
    selection: &Selection<'_>,
    settings: ScanSettings<'_>,
) -> Result<CollectedRecords> {
    let mut missing = Vec::new();
    let mut reused_bytes = 0;
    for source in &selection.sources {
        match source {
            Source::Reused(record) => reused_bytes += record.0.len(),
            Source::Missing(oid) => missing.push(*oid),
        }
    }
    let mut scanned = scan::scan(repository, &missing, settings)?;
    let size = reused_bytes + scanned.iter().map(Vec::len).sum::<usize>();

    // The extra quarter is for the tables, which are appended to the same buffer.
    let mut bytes = Vec::with_capacity(size + size / 4);
    let mut ends = Vec::with_capacity(selection.sources.len());
    for source in selection.sources.iter().rev() {
        match source {
            Source::Reused(record) => bytes.extend_from_slice(record.0),
            Source::Missing(_) => bytes.extend(scanned.pop().unwrap_or_default()),
        }
        ends.push(bytes.len() as u64);
    }
    Ok(CollectedRecords {
        bytes,
        ends,
        is_capped: selection.is_capped,
    })
}
