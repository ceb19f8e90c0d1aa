//! Finding a shard's last fold, and the lines above it that no fold has counted.
//!
//! A fold that stands where it was written has counted all that is above it, so usually nothing
//! more is read. Otherwise the shard is read from the last such fold on, and the result is cached.

use serde::{Deserialize, Serialize};

use super::backlog::Backlog;
use super::record::{FoldRecord, Mark, Place, counted_name};
use crate::error::Result;
use crate::platform::FileId;
use crate::shard::index::{Indexed, LineNumbers};
use crate::shard::{Entry, Shard};
use crate::store::cache;
use crate::store::lines::{Lines, LinesBack, Position};
use crate::store::snapshot::Snapshot;

const CACHE_VERSION: &str = "uncounted lines 1";
/// Reading less than this again costs no more than keeping a cache.
const MIN_CACHED_BYTES: u64 = 256 << 10;
/// How much of what is above a fold is compared. A line that comes or goes further up moves it.
const COMPARED_BYTES: u64 = 16 << 10;

/// A shard's last fold, and the lines above it that no fold has counted.
#[derive(Serialize, Deserialize)]
pub struct LastFold {
    pub line: LineRun,
    pub uncounted: Vec<LineRun>,
}

impl LastFold {
    /// Takes the line numbers from the shard's index. Those that a fold or its cache recorded can
    /// be wrong after an edit far above that kept the length.
    pub fn renumber(&mut self, shard: &Indexed<LineNumbers>) -> Result<()> {
        if shard.position_at(self.line.offset)?.lines_before == self.line.lines_before {
            return Ok(());
        }
        for run in self.uncounted.iter_mut().chain([&mut self.line]) {
            run.lines_before = shard.position_at(run.offset)?.lines_before;
        }
        Ok(())
    }
}

/// Neighbouring lines.
#[derive(Serialize, Deserialize)]
pub struct LineRun {
    offset: u64,
    lines_before: u64,
    pub count: u64,
}

impl LineRun {
    fn new(start: Position, count: u64) -> Self {
        Self {
            offset: start.offset,
            lines_before: start.lines_before,
            count,
        }
    }

    pub fn start(&self) -> Position {
        Position {
            offset: self.offset,
            lines_before: self.lines_before,
        }
    }
}

/// A fold in a shard's file.
struct FoundFold {
    offset: u64,
    mark: Mark,
    /// It is known if nothing has come or gone above the fold since it was written.
    position: Option<Position>,
}

/// What a cached result holds for.
#[derive(PartialEq, Serialize, Deserialize)]
struct CacheKey {
    file: FileId,
    fold: Mark,
    place: Place,
}

#[derive(Serialize, Deserialize)]
struct Cached {
    key: CacheKey,
    last_fold: Option<LastFold>,
}

pub fn place_at(snapshot: &Snapshot, offset: u64) -> Result<Place> {
    let above = snapshot.bytes(offset.saturating_sub(COMPARED_BYTES)..offset)?;
    Ok(Place {
        offset,
        above: Mark::of(&above),
    })
}

impl Shard<'_> {
    pub(super) fn last_fold(&self, snapshot: &Snapshot) -> Result<Option<LastFold>> {
        let Some(fold) = previous_fold(snapshot, &mut LinesBack::new(snapshot, 0))? else {
            return Ok(None);
        };
        if let Some(position) = fold.position {
            return Ok(Some(LastFold {
                line: LineRun::new(position, 1),
                uncounted: Vec::new(),
            }));
        }
        if fold.offset < MIN_CACHED_BYTES {
            return read_down_to(snapshot, &fold);
        }

        let local = self.store.local();
        let Ok(cache_file) = local.path(format!("cache/folds/{}", self.name.tag())) else {
            return read_down_to(snapshot, &fold);
        };
        let key = CacheKey {
            file: snapshot.id(),
            fold: fold.mark,
            place: place_at(snapshot, fold.offset)?,
        };
        if let Some(cached) = cache::read::<Cached>(&cache_file, CACHE_VERSION)
            && cached.key == key
        {
            return Ok(cached.last_fold);
        }
        let last_fold = read_down_to(snapshot, &fold)?;
        let cached = Cached { key, last_fold };
        cache::write(local, &cache_file, CACHE_VERSION, &cached);
        Ok(cached.last_fold)
    }
}

fn previous_fold(snapshot: &Snapshot, from_end: &mut LinesBack<'_>) -> Result<Option<FoundFold>> {
    // Few lines have the field's name in them, and only those are decoded.
    let field_name = memchr::memmem::Finder::new(r#""fold""#);
    while let Some(line) = from_end.next()? {
        if let Some(text) = line.text()
            && field_name.find(text).is_some()
            && let Ok(entry) = Entry::parse(Some(text))
            && let Some(fold) = FoldRecord::of(&entry)
        {
            let offset = line.span.start;
            return Ok(Some(FoundFold {
                offset,
                mark: Mark::of(text),
                position: position_if_unmoved(snapshot, &fold, offset)?,
            }));
        }
    }
    Ok(None)
}

fn position_if_unmoved(
    snapshot: &Snapshot,
    fold: &FoldRecord,
    offset: u64,
) -> Result<Option<Position>> {
    // A line takes at least one byte, so a larger count is forged, and counting on could overflow.
    if let Some(coverage) = &fold.coverage
        && coverage.place.offset == offset
        && coverage.lines <= offset
        && coverage.place == place_at(snapshot, offset)?
    {
        return Ok(Some(Position {
            offset,
            lines_before: coverage.lines,
        }));
    }
    Ok(None)
}

fn read_down_to(snapshot: &Snapshot, last: &FoundFold) -> Result<Option<LastFold>> {
    let mut backlog = Backlog::default();
    let mut lines = Lines::starting_at(snapshot, start_of_backlog(snapshot)?);
    while lines.position().offset <= last.offset {
        let position = lines.position();
        let Some((_, line)) = lines.next()? else {
            break;
        };
        if let Some(text) = line.text()
            && let Ok(entry) = Entry::parse(Some(text))
        {
            let mark = Mark::of(text);
            match FoldRecord::of(&entry) {
                Some(fold) => backlog.add_fold(position, mark, fold),
                None => backlog.add_entry(position, mark, entry.time(), &counted_name(&entry)),
            }
        }
    }

    let positions = backlog.into_positions();
    let Some((&fold, above)) = positions.split_last() else {
        return Ok(None);
    };
    let uncounted = above
        .chunk_by(|one, next| one.lines_before + 1 == next.lines_before)
        .map(|neighbours| LineRun::new(neighbours[0], neighbours.len() as u64))
        .collect();
    Ok(Some(LastFold {
        line: LineRun::new(fold, 1),
        uncounted,
    }))
}

/// The last fold that stands where it was written, or else the start of the file.
fn start_of_backlog(snapshot: &Snapshot) -> Result<Position> {
    let mut from_end = LinesBack::new(snapshot, 0);
    while let Some(fold) = previous_fold(snapshot, &mut from_end)? {
        if let Some(position) = fold.position {
            return Ok(position);
        }
    }
    Ok(Position::default())
}
