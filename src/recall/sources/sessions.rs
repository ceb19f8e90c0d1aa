//! Sessions. A large one that has only grown is read from where the last reading ended.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::turns::Cutter;
use super::{CatchUp, Origin, Sources};
use crate::error::Result;
use crate::parallel;
use crate::recall::chunk::Sealed;
use crate::recall::document::{Document, Kind, Passage, Role};
use crate::recall::index::{StoredFix, Unit};
use crate::transcript::{ReadingPlace, Session, SessionScope};

/// So many sessions are in memory at a time, and a kill loses the work on no more.
const BATCH_SIZE: usize = 32;
/// Each addition is a small chunk, so after this many the session is read whole again.
const MAX_ADDITIONS: u32 = 50;

#[derive(Default, Serialize, Deserialize)]
struct Place {
    reading: ReadingPlace,
    last_turn: u32,
    additions: u32,
}

struct Work<'a> {
    key: String,
    session: &'a Session<'a>,
    place: Place,
}

struct Outcome {
    is_addition: bool,
    chunks: Vec<Sealed>,
    fixes: Vec<StoredFix>,
    place: Place,
}

pub fn key_of(session: &Session<'_>) -> String {
    format!("session {} {}", session.source, session.header.id)
}

pub fn catch_up(sources: &Sources<'_>, run: &mut CatchUp<'_>) -> Result<()> {
    let scope = SessionScope::around(&sources.workspace.top);
    let mut stale = Vec::new();
    for (position, session) in sources.sessions.iter().enumerate() {
        let key = key_of(session);
        let is_wanted = sources.request.wants(Kind::Session)
            && (sources.request.is_everywhere || scope.holds(session));
        if is_wanted {
            run.search(&key, Origin::Session(position));
        }
        if run.keep_if_current(&key, session.stamp()) || !is_wanted {
            continue;
        }
        let stored = run.take(&key).map(|unit| unit.place).unwrap_or_default();
        let mut place: Place = postcard::from_bytes(&stored).unwrap_or_default();
        if place.additions >= MAX_ADDITIONS {
            place = Place::default();
        }
        stale.push(Work {
            key,
            session,
            place,
        });
    }

    let total = stale.len();
    let mut stale = stale.into_iter();
    while stale.len() > 0 {
        (sources.context.indexing_progress)(total - stale.len(), total);
        let mut batch: Vec<Work<'_>> = stale.by_ref().take(BATCH_SIZE).collect();
        let top = sources.workspace.top.as_path();
        let outcomes = parallel::map(&mut batch, |work| read(work, top));
        let index = run.index;
        index.change(|| {
            for (work, outcome) in batch.iter().zip(outcomes) {
                save(work, outcome, run)?;
            }
            Ok(())
        })?;
    }
    if total > 0 {
        (sources.context.indexing_progress)(total, total);
    }
    Ok(())
}

fn read(work: &mut Work<'_>, top: &Path) -> Result<Outcome> {
    let session = work.session;
    let mut place = std::mem::take(&mut work.place);
    let reading = session.read_on(&mut place.reading)?;
    let scope = SessionScope::around(top);
    let mut cutter = Cutter::new(|path: &str| match scope.repo_path(path, session) {
        Some(relative) => relative.into(),
        None => path.to_owned(),
    });
    if reading.is_addition {
        place.additions += 1;
    } else {
        place.additions = 0;
        place.last_turn = 0;
        let title = session.header.title.as_deref().unwrap_or_default();
        cutter.passages = Passage::all_of(Role::Title, title, session.header.started);
    }
    for (index, turn) in reading.turns.iter().enumerate() {
        // What comes before the first prompt is turn 0, or the rest of the last reading's turn.
        place.last_turn += u32::from(!turn.user.is_empty());
        let next = reading.turns.get(index + 1);
        cutter.add_turn(turn, next, place.last_turn, session.header.ended);
    }
    // The next reading has to see the call again to join it with what came of it.
    if cutter.has_loose_end {
        place = Place::default();
    }
    // What mended another repository is no advice for this one.
    if !scope.holds(session) {
        cutter.fixes.clear();
    }
    cutter.files.sort_unstable();
    cutter.files.dedup();
    let document = Document {
        files: cutter.files,
        passages: cutter.passages,
        ..Document::default()
    };
    Ok(Outcome {
        is_addition: reading.is_addition,
        chunks: Sealed::all_of(Kind::Session, 0, vec![document]),
        fixes: cutter.fixes,
        place,
    })
}

fn save(work: &Work<'_>, outcome: Result<Outcome>, run: &mut CatchUp<'_>) -> Result<()> {
    let index = run.index;
    let Some(outcome) = run.attempt(outcome) else {
        return index.remove_unit(&work.key);
    };
    if !outcome.is_addition {
        index.remove_unit(&work.key)?;
    }
    index.add_chunks(&work.key, &outcome.chunks)?;
    for fix in &outcome.fixes {
        index.add_fix(&work.key, fix)?;
    }
    let unit = Unit {
        stamp: work.session.stamp(),
        place: postcard::to_allocvec(&outcome.place).expect("a place serializes"),
    };
    index.set_unit(&work.key, &unit)
}
