//! Building an index, scanning only the commits that no piece has.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::cache::{Cache, Work};
use super::commit_range::{self, ListedCommit};
use super::link::{LinkSources, Links};
use super::scan::{self, ScanSettings};
use super::shelf::Shelf;
use super::{Extent, Index, IndexKey, Tables};
use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::history::facts::piece::{Piece, Place};
use crate::history::facts::records::{Pos, Records};
use crate::parallel;

/// A scan of more commits than these lets another process finish its own first, as both would
/// mostly read the same. A shorter one never waits.
const MAX_COMMITS_WITHOUT_TURN: usize = 300;
/// How long a scan that has no time limit waits for its turn, before it goes ahead anyway.
const MAX_WAIT_FOR_TURN: Duration = Duration::from_secs(30);

impl Index {
    /// `earlier` are the tables of another index of the repository, which save work.
    pub(super) fn build(
        repository: &Repository,
        key: IndexKey,
        earlier: Option<Tables>,
        settings: ScanSettings<'_>,
    ) -> Result<Self> {
        let (collected, head_files) = parallel::both(
            || collect_records(repository, &key, earlier.as_ref(), settings),
            || repository.tree_files(&key.head),
        );
        let CollectedRecords {
            pieces,
            places,
            extent,
            first_new,
        } = collected?;

        let is_damaged = AtomicBool::new(false);
        let sources = LinkSources {
            repository,
            records: Records {
                pieces: &pieces,
                places: &places,
                is_damaged: &is_damaged,
            },
            head_files: &head_files?,
        };
        let links = Links::new(&sources, earlier.map(|tables| tables.links), first_new)?;
        let tables = Tables {
            key,
            extent,
            piece_names: pieces.iter().map(|piece| piece.name).collect(),
            places,
            links,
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
    /// If they begin with all the records of the earlier index, the position after those.
    first_new: Option<Pos>,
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

/// An earlier index that lacks only some commits, which lie on top of it in a straight line.
struct Base<'a> {
    tables: &'a Tables,
    pieces: Vec<Piece>,
    listing: String,
}

impl<'a> Base<'a> {
    fn of(
        repository: &Repository,
        key: &IndexKey,
        tables: &'a Tables,
        cache: &Cache,
    ) -> Option<Self> {
        // A range with dates does not count, as the new commits may lie outside it.
        let can_lie_below = tables.extent != Extent::Unfinished
            && tables.key.range == key.range
            && tables.key.shallow_hash == key.shallow_hash
            && !key.range.has_dates();
        if !can_lie_below {
            return None;
        }
        let (pieces, listing) = parallel::both(
            || cache.pieces_of(tables),
            || commit_range::list_on_top_of(repository, &key.head, &tables.key.head),
        );
        Some(Self {
            tables,
            pieces: pieces?,
            listing: listing?,
        })
    }

    /// The newest first.
    fn places_that_fit(&self, room: &mut Room) -> Vec<Place> {
        let records = Records {
            pieces: &self.pieces,
            places: &self.tables.places,
            is_damaged: &AtomicBool::new(false),
        };
        let mut places = Vec::with_capacity(records.places.len());
        // Only a range that may fill up needs to know which commits are merges.
        let has_room_for_all = records.places.len() <= room.left && !room.is_exceeded;
        for pos in records.positions().rev() {
            if has_room_for_all || room.takes(records.summary(pos).is_merge()) {
                places.push(records.places[pos as usize]);
            }
        }
        room.is_exceeded |= self.tables.extent == Extent::Capped;
        places
    }
}

fn collect_records(
    repository: &Repository,
    key: &IndexKey,
    earlier: Option<&Tables>,
    settings: ScanSettings<'_>,
) -> Result<CollectedRecords> {
    // Usually a few commits have been made since the last index, and the rest stays as it was.
    let mut base = None;
    if let Some(tables) = earlier
        && let Some(cache) = settings.cache
    {
        base = Base::of(repository, key, tables, cache);
    }
    let listing = match &base {
        Some(base) => base.listing.clone(),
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

    let mut shelf = Shelf::new(Vec::new(), settings.cache);
    let mut older_places = Vec::new();
    let mut first_new = None;
    if let Some(base) = base {
        older_places = base.places_that_fit(&mut room);
        if older_places.len() == base.tables.places.len() {
            first_new = Some(older_places.len() as Pos);
        }
        shelf = Shelf::new(base.pieces, settings.cache);
    }
    let mut places = find_or_scan(repository, &commits, &mut shelf, settings)?;
    let mut extent = Extent::All;
    if places.len() < commits.len() {
        extent = Extent::Unfinished;
        first_new = None;
    } else {
        places.extend(older_places);
        if room.is_exceeded {
            extent = Extent::Capped;
        }
    }
    places.reverse();
    Ok(CollectedRecords {
        pieces: shelf.into_used(&mut places),
        places,
        extent,
        first_new,
    })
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
        let turn = cache.wait_for_turn(
            Work::LongScan,
            settings.max_time.unwrap_or(MAX_WAIT_FOR_TURN),
        );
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
