//! Building an index, scanning only the commits that no piece has.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::cache::Cache;
use super::commit_range::{self, ListedCommit};
use super::scan::{self, ScanSettings};
use super::shelf::Shelf;
use super::{Extent, Index, IndexKey, Tables};
use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::history::detect::reverts;
use crate::history::facts::piece::{Piece, Place};
use crate::history::facts::records::Records;
use crate::history::facts::tracked_files::TrackedFiles;
use crate::parallel;

/// A scan of more commits than these lets another process finish its own first, as both would
/// mostly read the same. A shorter one never waits.
const MAX_COMMITS_WITHOUT_TURN: usize = 300;
/// How long a scan that has no time limit waits for its turn, before it goes ahead anyway.
const MAX_WAIT_FOR_TURN: Duration = Duration::from_secs(30);

/// What a build may take over.
#[derive(Default)]
pub struct Earlier<'a> {
    pub index: Option<Index>,
    /// Where pieces are looked for.
    pub cache: Option<&'a Cache>,
}

impl Index {
    pub(super) fn build(
        repository: &Repository,
        key: IndexKey,
        mut earlier: Earlier<'_>,
        settings: ScanSettings<'_>,
    ) -> Result<Self> {
        let old_chains = match &mut earlier.index {
            Some(old) => std::mem::take(&mut old.tables.chains),
            None => Vec::new(),
        };
        let (collected, head_files) = parallel::both(
            || collect_records(repository, &key, earlier, settings),
            || repository.tree_files(&key.head),
        );
        let CollectedRecords {
            pieces,
            places,
            extent,
        } = collected?;
        let head_files = head_files?;

        let is_damaged = AtomicBool::new(false);
        let records = Records {
            pieces: &pieces,
            places: &places,
            is_damaged: &is_damaged,
        };
        let files = TrackedFiles::trace(records, &head_files);
        let chains = reverts::chains(repository, records, &files, &head_files, &old_chains)?;
        let tables = Tables {
            key,
            extent,
            piece_names: pieces.iter().map(|piece| piece.name).collect(),
            places,
            files,
            chains,
        };
        let mut index = Self::from_parts(pieces, tables);
        index.is_new = true;
        index.is_damaged = is_damaged;
        Ok(index)
    }
}

struct CollectedRecords {
    pieces: Vec<Piece>,
    /// The oldest first.
    places: Vec<Place>,
    extent: Extent,
}

/// Counts the commits of a range, as they are gathered from the newest on.
struct Room {
    /// How many more commits the range takes. Merges are free.
    left: usize,
    is_exceeded: bool,
}

impl Room {
    fn takes(&mut self, is_merge: bool) -> bool {
        if !is_merge && self.left == 0 {
            self.is_exceeded = true;
        }
        if !is_merge && !self.is_exceeded {
            self.left -= 1;
        }
        !self.is_exceeded
    }
}

fn collect_records(
    repository: &Repository,
    key: &IndexKey,
    earlier: Earlier<'_>,
    settings: ScanSettings<'_>,
) -> Result<CollectedRecords> {
    // Usually a few commits have been made since the last index, and the rest stays as it was.
    let mut on_top = None;
    if let Some(old) = &earlier.index
        && can_lie_below(old, key)
    {
        on_top = commit_range::list_on_top_of(repository, &key.head, &old.key().head);
    }
    let base = earlier.index.as_ref().filter(|_| on_top.is_some());
    let listing = match on_top {
        Some(listing) => listing,
        None => key.range.list(repository, &key.head)?,
    };

    let mut room = Room {
        left: key.range.max,
        is_exceeded: false,
    };
    let commits: Vec<ListedCommit<'_>> = listing
        .lines()
        .map(ListedCommit::parse)
        .take_while(|commit| room.takes(commit.is_merge()))
        .collect();
    let older_places = base.map(|base| places_that_fit(base, &mut room));

    let old_pieces = earlier.index.map(|old| old.pieces);
    let mut shelf = Shelf::new(old_pieces.unwrap_or_default(), earlier.cache);
    if older_places.is_some() {
        shelf.pass_over_present();
    }
    let mut places = find_or_scan(repository, &commits, &mut shelf, settings)?;
    let extent = if places.len() < commits.len() {
        Extent::Unfinished
    } else {
        places.extend(older_places.unwrap_or_default());
        if room.is_exceeded {
            Extent::Capped
        } else {
            Extent::All
        }
    };
    places.reverse();
    Ok(CollectedRecords {
        pieces: shelf.into_used(&mut places),
        places,
        extent,
    })
}

/// A range with dates does not count, as the new commits may lie outside it.
fn can_lie_below(old: &Index, new: &IndexKey) -> bool {
    old.tables.extent != Extent::Unfinished
        && old.key().range == new.range
        && old.key().shallow_hash == new.shallow_hash
        && !new.range.has_dates()
}

/// The newest first.
fn places_that_fit(index: &Index, room: &mut Room) -> Vec<Place> {
    let records = index.records();
    let mut places = Vec::with_capacity(records.places.len());
    // Only a range that may fill up needs to know which commits are merges.
    let has_room_for_all = records.places.len() <= room.left && !room.is_exceeded;
    for pos in records.positions().rev() {
        if has_room_for_all || room.takes(records.summary(pos).is_merge()) {
            places.push(records.places[pos as usize]);
        }
    }
    room.is_exceeded |= index.tables.extent == Extent::Capped;
    places
}

/// The places of `commits`, up to the first that there was no time to scan.
fn find_or_scan(
    repository: &Repository,
    commits: &[ListedCommit<'_>],
    shelf: &mut Shelf<'_>,
    settings: ScanSettings<'_>,
) -> Result<Vec<Place>> {
    let mut places = vec![None; commits.len()];
    shelf.add_cached();
    shelf.find(commits, &mut places);

    let mut _turn = None;
    if let Some(cache) = settings.cache
        && missing(commits, &places).len() > MAX_COMMITS_WITHOUT_TURN
    {
        let turn = cache.wait_for_turn(settings.max_time.unwrap_or(MAX_WAIT_FOR_TURN));
        shelf.add_cached();
        shelf.find(commits, &mut places);
        let is_busy = matches!(&turn, Err(error) if error.kind() == ErrorKind::Busy);
        if is_busy && settings.max_time.is_some() {
            return found_so_far(places);
        }
        _turn = turn.ok();
    }
    shelf.add(scan::scan(
        repository,
        &missing(commits, &places),
        settings,
    )?);
    shelf.find(commits, &mut places);
    Ok(places.into_iter().map_while(|place| place).collect())
}

fn missing<'a>(commits: &[ListedCommit<'a>], places: &[Option<Place>]) -> Vec<&'a str> {
    let mut missing = Vec::new();
    for (commit, place) in commits.iter().zip(places) {
        if place.is_none() {
            missing.push(commit.oid);
        }
    }
    missing
}

fn found_so_far(places: Vec<Option<Place>>) -> Result<Vec<Place>> {
    let found: Vec<Place> = places.into_iter().map_while(|place| place).collect();
    if found.is_empty() {
        let error = Error::new("another process is reading the newest commits");
        return Err(error.with_hint("try again in a moment"));
    }
    Ok(found)
}
